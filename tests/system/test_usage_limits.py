"""Limits on what a job uses, and the warnings before its time is up."""

import resource
import signal
import time

import pytest

from conducting import APPLICATIONS, QUEUES, application, in_each, outcome, output, placed, text
from confining import holding, python
from harness import WAIT_FOR_GO, params, queue

ULIMITS = "echo $(ulimit -c) $(ulimit -Hc) $(ulimit -s) $(ulimit -d) $(ulimit -f)"

# Each passes one limit, and ends by itself if nothing holds it to that.
SPINS = python("import time\nwhile time.process_time() < 4: pass")
GLUTTONS = {
    "TERM_CPULIMIT": SPINS,
    "TERM_SWAP": python("import mmap, time; held = mmap.mmap(-1, 3 << 30); time.sleep(8)"),
    "TERM_PROCESSLIMIT": "for i in 1 2 3 4 5; do sleep 8 & done; wait",
    "TERM_THREADLIMIT": python(
        "import threading, time\nthreading.stack_size(1 << 16)\n"
        "for _ in range(12): threading.Thread(target=time.sleep, args=[8], daemon=True).start()\n"
        "time.sleep(8)"),
}


def expect_each_glutton_ended(cluster, *words):
    jobs = {cause: cluster.submit(*words, "-o", cause, command)
            for cause, command in GLUTTONS.items()}
    modest = cluster.submit(*words, "sleep 1.2 & sleep 1.2 & wait")
    for cause, job in jobs.items():
        assert cluster.finish(job) == "EXIT" and cause in text(cluster, cause)
    assert cluster.finish(modest) == "DONE"
    assert cluster.field(jobs["TERM_CPULIMIT"], "exit_code") == str(128 + signal.SIGXCPU)


@in_each("CPULIMIT SWAPLIMIT PROCESSLIMIT THREADLIMIT")
def test_a_job_that_passes_a_limit_on_its_whole_is_ended(cluster, file):
    cluster.up(placed(file, CPULIMIT="0.01", SWAPLIMIT="2G", PROCESSLIMIT=4, THREADLIMIT=10),
               slots=5)
    expect_each_glutton_ended(cluster)


def test_a_job_may_ask_for_those_limits(cluster):
    cluster.up({"lsb.params": params(JOB_TERMINATE_INTERVAL=1)}, slots=5)
    expect_each_glutton_ended(cluster, "-c", "0.01", "-v", "2G", "-p", 4, "-T", 10)


@in_each("CORELIMIT STACKLIMIT DATALIMIT FILELIMIT")
def test_each_process_gets_the_kernels_limits(cluster, file):
    cluster.up(placed(file, CORELIMIT=1, STACKLIMIT="4 MB", DATALIMIT="500000 900000",
                      FILELIMIT=100))
    assert output(cluster, ULIMITS) == "2048 2048 4096 500000 200\n"
    assert output(cluster, "-C", 0, "-S", 2, "-D", 900000, "-F", 50, ULIMITS) == (
        "0 0 2048 900000 100\n")
    for option, value, name in [("-C", 2, "CORE"), ("-S", 5, "STACK"), ("-D", 900001, "DATA"),
                                ("-F", 101, "FILE")]:
        assert cluster.refusal(option, value).startswith(
            f"{name}LIMIT: Cannot exceed queue's hard limit(s). Job not submitted.\n")


def test_an_application_outranks_the_queue_but_not_its_ceilings(cluster):
    cluster.up({QUEUES: queue("normal", DATALIMIT="500000 900000", FILELIMIT=100, CPULIMIT="1:0"),
                APPLICATIONS: application("big", DATALIMIT=600000, FILELIMIT=999)})
    words = ["-q", "normal", "-app", "big"]
    assert output(cluster, *words, "echo $(ulimit -d) $(ulimit -f)") == "600000 200\n"
    assert "application big" in cluster.refusal(*words, "-D", 600001)
    assert "CPULIMIT: Cannot exceed" in cluster.refusal(*words, "-c", 61)
    assert output(cluster, *words, "-c", "60/host1", "echo fits") == "fits\n"


def test_ul_passes_on_the_submitters_limits(cluster):
    def lower():
        resource.setrlimit(resource.RLIMIT_NOFILE, (77, 88))
        resource.setrlimit(resource.RLIMIT_FSIZE, (512 * 99, 512 * 99))

    cluster.up()
    command = "echo $(ulimit -n) $(ulimit -Hn) $(ulimit -f)"
    assert output(cluster, "-ul", "-F", 500, command, preexec_fn=lower) == "77 88 1000\n"
    assert output(cluster, command, preexec_fn=lower).split()[0] != "77"


def test_hl_enforces_a_memory_limit_where_the_cluster_would_not(cluster):
    cluster.up({"lsf.conf": "LSB_JOB_MEMLIMIT=N\n"})
    command = holding(80, 2.5)
    free = cluster.submit("-M", 30, command)
    assert "TERM_MEMLIMIT" in outcome(cluster, "-hl", "-M", 30, command)[1]
    assert cluster.finish(free) == "DONE"


@in_each("JOB_WARNING_ACTION JOB_ACTION_WARNING_TIME")
def test_a_job_is_warned_before_its_run_limit(cluster, file):
    cluster.up(placed(file, JOB_WARNING_ACTION="TERM", JOB_ACTION_WARNING_TIME="9.97"))
    waits = python("import signal as s\ns.pthread_sigmask(s.SIG_BLOCK, [15, 23])\n"
                   "print('ready', flush=True)\nprint(s.sigwait([15, 23]).name)")
    usual = cluster.submit("-W", 600, f"exec {waits} > usual")
    own = cluster.submit("-W", 600, "-wa", "URG", "-wt", "19.97", f"exec {waits} > own")
    # Only once they are ready for it is the warning made due, two seconds after their start.
    assert cluster.wait_file("usual") == cluster.wait_file("own") == "ready\n"
    cluster.run("bmod", "-W", 10, usual)
    cluster.run("bmod", "-W", 20, own)
    assert [cluster.finish(job) for job in (usual, own)] == ["DONE", "DONE"]
    assert [text(cluster, name) for name in ("usual", "own")] == [
        "ready\nSIGTERM\n", "ready\nSIGURG\n"]


@pytest.mark.parametrize("words", [
    ["-c", "0"], ["-c", "5/nowhere"], ["-v", "lots"], ["-p", "0"], ["-C", "-1"], ["-wa", "NOPE"],
    ["-Q", "256"], ["-Q", "EXCLUDE(1"], ["-L", "bash"], ["-f", "a b"], ["-f", "a >> b"],
    ["-k", "dir method=../x"], ["-freq", "fast"], ["-E", " "], ["-u", "-oQ/tmp"],
    ["-u", "a@b\nBcc: c@d"], ["-u", "|cat"]], ids=" ".join)
def test_a_bad_value_is_refused_by_its_option(cluster, words):
    if "/nowhere" in words[1]:
        cluster.up()
    assert f"Bad argument for option {words[0]}. Job not submitted.\nIt expected " in (
        cluster.refusal(*words))


def test_a_running_job_takes_on_new_limits_and_files(cluster):
    cluster.up({"lsb.params": params(JOB_TERMINATE_INTERVAL=1)})
    holds = python("import time; held = b'x' * (80 << 20); print(flush=True); time.sleep(60)")
    spins = cluster.submit("-o", "old", "-e", "errors", "echo said >&2; while :; do :; done")
    shrinks = cluster.submit("-M", 500, "-o", "shrinks", f"{holds} > holding")
    grows = cluster.submit("-M", 30, f"echo > up; {WAIT_FOR_GO}; exec {holds} > grown")
    cluster.wait_file("holding")
    cluster.wait_file("up")
    cluster.run("bmod", "-M", 500, grows)
    cluster.run("bmod", "-M", 30, shrinks)
    cluster.run("bmod", "-c", "0.005", "-o", "new", spins)
    assert cluster.finish(spins) == "EXIT" and "TERM_CPULIMIT" in text(cluster, "new")
    assert text(cluster, "errors") == "said\n" and not (cluster.work / "old").exists()
    assert cluster.finish(shrinks) == "EXIT" and "TERM_MEMLIMIT" in text(cluster, "shrinks")
    (cluster.work / "go").touch()
    cluster.wait_file("grown")


def test_a_deadline_or_a_run_limit_may_be_given_to_a_running_job(cluster):
    cluster.up()
    jobs = [cluster.submit("-wa", "TERM", "-wt", "48:0", f"echo > up{number}; exec sleep 3600")
            for number in range(2)]
    cluster.wait_file("up0")
    cluster.wait_file("up1")
    cluster.run("bmod", "-W", 60, jobs[0])
    cluster.run("bmod", "-t", time.strftime("%H:%M", time.localtime(time.time() + 3600)), jobs[1])
    for job in jobs:
        assert cluster.finish(job) == "EXIT"
        assert cluster.field(job, "exit_code") == str(128 + signal.SIGTERM)


def test_bmod_sets_and_resets_a_waiting_jobs_conduct(cluster):
    cluster.up()
    job = cluster.submit("-H", "-o", "out", "-E", "exit 99", "-F", 5, "-S", 2,
                         "echo $(ulimit -f) $(ulimit -s)")
    cluster.run("bmod", "-En", "-Fn", "-S", 4, job)
    assert "only for bsub" in cluster.run("bmod", "-is", "x", job, code=255).stderr
    cluster.run("bresume", job)
    assert cluster.finish(job) == "DONE" and text(cluster, "out").endswith("\nunlimited 4096\n")
