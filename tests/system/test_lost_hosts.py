"""Hosts that vanish, return, reboot, shrink, or cannot start jobs."""

import os
import signal
from contextlib import suppress

import pytest

from harness import WAIT_FOR_GO, frozen, params, process_state, queue, wait_for

COUNTS_ITS_RUNS = f"echo $$ $LSB_HOSTS >> runs; {WAIT_FOR_GO}"


def runs(cluster, count):
    """The process and the host of each attempt, once there are that many."""
    return [(int(pid), host) for pid, host in map(str.split, cluster.wait_lines("runs", count))]


def start_on(cluster, host, *words):
    """A job that starts on that host, and could run on any."""
    others = [name for name in cluster.hosts() if name != host]
    cluster.run("badmin", "hclose", *others)
    job = cluster.submit(*words)
    wait_for(lambda: cluster.field(job, "start_time"), "the job to start")
    cluster.run("badmin", "hopen", *others)
    return job


def reboot(cluster, host):
    """What a reboot leaves: no processes, and another boot id."""
    cluster.crash(f"node-{host}")
    cluster.run("sluice-node", cluster.home, host, "end-jobs")
    for path in (cluster.home / "spool" / host).iterdir():
        path.unlink()
    cluster.run("sluice", "up")


def test_a_lost_hosts_job_is_unknown_until_the_host_returns_with_its_result(cluster):
    cluster.up({"lsb.params": params(LOST_HOST_GRACE=1)}, hosts=2)
    job = start_on(cluster, "host2", f"{COUNTS_ITS_RUNS}; exit 5")
    doomed = start_on(cluster, "host2", "exec sleep 3600")

    cluster.crash("node-host2")

    cluster.wait_states({job: "UNKWN", doomed: "UNKWN"})
    assert "no contact with host2" in cluster.why(job)["out-of-touch"]
    cluster.run("bkill", doomed)
    assert cluster.states(doomed) == ["ZOMBI"]
    (cluster.work / "go").touch()
    cluster.run("sluice", "up")
    assert (cluster.finish(job), cluster.field(job, "exit_code")) == ("EXIT", "5")
    assert cluster.finish(doomed) == "EXIT"
    assert len(runs(cluster, 1)) == 1


def test_a_rerunnable_job_moves_and_its_old_attempt_is_ended_before_the_room_is_used(cluster):
    cluster.up({"lsb.params": params(LOST_HOST_GRACE=1, JOB_TERMINATE_INTERVAL=1)},
               hosts=2, slots=1)
    job = start_on(cluster, "host2", "-r", f"trap '' INT TERM; {COUNTS_ITS_RUNS}")

    cluster.crash("node-host2")

    (old, _), (new, host) = runs(cluster, 2)
    assert host == "host1" and process_state(old)
    follower = cluster.submit(f"! kill -0 {old}")
    cluster.run("sluice", "up")
    assert cluster.finish(follower) == "DONE"
    assert cluster.states(job) == ["RUN"] and process_state(new)
    (cluster.work / "go").touch()
    assert cluster.finish(job) == "DONE"
    assert "Host <host2> has failed" in cluster.out("bhist", "-l", job)


def test_a_host_that_returns_within_the_grace_keeps_its_job(cluster):
    cluster.up(hosts=2)
    job = start_on(cluster, "host2", "-r", COUNTS_ITS_RUNS)

    cluster.crash("node-host2")
    cluster.wait_states({job: "UNKWN"})
    assert "it will be requeued in" in cluster.why(job)["out-of-touch"]
    cluster.run("sluice", "up")

    assert cluster.states(job) == ["RUN"]
    assert len(runs(cluster, 1)) == 1


def test_after_a_reboot_only_rerunnable_jobs_run_again(cluster):
    cluster.up({"lsb.queues": queue("again", RERUNNABLE="yes") + queue("once")}, hosts=2)
    jobs = [start_on(cluster, "host2", *words, COUNTS_ITS_RUNS)
            for words in [["-q", "again"], ["-q", "once", "-r"], ["-q", "again", "-rn"],
                          ["-q", "once"]]]
    runs(cluster, 4)

    reboot(cluster, "host2")
    (cluster.work / "go").touch()

    assert [cluster.finish(job) for job in jobs] == ["DONE", "DONE", "EXIT", "EXIT"]
    assert len(runs(cluster, 6)) == 6
    assert "host host2 failed" in cluster.why(jobs[3])["ended"]


@pytest.mark.parametrize("signals_all", [False, True])
def test_a_host_that_shuts_down_in_good_order_hands_rerunnable_jobs_back(cluster, signals_all):
    cluster.up(hosts=2)
    script = f"echo $PPID $$ > $LSB_JOBID.pids; {COUNTS_ITS_RUNS}"
    jobs = [start_on(cluster, "host2", flag, script) for flag in ["-r", "-rn"]]
    runs(cluster, 2)

    for job in jobs:
        for pid in cluster.wait_file(f"{job}.pids").split()[:1 + signals_all]:
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGTERM)

    runs(cluster, 3)
    assert cluster.finish(jobs[1]) == "EXIT"
    (cluster.work / "go").touch()
    assert cluster.finish(jobs[0]) == "DONE"


def test_retired_hosts_are_no_sign_of_a_failed_switch(cluster):
    cluster.listen({"lsb.params": params(LOST_HOST_GRACE=3, LOST_HOSTS_LIMIT=2)})
    cluster.enrol("retired").run("sluice", "down")
    worker = cluster.enrol("worker")
    start_on(cluster, "worker", "-r", COUNTS_ITS_RUNS)
    runs(cluster, 1)

    worker.crash("node-worker")
    cluster.crash_and_restart()

    assert runs(cluster, 2)[1][1] == "host1"


def test_a_parallel_job_says_which_host_is_lost_and_abandon_what_it_keeps(cluster):
    cluster.up(hosts=2, slots=2)
    single = start_on(cluster, "host2", "exec sleep 3600")
    gang = cluster.hold_slots("-n", 3)
    cluster.wait_states({gang: "RUN"})
    assert cluster.field(gang, "exec_host") == "host1:host1:host2"

    cluster.crash("node-host2")

    cluster.wait_states({single: "UNKWN", gang: "UNKWN"})
    assert "no contact with host2" in cluster.why(gang)["out-of-touch"]
    assert cluster.out("sluice", "abandon", "host2") == (
        "host2: jobs given up: 1; not rerunnable, and kept until bkill -r: 1\n")
    cluster.wait_states({single: "UNKWN", gang: "EXIT"})


def test_when_many_hosts_vanish_together_an_administrator_decides(cluster):
    cluster.up({"lsb.params": params(LOST_HOST_GRACE=2, LOST_HOSTS_LIMIT=2)}, hosts=3)
    first, second = [start_on(cluster, host, "-r", COUNTS_ITS_RUNS) for host in ["host2", "host3"]]

    cluster.crash("node-host2")
    cluster.crash("node-host3")

    cluster.wait_states({first: "UNKWN", second: "UNKWN"})
    assert "sluice abandon" in cluster.why(first)["out-of-touch"]
    assert cluster.out("sluice", "abandon", "host2") == "host2: jobs given up: 1\n"
    assert runs(cluster, 3)[2][1] == "host1"
    assert cluster.states(first, second) == ["RUN", "UNKWN"]
    cluster.run("sluice", "up")
    assert cluster.field(second, "exec_host") == "host3"
    assert "none of those" in cluster.run("sluice", "abandon", "host3", code=1).stderr


def test_a_frozen_node_daemon_is_noticed(cluster):
    cluster.up({"lsf.conf": "SLUICE_LOAD_INTERVAL=1\n"}, hosts=2)
    node = cluster.daemon_pid("node-host2")

    with frozen(node):
        cluster.wait_hosts(host1="ok", host2="lost")

    cluster.wait_hosts(host2="ok")


def test_a_host_that_cannot_start_jobs_is_closed_and_loses_none(cluster):
    cluster.up({"lsb.params": params(MAX_FAILED_STARTS=2)})
    spool = cluster.home / "spool/host1"
    obstacles = [spool / f"{attempt}.sh" for attempt in range(1, 40)]
    for path in obstacles:
        path.mkdir()

    jobs = [cluster.submit("true") for _ in range(6)]

    cluster.wait_hosts(host1="closed")
    assert "failed to start 2 times in a row: cannot write" in cluster.out("bhosts", "-l")
    cluster.wait_states(dict.fromkeys(jobs, "PEND"))
    assert "failed to start" in cluster.why(jobs[0])["host-closed"]
    for path in obstacles:
        path.rmdir()
    cluster.run("badmin", "hopen")
    assert [cluster.finish(job) for job in jobs] == ["DONE"] * 6


def test_a_host_that_shrinks_starts_nothing_until_it_has_room(cluster):
    worker = cluster.listen(slots=0).enrol("worker", slots=3)
    jobs = [cluster.hold_slots() for _ in range(4)]
    cluster.wait_states(dict(zip(jobs, ["RUN", "RUN", "RUN", "PEND"])))

    worker.run("sluice", "up", "--slots", 2)
    cluster.run("bkill", jobs[0])
    cluster.finish(jobs[0])

    assert cluster.states(*jobs[1:]) == ["RUN", "RUN", "PEND"]
    cluster.run("bkill", jobs[1])
    cluster.wait_states({jobs[3]: "RUN"})


def test_commands_on_another_host_wait_out_a_restart(cluster):
    login = cluster.listen().enrol("login", "--login", "--admin")
    job = login.hold_slots()

    cluster.crash("controller")
    commands = [login.start("bjobs", "-noheader", "-o", "jobid", job), login.start("bsub", "true")]
    cluster.run("sluice", "up")

    assert [command.communicate()[0] for command in commands] == [
        f"{job}\n", f"Job <{job + 1}> is submitted to default queue <normal>.\n"]
