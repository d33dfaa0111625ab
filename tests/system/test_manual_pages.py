"""The manual as a whole: each example has a test, each link a target, and each page a link."""

import ast
import re

import pytest

from harness import PROJECT
from manual import BLOCKS, PAGES, block

TRANSLATION = "README.zh-CN.md"


def asked_for():
    """The page and the start of each block that a test of any suite names."""
    sources = [path.read_text(encoding="utf-8") for path in PROJECT.glob("tests/*/test_*.py")]
    return [tuple(each.value for each in node.args)
            for source in sources if re.search("^from manual import", source, re.M)
            for node in ast.walk(ast.parse(source))
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("block", "example")
            and all(isinstance(each, ast.Constant) for each in node.args)]


def links(text):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.S)
    return re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose)


def test_every_block_has_a_label():
    labels = ["sh", "console", "conf", "yaml", "text"]
    assert [each for each in BLOCKS if each.label not in labels] == []
    assert sum(page.count("```") for page in PAGES.values()) == 2 * len(BLOCKS)


def test_every_example_has_a_test():
    known = {(page, block(page, start)) for page, start in asked_for()}
    assert [each for each in BLOCKS if (each.page, each.text) not in known
            and each.label != "text" and each.page != TRANSLATION] == []


def test_the_rpm_commands_name_the_specs_source():
    spec = (PROJECT / "packaging/sluice.spec").read_text()
    name = "sluice-" + re.search(r"^Version: +(\S+)", spec, re.M)[1]
    assert f"--prefix={name}/ -o ~/rpmbuild/SOURCES/{name}.tar.gz " in PAGES["installing.md"]


def test_the_translation_has_the_same_blocks_and_links():
    def without_comments(page):
        return [re.sub(" +#.*", "", each.text) for each in BLOCKS if each.page == page]

    assert without_comments(TRANSLATION) == without_comments("README.md")
    assert set(links(PAGES[TRANSLATION])) ^ set(links(PAGES["README.md"])) == {
        ("README.md", ""), (TRANSLATION, "")}


def test_the_readmes_table_has_every_page():
    listed = {file for file, _ in links(PAGES["README.md"].partition("\n## Manual\n")[2])}
    assert {f"docs/{path.name}" for path in PROJECT.glob("docs/*.md")} - listed == set()


@pytest.mark.parametrize("page", sorted(
    str(path.relative_to(PROJECT)) for pattern in ["*.md", "docs/*.md", "examples/*/*.md"]
    for path in PROJECT.glob(pattern)))
def test_links_lead_somewhere(page):
    def anchors(path):
        prose = re.sub(r"```.*?```", "", path.read_text(encoding="utf-8"), flags=re.S)
        headings = re.findall(r"^#+ (.*)", prose, re.M)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    here = PROJECT / page
    for file, anchor in links(here.read_text(encoding="utf-8")):
        target = here.parent / file if file else here
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)
