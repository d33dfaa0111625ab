import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "clouds")

from clouds import Cloud  # noqa: E402
from harness import Cluster, skip_outside_ci  # noqa: E402
from network import Network  # noqa: E402
from pairs import Pair  # noqa: E402
from postgres import postgres  # noqa: E402, F401

# Under nohup or in a script's background these are ignored, and commands would inherit that.
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture
def cluster():
    """A cluster that has not been started. Other users can reach its folder, unlike tmp_path."""
    folder = Path(tempfile.mkdtemp(prefix="sluice-test-")).resolve()
    folder.chmod(0o755)
    made = Cluster(folder)
    yield made
    try:
        made.close()
    finally:
        for log in sorted(folder.glob("home*/log/*")):
            print(f"--- {log.relative_to(folder)}\n{log.read_text(errors='replace')[-4000:]}")
        shutil.rmtree(folder)


@pytest.fixture
def site(cluster):
    """A cluster, not yet started, whose programs and `work` every user can reach."""
    if os.geteuid() != 0:
        skip_outside_ci("needs root, to act as other users")
    programs = shutil.copytree(cluster.programs, cluster.folder / "bin", symlinks=True)
    for path in [programs, *programs.iterdir()]:
        path.chmod(0o755)
    cluster.env["PATH"] = f"{programs}:/usr/bin:/bin"
    cluster.work.chmod(0o1777)
    return cluster


@pytest.fixture(params=["on", "off"], ids=["cgroups", "polling"])
def both_ways(request, cluster):
    cluster.env["SLUICE_CGROUPS"] = request.param


@pytest.fixture
def pair(cluster):
    """Two clusters that have not been started."""
    with contextlib.closing(Pair(cluster)) as made:
        yield made


@pytest.fixture
def cloud(cluster):
    """A cluster, not yet started, with a provider of hosts."""
    made = Cloud(cluster)
    yield made
    made.close()


@pytest.fixture
def network():
    """Name it before `cluster`, so that it outlasts the daemons."""
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        skip_outside_ci("needs root, to make network namespaces")
    made = Network()
    yield made
    made.close()


def pytest_collection_finish(session):
    """Tells scripts/check_keys.py which tests claim to enforce which keys."""
    for item in session.items if "LIST_KEYS" in os.environ else []:
        keys = [key for mark in item.iter_markers("enforces") for key in mark.args]
        print("\nEnforces", json.dumps([item.nodeid, bool(item.get_closest_marker("slow")), keys]))
