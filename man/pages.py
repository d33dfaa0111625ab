"""The manual pages. What a command's page says in depth is taken from docs/."""

import re

import roff
from catalogue import HERE, Command, Subcommand

ORIGINS = {"lsf": "LSF", "torque": "Torque", "maui": "Maui"}


def sections(page: str) -> dict[str, list[str]]:
    """The blocks under each heading."""
    found: dict[str, list[str]] = {}
    current: list[str] = []
    for block in roff.blocks((HERE.parent / "docs" / f"{page}.md").read_text(encoding="utf-8")):
        if block.startswith("#"):
            current = found.setdefault(block.lstrip("# "), [])
        else:
            current.append(block)
    return found


def named_in(row: list[str], names: set[str]) -> set[str]:
    return set(re.findall(r"`(\w+)", row[0])) & names


def entries(block: str, command: Command, names: set[str], with_general: bool) -> list[str]:
    """A table's rows about this command and, if wanted, those about no command."""
    head, rows = roff.table(block)
    return [line for row in rows
            if command.name in named_in(row, names) or (with_general and not named_in(row, names))
            for line in roff.entry(head, row)]


def description(command: Command, names: set[str]) -> list[str]:
    found = sections(command.page)
    lines = [line for heading, blocks in found.items() if heading not in command.headings
             and heading != "Not supported" for block in blocks if block.startswith("|")
             for line in entries(block, command, names, False)]
    for heading in command.headings:
        if heading not in found:
            raise SystemExit(f'docs/{command.page}.md has no "{heading}" for {command.name}(1)')
        lines.append(f".SS {roff.inline(heading)}")
        for block in found[heading]:
            is_table = block.startswith("|")
            lines += entries(block, command, names, True) if is_table else roff.prose(block)
    if not lines:
        raise SystemExit(f"docs/{command.page}.md says nothing for {command.name}(1)")
    return lines


def options(command: Command) -> list[str]:
    lists = {"It accepts": [*command.options, "--help", "--version"],
             "It refuses these options of LSF by name": command.refused}
    return [line for title, listed in lists.items() if listed
            for line in (".PP", f"{title}:", roff.inline(" ".join(f"`{o}`" for o in listed)))]


def command_page(command: Command, names: set[str], release: str) -> str:
    lines = [
        f'.TH {command.name.upper()} 1 "" "Sluice {release}" "Sluice Manual"', ".nh", ".ad l",
        ".SH NAME", rf"{command.name} \- {roff.escape(command.purpose)}",
        ".SH SYNOPSIS", *roff.verbatim([*command.usage, *command.subcommands]),
        ".SH DESCRIPTION",
        f"This is Sluice's form of the {ORIGINS[command.family]} command.",
        r"It uses the cluster that \fBSLUICE_HOME\fR names, else your own, else the system's.",
        *description(command, names),
        ".SH OPTIONS", *options(command),
        ".SH SEE ALSO", r"\fBsluice\fR(1), and",
        rf"\fIshare/doc/sluice/docs/{roff.escape(command.page)}.md\fR under the prefix."]
    return roff.join(lines)


def written_page(name: str, release: str, commands: list[Command],
                 subcommands: list[Subcommand]) -> str:
    """A page of this folder, with its lists filled in."""
    lists = {family.upper(): [
        line for command in commands if command.family == family
        for line in (".TP 16", rf"\fB{command.name}\fR(1)", roff.escape(command.purpose))]
        for family in ORIGINS}
    lists["SUBCOMMANDS"] = [
        line for each in subcommands for line in (
            ".PP", ".ft B", *roff.verbatim(each.usage), ".ft R", ".RS",
            roff.escape(f"{each.purpose[0].upper()}{each.purpose[1:]}."), ".RE")]
    lists["RELEASE"] = [release]
    return re.sub(r"@(\w+)@", lambda match: "\n".join(lists[match[1]]),
                  (HERE / name).read_text(encoding="utf-8"))
