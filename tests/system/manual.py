"""The manual's fenced blocks, for the tests that follow them.

A block's label says what it is: `sh` for commands, `console` for what they print, `conf` for a part
of a configuration file, `yaml` for a manifest, and `text` for a diagram or a formula, which is no
example. test_manual_pages.py fails unless some test of any suite asks for each example, by calling
`block` or `example` with two literals.
"""

import re
import textwrap
from typing import NamedTuple

import pytest

from harness import PROJECT


class Block(NamedTuple):
    page: str
    label: str
    text: str


# A page of docs/ goes by its bare name, and any other by its path.
PAGES = {str(path.relative_to(PROJECT)).removeprefix("docs/"): path.read_text(encoding="utf-8")
         for pattern in ["README*.md", "docs/*.md", "examples/*/README.md"]
         for path in sorted(PROJECT.glob(pattern))}
BLOCKS = [Block(page, label, textwrap.dedent(text)) for page, content in PAGES.items()
          for label, text in re.findall(r"^ *```(.*)\n((?:.*\n)*?) *```$", content, re.M)]

USUAL_SWAPS = {"/etc/sluice": "../config", "/lsf/work/": "lsf/", "/var/spool/": "spool/",
               "/backup/": "./"}
FOREIGN = re.compile(r"(?<![\w./-])/(?!dev/null|bin/sh)\w|10\.0\.0\.1|:78[78]0|@db\b")
GAP = re.compile(r"(?<!\.)\.\.\.(?!\.)")
MOMENT = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d|\w{3} \w{3} +\d+ \d\d:\d\d")


def block(page, start):
    """The one block of that page which starts so."""
    found = [each.text for each in BLOCKS if each.page == page and each.text.startswith(start)]
    assert len(found) == 1, f"{len(found)} blocks of {page} start with {start!r}"
    return found[0]


def example(page, start):
    """Gives a test that block as `text`."""
    return pytest.mark.parametrize("text", [block(page, start)], ids=[page])


def swapped(text, swaps):
    """In one go, so that nothing is swapped twice."""
    if not swaps:
        return text
    return re.sub("|".join(map(re.escape, swaps)), lambda found: str(swaps[found[0]]), text)


def localised(text, swaps=None):
    """With the test's own paths and addresses."""
    swaps = {**USUAL_SWAPS, **(swaps or {})}
    rest = swapped(text, dict.fromkeys(swaps, "x"))
    assert not FOREIGN.search(rest), "it would reach outside the test"
    return swapped(text, swaps)


def follow(cluster, text, swaps=None, **options):
    """Types a block into a shell, and returns what it prints."""
    return cluster.out("sh", "-ec", localised(text, swaps), **options)


def assert_shown(text, printed):
    """But for blanks and moments, `printed` is `text`, in which `...` stands for anything."""
    def plain(words):
        return " ".join(MOMENT.sub("MOMENT", words).split())

    pattern = ".*".join(re.escape(part.strip()) for part in GAP.split(plain(text)))
    assert re.fullmatch(pattern, plain(printed)), f"it prints:\n{printed}"


def assert_session(cluster, text, swaps=None, **options):
    """A block whose first line is `$ command`, and whose others are its output."""
    command, _, shown = text.removeprefix("$ ").partition("\n")
    assert_shown(swapped(shown, swaps), follow(cluster, command, swaps, **options))


def write(path, text):
    """A file that can be run, and its folders."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
