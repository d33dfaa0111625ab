"""Reservations, backfill, and the start times that users are told."""

import time

from harness import queue, table

EASY = {"lsb.queues": queue("normal", RESERVATION_DEPTH=1, BACKFILL="Y")}


def prospect(cluster, job, code):
    (found,) = [each for each in cluster.account(job)["prospects"] if each["code"] == code]
    return found


def test_only_jobs_that_end_in_time_use_reserved_slots(cluster):
    first = cluster.up(EASY).hold_slots("-n", 2, "-W", 60)
    wide = cluster.hold_slots("-n", 4, "-W", 60)
    assert cluster.out("bhosts").split()[-1] == "2"
    assert cluster.out("bqueues", "-w").split()[-2] == "4"

    long, unlimited, short, estimated = jobs = [
        cluster.hold_slots(*words) for words in (["-W", 61], [], ["-W", 30], ["-We", 30])]

    assert cluster.states(wide, *jobs) == ["PEND", "PEND", "PEND", "RUN", "RUN"]
    assert cluster.field(estimated, "ertime") == "1800"
    cluster.run("bkill", short, estimated)
    cluster.wait_states({short: "EXIT", estimated: "EXIT", long: "PEND"})
    assert f"is reserved for job {wide} from " in cluster.why(long)["reserved"]
    cluster.crash_and_restart()
    cluster.run("bkill", first)
    cluster.wait_states({wide: "RUN", long: "PEND", unlimited: "PEND"})


def test_a_waiting_job_is_told_when_it_can_start(cluster):
    cluster.up({"lsb.queues": EASY["lsb.queues"] + queue("plain")}, slots=1)
    before = int(time.time())
    cluster.hold_slots("-W", 60)
    planned = cluster.hold_slots("-W", 30)
    behind = cluster.hold_slots("-q", "plain", "-W", 30)

    start = prospect(cluster, planned, "planned")["time"]
    assert before + 3600 <= start <= time.time() + 3600
    assert abs(prospect(cluster, behind, "earliest-start")["time"] - (start + 1800)) <= 60
    assert cluster.field(planned, "estart_time") == time.strftime(
        "%b %e %H:%M", time.localtime(start))
    assert "\nIts prospects:\n" in cluster.out("sluice", "why", planned)
    assert "\n room is reserved for it" in cluster.out("bjobs", "-l", planned)
    assert "PROSPECTS" not in cluster.out("bjobs", "-l") + cluster.out("bjobs", "-p", planned)


def test_an_advance_reservation_admits_only_its_queue(cluster):
    cluster.up({"lsb.queues": queue("normal") + queue("course"),
                "lsb.resources": table("Reservation", "NAME = class", "QUEUES = course")})

    outsider, insider = cluster.hold_slots(), cluster.hold_slots("-q", "course")

    assert cluster.states(outsider, insider) == ["PEND", "RUN"]
    assert "is kept for reservation class" in cluster.why(outsider)["advance-reserved"]
