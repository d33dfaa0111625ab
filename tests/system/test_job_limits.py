"""Memory and run limits, which a job's supervisor enforces with or without the daemons."""

import pytest

from confining import holding
from harness import PATIENCE_S, WAIT_FOR_GO, queue, wait_for, wait_gone


@pytest.mark.usefixtures("both_ways")
def test_the_memory_limit_counts_all_of_a_jobs_processes(cluster):
    cluster.up({"lsb.queues": queue("normal", MEMLIMIT=100)})
    modest = cluster.submit(holding(60))
    greedy = cluster.submit(f"setsid {holding(60)} & {holding(60)}")

    assert cluster.finish(greedy) == "EXIT"

    assert "TERM_MEMLIMIT" in cluster.out("bjobs", "-UF", greedy)
    assert 100 <= float(cluster.field(greedy, "max_mem").split()[0]) < 200
    wait_for(lambda: cluster.field(modest, "max_mem"), "the other job to be measured")
    assert cluster.states(modest) == ["RUN"]


@pytest.mark.usefixtures("both_ways")
def test_the_memory_limit_holds_while_the_daemons_are_down(cluster):
    job = cluster.up().submit("-M", 40, f"echo $$ > pid; {WAIT_FOR_GO}; {holding(60)}")
    process = int(cluster.wait_file("pid"))
    cluster.run("sluice", "down")

    (cluster.work / "go").touch()

    wait_gone(process)
    cluster.run("sluice", "up")
    assert cluster.finish(job) == "EXIT"
    assert "TERM_MEMLIMIT" in cluster.out("bjobs", "-UF", job)


@pytest.mark.slow
def test_the_run_limit_warns_with_usr2_and_does_not_count_time_stopped(cluster):
    cluster.up()
    stopped = cluster.hold_slots("-W", 1)
    cluster.wait_started(stopped)
    cluster.run("bstop", stopped)
    plain = cluster.submit("-W", 1, "sleep 3600")
    careful = cluster.submit("-W", 1, "trap 'echo saved > saved; exit 6' USR2; sleep 3600 & wait")

    wait_for(lambda: cluster.states(plain, careful) == ["EXIT"] * 2, "the limit", 60 + PATIENCE_S)

    assert [cluster.field(job, "exit_code") for job in (plain, careful)] == ["140", "6"]
    assert cluster.wait_file("saved") == "saved\n"
    assert "TERM_RUNLIMIT" in cluster.out("bjobs", "-UF", plain)
    cluster.run("bresume", stopped)
    cluster.wait_states({stopped: "RUN"})
    cluster.run("bkill", stopped)
    assert (cluster.finish(stopped), cluster.field(stopped, "exit_code")) == ("EXIT", "130")
