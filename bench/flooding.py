"""Measures what one user waits while another floods the controller. It needs root.

Each figure is the other user's wait over the flooder's own, for the same command in the same run.
Calls that were served in the order they came would give 1. Exits with 1 if a target is missed.
"""

import argparse
import os
import pwd
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness import Result, common_options, positive, run_reporting, seconds
from polling import SETTLE_S, cluster, fill, stop
from schedulers import BenchError, Sluice

FLOODER = "nobody"
OTHER = "daemon"
SAMPLES = 5
MOST_RATIO = 0.5

# Each looks at the whole backlog: the first on a reader's thread, the second on the engine's.
COMMANDS = ["bjobs -u all -J 'none*'", "sluice why {last}"]


def as_user(sluice: Sluice, name: str) -> dict[str, Any]:
    account = pwd.getpwnam(name)
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": [], "cwd": "/",
            "env": {**sluice.env, "PATH": str(sluice.programs)},
            "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def wait_ms(sluice: Sluice, name: str, command: str) -> float:
    """Its exit code is not looked at, since to find no job is an answer too."""
    return 1000 * seconds(lambda: subprocess.call(["/bin/sh", "-c", command],
                                                  **as_user(sluice, name)))


def measure_flood(sluice: Sluice, command: str, clients: int) -> Result:
    alone_ms = statistics.median(wait_ms(sluice, OTHER, command) for _ in range(SAMPLES))
    with ExitStack() as stack:
        for _ in range(clients):
            stack.callback(stop, subprocess.Popen(
                ["/bin/sh", "-c", f"while :; do {command}; done"], start_new_session=True,
                **as_user(sluice, FLOODER)))
        time.sleep(SETTLE_S)
        pairs = [(wait_ms(sluice, OTHER, command), wait_ms(sluice, FLOODER, command))
                 for _ in range(SAMPLES)]
    other_ms, own_ms = (statistics.median(samples) for samples in zip(*pairs))
    return Result(f"{clients} x {command}: another's wait over their own", other_ms / own_ms,
                  at_most=MOST_RATIO,
                  detail=f"{other_ms:.0f} and {own_ms:.0f} ms; {alone_ms:.0f} with no flood")


def measure(folder: Path, options: argparse.Namespace) -> Iterator[Result]:
    if os.geteuid() != 0:
        raise BenchError("it needs root, to act as two users")
    programs = shutil.copytree(options.build / "bin", folder / "bin", symlinks=True)
    with cluster(folder, programs) as sluice:
        fill(sluice, options.jobs)
        for command in COMMANDS:
            yield measure_flood(sluice, command.format(last=options.jobs), options.clients)


if __name__ == "__main__":
    parser = common_options(__doc__)
    parser.add_argument("--jobs", type=positive, default=20000, metavar="N", help="in the backlog")
    parser.add_argument("--clients", type=positive, default=500, metavar="N")
    sys.exit(run_reporting(measure, parser.parse_args()))
