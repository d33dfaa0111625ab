"""Maui's commands that show the queue and the plan."""

import re

from harness import ME, as_user, params, queue, wait_for
from maui import failure, idle, moment, sections, undated
from torque import BATCH, MY_GROUP, qmgr, qsub

HOUR = "walltime=1:00:00"
BACKFILLING = {"lsb.queues": queue("batch", BACKFILL="Y", RESERVATION_DEPTH=1),
               "lsb.params": params(DEFAULT_QUEUE="batch", JOB_TERMINATE_INTERVAL=1)}


def wide_job_waits(cluster, walltime="1:00:00"):
    """Of 8 cores 6 are held, and job 2 waits for all of them."""
    cluster.up(BACKFILLING, hosts=2)
    qsub(cluster, "-l", f"nodes=2:ppn=3,walltime={walltime}")
    qsub(cluster, "-l", "nodes=2:ppn=4,walltime=24:00:00")
    wait_for(lambda: "started" in cluster.out("checkjob", "-v", 1), "job 1 to start")


def steady(text):
    """Without the seconds that pass while a test runs."""
    text = re.sub(r"(?<!:)00:59:\d\d", " 1:00:00", undated(text))
    return re.sub(r"[ -]00:00:\d\d", " 00:00:00", text)


def test_showq_has_mauis_four_layouts(cluster):
    wide_job_waits(cluster)
    cluster.run("sethold", "-b", qsub(cluster, "-l", "nodes=1:ppn=4"))

    assert steady(cluster.out("showq")) == f"""\
ACTIVE JOBS--------------------
JOBNAME            USERNAME      STATE  PROC   REMAINING            STARTTIME

1                  {ME:>8}    Running     6     1:00:00  ###################

     1 Active Job        6 of    8 Processors Active (75.00%)
                         2 of    2 Nodes Active      (100.00%)

IDLE JOBS----------------------
JOBNAME            USERNAME      STATE  PROC     WCLIMIT            QUEUETIME

2                  {ME:>8}       Idle     8  1:00:00:00  ###################

1 Idle Job\x20

BLOCKED JOBS----------------
JOBNAME            USERNAME      STATE  PROC     WCLIMIT            QUEUETIME

3                  {ME:>8}  BatchHold     4 99:23:59:59  ###################

Total Jobs: 3   Active Jobs: 1   Idle Jobs: 1   Blocked Jobs: 1
"""
    assert undated(cluster.out("showq", "-i")).splitlines()[2:] == [
        f"{'2':>18}*{0:11}      1.0  - {ME:>9} {MY_GROUP:>8}      8  1:00:00:00     batch  "
        + "#" * 19, "", "Jobs: 1  Total Backlog:  192.00 ProcHours  (24.00 Hours)"]
    running = cluster.out("showq", "-r").splitlines()
    assert running[2].split()[:3] + running[2].split()[6:10] == [
        "1", "R", "DEF", ME, MY_GROUP, cluster.field(1, "first_host"), "6"]
    assert running[-1] == "  1 Jobs       6 of     8 Processors Active (75.00%)"
    assert re.search(rf"Reason\n\n {{17}}3 {ME:>9} .*batch.*\n$", cluster.out("showq", "-b"))
    assert sections(cluster, "-u", "nobody") == [{}, {}, {}]
    assert "cannot locate partition 'x'" in failure(cluster, "showq", "-p", "x")
    cluster.run("showq", "-r", "-i", code=1)


def test_showq_names_the_members_of_either_familys_arrays(cluster):
    qsub(cluster.up(slots=1), "-t", "0-2")
    cluster.hold_slots("-J", "a[2-6:2]")
    cluster.run("qhold", "2[4]")

    assert sections(cluster) == [
        {"1[0]": "Running"}, dict.fromkeys(["1[1]", "1[2]", "2[2]", "2[6]"], "Idle"),
        {"2[4]": "Hold"}]
    assert "checking job 1[1]\n\nState: Idle\n" in cluster.out("checkjob", "1[]")
    assert "checking job 1[0]\n\nState: Running\n" in cluster.out("checkjob", "1[0]")
    assert "\n1[0]                 Job R" in cluster.out("showres")


def test_showq_lists_a_backlog_of_several_pages_once_and_in_order(cluster):
    cluster.up({"lsf.conf": "LSB_MAX_PACK_JOBS=2000\n"}).run("badmin", "hclose")
    (cluster.work / "pack").write_text("true\n" * 16400)
    cluster.run("bsub", "-pack", "pack")
    cluster.run("setspri", 1, 9000)

    assert idle(cluster) == [9000, *range(1, 9000), *range(9001, 16401)]


def test_other_users_jobs_are_hidden_as_qstat_hides_them(site):
    qmgr(site.up(), BATCH + "set server query_other_jobs = False\n")
    qsub(site, **as_user("daemon"))
    qsub(site, "-h", **as_user("bin"))

    assert sections(site, **as_user("bin")) == [{}, {}, {"2": "Hold"}]
    assert site.out("showres", **as_user("bin")).endswith("\n0 reservations located\n")
    assert failure(site, "showstart", 1, **as_user("bin")) == "ERROR:  cannot locate job '1'"


def test_the_plan_is_shown_by_job_by_reservation_and_by_node(cluster):
    wide_job_waits(cluster)

    assert re.fullmatch(r"""job 2 requires 8 procs for 1:00:00:00
Earliest start in          1:00:00 on #+
Earliest completion in  1:0[01]:\d\d:\d\d on #+
Best Partition: DEFAULT

""", steady(cluster.out("showstart", 2)))
    start = moment(cluster.out("showstart", 2))
    # The plan counts from job 1's dispatch, which is a little before its start.
    assert 0 <= moment(cluster.out("showstart", 1)) + 3600 - start <= 10
    assert moment(cluster.out("showstart", "3@60")) == start + 24 * 3600
    assert steady(cluster.out("showres", 1)) == """\
Reservations

ReservationID       Type S       Start         End    Duration    N/P    StartTime

1                    Job R    00:00:00     1:00:00     1:00:00    2/6    ###################

1 reservation located
"""
    assert [line.split()[-10:-6] for line in cluster.out("showres", "-n").splitlines()[4:-1]] == [
        ["Job", "1", "Running", "3"], ["Job", "2", "Idle", "4"]] * 2
    node = steady(cluster.out("checknode", "host2"))
    assert "checking node host2\n\nState:   Running\nConfigured Resources: PROCS: 4  MEM: " in node
    assert "Dedicated  Resources: PROCS: 3\n" in node and "Classes:    [batch 1:4]\n" in node
    assert re.search(r"\n  Job '1'\(x3\) +00:00:00 -> +1:00:00 \(1:00:00\)\n  Job '2'\(x4\)", node)
    assert failure(cluster, "checknode", "n9") == "ERROR:  cannot locate node 'n9'"
    assert "Total Nodes: 2  (Active: 2  Idle: 0  Down: 0)" in cluster.out("diagnose", "-n")
    assert "Total Jobs: 2  Active Jobs: 1" in cluster.out("diagnose", "-j")
    assert "2 reservations located" in cluster.out("diagnose", "-r")
    assert cluster.out("diagnose", "-t").split()[-5:] == ["DEFAULT", "2", "2", "8", "6"]


def test_a_job_starts_when_showstart_said(cluster):
    wide_job_waits(cluster, "4")
    promised = moment(cluster.out("showstart", 2))

    cluster.wait_states({2: "RUN"})

    assert 0 <= moment(cluster.out("showstart", 2)) - promised <= 10


def test_what_showbf_offers_starts_at_once_and_no_more_does(cluster):
    wide_job_waits(cluster)

    assert steady(cluster.out("showbf")).splitlines()[1:] == [
        "", "  2 procs available for       1:00:00", ""]
    assert sorted(cluster.out("showbf", "-S").split()[-4:]) == ["1", "1", "host1", "host2"]
    for words in ["-d", "1:00:01"], ["-n", 3], ["-m", ">8192"], ["-f", "host9"]:
        assert cluster.out("showbf", *words).endswith("\nno procs available\n\n"), words
    assert "  1 proc available" in cluster.out("showbf", "-m", 8192, "-f", "host1")
    assert failure(cluster, "showbf", "-c", "x") == "ERROR:  cannot locate class 'x'"
    jobs = [qsub(cluster, "-l", asked) for asked in
            ["procs=3,walltime=50:00", f"procs=2,{HOUR}", "procs=2,walltime=50:00"]]
    assert cluster.states(*jobs) == ["PEND", "PEND", "RUN"]
    cluster.run("canceljob", 1, 2, *jobs)
    wait_for(lambda: "  8 procs available with no timelimit\n" in cluster.out("showbf"), "room")


def test_showstart_says_why_it_has_no_time(cluster):
    qsub(cluster.up(slots=1))

    assert failure(cluster, "showstart", qsub(cluster)).endswith("no walltime, or are suspended")
    assert "cannot determine start time" in failure(cluster, "showstart", qsub(cluster, "-h"))
    assert failure(cluster, "showstart", 9) == "ERROR:  cannot locate job '9'"
    cluster.run("showstart", "0@60", code=1)


def test_checkjob_gives_the_request_the_reservation_and_a_verdict(cluster):
    wide_job_waits(cluster)

    before, _, after = steady(cluster.out("checkjob", 2)).partition("Reservation '2' (")

    assert before == f"""

checking job 2

State: Idle
Creds:  user:{ME}  group:{MY_GROUP}  class:batch  qos:DEFAULT
WallTime: 00:00:00 of 1:00:00:00
SubmitTime: ###################
  (Time Queued  Total: 00:00:00  Eligible: 00:00:00)

Total Tasks: 8

Req[0]  TaskCount: 8  Partition: ALL
Network: [NONE]  Memory >= 0  Disk >= 0  Swap >= 0
Opsys: [NONE]  Arch: [NONE]  Features: [NONE]

IWD: [NONE]  Executable:  [NONE]
Bypass: 0  StartCount: 0
PartitionMask: [ALL]
Flags:       RESTARTABLE

"""
    assert after.splitlines()[0].endswith("  Duration: 1:00:00:00)")
    assert after.splitlines()[1:3] == [
        "PE:  8.00  StartPriority:  0",
        "job cannot run in partition DEFAULT (insufficient idle procs available: 2 < 8)"]
    assert re.search(r"Allocated Nodes:\n(\[host[12]:3\]){2}\n", cluster.out("checkjob", 1))
    assert f"{'host2':24} rejected : CPU (" in cluster.out("checkjob", "-v", 2)
    late = cluster.out("checkjob", "-v", qsub(cluster, "-l", "walltime=2:00:00"))
    assert f"{'host1':24} rejected : ReserveTime (" in late
    held = cluster.out("checkjob", "-v", qsub(cluster, "-h", "-l", "walltime=60"))
    assert "job cannot run  (job has hold in place)\n" in held
    assert f"{'host1':24} accepted : 1 tasks supported\n" in held


def test_checkjob_is_for_the_owner_and_the_environment_not_for_operators(site):
    qmgr(site.up(), BATCH + "set server operators = sys@*\nset server query_other_jobs = True\n")
    job = qsub(site, "-v", "TOKEN=se\x1bcret", **as_user("bin"))
    wait_for(lambda: "  started\n" in site.out("checkjob", "-v", job), "its start")

    own = site.out("checkjob", "-v", job, **as_user("bin"))

    assert "\n  TOKEN=se cret\n" in own and "\nUtilized Resources:  CPUTIME: " in own
    assert re.search(r"History:\n  #+  submitted from \S+\n  #+  given its nodes", undated(own))
    assert "TOKEN" not in site.out("checkjob", "-v", job, **as_user("sys"))
    for words in ["checkjob", job], ["diagnose", "-j"]:
        assert failure(site, *words, **as_user("daemon")) == (
            f"ERROR:    user 'daemon' is not authorized to execute command '{words[0]}'")
