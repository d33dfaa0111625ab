"""The manual's excerpts of configuration files, each with what it takes for granted."""

import re

import pytest

from harness import params, queue, table
from manual import block, swapped, write

GROUPS = table("UserGroup", "GROUP_NAME GROUP_MEMBER", "verif (root)", "layout (daemon)",
               "students (bin)")


def in_queue(lines):
    return table("Queue", "QUEUE_NAME = mine", "PRIORITY = 50", lines)


def with_hosts(*names):
    return {"lsf.cluster.sluice": table("Host", "HOSTNAME", *names)}


NODES = with_hosts("login", "gpu1", *(f"node{number:02}" for number in range(1, 17)))

SITES = {
    "syntax": {"lsb.queues": block("configuration.md", "Begin Queue"),
               "lsb.hosts": block("configuration.md", "Begin HostGroup"), **NODES},
    "fair share": {"lsb.queues": in_queue(block("configuration.md", "FAIRSHARE")),
                   "lsb.users": GROUPS},
    "weighted sums": {
        "lsb.queues": in_queue(block("configuration.md", "APS_PRIORITY"))
        + queue("short") + queue("long"),
        "lsb.users": block("configuration.md", "Begin Credential")},
    "guarantees": {
        "lsb.resources": block("configuration.md", "Begin GuaranteedResourcePool"),
        "lsb.queues": queue("short"),
        "lsb.serviceclasses": "".join(
            table("ServiceClass", f"NAME = {name}") for name in ("gold", "silver"))},
    "rebalancing": {"lsb.params": table("Parameters", block("configuration.md", "REBALANCE")),
                    "lsb.queues": queue("normal", REBALANCE="Y", RERUNNABLE="Y")},
    "compute units": {"lsb.hosts": block("configuration.md", "Begin ComputeUnit"),
                      "lsb.params": params(COMPUTE_UNIT_TYPES="enclosure rack"),
                      **with_hosts("h1", "h2", "h3", "h4", "h5")},
    "preemption": {"lsb.queues": in_queue(block("configuration.md", "PREEMPTION"))
                   + queue("night") + queue("short") + queue("urgent", PRIORITY=90)},
    "reservations": {"lsb.resources": block("configuration.md", "Begin Reservation"),
                     "lsb.users": GROUPS, **NODES},
    "apptainer": {"lsb.applications": block("containers.md", "Begin Application")},
    "docker": {"lsb.queues": in_queue(block("containers.md", "CONTAINER"))},
    "user map": {"lsb.users": block("forwarding.md", "Begin UserMap")},
    "maui": {"maui.cfg": block("moving-from-torque.md", "PREEMPTPOLICY")},
    "devices": {"lsf.shared": block("resources.md", "Begin Resource "),
                "lsf.cluster.sluice": with_hosts("ai01", "ai02")["lsf.cluster.sluice"]
                + block("resources.md", "Begin ResourceMap")},
    "load": {"lsb.queues": block("resources.md", "Begin Queue")},
    "history": {"lsb.params": table("Parameters", block("store.md", "HISTORY_PERIOD"))},
}

# An unknown account gets a warning.
ACCOUNTS = {"ann": "daemon", "guest": "nobody", "lsfadmin": "daemon"}


@pytest.mark.parametrize("files", SITES.values(), ids=SITES)
def test_every_setting_is_enforced_without_a_warning(cluster, files):
    for name, text in files.items():
        write(cluster.config / name, swapped(text, ACCOUNTS))

    said = cluster.run("sluice", "check", cluster.config)

    assert re.fullmatch(r"The configuration loads. Settings: \d+ enforced.\n",
                        said.stdout + said.stderr), said.stdout + said.stderr
