"""sluice import: a site's history, fair share and job ids, from its old lsb.acct."""

import gzip
import re
import time

import pytest

from accounts import log_of, lsf_line, wait_records
from harness import as_user, params, queue, table

END = 1600001000


def bring(cluster, *lines, words=(), **options):
    (cluster.work / "lsb.acct").write_text("".join(lines))
    return cluster.run("sluice", "import", "lsb.acct", *words, **options)


def history(cluster, *words):
    """The rows of bhist: id, user, name, seconds pending and seconds running."""
    rows = [line.split() for line in cluster.out("bhist", "-w", *words).splitlines()[2:]]
    return [(*row[:4], row[5]) for row in rows]


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_old_jobs_keep_their_ids_and_new_ones_follow(cluster, request, store):
    url = request.getfixturevalue(store).url if store == "postgres" else store
    cluster.up(words=["--store", url])
    assert "is running" in bring(cluster, lsf_line(5, END), code=1).stderr
    cluster.run("sluice", "down")
    lines = [lsf_line(700, END, user="gone", status=32, wait=130 << 8, reason=14, queue="closed"),
             *(lsf_line(41, END + index, index=index, name="row[1-9]%2") for index in (9, 1, 3, 4)),
             '"EVENT_ADRSV_FINISH" "10.1" 1\n', lsf_line(5, END)]

    shown = bring(cluster, *lines)
    again = bring(cluster, *lines)
    cluster.run("sluice", "up")

    assert shown.stdout.startswith("Imported 3 jobs from 6 records") and not shown.stderr
    assert "Imported 0 jobs" in again.stdout and "there already: 6." in again.stdout
    assert history(cluster, "-a", "-u", "all") == [
        ("5", "root", "old", "900", "100"),
        *((f"41[{i}]", "root", f"row[{i}]", str(900 + i), "100") for i in (1, 3, 4, 9)),
        ("700", "gone", "old", "900", "100")]
    story = cluster.out("bhist", "-UF", 700)
    for phrase in ["Project <chips>", 'Command <echo "hi">', "to Queue <closed>", "<2*n1>",
                   "Exited with exit code 130. The CPU time used is 1.0 seconds", "TERM_OWNER"]:
        assert phrase in story
    assert "already finished" in cluster.run("brequeue", "-d", 5, code=255).stderr
    job = cluster.submit("-w", "done(41) && exit(700, 130)", "true")
    assert job == 701 and cluster.finish(job) == "DONE"
    assert [record["id"] for record in wait_records(log_of(cluster), 1)] == ["701"]
    assert len(cluster.audit("import")) == 2


def test_the_first_job_id(cluster):
    assert cluster.out("sluice", "import", "--next-job", 5000) == "The next job will be 5000.\n"
    assert cluster.up().submit("true") == 5000
    cluster.run("sluice", "down")

    assert "must be above 5000" in cluster.run("sluice", "import", "--next-job=5000", code=1).stderr
    assert "must be above 6000" in bring(cluster, lsf_line(6000, END), words=["--next-job", 5500],
                                         code=1).stderr
    assert cluster.up().submit("true") == 5001


def test_no_job_is_overwritten_and_all_that_is_left_out_is_named(cluster):
    own = cluster.up().submit("-H", "-J", "own", "true")
    cluster.run("sluice", "down")
    bring(cluster, lsf_line(7, END, index=1))

    shown = bring(
        cluster, lsf_line(own, END), "noise\n", lsf_line(2, END)[:60] + "\n",
        lsf_line(3, END + 50, submit=END - 500, name="later"), lsf_line(3, END, name="wrapped"),
        lsf_line(4, END, status=32), lsf_line(4, END + 200, name="rerun"),
        lsf_line(7, END, index=2))

    assert re.sub(r" of \S+ \S+ is left out", "", shown.stderr).splitlines() == [
        "sluice: warning: " + text for text in [
            "lsb.acct:2: not a record of lsb.acct or of a Torque log",
            "lsb.acct:3: the first fields are not those of JOB_FINISH",
            "job 1: another job has that id", "job 3: a later job had the same id",
            "job 7[2]: its array was imported without it"]]
    assert "Records left out: 3.\nDamaged lines: 2.\n" in shown.stdout
    kept = history(cluster.up(), "-a", "-u", "all")
    assert [row[2] for row in kept] == ["own", "later", "rerun", "old[1]"]
    assert cluster.states(own) == ["PSUSP"]


def test_files_as_they_come(cluster):
    line = lsf_line(8, END)
    (cluster.work / "good").write_text(lsf_line(9, END))
    (cluster.work / "packed").write_bytes(gzip.compress(line.encode()))
    (cluster.work / "letter").write_text("Dear all\n")
    for name, cause in [("packed", "is compressed"), ("letter", "is not an lsb.acct file"),
                        ("absent", "No such file"), (".", "has no Torque logs")]:
        assert cause in cluster.run("sluice", "import", "good", name, code=1).stderr

    saved = "\ufeff" + line.replace("\n", "\r\n\r\n") * 2
    shown = cluster.run("sluice", "import", "-", input=saved)

    assert "Imported 1 job from 1 record" in shown.stdout and not shown.stderr
    assert shown.stdout.endswith("The next job will be 9.\n")
    assert not list(cluster.home.glob("state/import*"))


def test_a_cluster_can_import_what_another_wrote(cluster):
    cluster.up()
    job = cluster.submit("-J", "row[1-2]", "-P", "chips", "-n", 2, "exit $((LSB_JOBINDEX - 1))")
    wait_records(log_of(cluster), 2)
    fields = "jobid jobindex user stat queue job_name proj_name exit_code exec_host finish_time"

    heir = cluster.machine("heir")
    heir.run("sluice", "import", log_of(cluster))

    assert heir.up().records(fields, job) == cluster.records(fields, job)


def test_use_fades_into_fair_share_once(site):
    hour = 3600
    now = int(time.time())
    site.configure({"lsb.queues": queue("normal", FAIRSHARE="USER_SHARES[[default,1]]"),
                    "lsb.params": params(HIST_HOURS=100, ENABLE_HIST_RUN_TIME="Y")})
    lines = [lsf_line(1, now, user="daemon", cpu=50, ran=100),
             lsf_line(2, now - 100 * hour, user="daemon", cpu=200, ran=1000),
             lsf_line(3, now - 1000 * hour, user="nobody", cpu=10000)]
    for counted in (3, 0):
        assert f"fair share counts {counted}," in bring(
            site, *lines, words=["--config", site.config]).stdout
    site.up(slots=1).run("badmin", "hclose")

    heavy, light = [site.hold_slots(**as_user(name)) for name in ("daemon", "nobody")]

    row = re.search(r"^daemon .*", site.out("bqueues", "-l", "normal"), re.M)[0].split()
    assert float(row[5]) == pytest.approx(50 + 20, abs=0.3)
    assert float(row[6]) == pytest.approx(100 + 100, abs=1)
    assert site.order_of_starts([heavy, light]) == [light, heavy]


def test_use_counts_against_targets(site):
    site.configure({"lsb.users": table("Credential", "TYPE NAME FS_TARGET", "user daemon 50^")})
    bring(site, lsf_line(1, int(time.time()), user="daemon"), words=["--config", site.config])
    site.up()

    heavy, light = [site.submit("true", **as_user(name)) for name in ("daemon", "nobody")]

    assert site.finish(light) == "DONE" and site.states(heavy) == ["PEND"]
