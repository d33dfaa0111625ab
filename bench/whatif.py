#!/usr/bin/python3
"""Times `sluice whatif` on a million jobs, from a log and from a cluster's own history."""

import argparse
import heapq
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Result, common_options, positive, run_reporting
from schedulers import BenchError, Sluice

TARGET_S = 60
HOSTS = 16
HOST_SLOTS = 64
USERS = 500
LOAD = 0.9
WIDTHS = [1] * 12 + [2, 2, 4, 4, 8, 16, 32, 64]
MEAN_RUN_S = 1800
SHORT_S = 600

CURRENT = """
Begin Queue
QUEUE_NAME = normal
PRIORITY = 30
End Queue
Begin Queue
QUEUE_NAME = short
PRIORITY = 30
End Queue
"""
PROPOSED = """
Begin Queue
QUEUE_NAME = normal
PRIORITY = 30
FAIRSHARE = USER_SHARES[[default, 1]]
RUNLIMIT = 8:00
End Queue
Begin Queue
QUEUE_NAME = short
PRIORITY = 50
PREEMPTION = PREEMPTIVE[normal]
End Queue
"""


def records(jobs: int) -> Iterator[str]:
    """Lines of lsb.acct, for a past in which no job overtook another."""
    draws = random.Random(1)
    gap_s = MEAN_RUN_S * sum(WIDTHS) / len(WIDTHS) / (LOAD * HOSTS * HOST_SLOTS)
    now_s = time.time() - 1.5 * jobs * gap_s - 86400
    free = [f'"host{1 + slot // HOST_SLOTS}"' for slot in range(HOSTS * HOST_SLOTS)]
    ends: list[tuple[int, int, list[str]]] = []
    start = 0
    blanks = '"" ' * 9
    for job in range(1, jobs + 1):
        now_s += draws.expovariate(1 / gap_s)
        slots, run_s = draws.choice(WIDTHS), 1 + int(draws.expovariate(1 / MEAN_RUN_S))
        start = max(start, int(now_s))
        while ends and (ends[0][0] <= start or len(free) < slots):
            end, _, freed = heapq.heappop(ends)
            start = max(start, end)
            free += freed
        hosts = sorted(free.pop() for _ in range(slots))
        heapq.heappush(ends, (start + run_s, job, hosts))
        user = int(USERS * draws.random() ** 2)
        yield (f'"JOB_FINISH" "10.1" {start + run_s} {job} {5000 + user} 0 {slots} {int(now_s)} '
               f'0 0 {start} "user{user}" "{"short" if run_s < SHORT_S else "normal"}" {blanks}'
               f'0 {slots} {" ".join(hosts)} 64 1.0 "" "true" {"0 " * 19}"" "project{user % 20}" '
               f'0 {slots} "" "" 0 0 0\n')


def ask(sluice: Sluice, title: str, jobs: int, *words: str) -> Result:
    page = sluice.folder / "answer.html"
    began, used_s = time.monotonic(), sum(os.times()[2:4])
    output = subprocess.check_output(
        [sluice.programs / "sluice", "whatif", *words, "--config", "proposed", "--json", "--html",
         page], env=sluice.env, cwd=sluice.folder)
    wall_s = time.monotonic() - began
    compared = json.loads(output)["overall"]["current"]["jobs"]
    if compared != jobs:
        raise BenchError(f"{compared} of {jobs} jobs finished in both replays")
    return Result(f"What if: seconds for {jobs} jobs {title}", wall_s, at_most=TARGET_S,
                  detail=f"{sum(os.times()[2:4]) - used_s:.0f} s of its own processor time, "
                         f"a page of {page.stat().st_size // 1000} kB")


def measure(folder: Path, options: argparse.Namespace) -> Iterator[Result]:
    sluice = Sluice(folder, options.build / "bin")
    for name, queues in [("current", CURRENT), ("proposed", PROPOSED)]:
        (folder / name).mkdir()
        (folder / name / "lsb.queues").write_text(queues)
    with open(folder / "lsb.acct", "w") as log:
        log.writelines(records(options.jobs))
    yield ask(sluice, "of a log", options.jobs, "lsb.acct", "--current", "current")
    sluice.run("sluice", "import", "lsb.acct")
    with sluice.running("--hosts", str(HOSTS), lsb_queues=CURRENT):
        yield ask(sluice, "of the cluster's history", options.jobs)


if __name__ == "__main__":
    parser = common_options(__doc__)
    parser.add_argument("--jobs", type=positive, default=1_000_000)
    sys.exit(run_reporting(measure, parser.parse_args()))
