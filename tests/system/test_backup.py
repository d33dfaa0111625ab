"""The two stores, and backups and restores within and between them."""

import resource
import shutil
import signal
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from harness import WAIT_FOR_GO, wait_for, wait_gone
from postgres import Database

GBK_NAME = "作业".encode("gbk").decode(errors="surrogateescape")
COUNTERS = "SELECT epoch, last_job, last_attempt, last_event FROM counters"

# Every statfs() reports the file system whose number is in MAGIC.
STATFS_SHIM = """
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>
int statfs(const char *path, struct statfs *status)
{
    int result = syscall(SYS_statfs, path, status);
    status->f_type = strtol(getenv("MAGIC"), NULL, 16);
    return result;
}
"""


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "statfs.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, "-xc", "-"], input=STATFS_SHIM,
                   text=True, check=True)
    return library


def on_file_system(cluster, shim, magic):
    return {"LD_PRELOAD": str(shim), "MAGIC": magic,
            "ASAN_OPTIONS": cluster.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}


def store(cluster, *words, **options):
    return cluster.run("sluice", *words, **options)


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchone()


def counters(cluster):
    return query(cluster.home / "state/sluice.db", COUNTERS)


def stopped_with_backup(cluster):
    """Job 1 is in the backup. Job 2 came after it, in a later epoch."""
    cluster.finish(cluster.up().submit("true"))
    store(cluster, "backup", "backup")
    cluster.crash_and_restart()
    cluster.finish(cluster.submit("true"))
    cluster.run("sluice", "down")
    return cluster.work / "backup"


def ids(cluster):
    return sorted(int(record["JOBID"]) for record in cluster.records("jobid", "-a"))


def test_a_cluster_moves_to_postgresql_and_back_unchanged(cluster, postgres):
    cluster.up(slots=1)
    ended = [cluster.submit("-J", GBK_NAME, "exit 3"), cluster.submit("-J", "set[1-3]", "true")]
    cluster.run("bwait", "-w", f"ended({ended[0]}) && ended({ended[1]})")
    running = cluster.submit(f"echo running >> ran; {WAIT_FOR_GO}")
    held = cluster.submit("-H", input="echo $WORD >> ran\n", env={"WORD": "held"})
    cluster.wait_file("ran")
    cluster.wait_started(running)
    cluster.run("badmin", "qclose", "-C", "moving", "all")

    def views():
        """Without the times spent so far, which move."""
        return [cluster.out(*words).partition("Summary of time")[0] for words in [
            ["bjobs", "-a", "-w"], ["bjobs", "-a", "-J", GBK_NAME], ["bqueues"],
            ["bhist", "-l", *ended]]]

    def move(name, target):
        cluster.run("sluice", "down")
        assert store(cluster, "backup", name).stdout == f"Backed up 4 jobs to {name}.\n"
        said = store(cluster, "restore", name, "--store", target).stdout
        assert said.endswith("The next job will be 5.\n") and "skip" not in said
        cluster.run("sluice", "up")

    before = views()
    move("first", postgres.url)
    assert views() == before
    assert not (cluster.home / "state/sluice.db").exists()
    move("second", "sqlite")
    assert views() == before

    (cluster.work / "go").touch()
    cluster.run("bresume", held)
    assert (cluster.finish(running), cluster.finish(held)) == ("DONE", "DONE")
    assert cluster.wait_file("ran").split() == ["running", "held"]


@pytest.mark.parametrize("kind", ["SQLite", "PostgreSQL"])
def test_a_backup_is_private_and_of_one_moment_while_jobs_arrive(cluster, postgres, kind):
    (cluster.work / "pack").write_text("".join(f"-H echo {n}\n" for n in range(3000)))
    cluster.run("sluice", "up", *(["--store", postgres.url] if kind == "PostgreSQL" else []))
    with cluster.start("sh", "-c", "bsub -pack pack > /dev/null") as submitter:
        backups = []
        while len(backups) < 2 or submitter.poll() is None:
            backups.append(cluster.work / f"backup{len(backups)}")
            store(cluster, "backup", backups[-1], umask=0)

    assert submitter.returncode == 0
    for backup in backups:
        assert stat.S_IMODE(backup.stat().st_mode) == 0o600
        assert query(backup, "SELECT count(*) FROM jobs") == query(
            backup, "SELECT last_job FROM counters")
    assert sorted(cluster.work.glob("backup*")) == sorted(backups)


def test_an_old_backup_reuses_no_number_and_the_replaced_store_can_come_back(cluster):
    stopped_with_backup(cluster)
    epoch, *rest = counters(cluster)

    store(cluster, "restore", "backup")

    assert counters(cluster) == (epoch + 1, *rest)
    (replaced,) = cluster.home.glob("state/sluice.db.replaced-*")
    cluster.run("sluice", "up")
    cluster.finish(cluster.submit("true"))
    assert ids(cluster) == [1, 3]

    cluster.run("sluice", "down")
    store(cluster, "restore", replaced)
    cluster.run("sluice", "up")
    cluster.submit("true")
    assert ids(cluster) == [1, 2, 4]


@pytest.mark.parametrize("loss", ["the home", "the store's content", "all but a fresh store"])
def test_after_a_disaster_every_number_skips_ahead(cluster, loss):
    stopped_with_backup(cluster)
    before = counters(cluster)
    if loss == "the store's content":
        (cluster.home / "state/sluice.db").write_text("rubble" * 1000)
    else:
        shutil.rmtree(cluster.home)
    if loss == "all but a fresh store":
        for _ in range(3):
            cluster.finish(cluster.up().submit("true"))
            cluster.run("sluice", "down")

    said = store(cluster, "restore", "backup").stdout

    assert "skip ahead" in said
    assert all(now > then + 999 for now, then in zip(counters(cluster), before))
    assert stat.S_IMODE((cluster.home / "state").stat().st_mode) == 0o700
    job = cluster.up().submit("true")
    assert f"The next job will be {job}." in said and job > 1_000_000
    assert (cluster.finish(job), ids(cluster)) == ("DONE", [1, job])


def test_a_node_that_outlived_the_store_accepts_the_restored_controller(cluster):
    stopped_with_backup(cluster)
    shutil.rmtree(cluster.home / "state")

    store(cluster, "restore", "backup")

    assert cluster.finish(cluster.up().submit("true")) == "DONE"


def test_running_and_waiting_jobs_meet_a_restore_as_the_manual_says(cluster):
    cluster.up()
    lasting = cluster.submit(f"echo lasting >> ran; {WAIT_FOR_GO}")
    lost = cluster.hold_slots()
    repeated = cluster.submit("-H", "echo repeated >> ran")
    for job in [lasting, lost]:
        cluster.wait_started(job)
    store(cluster, "backup", "backup")
    cluster.run("bkill", lost)
    cluster.run("bresume", repeated)
    forgotten = cluster.submit("echo $$ > pid; exec sleep 3600")
    process = int(cluster.wait_file("pid"))
    assert (cluster.finish(lost), cluster.finish(repeated)) == ("EXIT", "DONE")
    wait_for(lambda: len(list(cluster.home.glob("spool/*/*.record"))) == 2, "results to be taken")
    cluster.run("sluice", "down")

    store(cluster, "restore", "backup")
    cluster.run("sluice", "up")

    cluster.wait_states({lasting: "RUN", lost: "EXIT", repeated: "PSUSP"})
    assert "TERM_UNKNOWN" in cluster.out("bjobs", "-UF", lost)
    wait_gone(process)
    assert forgotten not in ids(cluster)
    (cluster.work / "go").touch()
    cluster.run("bresume", repeated)
    assert (cluster.finish(lasting), cluster.finish(repeated)) == ("DONE", "DONE")
    assert sorted(cluster.wait_file("ran").split()) == ["lasting", "repeated", "repeated"]


def test_the_next_job_can_be_chosen_but_not_reused(cluster):
    stopped_with_backup(cluster)
    before = counters(cluster)
    assert "must be above 2" in store(cluster, "restore", "backup", "--next-job", 2, code=1).stderr
    assert counters(cluster) == before and not list(cluster.home.glob("state/sluice.db.*"))

    shutil.rmtree(cluster.home)
    store(cluster, "restore", "backup", "--next-job", 500)
    assert cluster.up().submit("true") == 500


def test_a_database_speaks_for_its_cluster_only_until_that_leaves(cluster, postgres):
    stopped_with_backup(cluster)

    def restore_in_new_home():
        shutil.rmtree(cluster.home)
        return store(cluster, "restore", "backup", "--store", postgres.url).stdout

    store(cluster, "restore", "backup", "--store", postgres.url)
    store(cluster, "restore", "backup", "--store", postgres.url + "&connect_timeout=9")
    assert "The next job will be 3." in restore_in_new_home()
    store(cluster, "restore", "backup", "--store", "sqlite")
    assert "skip ahead" in restore_in_new_home()


def test_a_cluster_leaves_a_database_that_is_gone(cluster, postgres):
    stopped_with_backup(cluster)
    url = postgres.url.replace("sluice@", "sluice:hunter2@")
    results = [store(cluster, "restore", "backup", "--store", url)]
    postgres.stop()

    results += [store(cluster, "backup", "other", code=1),
                store(cluster, "restore", "backup", code=1),
                store(cluster, "restore", "backup", "--store", "sqlite")]

    assert "warning" in results[-1].stderr and "skip ahead" in results[-1].stdout
    assert not any("hunter2" in result.stdout + result.stderr for result in results)
    assert cluster.up().submit("true") > 1_000_000


def test_a_restore_is_refused_while_any_controller_is_active(cluster, postgres):
    stopped_with_backup(cluster)
    cluster.run("sluice", "up")
    assert "is running" in store(cluster, "restore", "backup", code=1).stderr
    assert ids(cluster) == [1, 2]

    cluster.run("sluice", "down")
    store(cluster, "restore", "backup", "--store", postgres.url)
    postgres.sql("UPDATE lease SET epoch = 70, address = 'far:1', expiry_ms = 1e15")
    for target in [postgres.url, "sqlite"]:
        refused = store(cluster, "restore", "backup", "--store", target, code=1)
        assert "the controller at far:1" in refused.stderr

    postgres.sql("UPDATE lease SET expiry_ms = 0")
    store(cluster, "restore", "backup", "--store", "sqlite")
    assert counters(cluster)[0] == 71


def test_a_restore_that_fails_halfway_changes_nothing(cluster, postgres):
    stopped_with_backup(cluster)
    store(cluster, "backup", "later")
    store(cluster, "restore", "later", "--store", postgres.url)
    postgres.sql("ALTER TABLE entities ADD CONSTRAINT no_more CHECK (false) NOT VALID")
    other = Database(postgres.server)
    other.sql("CREATE TABLE records (title text)")
    before = postgres.sql(COUNTERS)

    assert "no_more" in store(cluster, "restore", "backup", code=1).stderr
    refused = store(cluster, "restore", "backup", "--store", other.url, code=1)

    assert "not a Sluice store" in refused.stderr
    assert (postgres.sql("SELECT count(*) FROM jobs"), postgres.sql(COUNTERS)) == ("2", before)
    assert (cluster.home / "state/store-address").read_text() == postgres.url


def test_damaged_and_foreign_files_are_refused_before_anything_is_touched(cluster):
    content = stopped_with_backup(cluster).read_bytes()
    query(cluster.work / "foreign", "CREATE TABLE notes (text)")
    shutil.copy(cluster.work / "backup", cluster.work / "later")
    query(cluster.work / "later", "PRAGMA user_version = 1000")
    for name, damaged in {"empty": b"", "text": b"notes\n" * 100, "cut": content[:-5000],
                          "flipped": content.replace(b"true", b"trud")}.items():
        (cluster.work / name).write_bytes(damaged)
    shutil.rmtree(cluster.home)
    files = {path: path.read_bytes() for path in cluster.work.iterdir()}

    for name, words in {"empty": "is empty", "text": "not a database", "cut": "malformed",
                        "flipped": "checksum", "foreign": "not a Sluice store", ".": "plain file",
                        "later": "later release", "absent": "No such file"}.items():
        assert words in store(cluster, "restore", name, code=1).stderr, name

    assert not cluster.home.exists()
    assert {path: path.read_bytes() for path in cluster.work.iterdir()} == files


def test_a_backup_replaces_nothing_and_appears_whole_or_not_at_all(cluster):
    content = stopped_with_backup(cluster).read_bytes()
    files = sorted(cluster.work.iterdir())

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(content) // 2, len(content) // 2))

    assert "exists already" in store(cluster, "backup", "backup", code=1).stderr
    for name in ["sluice.db", "sluice.db-journal"]:
        assert "own folder" in store(cluster, "backup", cluster.home / "state" / name,
                                     code=1).stderr
    store(cluster, "backup", "absent/backup", code=1)
    store(cluster, "backup", "cut", code=1, preexec_fn=little_room)

    assert sorted(cluster.work.iterdir()) == files
    assert (cluster.work / "backup").read_bytes() == content


def test_a_backup_that_is_interrupted_leaves_nothing(cluster, postgres):
    stopped_with_backup(cluster)
    store(cluster, "restore", "backup", "--store", postgres.url)
    with postgres.locked("audit") as wait_held_up:
        with cluster.start("sluice", "backup", "cut") as backup:
            wait_held_up()
            assert list(cluster.work.glob("cut.*")) and not (cluster.work / "cut").exists()
            backup.terminate()

    assert backup.returncode == -signal.SIGTERM and not list(cluster.work.glob("cut*"))


def test_mistakes_in_usage(cluster):
    assert "no cluster" in store(cluster, "backup", "a", code=1).stderr
    cluster.home.mkdir(0o755)
    assert "no store" in store(cluster, "backup", "a", code=1).stderr
    for words in [["backup"], ["backup", "a", "b"], ["backup", "a", "--store", "sqlite"],
                  ["restore", "a", "--store"], ["restore", "a", "--store", "u:hunter2@host"],
                  ["restore", "a", "--next-job", "0"], ["restore", "postgres://u:hunter2@/db"]]:
        said = store(cluster, *words, code=2).stderr
        assert "Usage" in said and "hunter2" not in said, words


@pytest.mark.parametrize("name, magic", [("NFS", "6969"), ("CIFS", "ff534d42")])
def test_sqlite_is_refused_on_a_network_file_system(cluster, shim, name, magic):
    said = cluster.run("sluice", "up", code=1, env=on_file_system(cluster, shim, magic)).stderr

    assert f"it is on {name}" in said and "local disk" in said
    assert not list(cluster.home.glob("state/sluice.db*"))


def test_a_backup_may_lie_on_a_network_file_system_but_not_become_a_store_there(
        cluster, shim, postgres):
    stopped_with_backup(cluster)
    store(cluster, "restore", "backup", "--store", postgres.url)
    nfs = on_file_system(cluster, shim, "6969")

    store(cluster, "backup", "remote", env=nfs)
    store(cluster, "restore", "remote", env=nfs)

    refused = store(cluster, "restore", "remote", "--store", "sqlite", code=1, env=nfs)
    assert "it is on NFS" in refused.stderr
