"""What jobs say of themselves, in one file, and the three checks that rest on that.

A job writes one line after it has been given its resources, and one before it gives them up. So
the order of the lines never shows more in use than really was."""

from collections import Counter
from dataclasses import dataclass

LICENCE = "licence"


@dataclass
class Job:
    number: int
    slots: int = 1
    licences: int = 0
    seconds: float = 0
    rerunnable: bool = False
    id: int = 0  # Until it has been acknowledged.
    strikes: int = 0  # How often its supervisor was killed.

    @property
    def exit_code(self):
        return self.number % 7

    def options(self):
        return ["-J", f"n{self.number}", "-n", self.slots, "-r" if self.rerunnable else "-rn",
                "-R", f"span[hosts=1] rusage[{LICENCE}=1]" if self.licences else "span[hosts=1]",
                *(["-o", "/dev/null"] if self.number % 10 else [])]

    def script(self):
        pause = f"sleep {self.seconds}\n" if self.seconds else ""
        return (f"echo start {self.number} $PPID $LSB_HOSTS >> ledger\n{pause}"
                f"echo end {self.number} $PPID >> ledger\nexit {self.exit_code}\n")


class Ledger:
    def __init__(self, folder):
        self.path = folder / "ledger"
        self.path.touch()
        self.offset = 0
        self.lines = []
        self.starts = Counter()
        self.running = {}  # The number of each supervisor's job.

    def catch_up(self):
        """Returns how many jobs have started."""
        with self.path.open() as file:
            file.seek(self.offset)
            fresh = file.read()
        whole = fresh[:fresh.rfind("\n") + 1]
        self.offset += len(whole)
        for word, number, supervisor, *hosts in map(str.split, whole.splitlines()):
            self.lines.append((word, int(number), int(supervisor), hosts))
            if word == "start":
                self.starts[int(number)] += 1
                self.running[int(supervisor)] = int(number)
            else:
                self.running.pop(int(supervisor), None)
        return len(self.starts)

    def lost(self, jobs, records):
        """Acknowledged jobs that did not run, or whose true result the cluster does not show."""
        shown = {int(each["JOBID"]): (each["JOB_NAME"], each["STAT"], int(each["EXIT_CODE"] or 0))
                 for each in records}

        def is_kept(job):
            name, state, code = shown.get(job.id, (None, None, None))
            is_true = (state, code) == ("EXIT" if job.exit_code else "DONE", job.exit_code)
            return (name == f"n{job.number}" and self.starts[job.number]
                    and (is_true or (job.strikes and state == "EXIT")))

        return [f"{job} started {self.starts[job.number]} times, and shows as {shown.get(job.id)}"
                for job in jobs if job.id and not is_kept(job)]

    def repeated(self, jobs):
        """Even a rerunnable job has no cause to start again, since no host is lost or reboots."""
        return [f"{job} started {self.starts[job.number]} times" for job in jobs
                if self.starts[job.number] > 1]

    def peaks(self, jobs):
        """The most that was in use at once, of each host's slots and of the licence.

        A job that was killed could not say when, so only attempts that ended are counted."""
        ended = {(number, supervisor) for word, number, supervisor, _ in self.lines
                 if word == "end" and not jobs[number].strikes}
        held, used, peaks = {}, Counter(), Counter()
        for word, number, supervisor, hosts in self.lines:
            if word == "end":
                used -= held.pop((number, supervisor), Counter())
            elif (number, supervisor) in ended:
                held[number, supervisor] = Counter(hosts + [LICENCE] * jobs[number].licences)
                used += held[number, supervisor]
                peaks |= used
        return peaks
