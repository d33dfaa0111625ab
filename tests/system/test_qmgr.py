"""qmgr, and what its queues do to jobs."""

import socket

import pytest

from harness import PATIENCE_S, as_user, queue, shared
from torque import BATCH, made_queue, qmgr, qsub, qsub_refusal

SAMPLES = ["grycap-role/pbs_server.conf", "nbc-pbspro/qmgr-print-server.txt",
           "rocks-site/qmgr-print-server.txt", "elasticluster/qmgr.bootstrap"]
FRAME_HEADER_BYTES = 12


def pass_frame(source, sink):
    header = source.recv(FRAME_HEADER_BYTES, socket.MSG_WAITALL)
    sink.sendall(header + source.recv(int.from_bytes(header[:4], "big"), socket.MSG_WAITALL))


def dump(cluster, what="p s"):
    return cluster.out("qmgr", "-c", what)


def settings(text):
    return sorted(" ".join(line.replace('"', "").split()) for line in text.splitlines()
                  if line.strip() and not line.startswith("#"))


def findings(cluster, path, code=0):
    report = cluster.check(path, code=code)
    return {each["key"]: each for each in report["settings"]}


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_real_dump_loads_prints_back_and_rebuilds_another_cluster(cluster, sample, saved):
    text = shared(f"samples/torque/{sample}").read_text()
    qmgr(cluster.up(), saved(text))
    cluster.crash_and_restart()
    other = cluster.machine("other").up()

    qmgr(other, dump(cluster))

    assert set(settings(text)) <= set(settings(dump(cluster)))
    assert dump(other) == dump(cluster)
    assert cluster.finish(qsub(cluster, script="true\n")) == "DONE"


def test_only_a_bound_that_is_not_enforced_is_said_to_have_no_effect(cluster):
    said = qmgr(cluster.up(), BATCH + "set queue batch resources_max.select = 2\n"
                                      "set queue batch resources_max.place = pack\n").stderr

    assert said == ("qmgr: warning: resources_max.place has no effect: "
                    "only amounts can be compared\n")
    assert qsub(cluster, "-h", "-l", "select=2") == 1
    assert "max select requirement" in qsub_refusal(cluster, None, "-l", "select=3")


@pytest.mark.parametrize("what", ["server", "queue normal", "node host1"])
def test_a_listing_fails_if_its_second_call_does(cluster, what):
    cluster.up()
    way = cluster.folder / "way"
    (way / "run").mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as node:
        listener.settimeout(PATIENCE_S)
        listener.bind(str(way / "run/commands.sock"))
        listener.listen()
        node.connect(str(cluster.home / "run/commands.sock"))
        command = cluster.start("qmgr", "-c", f"list {what}", env={"SLUICE_HOME": str(way)})
        with listener.accept()[0] as first:
            pass_frame(first, node)
            pass_frame(node, first)
        with listener.accept()[0] as second:
            second.sendall(b"\xff" * FRAME_HEADER_BYTES)
            out, errors = command.communicate(timeout=PATIENCE_S)

    assert (command.returncode, out) == (3, "") and "cannot connect to server" in errors


def test_nodes_are_found_in_whatever_order_they_were_defined(cluster):
    cluster.up({"nodes": "f3 np=3\nf1\nf2 np=2\n"})
    qmgr(cluster, "create node m3,m1,m2\nset node f1,f2,f3,m1,m2,m3 note = seen\ndelete node m3\n")

    for name in ("f1", "f2", "f3", "m1", "m2"):
        assert "note = seen" in dump(cluster, f"list node {name}")
        assert "exists" in qmgr(cluster, f"create node {name}", code=2).stderr
    assert "np = 3" in dump(cluster, "list node f3")
    qmgr(cluster, "list node m3", code=2)


def test_check_names_what_does_nothing_in_a_dump_and_in_a_nodes_file(cluster):
    found = findings(cluster, shared("samples/torque/rocks-site/qmgr-print-server.txt"))
    cluster.configure({"nodes": "n1 np=2 num_node_boards=2 gpu=1\nn[1-2]\nn9 np=many\n"})
    nodes = findings(cluster, cluster.config, code=1)

    assert (found["tcp_timeout"]["status"], found["kill_delay"]["status"]) == (
        "no-effect", "enforced")
    assert findings(cluster, shared("samples/torque/g0rg0n/nodes"))["np"]["status"] == "enforced"
    assert nodes["num_node_boards"]["status"] == "no-effect"
    assert "did you mean gpus?" in nodes["gpu"]["message"]
    assert (nodes["n1"]["line"], nodes["n1"]["fatal"]) == (2, True)
    assert (nodes["np"]["line"], nodes["np"]["fatal"]) == (3, True)


def test_commands_may_be_shortened_joined_and_continued(cluster):
    qmgr(cluster.up(), """c q a,b queue_type=e, Priority = 3 # two at once
        s q a acl_users = ann,bob, resources_max.walltime=90:00; s q a acl_users -= ann
        active queue b
        set queue comment = \\
            "x; #y, z"
        s q priority += 2
        u q a Priority
        quit
        nonsense""")

    assert dump(cluster, "list queue a") == (
        "Queue a\n\tqueue_type = Execution\n\ttotal_jobs = 0\n\tstate_count = Transit:0 Queued:0 "
        "Held:0 Waiting:0 Running:0 Exiting:0 Complete:0\n\tacl_users = bob\n"
        "\tresources_max.walltime = 01:30:00\n\tenabled = False\n\tstarted = False\n\n")
    assert settings(dump(cluster, "p q b Priority,comment")) == [
        "create queue b", "set queue b Priority = 5", "set queue b comment = x; #y, z"]


@pytest.mark.parametrize("line, words", [
    ("frob queue batch", "qmgr: Illegal operation: frob"),
    ("set thing x = 1", "qmgr: Illegal object type: thing."),
    ("set queue batch", "Syntax error"),
    ("set queue batch,nope max_running = 1", "qmgr obj=batch,nope svr=default: Unknown queue"),
    ("set queue batch max_running = 1, max_runing = 2", "did you mean max_running?"),
    ("set queue batch Priority = 1, enabled = maybe", "True or False"),
    ("set queue batch resources_max.mem = 1.5gb", "Illegal attribute or resource value"),
    ("set queue batch resources_max.colour = 1", "Unknown resource type"),
    ("set queue batch resources_default.nodes = 1:ppn=x", "a value as for qsub -l"),
    ("set queue batch resources_default.ncpus = 0", "a value as for qsub -l"),
    ("set queue batch resources_max.nodes = many", "a value as for qsub -l"),
    ("set queue batch total_jobs = 1", "read only"),
    ("create queue fresh,batch", "Queue already exists"),
    ("create queue fresh enabled = True", "no queue_type"),
    ("delete queue batch", "Cannot delete busy queue"),
    ("set server default_queue = nope", "Unknown queue"),
    ("set server managers += ann", "ann@head"),
    ("set node host1 np = 9, properties = mem", "another kind"),
])
def test_a_failed_line_changes_nothing(cluster, line, words):
    qmgr(cluster.up(), BATCH)
    qsub(cluster, "-h")
    before = dump(cluster) + dump(cluster, "p n @server")

    assert words in cluster.run("qmgr", "-c", line, code=2).stderr

    assert dump(cluster) + dump(cluster, "p n @server") == before


def test_later_lines_are_obeyed_unless_it_is_to_abort_or_only_to_check(cluster):
    cluster.up()
    cluster.run("qmgr", "-n", input="create queue x\n")
    cluster.run("qmgr", "-a", input="nonsense\ncreate queue y\n", code=1)
    assert cluster.run("qmgr", "-z", input="nonsense\ncreate queue z\n", code=2).stderr == ""

    assert [line for line in settings(dump(cluster)) if "create" in line] == ["create queue z"]
    cluster.run("sluice", "down")
    assert "cannot connect to server" in cluster.run("qmgr", "-c", "p s", code=3).stderr


def test_a_queue_is_defined_in_one_place(cluster):
    qmgr(cluster.up({"lsb.queues": queue("normal")}), made_queue("batch"))

    for line in ["create queue normal", "set queue normal Priority = 1", "delete queue normal"]:
        assert "lsb.queues defines it" in cluster.run("qmgr", "-c", line, code=2).stderr
    cluster.configure({"lsb.queues": queue("normal") + queue("batch")})
    refused = cluster.run("badmin", "reconfig", code=255)

    assert "queue batch was made with qmgr" in refused.stdout + refused.stderr
    assert cluster.field(qsub(cluster), "queue") == "normal"
    assert cluster.field(cluster.submit("-q", "batch", "true"), "queue") == "batch"
    cluster.run("sluice", "down", "--kill")
    assert "made with qmgr" in cluster.run("sluice", "up", code=1).stderr


def test_the_implied_queue_goes_with_the_first_that_is_made_but_keeps_its_jobs(cluster):
    job = qsub(cluster.up(), "-h", script="true\n")

    assert "still has jobs" in qmgr(cluster, made_queue("batch")).stderr

    assert "No default queue specified" in qsub_refusal(cluster, 191)
    assert "Queue is not enabled" in qsub_refusal(cluster, 175, "-q", "normal")
    cluster.run("qrls", job)
    assert cluster.finish(job) == "DONE"


def test_switches_of_queues_and_of_the_server(cluster):
    qmgr(cluster.up(), BATCH)
    cluster.run("qstop", "batch")
    job = qsub(cluster)
    cluster.run("qdisable", "batch@head")
    cluster.crash_and_restart()

    assert "Queue is not enabled" in qsub_refusal(cluster, 175)
    assert "Closed:Inact" in cluster.out("bqueues")
    assert "Unknown queue" in cluster.run("qenable", "nope", "batch", code=172).stderr
    qmgr(cluster, "set server scheduling = False")
    cluster.run("qstart", "batch")
    assert list(cluster.why(job)) == ["queue-inactive"]
    qmgr(cluster, "set server scheduling = True")
    cluster.wait_states({job: "RUN", qsub(cluster): "RUN"})


ROUTES = (made_queue("small", "resources_max.walltime = 1:00:00", "resources_max.nodect = 1",
                     "resources_default.walltime = 10:00", "from_route_only = True")
          + made_queue("large", "resources_min.walltime = 30:00",
                       "resources_max.walltime = 9:00:00")
          + made_queue("entry", "route_destinations = entry,small,large@head", kind="Route")
          + "set server default_queue = entry\n")


def test_a_routing_queue_leads_to_the_first_that_accepts(cluster):
    qmgr(cluster.up(hosts=2), ROUTES)
    asked = ["mem=1mb", "walltime=1:00:00", "walltime=1:00:01", "nodes=2"]

    jobs = [qsub(cluster, "-h", "-l", each) for each in asked] + [cluster.submit("-W", 90, "true")]

    assert [list(each.values()) for each in cluster.records("queue runtimelimit", *jobs)] == [
        ["small", "10.0"], ["small", "60.0"], ["large", "60.0"], ["large", "540.0"],
        ["large", "90.0"]]
    refusal = qsub_refusal(cluster, 193, "-l", "nodes=2,walltime=60")
    assert "Job rejected by all possible destinations" in refusal
    assert "max nodect" in refusal and "min walltime" in refusal
    assert "only from a routing queue" in qsub_refusal(cluster, 176, "-q", "small")
    assert "cannot satisfy queue max walltime requirement" in qsub_refusal(
        cluster, 190, "-q", "large", "-l", "walltime=10:00:00")
    assert "Unknown queue" in qsub_refusal(cluster, 172, "-q", "nope")
    cluster.run("qstop", "entry")
    assert "not started" in qsub_refusal(cluster, 193)


def test_an_unset_resource_takes_the_first_default_then_the_first_maximum(cluster):
    names = ["queue batch resources_default", "server resources_default",
             "queue batch resources_max", "server resources_max"]
    qmgr(cluster.up(), BATCH + "".join(
        f"set {name}.walltime = {minutes}:00\n" for minutes, name in enumerate(names, 1)))

    for minutes, name in enumerate(names, 1):
        assert cluster.field(qsub(cluster, "-h"), "runtimelimit") == f"{minutes}.0"
        qmgr(cluster, f"unset {name}")


@pytest.mark.parametrize("lines, admitted", [
    (["acl_users = daemon"], "daemon bin"),
    (["acl_users = daemon", "acl_user_enable = True"], "daemon"),
    (["acl_users = -daemon,+", "acl_user_enable = True"], "bin"),
    (["acl_users = daemon@host1.example.org,bin@elsewhere", "acl_user_enable = True"], "daemon"),
    (["acl_user_enable = True"], ""),
    (["acl_groups = bin", "acl_group_enable = True"], "bin"),
    (["acl_groups = bin, acl_group_enable = t, acl_users = daemon, acl_user_enable = t"], ""),
    (["acl_groups = bin, acl_group_enable = t, acl_users = daemon, acl_user_enable = t",
      "acl_logic_or = True"], "daemon bin"),
    (["acl_hosts = *st1", "acl_host_enable = True"], "daemon bin"),
    (["acl_hosts = host10", "acl_host_enable = True"], ""),
    (["disallowed_types = rerunable"], ""),
])
def test_access_lists(site, lines, admitted):
    qmgr(site.up(), made_queue("q", *lines))

    for user in ["daemon", "bin"]:
        words = ["-h", "-q", "q"]
        site.run("qsub", *words, input="true\n", code=0 if user in admitted else 176,
                 **as_user(user))
    if "acl_user_enable = True" in lines:
        site.run("bsub", "-q", "q", "true", code=0 if "bin" in admitted else 255, **as_user("bin"))


def test_the_servers_own_lists(site):
    qmgr(site.up(), BATCH + "set server acl_roots = root@elsewhere")
    assert "Bad UID for job execution" in qsub_refusal(site, 177)
    qmgr(site, "set server acl_users = daemon, acl_user_enable = True, query_other_jobs = False")
    assert "acl_users" in qsub_refusal(site, 159, **as_user("bin"))

    job = qsub(site, "-h", **as_user("daemon"))

    assert site.states(job) == ["PSUSP"]
    site.run("qdel", job, code=153, **as_user("bin"))
    assert "not found" in site.run("bjobs", job, **as_user("bin")).stderr


def test_limits_on_queued_jobs_count_running_ones_too(site):
    qmgr(site.up(), made_queue("q", "max_queuable = 3", "max_user_queuable = 2") + BATCH)
    jobs = [qsub(site, "-q", "q") for _ in "12"]
    site.wait_states(dict.fromkeys(jobs, "RUN"))

    assert "already in queue for user" in qsub_refusal(site, 228, "-q", "q")
    site.run("qmove", "q", qsub(site, "-h"), code=228)
    qsub(site, "-h", "-q", "q", **as_user("bin"))
    assert "already in queue" in qsub_refusal(site, 200, "-q", "q", **as_user("daemon"))
    site.run("qdel", jobs[0])
    site.finish(jobs[0])
    qsub(site, "-q", "q")


@pytest.mark.parametrize("line", [
    "queue batch max_running = 2", "server max_running = 2", "queue batch max_user_run = 2",
    "queue batch resources_available.procct = 2", "server resources_available.mem = 2gb"])
def test_limits_on_running_jobs(cluster, line):
    qmgr(cluster.up(), BATCH + f"set {line}")

    jobs = [qsub(cluster, "-l", "mem=1gb") for _ in "123"]

    cluster.wait_states(dict(zip(jobs, ["RUN", "RUN", "PEND"])))
    assert line.split()[-3] in cluster.why(jobs[2])["limit"]


def test_limits_on_arrays_and_the_form_of_ids(cluster):
    qmgr(cluster.up(), "set server max_job_array_size = 3, max_slot_limit = 2, server_name = head,"
         " next_job_number = 500")

    assert cluster.out("qsub", "-t", "1-3", input="sleep 3600\n") == "500[].head\n"

    cluster.wait_elements(500, ["RUN", "RUN", "PEND"])
    qsub_refusal(cluster, 235, "-t", "1-4")
    qsub_refusal(cluster, 235, "-t", "1-3%3")
    assert "stays 501" in qmgr(cluster, "set server next_job_number = 7").stderr
    qmgr(cluster, "set server display_job_server_suffix = False")
    assert cluster.out("qsub", "-h", input="true\n") == "501\n"


def test_nodes_come_from_the_file_and_from_qmgr(cluster):
    cluster.up({"nodes": "\ufeffhost1\tnp=2 ib # fast\r\n\r\nhost[2-3] np=3\r\n"}, hosts=2)
    qmgr(cluster, BATCH + made_queue("fat", "resources_default.neednodes = big")
         + "set node host2 properties += big\ncreate node n9 np=8")
    cluster.crash_and_restart()

    jobs = [qsub(cluster, "-l", "nodes=1:ib"), qsub(cluster, "-q", "fat"),
            qsub(cluster, "-l", "nodes=1:ppn=8")]

    cluster.wait_states(dict(zip(jobs, ["RUN", "RUN", "PEND"])))
    assert [cluster.field(job, "exec_host") for job in jobs[:2]] == ["host1", "host2"]
    assert [line.split()[3] for line in cluster.out("bhosts").splitlines()[1:]] == [*"2338"]
    for spec in ["1:ppn=9", "1:nosuch", "2:ib:ppn=2", "nohost", "17"]:
        assert "cannot locate feasible nodes" in qsub_refusal(cluster, 190, "-l", f"nodes={spec}")
    assert "nodes file defines it" in cluster.run("qmgr", "-c", "d n host1", code=2).stderr
    qmgr(cluster, "set node host1 state = offline")
    assert "closed_Adm" in cluster.out("bhosts", "-w", "host1")


def test_operators_set_and_managers_create(site):
    qmgr(site.up(), BATCH + "set server operators = daemon@host1, managers = bin@host1")
    job = qsub(site, "-h")

    for user, codes in [("nobody", (2, 2, 2)), ("daemon", (0, 2, 2)), ("bin", (0, 0, 0))]:
        lines = ["s q batch max_running = 1", "create queue more", "s s operators += x@y"]
        for line, code in zip(lines, codes):
            site.run("qmgr", "-c", line, code=code, **as_user(user))
        site.run("qmgr", "-c", "p s", **as_user(user))
        for holds, code in zip("os", codes):
            site.run("qhold", "-h", holds, job, code=code and 159, **as_user(user))
    assert site.audit("qmgr")[-1]["user"] == "bin"


def limits(cluster, job):
    return list(cluster.records("memlimit runtimelimit", job)[0].values())


def test_no_way_into_a_queue_escapes_its_maxima(cluster):
    qmgr(cluster.up(), BATCH + made_queue(
        "small", "resources_max.MEM = 100mb, resources_max.pmem = 50mb",
        "resources_max.walltime = 60"))
    asked = ["mem=0,walltime=0", "pmem=0", "select=1:ncpus=1:mem=0", "nodes=1:ppn=4"]
    jobs = [qsub(cluster, "-h", "-q", "small", "-l", each) for each in asked]
    jobs += [cluster.submit("-H", "-q", "small", "true"), qsub(cluster, "-h")]

    cluster.run("qmove", "small", jobs[-1])
    cluster.run("bmod", "-Mn", jobs[0])

    assert [limits(cluster, job) for job in jobs] == [["100 M", "1.0"]] * len(jobs)


@pytest.mark.parametrize("bound, of_qsub, of_bsub", [
    ("gpus = 1", ["nodes=2:gpus=1", "select=1:ngpus=2"], ["-gpu", "num=2"]),
    ("nodect = 1", ["nodes=2", "procs=8", "nodes=1:ppn=8,tpn=4"], ["-n8", "-Rspan[ptile=4]"]),
    ("mem = 1gb", ["nodes=2,pmem=600mb", "select=2:mem=600mb"], ["-R", "rusage[mem=1025]"]),
    ("ncpus = 2", ["nodes=3", "select=1:ncpus=3"], ["-n3"]),
])
def test_a_bound_holds_however_the_job_asks(cluster, bound, of_qsub, of_bsub):
    qmgr(cluster.up(hosts=2, words=["--gpus", 2]), BATCH + f"s q batch resources_max.{bound}")

    for resources in of_qsub:
        qsub_refusal(cluster, 190, "-l", resources)
    assert "cannot satisfy queue max" in cluster.refusal(*of_bsub)


def test_a_node_follows_its_file_in_all_that_qmgr_has_not_changed(cluster):
    cluster.up({"nodes": "host1 np=2 gpus=1 old\n"})
    cluster.run("pbsnodes", "-o", "-N", "fan", "host1")
    qmgr(cluster, "unset node host1 gpus")

    cluster.reconfigure({"nodes": "host1 np=3 gpus=1 new\n"})

    assert settings(dump(cluster, "p n host1")) == ["create node host1"] + [
        f"set node host1 {each}" for each in
        ["note = fan", "np = 3", "properties = new", "state = offline"]]


def test_deleting_the_default_queue_leaves_none(cluster):
    qmgr(cluster.up(), BATCH + made_queue("other"))

    assert "there is none now" in qmgr(cluster, "delete queue batch").stderr

    assert "default_queue" not in dump(cluster)
