"""Draining hosts, and the record of what administrators did."""

import time

from harness import ME, as_user, queue, wait_for


def test_a_draining_host_takes_only_jobs_that_end_in_time(cluster):
    cluster.up()
    cluster.run("sluice", "drain", "host1", "--by", "1h30m")
    cluster.crash_and_restart()

    short, long = cluster.hold_slots("-W", 89), cluster.hold_slots("-W", 91)
    endless = cluster.hold_slots()

    cluster.wait_states({short: "RUN", long: "PEND", endless: "PEND"})
    assert "must be empty by" in cluster.why(long)["host-draining"]
    assert "DRAINING" in cluster.out("bhosts", "-l")
    cluster.run("sluice", "drain", "host1", "--cancel")
    cluster.wait_states({long: "RUN", endless: "RUN"})


def test_waiting_for_a_drain_ends_with_the_last_job(cluster):
    cluster.up(hosts=3)
    job = cluster.hold_slots("-m", "host2")
    cluster.wait_states({job: "RUN"})

    waiter = cluster.start("sluice", "drain", "host[1-2]", "--wait")
    cluster.wait_hosts(host1="drained", host2="draining", host3="ok")
    later = cluster.submit("-m", "host1", "-W", 1, "true")

    assert waiter.poll() is None
    cluster.run("bkill", job)
    assert waiter.communicate()[0].endswith("Drained.\n") and waiter.returncode == 0
    assert cluster.states(job, later) == ["EXIT", "PEND"]
    cluster.run("badmin", "hopen", "host1")
    assert cluster.finish(later) == "DONE"


def test_a_drain_with_a_mistake_in_it_changes_nothing(cluster):
    cluster.up()

    for words, code, message in [
            (["host1", "nowhere"], 1, "nowhere: Bad host name"), ([], 2, "Usage"),
            (["host1", "--by", "soon"], 1, "--by takes a time"),
            (["host1", "--by", "5"], 1, "--by takes a time"),
            (["host1", "--by", "2001-01-01T10:00"], 1, "has passed"),
            (["host1", "--by"], 2, "lacks its value")]:
        assert message in cluster.run("sluice", "drain", *words, code=code).stderr

    assert cluster.hosts()["host1"]["state"] == "ok"


def test_a_time_of_day_means_its_next_coming(cluster):
    cluster.up()
    zone = {"TZ": "UTC"}

    for hours in [1, 23]:
        due = time.gmtime(time.time() + hours * 3600)
        cluster.run("sluice", "drain", "host1", "--by", time.strftime("%H:%M", due), env=zone)

        assert time.strftime("by %Y-%m-%d %H:%M:00", due) in cluster.out(
            "sluice", "hosts", env=zone)


def test_each_action_is_recorded_with_who_when_and_what_changed(cluster):
    began_ms = time.time() * 1000 - 1
    cluster.listen({"lsb.queues": queue("a", PRIORITY=1) + queue("b", PRIORITY=1)})
    cluster.run("badmin", "hclose", "-C", "bad \x1b[31mfan", "host1")
    cluster.run("badmin", "qinact", "a")
    cluster.reconfigure({"lsb.queues": queue("a", PRIORITY=1) + queue("b", PRIORITY=7)})
    worker = cluster.enrol("worker")
    worker.run("sluice", "drain", "host1", "--by", "10m")
    cluster.crash_and_restart()

    entries = cluster.audit("hclose", "qinact", "reconfig", "drain")

    assert [(entry["host"], entry["action"], entry["changes"]) for entry in entries] == [
        ("host1", "hclose", ["host1: open -> closed: bad  [31mfan"]),
        ("host1", "qinact", ["a: active -> inactive"]),
        ("host1", "reconfig", ["lsb.queues, Queue b: - PRIORITY = 1",
                               "lsb.queues, Queue b: + PRIORITY = 7"]),
        ("worker", "drain", ["host1: to be empty in 600 s"])]
    assert {entry["user"] for entry in entries} == {ME}
    assert all(began_ms <= entry["time_ms"] <= time.time() * 1000 for entry in entries)
    assert [entry["action"] for entry in cluster.audit("start", "invite", "join")] == [
        "start", "invite", "join", "start"]
    assert "\x1b" not in cluster.out("sluice", "audit")
    wait_for(lambda: cluster.out("sluice", "audit", "--since", "1s") == "", "them to be older")


def test_a_long_record_is_listed_whole(cluster):
    cluster.up()
    cluster.run("sh", "-c", "for i in $(seq 120); do badmin hclose -C $i host1; done")

    assert [entry["changes"][0].split()[-1] for entry in cluster.audit("hclose")] == [
        str(number) for number in range(1, 121)]


def test_acting_on_anothers_job_is_recorded_and_on_ones_own_is_not(site):
    site.up()
    own, others = site.hold_slots(), site.hold_slots(**as_user("daemon"))

    site.run("bkill", own, others)

    assert [entry["changes"] for entry in site.audit("kill")] == [[f"job {others} of daemon"]]
