import contextlib
import os
import re
import shutil

import pytest

from harness import ME, PROJECT, skip_outside_ci
from manual import example, swapped
from outside import installed_cluster, public_folder, run, run_jobs

PATIENCE_S = 3600


def typed(text, folder, **variables):
    return run("sh", "-ec", text, cwd=folder, env=variables, timeout=PATIENCE_S)


@pytest.fixture
def clone(tmp_path):
    run("git", "clone", "--quiet", PROJECT, tmp_path / "sluice")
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
    with contextlib.closing(installed_cluster(tmp_path / "cluster", tmp_path / "usr")) as cluster:
        cluster.up().run("bsub", "-K", "-o", "out", "qstat -B && echo ran $((1 + 1))")
        assert "ran 2" in (cluster.work / "out").read_text()
        run_jobs(cluster, ME)


@pytest.mark.parametrize("user", ["root", "daemon"])
def test_an_installation_from_a_clone_outlasts_the_clone(user):
    with public_folder() as home, \
            contextlib.closing(installed_cluster(home, home / ".local", user)) as cluster:
        # Git refuses a repository that is another user's.
        run("git", "clone", "--quiet", "--bare", "--no-local", PROJECT, home / "sluice.git")
        run("chown", "-R", user, home / "sluice.git")
        cluster.run("sh", "-ec", f"""git clone file://{home}/sluice.git
                    make -C sluice install PREFIX=~/.local; rm -r sluice""", timeout=PATIENCE_S)
        run_jobs(cluster.up(), user)


@example("limits.md", "scripts/fuzz")
def test_fuzzing(text, clone):
    """With seconds in place of its minutes."""
    said = typed(swapped(text, {"run  ": "run 1", "run 60": "run 2"}), clone)
    every = sorted(path.name for path in (clone / "tests/fuzz/corpus").iterdir())
    tables = [sorted(re.findall(r"^(\w+) +[1-9]\d* +\d+ +[1-9]\d*  ok$", table, re.M))
              for table in said.split("TARGET ")[1:]]
    assert tables == [every, ["core", "qmgr"], every]
