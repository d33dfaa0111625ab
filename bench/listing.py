"""Times showq, `sluice status` and the page's API on a backlog of separate jobs.

Exits with 1 if showq takes a second for 100,000, or a page of the API over a quarter of what
bjobs does.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import NamedTuple

from loads import seconds
from polling import PROJECT, SETTLE_S, cluster, fill
from schedulers import BenchError, Sluice

SAMPLES = 5
TARGET_S_PER_JOB = 1 / 100000
TARGET_PAGE_OVER_BJOBS = 0.25


class Cost(NamedTuple):
    wall_s: float
    command_s: float
    controller_s: float


def controller_cpu_s(sluice: Sluice) -> float:
    pid = int((Path(sluice.env["SLUICE_HOME"]) / "run" / "controller.pid").read_text())
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def clocks(sluice: Sluice) -> Cost:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(time.monotonic(), children.ru_utime + children.ru_stime, controller_cpu_s(sluice))


def sample(sluice: Sluice, words: list[str], jobs: int) -> Cost:
    before = clocks(sluice)
    listing = sluice.run(*words)
    after = clocks(sluice)
    if listing.count("\n") < jobs:
        raise BenchError(f"{words[0]} did not list {jobs} jobs")
    return Cost(*(end - begin for begin, end in zip(before, after)))


def measure(sluice: Sluice, words: list[str], jobs: int) -> Cost:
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=PROJECT / "build", metavar="DIR")
    parser.add_argument("--jobs", type=int, default=100000, metavar="N", help="in the backlog")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="sluice-bench-", dir="/var/tmp") as name:
        Path(name).chmod(0o755)
        try:
            with cluster(Path(name) / "full", options.build.resolve() / "bin") as sluice:
                fill(sluice, options.jobs)
                # The jobs become idle, and so have to be put in order.
                sluice.run("badmin", "hclose")
                sluice.run("badmin", "qact", "backlog")
                time.sleep(SETTLE_S)
                showq = measure(sluice, ["showq"], options.jobs)
                measure(sluice, ["showq", "-i"], options.jobs)
                bjobs = measure(sluice, ["bjobs"], options.jobs)
                print(f"sluice status {seconds(lambda: sluice.run('sluice', 'status')):.3f} s")
                page = measure_api(sluice, options.jobs, bjobs.wall_s)
                sluice.run("badmin", "qinact", "backlog")
                measure(sluice, ["showq", "-b"], options.jobs)
        except BenchError as error:
            sys.exit(str(error))
    return int(showq.wall_s >= TARGET_S_PER_JOB * options.jobs or page > TARGET_PAGE_OVER_BJOBS)


if __name__ == "__main__":
    sys.exit(main())
