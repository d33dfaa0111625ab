"""A real systemd, booted in a container on a throwaway overlay of this machine's root.

It has no network but its own loopback, starts none of the machine's services, and sees the kernel's
settings only for reading.
"""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from harness import PATIENCE_S, wait_for
from outside import run

BOOT = """
for group in $GROUPS_MADE; do echo $$ > "$group/cgroup.procs"; done
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs .
cd "$PWD"
mkdir upper work root
mount -t overlay overlay -o lowerdir=/,upperdir=upper,workdir=work root
rm -rf root/var/lib/sluice root/etc/systemd/system/*.wants root/etc/fstab root/usr/sbin/policy-rc.d
cp -r "$PACKAGES" root/srv/packages
exec systemd-nspawn --quiet --directory root --machine sluice-test --private-network --keep-unit \
    --register=no --link-journal=no --console=pipe --boot systemd.unit=basic.target
"""


def systemd_hierarchies():
    """The folders of this process's cgroups in those hierarchies that systemd tracks units in."""
    own = {name: path for _, name, path in
           (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())}
    for line in Path("/proc/mounts").read_text().splitlines():
        _, point, kind, options = line.split()[:4]
        if kind == "cgroup2":
            yield Path(point + own[""])
        elif "name=systemd" in options.split(","):
            yield Path(point + own["name=systemd"])


def remove_cgroup(group):
    for folder, _, _ in os.walk(group, topdown=False):
        os.rmdir(folder)


class Machine:
    def __init__(self, init_pid):
        self.init_pid = init_pid

    def sh(self, script):
        """As root, in a scope of its own, as a login's shell would be."""
        return run("nsenter", "--target", self.init_pid, "--all", "--root", "--wd", "env", "-i",
                   "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root",
                   "systemd-run", "--scope", "--quiet", "--collect", "sh", "-ec", script)

    def holds(self, condition):
        return self.sh(f"if {{ {condition}; }} > /dev/null 2>&1; then echo yes; fi") == "yes\n"

    def wait_until(self, condition):
        wait_for(lambda: self.holds(condition), condition)


def children_of(container):
    listing = Path(f"/proc/{container.pid}/task/{container.pid}/children")
    return [] if container.poll() is not None else list(map(int, listing.read_text().split()))


def init_of(container):
    assert container.poll() is None, "the container has ended"
    for pid in children_of(container):
        with contextlib.suppress(OSError):
            if (Path(f"/proc/{pid}/comm").read_text() == "systemd\n"
                    and Path(f"/proc/{pid}/root/run/systemd/private").exists()):
                return pid


def pull_the_plug(container):
    """Every process of the machine ends with its first."""
    for pid in children_of(container):
        os.kill(pid, signal.SIGKILL)


@contextlib.contextmanager
def booted(folder, packages):
    """`packages` is a folder, which the machine has as /srv/packages."""
    with contextlib.ExitStack() as stack:
        groups = [parent / f"sluice-systemd-{os.getpid()}" for parent in systemd_hierarchies()]
        for group in groups:
            group.mkdir()
            stack.callback(remove_cgroup, group)
        container = subprocess.Popen(
            ["unshare", "--mount", "--propagation", "private", "sh", "-ec", BOOT], cwd=folder,
            stdin=subprocess.DEVNULL, env={
                "PATH": os.environ["PATH"], "PACKAGES": str(packages),
                "GROUPS_MADE": " ".join(map(str, groups)), "SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1"})
        stack.callback(container.wait, PATIENCE_S)
        stack.callback(pull_the_plug, container)
        machine = Machine(wait_for(lambda: init_of(container), "systemd to start"))
        machine.wait_until("systemctl is-active basic.target")
        yield machine
