"""What the tests of installing share."""

import os
import subprocess

from harness import BUILD, PROJECT

# It may have to link, on a loaded machine.
PATIENCE_S = 600

PROGRAMS = sorted(path.name for path in (BUILD / "bin").iterdir())
COMMANDS = [name for name in PROGRAMS if (BUILD / "bin" / name).is_symlink()]
OF_LSF = [name for name in COMMANDS if name.startswith(("b", "ls"))]
OF_TORQUE = [name for name in COMMANDS if name not in OF_LSF]


def run(*words, code=0, env=None, **options):
    """Gives both streams as one text."""
    kept = {name: value for name, value in os.environ.items()
            if name not in ("MAKEFLAGS", "DESTDIR", "NAMES", "MANPATH")}
    result = subprocess.run(
        list(map(str, words)), env={**kept, **(env or {})}, text=True, timeout=PATIENCE_S,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    assert result.returncode == code, (words, result.stdout)
    return result.stdout


def make(*words, built=False, **options):
    """`built` skips asking whether the build is up to date, which takes seconds."""
    return run("make", "-C", PROJECT, f"BUILD={BUILD}", *["--old-file=manuals"] * built, *words,
               **options)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")
            if path.is_symlink() or path.is_file()}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())
