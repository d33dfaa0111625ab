"""PostgreSQL for system tests."""

import atexit
import contextlib
import functools
import itertools
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import PATIENCE_S, PROJECT, skip_outside_ci, wait_for

PSQL = Path("/usr/lib/postgresql/15/bin/psql")


class Server:
    """One for each pytest process, since making one takes a second and a database does not."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="sluice-postgres-"))
        self.process = None
        self.numbers = itertools.count()
        atexit.register(shutil.rmtree, self.folder)
        atexit.register(self.stop)

    def url(self, database):
        return f"postgresql://sluice@/{database}?host={self.folder}&port=5432"

    def psql(self, database, sql, check=True):
        return subprocess.run([PSQL, "-XAtc", sql, self.url(database)], check=check, text=True,
                              stdout=subprocess.PIPE, timeout=PATIENCE_S).stdout.strip()

    def start(self):
        if self.process:
            return
        self.process = subprocess.Popen([PROJECT / "scripts/scratch-postgres", self.folder])

        def is_ready():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            return (self.folder / ".s.PGSQL.5432").exists() and self.psql(
                "postgres", "SELECT 1", check=False)

        wait_for(is_ready, "PostgreSQL to start")

    def stop(self):
        if self.process:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(PATIENCE_S)
            self.process = None


class Database:
    """`url` names a database that begins empty. `stop` ends its server as a crash would."""

    def __init__(self, server):
        self.server = server
        self.name = f"test{next(server.numbers)}"
        self.url = server.url(self.name)
        self.start = server.start
        self.stop = server.stop
        server.start()
        server.psql("postgres", f"CREATE DATABASE {self.name} STRATEGY file_copy")

    def sql(self, statement):
        """What psql prints: a line for each row."""
        return self.server.psql(self.name, statement)

    @contextlib.contextmanager
    def locked(self, table):
        """Gives a function that waits until somebody else is held up by that."""
        def wait_locks(count):
            query = f"SELECT count(*) FROM pg_locks WHERE relation = '{table}'::regclass"
            wait_for(lambda: self.sql(query) == str(count), f"{count} locks on {table}")

        with subprocess.Popen([PSQL, "-X", self.url], stdin=subprocess.PIPE, text=True) as locker:
            print(f"BEGIN; LOCK TABLE {table};", file=locker.stdin, flush=True)
            wait_locks(1)
            yield lambda: wait_locks(2)


@functools.cache
def shared_server():
    return Server()


@pytest.fixture
def postgres():
    if not PSQL.exists():
        skip_outside_ci("needs Debian's postgresql-15")
    return Database(shared_server())
