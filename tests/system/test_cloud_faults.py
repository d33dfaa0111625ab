"""Providers that fail, hosts that never come or vanish, and controllers that crash."""

import pytest

from clouds import template
from harness import WAIT_FOR_GO, wait_for, wait_gone

RECORDS_ITS_RUNS = f"echo $$ >> runs$LSB_JOBID; {WAIT_FOR_GO}"


def runs(cluster, job):
    return list(map(int, cluster.wait_file(f"runs{job}").split()))


def shorten_arrival(cluster):
    """Returns the text that undoes it: a host that does boot must have time on a busy machine."""
    conf = (cluster.config / "lsf.conf").read_text()
    cluster.reconfigure({"lsf.conf": f"{conf}SLUICE_RC_ARRIVAL_TIME=0.001\n"})
    return {"lsf.conf": conf}


@pytest.mark.enforces("lsf.conf:SLUICE_RC_ARRIVAL_TIME")
def test_a_host_that_never_arrives_is_returned_and_another_asked_for(cloud):
    cloud.boot_with("true")
    cloud.fault("requestReturnMachines", "gate; real")
    cluster = cloud.up(template(most=1))
    job = cluster.submit("true")
    ghost = cloud.wait_state("coming")
    cloud.mend("requestMachines")

    usual = shorten_arrival(cluster)

    cluster.wait_reason(job, "cloud-failed", "did not arrive in time")
    cluster.reconfigure(usual)
    cloud.open_gate()
    assert cluster.finish(job) == "DONE"
    cloud.expect_no_leak()
    assert f"{ghost}: returned to local" in cloud.log()
    assert cloud.asked() == [("small", 1)] * 2


def test_a_machine_that_is_named_too_late_is_returned(cloud):
    cloud.boot_with("true")
    cloud.reply("getAvailableMachines", {"machines": []})
    cloud.fault("getRequestStatus", "gate; real")
    cluster = cloud.up()
    job = cluster.submit("true")
    wait_for(lambda: cloud.calls("getRequestStatus"), "the question")
    cluster.run("bkill", job)
    usual = shorten_arrival(cluster)
    cloud.wait_status("is overdue")
    cluster.reconfigure(usual)

    cloud.open_gate()

    cloud.expect_no_leak()
    assert "it came too late" in cloud.log()


@pytest.mark.parametrize("noticed_by", ["provider", "silence"])
def test_a_host_that_vanishes_loses_no_job_and_starts_none_twice(cloud, noticed_by):
    if noticed_by == "silence":
        cloud.reply("getReturnRequests", {"requests": []})
    cluster = cloud.up(template(most=1, slots=2),
                       settings={"LOST_HOST_GRACE": 1 if noticed_by == "silence" else 300})
    again, once = cluster.submit("-r", RECORDS_ITS_RUNS), cluster.submit(RECORDS_ITS_RUNS)
    first_runs = runs(cluster, again) + runs(cluster, once)
    (name,) = cloud.machines()

    cloud.machine(name).crash(f"node-{name}")

    assert cluster.finish(once) == "EXIT"
    assert name in cluster.out("sluice", "why", once)
    cluster.wait_lines(f"runs{again}", 2)
    (cluster.work / "go").touch()
    assert cluster.finish(again) == "DONE"
    cloud.expect_no_leak(*first_runs)
    assert [len(runs(cluster, job)) for job in (once, again)] == [1, 2]
    assert {"provider": "has reclaimed it", "silence": "has vanished"}[noticed_by] in cloud.log()


def test_a_job_may_finish_within_the_notice_of_a_reclaim(cloud):
    cluster = cloud.up()
    job = cluster.submit(RECORDS_ITS_RUNS)
    runs(cluster, job)
    name = cloud.wait_state("serving")

    cloud.reply("getReturnRequests", {"requests": [{"machine": name, "gracePeriod": 3600}]})

    cloud.wait_state("draining")
    (cluster.work / "go").touch()
    assert cluster.finish(job) == "DONE"
    cloud.expect_no_leak()


@pytest.mark.parametrize("script, fault", [
    ("requestMachines", "gate; real"), ("requestMachines", "real; gate"),
    ("getRequestStatus", "gate; real"), ("requestReturnMachines", "gate; real")])
def test_a_controller_that_crashes_in_a_script_neither_asks_twice_nor_leaks(cloud, script, fault):
    cloud.fault(script, fault)
    cluster = cloud.up()
    job = cluster.submit("echo $$ >> runs1")
    wait_for(lambda: cloud.calls(script), script)
    if fault.startswith("real"):
        wait_for(lambda: list(cloud.data.glob("requests/*")), "the machine")

    cluster.crash_and_restart()

    cloud.open_gate()
    assert cluster.finish(job) == "DONE"
    cloud.expect_no_leak()
    assert cloud.asked() == [("small", 1)]
    assert len(runs(cluster, job)) == 1


def test_a_job_on_a_borrowed_host_runs_on_through_restarts(cloud):
    cluster = cloud.up(template(slots=2))
    job = cluster.submit(RECORDS_ITS_RUNS)
    runs(cluster, job)

    cluster.crash_and_restart()
    cluster.run("badmin", "mbdrestart")

    assert cluster.finish(cluster.submit("-R", "select[cloudy]", "true")) == "DONE"
    (cluster.work / "go").touch()
    assert cluster.finish(job) == "DONE"
    cloud.expect_no_leak()
    assert cloud.asked() == [("small", 1)]


def test_a_standby_repeats_no_request_and_returns_what_it_brought(postgres, cloud):
    cloud.fault("requestMachines", "gate; real")
    cloud.configure()
    first = cloud.cluster.share_store(postgres.url, "first", slots=0)
    second = first.machine("second").share_store(postgres.url, "second", slots=0)
    job = first.submit("echo $$ >> runs1")
    wait_for(cloud.asked, "the request")
    cloud.mend("requestMachines")

    first.run("sluice", "down")

    cloud.cluster = second
    assert second.finish(job) == "DONE"
    assert "it has not run on this host" in cloud.log()
    cloud.open_gate()
    wait_for(lambda: "no request accounts for it" in cloud.log(), cloud.log)
    wait_for(lambda: not cloud.machines() and not cloud.states(), cloud.status)
    assert len(runs(second, job)) == 1


@pytest.mark.parametrize("has_listing", [True, False])
def test_a_machine_whose_request_was_never_answered_is_returned(cloud, has_listing):
    cloud.fault("requestMachines", "real > /dev/null; gate; echo lost; exit 1")
    cloud.fault("requestReturnMachines", "sleep 0.1; real")  # Longer than a short arrival time.
    if not has_listing:
        (cloud.folder / "scripts/getAvailableMachines.sh").unlink()
    cluster = cloud.up()
    job = cluster.submit("true")
    name = cloud.wait_state("stray")
    daemon = cloud.machine(name).daemon_pid(f"node-{name}")
    assert cluster.states(job) == ["PEND"]
    cluster.run("bkill", job)

    cloud.open_gate()

    if has_listing:
        cluster.run("badmin", "reconfig")  # Which has everything asked about at once.
    else:
        shorten_arrival(cluster)
    cloud.expect_no_leak(daemon)
    assert f"{name}: giving it back to local: no request accounts for it" in cloud.log()


def test_a_failing_template_gives_way_to_the_next(cloud):
    cloud.fault("requestMachines", 'grep -q spot "$input" && echo none left && exit 1; real')
    cluster = cloud.up(template("dear"), template("spot", priority=9))

    assert cluster.finish(cluster.submit("true")) == "DONE"

    assert cloud.asked()[0] == ("spot", 1) and cloud.asked()[-1] == ("dear", 1)
    assert "it exited with 1: none left" in cloud.status()


def test_a_return_is_tried_until_it_works_or_is_forgotten(cloud):
    cloud.reply("getAvailableMachines", {"machines": []})
    cloud.fault("requestReturnMachines", """echo '{"message": "throttled"}'; exit 1""")
    cluster = cloud.up()
    cluster.finish(cluster.submit("-n", 2, "true"))
    wait_for(lambda: cloud.status().count("it exited with 1: throttled") == 2, cloud.status)
    forgotten, kept = cloud.machines()
    daemon = cloud.machine(forgotten).daemon_pid(f"node-{forgotten}")

    cluster.run("badmin", "rc", "forget", forgotten)

    wait_gone(daemon)
    assert cloud.states() == {kept: "returning"}
    cloud.mend("requestReturnMachines")
    wait_for(lambda: not cloud.states(), cloud.status)
    assert kept not in cloud.machines()
    assert "being returned" in cluster.run("badmin", "rc", "forget", "host1", code=255).stderr


@pytest.mark.parametrize("script, fault, complaint", [
    ("getAvailableTemplates", "echo Welcome", "its reply is not JSON"),
    ("getAvailableTemplates", """echo '{"templates": 5}'""", '"templates" is not a list'),
    ("requestMachines", "echo no quota >&2; exit 1", "it exited with 1: no quota"),
    ("requestMachines", "exec yes", "it printed over 8 MB"),
    ("getRequestStatus", "real | sed s/complete/fine/", '"status": expected')])
def test_a_wrong_reply_is_explained_and_the_job_kept(cloud, script, fault, complaint):
    cloud.fault(script, fault)
    cluster = cloud.up()

    job = cluster.submit("true")

    wait_for(lambda: complaint in cluster.out("bjobs", "-p"), lambda: cluster.out("bjobs", "-p"))
    assert f"{script}.sh: " in cluster.out("sluice", "why", job)
    assert complaint in cloud.status()
    assert complaint in cluster.log()
    cloud.mend(script)
    assert cluster.finish(job) == "DONE"


@pytest.mark.enforces("lsf.conf:SLUICE_RC_SCRIPT_TIMEOUT")
def test_a_script_that_hangs_is_killed_with_its_children(cloud):
    cloud.fault("getAvailableTemplates", f"gate & echo $! >> {cloud.cluster.work}/child; wait")
    cluster = cloud.up(SLUICE_RC_SCRIPT_TIMEOUT=0.5)

    job = cluster.submit("true")

    cluster.wait_reason(job, "cloud-failed", "it did not end within 0.5 s")
    child = int(cluster.wait_file("child").split()[0])
    wait_gone(child)


def test_a_script_gets_lsfs_variables_and_none_of_the_controllers_secrets(cloud):
    cloud.cluster.env["SECRET"] = "x"
    cloud.fault("getAvailableTemplates", f"env > env.new; mv env.new {cloud.cluster.work}/env")
    cluster = cloud.up()

    seen = dict(line.split("=", 1) for line in cluster.wait_file("env").splitlines())

    assert (seen["PROVIDER_NAME"], seen["PRO_CONF_DIR"]) == ("local", str(cloud.folder))
    assert seen["PRO_LSF_LOGDIR"] == str(cluster.home / "log")
    assert not seen["SLUICE_JOIN_TOKEN"] and not {"SECRET", "SLUICE_HOME"} & set(seen)
