"""Borrowing hosts from a provider that works, and giving them back."""

import json
import shutil

import pytest

from clouds import EXAMPLE, MOMENT, Cloud, template
from harness import WAIT_FOR_GO, free_address, queue, wait_for


def host_of(cluster, job):
    return cluster.field(job, "first_host")


@pytest.mark.enforces("lsb.queues:RC_HOSTS", "lsf.conf:LSB_RC_EXTERNAL_HOST_IDLE_TIME",
                      "lsf.conf:LSB_RC_UPDATE_INTERVAL")
def test_hosts_are_borrowed_up_to_the_cap_and_returned_when_idle(cloud):
    cloud.fault("requestMachines", "gate; real")
    cluster = cloud.up(template(most=2, zone=["String", "east"]))
    cluster.run("badmin", "qinact", "normal")
    said = cluster.run("bsub", "-R", "select[cloudy && zone==east]", WAIT_FOR_GO)
    assert not said.stderr
    first, second, third = 1, cluster.submit(WAIT_FOR_GO), cluster.submit(WAIT_FOR_GO)
    cluster.run("badmin", "qact", "normal")

    cluster.wait_reason(second, "cloud-coming")
    assert cluster.why(third)["cloud-cap"].endswith("template small allows 2")
    pending = cluster.out("bjobs", "-p")
    assert pending.count("requested from a resource provider") == 2
    assert pending.count("limit on borrowed hosts has been reached (template small)") == 1
    cloud.open_gate()
    cluster.wait_states({first: "RUN", second: "RUN", third: "PEND"})
    names = cloud.machines()
    assert cloud.states() == dict.fromkeys(names, "serving")
    assert all(cluster.out("bhosts", "-rc").count(name) == 3 for name in names)
    chosen, borrowed = cluster.out("bhosts", "-rc", "-noheader", "-o", "hname").split("\n\n")
    assert set(names) <= set(chosen.split("\n"))
    assert sorted(row.split()[0] for row in borrowed.splitlines()) == sorted(names)
    daemons = [cloud.machine(name).daemon_pid(f"node-{name}") for name in names]
    (cluster.work / "go").touch()

    assert [cluster.finish(job) for job in (first, second, third)] == ["DONE"] * 3
    cloud.expect_no_leak(*daemons)
    assert cloud.calls("requestMachines") == [{
        "template": {"templateId": "small", "machineCount": 2}, "rc_account": "default",
        "userData": {}}]
    assert "local, template small: asked for 2" in cloud.log()
    assert all(f"{name}: returned to local" in cloud.log() for name in names)
    assert "local-" not in cluster.out("bhosts") + cluster.out("pbsnodes", "-a", code=None)
    assert "Invitation" not in cluster.out("sluice", "hosts")
    # New hosts take the places that those had, and the store has none of them.
    assert cluster.finish(cluster.submit("-n", 2, "true")) == "DONE"
    cloud.expect_no_leak()
    cluster.crash_and_restart()
    assert list(cluster.hosts()) == ["host1"]


@pytest.mark.enforces("lsb.queues:RC_ACCOUNT")
def test_a_host_serves_only_the_account_that_it_was_borrowed_for(cloud):
    cluster = cloud.up(template(slots=4), LSB_RC_EXTERNAL_HOST_IDLE_TIME=0, queues=(
        queue("normal") + queue("a", RC_HOSTS="all", RC_ACCOUNT="chips") +
        queue("b", RC_HOSTS="cloudy", RC_ACCOUNT="chips") + queue("c", RC_HOSTS="cloudy")))
    homebound = cluster.submit("true")
    first = cluster.submit("-q", "a", "true")
    cluster.finish(first)

    same, other = (cluster.submit("-q", name, "true") for name in "bc")

    assert cluster.finish(same) == cluster.finish(other) == "DONE"
    assert host_of(cluster, first) == host_of(cluster, same) != host_of(cluster, other)
    assert [call["rc_account"] for call in cloud.calls("requestMachines")] == ["chips", "default"]
    assert cluster.states(homebound) == ["PEND"]


@pytest.mark.enforces("lsf.conf:LSB_RC_EXTERNAL_HOST_MAX_TTL")
def test_an_old_host_is_drained_and_its_job_left_to_finish(cloud):
    cluster = cloud.up(template(most=1, slots=2), LSB_RC_EXTERNAL_HOST_IDLE_TIME=0)
    old = cluster.submit(WAIT_FOR_GO)
    cluster.wait_states({old: "RUN"})
    conf = (cluster.config / "lsf.conf").read_text()
    cluster.reconfigure({"lsf.conf": f"{conf}LSB_RC_EXTERNAL_HOST_MAX_TTL={MOMENT}\n"})

    name = cloud.wait_state("draining")

    cluster.reconfigure({"lsf.conf": conf})
    young = cluster.submit("true")
    cluster.wait_reason(young, "cloud-cap")
    assert "closed_RC" in cluster.out("bhosts", "-w", name)
    (cluster.work / "go").touch()
    assert cluster.finish(old) == cluster.finish(young) == "DONE"
    assert host_of(cluster, young) != name and name not in cloud.machines()


@pytest.mark.enforces("lsf.conf:LSB_RC_QUERY_INTERVAL")
def test_the_first_host_of_a_gang_is_kept_until_the_last_has_come(cloud):
    cloud.boot_with(f'if mkdir {cloud.folder}/first; then join "$@"; else echo "$@" > '
                    f'{cloud.cluster.work}/late; fi')
    cluster = cloud.up(template(most=3, slots=2))
    gang = cluster.submit("-n", 4, "true")
    cloud.wait_state("serving")
    late = cloud.wait_state("coming")
    cloud.wait_polls(2)

    cloud.machine(late).run("sluice", *cluster.wait_file("late").split())

    assert cluster.finish(gang) == "DONE"
    assert cloud.asked() == [("small", 2)]
    assert "Too many processors" in cluster.refusal("-n", 7)


def test_a_host_with_an_images_invitation_runs_nothing_until_it_is_named(cloud):
    cloud.reply("requestMachines", {"requestId": "r1"})
    cloud.reply("getRequestStatus", {"requests": [{"requestId": "r1", "status": "running"}]})
    cloud.reply("getReturnRequests", {"requests": []})
    cluster = cloud.up(LSB_RC_EXTERNAL_HOST_IDLE_TIME=0)
    job = cluster.submit("true")
    cluster.wait_reason(job, "cloud-coming")
    line = cluster.invite("--provider", "local")
    cluster.machine("vm7").run(*line, "--name", "vm7", "--slots", 1)

    assert cloud.states() == {"vm7": "stray"}
    assert cluster.states(job) == ["PEND"]
    cloud.reply("getRequestStatus", {"requests": [{"requestId": "r1", "status": "complete",
                "machines": [{"machineId": "i-7", "name": "VM7.example", "result": "succeed"}]}]})

    assert cluster.finish(job) == "DONE" and host_of(cluster, job) == "vm7"
    assert "i-7" in cloud.status()
    refusal = cluster.run("sluice", "invite", "--provider", "other", code=1).stderr
    assert "no provider of that name" in refusal
    theft = cluster.machine("thief").run(*line, "--name", "host1", code=1).stderr
    assert "host1" in theft and cluster.hosts()["host1"]["role"] == "controller"


def test_the_hosts_of_a_provider_that_is_no_longer_configured_are_returned(cloud):
    cluster = cloud.up(LSB_RC_EXTERNAL_HOST_IDLE_TIME=0)
    job = cluster.submit(WAIT_FOR_GO)
    cluster.wait_states({job: "RUN"})
    cloud.providers.unlink()
    cluster.run("badmin", "reconfig")
    cloud.wait_state("draining")
    cluster.crash_and_restart()

    (cluster.work / "go").touch()

    assert cluster.finish(job) == "DONE"
    cloud.expect_no_leak()
    cloud.wait_status("No provider is configured.")


def test_a_policy_caps_hosts_and_its_files_may_come_from_windows(cloud):
    policy = {"Policies": [{"Name": "thrift", "MaxNumber": "1", "StepValue": "5:10",
                            "Consumer": {"rcAccount": ["all"], "provider": ["local"]}}]}
    path = cloud.providers.with_name("policy_config.json")
    path.write_text(json.dumps(policy, indent=1), encoding="utf-8-sig", newline="\r\n")
    cluster = cloud.up()

    cluster.hold_slots()

    cluster.wait_reason(cluster.hold_slots(), "cloud-cap", "policy thrift allows 1")
    assert "policy_config.json:6: warning: StepValue: unsupported" in cluster.out(
        "sluice", "check", cluster.config)


@pytest.mark.parametrize("name, text, complaint", [
    ("resource_connector/hostProviders.json", '{\n"providers": [,]}', "json:2: error: it is not"),
    ("resource_connector/hostProviders.json", '{"providers": [{"name": "a"}]}', "needs a name, a"),
    ("resource_connector/policy_config.json", '{"Policies": [{"Name": "a",\n"MaxNumber": "x"}]}',
     "json:2: error: MaxNumber: expected a whole number"),
    ("lsb.queues", queue("q", RC_DEMAND_POLICY="THRESHOLD[[1, x]]"), "expected [jobs, minutes]"),
    ("lsb.queues", queue("q", RC_HOSTS="all aws"), "must stand alone"),
    ("lsf.conf", "LSB_RC_QUERY_INTERVAL=0\n", "expected a number of seconds")])
def test_mistakes_in_the_files_are_reported(cluster, name, text, complaint):
    Cloud(cluster)
    cluster.configure({name: text})
    assert complaint in cluster.out("sluice", "check", cluster.config, code=None)


def test_the_example_works_as_it_is_shipped(cluster):
    shutil.copytree(EXAMPLE, cluster.config, symlinks=True, dirs_exist_ok=True)
    assert "warning" not in cluster.out("sluice", "check", cluster.config)
    cluster.up(slots=0)
    job = cluster.submit("true")
    cluster.wait_reason(job, "cloud-failed", "--listen")

    cluster.run("sluice", "up", "--listen", free_address())

    assert cluster.finish(job) == "DONE"
    cluster.reconfigure({"lsf.conf": f"LSB_RC_EXTERNAL_HOST_MAX_TTL={MOMENT}\n"})
    wait_for(lambda: "No host" in cluster.out("bhosts", "-rconly"), "the host's return")
