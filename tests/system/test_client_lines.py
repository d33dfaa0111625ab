"""The command lines of clients that tests/clients does not run, and what each parses of the output.

A line is given to a shell as its client writes it, and a pattern is the one that the client uses.
"""

import json
import os
import re
import time
from pathlib import Path

import pytest

from harness import ME, executable, params, queue, table, wait_for

FILES = {
    "lsb.queues": queue("normal") + queue("long", RUNLIMIT="100:0", MEMLIMIT=8192, HOSTS="rack"),
    "lsb.hosts": table("HostGroup", "GROUP_NAME GROUP_MEMBER", "rack (host1 host2)"),
    "lsb.users": table("UserGroup", "GROUP_NAME GROUP_MEMBER", "lab (all)"),
    "lsb.params": params(DEFAULT_QUEUE="normal", JOB_TERMINATE_INTERVAL=1),
}
SLEEP = "exec sleep 3600\n"


@pytest.fixture
def farm(cluster):
    cluster.env["USER"] = ME
    return cluster.up(FILES, slots=4, hosts=2)


def sh(cluster, line, **options):
    return cluster.out("sh", "-c", line, **options)


def submit(cluster, line, pattern=r"Job <(\d+)>", **options):
    return re.search(pattern, sh(cluster, line, **options))[1]


def script(*directives, body=SLEEP, head="#!/bin/bash\n", mark="#BSUB "):
    return head + "".join(f"{mark}{each}\n" for each in directives) + body


def showconf(cluster, line):
    return dict(each.strip().split(" = ") for each in sh(cluster, line).strip().split("\n")[1:])


def test_nextflow(farm):
    conf = (farm.home / "lsf/lsf.conf").read_text().splitlines()
    assert {"LSF_UNIT_FOR_LIMITS=MB", "LSB_JOB_MEMLIMIT=Y"} <= set(conf)
    common = ["-o .command.log", "-q long", "-n 4", '-R "span[hosts=1]"', "-W 01:30", "-M 1024MB",
              '-R "select[mem>=4096MB] rusage[mem=4096MB]"',
              '-R "select[tmp>=1MB] rusage[tmp=1MB]"', "-G lab"]
    pattern = r"Job <(\d+)> is submitted"
    row = submit(farm, "bsub", pattern, input=script(
        *common, '-J "nf-x[1-2]"', body="echo $LSB_JOBINDEX >> ran\n"))
    farm.run("bwait", "-w", f"done({row})")
    jobs = [submit(farm, "bsub", pattern, input=script(*common, "-J nf-x")) for _ in range(3)]
    farm.wait_states(dict(zip(jobs, ["RUN", "RUN", "PEND"])))

    header, *rows = [line.split() for line in sh(farm, "bjobs -w -q long").splitlines()]

    assert {row[header.index("JOBID")]: row[header.index("STAT")] for row in rows} == dict(
        zip(jobs, ["RUN", "RUN", "PEND"]))
    assert sorted(farm.wait_file("ran").split()) == ["1", "2"]
    sh(farm, f"bkill -d {' '.join(jobs)}")
    assert farm.finish(jobs[0]) == "DONE"


def test_snakemake_profile(farm):
    line = ("bsub -M 100 -n 2 -R 'select[mem>100] rusage[mem=100] span[hosts=1]' -W 10 "
            '-o "{0}.out" -e "{0}.err" -J "rule.x=1" -q long -P chips {1}')
    ends, stays = [submit(farm, line.format(name, executable(farm.work / name, script(body=body))))
                   for name, body in [("ends", "exit 1\n"), ("stays", SLEEP)]]
    farm.wait_states({ends: "EXIT", stays: "RUN"})

    assert sh(farm, f"bjobs -o 'stat' -noheader {stays}") == "RUN\n"
    tail = [line.strip() for line in farm.wait_file("ends.out").splitlines()[-30:]]
    assert tail[tail.index("Resource usage summary:") - 2] == "Exited with exit code 1."
    sh(farm, f"bkill -r {stays}")
    assert sh(farm, f"bjobs -o 'stat' -noheader {stays}") == "EXIT\n"


def test_snakemake_plugin(farm):
    conf = showconf(farm, "badmin showconf mbd")
    name = sh(farm, "lsclusters").split("\n")[1].split()[0]
    published = Path(f"{conf['LSF_CONFDIR']}/lsbatch/{name}/configdir/lsb.params").read_text()
    assert re.search(r"^DEFAULT_QUEUE *= *(.*)", published, re.M)[1] == "normal"
    assert conf["LSF_UNIT_FOR_LIMITS"] == "MB"
    events = Path(f"{conf['LSB_SHAREDIR']}/{name}/logdir/lsb.events")
    wait_for(events.exists, "lsb.events")
    line = ("bsub -J 'Snakemake_rule_a:k=v___({})' -o out -e out -env all -P chips -q normal -W 30 "
            '-n 1 -R rusage[mem=1000.0] -R span[hosts=1] -cwd {} "{}"')
    ends, stays, _ = [submit(farm, line.format(uuid, farm.work, command)) for uuid, command in [
        ("9f-1", "cd / && true"), ("9f-1", "sleep 3600"), ("other", "true")]]
    farm.wait_states({ends: "DONE", stays: "RUN"})

    rows = sh(farm, "bjobs -noheader -o 'jobid stat' -aJ '*9f-1*'").splitlines()

    assert dict(row.split() for row in rows) == {ends: "DONE", stays: "RUN"}
    projects = re.findall(r"Project <([^<>]+)>", sh(farm, "bhist -l -a | grep Project"))
    assert set(projects) == {"chips"}
    sh(farm, f"bkill {stays}")

    wait_for(lambda: ends_in_events(events, "9f-1") == {ends: "64", stays: "32"}, "both ends")


def ends_in_events(path, uuid):
    """{id: state code} for the caller's jobs of that name, split as the plugin's awk does."""
    records = [re.findall(r'"[^"]+"|[^ ]+', line) for line in path.read_text().split("\n")[:-1]]
    mine = {fields[3] for fields in records
            if fields[0] == '"JOB_NEW"' and int(fields[4]) == os.geteuid() and uuid in fields[41]}
    return {fields[3]: fields[4] for fields in records
            if fields[0] == '"JOB_STATUS"' and fields[3] in mine}


def test_psij(farm):
    path = farm.work / "job.job"
    path.write_text(script(
        '-J "n"', f'-cwd "{farm.work}"', "-env none", "-env A=1", "-env B=2", "-nnodes 2", "-n 4",
        "-M 102400KB", "-W 0:10", '-q "long"', '-G "lab"', '-P "lab"', "-e /dev/null",
        "-o /dev/null", body=f'echo "$A$B$C $LSB_HOSTS" > seen\n{SLEEP}'))
    job = submit(farm, f"C=3 bsub {path}")
    variables, *hosts = farm.wait_file("seen").split()
    assert (variables, sorted(hosts)) == ("12", ["host1", "host1", "host2", "host2"])

    shown = sh(farm, f'bjobs -o "JOBID STAT EXIT_REASON KILL_REASON SUSPEND_REASON" -json -a {job}')

    assert json.loads(shown)["RECORDS"] == [
        {"JOBID": job, "STAT": "RUN", "EXIT_REASON": "", "KILL_REASON": "", "SUSPEND_REASON": ""}]
    assert sh(farm, "bjobs -a -noheader -o jobid -u $USER").split() == [job]
    sh(farm, f"bkill {job}")
    farm.finish(job)
    assert "already finished" in sh(farm, f"bkill {job} 2>&1", code=255)
    assert "no matching job" in sh(farm, "bkill 99 2>&1", code=255).lower()


def test_cromwell(farm):
    (farm.work / "call").mkdir()
    (farm.work / "script").write_text(f"pwd > ../where\n{SLEEP}")
    job = submit(farm, f"bsub -J cromwell_1_t -cwd {farm.work}/call -o out -e err /usr/bin/env "
                 f"bash {farm.work}/script", r"^Job <(\d+)>.*")

    assert farm.wait_file("where") == f"{farm.work}/call\n"
    sh(farm, f"bjobs {job} && bkill {job}")
    assert farm.finish(job) == "EXIT"


def test_clustermq(farm):
    job = submit(farm, "bsub", input=script(
        "-J cmq7[1-2]  # name of the job / array jobs", "-n 1", "-o /dev/null", "-M 4096",
        "-R rusage[mem=4096]", "-R span[ptile=1]", head="", mark="#BSUB"))
    farm.wait_elements(job, ["RUN", "RUN"])

    sh(farm, "bkill -J cmq7")

    farm.wait_elements(job, ["EXIT", "EXIT"])


def test_open_ondemand(farm):
    assert sh(farm, "bjobs -u all -a -w -W") == ""
    begin = time.strftime("%Y:%m:%d:%H:%M", time.localtime(time.time() + 86400))
    farm.reconfigure({"lsb.params": params(MAX_USER_PRIORITY=10, JOB_TERMINATE_INTERVAL=1)})
    line = (f"A=1 bsub -P chips -cwd {farm.work} -J 'my job' -q long -sp 5 -H {{}} -W 60 -n 2 "
            "-env all,A -i /dev/null -o out -e err")
    later, job = [submit(farm, line.format(more), r"Job <(.*)> ", input=script()) for more in (
        f"-r -b {begin} -B -N -u nobody", "-rn -L /bin/sh -R 'span[hosts=1]'")]
    sh(farm, f"bresume {later} && bresume {job}")
    farm.wait_states({later: "PEND", job: "RUN"})

    header, *rows = sh(farm, "bjobs -u all -a -w -W").splitlines()

    assert header.split()[:15] == (
        "JOBID USER STAT QUEUE FROM_HOST EXEC_HOST JOB_NAME SUBMIT_TIME PROJ_NAME CPU_USED MEM "
        "SWAP PIDS START_TIME FINISH_TIME").split()
    running, waiting = [dict(zip(header.split(), row.replace("my job", "n").split(), strict=True))
                        for row in rows]
    assert re.fullmatch(r"2\*host\d|(host\d):\1", running["EXEC_HOST"])
    assert re.fullmatch(r"\d{3}:\d\d:\d\d\.\d\d", running["CPU_USED"])
    assert re.fullmatch(r"\d\d/\d\d-\d\d:\d\d:\d\d", running["START_TIME"])
    assert [waiting[key] for key in ("JOBID", "PROJ_NAME", "START_TIME")] == [later, "chips", "-"]
    here = "-m " + sh(farm, "lsclusters").splitlines()[1].split()[0]
    sh(farm, f"bstop {here} {job}")
    farm.wait_states({job: "USUSP"})
    assert sh(farm, f"bjobs {here} -a -w -W {job}").splitlines()[1].split()[2] == "USUSP"
    assert len(sh(farm, f"bjobs {here} -u all -a -w -W").splitlines()) == 3
    sh(farm, f"bkill {here} {later}")


def test_dvsim(farm):
    farm.reconfigure({
        "lsf.shared": table("Resource", "RESOURCENAME TYPE INTERVAL INCREASING DESCRIPTION",
                            "lic Numeric () N (a)", "lic2 Numeric () N (b)"),
        "lsf.cluster.sluice": table("ResourceMap", "RESOURCENAME LOCATION", "lic (3@[all])",
                                    "lic2 (3@[all])")})
    (farm.work / "s").write_text(f"case $1 in 1) exit 0;; 2) exit 2;; esac; echo > up; {SLEEP}")
    job = farm.submit("-P", "p", "-J", "n[1-3]%100", "-oo", "f.%I.out", "-eo", "f.%I.out", "-c", 10,
                      "-R", "'rusage[lic=1,lic2=1:duration=1]'", "/usr/bin/bash s $LSB_JOBINDEX")
    farm.wait_file("up")
    assert not (farm.work / "f.3.out").exists() or not (farm.work / "f.3.out").read_text()

    farm.run("bkill", "-s", "SIGTERM", f"{job}[3]")

    for index, verdict in enumerate(["Successfully completed.", "Exited with exit code 2.",
                                     "Exited with exit code 143."], 1):
        report = farm.wait_file(f"f.{index}.out", "Resource usage summary")
        assert report.startswith("Sender") and f"\n{verdict}\n" in report


def test_batchspawner(farm):
    job = submit(farm, "bsub", input=script(
        '-R "select[type==any]"    # Allow spawning on non-uniform hardware', '-R "span[hosts=1]"',
        "-q long", "-J spawner-jupyterhub", "-o out", "-e err"))
    farm.wait_states({job: "RUN"})

    state, host = sh(farm, f'bjobs -a -noheader -o "STAT EXEC_HOST" {job}').split(" ")

    assert state == "RUN" and host.strip().split(":")[0] in ("host1", "host2")
    sh(farm, f"bkill {job}")


def test_reframe(farm):
    jobs = [submit(farm, "bsub", r"^Job <(\S+)> is submitted", input=script(
        "-J rfm_t", "-o rfm.out", "-e rfm.err", *size, body="true\n"))
        for size in (["-nnodes 1"], ["-n 1", '-R "affinity[core(1)]"'])]
    farm.wait_states(dict.fromkeys(jobs, "DONE"))

    shown = sh(farm, f'bjobs -o "jobid: user:10 stat: queue:" -noheader {" ".join(jobs)}')

    assert sorted(row.split() for row in shown.splitlines()) == [
        [job, farm.env["USER"][:10], "DONE", "normal"] for job in jobs]


def test_wr(farm):
    assert re.search(r"\s+LSF_UNIT_FOR_LIMITS = (\w)", sh(farm, "lsadmin showconf lim"))[1] == "M"
    long = sh(farm, "bqueues -l").partition("QUEUE: long\n")[2].partition("QUEUE:")[0]
    assert re.search(r"RUNLIMIT.*\n\s*(\d+)(?:\.\d+)? min", long)[1] == "6000"
    assert re.search(r"MEMLIMIT.*\n.*?(\d+(?:\.\d+)?) ([KMGT])", long).groups() == ("8", "G")
    assert dict(re.findall(r"^(USERS|HOSTS):\s+(.+?)\s*$", long, re.M)) == {
        "USERS": "all", "HOSTS": "rack/"}
    assert ["rack", "host1", "host2"] in [row.split() for row in sh(farm, "bmgroup -w").split("\n")]
    job = submit(farm, 'bsub -q long -M 100 -R "select[mem>100] rusage[mem=100] span[hosts=1]" '
                 '-J wrp_ab_1 -o /dev/null -e /dev/null "sleep 3600"', r"^Job <(\d+)>")
    farm.wait_states({job: "RUN"})

    for line in ("bjobs -w", f"bjobs -w {job}"):
        cells = sh(farm, line).splitlines()[1].split()
        assert [cells[0], cells[2], cells[6]] == [job, "RUN", "wrp_ab_1"]


def test_ehive(farm):
    farm.reconfigure({"lsf.conf": 'SLUICE_LSID_BANNER="Sluice, in place of Platform LSF 10.1,"\n'})
    identity = sh(farm, "lsid")
    assert re.search(r"IBM Spectrum LSF|Platform LSF|openlava project", identity)
    assert re.search(r"^My cluster name is\s+(\S+)", identity, re.M)[1] == "sluice"
    job = submit(farm, 'bsub -o /dev/null -e /dev/null -J "p-Hive-default-1[1-2]" '
                 "'[ $LSB_JOBINDEX = 1 ] || sleep 3600'")
    farm.wait_states({f"{job}[2]": "RUN"})
    farm.run("bwait", "-w", f"done({job}[1])")
    cells = sh(farm, "bjobs -w -u $USER").splitlines()[1].split()
    assert [cells[0], cells[2], cells[6]] == [job, "RUN", "p-Hive-default-1[2]"]
    sh(farm, f"bkill '{job}[2]'")
    farm.run("bwait", "-w", f"ended({job})")
    since, until = [time.strftime("%Y/%m/%d/%H:%M", time.localtime(time.time() + away))
                    for away in (-600, 120)]

    for line in (f"bacct -l '{job}[1]' '{job}[2]'", f"bacct -l -C {since},{until} -u $USER"):
        found = {}
        for record in sh(farm, line).split("-" * 78 + "\n\n")[1:]:
            if named := re.match(r"Job <(\d+(?:\[\d+\])?)>", record):
                usage = dict(zip(*map(str.split, re.search(r"(.*CPU_T.*)\n(.*)", record).groups())))
                assert re.fullmatch(r"[\d.]+[KMGT]", usage["MEM"])
                ending = re.search(r": Completed <(\w+)>(?:\.|; (\w+))", record).groups()
                found[named[1]] = (usage["STATUS"], *ending)
        assert found == {f"{job}[1]": ("done", "done", None),
                         f"{job}[2]": ("exit", "exit", "TERM_OWNER")}
