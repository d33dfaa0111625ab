"""bsub -I, -Ip and -Is, and bpeek, from a login host to a job on another."""

import fcntl
import hashlib
import os
import pty
import pwd
import select
import signal
import struct
import subprocess
import termios

import pytest

from harness import PATIENCE_S, WAIT_FOR_GO, as_user, frozen, process_state, queue, wait_for


@pytest.fixture
def login(cluster):
    cluster.listen({"lsb.queues": queue("normal") + queue("batch", INTERACTIVE="NO")}, slots=0)
    cluster.worker = cluster.enrol("worker")
    return cluster.enrol("login", "--login", "--admin")


class Terminal:
    """A command on a terminal, as a person would run it."""

    def __init__(self, host, *words, **options):
        self.master, self.slave = pty.openpty()
        self.resize(24, 80)
        self.modes = termios.tcgetattr(self.slave)
        self.seen = b""
        self.process = host.start("setsid", "--ctty", *words, stdin=self.slave, stdout=self.slave,
                                  stderr=self.slave, **options)

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, text):
        os.write(self.master, text.encode())

    def expect(self, text):
        def has_come():
            while select.select([self.master], [], [], 0)[0]:
                self.seen += os.read(self.master, 65536)
            return text.encode() in self.seen

        wait_for(has_come, lambda: f"{text!r} in {self.seen!r}")
        self.seen = self.seen.partition(text.encode())[2]

    def finish(self):
        code = self.process.wait(PATIENCE_S)
        assert termios.tcgetattr(self.slave) == self.modes
        os.close(self.master)
        os.close(self.slave)
        return code


def test_the_three_streams_and_the_exit_code_come_through(login):
    result = login.run("bsub", "-I",
                       "tr a-z A-Z; echo $LSB_INTERACTIVE $LSB_HOSTS >&2; tty; exit 3",
                       input="some input\n", code=3)

    assert result.stdout == ("Job <1> is submitted to default queue <normal>.\n"
                             "SOME INPUT\nnot a tty\n")
    assert result.stderr == "<<Waiting for dispatch ...>>\n<<Starting on worker>>\nY worker\n"
    assert login.field(1, "stat") == "EXIT"


def test_redirections_still_apply_and_a_bad_one_is_told(login):
    (login.work / "in").write_text("from a file\n")

    result = login.run("bsub", "-I", "-i", "in", "-o", "out", "cat; echo trouble >&2")

    assert (login.work / "out").read_text() == "from a file\n"
    assert result.stderr.endswith("trouble\n")
    assert "cannot write" in login.run("bsub", "-I", "-o", "no/such", "true", code=126).stderr


def test_output_can_go_to_both_the_screen_and_the_files(login):
    (login.work / "err").write_text("stale\n")

    result = login.run("bsub", "-IS", "-tty", "-outdir", "logs%J", "-o", "out.%J",
                       "-eo", login.work / "err", "echo said; echo trouble >&2")

    assert result.stdout.endswith("said\n") and result.stderr.endswith("trouble\n")
    assert [login.wait_file(name) for name in ["logs1/out.1", "err"]] == ["said\n", "trouble\n"]
    result = login.run("bsub", "-ISp", "-tty", "-o", "no/such", "tty")
    assert "/dev/pts" in result.stdout and "cannot write" in result.stderr
    assert "-tty needs -I" in login.refusal("-tty")


@pytest.mark.parametrize("daemon", ["controller", "node-worker", "node-login"])
def test_no_byte_is_lost_or_repeated_when_a_daemon_dies_midway(cluster, login, daemon):
    data = os.urandom(6_000_000)
    (login.work / "data").write_bytes(data)
    with open(login.work / "data") as source:
        bsub = login.start("bsub", "-I", "cat", stdin=source, text=False, errors=None,
                           env={"BSUB_QUIET": "1"})
    digest = hashlib.sha256(bsub.stdout.read(1_000_000))

    host = {"controller": cluster, "node-worker": cluster.worker, "node-login": login}[daemon]
    host.crash(daemon)
    host.run("sluice", "up")

    digest.update(bsub.stdout.read())
    assert bsub.wait() == 0
    assert digest.digest() == hashlib.sha256(data).digest()


def test_a_shell_has_a_terminal_that_follows_the_window_and_takes_ctrl_c(login):
    terminal = Terminal(login, "bsub", "-Is", "exec sh -i", env={"PS1": "ready> "})
    terminal.expect("ready> ")

    terminal.type("stty size\r")
    terminal.expect("24 80")
    terminal.type("until [ \"$(stty size)\" = '50 132' ]; do sleep 0.02; done; echo $((6 * 7))\r")
    terminal.resize(50, 132)
    terminal.expect("42")
    terminal.type("sh -c 'echo $((7 * 7)); exec sleep 3600'\r")
    terminal.expect("49")
    terminal.type("\x03")
    terminal.expect("ready> ")
    terminal.type("exit 9\r")

    assert terminal.finish() == 9


def test_a_terminal_job_reaches_the_end_of_piped_input(login):
    assert "\n2\n" in login.out("bsub", "-Ip", "tty > /dev/null && wc -l", input="one\ntwo\n")


def test_ctrl_c_without_a_terminal_job_goes_to_the_job(login):
    terminal = Terminal(login, "bsub", "-I",
                        "trap 'echo caught; exit 4' INT; echo armed; while sleep 0.02; do :; done")
    terminal.expect("armed")

    terminal.type("\x03")

    terminal.expect("caught")
    assert terminal.finish() == 4


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGHUP])
def test_losing_bsub_kills_the_job(login, number):
    bsub = login.start("bsub", "-I", "echo $$ > pid; exec sleep 3600")
    pid = int(login.wait_file("pid"))

    bsub.send_signal(number)

    bsub.communicate()
    assert login.finish(1) == "EXIT" and not process_state(pid)


def test_ctrl_c_cancels_a_job_that_waits_and_bkill_ends_its_command(login):
    first = login.start("bsub", "-I", "-H", "true")
    assert "Waiting for dispatch" in first.stderr.readline()
    second = login.start("bsub", "-I", "-H", "true")
    assert "Waiting for dispatch" in second.stderr.readline()

    login.run("bkill", 2)
    assert (second.communicate()[1], second.returncode) == ("<<Terminated while pending>>\n", 126)
    first.send_signal(signal.SIGINT)

    first.communicate()
    assert login.finish(1) == "EXIT"


def test_a_command_that_stops_reading_holds_up_only_its_own_job(login):
    stalled = login.start("bsub", "-I", "echo > began; exec yes")
    login.wait_file("began")

    assert "fine" in login.out("bsub", "-I", "echo fine")
    login.run("bkill", 1)

    assert login.finish(1) == "EXIT"
    assert len(stalled.communicate()[0]) < 1_000_000


def test_a_stopped_command_does_not_keep_a_finished_job_running(login):
    bsub = login.start("bsub", "-I", f"echo > began; {WAIT_FOR_GO}; exit 3")
    login.wait_file("began")

    with frozen(bsub.pid):
        (login.work / "go").touch()
        assert login.finish(1) == "EXIT"

    bsub.communicate()
    assert bsub.returncode == 3


def test_the_terminal_is_given_back_while_the_jobs_host_is_away(cluster, login):
    terminal = Terminal(login, "bsub", "-Is", "exec sh -i", env={"PS1": "ready> "})
    terminal.expect("ready> ")

    cluster.worker.crash("node-worker")
    terminal.expect("Ctrl-C gives up")
    cluster.worker.run("sluice", "up")
    wait_for(lambda: termios.tcgetattr(terminal.slave) != terminal.modes, "a raw terminal")
    cluster.worker.crash("node-worker")
    terminal.expect("Ctrl-C gives up")
    terminal.type("\x03")

    assert terminal.finish() == 128 + signal.SIGINT


def test_a_closed_standard_input_is_an_empty_one(login):
    assert login.out("sh", "-c", "bsub -I wc -c <&-").endswith("\n0\n")


@pytest.mark.parametrize("words, message", [
    (["-I", "-K"], "-K cannot be used"), (["-Is", "-r"], "cannot be rerunnable"),
    (["-I", "-J", "a[1-2]"], "array cannot be interactive"), (["-Ip", "-i", "x"], "-i cannot"),
    (["-I", "-q", "batch"], "Queue does not accept interactive jobs")])
def test_what_cannot_be_interactive_is_refused(cluster, words, message):
    cluster.up({"lsb.queues": queue("normal") + queue("batch", INTERACTIVE="NO")})

    assert message in cluster.refusal(*words)


def test_a_users_job_can_open_its_streams_and_terminal_by_name(site):
    site.up()
    user = as_user("nobody")

    assert "named\n" in site.out("bsub", "-I", "echo named > /dev/stdout", **user)
    assert str(pwd.getpwnam("nobody").pw_uid) in site.out(
        "bsub", "-Ip", "stat -c %u $(tty) > $(tty)", **user)


def test_bpeek_follows_a_job_on_another_host_through_a_restart(cluster, login):
    job = login.submit("-o", "out", "-e", "err",
                       f"echo first; echo warning >&2; {WAIT_FOR_GO}; seq 100000")
    wait_for(lambda: "first" in login.out("bpeek", job, code=None), "its first line")
    follower = login.start("bpeek", "-f", job)
    assert [follower.stdout.readline() for _ in "12"] == ["<< output from stdout >>\n", "first\n"]

    with frozen(follower.pid):
        cluster.crash_and_restart()
    wait_for(lambda: readers(cluster.worker), "it to take the file up again")
    (login.work / "go").touch()

    numbers = "".join(f"{number}\n" for number in range(1, 100001))
    assert follower.stdout.read() == f"{numbers}\n<< output from stderr >>\nwarning\n"
    assert follower.wait() == 0


def test_bpeek_says_where_output_went_that_it_could_not_follow(cluster, login):
    job = login.submit("-o", "out", f"echo first; {WAIT_FOR_GO}; echo last")
    wait_for(lambda: "first" in login.out("bpeek", job, code=None), "its first line")
    follower = login.start("bpeek", "-f", job)
    assert follower.stdout.readline() == "<< output from stdout >>\n"

    cluster.crash("controller")
    (login.work / "go").touch()
    login.wait_file("out", "last")
    wait_for(lambda: not list(cluster.worker.home.glob("output/*/*")), "the delivery to end")
    cluster.run("sluice", "up")

    assert f"Its output went to {login.work}/out" in follower.communicate()[1]


def readers(host):
    """Whether a process has the job's output open for reading."""
    found = subprocess.run(["find", *[f"/proc/{pid}/fd" for pid in os.listdir("/proc")
                                      if pid.isdigit()],
                            "-lname", f"{host.home}/output/*.out", "!", "-perm", "-u+w"],
                           capture_output=True)
    return found.stdout


def test_bpeek_shows_kept_output_from_the_host_that_has_it(cluster, login):
    job = login.submit("echo kept")
    login.finish(job)

    assert "kept\n" in login.out("bpeek", job)
    cluster.worker.run("sluice", "down")
    cluster.wait_hosts(worker="lost")
    assert "worker: Host cannot be reached" in login.run("bpeek", job, code=255).stderr
