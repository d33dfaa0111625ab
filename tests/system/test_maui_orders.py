"""Maui's commands that change priorities, holds and reservations, and diagnose."""

import re
import time

from harness import as_user, wait_for
from maui import EACH_SECOND, failure, idle, moment, sections, up
from torque import FOREVER, qsub


def maui(cluster, text, **options):
    return up(cluster, text, files=EACH_SECOND, **options)


def priorities(cluster):
    rows = [line.split() for line in cluster.out("showq", "-i").splitlines()[2:-2]]
    return {int(row[0].rstrip("*")): int(row[1]) for row in rows}


def test_diagnose_shows_the_weighted_sum_and_jobs_start_in_that_order(site):
    maui(site, """USERWEIGHT 2
        GROUPWEIGHT 1
        USERCFG[sys] PRIORITY=1000
        GROUPCFG[sys] PRIORITY=100
        GROUPCFG[daemon] PRIORITY=100
        GROUPCFG[bin] PRIORITY=1000
        """, slots=1).run("badmin", "hclose")
    assert site.out("diagnose", "-p").endswith("\n\nno idle jobs in queue\n")
    jobs = [qsub(site, **as_user(user)) for user in ["daemon", "bin", "sys"]]

    assert site.out("diagnose", "-p") == """\
diagnosing job priority information (partition: ALL)

Job                    PRIORITY*   Cred( User:Group)  Serv(QTime)
             Weights   --------       1(    2:    1)     1(    1)

3                          2100   100.0(1000.:100.0)   0.0(  0.0)
2                          1000   100.0(  0.0:1000.)   0.0(  0.0)
1                           100   100.0(  0.0:100.0)   0.0(  0.0)

Percent Contribution   --------   100.0( 62.5: 37.5)   0.0(  0.0)

* indicates system prio set on job

"""
    assert idle(site) == site.order_of_starts(jobs) == [3, 2, 1]


def test_a_job_over_a_limit_is_blocked_and_still_idle(site):
    maui(site, "USERCFG[bin] MAXJOB=1 MAXPROC=64 PRIORITY=1000\n")
    for _ in range(2):
        qsub(site, **as_user("bin"))
    violation = "job 2 violates active HARD MAXJOB limit of 1 for user bin  (R: 1, U: 1)"

    assert sections(site) == [{"1": "Running"}, {}, {"2": "Idle"}]
    assert f"cannot select job 2 for partition DEFAULT ({violation}\n)\n" in site.out("checkjob", 2)
    assert violation in site.out("diagnose", "-q", "2.sluice")
    assert "no procs available" in site.out("showbf", "-u", "bin")
    assert "  3 procs available" in site.out("showbf", "-u", "daemon")
    assert site.out("diagnose", "-u", "bin").splitlines()[-1].split() == [
        "bin", "1000", "-------", "1", "1", "0", "1", "MAXJOB=1", "MAXPROC=64"]
    assert "\nbatch " in site.out("diagnose", "-c")


def test_idle_limits_block_the_excess_and_admin3_may_look(site):
    maui(site, "USERCFG[DEFAULT] MAXIJOB=1\nADMIN3 sys\n").run("badmin", "hclose")
    for _ in range(2):
        qsub(site, **as_user("bin"))

    assert sections(site) == [{}, {"1": "Idle"}, {"2": "Idle"}]
    assert "job 2 violates idle HARD MAXIJOB limit of 1 for user bin  (R: 1, U: 1)" in site.out(
        "showq", "-b")
    site.run("diagnose", "-p", **as_user("sys"))
    assert "not authorized" in failure(site, "diagnose", "-p", **as_user("daemon"))
    assert "not authorized" in failure(site, "setspri", 1, 1, **as_user("sys"))


def test_diagnose_shows_use_against_targets(site):
    maui(site, "FSPOLICY DEDICATEDPS\nFSDEPTH 7\nFSINTERVAL 90:00:00:00\nFSDECAY 0.8\n"
         "USERCFG[bin] FSTARGET=25\nUSERCFG[sys] FSTARGET=10-\n")
    site.finish(qsub(site, script="true\n", **as_user("bin")))

    assert site.out("diagnose", "-f", "user") == """\
FairShare Information

Depth: 7 intervals   Interval Length: 90:00:00:00   Decay Rate: 0.80

FS Policy: DEDICATEDPS
System FS Settings:  Target Usage: 0.00    Flags: 0

FSInterval        %     Target       0
FSWeight       ------- -------  1.0000
TotalUsage      100.00 -------     0.0

USER
-------------
bin*            100.00  25.00   100.00
sys               0.00  10.00- -------
"""
    site.crash_and_restart()
    assert "\nGROUP\n-------------\nbin             100.00 -------" in site.out("diagnose", "-f")


def test_setspri_takes_its_ranges_and_changes_the_order(site):
    maui(site, "", slots=1).run("badmin", "hclose")
    jobs = [qsub(site, **as_user("bin")) for _ in range(4)]

    assert site.out("setspri", 1, 4) == "\n\njob system priority adjusted\n"
    site.run("setspri", "-r", 1000000000, 3)
    site.run("setspri", "-r", -1000000000, 1)
    site.run("setspri", 1000, 2)

    assert priorities(site) == {2: 1000001000, 4: 1000000001, 3: 1000000001, 1: -999999999}
    assert re.search(r"\n4 +0\* ", site.out("diagnose", "-p"))
    for words in [1001], [-1], ["x"]:
        assert failure(site, "setspri", *words, 1) == (
            "ERROR:  system priority must be in the range 0 - 1000")
    for number in 1000000001, -1000000001:
        assert "-1000000000 - 1000000000" in failure(site, "setspri", "-r", number, 1)
    assert "not authorized" in failure(site, "setspri", 5, 1, **as_user("bin"))
    site.run("setspri", 0, 2)
    assert idle(site) == site.order_of_starts(jobs) == [4, 3, 2, 1]


def test_qhold_restarts_the_queue_time_and_sethold_keeps_it(site):
    maui(site, "XFACTORWEIGHT 120000\n", slots=1).run("badmin", "hclose")
    jobs = [qsub(site, "-l", "walltime=120", **as_user("bin")) for _ in range(3)]
    wait_for(lambda: priorities(site)[3] > 121500, "their priorities to grow")

    site.run("qhold", 1)
    site.run("sethold", "-b", 2)
    assert sections(site)[2] == {"1": "Hold", "2": "BatchHold"}
    assert site.out("releasehold", "-a", "[12]") == "\n\njob holds adjusted\n"
    assert sections(site)[2] == {"1": "Hold"}
    site.run("qrls", 1)

    assert idle(site) == site.order_of_starts(jobs) == [2, 3, 1]


def test_owners_set_only_user_holds_and_cancel_only_their_own(site):
    site.up().run("badmin", "hclose")
    for user in "bin", "bin", "daemon":
        qsub(site, **as_user(user))

    site.run("sethold", "-u", ".*", **as_user("bin"))
    site.run("sethold", "-s", 2)

    assert sections(site)[1:] == [{"3": "Idle"}, {"1": "UserHold", "2": "SystemHold"}]
    assert "not authorized" in failure(site, "releasehold", 2, **as_user("bin"))
    assert "no regular expression" in failure(site, "sethold", "(")
    assert failure(site, "sethold", "9.*") == "ERROR:  cannot locate job '9.*'"
    assert "not authorized" in failure(site, "canceljob", 3, **as_user("bin"))
    assert site.out("canceljob", 1, 9, 2, code=1, **as_user("bin")) == (
        "\n\njob '1' cancelled\nERROR:  cannot locate job '9'\njob '2' cancelled\n\n")
    assert site.states(1, 2, 3) == ["EXIT", "EXIT", "PEND"]


def test_msub_setqos_and_runjob(site):
    maui(site, "QOSWEIGHT 1\nQOSCFG[hi] PRIORITY=500\nUSERCFG[bin] QLIST=hi\n", slots=1)

    assert [site.out("msub", input=FOREVER, **as_user("bin")) for _ in range(2)] == ["1\n", "2\n"]
    assert site.out("setqos", "hi", 2) == "\n\njob QOS adjusted\n"
    assert priorities(site) == {2: 500}
    assert "no such QOS" in failure(site, "setqos", "none", 2)
    assert site.out("runjob", "-n", "host1", 2) == "\n\njob '2' started\n"
    assert site.states(1, 2) == ["RUN", "RUN"]


def test_any_one_access_list_admits_a_job_and_it_outlives_the_reservation(site):
    site.up(hosts=2).run("badmin", "hclose", "host1")

    assert site.out("setres", "-u", "bin", "-g", "sys", "-a", "physics", "host2") == (
        "reservation created\n\n\nreservation 'bin.0' created on 1 node (4 tasks)\nhost2:4\n\n")
    site.crash_and_restart()
    site.wait_hosts(host2="ok")
    jobs = [qsub(site, **as_user(user)) for user in ["daemon", "bin", "sys"]]
    jobs.append(qsub(site, "-A", "physics", **as_user("daemon")))

    site.wait_states(dict(zip(jobs, ["PEND", "RUN", "RUN", "RUN"])))
    assert re.search(r"\nbin\.0 +User - +\S+    INFINITY    INFINITY    1/4 ", site.out("showres"))
    assert "not authorized" in failure(site, "releaseres", "bin.0", **as_user("bin"))
    assert site.out("releaseres", "bin.0") == "\n\nreleased User reservation 'bin.0'\n\n"
    site.wait_states(dict.fromkeys(jobs, "RUN"))
    assert failure(site, "releaseres", "bin.0") == "ERROR:  cannot locate reservation 'bin.0'"


def test_maintenance_keeps_out_the_jobs_that_would_reach_it(cluster):
    cluster.up(hosts=2).run("setres", "-s", "+1:00:00", "-d", "2:00:00", "-n", "work", "ALL")
    begins = moment(cluster.out("showres", "work.0"))

    long, short = (qsub(cluster, "-l", f"walltime={minutes}:00") for minutes in [61, 50])

    assert cluster.states(long, short) == ["PEND", "RUN"]
    assert moment(cluster.out("showstart", long)) == begins + 7200
    assert re.search(r"\n  7 procs available for      00:59:\d\d\n\n", cluster.out("showbf"))
    assert "0 slots" in failure(cluster, "setres", "-s", "+2:00:00", "TASKS==1")
    later = time.strftime("%H:%M_%m/%d/%y", time.localtime(begins + 86400))
    made = cluster.out("setres", "-s", later, "TASKS==5")
    assert "'SYSTEM.0' created on 2 nodes (5 tasks)" in made
    assert failure(cluster, "setres", "n9") == "ERROR:  no nodes match 'n9'"
    for words in ["-s", "24:00"], ["-s", "1_2/30"], ["-d", "x"], ["-d", 1, "-e", "+1"]:
        assert "usage: setres" in cluster.run("setres", *words, "ALL", code=1).stderr
