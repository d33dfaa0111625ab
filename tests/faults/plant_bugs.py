#!/usr/bin/python3
"""Shows that each check of test_storm.py can fail, by planting bugs in a scratch copy of HEAD.

usage, as root: plant_bugs.py [NAME...]

It fails unless the copy passes as it is, and each bug trips the check that is meant for it."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import scratch


class Bug(NamedTuple):
    check: str
    file: str
    sound: str
    planted: str


BUGS = {
    "failed-commit-is-acknowledged": Bug(
        "lost", "src/controller/server.c",
        "(server->committed ? after_success : after_failure)(server, round);",
        "(server->keeper ? after_failure : after_success)(server, round);"),
    "restart-forgets-newest-job": Bug(
        "lost", "src/controller/storage/recover.c",
        "images_visit(store, ids,", "ids.count -= ids.count > 0; images_visit(store, ids,"),
    "unwritable-spool-counts-as-a-run": Bug(
        "lost", "src/node/agent.c",
        "blank_status(id, PB__PHASE__REFUSED, err.text)",
        "blank_status(id, PB__PHASE__FINISHED, err.text)"),
    "node-forgets-ended-attempts": Bug(
        "started twice", "src/node/agent.c",
        "if (never_started(record)) {", "if (!record.locked) {"),
    "restart-undercounts-holdings": Bug(
        "over-committed", "src/engine/life/runs.c",
        "engine_name(engine, stored->resource), stored->amount}",
        "engine_name(engine, stored->resource), MIN(stored->amount, 1)}"),
}


def run_storm(folder):
    """Whether it passed, and how many cases each check found."""
    scratch.build(folder)
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=short", "--show-capture=no",
         Path(__file__).with_name("test_storm.py")],
        env={**os.environ, "SLUICE_BUILD": str(folder / "build"), "CI": "1"},
        stdout=subprocess.PIPE, text=True)
    return not result.returncode, dict(re.findall(r"CHECK FAILED: ([a-z -]+): (\d+)",
                                                  result.stdout))


def is_caught(folder, name):
    bug = BUGS[name]
    path = folder / bug.file
    source = path.read_text()
    assert source.count(bug.sound) == 1, f"{name} no longer fits {bug.file}"
    path.write_text(source.replace(bug.sound, bug.planted))
    _, findings = run_storm(folder)
    path.write_text(source)
    print(f"{name}: {'caught' if bug.check in findings else 'MISSED'}: {findings}", flush=True)
    return bug.check in findings


def main():
    names = sys.argv[1:] or list(BUGS)
    if not set(names) <= set(BUGS):
        sys.exit(f"{__doc__}\n\nThe names: {', '.join(BUGS)}")
    with tempfile.TemporaryDirectory(prefix="sluice-bugs-") as name:
        folder = Path(name)
        scratch.unpack("HEAD", folder)
        passed, findings = run_storm(folder)
        if not passed:
            sys.exit(f"the test fails without any bug: {findings}")
        sys.exit(not all([is_caught(folder, name) for name in names]))


if __name__ == "__main__":
    main()
