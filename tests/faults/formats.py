"""The stores in stores/, and the programs of an earlier format, built from the project's history.
"""

import fcntl
import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import scratch
from harness import BUILD, PROJECT, params, skip_outside_ci

STORES = Path(__file__).parent / "stores"

# A commit of each format that has been superseded.
COMMITS = {2: "61dcdd98788f3791051008d7068d9ba1eef106d2"}

FIELDS = ("jobid jobindex stat user queue job_name job_group proj_name dependency command "
          "exec_host slots exit_code runtimelimit")


def kept_formats():
    return sorted(int(path.stem.split("-")[1]) for path in STORES.glob("format-*.sql"))


def format_of(path):
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def dump(path):
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as connection:
        marks = [f"PRAGMA {name} = {connection.execute(f'PRAGMA {name}').fetchone()[0]};"
                 for name in ("application_id", "user_version")]
        return "\n".join([*marks, *connection.iterdump(), ""])


def load(number, path):
    """Makes that format's store. Returns what its own program showed, and its configuration."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((STORES / f"format-{number}.sql").read_text())
    kept = json.loads((STORES / f"format-{number}.json").read_text())
    # Its jobs finished long ago, and bjobs must still show them.
    kept["files"]["lsb.params"] = params(CLEAN_PERIOD=2**31 - 1)
    return kept


def show(cluster, words):
    """A command's lines, without the times spent so far, which move."""
    text = cluster.out(*words, env={"TZ": "UTC"}).partition("Summary of time")[0]
    return text.splitlines()


def programs_of(number):
    """Their folder. They are built once, and stay beside the present ones."""
    assert number in COMMITS, f"add a commit of format {number} to COMMITS"
    commit = COMMITS[number]
    folder = BUILD / "earlier" / commit[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "built").exists():
            if subprocess.run(f"git cat-file -e {commit}", shell=True, cwd=PROJECT).returncode:
                skip_outside_ci(f"needs commit {commit} in the project's history")
            scratch.unpack(commit, folder)
            scratch.build(folder)
            (folder / "built").touch()
    return folder / "build/bin"
