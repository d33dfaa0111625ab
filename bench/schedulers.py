"""The schedulers under test, each driven through its users' own commands."""

import os
import shlex
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

SLOTS = 64
PATIENCE_S = 600
POLL_S = 0.01

QUEUES = """
Begin Queue
QUEUE_NAME = normal
PRIORITY = 10
End Queue
Begin Queue
QUEUE_NAME = urgent
PRIORITY = 20
PREEMPTION = PREEMPTIVE[normal]
End Queue
"""


class BenchError(Exception):
    """The load did not run as it should, so there is no figure to give."""


def wait_until(probe: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not probe():
        if time.monotonic() > deadline:
            raise BenchError(f"timed out waiting for {what}")
        time.sleep(POLL_S)


def memory_mb(pid: int, field: str = "VmRSS") -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def stat_fields(pid: int) -> list[str]:
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()


def processor_s(pid: int) -> float:
    fields = stat_fields(pid)
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def has_ended(pid: int) -> bool:
    """A zombie holds its locks and ports until its last thread has ended."""
    try:
        fields = stat_fields(pid)
    except OSError:
        return True
    return fields[0] == "Z" and int(fields[17]) <= 1


class Scheduler(ABC):
    hold: str
    urgent: str
    latency_samples: int
    longest_pause_s: float  # Between those samples.

    def __init__(self, folder: Path, programs: Path, variables: dict[str, str]) -> None:
        self.folder = folder
        self.programs = programs
        # Both copy the submitter's environment into each job, so both get the same small one.
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(folder), **variables}
        self.submitted = 0  # Elements count singly.
        self.submissions = 0

    def run(self, program: str, *words: str) -> str:
        """One pipe takes both streams, which keeps Python's share of each submission small."""
        result = subprocess.run([self.programs / program, *words], env=self.env, cwd=self.folder,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if result.returncode:
            raise BenchError(f"{program} {' '.join(words)}: {result.stdout.strip()[-500:]}")
        return result.stdout

    def submit(self, command: str, elements: int | None = None, option: str = "") -> None:
        """One job, or one array, whose output is thrown away."""
        self.send(command, elements, option)
        self.submitted += elements or 1

    def submit_each(self, command: str, jobs: int, option: str = "") -> None:
        """One after the other, from a shell, which adds less to each than Python would."""
        words = shlex.join(self.submission(command, None, option))
        self.run("/bin/sh", "-ec", f"for job in $(seq {jobs}); do {self.programs}/{words}; done "
                                   "> submitted")
        self.submitted += jobs
        self.submissions += jobs

    def send(self, command: str, elements: int | None, option: str = "") -> str:
        """Returns when the submission has been acknowledged."""
        self.submissions += 1
        return self.run(*self.submission(command, elements, option))

    def verify(self) -> None:
        succeeded = self.count_successes()
        if succeeded != self.submitted:
            raise BenchError(f"{succeeded} of {self.submitted} jobs ran and succeeded")

    def stop_controller(self) -> None:
        pid = self.controller()
        os.kill(pid, signal.SIGTERM)
        wait_until(lambda: has_ended(pid), "the controller to stop")

    @abstractmethod
    def submission(self, command: str, elements: int | None, option: str) -> list[str]:
        """The program and its words."""

    @abstractmethod
    def send_many(self, jobs: int) -> float:
        """Separate jobs that stay pending, in the quickest way. Returns the seconds it took."""

    @abstractmethod
    def drain(self) -> None:
        """Returns when the controller has recorded the end of everything submitted."""

    @abstractmethod
    def count_successes(self) -> int:
        """The jobs and elements that the controller says have exited with 0."""

    @abstractmethod
    def count_running(self) -> int:
        """Not those that are suspended."""

    @abstractmethod
    def list_all(self) -> str:
        """The usual table of unfinished jobs."""

    @abstractmethod
    def controller(self) -> int:
        """Its process id."""

    @abstractmethod
    def start_controller(self) -> None:
        """Returns when it has answered a question about job 1."""


class Sluice(Scheduler):
    hold = "-H"
    urgent = "-q urgent"
    latency_samples = 300
    longest_pause_s = 0.05

    def __init__(self, folder: Path, programs: Path) -> None:
        self.home = folder / "sluice"
        super().__init__(folder, programs, {"SLUICE_HOME": str(self.home)})

    @contextmanager
    def running(self, *options: str, **files: str) -> Iterator[None]:
        """Each keyword names a configuration file, with _ for its dot."""
        config = self.folder / "config"
        config.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (config / name.replace("_", ".")).write_text(text)
        try:
            self.run("sluice", "up", "--config", str(config), "--slots", str(SLOTS), *options)
            yield
        finally:
            self.run("sluice", "down", "--kill")

    def submission(self, command: str, elements: int | None, option: str) -> list[str]:
        array = ["-J", f"load[1-{elements}]"] if elements else []
        return ["bsub", "-o", "/dev/null", *array, *option.split(), command]

    def send_many(self, jobs: int) -> float:
        self.run("badmin", "hclose")
        (self.folder / "pack").write_text("-o /dev/null /bin/true\n" * jobs)
        began = time.monotonic()
        self.run("bsub", "-pack", "pack")
        return time.monotonic() - began

    def drain(self) -> None:
        """Jobs are numbered from 1."""
        self.run("bwait", "-w", f"ended({self.submissions})")
        wait_until(lambda: "No unfinished job" in self.run("bjobs"), "the jobs to end")

    def count_successes(self) -> int:
        return self.run("bjobs", "-a", "-noheader", "-o", "stat").split().count("DONE")

    def count_running(self) -> int:
        return self.run("bjobs", "-noheader", "-o", "stat").split().count("RUN")

    def list_all(self) -> str:
        return self.run("bjobs")

    def controller(self) -> int:
        return int((self.home / "run/controller.pid").read_text())

    def start_controller(self) -> None:
        self.run("sluice", "up")
        self.run("bjobs", "1")


class Slurm(Scheduler):
    """Works only inside the sandbox, which must have been given settings()."""

    hold = "--hold"
    urgent = "--partition=urgent"
    latency_samples = 21
    longest_pause_s = 1.0  # It schedules once a second, and samples must not fall in step.
    PORT = 6817

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, Path("/usr/bin"), {"SLURM_CONF": os.environ["SLURM_CONF"]})
        self.completions = folder / "slurm-completions"

    @staticmethod
    def settings(folder: Path, preempts: bool) -> str:
        """Tuned, Slurm forgets a job after two seconds. A line for each, which it does not sync,
        shows how they ended, and saves it from being polled while it works."""
        preemption = ("PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG\n"
                      "PartitionName=urgent Nodes=sandbox PriorityTier=2 State=UP\n")
        return (f"JobCompType=jobcomp/filetxt\nJobCompLoc={folder}/slurm-completions\n"
                f"{preemption if preempts else ''}")

    def submission(self, command: str, elements: int | None, option: str) -> list[str]:
        array = [f"--array=1-{elements}"] if elements else []
        return ["sbatch", "-o", "/dev/null", *array, *option.split(), "--wrap", command]

    def send_many(self, jobs: int) -> float:
        self.run("scontrol", "update", "NodeName=sandbox", "State=DRAIN", "Reason=closed")
        began = time.monotonic()
        self.run(str(self.folder.parent / "slurm_pack"), str(jobs))
        return time.monotonic() - began

    def drain(self) -> None:
        wait_until(lambda: self.count(b"\n") >= self.submitted, "the jobs to end")

    def count_successes(self) -> int:
        return self.count(b" JobState=COMPLETED ")

    def count(self, text: bytes) -> int:
        return self.completions.read_bytes().count(text) if self.completions.exists() else 0

    def count_running(self) -> int:
        return self.run("squeue", "--noheader", "--format=%T").split().count("RUNNING")

    def list_all(self) -> str:
        return self.run("squeue")

    def controller(self) -> int:
        return int(Path(os.environ["SLURM_SANDBOX_DIR"], "run/slurmctld.pid").read_text())

    def listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.PORT)) == 0

    def start_controller(self) -> None:
        """A command that finds nobody listening sleeps before it tries again: not to be timed."""
        self.run("/usr/sbin/slurmctld")
        wait_until(self.listens, "slurmctld to listen")
        self.run("squeue", "--jobs=1")
