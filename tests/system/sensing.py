"""Other hardware and the site's programs for a node daemon to find, and what it then reports."""

import os
import socket
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import PATIENCE_S, program

UNIT_FIELDS = {"index": 1, "numa": 2, "socket": 3, "core": 4, "memory": 5, "model": 6, "uuid": 7,
               "used": 8, "busy": 9, "paths": 10}
HELLO, LOAD = 1, 2
GREETING = struct.pack(">IIBBxx", 2, 0, 0, 1) + bytes([9 << 3, 100])  # A beat, in epoch 100.


def site_program(cluster, name, body):
    """An elim or a health check. It runs in `work`."""
    return program(cluster.folder / "site" / name, f"cd {cluster.work}\n{body}")


def elim_conf(cluster, body):
    """The lsf.conf under which each host runs that elim, and reports every second."""
    elim = site_program(cluster, "elim", body)
    return f"LSF_SERVERDIR={elim.parent}\nSLUICE_LOAD_INTERVAL=1\n"


def set_load(cluster, name="load", **values):
    """Replaces a file in `work` with a line for an elim to repeat."""
    pairs = " ".join(f"{resource} {value}" for resource, value in values.items())
    (cluster.work / "next").write_text(f"{len(values)} {pairs}\n")
    (cluster.work / "next").rename(cluster.work / name)


def mock_gpus(cluster):
    """Gives daemons the six GPUs of fixtures/nvml.c. Returns the folder that controls them."""
    folder = cluster.folder / "nvml"
    folder.mkdir()
    subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "libnvidia-ml.so.1",
                    Path(__file__).parent / "fixtures/nvml.c"], check=True)
    cluster.env.update(LD_LIBRARY_PATH=str(folder), MOCK_NVML=str(folder))
    return folder


def fields(message):
    """{number: [values]} of a protobuf message."""
    rest = iter(message)

    def varint(first):
        return first if first < 128 else first - 128 + 128 * varint(next(rest))

    found = {}
    for first in rest:
        number, kind = divmod(varint(first), 8)
        size = 8 if kind == 1 else varint(next(rest))
        value = bytes(next(rest) for _ in range(size)) if kind else size
        found.setdefault(number, []).append(struct.unpack("<d", value)[0] if kind == 1 else value)
    return found


class Reading:
    def __init__(self, load):
        self.attributes = {each[1][0].decode(): each for each in map(fields, fields(load)[1])}

    def __getitem__(self, name):
        attribute = self.attributes[name]
        return attribute[3][0].decode() if 3 in attribute else attribute.get(2, [0])[0]

    def units(self, name, *wanted):
        return [tuple(unit.get(UNIT_FIELDS[field], [0])[0] for field in wanted)
                for unit in map(fields, self.attributes[name].get(4, []))]


@contextmanager
def readings(cluster):
    """Takes the place of the cluster's controller, and gives each Reading of its one node."""
    def heard(stream):
        while header := stream.read(12):
            link = fields(stream.read(int.from_bytes(header[:4], "big")))
            if HELLO in link or LOAD in link:
                yield Reading(link[LOAD][0] if LOAD in link else fields(link[HELLO][0])[3][0])

    cluster.crash("controller")
    path = cluster.home / "state/controller.sock"
    path.unlink()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(PATIENCE_S)
        listener.bind(os.fspath(path))
        listener.listen()
        with listener.accept()[0] as node, node.makefile("rb") as stream:
            node.settimeout(PATIENCE_S)
            node.sendall(GREETING)
            yield heard(stream)
