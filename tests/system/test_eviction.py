"""Preemption that ends its victim: by requeueing, by killing, and to reclaim a loan."""

import re

from harness import params, queue, wait_for

COUNTED = "echo attempt; echo start >> starts; [ -e enough ] || exec sleep 3600"
SLOW_TO_LEAVE = ("trap 'echo told > told' INT TERM; echo start >> starts; "
                 "until [ -e leave ]; do sleep 0.02 & wait; done; echo left >> starts; exit 9")


def up_with_victims(cluster, **keys):
    return cluster.up({
        "lsb.queues": queue("normal", **keys) + queue("high", PRIORITY=9, PREEMPTION="PREEMPTIVE"),
        "lsb.params": params(JOB_TERMINATE_INTERVAL=3600)}, slots=1)


def evict_slowly(cluster):
    """Returns a victim that has been told to end and has not, and its preemptor."""
    victim = up_with_victims(cluster, PREEMPT_ACTION="REQUEUE").submit(SLOW_TO_LEAVE)
    cluster.wait_file("starts")
    preemptor = cluster.submit("-q", "high", "echo preemptor >> starts")
    cluster.wait_file("told")
    return victim, preemptor


def test_a_requeued_job_starts_again_and_keeps_its_history_and_output(cluster):
    victim = up_with_victims(cluster, PREEMPT_ACTION="REQUEUE").submit(COUNTED)
    cluster.wait_file("starts")
    preemptor = cluster.hold_slots("-q", "high")
    cluster.wait_states({victim: "PEND", preemptor: "RUN"})

    (cluster.work / "enough").touch()
    cluster.run("bkill", preemptor)

    assert cluster.finish(victim) == "DONE"
    assert cluster.wait_file("starts") == "start\nstart\n"
    assert cluster.out("bpeek", victim).splitlines().count("attempt") == 2
    history = cluster.out("bhist", "-UF", victim)
    assert re.findall(r":\d\d: (\w+)", history) == [
        "Submitted", "Dispatched", "Starting", "Terminating", "Pending", "Dispatched", "Starting",
        "Running", "Done"]
    assert f"Terminating: Job was preempted by job <{preemptor}>;" in history


def test_a_requeued_victim_says_who_took_its_place_until_it_runs_again(cluster):
    victim = up_with_victims(cluster, PREEMPT_ACTION="REQUEUE").submit(COUNTED)
    cluster.wait_file("starts")
    preemptor = cluster.hold_slots("-q", "high")
    cluster.wait_states({victim: "PEND", preemptor: "RUN"})

    assert re.fullmatch(f"it was preempted by job {preemptor} at .*, and will start afresh",
                        cluster.why(victim)["requeued"])
    cluster.run("bkill", preemptor)
    cluster.wait_states({victim: "RUN"})
    assert list(cluster.why(victim)) == ["running"]


def test_a_killed_victim_says_who_took_its_place(cluster):
    victim = up_with_victims(cluster, PREEMPT_ACTION="KILL").submit("-o", "out", COUNTED)
    cluster.wait_file("starts")

    preemptor = cluster.hold_slots("-q", "high")

    assert cluster.finish(victim) == "EXIT"
    assert "\nTERM_PREEMPT: job killed after preemption.\n" in cluster.wait_file("out")
    assert cluster.why(victim)["ended"].startswith(f"it was preempted by job {preemptor}, and")


def test_a_preemptor_waits_for_its_victim_to_go_even_through_a_crash(cluster):
    victim, preemptor = evict_slowly(cluster)

    cluster.crash_and_restart()

    assert cluster.why(victim) == {"evicted": f"it is being ended to make room for job {preemptor}"}
    assert "awaiting-room" in cluster.why(preemptor)
    (cluster.work / "leave").touch()
    assert cluster.finish(victim) == "EXIT"
    assert cluster.wait_file("starts").split() == ["start", "left", "preemptor", "start", "left"]


def test_a_victim_that_its_owner_kills_is_not_requeued(cluster):
    victim, preemptor = evict_slowly(cluster)

    cluster.run("bkill", victim)
    (cluster.work / "leave").touch()

    cluster.wait_states({victim: "EXIT", preemptor: "DONE"})
    assert cluster.wait_file("starts").split() == ["start", "left", "preemptor"]
    assert cluster.field(victim, "exit_reason").startswith("TERM_OWNER")


def test_the_count_of_preemptions_survives_a_crash(cluster):
    victim = up_with_victims(cluster, PREEMPT_ACTION="REQUEUE", MAX_JOB_PREEMPT=1).submit(COUNTED)
    cluster.wait_file("starts")
    first = cluster.hold_slots("-q", "high")
    cluster.wait_states({victim: "PEND", first: "RUN"})
    cluster.crash_and_restart()
    cluster.run("bkill", first)
    cluster.wait_states({victim: "RUN"})
    cluster.crash_and_restart()

    second = cluster.hold_slots("-q", "high")

    cluster.wait_reason(second, "spared")
    assert cluster.states(victim, second) == ["RUN", "PEND"]


def test_a_queue_takes_back_only_what_it_lent(cluster):
    cluster.up({"lsb.queues": queue("normal", QUEUE_WEIGHT=1)
                + queue("lender", QUEUE_WEIGHT=1, RECLAIM="Y")})
    borrowers = cluster.hold_slots("-J", "a[1-4]")
    assert cluster.states(borrowers) == ["RUN"] * 4

    lenders = cluster.hold_slots("-q", "lender", "-J", "b[1-3]")

    wait_for(lambda: sorted(cluster.states(borrowers)) == ["PEND", "PEND", "RUN", "RUN"],
             lambda: f"half to be requeued: {cluster.states(borrowers)}")
    assert cluster.states(lenders) == ["RUN", "RUN", "PEND"]


def test_a_parent_caps_its_children_and_takes_no_jobs(cluster):
    cluster.up({"lsb.queues": queue("top", CAPACITY=2) + queue("normal", PARENT_QUEUE="top")
                + queue("other", PARENT_QUEUE="top")})
    jobs = [cluster.hold_slots("-q", name) for name in ("normal", "other", "normal")]

    assert cluster.states(*jobs) == ["RUN", "RUN", "PEND"]
    assert cluster.why(jobs[2]) == {
        "quota": "needs 1 slot; the quota of top allows 2 slots, and has 0 slots left"}
    assert cluster.refusal("-q", "top").startswith("top: Queue has child queues")
