"""Torque's commands, on a cluster of the harness."""

import grp
import pwd

from harness import ME

MY_GROUP = grp.getgrgid(pwd.getpwnam(ME).pw_gid).gr_name
FOREVER = "exec sleep 3600\n"


def made_queue(name, *settings, kind="Execution"):
    """Input for qmgr that makes a queue which takes and runs jobs."""
    lines = [f"queue_type = {kind}", "enabled = True", "started = True", *settings]
    return f"create queue {name}\n" + "".join(f"set queue {name} {line}\n" for line in lines)


BATCH = made_queue("batch") + "set server default_queue = batch\n"


def qmgr(cluster, script, **options):
    return cluster.run("qmgr", "-a", input=script, **options)


def qsub(cluster, *words, script=FOREVER, **options):
    """Returns the job's number."""
    said = cluster.out("qsub", *words, input=script, **options)
    return int(said.partition(".")[0].partition("[")[0])


def qsub_refusal(cluster, code, *words, **options):
    result = cluster.run("qsub", *words, input="true\n", code=code, **options)
    assert result.stdout == ""
    return result.stderr


def attributes(cluster, job, **options):
    """What qstat -f says of one job."""
    lines = cluster.out("qstat", "-f", "-1", job, **options).split("\n")[1:-2]
    return dict(line.removeprefix("    ").split(" = ", 1) for line in lines)
