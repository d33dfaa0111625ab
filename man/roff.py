"""Text, and the Markdown that docs/ uses, as the macros of man(7)."""

import re
from collections.abc import Iterable, Iterator


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    text = text.replace('"', r"\(dq").replace("`", r"\(ga")
    text = re.sub(r"[^\0-\x7f]", lambda match: rf"\[u{ord(match[0]):04X}]", text)
    return r"\&" + text if text.startswith(".") else text


def inline(markdown: str) -> str:
    """Code and strong text become bold, and a link keeps only its words."""
    text = re.sub(r"\[([^\[\]]+)\]\((?:#|[\w./-]+\.md)[^)]*\)", r"\1", markdown.strip())
    parts = re.split(r"`([^`]*)`|\*\*(.+?)\*\*", text)
    return "".join(rf"\fB{escape(part)}\fR" if place % 3 else escape(part)
                   for place, part in enumerate(parts) if part)


def verbatim(lines: Iterable[str]) -> list[str]:
    return [".nf", *(escape(line.rstrip()) for line in lines), ".fi"]


def cells(row: str) -> list[str]:
    return [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]


def entry(head: list[str], row: list[str]) -> list[str]:
    """A table's row. Where it has several cells after the first, each needs its column's name."""
    labelled = [f"{title}: {cell}" if len(head) > 2 and title else cell
                for title, cell in zip(head[1:], row[1:]) if cell]
    return [".TP", inline(row[0]) or r"\&", "\n.br\n".join(map(inline, labelled)) or r"\&"]


def blocks(markdown: str) -> Iterator[str]:
    """Blank lines part them, except within a fence."""
    for match in re.finditer(r"^```.*?^```$|(?:^[^\n]+\n?)+", markdown, re.MULTILINE | re.DOTALL):
        yield match[0].strip("\n")


def table(block: str) -> tuple[list[str], list[list[str]]]:
    head, _, *rows = map(cells, block.splitlines())
    return head, rows


def prose(block: str) -> list[str]:
    """Any block but a table or a heading."""
    if block.startswith("```"):
        return [".IP", *verbatim(block.splitlines()[1:-1])]
    items = re.split(r"^(-|\d+\.) ", block, flags=re.MULTILINE)
    lines = [".PP", inline(" ".join(items[0].split()))] if items[0] else []
    for mark, text in zip(items[1::2], items[2::2]):
        lines += [r".IP \(bu 2" if mark == "-" else f".IP {mark} 4", inline(" ".join(text.split()))]
    return lines


def join(lines: list[str]) -> str:
    """A heading begins a paragraph by itself."""
    return re.sub(r"^(\.S[HS] .*\n)\.PP\n", r"\1", "\n".join(lines) + "\n", flags=re.MULTILINE)
