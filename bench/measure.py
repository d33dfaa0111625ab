"""Measures Sluice against Slurm, the machine's floor and its own targets.

Exits with 1 if a target is missed, and with 2 if a load did not run as it should.
"""

import argparse
import json
import os
import sys
from pathlib import Path

import history
import large_site
import one_host
import soak
from harness import BENCH, positive, run
from loads import LOADS

PARTS = {"host": one_host.measure, "site": large_site.measure, "history": history.measure,
         "soak": soak.measure}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=lambda text: Path(text).resolve(), metavar="DIR",
                        default=BENCH.parent / "build", help="Sluice's build folder")
    for flag, choices in [("--parts", list(PARTS)), ("--loads", list(LOADS)),
                          ("--variants", list(large_site.VARIANTS))]:
        parser.add_argument(flag, nargs="+", choices=choices, default=choices, help="default: all")
    for flag, jobs in [("--history-jobs", 10000000), ("--soak-jobs", 1000000)]:
        parser.add_argument(flag, type=positive, default=jobs, metavar="N",
                            help="default: %(default)s")
    parser.add_argument("--slurm-sandbox", type=Path, metavar="PATH",
                        default=BENCH.parents[1] / "shared/tools/slurm-sandbox",
                        help="the script that runs a private Slurm (default: %(default)s)")
    parser.add_argument("--sluice-only", action="store_true", help="leave Slurm out")
    parser.add_argument("--profile", action="store_true",
                        help="run each load once more under perf, and print where the time goes")
    parser.add_argument("--scratch", type=Path, default=Path("/var/tmp"), metavar="DIR",
                        help="where all keep their state: a real disk, or syncing costs nothing "
                             "(default: %(default)s)")
    return parser.parse_args()


def measure(folder: Path, options: argparse.Namespace) -> bool:
    print(f"{len(os.sched_getaffinity(0))} processors, with a load of {os.getloadavg()[0]:.1f} "
          "beforehand.", flush=True)
    results = []
    for part in options.parts:
        for result in PARTS[part](folder, options):
            print(result, flush=True)
            results.append(result)
    (options.build / "bench.json").write_text(json.dumps([each._asdict() for each in results]))
    return not any(result.missed() for result in results)


if __name__ == "__main__":
    sys.exit(run(measure, parse_options()))
