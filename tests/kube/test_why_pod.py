"""sluice why pod/NAME."""

import json

import objects
from objects import t9k_pod


def why(kube, name, *words, **options):
    return kube.why(name, "--kubeconfig", kube.account_kubeconfig(), *words, **options)


def remedies(kube, name):
    return [each["text"] for each in json.loads(why(kube, name, "--json").stdout)["remedies"]]


def test_a_pod_is_told_its_place_and_what_would_start_it(kube):
    kube.node("n1", cpu=4)
    kube.t9k_queue("a", quota={"cpu": "100"})
    kube.t9k_queue("tight", quota={"cpu": "500m"})
    kube.t9k_queue("closed", closed=True)
    kube.start()
    kube.create(t9k_pod("old", queue="a", cpu="2500m"))
    kube.wait_bound(1)
    for pod in [t9k_pod("first", queue="a", cpu=3), t9k_pod("second", queue="a", cpu=2),
                t9k_pod("capped", queue="tight", cpu=1)]:
        kube.create(pod)
        kube.wait_reason(pod["metadata"]["name"])
    lines = why(kube, "pod/default/second").stdout.splitlines()
    assert lines[0] == "Pod default/second is Pending in queue a:"
    assert lines[1].startswith("  0/1 nodes are available: 1 Insufficient cpu.")
    assert lines[2] == "  Of the cpu there, default/old holds 2500m."
    assert lines[4].startswith("  it is number 2 of 2 in the line of queue a")
    assert lines[-2:] == ["It would start now:", "  with cpu=1500m"]
    assert sorted(remedies(kube, "pod/capped")) == ["in queue a", "with cpu=500m"]
    assert "bound to node n1" in why(kube, "pod/old").stdout
    assert "not found" in why(kube, "pod/none", code=1).stderr
    kube.create(t9k_pod("cured", queue="a", cpu="1500m"))
    kube.wait_bound(2)


def test_asking_writes_nothing_and_a_plain_user_gets_the_condition(kube):
    kube.node("n1", cpu=2)
    kube.t9k_queue("a")
    kube.t9k_group("g", minMember=3, queue="a")
    for number in range(3):
        kube.create(t9k_pod(f"g-{number}", group="g"))
    kube.create(objects.pod("foreign", scheduler="other"))
    before = kube.versions("Pod", "Lease")
    assert remedies(kube, "pod/g-1") == ["with minMember 2", "with cpu=666m"]
    assert "Its scheduler is other" in why(kube, "pod/foreign").stdout
    assert kube.versions("Pod", "Lease") == before
    kube.start()
    message = kube.wait_reason("g-1")
    kube.kubectl("create", "role", "reader", "--verb=get", "--resource=pods")
    kube.kubectl("create", "rolebinding", "reader", "--role=reader",
                 "--serviceaccount=default:default")
    kube.token_file.write_text(kube.kubectl("create", "token", "default").stdout.strip())
    shown = kube.wait(lambda: why(kube, "pod/g-1", code=None).stdout, "the role to take effect")
    assert message in shown and "need the right to read" in shown
