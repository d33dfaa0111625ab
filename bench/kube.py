"""Has Sluice and kube-scheduler bind the same pods, and prints the ratios against the targets.

Exits with 1 if a target is missed, and with 2 if a load did not run as it should.
"""

import argparse
import contextlib
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from harness import Figures, common_options, machine_text, positive, run
from kube_site import CPUS_PER_NODE, PROGRAMS, SCHEDULER_NAME, Site
from schedulers import BenchError, processor_s

STOCK, WITH_EVENTS, NO_EVENTS = CLIENTS = ["kube-scheduler", "Sluice", "--no-events"]

# Either may drop events under load. After so long without one, no more are expected.
EVENT_SILENCE_S = 5

TITLES = {
    "rate": "Pods bound per second",
    "last_bind_s": "Start to last binding, s",
    "last_event_s": "Start to last event, s",
    "events": "Events per pod",
    "cpu_ms": "Its CPU per pod, ms",
    "memory_mib": "Its peak memory, MiB",
    "server_cpu_ms": "Control plane's CPU per pod, ms",
}


class Target(NamedTuple):
    key: str
    client: str
    ratio: float
    at_most: bool = False

    def is_met(self, ratio: float) -> bool:
        return ratio <= self.ratio if self.at_most else ratio >= self.ratio


TARGETS = [
    Target("rate", WITH_EVENTS, 1.25),
    Target("rate", NO_EVENTS, 1.7),
    Target("events", WITH_EVENTS, 1),  # Or the first would be met by dropping them.
    Target("cpu_ms", WITH_EVENTS, 1 / 4, at_most=True),
    Target("memory_mib", WITH_EVENTS, 1 / 3, at_most=True),
]


def parse_options() -> argparse.Namespace:
    parser = common_options(__doc__)
    parser.add_argument("--nodes", type=positive, default=500, metavar="N",
                        help=f"of {CPUS_PER_NODE} CPUs each (default: %(default)s)")
    parser.add_argument("--pods", type=positive, default=5000, metavar="N",
                        help="of one CPU each (default: %(default)s)")
    parser.add_argument("--runs", type=positive, default=3, metavar="N",
                        help="of each scheduler, whose median counts (default: %(default)s)")
    options = parser.parse_args()
    if not 2 <= options.pods <= options.nodes * CPUS_PER_NODE:
        parser.error("there must be at least two pods, and room for all of them")
    return options


def stock_command(site: Site) -> list[str | Path]:
    """Its default profile, without the limit of 50 requests a second."""
    config = site.folder / "kube-scheduler.json"
    config.write_text(json.dumps({
        "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": str(site.stock_kubeconfig), "qps": 5000, "burst": 10000},
        "leaderElection": {"leaderElect": False},
        "profiles": [{"schedulerName": SCHEDULER_NAME}]}))
    return [PROGRAMS / "kube-scheduler", "--config", config, "--secure-port", "0"]


def command(client: str, site: Site, build: Path) -> list[str | Path]:
    if client == STOCK:
        return stock_command(site)
    return [build / "bin/sluice", "kube", "--kubeconfig", site.sluice_kubeconfig,
            "--no-leader-election", *(["--no-events"] if client == NO_EVENTS else [])]


@contextlib.contextmanager
def started(words: list[str | Path], site: Site) -> Iterator[int]:
    """Gives its process id, and shows the end of its log if the run fails."""
    log = site.folder / "client.log"
    with open(log, "w") as output, \
            subprocess.Popen(words, env=site.env, stdout=output, stderr=output) as process:
        try:
            yield process.pid
        except (BenchError, OSError) as error:
            raise BenchError(f"{error}. {words[0]} said:\n{log.read_text()[-2000:]}") from error
        finally:
            process.kill()


def peak_memory_mib(pid: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    if not found:
        raise BenchError("the scheduler has ended")
    return int(found[1]) / 1024


def wait_events(site: Site, expected: int) -> tuple[int, float]:
    """How many came, and when the last did. A watch on them would have slowed the bindings."""
    count, moment = site.count_events(), time.monotonic()
    while count < expected and time.monotonic() < moment + EVENT_SILENCE_S:
        time.sleep(0.1)
        if (latest := site.count_events()) > count:
            count, moment = latest, time.monotonic()
    return count, moment


def measure(client: str, site: Site, options: argparse.Namespace) -> Figures:
    pods, bindings = options.pods, site.bindings()
    server_cpu_s, start = site.cpu_seconds(), next(bindings)
    with started(command(client, site, options.build), site) as pid:
        moments = list(islice(bindings, pods))
        events, last_event = wait_events(site, 0 if client == NO_EVENTS else pods)
        return {"rate": pods / (moments[-1] - moments[0]),
                "last_bind_s": moments[-1] - start,
                "last_event_s": last_event - start if events else 0,
                "events": events / pods,
                "cpu_ms": 1000 * processor_s(pid) / pods,
                "memory_mib": peak_memory_mib(pid),
                "server_cpu_ms": 1000 * (site.cpu_seconds() - server_cpu_s) / pods}


def run_once(client: str, original: Site, options: argparse.Namespace) -> Figures:
    with original.copied() as site:
        site.settle()
        figures = measure(client, site, options)
        site.check_placement()
    print(f"{client}: {figures['rate']:.0f} pods/s", file=sys.stderr)
    return figures


def medians(runs: list[Figures]) -> Figures:
    return {key: statistics.median([run[key] for run in runs]) for key in TITLES}


def print_figures(figures: dict[str, Figures]) -> None:
    print(f"{'':32}" + "".join(f"{client:>16}" for client in CLIENTS))
    for key, title in TITLES.items():
        print(f"{title:32}" + "".join(f"{figures[client][key]:16.2f}" for client in CLIENTS))


def print_verdict(target: Target, figures: dict[str, Figures]) -> bool:
    ratio = figures[target.client][target.key] / figures[STOCK][target.key]
    print(f"{TITLES[target.key]:32}{target.client:>16}{ratio:15.2f}x"
          f"{'at most' if target.at_most else 'at least':>11}{target.ratio:5.2f}"
          f"  {'met' if target.is_met(ratio) else 'MISSED'}")
    return target.is_met(ratio)


def compare(folder: Path, options: argparse.Namespace) -> bool:
    print(f"{options.pods} pods on {options.nodes} nodes, the median of {options.runs}; "
          f"{machine_text()}", flush=True)
    original = Site(folder / "original")
    with original.running():
        original.install_sluice()
        original.fill(options.nodes, options.pods)
    # In turns, so that a change in the machine's speed falls on all of them.
    rounds = [{client: run_once(client, original, options) for client in CLIENTS}
              for _ in range(options.runs)]
    figures = {client: medians([each[client] for each in rounds]) for client in CLIENTS}
    print_figures(figures)
    print(f"\nAs a ratio to {STOCK}:")
    return all([print_verdict(target, figures) for target in TARGETS])


if __name__ == "__main__":
    sys.exit(run(compare, parse_options()))
