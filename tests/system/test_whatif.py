"""sluice whatif replays a log, or the cluster's history, as things are and as they might be."""

import json
import re
import time
from html.parser import HTMLParser

import pytest

from harness import as_user, params, queue, shared, table
from torque import made_queue, qmgr, qsub
from traces import HOUR, KTH, MONDAY, job, lsf, swf, torque

QUEUES = queue("low", PRIORITY=10) + queue("high", PRIORITY=10)
HIGH_FIRST = queue("low", PRIORITY=10) + queue("high", PRIORITY=20)
URGENT = queue("high", PRIORITY=9, PREEMPTION="PREEMPTIVE")
PAUSED = queue("low", QJOB_LIMIT=0) + queue("high")
LOW_BY_DEFAULT = params(DEFAULT_QUEUE="low")

# In order they wait 0, 90 and 130 s. With high first they wait 0, 110 and 80 s.
THREE = swf(job(0, 100, 4), job(10, 50, 4, user=2), job(20, 20, 4, user=3, queue=2))


def folder(cluster, name, files):
    """`files` may be the text of lsb.queues."""
    path = cluster.work / name
    path.mkdir(exist_ok=True)
    for file, text in ({"lsb.queues": files} if isinstance(files, str) else files).items():
        (path / file).write_text(text)
    return name


def ask(cluster, *words, log=None, current=None, proposed=None, **options):
    if log is not None:
        (cluster.work / "log").write_bytes(log.encode(errors="surrogateescape"))
        words = ("log", *words)
    if current is not None:
        words += ("--current", folder(cluster, "old", current))
    if proposed is not None:
        words += ("--config", folder(cluster, "new", proposed))
    return cluster.run("sluice", "whatif", *words, **options)


def answer(cluster, *words, **options):
    return json.loads(ask(cluster, "--json", *words, **options).stdout)


def pair(row, key="mean_wait_s"):
    return row["current"][key], row["proposed"][key]


def waits(found, part="users"):
    return {row["name"]: pair(row) for row in found[part]}


def affected(found):
    return {(each["effect"], each["reason"]): each["jobs"] for each in found["affected"]}


def noted(found, text):
    return any(text in note for note in found["notes"])


def with_waits(log, *seconds):
    """An SWF log that says how long its jobs really waited."""
    left = list(seconds)
    return re.sub(r"(?m)^(\d+ \d+) -1", lambda start: f"{start[1]} {left.pop(0)}", log)


def test_the_tables_show_who_gains_and_who_pays(cluster):
    shown = ask(cluster, log=with_waits(THREE, 0, 90, 130), current=QUEUES, proposed=HIGH_FIRST,
                env={"TZ": "UTC"})

    assert shown.stderr == ""
    assert shown.stdout == """\
What was replayed
  3 jobs of the SWF log, submitted from 2026-03-02 00:00 to 2026-03-02 00:00
  Current: old, on 4 slots of 1 host
  Proposed: new, on 4 slots of 1 host

In short
  The mean wait falls from 1m13s to 1m03s.
  Jobs that finish in both replays: 3. Their wait is shorter for 1, and longer for 1.
  Jobs that the proposal would refuse: 0
  The current replay closely matches what really happened.
    Real waits: mean 1m13s, 95th percentile 2m10s
    Replayed waits: mean 1m13s, 95th percentile 2m10s

Overall
                        Current  Proposed  Change
  Mean wait               1m13s     1m03s    -10s
  Median wait             1m30s     1m20s    -10s
  95th percentile         2m10s     1m50s    -20s
  Longest wait            2m10s     1m50s    -20s
  Mean slowdown             3.8       3.1    -0.7
  Utilisation            100.0%    100.0%       =
  Slots                       4         4       =
  Slot hours used           0.2       0.2       =
  Time to the last end    2m50s     2m50s       =
  Jobs finished               3         3       =
  Ended at a run limit        0         0       =
  Preemptions                 0         0       =
  Suspensions                 0         0       =
  Requeues                    0         0       =

Waits by queue
           Mean      Mean    Mean      P95       P95     Wait    Wait  Jobs  Preempted
  Jobs  current  proposed  change  current  proposed  shorter  longer  lost   cur/prop  Queue
     2      45s       55s    +10s    1m30s     1m50s        0       1     0        0/0  low
     1    2m10s     1m20s    -50s    2m10s     1m20s        1       0     0        0/0  high

Users who gain most
           Mean      Mean    Mean   Total
  Jobs  current  proposed  change  change  User
     1    2m10s     1m20s    -50s    -50s  3

Users who lose most
           Mean      Mean    Mean   Total
  Jobs  current  proposed  change  change  User
     1    1m30s     1m50s    +20s    +20s  2

Waits by user
           Mean      Mean    Mean      P95       P95     Wait    Wait  Jobs  Preempted
  Jobs  current  proposed  change  current  proposed  shorter  longer  lost   cur/prop  User
     1       0s        0s       =       0s        0s        0       0     0        0/0  1
     1    1m30s     1m50s    +20s    1m30s     1m50s        0       1     0        0/0  2
     1    2m10s     1m20s    -50s    2m10s     1m20s        1       0     0        0/0  3

Match with what really happened: close
  The wait is within 60 s or 10% of the real one for 100.0% of 3 jobs.
                     Real  Replayed  Error
  Mean wait         1m13s     1m13s      =
  Median wait       1m30s     1m30s      =
  95th percentile   2m10s     2m10s      =
  Longest wait      2m10s     2m10s      =
  Mean slowdown       3.8       3.8      =
  Utilisation      100.0%    100.0%      =

Notes
  Every job keeps the time at which it came, and runs as long as it did.
  The hosts are worked out from the log, and are never down.
"""


def test_the_json_has_each_queue_user_and_project(cluster):
    log = (torque(1, "ann", 0, 0, 100, "n1/0", "account=chips")
           + torque(2, "bob", 10, 100, 150, "n1/0", "account=chips")
           + torque(3, "cy", 20, 150, 170, "n1/0"))

    found = answer(cluster, "--add-hosts", 1, log=log)

    assert waits(found) == {"ann": (0, 0), "bob": (90, 0), "cy": (130, 40)}
    assert waits(found, "projects") == {"chips": (45, 0), "(none)": (130, 40)}
    assert list(waits(found, "winners")) == ["bob", "cy"] and not found["losers"]
    assert pair(found["overall"], "utilization") == (1, 0.85)
    assert (found["overall"]["shorter"], found["overall"]["longer"]) == (2, 0)
    assert (pair(found, "hosts"), pair(found, "config")) == ((1, 2), (None, None))
    assert "Current: the simulator's default" in ask(cluster, "--add-hosts", 1, log=log).stdout


def test_a_refusal_is_listed_and_does_not_pass_for_a_shorter_wait(cluster):
    log = swf(job(0, 60, 4), job(0, 61, 4, user=2), job(0, 70, 4, user=2))

    found = answer(cluster, log=log, current=QUEUES, proposed=queue("low", RUNLIMIT=1))

    assert pair(found["overall"]) == (0, 0)
    assert (pair(found["overall"], "finished"), found["overall"]["lost"]) == ((3, 1), 2)
    assert found["affected"] == [{
        "effect": "refused", "queue": "low", "jobs": ["2", "3"],
        "reason": "RUNLIMIT: Cannot exceed queue's hard limit(s)",
        "first": "Queue low allows at most 1 minutes."}]


def test_a_proposal_that_refuses_everything_is_still_an_answer(cluster):
    shown = ask(cluster, "--html", "page", log=swf(*[job(0, 61, 1)] * 12), current=QUEUES,
                proposed=queue("low", RUNLIMIT=1)).stdout

    assert "No job finishes in both replays" in shown
    assert "Jobs: 1 2 3 4 5 6 7 8 9 10 and 2 more, which --json lists\n" in shown
    assert not re.search(r"\b(nan|inf)\b", shown + (cluster.work / "page").read_text())


@pytest.mark.parametrize("current, proposed, effects, preemptions", [
    (QUEUES, PAUSED, {("never_runs", "could not start even on idle hosts"): ["1"]}, 0),
    (PAUSED, QUEUES, {("runs_only_as_proposed", "could not start even on idle hosts"): ["1"]}, 0),
    (PAUSED, PAUSED, {("runs_in_neither", "could not start even on idle hosts"): ["1"]}, 0),
    (QUEUES, queue("low", PREEMPT_ACTION="KILL") + URGENT,
     {("killed", "killed by preemption"): ["1"]}, 1),
    (QUEUES, queue("low") + URGENT, {}, 1),
], ids=["never runs", "rescued", "neither", "killed", "suspended"])
def test_each_fate_of_a_job_is_told_apart(cluster, current, proposed, effects, preemptions):
    log = swf(job(0, 100, 4), job(30, 20, 4, user=2, queue=2))

    found = answer(cluster, log=log, current=current, proposed=proposed)

    assert affected(found) == effects
    assert pair(found["overall"], "preemptions") == (0, preemptions)


def test_a_limit_that_was_only_the_default_cuts_a_job_short(cluster):
    log = "".join(torque(n, "ann", 0, 0, run, f"n1/{n}", f"Resource_List.walltime={limit}")
                  for n, run, limit in [(1, 60, 180), (2, 61, 180), (3, 10, 120)])

    found = answer(cluster, log=log, current=queue("batch", RUNLIMIT=3),
                   proposed=queue("batch", RUNLIMIT=1))

    assert affected(found) == {
        ("cut_short", "a lower run limit"): ["2.head"],
        ("refused", "RUNLIMIT: Cannot exceed queue's hard limit(s)"): ["3.head"]}


def test_a_removed_queue_refuses_its_jobs_unless_they_move_or_had_the_default(cluster):
    files = {"log": THREE, "current": {"lsb.queues": QUEUES, "lsb.params": LOW_BY_DEFAULT},
             "proposed": {"lsb.queues": queue("one"), "lsb.params": params(DEFAULT_QUEUE="one")}}

    found = answer(cluster, **files)

    assert affected(found) == {("refused", "high: No such queue"): ["3"]}
    assert pair(found, "sent_to_default_queue") == (0, 2)
    assert waits(answer(cluster, "--move", "high=one", **files))["3"] == (130, 130)


def test_maui_has_its_say_in_admission(cluster):
    found = answer(cluster, log=THREE, current={},
                   proposed={"maui.cfg": "USERCFG[DEFAULT] MAX.WCLIMIT=99\n"})

    assert [(each["effect"], each["jobs"], each["first"]) for each in found["affected"]] == [
        ("refused", ["1"], "MAX.WCLIMIT allows a walltime of 00:01:39")]


def test_a_policy_is_a_proposal_too(cluster):
    log = swf(job(0, 100, 3), job(1, 50, 4, user=2), job(2, 5, 1, user=3))

    assert waits(answer(cluster, "--policy", "fcfs", log=log))["3"] == (0, 148)


@pytest.mark.parametrize("header, words, slots", [
    ("", ["--add-hosts", 3], 7),
    ("; MaxNodes: 2\n", ["--add-hosts", 3], 10),
    ("; MaxNodes: 2\n", ["--add-hosts", "1:slots=16", "--add-hosts=1"], 22),
    ("; MaxNodes: 4\n", ["--add-hosts", 1, "--hosts", 2], 6),
])
def test_a_new_host_of_an_swf_machine_is_one_node(cluster, header, words, slots):
    found = answer(cluster, *words, log=header + swf(job(0, 10, 4), job(0, 10, 6)))

    assert pair(found, "slots") == (4, slots)
    assert affected(found) == {("runs_only_as_proposed", "larger than the machine"): ["2"]}


@pytest.mark.parametrize("hosts, more, slots, wait", [
    ("rack", "1", 6, 0),
    ("n1 n2", "1", 6, 0),
    ("n[1-2]", "1", 6, 0),
    ("all ~wide", "1:like=wide", 8, 100),
    ("rack", "1:like=wide", 8, 100),
    ("rack", "1:slots=4", 9, 0),
])
def test_a_new_host_takes_its_models_place_in_the_configuration(cluster, hosts, more, slots, wait):
    log = (lsf(1, "ann", 0, 0, 100, "n1") + lsf(2, "ann", 0, 0, 100, "n2")
           + lsf(3, "bob", 0, 0, 100, "wide"))
    files = {"lsb.queues": queue("batch", HOSTS=hosts),
             "lsb.hosts": table("Host", "HOST_NAME MXJ", "default 1", "wide 3")
             + table("HostGroup", "GROUP_NAME GROUP_MEMBER", "rack (n1 n2)")}

    found = answer(cluster, "--add-hosts", more, log=log, current=files)

    assert (pair(found, "slots"), waits(found)["bob"]) == ((5, slots), (100, wait))


@pytest.mark.parametrize("real, verdict, within", [
    ([0, 1000, 2000, 3000], "close", 1),
    ([60, 1111, 2000, 3000], "close", 1),
    ([61, 1000, 2000, 3000], "close", 0.75),
    ([61, 1112, 2000, 3000], "rough", 0.5),
    ([0, 2000, 4000, 6000], "rough", 0.25),
    ([0, 2000, 4000, 6001], "poor", 0.25),
])
def test_the_current_replay_is_held_against_the_real_waits(cluster, real, verdict, within):
    log = with_waits(swf(*[job(0, 1000, 4)] * 4), *real)

    fidelity = answer(cluster, "--add-hosts", 1, log=log)["fidelity"]

    assert (fidelity["verdict"], fidelity["within_tolerance"]) == (verdict, within)
    assert fidelity["real"]["mean_wait_s"] == sum(real) / 4
    assert (fidelity["replayed"]["mean_wait_s"], fidelity["replayed"]["utilization"]) == (1500, 1)


@pytest.mark.parametrize("log, real", [
    (torque(1, "ann", 0, 7, 100, "n1/0"), 7), (lsf(1, "ann", 0, 9, 100, "n1"), 9), (THREE, None),
], ids=["torque", "lsf", "swf without waits"])
def test_every_format_gives_its_real_waits(cluster, log, real):
    fidelity = answer(cluster, "--add-hosts", 1, log=log)["fidelity"]

    assert fidelity.get("real", {}).get("mean_wait_s") == real
    assert (fidelity["verdict"] == "unknown") == (real is None)


def test_since_and_until_go_by_submission(cluster):
    log = swf(*[job(hour * HOUR, 1, 1, user=hour) for hour in range(4)])
    day = time.strftime("%F", time.gmtime(MONDAY))

    found = answer(cluster, "--add-hosts", 1, "--since", f"{day}T01:00", f"--until={day}T03:00",
                   log=log, env={"TZ": "UTC"})

    assert list(waits(found)) == ["1", "2"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.texts.append(data)


def test_the_page_stands_alone_and_names_stay_text(cluster):
    name = "<script>&'\x1b[2J\udcff"
    log = torque(1, "ann", 0, 0, 100, "n1/0") + torque(2, name, 0, 100, 200, "n1/0")

    shown = ask(cluster, "--add-hosts", 1, "--html", "page", log=log).stdout
    text = (cluster.work / "page").read_text()
    page = Page(text)

    assert "  <script>&' [2J?\n" in shown and "\x1b" not in shown + text
    assert page.texts.count("<script>&' [2J?") == 3
    assert (page.tags.count("svg"), page.tags.count("polyline")) == (5, 9)
    assert "script" not in page.tags and not page.attributes & {"src", "href", "style"}
    assert "url(" not in text and "@import" not in text


def test_a_long_replay_shows_progress_and_makes_no_longer_a_page(cluster):
    log = swf(*[job(second, 2, 4, user=second) for second in range(2000)])

    shown = ask(cluster, "--add-hosts", 4, "--html", "page", log=log)

    assert shown.stderr.endswith("Replayed 2000 of 2000 jobs (100%)\n")
    assert "These are the 20 busiest of 2000. --all-users lists every one.\n" in shown.stdout
    assert (cluster.work / "page").stat().st_size < 50000


def test_a_public_log_gives_the_figures_of_simulate(cluster):
    found = answer(cluster, shared(KTH), "--policy", "fcfs")

    assert pair(found["overall"]) == pytest.approx((6834.59, 353776.41), rel=0.001)
    assert found["fidelity"]["real"]["jobs"] == 28481


@pytest.mark.parametrize("words, code, message", [
    ("log", 2, "propose something with --config, --add-hosts"),
    ("log --add-hosts 0", 2, "--add-hosts 0: expected a number of hosts from 1"),
    ("log --add-hosts 1:cores=4", 2, 'expected like, slots, mem or gpus, not "cores"'),
    ("log --add-hosts 1:mem=lots", 2, "mem takes a size"),
    ("log --add-hosts 1:like=n9", 1, 'there is no host "n9" to copy'),
    ("log --add-hosts 100000", 1, "a replay may have 100000 hosts"),
    ("log --add-hosts 1 --fast", 2, 'there is no option "--fast"'),
    ("log --add-hosts 1 -fast", 2, 'there is no option "-fast"'),
    ("log --add-hosts 1 --since", 2, "--since takes a time"),
    ("log --add-hosts 1 --since 1d --until 2d", 2, "--since must be before --until"),
    ("log --add-hosts 1 --until 2001-01-01T00:00", 1, "no job that ran and was submitted in that"),
    ("log --add-hosts 1 --html none/page", 1, "cannot write none/page: No such file"),
    ("log --add-hosts 1 --slots 1", 1, "no job finishes in either replay"),
    ("--add-hosts 1 --html log log", 1, "would overwrite log, which is not a web page"),
    ("log ./log --add-hosts 1", 1, "the log ./log is named twice"),
    ("log --add-hosts 1:slots=2,slots=3", 2, "slots is given twice"),
    ("log --config a --config b", 2, "--config is given twice"),
    ("log --add-hosts 1 --current a --current b", 2, "--current is given twice"),
    ("log --move low", 2, "--move takes two queues"),
    ("log --move lo=normal", 1, "no job ran in queue lo"),
    ("log --move low=fast", 1, "the proposed configuration has no queue fast"),
    ("log --config none", 1, "the configuration in none does not load"),
    ("--add-hosts 1 --slots 4", 2, "describe the machine of a log"),
    ("--add-hosts 1", 1, "no cluster is running"),
])
def test_what_cannot_be_done_is_an_error(cluster, words, code, message):
    (cluster.work / "log").write_text(THREE)

    assert message in ask(cluster, *words.split(), code=code).stderr
    assert not cluster.home.exists()


def test_a_log_without_a_job_that_ran_says_what_it_has(cluster):
    refused = ask(cluster, "--add-hosts", 1, log=swf(job(0, -1, 1)), code=1)

    assert "1 job left out: no run time" in refused.stderr


@pytest.mark.parametrize("current, proposed, caution", [
    (QUEUES, {}, "new holds no settings"),
    ({}, QUEUES, "old holds no settings"),
    (QUEUES, queue("low", PRIORTY=5) + queue("high"), "more warnings than the current ones"),
    (QUEUES, {"lsb.queues": QUEUES, "nodes": "n9 np=4\n"}, "such as n9, are not in the replay"),
    (queue("other"), queue("normal"), "Most jobs went to the default queue"),
])
def test_a_question_that_was_probably_not_meant_gets_a_caution(cluster, current, proposed, caution):
    assert caution not in ask(cluster, log=THREE, current=QUEUES, proposed=HIGH_FIRST).stdout
    for path in cluster.work.glob("*/lsb.queues"):
        path.unlink()

    shown = ask(cluster, log=THREE, current=current, proposed=proposed).stdout

    assert caution in " ".join(shown.split())


def run_all(cluster, *submissions):
    """Runs bsub with each, and opens the hosts only when all are there."""
    cluster.run("badmin", "hclose", "all")
    jobs = [cluster.submit(*words.split(), "-o", "/dev/null", "true") for words in submissions]
    cluster.run("badmin", "hopen", "all")
    cluster.run("bwait", "-w", " && ".join(f"ended({each})" for each in jobs))
    return jobs


def test_imported_history_is_replayed_on_the_real_hosts(cluster):
    (cluster.work / "lsb.acct").write_text(
        lsf(1, "ann", 0, 0, 100, "2*old") + lsf(2, "bob", 10, 100, 150, "2*old"))
    cluster.run("sluice", "import", "lsb.acct")
    cluster.up({"lsb.queues": queue("batch")}, slots=2)

    found = answer(cluster, "--add-hosts", 1)

    assert (found["format"], pair(found, "slots")) == ("history", (2, 4))
    assert found["current"]["config"] == str(cluster.config)
    assert waits(found) == {"ann": (0, 0), "bob": (90, 0)}
    assert found["fidelity"]["verdict"] == "close"
    assert noted(answer(cluster, "--config", cluster.config), "both replays read the same files")
    assert "has no job that ran" in ask(cluster, "--add-hosts=1", "--since=1h", code=1).stderr
    cluster.run("sluice", "down")
    assert noted(answer(cluster, "lsb.acct", "--add-hosts", 1), "The cluster does not answer")


def test_history_knows_all_that_a_job_asked_for(cluster):
    files = {
        "lsb.queues": queue("normal"),
        "lsb.params": params(MAX_USER_PRIORITY=100),
        "lsb.applications": table("Application", "NAME = sim"),
        "lsf.shared": table("Resource", "RESOURCENAME TYPE", "lic Numeric", "fast Boolean"),
        "lsf.cluster.sluice": table("ResourceMap", "RESOURCENAME LOCATION", "lic (2@[all])",
                                    "fast ([host2])"),
    }
    cluster.up(files, hosts=2, words=["--gpus", 1])
    app, urgent, licensed, fast, slow, *_ = run_all(
        cluster, "-app sim", "-sp 90", "-R rusage[lic=2]", "-R select[fast]", "-c 10",
        "-gpu num=1", "-R select[r1m<1000&&mem>100]", "-m host1")

    found = answer(cluster, proposed={
        **files, "lsb.queues": queue("normal", CPULIMIT=5), "lsb.applications": "",
        "lsb.params": params(MAX_USER_PRIORITY=50),
        "lsf.cluster.sluice": table("ResourceMap", "RESOURCENAME LOCATION", "lic (1@[all])")})

    assert pair(found["overall"], "finished") == (8, 3)
    assert {int(one): each["effect"] for each in found["affected"] for one in each["jobs"]} == {
        app: "refused", urgent: "refused", slow: "refused", licensed: "never_runs",
        fast: "never_runs"}


def test_new_hosts_serve_the_jobs_that_lacked_gpus(cluster):
    cluster.up(words=["--gpus", 1])
    run_all(cluster, "-gpu num=1 -J a[1-3]")

    assert answer(cluster, "--add-hosts", "1:gpus=2")["overall"]["proposed"]["max_wait_s"] == 0
    assert answer(cluster, "--add-hosts", "2:gpus=0")["overall"]["proposed"]["median_wait_s"] > 0


def test_an_array_keeps_its_limit_and_its_elements_their_names(cluster):
    cluster.up(slots=1)
    limited, = run_all(cluster, "-J a[2-6:2]%1")

    before, after = pair(answer(cluster, "--add-hosts", 2)["overall"])
    found = answer(cluster, proposed={"lsb.params": params(MAX_JOB_ARRAY_SIZE=2)})

    assert before == after > 0
    assert list(affected(found).values()) == [[f"{limited}[{index}]" for index in (2, 4, 6)]]


@pytest.mark.parametrize("action, lost", [("KILL", 1), ("REQUEUE", 0), ("SUSPEND", 0)])
def test_preemption_takes_one_element_of_an_array(cluster, action, lost):
    array = cluster.up({"lsb.queues": QUEUES}).hold_slots("-q", "low", "-J", "a[1-2]")
    cluster.wait_started(array)
    cluster.finish(cluster.submit("-q", "high", "-o", "/dev/null", "true"))

    found = answer(cluster, proposed={
        "lsb.hosts": table("Host", "HOST_NAME MXJ", "default 2"),
        "lsb.queues": queue("low", PREEMPT_ACTION=action) + URGENT})["overall"]

    assert (pair(found, "preemptions"), pair(found, "finished")) == ((0, 1), (3, 3 - lost))


def test_a_job_waits_only_from_when_it_was_free_to_start(cluster):
    first = cluster.up().submit("-H", "true")
    second = cluster.submit("-w", f"done({first})", "true")
    running = cluster.hold_slots("-w", f"done({second}) || exit({first})")
    cluster.submit("-H", "true")
    cluster.run("bkill", cluster.submit("-H", "true"))
    cluster.run("bresume", first)
    cluster.wait_started(running)

    found = answer(cluster, proposed={"lsb.hosts": table("Host", "HOST_NAME MXJ", "default 1")})

    # One slot is enough only if each comes when the one before has ended.
    assert (pair(found["overall"], "finished"), pair(found["overall"], "max_wait_s")) == (
        (3, 3), (0, 0))
    for note in ["still running, replayed with their time so far: 1",
                 "1 job left out: never ran", "1 job left out: not started yet"]:
        assert noted(found, note)


def test_qsub_jobs_take_their_route_through_the_queues_of_qmgr(cluster):
    qmgr(cluster.up(), made_queue("short", "resources_max.walltime = 60")
         + made_queue("long", "from_route_only = True")
         + made_queue("route", "route_destinations = short", "route_destinations += long",
                      kind="Route") + "set server default_queue = route\n")
    short = qsub(cluster, "-l", "walltime=60", "-t", "0-1", script="true\n")
    long = qsub(cluster, "-l", "walltime=600", script="true\n")
    cluster.run("bwait", "-w", f"ended({short}) && ended({long})")

    found = answer(cluster, proposed={"maui.cfg": "CLASSCFG[long] MAX.WCLIMIT=599\n"})
    moved = answer(cluster, "--move", "short=long")

    assert {row["name"]: pair(row, "finished") for row in found["queues"]} == {
        "short": (2, 2), "long": (1, 0)}
    assert noted(found, "Queues that qmgr made, which both replays have: 3")
    assert list(affected(moved).values()) == [[f"{short}[0]", f"{short}[1]"]]


def test_a_user_who_sees_only_their_own_jobs_is_told_so(site):
    nobody = as_user("nobody")
    qmgr(site.up({"lsb.queues": queue("normal")}), "set server query_other_jobs = False\n")
    own = site.submit("-o", "/dev/null", "true", **nobody)
    site.finish(own)
    site.finish(site.submit("-o", "/dev/null", "true"))
    closed = queue("normal", USERS="daemon")

    whole = answer(site, proposed=closed)
    partial = answer(site, proposed=closed, **nobody)

    assert affected(whole) == {("refused", "normal: User cannot use the queue"): [str(own)]}
    assert (whole["overall"]["submitted"], partial["overall"]["submitted"]) == (2, 1)
    assert noted(partial, "only your own jobs") and not noted(whole, "only your own jobs")
