"""A job that has finished or been killed leaves no process behind."""

import fcntl
import os
import sys

import pytest

from harness import WAIT_FOR_GO, params, process_state, wait_for

QUICK_KILLS = {"lsb.params": params(JOB_TERMINATE_INTERVAL=1)}

# Each way of straying notes its process in `pids`, once it has strayed.
STRAYS = """
linger() { "$@" sh -c 'echo $$ >> pids; exec sleep 3600'; }
linger env &
linger setsid &
(linger setsid env -i &) &
(trap '' INT TERM HUP; linger setsid) &
sh -c 'echo $$ >> pids; kill -STOP $$' &
cp /bin/sleep './odd) Z 1 (name'
'./odd) Z 1 (name' 3600 &
echo $! >> pids
until [ "$(wc -l < pids)" = 6 ]; do sleep 0.01; done
echo > ready
"""


def survivors(cluster):
    return [pid for pid in cluster.wait_file("pids").split() if process_state(pid)]


@pytest.mark.usefixtures("both_ways")
def test_a_finished_job_leaves_nothing_and_keeps_its_exit_code(cluster):
    job = cluster.up().submit(input=f"{STRAYS}exit 3\n")

    assert (cluster.finish(job), cluster.field(job, "exit_code")) == ("EXIT", "3")
    assert survivors(cluster) == []


@pytest.mark.parametrize("options", [[], ["-s", "KILL"]], ids=["plain", "KILL"])
@pytest.mark.usefixtures("both_ways")
def test_a_killed_job_leaves_nothing_and_spares_its_neighbour(cluster, options):
    cluster.up(QUICK_KILLS)
    neighbour = cluster.submit(WAIT_FOR_GO)
    job = cluster.submit(input=f"{STRAYS}wait\n")
    cluster.wait_file("ready")
    assert len(survivors(cluster)) == 6

    cluster.run("bkill", *options, job)

    assert cluster.finish(job) == "EXIT"
    assert survivors(cluster) == []
    (cluster.work / "go").touch()
    assert cluster.finish(neighbour) == "DONE"


def test_a_job_removed_by_force_is_still_ended(cluster):
    job = cluster.up(QUICK_KILLS).submit(input=f"{STRAYS}wait\n")
    cluster.wait_file("ready")

    cluster.run("bkill", "-r", job)

    assert cluster.finish(job) == "EXIT"
    wait_for(lambda: not survivors(cluster), "its processes to go")


def test_a_child_of_any_thread_is_ended(cluster):
    job = cluster.up().submit(input=f"""#!{sys.executable}
import signal, subprocess, threading
signal.signal(signal.SIGINT, lambda *_: None)
words = ["setsid", "sh", "-c", "echo $$ > pids; exec sleep 3600"]
threading.Thread(target=lambda: print(subprocess.call(words), file=open("status", "w"))).start()
""")
    cluster.wait_file("pids")

    cluster.run("bkill", job)

    cluster.finish(job)
    assert cluster.wait_file("status") == "-2\n"


@pytest.mark.usefixtures("both_ways")
def test_a_process_that_keeps_changing_its_id_is_caught(cluster):
    # The lock is free only when every process that inherited it has gone.
    (cluster.work / "hop").write_text("trap '' TERM; [ -e hop ] && setsid sh hop &\n")
    job = cluster.up().submit("exec 9> lock; flock 9; sh hop")

    assert cluster.finish(job) == "DONE"
    with open(cluster.work / "lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_job_that_hangs_before_its_first_instruction_can_be_killed(cluster):
    os.mkfifo(cluster.work / "silent")
    job = cluster.up(QUICK_KILLS).submit("-i", "silent", "touch ran")
    cluster.wait_started(job)

    cluster.run("bkill", job)

    assert cluster.finish(job) == "EXIT"
    assert not (cluster.work / "ran").exists()


def test_a_job_whose_output_cannot_be_delivered_can_be_killed(cluster):
    cluster.up(QUICK_KILLS)
    with open(cluster.work / "out", "w") as destination:
        fcntl.flock(destination, fcntl.LOCK_EX)
        job = cluster.submit("-o", "out", "echo precious; echo $$ > pids")
        wait_for(lambda: not survivors(cluster), "the command to end")

        cluster.run("bkill", job)

        cluster.wait_states({job: "DONE"})
    kept = cluster.home / f"output/{os.geteuid()}/{job}.out"
    assert kept.read_text() == "precious\n"
    assert str(kept) in cluster.out("bjobs", "-UF", job)
