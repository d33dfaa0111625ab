"""Hosts join over TLS, each from a home of its own, and their keys are renewed and revoked."""

import contextlib
import os
import shutil
import socket
import ssl
from pathlib import Path

import pytest

from harness import WAIT_FOR_GO, as_user, free_address, other_digit, table, wait_for


def listening_sockets(pid):
    inodes = set()
    for fd in os.listdir(f"/proc/{pid}/fd"):
        with contextlib.suppress(FileNotFoundError):  # A command's connection may just have closed.
            inodes.add(os.readlink(f"/proc/{pid}/fd/{fd}"))
    rows = [line.split() for name in ["tcp", "tcp6"] if os.path.exists(f"/proc/net/{name}")
            for line in open(f"/proc/net/{name}")]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in inodes]


def test_an_invited_host_runs_jobs_and_takes_commands(cluster):
    cluster.listen({"lsf.conf": "LSF_UNIT_FOR_LIMITS=GB\n"}, slots=0)

    worker = cluster.enrol("worker")
    job = worker.submit("-o", "out", "echo $SLUICE_HOME $LSB_HOSTS > where")

    assert cluster.finish(job) == "DONE"
    assert cluster.wait_file("where") == f"{worker.home} worker\n"
    assert cluster.field(job, "from_host") == "worker"
    assert "LSF_UNIT_FOR_LIMITS=GB" in (worker.home / "lsf/lsf.conf").read_text()
    cluster.reconfigure({"lsf.conf": "LSF_UNIT_FOR_LIMITS=KB\n"})
    wait_for(lambda: "=KB" in (worker.home / "lsf/lsf.conf").read_text(), "the new lsf.conf")
    assert len(listening_sockets(cluster.daemon_pid("controller"))) == 1
    assert listening_sockets(worker.daemon_pid("node-worker")) == []


def test_nothing_listens_until_asked_to(cluster):
    cluster.up()

    assert listening_sockets(cluster.daemon_pid("controller")) == []
    assert "sluice up --listen" in cluster.run("sluice", "invite", "worker", code=1).stderr


def test_a_port_in_use_is_named(cluster):
    address = free_address()
    host, port = address.split(":")
    with socket.create_server((host, int(port))):
        refused = cluster.run("sluice", "up", "--listen", address, code=1)

    assert f"cannot listen at {address}: Address already in use" in refused.stderr


def test_a_host_comes_back_by_its_key_after_either_side_restarts(cluster):
    worker = cluster.listen(slots=0).enrol("worker")
    job = cluster.submit(f"{WAIT_FOR_GO}; exit 7")
    cluster.wait_states({job: "RUN"})

    worker.run("sluice", "down")
    cluster.crash_and_restart()
    (cluster.work / "go").touch()
    worker.run("sluice", "up")

    assert (worker.finish(job), worker.field(job, "exit_code")) == ("EXIT", "7")


def test_an_invitation_for_a_name_works_once_and_the_line_may_be_repeated(cluster):
    line = cluster.listen().invite("worker")
    worker = cluster.machine("worker")
    worker.run(*line)
    key = cluster.hosts()["worker"]["key"]

    worker.run(*line)
    worker.run("sluice", "down")
    refused = cluster.machine("thief").run(*line, code=1)

    assert "has been used" in refused.stderr
    assert cluster.hosts()["worker"]["key"] == key


def test_one_invitation_enrols_a_pattern_and_hosts_that_are_imaged_again(cluster):
    line = cluster.listen().invite("n[1-3]")
    (cluster.work / "token").write_text(f"\ufeff{line[3]}\r\n")
    first, second = cluster.machine("n1"), cluster.machine("n2")
    first.run(*line, "--name", "n1")
    second.run(*line[:3], "@token", "--name", "n2")
    keys = {name: host["key"] for name, host in cluster.hosts().items()}

    first.run("sluice", "down")
    old = cluster.machine("old-image")
    shutil.move(first.home, old.home)
    first.run(*line, "--name", "n1")

    cluster.wait_hosts(n1="ok", n2="ok")
    assert len({keys["n1"], keys["n2"], cluster.hosts()["n1"]["key"]}) == 3
    assert "does not know this key" in old.run("sluice", "up", code=1).stderr
    outsider = cluster.machine("n4").run(*line, "--name", "n4", code=1)
    assert "the invitation is only for n[1-3]" in outsider.stderr


def test_a_pattern_does_not_give_away_a_name_with_more_rights(cluster):
    cluster.listen().enrol("trusted").run("sluice", "down")
    line = cluster.invite("*")

    for name in ["trusted", "host1"]:
        refused = cluster.machine(name).run(*line, "--name", name, code=1)
        assert "more rights than the invitation gives" in refused.stderr


@pytest.mark.parametrize("spoil, code, message", [
    (lambda token: other_digit(token, 103), 1, "the invitation is wrong"),
    (lambda token: other_digit(token, 0), 1, "not the one that invited this host"),
    (lambda token: token[:-1], 2, "the token is damaged"),
])
def test_a_wrong_token_is_refused_and_the_right_one_still_works(cluster, spoil, code, message):
    line = cluster.listen().invite("worker")
    worker = cluster.machine("worker")

    assert message in worker.run(*line[:3], spoil(line[3]), *line[4:], code=code).stderr
    assert "worker" not in cluster.hosts()
    worker.run(*line)


def test_invitations_expire_and_can_be_withdrawn(cluster):
    brief = cluster.listen().invite("a*", "--expires", "1s")
    withdrawn = cluster.invite("b*")
    assert withdrawn[3][72:] not in cluster.out("sluice", "hosts", "--json")

    cluster.run("sluice", "revoke", withdrawn[3][64:72])
    wait_for(lambda: "Invitation" not in cluster.out("sluice", "hosts"), "it to expire")
    cluster.crash_and_restart()

    for line, name in [(brief, "a1"), (withdrawn, "b1")]:
        assert "has expired" in cluster.machine(name).run(*line, "--name", name, code=1).stderr


def test_a_key_is_renewed_while_jobs_run_and_the_old_one_stops_working(cluster):
    worker = cluster.listen(slots=0).enrol("worker")
    job = cluster.submit(WAIT_FOR_GO)
    cluster.wait_states({job: "RUN"})
    key_file = worker.home / "state/key.pem"
    old_text, old_key = key_file.read_text(), cluster.hosts()["worker"]["key"]

    cluster.run("sluice", "renew", "worker")

    wait_for(lambda: cluster.hosts()["worker"]["key"] != old_key, "a new key")
    assert worker.states(job) == ["RUN"]
    (cluster.work / "go").touch()
    assert worker.finish(job) == "DONE"
    assert key_file.stat().st_mode & 0o777 == 0o600
    worker.run("sluice", "down")
    key_file.write_text(old_text)
    assert "does not know this key" in worker.run("sluice", "up", code=1).stderr


def test_a_revoked_host_is_shut_out_until_it_is_invited_anew(cluster):
    earlier = cluster.listen().invite("w*")
    worker = cluster.machine("worker")
    worker.run(*earlier, "--name", "worker")
    bystander = cluster.enrol("other")

    assert f"revoke {earlier[3][64:72]} too" in cluster.out("sluice", "revoke", "worker")

    assert bystander.hosts()["worker"]["state"] == "revoked"
    wait_for(lambda: not (worker.home / "run/commands.sock").exists(), "its daemon to stop")
    cluster.crash_and_restart()
    assert "its key has been revoked" in worker.run("sluice", "up", code=1).stderr
    imaged = cluster.machine("imaged").run(*earlier, "--name", "worker", code=1)
    assert "revoked after that invitation was made" in imaged.stderr
    worker.run(*cluster.invite("worker"))
    cluster.wait_hosts(worker="ok")


def test_one_hosts_key_does_not_pass_for_another(cluster):
    first, second = cluster.listen().enrol("first"), cluster.enrol("second")
    second.run("sluice", "down")

    shutil.copy(first.home / "state/key.pem", second.home / "state/key.pem")

    assert "does not know this key" in second.run("sluice", "up", code=1).stderr


def test_a_failed_second_join_leaves_the_host_a_member(cluster):
    worker = cluster.listen().enrol("worker")
    line = cluster.invite("worker")

    worker.run(*line[:3], other_digit(line[3], 103), *line[4:], code=1)

    assert worker.hosts()["worker"]["state"] == "ok"
    assert "belongs to another cluster" in cluster.run(*line, code=1).stderr


def test_only_tls_1_3_with_a_key_is_spoken(cluster):
    host, port = cluster.listen().address.split(":")
    for newest in [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        context.maximum_version = newest
        with pytest.raises(ssl.SSLError, match="PROTOCOL_VERSION|CERTIFICATE_REQUIRED"):
            with context.wrap_socket(socket.create_connection((host, int(port)))) as connection:
                connection.recv(1)

    cluster.enrol("worker")


def test_hosts_in_the_configuration_are_unavailable_until_they_join(cluster):
    cluster.listen({"lsb.hosts": table("Host", "HOST_NAME MXJ", "late 3", "default !")})
    job = cluster.submit("-m", "late", "true")

    assert cluster.out("bhosts", "late").splitlines()[1].split()[:2] == ["late", "unavail"]
    assert cluster.hosts()["late"]["state"] == "expected"
    assert "host-unavailable" in cluster.why(job)
    cluster.enrol("late")
    assert cluster.finish(job) == "DONE"


@pytest.mark.parametrize("files", [{}, {"lsb.hosts": table("Host", "HOST_NAME MXJ", "default 2")}])
def test_a_login_host_runs_nothing(cluster, files):
    login = cluster.listen(files, slots=2).enrol("login", "--login", "--admin", slots=8)

    jobs = [login.hold_slots() for _ in range(3)]

    login.wait_states(dict(zip(jobs, ["RUN", "RUN", "PEND"])))
    assert cluster.hosts()["login"]["jobs"] == 0


def test_only_a_host_invited_with_admin_speaks_for_root_or_an_administrator(site):
    admins = table("ClusterAdmins", "ADMINISTRATORS = bin")
    plain = site.listen({"lsf.cluster.test": admins}).enrol("plain", "--login")
    trusted = site.enrol("trusted", "--login", "--admin")
    job = plain.submit(input="echo $TOKEN; exec sleep 3600", **as_user("daemon"))

    for name in ["root", "bin"]:
        for words in [["bsub", "true"], ["bkill", job], ["badmin", "hclose"], ["sluice", "audit"],
                      ["sluice", "invite", "x", "--admin"], ["badmin", "reconfig"]]:
            refused = plain.run(*words, code=None, **as_user(name))
            assert refused.returncode and "not invited with --admin" in refused.stderr, words
        assert "TOKEN" not in plain.out("bjobs", "-l", job, **as_user(name))

    assert "TOKEN" in trusted.out("bjobs", "-l", job, **as_user("bin"))
    trusted.run("bkill", job, **as_user("bin"))


def test_ordinary_users_cannot_manage_hosts_or_read_keys(site):
    worker = site.listen().enrol("worker")
    site.invite("spare")

    for words in [["invite", "x"], ["revoke", "worker"], ["renew", "worker"], ["drain", "worker"],
                  ["abandon", "worker"], ["audit"]]:
        refused = site.run("sluice", *words, code=1, **as_user("nobody"))
        assert "permission denied" in refused.stderr, words
    assert "Invitation" not in site.out("sluice", "hosts", **as_user("nobody"))
    for path in [worker.home / "state/key.pem", site.home / "state/sluice.db"]:
        assert "Permission denied" in site.run("cat", path, code=1, **as_user("nobody")).stderr


def test_a_host_cannot_hide_that_a_uid_is_an_administrators(site):
    """Only the controller's host knows that "daemon" is in the administrators' group."""
    groups = site.folder / "group"
    groups.write_text(Path("/etc/group").read_text() + "keepers:x:4242:daemon\n")
    site.prefix = ["unshare", "-m", "sh", "-c", f'mount --bind {groups} /etc/group && "$@"', "-"]
    site.listen({"lsf.cluster.test": table("ClusterAdmins", "ADMINISTRATORS = keepers")})
    site.prefix = []
    plain = site.enrol("plain", "--login")
    job = site.submit(input="echo $TOKEN; exec sleep 3600", **as_user("daemon"))

    for words in [["bsub", "true"], ["bkill", job]]:
        refused = plain.run(*words, code=255, **as_user("daemon"))
        assert "not invited with --admin" in refused.stderr, words
    assert "TOKEN" not in plain.out("bjobs", "-l", job, **as_user("daemon"))
    plain.run("bsub", "-K", "true", **as_user("bin"))


def test_a_controller_does_not_take_a_joined_hosts_name(cluster):
    cluster.listen(slots=0).enrol("host2")
    job = cluster.hold_slots()
    cluster.wait_states({job: "RUN"})
    key = cluster.hosts()["host2"]["key"]

    refused = cluster.run("sluice", "up", "--hosts", 2, code=1)

    assert "a host has joined under that name" in refused.stderr
    cluster.wait_hosts(host1="ok", host2="ok")
    assert (cluster.hosts()["host2"]["key"], cluster.states(job)) == (key, ["RUN"])


def test_options_that_do_not_work_are_taken_back(cluster):
    line = cluster.listen().invite("worker")
    worker = cluster.machine("worker")
    worker.run(*line)
    host, port = free_address().split(":")

    with socket.create_server((host, int(port))):
        cluster.run("sluice", "up", "--listen", f"{host}:{port}", code=1)
        worker.run(*line, "--name", "other", code=1)

    assert worker.hosts()["worker"]["state"] == "ok"
    assert cluster.address in (cluster.home / "options").read_text()


def test_the_line_can_be_repeated_with_the_controllers_new_address(cluster):
    line = cluster.listen().invite("worker")
    worker = cluster.machine("worker")
    worker.run(*line)
    line[2] = free_address()
    cluster.run("sluice", "up", "--listen", line[2])

    worker.run(*line)

    cluster.wait_hosts(worker="ok")
