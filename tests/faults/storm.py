"""Users who submit jobs, while the cluster's processes are killed and its disk fails."""

import contextlib
import os
import random
import re
import signal
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import disks
from harness import params, table, wait_for
from ledger import LICENCE, Job, Ledger

HOSTS = ["host1", "host2", "host3"]
SLOTS = 4
CAPACITY = {**dict.fromkeys(HOSTS, SLOTS), LICENCE: 2}
FILES = {
    "lsf.shared": table("Resource", "RESOURCENAME TYPE INCREASING", f"{LICENCE} Numeric N"),
    "lsf.cluster.storm": table("ResourceMap", "RESOURCENAME LOCATION",
                               f"{LICENCE} ({CAPACITY[LICENCE]}@[all])"),
    # A host whose spool fails again and again would be closed, and stay so.
    "lsb.params": params(MAX_FAILED_STARTS=1000, CLEAN_PERIOD=86400),
}
USERS = 4
BACKLOG = 100  # Users stay only so far ahead, so that kills meet submissions as well as starts.
STORE_REFUSAL = "cannot use its store"
HOPELESS_START_S = 2  # For `sluice up` on a disk that may not let it succeed.


def children(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    return []


class Storm:
    """The seed fixes the jobs, the faults and their order. Where each fault lands is the machine's.
    """

    def __init__(self, cluster, seed):
        self.cluster = cluster
        self.seed = seed
        self.chance = random.Random(seed)
        self.ledger = Ledger(cluster.work)
        self.jobs = []
        self.tally = Counter()
        self.lock = threading.Lock()
        self.over = threading.Event()

    def _new_job(self):
        with self.lock:
            chance = random.Random(f"{self.seed} {len(self.jobs)}")
            slots, licences = chance.choice([(1, 0)] * 6 + [(2, 0), (3, 0), (1, 1)])
            seconds = chance.choice([0] * 8 + [0.02] * 6 + [0.1] * 5 + [0.5])
            self.jobs.append(Job(len(self.jobs), slots, licences, seconds, chance.random() < 0.25))
            return self.jobs[-1]

    def _submit(self, *words, ballast=""):
        """Returns whether it was acknowledged. Only a full disk excuses a refusal."""
        job = self._new_job()
        result = self.cluster.run("bsub", *job.options(), *words, code=None,
                                  input=job.script() + ballast)
        said = re.match(r"Job <(\d+)> is submitted", result.stdout)
        assert said or STORE_REFUSAL in result.stderr, result
        with self.lock:
            job.id = int(said[1]) if said else 0
            self.tally["acknowledged" if said else "refused"] += 1
        return bool(said)

    def _use(self, wanted):
        while self.tally["acknowledged"] < wanted and not self.over.is_set():
            is_ahead = self.tally["acknowledged"] > len(self.ledger.starts) + BACKLOG
            if is_ahead or not self._submit():
                self.over.wait(0.05)

    def _pid(self, name):
        """A daemon that is starting may not yet have cut off the rest of a longer number."""
        return int((self.cluster.home / f"run/{name}.pid").read_text().split()[0])

    def _kill(self, kind, pid):
        """Only a process of this cluster, whatever has become of the number."""
        with contextlib.suppress(ProcessLookupError, FileNotFoundError):
            with os.fdopen(os.pidfd_open(pid)) as handle:
                words = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
                if bytes(self.cluster.home) in words:
                    signal.pidfd_send_signal(handle.fileno(), signal.SIGKILL)
                    self.tally[f"kills of {kind}"] += 1

    def _kill_controller(self, host):
        self._kill("controllers", self._pid("controller"))

    def _kill_node(self, host):
        self._kill("nodes", self._pid(f"node-{host}"))

    def _kill_launcher(self, host):
        for launcher in children(self._pid(f"node-{host}")):
            self._kill("launchers", launcher)

    def _kill_all(self, host):
        self._kill_launcher(host)
        self._kill_controller(host)
        for each in HOSTS:
            self._kill_node(each)

    def _kill_controller_twice(self, host):
        """The second time while it starts, or nearly."""
        first = self._pid("controller")
        self._kill_controller(host)
        with self.cluster.start("sluice", "up") as up:
            wait_for(lambda: self._pid("controller") != first, "another controller")
            self._kill_controller(host)
            up.communicate()

    def _kill_supervisor(self, host):
        """That of the longest job, which is the likeliest still to run."""
        self.ledger.catch_up()
        if running := self.ledger.running:
            supervisor = max(running, key=lambda each: self.jobs[running[each]].seconds)
            self.jobs[running.pop(supervisor)].strikes += 1
            self._kill("supervisors", supervisor)

    def _crash_and_try_to_start(self, host):
        self.chance.choice([self._kill_controller, self._kill_node, self._kill_all])(host)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.cluster.run("sluice", "up", code=None, timeout=HOPELESS_START_S)

    def _fill_disk(self, host):
        """The store's log has room of its own, which large scripts use up."""
        with disks.full(self.cluster.home) as fill:
            wait_for(lambda: fill() or not self._submit(ballast=f"#{os.urandom(250_000).hex()}\n"),
                     "the store to refuse a job")
            self._crash_and_try_to_start(host)
        self.tally["full disks"] += 1

    def _lock_spool(self, host):
        log = self.cluster.home / f"log/node-{host}.log"
        known = log.stat().st_size
        with disks.read_only(self.cluster.home / "spool" / host):
            wait_for(lambda: self._submit("-m", host), "a job for that host")
            wait_for(lambda: b"Read-only" in log.read_bytes()[known:],
                     f"{host} to find its spool unwritable")
            self._crash_and_try_to_start(host)
        self.tally["unwritable spools"] += 1

    def _plan(self, jobs, kills, spells):
        """Each fault, after so many starts."""
        killers = [self._kill_controller, self._kill_node, self._kill_launcher,
                   self._kill_controller, self._kill_node, self._kill_all,
                   self._kill_controller_twice]
        faults = [killers[index % len(killers)] for index in range(kills)]
        faults += [self._kill_supervisor] * (kills // 4)
        faults += [self._fill_disk, self._lock_spool] * spells
        self.chance.shuffle(faults)
        return zip(sorted(self.chance.choices(range(jobs - BACKLOG), k=len(faults))), faults)

    def _wait_starts(self, count, users):
        def has_come():
            for user in filter(lambda each: each.done(), users):
                user.result()
            return self.ledger.catch_up() >= count

        # In steps, so that only a standstill runs out of patience.
        while not has_come():
            before = len(self.ledger.starts)
            wait_for(lambda: has_come() or len(self.ledger.starts) > before, "a job to start")

    def blow(self, jobs, kills, spells):
        """Returns once the cluster has no unfinished job."""
        with ThreadPoolExecutor(USERS) as pool:
            users = [pool.submit(self._use, jobs) for _ in range(USERS)]
            try:
                for starts, fault in self._plan(jobs, kills, spells):
                    self._wait_starts(starts, users)
                    fault(self.chance.choice(HOSTS))
                    self.cluster.run("sluice", "up")
                self._wait_starts(jobs, users)
                wait_for(lambda: self.ledger.catch_up() and all(user.done() for user in users),
                         "the last submissions")
            finally:
                self.over.set()
        for user in users:
            user.result()
        wait_for(lambda: not self.cluster.out("bjobs"),
                 lambda: f"the jobs to end:\n{self.cluster.out('bjobs')[:2000]}")
