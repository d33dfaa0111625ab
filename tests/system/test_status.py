"""sluice status: the cluster on one screen."""

import json
import os
import pty
import re
import termios

from harness import ME, queue, table

GB = 1024 ** 3


def on_terminal(cluster, rows, columns, **env):
    leader, follower = pty.openpty()
    termios.tcsetwinsize(follower, (rows, columns))
    command = cluster.start("sluice", "status", stdout=follower, env=env)
    command.communicate()
    os.write(follower, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(leader, 65536)
    os.close(leader)
    os.close(follower)
    return shown[:-1].decode()


def test_hosts_resources_queues_and_users(cluster):
    cluster.up({
        "lsb.queues": queue("normal") + queue("idle", PRIORITY=9),
        "lsf.shared": table("Resource", "RESOURCENAME TYPE", "lic Numeric"),
        "lsf.cluster.c": table("Host", "HOSTNAME", "host1", "host2", "host3", "absent")
        + table("ResourceMap", "RESOURCENAME LOCATION", "lic (4@[all])"),
    }, hosts=3, slots=2, words=["--gpus", 1])
    cluster.run("badmin", "hclose", "-C", "bad \x1b[2J disk", "host3")
    cluster.run("badmin", "qclose", "idle")
    job = cluster.hold_slots("-n", 2, "-m", "host1", "-R", "rusage[mem=6G:lic=1]")
    cluster.hold_slots("-H", "-n", 3, "-J", "a[1-2]")
    cluster.wait_states({job: "RUN"})

    shown = cluster.out("sluice", "status")
    found = json.loads(cluster.out("sluice", "status", "--json"))

    assert [" ".join(line.split()) for line in shown.splitlines()[1:] if line] == [
        "Hosts: 4: 1 ok, 1 full, 1 closed, 1 unavailable",
        "Jobs: 1 running, 2 pending, 0 suspended",
        "RESOURCE USED TOTAL USE",
        "slots 2 6 33% [#######.............]",
        "mem 6 GB 24 GB 25% [#####...............]",
        "ngpus_physical 0 3 0% [....................]",
        "lic 1 4 25% [#####...............]",
        "QUEUE STATE PRIO SLOTS_RUN PEND SUSP", "normal open 1 2 6 0", "idle closed 9 0 0 0",
        "USER JOBS SLOTS_RUN PEND SUSP", f"{ME} 3 2 6 0",
        "HOST STATE SLOTS_HELD NOTE", "absent unavailable 0 it has not joined",
        "host3 closed 0 bad [2J disk"]
    assert found["resources"][1] == {"name": "mem", "used": 6 * GB, "total": 24 * GB}
    assert found["users"][0]["slots"] == {"running": 2, "pending": 6, "suspended": 0}
    assert [host["name"] for host in found["troubled_hosts"]] == ["absent", "host3"]


def test_it_fits_any_screen_and_counts_the_rest(cluster):
    cluster.up({
        "lsb.queues": "".join(queue(f"q{i}" + "x" * 50, PRIORITY=i + 2) for i in range(99))
        + queue("normal"),
        "lsf.cluster.c": table("Host", "HOSTNAME", "host1", *(f"gone{i}" for i in range(500)))})
    cluster.hold_slots("-H")

    for rows, columns, shown in [
            (24, 80, cluster.out("sluice", "status")),
            (12, 70, cluster.out("sluice", "status", env={"LINES": "12", "COLUMNS": "70"})),
            (50, 100, on_terminal(cluster, 50, 100, NO_COLOR="1"))]:
        lines = shown.splitlines()
        assert rows - 3 <= len(lines) < rows and max(map(len, lines)) <= columns
        for noun, start, count in [("queues", "(q|normal)", 100), ("troubled hosts", "gone", 500)]:
            left_out = int(re.search(rf"(\d+) {noun}", lines[-1])[1])
            assert len(re.findall(f"(?m)^{start}", shown)) + left_out == count
        assert "\nnormal " in shown and "\x1b" not in shown
    assert "\x1b[31mgone0" in on_terminal(cluster, 24, 80)
    tiny = cluster.out("sluice", "status", env={"LINES": "1", "COLUMNS": "1"})
    assert tiny == "*\n"


def test_a_login_host_is_in_no_trouble_and_adds_nothing(cluster):
    cluster.listen(slots=4).enrol("door", "--login")

    found = json.loads(cluster.out("sluice", "status", "--json"))

    assert (found["hosts"]["no-slots"], found["troubled_hosts"]) == (1, [])
    assert [each["total"] for each in found["resources"]] == [4, 8 * GB]


def test_bad_options_and_no_cluster(cluster):
    assert "no option" in cluster.run("sluice", "status", "--wide", code=2).stderr
    assert "no cluster is running" in cluster.run("sluice", "status", code=1).stderr
