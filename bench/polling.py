"""Measures what queries cost with a large backlog, and what polling clients cost the jobs.

Every figure is a ratio within one run. Exits with 1 if a target is missed.
"""

import argparse
import os
import re
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from harness import Result, common_options, positive, run_reporting
from schedulers import BenchError, Sluice

QUERY_SAMPLES = 300
SETTLE_S = 1.0
PROBE_PAUSE_S = 0.25
QUEUES = "".join(f"Begin Queue\nQUEUE_NAME = {name}\nEnd Queue\n" for name in ["normal", "backlog"])


class Model(NamedTuple):
    """How each client polls. One user owns every job, so a plain bjobs lists the whole backlog."""
    title: str
    command: str
    pause_s: float


# Parsl asks for its jobs by id every 5 s; Nextflow lists them all, by default once a minute.
MODELS = [
    Model("bjobs ID every 5 s", "bjobs 1", 5),
    Model("bjobs every 5 s", "bjobs", 5),
    Model("bjobs ID in a tight loop", "bjobs 1", 0),
    Model("bjobs in a tight loop", "bjobs", 0),
]


@contextmanager
def cluster(folder: Path, programs: Path) -> Iterator[Sluice]:
    """Its job 1 waits for ever, in a queue that is inactive."""
    sluice = Sluice(folder, programs)
    with sluice.running(lsb_queues=QUEUES, lsf_conf="LSB_MAX_PACK_JOBS=2000\n"):
        sluice.run("badmin", "qinact", "backlog")
        sluice.run("bsub", "-q", "backlog", "true")
        yield sluice


def fill(sluice: Sluice, jobs: int) -> None:
    pack = sluice.folder / "pack"
    pack.write_text("".join(f"-q backlog -J wait{n} true\n" for n in range(jobs - 1)))
    sluice.run("bsub", "-pack", str(pack))
    listed = len(sluice.run("bjobs", "-noheader").splitlines())
    if listed != jobs:
        raise BenchError(f"{listed} of {jobs} jobs are listed")


def query_ms(sluice: Sluice, job: int) -> float:
    began = time.monotonic()
    if " PEND " not in sluice.run("bjobs", str(job)):
        raise BenchError(f"job {job} is not listed as pending")
    return 1000 * (time.monotonic() - began)


def measure_query(empty: Sluice, full: Sluice, jobs: int) -> Result:
    """The samples alternate, so that whatever else the machine does falls on both alike."""
    pairs = [(query_ms(empty, 1), query_ms(full, 1 + sample * jobs // QUERY_SAMPLES))
             for sample in range(QUERY_SAMPLES)]
    alone_ms, crowded_ms = (statistics.median(samples) for samples in zip(*pairs))
    return Result(f"bjobs ID among {jobs} jobs, over one alone", crowded_ms / alone_ms, at_most=2,
                  detail=f"{crowded_ms:.1f} and {alone_ms:.1f} ms")


def stop(client: "subprocess.Popen[bytes]") -> None:
    os.killpg(client.pid, signal.SIGKILL)
    client.wait()


@contextmanager
def polling(sluice: Sluice, model: Model, clients: int) -> Iterator[None]:
    """Shells on this machine, whose first polls are spread over one pause."""
    pause = f"sleep {model.pause_s}" if model.pause_s else ":"
    loop = f"while {sluice.programs}/{model.command} >/dev/null; do {pause}; done"
    with ExitStack() as stack:
        shells = []
        for number in range(clients):
            script = f"sleep {model.pause_s * number / clients:.3f}; {loop}"
            shells.append(subprocess.Popen(["sh", "-c", script], env=sluice.env, cwd=sluice.folder,
                                           start_new_session=True))
            stack.callback(stop, shells[-1])
        time.sleep(model.pause_s + SETTLE_S)
        yield
        ended = os.WEXITED | os.WNOHANG | os.WNOWAIT
        if any(os.waitid(os.P_PID, shell.pid, ended) for shell in shells):
            raise BenchError(f"a client's {model.command} failed")


class Run(NamedTuple):
    jobs_per_s: float
    query_ms: float


def run_load(sluice: Sluice, elements: int) -> Run:
    """An array of jobs that do nothing, so that they are all overhead. One more client asks for a
    job now and then, to show what a user would wait."""
    began = time.monotonic()
    job = re.split("[<>]", sluice.send("/bin/true", elements))[1]
    waits_ms = []
    command = [f"{sluice.programs}/bwait", "-w", f"done({job})"]
    with subprocess.Popen(command, env=sluice.env) as waiter:
        while waiter.returncode is None:
            waits_ms.append(query_ms(sluice, 1))
            try:
                waiter.wait(PROBE_PAUSE_S)
            except subprocess.TimeoutExpired:
                continue
    if waiter.returncode:
        raise BenchError("some jobs failed")
    return Run(elements / (time.monotonic() - began), statistics.median(waits_ms))


def measure_polling(sluice: Sluice, clients: int, elements: int) -> Iterator[Result]:
    """Each model is compared with the mean of the undisturbed runs before and after it."""
    before = run_load(sluice, elements)
    for model in MODELS:
        with polling(sluice, model, clients):
            polled = run_load(sluice, elements)
        time.sleep(SETTLE_S)
        after = run_load(sluice, elements)
        usual = (before.jobs_per_s + after.jobs_per_s) / 2
        yield Result(f"Throughput with {clients} x {model.title}", polled.jobs_per_s / usual,
                     at_least=0.5, detail=f"{polled.jobs_per_s:.0f} and {usual:.0f} jobs/s; "
                                          f"bjobs ID took {polled.query_ms:.0f} ms")
        before = after


def measure(folder: Path, options: argparse.Namespace) -> Iterator[Result]:
    programs = options.build / "bin"
    with cluster(folder / "full", programs) as full:
        fill(full, options.jobs)
        with cluster(folder / "empty", programs) as empty:
            time.sleep(SETTLE_S)
            yield measure_query(empty, full, options.jobs)
        yield from measure_polling(full, options.clients, options.load)


if __name__ == "__main__":
    parser = common_options(__doc__)
    parser.add_argument("--jobs", type=positive, default=100000, metavar="N", help="in the backlog")
    parser.add_argument("--clients", type=positive, default=50, metavar="N")
    parser.add_argument("--load", type=positive, default=5000, metavar="N", help="jobs in each run")
    sys.exit(run_reporting(measure, parser.parse_args()))
