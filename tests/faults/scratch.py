"""A commit of the project in a folder of its own, and a quick build of its daemons and commands."""

import os
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
PROGRAMS = ["sluice", "sluiced", "sluice-node", "sluice-job", "sluice-store"]

# The project's own flags come after any that CMake is given, and these must come last.
QUICK_COMPILER = '#!/bin/sh\nexec "$@" -O0 -g0 -fno-lto -U_FORTIFY_SOURCE -w -pipe\n'


def _run(folder, *words, **options):
    result = subprocess.run(words, cwd=folder, capture_output=True, **options)
    assert not result.returncode, result.stderr.decode(errors="replace")[-4000:]
    return result.stdout


def unpack(commit, folder):
    _run(folder, "tar", "-x", input=_run(PROJECT, "git", "archive", commit))
    (folder / "compile").write_text(QUICK_COMPILER)
    (folder / "compile").chmod(0o755)
    launcher = os.environ.get("CMAKE_C_COMPILER_LAUNCHER", folder / "compile")
    _run(folder, "cmake", "-S", ".", "-B", "build", "-DCMAKE_RULE_MESSAGES=OFF",
         f"-DCMAKE_C_COMPILER_LAUNCHER={launcher}")


def build(folder):
    """Into build/bin."""
    _run(folder, "cmake", "--build", "build", "--parallel", str(len(os.sched_getaffinity(0))),
         "--target", *PROGRAMS, env={**os.environ, "MAKEFLAGS": ""})
