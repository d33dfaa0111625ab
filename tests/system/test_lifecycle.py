"""sluice up, down and env."""

import os
import signal
import socket
from pathlib import Path

import pytest

from harness import WAIT_FOR_GO, process_state, queue, wait_for, wait_gone

LINGERS = f"echo $$ > pid; {WAIT_FOR_GO}"


def slots_by_host(cluster):
    rows = [line.split() for line in cluster.out("bhosts", "-w", "-noheader").splitlines()]
    return {row[0]: int(row[3]) for row in rows if row[1] != "unavail"}


def daemon_pids(cluster):
    return {path.stem: int(path.read_text()) for path in cluster.home.glob("run/*.pid")}


def test_up_needs_no_options_and_no_configuration(cluster):
    machine = socket.gethostname().split(".")[0]

    assert cluster.out("sluice", "up") == f"Sluice is up in {cluster.home}.\n"

    assert slots_by_host(cluster) == {machine: len(os.sched_getaffinity(0))}
    programs = {name: Path(f"/proc/{pid}/comm").read_text()
                for name, pid in daemon_pids(cluster).items()}
    assert programs == {"controller": "sluiced\n", f"node-{machine}": "sluice-node\n"}
    assert cluster.run("bsub", "-K", "exit 7", code=7).stdout.startswith(
        "Job <1> is submitted to default queue <normal>.")


def test_options_are_remembered_and_changed_one_at_a_time(cluster):
    cluster.up({"lsb.queues": queue("night")}, slots=3, hosts=2)
    cluster.run("sluice", "down")

    cluster.run("sluice", "up")
    assert slots_by_host(cluster) == {"host1": 3, "host2": 3}
    job = cluster.submit("-q", "night", LINGERS)
    cluster.wait_file("pid")

    cluster.run("sluice", "up", "--slots=5")
    assert slots_by_host(cluster) == {"host1": 5, "host2": 5}
    (cluster.work / "go").touch()
    assert cluster.finish(job) == "DONE"


@pytest.mark.parametrize("victim", ["controller", "node-host1", "node-host2"])
def test_up_starts_only_what_is_missing(cluster, victim):
    before = daemon_pids(cluster.up(hosts=2))
    assert daemon_pids(cluster.up(hosts=2)) == before

    # An operator does not wait for the process to go.
    cluster.run("sh", "-c", f"kill -9 {before[victim]}; exec sluice up")

    after = daemon_pids(cluster)
    assert [name for name in before if after[name] != before[name]] == [victim]
    assert all(process_state(pid) for pid in after.values())
    assert cluster.finish(cluster.submit("-m", "host2", "true")) == "DONE"


def test_several_ups_at_once_make_one_cluster(cluster):
    starters = [cluster.start("sluice", "up", "--hosts", 1) for _ in range(4)]

    assert [starter.communicate()[1] for starter in starters] == [""] * 4
    assert cluster.log().count("is serving") == 1
    assert cluster.log("node-host1").count("is serving") == 1


def test_down_leaves_jobs_running_and_their_results_arrive_later(cluster):
    daemons = daemon_pids(cluster.up(slots=1))
    job = cluster.submit("-o", "out", f"{LINGERS}; echo finished alone; exit 9")
    following = cluster.submit("true")
    process = int(cluster.wait_file("pid"))

    assert "Running jobs go on" in cluster.out("sluice", "down")

    assert daemon_pids(cluster) == {}
    wait_gone(*daemons.values())
    assert process_state(process)
    assert "sluice up" in cluster.run("bjobs", code=255).stderr
    (cluster.work / "go").touch()
    cluster.wait_file("out", "\nfinished alone\n")
    cluster.run("sluice", "up")
    assert (cluster.finish(job), cluster.field(job, "exit_code")) == ("EXIT", "9")
    assert cluster.finish(following) == "DONE"


@pytest.mark.parametrize("already_down", [False, True])
def test_down_kill_ends_running_jobs_and_keeps_waiting_ones(cluster, already_down):
    cluster.up(slots=1)
    running = cluster.submit(LINGERS)
    waiting = cluster.submit("true")
    process = int(cluster.wait_file("pid"))
    cluster.run("bstop", running)
    wait_for(lambda: process_state(process) == "T", "the job to stop")
    if already_down:
        cluster.run("sluice", "down")

    cluster.run("sluice", "down", "--kill")

    assert not process_state(process)
    cluster.run("sluice", "up")
    assert cluster.finish(running) == "EXIT"
    assert "TERM_ADMIN" in cluster.out("bjobs", "-UF", running)
    assert cluster.finish(waiting) == "DONE"


def test_leaving_out_a_host_that_has_jobs_is_pointed_out(cluster):
    cluster.up(hosts=3)
    job = cluster.submit("-m", "host3", LINGERS)
    cluster.wait_file("pid")

    warning = cluster.run("sluice", "up", "--hosts", 1).stderr

    assert "host3" in warning and "host2" not in warning
    assert sorted(daemon_pids(cluster)) == ["controller", "node-host1"]
    (cluster.work / "go").touch()
    assert cluster.run("sluice", "up", "--hosts", 3).stderr == ""
    assert cluster.finish(job) == "DONE"


def test_removing_the_home_ends_its_cluster_and_spares_the_next(cluster):
    old = list(daemon_pids(cluster.up()).values())
    cluster.submit("echo $$ $PPID > old; exec sleep 3600")
    old += cluster.wait_file("old").split()

    cluster.run("rm", "-rf", cluster.home)
    job = cluster.up().submit(f"echo kept; {LINGERS}")

    wait_gone(*old)
    (cluster.work / "go").touch()
    assert (job, cluster.finish(job)) == (1, "DONE")
    assert "kept" in (cluster.home / f"output/{os.geteuid()}/1.out").read_text()


def test_removing_the_pid_files_never_leaves_two_of_a_daemon(cluster):
    old = daemon_pids(cluster.up())
    job = cluster.submit(LINGERS)
    cluster.wait_file("pid")

    for name in old:
        (cluster.home / f"run/{name}.pid").unlink()
    cluster.run("sluice", "up")

    wait_gone(*old.values())
    (cluster.work / "go").touch()
    assert cluster.finish(job) == "DONE"


def test_a_stale_pid_file_never_names_a_stranger(cluster):
    cluster.up().crash("controller")
    bystander = cluster.start("sleep", 3600)
    try:
        (cluster.home / "run/controller.pid").write_text(f"{bystander.pid}\n")
        cluster.run("sluice", "down")
    finally:
        bystander.send_signal(signal.SIGUSR1)
        bystander.communicate()
    assert bystander.returncode == -signal.SIGUSR1


@pytest.mark.parametrize("words, complaint", [
    (["--slots", "many"], '--slots takes a whole number from 0 to'),
    (["--hosts", "0"], '--hosts takes a whole number from 1 to 1000, not "0"'),
    (["--mem", "-1"], '--mem takes a size such as 512M or 6.6G, not "-1"'),
    (["--mem"], "--mem needs a value"),
    (["--config", "nowhere"], "--config takes a folder, and nowhere is not one"),
    (["--slot", "2"], 'there is no option "--slot"'),
])
def test_a_bad_option_starts_nothing(cluster, words, complaint):
    assert complaint in cluster.run("sluice", "up", *words, code=2).stderr
    assert not cluster.home.exists()


def test_a_bad_configuration_stops_no_daemon(cluster):
    before = daemon_pids(cluster.up())
    cluster.configure({"lsb.queues": queue("night", USER="alice")})

    assert "lsb.queues:3" in cluster.run("sluice", "up", "--slots", 9, code=1).stderr

    cluster.run("sluice", "up")
    assert daemon_pids(cluster) == before
    assert slots_by_host(cluster) == {"host1": 4}


def test_a_daemon_that_cannot_start_says_why(cluster):
    cluster.up().run("sluice", "down")
    (cluster.home / "state/sluice.db").write_text("not a store\n" * 1000)

    complaint = cluster.run("sluice", "up", code=1).stderr

    assert "sluiced did not start" in complaint and "not a database" in complaint
    assert daemon_pids(cluster) == {}
    assert "sluice up" in cluster.run("bjobs", code=255).stderr


def test_env_is_all_that_a_bare_shell_needs(cluster):
    home = cluster.folder / ("a long path, with 'quotes' and $igns " * 4)
    cluster.env["SLUICE_HOME"] = str(home)
    exports = cluster.up().out("sluice", "env")

    shown = cluster.out("env", "-i", "PATH=/usr/bin:/bin", "sh", "-c",
                        f'{exports}bsub -K true; ls "$LSF_ENVDIR/lsf.conf"')

    assert shown.startswith("Job <1> is submitted")
    assert shown.endswith(f"{home}/lsf/lsf.conf\n")
    assert cluster.field(1, "stat") == "DONE"


def test_jobs_inherit_nothing_from_whoever_started_the_cluster(cluster):
    cluster.run("sh", "-c", "trap '' INT HUP; umask 077; SECRET=1 exec sluice up 7</dev/null")

    cluster.finish(cluster.submit(
        "-o", "/dev/null", "exec > seen; echo ${SECRET-unset}; umask; exec ls /proc/self/fd",
        umask=0o027))
    cluster.finish(cluster.submit("exec grep -E '^Sig(Blk|Ign)' /proc/self/status > masks"))

    assert cluster.wait_file("seen").split() == ["unset", "0027", "0", "1", "2", "3"]
    blocked, ignored = (int(mask, 16) for mask in cluster.wait_file("masks").split()[1::2])
    # The C library keeps the two signals after the first 31 for itself.
    assert (blocked, ignored & (2**31 - 1)) == (0, 0)
