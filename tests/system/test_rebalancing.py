"""Requeueing jobs from hot hosts, with the load that an elim makes up for each host."""

import re

import pytest
from harness import params, queue, wait_for
from sensing import elim_conf, set_load

SLOW_TO_LEAVE = ("trap 'echo > $LSB_JOBID.told' INT TERM; echo $LSB_HOSTS >> $LSB_JOBID.starts; "
                 "until [ -e $LSB_JOBID.leave ]; do sleep 0.05 & wait; done; rm $LSB_JOBID.leave")
TERMS = "INTERVAL[0.02] COLD[30] HOT[80]"


def set_loads(cluster, **loads):
    for host, busy in loads.items():
        set_load(cluster, f"{host}.load", ut=busy, mut=0.1)


def wait_loads(cluster, **wanted):
    def loads():
        lines = cluster.out("lsload", "-I", "ut").splitlines()[1:]
        return {line.split()[0]: line.split()[-1] for line in lines}

    wait_for(lambda: loads() == wanted, lambda: f"{wanted}; they are {loads()}")


def two_jobs_on_host1(cluster):
    """The second is the one that would be moved."""
    set_loads(cluster, host1=0.5, host2=0.5)
    cluster.up({"lsf.conf": elim_conf(cluster, "while cat $SLUICE_HOST.load; do sleep 0.2; done"),
                "lsb.params": params(REBALANCE=TERMS, JOB_TERMINATE_INTERVAL=3600),
                "lsb.queues": queue("normal", REBALANCE="Y", RERUNNABLE="Y")}, slots=10, hosts=2)
    wait_loads(cluster, host1="50%", host2="50%")
    cluster.run("badmin", "hclose", "host2")
    jobs = [cluster.submit("-n", 2, "-o", "%J.out", SLOW_TO_LEAVE) for _ in range(2)]
    for job in jobs:
        cluster.wait_file(f"{job}.starts")
    cluster.run("badmin", "hopen", "host2")
    return jobs


def let_leave(cluster, job):
    """Its host cools as it goes."""
    set_loads(cluster, host1=0.7, host2=0.3)
    wait_loads(cluster, host1="70%", host2="30%")
    (cluster.work / f"{job}.leave").touch()


@pytest.mark.enforces("lsb.params:REBALANCE", "lsb.queues:REBALANCE")
def test_one_job_leaves_a_hot_host_once_another_is_cold(cluster):
    stays, moves = two_jobs_on_host1(cluster)
    set_loads(cluster, host1=0.9)
    wait_loads(cluster, host1="90%", host2="50%")
    cluster.finish(cluster.submit("-m", "host2", "sleep 2.5"))  # It outlasts two rounds.
    assert cluster.states(stays, moves) == ["RUN", "RUN"]

    set_loads(cluster, host2=0.1)
    cluster.wait_file(f"{moves}.told")
    assert cluster.states(stays, moves) == ["RUN", "SSUSP"]
    assert cluster.why(moves) == {
        "evicted": "it is being ended to rebalance the hosts, and will start afresh"}
    assert "being requeued to rebalance the hosts" in cluster.out("bjobs", "-s", moves)

    let_leave(cluster, moves)
    assert cluster.wait_file(f"{moves}.starts", "host2") == "host1 host1\nhost2 host2\n"
    assert cluster.states(stays, moves) == ["RUN", "RUN"]
    assert not (cluster.work / f"{stays}.told").exists()
    history = cluster.out("bhist", "-UF", moves)
    assert "Terminating: Job has to leave host <host1> to rebalance the hosts;" in history
    assert "Pending: Job has been requeued" in history
    assert "requeued to rebalance the hosts" in cluster.wait_file(f"{moves}.out", "TERM_LOAD")
    assert "REBALANCE:  Y" in cluster.out("bqueues", "-l")
    assert f"REBALANCE = {TERMS}" in cluster.out("bparams", "-a")


def test_a_move_outlasts_a_restart_and_a_waiting_job_says_what_befell_it(cluster):
    _, moves = two_jobs_on_host1(cluster)
    set_loads(cluster, host1=0.9, host2=0.1)
    cluster.wait_file(f"{moves}.told")
    cluster.run("badmin", "qinact", "normal")
    cluster.crash_and_restart()

    let_leave(cluster, moves)

    cluster.wait_states({moves: "PEND"})
    assert re.fullmatch("it had to leave host1 at .* to rebalance the hosts, and will start afresh",
                        cluster.why(moves)["requeued"])
