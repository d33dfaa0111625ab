"""Installed programs run jobs."""

import gzip
import os
import re
import shlex

import pytest

from harness import as_user, program, wait_for
from installing import make, names_in
from outside import run, run_jobs


def test_roots_cluster_runs_jobs_of_root_and_of_a_user(installation, cluster_of):
    cluster = cluster_of(installation, "root").up()
    running = os.readlink(f"/proc/{cluster.daemon_pid('controller')}/exe")
    assert running == f"{installation}/lib/sluice/bin/sluiced"
    run_jobs(cluster, "root")
    run_jobs(cluster, "daemon", **as_user("daemon"))


def test_an_ordinary_user_runs_a_cluster(installation, cluster_of):
    cluster = cluster_of(installation, "daemon")
    del cluster.env["SLUICE_HOME"]
    assert cluster.out("sluice", "up") == f"Sluice is up in {cluster.folder}/.sluice.\n"
    run_jobs(cluster, "daemon")


def test_beside_another_scheduler(folder, cluster_of):
    """The other's qsub stays, and neither a shell that asks for Sluice nor a job meets it."""
    prefix = folder / "with space"
    prefix.mkdir()
    other = program(prefix / "bin/qsub", "echo the other")
    make("install", f"PREFIX={prefix}", "NAMES=", built=True)
    refusal = make("install", f"PREFIX={prefix}", "NAMES=torque", built=True, code=2)
    assert f"{other} belongs to another program" in " ".join(refusal.split())
    assert names_in(prefix / "bin") == ["qsub", "sluice"]

    cluster = cluster_of(prefix).up()
    assert cluster.out("qsub") == "the other\n"
    shell = program(folder / "login-shell", f'PATH="{other.parent}:$PATH"\nexec /bin/sh "$@"')
    cluster.run("sh", "-c", f'eval "$(sluice env)"; qsub -S {shell} -d . -j oe -o found',
                input="#!/bin/sh\ncommand -v qsub\n")
    cluster.wait_file("found", f"{prefix}/lib/sluice/bin/qsub\n")


def unit_command(prefix, key):
    """A line of sluice.service, less the systemd-run that would put it in a scope."""
    text = (prefix / "lib/systemd/system/sluice.service").read_text().replace("\\\n", " ")
    words = shlex.split(re.search(f"^{key}=(.*)", text, re.MULTILINE)[1])
    return words[[word.startswith(str(prefix)) for word in words].index(True):]


def test_a_job_outlives_an_upgrade_and_the_units_restart(prefix, cluster_of):
    cluster = cluster_of(prefix)
    cluster.run(*unit_command(prefix, "ExecStart"))
    os.mkfifo(cluster.work / "gate")
    job = cluster.submit("-o", "/dev/null", "echo >> starts; read code < gate; exit $code")
    cluster.wait_file("starts")

    # CMake leaves a file alone whose time is the build's.
    for path in (prefix / "lib/sluice/bin").iterdir():
        os.utime(path, (0, 0))
    make("install", f"PREFIX={prefix}", built=True)
    assert os.readlink(f"/proc/{cluster.daemon_pid('controller')}/exe").endswith(" (deleted)")
    assert cluster.finish(cluster.submit("-o", "/dev/null", "blaunch true")) == "DONE"
    for key in ("ExecStop", "ExecStart", "ExecReload"):
        cluster.run(*unit_command(prefix, key))
    assert os.readlink(f"/proc/{cluster.daemon_pid('controller')}/exe").endswith("/sluiced")

    assert cluster.states(job) == ["RUN"]
    cluster.run("sh", "-c", "echo 7 > gate")
    assert (cluster.finish(job), cluster.field(job, "exit_code")) == ("EXIT", "7")
    assert (cluster.work / "starts").read_text() == "\n"


@pytest.mark.parametrize("unit", ["sluice.service", "sluice-revive.service"])
def test_the_daemons_get_a_delegated_scope(prefix, unit):
    text = (prefix / "lib/systemd/system" / unit).read_text().replace("\\\n", " ")
    words = re.search("^ExecStart=(.*)", text, re.MULTILINE)[1].split()
    assert {"--scope", "--property=Delegate=yes"} <= set(words)


def test_systemd_finds_no_fault_in_the_units(prefix):
    units = sorted((prefix / "lib/systemd/system").iterdir())
    said = run("systemd-analyze", "verify", *units, env={"MANPATH": f"{prefix}/share/man"})
    assert len(units) == 4
    assert [line for line in said.splitlines() if "sluice" in line] == []


def test_logs_go_on_after_logrotate(prefix, cluster_of, folder):
    cluster = cluster_of(prefix).up()
    rules = folder / "rules"
    shipped = (prefix / "etc/logrotate.d/sluice").read_text()
    rules.write_text(shipped.replace("/var/lib/sluice", str(cluster.home)))
    rules.chmod(0o644)
    log = cluster.home / "log/controller.log"
    before = log.read_bytes()
    run("/usr/sbin/logrotate", "--force", "--state", folder / "rotated", rules)
    assert before and gzip.decompress(log.with_suffix(".log.1.gz").read_bytes()).startswith(before)
    assert (cluster.home / "log/node-host1.log.1.gz").exists()

    cluster.run("badmin", "reconfig")
    # A writer that kept its old offset would leave zeros in front.
    assert re.match(rb"\d{4}-\d\d-\d\d ", wait_for(log.read_bytes, "a line in the new log"))
    assert before not in log.read_bytes()
