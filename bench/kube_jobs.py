"""Times jobs from applied to bound: Sluice's kinds, beside batch/v1 Jobs under kube-scheduler.

Exits with 1 if a target is missed, and with 2 if a load did not run as it should.
"""

import argparse
import json
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from harness import Figures, common_options, machine_text, positive, run
from kube import STOCK, WITH_EVENTS, command, started
from kube_site import CPUS_PER_NODE, PATIENCE_S, Site, pod
from schedulers import processor_s

Manifest = dict[str, Any]

QUEUE = "training"
SILENCE_S = 5  # After so long without a write, the work is taken to be done.

TITLES = {
    "applied_s": "To the last job applied, s",
    "last_bind_s": "To the last pod bound, s",
    "last_write_s": "To the last write, s",
    "writes": "Writes per job",
    "cpu_s": "Processor time of all, s",
    "idle_writes": "Writes while idle",
}


def template(**spec: str) -> Manifest:
    return {"spec": {**pod("")["spec"], "restartPolicy": "Never", **spec}}


def batch_spec(size: int) -> Manifest:
    return {"parallelism": size, "completions": size, "template": template()}


def pytorch_spec(size: int) -> Manifest:
    return {"scheduler": {"t9kScheduler": {"queue": QUEUE}},
            "replicaSpecs": [{"type": "node", "replicas": size, "template": template()}]}


def volcano_spec(size: int) -> Manifest:
    task = {"name": "node", "replicas": size, "template": template(schedulerName="volcano")}
    return {"schedulerName": "volcano", "tasks": [task]}


class Kind(NamedTuple):
    title: str
    client: str
    version: str
    name: str
    spec: Callable[[int], Manifest]

    def apply(self, site: Site, names: list[str], size: int) -> float:
        """One after another, as kubectl would. Returns when the last was stored."""
        site.create(f"/apis/{self.version}/namespaces/default/{self.name.lower()}s",
                    [{"apiVersion": self.version, "kind": self.name, "metadata": {"name": name},
                      "spec": self.spec(size)} for name in names])
        return time.monotonic()


KINDS = [
    Kind("batch/v1", STOCK, "batch/v1", "Job", batch_spec),
    Kind("PyTorch", WITH_EVENTS, "batch.tensorstack.dev/v1beta1", "PyTorchTrainingJob",
         pytorch_spec),
    Kind("Volcano", WITH_EVENTS, "batch.volcano.sh/v1alpha1", "Job", volcano_spec),
]


def parse_options() -> argparse.Namespace:
    parser = common_options(__doc__)
    for flag, usual, meaning in [
            ("--jobs", 200, "in each run"), ("--size", 8, "pods of one CPU in each job"),
            ("--nodes", 100, f"of {CPUS_PER_NODE} CPUs each"),
            ("--runs", 3, "of each kind, whose median counts"),
            ("--idle", 35, "seconds in which Sluice must then write nothing")]:
        parser.add_argument(flag, type=positive, default=usual, metavar="N",
                            help=f"{meaning} (default: %(default)s)")
    options = parser.parse_args()
    if (options.jobs + 1) * options.size > options.nodes * CPUS_PER_NODE:
        parser.error("there must be room for all the jobs, and one more")
    return options


def add_queue(site: Site) -> None:
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "t9k-system"}}
    queue = {"apiVersion": "scheduler.tensorstack.dev/v1beta1", "kind": "Queue",
             "metadata": {"name": QUEUE, "namespace": "t9k-system"},
             "spec": {"namespaceSelector": {
                 "matchLabels": {"kubernetes.io/metadata.name": "default"}}}}
    site.kubectl("apply", "-f", "-", given=json.dumps(namespace) + json.dumps(queue))


def wait_silence(site: Site) -> tuple[Counter[str], float]:
    """The writes so far, and when the last came. What never stops is counted in the idle spell."""
    writes, moment = site.count_writes(), time.monotonic()
    deadline = moment + 2 * PATIENCE_S
    while time.monotonic() < min(moment + SILENCE_S, deadline):
        time.sleep(0.5)
        if (latest := site.count_writes()) != writes:
            writes, moment = latest, time.monotonic()
    return writes, moment


def time_jobs(kind: Kind, site: Site, names: list[str], size: int) -> tuple[float, float, float]:
    """When it began, when the last job was applied, and when the last pod was bound."""
    bindings = site.bindings()
    with ThreadPoolExecutor() as beside:
        start = next(bindings)
        applying = beside.submit(kind.apply, site, names, size)
        try:
            *_, last_bind = islice(bindings, len(names) * size)
        finally:
            applied = applying.result()
    return start, applied, last_bind


def measure(kind: Kind, site: Site, pid: int, options: argparse.Namespace) -> Figures:
    time_jobs(kind, site, ["warm-up"], options.size)
    site.settle()
    before, _ = wait_silence(site)
    cpu_s = site.cpu_seconds() + processor_s(pid)
    start, applied, last_bind = time_jobs(
        kind, site, [f"job{number}" for number in range(options.jobs)], options.size)
    after, last_write = wait_silence(site)
    cpu_s = site.cpu_seconds() + processor_s(pid) - cpu_s
    time.sleep(0 if kind.client == STOCK else options.idle)
    writes, idle = after - before, site.count_writes() - after
    print(f"{kind.title}: {last_bind - start:.1f} s; writes: {dict(writes.most_common())}; "
          f"while idle: {dict(idle)}", file=sys.stderr)
    return {"applied_s": applied - start, "last_bind_s": last_bind - start,
            "last_write_s": last_write - start, "writes": writes.total() / options.jobs,
            "cpu_s": cpu_s, "idle_writes": idle.total()}


def run_once(kind: Kind, original: Site, options: argparse.Namespace) -> Figures:
    with original.copied() as site, started(command(kind.client, site, options.build), site) as pid:
        figures = measure(kind, site, pid, options)
        site.check_placement()
    return figures


def summary(runs: list[Figures]) -> Figures:
    medians = {key: statistics.median([run[key] for run in runs]) for key in TITLES}
    return {**medians, "idle_writes": max(run["idle_writes"] for run in runs)}


def print_verdict(kind: Kind, own: Figures, stock: Figures) -> bool:
    speed = stock["last_bind_s"] / own["last_bind_s"]
    is_met = speed >= 1 and not own["idle_writes"]
    print(f"{kind.title}: {speed:.2f}x as fast (at least 1), and {own['idle_writes']:.0f} writes "
          f"while idle (none): {'met' if is_met else 'MISSED'}")
    return is_met


def compare(folder: Path, options: argparse.Namespace) -> bool:
    print(f"{options.jobs} jobs of {options.size} pods on {options.nodes} nodes, the median of "
          f"{options.runs}; {machine_text()}", flush=True)
    original = Site(folder / "original")
    with original.running():
        original.install_sluice()
        original.fill(options.nodes, 0)
        add_queue(original)
    # In turns, so that a change in the machine's speed falls on all of them.
    rounds = [[run_once(kind, original, options) for kind in KINDS] for _ in range(options.runs)]
    figures = [summary(list(runs)) for runs in zip(*rounds)]
    print(f"{'':32}" + "".join(f"{kind.title:>12}" for kind in KINDS))
    for key, title in TITLES.items():
        print(f"{title:32}" + "".join(f"{each[key]:12.2f}" for each in figures))
    print()
    return all([print_verdict(kind, own, figures[0]) for kind, own in zip(KINDS[1:], figures[1:])])


if __name__ == "__main__":
    sys.exit(run(compare, parse_options()))
