"""Real jobs in batches on one host, with a short history. Nothing may pile up."""

import argparse
import os
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Figures, Result
from schedulers import BenchError, Sluice, memory_mb, wait_until

BATCH_JOBS = 10000

# The heap and the store's file take a few batches to reach their working sizes.
WARM_UP_BATCHES = 5

PARAMETERS = ("Begin Parameters\nHISTORY_PERIOD = 10\nCLEAN_PERIOD = 10\n"
              "ACCT_ARCHIVE_SIZE = 16384\nMAX_ACCT_ARCHIVE_FILE = 1\nEnd Parameters\n")

# By how much each may grow.
BOUNDS = {
    "controller's memory, MB": 1.25,
    "node daemon's memory, MB": 1.25,
    "daemons' descriptors": 1,
    "entries in the spool and output folders": 1,
}


def entries(folder: Path) -> int:
    return sum(1 for _ in folder.rglob("*"))


def take_stock(sluice: Sluice) -> Figures:
    controller = sluice.controller()
    node = int(next(sluice.home.glob("run/node-*.pid")).read_text())
    return dict(zip(BOUNDS, [
        memory_mb(controller),
        memory_mb(node),
        len(os.listdir(f"/proc/{controller}/fd")) + len(os.listdir(f"/proc/{node}/fd")),
        entries(sluice.home / "spool") + entries(sluice.home / "output"),
    ]), store_bytes=(sluice.home / "state/sluice.db").stat().st_size)


def run_batch(sluice: Sluice) -> None:
    """Each job has a command of its own, which counts it, and output to deliver."""
    first = sluice.submissions + 1
    sluice.submissions += BATCH_JOBS
    jobs = range(first, first + BATCH_JOBS)
    (sluice.folder / "pack").write_text("".join(f"-o out echo ran {job}\n" for job in jobs))
    sluice.run("bsub", "-pack", "pack")
    sluice.drain()
    lines = (sluice.folder / "out").read_text().splitlines()
    if sorted(int(line[4:]) for line in lines if line.startswith("ran ")) != list(jobs):
        raise BenchError(f"not all jobs from {first} on ran exactly once")
    (sluice.folder / "out").unlink()


def stock_after(sluice: Sluice, batches: int) -> Figures:
    for _ in range(batches):
        run_batch(sluice)
    wait_until(lambda: not sluice.run("bjobs", "-a").startswith("JOBID"), "the jobs to grow old")
    return take_stock(sluice)


def measure(folder: Path, options: argparse.Namespace) -> Iterator[Result]:
    sluice = Sluice(folder / "soak", options.build / "bin")
    batches = -(-options.soak_jobs // BATCH_JOBS)
    with sluice.running(lsb_params=PARAMETERS):
        before = stock_after(sluice, WARM_UP_BATCHES)
        began = time.monotonic()
        after = stock_after(sluice, batches)
    yield Result("Soak: jobs", batches * BATCH_JOBS,
                 detail=f"in {(time.monotonic() - began) / 60:.0f} minutes")
    # Each submission's reply is kept for 30 days, in case its caller asks again.
    yield Result("Soak: the store's growth for a job, bytes",
                 (after["store_bytes"] - before["store_bytes"]) / (batches * BATCH_JOBS))
    for name, bound in BOUNDS.items():
        yield Result(f"Soak: {name}, after over before", after[name] / before[name], at_most=bound,
                     detail=f"{after[name]:.1f} and {before[name]:.1f}")
