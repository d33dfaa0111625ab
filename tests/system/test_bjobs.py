"""bjobs: which jobs it lists, in which layout, and with which exit code."""

import json
import re

import pytest

from harness import ME, PATIENCE_S, as_user, params, queue, wait_for

HEADER = "JOBID   USER    STAT  QUEUE      FROM_HOST   EXEC_HOST   JOB_NAME   SUBMIT_TIME\n"
FOLD = "\n" + " " * 21


def without_times(text):
    return re.sub(r"([A-Z]\w\w )?[A-Z]\w\w [ \d]\d \d\d:\d\d(:\d\d)?", "TIME", text)


def listed(cluster, *words):
    return " ".join(cluster.out("bjobs", "-noheader", "-o", "id", *words).split())


@pytest.fixture
def busy(cluster):
    """Jobs 1 to 7: DONE, EXIT, RUN, USUSP, PEND, PSUSP, and PEND in a higher queue."""
    cluster.up({"lsb.queues": queue("normal", PRIORITY=1) + queue("urgent_and_long", PRIORITY=9)},
               slots=3)
    cluster.submit("-K", "-J", "good", "true")
    cluster.submit("-K", "-J", "bad", "-P", "chip", "exit 3", code=3)
    cluster.hold_slots("-J", "a_rather_long_name", "-n", 2)
    cluster.run("bstop", cluster.hold_slots("-J", "stopped"))
    cluster.hold_slots("-J", "waiting", "-n", 2)
    cluster.hold_slots("-J", "held", "-H")
    cluster.hold_slots("-J", "first", "-q", "urgent_and_long")
    return cluster


def test_selection_and_order(busy):
    for words, jobs in [
            ("", "3 4 7 5 6"), ("-a", "3 4 7 5 6 1 2"), ("-d", "1 2"), ("-r", "3"),
            ("-p", "7 5 6"), ("-s", "4 6"), ("-r -p", "3 7 5 6"), ("2 3", "2 3"),
            ("0", "3 4 7 5 6"), ("-u all", "3 4 7 5 6"), (f"-u{ME} -r", "3"),
            ("-q urgent_and_long", "7"), ("-m host1 -r", "3"), ("-aJ *d", "4 6 1 2"),
            ("-a -P chip", "2")]:
        assert listed(busy, *words.split()) == jobs
    assert listed(busy, "-p", "-q", "normal urgent_and_long", "-u", f"nobody {ME}") == "7 5 6"
    assert listed(busy, "-u", "nobody daemon") == ""


def test_waiting_jobs_come_in_the_order_of_their_starts(cluster):
    cluster.up({"lsb.params": params(MAX_USER_PRIORITY=100, DEFAULT_QUEUE="low"),
                "lsb.queues": queue("low", PRIORITY=1) + queue("high", PRIORITY=2)}, slots=1)
    cluster.run("badmin", "hclose")
    jobs = [cluster.hold_slots(*words.split())
            for words in ["-sp 10", "-sp 90", "-q high -sp 1", "-sp 50", "-sp 90"]]
    assert listed(cluster) == "3 2 5 4 1"
    assert cluster.order_of_starts(jobs) == [3, 2, 5, 4, 1]


def test_the_user_whose_turn_it_is_comes_first(site):
    site.up({"lsb.queues": queue("normal", FAIRSHARE="USER_SHARES[[nobody, 9] [default, 1]]")})
    site.run("badmin", "hclose")
    site.hold_slots()
    site.hold_slots(**as_user("nobody"))
    assert site.out("bjobs", "-u", "all", "-noheader", "-o", "id charged_saap") == (
        f"2 /nobody\n1 /{ME}\n")
    assert "Share group charged </nobody>" in site.out("bjobs", "-UF", 2)


def test_usage_has_a_word_in_every_column(busy):
    busy.wait_started(3)
    header, *rows = [line.split() for line in busy.out("bjobs", "-w", "-W", 2, 3, 5).splitlines()]
    assert header == HEADER.split() + (
        "PROJ_NAME CPU_USED MEM SWAP PIDS START_TIME FINISH_TIME SLOTS".split())
    moment = r"\d\d/\d\d-\d\d:\d\d:\d\d"
    used = r"000:00:\d\d\.\d\d \d+ \d+"
    for row, pattern in zip(rows, [
            f"host1 bad {moment} chip {used} - {moment} {moment} 1",
            rf"host1:host1 a_rather_long_name {moment} default {used} [\d,]+ {moment} - 2",
            f"- waiting {moment} default 000:00:00.00 0 0 - - - 0"], strict=True):
        assert re.fullmatch(pattern, " ".join(row[5:]))


def test_the_sum_counts_slots(busy):
    names, counts = (line.split() for line in busy.out("bjobs", "-sum").splitlines())
    assert dict(zip(names, map(int, counts))) == {
        "RUN": 2, "SSUSP": 0, "USUSP": 1, "UNKNOWN": 0, "PEND": 3, "FWD_PEND": 0, "PSUSP": 1}


def test_arrays_are_counted(cluster):
    cluster.up().submit("-K", "-J", "over[1-2]", "true")
    job = cluster.submit("-J", "longname[1-9:2,20]%1", "-o", "/dev/null",
                         "[ $LSB_JOBINDEX = 1 ] || exec sleep 3600")
    plain = cluster.submit("-H", "true")
    cluster.wait_states({f"{job}[3]": "RUN"})
    cluster.run("bkill", f"{job}[5]")
    cluster.run("bstop", f"{job}[20]")
    assert cluster.out("bjobs", "-A") == (
        "JOBID    ARRAY_SPEC  OWNER   NJOBS PEND DONE  RUN EXIT SSUSP USUSP PSUSP\n"
        f"2        longname {ME:>8.8}       6    2    1    1    1     0     0     1\n")
    rows = cluster.out("bjobs", "-A", "-a", "-w", "-noheader").splitlines()
    assert [row.split()[1] for row in rows] == ["longname[1-9:2,20]%1", "over[1-2]"]
    result = cluster.run("bjobs", "-A", plain)
    assert (result.stdout, result.stderr) == ("", "Job <3> is not a job array\n")


def test_levels_of_reasons(cluster):
    cluster.up(hosts=4, slots=1).run("badmin", "hclose", "host2", "host3")
    cluster.hold_slots("-m", "host1")
    job = cluster.hold_slots("-m", "host1 host2 host3")
    nowhere = cluster.hold_slots("-m", "host2")

    def reasons(*words, **options):
        return cluster.out("bjobs", "-noheader", *words, **options).splitlines()[1:]

    full, closed, unasked = ["Job slot limit reached: 1 host;",
                             "Closed by LSF administrator: 2 hosts;",
                             "Not specified in job submission: 1 host;"]
    candidates = [" Candidate host pending reasons (1 of 4 hosts):", f"   {full}"]
    assert sorted(reasons("-p0", job)) == [f" {closed}", f" {full}", f" {unasked}"]
    assert reasons("-p1", job) == [f" {full}"]
    assert reasons("-p1", nowhere) == [" There are no suitable hosts for the job;"]
    assert reasons("-p2", job) == candidates
    assert reasons("-p3", job) == candidates + [
        " Non-candidate host pending reasons (3 of 4 hosts):", f"   {closed}", f"   {unasked}"]
    assert reasons("-p", job, env={"LSB_BJOBS_PENDREASON_LEVEL": "2"}) == candidates
    cluster.run("bjobs", "-p", code=255, env={"LSB_BJOBS_PENDREASON_LEVEL": "4"})


@pytest.mark.enforces("lsf.conf:LSB_BJOBS_PENDREASON_LEVEL")
def test_the_site_chooses_the_level_of_reasons(cluster):
    cluster.up({"lsf.conf": "LSB_BJOBS_PENDREASON_LEVEL=1\n"}).run("badmin", "hclose")
    cluster.hold_slots()
    assert cluster.out("bjobs", "-p").endswith("\n There are no suitable hosts for the job;\n")


def test_what_is_left_goes_by_the_estimate_or_the_limit(cluster):
    cluster.up()
    for words, left, basis in [("-W 2:00", "(1:59|2:00)", "L"), ("-We 10", "0:(09|10)", "E"),
                               ("-W 2:00 -We 10", "0:(09|10)", "E")]:
        job = cluster.hold_slots(*words.split())
        assert re.fullmatch(f"{left} {basis}", cluster.field(job, "time_left"))
        for option, cell in [("-WL", left), ("-WP", r"\d+\.\d\d%"), ("-WF", r"\d\d:\d\d")]:
            assert re.search(f" {cell} {basis}$", cluster.out("bjobs", option, job))
    assert cluster.field(cluster.hold_slots(), "time_left") == ""
    assert re.fullmatch(r"02:00:00 00:00:\d\d 00:00:\d\d\n", cluster.out(
        "bjobs", "-hms", "-noheader", "-o", "runtimelimit run_time pend_time", 1))


def test_the_tables(busy):
    user, wide_user = f"{ME:7.7}", f"{ME:7}"
    assert without_times(busy.out("bjobs", 3, 7)) == HEADER + (
        f"3       {user} RUN   normal     host1       2*host1     *long_name TIME\n"
        f"7       {user} PEND  urgent_and host1                   first      TIME\n")
    assert without_times(busy.out("bjobs", "-w", 3, 7)) == HEADER + (
        f"3       {wide_user} RUN   normal     host1       host1:host1 a_rather_long_name TIME\n"
        f"7       {wide_user} PEND  urgent_and_long host1          -        first      TIME\n")
    assert " 2*host1 " in busy.out("bjobs", "-w", 3, env={"LSB_SHORT_HOSTLIST": "1"})


def test_reasons_stand_under_their_rows(busy):
    held = " The job was suspended by the user while pending;"
    assert busy.out("bjobs", "-p", "-noheader").splitlines()[1::2] == [
        " Job slot limit reached: 1 host;", " Not enough job slot(s): 1 host;", held]
    assert busy.out("bjobs", "-s", "-noheader").splitlines()[1::2] == [
        " The job was suspended by user;", held]


def test_chosen_columns(busy):
    for layout, job, shown in [
            ("id STAT name", 1, "JOBID STAT JOB_NAME\n1 DONE good\n"),
            ("jobid: stat:-6 exit_code", 2, "JOBID     STAT EXIT_CODE\n2         EXIT 3\n"),
            ("name:6 queue:3", 3, "JOB_NA QUE\n*_name nor\n"),
            ("exit_code slots delimiter='^'", 1, "EXIT_CODE^SLOTS\n-^1\n"),
            ('exec_host slots delimiter="\t"', 5, "EXEC_HOST\tSLOTS\n-\t-\n")]:
        assert busy.out("bjobs", "-o", layout, job) == shown
    assert busy.out("bjobs", 1, env={"LSB_BJOBS_FORMAT": "stat"}) == "STAT\nDONE\n"
    assert len({len(record) for record in busy.records("all", "-a")}) == 1


def test_json(busy):
    result = busy.run("bjobs", "-json", "-o", "jobid stat exit_code", 1, 99)
    assert result.stderr == ""
    assert result.stdout == json.dumps({"COMMAND": "bjobs", "JOBS": 2, "RECORDS": [
        {"JOBID": "1", "STAT": "DONE", "EXIT_CODE": ""},
        {"JOBID": "99", "ERROR": "Job <99> is not found"}]}, indent=2, separators=(",", ":")) + "\n"
    assert busy.records("id", "-J", "nobody") == []


def test_the_long_form(busy):
    def between_reports_of_usage():
        first, folded, last = (busy.out("bjobs", form, 2, 5, 4) for form in ("-UF", "-l", "-UF"))
        return first == last and (folded, last)

    folded, unfolded = wait_for(between_reports_of_usage, "the listing to hold still")
    assert folded.replace(FOLD, "") == unfolded
    assert {len(line) for line in re.findall(f"^(.*)(?={FOLD}.*[>;]$)", folded, re.M)} == {79}
    failed, waiting, stopped = without_times(unfolded).split("-" * 78 + "\n")
    assert re.match(
        f"\nJob <2>, Job Name <bad>, User <{ME}>, Project <chip>, Status <EXIT>, Queue <normal>, "
        "Command <exit 3>\n"
        "TIME: Submitted from host <host1>, CWD <.*/work>;\n"
        r"TIME: Started 1 Task\(s\) on Host\(s\) <host1>, Allocated 1 Slot\(s\) on Host\(s\) "
        "<host1>, Execution Home <.*>, Execution CWD <.*/work>;\n"
        r"TIME: Exited with exit code 3\. The CPU time used is \d\.\d seconds\.\n"
        r"TIME: Completed <exit>\.\n", failed)
    assert "2 Task(s);\n PENDING REASONS:\n Not enough job slot(s): 1 host;\n" in waiting
    assert " SUSPENDING REASONS:\n The job was suspended by user;\n" in stopped


def test_nothing_found(cluster):
    cluster.up()
    for words, said in [
            ("", "No unfinished job found"), ("-a", "No job found"), ("-p", "No pending job found"),
            ("-r", "No running job found"), ("-s", "No suspended job found"),
            ("-d", "No DONE/EXIT job found"), ("9", "Job <9> is not found"),
            ("-J x", "Job <x> is not found"),
            ("-q normal -m host1",
             "No unfinished job found in queue <normal> on host/group <host1>")]:
        result = cluster.run("bjobs", *words.split())
        assert (result.stdout, result.stderr) == ("", f"{said}\n")


def test_exit_codes(busy):
    for words, usual, consistent in [("", 0, 0), ("3", 0, 0), ("-J x", 0, 255), ("99", 0, 255),
                                     ("3 99", 255, 255), ("1", 0, 255)]:
        busy.run("bjobs", *words.split(), code=usual)
        busy.run("bjobs", *words.split(), code=consistent,
                 env={"LSB_BJOBS_CONSISTENT_EXIT_CODE": "Y"})


def test_bad_arguments(cluster):
    cluster.up()
    for words, said in [
            (["abc"], "abc: Illegal job ID."), (["9" * 30], "9" * 30 + ": Illegal job ID."),
            (["1[x]"], "1[x]: Bad job array index list."), (["1", "-l"], "-l: Illegal job ID."),
            (["-q", "nowhere"], "nowhere: No such queue"), (["-m", "host9"], "host9: Bad host"),
            (["-o", "id nosuch"], "<nosuch> in the format string is not a valid field name."),
            (["-o", "id:x"], "<id> in the format string has a bad width"),
            (["-json"], "-json needs -o"), (["-psum"], "-psum: This option is not supported."),
            (["-sum", "-o", "id"], "-sum cannot be used with -o or -json."),
            (["-A", "-l"], "-A cannot be used with -l."), (["-g", "a"], "a: Bad job group name."),
            (["-W", "-WL"], "-WL cannot be used with -W."), (["-hms"], "-hms needs -o"),
            (["-u", " "], "-u: This option needs a value.")]:
        result = cluster.run("bjobs", *words, code=255)
        assert result.stdout == "" and result.stderr.startswith(said)


def test_users_text_stays_text(cluster):
    text = 'a"\\%s%n$(touch x)\x1b[2J\tb\nc'
    job = cluster.up().submit("-H", "-P", text, text)
    assert cluster.records("project command", job) == [{"PROJ_NAME": text, "COMMAND": text}]
    for words in (["-w"], ["-o", "name project command"]):
        assert len(cluster.out("bjobs", *words).splitlines()) == 2
    for words in (["bjobs", "-UF"], ["bhist", "-UF"]):
        assert 'Project <a"\\%s%n$(touch x) [2J b c>' in cluster.out(*words)


def test_no_layout_cuts_a_character_in_two(cluster):
    cluster.up()
    for padding in ("", "x", "xx"):
        name = padding + "\u4f5c\u4e1a" * 40 + padding
        job = cluster.submit("-K", "-J", name, "-oo", "out", input=f": {name * 80}\n")
        for words in (["bjobs"], ["bjobs", "-o", "name:8 cmd:9 cmd"], ["bhist"], ["bhist", "-l"]):
            cluster.run(*words, job, errors="strict")
        assert f"<{name}>" in cluster.out("bjobs", "-l", job, errors="strict").replace(FOLD, "")
        assert "(... more ...)" in (cluster.work / "out").read_text(errors="strict")


def test_long_listings_side_by_side_are_each_whole(cluster):
    cluster.up({"lsf.conf": "LSB_MAX_PACK_JOBS=2000\n"})
    (cluster.work / "pack").write_text("-H true\n" * 1200)
    cluster.run("bsub", "-pack", "pack")
    clients = [cluster.start("bjobs", "-noheader", "-o", fields)
               for fields in ["id", "id pend_reason"] * 4]
    assert cluster.states(1200) == ["PSUSP"]
    for client in clients:
        rows = client.communicate(timeout=PATIENCE_S)[0].splitlines()
        assert [int(row.split()[0]) for row in rows] == list(range(1, 1201))


def test_filters_by_group_description_and_licence_project(cluster):
    cluster.up()
    for words in ["-g /a -Jd nightly", "-g /a/b -Lp lp1", "-g /ab -Jd night", ""]:
        cluster.submit("-H", *words.split(), "true")
    for words, jobs in [("-g /a", "1 2"), ("-g /a/b", "2"), ("-g /a/c", ""),
                        ("-Jd night", "3"), ("-Jd night*", "1 3"), ("-Lp lp1", "2"), ("-U r", "")]:
        assert listed(cluster, *words.split()) == jobs, words
    cluster.run("bkill", "-g", "/", 0, code=255)
    cluster.run("bkill", "-g", "/a", 0)
    assert listed(cluster) == "3 4"


def test_a_jobs_terms_are_shown(cluster):
    job = cluster.up().submit(
        "-g", "/a", "-Jd", "a test", "-Lp", "lp1", "-b", "2099:1:2:3:04", "-t", "2099:5:6:7:08",
        "-ptl", "10", "-eptl", "5", "-r", "true")
    assert cluster.out("bjobs", "-noheader", "-o", "group description licproject sstart_time "
                       "sterminate_time plimit effective_eplimit delimiter='|'", job) == (
        "/a|a test|lp1|Jan  2 03:04|May  6 07:08|600|300\n")
    assert 500 < int(cluster.field(job, "plimit_remain")) <= 600
    for command in ("bjobs", "bhist"):
        shown = cluster.out(command, "-UF", job)
        for part in ["Job Group </a>, License Project <lp1>", "Job Description <a test>\n",
                     "Re-runnable, Specified Start Time <Fri Jan  2 03:04:00 2099>, "
                     "Specified Termination Time <Wed May  6 07:08:00 2099>",
                     "\n PENDING TIME LIMIT\n 10.0 min\n",
                     "\n ELIGIBLE PENDING TIME LIMIT\n 5.0 min\n"]:
            assert part in shown


def test_a_jobs_conduct_is_shown(cluster):
    job = cluster.up().submit(
        "-H", "-c", 5, "-v", "2G", "-C", 0, "-S", 8, "-F", 512, "-p", 20, "-T", 30, "-W", 9,
        "-wa", "USR1", "-wt", 2, "-E", "before", "-Ep", "after", "-outdir", "out", "-Q", "3 4",
        "-f", "a >< b", "-B", "-k", "saved 15", "-mig", 0, "true")
    assert cluster.out("bjobs", "-noheader", "-o", "swaplimit corelimit stacklimit filelimit "
                       "processlimit warn_act warn_time pre_cmd post_cmd delimiter='|'", job) == (
        "2 G|0 K|8 M|512 K|20|USR1|2|before|after\n")
    shown = cluster.out("bjobs", "-UF", job)
    for part in ["\n CPULIMIT\n 5.0 min of host1\n", "\n THREADLIMIT\n 30\n", 'Files "a >< b"',
                 "Notify when job begins", "Requeue Exit Values <3 4>", "Checkpoint period 15 min",
                 "Migration threshold 0 min", "Pre-execute Command <before>", "Output Directory <"]:
        assert part in shown


def test_a_queues_limits_are_shown_with_it_and_with_its_started_jobs(cluster):
    cluster.up({"lsb.queues": queue("normal", CPULIMIT="10 1:00", FILELIMIT=2048, SWAPLIMIT=4096,
                                    PROCESSLIMIT="50 90", TASKLIMIT="1 2 4", JOB_STARTER="env")})
    assert (
        "\nDEFAULT LIMITS:\n CPULIMIT\n 10.0 min of host1\n\n PROCESSLIMIT\n 50\n"
        "\nMAXIMUM LIMITS:\n CPULIMIT\n 60.0 min of host1\n\n FILELIMIT\n 2 M\n\n SWAPLIMIT\n 4 G\n"
        "\n PROCESSLIMIT\n 90\n\n TASKLIMIT\n 1 2 4\n") in cluster.out("bqueues", "-l")
    assert "\nJOB_STARTER:  env\n" in cluster.out("bqueues", "-l")
    assert cluster.out("bqueues", "-noheader", "-o", "min_tasklimit def_tasklimit tasklimit") == (
        "1 2 4\n")
    job = cluster.submit("-K", "true")
    assert cluster.records("processlimit filelimit", job) == [
        {"PROCESSLIMIT": "50", "FILELIMIT": "2 M"}]
