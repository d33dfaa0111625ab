#!/usr/bin/env python3
"""Shows that each check of the seeded simulation can fail, by planting the bug that it is for.

It works on a copy of the source, and fails unless every bug is caught by the check that is named.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parents[1]
SUITE = "controller-crashes"


class Bug(NamedTuple):
    title: str
    file: str
    right: str
    wrong: str
    complaint: str


BUGS = [
    Bug("a restart takes a job that has not started for one that has ended",
        "controller/storage/recover.c", "    if (!core_restore_job(recovery->core, image))",
        "    if (!image->is_untouched && !core_restore_job(recovery->core, image))", "lost"),
    Bug("a reply is not stored with its change", "controller/storage/commit.c",
        "store_add_receipt(store, receipt);", "(void)receipt;", "started twice"),
    Bug("a launch is sent again to a host that has rebooted", "controller/core/hosts/statuses.c",
        "(!run->start_ms && text_equal(run->boot_id, hello->boot_id))", "!run->start_ms",
        "started twice"),
    Bug("a host's Hello is believed though a later one has come", "controller/core/hosts/links.c",
        "link->id < node->latest_link", "false", "wrong result"),
    Bug("a job of several tasks is not charged to its hosts", "engine/life/charges.c",
        "pools_charge(engine, run, sign);", "if (run->slots == 1) pools_charge(engine, run, sign);",
        "the store has"),
    Bug("a victim is not told to stop", "controller/core/hosts/orders.c",
        "if ((*run)->state != STATE_RUNNING)",
        "if ((*run)->state != STATE_RUNNING && (*run)->state != STATE_SUSPENDED)",
        "has been told to run"),
]


def complaints(folder: Path) -> list[str]:
    subprocess.run(["cmake", "--build", folder / "build", "--target", SUITE, "--parallel", "2"],
                   check=True, stdout=subprocess.DEVNULL)
    said = subprocess.run([folder / "build/tests" / SUITE], text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    found = re.findall(r"^(?:ERROR: |\[  ERROR   \] --- (?!\[))(.*)", said.stdout, re.M)
    return found or (["it failed"] if said.returncode else [])


def is_caught(folder: Path, bug: Bug) -> bool:
    path = folder / "src" / bug.file
    source = path.read_text()
    if source.count(bug.right) != 1:
        sys.exit(f"{bug.file} no longer has, just once: {bug.right}")
    path.write_text(source.replace(bug.right, bug.wrong))
    found = complaints(folder)
    path.write_text(source)
    expected = [each for each in found if bug.complaint in each]
    verdict = "caught" if expected else "MISSED"
    print(f"{verdict}: {bug.title}: {(expected or found)[:1]}", flush=True)
    return bool(expected)


def main() -> int:
    """Arguments go to CMake."""
    with tempfile.TemporaryDirectory(prefix="sluice-bugs-") as name:
        folder = Path(name)
        for part in ("src", "tests", "bench", "packaging", "scripts", "man"):
            if (PROJECT / part).exists():
                shutil.copytree(PROJECT / part, folder / part)
        shutil.copy(PROJECT / "CMakeLists.txt", folder)
        subprocess.run(["cmake", "-S", folder, "-B", folder / "build", *sys.argv[1:]], check=True,
                       stdout=subprocess.DEVNULL)
        if found := complaints(folder):
            sys.exit(f"it fails without any bug: {found}")
        return int(not all([is_caught(folder, bug) for bug in BUGS]))


if __name__ == "__main__":
    sys.exit(main())
