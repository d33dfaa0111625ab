"""Writes the manual pages and completions, laid out for each component as they are under share/.

usage: generate.py BUILD FOLDER
"""

import shutil
import sys
from pathlib import Path

import catalogue
import pages
from completions import BASH, ZSH, Words, script


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def write_completions(share: Path, words: Words) -> None:
    write(share / "bash-completion/completions" / words.name, script(BASH, words))
    write(share / "zsh/site-functions" / f"_{words.name}", script(ZSH, words))


def main(build: Path, folder: Path) -> None:
    release = catalogue.output(build / "bin/sluice", "--version").split()[1]
    commands = catalogue.commands(build)
    subcommands = catalogue.subcommands(build)
    names = {command.name for command in commands}
    if folder.exists():
        shutil.rmtree(folder)

    for command in commands:
        share = folder / command.component
        write(share / f"man/man1/{command.name}.1", pages.command_page(command, names, release))
        write_completions(share, Words(command.name, [*command.options, "--version"], {
            line.split()[1]: catalogue.options_in(line) for line in command.subcommands}))

    share = folder / "sluice"
    for name in ("sluice.1", "sluiced.8"):
        write(share / f"man/man{name[-1]}" / name,
              pages.written_page(name, release, commands, subcommands))
    for helper in (build / "bin").glob("sluice-*"):
        write(share / f"man/man8/{helper.name}.8", ".so man8/sluiced.8\n")
    write_completions(
        share, Words("sluice", ["--version"], {each.name: each.options for each in subcommands}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
