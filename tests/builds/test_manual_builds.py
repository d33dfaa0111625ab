import os
import re
import shutil
import subprocess

import pytest

from harness import PROJECT, Cluster, skip_outside_ci
from manual import example, swapped

PATIENCE_S = 3600


def typed(text, folder, **variables):
    """What a block prints on both streams, typed outside any make."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    result = subprocess.run(["sh", "-ec", text], cwd=folder, env={**kept, **variables}, text=True,
                            timeout=PATIENCE_S, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout[-10000:]
    return result.stdout


@pytest.fixture
def clone(tmp_path):
    subprocess.run(["git", "clone", "--quiet", PROJECT, tmp_path / "sluice"], check=True)
    yield tmp_path / "sluice"
    shutil.rmtree(tmp_path)


@example("README.md", "make demo")
def test_the_two_commands_on_a_fresh_debian(text, clone):
    if os.geteuid() != 0:
        skip_outside_ci("needs root, for debootstrap")
    targets = [re.fullmatch(r"make (\w+)( +#.*)?", line)[1] for line in text.splitlines()]
    said = typed(f"scripts/fresh-debian build {' '.join(targets)}", clone)
    assert re.findall(r"^=== make (\w+)", said, re.M) == ["demo", "test"]
    assert "100% tests passed" in said and re.search(r"^\d{4} passed", said, re.M)


@example("installing.md", "git archive")
def test_the_rpms_run_a_job(text, clone, tmp_path):
    """Debian's rpm knows of no installed package, so it cannot check what the spec requires."""
    sources = tmp_path / "rpmbuild/SOURCES"
    sources.mkdir(parents=True)
    for name in ("dygraph.min.js", "dygraph.css"):
        shutil.copy(f"/usr/share/javascript/dygraphs/{name}", sources)
    typed(swapped(text, {"rpmbuild -bb": "rpmbuild --nodeps -bb"}), clone, HOME=str(tmp_path))

    packages = sorted(tmp_path.glob("rpmbuild/RPMS/*/*.rpm"), key=lambda path: path.name)
    assert [re.match(r"(.*?)-\d", path.name)[1] for path in packages] == [
        "sluice", "sluice-lsf", "sluice-torque"]
    for package in packages:
        typed(f"rpm2cpio {package} | cpio --extract --make-directories", tmp_path)
    (tmp_path / "cluster").mkdir()
    cluster = Cluster(tmp_path / "cluster", tmp_path / "usr/bin")
    try:
        cluster.up().run("bsub", "-K", "-o", "out", "qstat -B && echo ran $((1 + 1))")
        assert "ran 2" in (cluster.work / "out").read_text()
    finally:
        cluster.close()


@example("limits.md", "scripts/fuzz")
def test_fuzzing(text, clone):
    """With seconds in place of its minutes."""
    said = typed(swapped(text, {"run  ": "run 1", "run 60": "run 2"}), clone)
    every = sorted(path.name for path in (clone / "tests/fuzz/corpus").iterdir())
    tables = [sorted(re.findall(r"^(\w+) +[1-9]\d* +\d+ +[1-9]\d*  ok$", table, re.M))
              for table in said.split("TARGET ")[1:]]
    assert tables == [every, ["core", "qmgr"], every]
