"""The Debian packages and their units, under a real systemd."""

import os
import re

import pytest

from booting import booted
from harness import skip_outside_ci
from manual import example

INSTALL = "dpkg --install /srv/packages/*.deb"
HOME = "/var/lib/sluice"


@pytest.fixture
def machine(debs, folder):
    if os.geteuid() != 0:
        skip_outside_ci("needs root, to boot a container")
    with booted(folder, debs["sluice"].parent) as made:
        made.sh(INSTALL)
        yield made


def controller(machine):
    return int(machine.sh(f"cat {HOME}/run/controller.pid"))


def start_job(machine):
    """An ordinary user's, which runs until /tmp/go exists. Returns its cgroup."""
    machine.sh("""cd /tmp; runuser -u nobody -- bsub -o /dev/null \
        'grep ^0:: /proc/self/cgroup > group; until [ -e go ]; do sleep 0.05; done'""")
    machine.wait_until("[ -s /tmp/group ]")
    return machine.sh("cat /tmp/group").strip()


def finish_job(machine):
    machine.sh("touch /tmp/go; bwait -w 'done(1)'")
    assert machine.sh("bhist -l -u all 1").count("Dispatched") == 1


def assert_in_a_delegated_scope(machine, group):
    found = re.fullmatch(r"0::/system\.slice/(run-\w+\.scope)/.+", group)
    assert found, group
    assert machine.sh(f"systemctl show --property=Delegate {found[1]}") == "Delegate=yes\n"


@example("installing.md", "sudo sluice up")
def test_the_unit_starts_the_cluster_as_it_was_set_up(machine, text):
    assert not machine.holds(f"[ -e {HOME} ]")
    machine.sh("mkdir /etc/sluice; ip address add 10.0.0.1/32 dev lo")

    machine.sh(text.replace("sudo ", ""))

    assert "10.0.0.1:7870" in machine.sh("sluice invite other")
    assert_in_a_delegated_scope(machine, start_job(machine))
    finish_job(machine)


@example("confinement.md", "systemd-run")
def test_starting_in_a_scope_by_hand(machine, text):
    machine.sh(text)

    assert_in_a_delegated_scope(machine, start_job(machine))


def test_a_job_outlives_restarts_crashes_and_a_new_package(machine):
    machine.sh("systemctl start sluice")
    start_job(machine)
    assert machine.holds("systemctl is-active sluice-revive.timer")

    for step in ["systemctl restart sluice", INSTALL,
                 "kill -9 {0}; while [ -e /proc/{0} ]; do :; done; systemctl start sluice-revive"]:
        before = controller(machine)
        machine.sh(step.format(before))
        assert controller(machine) != before, step
        assert machine.sh("bjobs -noheader -o stat 1") == "RUN\n", step

    machine.sh("systemctl reload sluice")
    assert "reconfig" in machine.sh("sluice audit")
    finish_job(machine)


def test_a_cluster_that_was_stopped_is_not_revived(machine):
    machine.sh("systemctl start sluice; sluice down; systemctl start sluice-revive")

    assert not machine.holds(f"[ -e {HOME}/run/commands.sock ]")


def test_the_web_unit_takes_its_options_and_removal_stops_both_units(machine):
    machine.sh("""echo 'SLUICE_WEB_OPTIONS=--listen 127.0.0.1:80' > /etc/default/sluice
        systemctl enable --now sluice sluice-web""")
    machine.wait_until("curl --fail http://127.0.0.1/")
    daemons = [controller(machine), int(machine.sh("systemctl show -P MainPID sluice-web"))]

    machine.sh("dpkg --purge sluice-lsf sluice-torque sluice")

    for pid in daemons:
        machine.wait_until(f"[ ! -e /proc/{pid} ]")
    assert machine.sh("find /etc/systemd -name 'sluice*'") == ""
    assert machine.holds(f"[ -s {HOME}/state/sluice.db ]")
