"""Times, sizes and pairs: what bsub asks of the scheduler besides room."""

import time

import pytest

from harness import queue


def test_a_job_waits_for_its_time_until_that_is_taken_back(cluster):
    tomorrow = time.localtime(time.time() + 86400)
    job = cluster.up().submit("-b", time.strftime("%Y:%m:%d:%H:%M", tomorrow), "true")

    cluster.crash_and_restart()

    assert time.strftime("%H:%M", tomorrow) in cluster.why(job)["begin-time"]
    assert "The job has a specified start time" in cluster.out("bjobs", "-p")
    cluster.run("bmod", "-bn", job)
    assert cluster.finish(job) == "DONE"


@pytest.mark.parametrize("words, complaint", [
    (["-b", "25:00"], "Bad time specification"), (["-t", "2020:1:1:0:0"], "has passed"),
    (["-b", "2099:1:2:0:0", "-t", "2099:1:1:0:0"], "Start time is later than termination time"),
    (["-U", "none"], "none: No such reservation"), (["-nnodes", 0], "-nnodes"),
    (["-R", "{2*{ut<1}} || {3*{ut<1}}"], "same number of tasks")])
def test_bad_terms_are_refused(cluster, words, complaint):
    assert complaint in cluster.up().refusal(*words)


def test_orphans_are_killed_down_the_chain_if_they_ask(cluster):
    root = cluster.up().submit("-H", "false")
    child = cluster.submit("-ti", "-w", f"done({root})", "true")
    grandchild = cluster.submit("-ti", "-w", f"done({child})", "true")
    patient = cluster.submit("-w", f"done({child})", "true")

    cluster.run("bresume", root)

    cluster.wait_states({child: "EXIT", grandchild: "EXIT", patient: "PEND"})
    assert "TERM_ORPHAN_SYSTEM" in cluster.field(grandchild, "exit_reason")


def test_arrays_are_paired_by_position(cluster):
    first = cluster.up().submit("-H", "-J", "a[1-3]", "[ $LSB_JOBINDEX != 2 ]")
    second = cluster.submit("-J", "b[11-13]", "-w", "done(a[*])", "echo > $LSB_JOBINDEX")

    cluster.run("bresume", f"{first}[3]")
    cluster.wait_file("13")
    assert cluster.states(f"{second}[11-12]") == ["PEND", "PEND"]
    cluster.run("bresume", first)
    cluster.run("bwait", "-w", f"ended({first})")
    cluster.crash_and_restart()

    cluster.wait_elements(f"{second}[11]", ["DONE"])
    assert "dependency-never" in cluster.why(f"{second}[12]")
    assert "same size" in cluster.refusal("-J", "c[1-2]", "-w", f"done({first}[*])")


@pytest.mark.parametrize("words, hosts", [
    (["-nnodes", 2], [1, 1]), (["-nnodes", 2, "-n", 6], [3, 3]), (["-nnodes", 1, "-n", 3], [3]),
    (["-nnodes", 2, "-R", "span[ptile=2]"], [2, 2]), (["-n", 6, "-R", "span[ptile='!']"], [4, 2])])
def test_tasks_are_spread_as_asked(cluster, words, hosts):
    cluster.up(hosts=3).submit(*words, "echo $LSB_MCPU_HOSTS > where")

    assert list(map(int, cluster.wait_file("where").split()[1::2])) == hosts


def test_a_job_is_told_which_alternative_it_got(cluster):
    cluster.up(mem="8G")
    cluster.submit("-R", "rusage[mem=9G || mem=3G]", "echo $LSB_EFFECTIVE_RSRCREQ > got")

    assert cluster.wait_file("got").endswith(" rusage[mem=3072.00]\n")


@pytest.mark.enforces("lsb.queues:TASKLIMIT")
def test_a_queues_default_size_is_the_jobs(cluster):
    cluster.up({"lsb.queues": queue("normal", TASKLIMIT="2 3 4")})
    job = cluster.submit("-H", "echo $LSB_DJOB_NUMPROC > size")

    cluster.crash_and_restart()
    cluster.run("bresume", job)

    assert cluster.wait_file("size") == "3\n"
    assert "Too few processors requested" in cluster.refusal("-n", 1)


@pytest.mark.enforces("lsb.queues:PEND_TIME_LIMIT", "lsb.queues:ELIGIBLE_PEND_TIME_LIMIT",
                      "lsb.applications:PEND_TIME_LIMIT",
                      "lsb.applications:ELIGIBLE_PEND_TIME_LIMIT")
def test_limits_on_waiting_come_from_the_job_then_its_profile_then_its_queue(cluster):
    cluster.up({
        "lsb.queues": queue("normal", PEND_TIME_LIMIT="1:00", ELIGIBLE_PEND_TIME_LIMIT=50),
        "lsb.applications": "Begin Application\nNAME = sim\nPEND_TIME_LIMIT = 40\n"
                            "ELIGIBLE_PEND_TIME_LIMIT = 30\nEnd Application\n"})

    jobs = [cluster.submit("-H", *options, "true")
            for options in ([], ["-app", "sim"], ["-app", "sim", "-ptl", 20])]

    shown = [[cluster.field(job, name) for name in ("effective_plimit", "effective_eplimit")]
             for job in jobs]
    assert shown == [["3600", "3000"], ["2400", "1800"], ["1200", "1800"]]
