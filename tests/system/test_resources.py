"""GPUs and other devices, bound processors, load thresholds, and the commands that show them."""

import re

import pytest
from harness import queue, table, wait_for
from sensing import elim_conf, set_load

TWO_NODES = {"HWLOC_SYNTHETIC": "package:2 [numa] core:2 pu:2"}


def reporting(variable):
    return f'echo "[${{{variable}-unset}}]" > $LSB_JOBID.units; exec sleep 3600'


def units_of(cluster, job):
    return cluster.wait_file(f"{job}.units").strip()


def rows(text):
    return [line.split() for line in text.splitlines()]


def with_elim(cluster, files, values):
    """An elim that reports what `set_load` last wrote."""
    set_load(cluster, **values)
    return {"lsf.conf": elim_conf(cluster, "while cat load; do sleep 0.2; done"), **files}


def test_jobs_get_distinct_gpus_that_outlast_a_restart(cluster):
    cluster.configure({"lsb.queues": queue("normal") + queue("gpu", GPU_REQ='"num=2"')})
    cluster.run("sluice", "up", "--config", cluster.config, "--slots", 8, "--gpus", 4)
    command = reporting("CUDA_VISIBLE_DEVICES")
    first = cluster.submit("-gpu", "-", command)
    second = cluster.submit("-q", "gpu", command)
    plain = cluster.submit(command, env={"CUDA_VISIBLE_DEVICES": "3"})
    assert [units_of(cluster, job) for job in (first, second, plain)] == ["[0]", "[1,2]", "[]"]
    assert re.search(r"ngpus_physical +1,2\n", cluster.out("bjobs", "-l", second))
    assert "ngpus" not in cluster.out("bjobs", "-l", plain)
    assert cluster.field(second, "gpu_alloc") == cluster.field(second, "first_host") + ":1,2"

    cluster.crash_and_restart()
    waiting = cluster.submit("-R", "rusage[ngpus_physical=2]", command)
    cluster.wait_reason(waiting, "shortage")
    assert [row[-4:] for row in rows(cluster.out("bhosts", "-gpu", "-noheader"))] == [
        ["1", "1", "0", "0"]] * 3 + [["0"] * 4]
    cluster.run("bkill", first)
    assert units_of(cluster, waiting) == "[0,3]"


def test_a_site_declares_devices_of_its_own(cluster):
    cluster.up({
        "lsf.shared": table("Resource", "RESOURCENAME TYPE VARIABLE DESCRIPTION",
                            "npu Numeric VISIBLE_NPUS (Neural units)"),
        "lsf.cluster.test": table("ResourceMap", "RESOURCENAME LOCATION", "npu (3@[default])")})
    jobs = [cluster.submit(*words, reporting("VISIBLE_NPUS"))
            for words in (["-R", "rusage[npu=1]"], ["-n", 2, "-R", "rusage[npu=1/task]"], [])]
    assert [units_of(cluster, job) for job in jobs] == ["[0]", "[1,2]", "[]"]
    assert rows(cluster.out("lsinfo", "npu"))[1] == ["npu", "Numeric", "Dec", "Neural", "units"]


def test_what_is_not_served_is_refused_by_name(cluster):
    cluster.up()
    for words, complaint in [
            (["-gpu", "num=1:mps=yes"], "mps=yes is not supported"),
            (["-gpu", "num=0"], "a number from 1"),
            (["-gpu", "nun=1"], '"nun" is not a known keyword'),
            (["-R", "affinity[core(1):distribute=pack(numa=1)]"], "affinity[] is not supported"),
            (["-R", "affinity[core(1):numa=tight]"], "single-node")]:
        assert complaint in cluster.refusal(*words)


def test_bound_jobs_keep_to_their_numa_policy(cluster):
    cluster.up(slots=8, env=TWO_NODES)
    assert re.findall(r"core\d\(.*\)", cluster.out("lshosts", "-T")) == [
        "core0(0 1)", "core1(2 3)", "core2(4 5)", "core3(6 7)"]
    spread = cluster.hold_slots("-R", "affinity[thread(1)]")
    narrow = cluster.submit("-H", "-R", "affinity[core(3):numa=single-node]", "true")
    cluster.wait_states({spread: "RUN"})
    cluster.crash_and_restart()
    cluster.run("bresume", narrow)
    assert "needs 3 cores within 1 NUMA node" in cluster.why(narrow)["numa-policy"]
    assert f"core0(*0 1)  job {spread}\n" in cluster.out("bhosts", "-aff")
    assert re.search(r"AFFINITY:\n.*\n \S+ +0 +-\n", cluster.out("bjobs", "-l", spread))


def test_a_job_keeps_other_jobs_off_its_numa_node_over_a_restart(cluster):
    cluster.up(slots=8, env=TWO_NODES)
    alone = cluster.hold_slots("-R", "affinity[thread(1,exclusive=(numa,alljobs))]")
    cluster.wait_states({alone: "RUN"})
    cluster.crash_and_restart()
    cluster.wait_states({cluster.hold_slots("-R", "affinity[thread(1)]"): "RUN"})

    later = cluster.hold_slots("-R", "affinity[thread(1,exclusive=(numa))]")

    assert "do not lie as it asks" in cluster.why(later)["processor-layout"]
    assert f"core1(*2 *3)  job {alone}\n" in cluster.out("bhosts", "-aff")
    assert re.search(r"AFFINITY:\n.*\n \S+ +0 +-\n(?! \S)", cluster.out("bjobs", "-l", alone))
    cluster.run("bkill", alone)
    cluster.wait_states({later: "RUN"})


def test_load_holds_back_suspends_and_resumes(cluster):
    cluster.up(with_elim(cluster, {
        "lsf.shared": table("Resource", "RESOURCENAME TYPE INTERVAL INCREASING",
                            "heat Numeric 1 Y"),
        "lsb.queues": queue("normal", PRIORITY=9) + queue("low", heat="30/50"),
        "lsb.hosts": table("Host", "HOST_NAME heat", "default 70/")}, {"heat": 20}))
    low, high = cluster.hold_slots("-q", "low"), cluster.hold_slots()
    cluster.wait_states({low: "RUN", high: "RUN"})
    details = cluster.out("bqueues", "-l", "low")
    assert re.search(r"heat\n loadSched +30.0\n loadStop +50.0\n", details)

    set_load(cluster, heat=80)
    cluster.wait_states({low: "SSUSP", high: "RUN"})
    cluster.crash_and_restart()
    cluster.wait_reason(low, "load-stop")
    waiting = cluster.hold_slots()
    assert "heat is 80 on" in cluster.why(waiting)["load"]
    assert "Host load exceeded threshold: heat" in cluster.out("bjobs", "-s", low)
    assert "closed_Busy" in cluster.out("bhosts", "-w")
    assert rows(cluster.out("lsload", "-I", "heat"))[1][1:] == ["busy", "80.0"]

    set_load(cluster, heat=40)
    cluster.wait_states({low: "SSUSP", waiting: "RUN"})
    assert list(cluster.why(low)) == ["load-resume"]
    set_load(cluster, heat=30)
    cluster.wait_states({low: "RUN"})
    assert "Suspended: Host load exceeded threshold: heat" in cluster.out("bhist", "-UF", low)


def test_one_elim_counts_licences_for_all_hosts(cluster):
    cluster.up(with_elim(cluster, {
        "lsf.shared": table("Resource", "RESOURCENAME TYPE INTERVAL", "lic Numeric 1"),
        "lsf.cluster.test": table("Host", "HOSTNAME", "host2", "host1")
        + table("ResourceMap", "RESOURCENAME LOCATION", "lic ([all])")}, {"lic": 1}), hosts=2)
    first, second = (cluster.hold_slots("-R", "rusage[lic=1]") for _ in range(2))
    cluster.wait_states({first: "RUN", second: "PEND"})
    assert "the shared counter has 0" in cluster.why(second)["shortage"]
    assert rows(cluster.out("bhosts", "-s"))[1:] == [["lic", "0.0", "1.0", "host1", "host2"]]
    assert rows(cluster.out("lsload", "-s", "lic"))[1:] == [["lic", "1.0", "host1", "host2"]]
    assert rows(cluster.out("lshosts", "-s"))[1:] == []
    cluster.crash("node-host2")
    set_load(cluster, lic=2)
    wait_for(lambda: rows(cluster.out("lsload", "-I", "lic", "host1"))[1][2] == "2.0",
             "the other host to take over")
    cluster.wait_states({second: "RUN"})
    cluster.run("sluice", "up")


def test_hosts_are_listed_and_selected(cluster):
    cluster.up({
        "lsf.shared": table("Resource", "RESOURCENAME TYPE", "fast Boolean"),
        "lsf.cluster.test": table("Host", "HOSTNAME model RESOURCES", "host1 ! ()",
                                  "host2 Big (fast)")}, hosts=2, mem="2G")
    header, *hosts = rows(cluster.out("lshosts", "-R", "fast"))
    assert [dict(zip(header, host)).items() >= {
        "HOST_NAME": "host2", "model": "Big", "maxmem": "2G", "RESOURCES": "(fast)"}.items()
        for host in hosts] == [True]
    header, *loads = rows(cluster.out("lsload"))
    assert header == "HOST_NAME status r15s r1m r15m ut pg ls it tmp swp mem".split()
    assert sorted((row[0], len(row)) for row in loads) == [("host1", 12), ("host2", 12)]
    assert all(re.fullmatch(r"[\d.]+[MGT]", row[-1]) for row in loads)
    assert ["Big", "1.0"] in rows(cluster.out("lsinfo", "-m"))
    for words in (["lsload", "-I", "nothing"], ["lshosts", "nothing"], ["lsinfo", "nothing"],
                  ["bhosts", "-R", "nothing>1"]):
        assert cluster.run(*words, code=255).stderr.startswith("nothing: ")


@pytest.mark.parametrize("name, text, complaint", [
    ("lsb.queues", queue("normal", r1m="high/2"), "expected loadSched/loadStop"),
    ("lsb.queues", queue("normal", STOP_COND="rusage[mem=1]"), "expected a condition"),
    ("lsf.shared", table("Resource", "RESOURCENAME TYPE VARIABLE", "npu Boolean X"),
     "only a numeric"),
])
def test_bad_settings_are_reported(cluster, name, text, complaint):
    cluster.configure({name: text})
    result = cluster.run("sluice", "check", cluster.config, code=int(name == "lsf.shared"))
    assert complaint in result.stdout + result.stderr
