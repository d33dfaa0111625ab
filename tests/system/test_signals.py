"""How jobs are warned, stopped, resumed and ended."""

import os
import signal
import sys

import pytest

from harness import WAIT_FOR_GO, params, process_state, queue, wait_for

# It notes each signal that it can catch, and carries on.
LISTENER = f"""#!{sys.executable}
import os, signal, time
def note(number, frame):
    with open("heard", "a") as heard:
        print(signal.Signals(number).name, file=heard)
for name in "TSTP CONT INT TERM USR1".split():
    signal.signal(getattr(signal, "SIG" + name), note)
with open("pids", "w") as pids:
    print(os.getpid(), file=pids)
while True:
    time.sleep(0.02)
"""

DEAF_FAMILY = """
trap '' TSTP
sleep 3600 & first=$!
setsid sleep 3600 & second=$!
third=$(setsid sleep 3600 > /dev/null & echo $!)
echo $$ $first $second $third > pids
wait
"""


def preempting(**victim_keys):
    return {"lsb.queues": queue("normal", PRIORITY=10, **victim_keys)
            + queue("urgent", PRIORITY=30, PREEMPTION="PREEMPTIVE[normal]")}


def wait_stopped(processes, stopped=True):
    wait_for(lambda: all((process_state(pid) == "T") == stopped for pid in processes),
             lambda: f"stopped={stopped}; they are {list(map(process_state, processes))}")


def test_a_victim_is_warned_then_stopped_then_resumed(cluster):
    victim = cluster.up(preempting(), slots=1).submit(input=LISTENER)
    processes = cluster.wait_file("pids").split()

    cluster.submit("-q", "urgent", WAIT_FOR_GO)

    wait_stopped(processes)
    assert (cluster.work / "heard").read_text() == "SIGTSTP\n"
    assert cluster.states(victim) == ["SSUSP"]
    (cluster.work / "go").touch()
    assert cluster.wait_file("heard", "SIGCONT") == "SIGTSTP\nSIGCONT\n"
    assert cluster.states(victim) == ["RUN"]
    cluster.run("bkill", "-s", "KILL", victim)


@pytest.mark.usefixtures("both_ways")
def test_every_process_of_a_victim_stops_though_none_listens(cluster):
    cluster.up(preempting(PREEMPT_GRACE=0), slots=1).submit(input=DEAF_FAMILY)
    processes = cluster.wait_file("pids").split()

    cluster.submit("-q", "urgent", WAIT_FOR_GO)

    wait_stopped(processes)
    (cluster.work / "go").touch()
    wait_stopped(processes, stopped=False)
    assert all(map(process_state, processes))


def test_without_a_freezer_a_victim_that_is_woken_from_outside_is_stopped_again(cluster):
    cluster.env["SLUICE_CGROUPS"] = "off"
    cluster.up(preempting(PREEMPT_GRACE=0), slots=1).submit(input=DEAF_FAMILY)
    processes = cluster.wait_file("pids").split()
    cluster.hold_slots("-q", "urgent")
    wait_stopped(processes)

    os.kill(int(processes[-1]), signal.SIGCONT)

    wait_stopped(processes)


def test_a_preemptor_that_wants_slots_does_not_wait_out_the_grace(cluster):
    victim = cluster.up(preempting(PREEMPT_GRACE=3600), slots=1).submit(input=LISTENER)
    process = int(cluster.wait_file("pids"))

    cluster.submit("-q", "urgent", f"echo > began; {WAIT_FOR_GO}")

    cluster.wait_file("began")
    assert cluster.wait_file("heard") == "SIGTSTP\n"
    assert process_state(process) not in ("T", None)
    cluster.run("bkill", "-s", "KILL", victim)


def test_a_licence_passes_on_only_after_the_victim_has_stopped(cluster):
    cluster.up({
        **preempting(PREEMPT_GRACE=1),
        "lsb.params": params(PREEMPTABLE_RESOURCES="solver"),
        "lsf.shared": "Begin Resource\nRESOURCENAME TYPE INTERVAL INCREASING DESCRIPTION\n"
                      "solver Numeric () N (licences)\nEnd Resource\n",
        "lsf.cluster.test": "Begin ResourceMap\nRESOURCENAME LOCATION\n"
                            "solver (1@[all])\nEnd ResourceMap\n",
    })
    victim = cluster.submit("-R", "rusage[solver=1]", input=LISTENER)
    process = int(cluster.wait_file("pids"))

    urgent = cluster.submit("-q", "urgent", "-R", "rusage[solver=1]",
                            f"cat heard /proc/{process}/status > seen")

    assert cluster.finish(urgent) == "DONE"
    seen = cluster.wait_file("seen")
    assert seen.startswith("SIGTSTP\n") and "State:\tT (stopped)" in seen
    cluster.wait_states({victim: "RUN"})
    cluster.run("bkill", "-s", "KILL", victim)


@pytest.mark.usefixtures("both_ways")
def test_bstop_and_bresume_reach_every_process(cluster):
    job = cluster.up().submit(input=DEAF_FAMILY)
    processes = cluster.wait_file("pids").split()

    cluster.run("bstop", job)
    wait_stopped(processes)
    cluster.run("bresume", job)
    wait_stopped(processes, stopped=False)

    assert cluster.states(job) == ["RUN"]


def test_a_kill_goes_from_int_through_term_to_kill(cluster):
    job = cluster.up({"lsb.params": params(JOB_TERMINATE_INTERVAL=1)}).submit(input=LISTENER)
    cluster.wait_file("pids")
    cluster.run("bkill", "-s", "USR1", job)
    cluster.wait_file("heard")

    cluster.run("bkill", job)

    assert (cluster.finish(job), cluster.field(job, "exit_code")) == ("EXIT", "137")
    assert cluster.wait_file("heard").split() == ["SIGUSR1", "SIGINT", "SIGTERM"]


@pytest.mark.usefixtures("both_ways")
def test_a_stopped_job_gets_to_clean_up_when_it_is_killed(cluster):
    job = cluster.up().submit(f"trap 'exit 5' INT; echo $$ > pids; {WAIT_FOR_GO}")
    processes = cluster.wait_file("pids").split()
    cluster.run("bstop", job)
    wait_stopped(processes)

    cluster.run("bkill", job)

    assert (cluster.finish(job), cluster.field(job, "exit_code")) == ("EXIT", "5")


def test_a_signal_from_outside_is_named(cluster):
    job = cluster.up().submit("kill -KILL $$")

    assert (cluster.finish(job), cluster.field(job, "exit_code")) == ("EXIT", "137")
    assert "TERM_EXTERNAL_SIGNAL" in cluster.out("bjobs", "-UF", job)


@pytest.mark.usefixtures("both_ways")
def test_jobs_stopped_as_they_start_all_go_on_later(cluster):
    cluster.up(slots=32)
    jobs = []
    for _ in range(8):
        jobs.append(cluster.submit("-J", "a[1-4]", "-o", "/dev/null", "sleep 0.1"))
        cluster.run("bstop", jobs[-1], code=None)

    cluster.run("bresume", *jobs, code=None)

    wait_for(lambda: cluster.states(*jobs) == ["DONE"] * 32, lambda: cluster.states(*jobs))
