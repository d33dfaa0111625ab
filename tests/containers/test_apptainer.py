"""Jobs in real Apptainer, from an image that is built here out of BusyBox."""

import os
import shutil
import subprocess

import pytest

from conducting import QUEUES, outcome, output, placed
from harness import PROJECT, as_user, process_state, skip_outside_ci, wait_for
from system.conftest import site  # noqa: F401

APPTAINER = PROJECT / "build/apptainer/bin"
BUSYBOX = PROJECT / "build/busybox/bin/busybox"


@pytest.fixture
def boxed(site):  # noqa: F811
    """A running cluster whose jobs get the folder `image`, unless they choose another."""
    if not (APPTAINER / "apptainer").exists() or not BUSYBOX.exists():
        skip_outside_ci("needs Apptainer and BusyBox, which `make test-containers` installs")
    image = site.folder / "image"
    for name in "bin dev etc proc root sys tmp var/tmp".split():
        (image / name).mkdir(parents=True)
    shutil.copy(BUSYBOX, image / "bin")
    for name in "sh cat id sleep tail head".split():
        (image / "bin" / name).symlink_to("busybox")
    (image / "name").write_text("in the image\n")
    site.env["PATH"] += f":{APPTAINER}"
    choice = f"${{LSB_CONTAINER_IMAGE:-{image}}}"
    return site.up(placed(QUEUES, CONTAINER=f"apptainer[image({choice}) options(--no-privs)]",
                          LOCAL_MAX_PREEXEC_RETRY=1), words=["--gpus", 1])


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
    subprocess.run([APPTAINER / "apptainer", "--silent", "build", image, boxed.folder / "image"],
                   env={**os.environ, **boxed.env}, check=True)
    boxed.run("bresume", job)
    assert boxed.finish(job) == "DONE" and boxed.wait_file("made") == "in the image\n"
