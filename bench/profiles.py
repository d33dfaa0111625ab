"""Where the time goes, from perf. Sampling slows a load, so each is run once more for it."""

import collections
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from schedulers import BenchError

SAMPLES_PER_S = 1000
LINES_SHOWN = 8

# What ends each step from submit to start: an event, and words that its line holds.
STEPS = [
    ("bsub starts and calls", "sys_enter_connect", ""),
    ("the node relays; the controller admits, places and writes", "sys_enter_fdatasync", ""),
    ("the sync", "sys_exit_fdatasync", ""),
    ("the launch reaches the node, which forks a supervisor", "process_fork", "sluice-job"),
    ("the supervisor makes cgroups and files, and starts the shell", "process_exec", "/bin/"),
    ("the shell loads and starts the job", "process_exec", "/stamp"),
]
STEP_EVENTS = ("sched:sched_process_exec,sched:sched_process_fork,syscalls:sys_enter_connect,"
               "syscalls:sys_enter_fdatasync,syscalls:sys_exit_fdatasync")


@contextmanager
def recording(data: Path, *flags: str) -> Iterator[None]:
    """Of every processor. perf starts its workload, here cat, once it is ready."""
    with subprocess.Popen(["perf", "record", "-q", "-a", "-o", data, *flags, "cat"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as perf:
        assert perf.stdin and perf.stdout
        perf.stdin.write(b"\n")
        if not perf.stdout.readline():
            raise BenchError("perf cannot record here")
        yield


def record(action: Callable[[], object], fields: str, *flags: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "perf.data"
        with recording(data, *flags):
            action()
        return subprocess.check_output(["perf", "script", "-i", data, "-F", fields], text=True,
                                       errors="replace", stderr=subprocess.DEVNULL).splitlines()


def print_processor_time(title: str, action: Callable[[], float]) -> None:
    """The action returns how many times it did what the title names."""
    done = []
    lines = record(lambda: done.append(action()), "comm,ip,dso", "-e", "cpu-clock", "-F",
                   str(SAMPLES_PER_S))
    programs: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for words in map(str.split, lines):
        programs[words[0]][Path(words[-1].strip("()[]")).name.partition(".")[0]] += 1
    sample_us = 1e6 / SAMPLES_PER_S / done[0]
    print(f"Profile: CPU in us for {title}")
    for program, parts in sorted(programs.items(), key=lambda row: -row[1].total())[:LINES_SHOWN]:
        shares = ", ".join(f"{part} {count * sample_us:.0f}"
                           for part, count in parts.most_common(LINES_SHOWN))
        print(f"  {program:<16}{parts.total() * sample_us:9.0f}  {shares}", flush=True)


def steps_ms(lines: list[str]) -> Iterator[list[float]]:
    """For each bsub that was followed by every step."""
    times: list[float] = []
    for line in lines:
        time_ms = 1000 * float(line.partition(":")[0])
        if "process_exec" in line and "/bsub" in line:
            times = [time_ms]
        elif times and all(word in line for word in STEPS[len(times) - 1][1:]):
            times.append(time_ms)
        if len(times) > len(STEPS):
            yield [later - earlier for earlier, later in zip(times, times[1:])]
            times = []


def print_steps_to_start(action: Callable[[], object]) -> None:
    jobs = list(steps_ms(record(action, "time,event,trace", "-e", STEP_EVENTS)))
    print(f"Profile: ms from submit to start, medians of {len(jobs)} jobs")
    for step, spans in zip(STEPS, zip(*jobs)):
        print(f"  {step[0]:<64}{statistics.median(spans):6.2f}", flush=True)
