"""sluice report: use, waits and memory of finished jobs."""

import csv
import io
import json

import pytest

from accounts import lsf_line
from harness import as_user, params, queue
from torque import qmgr

MB = 1024 * 1024
SUBMIT = 1600000000  # 2020-09-13T12:26:40Z
UTC = {"TZ": "UTC"}


def old_job(job, waited, ran=1800, project="chips", asks="rusage[mem=10]", **fields):
    """It had two slots on one host, and a peak of 2 MB."""
    line = lsf_line(job, SUBMIT + waited + ran, ran=ran, **fields)
    project = project.replace('"', '""')
    return line.replace('"chips"', f'"{project}"').replace("rusage[mem=10]", asks)


def with_history(cluster, lines, files=None):
    (cluster.work / "lsb.acct").write_text("".join(lines), errors="surrogateescape")
    cluster.run("sluice", "import", "lsb.acct")
    return cluster.up(files)


def report(cluster, *words, **options):
    return json.loads(cluster.out("sluice", "report", "--json", *words, **options))


def test_exact_figures_in_each_form(cluster):
    with_history(cluster, [
        *(old_job(i, 10 * i, user="ann", cpu=900) for i in range(1, 21)),
        old_job(21, 7200, ran=3600, user="bob", queue="long", project="x", status=32, cpu=7200,
                asks="")])
    ann = {
        "jobs": 20, "failed": 0, "slot_hours": 20, "cpu_hours": 5, "cpu_percent": 25,
        "gpu_hours": 0, "mean_wait_s": 105, "median_wait_s": 100, "p95_wait_s": 190,
        "max_wait_s": 200, "mean_memory_requested_bytes": 10 * MB, "mean_memory_used_bytes": 2 * MB,
        "memory_percent": 20, "max_memory_used_bytes": 2 * MB, "jobs_without_memory_request": 0}

    found = report(cluster)
    shown = cluster.out("sluice", "report").splitlines()
    text = cluster.run("sluice", "report", "--csv", text=False, errors=None, input=b"").stdout

    assert {by: rows[0] for by, rows in found["by"].items()} == {
        "user": {"user": "ann", **ann}, "queue": {"queue": "normal", **ann},
        "project": {"project": "chips", **ann}}
    assert found["total"] == pytest.approx({
        **ann, "jobs": 21, "failed": 1, "slot_hours": 22, "cpu_hours": 7, "cpu_percent": 700 / 22,
        "mean_wait_s": 9300 / 21, "median_wait_s": 110, "p95_wait_s": 200, "max_wait_s": 7200,
        "jobs_without_memory_request": 1})
    assert found["by"]["user"][1]["memory_percent"] is None and not found["own_jobs_only"]
    assert [line.split() for line in (*shown[3:5], shown[-1])] == [
        "ann 20 0 20.00 5.00 25 0.00 1.8m 1.7m 3.2m 3.3m 10M 2M 20 2M 0".split(),
        "bob 1 1 2.00 2.00 100 0.00 2.0h 2.0h 2.0h 2.0h - - - 2M 1".split(),
        "TOTAL 21 1 22.00 7.00 32 0.00 7.4m 1.8m 3.3m 2.0h 10M 2M 20 2M 1".split()]
    records = text.decode().split("\r\n")
    assert records[0] == ",".join(["by", "user", "queue", "project", *ann]) and len(records) == 9
    assert records[4] == ("queue,,long,,1,1,2.000000,2.000000,100.00,0.000000,7200.000,7200.000,"
                          "7200.000,7200.000,,,,2097152,1")
    combined = report(cluster, "--by", "queue,user")["by"]["queue,user"]
    assert [(row["queue"], row["user"]) for row in combined] == [("normal", "ann"), ("long", "bob")]


def test_a_period_holds_its_start_and_not_its_end(cluster):
    with_history(cluster, [old_job(1, 0, ran=19), old_job(2, 0, ran=20), old_job(3, 0, ran=79),
                           old_job(4, 0, ran=80)])

    def jobs(*words):
        return report(cluster, *words, env=UTC)["total"]["jobs"]

    assert jobs("--since", "2020-09-13T12:27", "--until", "2020-09-13T12:28") == 2
    assert (jobs("--until", "2020-09-13"), jobs("--until=2020-09-14")) == (0, 4)
    assert report(cluster, "--since", "7d")["by"] == {"user": [], "queue": [], "project": []}


def test_names_stay_text(cluster):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", " =1", '=a,"b"']
    others = ["a=b", "a,b", "\x1b[2J\x9b", "\udcff", "芯片"]
    with_history(cluster, [old_job(i + 1, 0, project=name, name=name.replace('"', '""'))
                           for i, name in enumerate(formulas + others)])

    cells = list(csv.reader(io.StringIO(cluster.out("sluice", "report", "--csv", "--by",
                                                    "project,name"))))[1:-1]
    shown = cluster.out("sluice", "report", "--by", "project")
    found = report(cluster, "--by", "project")["by"]["project"]

    assert {row[1] for row in cells} == {row[2] for row in cells} == {
        *("'" + name for name in formulas), *others}
    assert shown.replace("\n", "").isprintable() and "\n?[2J? " in shown
    assert {len(line.replace("芯片", "wide")) for line in shown.splitlines()[2:] if line} == {
        len(shown.splitlines()[2])}
    assert {row["project"] for row in found} == {*formulas, *others, "?"} - {"\udcff"}


@pytest.mark.parametrize("per_task, tasks", [("Y", 2), ("N", 1)])
def test_memory_is_that_of_the_whole_job(cluster, per_task, tasks):
    with_history(cluster, [old_job(1, 0, name="imported")], {
        "lsb.params": params(RESOURCE_RESERVE_PER_TASK=per_task),
        "lsb.queues": queue("normal") + queue("big", RES_REQ="rusage[mem=300]")})
    jobs = [cluster.submit("-J", name, "-n", 2, "-o", "/dev/null", *words, "true")
            for name, *words in [("own", "-R", "rusage[mem=100]"), ("queue's", "-q", "big"),
                                 ("lapsing", "-R", "rusage[mem=50:duration=1:decay=1]"),
                                 ("limit", "-M", 200), ("none",), ("held", "-H")]]
    cluster.run("bkill", jobs[-1])
    cluster.run("bwait", "-w", " && ".join(f"ended({job})" for job in jobs))

    rows = {row["name"]: row for row in report(cluster, "--by", "name")["by"]["name"]}

    assert {name: row["mean_memory_requested_bytes"] for name, row in rows.items()} == {
        "imported": 10 * MB * tasks, "own": 100 * MB * tasks, "queue's": 300 * MB * tasks,
        "lapsing": 50 * MB * tasks, "limit": 200 * MB, "none": None, "held": None}
    assert [name for name, row in rows.items() if row["jobs_without_memory_request"]] == ["none"]
    assert (rows["held"]["failed"], rows["held"]["mean_wait_s"]) == (1, None)


def test_gpus_count_as_slots_do_and_each_element_is_a_job(cluster):
    cluster.up(words=["--gpus", 4])
    cluster.run("bwait", "-w", "ended(%d)" % cluster.submit(
        "-J", "a[1-2]", "-gpu", "num=2", "-o", "/dev/null", "exit $((LSB_JOBINDEX - 1))"))
    cluster.hold_slots()

    total = report(cluster)["total"]

    assert (total["jobs"], total["failed"]) == (2, 1)
    assert total["gpu_hours"] == pytest.approx(2 * total["slot_hours"])


def test_it_says_when_others_jobs_are_hidden(site):
    qmgr(with_history(site, [old_job(1, 0)]), "set server query_other_jobs = False")

    own = site.run("sluice", "report", **as_user("daemon"))
    hidden = report(site, **as_user("daemon"))

    assert own.stdout.startswith("Your own jobs") and "only your own jobs" in own.stderr
    assert (hidden["own_jobs_only"], hidden["total"]["jobs"]) == (True, 0)
    assert not report(site)["own_jobs_only"]


def test_bad_options_and_no_cluster(cluster):
    for words, code, text in [
            ("--by host", 1, "--by takes"), ("--by user,user", 1, "each once"),
            ("--by user,", 1, "--by takes"), ("--by user --by queue", 2, "only once"),
            ("--since soon", 1, "--since takes"), ("--since 1d --until 2d", 1, "period is empty"),
            ("--csv --json", 2, "Usage"), ("--until", 2, "lacks its value"), ("", 1, "no cluster")]:
        result = cluster.run("sluice", "report", *words.split(), code=code)
        assert text in result.stderr and not result.stdout
