"""examples/chip-design, with real jobs and a licence server made of files."""

import shutil
import sys

import pytest

from harness import PROJECT, as_user, executable, table, wait_for

EXAMPLE = PROJECT / "examples/chip-design"
PEOPLE = {"ann": "daemon", "bob": "bin", "cyd": "sys", "dee": "nobody"}

# Each file in out/ is a checkout: "feature user host count". With `hold`, it has read them and
# waits before it answers. With `hold-next` it answers once, and then does so. The feature Poll
# numbers its answers, so that a test can tell which one the scheduler has heard.
LMSTAT = f"""#!{sys.executable} -S
import glob, os, time
os.chdir(os.path.dirname(__file__))
def read(path):
    try:
        return open(path).read().split()
    except FileNotFoundError:
        return []
out = list(filter(None, map(read, glob.glob("out/*"))))
while os.path.exists("hold"):
    print(file=open("held", "w"))
    time.sleep(0.02)
print(file=open("polls", "a"))
if os.path.exists("hold-next"):
    os.rename("hold-next", "hold")
poll = os.path.getsize("polls")
print(f"Users of Poll:  (Total of {{poll}} licenses issued;  Total of 0 licenses in use)")
if os.path.exists("down"):
    exit_text = "Error getting status: Cannot connect to license server system. (-15,570:115)"
    raise SystemExit(exit_text)
print("License server status: 27000@lic\\n\\nFeature usage info:\\n")
print("Users of Verdi:  (Uncounted, node-locked)\\n")
for feature, issued in [("VCSRuntime_Net", 3), ("Design-Compiler", 1)]:
    own = [each[1:] for each in out if each[0] == feature]
    used = sum(int(each[2]) for each in own)
    print(f"Users of {{feature}}:  (Total of {{issued}} license{{'s' * (issued != 1)}} issued;  "
          f"Total of {{used}} license{{'s' * (used != 1)}} in use)\\n")
    print(f'  "{{feature}}" v2023.12, vendor: snpslmd, expiry: 1-jan-2030\\n  floating license\\n')
    for user, host, count in own:
        print(f"    {{user}} {{host}}.chips.example /dev/pts/1 (v2023.03) (lic/27000 101), "
              "start Mon 1/4 9:14" + f", {{count}} licenses" * (count != "1"))
    print("    root host1 /dev/tty (v2023.03) (lic/27000 909) queued for 1 license\\n")
"""

# It checks out once it is told to, lets go on SIGTSTP if it is a simulator, and ends when told to.
TOOL = """#!/bin/sh
take() { echo "$1 $(id -un) ${LSB_HOSTS%% *} 1" > out/$LSB_JOBID; }
[ $1 = VCSRuntime_Net ] && trap 'rm out/$LSB_JOBID' TSTP && trap "take $1" CONT
pause() { (trap '' TSTP; exec sleep 0.1) & wait $!; }
until [ -e take.$LSB_JOBID ]; do pause; done
take $1
until [ -e end.$LSB_JOBID ]; do pause; done
rm out/$LSB_JOBID
"""


@pytest.fixture
def chips(site):
    """host2 is the physical designers'."""
    shutil.copytree(EXAMPLE, site.config, dirs_exist_ok=True)
    for path in [site.config, *site.config.rglob("*")]:
        path.chmod(0o755)
    for name, text in {"lmstat": LMSTAT, "tool": TOOL}.items():
        executable(site.work / name, text)
    (site.work / "out").mkdir()
    (site.work / "out").chmod(0o1777)
    (site.work / "polls").touch()
    users = (EXAMPLE / "lsb.users").read_text()
    for person, account in PEOPLE.items():
        users = users.replace(person, account)
    features = (EXAMPLE / "etc/licences.ini").read_text().partition("[features]")[2]
    return site.up({
        "lsb.users": users,
        "lsf.shared": (EXAMPLE / "lsf.shared").read_text()
        + table("Resource", "RESOURCENAME TYPE", "poll Numeric"),
        "lsf.cluster.chips": (EXAMPLE / "lsf.cluster.chips").read_text()
        + table("ResourceMap", "RESOURCENAME LOCATION", "poll [all]"),
        "lsb.hosts": (EXAMPLE / "lsb.hosts").read_text().replace("pd*", "host2"),
        "etc/licences.ini": f"[site]\nlmstat = {site.work}/lmstat\nseconds = 0.1\n"
        f"bjobs = env SLUICE_HOME={site.home} {site.programs}/bjobs\n[features]{features}"
        "poll = Poll\n",
    }, hosts=2, slots=70)


def counts(chips, resource="sim_lic"):
    """What is free and what is reserved."""
    return tuple(map(float, chips.out("bhosts", "-s", resource).splitlines()[1].split()[1:3]))


def expect_counts(chips, free, reserved, polls_ahead=3):
    """By default, after a whole report that began later than this call."""
    wanted = (chips.work / "polls").stat().st_size + polls_ahead
    wait_for(lambda: counts(chips, "poll")[0] >= wanted, "the elim")
    assert counts(chips) == (free, reserved)


def start_tool(chips, queue, *words, feature="VCSRuntime_Net", **options):
    return chips.submit("-q", queue, *words, "-o", "/dev/null", f"exec ./tool {feature}", **options)


def check_out(chips, *jobs):
    for job in jobs:
        (chips.work / f"take.{job}").touch()
        chips.wait_file(f"out/{job}")


def test_it_loads_with_every_setting_in_force(chips):
    settings = chips.check()["settings"]

    assert {each["status"] for each in settings} == {"enforced"}
    assert chips.run("badmin", "ckconfig").stderr == ""


def test_a_licence_counts_once_from_dispatch_to_the_end(chips):
    outside = chips.work / "out/desk"
    outside.write_text("VCSRuntime_Net root desk 2\n")
    expect_counts(chips, 1, 0)
    first = start_tool(chips, "sim")
    chips.wait_states({first: "RUN"})
    second = start_tool(chips, "sim", **as_user("bin"))
    expect_counts(chips, 0, 1)
    assert chips.states(first, second) == ["RUN", "PEND"]

    check_out(chips, first)
    outside.write_text("VCSRuntime_Net root desk 1\n")
    chips.wait_states({second: "RUN"})
    outside.unlink()
    expect_counts(chips, 1, 2)

    # lmstat has seen the checkout, and answers only when the job is over.
    (chips.work / "hold").touch()
    chips.wait_file("held")
    (chips.work / f"end.{first}").touch()
    assert chips.finish(first) == "DONE"
    assert counts(chips) == (2, 1)
    (chips.work / "hold").rename(chips.work / "hold-next")
    wait_for(lambda: (chips.work / "hold").exists(), "that answer")
    expect_counts(chips, 2, 1, polls_ahead=0)


def test_what_no_reservation_covers_counts_as_taken(chips):
    unreserved = start_tool(chips, "normal")
    check_out(chips, unreserved)
    expect_counts(chips, 2, 0)

    chips.run("bkill", "-s", "KILL", unreserved)
    chips.finish(unreserved)
    expect_counts(chips, 2, 0)
    (chips.work / f"out/{unreserved}").unlink()

    check_out(chips, start_tool(chips, "normal", "-n", 2, "-R", "rusage[sim_lic=1/task]"))
    (chips.work / "out/more").write_text("VCSRuntime_Net root host1 1\n")
    expect_counts(chips, 1, 2)
    (chips.work / "out/more").write_text("VCSRuntime_Net root host1 2\n")
    expect_counts(chips, 0, 2)


def test_a_stopped_job_that_keeps_its_licence_counts_once(chips):
    job = start_tool(chips, "sim")
    check_out(chips, job)

    chips.run("bstop", job)

    chips.wait_states({job: "USUSP"})
    expect_counts(chips, 2, 1)


def test_an_urgent_job_takes_a_simulators_licence_and_waits_for_synthesis(chips):
    (chips.work / "out/desk").write_text("VCSRuntime_Net sys desk 2\n")
    expect_counts(chips, 1, 0)
    victim, keeper = start_tool(chips, "sim"), start_tool(chips, "syn", feature="Design-Compiler")
    check_out(chips, victim, keeper)

    patient = start_tool(chips, "urgent", "-R", "rusage[syn_lic=1]", feature="Design-Compiler")
    urgent = start_tool(chips, "urgent", "-R", "rusage[sim_lic=1]")

    check_out(chips, urgent)
    assert not (chips.work / f"out/{victim}").exists()
    assert chips.states(victim, keeper, patient, urgent) == ["SSUSP", "RUN", "PEND", "RUN"]
    (chips.work / f"end.{urgent}").touch()
    chips.wait_file(f"out/{victim}")
    expect_counts(chips, 0, 1)
    assert chips.states(victim, urgent) == ["RUN", "DONE"]


def test_jobs_wait_while_the_licence_server_is_down(chips):
    expect_counts(chips, 3, 0)
    (chips.work / "down").touch()
    expect_counts(chips, 0, 0)
    job = start_tool(chips, "sim")
    assert chips.states(job) == ["PEND"]
    assert any("lmstat does not show VCSRuntime_Net" in log.read_text()
               for log in chips.home.glob("log/node*"))

    (chips.work / "down").unlink()

    chips.wait_states({job: "RUN"})


def test_the_physical_design_queue_does_all_that_it_says(chips):
    ann, bob, outsider = (as_user(PEOPLE[name]) for name in ["ann", "bob", "dee"])

    def submit(user, slots, queue="pd"):
        return chips.hold_slots("-q", queue, "-n", slots, **user)

    assert "User cannot use the queue" in chips.refusal("-q", "pd", **outsider)
    assert "not used by the queue" in chips.refusal("-q", "pd", "-m", "host1", **ann)
    assert "RUNLIMIT" in chips.refusal("-q", "pd", "-W", "240:1", **ann)

    wide, last, extra = submit(ann, 63), submit(ann, 1), submit(ann, 1)
    chips.wait_states({wide: "RUN", last: "RUN", extra: "PEND"})
    assert "user-limit" in chips.why(extra)
    assert chips.field(last, "exec_host") == "host2"
    assert chips.field(last, "runtimelimit").startswith("14400.0")

    # Seven slots are then free. Bob came last and uses least, and the lower queue's job came first.
    chips.run("bkill", extra, last)
    chips.finish(last)
    chips.run("badmin", "hclose", "host2")
    chips.reconfigure({"lsb.hosts": (chips.config / "lsb.hosts").read_text().replace(
        "all ~pd_hosts", "all")})
    lower = chips.hold_slots("-q", "orion", "-m", "host2", "-n", 7, **bob)
    anns, bobs = submit(ann, 1), submit(bob, 7)
    chips.run("badmin", "hopen", "host2")
    chips.wait_states({lower: "PEND", anns: "PEND", bobs: "RUN"})
