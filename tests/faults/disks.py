"""Real file systems that fill up or turn read-only, and that nobody else on the machine sees."""

import ctypes
import errno
import functools
import subprocess
from contextlib import contextmanager

CLONE_NEWNS = 0x20000


@functools.cache
def keep_mounts_private():
    """For this thread and all that it starts, so that no mount outlasts them. False without root.
    """
    if ctypes.CDLL(None).unshare(CLONE_NEWNS):
        return False
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    return True


@contextmanager
def mounted(folder, *words):
    assert keep_mounts_private()
    subprocess.run(["mount", *words, folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def small_disk(folder, megabytes):
    folder.mkdir(exist_ok=True)
    return mounted(folder, "-t", "tmpfs", "-o", f"size={megabytes}m,mode=755", "tmpfs")


def read_only(folder):
    return mounted(folder, "--bind", "-o", "ro", folder)


@contextmanager
def full(folder):
    """Gives a function that also takes whatever room has been freed since."""
    path = folder / "filler"
    with path.open("wb", buffering=0) as filler:
        def fill():
            try:
                while True:
                    filler.write(bytes(1 << 20))
            except OSError as error:
                assert error.errno == errno.ENOSPC

        try:
            fill()
            yield fill
        finally:
            path.unlink()
