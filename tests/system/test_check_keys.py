"""scripts/check_keys.py must not take just any failure for a proof."""

import sys

import pytest

from harness import BUILD, PROJECT, queue, table
from mutation import mutate

sys.path.append(str(PROJECT / "scripts"))
import check_keys  # noqa: E402
from keys import Key  # noqa: E402

NICE_TEST = "tests/system/test_keys.py::test_a_setting_shows_in_what_commands_say[lsb.queues:NICE]"


def queue_key(name, status="enforced"):
    return Key("lsb.queues", "Queue", name, status, "")


@pytest.mark.parametrize("key, other_value, proved", [
    ("NICE", None, True), ("NICE", "19", False), ("NICE", "bad", False), ("USERS", None, False),
], ids=["taken out", "to no effect", "does not load", "never set"])
def test_a_system_test_as_a_proof(monkeypatch, key, other_value, proved):
    monkeypatch.setitem(check_keys.REQUIRED, f"Queue:{key}", other_value)
    test = check_keys.SystemTest(BUILD, NICE_TEST, False, [])

    assert test.fails_without(queue_key(key), seconds_to_pass=60) == proved


@pytest.mark.parametrize("other_value, proved", [(None, True), ("%s", False), ("bad", False)])
def test_a_unit_test_as_a_proof(monkeypatch, other_value, proved):
    monkeypatch.setitem(check_keys.REQUIRED, "Queue:MEMLIMIT", other_value)
    test = check_keys.UnitTest(BUILD / "tests/engine-keys", "a queue's memory ceiling", [])

    assert test.fails_without(queue_key("MEMLIMIT")) == proved


def test_only_a_few_queue_parameters_may_have_no_effect():
    assert len(set(check_keys.QUEUE_KEYS)) == 121 - 5
    statuses = {**dict.fromkeys(check_keys.QUEUE_KEYS, "enforced"),
                "CHUNK_JOB_SIZE": "no-effect", "NICE": "no-effect", "DATA_TRANSFER": "unsupported"}

    assert check_keys.omissions([queue_key(*each) for each in statuses.items()]) == [
        "lsb.queues:NICE is no-effect", "lsb.queues:DATA_TRANSFER is unsupported"]


def test_a_mutation_touches_one_key_of_one_section():
    groups = table("UserGroup", "GROUP_NAME GROUP_MEMBER PRIORITY", "g (a b) 5")
    users = table("User", "USER_NAME PRIORITY MAX_JOBS", "a 5 2")

    assert mutate(groups + users, "User", "PRIORITY", None) == groups + users.replace("5", "-")
    assert mutate(groups, "UserGroup", "GROUP_NAME", "%s2") == groups.replace("g (", "g2 (")
    assert mutate(queue("q", HOSTS="a \\\n b"), "Queue", "HOSTS", None) == queue("q")
