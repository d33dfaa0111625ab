"""A disk that takes no more, and peers that stall. A limit on file size stands in for the disk."""

import resource
import socket
from contextlib import ExitStack, contextmanager

from harness import WAIT_FOR_GO, frozen, process_state, wait_for, wait_gone


@contextmanager
def no_room_for(pid, file_bytes=0):
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (file_bytes, before[1]))
    try:
        yield
    finally:
        if process_state(pid):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


def test_a_full_store_refuses_changes_loses_nothing_and_recovers(cluster):
    cluster.up(slots=1)
    controller = cluster.daemon_pid("controller")
    running = cluster.submit(f"echo $$ > pid; {WAIT_FOR_GO}; exit 5")
    waiting = cluster.submit("echo waiting >> ran")
    process = int(cluster.wait_file("pid"))

    with no_room_for(controller):
        for words in [["bsub", "echo refused >> ran"], ["bkill", waiting], ["badmin", "hclose"]]:
            refused = cluster.run(*words, code=None)
            assert refused.returncode and "cannot use its store" in refused.stderr, words
        (cluster.work / "go").touch()
        wait_gone(process)
        assert cluster.states(running, waiting) == ["RUN", "PEND"]

    assert cluster.finish(waiting) == "DONE"
    assert cluster.field(running, "exit_code") == "5"
    assert cluster.finish(cluster.submit("echo later >> ran")) == "DONE"
    assert cluster.wait_file("ran").split() == ["waiting", "later"]
    assert len(cluster.records("jobid", "-a")) == 3
    assert cluster.daemon_pid("controller") == controller


def test_a_store_that_fills_under_load_runs_what_it_acknowledged_and_no_more(cluster):
    cluster.up()
    accepted = []
    room = max(path.stat().st_size for path in cluster.home.glob("state/sluice.db*")) + 500_000

    with no_room_for(cluster.daemon_pid("controller"), room):
        while not cluster.run("bsub", f"echo {len(accepted)} >> ran", code=None).returncode:
            accepted.append(len(accepted))
    cluster.crash("controller")
    cluster.run("sluice", "up")

    wait_for(lambda: not cluster.out("bjobs"), "the jobs to end")
    assert sorted(map(int, cluster.wait_file("ran").split())) == accepted
    assert [record["STAT"] for record in cluster.records("stat", "-a")] == ["DONE"] * len(accepted)
    assert "cannot write to the store" in cluster.log()


def test_a_job_waits_while_the_spool_has_no_room(cluster):
    cluster.up()

    with no_room_for(cluster.daemon_pid("node-host1")):
        job = cluster.submit("echo once >> ran")
        wait_for(lambda: "File too large" in cluster.out("sluice", "why", job), "the reason")
        assert not (cluster.work / "ran").exists()

    assert cluster.finish(job) == "DONE"
    assert cluster.wait_file("ran") == "once\n"


def test_a_result_that_the_spool_cannot_take_still_arrives(cluster):
    job = cluster.up().submit("-o", "/dev/null", f"echo $PPID > supervisor; {WAIT_FOR_GO}; exit 8")
    supervisor = int(cluster.wait_file("supervisor"))
    resource.prlimit(supervisor, resource.RLIMIT_FSIZE, (0, 0))
    cluster.run("sluice", "down")

    (cluster.work / "go").touch()
    cluster.run("sluice", "up")

    assert (cluster.finish(job), cluster.field(job, "exit_code")) == ("EXIT", "8")
    wait_gone(supervisor)


def test_clients_that_stall_hold_up_nobody(cluster):
    jobs = 2000
    (cluster.work / "pack").write_text(f"-H -J {'n' * 1000} true\n" * jobs)
    cluster.up().run("bsub", "-pack", "pack")

    with ExitStack() as stalled:
        # More of them than the controller has threads to read with, each with megabytes to come.
        readers = [stalled.enter_context(cluster.start("bjobs", "-noheader", "-o", "jobid name"))
                   for _ in range(5)]
        for reader in readers:
            assert reader.stdout.readline().startswith("1 ")
        for unfinished_request in [b"", b"\0"]:
            silent = stalled.enter_context(socket.socket(socket.AF_UNIX))
            silent.connect(str(cluster.home / "run/commands.sock"))
            silent.sendall(unfinished_request)

        assert cluster.finish(cluster.submit("true")) == "DONE"
        assert len(cluster.records("jobid")) == jobs

        assert [int(line.split()[0]) for line in readers[0].stdout] == list(range(2, jobs + 1))


def test_a_frozen_node_holds_up_no_other(cluster):
    with frozen(cluster.up(hosts=2).daemon_pid("node-host2")):
        late = cluster.submit("-m", "host2", input="#" * 1_000_000 + "\ntrue\n")
        assert cluster.finish(cluster.submit("-m", "host1", "true")) == "DONE"
    assert cluster.finish(late) == "DONE"


def test_garbage_on_the_socket_drops_only_its_sender(cluster):
    cluster.up()
    with socket.socket(socket.AF_UNIX) as sender:
        sender.connect(str(cluster.home / "run/commands.sock"))
        sender.sendall(b"\xff" * 64)
        assert sender.recv(1) == b""

    assert cluster.finish(cluster.submit("true")) == "DONE"
