"""sluice why: a job's place in line, and what would start it. Each remedy's command is run."""

import pytest

from harness import params, queue, table

LICENCES = {"lsf.shared": table("Resource", "RESOURCENAME TYPE", "lic Numeric"),
            "lsf.cluster.sluice": table("ResourceMap", "RESOURCENAME LOCATION", "lic (5@[all])")}


def remedies(cluster, job):
    return [remedy["text"] for remedy in cluster.account(job)["remedies"]]


def follow_first_remedy(cluster, job):
    cluster.run("sh", "-c", cluster.account(job)["remedies"][0]["command"])
    cluster.wait_states({job: "RUN"})


@pytest.mark.parametrize("blocker, asked, wanted", [
    (["-R", "rusage[mem=20G]"], ["-R", "select[ncpus>0] rusage[mem=16G]"], "with mem=12G"),
    (["-R", "rusage[mem=31G]"], ["-n", 2, "-R", "rusage[mem=2G/task] span[hosts=1]"],
     "with mem=512M"),
    (["-R", "rusage[lic=3]"], ["-R", "rusage[lic=4:mem=1G]"], "with lic=2"),
    (["-gpu", "num=3"], ["-gpu", "num=2"], "with ngpus_physical=1"),
    (["-n", 1], ["-n", 4], "with 3 slots"),
    (["-n", 2], ["-R", "3*{select[ncpus>0]}"], "with 2 slots"),
    (["-n", 1], ["-x"], "sharing its hosts with other jobs"),
    (["-n", 1], ["-R", "select[maxmem>64G]"], "without its selection of hosts"),
    (["-n", 2, "-R", "rusage[mem=30G]"], ["-n", 3, "-R", "rusage[mem=3G]"],
     "with mem=2G and with 2 slots"),
])
def test_the_smallest_change_starts_the_job(cluster, blocker, asked, wanted):
    cluster.up({"lsb.queues": queue("normal", EXCLUSIVE="Y"), **LICENCES,
                "lsf.conf": "LSF_UNIT_FOR_LIMITS=GB\n"}, mem="32G", words=["--gpus", 4])
    cluster.hold_slots(*blocker)
    job = cluster.hold_slots(*asked)
    assert remedies(cluster, job) == [wanted]
    follow_first_remedy(cluster, job)


def test_other_hosts_and_layouts(cluster):
    cluster.up(hosts=3, slots=2)
    for host in (1, 2, 3):
        cluster.hold_slots("-m", f"host{host}")
    cluster.run("badmin", "hclose", "host3")
    named = cluster.hold_slots("-n", 2, "-m", "host1")
    assert remedies(cluster, named) == ["with 1 slot", "without its list of hosts"]
    packed = cluster.hold_slots("-n", 2, "-R", "span[hosts=1]")
    assert cluster.account(packed)["hosts"] == {"total": 3, "removed": [
        {"code": "shortage", "resource": "slots", "hosts": 2}, {"code": "host-closed", "hosts": 1}]}
    assert cluster.out("sluice", "why", packed).endswith(
        "Its prospects:\n"
        "  it is number 2 of 2 in the line of queue normal, whose priority is 30\n"
        "  no start can be foreseen: nothing that is in its way has a known end\n"
        "Of 3 hosts, these constraints removed:\n"
        "      2  shortage: slots\n"
        "      1  host-closed\n"
        "It would start now:\n"
        "  with 1 slot:  bmod -n 1 5\n"
        "  or with its tasks on any hosts:  bmod -Rn 5\n")


def test_only_queues_that_would_take_and_start_it_are_offered(cluster):
    cluster.up({"lsb.queues": queue("normal", QJOB_LIMIT=1) + queue("short", RUNLIMIT=15)
                + queue("long") + queue("closed") + queue("idle")
                + queue("wide", TASKLIMIT="2 2 4"),
                "lsb.params": params(DEFAULT_QUEUE="normal")})
    cluster.run("badmin", "qclose", "closed")
    cluster.run("badmin", "qinact", "idle")
    cluster.hold_slots()
    job = cluster.hold_slots("-W", 60, "-n", 1)
    assert remedies(cluster, job) == ["in queue long",
                                      "in queue short and with a run limit of 15 min"]
    cluster.run("badmin", "qclose", "long")
    follow_first_remedy(cluster, job)
    assert cluster.account(cluster.hold_slots("-w", "done(1)"))["remedies"] == []


def test_a_shorter_job_would_backfill(cluster):
    cluster.up({"lsb.queues": queue("normal", BACKFILL="Y", SLOT_RESERVE="MAX_RESERVE_TIME[1000]")})
    cluster.hold_slots("-n", 3, "-W", "10:30")
    head = cluster.hold_slots("-n", 4, "-W", 60)
    job = cluster.hold_slots("-W", "24:00")
    assert "planned" in cluster.why(head, "prospects")
    assert remedies(cluster, head) == ["with 1 slot"]
    assert remedies(cluster, job) == ["with a run limit of 10 h"]
    follow_first_remedy(cluster, job)


def test_a_job_that_asks_for_less_keeps_its_turn_among_the_reservations(cluster):
    cluster.up({"lsb.queues": queue("normal", SLOT_RESERVE="MAX_RESERVE_TIME[1000]")})
    cluster.hold_slots("-n", 2, "-W", 60)
    first, second = [cluster.hold_slots("-n", 4, "-W", 60) for _ in range(2)]
    assert all("planned" in cluster.why(job, "prospects") for job in (first, second))
    assert (remedies(cluster, first), remedies(cluster, second)) == (["with 2 slots"], [])
    follow_first_remedy(cluster, first)


def test_a_job_that_asks_for_more_goes_behind_the_other_reservations(cluster):
    cluster.up({"lsb.queues": queue("normal", SLOT_RESERVE="MAX_RESERVE_TIME[1000]")})
    cluster.hold_slots("-n", 4, "-W", 60)
    first, second = cluster.hold_slots("-n", 2, "-W", 1), cluster.hold_slots("-n", 4, "-W", 60)

    def start(job):
        return cluster.account(job)["prospects"][-1]["time"]

    promised = start(second)
    cluster.run("bmod", "-W", "1000:00", first)
    assert start(second) <= promised < start(first)


def test_each_element_has_its_own_place(cluster):
    cluster.up().run("badmin", "hclose")
    job = cluster.hold_slots("-J", "a[1-100]")
    cluster.run("bstop", f"{job}[7]")
    assert cluster.account(f"{job}[50]")["place"] == {"position": 49, "of": 99}


def test_a_job_from_qsub_gets_torques_command(cluster):
    cluster.up({"lsb.queues": queue("normal", QJOB_LIMIT=1) + queue("other")}).hold_slots()
    cluster.run("qsub", "-q", "normal", input="sleep 3600\n")
    assert cluster.account(2)["remedies"][0]["command"] == "qmove other 2"
    follow_first_remedy(cluster, 2)


def test_the_place_in_line_is_the_order_of_starts(cluster):
    cluster.up({"lsb.params": params(MAX_USER_PRIORITY=100)}, slots=1).run("badmin", "hclose")
    jobs = [cluster.hold_slots("-sp", priority) for priority in (10, 90, 50, 90)]
    cluster.hold_slots("-H", "-sp", 100)
    cluster.run("btop", jobs[3])
    places = {job: cluster.account(job)["place"] for job in jobs}
    assert cluster.account(jobs[2])["terms"] == [
        {"name": "queue-priority", "subject": "normal", "value": 30},
        {"name": "job-priority", "value": 50}]
    assert [places[job] for job in cluster.order_of_starts(jobs)] == [
        {"position": position, "of": 4} for position in (1, 2, 3, 4)]
