"""The manual's commands, manifests and messages for Kubernetes."""

import subprocess
import threading
from http.server import HTTPServer

import pytest

import jobs
import objects
from api import ApiError
from harness import BUILD, PATIENCE_S
from manual import assert_shown, block, example, swapped
from objects import CRD, t9k_pod, volcano_pod
from scheduler import ENVIRONMENT
from test_admission import webhook  # noqa: F401
from test_balancers import costs
from test_volcano_load import Prometheus, add_nodes, assert_example_holds
from workloads import deployment, pods, volcano_config

HYPERNODES = "hypernodes.topology.volcano.sh"


def type_in(kube, line):
    """With the administrator's kubeconfig, and no other."""
    env = {**ENVIRONMENT, "PATH": f"{BUILD}/bin:/usr/bin:/bin", "HOME": str(kube.folder),
           "KUBECONFIG": str(kube.plane.kubeconfig)}
    return subprocess.run(["sh", "-ec", line], env=env, stdout=subprocess.PIPE, text=True,
                          timeout=PATIENCE_S, check=True).stdout


def install_and_start(kube, text):
    """The second line runs until it is stopped."""
    install, start = text.splitlines()
    kube.delete(CRD, HYPERNODES)
    kube.wait(lambda: not kube.find(CRD, HYPERNODES), "the CRD to go")
    type_in(kube, install)
    assert kube.find(CRD, HYPERNODES)
    kube.node("n1")
    kube.volcano_pod("p")
    program, subcommand, *flags = start.partition("#")[0].split()
    assert (program, subcommand) == ("sluice", "kube")
    return kube.launch(*flags, env={"KUBECONFIG": str(kube.plane.kubeconfig)})


def research(kube):
    """The manual's queue, and a namespace that may use it."""
    kube.create(block("kubernetes-queues.md", "apiVersion: scheduler.tensorstack.dev"))
    kube.namespace("research", labels={"team": "research"})
    return {"queue": "research", "namespace": "research"}


@example("README.md", "sluice kube crds")
def test_a_dry_run(kube, text):
    install_and_start(kube, text).wait_stdout("bind")
    assert kube.placement() == {}


@example("kubernetes.md", "sluice kube crds")
def test_installing(kube, text):
    install_and_start(kube, text)
    assert kube.wait_bound("p") == {"p": "n1"}


@example("kubernetes.md", "0/1 nodes")
def test_why_a_gang_waits(kube, text):
    kube.node("n1", cpu=3)
    kube.t9k_queue("default")
    kube.t9k_group("g", minMember=4)
    kube.create(pods(t9k_pod, "g", 4, group="g"))
    kube.start()
    assert_shown(text, kube.wait_reason("g-0", "nodes are available"))


@example("why.md", "$ sluice why pod")
def test_why_a_pod_waits(kube, text):
    place = research(kube)
    kube.node("n1", cpu=4)
    kube.create([t9k_pod("old", cpu="2500m", nodeName="n1", **place),
                 t9k_pod("train-0", cpu=3, **place)])
    command, _, shown = text.removeprefix("$ ").partition("\n")
    assert_shown(shown, type_in(kube, command))


@example("kubernetes.md", "admission webhook")
def test_a_refusal(kube, webhook, text):  # noqa: F811
    place = research(kube)
    kube.node("n1", cpu=64)
    kube.create(t9k_pod("old", cpu=38, nodeName="n1", **place))
    webhook.install()
    with pytest.raises(ApiError) as refusal:
        kube.create(t9k_pod("new", cpu=4, **place))
    assert_shown(f"... {text} ...", str(refusal.value).replace('\\"', '"'))


@example("training-jobs.md", "apiVersion")
def test_a_training_job_runs_in_the_manuals_queue(kube, text):
    research(kube)
    kube.create([objects.node(f"n{number}", cpu=8, extra={"nvidia.com/gpu": 2})
                 for number in range(4)])
    kube.start()
    kube.create(text)
    assert sorted(kube.wait_bound(4)) == [f"research/train-node-{number}" for number in range(4)]
    for pod in kube.pods().values():
        words = " ".join(jobs.words(pod))
        assert "torchrun" in words and words.endswith(" train.py")


@example("kubernetes-queues.md", "metrics:")
def test_load_from_prometheus(kube, text):
    class Own(Prometheus):
        credentials = []

    with HTTPServer(("127.0.0.1", 0), Own) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        add_nodes(kube, "busy", "hot", "idle")
        assert "//prometheus:9090" in text
        kube.volcano_config(volcano_config("usage", more=swapped(
            text, {"prometheus:9090": f"127.0.0.1:{server.server_port}"})))
        assert_example_holds(kube)
        server.shutdown()


@example("kubernetes-queues.md", "apiVersion: autoscaling")
def test_scaling_priority(kube, text):
    kube.node("prepaid", cpu=2, labels={"billing": "prepaid"})
    kube.node("hourly", cpu=16, labels={"billing": "hourly"})
    kube.namespace("shop")
    kube.create(text)
    kube.start()
    web = deployment("web", volcano_pod("p"), 3)
    web["metadata"]["namespace"] = "shop"
    kube.create(web)
    kube.wait_bound(3)
    assert costs(kube) == {("prepaid", "100"): 2, ("hourly", "10"): 1}
