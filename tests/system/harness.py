"""A real cluster in a folder of its own, driven through the real commands."""

import contextlib
import copy
import json
import os
import pwd
import re
import shlex
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

import mutation

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SLUICE_BUILD", PROJECT / "build"))

# Only a failing test waits this long, so it is generous enough for a loaded, sanitized run.
FULL_PATIENCE_S = 60
PATIENCE_S = min(FULL_PATIENCE_S, mutation.LONGEST_WAIT_S)

ME = pwd.getpwuid(os.geteuid()).pw_name

# A shell that is stopped while it starts a foreground command shows as waiting, not as stopped.
WAIT_FOR_GO = "until [ -e go ]; do sleep 0.02 & wait; done"


def skip_outside_ci(reason):
    """For what a developer's machine may lack, and CI must have."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared(relative):
    """A path among the public sample files, which lie beside the project."""
    path = PROJECT.parent / "shared" / relative
    if not path.exists():
        skip_outside_ci(f"needs ../shared/{relative}")
    return path


def wait_for(probe, what, patience_s=PATIENCE_S):
    """Returns the first true result of `probe`. `what` is text, or a function that gives it."""
    deadline = time.monotonic() + min(patience_s, mutation.LONGEST_WAIT_S)
    pause_s = 0.005
    while not (result := probe()):
        if time.monotonic() > deadline:
            pytest.fail(f"timed out waiting for {what() if callable(what) else what}")
        time.sleep(pause_s)
        pause_s = min(2 * pause_s, 0.1)
    return result


def process_state(pid):
    """The kernel's letter for a process, such as S or T; None once all its threads have ended.
    Until then it holds its locks and ports, even as a zombie."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    state, threads = fields[0], int(fields[17])
    return None if state in "ZX" and threads <= 1 else state


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])


def wait_gone(*pids):
    wait_for(lambda: not any(map(process_state, pids)),
             lambda: f"processes {list(filter(process_state, pids))} to end")


@contextlib.contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def executable(path, text):
    path.parent.mkdir(mode=0o755, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def program(path, body):
    return executable(path, f"#!/bin/sh\n{body}\n")


def other_digit(token, place):
    return token[:place] + "01"[token[place] == "0"] + token[place + 1:]


def free_address():
    """On loopback. Each worker has an address of its own, so that no two pick the same port."""
    host = f"127.0.7.{1 + int(os.environ.get('PYTEST_XDIST_WORKER', 'gw0')[2:])}"
    with socket.socket() as probe:
        probe.bind((host, 0))
        return f"{host}:{probe.getsockname()[1]}"


def table(section, *rows):
    """A section in any file, from its lines."""
    return "\n".join([f"Begin {section}", *rows, f"End {section}\n"])


def section(kind, **keys):
    return table(kind, *(f"{key} = {value}" for key, value in keys.items()))


def queue(name, **keys):
    """One section of lsb.queues."""
    return section("Queue", QUEUE_NAME=name, **keys)


def params(**keys):
    """The text of lsb.params."""
    return section("Parameters", **keys)


def as_user(name):
    """Options for a command."""
    account = pwd.getpwnam(name)
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


class Cluster:
    """Commands run in `work`. The configuration is in `config`."""

    def __init__(self, folder, programs=BUILD / "bin"):
        self.folder = folder
        self.programs = programs
        self.home = folder / "home"
        self.config = folder / "config"
        self.work = folder / "work"
        self.config.mkdir()
        self.work.mkdir()
        self.prefix = []
        self.others = []
        # Daemons and supervisors have no terminal, so a sanitizer's findings go to files.
        findings = f"log_path={folder}/sanitizer"
        self.env = {
            "PATH": f"{programs}:/usr/bin:/bin",
            "HOME": str(folder),
            "SLUICE_HOME": str(self.home),
            "SLUICE_JOB_SHELL": "/bin/sh",  # The tester's .bashrc may be slow, or take locks.
            "ASAN_OPTIONS": findings,
            "UBSAN_OPTIONS": f"{findings}:print_stacktrace=1",
            # Tests compare the times that commands show with their own.
            **({"TZ": os.environ["TZ"]} if "TZ" in os.environ else {}),
        }

    def _launch_options(self, env, options):
        defaults = {"cwd": self.work, "text": True, "errors": "surrogateescape"}
        return {**defaults, "env": {**self.env, **(env or {})}, **options}

    def run(self, *words, code=0, input="", env=None, timeout=PATIENCE_S, **options):
        """Runs a command to its end, and checks its exit code unless `code` is None."""
        result = subprocess.run(
            [*self.prefix, *map(str, words)], input=input, capture_output=True, timeout=timeout,
            **self._launch_options(env, options))
        assert code in (None, result.returncode), (words, result.stdout, result.stderr)
        return result

    def out(self, *words, **options):
        return self.run(*words, **options).stdout

    def start(self, *words, env=None, **options):
        """Starts a command that the test will wait for."""
        return subprocess.Popen(
            [*self.prefix, *map(str, words)], **self._launch_options(env, {
                "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                **options}))

    def configure(self, files):
        """Writes configuration files: {"lsb.queues": text}."""
        for name, text in files.items():
            (self.config / name).write_text(text)
        mutation.apply(self.programs / "sluice", self.config, files)

    def up(self, files=None, slots=4, mem="8G", hosts=1, words=(), **options):
        self.configure(files or {})
        self.run("sluice", "up", "--config", self.config, "--slots", slots, "--mem", mem,
                 "--hosts", hosts, *words, **options)
        return self

    def listen(self, files=None, **options):
        """As `up`, ready for other hosts to join."""
        self.address = free_address()
        return self.up(files, words=["--listen", self.address], **options)

    def share_store(self, url, name, slots=2):
        """Starts one of several controllers of that database."""
        self.address = free_address()
        self.run("sluice", "up", "--store", url, "--listen", self.address, "--name", name,
                 "--slots", slots, "--config", self.config)
        return self

    def in_home(self, home):
        """It shares this one's `work` and `config`, as a file server would."""
        other = copy.copy(self)
        other.home = home
        other.env = {**self.env, "SLUICE_HOME": str(home)}
        other.others = []
        return other

    def machine(self, name):
        """Another home, which is shut down with this one."""
        other = self.in_home(self.folder / f"home-{len(self.others)}-{name}")
        other.name = name
        self.others.append(other)
        return other

    def invite(self, *words):
        """The words of the line that it prints."""
        return shlex.split(self.out("sluice", "invite", *words))

    def enrol(self, name, *rights, slots=2):
        """A machine that has joined. With no rights named, it may act for administrators."""
        other = self.machine(name)
        other.run(*self.invite(name, *(rights or ["--admin"])), "--slots", slots, "--mem", "8G")
        return other

    def hosts(self):
        listing = json.loads(self.out("sluice", "hosts", "--json"))
        return {host["name"]: host for host in listing["hosts"]}

    def wait_hosts(self, **wanted):
        def states():
            return {name: host["state"] for name, host in self.hosts().items() if name in wanted}

        wait_for(lambda: states() == wanted, lambda: f"{wanted}; they are {states()}")

    def audit(self, *actions):
        entries = map(json.loads, self.out("sluice", "audit", "--json").splitlines())
        return [entry for entry in entries if entry["action"] in actions]

    def check(self, *words, **options):
        """The report of `sluice check`, by default on `config`."""
        return json.loads(self.out("sluice", "check", "--json", *words or [self.config], **options))

    def reconfigure(self, files):
        self.configure(files)
        return self.run("badmin", "reconfig")

    def submit(self, *words, **options):
        """Runs bsub, and returns the job's id."""
        return int(re.match(r"Job <(\d+)> is submitted", self.out("bsub", *words, **options))[1])

    def hold_slots(self, *words, **options):
        """Submits a job that runs until it is killed."""
        return self.submit(*words, "-o", "/dev/null", "exec sleep 3600", **options)

    def records(self, fields, *words):
        return json.loads(self.out("bjobs", "-json", "-o", fields, *words))["RECORDS"]

    def field(self, job, name):
        (record,) = self.records(name, job)
        (value,) = record.values()
        return value

    def states(self, *jobs):
        """One state for each job, or element, all from one moment."""
        return [record["STAT"] for record in self.records("stat", *jobs)]

    def refusal(self, *words, **options):
        """What bsub says of a job that it must refuse."""
        return self.run("bsub", *words, "true", code=255, **options).stderr

    def account(self, job):
        """All that `sluice why` says."""
        return json.loads(self.out("sluice", "why", "--json", job))

    def why(self, job, part="reasons"):
        """{code: text} of a job's reasons, or its prospects."""
        return {each["code"]: each["text"] for each in self.account(job).get(part, [])}

    def wait_reason(self, job, code, text=""):
        wait_for(lambda: code in (reasons := self.why(job)) and text in reasons[code],
                 lambda: f"{code} with {text!r} in {self.why(job)}")

    def wait_states(self, wanted):
        """Waits until {job: "RUN", ...} is true of all of them at once."""
        wait_for(lambda: self.states(*wanted) == list(wanted.values()),
                 lambda: f"{wanted}; they are {self.states(*wanted)}")

    def wait_elements(self, job, wanted):
        """Waits until an array's elements are in those states, in order of index."""
        wait_for(lambda: self.states(job) == wanted,
                 lambda: f"{wanted}; they are {self.states(job)}")

    def wait_started(self, job):
        """Until the store has the start of each element. Returns a process of the first."""
        def processes():
            found = [record["PIDS"] for record in self.records("pids", job)]
            return all(found) and found[0]

        return int(wait_for(processes, f"the start of job {job}").split(",")[0])

    def finish(self, job):
        """Waits for a job to end, and returns its state."""
        self.run("bwait", "-w", f"ended({job})")
        return self.field(job, "stat")

    def order_of_starts(self, jobs):
        """Opens a closed host of one slot, and gives the order in which `jobs` get that slot."""
        self.run("badmin", "hopen")
        order = []
        while waiting := [job for job in jobs if job not in order]:
            wait_for(lambda: "RUN" in self.states(*waiting), f"one of {waiting} to start")
            order.append(waiting[self.states(*waiting).index("RUN")])
            self.run("bkill", order[-1])
        return order

    def wait_file(self, name, text=""):
        """Waits until a file in `work` has a whole line with `text` in it; returns its content."""
        path = self.work / name

        def content():
            found = path.read_text() if path.exists() else ""
            return found if text in found and found.endswith("\n") else None

        return wait_for(content, f"{text!r} in {name}")

    def wait_lines(self, name, count=1):
        """The lines of a file in `work`, once there are at least so many."""
        wait_for(lambda: self.wait_file(name).count("\n") >= count, f"{count} lines in {name}")
        return self.wait_file(name).splitlines()

    def log(self, name="controller"):
        return (self.home / "log" / f"{name}.log").read_text()

    def wait_logged(self, text, name="controller"):
        wait_for(lambda: text in self.log(name), f"{text!r} in the log of {name}")

    def daemon_pid(self, name):
        """`name` is "controller" or "node-host1"."""
        return int((self.home / "run" / f"{name}.pid").read_text())

    def crash(self, name):
        pid = self.daemon_pid(name)
        os.kill(pid, signal.SIGKILL)
        wait_gone(pid)

    def crash_and_restart(self):
        self.crash("controller")
        self.run("sluice", "up")

    def shut_down(self):
        self.run("sluice", "down", "--kill", timeout=FULL_PATIENCE_S)

    def close(self):
        for machine in [*self.others, self]:
            machine.shut_down()
        findings = [path.read_text() for path in self.folder.glob("sanitizer*")]
        assert not findings, findings[0]
