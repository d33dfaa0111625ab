"""A forwarded job runs exactly once, whatever fails at whichever step of its hand-over."""

import os
import random
import shutil

import pytest

from harness import WAIT_FOR_GO, frozen, queue, wait_for
from pairs import ROOT_AS_NOBODY, named

JOB = f"echo ran >> runs; {WAIT_FOR_GO}; exit 3"


def offer_is_lost(pair):
    pair.relay.hold("out")
    job = pair.home.submit("-o", "/dev/null", JOB)
    wait_for(lambda: pair.home.field(job, "fwd_cluster"), "the offer")
    assert pair.guests("-a") == []


def acceptance_is_lost(pair):
    pair.far.run("badmin", "hclose")
    pair.relay.hold("back")
    pair.home.submit("-o", "/dev/null", JOB)
    wait_for(lambda: pair.guests() == ["PEND"], "the job to arrive")


def it_waits_there(pair):
    pair.far.run("badmin", "hclose")
    pair.remote_id(pair.home.submit("-o", "/dev/null", JOB))


def it_runs_unacknowledged(pair):
    pair.relay.hold("back")
    pair.home.submit("-o", "/dev/null", JOB)
    pair.home.wait_file("runs")


def it_runs(pair):
    pair.home.wait_states({pair.home.submit("-o", "/dev/null", JOB): "RUN"})


def finish_there(pair):
    (pair.home.work / "go").touch()
    wait_for(lambda: pair.guests("-a") == ["EXIT"], "the job to end")


def it_ends_unacknowledged(pair):
    it_runs_unacknowledged(pair)
    finish_there(pair)


def result_is_lost(pair):
    it_runs(pair)
    pair.relay.hold("back")
    finish_there(pair)


def receipt_is_lost(pair):
    it_runs(pair)
    pair.relay.hold("out")
    finish_there(pair)
    pair.home.wait_states({1: "EXIT"})


def break_off(pair, victims):
    for name in victims:
        getattr(pair, name).crash("controller")
    pair.relay.cut()
    for name in victims:
        getattr(pair, name).run("sluice", "up")


def wait_until_forgotten(pair):
    """Parting is refused while either side keeps anything of a job."""
    for cluster, other in ((pair.far, "home"), (pair.home, "far")):
        wait_for(lambda: not cluster.run("sluice", "unpair", other, code=None).returncode,
                 f"{other}'s jobs to be forgotten")


def start(pair):
    pair.start()
    wait_for(lambda: " ok" in pair.home.out("bclusters"), "the berths")
    return pair.home


@pytest.mark.parametrize("victims", [[], ["home"], ["far"]], ids=["cut", "home", "far"])
@pytest.mark.parametrize("step", [
    offer_is_lost, acceptance_is_lost, it_waits_there, it_runs_unacknowledged, it_runs,
    it_ends_unacknowledged, result_is_lost, receipt_is_lost])
def test_it_runs_exactly_once(pair, step, victims):
    home = start(pair)
    step(pair)
    break_off(pair, victims)
    pair.far.run("badmin", "hopen")
    (home.work / "go").touch()
    assert (home.finish(1), home.field(1, "exit_code")) == ("EXIT", "3")
    wait_until_forgotten(pair)
    assert (home.wait_file("runs"), pair.guests("-a")) == ("ran\n", ["EXIT"])


@pytest.mark.parametrize("step, left", [(offer_is_lost, []), (acceptance_is_lost, ["EXIT"]),
                                        (it_runs, ["EXIT"])])
@pytest.mark.parametrize("words", [[], ["-r"]], ids=["kill", "remove"])
def test_a_kill_reaches_it_when_the_link_is_back(pair, step, left, words):
    home = start(pair)
    step(pair)
    pair.relay.hold("out")
    home.run("bkill", *words, 1)
    break_off(pair, ["home"])
    assert home.finish(1) == "EXIT"
    wait_until_forgotten(pair)
    assert pair.guests("-a") == left


def test_a_job_is_unknown_while_the_link_is_down_and_lost_only_with_the_store(pair):
    home, far = start(pair), pair.far
    far.run("sluice", "backup", far.folder / "before")
    job, again = home.hold_slots(), home.hold_slots("-r")
    home.wait_states({job: "RUN", again: "RUN"})
    far.crash("controller")
    home.wait_states({job: "UNKWN", again: "UNKWN"})
    assert "its result is awaited" in home.why(job)["out-of-touch"]
    assert "link to that cluster is down" in home.why(home.hold_slots())["not-forwarded"]
    far.run("sluice", "down", "--kill")
    shutil.rmtree(far.home / "spool", ignore_errors=True)
    far.run("sluice", "restore", far.folder / "before")
    far.run("sluice", "up")
    home.wait_states({job: "EXIT", again: "RUN"})
    assert "TERM_UNKNOWN" in home.field(job, "exit_reason")


def test_many_jobs_under_random_faults(pair):
    home = start(pair)
    dice = random.Random(11)
    jobs = []
    for _ in range(12):
        jobs.append(home.submit("-J", "a[1-25]", "-o", "/dev/null",
                                "echo $LSB_REMOTEJID.$LSB_JOBINDEX >> runs"))
        break_off(pair, dice.choice([[], ["home"], ["far"], ["home", "far"]]))
        done = home.states(*jobs).count("DONE")
        wait_for(lambda: home.states(*jobs).count("DONE") >= min(done + 5, 25 * len(jobs)), "some")
    wait_for(lambda: set(home.states(*jobs)) == {"DONE"}, "all to be done")
    wait_until_forgotten(pair)
    assert sorted(home.wait_file("runs").split()) == sorted(
        f"{job}.{index}" for job in jobs for index in range(1, 26))


@pytest.mark.slow
@pytest.mark.parametrize("side", ["home", "far"])
def test_a_standby_takes_the_link_over_from_a_frozen_controller(postgres, pair, side):
    first = getattr(pair, side)
    keys = {"home": {"SNDJOBS_TO": "far", "HOSTS": "none"}, "far": {"RCVJOBS_FROM": "home"}}
    for name in ("home", "far"):
        getattr(pair, name).configure({**named(name), "lsb.queues": queue("normal", **keys[name]),
                                       "lsb.users": "" if os.geteuid() else ROOT_AS_NOBODY})
    first.share_store(postgres.url, "first")
    second = first.machine("second").share_store(postgres.url, "second")
    (pair.home.up if side == "far" else pair.far.listen)()
    wait_for(lambda: first.out("sluice", "hosts").count("Controller") == 2, "the standby")
    pair.home.run(*pair.line())
    home = second if side == "home" else pair.home
    job = home.submit("-J", "a[1-200]", "-o", "/dev/null", "echo $LSB_JOBINDEX >> runs")
    home.wait_file("runs")

    with frozen(first.daemon_pid("controller")):
        later = home.submit("-o", "/dev/null", "echo 0 >> runs")
        wait_for(lambda: "0" in home.wait_file("runs").split(), "a job to pass the new link")

    home.run("bwait", "-w", f"done({job}) && done({later})")
    assert sorted(map(int, home.wait_file("runs").split())) == list(range(201))
