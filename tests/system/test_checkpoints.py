"""Checkpoints, restarts and migration, through a site's echkpnt and erestart."""

import pytest

from conducting import APPLICATIONS, QUEUES, lines, outcome, placed, text
from harness import as_user, process_state, program, queue, table, wait_for

WORKS = "echo $$ > pid; exec sleep 3600"


def with_programs(cluster, files=None, conf=""):
    """Each program logs its name and arguments. A restarted job logs where it is, and ends."""
    site = cluster.folder / "site"
    log = f"echo $(basename $0) $* >> {cluster.work}/log"
    for method in ("", ".mine"):
        program(site / f"echkpnt{method}", f"{log}\necho saved > $LSB_CHKPNT_DIR/state")
        program(site / f"erestart{method}",
                f"{log}\necho 'LSB_RESTART_CMD=echo $(cat $LSB_CHKPNT_DIR/state) $LSB_RESTART "
                f"$LSB_HOSTS $MINE >> log' > $LSB_CHKPNT_DIR/.restart_cmd")
    program(site / "echkpnt.broken", "exit 5")
    return {"lsf.conf": f"LSF_SERVERDIR={site}\n{conf}", **(files or {})}


def start(cluster, *words, **options):
    (cluster.work / "pid").unlink(missing_ok=True)
    job = cluster.submit(*words, WORKS, **options)
    pid = int(cluster.wait_file("pid"))
    cluster.wait_started(job)
    return job, pid


def test_a_job_is_checkpointed_killed_and_restarted(cluster):
    cluster.up(with_programs(cluster))
    job, pid = start(cluster, "-k", "ck method=mine", "-o", "out", env={"MINE": "kept"})
    folder = cluster.work / "ck" / str(job)
    assert cluster.out("bchkpnt", job) == f"Job <{job}> is being checkpointed\n"
    wait_for((folder / "chklog").exists, "the checkpoint")
    assert (folder / "chklog").stat().st_mode & 0o077 == 0 and process_state(pid)
    cluster.run("bchkpnt", "-f", "-k", job)
    assert cluster.finish(job) == "EXIT" and "TERM_CHKPNT" in text(cluster, "out")
    assert cluster.out("brestart", "-W", 5, "ck", job) == (
        f"Job <{job + 1}> is submitted to queue <normal>.\n")
    assert cluster.finish(job + 1) == "DONE"
    assert lines(cluster, "log") == [
        f"echkpnt.mine -d {folder} {pid}", f"echkpnt.mine -f -k -d {folder} {pid}",
        f"erestart.mine {folder.with_name(str(job + 1))}", "saved Y host1 kept"]
    assert "Cannot read the checkpoint" in cluster.run("brestart", "ck", job, code=255).stderr
    (folder.with_name(str(job + 1)) / "chklog").write_text("junk")
    assert "is damaged" in cluster.run("brestart", f"ck/{job + 1}", code=255).stderr


def test_a_job_goes_on_after_a_failed_checkpoint(cluster):
    cluster.up(with_programs(cluster))
    job, pid = start(cluster, "-k", "ck method=broken")
    cluster.run("bchkpnt", "-k", job)
    wait_for(lambda: "echkpnt exited with code 5" in cluster.out("bjobs", "-UF", job), "the note")
    assert process_state(pid) and not (cluster.work / "ck" / str(job) / "chklog").exists()


def test_requests_that_cannot_be_served_are_refused(site):
    site.up(with_programs(site))
    plain, _ = start(site)
    job, _ = start(site, "-k", "ck")
    held = site.submit("-H", "-k", "ck", "true")
    for words, options, refusal in [
            (["bchkpnt", plain], {}, "Job is not checkpointable"),
            (["bmig", plain], {}, "Job is not checkpointable or rerunnable"),
            (["bchkpnt", held], {}, "Job has not started yet"),
            (["bchkpnt", 99], {}, "No matching job found"),
            (["bmig", "-m", "nowhere", job], {}, "Bad host name"),
            (["bchkpnt", job], as_user("nobody"), "User permission denied")]:
        assert refusal in site.run(*words, code=255, **options).stderr
    site.run("bchkpnt", job)
    wait_for((site.work / "ck" / str(job) / "chklog").exists, "the checkpoint")
    assert "Job not submitted" in site.run("brestart", "ck", job, code=255,
                                           **as_user("nobody")).stderr


def test_bmig_moves_a_checkpointable_or_rerunnable_job(cluster):
    cluster.up(with_programs(cluster), hosts=2)
    job, _ = start(cluster, "-k", "ck", "-m", "host1+1 host2")
    assert cluster.out("bmig", "-m", "host2", job) == f"Job <{job}> is being migrated\n"
    assert cluster.finish(job) == "DONE" and lines(cluster, "log")[-1] == "saved Y host2"
    job = cluster.submit("-r", "-m", "host1+1 host2",
                         'echo $LSB_HOSTS >> hosts; [ "$LSB_RESTART" ] || exec sleep 3600')
    wait_for(lambda: cluster.run("bmig", "-m", "host2", job, code=None).returncode == 0
             if text(cluster, "hosts") else False, "the job to be movable")
    assert cluster.finish(job) == "DONE" and lines(cluster, "hosts") == ["host1", "host2"]


def checkpointers(cluster, count):
    return [line.split()[0] for line in cluster.wait_lines("log", count)]


@pytest.mark.enforces("lsb.queues:CHKPNT", "lsf.conf:LSB_ECHKPNT_METHOD")
def test_a_queue_checkpoints_its_jobs_periodically(cluster):
    cluster.up(with_programs(cluster, placed(QUEUES, CHKPNT="ck 0.005"), "LSB_ECHKPNT_METHOD=mine"))
    cluster.hold_slots()
    assert checkpointers(cluster, 2)[:2] == ["echkpnt.mine"] * 2


def with_application(cluster, **keys):
    return cluster.up(with_programs(cluster, placed(
        APPLICATIONS, CHKPNT_DIR="ck", CHKPNT_METHOD="mine", **keys)))


@pytest.mark.enforces(*(f"lsb.applications:CHKPNT_{name}" for name in ("DIR", "METHOD", "PERIOD")))
def test_so_does_an_application(cluster):
    with_application(cluster, CHKPNT_PERIOD="0.005").hold_slots()
    assert checkpointers(cluster, 2)[:2] == ["echkpnt.mine"] * 2


@pytest.mark.enforces("lsb.applications:CHKPNT_INITPERIOD")
def test_a_first_period_alone_gives_one_checkpoint(cluster):
    with_application(cluster, CHKPNT_INITPERIOD="0.005")
    # It stays long enough after the first for a period to bring a second.
    assert outcome(cluster, "until [ -e log ]; do sleep 0.02; done; sleep 2")[0] == "DONE"
    assert checkpointers(cluster, 1) == ["echkpnt.mine"]


def test_chkpnt_comes_before_suspending_and_ending(cluster):
    cluster.up(with_programs(cluster, placed(
        QUEUES, JOB_CONTROLS="SUSPEND[CHKPNT] terminate[chkpnt]")))
    job, pid = start(cluster, "-k", "ck")
    cluster.run("bstop", job)
    wait_for(lambda: process_state(pid) in "TD", "the job to stop")
    assert len(lines(cluster, "log")) == 1
    cluster.run("bkill", job)
    assert cluster.finish(job) == "EXIT" and len(lines(cluster, "log")) == 2


@pytest.mark.parametrize("file", [
    pytest.param(file, marks=pytest.mark.enforces(f"{file}:MIG"))
    for file in (QUEUES, APPLICATIONS, "lsb.hosts")])
def test_a_job_that_the_scheduler_has_suspended_is_moved(cluster, file):
    files = placed(file, MIG=0)
    files[QUEUES] += queue("urgent", PRIORITY=90, PREEMPTION="PREEMPTIVE")
    if file == "lsb.hosts":
        files[file] = table("Host", "HOST_NAME MXJ MIG", "default ! 0")
    cluster.up(with_programs(cluster, files), hosts=3, slots=1)
    stopped, _ = start(cluster, "-r", "-m", "host3")
    cluster.run("bstop", stopped)
    job, _ = start(cluster, "-k", "ck", "-m", "host1+1 host2")
    cluster.hold_slots("-q", "urgent", "-m", "host1")
    cluster.wait_states({job: "DONE"})
    assert lines(cluster, "log")[-1] == "saved Y host2"
    assert cluster.field(stopped, "stat") == "USUSP"


def test_an_element_is_checkpointed_alone_and_restarts_with_its_index(cluster):
    cluster.up(with_programs(cluster))
    program(cluster.folder / "site" / "erestart", "true")
    (cluster.work / "data").touch()
    job = cluster.submit("-J", "a[1-3]", "-k", "ck", "-f", "data > copy",
                         '[ "$LSB_RESTART" ] || exec sleep 3600; echo $LSB_JOBINDEX > index')
    wait_for(lambda: cluster.run("bchkpnt", "-k", f"{job}[2]", code=None).returncode == 0,
             "the element to start")
    cluster.run("bwait", "-w", f"ended({job}[2])")
    assert cluster.states(job) == ["RUN", "EXIT", "RUN"]
    (cluster.work / "data").unlink()
    cluster.run("brestart", "ck/", f"{job}[2]")
    assert cluster.finish(job + 1) == "DONE" and text(cluster, "index") == "2\n"
