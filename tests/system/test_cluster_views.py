"""bqueues, bhosts, bparams, lsid, and what badmin opens and closes."""

import json
import re

import pytest

from harness import params, queue, table, wait_for

FILES = {
    "lsb.queues": queue("normal", PRIORITY=30) + queue(
        "a_queue_with_a_long_name", PRIORITY=50, DESCRIPTION="For haste.", QJOB_LIMIT=8,
        UJOB_LIMIT=6, RUNLIMIT="12:00", MEMLIMIT="4G", HOSTS="host2", RES_REQ="span[hosts=1]",
        PREEMPTION="PREEMPTIVE[normal]"),
    "lsb.hosts": "Begin HostGroup\nGROUP_NAME GROUP_MEMBER\nrack (host2)\nEnd HostGroup\n",
}


def statuses(cluster, *words):
    return [line.split()[1] for line in cluster.out("bhosts", "-noheader", *words).splitlines()]


def test_the_tables_count_slots(cluster):
    cluster.up(FILES, hosts=2).hold_slots("-m", "host1", "-n", 3)
    cluster.run("bstop", cluster.hold_slots("-m", "host1"))
    cluster.hold_slots("-m", "host1", "-n", 2)
    assert cluster.out("bqueues") == (
        "QUEUE_NAME      PRIO STATUS          MAX JL/U JL/P JL/H NJOBS  PEND   RUN  SUSP\n"
        "a_queue_with_a_  50  Open:Active       8    6    -    -     0     0     0     0\n"
        "normal           30  Open:Active       -    -    -    -     6     2     3     1\n")
    assert "\na_queue_with_a_long_name " in cluster.out("bqueues", "-w")
    assert cluster.out("bhosts") == (
        "HOST_NAME          STATUS       JL/U    MAX  NJOBS    RUN  SSUSP  USUSP    RSV\n"
        "host1              closed          -      4      4      3      0      1      0\n"
        "host2              ok              -      4      0      0      0      0      0\n")
    assert statuses(cluster, "-w") == ["closed_Full", "ok"]
    assert statuses(cluster, "rack") == ["ok"]


def test_a_queue_at_length(cluster):
    shown = cluster.up(FILES, hosts=2).out("bqueues", "-l", "a_queue_with_a_long_name")
    assert shown.startswith(
        "\nQUEUE: a_queue_with_a_long_name\n  -- For haste.\n\nPARAMETERS/STATISTICS\n"
        "PRIO NICE STATUS          MAX JL/U JL/P JL/H NJOBS  PEND   RUN SSUSP USUSP  RSV\n"
        " 50    0  Open:Active       8    6    -    -     0     0     0     0     0    0\n")
    assert re.search(r"MAXIMUM LIMITS:\n RUNLIMIT\n 720.0 min of \S+\n\n MEMLIMIT\n 4 G\n", shown)
    assert ("USERS: all\nHOSTS:  host2\nRES_REQ:  span[hosts=1]\nPREEMPTION:  PREEMPTIVE[normal]\n"
            in shown)
    assert "This is the default queue." in cluster.out("bqueues", "-l", "normal")


def test_a_host_at_length(cluster):
    cluster.up().hold_slots("-R", "rusage[mem=2G]")
    lines = cluster.out("bhosts", "-l").splitlines()
    assert lines[:3] == [
        "HOST  host1",
        "STATUS           CPUF  JL/U    MAX  NJOBS    RUN  SSUSP  USUSP    RSV DISPATCH_WINDOW",
        "ok               1.00     -      4      1      1      0      0      0      -"]
    names, total, reserved = (line.split() for line in lines[5:8])
    load = dict(zip(names, zip(total[1:], reserved[1:])))
    assert (load["mem"], load["slots"]) == (("6G", "2G"), ("3", "-"))


def test_parameters_and_identity(cluster):
    cluster.up({"lsb.params": params(JOB_ACCEPT_INTERVAL=2, MBD_SLEEP_TIME=10)})
    shown = cluster.out("bparams").splitlines()
    assert shown[0] == "Default Queues:  normal"
    assert shown[3] == "Job Accepting Interval:  20 seconds"
    settings = dict(re.findall(r"^ +(\w+) = (.+)$", cluster.out("bparams", "-a"), re.M))
    assert settings["MAX_JOB_ARRAY_SIZE"] == "1000000"
    assert settings["RESOURCE_RESERVE_PER_TASK"] == "N"
    assert settings["MAX_USER_PRIORITY"] == "-"
    assert re.search(r"\n\nSeconds; .*\n    MBD_SLEEP_TIME = 10\n", cluster.out("bparams", "-l"))
    names, values = (line.split() for line in cluster.out("lsclusters").splitlines())
    assert names == "CLUSTER_NAME STATUS MASTER_HOST ADMIN HOSTS SERVERS".split()
    assert values[:3] + values[4:] == ["sluice", "ok", "host1", "1", "1"]
    assert re.fullmatch(r"Sluice LSF-compatible 10\.1\.0\.14,.*\n.*\n\n"
                        r"My cluster name is sluice\nMy master name is host1\n",
                        cluster.out("lsid"))


def test_closing_hosts(cluster):
    cluster.up(FILES, hosts=2)
    assert cluster.out("badmin", "hclose", "-C", "new\ndisk", "rack") == (
        "Close <host2> ...... done\n")
    assert statuses(cluster, "-w") == ["ok", "closed_Adm"]
    assert 'COMMENT: "new disk"' in cluster.out("bhosts", "-l", "host2")
    job = cluster.hold_slots("-m", "host2")
    assert "Closed by LSF administrator: 1 host;" in cluster.field(job, "pend_reason")
    assert sorted(cluster.out("badmin", "hopen", "all").splitlines()) == [
        "Open <host1> ...... done", "Open <host2> ...... done"]
    cluster.wait_states({job: "RUN"})


def test_closed_and_inactive_queues(cluster):
    cluster.up()
    assert cluster.out("badmin", "qinact", "normal") == "Queue <normal> is inactivated\n"
    job = cluster.hold_slots()
    assert cluster.field(job, "pend_reason") == "The queue is inactivated by the administrator;"
    assert cluster.out("badmin", "qclose", "all") == "Queue <normal> is closed\n"
    assert cluster.out("badmin", "mbdrestart").endswith("mbatchd restart initiated\n")
    assert " Closed:Inact " in cluster.out("bqueues")
    cluster.run("bsub", "true", code=255)
    assert cluster.out("badmin", "qact", "normal") == "Queue <normal> is activated\n"
    cluster.wait_states({job: "RUN"})
    assert cluster.out("badmin", "qopen", "normal") == "Queue <normal> is opened\n"
    cluster.submit("true")


def test_bad_arguments(cluster):
    cluster.up()
    for words, said in [
            ("bqueues nowhere", "nowhere: No such queue"), ("bhosts host9", "host9: Bad host name"),
            ("badmin hclose host9", "host9: Bad host name"),
            ("lsclusters x", "x: Unknown cluster"),
            ("badmin qclose nowhere", "nowhere: No such queue"), ("badmin qclose", "Name one"),
            ("badmin diagnose", "diagnose: This subcommand is not supported."),
            ("bqueues -m host9", "host9: Bad host name"), ("bhosts -json", "-json needs -o"),
            ("bqueues -l -o max", "-l cannot be used with -o"), ("lsload -o x", "<x> in the"),
            ("bhosts -rconly -o max", "-rconly cannot be used with -o"),
            ("bhosts -rc -json -o max", "-rc cannot be used with -json"),
            ("bhosts -rconly -l", "-l cannot be used with -rconly"),
            ("bhosts -rconly host1", "Hosts cannot be named with -rconly"),
            ("bhosts -s -rc", "-rc cannot be used with -s"),
            ("lshosts -s -T", "-T cannot be used with -s"),
            ("lshosts -l -T", "-l cannot be used with -T"),
            ("lsload -gpuload -I ut", "-I cannot be used with -gpuload"),
            ("bhosts -e", "-e: This option is not supported."), ("lsid x", "Usage: lsid")]:
        result = cluster.run(*words.split(), code=255)
        assert result.stdout == "" and result.stderr.startswith(said)


def test_wide_queues_count_waiting_jobs_as_well_as_their_slots(cluster):
    cluster.up().hold_slots("-n", 2, "-J", "a[1-5]")
    cluster.hold_slots("-H", "-n", 3)

    assert cluster.out("bqueues", "-w") == (
        "QUEUE_NAME      PRIO STATUS          MAX JL/U JL/P JL/H NJOBS  PEND   RUN  SUSP"
        "   RSV PJOBS\n"
        "normal           30  Open:Active       -    -    -    -    13     9     4     0"
        "     0     4\n")


def test_chosen_columns(cluster):
    cluster.up(FILES, hosts=2).hold_slots("-m", "host1", "-n", 3, "-R", "rusage[mem=2G]")
    assert cluster.out("bqueues", "-o", "qname:6 prio run max runlimit memlimit delimiter=','") == (
        "QUEUE_,PRIORITY,RUN,MAX,MAX_RUNLIMIT,MAX_MEMLIMIT\n"
        "a_queu,50,0,8,720.0,4 G\nnormal,30,3,-,-,-\n")
    assert json.loads(cluster.out("bhosts", "-json", "-o", "hname run jlu available_mem")) == {
        "COMMAND": "bhosts", "HOSTS": 2, "RECORDS": [
            {"HOST_NAME": "host1", "RUN": "3", "JL_U": "", "AVAILABLE_MEM": "6G"},
            {"HOST_NAME": "host2", "RUN": "0", "JL_U": "", "AVAILABLE_MEM": "8G"}]}
    (load,) = json.loads(cluster.out("lsload", "-json", "-o", "all", "rack"))["RECORDS"]
    assert list(load) == "HOST_NAME status r15s r1m r15m ut pg io ls it tmp swp mem".split()
    assert load["HOST_NAME"] == "host2" and re.fullmatch(r"[\d.]+[MGT]", load["mem"])
    assert json.loads(cluster.out("bqueues", "-json", "-o", "all"))["QUEUES"] == 2


@pytest.mark.enforces("lsf.conf:LSB_BQUEUES_FORMAT", "lsf.conf:LSB_BHOSTS_FORMAT",
                      "lsf.conf:LSF_LSLOAD_FORMAT")
def test_the_site_chooses_columns(cluster):
    cluster.up({"lsf.conf": 'LSB_BQUEUES_FORMAT="qname pend"\nLSB_BHOSTS_FORMAT="hname max"\n'
                            'LSF_LSLOAD_FORMAT="hname stat"\n'})
    assert [cluster.out(name, "-noheader") for name in ("bqueues", "bhosts", "lsload")] == [
        "normal 0\n", "host1 4\n", "host1 ok\n"]
    assert cluster.out("bhosts", "-w").startswith("HOST_NAME          STATUS")


def test_whom_queues_admit(cluster):
    cluster.up({**FILES, "lsb.users": table("UserGroup", "GROUP_NAME GROUP_MEMBER", "team (ann)"),
                "lsb.params": params(DEFAULT_QUEUE="open"),
                "lsb.queues": queue("open") + queue("racked", HOSTS="rack", USERS="team daemon")
                + queue("most", HOSTS="all ~host2", FAIRSHARE="USER_SHARES[[bob, 1]]",
                        INTERACTIVE="NO")}, hosts=3)
    for words, queues in [("-m host1", "open most"), ("-m rack", "open racked"), ("-m all", "open"),
                          ("-u ann", "open racked"), ("-u team", "open racked"),
                          ("-u bob", "open most"), ("-u all", "open"), ("-u bob -m host2", "open")]:
        assert cluster.out("bqueues", "-noheader", "-o", "qname", *words.split()).split() == (
            queues.split()), words
    assert "\nUSERS: team/ daemon\nHOSTS:  rack/\n" in cluster.out("bqueues", "-l", "racked")
    most = cluster.out("bqueues", "-l", "most")
    assert sorted(re.search("^HOSTS: (.*)", most, re.M)[1].split()) == ["host1", "host3"]
    assert "SCHEDULING POLICIES:  FAIRSHARE  NO_INTERACTIVE\n" in most


@pytest.mark.parametrize("name, hosts", [("fab", ["host1", "host2"]), ("host2", ["host2"])])
def test_the_clusters_name_stands_for_all_of_it_unless_a_host_has_it(cluster, name, hosts):
    cluster.up({"lsf.shared": table("Cluster", "ClusterName", name),
                "lsb.queues": queue("normal", HOSTS="host1") + queue("any")}, hosts=2)
    cluster.submit("-H", "true")
    whole = len(hosts) > 1

    assert cluster.out("bhosts", "-noheader", "-o", "hname", name).split() == hosts
    assert ("normal" in cluster.out("bqueues", "-m", name)) == whole
    assert ("PSUSP" in cluster.out("bjobs", "-m", name)) == whole


def test_hosts_are_chosen_and_ranked_by_the_figures_shown(cluster):
    cluster.up(hosts=3, mem="2G")
    cluster.wait_states({cluster.hold_slots("-m", host, "-R", f"rusage[mem={size}]"): "RUN"
                         for host, size in [("host1", 2000), ("host3", 100)]})

    def chosen(command, *words):
        return "".join(line.split()[0][-1] for line in cluster.out(
            command, "-noheader", *words).splitlines())

    assert [chosen("bhosts", "-alloc", "-R", text) for text in (
        "mem>99", "order[mem]", "order[-mem]", "select[mem>99] order[slots:-mem]")] == [
        "23", "231", "132", "23"]
    wait_for(lambda: "1" in chosen("lsload", "-R", "mem>99"), "host1's memory to be seen free")
    cluster.crash("node-host2")
    wait_for(lambda: "unavail" in cluster.out("lsload", "host2"), "host2 to be missed")
    assert chosen("lsload")[-1] == "2" and sorted(chosen("lsload", "-n", 2)) == list("13")
    assert "-n cannot be used" in cluster.run("lsload", "-s", "-n", 1, code=255).stderr
    assert "Unknown resource" in cluster.run("lsload", "-R", "order[x]", code=255).stderr


def test_lshosts_has_chosen_columns(cluster):
    cluster.up({"lsf.shared": table("Resource", "RESOURCENAME TYPE", "fast Boolean"),
                "lsf.cluster.test": table("Host", "HOSTNAME model RESOURCES", "host1 Big (fast)")})
    assert cluster.out("lshosts", "-o", "hname model maxmem res nprocs") == (
        "HOST_NAME model maxmem RESOURCES nprocs\nhost1 Big 8G (fast) -\n")
    assert json.loads(cluster.out("lshosts", "-json", "-o", "server")) == {
        "COMMAND": "lshosts", "HOSTS": 1, "RECORDS": [{"server": "Yes"}]}
