"""qstat and qselect."""

import re
import time
from xml.etree import ElementTree

import pytest

from harness import as_user, queue, wait_for
from torque import BATCH, attributes, made_queue, qmgr, qsub

HEADING = ("Job ID                    Name             User            Time Use S Queue\n"
           "------------------------- ---------------- --------------- -------- - -----\n")
WIDE = (
    "\nsluice: \n" + " " * 82 + "Req'd       Req'd       Elap\n"
    "Job ID                  Username    Queue    Jobname          SessID  NDS   TSK   Memory   "
    "   Time    S   Time\n"
    "----------------------- ----------- -------- ---------------- ------ ----- ------ ---------"
    " --------- - ---------\n")
BIN = as_user("bin")


def states(cluster, *words, **options):
    rows = cluster.out("qstat", *words, **options).splitlines()[2:]
    return [(row.split()[0].removesuffix(".sluice"), row.split()[4]) for row in rows]


def started(cluster, job):
    return wait_for(lambda: attributes(cluster, job).get("session_id"), "the job to start")


@pytest.fixture
def batch(site):
    qmgr(site.up(hosts=2), BATCH)
    return site


def test_the_default_table_has_jobs_of_both_families(batch):
    assert batch.out("qstat") == batch.out("qstat", "-a") == batch.out("qstat", "-f") == ""
    assert batch.out("qstat", "-x") == "<Data></Data>\n"
    started(batch, qsub(batch, "-N", "sim.sh", **BIN))
    qsub(batch, "-h", "-N", "a-rather-long-name", "-t", "0-2")
    qsub(batch, "-a", "209901010000", "-N", "sixteen-letters!")
    batch.submit("-H", "sleep 1")

    assert batch.out("qstat") == HEADING + (
        "1.sluice                   sim.sh           bin             00:00:00 R batch          \n"
        "2[].sluice                 ...her-long-name root                   0 H batch          \n"
        "3.sluice                   sixteen-letters! root                   0 W batch          \n"
        "4.sluice                   sleep_1          root                   0 H batch          \n")
    assert " a-rather-long-name " in batch.out("qstat", "-l", "-e")
    assert attributes(batch, 4)["Resource_List.procs"] == "1"


def test_an_unknown_operand_does_not_hide_the_others(batch):
    qmgr(batch, made_queue("other"))
    qsub(batch, "-h")
    qsub(batch, "-h", "-q", "other")

    result = batch.run("qstat", "2.sluice", 9, "1@sluice", "1[]", code=153)

    assert [row.split()[0] for row in result.stdout.splitlines()[2:]] == ["2.sluice", "1.sluice"]
    assert result.stderr == ("qstat: Unknown Job Id Error 9.sluice\n"
                             "qstat: Unknown Job Id Error 1[].sluice\n")
    assert states(batch, "other@sluice", 1) == [("2", "H"), ("1", "H")]
    assert states(batch, "@sluice") == [("1", "H"), ("2", "H")]
    assert states(batch, "none", "batch", code=172) == [("1", "H")]
    assert batch.run("qstat", "1x", code=1).stderr == "qstat: illegally formed job identifier: 1x\n"
    assert "conflicting options: -f and -a" in batch.run("qstat", "-a", "-f", code=2).stderr
    batch.run("qstat", "-F", "json", code=2)


@pytest.mark.parametrize("first", [0, 1])
def test_an_array_is_one_row_in_the_state_of_its_liveliest_member(batch, first):
    one, two, three = (f"1[{first + i}]" for i in range(3))
    qsub(batch, "-h", "-N", "sweep", "-t", f"{first}-{first + 2}%2")
    batch.run("qdel", one)
    assert states(batch) == [("1[]", "H")]
    batch.run("qrls", three)
    started(batch, three)

    assert states(batch) == states(batch, "1[]") == [("1[]", "R")]
    assert states(batch, "-t") == [(one, "C"), (two, "H"), (three, "R")]
    assert states(batch, three, two, f"1[{first + 3}]", code=153) == [(three, "R"), (two, "H")]
    whole, member = attributes(batch, "1[]"), attributes(batch, two)
    assert whole["job_array_request"] == f"{first}-{first + 2}%2" and "exec_host" not in whole
    assert (member["Job_Name"], member["job_array_id"]) == (f"sweep-{first + 1}", str(first + 1))


def test_listings_go_on_across_slices(batch):
    qsub(batch, "-h", "-t", "1-1200")
    batch.run("qdel", "-t", "1-1200:2", "1[]")
    qsub(batch, "-h")

    assert states(batch) == [("1[]", "H"), ("2", "H")]
    assert states(batch, "-t", 1) == [(f"1[{i}]", "HC"[i % 2]) for i in range(1, 1201)]


def test_a_complete_job_stays_for_keep_completed(batch):
    qmgr(batch, made_queue("brief", "keep_completed = 0"))
    jobs = [qsub(batch, "-q", name, script="exit 3\n") for name in ("batch", "brief")]
    batch.wait_states(dict.fromkeys(jobs, "EXIT"))

    assert states(batch) == [("1", "C")]
    assert batch.out("qstat", "-c") == batch.out("qstat", 2, code=153) == ""
    assert attributes(batch, 1)["exit_status"] == "3"
    assert list(attributes(batch, 1))[-5:] == [
        "exit_status", "submit_args", "start_time", "start_count", "comp_time"]
    qmgr(batch, "set server keep_completed = 0\nset queue brief keep_completed = 600")
    assert states(batch) == [("2", "C")]


def test_the_wide_layout(batch):
    asked = "nodes=host1:ppn=4+host2:ppn=4,mem=1500mb,cput=90"
    pid = started(batch, qsub(batch, "-N", "sim.sh", "-l", asked, **BIN))
    qsub(batch, "-h", "-l", "walltime=3600")
    running = (f"1.sluice                bin         batch    sim.sh           {pid:>6}     2"
               "      8    1500mb  00:01:30 R  00:00:00")
    held = ("2.sluice                root        batch    STDIN               --      1      1"
            "       --   01:00:00 H       -- ")
    hosts = "   host1/0-3+host2/0-3\n"

    for words, rows in {
            "-a": f"{running}\n{held}\n", "-r": f"{running}\n", "-i": f"{held}\n",
            "-u bin": f"{running}\n", "-u daemon,root": f"{held}\n",
            "-n": f"{running}\n{hosts}{held}\n    -- \n", "-rn1": running + hosts,
            "-is": f"{held}\n   Not Running: it has a user hold; qrls releases it\n",
            "-r -G": running.replace("1500mb", "   2gb") + "\n",
            "-r -M": running.replace("1500mb", " 188mw") + "\n"}.items():
        assert batch.out("qstat", *words.split()) == WIDE + rows, words
    assert batch.out("qstat", "-R", 2).splitlines()[-1].split() == (
        "2.sluice root batch 1 1 -- 01:00:00 H -- -- -- --".split())
    assert batch.out("qstat", "-u", "daemon") == ""


def test_the_full_layout_and_xml_have_the_same_attributes(batch):
    before = int(time.time())
    name = "<a&b>"
    started(batch, qsub(batch, "-N", name, "-A", "chip", "-l", "nodes=1:ppn=2,walltime=1:00:00",
                        "-v", "LIST='a,b',ODD=x\n    job_state = C\x1b\udcff"))
    full = attributes(batch, 1)
    xml = batch.out("qstat", "-x")
    job = ElementTree.fromstring(xml).find("Job")
    host = full["Job_Owner"].partition("@")[2]

    assert list(full) == """Job_Name Job_Owner resources_used.cput resources_used.mem
        resources_used.vmem resources_used.walltime job_state queue server Account_Name Checkpoint
        ctime Error_Path exec_host Hold_Types Join_Path Keep_Files Mail_Points mtime Output_Path
        Priority qtime Rerunable Resource_List.nodect Resource_List.nodes Resource_List.walltime
        session_id Variable_List etime submit_args start_time Walltime.Remaining
        start_count""".split()
    assert full.items() >= {
        "job_state": "R", "Hold_Types": "n", "Rerunable": "True", "start_count": "1",
        "Output_Path": f"{host}:{batch.work}/{name}.o1", "Resource_List.nodes": "1:ppn=2"}.items()
    assert "LIST=a\\,b,ODD=x     job_state = C " in full["Variable_List"]
    assert 3500 < int(full["Walltime.Remaining"]) <= 3600
    assert xml.startswith('<?xml version="1.0"?>\n<Data><Job><Job_Id>1.sluice</Job_Id><Job_Name>')
    assert xml.count("\n") == 2 and job.findtext("Job_Name") == name
    assert job.findtext("Resource_List/walltime") == "01:00:00"
    assert before <= int(job.findtext("ctime")) <= time.time()
    assert full["ctime"] == time.ctime(int(job.findtext("ctime")))


def test_long_values_fold_at_a_comma_or_else_within_a_word(batch):
    qsub(batch, "-h", "-v", "LONG=" + "é" * 100, env={"HOME": "/home/" + "a" * 24})

    folded = batch.out("qstat", "-f")

    assert f"    Variable_List = PBS_O_QUEUE=batch,PBS_O_HOME=/home/{'a' * 24},\n" not in folded
    assert "    Variable_List = PBS_O_QUEUE=batch,\n\tPBS_O_HOME=" in folded
    assert max(len(line.expandtabs().encode()) for line in folded.splitlines()) <= 81
    assert folded.replace("\n\t", "") == batch.out("qstat", "-f", "-1")
    assert folded.startswith("Job Id: 1.sluice\n    Job_Name = STDIN\n") and folded.endswith("\n\n")


def test_holds_and_the_comment_say_why_a_job_waits(batch):
    started(batch, qsub(batch, "-l", "nodes=2:ppn=4"))
    waiting, dependent, held = qsub(batch), qsub(batch, "-W", "depend=afterok:1"), qsub(batch)
    batch.run("qhold", "-h", "uo", held)

    wait_for(lambda: re.match("Not Running: .*job 1 holds", attributes(batch, waiting)["comment"]),
             "the reason")
    assert [attributes(batch, job)["Hold_Types"] for job in (waiting, dependent, held)] == [
        "n", "s", "uo"]
    assert "etime" in attributes(batch, waiting) and "etime" not in attributes(batch, held)
    assert attributes(batch, dependent)["depend"].startswith("afterok:1")


def test_only_the_owner_and_managers_get_the_environment_and_the_script(batch):
    qmgr(batch, "set server operators = daemon@*")
    qsub(batch, "-h", "-v", "KEY=sesame", script="echo swordfish\n", **BIN)

    for reader, sees in [(BIN, True), ({}, True), (as_user("daemon"), False),
                         (as_user("sys"), False)]:
        for words in ["qstat", "-f", "-1"], ["qstat", "-x"], ["printjob", 1]:
            assert ("sesame" in batch.out(*words, **reader)) == sees
        assert ("swordfish" in batch.out("printjob", 1, **reader)) == sees
        assert batch.out("printjob", "-s", 1, code=0 if sees else 159, **reader) == (
            "echo swordfish\n" if sees else "")
    qmgr(batch, "set server query_other_jobs = false")
    assert batch.out("qstat", **as_user("sys")) == ""


def test_a_host_that_may_not_act_for_root_gets_none_of_its_secrets(site):
    plain = site.listen().enrol("plain", "--login")
    qsub(site, "-h", "-v", "KEY=sesame", script="echo swordfish\n")

    dump = plain.out("printjob", 1)

    assert "job_state = H" in dump and "sesame" not in dump and "swordfish" not in dump


def test_the_largest_scripts_and_environments_fit_their_slices(batch):
    variables = {f"V{i}": "x" * 100_000 for i in range(10)}
    scripts = [f"#{i}".ljust(12 * 2**20 - 1, "x") + "\n" for i in range(3)]
    jobs = [qsub(batch, "-h", "-V", script=script, env=variables) for script in scripts]

    assert batch.out("printjob", "-s", *jobs) == "".join(scripts)


def test_queues_and_the_server(site):
    qmgr(site.up({"lsb.queues": queue("lsf")}), BATCH + made_queue("in", kind="Route") + """
        set queue batch resources_max.walltime = 24:00:00
        set queue in max_running = 120, resources_max.mem = 4gb, started = false""")
    site.finish(qsub(site, script="true\n"))
    started(site, qsub(site, "-l", "nodes=1:ppn=4"))
    qsub(site, "-t", "1-2")
    qsub(site, "-h")
    site.submit("-q", "lsf", "-b", "2099:1:1:0:0", "true")
    counts = "Transit:0 Queued:2 Held:1 Waiting:0 Running:1 Exiting:0 Complete:1"

    assert site.out("qstat", "-Q", "batch", "in", "lsf") == (
        "Queue              Max    Tot   Ena   Str   Que   Run   Hld   Wat   Trn   Ext T   Cpt\n"
        "----------------   ---   ----    --    --   ---   ---   ---   ---   ---   --- -   ---\n"
        "batch                0      5   yes   yes     2     1     1     0     0     0 E     1\n"
        "in                 120      0   yes    no     0     0     0     0     0     0 R     0\n"
        "lsf                  0      1   yes   yes     0     0     0     1     0     0 E     0\n")
    assert site.out("qstat", "-B") == (
        "Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext   Com Status    \n"
        "----------------   ---   ---   ---   ---   ---   ---   ---   ---   --- ----------\n"
        "sluice               0     6     2     1     1     1     0     0     1 Active    \n")
    assert site.out("qstat", "-q", "batch", "in") == (
        "\nserver: sluice\n\n"
        "Queue            Memory CPU Time Walltime Node  Run Que Lm  State\n"
        "---------------- ------ -------- -------- ----  --- --- --  -----\n"
        "batch              --      --    24:00:00   --    1   3 --   E R\n"
        "in                  4gb    --       --      --    0   0 120   E S\n"
        "                                               ----- -----\n"
        "                                                   1     3\n")
    lines = ["queue_type = Execution", "total_jobs = 5", f"state_count = {counts}",
             "resources_max.walltime = 24:00:00", "enabled = True", "started = True",
             "resources_assigned.ncpus = 4", "resources_assigned.nodect = 1"]
    assert site.out("qstat", "-Qf1", "batch") == "\n    ".join(["Queue: batch", *lines]) + "\n\n"
    assert qmgr(site, "list queue batch").stdout == "\n\t".join(["Queue batch", *lines]) + "\n\n"
    assert site.out("qstat", "-Bf").startswith(
        "Server: sluice\n    server_state = Active\n    total_jobs = 6\n")
    assert qmgr(site, "set server scheduling = false\nlist server server_state").stdout == (
        "Server sluice\n\tserver_state = Idle\n\n")
    assert not re.search("total_jobs|state|assigned", qmgr(site, "print server").stdout)
    assert site.run("qstat", "-Q", "none", code=172).stderr == "qstat: Unknown queue none\n"


def test_qselect_combines_its_filters(batch):
    qmgr(batch, made_queue("other"))
    started(batch, qsub(batch, "-N", "sim", "-A", "chip", "-l", "walltime=60,mem=1gb", **BIN))
    qsub(batch, "-h", "-q", "other", "-p", "5", "-r", "n", "-l", "walltime=1:00:00,nodes=2")
    qsub(batch, "-a", "209901010000", "-t", "0-1", "-p", "-5", **BIN)
    members = "3[0] 3[1]"

    for words, ids in {
            "": f"1 2 {members}", "-u bin": f"1 {members}", "-u root,daemon": "2", "-u bi": "",
            "-u root@elsewhere": "", "-s RH": "1 2", "-u bin -s QW": members,
            "-q other@sluice": "2",
            "-N sim": "1", "-A chip": "1", "-h u": "2", "-h n -s R": "1", "-r n": "2", "-p 5": "2",
            "-p .lt.0": members, "-p .ge.0": "1 2", "-a .gt.209812312359": members,
            "-a .gt.209901010000": "", "-l walltime.gt.60": "2", "-l walltime.le.01:00": "1",
            "-l mem.eq.1024mb,walltime.ne.1": "1", "-l nodes=2": "2", "-l nodect.ge.2": "2",
            "-c .ne.u": ""}.items():
        assert batch.out("qselect", *words.split()) == "".join(
            f"{each}.sluice\n" for each in ids.split()), words
    for words in ["-s X", "-p .is.1", "-l walltime", "-l mem.gt.much", "-h x", "-r maybe",
                  "-a 1", "1"]:
        assert batch.out("qselect", *words.split(), code=2) == ""
    batch.run("qselect", "-q", "none", code=172)
