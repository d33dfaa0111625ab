"""The README's commands, as a reader would type them."""

from harness import BUILD, free_address, queue
from manual import example, follow, write
from serving import Api, serving


@example("README.md", "build/bin/sluice up")
def test_a_cluster_of_your_own(cluster, text):
    (cluster.work / "build").symlink_to(BUILD)
    said = follow(cluster, text, env={"PATH": "/usr/bin:/bin"})
    assert "DONE" in said and "Sluice is down" in said
    assert "hello\n" in (cluster.work / "hello.out").read_text()


@example("README.md", "sluice web & ")
def test_seeing_the_cluster(cluster, text):
    """The first line would take a fixed port, so `serving` types it with another."""
    cluster.up().run("bsub", "-K", "-o", "/dev/null", "sleep 1")
    write(cluster.work / "new-conf/lsb.queues", queue("normal"))
    token, *others = [follow(cluster, line) for line in text.splitlines()[1:]]
    assert all(others)
    with serving(cluster) as url:
        assert Api(url, token.strip()).ids() == [1]


@example("README.md", "sluice up --listen")
def test_more_hosts(cluster, text):
    line = follow(cluster, text, {"10.0.0.1:7870": free_address()}).splitlines()[-1]
    follow(cluster.machine("node007"), f"{line} --name node007")
    cluster.wait_hosts(node007="ok")
