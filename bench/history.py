"""Two like sites, of which one has imported a long history. They take turns."""

import argparse
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Result, seconds
from large_site import VARIANTS, Site, jobs_finished_in, measure_rate, opened
from profiles import print_processor_time
from schedulers import BenchError, Sluice, wait_until

SHORT_HISTORY = 1000
USERS = 1000
TURNS = 5
QUERIES = 1000


def real_record(folder: Path, build: Path) -> list[str]:
    """The fields of the line that lsb.acct has for one job."""
    def written() -> str:
        return "".join(file.read_text() for file in sluice.home.rglob("lsb.acct"))

    sluice = Sluice(folder, build / "bin")
    with sluice.running():
        sluice.submit("/bin/true")
        wait_until(lambda: written().endswith("\n"), "the job's record")
    return written().split(" ")


def import_history(sluice: Sluice, fields: list[str], jobs: int) -> None:
    """Of jobs that ended in the last weeks, ten a second."""
    kind, version, _, _, uid, options, slots, _, begin, deadline, _, _, *rest = fields
    ending = " ".join(rest)
    first_s = int(time.time()) - 7200 - jobs // 10
    sluice.folder.mkdir()
    with subprocess.Popen([sluice.programs / "sluice", "import", "-"], env=sluice.env, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as importer:
        assert importer.stdin
        for job in range(1, jobs + 1):
            end_s = first_s + job // 10
            importer.stdin.write(f"{kind} {version} {end_s} {job} {uid} {options} {slots} "
                                 f"{end_s - 90} {begin} {deadline} {end_s - 60} "
                                 f"\"former{job % USERS}\" {ending}")
    if importer.returncode:
        raise BenchError("the history was not imported")


def bhist_ms(site: Site, job: int) -> float:
    def ask() -> None:
        if f"Job <{job}>" not in site.sluice.run("bhist", "-l", str(job)):
            raise BenchError(f"job {job} has no history")

    return 1000 * seconds(ask)


def profile_bhist(site: Site, jobs: int) -> None:
    def reads() -> int:
        return int(counters.read_text().partition("syscr:")[2].split()[0])

    counters = Path(f"/proc/{site.sluice.controller()}/io")
    asked = random.Random(1).choices(range(1, jobs + 1), k=3 * QUERIES)
    before = reads()
    print_processor_time(f"bhist ID among {jobs} jobs",
                         lambda: len([bhist_ms(site, job) for job in asked]))
    print(f"  The controller made {(reads() - before) / len(asked):.1f} reads for each.")


def rate_of_turn(site: Site) -> float:
    rate = measure_rate(site, warm_up_s=3, measured_s=6)["rate"]
    site.crowd.ask("rate 0")
    return rate


def profile_rate(site: Site, jobs: int) -> None:
    measure_rate(site, warm_up_s=3, measured_s=1)
    print_processor_time(f"a job, after {jobs} others", lambda: jobs_finished_in(site, 6))
    site.crowd.ask("rate 0")


def medians(turns: list[list[float]]) -> list[float]:
    return [statistics.median(samples) for samples in zip(*turns)]


def measure(folder: Path, options: argparse.Namespace) -> Iterator[Result]:
    fields = real_record(folder / "record", options.build)
    lengths = {folder / "long": options.history_jobs, folder / "short": SHORT_HISTORY}
    for place, jobs in lengths.items():
        import_history(Sluice(place, options.build / "bin"), fields, jobs)
    with (opened(folder / "long", options.build, VARIANTS["tenth"]) as with_long,
          opened(folder / "short", options.build, VARIANTS["tenth"]) as with_short):
        sites = list(zip([with_long, with_short], lengths.values()))
        draws = random.Random(0)
        waits = medians([[bhist_ms(site, draws.randint(1, jobs)) for site, jobs in sites]
                         for _ in range(QUERIES)])
        for site, jobs in sites if options.profile else []:
            profile_bhist(site, jobs)
        rates = medians([[rate_of_turn(site) for site, _ in sites] for _ in range(TURNS)])
        for site, jobs in sites if options.profile else []:
            profile_rate(site, jobs)
    store_gb = (folder / "long/sluice/state/sluice.db").stat().st_size / 1e9
    for place in lengths:
        shutil.rmtree(place)
    yield Result("History: finished jobs", options.history_jobs, detail=f"{store_gb:.1f} GB")
    yield Result("History: jobs a second, long over short", rates[0] / rates[1], at_least=0.9,
                 detail=f"{rates[0]:.0f} and {rates[1]:.0f}")
    yield Result("History: bhist ID, long over short", waits[0] / waits[1], at_most=1.1,
                 detail=f"{waits[0]:.2f} and {waits[1]:.2f} ms")
