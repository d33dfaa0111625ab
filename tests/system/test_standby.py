"""Two controllers on one PostgreSQL database, of which one is active."""

import json
import re

import pytest

from harness import frozen, process_state, queue, wait_for

# Two at a time, each noting the ids that were acknowledged.
FLOW = """for lane in 1 2; do
    until [ -e enough ]; do
        bsub -o /dev/null 'echo $LSB_JOBID >> ran' >> acknowledged; sleep 0.02
    done &
done; wait"""


def active(machine):
    return json.loads(machine.out("sluice", "hosts", "--json"))["active"]


@pytest.fixture
def pair(postgres, cluster):
    first = cluster.share_store(postgres.url, "first")
    return first, cluster.machine("second").share_store(postgres.url, "second")


def wait_for_more_jobs(machine):
    machine.wait_lines("ran", len(machine.wait_lines("ran")) + 21)


def expect_each_job_ran_once(machine, flow):
    (machine.work / "enough").touch()
    assert flow.communicate()[1].replace("batch system daemon not responding ... still trying\n",
                                         "") == ""
    acknowledged = re.findall(r"Job <(\d+)>", machine.wait_file("acknowledged"))
    wait_for(lambda: not machine.out("bjobs", "-noheader", code=None), "every job to finish")
    assert sorted(machine.wait_lines("ran")) == sorted(set(acknowledged)) == sorted(acknowledged)
    assert {(each["JOBID"], each["STAT"]) for each in machine.records("jobid stat", "-a")} == {
        (job, "DONE") for job in acknowledged}


def test_the_standby_takes_over_from_a_killed_controller(pair):
    first, second = pair
    worker = second.enrol("worker")
    assert active(second) == first.address
    flow = worker.start("sh", "-c", FLOW)
    wait_for_more_jobs(worker)

    first.crash("controller")

    assert active(first) == active(worker) == second.address
    wait_for_more_jobs(worker)
    first.run("sluice", "up")
    assert active(first) == second.address
    expect_each_job_ran_once(worker, flow)


def test_a_standby_is_known_to_all_as_soon_as_it_is_up(pair):
    first, second = pair

    first.crash("controller")

    assert active(first) == second.address


def test_a_frozen_controller_is_replaced_and_changes_nothing_when_it_thaws(pair):
    first, second = pair
    worker = first.enrol("worker")
    flow = first.start("sh", "-c", FLOW)
    wait_for_more_jobs(worker)

    with frozen(first.daemon_pid("controller")):
        assert active(worker) == active(first) == second.address
        wait_for_more_jobs(worker)

    first.wait_logged(f"standing by for {second.address}")
    wait_for_more_jobs(worker)
    expect_each_job_ran_once(worker, flow)
    assert [entry["host"] for entry in worker.audit("start")] == ["first", "second"]


def test_a_controller_that_is_stopped_hands_over_with_the_latest_configuration(pair):
    first, second = pair
    first.reconfigure({"lsb.queues": queue("normal") + queue("added")})
    job = second.hold_slots("-q", "added", "-m", "first")
    second.wait_states({job: "RUN"})

    first.run("sluice", "down")

    assert active(second) == second.address
    assert second.finish(second.submit("-q", "added", "true")) == "DONE"
    first.run("sluice", "up")
    first.run("bkill", job)
    assert first.finish(job) == "EXIT"


def test_commands_wait_out_a_restart_of_the_database(postgres, cluster):
    cluster.run("sluice", "up", "--store", postgres.url)
    job = cluster.hold_slots()
    controller = cluster.daemon_pid("controller")

    postgres.stop()
    bsub = cluster.start("bsub", "-H", "true")
    cluster.wait_logged("no longer the active")
    postgres.start()

    assert f"Job <{job + 1}>" in bsub.communicate()[0]
    cluster.wait_states({job: "RUN", job + 1: "PSUSP"})
    assert process_state(controller)


def test_a_node_refuses_a_controller_from_an_earlier_epoch(cluster):
    worker = cluster.listen().enrol("worker")
    worker.run("sluice", "down")
    ties = worker.home / "state/ties"
    ties.write_text(ties.read_text().replace("epoch=1", "epoch=2"))

    assert "does not answer" in worker.run("sluice", "up").stderr

    assert "its epoch, 1, is older than 2" in worker.log("node-worker")
    cluster.crash_and_restart()
    cluster.wait_hosts(worker="ok")


def test_a_password_is_kept_from_other_users(postgres, cluster):
    cluster.run("sluice", "up", "--store", f"{postgres.url}&password=hunter2")

    public = [path for path in cluster.home.rglob("*")
              if path.is_file() and path.stat().st_mode & 0o044 and "state" not in path.parts]
    command_line = f"/proc/{cluster.daemon_pid('controller')}/cmdline"
    assert "hunter2" not in cluster.out("cat", command_line, *public, *cluster.home.glob("log/*"))
    assert not (cluster.home / "state/sluice.db").exists()


def test_a_cluster_does_not_change_stores_by_accident(postgres, cluster):
    job = cluster.up().hold_slots()

    refused = cluster.run("sluice", "up", "--store", postgres.url, code=1)

    assert "sluice backup" in refused.stderr
    cluster.wait_states({job: "RUN"})


def test_a_second_controller_must_be_reachable(postgres, cluster):
    cluster.run("sluice", "up", "--store", postgres.url)

    refused = cluster.machine("second").run("sluice", "up", "--store", postgres.url, code=1)

    assert "give both --listen" in refused.stderr


def test_a_controller_that_boots_before_its_database_waits_for_it(postgres, cluster):
    cluster.share_store(postgres.url, "first").run("sluice", "down")
    log = cluster.home / "log/controller.log"
    log.write_text("")
    postgres.stop()

    booting = cluster.start("sluice", "up")
    wait_for(log.read_text, "the controller to miss its database")
    postgres.start()

    booting.communicate()
    assert booting.returncode == 0
    cluster.run("bsub", "-K", "true")


def test_a_mistyped_store_is_taken_back(postgres, cluster):
    job = cluster.share_store(postgres.url, "first").submit("-H", "true")

    cluster.run("sluice", "up", "--store", f"postgresql:///none?host={cluster.work}", code=1)

    assert cluster.states(job) == ["PSUSP"]
