"""A forwarded job, as its owner sees and steers it at home, and the policies of both sides."""

import pwd
import re

import pytest

import accounts
from conducting import APPLICATIONS, PARAMS, QUEUES, placed
from harness import ME, WAIT_FOR_GO, as_user, params, queue, table, wait_for

enforces = pytest.mark.enforces


def unwrapped(text):
    return re.sub(r"\n {21}", "", text)


@enforces("lsb.queues:SNDJOBS_TO", "lsb.queues:RCVJOBS_FROM")
def test_a_job_runs_there_and_keeps_its_id_at_home(pair):
    home, far = pair.start().home, pair.far
    far.submit("-H", "-q", "in", "true")  # So that the ids differ.
    job = home.submit("-o", "out.%J", env={"COLOUR": "red"},
                      input="echo $COLOUR $LSB_JOBID $LSB_REMOTEJID $LSB_QUEUE\nexit 7\n")
    pair.remote_id(job)
    assert home.finish(job) == "EXIT"
    assert "red 2 1 in\n" in (home.work / "out.1").read_text()
    assert list(home.records("jobid queue exit_code exec_host fwd_cluster dstjobid", job)[0]
                .values()) == ["1", "normal", "7", "host1@far", "far", "2"]
    assert list(far.records("from_host srccluster srcjobid", 2)[0].values()) == [
        "host1@home", "home", "1"]
    assert re.search("Forwarded job to <in@far>.*as job 2.*Dispatched 1 Task.*<host1@far>.*"
                     "Starting.*Exited with exit code 7", unwrapped(home.out("bhist", "-l", job)),
                     re.S)
    (record,) = accounts.wait_records(home.home / "lsf/work/home/logdir/lsb.acct", 1)
    assert (record["id"], record["hosts"]) == ("1", "host1@far")


def test_a_job_goes_only_if_it_cannot_start_at_home(pair):
    home = pair.start(HOSTS="all").home
    jobs = [home.hold_slots(), home.hold_slots(), home.hold_slots("-n", 3)]
    home.wait_states(dict.fromkeys(jobs, "RUN"))
    assert [home.field(job, "first_host") for job in jobs] == ["host1", "host1@far", "host1@far"]
    named = home.hold_slots("-m", "host1")
    assert "names hosts of this cluster" in home.why(named)["not-forwarded"]


def test_commands_at_home_steer_it(pair):
    home, far = pair.start().home, pair.far
    job = home.submit("-o", "/dev/null", "trap 'echo heard > heard' USR1; echo > ready; "
                      "while :; do sleep 0.05; done")
    there = pair.remote_id(job)
    home.wait_file("ready")
    home.wait_states({job: "RUN"})
    home.run("bkill", "-s", "USR1", job)
    home.wait_file("heard")
    home.run("bstop", job)
    far.wait_states({there: "USUSP"})
    assert "cluster that forwarded it" in far.run("bresume", there, code=255).stderr
    home.run("bresume", job)
    far.wait_states({there: "RUN"})
    home.wait_states({job: "RUN"})
    for words in (["bmod", "-W", "5"], ["bpeek"], ["bmig"]):
        assert f"It is job {there} in in@far" in home.run(*words, job, code=255).stderr
    home.run("bkill", job)
    assert home.finish(job) == "EXIT"
    assert "TERM_OWNER" in home.field(job, "exit_reason")
    assert far.field(there, "stat") == "EXIT"


def test_what_is_done_there_shows_at_home(pair):
    home, far = pair.start().home, pair.far
    job = home.hold_slots()
    there = pair.remote_id(job)
    home.wait_states({job: "RUN"})
    far.run("bstop", there)
    home.wait_states({job: "USUSP"})
    far.run("bresume", there)
    home.wait_states({job: "RUN"})
    far.run("badmin", "hclose")
    far.run("brequeue", there)
    home.wait_states({job: "PEND"})
    far.run("bkill", there)
    assert home.finish(job) == "EXIT"


def test_while_it_waits_there_it_is_pending_and_says_why(pair):
    home, far = pair.start().home, pair.far
    far.run("badmin", "hclose", "-C", "bad fan")
    job = home.hold_slots("-n", 2)
    follower = home.submit("-H", "-w", f"started({job})", "true")
    home.run("bresume", follower)
    there = pair.remote_id(job)
    home.wait_reason(job, "waiting-there", "bad fan")
    assert home.why(job)["forwarded"] == f"it has been forwarded to in@far, where it is job {there}"
    assert "dependency" in home.why(follower)
    assert home.out("bjobs", "-sum").splitlines()[1].split()[4:6] == ["1", "2"]
    assert home.out("bqueues", "-noheader", "-o", "pend run", "normal").split() == ["3", "0"]
    assert "Blocked Jobs: 2" in home.out("showq")
    for words in (["diagnose", "-p"], ["diagnose", "-q"], ["checkjob", job], ["qstat", "-f"]):
        home.run(*words)
    for words in (["btop"], ["brun", "-m", "host1"]):
        assert "has been forwarded" in home.run(*words, job, code=255).stderr
    home.crash_and_restart()
    assert home.states(job, follower) == ["PEND", "PEND"]
    far.run("badmin", "hopen")
    assert home.finish(follower) == "DONE"
    assert home.out("bjobs", "-noheader", "-o", "jobid", "-m", "host1@far").split() == [str(job)]


@pytest.mark.parametrize("hold, release", [(["bstop"], ["bresume"]),
                                           (["qhold", "-h", "s"], ["qrls", "-h", "s"])])
def test_a_job_that_is_held_before_it_starts_comes_home(pair, hold, release):
    home = pair.start().home
    pair.far.run("badmin", "hclose")
    job = home.submit("-o", "/dev/null", "true")
    pair.remote_id(job)
    home.run(*hold, job)
    wait_for(lambda: "held" in home.why(job) and not home.field(job, "dstjobid"), "its return")
    assert pair.guests() == []
    pair.far.run("badmin", "hopen")
    home.run(*release, job)
    assert home.finish(job) == "DONE"


def test_a_job_that_is_held_there_blocks_nobody_and_is_released_from_home(pair):
    home = pair.start_far(MAX_JOB_REQUEUE=1, IMPT_JOBBKLG=1).start_home().link().home
    job = home.submit("-Q", 3, "-o", "/dev/null", "[ -e go ] || exit 3")
    home.wait_states({job: "PSUSP"})
    assert home.finish(home.submit("-o", "/dev/null", "touch go")) == "DONE"
    home.run("bresume", job)
    assert home.finish(job) == "DONE"


def test_a_job_that_reserves_is_forwarded_too(pair):
    home = pair.start_far().start_home(slots=2, HOSTS="all",
                                       SLOT_RESERVE="MAX_RESERVE_TIME[100]").link().home
    home.wait_states({home.hold_slots(): "RUN"})
    job = home.hold_slots("-n", "2,3")
    home.wait_states({job: "RUN"})
    assert home.out("bqueues", "-noheader", "-o", "run", "normal").split() == ["4"]


def test_a_job_that_could_never_run_there_is_refused(pair):
    job = pair.start().home.submit("-R", "rusage[mem=32G]", "true")
    pair.home.wait_reason(job, "not-forwarded", "memory: needs 32")
    assert pair.guests("-a") == []


def test_requeueing_brings_it_home_to_be_changed(pair):
    home = pair.start().home
    job = home.hold_slots()
    home.wait_states({job: "RUN"})
    home.run("brequeue", "-H", job)
    home.wait_states({job: "PSUSP"})
    assert pair.guests("-a") == ["EXIT"]
    home.run("bmod", "-Z", "exit 0", job)
    home.run("bresume", job)
    assert home.finish(job) == "DONE"


def test_an_array_goes_by_elements_within_its_own_limit(pair):
    home = pair.start().home
    job = home.submit("-J", "a[2-10:2]%2", "-o", "/dev/null",
                      "echo $LSB_JOBINDEX $LSB_JOBINDEX_STEP $LSB_JOBINDEX_END >> seen; "
                      + WAIT_FOR_GO)
    home.wait_elements(job, ["RUN"] * 2 + ["PEND"] * 3)
    assert pair.guests() == ["RUN", "RUN"]
    home.run("bkill", f"{job}[10]")
    assert "have been forwarded" in home.run("bmod", "-W", "9", job).stderr
    home.run("bmod", "-J", "%3", job)
    wait_for(lambda: pair.guests() == ["RUN"] * 3, "a third to run")
    (home.work / "go").touch()
    home.run("bwait", "-w", f"ended({job})")
    assert home.states(job) == ["DONE"] * 4 + ["EXIT"]
    assert sorted(home.wait_file("seen").splitlines()) == [f"{i} 2 10" for i in (2, 4, 6, 8)]


def test_a_job_from_qsub_goes_too(pair):
    home = pair.start().home
    pair.far.submit("-H", "-q", "in", "true")
    home.run("qsub", "-N", "far", "-l", "nodes=1:ppn=3", input="echo $PBS_NP\n")
    assert home.finish(1) == "DONE"
    assert home.wait_file("far.o1") == "3\n"


def test_the_receiving_queue_applies_its_own_policy(pair):
    home = pair.start_far(RUNLIMIT=10).start_home().link().home
    job = home.submit("-W", 11, "-o", "/dev/null", "true")
    home.wait_reason(job, "not-forwarded", "Queue in allows at most 10 minutes")
    assert pair.guests("-a") == []
    pair.far.run("badmin", "qclose", "in")
    home.wait_reason(job, "not-forwarded", "that queue is closed")
    pair.far.reconfigure({QUEUES: queue("in", RCVJOBS_FROM="allclusters ~home")})
    home.wait_reason(job, "not-forwarded", "no such queue that takes this one's jobs")
    pair.far.reconfigure({QUEUES: queue("in", RCVJOBS_FROM="allclusters")})
    pair.far.run("badmin", "qopen", "in")
    assert home.finish(job) == "DONE"


def test_a_refused_job_tries_the_next_queue_in_order_of_preference(pair):
    queues = "".join(queue(name, RCVJOBS_FROM="home", RUNLIMIT=limit)
                     for name, limit in (("short", 1), ("long", 60), ("longer", 600)))
    home = pair.start_far({QUEUES: queues}).start_home(
        SNDJOBS_TO="longer@far long@far+1 short@far+2").link().home
    jobs = [home.hold_slots("-W", minutes) for minutes in (1, 5, 100)]
    home.wait_states(dict.fromkeys(jobs, "RUN"))
    assert [pair.far.field(pair.remote_id(job), "queue") for job in jobs] == [
        "short", "long", "longer"]


@enforces("lsb.users:LOCAL", "lsb.users:REMOTE", "lsb.users:DIRECTION")
def test_users_are_mapped_by_the_receiver(site, pair):
    mapping = table("UserMap", "LOCAL REMOTE DIRECTION", "daemon (bin@home sys@home) import",
                    "no-such-user games@home import")
    home = pair.start_far({"lsb.users": mapping}).start_home().link().home
    for user, expected in (("bin", "daemon"), ("sys", "daemon"), ("nobody", "nobody")):
        home.submit("-o", "/dev/null", f"echo $(id -un) $LSB_SUB_USER $HOME > {user}",
                    env={"HOME": pwd.getpwnam(user).pw_dir}, **as_user(user))
        assert home.wait_file(user).split() == [expected, user, pwd.getpwnam(expected).pw_dir]
    home.wait_reason(home.submit("true", **as_user("games")), "not-forwarded",
                     "no account no-such-user")


def test_no_job_runs_as_root_or_by_default_as_an_administrator(site, pair):
    admins = table("ClusterAdmins", "Administrators = daemon")
    home = pair.start_far({"lsb.users": "", "lsf.cluster.far": admins}).start_home().link().home
    home.wait_reason(home.submit("true"), "not-forwarded", "never runs as root")
    job = home.submit("-o", "/dev/null", "true", **as_user("daemon"))
    home.wait_reason(job, "not-forwarded", "daemon administers that cluster")
    pair.far.reconfigure({QUEUES: queue("in", RCVJOBS_FROM="home", ADMINISTRATORS="bin")})
    home.wait_reason(home.submit("true", **as_user("bin")), "not-forwarded", "bin administers")
    assert pair.guests("-a") == []
    pair.far.reconfigure({"lsb.users": table("UserMap", "LOCAL REMOTE DIRECTION",
                                             "daemon daemon@home import")})
    assert home.finish(job) == "DONE"


@enforces("lsb.queues:FWD_USERS")
def test_only_some_users_jobs_are_forwarded(pair):
    home = pair.start(FWD_USERS=f"all ~{ME}").home
    job = home.hold_slots()
    assert "only other users' jobs" in home.why(job).get("not-forwarded", "")
    home.reconfigure({QUEUES: queue("normal", SNDJOBS_TO="in@far", HOSTS="none", FWD_USERS=ME)})
    home.wait_states({job: "RUN"})


@pytest.mark.parametrize("keys, words, reason", [
    pytest.param({"IMPT_JOBBKLG": 2}, [], "2 of this cluster's jobs may wait there, and 2 do",
                 marks=enforces("lsb.queues:IMPT_JOBBKLG")),
    pytest.param({"IMPT_TASKBKLG": 5}, ["-n", 2], "5 of this cluster's tasks may wait there",
                 marks=enforces("lsb.queues:IMPT_TASKBKLG"))])
def test_only_so_much_may_wait_there(pair, keys, words, reason):
    home = pair.start_far(**keys).start_home().link().home
    pair.far.run("badmin", "hclose")
    jobs = [home.submit(*words, "-o", "/dev/null", "true") for _ in range(3)]
    pair.remote_id(jobs[1])
    assert reason in home.why(jobs[2]).get("not-forwarded", "")
    assert pair.guests() == ["PEND", "PEND"]
    pair.far.run("badmin", "hopen")
    assert [home.finish(job) for job in jobs] == ["DONE"] * 3


def test_two_senders_share_one_backlog(pair):
    mapping = table("UserMap", "LOCAL REMOTE DIRECTION", "nobody (root@home root@moon) import")
    home = pair.start_far({"lsb.users": mapping}, RCVJOBS_FROM="allclusters",
                          IMPT_JOBBKLG=1).start_home().link().home
    moon = pair.another("moon").up({"lsf.shared": table("Cluster", "ClusterName", "moon"),
                                    QUEUES: queue("normal", SNDJOBS_TO="in@far", HOSTS="none")})
    moon.run(*pair.far.out("sluice", "pair", "moon").split())
    pair.far.run("badmin", "hclose")
    first = home.hold_slots()
    pair.remote_id(first)
    second = moon.hold_slots()
    moon.wait_reason(second, "not-forwarded", "0 of this cluster's")
    home.run("bkill", first)
    wait_for(lambda: moon.field(second, "dstjobid"), "the room to pass on")


@pytest.mark.parametrize("key, most, words", [
    pytest.param("IMPT_JOBLIMIT", 1, [], marks=enforces("lsb.queues:IMPT_JOBLIMIT")),
    pytest.param("IMPT_TASKLIMIT", 3, ["-n", 2], marks=enforces("lsb.queues:IMPT_TASKLIMIT"))])
def test_only_so_much_may_run_there(pair, key, most, words):
    home = pair.start_far(**{key: most}).start_home().link().home
    first, second = home.hold_slots(*words), home.hold_slots(*words)
    assert key in pair.far.why(pair.remote_id(second)).get("limit", "")
    pair.far.wait_states({pair.far.hold_slots("-q", "in", *words): "RUN"})
    home.run("bkill", first)
    home.wait_states({second: "RUN"})


@enforces("lsb.queues:MAX_RSCHED_TIME")
def test_a_job_that_does_not_start_there_comes_back(pair):
    pair.start_far().start_home({PARAMS: params(MBD_SLEEP_TIME=1)}, HOSTS="all", MAX_RSCHED_TIME=1)
    home = pair.link().home
    home.run("badmin", "hclose")
    runs = home.hold_slots()
    home.wait_states({runs: "RUN"})
    pair.far.run("badmin", "hclose")
    waits = home.hold_slots()
    pair.remote_id(waits)
    home.run("badmin", "hopen")
    wait_for(lambda: home.field(waits, "exec_host") == "host1", "it to run at home", 15)
    assert "was called back" in unwrapped(home.out("bhist", "-l", waits))
    assert pair.guests() == ["RUN"]
    assert "TERM_MC_RECALL" in pair.far.field(2, "exit_reason")


def test_it_keeps_its_place_there_if_it_has_nowhere_else_to_go(pair):
    pair.start_far().start_home({PARAMS: params(MBD_SLEEP_TIME=1)}, MAX_RSCHED_TIME=1).link()
    pair.far.run("badmin", "hclose")
    job = pair.home.hold_slots()
    wait_for(lambda: int(re.search(r"\d+", pair.home.field(job, "pend_time"))[0]) > 2, "3 seconds")
    assert pair.guests("-a") == ["PEND"]


@enforces("lsb.queues:MC_FORWARD_DELAY")
def test_a_delay_keeps_a_new_job_at_home(pair):
    home = pair.start(MC_FORWARD_DELAY=2).home
    job = home.hold_slots()
    home.wait_states({job: "RUN"})
    assert int(re.search(r"\d+", home.field(job, "pend_time"))[0]) >= 2


def test_a_negative_delay_tries_the_other_cluster_first(pair):
    home = pair.start(HOSTS="all", MC_FORWARD_DELAY=-3600).home
    first = home.hold_slots()
    home.wait_states({first: "RUN"})
    assert home.field(first, "exec_host") == "host1@far"
    pair.far.run("badmin", "qclose", "in")
    wait_for(lambda: "reject" in home.out("bclusters"), "the news")
    second = home.hold_slots()
    assert list(home.why(second)) == ["not-forwarded", "forward-first"]
    home.reconfigure({QUEUES: queue("normal", SNDJOBS_TO="in@far", MC_FORWARD_DELAY=-1)})
    wait_for(lambda: home.field(second, "exec_host") == "host1", "it to run at home")


@enforces("lsb.queues:FWD_JOB_FACTOR")
def test_forwarded_slots_count_in_fair_share(site, pair):
    home = pair.start_far(IMPT_JOBBKLG=4).start_home(
        FAIRSHARE="USER_SHARES[[bin, 3] [sys, 2]]", FWD_JOB_FACTOR=100).link().home
    pair.far.run("badmin", "hclose")
    home.run("badmin", "qinact", "normal")
    for user in ("bin", "sys"):
        home.hold_slots("-J", "a[1-4]", **as_user(user))
    home.run("badmin", "qact", "normal")
    wait_for(lambda: len(pair.guests()) == 4, "four to arrive")
    owners = [each["USER"] for each in pair.far.records("user", "-u", "all")]
    assert owners == ["bin", "sys", "bin", "bin"]


@pytest.mark.parametrize("file, key", [
    pytest.param(file, key, marks=enforces(f"{file}:{key}"))
    for file in (QUEUES, APPLICATIONS, PARAMS)
    for key in ("REMOTE_MAX_PREEXEC_RETRY", "MAX_PREEXEC_RETRY")])
def test_a_job_whose_pre_execution_keeps_failing_there_comes_back(pair, file, key):
    files = placed(file, {"RCVJOBS_FROM": "home", "LOCAL_MAX_PREEXEC_RETRY": 9}, **{key: 1})
    home = pair.start_far(files).start_home(SNDJOBS_TO="far", HOSTS="all").link().home
    home.run("badmin", "hclose")
    job = home.submit("-E", "[ -z \"$LSB_REMOTEJID\" ] || { echo >> tries; false; }",
                      "-o", "/dev/null", "echo $LSB_REMOTEJID here > ran")
    home.wait_file("tries")
    home.run("badmin", "hopen")
    assert home.wait_file("ran") == "here\n"
    history = unwrapped(home.out("bhist", "-l", job))
    assert "its pre-execution failed there too often" in history
    assert len(home.wait_file("tries")) == history.count("Forwarded job")
