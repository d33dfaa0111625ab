"""One user who floods the cluster does not lock out the others."""

import contextlib
import os
import pwd
import re
import resource
import socket
import struct
from pathlib import Path

from harness import as_user, frozen, process_state, table, wait_for

FILES = 512
# More calls than one round takes, and few enough to lie in a socket all at once.
FLOOD = 80
FRAME_CALL = 2
LARGEST_FRAME = 32 * 1024 * 1024


def few_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (FILES, FILES))


@contextlib.contextmanager
def connections(site, name, count):
    """The kernel tells the node who the effective user was at the time of connecting."""
    with contextlib.ExitStack() as stack:
        ends = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(count)]
        path, = site.home.rglob("commands.sock")
        os.seteuid(pwd.getpwnam(name).pw_uid)
        try:
            for end in ends:
                end.connect(str(path))
        finally:
            os.seteuid(0)
        yield ends


def runs_a_job(site, name):
    return site.run("bsub", "-K", "true", code=None, **as_user(name)).returncode == 0


def test_more_connections_than_the_node_has_descriptors_stop_only_their_user(site):
    site.up(preexec_fn=few_files)

    with connections(site, "nobody", FILES + 50):
        for command in ["bjobs", "qstat"]:
            refused = site.run(command, code=None, **as_user("nobody"))
            assert refused.returncode and "too many commands running" in refused.stderr, command
        assert runs_a_job(site, "daemon")

    wait_for(lambda: runs_a_job(site, "nobody"), "the user to be served again")


def test_the_clusters_own_user_has_no_limit(site):
    site.up(preexec_fn=few_files)

    with connections(site, "root", FILES // 2):
        assert runs_a_job(site, "root")


def test_large_requests_that_never_end_stop_only_their_user(site):
    site.up()
    header = struct.pack("!IIBBxx", LARGEST_FRAME, 0, FRAME_CALL, 1)

    with connections(site, "nobody", 8) as ends:
        for end in ends:
            end.sendall(header + bytes(1024 * 1024))
        refused = site.run("bsub", "true", code=255, **as_user("nobody"))
        assert "would exceed 256 MB" in refused.stderr
        assert runs_a_job(site, "daemon")

    wait_for(lambda: runs_a_job(site, "nobody"), "the user to be served again")


def test_others_are_served_while_one_user_calls_without_pause(site):
    site.up().submit("-H", "-J", "many[1-1000]", "true", **as_user("nobody"))
    loop = "while [ ! -e stop ]; do bjobs -u all -l > /dev/null && echo > flooding; done"
    floods = [site.start("sh", "-c", loop, **as_user("nobody")) for _ in range(8)]
    try:
        site.wait_file("flooding")
        assert runs_a_job(site, "daemon")
    finally:
        (site.work / "stop").touch()
        for flood in floods:
            flood.communicate()


def has_called(command):
    """Whether it has connected, and sleeps: a command does that only to await its answer."""
    return (any(path.is_socket() for path in Path(f"/proc/{command.pid}/fd").iterdir())
            and process_state(command.pid) == "S")


def is_idle(pid):
    """Each thread is looked at twice, since one may wake another meanwhile."""
    threads = [path.name for path in Path(f"/proc/{pid}/task").iterdir()]
    return all(process_state(thread) == "S" for thread in 2 * threads)


def call_as(host, name, count):
    """Each submission names job 1, so the store is asked about it first."""
    commands = [host.start("bsub", "-w", "done(1)", "true", **as_user(name)) for _ in range(count)]
    for command in commands:
        wait_for(lambda: has_called(command), "bsub to call")
    return commands


def job_ids(commands):
    return [int(re.search(r"\d+", command.communicate()[0])[0]) for command in commands]


def test_a_call_overtakes_another_users_flood(site):
    site.up().submit("-H", "true")

    with frozen(site.daemon_pid("controller")):
        commands = call_as(site, "nobody", FLOOD) + call_as(site, "daemon", 1)
        wait_for(lambda: is_idle(site.daemon_pid("node-host1")), "the node to relay all calls")

    *flood, other = job_ids(commands)
    assert len(set(flood)) == FLOOD
    assert sum(job > other for job in flood) >= 10


def test_a_flood_that_waited_for_its_account_is_answered_once(site):
    """The controller looks up each caller from an ordinary host, once it has administrators."""
    site.listen({"lsf.cluster.test": table("ClusterAdmins", "ADMINISTRATORS = bin")})
    site.submit("-H", "true")
    login = site.machine("login")
    login.run(*site.invite("login"))

    with frozen(site.daemon_pid("controller")):
        commands = call_as(login, "nobody", FLOOD)

    assert sorted(job_ids(commands)) == list(range(2, 2 + FLOOD))
