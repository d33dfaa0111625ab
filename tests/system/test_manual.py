"""The manual's shell examples, as a reader would type them, with this test's paths and hosts."""

import gzip
import json
import os
import re
import shutil
import time

import open_mpi
from accounts import end_line, lsf_line
from harness import ME, PROJECT, free_address, queue, table, wait_for
from manual import block, example, follow, localised, swapped, write
from pairs import ROOT_AS_NOBODY, named
from sensing import mock_gpus
from serving import serving
from torque import qsub
from traces import job as swf_job, swf


def jobs(cluster):
    return [int(record["JOBID"]) for record in cluster.records("jobid", "-a")]


def finish_all(cluster):
    return [cluster.finish(job) for job in jobs(cluster)]


def old_logs(cluster):
    write(cluster.work / "spool/torque/server_priv/accounting/20200913", end_line("77.head"))
    for site in "fab", "main":
        write(cluster.work / f"lsf/{site}/logdir/lsb.acct", lsf_line(77, 1600001000))


@example("accounting.md", "sluice import")
def test_importing_from_lsf(cluster, text):
    old_logs(cluster)
    assert "Imported 1 job" in follow(cluster, text)
    assert cluster.submit("true") == 9000000


@example("moving-from-torque.md", "sluice down")
def test_moving_from_torque(cluster, text):
    old_logs(cluster.up())
    assert "Imported 1 job" in follow(cluster, text, {"DIR": cluster.config})
    assert cluster.submit("true") == 78


@example("cloud.md", "sluice up")
def test_a_cloud(cloud, text):
    cluster = cloud.cluster
    shutil.copytree(PROJECT / "examples/cloud", cluster.work / "examples/cloud", symlinks=True)
    cloud.data = cluster.home / "state/cloud/local/data"
    follow(cluster, text, {"127.0.0.1:7870": free_address()})
    cluster.wait_states({1: "RUN"})
    assert len(cloud.machines()) == 2


@example("cluster.md", "sluice up --listen")
def test_joining(cluster, text):
    start, invite, join = text.splitlines()
    swaps = {"10.0.0.1:7870": free_address()}
    follow(cluster, start, swaps)
    token = follow(cluster, invite).split()[3]
    follow(cluster.machine("node7"), join, {**swaps, "3f9c...": token})
    cluster.wait_hosts(node7="ok")


def with_mpi(cluster):
    """Starts two hosts of two slots, and returns the variables that Open MPI needs on them."""
    mca = {**open_mpi.prepare(cluster), "hwloc_base_binding_policy": "none"}
    (cluster.work / "reduce").rename(cluster.work / "solver")
    cluster.listen(slots=0).enrol("n1")
    cluster.enrol("n2")
    return {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            **{f"OMPI_MCA_{name}": value for name, value in mca.items()}}


@example("cluster.md", "bsub -n 64")
def test_mpi_under_lsf(cluster, text):
    follow(cluster, text, {"-n 64": "-n 4 -o out", "ptile=16": "ptile=2"}, env=with_mpi(cluster))
    assert finish_all(cluster) == ["DONE"]
    assert (cluster.work / "out").read_text().count(" has 6 in ") == 4


@example("torque-jobs.md", "pbsdsh")
def test_mpi_under_torque(cluster, text):
    job = qsub(cluster, "-V", "-d", cluster.work, "-l", "nodes=2:ppn=2", "-o", "out",
               script=f"set -e\n{text}", env=with_mpi(cluster))
    assert cluster.finish(job) == "DONE"
    printed = (cluster.work / "out").read_text()
    assert (printed.count(" has 6 in "), printed.count("\n")) == (4, 6)


@example("cluster.md", "sluice up --store")
def test_a_standby(cluster, postgres, text):
    swaps = {"postgresql://sluice@db/sluice": f"'{postgres.url}'", "/shared/conf": cluster.config,
             "head1:7870": free_address(), "head2:7870": free_address()}
    standby = cluster.machine("head2")
    for machine, line in zip([cluster, standby], text.splitlines(), strict=True):
        follow(machine, line, {**swaps, "sluice up": f"sluice up --name {line.split()[-1]}"})
    job = cluster.submit("-H", "true")
    assert jobs(standby) == [job]


@example("commands.md", "brsvadd")
def test_reservations_of_lsf(cluster, text):
    cluster.up(slots=16, hosts=3)
    tomorrow = time.strftime("%Y:%m:%d", time.localtime(time.time() + 2 * 86400))
    later = time.strftime("%Y:%m:%d", time.localtime(time.time() + 4 * 86400))
    said = follow(cluster, text, {"node01": "host1", "node02": "host2", "node07": "host3",
                                  "ann": ME, "-b 18": f"-b {tomorrow}:18",
                                  "-e 23": f"-e {tomorrow}:23", "12:31": later})
    assert f'Reservation "{ME}#0" is created' in said and said.count("is created") == 2
    assert cluster.states(1) == ["PEND"]


@example("maui-commands.md", "setres")
def test_reservations_of_maui(cluster, text):
    cluster.up(slots=8, hosts=6)
    day = time.strftime("%m/%d/%y", time.localtime(time.time() + 30 * 86400))
    said = follow(cluster, text, {"3/2": day, "n0[": "host["})
    assert said.count("created") >= 3


@example("forwarding.md", "sluice pair")
def test_pairing(pair, text):
    invite, accept, show = text.splitlines()
    pair.far.listen({**named("far"), "lsb.users": ROOT_AS_NOBODY if os.geteuid() == 0 else "",
                     "lsb.queues": block("forwarding.md", "# lsb.queues of far")})
    pair.home.up({**named("home"), "lsb.queues": block("forwarding.md", "# lsb.queues of home")},
                 slots=0)
    token = follow(pair.far, invite).split()[4]
    follow(pair.home, accept, {"10.0.0.1:7870": pair.far.address, "3f9c...": token})
    wait_for(lambda: re.search(r"far +ok", follow(pair.home, show)), "the link")
    assert pair.home.finish(pair.home.submit("-o", "/dev/null", "true")) == "DONE"


@example("hosts.md", "HWLOC_SYNTHETIC")
def test_a_made_up_machine(cluster, text):
    follow(cluster, text)
    assert re.search(r"\s32\s", cluster.out("lshosts", "-w").splitlines()[1])


@example("hosts.md", "#!/bin/sh")
def test_an_elim(cluster, text):
    write(cluster.folder / "etc/elim.site", localised(text, {"/scratch": cluster.work}))
    cluster.up({"lsf.conf": f"LSF_SERVERDIR={cluster.folder}/etc\n",
                "lsf.shared": table("Resource", "RESOURCENAME TYPE INTERVAL INCREASING",
                                    "scratch Numeric 30 N", "os String 30 ()")})
    assert cluster.finish(cluster.submit("-R", "select[scratch>0 && os==el9]", "true")) == "DONE"


@example("resources.md", "bsub -gpu")
def test_gpus(cluster, text):
    mock_gpus(cluster)
    write(cluster.work / "train", 'echo "$CUDA_VISIBLE_DEVICES" > "gpus-$LSB_JOBID"\n')
    follow(cluster.up(slots=8), text, {"A100": "Mock", "-n 8": "-n 4"})
    assert finish_all(cluster) == ["DONE"] * 4
    assert [len(cluster.wait_file(f"gpus-{job}").split(",")) for job in jobs(cluster)] == [
        2, 4, 1, 2]


@example("resources.md", "bsub -n 4")
def test_affinity(cluster, text):
    cluster.up(env={"HWLOC_SYNTHETIC": "pack:2 [numa(memory=64GiB)] core:8 pu:2"})
    follow(cluster, text, {"bsub": "bsub -H"})
    assert "membind=localonly" in cluster.out("bjobs", "-UF", 1)


@example("simulation.md", "sluice simulate")
def test_simulating(cluster, text):
    old_logs(cluster)
    write(cluster.work / "new-conf/lsb.queues", queue("normal"))
    (cluster.work / "KTH-SP2-1996-2.swf.gz").write_bytes(
        gzip.compress(swf(swf_job(0, 60, 2)).encode()))
    in_words, in_json = text.splitlines()
    assert "wait" in follow(cluster, in_words).lower()
    assert json.loads(follow(cluster, in_json))["jobs"] == 1


@example("whatif.md", "cp -r")
def test_trying_policies(cluster, text):
    old_logs(cluster.up({"lsb.queues": queue("normal")}, hosts=2))
    shutil.copytree(cluster.config, cluster.work / "old-conf")
    cluster.run("bsub", "-K", "sleep 1")
    follow(cluster, text, {"gpu07": "host1"})
    assert "<html" in (cluster.work / "answer.html").read_text()


@example("store.md", "createuser")
def test_starting_on_postgresql(cluster, postgres, text):
    """The server has a role `sluice` already. Without a terminal, the password is read as input."""
    server = postgres.server
    url = server.url("mine").replace("//sluice@", "//mine@")
    follow(cluster, text, {"--pwprompt sluice": "--pwprompt mine", "sluice sluice": "mine mine",
                           "postgresql://sluice@db.example.org/sluice": f"'{url}'"},
           input="secret\nsecret\n", start_new_session=True,
           env={"PGHOST": str(server.folder), "PGPORT": "5432", "PGUSER": server.folder.owner()})
    cluster.submit("-H", "true")
    assert cluster.out("psql", "-XAtc", "SELECT count(*) FROM jobs", url) == "1\n"


@example("store.md", "sluice backup")
def test_backing_up(cluster, text):
    follow(cluster.up(), text)
    assert (cluster.work / "sluice-monday").stat().st_size


@example("store.md", "sluice down  ")
def test_restoring(cluster, text):
    kept = cluster.up().submit("-H", "true")
    cluster.run("sluice", "backup", "sluice-monday")
    cluster.submit("-H", "true")
    follow(cluster, text)
    assert jobs(cluster) == [kept]


@example("store.md", "sluice down\n")
def test_changing_the_store(cluster, postgres, text):
    job = cluster.up().submit("-H", "true")
    follow(cluster, text, {"/tmp/move": "move",
                           "postgresql://sluice@db.example.org/sluice": f"'{postgres.url}'"})
    assert jobs(cluster) == [job]
    assert postgres.sql("SELECT count(*) FROM jobs") == "1"


@example("torque.md", "qmgr")
def test_a_first_torque_queue(cluster, text):
    assert follow(cluster.up(), text) == "1.sluice\n"
    assert cluster.finish(1) == "DONE"


@example("web.md", "sluice web & ")
def test_listing_jobs_over_http(cluster, text):
    """The first line would take a fixed port, so `serving` types it with another."""
    cluster.up().submit("-H", "-J", "listed", "true")
    with serving(cluster) as url:
        said = follow(cluster, text.partition("\n")[2], {"http://127.0.0.1:7880/": url})
    assert '"listed"' in said


@example("web.md", "curl")
def test_submitting_over_http(cluster, text):
    token = cluster.up().out("sluice", "token").strip()
    with serving(cluster) as url:
        follow(cluster, text, {"http://127.0.0.1:7880/": url}, env={"TOKEN": token})
    assert cluster.field(1, "command") == "make sim"


@example("examples/torque-site/README.md", "sluice check")
def test_the_torque_site(cluster, text):
    site = shutil.copytree(PROJECT / "examples/torque-site", cluster.work / "examples/torque-site")
    write(site / "maui.cfg", swapped((site / "maui.cfg").read_text(), {"alice": ME}))
    assert "Job 2 is " in follow(cluster, text)
    wait_for(lambda: cluster.states(1, 2, 3) in (["RUN", "PEND", "RUN"], ["PEND", "RUN", "RUN"]),
             "one job to make way")


@example("examples/chip-design/README.md", "bsub -q sim")
def test_the_chip_design_site(cluster, text):
    """With a fixed count in place of the licence server, which test_chip_design.py plays."""
    site = PROJECT / "examples/chip-design"
    write(cluster.config / "etc/elim", "#!/bin/sh\necho 1 sim_lic 3\nexec sleep 3600\n")
    write(cluster.work / "simv", "exec sleep 3600\n")
    cluster.up({path.name: swapped(path.read_text(), {"ann": ME}) for path in site.glob("ls*")})
    *submissions, show = text.splitlines()
    follow(cluster, "\n".join(submissions))
    cluster.wait_states({1: "RUN", 2: "RUN"})
    assert re.search(r"sim_lic +1\S* +2", follow(cluster, show))
