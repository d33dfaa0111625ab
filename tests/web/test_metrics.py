"""The metrics, in Prometheus' own checker."""

import subprocess

from harness import PROJECT, queue, skip_outside_ci
from serving import Api, serving

PROMTOOL = PROJECT / "build/prometheus/usr/bin/promtool"


def test_promtool_finds_nothing_while_the_cluster_is_up_or_down(cluster):
    def check(url):
        metrics = Api(url).raw("GET", "/metrics").read()
        subprocess.run([PROMTOOL, "check", "metrics"], input=metrics, check=True)
        return metrics.decode()

    if not PROMTOOL.exists():
        skip_outside_ci("needs promtool, which `make test-web` unpacks")
    with serving(cluster.up({"lsb.queues": queue("normal") + queue("short")})) as url:
        assert 'sluice_queue_open{queue="short"} 1' in check(url)
    cluster.run("sluice", "down")
    with serving(cluster) as url:
        assert "sluice_up 0" in check(url)
