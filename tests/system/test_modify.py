"""Changing jobs after their submission: bmod, bswitch, btop, bbot, brequeue, brun and bpost."""

import pytest

from harness import WAIT_FOR_GO, as_user, params, queue, table, wait_for


def test_a_waiting_job_runs_by_its_new_terms_after_a_restart(cluster):
    cluster.up({"lsb.queues": queue("normal") + queue("other")}, hosts=2)
    job = cluster.submit("-H", "-J", "old", "-P", "first", "-m", "host1", "-o", "unwanted",
                         input="echo script > ran")

    said = cluster.out("bmod", "-J", "new", "-Pn", "-n", 3, "-m", "host2", "-q", "other", "-on",
                       "-Z", "echo $LSB_JOBNAME $LSB_PROJECT_NAME $LSB_QUEUE $LSB_HOSTS > ran", job)
    cluster.crash_and_restart()
    cluster.run("bresume", job)

    assert said == f"Parameters of job <{job}> are being changed\n"
    assert cluster.finish(job) == "DONE"
    assert cluster.wait_file("ran") == "new default other host2 host2 host2\n"
    assert not (cluster.work / "unwanted").exists()
    assert cluster.records("jobid", "-a", "-J", "new", "-q", "other") == [{"JOBID": str(job)}]


def test_what_is_not_named_is_kept(cluster):
    cluster.up(hosts=2)
    job = cluster.submit("-H", "-n", 2, "-R", "span[ptile=1]", "-R", "rusage[mem=5]",
                         input="echo $LSB_MCPU_HOSTS $LSB_EFFECTIVE_RSRCREQ > ran")

    cluster.run("bmod", "-m", "host2! host1", "-W", 5, job)
    cluster.run("bresume", job)

    assert cluster.wait_file("ran") == ("host2 1 host1 1 select[type == local] order[r15s:pg] "
                                        "rusage[mem=5.00] span[ptile=1]\n")


def test_a_dependency_can_be_lifted_or_moved_to_a_later_job(cluster):
    cluster.up()
    failed = cluster.submit("false")
    freed, moved = [cluster.submit("-w", f"done({failed})", "true") for _ in "12"]
    later = cluster.submit("-J", "later", "-H", "true")
    cluster.finish(failed)

    cluster.run("bmod", "-wn", freed)
    cluster.run("bmod", "-w", "done(later)", moved)
    cluster.crash_and_restart()

    assert cluster.finish(freed) == "DONE" and "dependency" in cluster.why(moved)
    assert "itself" in cluster.run("bmod", "-w", f"done({moved})", moved, code=255).stderr
    cluster.run("bresume", later)
    assert cluster.finish(moved) == "DONE"


def test_an_arrays_cap_can_change_and_its_indices_cannot(cluster):
    job = cluster.up().hold_slots("-J", "a[1-4]%1")
    wait_for(lambda: cluster.states(job).count("RUN") == 1, "one element to run")

    cluster.run("bmod", "-J", "%3", job)

    assert sorted(cluster.states(job)) == ["PEND", "RUN", "RUN", "RUN"]
    assert "cannot change" in cluster.run("bmod", "-J", "a[1-9]", job, code=255).stderr
    assert "whole array" in cluster.run("bmod", "-J", "%1", f"{job}[4]", code=255).stderr


def test_a_running_job_can_give_back_memory_and_take_only_what_is_free(cluster):
    cluster.up(mem="8G")
    first, second = [cluster.hold_slots("-R", "rusage[mem=6G]") for _ in "12"]
    cluster.wait_states({first: "RUN", second: "PEND"})

    cluster.run("bmod", "-R", "rusage[mem=1G]", first)

    cluster.wait_states({second: "RUN"})
    cluster.crash_and_restart()
    for words, complaint in [(["-R", "rusage[mem=3G]"], "Too little mem is free"),
                             (["-n", 2], "already started"), (["-Z", "true"], "already started"),
                             (["-m", "host1"], "already started")]:
        assert complaint in cluster.run("bmod", *words, first, code=255).stderr, words
    cluster.run("bmod", "-R", "rusage[mem=2G]", first)


@pytest.mark.parametrize("words, complaint", [
    (["-W", 61], "RUNLIMIT: Cannot exceed"), (["-q", "none"], "No such queue"),
    (["-n", "x"], "Job not modified"), (["-env", "all"], "not supported"),
    (["-aps", "admin=1", "-W", 1], "other options")])
def test_a_refused_change_changes_nothing(cluster, words, complaint):
    job = cluster.up({"lsb.queues": queue("normal", RUNLIMIT=60)}).submit("-H", "true")
    before = cluster.out("bjobs", "-l", job)

    assert complaint in cluster.run("bmod", "-J", "new", *words, job, code=255).stderr
    assert cluster.out("bjobs", "-l", job) == before


def test_a_switched_job_counts_in_its_new_queue(cluster):
    cluster.up({"lsb.queues": queue("normal", QJOB_LIMIT=1) + queue("wide", RUNLIMIT=7) +
                queue("far", HOSTS="host2")}, hosts=2)
    first, second = cluster.hold_slots("-m", "host1"), cluster.hold_slots()
    cluster.wait_states({first: "RUN", second: "PEND"})

    assert "not used by the queue" in cluster.run("bswitch", "far", first, code=255).stderr
    assert cluster.out("bswitch", "wide", first) == f"Job <{first}> is switched to queue <wide>\n"

    cluster.wait_states({second: "RUN"})
    cluster.crash_and_restart()
    assert cluster.records("queue runtimelimit", first) == [
        {"QUEUE": "wide", "RUNTIMELIMIT": "7.0"}]
    cluster.run("bswitch", "-q", "normal", "wide", 0)
    assert cluster.field(second, "queue") == "wide"


def test_users_reorder_their_own_jobs_and_administrators_everyones(site):
    site.up(slots=1).run("badmin", "hclose")
    one, two, three, four, five = [site.hold_slots(**as_user(name))
                                   for name in ["bin", "daemon", "bin", "daemon", "bin"]]

    assert site.out("btop", five, **as_user("bin")) == (
        f"Job <{five}> has been moved to position 1 from top.\n")
    assert "permission denied" in site.run("bbot", two, code=255, **as_user("bin")).stderr
    site.run("bbot", two, 2)
    site.crash_and_restart()

    assert site.order_of_starts([one, two, three, four, five]) == [five, one, four, two, three]


def test_a_running_job_is_requeued_under_its_id(cluster):
    job = cluster.up().submit(f"echo $LSB_JOBID >> runs; {WAIT_FOR_GO}")
    cluster.wait_lines("runs", 1)

    assert cluster.out("brequeue", job) == f"Job <{job}> is being requeued\n"
    assert cluster.wait_lines("runs", 2) == [str(job)] * 2
    cluster.run("brequeue", "-H", job)

    cluster.wait_states({job: "PSUSP"})
    assert "not started" in cluster.run("brequeue", job, code=255).stderr


def test_a_failed_job_runs_again_and_frees_those_that_depend_on_it(cluster):
    job = cluster.up().submit("echo ran >> runs; [ -e go ]")
    follower = cluster.submit("-w", f"done({job})", "true")
    assert cluster.finish(job) == "EXIT" and "dependency-never" in cluster.why(follower)
    (cluster.work / "go").touch()

    assert "already finished" in cluster.run("brequeue", "-d", job, code=255).stderr
    cluster.run("brequeue", "-e", job)

    assert (cluster.finish(follower), cluster.finish(job)) == ("DONE", "DONE")
    assert len(cluster.wait_lines("runs", 2)) == 2


def test_some_of_the_elements_that_were_killed_together_come_back(cluster):
    job = cluster.up().submit("-H", "-J", "a[1-6]", "echo $LSB_JOBINDEX >> runs")
    cluster.run("bkill", job)

    cluster.run("brequeue", "-e", "-H", f"{job}[2,4-5]")
    cluster.crash_and_restart()
    cluster.run("bresume", job)

    cluster.run("bwait", "-w", f"ended({job})")
    assert sorted(cluster.wait_lines("runs", 3)) == ["2", "4", "5"]
    assert {each["JOBINDEX"]: each["STAT"] for each in cluster.records("jobindex stat", job)} == {
        "1": "EXIT", "2": "DONE", "3": "EXIT", "4": "DONE", "5": "DONE", "6": "EXIT"}


def test_a_forced_job_starts_past_every_limit_and_can_be_shielded(cluster):
    cluster.up({"lsb.queues": queue("normal", QJOB_LIMIT=3) +
                queue("urgent", PRIORITY=9, PREEMPTION="PREEMPTIVE")}, slots=2, hosts=2)
    first = cluster.hold_slots("-n", 2, "-m", "host1")
    forced = cluster.submit("-n", 3, "-w", f"done({first})",
                            "echo $LSB_MCPU_HOSTS > where; exec sleep 3600")

    assert cluster.out("brun", "-f", "-m", "host2 host1", forced) == (
        f"Job <{forced}> is being forced to run.\n")

    assert cluster.wait_file("where") == "host2 2 host1 1\n"
    cluster.crash_and_restart()
    assert "forced to run" in cluster.why(cluster.submit("-q", "urgent", "-m", "host2", "true"))[
        "spared"]
    assert "already started" in cluster.run("brun", "-m", "host1", forced, code=255).stderr


def test_a_posted_word_releases_a_job(cluster):
    job = cluster.up().hold_slots()
    follower = cluster.submit("-w", f'external({job}, "ready")', "true")

    cluster.run("bpost", "-d", "busy with step 1", job)
    assert "dependency" in cluster.why(follower)
    cluster.run("bpost", "-d", "ready for step 2", job)

    assert cluster.finish(follower) == "DONE"
    assert cluster.out("bread", job).endswith(" ready for step 2\n")


@pytest.mark.enforces("lsb.queues:ADMINISTRATORS")
def test_a_queues_administrator_has_a_say_only_there_and_runs_nothing_as_others(site):
    site.up({"lsb.queues": queue("normal", ADMINISTRATORS="bin") + queue("other")})
    own, other = [site.submit("-H", "-q", name, input="true", **as_user("daemon"))
                  for name in ["normal", "other"]]
    keeper = as_user("bin")

    site.run("bmod", "-W", 9, own, **keeper)
    site.run("badmin", "qinact", "normal", **keeper)

    for words in [["bmod", "-Z", "id", own], ["bmod", "-o", "/tmp/x", own], ["bkill", other],
                  ["bmod", "-cwd", "/", own], ["bmod", "-W", 9, other], ["badmin", "hclose"],
                  ["badmin", "qclose", "normal", "other"], ["badmin", "qclose", "all"],
                  ["brun", "-m", "host1", own], ["bswitch", "normal", other]]:
        assert "permission denied" in site.run(*words, code=255, **keeper).stderr, words
    assert "true" in site.out("bjobs", "-o", "command", own, **as_user("daemon"))
    site.run("bkill", own, **keeper)
    assert "TERM_ADMIN" in site.out("bjobs", "-UF", own)


def test_nobody_else_can_change_a_job(site):
    site.up({"lsb.params": params(MAX_USER_PRIORITY=9),
             "lsf.cluster.test": table("ClusterAdmins", "ADMINISTRATORS = sys")})
    waiting = site.submit("-H", "true", **as_user("daemon"))
    failed = site.submit("false", **as_user("daemon"))
    site.finish(failed)

    for words in [["bmod", "-sp", 1, waiting], ["bswitch", "normal", waiting], ["btop", waiting],
                  ["bpost", "-d", "x", waiting], ["brequeue", "-e", failed]]:
        assert "permission denied" in site.run(*words, code=255, **as_user("bin")).stderr, words
        site.run(*words, **as_user("sys"))


def test_a_value_written_against_its_option_is_no_reset_and_a_reset_is_no_value(cluster):
    job = cluster.up().submit("-H", "-oo", "out", "-eo", "err", "true")

    cluster.run("bmod", "-Jname", "-Pnew", "-oon", "-eon", job)

    for option in ["-Zn", "-qn", "-isn"]:
        assert f"{option}: This option is not" in cluster.run("bmod", option, job, code=255).stderr
    assert "array does not exist" in cluster.run("bmod", "-J", "%2", job, code=255).stderr
    assert cluster.records("name project output_file error_file command", job) == [
        {"JOB_NAME": "name", "PROJ_NAME": "new", "OUTPUT_FILE": "", "ERROR_FILE": "",
         "COMMAND": "true"}]


def test_a_class_that_took_a_job_in_lets_it_go_and_one_asked_for_does_not(cluster):
    cluster.up({"lsb.queues": queue("normal") + queue("other"),
                "lsb.serviceclasses": table("ServiceClass", "NAME = gold", "GOALS = [GUARANTEE]",
                                            "ACCESS_CONTROL = QUEUES[normal]", "AUTO_ATTACH = Y")})
    taken, asking = cluster.submit("-H", "true"), cluster.submit("-H", "-sla", "gold", "true")

    for words, service_class in [(["bmod", "-W", 5], "gold"), (["bswitch", "other"], ""),
                                 (["bswitch", "normal"], "gold"), (["bmod", "-q", "other"], "")]:
        cluster.run(*words, taken)
        assert cluster.field(taken, "sla") == service_class, words
    assert "service class" in cluster.run("bswitch", "other", asking, code=255).stderr


def test_each_element_has_its_own_messages(cluster):
    job = cluster.up().submit("-H", "-J", "a[2-6:2]", 'bpost -d "at $LSB_JOBINDEX" $LSB_BATCH_JID')
    follower = cluster.submit("-w", f'external({job}, "at")', "true")
    cluster.run("bpost", "-d", "for all", job)

    cluster.run("bresume", f"{job}[2,4]")
    cluster.wait_states({f"{job}[2]": "DONE", f"{job}[4]": "DONE"})

    assert [cluster.out("bread", f"{job}{index}").split()[-2:]
            for index in ["[2]", "[4]", "[6]", ""]] == [
        ["at", "2"], ["at", "4"], ["for", "all"], ["for", "all"]]
    assert "dependency" in cluster.why(follower)
    assert "No matching job" in cluster.run("bpost", "-d", "x", f"{job}[3]", code=255).stderr
    assert "whole job" in cluster.refusal("-w", f'external({job}[2], "at")')


@pytest.mark.parametrize("restarts", [False, True])
def test_a_requeued_pipeline_runs_in_its_order(cluster, restarts):
    first = cluster.up().submit("-J", "first", "true")
    second = cluster.submit("-w", "first", f"[ -e mended ] || exit 1; {WAIT_FOR_GO}")
    third = cluster.submit("-w", f"done(first) && done({second})", "-ti", "true")
    assert cluster.finish(third) == "EXIT"
    cluster.submit("-J", "first", "-H", "true")
    (cluster.work / "mended").touch()

    cluster.run("brequeue", "-e", third, second)
    if restarts:
        cluster.crash_and_restart()

    cluster.wait_states({first: "DONE", second: "RUN", third: "PEND"})
    assert "dependency" in cluster.why(third)
    (cluster.work / "go").touch()
    assert cluster.finish(third) == "DONE"


def test_only_bkill_must_be_told_which_job(cluster):
    first, second = cluster.up().hold_slots(), cluster.hold_slots()
    cluster.wait_states({first: "RUN", second: "RUN"})

    assert "must be specified" in cluster.run("bkill", "-s", "STOP", code=255).stderr
    assert cluster.out("brequeue", "-H") == f"Job <{second}> is being requeued\n"
    cluster.wait_states({second: "PSUSP"})
    cluster.run("bresume")
    cluster.wait_states({second: "RUN"})
    cluster.run("bstop", "-a")

    assert cluster.states(first, second) == ["USUSP", "USUSP"]


def test_an_array_is_renamed_with_its_own_list_however_that_is_written(cluster):
    job = cluster.up().hold_slots("-J", "a[1-4]%1")
    single = cluster.submit("-H", "true")
    wait_for(lambda: cluster.states(job).count("RUN") == 1, "one element to run")
    cluster.run("bmod", "-P", "apart", f"{job}[4]")

    for given, name, running in [("q[1-4]%2", "q", 2), ("r[4,1-3:2,2]", "r", 2),
                                 ("[1-4]%3", "r", 3), ("s[1-4]%0", "s", 4)]:
        cluster.run("bmod", "-J", given, job)
        assert cluster.states(job).count("RUN") == running, given
        assert [cluster.field(f"{job}[{i}]", "name") for i in (1, 4)] == [
            f"{name}[1]", f"{name}[4]"]
    for given, target in [("q[1-3]", job), ("q[2-5]", job), ("q[1]", single)]:
        assert "cannot change" in cluster.run("bmod", "-J", given, target, code=255).stderr


def test_spooled_input_cannot_be_reset(cluster):
    spooled = cluster.up().submit("-H", "-is", "/dev/null", "true")
    plain = cluster.submit("-H", "-i", "missing", "true")

    assert cluster.run("bmod", "-in", spooled, code=255).stderr == (
        "-in cannot be used on a job whose input is spooled. Job not modified.\n")
    cluster.run("bmod", "-in", plain)
    cluster.run("bresume", plain)
    assert cluster.finish(plain) == "DONE"
