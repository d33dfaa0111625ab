"""A store of each format, as that format's own program wrote it, under the present program."""

import os
import re
import stat

import pytest

import disks
import formats
from harness import skip_outside_ci, wait_for

KEPT = formats.kept_formats()


@pytest.fixture
def store(cluster):
    if os.geteuid() != 0:
        skip_outside_ci("needs root, who owns the kept stores' jobs")
    cluster.home.mkdir(0o755)
    return cluster.home / "state/sluice.db"


def backups(cluster):
    return sorted(cluster.home.glob("state/backup-*"))


def expect_views(cluster, kept):
    """Started jobs turn UNKWN after some seconds, since their hosts are away."""
    for view in kept["views"]:
        lines = formats.show(cluster, view["command"])
        wanted = [re.sub(r"\|(RUN|USUSP|SSUSP)\|", "|UNKWN|", line) if "|UNKWN|" in now else line
                  for line, now in zip(view["lines"], lines)]
        assert (lines, len(lines)) == (wanted, len(view["lines"])), view["command"]


def named(cluster, name):
    return int(cluster.records("jobid", "-J", name)[0]["JOBID"])


def test_the_present_format_and_each_before_it_has_a_kept_store(cluster):
    cluster.up()
    present = formats.format_of(cluster.home / "state/sluice.db")

    assert KEPT == list(range(2, present + 1)), "run tests/faults/make_store.py"
    assert sorted(formats.COMMITS) == KEPT[:-1]
    assert not backups(cluster)


@pytest.mark.parametrize("number", KEPT)
def test_a_kept_store_shows_what_it_did_and_its_jobs_go_on(cluster, store, number):
    kept = formats.load(number, store)

    cluster.up(kept["files"])

    assert formats.format_of(store) == KEPT[-1]
    assert [formats.format_of(path) for path in backups(cluster)] == [number] * (number < KEPT[-1])
    expect_views(cluster, kept)
    assert "night" in cluster.out("brsvs")
    held, dependent, array, victim, urgent = [
        named(cluster, name) for name in ("held", "dependent", "parts", "victim", "urgent")]
    cluster.up(slots=8, hosts=3, words=["--name", "node"])
    # To the store, its hosts have rebooted. Only the victim is rerunnable.
    cluster.wait_states({victim: "RUN", urgent: "EXIT"})
    cluster.run("bresume", held, f"{array}[1-2,4]")
    assert (cluster.finish(held), cluster.field(held, "exit_code")) == ("EXIT", "42")
    assert cluster.finish(dependent) == "DONE"
    cluster.run("bwait", "-w", f"ended({array})")
    assert cluster.states(array) == ["DONE", "DONE", "EXIT", "DONE"]
    assert "bad fan" in cluster.out("bhosts", "-l", "node3")
    assert cluster.submit("-H", "true") == kept["last_job"] + 1
    assert len(backups(cluster)) == (number < KEPT[-1])


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
@pytest.mark.parametrize("number", KEPT)
def test_a_backup_of_each_format_can_be_restored(cluster, store, postgres, number, kind):
    kept = formats.load(number, store)
    cluster.run("sluice", "backup", "backup")
    assert formats.format_of(cluster.work / "backup") == number == formats.format_of(store)

    cluster.run("sluice", "restore", "backup", "--store",
                kind if kind == "sqlite" else postgres.url)

    expect_views(cluster.up(kept["files"]), kept)
    (replaced,) = cluster.home.glob("state/sluice.db.replaced-*[0-9]")
    assert formats.format_of(replaced) == number


def test_an_import_backs_up_before_it_upgrades(cluster, store):
    formats.load(KEPT[0], store)

    said = cluster.run("sluice", "import", "--next-job", 500, "--config", cluster.config).stderr

    (backup,) = backups(cluster)
    assert f"sluice restore '{backup}'" in said
    assert (formats.format_of(backup), formats.format_of(store)) == (KEPT[0], KEPT[-1])
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600


def test_without_room_for_a_backup_nothing_is_upgraded(cluster, store):
    if not disks.keep_mounts_private():
        skip_outside_ci("needs root, to mount a small disk")
    with disks.small_disk(store.parent, megabytes=8):
        kept = formats.load(KEPT[0], store)
        before = formats.dump(store)
        cluster.configure(kept["files"])
        with disks.full(store.parent):
            # Enough for the store's log, and so for the upgrade alone.
            filler = store.parent / "filler"
            os.truncate(filler, filler.stat().st_size - 64 * 1024)
            said = cluster.run("sluice", "up", "--config", cluster.config, code=1).stderr

        assert "cannot upgrade the store" in said and "room for a backup" in said
        assert formats.dump(store) == before and not backups(cluster)
        expect_views(cluster.up(), kept)
        cluster.close()


def test_a_controller_that_has_upgraded_still_stops_in_good_order(cluster, store):
    kept = formats.load(KEPT[0], store)
    cluster.up(kept["files"])
    wait_for(store.with_name("sluice.db-wal").exists, "the store's log")

    cluster.run("sluice", "down")

    assert [formats.format_of(path) for path in backups(cluster)] == [KEPT[0]]
    assert not store.with_name("sluice.db-wal").exists()
