"""Torque's commands that act on jobs, whichever family submitted them."""

import pytest

from harness import as_user, params, queue
from torque import BATCH, made_queue, qmgr, qsub


def test_each_family_stops_and_ends_the_others_jobs(cluster):
    from_qsub, from_bsub = qsub(cluster.up()), cluster.hold_slots()
    cluster.wait_states({from_qsub: "RUN", from_bsub: "RUN"})

    cluster.run("bstop", from_qsub)
    cluster.run("qsig", "-s", "suspend", f"{from_bsub}.sluice")
    cluster.wait_states({from_qsub: "USUSP", from_bsub: "USUSP"})
    cluster.run("qsig", "-s", "resume", from_qsub)
    cluster.run("bresume", from_bsub)
    cluster.wait_states({from_qsub: "RUN", from_bsub: "RUN"})
    cluster.run("bkill", from_qsub)
    cluster.run("qdel", from_bsub)

    cluster.wait_states({from_qsub: "EXIT", from_bsub: "EXIT"})


def test_qdel_goes_on_past_an_unknown_job_and_forgets_one_that_is_no_longer_kept(site):
    job = qsub(site.up(), "-h")
    assert "Unauthorized Request" in site.run("qdel", job, code=159, **as_user("bin")).stderr

    assert site.run("qdel", 9, job, code=153).stderr == "qdel: nonexistent job id: 9\n"

    assert site.states(job) == ["EXIT"]
    assert "Request invalid for state of job" in site.run("qdel", job, code=170).stderr
    qmgr(site, "set server keep_completed = 0")
    assert site.run("qhold", job, code=153).stderr == f"qhold: Unknown Job Id Error {job}\n"
    assert "illegally formed" in site.run("qdel", "x1", code=1).stderr
    site.run("qdel", code=2)


def test_qdel_all_takes_only_what_the_caller_may_delete(site):
    own, other = qsub(site.up(), "-h", **as_user("bin")), qsub(site, "-h", **as_user("daemon"))

    site.run("qdel", "all", **as_user("bin"))
    assert site.states(own, other) == ["EXIT", "PSUSP"]
    site.run("qdel", "all")
    assert site.states(other) == ["EXIT"]


def test_qdel_all_with_a_range_passes_over_jobs_without_those_members(cluster):
    plain, low, high = qsub(cluster.up(), "-h"), *(
        qsub(cluster, "-h", "-t", members) for members in ("3-4", "5-6"))

    assert cluster.run("qdel", "-t", "1-3", "all").stderr == ""

    assert cluster.states(plain, low, high) == ["PSUSP", "EXIT", "PSUSP", "PSUSP", "PSUSP"]


@pytest.mark.parametrize("first", [0, 1])
def test_members_are_named_as_they_were_submitted(cluster, first):
    job = qsub(cluster.up(), "-h", "-t", f"{first}-{first + 4}")

    cluster.run("qdel", f"{job}[{first}].sluice")
    cluster.run("qdel", "-t", f"{first + 2}-{first + 3}", f"{job}[]")

    assert cluster.states(job) == ["EXIT", "PSUSP", "EXIT", "EXIT", "PSUSP"]
    cluster.run("qdel", f"{job}[{first + 5}]", code=153)


def test_each_kind_of_hold_is_released_by_itself(site):
    site.up().run("badmin", "hclose")
    job = qsub(site, **as_user("bin"))
    site.run("qhold", "-h", "uos", job)
    site.crash_and_restart()
    site.run("badmin", "hopen")

    site.run("qrls", "-h", "o", job, code=159, **as_user("bin"))
    site.run("qrls", job, **as_user("bin"))
    assert "operator, system" in site.why(job)["held"]
    site.run("qrls", "-h", "s", job)
    assert "(operator)" in site.why(job)["held"]
    site.run("qalter", "-h", "n", job)

    site.wait_states({job: "RUN"})


def test_a_hold_on_some_members_leaves_the_others_free(cluster):
    job = qsub(cluster.up(), "-h", "-t", "0-2")
    cluster.run("qhold", "-h", "s", f"{job}[1]")

    cluster.run("qrls", f"{job}[]")

    cluster.wait_elements(job, ["RUN", "PEND", "RUN"])


def test_qrerun_keeps_the_id_and_a_hold_on_the_running_job_then_counts(site):
    job = qsub(site.up(), script=f"echo ran >> {site.work}/runs; exec sleep 3600\n")
    fixed, own = qsub(site, "-r", "n"), qsub(site, **as_user("bin"))
    site.wait_file("runs")
    site.wait_states({fixed: "RUN", own: "RUN"})
    site.run("qhold", job)
    assert site.states(job) == ["RUN"]

    site.run("qrerun", job)

    site.wait_states({job: "PEND"})
    site.run("qrerun", job, code=170)
    site.run("qrls", job)
    site.wait_file("runs", "ran\nran\n")
    assert "not rerunnable" in site.run("qrerun", fixed, code=192).stderr
    site.run("qrerun", own, code=159, **as_user("bin"))


def test_qsig_reaches_only_a_running_job(cluster):
    note = cluster.work / "note"
    job = qsub(cluster.up(), script=f"#!/bin/sh\ntrap 'echo got >> {note}' USR1\n"
               f"echo ready >> {note}\nwhile :; do sleep 0.1; done\n")
    held = qsub(cluster, "-h")
    cluster.wait_file("note")

    cluster.run("qsig", "-s", "SIGUSR1", job)

    cluster.wait_file("note", "got")
    cluster.run("qsig", held, code=170)
    assert cluster.states(held) == ["PSUSP"]
    assert "illegal signal" in cluster.run("qsig", "-s", "WHAT", job, code=167).stderr


def test_qrun_passes_a_stopped_queue_and_its_limits(cluster):
    qmgr(cluster.up(hosts=2, slots=1), BATCH + "s q batch started = f, max_running = 0")
    named, anywhere, more = qsub(cluster), qsub(cluster), qsub(cluster)

    cluster.run("qrun", "-H", "host1", named)
    cluster.run("qrun", anywhere)

    assert [cluster.field(job, "exec_host") for job in (named, anywhere)] == ["host1", "host2"]
    assert "No host has room" in cluster.run("qrun", more, code=198).stderr


def test_qmove_keeps_the_id_and_obeys_the_new_queue(cluster):
    qmgr(cluster.up(), BATCH + made_queue("short", "resources_max.walltime = 60"))
    fits, long = (qsub(cluster, "-h", "-l", f"walltime={seconds}") for seconds in (60, 61))
    running = qsub(cluster)
    cluster.wait_states({running: "RUN"})

    assert "max walltime" in cluster.run("qmove", "short", long, fits, code=190).stderr

    assert [cluster.field(job, "queue") for job in (fits, long)] == ["short", "batch"]
    cluster.run("qmove", "short", running, code=170)
    cluster.run("qmove", "nope", long, code=172)


@pytest.mark.parametrize("files, queues", [
    ({}, ["normal"] * 3),
    ({"lsb.queues": queue("high", PRIORITY=9) + queue("low", PRIORITY=1)}, ["high", "low", "low"]),
])
def test_qorder_changes_which_job_starts_first(cluster, files, queues):
    cluster.up(files, slots=1).run("badmin", "hclose")
    first, second, third = (qsub(cluster, "-q", name) for name in queues)

    cluster.run("qorder", first, third)
    cluster.crash_and_restart()

    assert cluster.order_of_starts([first, second, third]) == [third, second, first]


def test_qorder_outweighs_priority_and_needs_both_jobs_to_be_the_callers(site):
    site.up({"lsb.params": params(MAX_USER_PRIORITY=100)}, slots=1).run("badmin", "hclose")
    high, own = site.hold_slots("-sp", 90), qsub(site, **as_user("bin"))

    site.run("qorder", high, own, code=159, **as_user("bin"))
    site.run("qorder", high, own)

    assert site.order_of_starts([high, own]) == [own, high]


def test_qalter_changes_a_waiting_job_and_little_of_a_running_one(site):
    qmgr(site.up(), BATCH + "set queue batch resources_max.walltime = 1:00:00")
    owner = as_user("bin")
    job = qsub(site, "-h", "-l", "ncpus=1,walltime=600,mem=1gb", **owner)

    site.run("qalter", "-N", "new", "-l", "nodes=1:ppn=3", job, **owner)
    site.run("qalter", "-l", "walltime=2:00:00", job, code=190, **owner)
    site.run("qalter", "-S", "/bin/sh", job, code=159)
    site.run("qalter", "-l", "prologue=/bin/true", job, code=159)
    site.run("qrls", job)

    site.wait_states({job: "RUN"})
    assert list(site.records("job_name slots runtimelimit", job)[0].values()) == [
        "new", "3", "10.0"]
    assert "while job running" in site.run("qalter", "-l", "nodes=1", job, code=169).stderr
    site.run("qalter", "-l", "walltime=1200", job, code=159, **owner)
    site.run("qalter", "-l", "walltime=1200", job)
    assert site.field(job, "runtimelimit") == "20.0"


def test_qalter_on_an_array_a_dependency_and_a_job_from_bsub(cluster):
    array = qsub(cluster.up(), "-t", "0-2%1")
    foreign = cluster.submit("-w", f"done({array})", "true")

    cluster.run("qalter", "-t", "%2", f"{array}[]")
    cluster.run("qalter", "-l", "nodes=2", foreign, code=155)
    cluster.run("qalter", "-l", "walltime=60", "-W", f"depend=after:{array}[1]", foreign)

    assert cluster.finish(foreign) == "DONE"
    assert (cluster.states(array), cluster.field(foreign, "runtimelimit")) == (
        ["RUN", "RUN", "PEND"], "1.0")


def test_an_owner_cannot_extend_a_running_job_by_any_command(site):
    job = qsub(site.up(), "-l", "walltime=300", **as_user("bin"))
    site.wait_states({job: "RUN"})

    site.run("qalter", "-l", "walltime=0", job, code=159, **as_user("bin"))
    site.run("bmod", "-W", 6, job, code=255, **as_user("bin"))
    site.run("qalter", "-l", "walltime=240", job, **as_user("bin"))

    assert site.field(job, "runtimelimit") == "4.0"


def test_qalter_keeps_what_bmod_has_changed(cluster):
    job = qsub(cluster.up(), "-h", "-l", "nodes=1:ppn=2,mem=1gb")
    cluster.run("bmod", "-n", 4, "-M", 3072, "-m", "host1", job)

    cluster.run("qalter", "-l", "walltime=120", job)

    assert list(cluster.records("min_req_proc memlimit runtimelimit", job)[0].values()) == [
        "4", "3 G", "2.0"]
    assert "Specified Hosts <host1>" in cluster.out("bjobs", "-UF", job)
    assert "Resource_List.procs = 4" in cluster.out("qstat", "-f", job)


def test_qalter_takes_some_members_and_a_manager_lifts_a_dependency(site):
    never = qsub(site.up(), "-h")
    job = qsub(site, "-t", "0-2", "-W", f"depend=afterok:{never}", **as_user("bin"))

    site.run("qalter", "-t", "1-2", "-l", "walltime=60", f"{job}[]")
    site.run("qrls", "-h", "s", job, code=159, **as_user("bin"))
    site.run("qrls", "-h", "s", job)

    site.wait_elements(job, ["RUN"] * 3)
    assert [each["RUNTIMELIMIT"] for each in site.records("runtimelimit", job)] == [
        "", "1.0", "1.0"]


def test_a_refused_qorder_moves_neither_job(cluster):
    qmgr(cluster.up(), BATCH + made_queue("other"))
    jobs = [qsub(cluster, "-h"), qsub(cluster, "-h", "-q", "other")]
    cluster.run("qdisable", "batch")

    for pair in [jobs, jobs[::-1]]:
        cluster.run("qorder", *pair, code=175)

    assert [cluster.field(job, "queue") for job in jobs] == ["batch", "other"]
