"""sluice why."""

import json
import re

from confining import holding
from harness import queue

GIB = 2**30


def reasons(cluster, job):
    return [line.strip() for line in cluster.out("sluice", "why", job).splitlines()[1:]]


def test_why_a_job_waits(cluster):
    cluster.up({"lsb.queues": queue("normal") + queue("narrow", QJOB_LIMIT=1) + queue("idle")})
    cluster.run("badmin", "qinact", "idle")
    cluster.hold_slots("-q", "narrow", "-R", "rusage[mem=6G]")
    for words, reason in [
            (["-R", "rusage[mem=3G]"], "memory: needs 3 GB; host1 has 2 GB, job 1 holds 6 GB"),
            (["-R", "rusage[mem=9G]"], "memory: needs 9 GB; host1 has 8 GB in all"),
            (["-n", 4], "needs 4 slots; host1 has 3 slots, job 1 holds 1 slot"),
            (["-R", "maxmem>9G"], "its selection (maxmem>9G) is false on host1"),
            (["-H"], "its owner holds it; bresume or qrls releases it"),
            (["-w", "done(1)"], "its dependency does not hold yet: done(1)"),
            (["-q", "idle"], "an administrator has made queue idle inactive"),
            (["-q", "narrow"],
             "needs 1 slot; queue narrow may hold 1 slot in all, and has 0 slots left")]:
        assert reasons(cluster, cluster.hold_slots(*words))[0] == reason
    account = json.loads(cluster.out("sluice", "why", 2, "--json"))
    for advice in ("prospects", "place", "terms", "hosts", "remedies"):
        del account[advice]
    assert account == {
        "job": "2", "state": "PEND", "queue": "normal", "elements": 1, "other_states": [],
        "reasons": [{
            "code": "shortage", "text": "memory: needs 3 GB; host1 has 2 GB, job 1 holds 6 GB",
            "host": "host1", "hosts": 1, "resource": "mem", "need": 3 * GIB, "have": 2 * GIB,
            "capacity": 8 * GIB, "jobs": [{"job": "1", "amount": 6 * GIB}], "subject": "mem",
            "in_bytes": True}]}


def test_why_a_job_is_suspended(cluster):
    urgent = queue("urgent", PRIORITY=9, PREEMPTION="PREEMPTIVE")
    victim = cluster.up({"lsb.queues": queue("normal", PRIORITY=1) + urgent}, slots=1).hold_slots()
    preemptor = cluster.hold_slots("-q", "urgent")
    cluster.wait_states({victim: "SSUSP", preemptor: "RUN"})
    assert cluster.out("sluice", "why", victim) == (
        "Job 1 is suspended (SSUSP) in queue normal:\n  it was preempted by job 2\n"
        "  to resume: needs 1 slot; host1 has 0 slots, job 2 holds 1 slot\n")
    cluster.run("bstop", preemptor)
    assert reasons(cluster, preemptor) == ["its owner stopped it; bresume resumes it"]


def test_why_a_job_ended(cluster):
    failed = cluster.up().submit("-K", "exit 3", code=3)
    ending, output = reasons(cluster, failed)
    assert ending == "it ended by itself, with exit code 3"
    assert output.startswith(f"its output is kept in {cluster.home}/")
    killed = cluster.submit("-H", "true")
    cluster.run("bkill", "-C", "wrong\ninput \udcd7", killed)
    assert reasons(cluster, killed) == [
        f"it was killed by {cluster.field(killed, 'user')} (wrong input ?)"]


def test_an_array_gets_one_account_for_each_state(cluster):
    job = cluster.up().hold_slots("-J", "a[1-5]%2")
    account = cluster.account(job)
    assert [(each["job"], each["state"], each["elements"])
            for each in (account, *account["other_states"])] == [
        ("1[3]", "PEND", 3), ("1[1]", "RUN", 2)]
    assert reasons(cluster, f"{job}[5]") == ["its array may run only 2 elements at a time"]


def test_bad_arguments(cluster):
    assert "there is no job 9" in cluster.up().run("sluice", "why", 9, code=1).stderr
    for words in ([], ["abc"], ["0"], ["1", "2"]):
        assert "sluice why JOB" in cluster.run("sluice", "why", *words, code=2).stderr


def test_a_job_that_passed_its_memory_limit_is_told_both_amounts(cluster):
    job = cluster.up().submit("-K", "-M", 30, "-o", "out", holding(100), code=None)
    (reason,) = reasons(cluster, job)
    assert re.match(r"it used [\d.]+ MB of memory, and its limit is 30 MB", reason)
    assert "\nTERM_MEMLIMIT: job killed after" in (cluster.work / "out").read_text()
