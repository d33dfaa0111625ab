"""Soft limits, use and access lists in maui.cfg, and the rules of single nodes."""

import re

import pytest

from harness import ME, as_user, wait_for
from maui import BIN, DAEMON, EACH_SECOND, closed, hosts_of, priority, up
from sensing import elim_conf
from torque import qsub, qsub_refusal

AGEING = "XFACTORWEIGHT 1000\nXFMINWCLIMIT 1\nQUEUETIMEWEIGHT 0\n"  # Gives 1000, and 10 a second.
URGENT = "USERCFG[bin] JOBFLAGS=PREEMPTOR PRIORITY=1000\n"


def running(cluster, *words, **options):
    job = qsub(cluster, *words, **options)
    cluster.wait_states({job: "RUN"})
    return job


def test_spviolationweight_counts_above_a_soft_limit(site):
    up(site, "SPVIOLATIONWEIGHT 70\nQUEUETIMEWEIGHT 0\nUSERWEIGHT 0\nUSERCFG[DEFAULT] MAXJOB=1,3",
       slots=1, files=EACH_SECOND)
    running(site, **BIN)
    above, within = qsub(site, **BIN), qsub(site, **DAEMON)

    wait_for(lambda: (priority(site, above), priority(site, within)) == (70, 1), "a tick")
    assert re.search(r"Serv\(SPVio\)\n.*1\(   70\)\n\n2 +70 +100.0\( 70.0\)\n",
                     site.out("diagnose", "-p"))


@pytest.mark.parametrize("weight, states", [("USAGEEXECUTIONTIMEWEIGHT -1", "PEND RUN"),
                                            ("USAGEREMAININGWEIGHT 1", "PEND RUN"),
                                            ("USAGEPERCENTWEIGHT 1000", "RUN PEND")])
def test_usage_orders_victims(site, weight, states):
    up(site, f"{URGENT}USERCFG[DEFAULT] JOBFLAGS=PREEMPTEE\nQUEUETIMEWEIGHT 0\n{weight}", slots=2)
    jobs = [running(site, "-l", f"walltime={seconds}") for seconds in (1000, 90000)]

    running(site, **BIN)

    site.wait_states(dict(zip(jobs, states.split())))


def test_fullpolicy_counts_no_time_behind_a_limit_or_sethold(site):
    closed(site, f"{AGEING}JOBPRIOACCRUALPOLICY FULLPOLICY\nUSERCFG[bin] MAXPROC=1",
           files=EACH_SECOND).run("badmin", "hopen")
    running(site, **BIN)
    limited, held, free = (qsub(site, "-l", "walltime=100", **user) for user in (BIN, {}, {}))
    site.run("sethold", "-b", held)
    wait_for(lambda: priority(site, free) >= 1030, "priority to accrue")

    site.run("releasehold", "-a", held)

    assert priority(site, limited) == 1000
    assert priority(site, held) <= priority(site, free) - 20


def test_a_negative_priority_waits_until_it_has_risen(site):
    up(site, f"{AGEING}REJECTNEGPRIOJOBS TRUE\nUSERCFG[bin] PRIORITY=-1015\n"
             "USERCFG[daemon] PRIORITY=-900000", files=EACH_SECOND)
    rising, low = (qsub(site, "-l", "walltime=100", **user) for user in (BIN, DAEMON))

    site.wait_states({rising: "RUN", low: "PEND"})
    assert site.why(low) == {"negative-priority": "its priority is below 0"}
    site.run("setspri", 1, low)
    site.wait_states({low: "RUN"})


def test_utilizedps_counts_cpu_time_and_not_cores(site):
    up(site, "FSPOLICY UTILIZEDPS\nFSUSERWEIGHT 1\nUSERCFG[DEFAULT] FSTARGET=50\n"
             "ENABLENEGJOBPRIORITY TRUE\nQUEUETIMEWEIGHT 0", files=EACH_SECOND)
    running(site, "-l", "nodes=1:ppn=3", **DAEMON)
    site.finish(qsub(site, script="ulimit -t 1; sh -c 'while :; do :; done'; true\n", **BIN))
    busy, idle = (qsub(site, "-l", "nodes=1:ppn=4", **user) for user in (BIN, DAEMON))

    wait_for(lambda: priority(site, busy) < -25 and priority(site, idle) > 25, "use to count")
    assert "FS Policy: UTILIZEDPS" in site.out("diagnose", "-f")


@pytest.mark.parametrize("policy, state", [("REQUEUE", "PEND"), ("SUSPEND", "SSUSP")])
def test_preemptspv_gives_up_only_the_excess(site, policy, state):
    up(site, f"PREEMPTPOLICY {policy}\nUSERCFG[DEFAULT] JOBFLAGS=PREEMPTOR:PREEMPTSPV MAXPROC=3,4\n"
             "QUEUETIMEWEIGHT 0\nRESERVATIONPOLICY NEVER")
    jobs = [running(site) for _ in range(4)]
    wide = qsub(site, "-l", "nodes=1:ppn=2", **BIN)
    assert site.states(*jobs, wide) == ["RUN"] * 4 + ["PEND"]

    narrow = running(site, **DAEMON)

    site.wait_states(dict(zip(jobs + [wide], ["RUN"] * 3 + [state, "PEND"])))
    assert "its being within its soft limits" in site.why(wide)["spared"]
    site.run("qdel", wide, narrow)
    site.wait_states(dict.fromkeys(jobs, "RUN"))


def test_singleuser_shares_a_node_only_among_one_users_jobs(site):
    up(site, "NODEACCESSPOLICY SINGLEUSER\nRESERVATIONPOLICY NEVER")
    first = running(site, **BIN)
    other = qsub(site, **DAEMON)
    second = running(site, **BIN)

    assert "takes one user at a time" in site.why(other)["host-other-user"]
    site.run("qdel", first, second)
    site.wait_states({other: "RUN"})


def test_singleuser_keeps_a_reserved_node_for_its_next_user(site):
    up(site, "NODEACCESSPOLICY SINGLEUSER")
    first = running(site, "-l", "walltime=1000", **BIN)
    other = qsub(site, "-l", "walltime=1000", **DAEMON)
    long, short = (qsub(site, "-l", f"walltime={seconds}", **BIN) for seconds in (1500, 500))

    site.wait_states({other: "PEND", long: "PEND", short: "RUN"})
    site.run("qdel", first, short)
    site.wait_states({other: "RUN", long: "PEND"})


def test_singleuser_preempts_the_whole_node(site):
    up(site, f"NODEACCESSPOLICY SINGLEUSER\nPREEMPTPOLICY SUSPEND\n{URGENT}"
             "USERCFG[DEFAULT] JOBFLAGS=PREEMPTEE")
    jobs = [running(site), running(site)]

    urgent = running(site, **BIN)

    site.wait_states(dict.fromkeys(jobs, "SSUSP"))
    assert "host-other-user" in site.why(jobs[0])
    site.run("qdel", urgent)
    site.wait_states(dict.fromkeys(jobs, "RUN"))


def test_alist_bounds_the_accounts(site):
    closed(site, "USERCFG[bin] ALIST=a ADEF=b\nGROUPCFG[bin] ALIST=c")
    jobs = [qsub(site, *words, **BIN) for words in ([], ["-A", "a"], ["-A", "c"])]
    jobs.append(qsub(site, "-A", "d", **DAEMON))

    assert "account d is in no ALIST" in qsub_refusal(site, 159, "-A", "d", **BIN)
    assert "no ALIST" in site.run("qalter", "-A", "d", jobs[0], code=159, **BIN).stderr
    assert "no ALIST" in site.run("bsub", "-P", "d", "true", code=255, **BIN).stderr
    site.run("bmod", "-P", "d", jobs[1], code=255, **BIN)
    assert [site.field(job, "proj") for job in jobs] == list("bacd")


def test_admin2_may_delete_any_job_and_change_no_queue(site):
    job = qsub(up(site, "ADMIN2 bin"), **DAEMON)

    site.run("qdel", job, code=159, **as_user("sys"))
    site.run("qdel", job, **BIN)
    assert site.run("qmgr", "-c", "create queue other", code=None, **BIN).returncode


def test_gres_is_counted(cluster):
    up(cluster, "NODECFG[host2] GRES=tape:2", hosts=2)
    jobs = [qsub(cluster, "-l", "gres=tape") for _ in range(3)]

    assert [hosts_of(cluster, job) for job in jobs[:2]] == ["host2", "host2"]
    assert "tape" in cluster.why(jobs[2])["shortage"]


def test_pdef_holds_unless_a_job_names_a_partition(cluster):
    up(cluster, f"NODECFG[host2] PARTITION=a\nNODECFG[host3] PARTITION=b\nUSERCFG[{ME}] PDEF=a",
       hosts=3)
    jobs = [qsub(cluster), qsub(cluster), qsub(cluster, "-l", "partition=b")]

    assert [hosts_of(cluster, job) for job in jobs] == ["host2", "host2", "host3"]


def with_one_busy_node(cluster, text):
    """Returns the node whose load is 50, and the one whose load is 0."""
    conf = elim_conf(cluster, "mkdir busy && echo 1 r1m 50 || echo 1 r1m 0; exec sleep 3600")
    up(cluster, text, hosts=2, files={"lsf.conf": conf})

    def by_load():
        listing = cluster.out("lsload", "-I", "r1m")
        found = [re.search(rf"(\w+) +\w+ +\*?{load}\.0\n", listing) for load in (50, 0)]
        return all(found) and [each[1] for each in found]

    return wait_for(by_load, "both to report")


def test_cpuload_fills_the_idle_node_first(cluster):
    _, idle = with_one_busy_node(cluster, "NODEALLOCATIONPOLICY CPULOAD")

    assert [hosts_of(cluster, qsub(cluster)) for _ in range(3)] == [idle] * 3


def test_maxload_closes_a_busy_node(cluster):
    busy, idle = with_one_busy_node(cluster, "NODECFG[DEFAULT] MAXLOAD=49")
    first, second = (qsub(cluster, "-l", "nodes=1:ppn=4") for _ in range(2))

    assert hosts_of(cluster, first) == ":".join([idle] * 4)
    assert cluster.why(second)["load"] == f"r1m is 50 on {busy}, and no job starts past 49"


def test_keys_are_listed(cluster):
    listed = cluster.check("--keys")["settings"]
    keys = {each["key"]: (each["status"], each["message"]) for each in listed
            if each["file"] == "maui.cfg"}

    assert keys["RESERVATIONPOLICY"] == (
        "enforced", "A parameter; it takes CURRENTHIGHEST, HIGHEST, NEVER.")
    assert keys["OMAXJOB"] == ("enforced", "In QOSCFG.")
    assert [keys[key][0] for key in ("LOGFILE", "BACKFILLDEPTH")] == ["no-effect", "unsupported"]
