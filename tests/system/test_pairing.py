"""How two clusters come to trust each other, and what bclusters shows."""

import shlex

import pytest

from harness import as_user, other_digit, queue, table, wait_for
from pairs import named


def flows(cluster, *words):
    return [line.split() for line in cluster.out("bclusters", *words).split("\n\n")[0].splitlines()]


def test_bclusters_shows_each_flow_and_what_is_wrong_with_it(pair):
    pair.start_far(RCVJOBS_FROM="home moon").start_home(SNDJOBS_TO="in@far gone@far in@mars")
    assert flows(pair.home)[2][-1] == "disc"
    pair.link()
    wait_for(lambda: flows(pair.home)[2][-1] == "ok", "the berths")
    assert flows(pair.home)[1:] == [
        ["LOCAL_QUEUE", "JOB_FLOW", "REMOTE", "CLUSTER", "STATUS"],
        ["normal", "send", "in", "far", "ok"],
        ["normal", "send", "gone", "far", "reject"],
        ["normal", "send", "in", "mars", "disc"]]
    assert flows(pair.far)[2:] == [["in", "recv", "-", "home", "ok"],
                                   ["in", "recv", "-", "moon", "disc"]]
    assert "not paired with one of that name" in pair.home.out("bclusters", "-l")
    assert pair.far.out("sluice", "pair").splitlines()[1].split()[:4] == ["home", "ok", "0", "0"]


def test_a_cluster_alone_has_no_flows(cluster):
    assert "No local queue sending/receiving jobs" in cluster.up().out("bclusters")
    assert "does not listen" in cluster.run("sluice", "pair", "far", code=1).stderr
    assert "is called sluice too" in cluster.run("sluice", "pair", "sluice", code=1).stderr
    assert "no name for a cluster" in cluster.run("sluice", "pair", "a b", code=1).stderr
    assert "not paired with far" in cluster.run("sluice", "unpair", "far", code=1).stderr


@pytest.mark.parametrize("destination, reason", [
    ("in@mars", "not paired with one of that name"),
    ("gone@far", "no such queue that takes this one's jobs")])
def test_a_wrong_name_keeps_the_job_until_it_is_mended(pair, destination, reason):
    job = pair.start(SNDJOBS_TO=destination).home.submit("-o", "/dev/null", "true")
    pair.home.wait_reason(job, "not-forwarded", reason)
    assert reason in pair.home.out("bjobs", "-p", job)
    pair.home.reconfigure({"lsb.queues": queue("normal", SNDJOBS_TO="in@far", HOSTS="none")})
    assert pair.home.finish(job) == "DONE"


def test_only_the_right_line_pairs_and_only_once(pair):
    line = pair.start_far().start_home().line()
    *head, name, address, token = line
    for words, message in [
            ([name, address, other_digit(token, 70)], "the invitation is wrong"),
            ([name, address, other_digit(token, 3)], "does not have that cluster's key"),
            (["other", address, token], "it is called far, not other"),
            ([name, address, token[:-1]], "the token is damaged")]:
        assert message in pair.home.run(*head, *words, code=1).stderr
    assert len(pair.home.out("sluice", "pair").splitlines()) == 1
    assert pair.home.out(*line) == "Paired with far.\n"
    assert "paired already" in pair.far.run("sluice", "pair", "home", code=1).stderr

    impostor = pair.another("impostor").up(named("home"))
    assert "has been used" in impostor.run(*line, code=1).stderr
    assert pair.home.finish(pair.home.submit("-o", "/dev/null", "true")) == "DONE"


def test_an_invitation_is_for_one_name_and_expires(pair):
    pair.start_far().start_home()
    line = shlex.split(pair.far.out("sluice", "pair", "moon"))
    assert "not for a cluster called home" in pair.home.run(*line, code=1).stderr
    line = shlex.split(pair.far.out("sluice", "pair", "home", "--expires", "1s"))
    pair.far.run("bsub", "-K", "-q", "in", "-o", "/dev/null", "sleep 1")
    assert "has expired" in pair.home.run(*line, code=1).stderr


def test_only_administrators_pair(site):
    site.listen()
    for words in (["pair", "far"], ["unpair", "far"]):
        assert "ermission" in site.run("sluice", *words, code=1, **as_user("nobody")).stderr


def test_one_link_carries_jobs_both_ways_and_none_twice(pair):
    mapping = table("UserMap", "LOCAL REMOTE DIRECTION", "nobody root@far import")
    pair.start_far(SNDJOBS_TO="back@home").far.run("badmin", "hclose")
    pair.start_home({"lsb.users": mapping, "lsb.queues": queue("back", RCVJOBS_FROM="allclusters")
                     + queue("normal", SNDJOBS_TO="in@far", HOSTS="none")}).link()
    assert pair.far.finish(pair.far.submit("-q", "in", "-o", "/dev/null", "true")) == "DONE"
    pair.home.wait_reason(pair.home.submit("true"), "waiting-there", "forwarded once already")


def test_parting_waits_for_jobs_unless_it_is_forced(pair):
    home = pair.start().home
    job, again = home.hold_slots(), home.hold_slots("-r")
    home.wait_states({job: "RUN", again: "RUN"})
    assert "there: 2; of that one here: 0" in home.run("sluice", "unpair", "far", code=1).stderr
    pair.far.run("sluice", "unpair", "home", "--force")
    wait_for(lambda: "does not know this key" in home.out("sluice", "pair"), "the refusal")
    home.run("sluice", "unpair", "far", "--force")
    home.wait_states({job: "EXIT", again: "PEND"})
    assert pair.guests() == ["RUN", "RUN"]
    assert [entry["action"] for entry in home.audit("pair", "unpair")] == ["pair", "unpair"]


def test_parting_by_force_kills_our_jobs_there_if_it_can(pair):
    home = pair.start().home
    home.wait_states({home.hold_slots("-r"): "RUN"})
    home.run("sluice", "unpair", "far", "--force")
    pair.far.wait_states({1: "EXIT"})
    assert home.states(1) == ["PEND"]


@pytest.mark.parametrize("file, text, status, message", [
    ("lsb.queues", queue("q", SNDJOBS_TO="@far"), "invalid", "expected queue@cluster"),
    ("lsb.queues", queue("q", SNDJOBS_TO="q@"), "invalid", "no name for a cluster"),
    ("lsb.queues", queue("q", SNDJOBS_TO="q@far+x"), "invalid", "a number after the +"),
    ("lsb.queues", queue("q", RCVJOBS_FROM="q@far"), "invalid", "no name for a cluster"),
    ("lsb.queues", queue("q", MAX_RSCHED_TIME=0), "invalid", "from 1 up, or infinit"),
    ("lsb.queues", queue("q", IMPT_JOBBKLG=5), "no-effect", "has no RCVJOBS_FROM"),
    ("lsb.queues", queue("q", FWD_USERS="root"), "no-effect", "has no SNDJOBS_TO"),
    ("lsb.users", table("UserMap", "LOCAL REMOTE DIRECTION", "root ann@far import"), "invalid",
     "never runs as root"),
    ("lsb.users", table("UserMap", "LOCAL REMOTE DIRECTION", "ann ann import"), "invalid",
     "expected user@cluster"),
    ("lsb.users", table("UserMap", "LOCAL REMOTE DIRECTION", "ann bob@far export"), "no-effect",
     "the cluster that receives a job maps its user")])
def test_check_names_what_is_wrong(cluster, file, text, status, message):
    cluster.configure({file: text})
    report = cluster.check(code=None)
    assert [each["status"] for each in report["settings"] if message in each["message"]] == [status]
