"""Jobs in real Apptainer, from an image that is built here out of BusyBox."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from conducting import QUEUES, outcome, output, placed
from harness import PROJECT, as_user, process_state, skip_outside_ci, wait_for
from torque import attributes, qsub

APPTAINER = PROJECT / "build/apptainer/bin"
BUSYBOX = PROJECT / "build/busybox/bin/busybox"


def boxed_up(site, options="", **layout):
    """Starts a cluster whose jobs get the folder `image`, unless they choose another."""
    if not (APPTAINER / "apptainer").exists() or not BUSYBOX.exists():
        skip_outside_ci("needs Apptainer and BusyBox, which `make test-containers` installs")
    image = site.folder / "image"
    for name in "bin dev etc proc root sys tmp var/tmp".split():
        (image / name).mkdir(parents=True)
    shutil.copy(BUSYBOX, image / "bin")
    for name in "sh cat env id sleep tail head true".split():
        (image / "bin" / name).symlink_to("busybox")
    (image / "usr").mkdir()
    (image / "usr/bin").symlink_to("../bin")
    (image / "name").write_text("in the image\n")
    site.env["PATH"] += f":{APPTAINER}"
    choice = f"${{LSB_CONTAINER_IMAGE:-{image}}}"
    container = f"apptainer[image({choice}) options(--no-privs {options})]"
    return site.up(placed(QUEUES, CONTAINER=container, LOCAL_MAX_PREEXEC_RETRY=1), **layout)


@pytest.fixture
def boxed(site):
    return boxed_up(site, words=["--gpus", 1])


@pytest.fixture
def pair(site):
    """Two hosts, whose containers have Sluice's programs and the libraries that those need."""
    folders = [site.folder / "bin", *filter(os.path.exists, ["/lib", "/lib64", "/usr/lib"])]
    return boxed_up(site, f"--bind {','.join(map(str, folders))}", hosts=2, slots=1)


def build_sif(cluster, name):
    subprocess.run([APPTAINER / "apptainer", "--silent", "build", name, "image"],
                   cwd=cluster.folder, env={**os.environ, **cluster.env}, check=True)
    return cluster.folder / name


def test_a_job_keeps_its_owner_folder_variables_limits_and_exit_code(boxed):
    owner = as_user("nobody")
    state, report = outcome(
        boxed, "-gpu", "-", "-F", 100000,
        'cat /name; id -u; echo "$ODD $CUDA_VISIBLE_DEVICES"; ulimit -f; pwd > made; exit 255',
        env={"ODD": "a 'b' $(c)"}, **owner)
    assert state == "EXIT" and "exit code 255" in report
    assert report.endswith(f"in the image\n{owner['user']}\na 'b' $(c) 0\n200000\n")
    assert (boxed.work / "made").read_text() == f"{boxed.work}\n"


def test_a_job_is_stopped_resumed_and_signalled(boxed):
    job = boxed.submit(input="#!/bin/sh\ntrap 'exit 7' TERM\necho $$ > pid\nsleep 3600 & wait\n",
                       **as_user("nobody"))
    shell = int(boxed.wait_file("pid"))
    boxed.run("bstop", job)
    wait_for(lambda: process_state(shell) == "T", "the job to stop")
    boxed.run("bresume", job)
    wait_for(lambda: process_state(shell) == "S", "the job to go on")
    boxed.run("bkill", "-s", "TERM", job)
    assert boxed.finish(job) == "EXIT" and boxed.field(job, "exit_code") == "7"


@pytest.mark.parametrize("is_sif", [False, True])
def test_a_signal_reaches_the_job_and_none_of_apptainers_processes(site, is_sif):
    """Those would pass it on, or unmount the image. Stopped, they keep what they are sent."""
    boxed = boxed_up(site, "--userns")
    chosen = {"LSB_CONTAINER_IMAGE": str(build_sif(boxed, "a.sif"))} if is_sif else {}
    job = boxed.submit(input="#!/bin/sh\ntrap 'cat /name >> heard' TERM\necho $PPID > parent\n"
                             "while :; do sleep 3600 & wait; done\n", env=chosen)
    parent = int(boxed.wait_file("parent"))
    os.kill(parent, signal.SIGSTOP)
    wait_for(lambda: process_state(parent) == "T", "Apptainer to stop")
    boxed.run("bkill", "-s", "TERM", job)
    assert boxed.wait_file("heard") == "in the image\n"
    pending = re.search(r"ShdPnd:\s+(\w+)", Path(f"/proc/{parent}/status").read_text())[1]
    assert not int(pending, 16) >> (signal.SIGTERM - 1) & 1
    boxed.run("bkill", "-s", "KILL", job)


def test_a_job_from_qsub_has_its_variables_files_and_exit_code(boxed):
    job = qsub(boxed, "-S", "/bin/sh", "-d", boxed.work, "-j", "oe", "-o", "out", "-v", "ODD=a b",
               "-F", "one two",
               script='cat /name $PBS_NODEFILE; id -u; echo "$ODD $2 $PWD"; exit 3',
               **(owner := as_user("nobody")))
    assert boxed.finish(job) == "EXIT" and attributes(boxed, job)["exit_status"] == "3"
    assert boxed.wait_file("out") == (
        f"in the image\nhost1\n{owner['user']}\na b two {boxed.work}\n")


def test_a_job_from_qsub_runs_tasks_and_is_warned_of_its_end(pair):
    job = qsub(pair, "-S", "/bin/sh", "-d", pair.work, "-l", "nodes=2", script=(
        "trap 'echo > warned; exit' TERM; pbsdsh cat /name > said\n"
        "echo > ready; sleep 3600 & wait"))
    pair.wait_file("ready")
    assert pair.wait_file("said") == "in the image\n" * 2
    pair.run("qdel", job)
    pair.wait_file("warned")


def test_tasks_run_in_the_image_on_every_host(pair):
    owner = as_user("nobody")
    blaunch = pair.folder / "bin/blaunch"
    state, report = outcome(pair, "-n", 2, f"{blaunch} 'echo $(cat /name) $(id -u) $ODD; exit 5'",
                            env={"ODD": "odd"}, **owner)
    assert state == "EXIT" and "exit code 5" in report
    assert report.count(f"in the image {owner['user']} odd\n") == 2


def test_the_memory_limit_holds(boxed):
    report = outcome(boxed, "-M", "100MB", "(head -c 200000000 /dev/zero; sleep 3600) | tail")[1]
    assert "TERM_MEMLIMIT" in report


def test_a_job_waits_for_an_image_that_is_not_yet_built(boxed):
    image = boxed.folder / "late.sif"
    chosen = {"LSB_CONTAINER_IMAGE": str(image)}
    job = boxed.submit("cat /name > made", env=chosen)
    boxed.wait_states({job: "PSUSP"})
    assert "its container did not start" in boxed.why(job)["held"]
    assert "late.sif" in "".join(boxed.out("bhist", "-l", job).split())
    assert output(boxed, "cat /name") == "in the image\n"
    build_sif(boxed, image.name)
    boxed.run("bresume", job)
    assert boxed.finish(job) == "DONE" and boxed.wait_file("made") == "in the image\n"
