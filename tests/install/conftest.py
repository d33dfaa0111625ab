"""Installations outside the checkout, made from the existing build. None touches the system."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent.parent / "system"))
pytest.register_assert_rewrite("harness", "outside")

from installing import make  # noqa: E402
from outside import installed_cluster, public_folder, run  # noqa: E402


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
    made = []

    def make_cluster(installation, user=None):
        made.append(installed_cluster(folder, installation, user))
        return made[-1]

    yield make_cluster
    for cluster in made:
        cluster.close()
