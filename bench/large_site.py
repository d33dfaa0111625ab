"""The real controller and store, serving the load generator's hosts and users."""

import argparse
import os
import random
import shutil
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from generator import Crowd, gathered
from harness import Figures, Result, compile_tool, free_address, seconds
from loads import percentile_99
from profiles import print_processor_time
from schedulers import BenchError, Sluice, memory_mb, processor_s, wait_until

FULL_SIZE = {"hosts": 10000, "pending": 1000000, "users": 1000, "environments": 100000}
UNBOUNDED = 1000000
REAL_ENDS_PER_S = 60  # At full size, were the jobs as long as they say.
SETTLE_S = 2
QUERIES = 1000

# The archives would fill the disk, and are not what is measured.
PARAMETERS = ("Begin Parameters\nACCT_ARCHIVE_SIZE = 262144\nMAX_ACCT_ARCHIVE_FILE = 1\n"
              "End Parameters\n")


class Variant(NamedTuple):
    title: str
    divisor: int = 1
    full_percent: int = 95
    distinct_memory: bool = False
    slow_sync: bool = False

    def size(self, name: str) -> int:
        return FULL_SIZE[name] // self.divisor

    def flags(self) -> list[str]:
        sizes = [word for name in FULL_SIZE for word in (f"--{name}", str(self.size(name)))]
        return [*sizes, "--allowed", "990", "--full", str(self.full_percent),
                "--distinct-memory", str(int(self.distinct_memory))]


VARIANTS = {
    "full": Variant("Large site"),
    # The same gangs reserve more of a small site, which therefore never stays 95% full.
    "tenth": Variant("A tenth of it", divisor=10, full_percent=85),
    "emptier": Variant("Large site, as full as that tenth", full_percent=85),
    "distinct": Variant("Every memory request different", distinct_memory=True),
    "slow": Variant("5 ms more for each sync", slow_sync=True),
}


class Site(NamedTuple):
    sluice: Sluice
    crowd: Crowd
    variant: Variant


@contextmanager
def opened(folder: Path, build: Path, variant: Variant) -> Iterator[Site]:
    """With every host connected, the backlog submitted and the cluster full."""
    sluice = Sluice(folder, build / "bin")
    subprocess.check_call([build / "bench-crowd", "files", folder / "config", *variant.flags()])
    if variant.slow_sync:
        sluice.env["LD_PRELOAD"] = str(compile_tool(folder, "slow_sync", "-shared", "-fPIC"))
    with sluice.running("--listen", free_address(), lsb_params=PARAMETERS):
        sluice.run("badmin", "hclose")
        sluice.run("badmin", "qinact", "all")
        with gathered(build, sluice.run("sluice", "invite", "crowd*"), *variant.flags()) as crowd:
            crowd.await_count("hosts", variant.size("hosts"))
            crowd.ask("submit")
            crowd.await_count("accepted", variant.size("pending"))
            sluice.run("badmin", "qact", "all")
            crowd.await_count("occupancy", (variant.full_percent - 5) / 100)
            yield Site(sluice, crowd, variant)


def measure_rate(site: Site, warm_up_s: int = 15, measured_s: int = 30) -> Figures:
    def take_stock() -> Figures:
        return {**site.crowd.ask(), "controller": processor_s(site.sluice.controller()),
                "generator": processor_s(site.crowd.process.pid)}

    site.crowd.ask(f"rate {UNBOUNDED}")
    time.sleep(warm_up_s)
    before = take_stock()
    occupancies = []
    while time.monotonic() < before["at_s"] + measured_s:
        time.sleep(0.37)
        occupancies.append(site.crowd.ask()["occupancy"])
    grown = {name: value - before[name] for name, value in take_stock().items()}
    jobs = min(grown["started"], grown["finished"])
    return {"rate": jobs / grown["at_s"], "occupancy": 100 * statistics.mean(occupancies),
            "cpu_us": 1e6 * grown["controller"] / jobs,
            "generator_us": 1e6 * grown["generator"] / jobs}


@contextmanager
def listing_everything(sluice: Sluice) -> Iterator[None]:
    loop = f"while {sluice.programs}/bjobs -u all >/dev/null; do :; done"
    with subprocess.Popen(["sh", "-c", loop], env=sluice.env, start_new_session=True) as lister:
        try:
            yield
            if lister.poll() is not None:
                raise BenchError("the listing failed")
        finally:
            os.killpg(lister.pid, signal.SIGKILL)


def query_ms(sluice: Sluice, job: int) -> float:
    time.sleep(0.01)
    began = time.monotonic()
    if not sluice.run("bjobs", "-noheader", str(job)).startswith(f"{job} "):
        raise BenchError(f"job {job} is not listed")
    return 1000 * (time.monotonic() - began)


def query_p99_ms(site: Site, ends_per_s: int, queries: int) -> float:
    jobs = int(site.crowd.ask(f"rate {ends_per_s}")["accepted"])
    time.sleep(SETTLE_S)
    with listing_everything(site.sluice):
        asked = random.Random(0).sample(range(1, jobs), queries)
        return percentile_99([query_ms(site.sluice, job) for job in asked])


def restart_s(site: Site) -> float:
    """From starting the controller, after kill -9, until a host is given a new job."""
    def start() -> None:
        site.sluice.run("sluice", "up")
        site.crowd.await_count("started", started + 1)

    os.kill(site.sluice.controller(), signal.SIGKILL)
    wait_until(lambda: site.crowd.ask()["hosts"] == 0, "the hosts to notice")
    started = site.crowd.ask()["started"]
    return seconds(start)


def jobs_finished_in(site: Site, span_s: int) -> float:
    before = site.crowd.ask()["finished"]
    time.sleep(span_s)
    return site.crowd.ask()["finished"] - before


def measure_variant(folder: Path, options: argparse.Namespace, variant: Variant) -> Figures:
    with opened(folder, options.build, variant) as site:
        figures = measure_rate(site)
        if options.profile:
            print_processor_time(f"a job ({variant.title})", lambda: jobs_finished_in(site, 8))
        figures["busy_query_ms"] = query_p99_ms(site, UNBOUNDED, QUERIES // 5)
        figures["query_ms"] = query_p99_ms(site, REAL_ENDS_PER_S, QUERIES)
        figures["memory_mb"] = memory_mb(site.sluice.controller(), "VmHWM")
        figures["restart_s"] = restart_s(site)
    shutil.rmtree(folder)
    return figures


def results_of(variant: Variant, figures: Figures) -> list[Result]:
    results = [
        Result("jobs started and finished a second", figures["rate"], at_least=10000,
               detail=f"{figures['occupancy']:.1f}% full"),
        Result("controller's CPU for a job, us", figures["cpu_us"],
               detail=f"the generator's: {figures['generator_us']:.0f}"),
        Result("controller's peak memory, MB", figures["memory_mb"], at_most=1000),
        Result("restart to first dispatch, s", figures["restart_s"], at_most=10),
        Result("bjobs ID beside a listing, p99 ms", figures["query_ms"], at_most=20),
        Result("the same at the full rate", figures["busy_query_ms"]),
    ]
    if variant != VARIANTS["full"]:
        results = [result._replace(at_least=None, at_most=None) for result in results]
    return [result._replace(title=f"{variant.title}: {result.title}") for result in results]


def measure(folder: Path, options: argparse.Namespace) -> Iterator[Result]:
    figures = {}
    for name in options.variants:
        figures[name] = measure_variant(folder / name, options, VARIANTS[name])
        yield from results_of(VARIANTS[name], figures[name])
    if {"emptier", "tenth"} <= figures.keys():
        full, tenth = figures["emptier"], figures["tenth"]
        yield Result("CPU for a job, full size over a tenth", full["cpu_us"] / tenth["cpu_us"],
                     at_most=1.5)
        yield Result("Memory for a job, full size over a tenth",
                     full["memory_mb"] / 10 / tenth["memory_mb"], at_most=1.1)
