"""Jobs across hosts, and the tasks that blaunch starts in them."""

import pytest

import open_mpi
from confining import holding
from harness import WAIT_FOR_GO, as_user, params, process_state, wait_for, wait_gone

SPREAD = ["-n", 4, "-R", "span[ptile=2]"]
TWO_HOSTS = [*SPREAD, "-m", "host1+1 host2"]
# The task leaves a process behind that has a session of its own and ignores polite signals.
STUBBORN_TASK = """blaunch host2 'setsid sh -c "trap \\"\\" INT TERM; echo \\$\\$ > pid
exec sleep 3600" < /dev/null > /dev/null 2>&1 &'"""


def two_hosts(cluster):
    return cluster.up({"lsb.params": params(JOB_TERMINATE_INTERVAL=1)}, hosts=2, slots=2)


def output_of(cluster, script, *words, code=0):
    return cluster.run("bsub", "-I", *(words or TWO_HOSTS), script, code=code,
                       env={"BSUB_QUIET": "1"})


def test_a_task_for_each_slot_runs_on_that_slots_host(cluster):
    first, second = cluster.listen(slots=0).enrol("n1"), cluster.enrol("n2")
    (cluster.work / "sub").mkdir()

    result = output_of(cluster, "cd sub; X=y blaunch 'echo $LSF_PM_TASKID $X $SLUICE_HOME "
                                "$(basename $PWD) $(cat $LSB_DJOB_HOSTFILE)'", *SPREAD)

    assert sorted(result.stdout.splitlines()) == [
        f"{number} y {host.home} sub n1 n1 n2 n2"
        for number, host in enumerate([first, first, second, second], 1)]


def test_hosts_input_and_exit_codes(cluster):
    two_hosts(cluster)
    (cluster.work / "hosts").write_text("\ufeffhost2 # the second\r\n\r\nhost2\r\n")

    for script, out, code in [
            ("echo in | blaunch host2 cat", "in\n", 0),
            ("echo in | blaunch -n -x host2 cat", "", 0),
            ("blaunch -u hosts echo one", "one\none\n", 0),
            ("blaunch -z 'host1 host2' 'exit $((LSF_PM_TASKID * 5 - 5))'", "", 5),
            ("blaunch -no-shell host2 echo '$HOME'", "$HOME\n", 0),
            ("blaunch -no-shell host2 no-such-program", "", 127),
            ("blaunch host2 blaunch host1 echo nested", "nested\n", 0),
            ("blaunch host2 'kill -9 $$'", "", 137)]:
        assert output_of(cluster, script, code=code).stdout == out, script


def test_tasks_run_only_inside_a_job_and_on_its_hosts(cluster):
    two_hosts(cluster)

    assert "only inside a job" in cluster.run("blaunch", "host1", "true", code=255).stderr
    refused = output_of(cluster, "blaunch host2 touch ran", "-m", "host1", code=255)

    assert "only on the job's own hosts" in refused.stderr
    assert not (cluster.work / "ran").exists()


def test_another_user_cannot_start_tasks_in_a_job(site):
    job = two_hosts(site).hold_slots(*TWO_HOSTS, **as_user("daemon"))
    site.wait_states({job: "RUN"})

    for name in ["nobody", "root"]:
        refused = site.run("blaunch", "-z", "host2", "true", env={"LSB_JOBID": str(job)}, code=255,
                           **as_user(name))
        assert "permission denied" in refused.stderr
    assert site.out("blaunch", "-z", "host2", "id -un", env={"LSB_JOBID": str(job)},
                    **as_user("daemon")) == "daemon\n"


def test_a_tasks_processor_time_is_the_jobs(cluster):
    burn = "import time\nwhile time.process_time() < 1: pass\n"
    (cluster.work / "burn.py").write_text(burn)

    job = two_hosts(cluster).submit(*TWO_HOSTS, "blaunch host2 python3 burn.py")

    assert cluster.finish(job) == "DONE"
    assert float(cluster.field(job, "cpu_used").split()[0]) >= 1


def test_tasks_are_suspended_resumed_signalled_and_killed_with_the_job(cluster):
    task = "trap \"echo got >> signals\" USR1; echo $$ > pid; while :; do sleep 0.02; done"
    job = two_hosts(cluster).submit(*TWO_HOSTS, f"trap '' USR1; blaunch host2 '{task}'")
    pid = int(cluster.wait_file("pid"))

    cluster.run("bstop", job)
    wait_for(lambda: process_state(pid) in "TD", "the task to stop")
    cluster.crash_and_restart()
    cluster.run("bresume", job)
    cluster.run("bkill", "-s", "USR1", job)
    cluster.wait_file("signals")
    cluster.run("bkill", job)

    assert cluster.finish(job) == "EXIT"
    wait_gone(pid)
    assert cluster.wait_file("signals") == "got\n"


def test_what_a_task_leaves_behind_ends_with_the_job(cluster):
    job = two_hosts(cluster).submit(*TWO_HOSTS, input=f"{STUBBORN_TASK}\n{WAIT_FOR_GO}\n")
    pid = int(cluster.wait_file("pid"))

    (cluster.work / "go").touch()

    assert cluster.finish(job) == "DONE"
    wait_gone(pid)
    wait_for(lambda: not list(cluster.home.glob("spool/*/*.record")), "the records to go")


def test_a_task_over_the_memory_limit_ends_the_job(cluster):
    (cluster.work / "hog").write_text(holding(300))

    job = two_hosts(cluster).submit(*TWO_HOSTS, "-M", "200M", "blaunch host2 sh hog; sleep 3600")

    assert cluster.finish(job) == "EXIT"
    assert "TERM_MEMLIMIT" in cluster.out("bjobs", "-l", job)


@pytest.mark.parametrize("lost", ["host1", "host2"])
def test_a_job_that_loses_a_host_is_cleaned_up_on_the_others(cluster, lost):
    files = {"lsb.params": params(LOST_HOST_GRACE=1, JOB_TERMINATE_INTERVAL=1)}
    observer = cluster.listen(files, hosts=2, slots=2).enrol("login", "--login", "--admin")
    job = cluster.submit(*TWO_HOSTS, input=f"echo $$ > first\n{STUBBORN_TASK}\nexec sleep 3600\n")
    pids = {"host2": int(cluster.wait_file("pid")), "host1": int(cluster.wait_file("first"))}

    cluster.crash(f"node-{lost}")

    assert observer.finish(job) == "EXIT"
    away = pids.pop(lost)
    wait_gone(*pids.values())
    assert process_state(away)
    cluster.run("sluice", "up")
    wait_gone(away)


def test_a_rerunnable_job_starts_again_when_its_second_host_reboots(cluster):
    job = two_hosts(cluster).submit(*TWO_HOSTS, "-r", f"echo run >> runs; {WAIT_FOR_GO}")
    cluster.wait_file("runs")

    cluster.crash("node-host2")
    (cluster.home / "spool/host2/created").unlink()
    cluster.run("sluice", "up")

    cluster.wait_file("runs", "run\nrun")
    (cluster.work / "go").touch()
    assert cluster.finish(job) == "DONE"


def test_open_mpi_runs_over_two_hosts(cluster):
    mca = " ".join(f"--mca {name} {value}" for name, value in open_mpi.prepare(cluster).items())
    first, second = cluster.listen(slots=0).enrol("n1"), cluster.enrol("n2")

    result = output_of(
        cluster, "mpirun --allow-run-as-root --hostfile $LSB_DJOB_HOSTFILE -np $LSB_DJOB_NUMPROC "
                 f"--bind-to none --mca plm_rsh_agent blaunch {mca} ./reduce", *SPREAD)

    assert sorted(result.stdout.splitlines()) == [
        f"rank {rank} has 6 in {host.home}"
        for rank, host in enumerate([first, first, second, second])]
