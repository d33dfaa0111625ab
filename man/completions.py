"""Completion of options and subcommands. Any other word is completed as a file's name."""

from dataclasses import dataclass

BASH = """\
_sluice_{name}() {{
    local offered=
    if [[ $2 == -* ]]; then
        case ${{COMP_WORDS[1]}} in
{cases}
        esac
    elif ((COMP_CWORD == 1)); then
        offered='{subcommands}'
    fi
    mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$2")
}}
complete -o default -F _sluice_{name} {name}
"""

ZSH = """\
#compdef {name}
local offered=
if [[ $PREFIX == -* ]]; then
    case $words[2] in
{cases}
    esac
elif ((CURRENT == 2)); then
    offered='{subcommands}'
fi
compadd -- ${{=offered}} || _files
"""


@dataclass
class Words:
    name: str
    options: list[str]
    subcommands: dict[str, list[str]]  # With the options of each.


def script(template: str, words: Words) -> str:
    cases = [f"        {pattern}) offered='{' '.join([*options, '--help'])}' ;;"
             for pattern, options in {**words.subcommands, "*": words.options}.items()]
    return template.format(name=words.name, cases="\n".join(cases),
                           subcommands=" ".join(words.subcommands))
