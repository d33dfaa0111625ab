"""Measures a controller with thousands of hosts, an idle node daemon, and a standby's takeover.

Exits with 1 if a target is missed.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from generator import gathered
from harness import PROJECT, Result, common_options, free_address, positive, run_reporting
from schedulers import BenchError, memory_mb, processor_s, wait_until

IDLE_S = 30
WAITING_JOBS = 200


class Home:
    """One machine's daemons."""

    def __init__(self, folder: Path, programs: Path) -> None:
        self.folder = folder
        self.env = {"PATH": f"{programs}:/usr/bin:/bin", "SLUICE_HOME": str(folder)}
        self.address = free_address()

    def run(self, *words: str) -> str:
        result = subprocess.run(words, env=self.env, capture_output=True, text=True)
        if result.returncode:
            raise BenchError(result.stderr)
        return result.stdout

    def pid(self, daemon: str) -> int:
        return int((self.folder / "run" / f"{daemon}.pid").read_text())


@contextmanager
def started(folder: Path, programs: Path) -> Iterator[Home]:
    home = Home(folder, programs)
    try:
        yield home
    finally:
        home.run("sluice", "down", "--kill")


@contextmanager
def running(*words: str | Path) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


def busy_percent(pid: int) -> float:
    before = processor_s(pid)
    time.sleep(IDLE_S)
    return 100 * (processor_s(pid) - before) / IDLE_S


def measure_crowd(folder: Path, build: Path, hosts: int) -> Iterator[Result]:
    with ExitStack() as stack:
        home = stack.enter_context(started(folder / "controller", build / "bin"))
        real = stack.enter_context(started(folder / "real", build / "bin"))
        home.run("sluice", "up", "--listen", home.address, "--slots", "0")
        real.run(*home.run("sluice", "invite", "real").split())
        invitation = home.run("sluice", "invite", "crowd*")
        crowd = stack.enter_context(gathered(build, invitation, "--hosts", str(hosts)))
        crowd.await_count("hosts", hosts)
        controller = home.pid("controller")
        yield Result(f"Controller idle with {hosts} hosts, % of a core",
                     busy_percent(controller), at_most=10)
        for number in range(WAITING_JOBS):
            home.run("bsub", "-R", f"select[ncpus > {1000 + number}]", "true")
        yield Result(f"  with {WAITING_JOBS} unlike jobs that fit none of them",
                     busy_percent(controller), at_most=10)
        yield Result("Its resident memory, MB", memory_mb(controller))
        yield Result("An idle node daemon's resident memory, MB",
                     memory_mb(real.pid("node-real")), at_most=15)
        began = time.monotonic()
        os.kill(controller, signal.SIGKILL)
        wait_until(lambda: crowd.ask()["hosts"] == 0, "the hosts to notice")
        home.run("sluice", "up")
        crowd.await_count("hosts", hosts)
        yield Result("From kill -9 and a restart until all hosts are back, s",
                     time.monotonic() - began, at_most=10)


def measure_takeover(folder: Path, build: Path) -> Iterator[Result]:
    database = Path(tempfile.mkdtemp(dir=folder))
    url = f"postgresql://sluice@/bench?host={database}"
    create = ["/usr/lib/postgresql/15/bin/createdb", "-h", str(database), "-U", "sluice", "bench"]
    with ExitStack() as stack:
        stack.enter_context(running(PROJECT / "scripts/scratch-postgres", database))
        wait_until(lambda: not subprocess.run(create, capture_output=True).returncode,
                   "PostgreSQL to start")
        first, second = [stack.enter_context(started(folder / name, build / "bin"))
                         for name in ["first", "second"]]
        for home, how in [(first, signal.SIGKILL), (second, signal.SIGSTOP)]:
            for each in [first, second]:
                each.run("sluice", "up", "--store", url, "--listen", each.address,
                         "--name", each.folder.name)
            victim = home.pid("controller")
            began = time.monotonic()
            os.kill(victim, how)
            home.run("bsub", "-K", "-o", "/dev/null", "true")
            yield Result(f"From {how.name} until a job has run under the standby, s",
                         time.monotonic() - began, at_most=10)
        os.kill(victim, signal.SIGCONT)


def measure(folder: Path, options: argparse.Namespace) -> Iterator[Result]:
    yield from measure_crowd(folder, options.build, options.hosts)
    yield from measure_takeover(folder, options.build)


if __name__ == "__main__":
    parser = common_options(__doc__)
    parser.add_argument("--hosts", type=positive, default=2000, metavar="N")
    sys.exit(run_reporting(measure, parser.parse_args()))
