"""Where a job's output goes, the report that goes with it, and bpeek."""

import re

from harness import WAIT_FOR_GO

DATE = r"\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}"
RULE = "-" * 60
BOTH = "echo OUT$((1+1)); echo ERR$((1+1)) >&2"

REPORT = rf"""Sender: LSF System <lsfadmin@host1>
Subject: Job 1: <myjob> in cluster <sluice> Done

Job <myjob> was submitted from host <host1> by user <\S+> in cluster <sluice> at {DATE}
Job was executed on host\(s\) <host1>, in queue <normal>, as user <\S+> in cluster <sluice> at .*
<.*> was used as the home directory\.
<.*/work> was used as the working directory\.
Started at {DATE}
Terminated at {DATE}
Results reported at {DATE}

Your job looked like:

{RULE}
# LSBATCH: User input
echo hello; echo oops >&2
{RULE}

Successfully completed\.

Resource usage summary:

    CPU time :                                   \d+\.\d\d sec\.
    Max Memory :                                 \d+ MB
    Average Memory :                             (-|\d+\.\d\d MB)
    Total Requested Memory :                     1024\.00 MB
    Delta Memory :                               \d+\.\d\d MB
    Max Swap :                                   -
    Max Processes :                              (-|\d+)
    Max Threads :                                (-|\d+)
    Run time :                                   \d+ sec\.
    Turnaround time :                            \d+ sec\.

The output \(if any\) follows:

hello


PS:

Read file <.*/work/job\.err> for stderr output of this job\.

"""


def read(cluster, name):
    return (cluster.work / name).read_text()


def kept_path(cluster, job):
    return re.search(r"Output is kept in (.*)", cluster.out("bjobs", "-l", job))[1]


def test_the_report(cluster):
    cluster.up().submit("-K", "-J", "myjob", "-R", "rusage[mem=1G]", "-o", "job.out", "-e",
                        "job.err", "echo hello; echo oops >&2")
    assert re.fullmatch(REPORT, read(cluster, "job.out"))
    assert read(cluster, "job.err") == "oops\n"


def test_the_report_of_a_failure_and_of_a_kill(cluster):
    cluster.up().submit("-K", "-o", "failed", "exit 3", code=3)
    assert "<exit 3> in cluster <sluice> Exited\n" in read(cluster, "failed")
    assert f"{RULE}\n\nExited with exit code 3.\n\nResource usage" in read(cluster, "failed")
    job = cluster.submit("-o", "killed", "echo > ready; exec sleep 3600")
    cluster.wait_file("ready")
    cluster.run("bkill", job)
    cluster.finish(job)
    assert ("TERM_OWNER: job killed by owner.\nExited with exit code 130.\n\nResource usage"
            in read(cluster, "killed"))


def test_appending_overwriting_and_sharing_a_file(cluster):
    cluster.up()
    for words, in_a, in_b in [
            ("-o a", "OLD OUT2 ERR2", "OLD"),
            ("-oo a", "OUT2 ERR2", "OLD"),
            ("-o a -e b", "OLD OUT2", "OLD ERR2"),
            ("-oo a -eo b", "OUT2", "ERR2"),
            ("-e b", "OLD", "OLD ERR2"),
            ("-o a -e a", "OLD OUT2 ERR2", "OLD"),
            ("-o a -eo a", "OUT2 ERR2", "OLD"),
            ("-oo a -eo ./a", "ERR2 OUT2", "OLD"),
            ("-oo a -e ../work/a", "ERR2 OUT2", "OLD"),
            ("-o a -e /dev/null", "OLD OUT2", "OLD"),
            ("-o a -e /dev/stdout", "OLD OUT2 ERR2", "OLD")]:
        for name in "ab":
            (cluster.work / name).write_text("OLD\n")
        cluster.submit("-K", *words.split(), BOTH)
        found = [" ".join(re.findall("^(OLD|OUT2|ERR2)$", read(cluster, name), re.M))
                 for name in "ab"]
        assert found == [in_a, in_b], words


def test_patterns_and_folders_in_paths(cluster):
    cluster.up()
    for words, path in [
            (["-o", "o.%J.%I"], "o.1.0"),
            (["-J", "a[7]", "-o", "o.%J.%I"], "o.2.7"),
            (["-o", "logs/"], "logs/3.out"),
            (["-cwd", "run/%P.%J", "-P", "p", "-o", "o"], "run/p.4/o"),
            (["-cwd", "logs", "-o", "o"], "logs/o"),
            (["-o", "a b;$(c)%s%P"], "a b;$(c)%s%P")]:
        cluster.submit("-K", *words, BOTH)
        assert read(cluster, path).endswith("OUT2\nERR2\n"), words


def test_input(cluster):
    (cluster.up().work / "in.1").write_text("fed\n")
    assert cluster.out("bpeek", cluster.submit("-K", "-i", "in.%J", "cat")).split("\n")[1] == "fed"
    unfed = cluster.submit("-K", "wc -c", input="not for the job")
    assert cluster.out("bpeek", unfed).split("\n")[1] == "0"
    missing = cluster.submit("-K", "-i", "gone", "cat", code=126)
    assert f"cannot read the input {cluster.work}/gone" in cluster.out("bpeek", missing)


def test_a_directory_that_cannot_be_entered(cluster):
    job = cluster.up().submit("-K", "-cwd", "gone", "true")
    assert cluster.field(job, "exec_cwd") == "/tmp"
    assert f"Note: cannot enter {cluster.work}/gone" in cluster.out("bjobs", "-l", job)


def test_direct_output_is_live_and_the_report_comes_last(cluster):
    job = cluster.up().submit("-o", "out", f"echo live; {WAIT_FOR_GO}",
                              env={"LSB_STDOUT_DIRECT": "Y"})
    assert cluster.wait_file("out") == "live\n"
    (cluster.work / "go").touch()
    cluster.finish(job)
    assert read(cluster, "out").startswith(f"live\n\n{RULE}\nSender: ")
    assert read(cluster, "out").endswith("The output (if any) is above this job summary.\n\n")


def test_large_and_binary_output_arrives_whole(cluster):
    content = bytes(range(256)) * 40000
    (cluster.up().work / "data").write_bytes(content)
    cluster.submit("-K", "-o", "out", "cat data")
    assert (cluster.work / "out").read_bytes().partition(b"follows:\n\n")[2] == content


def test_output_with_nowhere_to_go_is_kept(cluster):
    cluster.up()
    for words in ([], ["-o", "no/such/file"], ["-o", "/dev/full"], ["-o", "/dev/stdout"]):
        job = cluster.submit("-K", *words, BOTH)
        with open(kept_path(cluster, job)) as kept:
            content = kept.read()
        assert content.startswith("OUT2\nERR2\n") and "Successfully completed." in content
        assert cluster.out("bpeek", job) == f"<< output from stdout >>\n{content}"
    assert f"Note: cannot write {cluster.work}/no/such/file" in cluster.out("bjobs", "-l", 2)
    assert list(cluster.work.iterdir()) == []
    assert "-o has no effect" in cluster.run("bsub", "-o", "/dev/stdout", "true").stderr


def test_peeking_at_a_running_job(cluster):
    job = cluster.up().submit("-o", "o.%J", "-e", "e",
                              f"{BOTH}; echo >ready; {WAIT_FOR_GO}; echo end")
    cluster.wait_file("ready")
    assert not (cluster.work / "o.1").exists()
    assert cluster.out("bpeek") == (
        "<< output from stdout >>\nOUT2\n\n<< output from stderr >>\nERR2\n")
    follower = cluster.start("bpeek", "-f", job)
    assert follower.stdout.readline() == "<< output from stdout >>\n"
    (cluster.work / "go").touch()
    assert follower.stdout.read() == "OUT2\nend\n\n<< output from stderr >>\nERR2\n"
    assert follower.wait() == 0
    assert cluster.run("bpeek", job, code=255).stderr == (
        f"Job <1>: Job has already finished\nIts output went to {cluster.work}/o.1\n")


def test_peeking_at_nothing(cluster):
    held = cluster.up().submit("-H", "true")
    assert cluster.run("bpeek", held, code=255).stderr == "Job <1>: Job has not started yet\n"
    assert cluster.run("bpeek", 9, code=255).stderr == "No matching job found\n"
