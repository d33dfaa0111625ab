"""Hosts in network namespaces of their own, whose links are cut without a word."""

import pytest

from harness import WAIT_FOR_GO, params, process_state, wait_for, wait_gone

pytestmark = pytest.mark.slow


def build(network, cluster, names, **settings):
    address = f"{network.plug_in(cluster)}:7870"
    cluster.up({"lsb.params": params(**settings)}, slots=0, words=["--listen", address])
    line = cluster.invite("n*", "--admin")
    machines = [cluster.machine(name) for name in names]
    for machine in machines:
        network.plug_in(machine)
        machine.run(*line, "--name", machine.name, "--slots", 2)
    return machines


def start(cluster, name, *words):
    """A job that adds its process id to the file `name` each time that it starts."""
    job = cluster.submit(*words, f"echo $$ >> {name}; {WAIT_FOR_GO}")
    return job, int(cluster.wait_file(name))


def test_a_cut_host_is_lost_and_reconciled_when_the_link_is_back(network, cluster):
    first, _ = build(network, cluster, ["n1", "n2"], LOST_HOST_GRACE=1, JOB_TERMINATE_INTERVAL=1)
    once, _ = start(cluster, "once", "-m", "n1")
    again, old = start(cluster, "again", "-r", "-m", "n1+1 n2")

    network.cut(first)
    from_there = first.start("bsub", "-H", "true")

    wait_for(lambda: cluster.field(again, "exec_host") == "n2", "the job to move")
    cluster.wait_states({once: "UNKWN", again: "RUN"})
    assert process_state(old)
    network.mend(first)
    wait_gone(old)
    assert f"Job <{again + 1}>" in from_there.communicate()[0]
    (cluster.work / "go").touch()
    assert [cluster.finish(once), cluster.finish(again)] == ["DONE", "DONE"]
    assert [len(cluster.wait_file(name).split()) for name in ["once", "again"]] == [1, 2]
    assert len(cluster.records("jobid", "-a")) == 3


def test_a_switch_that_restarts_requeues_nothing(network, cluster):
    machines = build(network, cluster, ["n1", "n2", "n3"], LOST_HOST_GRACE=4, LOST_HOSTS_LIMIT=3)
    jobs = [start(cluster, each.name, "-r", "-m", each.name)[0] for each in machines]

    network.cut(cluster)
    wait_for(lambda: len(cluster.audit("lost")) == 3, "the grace to run out")
    network.mend(cluster)

    cluster.wait_hosts(n1="ok", n2="ok", n3="ok")
    (cluster.work / "go").touch()
    assert [cluster.finish(job) for job in jobs] == ["DONE"] * 3
    assert [len(cluster.wait_file(each.name).split()) for each in machines] == [1] * 3
