"""bhist and bacct."""

import re

import pytest

from harness import params, queue, wait_for

DASHES = "-" * 78 + "\n"
FOLD = "\n" + " " * 21


def events(cluster, job):
    history = cluster.out("bhist", "-UF", job)
    return re.findall(r"^\w{3} \w{3} [ \d]\d [\d:]{8}: (.*)", history, re.M)


def test_the_events_of_a_job(cluster):
    job = cluster.up().submit("echo > ready; exec sleep 3600")
    cluster.wait_file("ready")
    cluster.wait_started(job)
    cluster.run("bstop", "-C", "lunch", job)
    cluster.run("bresume", job)
    cluster.wait_states({job: "RUN"})
    cluster.run("bkill", job)
    cluster.finish(job)
    assert re.fullmatch("\n".join([
        "Submitted from host <host1>, to Queue <normal>, CWD <.*/work>;",
        r"Dispatched 1 Task\(s\) on Host\(s\) <host1>, Allocated 1 Slot\(s\) on Host\(s\) <host1>, "
        "Effective RES_REQ <.*>;",
        r"Starting \(Pid (\d+)\);",
        r"Running with execution home <.*>, Execution CWD <.*/work>, Execution Pid <\1>;",
        "Signal <STOP> requested by user or administrator <.*>: lunch;",
        "Suspended by the user or administrator;",
        "Signal <CONT> requested by user or administrator <.*>;",
        "Running: Job was resumed;",
        "Signal <KILL> requested by user or administrator <.*>;",
        r"Exited with exit code 130\. The CPU time used is \d\.\d seconds;",
        "Completed <exit>; TERM_OWNER: job killed by owner;"]), "\n".join(events(cluster, job)))
    assert cluster.out("bhist", "-l", job).replace("\n" + " " * 21, "") == (
        cluster.out("bhist", "-UF", job))


def test_selection(cluster):
    cluster.up().submit("-K", "-J", "good", "true")
    cluster.submit("-K", "false", code=1)
    cluster.hold_slots()
    cluster.submit("-H", "-J", "a[1-2]", "true")
    for words, jobs in [("", "3 4[1] 4[2]"), ("-a", "1 2 3 4[1] 4[2]"), ("-d", "1 2"), ("-e", "2"),
                        ("-r", "3"), ("-p", "4[1] 4[2]"), ("-n 0 1 4[2]", "1 4[2]"),
                        ("-J good", "1")]:
        rows = cluster.out("bhist", *words.split()).splitlines()[2:]
        assert [row.split()[0] for row in rows] == jobs.split(), words
    assert cluster.out("bhist", 99, code=255) == "No matching job found\n"
    assert "Bad argument" in cluster.run("bhist", "-noheader", code=255).stderr


def test_history_outlives_bjobs_and_a_restart_and_its_figures_stop_growing(cluster):
    done = cluster.up({"lsb.params": params(CLEAN_PERIOD=1)}).submit("-K", "-J", "old", "true")
    summary = cluster.out("bhist", done)
    assert summary.splitlines()[:2] == [
        "Summary of time in seconds spent in various states:",
        "JOBID   USER    JOB_NAME  PEND    PSUSP   RUN     USUSP   SSUSP   UNKWN   TOTAL"]
    held = cluster.submit("-H", "true")
    wait_for(lambda: cluster.out("bhist", held).split()[-6] != "0", "a second in PSUSP")
    wait_for(lambda: not cluster.out("bjobs", done), "bjobs to forget the job")
    cluster.run("sluice", "down")
    cluster.run("sluice", "up")
    assert cluster.out("bhist", done) == summary
    assert events(cluster, done)[-1].startswith("Done successfully. The CPU time used is")
    assert "Successfully completed." in cluster.out("bpeek", done)
    cluster.submit("-K", "-w", "done(old)", "true")


@pytest.fixture
def past(cluster):
    """Jobs 1 to 4: DONE, EXIT with a code, killed while it waited, and still held."""
    cluster.up({"lsb.queues": queue("normal") + queue("other")})
    cluster.submit("-K", "-J", "good", "-P", "chip", "true")
    cluster.submit("-K", "-q", "other", "-J", "bad[3]", "exit 7", code=None)
    cluster.run("bkill", cluster.submit("-H", "-P", "my board", "true"))
    cluster.submit("-H", "true")
    return cluster


def test_intervals_choose_jobs(past):
    for words, jobs in [("-C .-1,", "1 2[3] 3"), ("-S .-1,", "1 2[3] 3 4"), ("-D ,", "1 2[3]"),
                        ("-e -D .-1:,.", "2[3]"), ("-T .-1,", "1 2[3] 3 4")]:
        rows = past.out("bhist", *words.split()).splitlines()[2:]
        assert [row.split()[0] for row in rows] == jobs.split(), words
    for option in ("-C", "-S", "-D", "-T"):
        for interval in (",.-1", "2099/1/1,"):
            assert past.out("bhist", "-d", option, interval, code=255) == "No matching job found\n"
        assert "Bad time spec" in past.run("bhist", option, "13/1", code=255).stderr


def test_events_in_brief_and_in_order_of_time(past):
    brief = past.out("bhist", "-b", 1)
    assert past.out("bhist", "-l", 1).startswith(brief) and "Summary" not in brief
    assert "Done successfully" in brief
    past.run("bkill", past.submit("-H", "true"), 4)
    said = re.findall(r"Job <([45])> (Submitted|Exited)", past.out("bhist", "-t", "-T", ".-1,"))
    assert said[:2] == [("4", "Submitted"), ("5", "Submitted")] and len(said) == 4


def accounted(cluster, *words):
    text = cluster.out("bacct", "-l", *words).replace(FOLD, "")
    return " ".join(re.findall(r"^Job <([^>]+)>", text, re.M))


def test_accounting_at_length(past):
    preamble, done, failed, killed, summary = past.out("bacct", "-l", "-u", "all").split(DASHES)
    assert preamble == (
        "\nAccounting information about jobs that are:\n  - submitted by all users.\n"
        "  - accounted on all projects.\n  - completed normally or exited\n"
        "  - executed on all hosts.\n  - submitted to all queues.\n"
        "  - accounted on all service classes.\n")
    assert re.fullmatch(
        r"\nJob <1>, Job Name <good>, User <.*>, Project <chip>, Status <DONE>, Queue <normal>, "
        r"Command <true>\n.*: Submitted from host <host1>, CWD <.*>;\n.*: Dispatched to <host1>;\n"
        r".*: Completed <done>\.\n\nAccounting information about this job:\n"
        r"     CPU_T     WAIT     TURNAROUND   STATUS     HOG_FACTOR    MEM    SWAP\n"
        r" +\d\.\d\d +\d+ +\d+     done +\d\.\d{4} +\d+M +\d+M\n", done.replace(FOLD, ""))
    assert ": [3] dispatched to <host1>;\n" in failed and ": Completed <exit>.\n" in failed
    assert "Completed <exit>; TERM_OWNER: job killed by owner." in killed.replace(FOLD, "")
    assert summary.startswith(
        "\nSUMMARY:      ( time unit: second )\n"
        " Total number of done jobs:       1      Total number of exited jobs:     2\n")
    assert past.out("bacct", "-u", "all") == preamble + DASHES + summary


def test_accounting_selects(past):
    for words, jobs in [([], "1 2[3] 3"), (["-d"], "1"), (["-e"], "2[3] 3"),
                        (["2[3]", 1], "2[3] 1"),
                        (["-q", "other"], "2[3]"), (["-m", "host1"], "1 2[3]"), (["-x"], ""),
                        (["-P", "chip default"], "1 2[3]"), (["-P", "my board"], "3"),
                        (["-u", "nobody"], ""), (["-C", ",.-1"], ""), (["-D", ".-1,"], "1 2[3]")]:
        assert accounted(past, *words) == jobs, words
    brief = re.search(r"^U/UID.*\n(.*)\n", past.out("bacct", "-b", "-d"), re.M)[1].split()
    assert [brief[1], *brief[-3:]] == ["normal", "host1", "host1", "good"]
    assert past.run("bacct", 4, code=255).stderr == "Job <4>: No matching job found\n"


def finish_record(job, user, submitted, started, ended, cpu_s, state):
    figures = " ".join([f"{cpu_s} 0.0", *["0"] * 17])
    return (f'"JOB_FINISH" "10.1" {ended} {job} 1000 0 1 {submitted} 0 0 {started} "{user}" '
            f'"old" "" "" "" "login" "/w" "" "" "" "x" 0 1 "node" {state} 1.0 "" "true" {figures} '
            '"" "p" 0 1 "" "" 0 2048 4096')


def test_accounting_from_a_file_needs_no_cluster(cluster):
    day = 1700000000
    lines = [finish_record(1, "ann", day, day + 50, day + 200, 100.0, 64),
             '"JOB_RESIZE" "10.1" 1', finish_record(2, "ann", day, day + 10, day + 100, 25.0, 32),
             finish_record(3, "bob", day, day, day + 9, 9.0, 64)]
    (cluster.work / "acct").write_text("\ufeff" + "\r\n".join(lines) + "\r\n\r\n")
    assert (
        " Total number of done jobs:       1      Total number of exited jobs:     1\n"
        " Total CPU time consumed:     125.0      Average CPU time consumed:    62.5\n"
        " Maximum CPU time of a job:   100.0      Minimum CPU time of a job:    25.0\n"
        " Total wait time in queues:    60.0\n"
        " Average wait time in queue:   30.0\n"
        " Maximum wait time in queue:   50.0      Minimum wait time in queue:   10.0\n"
        " Average turnaround time:       150 (seconds/job)\n"
        " Maximum turnaround time:       200      Minimum turnaround time:       100\n"
        " Average hog factor of a job:  0.38 ( cpu time / turnaround time )\n"
    ) in cluster.out("bacct", "-f", "acct", "-u", "ann")
    for words, jobs in [("3", "3"), ("-u all -e", "2"), ("-u all -q new", ""), ("-u all -m x", ""),
                        ("-u all -C 2023/11/", "1 2 3"), ("-u all -C 2023/12/", "")]:
        assert accounted(cluster, "-f", "acct", *words.split()) == jobs, words
    (cluster.work / "acct").write_text(f"{lines[0][:60]}\n{lines[3]}\n")
    result = cluster.run("bacct", "-f", "acct", "-u", "all", code=255)
    assert result.stderr.startswith("acct:1: ") and "done jobs:       1 " in result.stdout
    assert "cannot read none" in cluster.run("bacct", "-f", "none", code=255).stderr


def test_changes_to_a_job_are_told(cluster):
    cluster.up({"lsb.queues": queue("normal") + queue("other")}).run("badmin", "hclose")
    job = cluster.hold_slots()
    for words in ["bswitch other", "bmod -P chip", "btop", "brun -m host1"]:
        cluster.run(*words.split(), job)
    cluster.wait_states({job: "RUN"})
    cluster.run("brequeue", job)
    cluster.wait_states({job: "PEND"})
    told = "\n".join(events(cluster, job))
    assert re.search(".*".join([
        "Switched to Queue <other> by user or administrator <",
        r"Parameters of Job are changed by <\w+>: -P chip;",
        "Job moved to position 1 from top by", "Job is forced to run on <host1> by",
        "Signal <REQUEUE_PEND> requested by", "Pending: Job has been requeued"]), told, re.S), told


def test_post_execution_is_told(cluster):
    cluster.up()
    for command, said in [("true", "done successfully"), ("false", "failed")]:
        job = cluster.submit("-K", "-Ep", command, "true")
        assert events(cluster, job)[-1] == f"Post job process {said};"


def test_the_history_of_a_job_brought_back_tells_each_result(cluster):
    job = cluster.up().submit("test -e once || { touch once; exit 3; }")
    cluster.run("bwait", "-w", f"exit({job})")
    cluster.run("brequeue", "-e", job)
    cluster.run("bwait", "-w", f"done({job})")
    cluster.run("brequeue", "-d", "-H", job)

    story = cluster.out("bhist", "-UF", job)

    assert story.index("Exited with exit code 3;") < story.index("Done successfully;")
