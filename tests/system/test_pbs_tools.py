"""printjob, tracejob and nqs2pbs."""

import re

import pytest

from harness import ME
from torque import BATCH, MY_GROUP, qmgr, qsub

RULE = "-" * 51 + "\n"
SCRIPT = ("#!/bin/sh\n#PBS -N sim -q batch -t 0-3\n#PBS -l nodes=2:ppn=2,walltime=90 -v A=1\n"
          "echo \x1b\n")


def test_printjob_dumps_a_job_even_after_qstat_has_forgotten_it(cluster):
    qmgr(cluster.up(), BATCH + "set server keep_completed = 0")
    qsub(cluster, "-h", script=SCRIPT)
    head = f"{RULE}jobid:\t1[].sluice\n{RULE}state:\t\t0x2\nsubstate:\t0x14 (20)\nqueue:\t\tbatch\n"

    dump = cluster.out("printjob", 1)

    assert dump.startswith(head + "--attributes--\nJob_Name = sim\n")
    assert dump.endswith("\n--script--\n" + SCRIPT.replace("\x1b", "?"))
    assert cluster.out("printjob", "-a", 1) == head
    cluster.run("qdel", 1)
    assert cluster.out("printjob", "-s", "1[2]") == SCRIPT
    assert cluster.out("printjob", "-s", cluster.submit("-H", "echo one")) == "echo one\n"
    assert cluster.run("printjob", 9, code=153).stderr == (
        "printjob: Unknown Job Id Error 9.sluice\n")


def test_printjob_shows_what_a_script_asks_for_without_a_cluster(cluster):
    (cluster.work / "1.sh").write_bytes(("\ufeff" + SCRIPT.replace("\n", "\r\n")).encode())
    (cluster.work / "bad").write_text("#PBS -l mem=1.5gb\n")

    assert cluster.out("printjob", "1.sh") == f"{RULE}script:\t1.sh\n{RULE}" + (
        "--attributes--\nJob_Name = sim\nqueue = batch\nCheckpoint = u\nHold_Types = n\n"
        "Join_Path = n\nKeep_Files = n\nMail_Points = a\nPriority = 0\nRerunable = True\n"
        "Resource_List.nodect = 2\nResource_List.nodes = 2:ppn=2\n"
        "Resource_List.walltime = 00:01:30\njob_array_request = 0-3\nVariable_List = A=1\n")
    assert "illegal -l value" in cluster.run("printjob", "bad", code=2).stderr
    assert cluster.run("printjob", "none", code=1).stderr.startswith("printjob: script file 'none'")


def test_tracejob_merges_the_history_with_the_accounting_records(cluster):
    def trace(*words):
        lines = cluster.out("tracejob", *words).split("\n")
        assert lines[:3] == ["", "Job: 1.sluice", ""]
        return [re.fullmatch(r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d  (.)    (.*)", line).groups()
                for line in lines[3:-1]]

    qmgr(cluster.up(), BATCH + "set server keep_completed = 0")
    job = qsub(cluster, "-h", "-N", "sim", script="exit 3\n")
    cluster.run("qrls", job)
    cluster.finish(job)

    assert trace("-l", "-m", "-a", job)[0] == (
        "S", f"Job Queued at request of {ME}@host1, job name = sim")
    assert ("S", f"Job released at request of {ME}") in trace(job)
    assert trace("-a", "-s", "-n", 7, job) == [("L", "Job Run on host1/0"), ("M", "Job started")]
    assert trace(job)[-2][1].startswith("Exit_status=3 resources_used.cput=00:00:00 ")
    queued, start, end = (text for _, text in trace("-slm", job))
    assert queued == "queue=batch" and start.startswith(f"user={ME} group={MY_GROUP} jobname=sim ")
    assert end.startswith(start + " session=") and " Exit_status=3 " in end
    cluster.run("qdel", qsub(cluster, "-h"))
    assert cluster.out("tracejob", "-s", 2).endswith(f"  A    requestor={ME}@sluice\n")
    assert cluster.run("tracejob", 9, code=1).stderr == (
        "tracejob: Couldn't find Job Id 9 in logs of past 1 day\n")
    assert cluster.run("tracejob", "-q", 9, code=1).stderr == ""
    cluster.run("tracejob", "-n", 0, job, code=2)


CONVERSIONS = {
    "#QSUB -r sim -eo -o 'my log' # a remark": "-N sim -j oe -o 'my log'",
    "# @$-lM 4.5Mw -lT 1:30:00,1:00:00": "-l mem=4608kw -l cput=1:30:00",
    "#@$ -mb": "-m b",
    "#QSUB -me -nr -x -p 5000 -l mpp_p=2": "-m be -r n -V -p 1023 -l procs=2",
    '#QSUB -a "July 4, 2099 3:15pm"': "-a 209907041515",
    '#QSUB -a "12/31/2099 noon" -a 23:05:09': "-a 209912311200 -a 2305.09",
}


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_nqs2pbs_puts_a_directive_before_each_of_nqs(cluster, saved):
    rest = "#QSUB -a tomorrow -J y\n##QSUB -bad\ntrue"
    (cluster.work / "in").write_bytes(saved("\n".join([*CONVERSIONS, rest])).encode())

    result = cluster.run("nqs2pbs", "in")

    assert (cluster.work / "in.new").read_bytes().decode() == "".join(
        f"#PBS {new}\n{old}\n" for old, new in CONVERSIONS.items()) + rest
    assert result.stderr == "".join(
        f"nqs2pbs: in: line 7: warning: {words} has no form in PBS, and was not converted\n"
        for words in ["-a tomorrow", "-J y"])
    assert "Resource_List.mem = 4608kw\n" in cluster.out("printjob", "in.new")


@pytest.mark.parametrize("line", ["-frob", "-q", "-lM lots", "-o 'open"])
def test_nqs2pbs_writes_nothing_after_an_error(cluster, line):
    (cluster.work / "in").write_text(f"#!/bin/sh\n#QSUB {line}\n")

    assert "in: line 2: error: " in cluster.run("nqs2pbs", "in", "out", code=1).stderr
    assert not (cluster.work / "out").exists()
