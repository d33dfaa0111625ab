#!/usr/bin/python3
"""Has the programs in a folder write a store, and keeps it in stores/ under its format's number.

usage, as root: make_store.py BUILD/bin

It works in namespaces of its own, so that the store names nothing of this machine."""

import ctypes
import json
import shutil
import socket
import sys
from contextlib import closing, nullcontext
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "system"))

import disks  # noqa: E402
import formats  # noqa: E402
from clouds import Cloud, template  # noqa: E402
from harness import Cluster, as_user, free_address, queue, table  # noqa: E402
from pairs import ROOT_AS_NOBODY, named  # noqa: E402

CLONE_NEWUTS = 0x4000000
SITE = Path("/srv")
QUIET = ["-o", "/dev/null"]
QUEUES = (queue("normal", PRIORITY=10, PREEMPT_GRACE=0, HOSTS="node1 node2",
                FAIRSHARE="USER_SHARES[[default, 1]]") + queue("shut")
          + queue("urgent", PRIORITY=30, PREEMPTION="PREEMPTIVE[normal]"))
FILES = {**named("site"), "lsb.queues": QUEUES,
         "lsb.hosts": table("HostGroup", "GROUP_NAME GROUP_MEMBER", "rack (node1)")}


def add_finished(cluster):
    jobs = [cluster.submit(*QUIET, *words) for words in [
        ["-J", "done", "-P", "chips", "true"], ["-J", "failed", "exit 3"],
        ["-J", "set[1-4]%2", "exit $((LSB_JOBINDEX % 2))"], ["-J", "killed", "-H", "true"]]]
    cluster.run("bkill", jobs[-1])
    jobs.append(int(cluster.out("qsub", "-N", "torque", "-o", "/dev/null", "-j", "oe",
                                input="true\n").split(".")[0]))
    cluster.run("bwait", "-w", " && ".join(f"ended({job})" for job in jobs))
    return jobs


def add_started(cluster):
    stopped = cluster.hold_slots("-J", "stopped", "-m", "node1")
    victim = cluster.hold_slots("-J", "victim", "-m", "node1", "-r")
    cluster.wait_states({stopped: "RUN", victim: "RUN"})
    cluster.run("bstop", stopped)
    urgent = cluster.hold_slots("-J", "urgent", "-q", "urgent", "-m", "node1", "-n", 2)
    running = cluster.hold_slots("-J", "running", "-m", "node2", "-g", "/team", "-W", 600,
                                 **as_user("nobody"))
    cluster.wait_states({stopped: "USUSP", victim: "SSUSP", urgent: "RUN", running: "RUN"})
    for job in urgent, running:
        cluster.wait_started(job)
    return [stopped, victim, urgent, running]


def add_waiting(cluster):
    """The tests resume these, and look for code 42, which needs the script and its environment."""
    held = cluster.submit("-J", "held", "-H", *QUIET, input="exit $CODE\n", env={"CODE": "42"})
    dependent = cluster.submit("-J", "dependent", "-w", f"exit({held}, 42)", *QUIET, "true")
    array = cluster.submit("-J", "parts[1-4]", "-H", *QUIET, "true")
    cluster.run("bmod", "-W", 30, "-P", "changed", dependent)
    cluster.run("bmod", "-W", 5, f"{array}[2]")
    cluster.run("bkill", f"{array}[3]")
    return [held, dependent, array]


def amend(cluster):
    cluster.run("bgadd", "-L", 2, "/team")
    cluster.run("brsvadd", "-n", 1, "-m", "node3", "-u", "nobody", "-N", "night", "-t", "1:0-2:0")
    cluster.run("qmgr", "-c", "create queue batch queue_type=execution")
    cluster.run("sluice", "token")
    cluster.run("badmin", "qclose", "-C", "retired", "shut")
    cluster.run("badmin", "hclose", "-C", "bad fan", "node3")


def add_forwarded(cluster, partner):
    """The partner is the one that calls, so that the store holds no address to dial."""
    partner.up({**named("home"), "lsb.users": ROOT_AS_NOBODY.replace("@home", "@site"),
                "lsb.queues": queue("out", SNDJOBS_TO="in@site", HOSTS="none")
                + queue("back", RCVJOBS_FROM="site")})
    partner.run(*cluster.out("sluice", "pair", "home").split())
    visit = partner.hold_slots("-q", "out", "-J", "visit")
    trip = cluster.hold_slots("-q", "away", "-J", "trip")
    partner.wait_states({visit: "RUN"})
    cluster.wait_states({trip: "RUN"})


def add_borrowed(cluster):
    job = cluster.hold_slots("-q", "burst", "-R", "cloudy", "-J", "borrowed")
    cluster.wait_states({job: "RUN"})


def reach_abroad(cloud):
    """Returns the files, with queues that forward and borrow."""
    cloud.configure(template(most=1))
    return {**FILES, "lsb.users": ROOT_AS_NOBODY,
            "lsf.shared": FILES["lsf.shared"] + (cloud.cluster.config / "lsf.shared").read_text(),
            "lsb.queues": QUEUES + queue("in", RCVJOBS_FROM="home", HOSTS="node2")
            + queue("away", SNDJOBS_TO="back@home", HOSTS="none")
            + queue("burst", RC_HOSTS="cloudy")}


def keep(cluster, files, finished):
    jobs = sorted({int(each["JOBID"]) for each in cluster.records("jobid", "-u", "all", "-a")})
    commands = [["bjobs", "-u", "all", "-o", f"{formats.FIELDS} delimiter='|'", *map(str, jobs)],
                *(["bhist", "-l", str(job)] for job in finished),
                ["bqueues", "-w"], ["bjgroup"], ["qmgr", "-c", "print queue batch"]]
    views = [{"command": words, "lines": formats.show(cluster, words)} for words in commands]
    cluster.run("sluice", "down")
    store = cluster.home / "state/sluice.db"
    stem = formats.STORES / f"format-{formats.format_of(store)}"
    with stem.with_suffix(".sql").open("x") as file:
        file.write(formats.dump(store))
    stem.with_suffix(".json").write_text(
        json.dumps({"files": files, "last_job": jobs[-1], "views": views}, indent=1) + "\n")


def make_cluster(name, programs):
    (SITE / name).mkdir()
    cluster = Cluster(SITE / name, programs)
    cluster.work.chmod(0o1777)
    cluster.env["TZ"] = "UTC"
    return cluster


def write_store(programs):
    cluster, partner = make_cluster("site", programs), make_cluster("home", programs)
    cloud = Cloud(cluster) if (programs / "sluice-connector").exists() else None
    with closing(cluster), closing(partner), closing(cloud) if cloud else nullcontext():
        files = reach_abroad(cloud) if cloud else FILES
        cluster.up(files, slots=2, hosts=3,
                   words=["--name", "node", *(["--listen", free_address()] if cloud else [])])
        amend(cluster)
        finished = add_finished(cluster)
        add_started(cluster)
        add_waiting(cluster)
        if cloud:
            add_forwarded(cluster, partner)
            add_borrowed(cluster)
        keep(cluster, files, finished)


def main():
    if len(sys.argv) != 2 or not disks.keep_mounts_private():
        sys.exit(__doc__)
    assert not ctypes.CDLL(None).unshare(CLONE_NEWUTS)
    socket.sethostname("head")
    with disks.small_disk(SITE, megabytes=500):
        (SITE / "boot").write_text("00000000-0000-4000-8000-000000000000\n")
        with disks.mounted("/proc/sys/kernel/random/boot_id", "--bind", SITE / "boot"):
            write_store(shutil.copytree(sys.argv[1], SITE / "bin", symlinks=True))


if __name__ == "__main__":
    main()
