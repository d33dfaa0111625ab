"""For tests of what is done to a job on its hosts, whose keys stand in several files."""

import pytest

from harness import params, queue, section

QUEUES, APPLICATIONS, PARAMS = "lsb.queues", "lsb.applications", "lsb.params"


def application(name, **keys):
    return section("Application", NAME=name, **keys)


def in_each(keys, files=(QUEUES, APPLICATIONS)):
    """Runs a test once for each `file`, and says that it enforces those keys there."""
    return pytest.mark.parametrize("file", [
        pytest.param(file, marks=pytest.mark.enforces(*(f"{file}:{key}" for key in keys.split())))
        for file in files])


def placed(file, queue_keys=None, **keys):
    """Files in which those keys, in that file, hold for every job."""
    def those(name):
        return keys if file == name else {}

    return {
        QUEUES: queue("normal", **(queue_keys or {}), **those(QUEUES)),
        APPLICATIONS: application("usual", **those(APPLICATIONS)),
        PARAMS: params(DEFAULT_QUEUE="normal", DEFAULT_APPLICATION="usual",
                       JOB_TERMINATE_INTERVAL=1, **those(PARAMS)),
    }


def text(cluster, name):
    path = cluster.work / name
    return path.read_text() if path.exists() else ""


def lines(cluster, name):
    return text(cluster, name).splitlines()


def outcome(cluster, *words, **options):
    """Runs a job to its end, and gives its state and its output with the report."""
    job = cluster.submit("-o", "%J.out", *words, **options)
    return cluster.finish(job), text(cluster, f"{job}.out")


def output(cluster, *words, **options):
    """What a job that must succeed writes."""
    state, report = outcome(cluster, *words, **options)
    assert state == "DONE", report
    return report.split("follows:\n\n")[1]
