"""The loads for one host. Run as a program, inside Slurm's sandbox, it prints the figures of one of
them as JSON."""

import json
import random
import shlex
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from harness import Figures, seconds
from schedulers import SLOTS, BenchError, Scheduler, Slurm, memory_mb, wait_until

ARRAY_ELEMENTS = 10000
SEPARATE_JOBS = 2000
PACK_LINES = 100000
BACKLOG_JOBS = 50000


def percentile_99(samples: list[float]) -> float:
    return statistics.quantiles(samples, n=100, method="inclusive")[98]


def expect_listed(scheduler: Scheduler, jobs: int) -> None:
    listed = len(scheduler.list_all().splitlines()) - 1
    if listed != jobs:
        raise BenchError(f"{listed} of {jobs} jobs are listed")


def jobs_per_s(scheduler: Scheduler, submit: Callable[[], None]) -> float:
    elapsed_s = seconds(submit) + seconds(scheduler.drain)
    scheduler.verify()
    return scheduler.submitted / elapsed_s


def array(scheduler: Scheduler) -> Figures:
    return {"array": jobs_per_s(scheduler, lambda: scheduler.submit("/bin/true", ARRAY_ELEMENTS))}


def separate(scheduler: Scheduler) -> Figures:
    return {"separate": jobs_per_s(scheduler,
                                   lambda: scheduler.submit_each("/bin/true", SEPARATE_JOBS))}


def one_latency_ms(scheduler: Scheduler, option: str) -> float:
    stamp = scheduler.folder / "began"
    stamp.write_text("")
    command = shlex.join([str(scheduler.folder.parent / "stamp"), str(stamp)])
    submitted_ns = time.monotonic_ns()
    scheduler.submit(command, option=option)
    wait_until(lambda: stamp.read_text().endswith("\n"), "the job to start")
    return (int(stamp.read_text()) - submitted_ns) / 1e6


def latencies_ms(scheduler: Scheduler, option: str, settle: Callable[[], None]) -> list[float]:
    pauses = random.Random(0)
    latencies = []
    for _ in range(scheduler.latency_samples):
        settle()
        time.sleep(pauses.uniform(0, scheduler.longest_pause_s))
        latencies.append(one_latency_ms(scheduler, option))
    return latencies


def idle(scheduler: Scheduler) -> Figures:
    one_latency_ms(scheduler, "")
    samples = latencies_ms(scheduler, "", scheduler.drain)
    return {"idle": statistics.median(samples), "idle_p99": percentile_99(samples)}


def preempting(scheduler: Scheduler) -> Figures:
    def settle() -> None:
        wait_until(lambda: scheduler.count_successes() == scheduler.submitted
                   and scheduler.count_running() == SLOTS, "every slot to be in use")

    scheduler.send("sleep 3600", SLOTS)
    return {"preempting": statistics.median(latencies_ms(scheduler, scheduler.urgent, settle))}


def held(scheduler: Scheduler) -> Figures:
    elapsed_s = seconds(lambda: scheduler.submit_each("/bin/true", SEPARATE_JOBS, scheduler.hold))
    expect_listed(scheduler, SEPARATE_JOBS)
    return {"held": SEPARATE_JOBS / elapsed_s}


def pack(scheduler: Scheduler) -> Figures:
    elapsed_s = scheduler.send_many(PACK_LINES)
    expect_listed(scheduler, PACK_LINES)
    return {"pack": PACK_LINES / elapsed_s}


def restart_s(scheduler: Scheduler) -> float:
    scheduler.stop_controller()
    return seconds(scheduler.start_controller)


def backlog(scheduler: Scheduler) -> Figures:
    scheduler.send_many(BACKLOG_JOBS)
    figures = {
        "memory": memory_mb(scheduler.controller()),
        "listing": 1000 * statistics.median(seconds(scheduler.list_all) for _ in range(5)),
        "restart": 1000 * statistics.median(restart_s(scheduler) for _ in range(3)),
    }
    expect_listed(scheduler, BACKLOG_JOBS)
    return figures


LOADS: dict[str, Callable[[Scheduler], Figures]] = {
    "array": array,
    "separate": separate,
    "idle": idle,
    "preempting": preempting,
    "held": held,
    "pack": pack,
    "backlog": backlog,
}

if __name__ == "__main__":
    try:
        print(json.dumps(LOADS[sys.argv[2]](Slurm(Path(sys.argv[1])))))
    except BenchError as error:
        sys.exit(f"Slurm: {error}")
