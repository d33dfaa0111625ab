"""The manual's training job on hosts, with Debian's PyTorch."""

import importlib.util
import shutil

from harness import PROJECT, skip_outside_ci
from manual import example, follow


@example("training-on-hosts.md", "cd examples")
def test_two_workers_all_reduce(cluster, text):
    if not importlib.util.find_spec("torch"):
        skip_outside_ci("needs Debian's python3-torch")
    folder = shutil.copytree(PROJECT / "examples/training", cluster.work / "examples/training")
    follow(cluster.up(), text, env={"GLOO_SOCKET_IFNAME": "lo"}, timeout=180)
    assert (folder / "out").read_text().count(" of 2 has 3\n") == 2
