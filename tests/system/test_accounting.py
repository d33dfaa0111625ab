"""lsb.acct: one record for each finished element, whatever befalls the controller or the file."""

import json
import os
import resource
import stat
from collections import Counter

import pytest

from accounts import log_of, lsf_line, read, wait_records
from harness import params, queue, wait_for


def cancelled_array(cluster, size):
    job = cluster.submit("-H", "-J", f"many[1-{size}]", "true")
    cluster.run("bkill", job)
    return [(str(job), str(index)) for index in range(1, size + 1)]


def names(records):
    return [(record["id"], record["index"]) for record in records]


def test_records_say_what_happened_and_can_be_replayed(cluster):
    cluster.up({"lsb.queues": queue("normal") + queue("night")})
    good = cluster.submit("-q", "night", "-n", 2, "-J", "good", "-P", "chips", "-W", 5, "-R",
                          "rusage[mem=10]", "-m", "host1", "-o", "out.%J", "true")
    assert cluster.finish(good) == "DONE"
    assert cluster.finish(cluster.submit("-w", f"done({good})", "exit 3")) == "EXIT"
    cluster.run("bkill", cluster.submit("-H", "true"))
    cluster.run("bwait", "-w", f"ended({cluster.submit('-J', 'row[2-4:2]%1', 'true')})")

    done, failed, killed, *row = wait_records(log_of(cluster), 5)

    assert done.items() >= {
        "type": "JOB_FINISH", "id": str(good), "uid": str(os.getuid()), "tasks": "2", "most": "2",
        "queue": "night", "resreq": "rusage[mem=10]", "from": "host1", "cwd": str(cluster.work),
        "out": "out.%J", "asked": "host1", "hosts": "host1 host1", "status": "64", "name": "good",
        "command": "true", "project": "chips", "wait": "0", "index": "0", "limit": "300"}.items()
    assert 0 < int(done["submit"]) <= int(done["start"]) <= int(done["end"])
    assert int(done["ran"]) == int(done["end"]) - int(done["start"])
    assert [failed[key] for key in ("status", "wait", "reason", "dependency")] == [
        "32", "768", "0", f"done({good})"]
    assert [killed[key] for key in ("status", "start", "hosts", "reason")] == ["32", "0", "", "14"]
    assert [(each["index"], each["name"]) for each in row] == [("2", "row[2]"), ("4", "row[4]")]
    assert stat.S_IMODE(log_of(cluster).stat().st_mode) == (0o600 if os.getuid() else 0o644)
    replay = cluster.run("sluice", "simulate", "--json", log_of(cluster).parent)
    assert json.loads(replay.stdout)["jobs"] == 4 and "lsb.acct:" not in replay.stderr


def test_a_job_that_finishes_twice_has_two_records(cluster):
    job = cluster.up().submit("[ -e ran ] || { touch ran; exit 4; }")
    assert cluster.finish(job) == "EXIT"

    cluster.run("brequeue", "-e", job)

    assert [(each["id"], each["wait"]) for each in wait_records(log_of(cluster), 2)] == [
        (str(job), "1024"), (str(job), "0")]


def test_users_text_stays_in_its_field(cluster):
    cluster.up()
    forged = 'x" 1 "sluiceSerial" "f-f-f"\n"JOB_FINISH" \\'
    cluster.run("bkill", cluster.submit("-H", "-J", 'say "hi"', "-P", '"', "-o", forged, "true"))
    cluster.run("bkill", cluster.submit("-H", "echo " + "é" * 3000))

    quoted, long = wait_records(log_of(cluster), 2)

    assert (quoted["name"], quoted["project"]) == ('say "hi"', '"')
    assert quoted["out"] == forged.replace("\n", " ")
    assert long["command"] == "echo " + "é" * 2044


def test_each_is_written_once_through_crashes_and_rotation(cluster):
    cluster.up()
    log = log_of(cluster)
    wanted = []
    for turn in range(4):
        # More than one write holds, so that some crashes come between two.
        wanted += cancelled_array(cluster, 12000)
        if turn:
            wait_for(lambda: log.exists() and log.stat().st_size, "some records")
        cluster.crash("controller")
        if log.exists() and not log.read_bytes().rpartition(b"\n")[2]:
            log.rename(f"{log}-{turn}")
        cluster.run("sluice", "up")

    files = [*sorted(log.parent.glob("lsb.acct-*")), log]
    wait_for(lambda: log.exists() and
             sum(path.read_bytes().count(b"\n") for path in files) >= len(wanted), "every record")
    assert names(read(*files)) == wanted


def test_files_can_be_taken_away_from_a_cluster_that_is_down(cluster):
    cluster.up()
    before = cancelled_array(cluster, 3)
    cluster.run("sluice", "down")
    assert names(read(log_of(cluster))) == before
    log_of(cluster).unlink()

    cluster.run("sluice", "up")
    after = cancelled_array(cluster, 1)

    assert names(wait_records(log_of(cluster), 1)) == after


@pytest.mark.parametrize("key", [
    pytest.param(key, marks=pytest.mark.enforces(f"lsb.params:{key}",
                                                 "lsb.params:MAX_ACCT_ARCHIVE_FILE"))
    for key in ("ACCT_ARCHIVE_SIZE", "ACCT_ARCHIVE_AGE")])
def test_a_large_or_old_file_is_archived(cluster, key):
    cluster.up({"lsb.params": params(**{key: 1}, MAX_ACCT_ARCHIVE_FILE=1)})
    log = log_of(cluster)
    wait_for(log.exists, "lsb.acct")
    old = lsf_line(1, 1600001000) * 5
    log.write_text(old)
    log.with_name("lsb.acct.1").write_text("older")

    wanted = cancelled_array(cluster, 1)
    cluster.run("sluice", "down")

    assert {path.name: path.read_text() for path in log.parent.glob("lsb.acct.*")} == {
        "lsb.acct.1": old}
    assert names(read(log)) == wanted


def test_a_full_disk_holds_up_no_job_and_loses_no_record(cluster):
    """A limit on file size, which lsb.acct reaches long before the store, stands in for it."""
    cluster.up()
    controller = cluster.daemon_pid("controller")
    unlimited = resource.prlimit(controller, resource.RLIMIT_FSIZE)
    resource.prlimit(controller, resource.RLIMIT_FSIZE, (3_000_000, unlimited[1]))
    wanted = cancelled_array(cluster, 10000)
    cluster.wait_logged("File too large; accounting records wait in the store")
    job = cluster.submit("true")
    assert cluster.finish(job) == "DONE"
    assert log_of(cluster).stat().st_size == 3_000_000

    resource.prlimit(controller, resource.RLIMIT_FSIZE, unlimited)

    cluster.wait_logged("accounting records are being written again")
    assert names(wait_records(log_of(cluster), 10001)) == [*wanted, (str(job), "0")]


@pytest.mark.enforces("lsf.conf:SLUICE_SHAREDIR")
def test_a_new_store_is_not_misled_by_the_records_of_an_old_one(cluster):
    share = cluster.folder / "share"
    cluster.up({"lsf.conf": f"SLUICE_SHAREDIR={share}\n"})
    for _ in range(3):
        cancelled_array(cluster, 1)
    cluster.run("sluice", "down")

    cancelled_array(cluster.machine("fresh").up(), 1)

    records = wait_records(share / "sluice/logdir/lsb.acct", 4)
    assert [record["id"] for record in records] == ["1", "2", "3", "1"]


def test_a_standby_goes_on_in_the_shared_file(postgres, cluster):
    share = cluster.folder / "share"
    log = share / "sluice/logdir/lsb.acct"
    cluster.configure({"lsf.conf": f"SLUICE_SHAREDIR={share}\n"})
    cluster.share_store(postgres.url, "first")
    second = cluster.machine("second").share_store(postgres.url, "second")
    wanted = cancelled_array(cluster, 3)
    wait_records(log, 3)
    wanted += cancelled_array(cluster, 3)

    cluster.crash("controller")
    wanted += cancelled_array(second, 3)

    assert Counter(names(wait_records(log, 9))) == Counter(wanted)
    wait_for(lambda: postgres.sql("SELECT count(*) FROM ends") == "0", "the store to drop them")
