"""The same loads on Sluice and on tuned Slurm, each in a new cluster of one host."""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from harness import BENCH, Figures, Result, compile_tool
from loads import ARRAY_ELEMENTS, BACKLOG_JOBS, LOADS, restart_s
from profiles import print_processor_time, print_steps_to_start
from schedulers import QUEUES, SLOTS, Sluice, Slurm

TURNS = 3

# What Sluice writes for `bsub /bin/true`: the shell stays, to pass on how the command ended.
JOB_FILE = "#!/bin/sh\ntrap 'exit' USR1 USR2 HUP ALRM XCPU\n/bin/true\n"


class Row(NamedTuple):
    title: str
    unit: str
    target: int

    def against(self, sluice: float, slurm: float) -> Result:
        advantage = sluice / slurm if self.unit == "jobs/s" else slurm / sluice
        return Result(f"{self.title}, times better", advantage, at_least=self.target,
                      detail=f"{sluice:.2f} and {slurm:.2f} {self.unit}")


ROWS = {
    "array": Row("One array", "jobs/s", 12),
    "separate": Row("Separate jobs", "jobs/s", 10),
    "idle": Row("Submit to start", "ms", 100),
    "preempting": Row("Submit to start by preempting", "ms", 50),
    "held": Row("Submitting held jobs", "jobs/s", 4),
    "pack": Row("Submitting in bulk", "jobs/s", 40),
    "memory": Row("Backlog: memory", "MB", 4),
    "listing": Row("Backlog: listing all", "ms", 4),
    "restart": Row("Backlog: restart", "ms", 4),
}


def why_not_slurm(options: argparse.Namespace) -> str | None:
    if options.sluice_only:
        return "--sluice-only was given"
    if not options.slurm_sandbox.is_file():
        return f"there is no {options.slurm_sandbox}; name the script with --slurm-sandbox"
    if os.geteuid() != 0:
        return "its sandbox needs root"
    return None


@contextmanager
def new_cluster(folder: Path, build: Path) -> Iterator[Sluice]:
    sluice = Sluice(folder, build / "bin")
    with sluice.running(lsb_queues=QUEUES, lsb_params="Begin Parameters\nDEFAULT_QUEUE = normal\n"
                                                      "End Parameters\n"):
        yield sluice


def measure_sluice(folder: Path, build: Path, load: str) -> Figures:
    with new_cluster(folder, build) as sluice:
        return LOADS[load](sluice)


def measure_slurm(folder: Path, sandbox: Path, load: str) -> Figures:
    folder.mkdir()
    settings = folder / "settings"
    settings.write_text(Slurm.settings(folder, preempts=load == "preempting"))
    printed = subprocess.check_output(
        [sandbox.resolve(), "run", folder / "box", "--", sys.executable, BENCH / "loads.py", folder,
         load],
        stdin=subprocess.DEVNULL,
        env={**os.environ, "SLURM_SANDBOX_PROFILE": "tuned", "SLURM_SANDBOX_SLOTS": str(SLOTS),
             "SLURM_SANDBOX_EXTRA": str(settings)})
    return dict(json.loads(printed))


def floor_jobs_per_s(folder: Path, build: Path) -> float:
    (folder / "job").write_text(JOB_FILE)
    printed = subprocess.check_output(
        [build / "bench-floor", folder / "job", str(ARRAY_ELEMENTS), str(SLOTS)],
        stderr=subprocess.DEVNULL)
    return ARRAY_ELEMENTS / float(printed)


def measure_turns(folder: Path, build: Path, load: str) -> Figures:
    """Medians. The floor takes its turns in between, since a machine's speed drifts."""
    turns = []
    for turn in range(TURNS):
        turns.append(measure_sluice(folder / f"sluice-{load}-{turn}", build, load))
        if load == "array":
            turns[-1]["floor"] = floor_jobs_per_s(folder, build)
    return {key: statistics.median(each[key] for each in turns) for key in turns[0]}


def measure_load(folder: Path, options: argparse.Namespace, load: str) -> Iterator[Result]:
    sluice = measure_turns(folder, options.build, load)
    if "array" in sluice:
        yield Result("One array, % of the floor", 100 * sluice["array"] / sluice["floor"],
                     at_least=75, detail=f"{sluice['array']:.0f} and {sluice['floor']:.0f} jobs/s")
    if "idle" in sluice:
        yield Result("Submit to start, p99 over the median", sluice["idle_p99"] / sluice["idle"],
                     at_most=4, detail=f"{sluice['idle_p99']:.2f} ms")
    slurm = {} if why_not_slurm(options) else measure_slurm(folder / f"slurm-{load}",
                                                            options.slurm_sandbox, load)
    for key, row in ROWS.items():
        if key in slurm:
            yield row.against(sluice[key], slurm[key])
        elif key in sluice:
            yield Result(f"{row.title}, {row.unit}", sluice[key])


def profile_backlog(sluice: Sluice) -> None:
    sluice.send_many(BACKLOG_JOBS)
    print_processor_time("a listing", lambda: len([sluice.list_all() for _ in range(10)]))
    print_processor_time("a stop and a restart",
                         lambda: len([restart_s(sluice) for _ in range(10)]))


def profile_load(folder: Path, build: Path, load: str) -> None:
    def run_jobs() -> int:
        LOADS[load](sluice)
        return sluice.submitted

    def run_floor() -> int:
        floor_jobs_per_s(folder, build)
        return ARRAY_ELEMENTS

    with new_cluster(folder / f"profile-{load}", build) as sluice:
        if load in ("idle", "preempting"):
            print_steps_to_start(run_jobs)
        elif load == "backlog":
            profile_backlog(sluice)
        elif load in ("array", "separate", "held"):
            print_processor_time(f"a job of the load {load}", run_jobs)
    if load == "array":
        print_processor_time("a job of the floor", run_floor)


def measure(folder: Path, options: argparse.Namespace) -> Iterator[Result]:
    compile_tool(folder, "stamp", "-static")
    if reason := why_not_slurm(options):
        print(f"Slurm is not measured: {reason}.")
    else:
        compile_tool(folder, "slurm_pack", "-lslurm")
    for load in options.loads:
        yield from measure_load(folder, options, load)
        if options.profile:
            profile_load(folder, options.build, load)
