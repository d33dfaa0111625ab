"""What sluice check makes of maui.cfg."""

import pytest

from harness import shared

SAMPLES = ["aur-maui/maui.cfg", "g0rg0n/maui.cfg", "it4i-simulation/maui.cfg",
           "rocks-site/maui.cfg", "rocks-site/maui-second-cluster.cfg"]


def check(cluster, text, code=0):
    """[(line, key, status, message)]"""
    path = cluster.config / "maui.cfg"
    path.write_bytes(text.encode())
    report = cluster.check(path, code=code)
    return [(each["line"], each["key"], each["status"], each["message"])
            for each in report["settings"]]


def statuses(findings):
    return [finding[:3] for finding in findings]


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_load_however_they_were_saved(cluster, name):
    text = shared(f"samples/torque/{name}").read_text()
    clean = check(cluster, text)

    assert {finding[2] for finding in clean} <= {"enforced", "no-effect", "unsupported"}
    set_lines = {number for number, line in enumerate(text.splitlines(), 1)
                 if line.partition("#")[0].strip()}
    assert {finding[0] for finding in clean} == set_lines
    assert check(cluster, "\ufeff" + text.replace("\n", "\r\n").replace(" ", "\t")) == clean
    assert statuses(check(cluster, text.lower())) == statuses(clean)


def test_the_stock_files_suggestions_are_understood(cluster):
    assert check(cluster, "FSPOLICY PSDEDICATED\n"
                          "QOSCFG[hi] FLAGS=PREEMPTOR:IGNMAXJOB\n"
                          "CLASSCFG[batch] FLAGS=PREEMPTEE\n"
                          "SRDAYS[test] MON TUE\n"
                          "SRTASKCOUNT[test] 20\n") == [
        (1, "FSPOLICY", "enforced", "read as DEDICATEDPS, though Maui would skip it"),
        (2, "FLAGS", "enforced", "read as QFLAGS, though Maui would skip it"),
        (3, "FLAGS", "enforced", "read as JOBFLAGS, though Maui would skip it"),
        (4, "SRDAYS", "enforced", "read as SRCFG[test] DAYS"),
        (5, "SRTASKCOUNT", "enforced", "read as SRCFG[test] TASKCOUNT")]


@pytest.mark.parametrize("text, key, status, said", [
    ("USERCFG[a] MAXJOB=3 RIORITY=1000", "RIORITY", "unknown", "did you mean PRIORITY?"),
    ("USERCFG[a] PRIORITY=1000", "PRIORITY", "enforced", "each count as 1"),
    ("USERWEIGHT 0\nUSERCFG[a] PRIORITY=1000", "PRIORITY", "no-effect", "USERWEIGHT is 0"),
    ("FSPOLICY DEDICATEDPS\nFSWEIGHT 100", "FSWEIGHT", "no-effect", "subcomponents has a weight"),
    ("FSUSERWEIGHT 1", "FSUSERWEIGHT", "no-effect", "FSPOLICY is not set"),
    ("RESWEIGHT 0\nPROCWEIGHT 5", "PROCWEIGHT", "no-effect", "RESWEIGHT is 0"),
    ("QOSCFG[hi] QFLAGS=PREEMPTOR", "QFLAGS", "no-effect", "nobody is a PREEMPTEE"),
    ("QOSCFG[hi] QFLAGS=PREMPTOR", "QFLAGS", "unknown", "did you mean PREEMPTOR?"),
    ("FSDEPTH 3\nFSPOLICY DEDICATEDPS\nFSDEPTH 4", "FSDEPTH", "no-effect", "line 3 of maui.cfg"),
    ("SPVIOLATIONWEIGHT 5", "SPVIOLATIONWEIGHT", "no-effect", "no limit has a soft value"),
    ("QOSCFG[a] QFLAGS=PREEMPTOR:PREEMPTSPV", "QFLAGS", "no-effect", "no limit has a soft value"),
    ("USAGEPERCENTWEIGHT 5", "USAGEPERCENTWEIGHT", "no-effect", "preemption needs both"),
    ("BACKFILLPOLICY GREEDY", "BACKFILLPOLICY", "unsupported", "as under FIRSTFIT"),
    ("USRCFG[a] MAXJOB=1", "USRCFG", "unknown", "did you mean USERCFG?"),
    ("NODECFG[DEFAULT] PRIORITYF='.01*AMEM - 10*JOBCOUNT'", "PRIORITYF", "no-effect", "is not"),
])
def test_what_does_nothing_is_named(cluster, text, key, status, said):
    finding = next(each for each in check(cluster, text) if each[1] == key)

    assert finding[2] == status and said in finding[3]


@pytest.mark.parametrize("text, said", [
    ("SRCFG[a] HOSTLIST=n1 USERLST=ann", "did you mean USERLIST?"),
    ("USERCFG[a] QLIT=hi", "did you mean QLIST?"),
    ("USERCFG[a] ALISTT=x", "did you mean ALIST?"),
    ("USERCFG[a] MAXJOB=4,2", "the soft limit is above the hard one"),
    ("USERCFG[a] MAXJOB=many", "expected a limit"),
    ("USERCFG[a MAXJOB=1", "not closed"),
    ("USERCFG MAXJOB=1", "one name in brackets"),
    ("PREEMPTPOLICY REQUE", "none of REQUEUE, SUSPEND, CANCEL"),
    ("FSDEPTH 33", "from 1 to 32"),
    ("SRCFG[a] HOSTLIST=n[1", "no regular expression"),
    ("SRCFG[a] HOSTLIST=n1 USERLIST=!ann", "cannot exclude"),
    ("NODECFG[DEFAULT] PRIORITYF=AMEM*LOAD", "expected up to 64 terms"),
    ("#INCLUDE maui.cfg", "does one include itself?"),
    ("#INCLUDE gone.cfg", "gone.cfg: No such file"),
])
def test_bad_settings_do_not_load(cluster, text, said):
    assert any(said in finding[3] for finding in check(cluster, text, code=1))


def test_included_files_and_continued_lines(cluster):
    (cluster.config / "users.cfg").write_text("\n\n\nUSERCFG[b] MAXPROC=1\n")

    assert statuses(check(cluster, "#INCLUDE users.cfg\n#include no more than these\n"
                                   "USERCFG[a] MAXJOB = 1 \\  # first\n  MAXWC=1:00:00\n")) == [
        (1, "#INCLUDE", "enforced"), (3, "MAXJOB", "enforced"), (3, "MAXWC", "enforced"),
        (4, "MAXPROC", "enforced")]
