"""The README's commands, as a reader would type them, in both languages."""

import re
import shlex

import pytest

from harness import BUILD, PROJECT, free_address, queue


def examples(name):
    """The lines of each block for a shell, without their comments."""
    blocks = re.findall(r"```sh\n(.*?)```", (PROJECT / name).read_text(encoding="utf-8"), re.S)
    return [[line.partition(" #")[0].strip() for line in block.splitlines()] for block in blocks]


def example(start):
    (block,) = [lines for lines in examples("README.md") if lines[0].startswith(start)]
    return block


def test_the_translation_has_the_same_commands():
    translated = examples("README.zh-CN.md")
    assert translated and all(block in examples("README.md") for block in translated)


def test_a_cluster_of_your_own(cluster):
    (cluster.work / "build").symlink_to(BUILD)
    said = cluster.out("sh", "-ec", "\n".join(example("build/bin/sluice up")),
                       env={"PATH": "/usr/bin:/bin"})
    assert "DONE" in said and "Sluice is down" in said
    assert "hello\n" in (cluster.work / "hello.out").read_text()


def test_seeing_the_cluster(cluster):
    """The page has a suite of its own, and here would take a fixed port."""
    cluster.up().run("bsub", "-K", "-o", "/dev/null", "sleep 1")
    (cluster.work / "new-conf").mkdir()
    (cluster.work / "new-conf/lsb.queues").write_text(queue("normal"))
    for line in example("sluice web"):
        assert cluster.out(*shlex.split(line.removeprefix("sluice web & ")))


def test_more_hosts(cluster):
    start, invite = (shlex.split(re.sub(r"10\.0\.0\.1:7870", free_address(), line))
                     for line in example("sluice up --listen"))
    cluster.run(*start)
    cluster.machine("node007").run(*shlex.split(cluster.out(*invite)), "--name", "node007")
    cluster.wait_hosts(node007="ok")


@pytest.mark.parametrize("here", sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]),
                         ids=lambda path: path.name)
def test_links_lead_somewhere(here):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    prose = re.sub(r"```.*?```|`[^`\n]*`", "", here.read_text(encoding="utf-8"), flags=re.S)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = here.parent / file if file else here
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)
