"""PAM, cpufreq and X11, each against a stand-in that the test sets up."""

import shlex
import socket
import struct
import subprocess

import pytest

from conducting import in_each, lines, output, placed, text
from confining import python
from harness import PATIENCE_S, as_user, program, skip_outside_ci, wait_for


def up_with_mount(cluster, files, source, target):
    """Only the daemons, and so the jobs, see `source` at `target`."""
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        skip_outside_ci("needs root, to make a mount namespace")
    mount = shlex.join(["mount", "--bind", str(source), target])
    cluster.prefix = ["unshare", "--mount", "--propagation", "private", "sh", "-c",
                      f'{mount} && exec "$@"', "sh"]
    cluster.up(files)
    cluster.prefix = []


@in_each("USE_PAM_CREDS")
def test_pam_gives_a_job_limits_or_a_session(site, file):
    pam = site.folder / "pam.d"
    logs = program(pam / "logs", f"echo $PAM_TYPE $PAM_USER >> {site.work}/log")
    (site.work / "log").touch()
    (site.work / "log").chmod(0o666)
    (pam / "limits").write_text("nobody - nofile 321\n")
    (pam / "variables").write_text("FROM_PAM DEFAULT=yes\n")
    (pam / "lsf").write_text(
        f"session required pam_limits.so conf={pam}/limits\n"
        f"session required pam_env.so conffile={pam}/variables readenv=0\n"
        f"session required pam_exec.so {logs}\n")
    up_with_mount(site, placed(file, USE_PAM_CREDS="Y"), pam, "/etc/pam.d")
    command = "echo job >> log; echo $(id -un) $(ulimit -Hn) $FROM_PAM"
    assert output(site, command, **as_user("nobody")) == "nobody 321\n"
    site.reconfigure(placed(file, USE_PAM_CREDS="session"))
    assert output(site, command, **as_user("nobody")) == "nobody 321 yes\n"
    assert lines(site, "log")[3:] == ["open_session nobody", "job", "close_session nobody"]
    assert site.run("bsub", "-I", "cat; exit 7", input="typed\n", code=7).stdout.endswith("typed\n")
    (pam / "lsf").write_text("session required pam_deny.so\n")
    job = site.submit("touch ran")
    assert site.finish(job) == "EXIT" and "no session" in site.out("bjobs", "-UF", job)
    assert not (site.work / "ran").exists()


@in_each("CPU_FREQUENCY")
def test_an_exclusive_job_runs_at_its_frequency(cluster, file):
    tree = cluster.work / "cpufreq"
    bounds = {f"cpufreq/policy{number}/scaling_{end}_freq": khz
              for number in (0, 1) for end, khz in (("min", "1000000"), ("max", "3000000"))}
    for name, khz in bounds.items():
        (cluster.work / name).parent.mkdir(parents=True, exist_ok=True)
        (cluster.work / name).write_text(khz)
    up_with_mount(cluster, placed(file, {"EXCLUSIVE": "Y"}, CPU_FREQUENCY="2.5GHz"), tree,
                  "/sys/devices/system/cpu/cpufreq")
    shows = "grep -h . cpufreq/*/* | sort -u"
    assert output(cluster, "-x", shows) == "2500000\n"
    assert output(cluster, "-x", "-freq", "1800MHz", shows) == "1800000\n"
    assert output(cluster, shows) == "1000000\n3000000\n"
    job = cluster.submit("-x", "echo $SLUICE_SUPERVISOR_PID > pid; exec sleep 3600")
    cluster.run("kill", "-9", int(cluster.wait_file("pid")))
    assert cluster.finish(job) == "EXIT"
    wait_for(lambda: {name: text(cluster, name) for name in bounds} == bounds, "the old bounds")


X_CLIENT = """
import os, socket, sys
def connect():
    link = socket.socket(socket.AF_UNIX)
    link.connect("\\0/tmp/.X11-unix/X" + os.environ["DISPLAY"][1:])
    return link
connect().close()
links = [connect(), connect()]
for link in links:
    link.sendall(b"l\\0\\x0b\\0\\0\\0\\1\\0\\2\\0\\0\\0k...cc..")
for link in reversed(links):
    link.sendall(b"x" * 300000)
for link in links:
    print(link.makefile().read())
"""


def authority(family, address, number, cookie):
    fields = [address, str(number).encode(), b"MIT-MAGIC-COOKIE-1", cookie]
    return struct.pack(">H", family) + b"".join(struct.pack(">H", len(f)) + f for f in fields)


def serve_x_clients(server, count):
    """Answers each with how much it has sent after its first message. Gives those messages."""
    links = [server.accept()[0] for _ in range(count)]
    setups = []
    for link in reversed(links):
        with link:
            link.settimeout(PATIENCE_S)
            received = link.makefile("rb").read(48 + 300000)
            setups.append(received[:48])
            link.sendall(b"got %d" % received[48:].count(b"x"))
    return setups


@pytest.mark.parametrize("option", ["-XF", "-IX"])
def test_x_clients_reach_the_submitters_display_with_its_cookie(cluster, option):
    cluster.up()
    with socket.socket(socket.AF_UNIX if option == "-XF" else socket.AF_INET) as server:
        server.bind(f"{cluster.work}/x:7" if option == "-XF" else ("127.0.0.1", 0))
        server.listen()
        server.settimeout(PATIENCE_S)
        number = 7 if option == "-XF" else server.getsockname()[1] - 6000
        display = server.getsockname() if option == "-XF" else f"127.0.0.1:{number}.0"
        (cluster.folder / ".Xauthority").write_bytes(
            authority(256, b"elsewhere", number, b"w" * 16) +
            authority(256, socket.gethostname().encode(), number, b"c" * 16))
        bsub = cluster.start("bsub", option, python(X_CLIENT), env={"DISPLAY": display})
        setup = b"l\0\x0b\0\0\0\x12\0\x10\0\0\0MIT-MAGIC-COOKIE-1\0\0" + b"c" * 16
        assert serve_x_clients(server, 2) == [setup, setup]
        said = bsub.communicate(timeout=PATIENCE_S)[0]
    assert bsub.returncode == 0 and said.splitlines()[1:] == ["got 300000"] * 2
    assert "need DISPLAY" in cluster.refusal(option)


def test_a_jobs_display_is_closed_to_other_users(site):
    site.up()
    bsub = site.start("bsub", "-XF", "echo $DISPLAY > display; exec sleep 3600",
                      env={"DISPLAY": f"{site.work}/x:0"})
    number = site.wait_file("display").strip()[1:]
    tries = python(f"import socket; s = socket.socket(socket.AF_UNIX); s.settimeout(20)\n"
                   f"s.connect('\\0/tmp/.X11-unix/X{number}'); print(s.recv(1))")
    assert site.out("sh", "-c", tries, **as_user("nobody")) == "b''\n"
    site.run("bkill", 1)
    bsub.communicate(timeout=PATIENCE_S)
