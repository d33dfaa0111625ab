"""Real sites' files load as they are."""

import json
import re

import pytest

from harness import queue, shared, table


def test_a_cluster_on_a_real_sites_files_runs_a_job(cluster):
    cluster.run("sluice", "up", "--config", shared("samples/lsf/teraproc-ami"))

    job = cluster.submit("-o", "out", "echo queue $LSB_QUEUE")

    assert cluster.finish(job) == "DONE"
    assert "queue batch\n" in cluster.wait_file("out", "queue batch")
    queues = [line.split()[:2] for line in cluster.out("bqueues", "-noheader").splitlines()]
    assert queues == [["interactive", "43"], ["batch", "30"]]
    assert "scheduled as urgent jobs." in cluster.out("bqueues", "-l", "interactive")


def test_every_sample_folder_and_file_loads_with_every_key_known(cluster):
    folders = [path for path in shared("samples/lsf").iterdir() if path.is_dir()]
    assert folders
    for path in folders + [file for folder in folders for file in folder.glob("ls[bf].*")]:
        settings = cluster.check(path)["settings"]
        assert [each for each in settings if each["status"] in ("unknown", "invalid")] == []


def markers(change):
    """Keys, the edges of sections, directives and the headers of tables, but no value."""
    def recase(text):
        text = re.sub(rb"(?m)^\s*(Begin|End)\b.*|^[ \t]*\w+[ \t]*=|^#(if|elif|else|endif)\b.*",
                      lambda found: change(found[0]), text)
        return re.sub(rb"(?mi)^Begin .*\n(\s*#.*\n|\s*\n)*[^=\n]+$",
                      lambda found: change(found[0]), text)
    return recase


def commented(encoding):
    """In GBK the last three characters end with the bytes of [, ] and a backslash."""
    comment = " # 队列说明 誟誡誠\n".encode(encoding)
    return lambda text: re.sub(rb"(?<!\\)\n", lambda found: comment, text)


WAYS_TO_SAVE = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "tabs": lambda text: text.replace(b" ", b"\t"),
    "wide blanks": lambda text: text.replace(b" ", "\u3000".encode()),
    "lower case": markers(bytes.lower),
    "upper case": markers(bytes.upper),
    "utf-8": commented("utf-8"),
    "gbk": commented("gbk"),
    "gbk and crlf": lambda text: commented("gbk")(text).replace(b"\n", b"\r\n"),
}


@pytest.mark.parametrize("sample", [
    "aws-eda-workshop", "azure-cyclecloud", "docker-boinc", "gcp-eda", "lsf10-on-aws", "openlava",
    "openlava-compose", "teraproc-ami"])
def test_a_sample_means_the_same_however_it_was_saved(cluster, sample):
    files = {path.name: path.read_bytes() for path in shared(f"samples/lsf/{sample}").iterdir()}

    def meaning(save):
        for name, text in files.items():
            (cluster.config / name).write_bytes(save(text))
        report = cluster.check()
        cluster.run("badmin", "reconfig")
        return (sorted(json.dumps(each).lower() for each in report["settings"]),
                cluster.out("sh", "-c", "bqueues -l; bparams -a; bhosts; lshosts; lsinfo -l"),
                (cluster.home / "lsf/lsf.conf").read_text())

    cluster.up()
    wanted = meaning(bytes)
    assert wanted[0]
    for way, save in WAYS_TO_SAVE.items():
        assert meaning(save) == wanted, way


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_chinese_descriptions_swallow_no_line_and_still_continue(cluster, encoding):
    for name, text in {
        "lsb.queues": queue("normal", DESCRIPTION="忠誠", PRIORITY=7)
        + queue("long", DESCRIPTION="队列说\\\nmore", PRIORITY=5),
        "lsf.shared": table("Resource", "RESOURCENAME DESCRIPTION TYPE", "lic (誟) Numeric"),
    }.items():
        (cluster.config / name).write_bytes(text.encode(encoding))

    cluster.up()

    assert cluster.run("badmin", "ckconfig").stderr == ""
    assert [line.split()[1] for line in cluster.out("bqueues", "-noheader").splitlines()] == [
        "7", "5"]
    assert " more\n" in cluster.out("bqueues", "-l", "long")


def test_a_site_works_round_each_kind_of_mistake_that_lsf_skips(cluster):
    cluster.up({
        "lsb.queues": table("Queue", "QUEUE_NAME = normal", "PRIORITY = 3", "PRIORITY = 7",
                            "PRIORITY = high", "PRIORTY = 9", "a stray line", "RUNLIMIT = 20 10",
                            "r1m = high", "QJOB_LIMIT = 2").replace("End Queue", "End Qeueu")
        + table("Queue", "PRIORITY = 50") + queue("normal", PRIORITY=60),
        "lsb.hosts": table("Host", "HOST_NAME MXJ JL/U", "host1 1", "default 5 ()"),
        "lsb.resources": table("Limit", "PER_USER = all", "SLOTS = one"),
    })

    jobs = [cluster.hold_slots("-W", 30) for _ in range(3)]

    assert cluster.states(*jobs) == ["RUN", "RUN", "PEND"]
    assert cluster.out("bqueues", "-noheader").split()[:2] == ["normal", "7"]
    assert re.search(r"host1 +ok +- +5 ", cluster.out("bhosts"))
    assert re.findall(r"(lsb\.\w+:\d+): warning", cluster.run("badmin", "ckconfig").stderr) == [
        "lsb.hosts:3", *(f"lsb.queues:{line}" for line in [3, 5, 6, 7, 8, 9, 11, 12, 15]),
        "lsb.resources:1", "lsb.resources:3"]


@pytest.mark.parametrize("written, read", [
    ("$A ${A}s", "id ids"), ("'$A'", "$A"), ("\"$A '$A'\"", "id 'id'"), (r"\$A$", "$A$"),
    ("${EMPTY:-user} ${A:-user}", "user id"), ("$FROM_OUTSIDE", "stat"), ("$LATER.", "."),
])
def test_lsf_conf_expands_as_a_shell_would(cluster, written, read):
    cluster.up({"lsf.conf": f"A=id\nEMPTY=\nLSB_BJOBS_FORMAT={written}\nLATER=x\n"},
               env={"FROM_OUTSIDE": "stat"})

    assert f'LSB_BJOBS_FORMAT="{read}"\n' in (cluster.home / "lsf/lsf.conf").read_text()


@pytest.mark.parametrize("text, named", [
    ("#!/bin/sh\n#BSUB -J crlf\necho ran > ran\n", False), ("echo ran > ran\n", False),
    ("#!/bin/sh\n#BSUB -J crlf\necho ran > ran\n", True),
])
def test_a_job_script_saved_with_crlf_runs(cluster, text, named):
    script = cluster.up().work / "job.sh"
    script.write_bytes(text.replace("\n", "\r\n").encode())
    script.chmod(0o755)

    cluster.run("sh", "-c", "bsub -K ./job.sh" if named else "bsub -K < job.sh")

    assert (cluster.work / "ran").read_bytes() == b"ran\n"


def test_a_queue_or_a_limit_that_lsf_would_disable_spoils_no_other(cluster):
    cluster.up({
        "lsb.queues": queue("normal") + queue("gaps", INTERRUPTIBLE_BACKFILL=1),
        "lsb.resources": table("Limit", "USERS = all", "PER_USER = all", "SLOTS = 0")
        + table("Limit", "SLOTS_PER_PROCESSOR = 1", "JOBS = 0")})

    disabled = cluster.submit("-q", "gaps", "true")

    assert cluster.finish(cluster.submit("true")) == "DONE"
    assert cluster.states(disabled) == ["PEND"]


def test_load_index_is_no_literal_key(cluster):
    cluster.configure({"lsb.queues": queue("normal", LOAD_INDEX="0.7/2.0")})

    assert "LOAD_INDEX: unknown key" in cluster.out("sluice", "check", cluster.config)
