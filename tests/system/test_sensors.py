"""What a host reports: its hardware, its load, the site's resources and its health."""

import os
import shutil
from pathlib import Path

import pytest

from harness import skip_outside_ci, table, wait_for, wait_gone
from sensing import mock_gpus, readings, site_program

GIB = 1 << 30
OFTEN = "SLUICE_LOAD_INTERVAL=1\n"
ITSELF, NVLINK, SWITCH, BRIDGE, NODE, SYSTEM = range(6)
RESOURCES = table("Resource", "RESOURCENAME TYPE INTERVAL INCREASING DESCRIPTION",
                  "scratch Numeric 5 N (space)", "fast Boolean 5 () (fast)",
                  "os String 5 () (system)")
MAP = table("ResourceMap", "RESOURCENAME LOCATION", "scratch [default]", "fast [default]",
            "os [default]")


def first_reading(cluster):
    with readings(cluster) as heard:
        return next(heard)


def until(heard, holds):
    return wait_for(lambda: holds(reading := next(heard)) and reading, "a reading")


def with_elims(cluster, settings="", **programs):
    for name, body in programs.items():
        site_program(cluster, name.replace("_", "."), body)
    return cluster.up({"lsf.conf": f"LSF_SERVERDIR={cluster.folder}/site\n{settings}",
                       "lsf.shared": RESOURCES, "lsf.cluster.test": MAP})


def checking(program):
    return f"SLUICE_HEALTH_CHECK={program}\nSLUICE_HEALTH_INTERVAL=1\n"


def wait_logged(cluster, text):
    cluster.wait_logged(text, "node-host1")


def wait_ailment(cluster, text):
    def shown():
        return cluster.out("bhosts", "-l").partition("NOT FIT FOR JOBS: ")[2].partition("\n")[0]

    wait_for(lambda: text in shown() if text else not shown(), lambda: f"{text!r}, not {shown()}")


def test_another_machines_processors_and_nodes(cluster):
    machine = "pack:2 [numa(memory=4GiB)] core:2 pu:2(indexes=0,4,1,5,2,6,3,7)"
    cluster.run("sluice", "up", env={"HWLOC_SYNTHETIC": machine})

    reading = first_reading(cluster)

    assert (reading["ncpus"], reading["slots"]) == (8, 8)
    assert reading.units("ncpus", "index", "core", "socket", "numa") == [
        (index, index % 4, index % 4 // 2, index % 4 // 2) for index in range(8)]
    assert reading.units("mem", "index", "memory") == [(0, 4 * GIB), (1, 4 * GIB)]


def test_the_model_is_one_word(cluster):
    sets = 'cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"'
    (cluster.folder / "machine.xml").write_text(f"""<?xml version="1.0" encoding="UTF-8"?>
<topology version="2.0">
<object type="Machine" {sets} allowed_cpuset="0x1" allowed_nodeset="0x1">
<object type="NUMANode" os_index="0" {sets}/><object type="Package" os_index="0" {sets}>
<info name="CPUModel" value="Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz"/>
<object type="PU" os_index="0" {sets}/></object></object></topology>
""")
    cluster.up(env={"HWLOC_XMLFILE": str(cluster.folder / "machine.xml")})

    assert cluster.finish(cluster.submit("-R", "model==Intel_Xeon_E5_2680_v4", "true")) == "DONE"


def test_this_machine_as_far_as_the_daemon_may_use_it(cluster):
    processor = max(os.sched_getaffinity(0))
    cluster.run("taskset", "-c", processor, "sluice", "up", "--mem", "1M", "--hosts", 1)
    assert "/hwloc_" not in Path(f"/proc/{cluster.daemon_pid('node-host1')}/maps").read_text()

    reading = first_reading(cluster)

    assert reading.units("ncpus", "index") == [(processor,)]
    assert (reading["slots"], reading["mem"], reading["mem_free"]) == (1, 1 << 20, 1 << 20)
    assert reading["tmp"] == shutil.disk_usage("/tmp").total
    assert reading["tmp_free"] == pytest.approx(shutil.disk_usage("/tmp").free, abs=GIB)
    assert set("r15s r1m r15m ut pg io ls it mut swp swp_free".split()) < set(reading.attributes)


def test_gpus_their_paths_and_their_use(cluster):
    control = mock_gpus(cluster)
    cluster.up({"lsf.conf": OFTEN})

    with readings(cluster) as heard:
        first = next(heard)
        (control / "busy").touch()
        (control / "lost").touch()
        later = until(heard, lambda reading: reading["ngpus_physical"] == 5)

    assert first.units("ngpus_physical", "index", "model", "uuid", "memory", "used", "numa") == [
        (n, b"Mock GPU %c" % (65 + n), b"GPU-mock-%d" % n, 80 * GIB, (n + 1) * GIB, n // 5)
        for n in range(6)]
    assert first.units("ngpus_physical", "paths")[0] == (
        bytes([ITSELF, NVLINK, SWITCH, BRIDGE, NODE, SYSTEM]),)
    assert later.units("ngpus_physical", "index", "used", "busy", "paths")[1] == (
        2, 70 * GIB, 0.75, bytes([SWITCH, ITSELF, BRIDGE, NODE, SYSTEM]))


@pytest.mark.parametrize("count", [0, 2, 7])
def test_declared_gpus_have_the_details_of_those_that_exist(cluster, count):
    mock_gpus(cluster)

    reading = first_reading(cluster.up(words=["--gpus", count]))

    assert reading["ngpus_physical"] == count
    assert reading.units("ngpus_physical", "index", "memory") == [
        (index, 80 * GIB * (index < 6)) for index in range(count)]
    wanted = bytes([ITSELF, NVLINK, SWITCH, BRIDGE, NODE, SYSTEM, SYSTEM])[:count]
    assert reading.units("ngpus_physical", "paths")[:1] == [(wanted,)][:count]


def test_a_library_without_a_driver_is_logged(cluster):
    (mock_gpus(cluster) / "no-driver").touch()

    wait_logged(cluster.up(), "failed in NVML: Driver Not Loaded")

    assert first_reading(cluster)["ngpus_physical"] == 0


def test_a_driver_that_hangs_holds_up_nothing(cluster):
    control = mock_gpus(cluster)
    cluster.up({"lsf.conf": OFTEN})
    (control / "hang").touch()
    wait_logged(cluster, "the probe of GPUs does not answer")

    assert cluster.finish(cluster.submit("true")) == "DONE"
    node = cluster.daemon_pid("node-host1")
    children = Path(f"/proc/{node}/task/{node}/children").read_text().split()
    cluster.run("sluice", "down")
    wait_gone(*children)


def test_jobs_wait_for_what_elims_report(cluster):
    os.mkfifo(cluster.work / "lines")
    with_elims(cluster, elim="echo 1 fast 1; exec sleep 3600",
               elim_more="env > env; while :; do cat lines; done", elimination="touch ran")
    job = cluster.submit("-R", "select[scratch > 800 && fast && os == el9]", "true")
    found = dict(line.split("=", 1) for line in cluster.wait_file("env").splitlines())
    assert cluster.states(job) == ["PEND"]

    (cluster.work / "lines").write_text(f"3 scratch 1\n{'x' * 200000}\n2 scratch 812.5 os el9\r\n")

    assert cluster.finish(job) == "DONE"
    wait_logged(cluster, 'wrote "3 scratch 1", but it is not a count')
    assert sorted(found["LSF_RESOURCES"].split()) == ["fast", "os", "scratch"]
    assert (found["SLUICE_HOST"], found["ELIM_ABORT_VALUE"]) == ("host1", "97")
    assert not {"HOME", "SLUICE_HOME"} & set(found) and not (cluster.work / "ran").exists()


def test_an_elim_that_dies_loses_its_values_and_is_restarted_unless_it_declines(cluster):
    with_elims(cluster, elim_declines="echo >> declined; exit $ELIM_ABORT_VALUE", elim="""
echo $$ >> starts
[ $(wc -l < starts) = 1 ] && echo 2 scratch 5 mem 3 || echo 1 fast 1
exec sleep 3600""")
    process = int(cluster.wait_file("starts"))

    with readings(cluster) as heard:
        assert until(heard, lambda reading: "scratch" in reading.attributes)["mem_free"] == 3 << 20
        os.kill(process, 9)
        later = until(heard, lambda reading: "fast" in reading.attributes)

    assert "scratch" not in later.attributes and later["mem_free"] > 3 << 20
    assert cluster.wait_file("declined") == "\n"
    wait_logged(cluster, "was killed by signal 9; trying again in 1 s")


@pytest.mark.parametrize("end", ["down", "crash", "reconfigure"])
def test_the_sites_programs_end_with_all_their_processes(cluster, end):
    body = "(trap '' TERM; exec sleep 3600) & echo $$ $! > {}; wait"
    check = site_program(cluster, "check", body.format("check"))
    with_elims(cluster, f"SLUICE_HEALTH_CHECK={check}\n", elim=body.format("elim"))
    processes = (cluster.wait_file("check") + cluster.wait_file("elim")).split()

    {"down": lambda: cluster.run("sluice", "down"), "crash": lambda: cluster.crash("node-host1"),
     "reconfigure": lambda: cluster.reconfigure({"lsf.conf": ""})}[end]()

    wait_gone(*processes)


def test_a_failing_health_check_closes_the_host_until_it_passes(cluster):
    check = site_program(cluster, "check", "[ -e well ] || "
                         "{ printf '\\n%s: disk\\tfull\\r\\nmore\\n' $SLUICE_HOST; exit 1; }")
    cluster.up({"lsf.conf": checking(check)})
    wait_ailment(cluster, '"host1: disk full"')
    job = cluster.submit("true")
    assert "host1: disk full" in cluster.why(job)["host-ailing"]

    (cluster.work / "well").touch()

    assert cluster.finish(job) == "DONE"
    wait_ailment(cluster, "")


def test_a_health_check_that_says_nothing_is_described(cluster):
    cluster.up()
    for check, description in [
            (site_program(cluster, "silent", "exit 3"), "silent exited with code 3"),
            (cluster.folder / "missing", "missing cannot be run: No such file"),
            (site_program(cluster, "stuck", "exec sleep 3600"), "stuck did not finish in time")]:
        cluster.reconfigure({"lsf.conf": checking(check)})
        wait_ailment(cluster, description)

    cluster.reconfigure({"lsf.conf": ""})

    wait_ailment(cluster, "")


def test_root_runs_no_program_that_others_can_write(cluster):
    if os.geteuid() != 0:
        skip_outside_ci("needs root")
    programs = {name: site_program(cluster, f"elim.{name}", f"echo > {name}; exec sleep 3600")
                for name in ("fine", "owned", "shared")}
    os.chown(programs["owned"], 65534, -1)
    programs["shared"].chmod(0o775)
    loose = cluster.folder / "loose"
    loose.mkdir()
    loose.chmod(0o777)
    (loose / "link").symlink_to(site_program(cluster, "hidden", "echo > linked"))
    (cluster.folder / "site/elim.linked").symlink_to("../loose/link")

    with_elims(cluster, f"SLUICE_HEALTH_CHECK={programs['owned']}\n")

    for name, path in [("owned", "elim.owned"), ("shared", "elim.shared"), ("linked", "../loose")]:
        wait_logged(cluster, f"elim.{name} is refused, because someone other than root can write "
                             f"{cluster.folder}/site/{path};")
    wait_ailment(cluster, "someone other than root")
    cluster.wait_file("fine")
    assert [path.name for path in cluster.work.iterdir()] == ["fine"]
