"""Who may do what. Root's tests borrow accounts that every Linux system has."""

import grp
import os
import pwd

import pytest

from harness import WAIT_FOR_GO, as_user, queue


def test_each_job_runs_as_its_user_and_keeps_nothing_of_root(site):
    site.up(extra_groups=[0])
    for name in ["nobody", "daemon", "root"]:
        account = pwd.getpwnam(name)

        job = site.submit("-o", f"{name}.out", f"cat /proc/self/status > {name}",
                          env={"USER": "bin", "LOGNAME": "bin"}, **as_user(name))

        assert (site.finish(job), site.field(job, "user")) == ("DONE", name)
        status = dict(line.split(":", 1) for line in site.wait_file(name).splitlines())
        assert status["Uid"].split() == [str(account.pw_uid)] * 4
        assert status["Gid"].split() == [str(account.pw_gid)] * 4
        assert set(map(int, status["Groups"].split())) == set(os.getgrouplist(name, account.pw_gid))
        assert name == "root" or int(status["CapPrm"], 16) == 0
        assert (site.work / f"{name}.out").stat().st_uid == account.pw_uid


def test_queues_admit_only_their_users_and_groups(site):
    unix_group = grp.getgrgid(pwd.getpwnam("nobody").pw_gid).gr_name
    site.up({
        "lsb.users": "Begin UserGroup\nGROUP_NAME GROUP_MEMBER\ncrew (daemon bin)\nEnd UserGroup\n",
        "lsb.queues": queue("named", USERS="bin") + queue("grouped", USERS="crew")
        + queue("unix", USERS=unix_group) + queue("except", USERS="all ~daemon"),
    })

    def admitted(queue_name):
        return [name for name in ["bin", "daemon", "nobody"] if not site.run(
            "bsub", "-q", queue_name, "true", code=None, **as_user(name)).returncode]

    assert admitted("named") == ["bin"]
    assert admitted("grouped") == ["bin", "daemon"]
    assert admitted("unix") == ["nobody"]
    assert admitted("except") == ["bin", "nobody"]


def test_users_cannot_control_each_others_jobs_or_the_cluster(site):
    job = site.up().hold_slots(**as_user("daemon"))

    for words in [["bkill", job], ["bkill", "-s", "USR1", job], ["bkill", "-r", job],
                  ["bstop", job], ["badmin", "hclose"], ["badmin", "qclose", "normal"],
                  ["badmin", "reconfig"], ["badmin", "mbdrestart"], ["bmod", "-apsn", job]]:
        refused = site.run(*words, code=None, **as_user("nobody"))
        assert refused.returncode and "permission denied" in refused.stderr, words
    for words in [["down", "--kill"], ["up", "--slots", 1]]:
        refused = site.run("sluice", *words, code=1, **as_user("nobody"))
        assert "belongs to another user" in refused.stderr

    assert site.states(job) == ["RUN"]
    site.run("bstop", job, **as_user("daemon"))
    site.run("bkill", job)
    assert site.finish(job) == "EXIT"


def test_scripts_environments_and_output_are_private(site):
    # Commands show a script's first lines as its name, so the secret comes from elsewhere.
    script = f"#!/bin/sh\necho $TOKEN\necho > began\n{WAIT_FOR_GO}\n# secret-script\n"
    job = site.up().submit(input=script, env={"TOKEN": "secret-token"}, umask=0,
                           **as_user("daemon"))
    site.wait_file("began")

    def found_by(name):
        paths = [path for path in site.home.rglob("*") if path.is_file()]
        return site.out("grep", "-ahso", "secret-[a-z]*", *paths, code=None, **as_user(name))

    assert "secret-token" in site.out("bpeek", job, **as_user("daemon"))
    assert set(found_by("daemon").split()) == {"secret-script", "secret-token"}
    assert found_by("nobody") == ""
    assert site.run("bpeek", job, code=255, **as_user("nobody")).stdout == ""
    (site.work / "go").touch()
    assert site.finish(job) == "DONE"
    assert found_by("nobody") == ""
    for words in [["bjobs", "-l"], ["bhist", "-l"], ["bpeek"], ["sluice", "why"]]:
        assert "secret" not in site.out(*words, job, code=None, **as_user("nobody")), words


@pytest.mark.parametrize("direct", ["N", "Y"])
def test_root_touches_no_path_that_the_user_could_not(site, direct):
    site.up({"lsf.conf": f"LSB_STDOUT_DIRECT={direct}\n"})
    vault = site.folder / "vault"
    vault.mkdir(mode=0o755)
    treasure = vault / "treasure"
    treasure.write_text("untouched\n")
    treasure.chmod(0o600)
    site.run("ln", "-s", treasure, "link", **as_user("nobody"))

    for options in [["-oo", treasure], ["-eo", treasure], ["-o", "link"], ["-o", vault / "new"],
                    ["-o", f"{vault}/folder/"], ["-cwd", vault / "%J"]]:
        site.finish(site.submit(*options, "echo out; echo err >&2", **as_user("nobody")))
    reader = site.submit("-i", treasure, "cat > stolen", **as_user("nobody"))

    assert site.finish(reader) == "EXIT"
    assert not (site.work / "stolen").exists()
    assert list(vault.iterdir()) == [treasure]
    assert treasure.read_text() == "untouched\n"


def test_a_user_with_no_account_is_known_by_number(site):
    uid = max(account.pw_uid for account in pwd.getpwall() if account.pw_uid < 60000) + 1000

    job = site.up().submit("id -u > id; id -G >> id", user=uid, group=uid, extra_groups=[])

    assert (site.finish(job), site.field(job, "user")) == ("DONE", str(uid))
    assert site.wait_file("id").split() == [str(uid)] * 2


def test_a_users_own_cluster_serves_nobody_else(site):
    owner = as_user("daemon")
    own = {"SLUICE_HOME": str(site.work / "own")}
    try:
        site.run("sluice", "up", env=own, **owner)
        for name in ["nobody", "root"]:
            refused = site.run("bsub", "true", env=own, code=255, **as_user(name))
            assert "serves only the user who started it" in refused.stderr
        assert "belongs to another user" in site.run("sluice", "up", env=own, code=1).stderr

        assert "Job <1>" in site.out("bsub", "-K", "id -un > id", env=own, **owner)
        assert site.wait_file("id") == "daemon\n"
    finally:
        site.run("sluice", "down", "--kill", env=own, **owner)


def test_an_ordinary_user_needs_nothing_but_a_home_folder(cluster, request):
    user = {}
    if os.geteuid() == 0:
        request.getfixturevalue("site")
        user = as_user("nobody")
    bare = {"env": {"HOME": str(cluster.work), "SLUICE_HOME": ""}, **user}
    home = cluster.work / ".sluice"
    try:
        assert cluster.out("sluice", "up", **bare) == f"Sluice is up in {home}.\n"
        cluster.run("badmin", "hclose", **bare)
        cluster.run("badmin", "hopen", **bare)
        cluster.run("bsub", "-K", "exit 3", code=3, **bare)
    finally:
        cluster.run("sluice", "down", "--kill", env={"SLUICE_HOME": str(home)}, **user)


def test_a_home_that_anyone_can_change_is_refused(cluster):
    cluster.home.mkdir()
    cluster.home.chmod(0o777)

    assert "anyone can write in" in cluster.run("sluice", "up", code=1).stderr
    assert list(cluster.home.iterdir()) == []


def test_a_job_gets_no_group_that_its_account_lacks(site):
    account = pwd.getpwnam("nobody")

    site.up().run("bsub", "-K", "id -g > gid", user=account.pw_uid, group=0, extra_groups=[])

    assert int(site.wait_file("gid")) == account.pw_gid
