"""Drives bench-crowd, the load generator, which plays a large site's hosts and users."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from schedulers import BenchError, wait_until


class Crowd:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def ask(self, order: str = "count") -> dict[str, float]:
        assert self.process.stdin and self.process.stdout
        print(order, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            raise BenchError("the load generator has gone")
        return dict(json.loads(answer))

    def await_count(self, name: str, least: float) -> None:
        wait_until(lambda: self.ask()[name] >= least, f"{name} to reach {least}")


@contextmanager
def gathered(build: Path, invitation: str, *flags: str) -> Iterator[Crowd]:
    """`invitation` is what `sluice invite 'crowd*'` printed."""
    address, token = invitation.partition("sluice join ")[2].split()[:2]
    with subprocess.Popen([build / "bench-crowd", address, token, *flags], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Crowd(process)
        finally:
            process.kill()
