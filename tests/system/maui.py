"""Clusters under a maui.cfg, and reading what Maui's commands print."""

import re
import time

from harness import as_user, params
from torque import BATCH, qmgr

BIN, DAEMON = as_user("bin"), as_user("daemon")
EACH_SECOND = {"lsb.params": params(PRIORITY_UPDATE_INTERVAL=1)}
DATE = r"\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d"


def up(cluster, text, queues=BATCH, files=None, **options):
    qmgr(cluster.up({"maui.cfg": text, **(files or {})}, **options), queues)
    return cluster


def closed(cluster, text, **options):
    up(cluster, text, slots=1, **options).run("badmin", "hclose")
    return cluster


def priority(cluster, job):
    """A minute may have passed, and adds 1."""
    return int(re.match(r"its priority is (-?\d+)", cluster.why(job, "prospects")["standing"])[1])


def hosts_of(cluster, job):
    cluster.wait_states({job: "RUN"})
    return cluster.field(job, "exec_host")


def undated(text):
    """Each date becomes as many hashes, so that the layout stays."""
    return re.sub(DATE, "#" * 19, text)


def moment(text):
    """The first date in the text, in seconds. It names no year, so the nearest is taken."""
    date, now = re.search(DATE, text)[0], time.localtime()
    months_ago = now.tm_mon - time.strptime(date.split()[1], "%b").tm_mon
    return time.mktime(time.strptime(f"{date} {now.tm_year + round(months_ago / 12)}"))


def sections(cluster, *words, **options):
    """The active, idle and blocked jobs of showq, each as {name: state} in order."""
    parts = cluster.out("showq", *words, **options).split("JOBNAME")[1:]
    return [dict(re.findall(r"^(\d\S*) +\S+ +(\w+) +\d+ +\S+  ", part, re.M)) for part in parts]


def idle(cluster):
    return [int(name) for name in sections(cluster)[1]]


def failure(cluster, *words, **options):
    """The reason that a refused command gives."""
    first, reason = cluster.run(*words, code=1, **options).stderr.splitlines()
    assert first == f"ERROR:    '{words[0]}' failed"
    return reason
