"""The command lines of clients of Torque, replayed, and what each reads from the answers."""

import re

import pytest

from harness import ME, as_user, wait_for
from torque import BATCH, FOREVER, attributes, made_queue, qmgr, qsub

ID = r"\d+(\[\])?\.sluice\n"


@pytest.fixture
def batch(cluster):
    qmgr(cluster.up(hosts=2), BATCH)
    return cluster


def script_with(*directives, body=FOREVER):
    return "#!/bin/bash\n\n" + "".join(f"#PBS {each}\n" for each in directives) + body


def submit_file(cluster, name, text, *words):
    """Clients take anything on stderr for trouble, and the whole of stdout for the id."""
    (cluster.work / name).write_text(text)
    result = cluster.run("qsub", *words, name)
    assert re.fullmatch(ID, result.stdout) and result.stderr == ""
    return result.stdout.strip()


def test_nextflow(batch):
    def poll(queue=""):
        text = batch.out("bash", "-c", f"set -o pipefail; qstat -f -1 {queue} | "
                                       "{ grep -E '(Job Id:|job_state =)' || true; }")
        return dict(re.findall(r"^Job Id: (.*)\n    job_state = (.)$", text, re.M))

    assert poll() == {}
    header = ["-N nf-align_1", f"-o {batch.work}/.command.log", "-j oe", "-q batch",
              "-l nodes=1:ppn=2", "-l walltime=01:00:00", "-l mem=2gb", "-P genomes"]
    task = submit_file(batch, ".command.run", script_with(*header), "-N", "nf-align_1")
    report = "echo index $PBS_ARRAYID\n"
    array = submit_file(batch, ".command.run", script_with(*header, "-t 0-1", body=report),
                        "-N", "nf-align_1")

    wait_for(lambda: poll("batch") == {task: "R", array: "C"}, lambda: f"states; {poll()}")
    assert batch.wait_file(".command.log-0") == "index 0\n"
    assert attributes(batch, task)["Account_Name"] == "genomes"
    batch.run("qdel", task)
    wait_for(lambda: poll()[task] == "C", "its end")


def test_dask_jobqueue(batch):
    (batch.work / "logs").mkdir()
    said = submit_file(batch, "tmp1.sh", script_with(
        "-N dask-worker", "-q batch", "-A chip", "-l select=1:ncpus=2:mem=3815MB",
        "-l walltime=00:30:00", "-e logs/", "-o logs/"))
    number = re.search(r"\d+", said)[0]

    batch.wait_states({number: "RUN"})
    assert re.fullmatch(r"host\d/0-1", attributes(batch, number)["exec_host"])
    assert attributes(batch, number)["Error_Path"].endswith(f":{batch.work}/logs/dask-worker.e1")
    batch.run("qdel", number)
    assert batch.finish(number) == "EXIT"


def test_parsl(batch):
    name = "parsl.htex.block-0.1772445600.123456"
    text = script_with("-S /bin/bash", f"-N {name}", "-m n", "-l walltime=00:20:00",
                       "-l nodes=2:ppn=4", f"-o {batch.work}/{name}.submit.stdout",
                       f"-e {batch.work}/{name}.submit.stderr")
    jobs = [submit_file(batch, f"{name}.submit", text, "-q", "batch", "-A", "chip") for _ in "ab"]
    batch.wait_states({1: "RUN"})

    rows = [line.split() for line in batch.out("qstat", "9.sluice", *jobs, code=153).splitlines()
            if not line.upper().startswith(("JOB", "---"))]

    assert [(row[0], row[4]) for row in rows] == list(zip(jobs, "RQ"))
    batch.run("qdel", *jobs)


def test_batchtools(site):
    def select(letters):
        return site.out("qselect", "-u", "bin", "-s", letters, **as_user("bin")).split()

    qmgr(site.up(slots=2), BATCH)
    (site.work / "a.job").write_text(script_with(
        "-N job1f", f"-o {site.work}/a.log", "-l walltime=3600,nodes=1:ppn=1,vmem=1024M", "-j oe",
        "-t 1-3"))
    said = site.out("qsub", "a.job", **as_user("bin")).strip()
    members = [said.replace("[]", f"[{i}]") for i in (1, 2, 3)]

    wait_for(lambda: select("EHRT") == members[:2], "two members to run")
    assert select("QW") == members[2:]
    qmgr(site, "set queue batch max_user_queuable = 3")
    assert "Maximum number of jobs already in queue" in site.run(
        "qsub", "a.job", code=228, **as_user("bin")).stderr
    site.run("qdel", members[2], **as_user("bin"))
    assert select("QW") == []


@pytest.mark.parametrize("directives, cores", [
    (["-l nodes=2:ppn=1,walltime=12:00:00", "-q default"], 2),
    (["-J 1-2", "-l nodes=1:ppn=1:mem=4096MB"], 1),
    (["-J 1-2", "-l select=1:ncpus=1:mpiprocs=1:mem=4096MB", "-l walltime=12:00:00"], 1)])
def test_clustermq(batch, directives, cores):
    qmgr(batch, made_queue("default"))

    result = batch.run(
        "qsub", input=script_with("-N cmq7231", *directives, "-o /dev/null", "-j oe"))

    assert re.fullmatch(ID, result.stdout) and result.stderr == ""
    wait_for(lambda: set(batch.states(1)) == {"RUN"}, "every worker")
    assert {each["NALLOC_SLOT"] for each in batch.records("nalloc_slot", 1)} == {str(cores)}
    batch.run("qdel", result.stdout.splitlines()[0])


def test_cylc(batch):
    name = "model.20260302T0000Z.".ljust(236, "w")
    said = submit_file(batch, "job", script_with(
        f"-N {name}", f"-o {batch.work}/job.out", f"-e {batch.work}/job.err", "-l walltime=60",
        "-V"))
    number = re.match(r"\d+", said)[0]

    assert re.findall(r"^\d+", batch.out("qstat", number, 9, code=153), re.M) == [number]
    assert attributes(batch, number).items() >= {
        "Job_Name": name, "Resource_List.walltime": "00:01:00"}.items()
    batch.run("qdel", number)
    batch.finish(number)
    batch.run("sluice", "down")
    lost = batch.run("qstat", number, code=1)
    assert re.search("cannot connect to server .* Connection refused", lost.stderr)
    assert lost.stdout == ""


def test_open_ondemand(batch):
    first, second = (f"{qsub(batch, '-h')}.sluice" for _ in "ab")
    batch.run("brsvadd", "-N", "course", "-n", 1, "-m", "host1", "-u", ME,
              "-b", "2099:1:1:0:0", "-e", "2099:1:2:0:0")
    depend = f"after:{first},afterok:{first}:{second},afterany:{second}"

    result = batch.run(
        "qsub", "-F", "one two", "-h", "-r", "n", "-M", "a@example.org,b@example.org", "-m", "be",
        "-N", "sys/dashboard/jupyter", "-S", "/bin/bash", "-o", batch.work / "output.log",
        "-W", "x=advres:course", "-q", "batch", "-p", 10, "-a", "209901010000.30", "-A", "chip",
        "-W", f"depend={depend}", "-l", "walltime=01:00:00", "-v", "PORT,MODE", "-V", "-j", "oe",
        input=FOREVER, env={"PORT": "8080", "MODE": "lab"})

    assert (result.stdout, result.stderr) == ("3.sluice\n", "")
    job = attributes(batch, 3)
    assert job.items() >= {
        "Job_Name": "sys/dashboard/jupyter", "job_state": "H", "Rerunable": "False",
        "Mail_Users": "a@example.org,b@example.org", "Mail_Points": "be", "Join_Path": "oe",
        "Shell_Path_List": "/bin/bash", "Priority": "10", "Account_Name": "chip", "depend": depend,
        "Execution_Time": "Thu Jan  1 00:00:30 2099", "Resource_List.advres": "course"}.items()
    assert ",PORT=8080,MODE=lab," in job["Variable_List"]


def test_qtop(batch):
    jobs = [qsub(batch, "-l", f"nodes=host1:ppn={cores}") for cores in (3, 1, 1)]
    batch.wait_states(dict(zip(jobs, ["RUN", "RUN", "PEND"])))

    blocks = [block.splitlines() for block in batch.out("pbsnodes", "-a").split("\n\n")[:-1]]
    nodes = {lines[0]: dict(line.strip().split(" = ") for line in lines[1:]) for lines in blocks}
    queues = [line.split() for line in batch.out("qstat", "-q").splitlines()[5:]]
    rows = re.findall(r"^(\d+)\.\w+\s+\S+\s+(\w+)\s+(?:[\d:]+)\s+([A-Z])\s+(\w+)",
                      batch.out("qstat"), re.M)

    assert [(node["state"], node["np"], node.get("jobs")) for node in nodes.values()] == [
        ("job-exclusive", "4", "0-2/1.sluice,3/2.sluice"), ("free", "4", None)]
    assert queues == ["batch -- -- -- -- 2 1 -- E R".split(), ["-----"] * 2, ["2", "1"]]
    assert rows == [(job, ME, state, "batch") for job, state in zip("123", "RRQ")]
