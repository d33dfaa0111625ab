"""Real daemons under kill -9, a full disk and an unwritable spool.

FAULT_JOBS, FAULT_KILLS and FAULT_SPELLS set the size, and SEED repeats a plan."""

import os
import random
import shutil
import sys
import time

import pytest

import disks
from harness import WAIT_FOR_GO, skip_outside_ci, wait_for
from storm import CAPACITY, FILES, HOSTS, SLOTS, Storm

JOBS = int(os.environ.get("FAULT_JOBS", 1500))
KILLS = int(os.environ.get("FAULT_KILLS", 40))
SPELLS = int(os.environ.get("FAULT_SPELLS", 1))
SEED = int(os.environ.get("SEED", random.randrange(10**6)))


@pytest.fixture
def small_home(cluster):
    """A cluster whose whole home is on a disk of its own."""
    if not disks.keep_mounts_private():
        skip_outside_ci("needs root, to mount a small disk")
    with disks.small_disk(cluster.home, megabytes=64 + JOBS // 100 + 16 * SPELLS):
        try:
            yield cluster
        finally:
            cluster.close()
            shutil.copytree(cluster.home / "log", cluster.folder / "home-kept/log")


def check(storm):
    """Makes every check, so that a failure shows all that went wrong."""
    storm.ledger.catch_up()
    listing = storm.cluster.records("jobid job_name stat exit_code", "-a")
    peaks = storm.ledger.peaks(storm.jobs)
    findings = {
        "lost": storm.ledger.lost(storm.jobs, listing),
        "started twice": storm.ledger.repeated(storm.jobs),
        "over-committed": [f"{name}: {peak} in use, of {CAPACITY[name]}"
                           for name, peak in peaks.items() if peak > CAPACITY[name]],
    }
    failures = [f"CHECK FAILED: {name}: {len(cases)}, such as {cases[0]}"
                for name, cases in findings.items() if cases]
    assert not failures, "\n".join([f"SEED={SEED}", *failures])
    return peaks


def test_no_job_is_lost_or_repeated_and_nothing_is_over_committed(small_home, capsys):
    print(f"SEED={SEED}")
    cluster = small_home.up(FILES, slots=SLOTS, hosts=len(HOSTS))
    storm = Storm(cluster, SEED)
    begun = time.monotonic()

    try:
        storm.blow(JOBS, KILLS, SPELLS)
    except BaseException:
        print("The storm did not end, so unfinished jobs count as lost.")
        raise
    finally:
        peaks = check(storm)

    assert storm.tally["acknowledged"] >= JOBS
    assert peaks == CAPACITY, "the cluster was never full, so it could not be over-committed"
    assert sum(storm.tally[f"kills of {kind}"]
               for kind in ["controllers", "nodes", "launchers"]) >= KILLS
    with capsys.disabled():  # Of a worker's streams, only standard error reaches the terminal.
        print(f"\nSEED={SEED}: {dict(sorted(storm.tally.items()))}, "
              f"{time.monotonic() - begun:.0f} s", file=sys.stderr)
    wait_for(lambda: not list(cluster.home.glob("spool/*/[0-9]*")),
             lambda: f"the spools to empty: {list(cluster.home.glob('spool/*/[0-9]*'))}")


def test_what_an_unwritable_spool_kept_goes_once_it_can(small_home):
    cluster = small_home.up()
    spool = cluster.home / "spool/host1"
    job = cluster.submit(f"echo once >> ran; {WAIT_FOR_GO}; exit 4")
    cluster.wait_file("ran")

    with disks.read_only(spool):
        (cluster.work / "go").touch()
        assert (cluster.finish(job), cluster.field(job, "exit_code")) == ("EXIT", "4")
        cluster.wait_logged("cannot remove", "node-host1")
        assert list(spool.glob("*.record"))

    wait_for(lambda: not list(spool.glob("[0-9]*")), "the spool to empty")
