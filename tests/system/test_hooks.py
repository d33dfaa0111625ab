"""The commands before and after a job, what wraps it, and what its exit code leads to."""

import os
import sys

import pytest

from conducting import (APPLICATIONS, PARAMS, QUEUES, application, in_each, lines, outcome, output,
                        placed, text)
from harness import PATIENCE_S, as_user, params, process_state, program, queue, wait_for

HOOKS = "HOST_PRE_EXEC PRE_EXEC POST_EXEC HOST_POST_EXEC".split()
EVERYWHERE = (QUEUES, APPLICATIONS, PARAMS)


def says(cluster, words):
    return f"echo {words} >> {cluster.work}/log"


def settle(cluster, job, most):
    """The state of a job once it is held or has ended. It may write that many lines in `log`."""
    def settled():
        assert len(lines(cluster, "log")) <= most
        return (state := cluster.field(job, "stat")) in ("PSUSP", "DONE", "EXIT") and state

    return wait_for(settled, "the job to be held, or to end")


@pytest.mark.enforces(*(f"{file}:{key}" for file in (QUEUES, APPLICATIONS) for key in HOOKS))
def test_commands_run_round_the_job_in_order(cluster):
    cluster.up({
        QUEUES: queue("q", **{key: says(cluster, f"q:{key}:$PWD") for key in HOOKS}),
        APPLICATIONS: application("a", **{key: says(cluster, f"a:{key}") for key in HOOKS})})
    words = ["-q", "q", "-app", "a"]
    assert outcome(cluster, *words, says(cluster, "job"))[0] == "DONE"
    expected = ["q:HOST_PRE_EXEC:/tmp", "a:HOST_PRE_EXEC", "q:PRE_EXEC:/tmp", "a:PRE_EXEC", "job",
                "a:POST_EXEC", "q:POST_EXEC:/tmp", "a:HOST_POST_EXEC", "q:HOST_POST_EXEC:/tmp"]
    assert lines(cluster, "log") == expected
    state, report = outcome(
        cluster, *words, "-E", "echo before $MINE; echo E >> log", "-Ep",
        "echo Ep $LSB_JOBEXIT_STAT $(grep -c Exited $LSB_OUTPUTFILE) >> log",
        "echo job | tee -a log; exit 3", env={"MINE": "mine"})
    assert state == "EXIT" and report.endswith("follows:\n\nbefore mine\njob\n")
    assert lines(cluster, "log")[9:] == [*expected[:3], "E", "job", "Ep 768 2", *expected[6:]]


def test_host_commands_run_on_hosts_that_get_no_task(cluster):
    # The spool's path is the only sign of which host a command is on, since all share a machine.
    here = "$(basename $(dirname $LSB_DJOB_HOSTFILE))"
    fails_on_one = f"[ $LSB_JOBNAME{here} != badhost2 ] || exit 99"
    cluster.up(placed(QUEUES, HOST_PRE_EXEC=f"{says(cluster, f'pre {here}')}; {fails_on_one}",
                      HOST_POST_EXEC=says(cluster, f"post {here}")), hosts=3, slots=1)
    words = ["-n", 3, "-m", "host1+1 others", says(cluster, "job")]
    assert outcome(cluster, "-J", "good", *words)[0] == "DONE"
    wait_for(lambda: len(lines(cluster, "log")) == 7, "three hosts to clean up")
    log = lines(cluster, "log")
    assert [sorted(log[:3]), log[3], sorted(log[4:])] == [
        ["pre host1", "pre host2", "pre host3"], "job", ["post host1", "post host2", "post host3"]]
    assert outcome(cluster, "-J", "bad", *words)[0] == "EXIT"
    wait_for(lambda: len(lines(cluster, "log")) == 13, "three hosts to clean up again")
    assert lines(cluster, "log").count("job") == 1


@pytest.mark.enforces("lsb.queues:PRE_POST_EXEC_USER")
def test_a_privileged_command_gets_none_of_the_submitters_variables(site):
    who = says(site, "$(id -un):$BASH_ENV:$LSFUSER:$LSB_JOBNAME")
    (site.work / "log").touch()
    (site.work / "log").chmod(0o666)
    site.up(placed(QUEUES, PRE_POST_EXEC_USER="root", PRE_EXEC=who, POST_EXEC=who))
    job = site.submit("-J", "$(id)", "-E", who, "-Ep", who, "true", env={"BASH_ENV": "mine"},
                      **as_user("nobody"))
    assert site.finish(job) == "DONE"
    root, owner = "root::nobody:$(id)", "nobody:mine:nobody:$(id)"
    assert lines(site, "log") == [root, owner, owner, root]


def test_a_sites_commands_are_told_where_the_jobs_files_are(cluster):
    tells = says(cluster, "$PWD $LS_EXECCWD $LSB_OUTDIR $LSB_OUTPUTFILE $LSB_ERRORFILE")
    cluster.up(placed(QUEUES, PRE_EXEC=tells, POST_EXEC=tells))
    job = cluster.submit("-cwd", "run%J", "-o", "out", "-e", "err", "true")
    assert cluster.finish(job) == "DONE"
    folder = cluster.work / f"run{job}"
    assert lines(cluster, "log") == [f"/tmp {folder} {folder} {folder}/out {folder}/err"] * 2


@pytest.mark.parametrize("command", ["exit 99", "exit 1", "bkill $LSB_JOBID; sleep 3600"])
def test_a_job_that_ends_in_its_queues_preparation_leaves_a_report(cluster, command):
    cluster.up(placed(QUEUES, PRE_EXEC=command, LOCAL_MAX_PREEXEC_RETRY=1,
                      LOCAL_MAX_PREEXEC_RETRY_ACTION="EXIT"))
    state, report = outcome(cluster, "true")
    assert state == "EXIT"
    assert ("TERM_OWNER" if "bkill" in command else "TERM_PRE_EXEC_FAIL") in report
    assert "exit code -" not in report


def test_a_failed_preparation_is_tried_again_and_99_ends_the_job(cluster):
    cluster.up()
    second_time = "echo try >> log; [ $(wc -l < log) = 2 ]"
    assert output(cluster, "-E", second_time, "echo ran$LSB_RESTART") == "ran\n"
    state, report = outcome(cluster, "-E", "echo why; exit $LSB_EXIT_PRE_ABORT", "touch ran")
    assert state == "EXIT" and "TERM_PRE_EXEC_FAIL" in report and report.endswith("why\n")
    assert not (cluster.work / "ran").exists()


@in_each("LOCAL_MAX_PREEXEC_RETRY LOCAL_MAX_PREEXEC_RETRY_ACTION", EVERYWHERE)
def test_retries_may_end_the_job(cluster, file):
    cluster.up(placed(file, LOCAL_MAX_PREEXEC_RETRY=1, LOCAL_MAX_PREEXEC_RETRY_ACTION="EXIT"))
    assert settle(cluster, cluster.submit("-E", "echo try >> log; false", "true"), 1) == "EXIT"


def test_retries_end_in_a_hold_otherwise(cluster):
    cluster.up(placed(QUEUES, LOCAL_MAX_PREEXEC_RETRY=2, PRE_EXEC=says(cluster, "try") + "; false"))
    assert settle(cluster, cluster.submit("true"), 2) == "PSUSP"
    assert lines(cluster, "log") == ["try", "try"]


def test_a_preparation_is_suspended_and_killed_like_the_job(cluster):
    cluster.up(placed(QUEUES, POST_EXEC=says(cluster, "post")))
    job = cluster.submit("-E", "echo $$ > pid; exec sleep 3600", "touch ran")
    pid = int(cluster.wait_file("pid"))
    cluster.run("bstop", job)
    wait_for(lambda: process_state(pid) in "TD", "the command to stop")
    cluster.run("bkill", job)
    assert cluster.finish(job) == "EXIT" and not process_state(pid)
    assert lines(cluster, "log") == ["post"] and not (cluster.work / "ran").exists()


def test_post_execution_holds_the_slots_until_it_is_killed(cluster):
    cluster.up(placed(QUEUES), slots=1)
    first = cluster.submit("-Ep", "echo $$ > pid; exec sleep 3600", "true")
    pid = int(cluster.wait_file("pid"))
    second = cluster.submit("true")
    assert cluster.states(first, second) == ["RUN", "PEND"]
    cluster.run("bkill", first)
    assert cluster.finish(second) == "DONE" and not process_state(pid)


@in_each("JOB_POSTPROC_TIMEOUT", (APPLICATIONS, PARAMS))
def test_post_execution_is_killed_at_its_timeout(cluster, file):
    cluster.up(placed(file, {"POST_EXEC": "sleep 3600"}, JOB_POSTPROC_TIMEOUT="0.005"))
    job = cluster.submit("-Ep", "sleep 3600", "true")
    assert cluster.finish(job) == "DONE"
    # The second is still run, and has a timeout of its own.
    assert cluster.out("bjobs", "-UF", job).count("exited with code 137") == 2


@in_each("JOB_STARTER")
def test_a_starter_wraps_commands_and_scripts(cluster, file):
    cluster.up(placed(file, JOB_STARTER="env WRAPPED=yes %USRCMD; echo after"))
    assert output(cluster, "printenv", "WRAPPED") == "yes\nafter\n"
    (cluster.work / "job").write_text("#BSUB -J a\necho $WRAPPED $1\n")
    assert output(cluster, "job", "it's") == "yes it's\nafter\n"
    cluster.reconfigure(placed(file, JOB_STARTER="env WRAPPED=too"))
    assert output(cluster, input="#!/usr/bin/awk BEGIN{print ENVIRON[\"WRAPPED\"]}\nx\n") == "too\n"


@in_each("REQUEUE_EXIT_VALUES SUCCESS_EXIT_VALUES")
def test_exit_codes_requeue_a_job_or_make_it_done(cluster, file):
    cluster.up(placed(file, REQUEUE_EXIT_VALUES="1 2", SUCCESS_EXIT_VALUES="2 3"))
    counts = "echo run >> {0}; wc -l < {0}; exit $(wc -l < {0})"
    state, report = outcome(cluster, counts.format("a"))
    assert state == "DONE" and "Successfully completed" in report
    assert report.count("Sender:") == 1 and report.endswith("follows:\n\n3\n")
    assert outcome(cluster, "-Q", "all ~4", counts.format("b"))[0] == "EXIT"
    assert len(lines(cluster, "b")) == 4
    assert outcome(cluster, "-Q", "all", "kill -9 $$")[0] == "EXIT"
    assert outcome(cluster, "exit 9", env={"LSB_SUCCESS_EXIT_VALUES": "9"})[0] == "DONE"
    assert "exit codes from 0" in cluster.refusal(env={"LSB_SUCCESS_EXIT_VALUES": "nine"})


@pytest.mark.slow
def test_the_code_that_a_job_chooses_at_its_run_limit_counts(cluster):
    cluster.up(placed(QUEUES, REQUEUE_EXIT_VALUES="85 140", SUCCESS_EXIT_VALUES=3))
    saves = "[ -e saved ] && exit; trap 'echo > saved; exit 85' USR2; sleep 3600 & wait"
    jobs = [cluster.submit("-W", 1, command) for command in (
        saves, "trap 'exit 3' USR2; sleep 3600 & wait", "echo run >> log; sleep 3600")]
    wait_for(lambda: not {"RUN", "PEND"} & set(cluster.states(*jobs)), "the limit", 60 + PATIENCE_S)
    assert cluster.states(*jobs) == ["DONE", "DONE", "EXIT"] and lines(cluster, "log") == ["run"]


def test_an_excluded_code_sends_the_job_to_another_host(cluster):
    cluster.up(hosts=2)
    command = "echo $LSB_HOSTS >> log; [ $(wc -l < log) = 2 ] || exit 9"
    assert outcome(cluster, "-m", "host1+1 host2", "-Q", "EXCLUDE(9)", command)[0] == "DONE"
    assert lines(cluster, "log") == ["host1", "host2"]


@in_each("MAX_JOB_REQUEUE", EVERYWHERE)
def test_a_job_is_held_after_so_many_requeues(cluster, file):
    cluster.up(placed(file, MAX_JOB_REQUEUE=2))
    assert settle(cluster, cluster.submit("-Q", 1, "echo run >> log; false"), 3) == "PSUSP"
    assert len(lines(cluster, "log")) == 3


@pytest.mark.parametrize("bottom", [
    False, pytest.param(True, marks=pytest.mark.enforces("lsf.conf:LSB_REQUEUE_TO_BOTTOM"))])
def test_a_requeued_job_keeps_its_place_or_goes_last(cluster, bottom):
    cluster.up({"lsf.conf": f"LSB_REQUEUE_TO_BOTTOM={int(bottom)}\n"}, slots=1)
    cluster.run("badmin", "hclose")
    jobs = [cluster.submit("-Q", 1, "echo a >> log; [ $(wc -l < log) != 1 ]"),
            cluster.submit("echo b >> log")]
    cluster.run("badmin", "hopen")
    assert [cluster.finish(job) for job in jobs] == ["DONE", "DONE"]
    assert "".join(lines(cluster, "log")) == ("aba" if bottom else "aab")


def start_listener(cluster):
    """A job that logs the signals that it can catch. Gives its id and its process."""
    traps = "; ".join(f"trap 'echo {name} >> log' {name}" for name in ("USR1", "URG", "WINCH"))
    program(cluster.work / "listen", f"{traps}\necho $$ > pid\nwhile :; do sleep 0.05; done")
    job = cluster.submit("exec ./listen")
    return job, int(cluster.wait_file("pid"))


def expect_suspension_by(cluster, job, pid, logged):
    cluster.run("bstop", job)
    wait_for(lambda: text(cluster, "log") or process_state(pid) in "TD", "some suspension")
    assert lines(cluster, "log") == [logged]


@pytest.mark.parametrize("file", [
    pytest.param(QUEUES, marks=pytest.mark.enforces("lsb.queues:JOB_CONTROLS")),
    pytest.param(APPLICATIONS, marks=pytest.mark.enforces(
        *(f"lsb.applications:{name}_CONTROL" for name in ("SUSPEND", "RESUME", "TERMINATE"))))])
def test_controls_replace_the_usual_signals(cluster, file):
    actions = {"SUSPEND": "echo stop $LSB_JOBPGIDS >> log", "RESUME": "SIGURG",
               "TERMINATE": "echo end $LSB_JOBID >> log; kill -HUP $LSB_JOBPIDS"}
    keys = {f"{name}_CONTROL": action for name, action in actions.items()}
    if file == QUEUES:
        keys = {"JOB_CONTROLS": " ".join(f"{name}[{action}]" for name, action in actions.items())}
    cluster.up(placed(file, **keys))
    job, pid = start_listener(cluster)
    expect_suspension_by(cluster, job, pid, f"stop {pid}")
    assert process_state(pid) not in "T"
    cluster.run("bresume", job)
    wait_for(lambda: "URG" in lines(cluster, "log"), "the signal that resumes")
    cluster.run("bkill", job)
    assert cluster.finish(job) == "EXIT" and cluster.field(job, "exit_code") == "129"
    assert lines(cluster, "log") == [f"stop {pid}", "URG", f"end {job}"]


def test_a_control_is_told_why_its_job_is_suspended(cluster):
    action = "SUSPEND[echo $LSB_SUSP_REASONS $LSB_SUSP_SUBREASONS >> log]"
    cluster.up({QUEUES: queue("normal", JOB_CONTROLS=action)
                + queue("urgent", PRIORITY=9, PREEMPTION="PREEMPTIVE")}, slots=1)
    start_listener(cluster)
    cluster.hold_slots("-q", "urgent")
    assert cluster.wait_file("log") == "128 0\n"


def test_a_job_that_outlives_its_terminate_action_is_still_ended(cluster):
    cluster.up(placed(QUEUES, JOB_CONTROLS="TERMINATE[WINCH]"))
    job, _ = start_listener(cluster)
    cluster.run("bkill", job)
    assert cluster.finish(job) == "EXIT" and lines(cluster, "log") == ["WINCH"]


@pytest.mark.enforces("lsf.conf:LSB_SIGSTOP")
def test_the_cluster_may_suspend_with_another_signal(cluster):
    cluster.up({"lsf.conf": "LSB_SIGSTOP=SIGWINCH\n", PARAMS: params(JOB_TERMINATE_INTERVAL=1)})
    expect_suspension_by(cluster, *start_listener(cluster), "WINCH")


def test_the_signals_of_controls_spare_the_shell_round_a_command(cluster):
    cluster.up(placed(QUEUES, JOB_CONTROLS="SUSPEND[SIGQUIT] RESUME[SIGPWR]"))
    program(cluster.work / "tool", "trap 'echo paused >> log' QUIT; trap 'exit 0' PWR\n"
                                   "echo > began; while :; do sleep 0.05; done")
    job = cluster.submit("./tool; echo after >> log")
    cluster.wait_file("began")
    cluster.run("bstop", job)
    cluster.wait_file("log", "paused")
    cluster.run("bresume", job)
    assert cluster.finish(job) == "DONE" and lines(cluster, "log") == ["paused", "after"]


# As licensed tools do: it lets go, stops by the default action, and goes on from there.
RELEASER = """import os, signal, time
def release(number, frame):
    print("released", file=open("log", "a"))
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    print("taken", file=open("log", "a"))
signal.signal(signal.SIGTSTP, release)
print(os.getpid(), file=open("tool", "w"))
time.sleep(3600)
"""


@pytest.mark.parametrize("action", ["SIGTSTP", "kill -TSTP $LSB_JOBPIDS"])
def test_sigtstp_stops_a_job(cluster, action):
    (cluster.work / "tool.py").write_text(RELEASER)
    cluster.up(placed(QUEUES, JOB_CONTROLS=f"SUSPEND[{action}]"))
    job = cluster.submit(f"sleep 3600 & echo $! > plain; {sys.executable} tool.py")
    processes = [int(cluster.wait_file(name)) for name in ("plain", "tool")]
    cluster.run("bstop", job)
    wait_for(lambda: list(map(process_state, processes)) == ["T", "T"], "both to stop")
    assert lines(cluster, "log") == ["released"]
    cluster.run("bresume", job)
    cluster.wait_file("log", "taken")


@pytest.mark.enforces("lsb.applications:ENV_VARS", "lsb.applications:JOB_CWD",
                      "lsb.applications:NICE")
def test_an_application_sets_the_jobs_surroundings(cluster):
    cluster.up(placed(APPLICATIONS, {"NICE": 19}, ENV_VARS="\"A='x, y',B=2, LSB_JOBID='0'\"",
                      JOB_CWD="run/%J", NICE=os.nice(0) + 3))
    job = cluster.submit("-o", cluster.work / "out", "echo $A:$B:$LSB_JOBID:$PWD:$(nice)",
                         env={"B": "1"})
    cluster.finish(job)
    assert lines(cluster, "out")[-1] == f"x, y:2:{job}:{cluster.work}/run/{job}:{os.nice(0) + 3}"
    assert output(cluster, "-cwd", cluster.work, "pwd") == f"{cluster.work}\n"


@pytest.mark.enforces("lsb.queues:JOB_IDLE", "lsb.queues:JOB_OVERRUN", "lsb.queues:JOB_UNDERRUN",
                      "lsb.params:EADMIN_TRIGGER_DURATION", "lsb.params:DETECT_IDLE_JOB_AFTER")
def test_eadmin_hears_of_each_exception_once(cluster):
    eadmin = program(cluster.folder / "site" / "eadmin", says(
        cluster, "$* $LSB_IDLE_JOBS$LSB_OVERRUN_JOBS$LSB_UNDERRUN_JOBS $MINE"))
    cluster.up({
        "lsf.conf": f"LSF_SERVERDIR={eadmin.parent}\n",
        QUEUES: queue("strict", JOB_IDLE="0.5", JOB_OVERRUN="0.04", JOB_UNDERRUN="0.02")
        + queue("lax", JOB_OVERRUN=60, JOB_UNDERRUN=60),
        PARAMS: params(EADMIN_TRIGGER_DURATION="0.01", DETECT_IDLE_JOB_AFTER="0.01")})
    # It is still idle at each review up to the one that finds it overrunning.
    waits = "until grep -qs idle log && grep -qs overrun log; do sleep 0.2; done; false"
    slow, failed, quick = (
        cluster.submit("-q", name, command, env={"MINE": "mine"})
        for name, command in (("strict", waits), ("lax", "false"), ("lax", "true")))
    for job in (slow, failed, quick):
        cluster.finish(job)
    assert sorted(cluster.wait_lines("log", 3)) == [
        f"idle {slow} {slow}", f"overrun {slow} {slow}", f"underrun {failed} {failed}"]


def test_commands_round_a_job_outlive_the_daemons_and_run_once(cluster):
    def waits(name):
        return f"echo {name} >> log; until [ -e {name} ]; do sleep 0.05; done"

    cluster.up()
    job = cluster.submit("-E", waits("pre"), "-Ep", waits("post"), "echo job >> log")
    for stage in ("pre", "post"):
        cluster.wait_file("log", stage)
        cluster.crash("node-host1")
        cluster.crash_and_restart()
        (cluster.work / stage).touch()
    assert cluster.finish(job) == "DONE" and lines(cluster, "log") == ["pre", "job", "post"]


def test_dependencies_see_how_post_execution_went(cluster):
    cluster.up()
    good, bad = (cluster.submit("-Ep", command, "true") for command in ("true", "false"))
    cluster.run("bwait", "-w", f"post_done({good}) && post_err({bad}) && done({bad})")


@pytest.mark.parametrize("file, key, value, complaint", [
    (QUEUES, "CPULIMIT", "20 10", "the default is above the ceiling"),
    (QUEUES, "PROCESSLIMIT", "1 2 3", "one or two limits"),
    (QUEUES, "REQUEUE_EXIT_VALUES", "EXCLUDE 9", "exit codes from 0 to 255"),
    (QUEUES, "JOB_CONTROLS", "RESUME[CHKPNT]", "CHKPNT cannot resume"),
    (APPLICATIONS, "RESUME_CONTROL", "chkpnt", "CHKPNT cannot resume"),
    (QUEUES, "JOB_CONTROLS", "SUSPEND[SIGSTP]", "there is no signal SIGSTP"),
    (APPLICATIONS, "TERMINATE_CONTROL", "SIGKIL", "there is no signal SIGKIL"),
    (QUEUES, "JOB_CONTROLS", "SUSPEND", "an action in brackets"),
    (QUEUES, "JOB_IDLE", "1.5", "from 0 to 1"),
    (APPLICATIONS, "ENV_VARS", "A='1' B='2'", "name='value'"),
    (APPLICATIONS, "CHKPNT_METHOD", "../x", "letters, digits")])
def test_a_bad_key_is_reported(cluster, file, key, value, complaint):
    cluster.configure(placed(file, **{key: value}))
    report = cluster.run("sluice", "check", cluster.config, code=None)
    assert complaint in report.stdout + report.stderr


def test_an_interactive_job_keeps_its_console_through_a_retry(cluster):
    cluster.up()
    result = cluster.run("bsub", "-I", "-E", "echo try | tee -a log; [ $(wc -l < log) = 2 ]",
                         "-Ep", "echo post >> log", "echo ran; exit 4", code=4)
    assert result.stdout.splitlines()[1:] == ["ran"]
    assert lines(cluster, "log") == ["try", "try", "post"]
