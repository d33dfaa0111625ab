"""The programs of the previous format and of the present one, in one cluster."""

import os
import re
import shlex
from pathlib import Path

import pytest

import formats
from harness import BUILD, WAIT_FOR_GO, free_address, process_state, wait_for, wait_gone
from postgres import Database

PREVIOUS, PRESENT = formats.kept_formats()[-2:]
NEWER = BUILD / "bin"

both_stores = pytest.mark.parametrize("kind", ["sqlite", "postgresql"])


@pytest.fixture(scope="module")
def older():
    return formats.programs_of(PREVIOUS)


def install(cluster, programs):
    cluster.programs = programs
    cluster.env["PATH"] = f"{programs}:/usr/bin:/bin"
    return cluster


def switch(cluster, programs):
    cluster.run("sluice", "down")
    install(cluster, programs).run("sluice", "up")


def start(cluster, programs, kind, postgres, **options):
    words = ["--store", postgres.url] if kind == "postgresql" else []
    return install(cluster, programs).up(words=words, **options)


def comes_from(pid):
    return Path(os.readlink(f"/proc/{pid}/exe")).parent


def begin(cluster, name, *words, then=WAIT_FOR_GO):
    """A job that has started, its supervisor, and its shell."""
    job = cluster.submit(*words, "-o", f"{name}.out",
                         f"echo {name} >> ran; echo $PPID $$ > {name}; echo said {name}; {then}")
    supervisor, shell = map(int, cluster.wait_file(name).split())
    cluster.wait_started(job)
    return job, supervisor, shell


def ran(cluster):
    return sorted(cluster.wait_file("ran").split())


def way_back(cluster):
    """The command that the controller has logged."""
    log = cluster.log()
    (line,) = re.findall(f'from format {PREVIOUS} to {PRESENT}; to go back.* "(.*)"', log)
    return shlex.split(line)


@both_stores
def test_an_upgrade_disturbs_no_job(cluster, older, postgres, kind):
    start(cluster, older, kind, postgres, slots=4)
    lasting, supervisor, _ = begin(cluster, "lasting", then=f"{WAIT_FOR_GO}; exit 5")
    stopped, _, stopped_shell = begin(cluster, "stopped")
    doomed, _, doomed_shell = begin(cluster, "doomed")
    brief, brief_supervisor, _ = begin(
        cluster, "brief", then=WAIT_FOR_GO.replace("go", "down") + "; exit 6")
    dependent = cluster.submit("-w", f"exit({lasting}, 5)", "echo dependent >> ran")
    wide = cluster.submit("-n", 4, "echo wide >> ran")
    cluster.run("bstop", stopped)
    wait_for(lambda: process_state(stopped_shell) == "T", "the job to stop")

    cluster.run("sluice", "down")
    (cluster.work / "down").touch()
    wait_gone(brief_supervisor)
    install(cluster, NEWER).run("sluice", "up")

    assert comes_from(cluster.daemon_pid("node-host1")) == NEWER.resolve()
    assert comes_from(supervisor) == older.resolve()
    cluster.wait_states({lasting: "RUN", stopped: "USUSP", doomed: "RUN", brief: "EXIT",
                         dependent: "PEND", wide: "PEND"})
    assert process_state(stopped_shell) == "T"
    assert "said lasting" in cluster.out("bpeek", lasting)
    cluster.run("bmod", "-W", 90, lasting)
    cluster.run("bkill", doomed)
    assert cluster.finish(doomed) == "EXIT" and not process_state(doomed_shell)
    cluster.run("bresume", stopped)
    (cluster.work / "go").touch()
    cluster.wait_states({lasting: "EXIT", stopped: "DONE", dependent: "DONE", wide: "DONE"})
    assert [cluster.field(job, "exit_code") for job in (lasting, brief)] == ["5", "6"]
    assert "said lasting" in cluster.wait_file("lasting.out")
    assert ran(cluster) == ["brief", "dependent", "doomed", "lasting", "stopped", "wide"]


def test_an_older_host_works_with_a_newer_controller(cluster, older):
    install(cluster, older).listen(slots=1)
    far = cluster.enrol("far", slots=3)
    node = far.daemon_pid("node-far")
    lasting, _, _ = begin(cluster, "lasting", "-m", "far")

    switch(cluster, NEWER)

    later, supervisor, shell = begin(far, "later", "-m", "far")
    assert comes_from(cluster.daemon_pid("controller")) == NEWER.resolve()
    assert (far.daemon_pid("node-far"), comes_from(supervisor)) == (node, older.resolve())
    assert "said later" in cluster.out("bpeek", later)
    cluster.run("bstop", later)
    wait_for(lambda: process_state(shell) == "T", "the job to stop")
    cluster.run("bkill", later)
    assert far.finish(later) == "EXIT"
    spread = cluster.submit("-n", 2, "-R", "span[ptile=1]", "blaunch 'echo task >> ran'")
    assert far.finish(spread) == "DONE"

    switch(far, NEWER)

    (cluster.work / "go").touch()
    assert cluster.finish(lasting) == "DONE"
    assert ran(cluster) == ["lasting", "later", "task", "task"]


def test_an_older_host_can_join_a_newer_cluster(cluster, older):
    cluster.listen(slots=0)
    install(cluster.machine("far"), older).run(*cluster.invite("far"), "--slots", 1)

    job = cluster.submit("exit 9")

    assert (cluster.finish(job), cluster.field(job, "exit_code")) == ("EXIT", "9")


@both_stores
def test_an_older_program_refuses_a_newer_store_untouched(cluster, older, postgres, kind):
    def content():
        if kind == "sqlite":
            return (cluster.home / "state/sluice.db").read_bytes()
        tables = postgres.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return {name: postgres.sql(f"TABLE {name}") for name in tables.split()}

    held = start(cluster, NEWER, kind, postgres).submit("-H", "true")
    cluster.run("sluice", "backup", "newer")
    cluster.run("sluice", "down")
    # With ties a controller takes its store to be away, and keeps trying in the background.
    (cluster.home / "state/ties").unlink(missing_ok=True)
    before = content()

    install(cluster, older)
    for words in [["up"], ["backup", "other"], ["restore", "newer"], ["import", "--next-job", 9]]:
        said = cluster.run("sluice", *words, code=1).stderr
        assert f"a later release wrote it (format {PRESENT}" in said, words

    assert content() == before
    switch(cluster, NEWER)
    assert cluster.states(held) == ["PSUSP"]


@both_stores
def test_the_logged_command_goes_back_and_jobs_run_on(cluster, older, postgres, kind):
    start(cluster, older, kind, postgres)
    finished = cluster.submit("exit 3")
    cluster.finish(finished)
    lasting, _, _ = begin(cluster, "lasting")
    held = cluster.submit("-H", "echo held >> ran")
    switch(cluster, NEWER)
    forgotten, _, shell = begin(cluster, "forgotten")
    cluster.run("sluice", "down")

    empty = Database(postgres.server).url
    install(cluster, older).run(*(empty if "EMPTY" in word else word for word in way_back(cluster)))
    cluster.run("sluice", "up")

    assert comes_from(cluster.daemon_pid("controller")) == older.resolve()
    assert cluster.states(finished, lasting, held) == ["EXIT", "RUN", "PSUSP"]
    wait_gone(shell)
    later = cluster.submit("true")
    assert later > forgotten and cluster.finish(later) == "DONE"
    cluster.run("bresume", held)
    assert cluster.finish(held) == "DONE"

    switch(cluster, NEWER)

    (cluster.work / "go").touch()
    assert cluster.finish(lasting) == "DONE"
    assert ran(cluster) == ["forgotten", "held", "lasting"]
    assert len(list(cluster.home.glob(f"state/backup-format-{PREVIOUS}-*"))) == 2


def test_a_newer_standby_upgrades_only_once_the_older_controller_has_gone(cluster, older, postgres):
    def stored_format():
        return int(postgres.sql("SELECT version FROM sluice_format"))

    words = ["--store", postgres.url, "--config", cluster.config, "--slots", 1, "--listen"]
    install(cluster, older).run("sluice", "up", *words, free_address())
    standby = cluster.machine("second")
    standby.run("sluice", "up", "--name", "second", *words, free_address())
    standby.run("sluice", "down")

    with install(standby, NEWER).start("sluice", "up") as up:
        standby.wait_logged("cannot upgrade the store")
        last = cluster.submit("-H", "true")
        assert stored_format() == PREVIOUS and not list(standby.home.glob("state/backup-*"))
        cluster.crash("controller")
        wait_for(lambda: stored_format() == PRESENT, "the upgrade")
        up.communicate()

    assert standby.states(last) == cluster.states(last) == ["PSUSP"]
    backup = way_back(standby)[2]
    assert formats.dump(backup).count('INSERT INTO "jobs"') == 1


def test_an_upgrade_that_is_killed_changes_nothing_and_is_done_again(cluster, older, postgres):
    held = start(cluster, older, "postgresql", postgres).submit("-H", "true")
    cluster.run("sluice", "down")

    with postgres.locked("audit") as wait_held_up:
        with install(cluster, NEWER).start("sluice", "up") as up:
            wait_held_up()
            up.kill()
        cluster.crash("controller")

    assert postgres.sql("SELECT version FROM sluice_format") == str(PREVIOUS)
    (draft,) = cluster.home.glob("state/backup-*")
    cluster.run("sluice", "up")
    assert cluster.states(held) == ["PSUSP"]
    assert list(cluster.home.glob("state/backup-*")) == [Path(way_back(cluster)[2])] != [draft]
