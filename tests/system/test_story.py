"""Priorities and preemption on one host, step by step, as `make demo` plays them."""

import re

from harness import BUILD, PROJECT, WAIT_FOR_GO, params, process_state, queue, wait_for


def queues(**q1_keys):
    return {"lsb.queues": queue("q1", PRIORITY=30, **q1_keys) + queue("q2", PRIORITY=10)
            + queue("normal", PRIORITY=20)}


def host_status(cluster):
    return cluster.out("bhosts", "-w", "-noheader").split()[1]


def history(cluster, job):
    return cluster.out("bhist", "-UF", job)


def kill(cluster, *jobs):
    cluster.run("bkill", *jobs)
    cluster.wait_states(dict.fromkeys(jobs, "EXIT"))


def test_the_story(cluster):
    cluster.up(queues(), slots=32, mem="6.6G")
    filler = cluster.hold_slots("-q", "normal", "-n", 30)
    cluster.wait_states({filler: "RUN"})

    # 1. The higher queue goes first, though its jobs came last.
    cluster.run("badmin", "hclose")
    assert host_status(cluster) == "closed_Adm"
    low = [cluster.hold_slots("-q", "q2") for _ in range(4)]
    high = [cluster.hold_slots("-q", "q1") for _ in range(4)]
    assert cluster.states(*high, *low) == ["PEND"] * 8
    cluster.run("badmin", "hopen")
    assert cluster.states(*high, *low) == ["RUN"] * 2 + ["PEND"] * 6
    assert host_status(cluster) == "closed_Full"

    # 2. The lower queue gets a slot only when the higher wants none.
    kill(cluster, *high[:2])
    assert cluster.states(*high[2:], *low) == ["RUN"] * 2 + ["PEND"] * 4
    kill(cluster, high[2])
    assert cluster.states(high[3], *low) == ["RUN"] * 2 + ["PEND"] * 3

    # 3. Preemption suspends the victim's processes, and gives them back.
    victim = low[0]
    process = cluster.wait_started(victim)
    cluster.reconfigure(queues(PREEMPTION="PREEMPTIVE[q2]"))
    urgent = cluster.submit("-q", "q1", WAIT_FOR_GO)
    assert cluster.states(urgent, victim, filler) == ["RUN", "SSUSP", "RUN"]
    wait_for(lambda: process_state(process) == "T", "the victim to stop")
    assert f"Job was preempted by job <{urgent}>" in history(cluster, victim)
    (cluster.work / "go").touch()
    assert cluster.finish(urgent) == "DONE"
    assert cluster.states(*low) == ["RUN"] + ["PEND"] * 3
    wait_for(lambda: process_state(process) != "T", "the victim to go on")
    assert re.search(r"preempted by job.*\n.*Job was resumed", history(cluster, victim))
    assert f"Displaced job <{victim}>" in history(cluster, urgent)

    # 4. Nobody is suspended unless the preemptor then starts.
    too_wide = cluster.hold_slots("-q", "q1", "-n", 2)
    assert cluster.states(too_wide, victim) == ["PEND", "RUN"]
    kill(cluster, too_wide, high[3])
    assert cluster.states(*low) == ["RUN"] * 2 + ["PEND"] * 2
    wide = cluster.hold_slots("-q", "q1", "-n", 2)
    assert cluster.states(wide, *low[:2], filler) == ["RUN", "SSUSP", "SSUSP", "RUN"]

    # 5. Memory is preempted only once the site says that it may be.
    kill(cluster, *low, wide)
    hog = cluster.hold_slots("-q", "q2", "-R", "rusage[mem=6G]")
    hungry = cluster.hold_slots("-q", "q1", "-R", "rusage[mem=3G]")
    assert cluster.states(hog, hungry) == ["RUN", "PEND"]
    assert "reserving resource (mem)" in cluster.out("bjobs", "-p", hungry)
    assert (f"needs 3 GB; host1 has 0.6 GB, job {hog} holds 6 GB"
            in cluster.out("sluice", "why", hungry))
    cluster.configure({"lsb.params": params(PREEMPTABLE_RESOURCES="mem")})
    cluster.run("badmin", "mbdrestart")
    cluster.wait_states({hog: "SSUSP", hungry: "RUN", filler: "RUN"})


def test_the_demo_plays_to_its_end_and_leaves_an_idle_cluster(cluster):
    shown = cluster.out(PROJECT / "examples/demo/play", BUILD, cluster.folder)

    assert re.search(r"needs 3 GB; host1 has 0\.6 GB, job \d+ holds 6 GB", shown)
    assert "sluice env" in shown
    assert "No unfinished job found" in cluster.run("bjobs").stderr
    assert cluster.finish(cluster.submit("true")) == "DONE"
