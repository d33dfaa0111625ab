"""What monitors such as lsfMonitor rely on: they pair cells with headings, and match phrases."""

import re

import pytest

from harness import queue, table

STAMP = r"\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d"


@pytest.fixture
def watched(cluster):
    """Jobs 1 to 6: killed, parallel, an array that half runs, stopped, pending, and joined to 2."""
    cluster.up({"lsb.queues": queue("normal", RUNLIMIT=60, HOSTS="rack", mem="10/5"),
                "lsb.hosts": table("HostGroup", "GROUP_NAME GROUP_MEMBER", "rack (host*)")},
               hosts=2)
    cluster.hold_slots()
    cluster.wait_started(1)
    cluster.run("bkill", 1)
    cluster.hold_slots("-n", 4, "-J", "two words", "-R", "rusage[mem=123] span[ptile=2]")
    cluster.hold_slots("-J", "a[1-2]%1")
    cluster.run("bstop", cluster.hold_slots())
    cluster.hold_slots("-n", 8)
    cluster.hold_slots("-H", "-join", 2)
    cluster.finish(1)
    return cluster


def test_every_table_has_a_cell_under_each_heading(watched):
    for words in ["bqueues -w", "bhosts -w", "lshosts -w", "lsload -l", "busers all"]:
        heading, *rows = [line.split() for line in watched.out(*words.split()).splitlines()]
        assert {len(row) for row in rows} == {len(heading)}, words
    rows = watched.out("bjobs", "-u", "all", "-w").splitlines()[1:]
    pattern = r"(\d+) +(?:\S+ +){5}.+ \w{3} +\d+ \d\d:\d\d"
    assert [re.fullmatch(pattern, row)[1] for row in rows] == "2 3 4 3 5 6".split()
    assert "\nHOSTS:  rack/\n" in watched.out("bqueues", "-l")
    assert watched.out("bmgroup", "-w", "-r").split()[2:] == ["rack", "host1", "host2"]


def test_the_phrases_of_the_unfolded_form(watched):
    text = watched.out("bjobs", "-u", "all", "-a", "-UF")
    pieces = re.split(r"^.*Job <(\d+(?:\[\d+\])?)>", text, flags=re.M)
    jobs = dict(zip(pieces[1::2], pieces[2::2]))
    assert pieces[1::2] == ["2", "3[1]", "4", "3[2]", "5", "6", "1"]
    for job, phrase in [
            ("1", rf"{STAMP}: Exited with exit code 130\. "),
            ("1", r"; TERM_OWNER: job killed by owner\.\n"),
            ("2", rf"{STAMP}: Submitted from host <host1>, CWD <.*, 4 Task\(s\), "
                  r"Requested Resources <rusage\[mem=123\] span\[ptile=2\]>;"),
            ("2", rf"{STAMP}: Started 4 Task\(s\) on Host\(s\) <2\*host.> <2\*host.>, "
                  r"Allocated 4 Slot\(s\) on Host\(s\)"),
            ("2", r"\n RUNLIMIT\n 60\.0 min of host.\n"), ("2", r"Effective: .*rusage\[mem=123\."),
            ("2", r"\n loadSched .* 10M\n loadStop .* 5M\n"),
            ("3[1]", rf"{STAMP}: \[1\] started 1 Task\(s\) on Host\(s\) <host.>, Allocated 1 "),
            ("3[2]", r"\n PENDING REASONS:\n The job array has reached"),
            ("4", r"Status <USUSP>, Queue <normal>, Command <exec sleep 3600>\n")]:
        assert re.search(phrase, jobs[job]), (job, phrase)
