"""Measures the rate of forwarded jobs against that of the same jobs submitted where they run.

The figures are ratios within one run. Exits with 1 if the target is missed.
"""

import argparse
import os
import shlex
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Result, common_options, free_address, positive, run_reporting
from schedulers import BenchError, Sluice, wait_until

LEAST_RATIO = 0.5
SENDING = "Begin Queue\nQUEUE_NAME = normal\nSNDJOBS_TO = far\nHOSTS = none\nEnd Queue\n"
RECEIVING = "Begin Queue\nQUEUE_NAME = normal\nRCVJOBS_FROM = home\nEnd Queue\n"
ROOT_AS_NOBODY = "Begin UserMap\nLOCAL REMOTE DIRECTION\nnobody root@home import\nEnd UserMap\n"


def named(name: str) -> str:
    return f"Begin Cluster\nClusterName\n{name}\nEnd Cluster\n"


def submit_array(sluice: Sluice, jobs: int) -> None:
    sluice.run("bsub", "-o", "/dev/null", "-J", f"load[1-{jobs}]", "/bin/true")


def submit_pack(sluice: Sluice, jobs: int) -> None:
    (sluice.folder / "pack").write_text("-o /dev/null /bin/true\n" * jobs)
    sluice.run("bsub", "-pack", "pack")


LOADS = {"an array": submit_array, "separate jobs": submit_pack}


def is_idle(sluice: Sluice) -> bool:
    return sluice.run("bqueues", "-noheader", "-o", "njobs").split() == ["0"]


def rate(sluice: Sluice, load: str, jobs: int) -> float:
    """Until the cluster that took the jobs has stored their ends."""
    before = sluice.count_successes()
    began = time.monotonic()
    LOADS[load](sluice, jobs)
    while not is_idle(sluice):
        time.sleep(0.05)
    seconds = time.monotonic() - began
    if sluice.count_successes() - before != jobs:
        raise BenchError(f"not all of {jobs} jobs ran and succeeded")
    return jobs / seconds


def measure(home: Sluice, far: Sluice, load: str, options: argparse.Namespace) -> Result:
    """The two take turns, so that whatever else the machine does falls on both alike."""
    turns = [(rate(home, load, options.jobs), rate(far, load, options.jobs))
             for _ in range(options.turns)]
    forwarded, local = (statistics.median(rates) for rates in zip(*turns))
    return Result(f"forwarded over local, {load}", forwarded / local, at_least=LEAST_RATIO,
                  detail=f"{forwarded:.0f} and {local:.0f} jobs/s")


def compare(folder: Path, options: argparse.Namespace) -> Iterator[Result]:
    home, far = (Sluice(folder / name, options.build / "bin") for name in ("home", "far"))
    mapping = "" if os.geteuid() else ROOT_AS_NOBODY
    with home.running(lsf_shared=named("home"), lsb_queues=SENDING), \
            far.running("--listen", free_address(), lsf_shared=named("far"), lsb_queues=RECEIVING,
                        lsb_users=mapping):
        home.run(*shlex.split(far.run("sluice", "pair", "home").splitlines()[-1]))
        wait_until(lambda: " ok" in home.run("bclusters"), "the link")
        for load in LOADS:
            yield measure(home, far, load, options)


def main() -> int:
    parser = common_options(__doc__)
    parser.add_argument("--jobs", type=positive, default=5000, metavar="N")
    parser.add_argument("--turns", type=positive, default=3, metavar="N")
    return run_reporting(compare, parser.parse_args())


if __name__ == "__main__":
    sys.exit(main())
