"""`sluice check`: settings that load, and cannot do what they say."""

from pathlib import Path

import pytest

from harness import PROJECT, Cluster, params, queue, section, shared, table


@pytest.fixture
def desk(tmp_path):
    """A folder to check, with no cluster to shut down afterwards."""
    return Cluster(tmp_path)


def mistakes(cluster, files=None, path=None):
    cluster.configure(files or {})
    return cluster.check(path or cluster.config)["mistakes"]


def blamed(found):
    """Each mistake as "code KEY"."""
    return [f"{each['code']} {each['key']}" for each in found]


def queues(*sections, **others):
    """Files. In `others`, lsb_hosts stands for lsb.hosts."""
    return {"lsb.queues": "".join(sections),
            **{name.replace("_", "."): text for name, text in others.items()}}


def listed(*names):
    return table("Host", "HOSTNAME", *names)


def slots(*rows):
    return table("Host", "HOST_NAME MXJ", *rows)


def groups(kind, *rows):
    return table(f"{kind}Group", "GROUP_NAME GROUP_MEMBER", *rows)


def limit(**keys):
    return section("Limit", **keys)


def pool(distribution, name="p", **keys):
    keys = {"NAME": name, "TYPE": "slots", "DISTRIBUTION": distribution, **keys}
    return section("GuaranteedResourcePool", **keys)


def pair(high=None, low=None, **others):
    return queues(queue("high", **{"PRIORITY": 9, "PREEMPTION": "PREEMPTIVE[low]", **(high or {})}),
                  queue("low", **{"PRIORITY": 5, **(low or {})}), **others)


LICENCE = {"lsf_shared": table("Resource", "RESOURCENAME TYPE", "lic Numeric"),
           "lsf_cluster_c": table("ResourceMap", "RESOURCENAME LOCATION", "lic (4@[all])")}
EIGHT = {"lsb_hosts": slots("a 4", "b 4")}
TEAM = groups("User", "team (ann bob)")

# Each row: the mistake, the files for a value, values that have the mistake, values that do not.
BOUNDARIES = {
    "hosts that cancel": (
        "queue-no-hosts HOSTS", lambda hosts: queues(queue("normal", HOSTS=hosts), lsb_hosts=groups(
            "Host", "empty ()", "rack (r[1-4])", "gpu (gpu*)", "both (rack gpu)")),
        ["none", "empty", "a ~a", "r2 ~rack", "rack ~r[1-2] ~r[3-4]", "both ~r* ~g*", "~all"],
        ["empty a", "r5 ~rack", "rack ~r[1-3]", "g* ~gpu", "all ~both", "unheard"]),
    "hosts that are not listed": (
        "queue-no-hosts HOSTS", lambda hosts: queues(
            queue("normal", HOSTS=hosts), lsf_cluster_c=listed("a", "b", "login"),
            lsb_hosts=slots("login 0")),
        ["c", "c*", "all ~a ~b ~login", "login"], ["a c", "a*", "all ~a ~login"]),
    "hosts that may join": (
        "queue-no-hosts HOSTS", lambda more: queues(
            queue("normal", HOSTS="cloud*"), lsf_cluster_c=listed("a") + more),
        [""], [params(LSF_HOST_ADDR_RANGE="*.*.*.*")]),
    "a class's hosts": (
        "queue-no-hosts HOSTLIST",
        lambda nodes: {"maui.cfg": "CLASSCFG[big] HOSTLIST=^big\n", "nodes": nodes},
        ["small1 np=2\n"], ["big1 np=2\n", ""]),
    "users": (
        "queue-no-users USERS", lambda users: queues(
            queue("normal", USERS=users), lsb_users=groups("User", "empty ()", "team (ann bob)")),
        ["none", "empty", "team ~ann ~bob", "ann ~team", "users ~users"],
        ["team ~ann", "all ~team", "users ~team", "ann ~users"]),
    "shares": (
        "queue-no-shares FAIRSHARE", lambda shares: queues(
            queue("normal", USERS="ann", FAIRSHARE=f"USER_SHARES[{shares}]"),
            lsb_users=table("UserGroup", "GROUP_NAME GROUP_MEMBER USER_SHARES",
                            "team (ann bob) ([bob,1])", "rest (bob cyd) ()")),
        ["[bob,1]", "[rest,1]", "[team,1]"],
        ["[ann,1]", "[team@,1]", "[bob,1] [others,1]", "[users,1]"]),
    "a victim's priority": (
        "preemption-priority PREEMPTION", lambda n: pair(low={"PRIORITY": n}), [9, 10], [8]),
    "a preemptor's priority": (
        "preemption-priority PREEMPTION",
        lambda n: queues(queue("a", PRIORITY=5, PREEMPTION="PREEMPTABLE[normal]"),
                         queue("normal", PRIORITY=n)), [5], [6]),
    "no victim": (
        "preemption-no-victim PREEMPTION",
        lambda word: queues(queue("normal", PRIORITY=9, PREEMPTION=word), queue("low")),
        ["PREEMPTIVE[typo]", "PREEMPTIVE[all ~low]", "PREEMPTIVE[x*]"],
        ["PREEMPTIVE", "PREEMPTIVE[l*]"]),
    "no preemptor": (
        "preemption-no-preemptor PREEMPTION",
        lambda n: queues(queue("normal", PRIORITY=5, PREEMPTION="PREEMPTABLE"),
                         queue("other", PRIORITY=n)), [5], [6]),
    "common hosts": (
        "preemption-no-common-hosts PREEMPTION",
        lambda hosts: pair({"HOSTS": "a[1-4] gpu*"}, {"HOSTS": hosts}),
        ["a[5-8]", "cpu*", "all ~a* ~gpu*"], ["a[4-8]", "g*", "*x", "gpu1", "all ~a*"]),
    "other things in common": (
        "preemption-no-common-hosts PREEMPTION",
        lambda more: pair({"HOSTS": "a"}, {"HOSTS": "b"}, **more),
        [LICENCE, {"lsb_resources": limit(PER_HOST="all", SLOTS=4)}],
        [{**LICENCE, "lsb_params": params(PREEMPTABLE_RESOURCES="lic")},
         {"lsb_resources": limit(SLOTS=4)}]),
    "guards": (
        "preemption-guarded PREEMPTION", lambda keys: pair(low=keys),
        [{"RUNLIMIT": 30, "NO_PREEMPT_INTERVAL": 30},
         {"RUNLIMIT": 30, "NO_PREEMPT_FINISH_TIME": 30},
         {"NO_PREEMPT_INTERVAL": 10, "NO_PREEMPT_RUN_TIME": 10},
         {"RUNLIMIT": 30, "NO_PREEMPT_INTERVAL": 15, "NO_PREEMPT_RUN_TIME": "50%"}],
        [{"RUNLIMIT": 30, "NO_PREEMPT_INTERVAL": 29},
         {"RUNLIMIT": 30, "NO_PREEMPT_FINISH_TIME": 29},
         {"NO_PREEMPT_INTERVAL": 10, "NO_PREEMPT_RUN_TIME": 11}, {"NO_PREEMPT_INTERVAL": 999},
         {"RUNLIMIT": 30, "NO_PREEMPT_INTERVAL": 15, "NO_PREEMPT_RUN_TIME": "51%"}]),
    "an application's guards": (
        "preemption-guarded PREEMPTION",
        lambda n: pair(low={"RUNLIMIT": 30, "NO_PREEMPT_INTERVAL": 30}, lsb_applications=table(
            "Application", "NAME = app", f"NO_PREEMPT_INTERVAL = {n}")), [30], [29]),
    "a victim without jobs": (
        "preemption-no-jobs PREEMPTION",
        lambda parent: queues(pair()["lsb.queues"], queue("child", PARENT_QUEUE=parent)),
        ["low"], ["/"]),
    "a user's limit in a queue": (
        "limit-hidden UJOB_LIMIT",
        lambda caps: queues(queue("normal", QJOB_LIMIT=caps[0], UJOB_LIMIT=caps[1])),
        [(10, 11), (10, "10,11")], [(10, 10), (10, "9,11"), (0, 11), ("5,11", 11)]),
    "a queue's limit under a Limit": (
        "limit-hidden QJOB_LIMIT", lambda keys: queues(
            queue("normal", QJOB_LIMIT=10, HOSTS="a b"), lsb_resources=limit(**keys)),
        [{"SLOTS": 9}, {"PER_QUEUE": "all", "SLOTS": 9}, {"HOSTS": "a b c", "SLOTS": 9},
         {"QUEUES": "n*", "USERS": "all", "SLOTS": 9}],
        [{"SLOTS": 10}, {"QUEUES": "all ~normal", "SLOTS": 9}, {"HOSTS": "a", "SLOTS": 9},
         {"PER_USER": "all", "SLOTS": 9}, {"APPS": "all", "SLOTS": 9}, {"JOBS": 9}, {"MEM": 9}]),
    "a member's limit": (
        "limit-hidden MAX_JOBS",
        lambda row: {"lsb.users": TEAM + table("User", "USER_NAME MAX_JOBS", "team 10", row)},
        ["ann 11", "team@ 11"], ["ann 10", "cyd 11", "users 11", "default 11"]),
    "jobs under slots": (
        "limit-hidden JOBS", lambda n: {"lsb.resources": limit(SLOTS=8, JOBS=n)}, [9], [8]),
    "a limit that suspended jobs fill": (
        "limit-hidden QJOB_LIMIT", lambda own: pair(**own, lsb_resources=limit(SLOTS=8)),
        [{"low": {"QJOB_LIMIT": 9}}], [{"high": {"QJOB_LIMIT": 9}}]),
    "a limit under a parent's cap": (
        "limit-hidden QJOB_LIMIT", lambda n: queues(
            queue("top", CAPACITY=8), queue("normal", PARENT_QUEUE="top", QJOB_LIMIT=n)), [9], [8]),
    "a limit above a host's slots": (
        "limit-hidden HJOB_LIMIT", lambda row: queues(
            queue("normal", HJOB_LIMIT=5), lsb_hosts=slots("default 4", row)),
        ["a 4"], ["a 5", "a !", "BIG_MODEL 8", "big* 5"]),
    "Maui's limits": (
        "limit-hidden MAXPROC", lambda lines: {"maui.cfg": f"USERCFG[ann] MAXPROC=9\n{lines}\n"},
        ["SYSCFG MAXPROC=8"],
        ["SYSCFG MAXPROC=9", "USERCFG[DEFAULT] MAXPROC=8", "GROUPCFG[DEFAULT] MAXPROC=8",
         "USERCFG[bob] MAXPROC=8"]),
    "a pool's slots": (
        "guarantee-beyond-capacity DISTRIBUTION",
        lambda text: queues(lsb_resources=text, **EIGHT),
        [pool("[x,5] [y,4]"), pool("[x,50%] [y,5]"), pool("[x,5]", HOSTS="a"),
         pool("[x,3]", TYPE="hosts"), pool("[x,3]", TYPE="package[slots=3]"),
         pool("[x,5]") + pool("[y,4]", "q"), pool("[x,5]") + pool("[y,4]", "q", HOSTS="a"),
         pool("[x,10%]", HOSTS="none")],
        [pool("[x,4] [y,4]"), pool("[x,50%] [y,4]"), pool("[x,4]", HOSTS="a"),
         pool("[x,2]", TYPE="hosts"), pool("[x,2]", TYPE="package[slots=3]"),
         pool("[x,5]") + pool("[x,4]", "q"), pool("[x,99]", HOSTS="a c")]),
    "capacity that is unknown": (
        "guarantee-beyond-capacity DISTRIBUTION",
        lambda more: queues(lsb_resources=pool("[x,9]"), **more),
        [{"lsb_hosts": slots("default 4"), "lsf_cluster_c": listed("a", "b")},
         {"lsb_hosts": slots("n[1-2] 4")}, {"nodes": "a np=4\nb np=4\n"}],
        [{}, {"lsb_hosts": slots("default 4")}, {"lsb_hosts": slots("a 4", "b !")},
         {"lsb_hosts": slots("master 0")}, {"lsf_cluster_c": listed("a", "b")}]),
    "all of a pool and more": (
        "guarantee-beyond-capacity DISTRIBUTION",
        lambda n: {"lsb.resources": pool(f"[x,{n}%] [y,1]")}, [100], [99]),
    "licences": (
        "guarantee-beyond-capacity DISTRIBUTION",
        lambda n: queues(lsb_resources=pool(f"[x,{n}]", TYPE="resource[lic]"), **LICENCE),
        [5], [4]),
    "queues' guarantees": (
        "guarantee-beyond-capacity GUARANTEE",
        lambda keys: queues(queue("first", GUARANTEE=3), queue("normal", **keys), **EIGHT),
        [{"GUARANTEE": 6}, {"GUARANTEE": 5, "HOSTS": "a"}],
        [{"GUARANTEE": 5}, {"GUARANTEE": 4, "HOSTS": "a"}, {"GUARANTEE": "mem=999G"}]),
    "a guarantee above a limit": (
        "guarantee-beyond-limit GUARANTEE",
        lambda n: queues(queue("normal", GUARANTEE=n, QJOB_LIMIT=4)), [5], [4]),
    "a slot pool": (
        "guarantee-beyond-capacity SLOT_SHARE",
        lambda n: queues(queue("a", SLOT_POOL="p", SLOT_SHARE=60),
                         queue("normal", SLOT_POOL="p", SLOT_SHARE=n)), [41], [40]),
}


@pytest.mark.parametrize("name", BOUNDARIES)
def test_each_side_of_the_boundary(desk, name):
    mistake, files, faulty, sound = BOUNDARIES[name]
    for value in faulty + sound:
        for stale in desk.config.iterdir():
            stale.unlink()
        found = mistakes(desk, files(value))
        assert blamed(found) == [mistake] * (value in faulty), (value, found)


def test_a_mistake_has_its_place_and_amounts_and_fails_nothing(desk):
    (found,) = mistakes(desk, queues(queue("normal", QJOB_LIMIT=10, UJOB_LIMIT=20)))
    message = ("UJOB_LIMIT of queue normal allows 20 slots, but is hidden and never stops a job: "
               "QJOB_LIMIT of queue normal (lsb.queues:3) allows only 10 slots")

    assert found == {"file": f"{desk.config}/lsb.queues", "line": 4, "key": "UJOB_LIMIT",
                     "code": "limit-hidden", "message": message}
    assert desk.out("sluice", "check", "lsb.queues", cwd=desk.config).splitlines() == [
        f"lsb.queues:4: warning: UJOB_LIMIT: {message} [limit-hidden]",
        "The configuration loads. Settings: 3 enforced. Policy mistakes: 1."]


def test_in_one_file_alone_a_name_may_be_a_group(desk):
    files = pair({"HOSTS": "a"}, {"HOSTS": "b", "USERS": "x", "FAIRSHARE": "USER_SHARES[[y,1]]"})

    assert len(mistakes(desk, files)) == 2
    assert mistakes(desk, path=desk.config / "lsb.queues") == []


def test_a_timed_line_is_blamed_only_if_it_never_counts(desk):
    def lines_blamed(*lines):
        text = table("Queue", "QUEUE_NAME = normal", *lines)
        return [each["line"] for each in mistakes(desk, {"lsb.queues": text})]

    def timed(key, day, night):
        return ["#if time(8:00-18:00)", f"{key} = {day}", "#else", f"{key} = {night}", "#endif"]

    assert lines_blamed("UJOB_LIMIT = 20", *timed("QJOB_LIMIT", 10, 20)) == []
    assert lines_blamed("UJOB_LIMIT = 20", *timed("QJOB_LIMIT", 10, 19)) == [3]
    assert lines_blamed("QJOB_LIMIT = 20", *timed("UJOB_LIMIT", 10, 21)) == [7]


def test_the_running_cluster_counts_for_its_own_folder_or_on_request(cluster):
    files = queues(queue("normal", GUARANTEE="slots=4:mem=9G"), queue("far", HOSTS="host2"))
    cluster.up(files, slots=4, mem="8G")
    (cluster.work / "lsb.queues").write_text(files["lsb.queues"])

    found = mistakes(cluster)

    assert blamed(found) == ["guarantee-beyond-capacity GUARANTEE", "queue-no-hosts HOSTS"]
    assert "9 GB of mem, but the capacity of its hosts is 8 GB" in found[0]["message"]
    assert mistakes(cluster, path=cluster.work) == []
    live = cluster.check(cluster.work, "--live")
    assert blamed(live["mistakes"]) == blamed(found)
    cluster.run("sluice", "down")
    refused = cluster.run("sluice", "check", cluster.work, "--live", code=1)
    assert "needs a running cluster" in refused.stderr


def test_one_hidden_limit_among_a_thousand(desk):
    rows = [f"(p{i}) {i + 10}" for i in range(1000)] + ["(p700 p701) 710"]

    (found,) = mistakes(desk, {"lsb.resources": table("Limit", "PROJECTS SLOTS", *rows)})

    assert found["line"] == 3 + 701


def test_the_examples_and_real_sites_have_none(desk):
    for parent in (PROJECT / "examples", shared("samples/lsf"), shared("samples/torque")):
        for folder in filter(Path.is_dir, parent.iterdir()):
            assert desk.check(folder, code=None)["mistakes"] == [], folder
