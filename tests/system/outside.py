"""For tests that build or install the project, outside the checkout."""

import contextlib
import os
import pwd
import subprocess
import tempfile
from pathlib import Path

from harness import Cluster, skip_outside_ci

# What the make that runs these tests, or its caller, may have set.
INHERITED = ("MAKEFLAGS", "MAKELEVEL", "DESTDIR", "NAMES", "MANPATH")


def run(*words, code=0, env=None, timeout=600, **options):
    """Gives both streams as one text."""
    kept = {name: value for name, value in os.environ.items() if name not in INHERITED}
    result = subprocess.run(
        list(map(str, words)), env={**kept, **(env or {})}, text=True, timeout=timeout,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    assert result.returncode == code, (words, result.stdout[-10000:])
    return result.stdout


@contextlib.contextmanager
def public_folder():
    """Other users can reach it, unlike tmp_path."""
    with tempfile.TemporaryDirectory(prefix="sluice-install-") as name:
        os.chmod(name, 0o755)
        yield Path(name).resolve()


def installed_cluster(folder, installation, user=None):
    """A cluster, not yet started, that `user` runs from an installation's public names."""
    if user and os.geteuid() != 0:
        skip_outside_ci("needs root, to act as other users")
    cluster = Cluster(folder, installation / "bin")
    cluster.work.chmod(0o1777)
    if user not in (None, "root"):
        account = pwd.getpwnam(user)
        os.chown(folder, account.pw_uid, account.pw_gid)
        cluster.prefix = ["setpriv", f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}",
                          "--clear-groups"]
    return cluster


def run_jobs(cluster, name, **options):
    """One of each family, which calls a command of its own family in turn."""
    cluster.run("bsub", "-K", "-oo", f"{name}.lsf", "-env", "none", "blaunch id -un", **options)
    assert f"\n{name}\n" in (cluster.work / f"{name}.lsf").read_text()
    cluster.run("qsub", "-S", "/bin/sh", "-d", ".", "-j", "oe", "-o", f"{name}.pbs",
                input="echo ran as $(pbsdsh id -un)\n", **options)
    cluster.wait_file(f"{name}.pbs", f"ran as {name}\n")
