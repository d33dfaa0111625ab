"""kill -9 of each of Sluice's processes: nothing acknowledged is lost, and nothing runs twice."""

import os
import random
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import WAIT_FOR_GO, parent_of, process_state, queue, wait_for, wait_gone

DAEMONS = [["controller"], ["node-host1"], ["controller", "node-host1"]]


def crash_and_start_again(cluster, names):
    for name in names:
        os.kill(cluster.daemon_pid(name), signal.SIGKILL)
    cluster.run("sluice", "up")


def submit_numbered(cluster, number):
    """Its exit code follows from its number. Some last long enough to span a crash."""
    pause = "sleep 0.05; " if number % 5 == 0 else ""
    return cluster.submit("-J", f"n{number}", "-o", "/dev/null",
                          f"echo {number} >> ran; {pause}exit {number % 7}")


@pytest.mark.parametrize("seed", range(int(os.environ.get("SLUICE_CRASH_SEEDS", 2))))
def test_every_acknowledged_job_runs_once_through_crashes(cluster, seed):
    jobs = 200
    chance = random.Random(seed)
    cluster.up(slots=8)

    with ThreadPoolExecutor(3) as users:
        submissions = []
        while len(submissions) < jobs:
            burst = [users.submit(submit_numbered, cluster, len(submissions) + offset)
                     for offset in range(10)]
            submissions += burst
            chance.choice(burst).result()
            crash_and_start_again(cluster, chance.choice(DAEMONS))
        ids = [submission.result() for submission in submissions]
    wait_for(lambda: not cluster.out("bjobs"), "the jobs to end")

    assert len(set(ids)) == jobs
    assert Counter(cluster.wait_file("ran").split()) == Counter(map(str, range(jobs)))
    results = {int(record["JOBID"]): (record["JOB_NAME"], record["STAT"], record["EXIT_CODE"])
               for record in cluster.records("jobid job_name stat exit_code", "-a")}
    assert results == {job: (f"n{number}", "EXIT" if number % 7 else "DONE", str(number % 7 or ""))
                       for number, job in enumerate(ids)}
    wait_for(lambda: not list(cluster.home.glob("spool/host1/[0-9]*")), "the spool to empty")


def test_every_element_of_an_array_runs_once_through_crashes(cluster):
    elements = 400
    chance = random.Random(0)
    ran = cluster.work / "ran"
    ran.touch()
    cluster.up(slots=8)
    job = cluster.submit("-J", f"a[1-{elements}]", "-o", "/dev/null",
                         "echo $LSB_JOBINDEX >> ran; sleep 0.02; exit $((LSB_JOBINDEX % 2))")

    for progress in sorted(chance.sample(range(elements), 12)):
        wait_for(lambda: ran.read_text().count("\n") >= progress, f"{progress} elements")
        crash_and_start_again(cluster, chance.choice(DAEMONS))

    cluster.run("bwait", "-w", f"ended({job})")
    assert sorted(map(int, ran.read_text().split())) == list(range(1, elements + 1))
    states = {int(record["JOBINDEX"]): record["STAT"]
              for record in cluster.records("jobindex stat", job)}
    assert states == {index: "EXIT" if index % 2 else "DONE" for index in range(1, elements + 1)}


@pytest.mark.parametrize("names", DAEMONS, ids="+".join)
def test_every_state_survives(cluster, names):
    cluster.up({"lsb.queues": queue("normal", PRIORITY=10, PREEMPT_GRACE=0) + queue("shut")
                + queue("urgent", PRIORITY=30, PREEMPTION="PREEMPTIVE[normal]")}, slots=2, hosts=2)
    cluster.run("badmin", "hclose", "host2")
    cluster.run("badmin", "qclose", "shut")
    stopped = cluster.submit(f"echo $$ > stopped; {WAIT_FOR_GO}")
    victim = cluster.submit(f"echo $$ > victim; {WAIT_FOR_GO}")
    processes = [int(cluster.wait_file(name)) for name in ("stopped", "victim")]
    cluster.run("bstop", stopped)
    urgent = cluster.submit("-q", "urgent", "-n", 2, WAIT_FOR_GO)
    held = cluster.submit("-H", "true")
    dependent = cluster.submit("-w", f"done({held})", "true")
    states = {stopped: "USUSP", victim: "SSUSP", urgent: "RUN", held: "PSUSP", dependent: "PEND"}
    cluster.wait_states(states)
    wait_for(lambda: list(map(process_state, processes)) == ["T", "T"], "both to stop")
    waiter = cluster.start("bwait", "-w", f"done({dependent})")

    crash_and_start_again(cluster, names)

    assert cluster.states(*states) == list(states.values())
    assert list(map(process_state, processes)) == ["T", "T"]
    assert cluster.out("bhosts", "-w", "-noheader", "host2").split()[1] == "closed_Adm"
    assert "Closed:Active" in cluster.out("bqueues", "shut")
    (cluster.work / "go").touch()
    cluster.wait_states({**states, victim: "DONE", urgent: "DONE"})
    cluster.run("bresume", stopped, held)
    cluster.wait_states(dict.fromkeys(states, "DONE"))
    assert (waiter.communicate(), waiter.returncode) == (("", ""), 0)


def test_a_kill_reaches_a_job_once_its_node_is_back(cluster):
    cluster.up(hosts=2)
    job = cluster.submit("-m", "host2", "echo $$ > pid; exec sleep 3600")
    process = int(cluster.wait_file("pid"))
    cluster.crash("node-host2")

    cluster.run("bkill", job)
    crash_and_start_again(cluster, ["controller"])

    assert (cluster.finish(job), cluster.field(job, "exit_code")) == ("EXIT", "130")
    assert not process_state(process)


@pytest.mark.parametrize("daemons_down", [False, True])
def test_a_killed_supervisor_takes_its_own_job_and_no_other(cluster, daemons_down):
    cluster.up()
    neighbour = cluster.submit(f"echo > neighbour; {WAIT_FOR_GO}")
    job = cluster.submit("setsid sleep 3600 & echo $PPID $$ $! >> pids; wait")
    supervisor, *processes = map(int, cluster.wait_file("pids").split())
    cluster.wait_file("neighbour")
    if daemons_down:
        cluster.run("sluice", "down")

    os.kill(supervisor, signal.SIGKILL)

    wait_gone(*processes)
    cluster.run("sluice", "up")
    assert cluster.finish(job) == "EXIT"
    assert "its supervisor was killed" in cluster.out("bjobs", "-UF", job)
    assert cluster.wait_file("pids").count("\n") == 1
    (cluster.work / "go").touch()
    assert cluster.finish(neighbour) == "DONE"


def test_a_killed_launcher_is_replaced_and_no_job_notices(cluster):
    cluster.up()
    job = cluster.submit(f"echo $PPID > supervisor; {WAIT_FOR_GO}; exit 4")
    launcher = parent_of(int(cluster.wait_file("supervisor")))
    assert parent_of(launcher) == cluster.daemon_pid("node-host1")

    os.kill(launcher, signal.SIGKILL)

    wait_gone(launcher)
    assert cluster.finish(cluster.submit("touch go")) == "DONE"
    assert (cluster.finish(job), cluster.field(job, "exit_code")) == ("EXIT", "4")


def test_an_id_is_not_reused_when_no_job_is_left(cluster):
    cluster.up()
    assert cluster.finish(cluster.submit("true")) == "DONE"

    crash_and_start_again(cluster, ["controller", "node-host1"])

    assert cluster.submit("true") == 2
