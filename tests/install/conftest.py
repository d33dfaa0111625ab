"""Installations outside the checkout, made from the existing build. None touches the system."""

import contextlib
import os
import pwd
import sys
import tempfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent.parent / "system"))
pytest.register_assert_rewrite("harness", "installing")

from harness import Cluster, skip_outside_ci  # noqa: E402
from installing import make, run  # noqa: E402


@contextlib.contextmanager
def public_folder():
    """Other users can reach it, unlike tmp_path."""
    with tempfile.TemporaryDirectory(prefix="sluice-install-") as name:
        os.chmod(name, 0o755)
        yield Path(name).resolve()


@pytest.fixture
def folder():
    with public_folder() as made:
        yield made


@pytest.fixture(scope="session")
def prefix():
    """Under a umask that would shut other users out."""
    with public_folder() as made:
        make("install", f"PREFIX={made}/opt", umask=0o077)
        yield made / "opt"


@pytest.fixture(scope="session")
def debs():
    """{package: file}"""
    with public_folder() as made:
        make("deb", f"DEB_FOLDER={made}")
        yield {path.name.split("_")[0]: path for path in made.iterdir()}


@pytest.fixture(scope="session")
def unpacked(debs):
    with public_folder() as made:
        for path in debs.values():
            run("dpkg-deb", "--extract", path, made)
        yield made / "usr"


@pytest.fixture(params=["prefix", "unpacked"])
def installation(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def cluster_of(folder):
    """Makes a cluster, not yet started, that `user` runs from an installation's public names."""
    made = []

    def make_cluster(installation, user=None):
        cluster = Cluster(folder, installation / "bin")
        cluster.work.chmod(0o1777)
        if user and os.geteuid() != 0:
            skip_outside_ci("needs root, to act as other users")
        if user not in (None, "root"):
            account = pwd.getpwnam(user)
            os.chown(folder, account.pw_uid, account.pw_gid)
            cluster.prefix = ["setpriv", f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}",
                              "--clear-groups"]
        made.append(cluster)
        return cluster

    yield make_cluster
    for cluster in made:
        cluster.close()
