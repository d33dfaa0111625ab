"""The keys that a build knows, from `sluice check --keys --json`."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]

# The listing goes section by section. These are the sections that have keys in force, each with
# its first key. An unsupported key names its section itself.
SECTIONS = {
    "lsf.conf": [("lsf.conf", "LSF_UNIT_FOR_LIMITS")],
    "lsf.shared": [("Cluster", "ClusterName"), ("HostModel", "MODELNAME"),
                   ("Resource", "RESOURCENAME")],
    "lsf.cluster": [("ClusterAdmins", "ADMINISTRATORS"), ("Host", "HOSTNAME"),
                    ("ResourceMap", "RESOURCENAME")],
    "lsb.hosts": [("Host", "HOST_NAME"), ("HostGroup", "GROUP_NAME"), ("ComputeUnit", "NAME")],
    "lsb.users": [("UserGroup", "GROUP_NAME"), ("User", "USER_NAME"), ("Credential", "TYPE"),
                  ("UserMap", "LOCAL")],
    "lsb.params": [("Parameters", "DEFAULT_QUEUE")],
    "lsb.queues": [("Queue", "QUEUE_NAME")],
    "lsb.resources": [("Limit", "NAME"), ("GuaranteedResourcePool", "NAME"),
                      ("Reservation", "NAME")],
    "lsb.applications": [("Application", "NAME")],
    "lsb.serviceclasses": [("ServiceClass", "NAME")],
}


@dataclass(frozen=True)
class Key:
    file: str
    section: str
    name: str
    status: str
    meaning: str

    def __str__(self) -> str:
        return f"{self.file}:{self.section}:{self.name}"


def known_keys(build: Path) -> list[Key]:
    """Of LSF's files. Those of lsb.queues come first."""
    listing = subprocess.check_output([build / "bin/sluice", "check", "--keys", "--json"])
    coming = {file: list(sections) for file, sections in SECTIONS.items()}
    keys: list[Key] = []
    for row in json.loads(listing)["settings"]:
        file, name = row["file"], row["key"]
        if file == "maui.cfg":
            continue
        if named := re.search(r"\b[Ii]n section (\S+)\.$", row["message"]):
            section = named[1]
        elif coming.get(file) and coming[file][0][1] == name:
            section = coming[file].pop(0)[0]
        elif keys and keys[-1].file == file and keys[-1].status != "unsupported":
            section = keys[-1].section
        else:
            raise SystemExit(f"{file}:{name} begins a section that {__file__} lacks")
        keys.append(Key(file, section, name, row["status"], row["message"]))
    if missed := [sections for sections in coming.values() if sections]:
        raise SystemExit(f"{__file__} has sections that the build lacks: {missed}")
    return sorted(keys, key=lambda key: key.file != "lsb.queues")
