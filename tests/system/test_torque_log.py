"""Torque's accounting log: written, replayed by the simulator, and imported."""

import json
import os
import re
import time

from accounts import end_line
from harness import ME, wait_for
from torque import BATCH, made_queue, qmgr, qsub

HEAD = BATCH + "set server server_name = head\n"


def folder_of(cluster):
    return cluster.home / "server_priv" / "accounting"


def records(cluster, count):
    """(type, id, message) of each, once there are so many."""
    def read():
        text = "".join(path.read_text() for path in sorted(folder_of(cluster).glob("2*")))
        return text.count("\n") >= count and text.splitlines()
    layout = r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d;(.);([^;]+);([^;]*)"
    return [re.fullmatch(layout, line).groups() for line in wait_for(read, f"{count} records")]


def test_a_job_leaves_a_record_of_each_step(cluster):
    cluster.up()
    qmgr(cluster, HEAD + made_queue("feed", "route_destinations = batch", kind="Route"))
    cluster.finish(qsub(cluster, "-q", "feed", "-N", "a;b", "-A", "x Exit_status=0", "-l",
                        "nodes=1:ppn=2,walltime=60", script="exit 3"))

    found = records(cluster, 4)

    assert [record[:2] for record in found] == [(kind, "1.head") for kind in "QQSE"]
    assert [record[2] for record in found[:2]] == ["queue=feed", "queue=batch"]
    assert re.fullmatch(
        rf"user={ME} group=\w+ account=x_Exit_status=0 jobname=a_b queue=batch ctime=(\d+) "
        rf"qtime=\1 etime=\1 start=\d+ owner={ME}@\S+ exec_host=host1/0-1 Resource_List.nodect=1 "
        "Resource_List.nodes=1:ppn=2 Resource_List.procct=2 Resource_List.walltime=00:01:00",
        found[2][2])
    assert re.fullmatch(
        re.escape(found[2][2]) + r" session=\d+ end=\d+ Exit_status=3 resources_used.cput=\S{8} "
        r"resources_used.mem=\d+kb resources_used.vmem=\d+kb resources_used.walltime=\S{8}",
        found[3][2])
    replay = json.loads(cluster.out("sluice", "simulate", "--json", *folder_of(cluster).glob("2*")))
    assert (replay["format"], replay["damaged_lines"], replay["jobs"]) == ("Torque", 0, 1)


def test_deletions_reruns_and_aborts(cluster):
    cluster.up()
    qmgr(cluster, HEAD)
    job = qsub(cluster)
    records(cluster, 2)
    qsub(cluster, "-W", f"depend=afterok:{job}")
    cluster.run("qrerun", job)
    records(cluster, 5)
    cluster.run("qdel", job)
    records(cluster, 8)
    qsub(cluster, "-h", "-t", "0-2")
    cluster.run("qdel", "3[0]")

    found = records(cluster, 10)

    assert [kind + job for kind, job, _ in found] == [
        "Q1.head", "S1.head", "Q2.head", "R1.head", "S1.head", "D1.head", "E1.head", "A2.head",
        "Q3[].head", "D3[0].head"]
    assert found[5][2] == f"requestor={ME}@head"


def test_the_log_begins_with_the_first_qsub_and_then_has_every_job(cluster):
    cluster.up()
    cluster.finish(cluster.submit("true"))
    cluster.run("sluice", "down")
    assert not folder_of(cluster).exists()
    cluster.run("sluice", "up")
    qsub(cluster, "-h")
    cluster.crash_and_restart()
    cluster.submit("true")

    assert [kind + job[0] for kind, job, _ in records(cluster, 4)] == ["Q2", "Q3", "S3", "E3"]


def test_crashes_lose_nothing_and_repeat_nothing(cluster):
    cluster.up()
    for number in range(1, 13):
        qsub(cluster, script="true")
        if number % 4 == 0:
            records(cluster, number // 2)
            cluster.crash_and_restart()
    records(cluster, 36)
    cluster.run("sluice", "down")

    assert sorted((int(job.split(".")[0]), kind) for kind, job, _ in records(cluster, 36)) == [
        (number, kind) for number in range(1, 13) for kind in "EQS"]


def test_a_write_that_was_cut_off_is_completed(cluster):
    cluster.up()
    qsub(cluster, "-h")
    whole = records(cluster, 1)
    cluster.run("sluice", "down")
    [log], progress = folder_of(cluster).glob("2*"), folder_of(cluster) / ".progress"
    progress.write_text(progress.read_text() + log.read_text())
    os.truncate(log, 9)

    cluster.run("sluice", "up")

    assert records(cluster, 1) == whole


def test_old_days_are_removed(cluster):
    days = [time.strftime("%Y%m%d", time.localtime(time.time() - age * 86400)) for age in (1, 5)]
    folder_of(cluster.up()).mkdir(parents=True)
    for name in [*days, "19990101.gz"]:
        (folder_of(cluster) / name).touch()
    qmgr(cluster, "set server accounting_keep_days = 3\n")
    qsub(cluster, "-h")

    wait_for(lambda: not (folder_of(cluster) / days[1]).exists(), "the old day to go")
    assert (folder_of(cluster) / days[0]).exists() and (folder_of(cluster) / "19990101.gz").exists()


def test_import_reads_a_folder_of_logs(cluster):
    (cluster.work / "20200913").write_text(
        "\ufeff" + end_line("5.old", status=271).replace("\n", "\r\n") + end_line("6[0].old")
        + end_line("6[3].old", queued=1600000001) + end_line("6[].old") + end_line("7.old", "")
        + end_line("8-1.old", status=-11) + "09/13/2020 12:43:21;Q;90.old;queue=batch\n")

    shown = cluster.run("sluice", "import", ".")
    again = cluster.out("sluice", "import", "20200913")
    cluster.up()

    assert shown.stdout.startswith("Imported 3 jobs from 4 records")
    assert shown.stderr.endswith("20200913:5: the record lacks its user or its Exit_status\n")
    assert "Imported 0 jobs" in again and "there already: 4." in again
    story = cluster.out("bhist", "-UF", 5)
    for phrase in ["User <alice>", "<2*n1> <4*n2>", "exit code 143", "540.0 seconds"]:
        assert phrase in story
    assert [cluster.out("bhist", "-UF", job).count("TERM_RUNLIMIT") for job in (6, 8)] == [0, 1]
    assert qsub(cluster) == 91
    assert "has no Torque logs" in cluster.machine("other").run(
        "sluice", "import", cluster.config, code=1).stderr


def test_imported_use_counts_under_maui_cfg(cluster):
    cluster.configure({"maui.cfg": "FSPOLICY DEDICATEDPS\nFSUSERWEIGHT 1\n"
                                   "USERCFG[DEFAULT] FSTARGET=50\n"})
    now = int(time.time())
    (cluster.work / "log").write_text(end_line("5.old", end=now, queued=now - 200))

    assert "of which fair share counts 1," in cluster.out("sluice", "import", "log", "--config",
                                                          cluster.config)
