"""Times showq, `sluice status` and the page's API on a backlog of separate jobs.

Exits with 1 if showq takes a second for 100,000, or a page of the API over a quarter of what
bjobs does.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import Result, common_options, positive, run_reporting, seconds
from polling import SETTLE_S, cluster, fill
from schedulers import BenchError, Sluice, processor_s

SAMPLES = 5
TARGET_S_PER_JOB = 1 / 100000
TARGET_PAGE_OVER_BJOBS = 0.25


class Cost(NamedTuple):
    wall_s: float
    command_s: float
    controller_s: float


def clocks(sluice: Sluice) -> Cost:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(time.monotonic(), children.ru_utime + children.ru_stime,
                processor_s(sluice.controller()))


def sample(sluice: Sluice, words: list[str], jobs: int) -> Cost:
    before = clocks(sluice)
    listing = sluice.run(*words)
    after = clocks(sluice)
    if listing.count("\n") < jobs:
        raise BenchError(f"{words[0]} did not list {jobs} jobs")
    return Cost(*(end - begin for begin, end in zip(before, after)))


def measure_command(sluice: Sluice, words: list[str], jobs: int) -> Cost:
    samples = [sample(sluice, words, jobs) for _ in range(SAMPLES)]
    cost = Cost(*(statistics.median(column) for column in zip(*samples)))
    print(f"{' '.join(words):<10}{cost.wall_s:6.2f} s for {jobs} jobs; CPU: command "
          f"{cost.command_s:.2f} s, controller {cost.controller_s:.2f} s", flush=True)
    return cost


def measure_api(sluice: Sluice, jobs: int, bjobs_s: float) -> float:
    """Returns the time of the first page, over that of bjobs."""
    def ask(path: str) -> None:
        with urllib.request.urlopen(urllib.request.Request(url + path, headers=headers)) as answer:
            if json.load(answer).get("next") and "search" in path:
                raise BenchError("the search did not reach the oldest job")

    headers = {"Authorization": "Bearer " + sluice.run("sluice", "token").strip()}
    ratios = []
    with subprocess.Popen([sluice.programs / "sluice", "web", "--listen", "127.0.0.1:0"],
                          env=sluice.env, stdout=subprocess.PIPE, text=True) as web:
        assert web.stdout
        url = web.stdout.readline().split()[-1] + "api/v1/"
        try:
            for path in ["jobs", "jobs?search=nowhere", f"jobs/{jobs}"]:
                wall_s = statistics.median(seconds(lambda: ask(path)) for _ in range(SAMPLES))
                ratios.append(wall_s / bjobs_s)
                print(f"GET {path:<22}{wall_s:6.3f} s, {ratios[-1]:.2f} of bjobs", flush=True)
        finally:
            web.terminate()
    return ratios[0]


def measure(folder: Path, options: argparse.Namespace) -> Iterator[Result]:
    jobs = options.jobs
    with cluster(folder / "full", options.build / "bin") as sluice:
        fill(sluice, jobs)
        # The jobs become idle, and so have to be put in order.
        sluice.run("badmin", "hclose")
        sluice.run("badmin", "qact", "backlog")
        time.sleep(SETTLE_S)
        showq = measure_command(sluice, ["showq"], jobs)
        measure_command(sluice, ["showq", "-i"], jobs)
        bjobs = measure_command(sluice, ["bjobs"], jobs)
        print(f"sluice status {seconds(lambda: sluice.run('sluice', 'status')):.3f} s")
        page = measure_api(sluice, jobs, bjobs.wall_s)
        sluice.run("badmin", "qinact", "backlog")
        measure_command(sluice, ["showq", "-b"], jobs)
    yield Result("showq, s", showq.wall_s, at_most=TARGET_S_PER_JOB * jobs)
    yield Result("A page of the API over bjobs", page, at_most=TARGET_PAGE_OVER_BJOBS)


if __name__ == "__main__":
    parser = common_options(__doc__)
    parser.add_argument("--jobs", type=positive, default=100000, metavar="N", help="in the backlog")
    sys.exit(run_reporting(measure, parser.parse_args()))
