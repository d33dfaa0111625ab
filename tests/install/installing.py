"""What the tests of installing share."""

from harness import BUILD, PROJECT
from outside import run

PROGRAMS = sorted(path.name for path in (BUILD / "bin").iterdir())
COMMANDS = [name for name in PROGRAMS if (BUILD / "bin" / name).is_symlink()]
OF_LSF = [name for name in COMMANDS if name.startswith(("b", "ls"))]
OF_TORQUE = [name for name in COMMANDS if name not in OF_LSF]


def make(*words, built=False, **options):
    """`built` skips asking whether the build is up to date, which takes seconds."""
    return run("make", "-C", PROJECT, f"BUILD={BUILD}", *["--old-file=manuals"] * built, *words,
               **options)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")
            if path.is_symlink() or path.is_file()}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())
