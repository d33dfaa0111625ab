"""`sluice check`: the files' syntax, and what is said of each setting and each mistake."""

import os
import shutil
from pathlib import Path

import pytest

from harness import params, queue, table


def check(cluster, files, code=0):
    """Each finding, with its file's name relative to the configuration folder."""
    for name, content in files.items():
        path = cluster.config / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    report = cluster.check(code=code)
    assert report["loads"] == (code == 0)
    for setting in report["settings"]:
        setting["file"] = str(Path(setting["file"]).relative_to(cluster.config))
    return report["settings"]


def summary(settings):
    return [(each["file"], each["line"], each["key"], each["status"]) for each in settings]


def expect(settings, place, key, status, words):
    """`place` is "lsb.queues:3", or a bare name for a file as a whole."""
    file, _, line = place.partition(":")
    wanted = (file, int(line or 0), key, status)
    assert wanted in summary(settings), settings
    assert words in settings[summary(settings).index(wanted)]["message"]


def in_queue(*lines):
    """The first of `lines` is line 3."""
    return {"lsb.queues": table("Queue", "QUEUE_NAME = q", *lines)}


def test_each_status_in_text_and_in_json(cluster):
    files = in_queue("CHUNK_JOB_SIZE = 4", "NETWORK_REQ = mode=US", "PRIORTY = 3", "USERS = a,b")

    assert summary(check(cluster, files, code=1)) == [
        ("lsb.queues", 2, "QUEUE_NAME", "enforced"),
        ("lsb.queues", 3, "CHUNK_JOB_SIZE", "no-effect"),
        ("lsb.queues", 4, "NETWORK_REQ", "unsupported"),
        ("lsb.queues", 5, "PRIORTY", "unknown"),
        ("lsb.queues", 6, "USERS", "invalid"),
    ]
    shown = cluster.out("sluice", "check", "lsb.queues", cwd=cluster.config, code=1)
    assert shown.splitlines()[1:] == [
        "lsb.queues:4: warning: NETWORK_REQ: unsupported, and ignored. It asks for the network "
        "adapters of IBM's Parallel Environment.",
        "lsb.queues:5: warning: PRIORTY: unknown key, ignored; did you mean PRIORITY?",
        'lsb.queues:6: error: USERS: "a,b" is not a name; separate names with blanks',
        "The configuration does not load. Settings: 1 enforced, 1 no-effect, 1 unsupported, "
        "1 unknown, 1 invalid.",
    ]


@pytest.mark.parametrize("line", [
    "RES_REQ=type==any",
    "RES_REQ = 'select[mem>100] rusage[mem=10]'",
    'RES_REQ = "select[mem>100] span[hosts=1]"',
    "RES_REQ = (mem>1) && (swp>1)",
    "USERS = (all ~root)",
    "HOSTS = fast+2 h[1-4,9] gpu* others ~h3",
    "RUNLIMIT = 3:30 240:0",
    "MEMLIMIT = 512 4G",
    "PREEMPTION = preemptive PREEMPTABLE",
    "DESCRIPTION = it's for DOMAIN\\user = \"#1\"",
    "PRIORITY = 5 # a comment joins nothing \\",
    "PRIORITY = \\\n  5",
])
def test_forms_of_a_value(cluster, line):
    assert [each["status"] for each in check(cluster, in_queue(line))] == ["enforced"] * 2


@pytest.mark.parametrize("comment", [
    "# if time(1-2)", "#if you need more time (ask first)", "#include the new hosts",
    "#else ask the administrator", "#INCLUDE_DIRS = x", "#endif_marker", "#USERS = alice",
])
def test_comments_that_look_like_directives(cluster, comment):
    assert len(check(cluster, in_queue(comment))) == 1


WARNINGS = [
    (in_queue("RUN_LIMIT = 5"), "lsb.queues:3", "RUN_LIMIT", "unknown", "mean RUNLIMIT?"),
    (in_queue("FAIRSHAR = x"), "lsb.queues:3", "FAIRSHAR", "unknown", "mean FAIRSHARE?"),
    (in_queue("HOST_PRE_EXE = x"), "lsb.queues:3", "HOST_PRE_EXE", "unknown", "HOST_PRE_EXEC?"),
    (in_queue("PREEMPTABLE_RESOURCES = mem"), "lsb.queues:3", "PREEMPTABLE_RESOURCES", "unknown",
     "belongs in lsb.params"),
    (in_queue("CSM_REQ = jsm=y"), "lsb.queues:3", "CSM_REQ", "unsupported", "ignored"),
    ({"lsb.params": params(ACCT_ARCHIVE_TIME="23:00")}, "lsb.params:2", "ACCT_ARCHIVE_TIME",
     "unsupported", "ignored"),
    (in_queue("PRIORITY 5"), "lsb.queues:3", "PRIORITY", "invalid", "expected KEY = value"),
    (in_queue("PRIORITY ="), "lsb.queues:3", "PRIORITY", "no-effect", "default applies"),
    (in_queue("NICE = 1", "NICE = 2"), "lsb.queues:3", "NICE", "no-effect", "again on line 4,"),
    ({**in_queue("NICE = 1", '#INCLUDE "more"'), "more": "NICE = 2"}, "lsb.queues:3", "NICE",
     "no-effect", "again on line 1 of "),
    ({**in_queue('#INCLUDE "sub/more"'), "sub/more": "\nNIEC = 2"}, "sub/more:2", "NIEC",
     "unknown", "mean NICE?"),
    (in_queue("USERS = no_such_user"), "lsb.queues:3", "USERS", "enforced", "no_such_user is no"),
    (in_queue("USERS = " + " ".join(f"nobody{n}" for n in range(50000))), "lsb.queues:3", "USERS",
     "enforced", "the rest are not looked up"),
    ({**in_queue("HOSTS = h1 h2"), "lsf.cluster.c": table("Host", "HOSTNAME", "h1")},
     "lsb.queues:3", "HOSTS", "enforced", "h2 is no host"),
    (in_queue("RES_REQ = select[fpga]"), "lsb.queues:3", "RES_REQ", "enforced", "fpga is not"),
    (in_queue("PREEMPTION = PREEMPTIVE[gone]"), "lsb.queues:3", "PREEMPTION", "enforced",
     "queue gone is not defined"),
    ({"lsb.queues": queue("a", PREEMPTION="PREEMPTIVE[b]") + queue("b")}, "lsb.queues:3",
     "PREEMPTION", "enforced", "priority is not lower"),
    (in_queue("#if time(1-2 EDT)", "#endif"), "lsb.queues:3", "#if", "unsupported", "time zones"),
    ({"lsb.queues": "Begin Queue\nQUEUE_NAME = q\nEnd Host"}, "lsb.queues:3", "End", "invalid",
     "End Queue"),
    ({"lsb.queues": params(CLEAN_PERIOD=5)}, "lsb.queues:1", "Parameters", "unknown",
     "belongs in lsb.params"),
    ({"lsb.params": params(DEFAULT_QUEUE="gone")}, "lsb.params:2", "DEFAULT_QUEUE", "enforced",
     "queue gone is not defined"),
    ({"lsb.users": table("UserGroup", "GROUP_NAME GROUP_MEMBER", "g ()")}, "lsb.users:3",
     "GROUP_MEMBER", "enforced", "no members"),
    ({"lsb.resources": table("HostExport", "NHOSTS = 4")}, "lsb.resources:2", "NHOSTS",
     "unsupported", "ignored"),
    ({"lsf.conf": "LSF_UNIT_FOR_LIMIT=GB"}, "lsf.conf:1", "LSF_UNIT_FOR_LIMIT", "unknown",
     "mean LSF_UNIT_FOR_LIMITS?"),
    ({"lsf.conf": "export LSB_CONFDIR=gone"}, "lsf.conf:1", "LSB_CONFDIR", "no-effect",
     "there is no folder"),
    ({"lsf.conf": "LSB_BJOBS_FORMAT=id $NO_SUCH"}, "lsf.conf:1", "LSB_BJOBS_FORMAT", "enforced",
     "$NO_SUCH is not set"),
    *(({"lsf.conf": f"LSB_BJOBS_FORMAT={value}"}, "lsf.conf:1", "LSB_BJOBS_FORMAT", "unsupported",
       "stands as written") for value in ["$(date)", "`date`", "${A%b}", "${A", "${A:-$B}"]),
    ({"lsb.queues": table("Queue", "NICE = 1") + queue("q")}, "lsb.queues:1", "QUEUE_NAME",
     "invalid", "missing, so this Queue is ignored"),
    ({"lsb.queues": table("Queue", "NICE = 1") + queue("q")}, "lsb.queues:2", "NICE", "no-effect",
     "Its Queue is ignored"),
    ({"lsb.queues": queue("q") * 2}, "lsb.queues:4", "QUEUE_NAME", "invalid", "same name"),
    ({"lsb.hosts": table("Host", "HOST_NAME MXJ", "host1")}, "lsb.hosts:3", "Host", "invalid",
     "2 columns"),
    (in_queue("#if time(2:3:04-2:3:05)", "NICE = x", "#endif"), "lsb.queues:4", "NICE", "invalid",
     '"x"'),
    ({"lsb.users": table("UserGroup", "GROUP_NAME GROUP_MEMBER", "g (!)")}, "lsb.users:3",
     "GROUP_MEMBER", "unsupported", "egroup is never run, so list the members of g here"),
    ({"lsb.hosts": table("HostGroup", "GROUP_NAME GROUP_MEMBER", "h (!)")}, "lsb.hosts:3",
     "GROUP_MEMBER", "unsupported", "list the members of h here"),
    ({"lsb.hosts": table("HostGroup", "GROUP_NAME CONDENSE GROUP_MEMBER", "g Y (h1)")},
     "lsb.hosts:2", "CONDENSE", "unsupported", "ignored"),
    ({"lsb.users": table("UserGroup", "GROUP_NAME GROUP_MEMBER GROUP_ADMIN", "g (root) (a[full])")},
     "lsb.users:2", "GROUP_ADMIN", "unsupported", "ignored"),
    ({"lsb.queues.txt": queue("q")}, "lsb.queues.txt", "", "unknown", "named lsb.queues?"),
    ({"lsf.cluster": ""}, "lsf.cluster", "", "unknown", "lsf.cluster.NAME"),
    ({"lsf.cluster.a": "", "lsf.cluster.b": ""}, "lsf.cluster.b", "", "no-effect", "cluster is a"),
    ({"lsf.sudoers": ""}, "lsf.sudoers", "", "unsupported", "ignored"),
    ({"conf/lsb.queues": queue("q")}, ".", "", "no-effect", "the defaults apply"),
    ({"lsb.queues": queue("a"), "lsbatch/c/configdir/lsb.queues": queue("b")},
     "lsbatch/c/configdir/lsb.queues", "", "no-effect", "comes first"),
]


@pytest.mark.parametrize("files, place, key, status, words", WARNINGS,
                         ids=[row[-1] for row in WARNINGS])
def test_a_warning_lets_it_load(cluster, files, place, key, status, words):
    expect(check(cluster, files), place, key, status, words)


@pytest.mark.parametrize("key, value, words", [
    ("PRIORITY", "high", 'found "high"'),
    ("PRIORITY", "99999999999999999999", "whole number"),
    ("QJOB_LIMIT", "-1", "from 0 to"),
    ("RUNLIMIT", "1h", "[hours:]minutes"),
    ("RUNLIMIT", "20 10", "default is above the ceiling"),
    ("MEMLIMIT", "1 2 3", "one or two sizes"),
    ("RES_REQ", "select[mem>", ""),
    ("RES_REQ", "rusage[ncpus=1]", "ncpus cannot be reserved"),
    ("PREEMPTION", "PREEMTIVE", "expected PREEMPTIVE or PREEMPTABLE"),
    ("PREEMPTION", "PREEMPTIVE[a", "not closed"),
    ("PREEMPTION", "PREEMPTIVE[ ]", "is empty"),
    ("PREEMPTION", "PREEMPTIVE PREEMPTIVE[a]", "once"),
])
def test_a_bad_value_is_skipped_as_in_lsf(cluster, key, value, words):
    settings = check(cluster, in_queue(f"{key} = {value}"))
    expect(settings, "lsb.queues:3", key, "invalid", words)
    expect(settings, "lsb.queues:3", key, "invalid", "; the line is ignored")


@pytest.mark.parametrize("key, value, words", [
    ("USERS", "", "remove the line"),
    ("USERS", "alice,bob", "separate names with blanks"),
    ("HOSTS", "h[4-1]", "range"),
    ("FAIRSHARE", "USER_SHARES[ann, 1]", "expected [name, value]"),
    ("JOB_ORDER", "FIFO", "expected OVERTAKING"),
])
def test_unless_it_says_who_may_enter_or_is_sluices_own(cluster, key, value, words):
    settings = check(cluster, in_queue(f"{key} = {value}"), code=1)
    expect(settings, "lsb.queues:3", key, "invalid", words)


ERRORS = [
    ({"lsb.queues": "Begin Queue\nQUEUE_NAME = q\n"}, "lsb.queues:1", "Queue", 'no "End Queue"'),
    ({"lsb.queues": table("Queue", "NICE = 1")}, "lsb.queues:1", "QUEUE_NAME", "no queue is left"),
    ({"lsb.queues": queue('"q"') + queue("r")}, "lsb.queues:2", "QUEUE_NAME", "special character"),
    ({"lsb.queues": queue("q") + "USERS = root"}, "lsb.queues:4", "USERS", "outside any section"),
    (in_queue("USERS root"), "lsb.queues:3", "USERS", "KEY = value"),
    (in_queue("USERS = all", "~root"), "lsb.queues:4", "~root", "KEY = value"),
    (in_queue('#INCLUDE "gone"'), "lsb.queues:3", "#INCLUDE", "No such file"),
    ({"lsb.queues": '#INCLUDE "lsb.queues"'}, "lsb.queues:1", "#INCLUDE", "include itself"),
    ({"lsb.queues": '#INCLUDE "big"\n' * 9, "big": "#" * 2_000_000}, "lsb.queues:9", "#INCLUDE",
     "may have 16 MB"),
    (in_queue("#if time(1-2)"), "lsb.queues:3", "#if", "no #endif"),
    (in_queue("#endif"), "lsb.queues:3", "#if", "no #if"),
    (in_queue("#if time(mon-fri)", "#endif"), "lsb.queues:3", "#if", "a window such as"),
    (in_queue("#if time(2:3:04-2:3:05)", "USERS = =", "#endif"), "lsb.queues:4", "USERS", '"="'),
    (in_queue(*["#if time(1-2)", "#endif"] * 501), "lsb.queues:1003", "#if", "500 conditions"),
    (in_queue(*(f"#if time({n // 60}:{n % 60}-23:0)\n#endif" for n in range(201))), "lsb.queues:3",
     "#if", "200 different"),
    ({"lsb.queues": queue("q").encode("utf-16")}, "lsb.queues", "", "save it as UTF-8"),
    ({"lsb.queues/file": ""}, "lsb.queues", "", "not a regular file"),
    ({"lsb.hosts": table("Host", "host1 4")}, "lsb.hosts:2", "Host", "HOST_NAME ..."),
    ({"lsb.hosts": table("Host", "HOST_NAME MXJ MXJ")}, "lsb.hosts:2", "Host", "column once"),
    ({"lsb.hosts": table("HostGroup", "GROUP_NAME GROUP_MEMBER", "g")}, "lsb.hosts:3", "HostGroup",
     "2 columns"),
    ({"lsb.resources": table("Limit", "USERS = a,b", "SLOTS = 0")}, "lsb.resources:2", "USERS",
     "is not a name"),
    ({"lsf.conf": "A=x\n" + "A=$A$A\n" * 24}, "lsf.conf:25", "A", "16 MB in all"),
    ({"lsb.users": table("UserGroup", "GROUP_NAME GROUP_MEMBER", "g (root")}, "lsb.users:3",
     "UserGroup", "not closed"),
    ({"lsb.hosts": table("HostGroup", "GROUP_NAME GROUP_MEMBER", "a (b)", "b (a)")}, "lsb.hosts:4",
     "GROUP_NAME", "must come after"),
    ({"lsf.shared": table("Resource", "RESOURCENAME", "9lives")}, "lsf.shared:3", "RESOURCENAME",
     "not beginning with a digit"),
    ({"lsf.conf": "LSF_UNIT_FOR_LIMITS=bytes"}, "lsf.conf:1", "LSF_UNIT_FOR_LIMITS", "KB, MB"),
    ({"lsf.cluster.a": "", "lsbatch/b/configdir/lsb.queues": queue("q")}, "lsbatch", "",
     "another name"),
]


@pytest.mark.parametrize("files, place, key, words", ERRORS, ids=[row[-1] for row in ERRORS])
def test_a_broken_structure_is_an_error(cluster, files, place, key, words):
    expect(check(cluster, files, code=1), place, key, "invalid", words)


@pytest.mark.parametrize("typed, meant", [
    ("USER", "USERS"), ("usres", "USERS"), ("USER_GROUPS", "USERS"), ("ALLOWED_USERS", "USERS"),
    ("\u200bUSERS", "USERS"), ("HOST", "HOSTS"), ("HOSTLIST", "HOSTS"),
])
def test_a_near_miss_of_an_access_key_is_an_error(cluster, typed, meant):
    settings = check(cluster, in_queue(f"{typed} = root"), code=1)
    expect(settings, "lsb.queues:3", typed, "unknown", f"did you mean {meant}?")


@pytest.mark.parametrize("locked", ["lsbatch", "lsbatch/c", "lsbatch/c/configdir"])
def test_queues_that_cannot_be_read_are_not_taken_as_absent(cluster, locked):
    check(cluster, {"lsbatch/c/configdir/lsb.queues": queue("q", USERS="root")})
    # Root may read anything, and other users may not reach the build.
    user = "nobody" if os.geteuid() == 0 else None
    program = shutil.copy(cluster.programs / "sluice", cluster.folder)
    (cluster.config / locked).chmod(0)
    try:
        shown = cluster.out(program, "check", cluster.config, code=1, user=user)
    finally:
        (cluster.config / locked).chmod(0o755)
    assert "Permission denied" in shown


def test_the_most_queues_and_groups_load_and_one_more_does_not(cluster):
    def files(extra):
        groups = (f"g{n} (h{n} g{max(n - 1, 0)})" for n in range(20000 + extra))
        return {"lsb.queues": "".join(queue(f"q{n}") for n in range(2000 + extra)),
                "lsb.hosts": table("HostGroup", "GROUP_NAME GROUP_MEMBER", *groups)}

    check(cluster, files(0))
    assert [each["message"] for each in check(cluster, files(1), code=1) if each["fatal"]] == [
        "there may be 20000 groups", "there may be 2000 queues"]


def test_bytes_of_another_encoding_still_give_valid_json(cluster):
    settings = check(cluster, {"lsb.queues": queue("q", **{"PRIORIT\xc9": 1}).encode("latin-1")})
    expect(settings, "lsb.queues:3", "PRIORIT?", "unknown", "mean PRIORITY?")


def test_paths_that_are_no_configuration(cluster):
    (cluster.work / "notes").touch()
    assert check(cluster, {}) == []
    assert "No such file" in cluster.out("sluice", "check", "gone", code=1)
    assert "which LSF file" in cluster.out("sluice", "check", "notes", code=1)
    assert "usage" in cluster.run("sluice", "check", code=2).stderr.lower()


def test_keys_lists_what_a_check_would_say(cluster):
    listed = cluster.check("--keys")["settings"]
    statuses = {each["key"]: each["status"] for each in listed if each["file"] == "lsb.queues"}
    assert len(statuses) > 121
    assert len(cluster.out("sluice", "check", "--keys").splitlines()) == len(listed)

    # Enforced keys need values of their own, and some exclude each other.
    idle = {key: status for key, status in statuses.items() if status != "enforced"}
    checked = check(cluster, in_queue(*(f"{key} = 1" for key in idle)))
    assert {each["key"]: each["status"] for each in checked} == {**idle, "QUEUE_NAME": "enforced"}
