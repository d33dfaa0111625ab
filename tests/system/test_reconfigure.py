"""Finding the files, reading them however they were saved, and reading them again."""

import re

import pytest

from harness import params, queue


def priorities(cluster):
    rows = [line.split() for line in cluster.out("bqueues", "-noheader").splitlines()]
    return {row[0]: int(row[1]) for row in rows}


CLEAN = {
    "lsb.queues": queue("fast", PRIORITY=40, HOSTS="pair", RUNLIMIT="5 1:00",
                        DESCRIPTION="for urgent \\\njobs", PREEMPTION="PREEMPTIVE[slow]")
    + queue("slow", UJOB_LIMIT=2),
    "lsb.params": params(DEFAULT_QUEUE="slow", CLEAN_PERIOD=77),
    "lsb.hosts": "Begin Host\nHOST_NAME MXJ\nhost1 7\nEnd Host\n"
                 "Begin HostGroup\nGROUP_NAME GROUP_MEMBER\npair (host1 host2)\nEnd HostGroup\n",
}

WAYS_TO_SAVE = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "joined files with a BOM each": lambda text: text.replace("Begin", "\ufeffBegin"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "no blanks round =": lambda text: text.replace(" = ", "="),
    "blanks at both ends": lambda text: text.replace("\n", " \t\n  "),
    "empty lines": lambda text: re.sub(r"(?<!\\)\n", "\n\n \n", text),
    "comments": lambda text: re.sub(r"(?<!\\)\n", " # it's \"so\" = \\\n# more\n", text),
    "no last newline": str.rstrip,
    "lower case": lambda text: re.sub(r"(?m)^(Begin.*|End.*|[A-Z_ ]+(=|$))",
                                      lambda found: found[0].lower(), text),
    "upper case": lambda text: re.sub(r"(?m)^(Begin|End).*", lambda found: found[0].upper(), text),
}


def test_files_mean_the_same_however_they_were_saved(cluster):
    def shown():
        return cluster.out("bqueues", "-l") + cluster.out("bparams", "-a") + cluster.out("bhosts")

    cluster.up(CLEAN)
    wanted = shown()
    assert "-- for urgent jobs\n" in wanted
    assert "CLEAN_PERIOD = 77" in wanted
    assert re.search(r"host1 +ok +- +7 ", wanted)
    for way, save in WAYS_TO_SAVE.items():
        result = cluster.reconfigure({name: save(text) for name, text in CLEAN.items()})
        assert (result.stderr, shown()) == ("", wanted), way


@pytest.mark.parametrize("command", ["reconfig", "mbdrestart"])
def test_a_failure_leaves_the_old_configuration_in_force(cluster, command):
    cluster.up({"lsb.queues": queue("normal", PRIORITY=7, QJOB_LIMIT=1)})
    jobs = [cluster.hold_slots() for _ in range(2)]
    cluster.configure({"lsb.queues": queue("normal", PRIORITY=8, USER="root"),
                       "lsf.conf": "LSF_UNIT_FOR_LIMITS=GB"})

    complaint = cluster.run("badmin", command, code=255).stderr

    assert "lsb.queues:4: error: USER: unknown key; did you mean USERS?" in complaint
    assert priorities(cluster) == {"normal": 7}
    assert cluster.states(*jobs) == ["RUN", "PEND"]
    assert cluster.field(cluster.hold_slots("-M", 100), "memlimit") == "100 M"

    cluster.configure({"lsb.queues": queue("normal", PRIORITY=8)})
    cluster.run("badmin", command)
    cluster.wait_states(dict.fromkeys(jobs, "RUN"))
    assert priorities(cluster) == {"normal": 8}
    assert cluster.field(cluster.hold_slots("-M", 2), "memlimit") == "2 G"


def test_checking_reports_warnings_and_changes_nothing(cluster):
    cluster.up()
    cluster.configure({"lsb.queues": queue("new", NETWORK_REQ="type=sn_all")})

    assert "lsb.queues:3: warning: NETWORK_REQ" in cluster.run("badmin", "ckconfig").stderr
    assert priorities(cluster) == {"normal": 30}
    assert "lsb.queues:3: warning: NETWORK_REQ" in cluster.run("badmin", "reconfig").stderr
    assert priorities(cluster) == {"new": 1, "default": 1}


def test_a_cluster_does_not_start_on_files_that_do_not_load(cluster):
    cluster.configure({"lsb.queues": queue("q", USERS="a,b")})

    result = cluster.run("sluice", "up", "--config", cluster.config, code=1)

    assert "lsb.queues:3: error: USERS" in result.stderr


def test_the_jobs_of_a_removed_queue_are_kept_until_it_comes_back(cluster):
    both = {"lsb.queues": queue("normal") + queue("old")}
    cluster.up(both, slots=1)
    running = cluster.hold_slots("-q", "old")
    waiting = cluster.submit("-q", "old", "true")

    warning = cluster.reconfigure({"lsb.queues": queue("normal")}).stderr

    assert "queue old is no longer defined but still has jobs" in warning
    assert "No such queue" in cluster.run("bsub", "-q", "old", "true", code=255).stderr
    cluster.run("badmin", "mbdrestart")
    assert cluster.states(running, waiting) == ["RUN", "PEND"]
    cluster.run("bkill", running)
    assert cluster.finish(cluster.submit("true")) == "DONE"
    assert "no longer in the configuration" in cluster.out("bjobs", "-p", waiting)
    cluster.reconfigure(both)
    assert cluster.finish(waiting) == "DONE"


def test_lower_limits_stop_no_job_and_a_closed_queue_stays_closed(cluster):
    cluster.up({"lsb.queues": queue("normal") + queue("shut")})
    jobs = [cluster.hold_slots() for _ in range(2)]
    cluster.run("badmin", "qclose", "shut")

    cluster.reconfigure({"lsb.queues": queue("shut") + queue("normal", QJOB_LIMIT=1)})

    assert cluster.states(*jobs, cluster.hold_slots()) == ["RUN", "RUN", "PEND"]
    assert "Closed:Active" in cluster.out("bqueues", "shut")


def test_includes_and_time_windows_choose_the_lines(cluster):
    always = "#if time(0-12) || time(12-24)\nPRIORITY = 9\n#else\nPRIORITY = 2\n#endif\n"

    cluster.up({"lsb.queues": 'Begin Queue\nQUEUE_NAME = normal\n#INCLUDE "part"\nEnd Queue\n',
                "part": always})

    assert priorities(cluster) == {"normal": 9}


@pytest.mark.parametrize("conf, base, batch", [
    ("LSF_CONFDIR=/no/such/conf\nLSB_CONFDIR=/no/such/lsbatch", "config", "config/lsbatch"),
    ('LSF_CONFDIR="{top}/base"\nLSB_CONFDIR={top}/batch # here', "base", "batch"),
    ("export LSF_CONFDIR=../base\nexport LSB_CONFDIR=../batch", "base", "batch"),
], ids=["copied", "elsewhere", "relative"])
def test_an_lsf_envdir_tree(cluster, conf, base, batch):
    for name, text in {
        "config/lsf.conf": conf.format(top=cluster.folder),
        f"{base}/lsf.shared": "Begin Cluster\nClusterName\nlab\nEnd Cluster\n",
        f"{base}/lsf.cluster.backup": "",
        f"{base}/lsf.cluster.lab": "",
        f"{batch}/backup/configdir/lsb.queues": queue("normal", PRIORITY=1),
        f"{batch}/lab/configdir/lsb.queues": queue("normal", PRIORITY=55),
    }.items():
        (cluster.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (cluster.folder / name).write_text(text)

    cluster.up()

    assert priorities(cluster) == {"normal": 55}
    assert "My cluster name is lab" in cluster.out("lsid")


def test_commands_keep_their_settings_when_the_files_clash_with_qmgr(cluster):
    cluster.up({"lsf.conf": "LSF_UNIT_FOR_LIMITS=GB\n"})
    cluster.run("qmgr", "-c", "create queue batch queue_type = Execution")
    published = (cluster.home / "lsf" / "lsf.conf").read_text()
    assert "LSF_UNIT_FOR_LIMITS=GB" in published

    cluster.configure({"lsf.conf": "LSF_UNIT_FOR_LIMITS=KB\n", "lsb.queues": queue("batch")})
    refused = cluster.run("badmin", "reconfig", code=None)

    assert refused.returncode and "was made with qmgr" in refused.stdout + refused.stderr
    assert (cluster.home / "lsf" / "lsf.conf").read_text() == published
