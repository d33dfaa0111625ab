"""--help, manual pages and completion."""

import re

import pytest

from installing import COMMANDS, PROGRAMS, names_in
from outside import run


def shown(prefix, name):
    """A page as plain text, on long lines."""
    text = run("mandoc", "-Tascii", "-Owidth=500", prefix / f"share/man/man1/{name}.1")
    return " ".join(re.sub(".\b", "", text).split())


def test_every_program_answers_help_and_every_commands_page_agrees(prefix, folder):
    for name in PROGRAMS:
        said = run(prefix / "lib/sluice/bin" / name, "--help", env={"SLUICE_HOME": str(folder)})
        label, *usage = said.split()
        assert label.lower() == "usage:" and usage[0] == name
        if name in COMMANDS:
            page = shown(prefix, name)
            assert re.search(f"NAME {name} - \\w.* SYNOPSIS", page)
            assert " ".join(usage) in page
    assert names_in(folder) == []


def test_every_subcommand_answers_help_and_is_in_the_page(prefix):
    page = shown(prefix, "sluice")
    names = set(re.findall(r"^  sluice (\w+)", run(prefix / "bin/sluice", "--help"), re.MULTILINE))
    assert {"up", "why", "kube"} <= names
    for name in names:
        usage = run(prefix / "bin/sluice", name, "--help").split()[1:]
        assert usage[:2] == ["sluice", name]
        assert " ".join(usage).lower() in page.lower()
    assert [name for name in COMMANDS if f" {name}(1) " not in page] == []


@pytest.mark.parametrize("programs", ["bin", "lib/sluice/bin"])
def test_man_finds_a_page_for_each_name_on_path(installation, programs):
    found = run("/usr/bin/man", "--where", *PROGRAMS, env={"PATH": str(installation / programs)})
    assert len(found.splitlines()) == len(PROGRAMS)
    share = (installation / programs).parent / "share/man"
    assert [line for line in found.splitlines() if not line.startswith(str(share))] == []


def test_the_pages_are_well_formed(prefix):
    pages = [*prefix.glob("share/man/man1/*"), prefix / "share/man/man8/sluiced.8"]
    # They carry no date, so that a build can be repeated.
    said = run("mandoc", "-Tlint", "-Wwarning", *pages, code=2)
    assert [line for line in said.splitlines() if "missing date" not in line] == []


def test_a_page_says_what_the_docs_say_of_its_command_alone(prefix):
    assert "Memory limit for all the job's processes" in shown(prefix, "bsub")
    assert "Sends SIGINT, SIGTERM and SIGKILL" in shown(prefix, "bkill")
    assert "Sends SIGINT, SIGTERM and SIGKILL" not in shown(prefix, "bstop")


BASH = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
read -r _ _ _ _ function _ < <(complete -p "$1"); $function "$1" "${@: -1}"; echo "${COMPREPLY[@]}"
"""

# Outside an editor there is no compadd, so this one filters as the real one does.
ZSH = """file=$1; shift; words=("$@"); CURRENT=$#; PREFIX=$words[-1]
compadd() { shift; print -r -- ${(M)@:#$PREFIX*} }; source $file
"""


@pytest.mark.parametrize("line, offered", [
    ("bsub -o", "-o -oo -outdir"), ("qdel -W", "-W"), ("pbsdsh -u", "-u"), ("bsub ", ""),
    ("sluice wh", "why whatif"), ("sluice down --", "--kill --help"), ("sluice check wh", ""),
    ("badmin hc", "hclose"), ("badmin hclose -", "-C --help")])
def test_completion(prefix, line, offered):
    words = line.split(" ")
    bash = prefix / "share/bash-completion/completions" / words[0]
    zsh = prefix / f"share/zsh/site-functions/_{words[0]}"
    assert run("bash", "-c", BASH, "bash", bash, *words).strip() == offered
    assert run("zsh", "-fc", ZSH, "zsh", zsh, *words).strip() == offered
