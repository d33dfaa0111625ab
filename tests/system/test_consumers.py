"""busers, bugroup, bmgroup, blimits, bapp and bsla.

The other users have names that whoever runs the tests will not have.
"""

import pytest

from harness import ME, queue, table

FILES = {
    "lsb.users": table("UserGroup", "GROUP_NAME GROUP_MEMBER USER_SHARES",
                       f"design (an1 {ME}) ([an1, 3] [default, 1])",
                       "chip (design bo1 ~an1) ()")
    + table("User", "USER_NAME MAX_JOBS JL/P MAX_PEND_JOBS", "design 20 - -", "an1 5 0.5 -",
            "default 30 - 99"),
    "lsb.hosts": table("HostGroup", "GROUP_NAME GROUP_MEMBER", "rack (host[1-2])",
                       "room (rack host3)", "rest (room ~host1)"),
    "lsb.queues": queue("normal", UJOB_LIMIT=9),
    "lsf.shared": table("Resource", "RESOURCENAME TYPE INTERVAL INCREASING DESCRIPTION",
                        "lic Numeric () N (A licence)"),
    "lsf.cluster.sluice": table("ResourceMap", "RESOURCENAME LOCATION", "lic (10@[all])"),
    "lsb.applications": table("Application", "NAME = sim", "DESCRIPTION = Simulations.",
                              "RUNLIMIT = 90") + table("Application", "NAME = idle"),
    "lsb.serviceclasses": table("ServiceClass", "NAME = gold", "GOALS = [GUARANTEE]",
                                "ACCESS_CONTROL = USERS[design] QUEUES[normal]"),
    "lsb.resources": table("Limit", "NAME = each", "PER_USER = all", "QUEUES = normal",
                           "SLOTS = 64", "JOBS = 10", "MEM = 4096", "RESOURCE = [lic, 4]")
    + table("Limit", "NAME = halves", "PER_HOST = rack", "MEM = 50%")
    + table("Limit", "NAME = unused", "USERS = bo1", "SLOTS = 1")
    + table("GuaranteedResourcePool", "NAME = pool", "TYPE = slots", "DISTRIBUTION = [gold, 25%]"),
}


def rows(cluster, *words):
    return [" ".join(line.split()) for line in cluster.out(*words).splitlines() if line]


@pytest.fixture
def busy(cluster):
    """Three slots run on host1, one is stopped on host2, and two jobs of two slots are held."""
    cluster.up(FILES, hosts=3)
    cluster.hold_slots("-m", "host1", "-n", 3, "-app", "sim", "-sla", "gold",
                       "-R", "rusage[mem=1024:lic=2]")
    cluster.run("bstop", cluster.hold_slots("-m", "host2"))
    cluster.hold_slots("-H", "-n", 2, "-J", "a[1-2]", "-app", "sim")
    return cluster


def test_users(busy):
    assert busy.out("busers") == (
        "USER/GROUP          JL/P    MAX  NJOBS   PEND    RUN  SSUSP  USUSP    RSV\n"
        f"{ME:18}     -     30      8      4      3      0      1      0\n")
    assert rows(busy, "busers", "-w", "-noheader", "all") == sorted([
        "an1 0.5 5 0 0 0 0 0 0 - 0 -", "bo1 - 1 0 0 0 0 0 0 - 0 99",
        "chip - 30 8 4 3 0 1 0 - 2 99", "default - 30 - - - - - - - - 99",
        "design - 20 8 4 3 0 1 0 - 2 -", f"{ME} - 30 8 4 3 0 1 0 - 2 99"])


def test_groups(cluster):
    cluster.up(FILES, hosts=3)
    assert cluster.out("bmgroup", "-w") == (
        "GROUP_NAME    HOSTS\nrack         host1 host2\nroom         rack/ host3\n"
        "rest         host2 host3\n")
    assert rows(cluster, "bmgroup", "-w", "-r", "room")[1:] == ["room host1 host2 host3"]
    assert rows(cluster, "bugroup", "-w") == [
        "GROUP_NAME USERS", f"design an1 {ME}", "chip design/ bo1 ~an1"]
    assert rows(cluster, "bugroup", "-r", "chip")[1:] == [f"chip bo1 {ME}"]
    assert rows(cluster, "bugroup", "-l", "design")[2] == "SHARES: [an1, 3] [default, 1]"


def test_limits(busy):
    each = f"each {ME} normal - -"
    assert rows(busy, "blimits", "-n", "each halves unused") == [
        "INTERNAL RESOURCE LIMITS:", "NAME USERS QUEUES HOSTS PROJECTS SLOTS MEM TMP SWP JOBS",
        f"{each} 4/64 1024/4096 - - 2/10", "halves - - host1 - - 1024/4096 - - -",
        "EXTERNAL RESOURCE LIMITS:", "NAME USERS QUEUES HOSTS PROJECTS lic", f"{each} 2/4"]
    keyed = {row.split(" ", 1)[1] for row in rows(busy, "blimits") if row.startswith("NONAME")}
    assert keyed == {f"{ME} normal - - 4/9 - - - -", "design/ - - - 4/20 - - - -",
                     "chip/ - - - 4/30 - - - -", f"{ME} - - - 4/30 - - - -"}
    assert rows(busy, "blimits", "-a", "-n", "unused")[2:] == ["unused bo1 - - - 0/1 - - - -"]
    assert rows(busy, "blimits", "-n", "each halves", "-u", "bo1")[2:] == [
        "halves - - host1 - - 1024/4096 - - -"]
    assert busy.run("blimits", "-n", "halves", "-m", "host2").stderr == "No resource usage found.\n"
    assert rows(busy, "blimits", "-c", "-n", "halves") == [
        "Begin Limit", "NAME = halves", "PER_HOST = rack/", "MEM = 50%", "End Limit"]


def test_applications_and_classes(busy):
    assert rows(busy, "bapp") == [
        "APPLICATION_NAME NJOBS PEND RUN SUSP", "sim 7 4 3 0", "idle 0 0 0 0"]
    assert rows(busy, "bapp", "-l", "sim")[:7] == [
        "APPLICATION NAME: sim", "-- Simulations.", "STATISTICS:", "NJOBS PEND RUN SSUSP USUSP RSV",
        "7 4 3 0 0 0", "PARAMETERS:", "RUNLIMIT: 90"]
    assert rows(busy, "bsla") == [
        "SERVICE CLASS NAME: gold", "ACCESS CONTROL: USERS[design/] QUEUES[normal]",
        "AUTO ATTACH: N", "GOAL: GUARANTEE", "POOL_NAME TYPE GUARANTEE_CONFIG TOTAL_USED",
        "pool slots 25% 3", "NJOBS PEND RUN SSUSP USUSP RSV", "3 0 3 0 0 0"]


def test_a_cluster_without_any(cluster):
    cluster.up()
    for words, code, said in [
            ("bmgroup", 0, "No host group"), ("bugroup", 0, "No user group"),
            ("bapp", 0, "No application profile"), ("bsla", 0, "No service class"),
            ("blimits", 0, "No resource usage"), ("bmgroup x", 255, "x: No such user/host group"),
            ("bapp x", 255, "x: No such application"), ("bsla x", 255, "x: No such service class")]:
        result = cluster.run(*words.split(), code=code)
        assert result.stdout == "" and result.stderr.startswith(said)
