"""HISTORY_PERIOD: what leaves the store, and what may not."""

import sqlite3
from contextlib import closing

import pytest

from accounts import log_of, wait_records
from harness import params, wait_for

# bjobs forgets a job a second after its end, so no test here may ask it for a result.
BRIEF = {"lsb.params": params(HISTORY_PERIOD=1, CLEAN_PERIOD=1)}


def count(cluster, table):
    with closing(sqlite3.connect(f"file:{cluster.home}/state/sluice.db?mode=ro", uri=True)) as db:
        return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def is_known(cluster, job):
    return f"Job <{job}>" in cluster.run("bhist", "-l", job, code=None).stdout


def outlive(cluster):
    """Returns when a job that ends now has been removed."""
    job = cluster.submit("-H", "true")
    cluster.run("bkill", job)
    wait_for(lambda: not is_known(cluster, job), "a later job to be removed")


@pytest.mark.enforces("lsb.params:HISTORY_PERIOD")
def test_old_jobs_leave_with_their_scripts_but_stay_in_the_accounting_file(cluster):
    cluster.up(BRIEF)
    (cluster.work / "pack").write_text("-H -J many true\n" * 1200)
    cluster.run("bsub", "-pack", "pack")
    cluster.run("bkill", "-J", "many", "0")
    last = cluster.submit(input="echo private\n")

    wait_for(lambda: not any(count(cluster, table) for table in
                             ["jobs", "records", "elements", "contents"]), "an empty store")
    assert len(wait_records(log_of(cluster), 1201)) == 1201
    assert cluster.submit("true") == last + 1


def test_a_job_stays_while_another_depends_on_it(cluster):
    cluster.up(BRIEF)
    first = cluster.submit("-H", "true")
    second = cluster.submit("-H", "-w", f"done({first})", input="echo ran > second\n")
    cluster.run("bresume", first)
    cluster.run("bwait", "-w", f"done({first})")
    outlive(cluster)
    cluster.crash_and_restart()
    outlive(cluster)
    assert is_known(cluster, first)

    cluster.run("bresume", second)
    cluster.wait_file("second", "ran")
    wait_for(lambda: not is_known(cluster, first), "the first job to be removed")


def test_a_job_is_not_requeued_to_wait_for_one_that_has_gone(cluster):
    cluster.up(BRIEF)
    first = cluster.submit("-H", "true")
    second = cluster.submit("-w", f"done({first})", "false")
    cluster.submit("-H", "-w", f"ended({second})", "true")
    cluster.run("bresume", first)
    cluster.run("bwait", "-w", f"exit({second})")
    wait_for(lambda: not is_known(cluster, first), "the first job to be removed")

    assert "no longer in the history" in cluster.run("brequeue", "-e", second, code=255).stderr


def test_jobs_wait_in_the_store_for_an_accounting_file_that_cannot_be_written(cluster):
    cluster.up(BRIEF)
    accounted = cluster.submit("true")
    wait_records(log_of(cluster), 1)
    log_of(cluster).unlink()
    log_of(cluster).mkdir()
    job = cluster.submit("-H", "true")
    cluster.run("bkill", job)
    wait_for(lambda: not is_known(cluster, accounted), "the first job to be removed")
    cluster.wait_logged("wait in the store")

    log_of(cluster).rmdir()
    assert [record["id"] for record in wait_records(log_of(cluster), 1)] == [str(job)]
    wait_for(lambda: not is_known(cluster, job), "the second job to be removed")
