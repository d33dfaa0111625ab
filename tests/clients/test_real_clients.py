"""Other people's programs, as they are packaged, doing work on a real cluster.

Each program in programs/ is what a user of that client would write. It prints what it has learnt as
JSON, and keeps all its traffic on loopback.
"""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ME, params, queue, skip_outside_ci, wait_for
from torque import BATCH, made_queue, qmgr

PROGRAMS = Path(__file__).with_name("programs")
ENVIRONMENT = BUILD / "clients"
PATIENCE_S = 200
SQUARES = [number * number for number in range(8)]


@pytest.fixture
def farm(cluster):
    cluster.env["USER"] = ME
    return cluster.up({"lsb.queues": queue("normal") + queue("work"),
                       "lsb.params": params(JOB_TERMINATE_INTERVAL=1)}, slots=2, hosts=2)


@pytest.fixture
def torque_farm(cluster):
    cluster.env["USER"] = ME
    qmgr(cluster.up(slots=2, hosts=2), BATCH + made_queue("work"))
    return cluster


def run_client(cluster, *words):
    """In a shell that is set up as a site's users have theirs."""
    log = cluster.work / "client.log"
    with log.open("w") as output:
        client = cluster.start("sh", "-c", '. "$SLUICE_HOME/lsf/profile.lsf" && exec "$@"', "sh",
                               *words, stdout=output, stderr=subprocess.STDOUT)
    try:
        assert client.wait(PATIENCE_S) == 0
    finally:
        client.kill()
        print(log.read_text())
    wait_for(lambda: not cluster.out("bjobs"), "the client's jobs to be gone")
    return json.loads((cluster.work / "result.json").read_text())


def run_python(cluster, program, *words):
    if not (ENVIRONMENT / "installed").exists():
        skip_outside_ci("needs micromamba and conda-forge, from which make test-clients installs")
    cluster.env["PATH"] = f"{ENVIRONMENT}/bin:{cluster.env['PATH']}"
    return run_client(cluster, "python", PROGRAMS / program, *words)


def jobs(cluster, fields):
    return [tuple(record.values()) for record in cluster.records(fields, "-a")]


def test_dask(farm):
    farm.reconfigure({"lsf.conf": "LSF_UNIT_FOR_LIMITS=KB\n"})

    result = run_python(farm, "with_dask.py")

    assert result == {"squares": SQUARES, "jobs": ["1", "2"]}
    assert jobs(farm, "queue proj_name stat") == [("work", "chips", "EXIT")] * 2
    # Dask counts a kilobyte as 1000 bytes, so this is its 2 GB if it has found the unit.
    assert "MEMLIMIT\n 1.9 G" in farm.out("bjobs", "-l", 1)
    assert len(list(farm.work.glob("logs/*-[12].err"))) == 2


@pytest.mark.parametrize("request_by", ["nodes", "cores"])
def test_parsl(farm, request_by):
    result = run_python(farm, "with_parsl.py", request_by)

    assert result == {"squares": SQUARES, "jobs": ["1"], "states": ["RUNNING"]}
    assert jobs(farm, "queue proj_name stat") == [("work", "chips", "EXIT")]


def test_ipyparallel(farm):
    result = run_python(farm, "with_ipyparallel.py")

    assert result == {"squares": SQUARES, "engines": ["2[1]", "2[2]"]}
    assert sorted(jobs(farm, "jobid jobindex queue")) == [
        ("1", "1", "normal"), ("2", "1", "work"), ("2", "2", "work")]


@pytest.mark.parametrize("which, words", [
    ("farm", []), ("torque_farm", [PROGRAMS / "torque.tmpl"])])
def test_batchtools(request, which, words):
    if not shutil.which("Rscript"):
        skip_outside_ci("needs Debian's r-cran-batchtools")
    farm = request.getfixturevalue(which)

    result = run_client(farm, "Rscript", PROGRAMS / "with_batchtools.R", *words)

    assert result == {"squares": SQUARES, "running": [9], "queued": [10], "left": []}
    assert sorted(jobs(farm, "jobid queue stat")) == [
        ("1", "work", "DONE"), ("2", "work", "DONE"), ("3", "work", "EXIT"), ("4", "work", "EXIT")]


def test_dask_on_torque(torque_farm):
    result = run_python(torque_farm, "with_dask_pbs.py")

    assert result == {"squares": SQUARES, "jobs": ["1.sluice", "2.sluice"]}
    assert jobs(torque_farm, "queue proj_name stat") == [("work", "chips", "EXIT")] * 2
    assert len(list(torque_farm.work.glob("logs/dask-worker.e[12]"))) == 2


def test_parsl_on_torque(torque_farm):
    result = run_python(torque_farm, "with_parsl_torque.py")

    assert result == {"squares": SQUARES, "jobs": ["1.sluice"], "states": ["RUNNING"]}
    assert jobs(torque_farm, "queue proj_name stat") == [("work", "chips", "EXIT")]
