"""sluice simulate replays logs through the engine. No cluster is started."""

import json
import os
import pty
import subprocess

import pytest

from harness import PATIENCE_S, queue, shared
from traces import HOUR, KTH, SDSC, job, lsf, swf, torque

# Under the sanitizers, with a share of a slow processor, a whole log takes minutes.
REPLAY_PATIENCE_S = 10 * PATIENCE_S


def simulate(cluster, log, *words, files=None, **options):
    (cluster.work / "log").write_bytes(log.encode(errors="surrogateescape"))
    cluster.configure(files or {})
    config = ["--config", cluster.config] if files else []
    return cluster.run("sluice", "simulate", "log", *config, *words, **options)


def report(cluster, log, *words, **options):
    return json.loads(simulate(cluster, log, "--json", *words, **options).stdout)


def waits(figures):
    return {user["name"]: user["mean_wait_s"] for user in figures["users"]}


def left_out(figures):
    return {each["reason"]: each["jobs"] for each in figures["left_out"]}


def replay_sample(cluster, trace, policy):
    return json.loads(cluster.out("sluice", "simulate", shared(trace), "--policy", policy, "--json",
                                  timeout=REPLAY_PATIENCE_S))


@pytest.mark.parametrize("trace, policy, jobs, wanted", [
    (KTH, "fcfs", 28481, [353776.41, 6814.973, 946685, 29379608]),
    (KTH, "easy", 28481, [6834.59, 92.688, 262194, 29363626]),
    (SDSC, "fcfs", 232536, [360216.68, 3280.440, 2725406, 87048356]),
    (SDSC, "easy", 232536, [7870.27, 37.413, 428774, 84720170]),
])
def test_the_presets_give_the_reference_figures(cluster, trace, policy, jobs, wanted):
    figures = replay_sample(cluster, trace, policy)

    assert figures["jobs"] == jobs
    keys = ["mean_wait_s", "mean_bounded_slowdown", "max_wait_s", "last_end_s"]
    assert [figures[key] for key in keys] == pytest.approx(wanted, rel=0.001)


@pytest.mark.parametrize("trace, jobs, smallest_area_first, longest_under_easy", [
    (KTH, 28481, 53.7, 262194),
    (SDSC, 232536, 17.5, 428774),
])
def test_adaptive_beats_smallest_area_first_and_starves_nobody(
        cluster, trace, jobs, smallest_area_first, longest_under_easy):
    figures = replay_sample(cluster, trace, "adaptive")

    assert figures["jobs"] == jobs
    assert figures["mean_bounded_slowdown"] < smallest_area_first
    assert figures["max_wait_s"] <= 1.5 * longest_under_easy


@pytest.mark.parametrize("words, limit, wait", [
    (["--policy", "fcfs"], 98, 148),
    (["--policy", "easy"], 98, 0),
    (["--policy=easy"], 99, 148),
    ([], 98, 0),
])
def test_only_easy_backfills_and_only_what_ends_in_time(cluster, words, limit, wait):
    log = swf(job(0, 100, 3), job(1, 50, 4, user=2), job(2, 5, 1, limit, user=3))

    assert waits(report(cluster, log, *words)) == {"1": 0, "2": 99, "3": wait}


def test_all_the_ends_of_an_instant_come_before_its_pass(cluster):
    log = swf(job(0, 10, 2), job(0, 10, 2, 900), job(1, 50, 4, user=2), job(2, 20, 2, user=3))

    assert waits(report(cluster, log)) == {"1": 0, "2": 9, "3": 58}


def test_figures_overall_by_queue_and_by_user(cluster):
    log = swf(job(0, 96, 4), job(6, 4, 2, user=2, queue=2), job(76, 900, 1, 104, user=2))

    figures = report(cluster, log)

    assert (figures["last_end_s"], figures["ended_at_run_limit"]) == (200, 1)
    assert figures["mean_bounded_slowdown"] == pytest.approx((1 + 9.4 + 124 / 104) / 3)
    assert simulate(cluster, log).stdout == """\
Replayed 3 of the SWF log's jobs on 4 slots of 1 host, over 0.0 days.
Policy: easy
Jobs ended at their run limit: 1

    JOBS MEAN_WAIT_S   MEDIAN_S      P95_S      MAX_S  SLOWDOWN    UTIL  OVERALL
       3        36.7         20         90         90      3.86   62.0%  all

    JOBS MEAN_WAIT_S   MEDIAN_S      P95_S      MAX_S  SLOWDOWN    UTIL  QUEUE
       2        10.0          0         20         20      1.10   61.0%  low
       1        90.0         90         90         90      9.40    1.0%  high

    JOBS MEAN_WAIT_S   MEDIAN_S      P95_S      MAX_S  SLOWDOWN    UTIL  USER
       2        55.0         20         90         90      5.30   14.0%  2
       1         0.0          0          0          0      1.00   48.0%  1
"""
    assert [(each["name"], each["utilization"]) for each in figures["queues"]] == [
        ("low", 0.61), ("high", 0.01)]


def test_the_text_lists_the_busiest_users_unless_asked_for_all(cluster):
    log = swf(*[job(0, 1, 1, user=user) for user in range(1, 22)])

    assert simulate(cluster, log).stdout.endswith(
        "%  20\nThese are the 20 busiest of 21 users. --all-users lists every one.\n")
    assert simulate(cluster, log, "--all-users").stdout.endswith("%  21\n")


@pytest.mark.parametrize("log, format", [
    (torque(1, "ann", 0, 5, 105, "n1/0-3") + torque(2, "bob", 0, 5, 55, "n2/0-1")
     + torque(3, "cy", 10, 105, 115, "n1/0-1"), "Torque"),
    (lsf(1, "ann", 0, 5, 105, "4*n1") + lsf(2, "bob", 0, 5, 55, "2*n2")
     + lsf(3, "cy", 10, 105, 115, "2*n1"), "lsb.acct"),
], ids=["torque", "lsf"])
def test_an_accounting_log_is_replayed_on_the_hosts_that_it_used(cluster, log, format):
    figures = report(cluster, log)

    assert (figures["format"], figures["hosts"], figures["slots"]) == (format, 2, 6)
    assert waits(figures) == {"ann": 0, "bob": 0, "cy": 40}
    assert waits(report(cluster, log, "--hosts", 4, "--slots", 2))["cy"] == 0


def test_memory_runs_short_only_when_its_size_is_given(cluster):
    log = "".join(torque(n, user, 0, 0, 100, f"n1/{n}", f"Resource_List.mem={size}")
                  for n, (user, size) in enumerate([("ann", "3gb"), ("bob", "2gb"), ("cy", "6gb")]))

    assert waits(report(cluster, log)) == {"ann": 0, "bob": 0, "cy": 0}
    assert waits(report(cluster, log, "--mem", "5G")) == {"ann": 0, "bob": 0}
    figures = report(cluster, log, "--mem", "4G")
    assert waits(figures) == {"ann": 0, "bob": 100}
    assert left_out(figures) == {"could not start even on idle hosts": 1}


@pytest.mark.parametrize("action, low_wait, counts, omitted", [
    ("SUSPEND", 20, (1, 0), {}),
    ("REQUEUE", 50, (0, 1), {}),
    ("KILL", None, (0, 0), {"killed by preemption": 1}),
])
def test_a_victim_resumes_restarts_or_is_lost(cluster, action, low_wait, counts, omitted):
    queues = (queue("low", PRIORITY=1, PREEMPT_ACTION=action)
              + queue("high", PRIORITY=9, PREEMPTION="PREEMPTIVE"))

    figures = report(cluster, swf(job(0, 100, 4), job(30, 20, 4, user=2, queue=2)),
                     files={"lsb.queues": queues})

    assert waits(figures)["2"] == 0
    assert (figures["jobs"], figures["max_wait_s"]) == (2 - len(omitted), low_wait or 0)
    assert (figures["suspensions"], figures["requeues"]) == counts
    assert (left_out(figures), figures["utilization"]) == (omitted, 1)


@pytest.mark.parametrize("queues, wait", [
    (queue("low", DISPATCH_WINDOW="8:00-18:00"), 8 * HOUR),
    (queue("low", DISPATCH_WINDOW="0:8:00-0:9:00"), (6 * 24 + 8) * HOUR),
    (queue("low", RUN_WINDOW="0:00-1:00", IGNORE_DEADLINE="Y"), 23 * HOUR),
    ("Begin Queue\nQUEUE_NAME = low\n#if time(0:00-5:00)\nQJOB_LIMIT = 0\n#endif\nEnd Queue\n",
     5 * HOUR),
], ids=["dispatch window", "once a week", "run window", "#if time"])
def test_time_passes_without_events_until_the_policy_allows_the_job(cluster, queues, wait):
    figures = report(cluster, swf(job(0, HOUR + 60, 1)), files={"lsb.queues": queues})

    assert figures["max_wait_s"] == wait


def test_fair_share_lets_a_newcomer_pass_a_heavy_user(cluster):
    log = swf(job(0, HOUR, 4), job(1, 100, 4), job(2, 100, 4, user=2))
    files = {"lsb.queues": queue("low", FAIRSHARE="USER_SHARES[[default, 1]]")}

    assert waits(report(cluster, log, files=files))["2"] == HOUR - 2
    assert waits(report(cluster, log))["2"] == HOUR + 98


def test_every_job_that_is_not_replayed_is_accounted_for(cluster):
    log = swf(job(0, 10, 1, queue=7), job(0, 10, 5), job(0, -1, 1, 10), job(0, 10, 1, 61),
              job(0, 10, 1, queue=2))
    files = {"lsb.queues": queue("low", RUNLIMIT=1) + queue("high", QJOB_LIMIT=0),
             "lsb.params": "Begin Parameters\nDEFAULT_QUEUE = low\nEnd Parameters\n"}

    figures = report(cluster, log, files=files)

    assert (figures["jobs"], figures["sent_to_default_queue"]) == (1, 1)
    assert left_out(figures) == {
        "no run time": 1,
        "larger than the machine": 1,
        "refused: RUNLIMIT: Cannot exceed queue's hard limit(s)": 1,
        "could not start even on idle hosts": 1,
    }
    assert "1 job left out: larger than the machine (first, job 2)\n" in simulate(
        cluster, log, files=files).stdout


def test_a_job_that_no_hour_allows_does_not_keep_the_replay_going(cluster):
    queues = queue("low") + ("Begin Queue\nQUEUE_NAME = high\nQJOB_LIMIT = 0\n"
                             "#if time(0:00-5:00)\nPRIORITY = 9\n#endif\nEnd Queue\n")

    figures = report(cluster, swf(job(0, 10, 1), job(0, 10, 1, queue=2)),
                     files={"lsb.queues": queues})

    assert (figures["jobs"], figures["last_end_s"], figures["utilization"]) == (1, 10, 0.25)
    assert left_out(figures) == {"still waiting when nothing else was left": 1}


def test_a_damaged_line_is_reported_with_its_number_and_the_rest_replayed(cluster):
    result = simulate(cluster, swf(job(0, 10, 1), "oops", job(0, 10, 1)), "--json")

    assert result.stderr == "log:7: expected 18 fields, but found 5\n"
    assert [json.loads(result.stdout)[key] for key in ("jobs", "damaged_lines")] == [2, 1]


def test_a_file_that_is_no_log_gets_one_complaint(cluster):
    (cluster.work / "more.xz").write_bytes(b"\xfd7zXZ\0\n" * 500)

    result = simulate(cluster, swf(job(0, 1, 1)) + "2 3\n", "more.xz", code=1)

    assert result.stderr == (
        "log:7: expected 18 fields, but found 2\n"
        "sluice: more.xz is not SWF, lsb.acct or a Torque accounting log, in ASCII or UTF-8, "
        "plain or compressed with gzip\n")


def test_a_log_may_come_through_a_pipe(cluster):
    log = swf(job(0, 10, 4), job(0, 1, 1, user=2))

    piped = cluster.out("sluice", "simulate", "-", "--json", input=log)

    assert waits(json.loads(piped)) == {"1": 0, "2": 10}


def test_names_from_a_log_stay_text(cluster):
    log = torque(1, "a\x1b[2J%s\udcff\x9bé", 0, 0, 1, "n1/0") + torque(2, "b", 0, 0, 1, "n/\x1b[")

    result = simulate(cluster, log)

    assert result.stdout.endswith("%  a [2J%s???é\n")
    assert result.stderr == 'log:2: exec_host cannot have "n/ ["\n'
    assert list(waits(report(cluster, log))) == ["a\x1b[2J%s?\x9bé"]


@pytest.mark.parametrize("log, words, code, message", [
    (swf(job(0, 1, 1)), ["--policy", "best"], 2, 'takes fcfs, easy or adaptive, not "best"'),
    (swf(job(0, 1, 1)), ["--slots", "0"], 2, "--slots takes a whole number from 1"),
    (swf(job(0, 1, 1)), ["--mem"], 2, "--mem needs a value"),
    (swf(job(0, 1, 1)), ["--fast"], 2, 'there is no option "--fast"'),
    (swf(job(0, 1, 1)), ["--config", "none"], 1, "the configuration in none does not load"),
    (swf(job(0, 1, 1)), ["none"], 1, "cannot read none: No such file or directory"),
    (swf(job(0, 1, 1), slots=-1), [], 1, "give the size with --slots"),
    (swf(job(0, 1, 5)), [], 1, "1 job left out: larger than the machine"),
    (swf(job(0, 1, 5)), [], 1, "the trace has no job that can be replayed"),
    ("\n", [], 1, "the trace is empty"),
    ('"JOB_NEW" "10.1" 1\n', [], 1, "the lsb.acct log has no record of a finished job"),
])
def test_what_cannot_be_done_is_an_error(cluster, log, words, code, message):
    result = simulate(cluster, log, *words, code=code)

    assert message in result.stderr
    assert result.stdout == ""


def test_progress_on_a_terminal_is_one_line_that_is_wiped_at_the_end(cluster):
    (cluster.work / "log").write_text(swf(job(0, 1, 1)))
    reader, terminal = pty.openpty()
    with open(reader, "rb", buffering=0) as screen:
        subprocess.run(["sluice", "simulate", "log"], stdout=subprocess.DEVNULL, stderr=terminal,
                       cwd=cluster.work, env=cluster.env, check=True, timeout=PATIENCE_S)
        os.write(terminal, b"\n")
        shown = screen.readline()
    os.close(terminal)

    assert b"\r\x1b[KReplayed 0 of 1 jobs (0%)" in shown
    assert shown.endswith(b"\r\x1b[K\r\n")


def test_a_long_replay_shows_its_progress_in_a_file_too(cluster):
    result = simulate(cluster, swf(*[job(second, 1, 1) for second in range(1000)]))

    assert result.stderr.splitlines() == [
        f"Replayed {10 * percent} of 1000 jobs ({percent}%)" for percent in (25, 50, 75, 100)]
