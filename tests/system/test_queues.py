"""What the configuration says is what a live cluster does."""

import re

import pytest

from confining import holding
from harness import params, queue, table


def hosts_taken(cluster, count, *words):
    """Where each of `count` new jobs runs, one after another; "" for one that waits."""
    return [cluster.field(cluster.hold_slots(*words), "exec_host") for _ in range(count)]


def parameters(cluster):
    return dict(re.findall(r"(\w+) = (.*)", cluster.out("bparams", "-a")))


def test_the_defaults_with_no_files(cluster):
    cluster.up(slots=2)

    assert cluster.out("bqueues", "-noheader").split()[:3] == ["normal", "30", "Open:Active"]
    assert len(cluster.out("bqueues", "-noheader").splitlines()) == 1
    assert parameters(cluster).items() >= {
        "DEFAULT_QUEUE": "normal", "JOB_ACCEPT_INTERVAL": "0", "MAX_JOB_ARRAY_SIZE": "1000000",
    }.items()
    jobs = [cluster.hold_slots("-M", 100) for _ in range(2)]
    assert cluster.states(*jobs) == ["RUN", "RUN"]
    assert cluster.field(jobs[0], "memlimit") == "100 M"
    cluster.submit("-H", "-J", "a[1-1000000]", "true")
    assert "1000000 elements" in cluster.refusal("-J", "a[1-1000001]")


@pytest.mark.parametrize("hosts, wanted", [
    ("host2", ["host2", "", ""]),
    ("all ~host1 ~host3", ["host2", "", ""]),
    ("host1 host2+1 host3+2", ["host3", "host2", "host1"]),
    ("host2+2 others+1 host1", ["host2", "host3", "host1"]),
    ("late ~host2", ["host3", "", ""]),
    ("nested", ["host2", "", ""]),
    ("empty", ["", "", ""]),
    ("none", ["", "", ""]),
])
def test_hosts(cluster, hosts, wanted):
    groups = table("HostGroup", "GROUP_NAME GROUP_MEMBER", "late (host[2-3])", "empty ()",
                   "nested (late ~*3)")
    cluster.up({"lsb.queues": queue("normal", HOSTS=hosts), "lsb.hosts": groups}, slots=1, hosts=3)

    assert hosts_taken(cluster, 3) == wanted
    if "host1" not in wanted:
        assert "not used by the queue" in cluster.refusal("-m", "host1")


def test_the_most_specific_row_gives_a_host_its_slots(cluster):
    rows = table("Host", "MXJ HOST_NAME r1m", "5 host2 ()", "3 host[2-3] -", "2 default ( )")
    cluster.up({"lsb.hosts": rows}, slots=1, hosts=3)

    lines = [line.split() for line in cluster.out("bhosts", "-noheader").splitlines()]
    assert {words[0]: words[3] for words in lines} == {"host1": "2", "host2": "5", "host3": "3"}


def test_priority_comes_first_and_equal_queues_share_one_order(cluster):
    cluster.up({"lsb.queues": queue("a", PRIORITY=5) + queue("b", PRIORITY=5)
                + queue("top", PRIORITY=6) + queue("unset")}, slots=1)
    cluster.run("badmin", "hclose", "host1")
    jobs = [cluster.submit("-q", name, f"echo {name}{number} >> order")
            for number, name in enumerate(["unset", "b", "a", "b", "top"])]
    cluster.run("badmin", "hopen", "host1")

    assert cluster.finish(jobs[0]) == "DONE"
    assert (cluster.work / "order").read_text().split() == ["top4", "b1", "a2", "b3", "unset0"]


def test_run_and_memory_limits_have_a_default_and_a_ceiling(cluster):
    cluster.up({"lsb.queues": queue("one", RUNLIMIT="1:30", MEMLIMIT=200)
                + queue("two", RUNLIMIT="10 1:30", MEMLIMIT="100 200")})

    for words, wanted in [
        (["-q", "one"], (90, "200 M")),
        (["-q", "two"], (10, "100 M")),
        (["-q", "two", "-W", 90, "-M", 200], (90, "200 M")),
        (["-q", "one", "-W", 1, "-M", 50], (1, "50 M")),
    ]:
        job = cluster.hold_slots(*words)
        minutes = float(cluster.field(job, "runtimelimit").split("/")[0])
        assert (minutes, cluster.field(job, "memlimit")) == wanted, words
    for name in ("one", "two"):
        assert "RUNLIMIT: Cannot exceed" in cluster.refusal("-q", name, "-W", 91)
        assert "MEMLIMIT: Cannot exceed" in cluster.refusal("-q", name, "-M", 201)


def test_a_job_over_the_queues_memory_limit_is_killed(cluster):
    cluster.up({"lsb.queues": queue("normal", MEMLIMIT=20000),
                "lsf.conf": "LSF_UNIT_FOR_LIMITS=KB\n"})

    job = cluster.submit(holding(64))

    assert cluster.finish(job) == "EXIT"
    assert "TERM_MEMLIMIT" in cluster.out("bjobs", "-l", job)


@pytest.mark.parametrize("key, reason", [
    ("QJOB_LIMIT", "The queue has reached its job slot limit"),
    ("UJOB_LIMIT", "User has reached the per-user job slot limit"),
])
def test_slot_limits_count_slots_and_suspended_jobs(cluster, key, reason):
    cluster.up({"lsb.queues": queue("normal", **{key: 3}) + queue("other")}, slots=8)

    wide, blocked, narrow = [cluster.hold_slots("-n", tasks) for tasks in (2, 2, 1)]
    outside = cluster.hold_slots("-q", "other")
    assert cluster.states(wide, blocked, narrow, outside) == ["RUN", "PEND", "RUN", "RUN"]
    assert reason in cluster.out("bjobs", "-p", blocked)
    assert "Too many processors" in cluster.refusal("-n", 4)
    cluster.run("bstop", wide)
    cluster.wait_states({wide: "USUSP", blocked: "PEND"})
    cluster.run("bkill", wide)
    cluster.wait_states({blocked: "RUN"})


def test_a_queues_requirement_is_merged_into_each_jobs(cluster):
    requirement = "select[hname!=host1] rusage[mem=600]"
    cluster.up({"lsb.queues": queue("normal", RES_REQ=requirement)}, mem="1000M", hosts=3)

    assert hosts_taken(cluster, 2, "-R", "select[hname!=host2]") == ["host3", ""]
    assert hosts_taken(cluster, 2, "-m", "host3", "-R", "rusage[mem=400]") == ["host3", ""]
    assert "at most 600 MB of mem" in cluster.refusal("-R", "rusage[mem=601]")


@pytest.mark.parametrize("high, mid, low, victim", [
    ("", "", "", None),
    ("PREEMPTIVE", "", "", "low"),
    ("PREEMPTIVE[mid]", "", "", "mid"),
    ("PREEMPTIVE[low mid+1]", "", "", "mid"),
    ("", "PREEMPTABLE", "", "mid"),
    ("", "", "PREEMPTABLE[high]", "low"),
    ("", "", "PREEMPTABLE[mid]", None),
    ("", "PREEMPTIVE[low] PREEMPTABLE[high]", "", "mid"),
])
def test_preemption(cluster, high, mid, low, victim):
    rules = {"low": low, "mid": mid, "high": high}
    cluster.up({"lsb.queues": "".join(
        queue(name, PRIORITY=priority, **({"PREEMPTION": rule} if rule else {}))
        for priority, (name, rule) in enumerate(rules.items()))}, slots=2)

    jobs = {name: cluster.hold_slots("-q", name) for name in rules}

    change = {victim: "SSUSP"} if victim else {"high": "PEND"}
    assert cluster.states(*jobs.values()) == [change.get(name, "RUN") for name in jobs]


def test_parameters(cluster):
    cluster.up({
        "lsb.queues": queue("short", RUNLIMIT=5) + queue("long"),
        "lsb.params": params(DEFAULT_QUEUE="short long", DEFAULT_PROJECT="chips",
                             MAX_JOB_ARRAY_SIZE=3, RESOURCE_RESERVE_PER_TASK="y"),
    }, slots=8, mem="1000M")

    first = cluster.hold_slots("-n", 2, "-R", "rusage[mem=400]")
    second = cluster.hold_slots("-W", 6, "-R", "rusage[mem=400]")
    assert cluster.records("queue proj_name stat", first, second) == [
        {"QUEUE": "short", "PROJ_NAME": "chips", "STAT": "RUN"},
        {"QUEUE": "long", "PROJ_NAME": "chips", "STAT": "PEND"},
    ]
    cluster.submit("-J", "a[1-3]", "true")
    assert "3 elements" in cluster.refusal("-J", "a[1-4]")


def test_delays_hold_a_job_back(cluster):
    cluster.up({
        "lsb.queues": queue("normal") + queue("eager", JOB_ACCEPT_INTERVAL=0)
        + queue("slow", JOB_ACCEPT_INTERVAL=0, NEW_JOB_SCHED_DELAY=3600),
        "lsb.params": params(JOB_ACCEPT_INTERVAL=1, MBD_SLEEP_TIME=3600),
    })

    jobs = [cluster.hold_slots("-q", name) for name in ("normal", "normal", "eager", "slow")]

    assert cluster.states(*jobs) == ["RUN", "PEND", "RUN", "PEND"]
    assert "Just started a job recently" in cluster.out("bjobs", "-p", jobs[1])
    assert "New job is waiting" in cluster.out("bjobs", "-p", jobs[3])


RESOURCES = table(
    "Resource", "RESOURCENAME TYPE INTERVAL INCREASING DESCRIPTION",
    "fpga Boolean () () (Has a card, any: kind)", "os String () () (System)",
    "lic Numeric () N (Simulator licences)")


def test_a_host_reports_the_part_of_its_memory_that_is_in_use(cluster):
    cluster.up()

    assert hosts_taken(cluster, 1, "-R", "select[mut>0 && mut<1]") == ["host1"]
    assert hosts_taken(cluster, 1, "-R", "select[mut<=0]") == [""]


def test_hosts_are_selected_by_the_sites_resources(cluster):
    hosts = table("Host", "HOSTNAME model type server RESOURCES", "host1 ! ! 1 (os=old)",
                  "host2 big ! 1 (fpga os=new)", "host3 ! ! 0 (fpga)")
    cluster.up({"lsf.shared": RESOURCES, "lsf.cluster.lab": hosts}, hosts=3)

    for selection, wanted in [("fpga", "host2"), ("os==old", "host1"), ("model==big", "host2"),
                              ("fpga && os==old", ""), ("hname==host3", "")]:
        assert hosts_taken(cluster, 1, "-R", f"select[{selection}]") == [wanted], selection
    assert "Bad resource name" in cluster.refusal("-R", "select[fgpa]")
    assert "My cluster name is lab" in cluster.out("lsid")


@pytest.mark.parametrize("location, running", [
    ("(3@[all])", [2, 1, 0]),
    ("1@[default]", [1, 1, 1]),
    ("(3@[all ~host1])", [0, 2, 1]),
    ("(1@[host1 host2] 2@[others])", [1, 0, 2]),
    ("(2@[others] 1@[host1 host2])", [1, 0, 2]),
])
def test_counters(cluster, location, running):
    places = table("ResourceMap", "RESOURCENAME LOCATION", f"lic {location}")
    cluster.up({"lsf.shared": RESOURCES, "lsf.cluster.lab": places}, hosts=3)

    assert [hosts_taken(cluster, 2, "-m", host, "-R", "rusage[lic=1]").count(host)
            for host in ("host1", "host2", "host3")] == running


def test_a_licence_is_preempted_once_the_site_allows_it(cluster):
    cluster.up({
        "lsf.shared": RESOURCES,
        "lsf.cluster.lab": table("ResourceMap", "RESOURCENAME LOCATION", "lic 1@[all]"),
        "lsb.queues": queue("high", PRIORITY=2, PREEMPTION="PREEMPTIVE")
        + queue("low", PREEMPT_GRACE=0),
    })
    low, high = [cluster.hold_slots("-q", name, "-R", "rusage[lic=1]") for name in ("low", "high")]
    assert cluster.states(low, high) == ["RUN", "PEND"]

    cluster.reconfigure({"lsb.params": params(PREEMPTABLE_RESOURCES="lic")})

    cluster.wait_states({low: "SSUSP", high: "RUN"})


def test_a_host_left_out_of_a_map_lacks_the_resource(cluster):
    places = table("ResourceMap", "RESOURCENAME LOCATION", "fpga [all ~host1]")
    cluster.up({"lsf.shared": RESOURCES, "lsf.cluster.lab": places}, hosts=2)
    assert hosts_taken(cluster, 1, "-m", "host1", "-R", "select[fpga]") == [""]
