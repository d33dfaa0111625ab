"""What maui.cfg makes the scheduler do."""

import json
from datetime import date, timedelta

import pytest

from harness import ME, queue, wait_for
from maui import BIN, DAEMON, EACH_SECOND, closed, hosts_of, priority, up
from torque import BATCH, MY_GROUP, made_queue, qsub, qsub_refusal


def test_a_users_limits_and_priority(site):
    up(site, "USERCFG[bin] MAXJOB=3 MAXPROC=64 PRIORITY=1000", slots=100)
    wide, too_wide, *small = [qsub(site, "-l", f"nodes=1:ppn={n}", **BIN) for n in (62, 3, 1, 1)]
    fourth, other = site.hold_slots(**BIN), qsub(site, "-l", "nodes=1:ppn=30", **DAEMON)

    site.wait_states({wide: "RUN", too_wide: "PEND", small[0]: "RUN", small[1]: "RUN",
                      fourth: "PEND", other: "RUN"})
    assert site.why(fourth) == {
        "limit": "needs 1 job; MAXJOB of USERCFG[bin] allows 3 jobs, and has 0 jobs left"}
    assert priority(site, fourth) == 1000

    site.reconfigure({"maui.cfg": "USERWEIGHT 0\nUSERCFG[bin] MAXJOB=3 MAXPROC=64 PRIORITY=1000"})
    assert priority(site, fourth) == 1
    assert "maui.cfg: + USERWEIGHT 0" in str(site.audit("reconfig"))


def test_weights_give_one_order_across_queues(site):
    closed(site, "USERWEIGHT 2\nGROUPWEIGHT 1\nCLASSWEIGHT 1\nUSERCFG[bin] PRIORITY=300\n"
                 "GROUPCFG[bin] PRIORITY=100\nGROUPCFG[daemon] PRIORITY=1000\n"
                 "CLASSCFG[tamed] PRIORITY=20\n",
           queues=BATCH + made_queue("high", "Priority = 50")
           + made_queue("tamed", "Priority = 99"))
    jobs = [qsub(site, "-q", "tamed"), qsub(site, "-q", "high"), qsub(site, **BIN),
            qsub(site, "-q", "high", **BIN), site.hold_slots(**DAEMON)]

    assert [priority(site, job) for job in jobs] == [20, 50, 700, 750, 1000]
    assert site.order_of_starts(jobs) == jobs[::-1]


def test_qorder_overrules_the_formula(site):
    closed(site, "USERCFG[bin] PRIORITY=500")
    low, high = qsub(site), qsub(site, **BIN)

    site.run("qorder", low, high)

    assert site.order_of_starts([low, high]) == [low, high]


def test_a_hold_restarts_accrued_priority(cluster):
    closed(cluster, "XFACTORWEIGHT 1000000\nXFMINWCLIMIT 1\nQUEUETIMEWEIGHT 0",
           files=EACH_SECOND)
    held, kept = (qsub(cluster, "-l", "walltime=100") for _ in range(2))
    wait_for(lambda: priority(cluster, kept) > 1010000, "priority to accrue")

    cluster.run("qhold", held)
    cluster.run("qrls", held)

    assert priority(cluster, held) < priority(cluster, kept)
    assert cluster.order_of_starts([held, kept]) == [kept, held]


def test_default_gives_each_its_own_limit_and_binds_lsf_queues(site):
    up(site, "USERCFG[DEFAULT] MAXJOB=1\nUSERCFG[bin] MAXJOB=2", slots=8,
       files={"lsb.queues": queue("normal")})
    jobs = [site.hold_slots("-q", "normal", **user) for user in [BIN] * 3 + [DAEMON] * 2 + [{}]]

    site.wait_states(dict(zip(jobs, "RUN RUN PEND RUN PEND RUN".split())))


@pytest.mark.parametrize("setting, asked, named", [
    (f"GROUPCFG[{MY_GROUP}] MAXNODE=2", "nodes=1", f"MAXNODE of GROUPCFG[{MY_GROUP}]"),
    (f"CLASSCFG[batch] MAXPROC[USER:{ME}]=2", "nodes=1", f"MAXPROC[USER:{ME}] of CLASSCFG[batch]"),
    ("CLASSCFG[DEFAULT] MAXJOBPERUSER=2", "nodes=1", "MAXJOB[USER] of CLASSCFG[DEFAULT]"),
    (f"USERCFG[{ME}] ADEF=a\nACCOUNTCFG[a] MAXMEM=2048", "mem=1gb", "MAXMEM of ACCOUNTCFG[a]"),
    (f"USERCFG[{ME}] QDEF=q\nQOSCFG[q] MAXPE=4", "mem=2gb", "MAXPE of QOSCFG[q]"),
    (f"USERCFG[{ME}] MAXPS=400", "nodes=1:ppn=2,walltime=100", f"MAXPS of USERCFG[{ME}]"),
    ("SYSCFG MAXWC=2:59:59", "walltime=1:00:00", "MAXWC of SYSCFG"),
    (f"USERCFG[{ME}] MAXJOB=1 QDEF=q\nQOSCFG[q] OMAXJOB=2", "nodes=1", "OMAXJOB of QOSCFG[q]"),
    ("NODECFG[DEFAULT] MAXJOB=2", "nodes=1", "MAXJOB of NODECFG[DEFAULT]"),
])
def test_each_kind_of_limit_lets_two_run(cluster, setting, asked, named):
    up(cluster, setting, slots=8)
    first, second, third = (qsub(cluster, "-l", asked) for _ in range(3))

    cluster.wait_states({first: "RUN", second: "RUN", third: "PEND"})
    assert named in str(cluster.why(third))
    cluster.run("qdel", first)
    cluster.wait_states({third: "RUN"})


def test_max_group_run(site):
    up(site, "", queues=BATCH + "set queue batch max_group_run = 1\n")
    jobs = [qsub(site, **user) for user in (BIN, BIN, DAEMON)]

    site.wait_states(dict(zip(jobs, ["RUN", "PEND", "RUN"])))


def test_soft_limits_yield_to_others(site):
    up(site, "USERCFG[bin] MAXJOB=1,3 PRIORITY=100").run("badmin", "hclose")
    jobs = [qsub(site, **user) for user in [BIN] * 4 + [DAEMON] * 2]
    site.run("badmin", "hopen")

    site.wait_states(dict(zip(jobs, "RUN RUN PEND PEND RUN RUN".split())))


def test_idle_limit_blocks_the_excess_until_there_is_room(site):
    closed(site, "USERCFG[bin] MAXIJOB=1 PRIORITY=100")
    first, second = qsub(site, **BIN), qsub(site, **BIN)

    assert "MAXIJOB of USERCFG[bin]" in site.why(second)["limit"]
    site.crash_and_restart()
    assert "MAXIJOB of USERCFG[bin]" in site.why(second)["limit"]
    assert site.order_of_starts([first, second]) == [first, second]


@pytest.mark.parametrize("policy, short", [("FIRSTFIT", "RUN"), ("NONE", "PEND")])
def test_backfill_respects_the_top_job_of_any_queue(cluster, policy, short):
    up(cluster, f"BACKFILLPOLICY {policy}", queues=BATCH + made_queue("other"))
    qsub(cluster, "-l", "nodes=1:ppn=2,walltime=1000")
    wide = qsub(cluster, "-l", "nodes=1:ppn=4,walltime=1000")
    jobs = [qsub(cluster, "-q", "other", "-l", f"walltime={s}") for s in (2000, 500)]

    cluster.wait_states({wide: "PEND", jobs[0]: "PEND", jobs[1]: short})
    assert "planned" in cluster.why(wide, "prospects")
    assert "planned" not in cluster.why(jobs[0], "prospects")


def test_qos_and_walltime_follow_the_credentials(site):
    up(site, "QOSCFG[hi] PRIORITY=5\nGROUPCFG[bin] QLIST=hi QDEF=lo\n"
             "CLASSCFG[batch] DEFAULT.WCLIMIT=10:00 MAX.WCLIMIT=1:00:00")
    usual, asked = site.hold_slots(**BIN), qsub(site, "-l", "qos=hi,walltime=3600", **BIN)

    assert [site.field(job, "sla") for job in (usual, asked)] == ["lo", "hi"]
    assert site.field(usual, "runtimelimit").startswith("10.0")
    assert "is in no QLIST" in qsub_refusal(site, None, "-l", "qos=hi", **DAEMON)
    assert "MAX.WCLIMIT allows" in qsub_refusal(site, None, "-l", "walltime=3601")


NODES = {"nodes": "host1 np=4\nhost2 np=2\nhost3 np=3 fast\n"}


@pytest.mark.parametrize("text, host", [
    ("NODEALLOCATIONPOLICY MINRESOURCE", "host2"),
    ("NODEALLOCATIONPOLICY PRIORITY\nNODECFG[DEFAULT] PRIORITYF='10*PRIORITY - APROCS'\n"
     "NODECFG[host3] PRIORITY=1", "host3"),
    ("CLASSCFG[batch] HOSTLIST=^host[2]$", "host2"),
    ("CLASSCFG[batch] DEFAULT.FEATURES=fast", "host3"),
    (f"NODECFG[host2] PARTITION=small\nUSERCFG[{ME}] PLIST=small", "host2"),
    ("SRCFG[a] PERIOD=INFINITY HOSTLIST=host[13] USERLIST=bin", "host2"),
    ("SRCFG[a] HOSTLIST=host1,host3 MAXTIME=99", "host2"),
    ("SRCFG[a] HOSTLIST=host1 MAXTIME=100", "host1"),
    ("SRCFG[a] PERIOD=INFINITY TASKCOUNT=1 HOSTLIST=host1,host3", "host3"),
    ("SRCFG[a] PERIOD=INFINITY TASKCOUNT=2 RESOURCES=PROCS:2 HOSTLIST=host1", "host3"),
    ("SRCFG[a] PERIOD=INFINITY NODEFEATURES=fast\nSRCFG[b] PERIOD=WEEK HOSTLIST=host1", "host2"),
    ("NODEALLOCATIONPOLICY FASTEST\nNODECFG[host2] SPEED=9", "host2"),
    ("SRCFG[a] PERIOD=INFINITY HOSTLIST=host1 USERLIST=bin CLASSLIST=batch", "host1"),
])
def test_where_a_job_goes(cluster, text, host):
    up(cluster, text, files=NODES, hosts=3)

    assert hosts_of(cluster, qsub(cluster, "-l", "walltime=100")) == host


@pytest.mark.parametrize("days_ahead, state", [((0, 1), "PEND"), ((3, 4), "RUN")])
def test_a_reservation_stands_only_on_its_days(cluster, days_ahead, state):
    days = ",".join(f"{date.today() + timedelta(days):%a}" for days in days_ahead)
    up(cluster, f"SRCFG[course] DAYS={days} HOSTLIST=ALL USERLIST=bin")

    job = qsub(cluster, "-l", "walltime=100")

    cluster.wait_states({job: state})
    assert state == "RUN" or "course" in str(cluster.why(job))


def test_firstavailable_goes_by_the_nodes_file_and_exactnode_keeps_nodes_apart(cluster):
    up(cluster, "NODEALLOCATIONPOLICY FIRSTAVAILABLE\nJOBNODEMATCHPOLICY EXACTNODE",
       files={"nodes": "host3 np=2\nhost2 np=2\nhost1 np=4\n"}, hosts=3)

    assert hosts_of(cluster, qsub(cluster, "-l", "nodes=2")) == "host3:host2"


def test_singlejob_keeps_a_node_to_one_job(cluster):
    first, second = qsub(up(cluster, "NODEACCESSPOLICY SINGLEJOB")), cluster.hold_slots()

    cluster.wait_states({first: "RUN", second: "PEND"})


def test_fair_share_lowers_who_has_used_more(site):
    up(site, "FSPOLICY DEDICATEDPS\nFSUSERWEIGHT 10\nUSERCFG[DEFAULT] FSTARGET=50\n"
             "ENABLENEGJOBPRIORITY TRUE\nQUEUETIMEWEIGHT 0",
       slots=1, files=EACH_SECOND)
    _, used, fresh = qsub(site, **BIN), qsub(site, **BIN), qsub(site, **DAEMON)

    wait_for(lambda: (priority(site, used), priority(site, fresh)) == (-500, 500), "use to count")


def test_admin1_may_delete_any_job(site):
    job = qsub(up(site, "ADMIN1 root bin"), **DAEMON)

    site.run("qdel", job, **BIN)


@pytest.mark.parametrize("text, wait_s", [("", 0), ("USERCFG[DEFAULT] MAXJOB=1", 50)])
def test_a_replay_honours_it(cluster, text, wait_s):
    cluster.configure({"maui.cfg": text})
    trace = cluster.work / "two.swf"
    trace.write_text("; MaxProcs: 4\n" + "".join(
        f"{job} 0 0 100 1 -1 -1 1 100 -1 1 1 1 -1 -1 -1 -1 -1\n" for job in (1, 2)))

    report = cluster.out("sluice", "simulate", "--json", "--config", cluster.config, trace)

    assert [user["mean_wait_s"] for user in json.loads(report)["users"]] == [wait_s]
