"""What is known of each command: from the build, and from commands.txt."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
WITH_SUBCOMMANDS = ("badmin", "lsadmin")


@dataclass
class Command:
    name: str
    family: str
    usage: list[str]
    options: list[str]
    refused: list[str]
    subcommands: list[str]
    purpose: str
    page: str
    headings: list[str]

    @property
    def component(self) -> str:
        return "lsf" if self.family == "lsf" else "torque"


@dataclass
class Subcommand:
    """Of `sluice`."""
    name: str
    usage: list[str]
    purpose: str

    @property
    def options(self) -> list[str]:
        return options_in("\n".join(self.usage))


def output(*words: object) -> str:
    """badmin answers on either stream."""
    return subprocess.run([str(word) for word in words], check=True, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def options_in(usage: str) -> list[str]:
    return sorted(set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", usage)))


def options_of(family: str, table: str) -> list[str]:
    """LSF's options are words, and the others' are letters."""
    names = re.findall(r"[\w-]+" if family == "lsf" else r"\w", table)
    return sorted({f"-{name}" for name in names}, key=lambda name: (name.lower(), name))


def written_rows() -> dict[str, list[str]]:
    lines = (HERE / "commands.txt").read_text(encoding="utf-8").splitlines()
    rows = [[cell.strip() for cell in line.split("|")] for line in lines if line[:1].isalpha()]
    return {row[0]: row[1:] for row in rows}


def describe(build: Path, table: dict[str, str], row: list[str]) -> Command:
    name, family = table["name"], table["family"]
    purpose, page, headings = row
    subcommands = output(build / "bin" / name, "help") if name in WITH_SUBCOMMANDS else ""
    first, *rest = f"{name} {table['usage']}".splitlines()
    return Command(
        name, family, [first, *(line[len("usage: "):] for line in rest)],
        # A command that reads its own words has no table of options.
        options_of(family, table["options"]) or options_in(table["usage"]),
        options_of(family, table["refused"]), subcommands.splitlines(), purpose, page,
        [heading.strip() for heading in headings.split(";") if heading])


def commands(build: Path) -> list[Command]:
    tables = json.loads(output(build / "catalogue"))
    rows = written_rows()
    if odd := {table["name"] for table in tables} ^ rows.keys():
        raise SystemExit(f"man/commands.txt and the build disagree on: {', '.join(sorted(odd))}")
    return sorted((describe(build, table, rows[table["name"]]) for table in tables),
                  key=lambda command: command.name)


def subcommands(build: Path) -> list[Subcommand]:
    """In `sluice --help`, the line that ends each is its purpose, six blanks in."""
    found = re.findall(r"^(  sluice (\w+).*?)\n {6}(\w[^\n]*)",
                       output(build / "bin/sluice", "--help"), re.MULTILINE | re.DOTALL)
    return [Subcommand(name, [line[2:].rstrip() for line in usage.splitlines()], purpose)
            for usage, name, purpose in found]
