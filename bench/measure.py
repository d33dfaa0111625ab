"""Measures Sluice against Slurm, the machine's floor and its own targets.

Exits with 1 if a target is missed, and with 2 if a load did not run as it should.
"""

import argparse
import json
import sys
from itertools import tee
from pathlib import Path

import history
import large_site
import one_host
import soak
from harness import PROJECT, common_options, machine_text, positive, report, run
from loads import LOADS

PARTS = {"host": one_host.measure, "site": large_site.measure, "history": history.measure,
         "soak": soak.measure}


def parse_options() -> argparse.Namespace:
    parser = common_options(__doc__)
    for flag, choices in [("--parts", list(PARTS)), ("--loads", list(LOADS)),
                          ("--variants", list(large_site.VARIANTS))]:
        parser.add_argument(flag, nargs="+", choices=choices, default=choices, help="default: all")
    for flag, jobs in [("--history-jobs", 10000000), ("--soak-jobs", 1000000)]:
        parser.add_argument(flag, type=positive, default=jobs, metavar="N",
                            help="default: %(default)s")
    parser.add_argument("--slurm-sandbox", type=Path, metavar="PATH",
                        default=PROJECT.parent / "shared/tools/slurm-sandbox",
                        help="the script that runs a private Slurm (default: %(default)s)")
    parser.add_argument("--sluice-only", action="store_true", help="leave Slurm out")
    parser.add_argument("--profile", action="store_true",
                        help="run each load once more under perf, and print where the time goes")
    return parser.parse_args()


def measure(folder: Path, options: argparse.Namespace) -> bool:
    print(machine_text(), flush=True)
    results, kept = tee(result for part in options.parts for result in PARTS[part](folder, options))
    all_met = report(results)
    (options.build / "bench.json").write_text(json.dumps([each._asdict() for each in kept]))
    return all_met


if __name__ == "__main__":
    sys.exit(run(measure, parse_options()))
