"""What the benchmarks' programs share: options, a scratch folder, and results with targets."""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from schedulers import BenchError

BENCH = Path(__file__).resolve().parent
PROJECT = BENCH.parent

Figures = dict[str, float]


class Result(NamedTuple):
    title: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    def missed(self) -> bool:
        return ((self.at_least is not None and self.value < self.at_least)
                or (self.at_most is not None and self.value > self.at_most))

    def __str__(self) -> str:
        bounds = [f"{word} {bound:g}" for word, bound in
                  [("at least", self.at_least), ("at most", self.at_most)] if bound is not None]
        verdict = f"{'MISSED' if self.missed() else 'met'}: {bounds[0]}" if bounds else ""
        return f"{self.title:<66}{self.value:10.2f}  {verdict:<23}{self.detail}".rstrip()


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def common_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=lambda text: Path(text).resolve(), metavar="DIR",
                        default=PROJECT / "build", help="Sluice's build folder")
    parser.add_argument("--scratch", type=Path, default=Path("/var/tmp"), metavar="DIR",
                        help="where all keep their state: a real disk, or syncing costs nothing "
                             "(default: %(default)s)")
    return parser


def machine_text() -> str:
    return (f"{len(os.sched_getaffinity(0))} processors, with a load of {os.getloadavg()[0]:.1f} "
            "beforehand.")


def seconds(action: Callable[[], object]) -> float:
    began = time.monotonic()
    action()
    return time.monotonic() - began


def free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def compile_tool(folder: Path, name: str, *flags: str) -> Path:
    subprocess.check_call(["cc", "-O2", "-o", folder / name, BENCH / f"{name}.c", *flags])
    return folder / name


def report(results: Iterable[Result]) -> bool:
    """Prints each as it comes. Returns whether all met their targets."""
    all_met = True
    for result in results:
        print(result, flush=True)
        all_met &= not result.missed()
    return all_met


def run(comparison: Callable[[Path, argparse.Namespace], bool], options: argparse.Namespace) -> int:
    """In a scratch folder. Returns 1 if a target is missed, and 2 if a load went wrong."""
    try:
        with tempfile.TemporaryDirectory(prefix="sluice-bench-", dir=options.scratch) as folder:
            os.chmod(folder, 0o755)  # Some jobs and daemons run as other users.
            return 0 if comparison(Path(folder).resolve(), options) else 1
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        return 2


def run_reporting(measure: Callable[[Path, argparse.Namespace], Iterable[Result]],
                  options: argparse.Namespace) -> int:
    return run(lambda folder, _: report(measure(folder, options)), options)
