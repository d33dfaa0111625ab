"""Preemption by maui.cfg's flags."""

import re

import pytest

from harness import PROJECT
from maui import BIN, up
from torque import BATCH, made_queue, qmgr, qsub

EXAMPLE = PROJECT / "examples/torque-site"
FLAGS = "USERCFG[bin] JOBFLAGS=PREEMPTOR PRIORITY=1000\nUSERCFG[DEFAULT] JOBFLAGS=PREEMPTEE\n"


def full(cluster, text, *words, count=4):
    up(cluster, text, queues=BATCH + made_queue("other"))
    jobs = [qsub(cluster, *words) for _ in range(count)]
    cluster.wait_states(dict.fromkeys(jobs, "RUN"))
    return jobs


def test_the_example(site):
    assert re.fullmatch(r"The configuration loads. Settings: \d+ enforced.\n",
                        site.out("sluice", "check", EXAMPLE))
    files = {name: (EXAMPLE / name).read_text().replace("alice", "bin")
             for name in ("maui.cfg", "nodes")}
    qmgr(site.up(files, hosts=2), (EXAMPLE / "queues.qmgr").read_text())
    ordinary = [qsub(site) for _ in range(4)]
    site.wait_states(dict.fromkeys(ordinary, "RUN"))

    urgent = [qsub(site, **BIN) for _ in range(4)]

    site.wait_states(dict(zip(ordinary + urgent, "RUN PEND PEND PEND RUN RUN RUN PEND".split())))
    assert "MAXJOB of USERCFG[bin]" in site.why(urgent[3])["limit"]
    site.run("qdel", *reversed(urgent))
    site.wait_states(dict.fromkeys(ordinary, "RUN"))


@pytest.mark.parametrize("policy, during, after", [
    ("REQUEUE", "PEND", "RUN"), ("SUSPEND", "SSUSP", "RUN"), ("CANCEL", "EXIT", "EXIT")])
def test_just_enough_victims_make_way_in_another_queue(site, policy, during, after):
    jobs = full(site, f"{FLAGS}PREEMPTPOLICY {policy}")

    urgent = site.hold_slots("-q", "other", "-n", 2, **BIN)

    site.wait_states(dict(zip(jobs + [urgent], ["RUN", "RUN", during, during, "RUN"])))
    site.run("qdel", urgent)
    site.wait_states(dict(zip(jobs, ["RUN", "RUN", after, after])))


def test_nobody_is_preempted_in_vain_or_against_r_n(site):
    jobs = full(site, FLAGS, count=3)
    jobs.append(qsub(site, "-r", "n"))
    site.wait_states({jobs[3]: "RUN"})

    urgent = qsub(site, "-l", "nodes=1:ppn=4", **BIN)

    assert "its not being rerunnable" in site.why(urgent)["spared"]
    assert site.states(*jobs, urgent) == ["RUN"] * 4 + ["PEND"]


def test_a_victim_of_higher_priority_is_spared(site):
    jobs = full(site, FLAGS + "CLASSCFG[batch] PRIORITY=2000")

    urgent = qsub(site, "-q", "other", **BIN)

    assert "its higher priority" in site.why(urgent)["spared"]
    site.run("qmove", "batch", urgent)
    site.wait_states({jobs[3]: "PEND", urgent: "RUN"})


@pytest.mark.parametrize("text", [
    "CLASSCFG[batch] JOBFLAGS=PREEMPTOR:PREEMPTEE\nUSERCFG[bin] PRIORITY=1000",
    FLAGS + "USERCFG[bin] MAXPROC=1,4",
], ids=["among equals", "above a soft limit"])
def test_no_preemption(site, text):
    jobs = full(site, text)

    urgent = qsub(site, "-l", "nodes=1:ppn=2", **BIN)

    assert "shortage" in site.why(urgent)
    assert site.states(*jobs, urgent) == ["RUN"] * 4 + ["PEND"]


@pytest.mark.parametrize("more", ["", "RESERVATIONPOLICY HIGHEST\n"])
def test_no_victim_is_taken_for_the_reservation_of_an_ordinary_job(site, more):
    jobs = full(site, FLAGS.replace(" PRIORITY=1000", "") + more + "PREEMPTPOLICY CANCEL\n")
    reserved = qsub(site)
    assert "planned" in site.why(reserved, "prospects")

    urgent = qsub(site, **BIN)

    site.wait_states({urgent: "RUN", jobs[-1]: "EXIT"})
    assert site.states(*jobs, reserved) == ["RUN", "RUN", "RUN", "EXIT", "PEND"]


def test_the_reservation_of_an_ordinary_job_does_not_keep_a_node_from_a_preemptor(site):
    job, = full(site, "PREEMPTPOLICY SUSPEND\nNODEACCESSPOLICY SINGLEJOB\n"
                "QOSCFG[DEFAULT] QFLAGS=PREEMPTEE\nQOSCFG[hi] QFLAGS=PREEMPTOR\n"
                "CLASSCFG[other] QDEF=hi\n", "-l", "walltime=3600", count=1)
    reserved = qsub(site)

    urgent = qsub(site, "-q", "other")

    site.wait_states({job: "SSUSP", reserved: "PEND", urgent: "RUN"})
    assert re.search(r"Duration: 1:00:\d\d", site.out("checkjob", job))


def test_the_default_qos_limits_the_jobs_that_have_none(site):
    full(site, "QOSCFG[DEFAULT] MAXJOB=2\n", count=2)

    assert "QOSCFG[DEFAULT]" in site.why(qsub(site))["limit"]
