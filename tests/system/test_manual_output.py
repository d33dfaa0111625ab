"""What the manual shows commands to print, against what they print in such a cluster."""

import pytest

from accounts import lsf_line
from confining import need_cgroups
from harness import ME, PROJECT, queue
from manual import assert_session, assert_shown, block, example, swapped, write
from torque import qsub


@example("README.md", "$ sluice why")
def test_why_in_brief(cluster, text):
    cluster.run("sluice", "import", "--next-job", 417)
    cluster.up(mem="32G").hold_slots("-W", 60, "-R", "rusage[mem=20G]")
    cluster.wait_states({417: "RUN"})
    for _ in range(5):
        cluster.hold_slots("-R", "rusage[mem=16G]")
    assert_session(cluster, text)


@example("why.md", "$ sluice why 418")
def test_why_in_full(cluster, text):
    cluster.run("sluice", "import", "--next-job", 414)
    cluster.up({"lsb.queues": queue("normal", PRIORITY=30, HOSTS="host1 host2 host3")
                + queue("big", HOSTS="host4")}, mem="32G", hosts=4)
    cluster.run("badmin", "hclose", "host3")
    held = [cluster.hold_slots("-m", host, "-W", 60, "-R", f"rusage[mem={size}]")
            for host, size in [("host2", "24G"), ("host1", "20G")]]
    cluster.wait_states(dict.fromkeys(held, "RUN"))
    for _ in range(5):
        cluster.hold_slots("-R", "rusage[mem=16G]")
    assert_session(cluster, text)


@example("resources.md", "$ sluice why")
def test_why_of_a_numa_policy(cluster, text):
    """Two nodes of 16 cores, of which 7 and 8 are free."""
    cluster.run("sluice", "import", "--next-job", 10)
    cluster.up(env={"HWLOC_SYNTHETIC": "pack:2 [numa(memory=64GiB)] core:16 pu:1"})
    for cores in 9, 8:
        cluster.wait_states({cluster.hold_slots("-R", f"affinity[core({cores})]"): "RUN"})
    cluster.hold_slots("-R", "affinity[core(11):numa=restricted]")
    assert_session(cluster, text)


@example("cluster.md", "$ sluice audit")
def test_the_audit_log(cluster, text):
    cluster.up({"lsb.queues": queue("short", PRIORITY=30)})
    cluster.run("badmin", "hclose", "-C", "bad fan", "host1")
    cluster.reconfigure({"lsb.queues": queue("short", PRIORITY=40)})
    assert_session(cluster, text, {"ann@login1": f"{ME}@host1", "root@head": f"{ME}@host1",
                                   "head": "host1", "node7": "host1", "0.1.0": "..."})


@example("reports.md", "$ sluice status")
def test_status(cluster, text):
    cluster.up({"lsb.queues": queue("normal", PRIORITY=30) + queue("urgent", PRIORITY=90)},
               slots=8, mem="32G", hosts=3)
    cluster.run("badmin", "hclose", "-C", "new disk", "host3")
    jobs = [cluster.hold_slots("-n", 6, "-R", "span[hosts=1] rusage[mem=12G]") for _ in range(3)]
    cluster.wait_states(dict(zip(jobs, ["RUN", "RUN", "PEND"])))
    assert_session(cluster, text, {"ann": ME})


@example("reports.md", "$ sluice report")
def test_a_report(cluster, text):
    def record(job, user, waited_s, busy, gigabytes):
        line = lsf_line(job, 1600003600 + waited_s, user=user, ran=3600, cpu=7200 * busy,
                        status=32 if job % 40 == 0 else 64)
        return swapped(line, {"mem=10": f"mem={gigabytes * 1024}", " 2048 ": f" {job * 8000} "})

    write(cluster.work / "lsb.acct", "".join(
        record(job, "ann", 2 * job, 0.85, 4) if job % 3 else record(job, "bob", 15 * job, 0.45, 16)
        for job in range(1, 451)))
    cluster.run("sluice", "import", "lsb.acct")
    assert_session(cluster.up(), text)


@pytest.mark.parametrize("text, queues, code", [
    (block("configuration.md", "$ sluice check conf"),
     queue("short", NICE=0, RUNLIMIT=60, PRIORTY=40, USER="ann"), 1),
    (block("configuration.md", "$ sluice check new-conf"),
     queue("short", QJOB_LIMIT=10, UJOB_LIMIT=20), 0),
], ids=["keys", "policy"])
def test_mistakes(cluster, text, queues, code):
    write(cluster.work / text.split()[3] / "lsb.queues", queues)
    assert_session(cluster, text, code=code)


@example("confinement.md", "confinement:")
def test_the_line_about_confinement(cluster, text):
    """Which version serves for what is the machine's affair."""
    need_cgroups(cluster.up(env={"SLUICE_CGROUPS": "off"}))
    log = (cluster.home / "log/node-host1.log").read_text()
    assert_shown(f"... {swapped(text, {'cgroup v1': '...', 'cgroup v2': '...'})}", log)


@example("torque-jobs.md", "=>> PBS")
def test_a_job_that_is_killed_at_its_limit(cluster, text):
    cluster.finish(qsub(cluster.up(), "-l", "walltime=1", "-e", "err"))
    assert_shown(swapped(text, {"61": "...", "60": 1}), cluster.wait_file("err"))


@example("training-on-hosts.md", "sluice: all-reduce")
def test_a_replica_that_is_restarted(cluster, text):
    write(cluster.work / "all_reduce.py", """import os, time
if os.environ["RANK"] != "0":
    time.sleep(3600)
if not os.path.exists("failed"):
    open("failed", "w").close()
    raise SystemExit(1)
""")
    cluster.up().run("sluice", "submit", "-K", "-o", "/dev/null", "-e", "err",
                     PROJECT / "examples/training/all-reduce.yaml")
    assert_shown(text, cluster.wait_file("err"))
