"""What a job's own cgroups add to polling and signals."""

import os
import signal
from pathlib import Path

import pytest

from confining import holding, need_cgroups, python
from harness import parent_of, process_state, wait_for, wait_gone

STRAYING = "echo $PPID $$ $(setsid sleep 3600 > /dev/null & echo $!) > pids; exec sleep 3600"


def cgroups_of(pid):
    """{controllers: path}"""
    lines = Path(f"/proc/{pid}/cgroup").read_text().splitlines()
    return dict(line.split(":", 2)[1:] for line in lines)


def job_folders(cluster):
    folders = [Path(line) for listing in cluster.home.glob("spool/*/*.cgroups")
               for line in listing.read_text().splitlines()]
    assert folders and all(folder.is_dir() for folder in folders)
    return folders


def stop_and_freeze(cluster, job):
    def is_frozen(state):
        return state.exists() and ("frozen 1" in state.read_text() or "FROZEN" in state.read_text())

    states = [folder / name for folder in job_folders(cluster)
              for name in ("cgroup.events", "freezer.state")]
    cluster.run("bstop", job)
    wait_for(lambda: any(map(is_frozen, states)), "the job to be frozen")


def megabytes(cluster, job):
    return float(cluster.field(job, "max_mem").removesuffix(" Mbytes"))


def test_each_job_has_cgroups_beneath_the_daemons_until_it_ends(cluster):
    need_cgroups(cluster.up(hosts=2), "freezing")
    hosts = ["host1", "host2"]
    jobs = [cluster.submit("-m", host, f"echo $$ > {host}; exec sleep 3600") for host in hosts]
    daemon = cgroups_of(cluster.daemon_pid("node-host1"))
    first, second = (cgroups_of(int(cluster.wait_file(host))) for host in hosts)
    folders = job_folders(cluster)

    own = [name for name in daemon if first[name] != daemon[name]]
    assert own
    for name in own:
        above = Path(daemon[name].removesuffix("sluice-daemons"))
        assert Path(first[name]).parent == above and first[name] != second[name]
    cluster.run("bkill", jobs[0])
    cluster.finish(jobs[0])
    assert sum(folder.exists() for folder in folders) == len(folders) / 2
    cluster.run("sluice", "down", "--kill")
    assert not any(folder.exists() for folder in folders)


def test_cgroups_can_be_switched_off(cluster):
    cluster.up(env={"SLUICE_CGROUPS": "off"}).submit("echo $$ > pid; exec sleep 3600")

    assert cgroups_of(int(cluster.wait_file("pid"))) == cgroups_of(cluster.daemon_pid("node-host1"))
    assert cluster.log("node-host1").count(
        "confinement: freezing by signals, CPU time by polling") == 1


def test_a_brief_excess_of_memory_ends_the_whole_job(cluster):
    need_cgroups(cluster.up(), "memory")
    modest = cluster.submit("-M", 100, holding(60, 0))
    greedy = cluster.submit("-M", 100, f"trap '' INT TERM; {holding(140, 0)}; sleep 3600")
    hopeless = cluster.submit("-M", "4KB", "sleep 3600")

    assert [cluster.finish(job) for job in (modest, greedy, hopeless)] == ["DONE", "EXIT", "EXIT"]
    for job in greedy, hopeless:
        assert "TERM_MEMLIMIT" in cluster.out("bjobs", "-UF", job)


def test_cached_files_count_neither_against_the_limit_nor_as_use(cluster):
    need_cgroups(cluster.up(), "memory")
    if cluster.out("stat", "-f", "-c", "%T", ".") == "tmpfs\n":
        pytest.skip("files here are memory")
    job = cluster.submit("-M", 50, "dd if=/dev/zero of=big bs=1M count=80 oflag=dsync")

    assert cluster.finish(job) == "DONE"
    assert megabytes(cluster, job) < 25


def test_use_that_no_sample_or_parent_sees_is_counted(cluster):
    need_cgroups(cluster.up(), "memory", "CPU time")
    # Nobody waits for these children, so their times reach no parent. They peak together.
    job = cluster.submit(python("""
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
(ready, is_ready), (go, may_go) = os.pipe(), os.pipe()
for _ in range(2):
    if not os.fork():
        held = b'x' * (40 << 20)
        while time.process_time() < 0.2: pass
        os.write(is_ready, b'.'); os.read(go, 1); os._exit(0)
os.read(ready, 1); os.read(ready, 1); os.write(may_go, b'..')
"""))

    assert cluster.finish(job) == "DONE"
    assert 80 <= megabytes(cluster, job) < 120
    assert float(cluster.field(job, "cpu_used").split()[0]) >= 0.4


def test_sigcont_does_not_wake_a_frozen_job_but_bresume_does(cluster):
    need_cgroups(cluster.up(), "freezing")
    job = cluster.submit(python("""
import os, signal
signal.signal(signal.SIGCONT, lambda *_: os._exit(0 if os.path.exists('resumed') else 1))
print(os.getpid(), file=open('pid', 'w'), flush=True)
signal.pause()
"""))
    process = int(cluster.wait_file("pid"))
    stop_and_freeze(cluster, job)

    os.kill(process, signal.SIGCONT)

    cluster.run("sluice", "down")
    cluster.run("sluice", "up")
    assert cluster.finish(cluster.submit("touch resumed")) == "DONE"
    assert process_state(process)
    cluster.run("bresume", job)
    assert cluster.finish(job) == "DONE"


@pytest.mark.parametrize("options, code", [([], "130"), (["-s", "KILL"], "137")])
def test_a_frozen_job_can_be_killed(cluster, options, code):
    job = need_cgroups(cluster.up(), "freezing").submit(STRAYING)
    cluster.wait_file("pids")
    stop_and_freeze(cluster, job)

    cluster.run("bkill", *options, job)

    assert (cluster.finish(job), cluster.field(job, "exit_code")) == ("EXIT", code)


@pytest.mark.parametrize("launcher_too", [False, True])
def test_nothing_outlives_a_killed_supervisor(cluster, launcher_too):
    job = need_cgroups(cluster.up(), "freezing").submit(STRAYING)
    supervisor, *processes = map(int, cluster.wait_file("pids").split())
    folders = job_folders(cluster)
    stop_and_freeze(cluster, job)
    if launcher_too:
        launcher = parent_of(supervisor)
        os.kill(launcher, signal.SIGKILL)
        wait_gone(launcher)
    else:
        cluster.run("sluice", "down")

    os.kill(supervisor, signal.SIGKILL)

    wait_for(lambda: not any(folder.exists() for folder in folders), "the cgroups to go")
    wait_gone(*processes)


def test_cgroups_that_a_job_makes_go_with_it(cluster):
    job = need_cgroups(cluster.up(), "freezing").hold_slots()
    cluster.wait_started(job)
    folders = job_folders(cluster)
    for folder in folders:
        (folder / "inner/most").mkdir(parents=True)

    cluster.run("bkill", job)

    cluster.finish(job)
    assert not any(folder.exists() for folder in folders)
