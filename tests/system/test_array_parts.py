"""bmod, bswitch, btop and bbot on some of an array's elements."""

import pytest

from harness import as_user, params, queue, wait_for

QUEUES = {"lsb.queues": queue("normal") + queue("other")}
NOTE = "echo $LSB_JOBINDEX $LSB_QUEUE $LSB_PROJECT_NAME >> ran"


def column(cluster, field, *words):
    return [value for record in cluster.records(field, *words) for value in record.values()]


def ran(cluster):
    return cluster.wait_file("ran").splitlines()


@pytest.mark.parametrize("restarts", [False, True])
def test_each_element_runs_and_is_accounted_by_its_own_terms(cluster, restarts):
    job = cluster.up(QUEUES).submit("-H", "-J", "a[1-6]", "-P", "p", NOTE)

    said = cluster.out("bswitch", "other", f"{job}[2-6:2]")
    cluster.run("bmod", "-P", "q", f"{job}[3-4]")
    cluster.run("bmod", "-Z", "echo last >> ran", f"{job}[6]")
    if restarts:
        cluster.crash_and_restart()

    assert said == f"Job <{job}[2-6:2]> is switched to queue <other>\n"
    assert column(cluster, "jobindex", "-q", "other") == ["2", "4", "6"]
    assert cluster.states(job) == ["PSUSP"] * 6
    assert cluster.out("bjobs", "-A", "-noheader").split()[3:] == ["6", *"000000", "6"]
    cluster.run("bresume", job)
    cluster.run("bwait", "-w", f"done({job})")
    assert sorted(ran(cluster)) == [
        "1 normal p", "2 other p", "3 normal q", "4 other q", "5 normal p", "last"]
    assert column(cluster, "queue", job) == ["normal", "other"] * 3
    assert "Switched" in cluster.out("bhist", "-l", f"{job}[2]")
    assert "Switched" not in cluster.out("bhist", "-l", f"{job}[3]")

    def accounts():
        return "".join(path.read_text() for path in cluster.home.rglob("lsb.acct"))

    wait_for(lambda: accounts().count("JOB_FINISH") == 6, "every accounting record")
    assert accounts().count('"other"') == 3


def test_a_change_to_the_whole_array_keeps_what_was_changed_in_a_part(cluster):
    job = cluster.up(QUEUES).submit("-H", "-J", "a[1-3]", "true")
    cluster.run("bmod", "-W", 7, f"{job}[2]")

    said = cluster.out("bmod", "-P", "all", job)
    cluster.run("bswitch", "other", job)

    assert said == f"Parameters of job <{job}> are being changed\n"
    assert column(cluster, "runtimelimit proj queue", job) == [
        "", "all", "other", "7.0", "all", "other", "", "all", "other"]


def test_the_running_limit_counts_every_part(cluster):
    job = cluster.up(QUEUES).hold_slots("-J", "a[1-4]%2")
    cluster.wait_elements(job, ["RUN", "RUN", "PEND", "PEND"])

    cluster.run("bswitch", "other", f"{job}[2,4]")

    assert list(cluster.why(f"{job}[4]")) == ["array-limit"]
    assert [line.split()[-4:] for line in cluster.out("bqueues").splitlines()[1:]] == [
        ["2", "1", "1", "0"]] * 2
    cluster.run("bkill", f"{job}[1,3]")
    cluster.wait_elements(job, ["EXIT", "RUN", "EXIT", "RUN"])
    cluster.crash_and_restart()
    cluster.run("bkill", job)
    cluster.run("bwait", "-w", f"numexit({job}, *)")


def test_an_element_moves_in_line_by_itself(cluster):
    cluster.up(slots=1).run("badmin", "hclose")
    note = "echo $LSB_JOBNAME >> ran"
    first, array, last = (cluster.submit("-J", name, note) for name in ["x", "a[1-4]", "y"])

    said = cluster.out("btop", f"{array}[3]")
    cluster.run("bbot", f"{array}[1]")
    cluster.crash_and_restart()

    order = ["a[3]", "x", "a[2]", "a[4]", "y", "a[1]"]
    assert said == f"Job <{array}[3]> has been moved to position 1 from top.\n"
    assert column(cluster, "job_name") == order
    cluster.run("badmin", "hopen")
    cluster.run("bwait", "-w", f"done({first}) && done({array}) && done({last})")
    assert ran(cluster) == order


def test_parts_keep_their_dependency_until_it_is_lifted_for_them(cluster):
    done = cluster.up().submit("true")
    cluster.finish(done)
    held = cluster.submit("-H", "true")
    job = cluster.submit("-J", "a[1-3]", "-w", f"done({done}) && done({held})", "true")

    cluster.run("bmod", "-W", 5, f"{job}[1]")
    cluster.run("bmod", "-wn", f"{job}[2]")

    cluster.wait_elements(job, ["PEND", "DONE", "PEND"])
    cluster.run("bresume", held)
    cluster.run("bwait", "-w", f"done({job})")


def test_a_finished_array_comes_back_with_each_parts_terms(cluster):
    job = cluster.up(QUEUES).submit("-J", "a[1-2]", "-H", NOTE)
    cluster.run("bmod", "-q", "other", "-P", "q", f"{job}[2]")
    cluster.run("bkill", job)
    cluster.crash_and_restart()

    cluster.run("brequeue", "-e", job)

    cluster.run("bwait", "-w", f"done({job})")
    assert sorted(ran(cluster)) == ["1 normal default", "2 other q"]


def test_only_the_chosen_elements_decide_whether_a_change_is_allowed(cluster):
    cluster.up({"lsb.queues": queue("normal") + queue("second", HOSTS="host2")}, hosts=2, slots=1)
    job = cluster.hold_slots("-J", "a[1-4]")
    cluster.run("bkill", f"{job}[4]")
    cluster.wait_elements(job, ["RUN", "RUN", "PEND", "EXIT"])

    for words, complaint in [(["bswitch", "second", job], "not used by the queue"),
                             (["bmod", "-n", 2, f"{job}[1]"], "already started"),
                             (["btop", f"{job}[1]"], "already started"),
                             (["bmod", "-W", 1, f"{job}[4]"], "already finished"),
                             (["bswitch", "second", f"{job}[4]"], "already finished"),
                             (["bbot", f"{job}[9]"], "No matching job")]:
        assert complaint in cluster.run(*words, code=255).stderr, words
    assert column(cluster, "queue", job) == ["normal"] * 4
    cluster.run("bswitch", "-m", "host2", "second", 0)
    assert column(cluster, "exec_host", "-q", "second") == ["host2"]


def test_a_queues_administrator_has_a_say_only_over_the_elements_in_it(site):
    site.up({"lsb.queues": queue("normal") + queue("other", ADMINISTRATORS="nobody")})
    job = site.submit("-H", "-J", "a[1-2]", "true")
    site.run("bswitch", "other", f"{job}[2]")

    for target in [job, f"{job}[1]"]:
        assert "permission" in site.run("bkill", target, code=255, **as_user("nobody")).stderr
    site.run("bkill", f"{job}[2]", **as_user("nobody"))

    assert site.states(job) == ["PSUSP", "EXIT"]


def test_an_array_is_not_cut_into_too_many_pieces(cluster):
    cluster.up({"lsb.params": params(MAX_JOB_ARRAY_SIZE=5000)})
    job = cluster.submit("-H", "-J", "a[1-2002]", "true")

    refusal = cluster.run("bmod", "-P", "odd", f"{job}[1-2001:2]", code=255).stderr
    cluster.run("bmod", "-P", "odd", f"{job}[1-1999:2]")

    assert "1000 runs" in refusal
    assert column(cluster, "proj", job) == ["odd", "default"] * 1000 + ["default"] * 2


@pytest.mark.parametrize("restarts", [False, True])
def test_what_cannot_reach_started_elements_goes_to_those_that_wait(cluster, restarts):
    job = cluster.up(slots=4).hold_slots("-J", "a[1-3]%1")
    cluster.wait_elements(job, ["RUN", "PEND", "PEND"])

    for tasks in [2, 3]:
        assert "have started keep" in cluster.run("bmod", "-n", tasks, job).stderr
    refusal = cluster.run("bmod", "-n", 4, "-J", "b", job, code=255).stderr
    if restarts:
        cluster.crash_and_restart()

    assert "already started" in refusal
    assert column(cluster, "min_req_proc", job) == ["1", "3", "3"]
    assert cluster.states(job) == ["RUN", "PEND", "PEND"]
    cluster.run("bkill", f"{job}[1]")
    cluster.wait_elements(job, ["EXIT", "RUN", "PEND"])
    assert column(cluster, "slots", f"{job}[2]") == ["3"]


def test_a_change_of_amounts_reaches_started_elements_beside_waiting_ones(cluster):
    job = cluster.up().hold_slots("-J", "a[1-2]%1", "-R", "rusage[mem=10]")
    cluster.wait_elements(job, ["RUN", "PEND"])

    assert cluster.run("bmod", "-R", "rusage[mem=20]", job).stderr == ""

    assert "mem=20" in column(cluster, "effective_resreq", f"{job}[1]")[0]
    reserved, = [line for line in cluster.out("bhosts", "-l").splitlines() if "Reserved" in line]
    assert "20M" in reserved.split()


def test_finished_elements_keep_the_terms_that_they_ran_under(cluster):
    job = cluster.up().submit("-H", "-J", "a[1-3]", "-P", "old", "true")
    cluster.run("bresume", f"{job}[1]")
    cluster.run("bwait", "-w", f"done({job}[1])")

    cluster.run("bmod", "-P", "new", job)

    assert column(cluster, "proj", job) == ["old", "new", "new"]


def test_a_change_that_one_part_refuses_reaches_none(cluster):
    cluster.up({"lsb.queues": queue("normal") + queue("short", RUNLIMIT=5)})
    job = cluster.submit("-H", "-J", "a[1-2]", "-W", 2, "true")
    cluster.run("bswitch", "short", f"{job}[2]")

    assert "RUNLIMIT" in cluster.run("bmod", "-W", 9, job, code=255).stderr

    assert column(cluster, "runtimelimit", job) == ["2.0", "2.0"]


def test_an_owner_hears_that_an_administrator_stopped_an_element(site):
    job = site.up().submit("-H", "-J", "a[1-2]", "-w", "done(%s)" % site.submit("-H", "true"),
                           "true", **as_user("daemon"))
    site.run("bresume", job)
    site.run("bstop", f"{job}[1]")

    assert "permission" in site.run("bresume", job, code=255, **as_user("daemon")).stderr
