"""The subcommands of badmin and lsadmin that show things, and subcommands on standard input."""

import os
import re

from harness import ME, as_user, queue


def events(cluster, *words):
    return [line.split(": ", 1)[1] for line in cluster.out("badmin", *words).splitlines()]


def figures(text):
    return dict(re.findall(r"^ +(\w[\w ]+): +(\S.*)$", text, re.M))


def test_anyone_may_see_the_settings(site):
    site.up({"lsf.conf": 'LSF_UNIT_FOR_LIMITS=GB\nLSB_BJOBS_FORMAT="id stat"\n'}, hosts=2)
    for words, daemon in [("badmin showconf mbd", "MBD"), ("badmin showconf mbd all", "MBD"),
                          ("badmin showconf sbd host2", "SBD"), ("lsadmin showconf lim", "LIM")]:
        heading, *lines = site.out(*words.split(), **as_user("nobody")).splitlines()
        settings = dict(re.fullmatch(r" +(\w+) = (\S.*)", line).groups() for line in lines)
        assert heading.startswith(f"{daemon} configuration ")
        assert (settings["LSF_UNIT_FOR_LIMITS"], settings["LSB_BJOBS_FORMAT"]) == ("GB", "id stat")
        assert os.path.isdir(settings["LSF_CONFDIR"]) and "LSB_SHAREDIR" in settings
    assert site.out("badmin", "showconf", "sbd", "all").count("SBD configuration for host") == 2
    for words in ("badmin showconf", "badmin showconf lim", "lsadmin showconf lim host9"):
        assert site.out(*words.split(), code=255) == ""
    assert figures(site.out("badmin", "showstatus", **as_user("nobody")))["Ok"] == "2"
    refused = site.run("badmin", "hist", code=255, **as_user("nobody"))
    assert refused.stderr == "User permission denied\n"


def test_histories(cluster):
    cluster.up(hosts=2)
    for words in [("hclose", "-C", "disk: new", "host2"), ("qinact", "normal"), ("hopen", "host2"),
                  ("hclose", "host1")]:
        cluster.run("badmin", *words)
    cluster.configure({"lsb.queues": queue("other")})
    assert cluster.out("lsadmin", "ckconfig").endswith("No errors found.\n\n")
    cluster.run("bqueues", "other", code=255)
    cluster.run("lsadmin", "reconfig")
    cluster.run("bqueues", "other")
    assert events(cluster, "hhist", "host2") == [
        f"Host <host2> closed by administrator <{ME}> disk: new.",
        f"Host <host2> opened by administrator <{ME}>."]
    assert events(cluster, "qhist") == [
        f"Queue <normal> inactivated by user or administrator <{ME}>."]
    assert events(cluster, "mbdhist") == [
        "mbatchd started on host <host1>.",
        f"mbatchd reconfigured by administrator <{ME}> from host <host1>."]
    assert [event.split()[0] for event in events(cluster, "hist", "-t", ".-1,")] == (
        "mbatchd Host Queue Host Host mbatchd".split())
    assert cluster.run("badmin", "hist", "-t", ",.-1").stderr == "No matching event found\n"


def test_status_and_metrics(cluster):
    cluster.up(hosts=2, slots=2).submit("-K", "-J", "a[1-3]", "true")
    cluster.run("badmin", "hclose", "host2")
    cluster.hold_slots()
    cluster.hold_slots("-n", 2, "-J", "b[1-2]")
    shown = figures(cluster.out("badmin", "showstatus"))
    wanted = {"Slots": "4", "Number of servers": "2", "Ok": "1", "Closed": "1", "Unavailable": "0",
              "Number of jobs": "6", "Running": "1", "Pending": "2", "Finished": "3",
              "Number of active users": "1", "Latest mbatchd reconfig": "-"}
    assert {name: shown[name] for name in wanted} == wanted
    assert re.search(r"\d{4}$", shown["Latest mbatchd start"])
    metrics = cluster.out("badmin", "perfmon", "view", 3600).splitlines()[-3:]
    assert [" ".join(line.split()) for line in metrics] == [
        "Jobs submitted 6 6 0 0 6", "Jobs dispatched 4 4 0 0 4", "Jobs completed 3 3 0 0 3"]
    assert cluster.run("badmin", "perfmon", "stop", code=255).stderr.startswith(
        "perfmon stop: This is not supported.")


def test_subcommands_on_standard_input(cluster):
    cluster.up()
    script = '\ufeffhclose -C "a b" host1\r\n\r\n# note\r\nqinact\tnormal\r\nquit\r\nqclose all\r\n'
    assert cluster.out("badmin", input=script) == (
        "Close <host1> ...... done\nQueue <normal> is inactivated\n")
    assert cluster.out("bhosts", "-noheader", "-o", "comments") == "a b\n"
    assert " Open:Inact " in cluster.out("bqueues")
    result = cluster.run("badmin", input='nosuch\nhclose "host1\nhopen', code=255)
    assert result.stdout == "Open <host1> ...... done\n"
    assert re.fullmatch(r"nosuch: This subcommand is not .*\nLine 2: A quote .*\n", result.stderr)
    assert "\nlsadmin showconf lim" in cluster.out("lsadmin", input="help\n")
    assert cluster.out("badmin", "help", "qact") == "badmin qact [-C comment] queue ... | all\n"
