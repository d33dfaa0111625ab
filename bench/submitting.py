"""Measures qsub against bsub, with the same script on the same cluster.

The figure is a ratio within one run. Exits with 1 if the target is missed.
"""

import argparse
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Result, common_options, positive, run_reporting, seconds
from schedulers import BenchError, Sluice

MOST_RATIO = 1.2
SCRIPT = "#!/bin/sh\n#BSUB -J job -n 2 -W 10\n#PBS -N job -l nodes=1:ppn=2,walltime=600\ntrue\n"

# The queue is not started, so that the jobs cost nothing but their submission.
QUEUE = """create queue batch queue_type = Execution, enabled = True
set queue batch resources_max.walltime = 24:00:00, max_user_queuable = 1000000
set server default_queue = batch"""


def submit_ms(sluice: Sluice, command: str) -> float:
    return 1000 * seconds(lambda: sluice.run(command, "job.sh"))


def medians_ms(sluice: Sluice, samples: int) -> tuple[float, float]:
    """The two take turns, so that whatever else the machine does falls on both alike."""
    (sluice.folder / "job.sh").write_text(SCRIPT)
    sluice.run("qmgr", "-c", QUEUE)
    pairs = [(submit_ms(sluice, "qsub"), submit_ms(sluice, "bsub")) for _ in range(samples)]
    if sluice.run("bjobs", "-noheader", "-o", "job_name").split() != ["job"] * 2 * samples:
        raise BenchError("not every job was read and accepted")
    qsub_ms, bsub_ms = (statistics.median(times) for times in zip(*pairs))
    return qsub_ms, bsub_ms


def measure(folder: Path, options: argparse.Namespace) -> Iterator[Result]:
    sluice = Sluice(folder, options.build / "bin")
    with sluice.running():
        qsub_ms, bsub_ms = medians_ms(sluice, options.samples)
    yield Result("qsub over bsub", qsub_ms / bsub_ms, at_most=MOST_RATIO,
                 detail=f"{qsub_ms:.2f} and {bsub_ms:.2f} ms")


if __name__ == "__main__":
    parser = common_options(__doc__)
    parser.add_argument("--samples", type=positive, default=1000, metavar="N")
    sys.exit(run_reporting(measure, parser.parse_args()))
