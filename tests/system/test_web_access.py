"""Tokens, and what `sluice web` gives without one."""

import json
import pwd
from pathlib import Path

from harness import as_user, params, queue, table, wait_for
from serving import DESCRIPTION, Api, running_web, serving, token


def test_no_route_answers_without_a_valid_token(cluster):
    job = cluster.up().hold_slots()
    good = token(cluster)
    revoked = token(cluster)
    cluster.run("sluice", "token", "--revoke", revoked.partition(".")[0])
    expired = token(cluster, "--expires", "1s")
    with serving(cluster) as url:
        wait_for(lambda: Api(url, expired).raw("GET", "/api/v1/me").status == 401, "it to expire")
        altered = good[:-1] + "10"[good[-1] != "0"]
        for bad in [None, " ", "x" * len(good), altered, revoked, expired]:
            for path, methods in DESCRIPTION["paths"].items():
                for method in methods.keys() - {"parameters"}:
                    body = {"signal": "KILL"} if "signal" in path else {"command": "true"}
                    Api(url, bad).call(method.upper(), path.replace("{id}", str(job)),
                                       body if method == "post" else None, 401)
        assert [(each["id"], each["state"]) for each in Api(url, good).get("/jobs")["jobs"]] == [
            (job, "running")]


def test_tokens_are_listed_stored_as_digests_and_bounded(cluster):
    made = token(cluster.up(), "--label", "laptop", "--expires", "8h")
    cluster.crash_and_restart()
    (listed,) = json.loads(cluster.out("sluice", "token", "--list", "--json"))["tokens"]
    assert (listed["id"], listed["label"], listed["expires_ms"] - listed["made_ms"]) == (
        made[:12], "laptop", 8 * 3600000)
    assert cluster.out("sluice", "token", "--list").splitlines()[1].startswith(made[:12])
    assert not [path for path in cluster.home.rglob("*")
                if path.is_file() and made[13:].encode() in path.read_bytes()]
    with serving(cluster) as url:
        assert Api(url, made).get("/me")["administrator"]
    assert "366 days" in cluster.run("sluice", "token", "--expires", "367d", code=1).stderr
    assert "no token abc" in cluster.run("sluice", "token", "--revoke", "abc", code=1).stderr
    cluster.run("sh", "-ec", "for i in $(seq 99); do sluice token; done")
    assert "100 tokens" in cluster.run("sluice", "token", code=1).stderr
    assert len(cluster.audit("token")) == 100


def test_a_token_can_do_only_what_its_owner_can(site):
    site.up({"lsb.queues": queue("normal") + queue("roots", USERS="root")})
    roots = site.submit("echo secret; exec sleep 3600")
    script = site.submit("-H", input="echo password\n")
    theirs = token(site, **as_user("daemon"))
    wait_for(lambda: "secret" in site.out("bpeek", roots, code=None), "the output")
    with running_web(site) as (web, url):
        status = Path(f"/proc/{web.pid}/status").read_text()
        assert "Uid:" + f"\t{pwd.getpwnam('nobody').pw_uid}" * 4 in status
        api = Api(url, theirs)
        assert (api.get("/me")["user"], api.get("/me")["administrator"]) == ("daemon", False)
        api.signal(roots, "KILL", 403)
        api.get(f"/jobs/{roots}/output", status=403)
        assert api.get(f"/jobs/{script}")["command"] == "(script)"
        assert api.ids(search="password") == []
        assert "cannot use the queue" in api.submit(422, command="true", queue="roots")
        own = api.submit(command="id -un; id -gn", directory="/")["id"]
        site.finish(own)
        assert api.get(f"/jobs/{own}/output")["text"].startswith("daemon\ndaemon\n")
    own_token = token(site)
    assert own_token[:12] not in site.out("sluice", "token", "--list", **as_user("daemon"))
    site.run("sluice", "token", "--revoke", own_token, code=1, **as_user("daemon"))
    site.run("sluice", "token", "--revoke", theirs)


def test_a_read_only_token_changes_nothing(cluster):
    job = cluster.up().submit("-K", "echo hello")
    with serving(cluster) as url:
        api = Api(url, token(cluster, "--read-only"))
        assert api.get(f"/jobs/{job}/output")["text"].startswith("hello\n")
        api.submit(403, command="true")
        api.signal(job, "KILL", 403)


def test_a_token_gains_and_loses_rights_with_its_owner(site):
    def administrators(name):
        return {"lsf.cluster.sluice": table("ClusterAdmins", f"ADMINISTRATORS = {name}")}

    first, second = [site.up(administrators("daemon")).submit("-H", "true") for _ in range(2)]
    with serving(site) as url:
        api = Api(url, token(site, **as_user("daemon")))
        api.signal(first, "KILL")
        site.reconfigure(administrators("root"))
        api.signal(second, "KILL", 403)


def test_jobs_that_are_hidden_from_a_user_are_hidden_from_their_token(site):
    site.up().run("qmgr", "-c", "set server query_other_jobs = False")
    with serving(site) as url:
        api = Api(url, token(site, **as_user("daemon")))
        stream = api.events()
        next(stream)
        hidden = site.hold_slots()
        own = api.submit(command="true", held=True)["id"]
        assert next(stream)[2]["job"] == own
        assert (api.ids(), api.ids(state="running")) == ([own], [])
        api.get(f"/jobs/{hidden}", status=404)


def test_a_host_cannot_gain_rights_by_tokens_and_takes_its_own_with_it(site):
    job = site.listen().submit("-H", "true")
    login = site.enrol("login", "--login")
    assert "--admin" in login.run("sluice", "token", code=1).stderr
    made_there = token(login, **as_user("daemon"))
    with serving(login) as url:
        assert "--admin" in Api(url, token(site)).signal(job, "KILL", 403)
    with serving(site) as url:
        assert Api(url, made_there).ids() == [job]
        site.run("sluice", "revoke", "login")
        Api(url, made_there).get("/me", status=401)


def test_a_sites_esub_is_not_passed_by_in_silence(cluster):
    (cluster.work / "esub").write_text("exit 97\n")
    cluster.up({"lsf.conf": f"LSF_SERVERDIR={cluster.work}\n", "lsb.params": params()})
    with serving(cluster) as url:
        assert "--skip-esub" in Api(url, token(cluster)).submit(403, command="true")
    with serving(cluster, "--skip-esub") as url:
        assert Api(url, token(cluster)).submit(command="true", held=True)["id"] == 1


def test_one_token_cannot_take_every_stream(cluster):
    with serving(cluster.up()) as url:
        api = Api(url, token(cluster))
        streams = [api.raw("GET", "/api/v1/events") for _ in range(17)]
        assert [stream.status for stream in streams] == [200] * 16 + [429]
        assert next(Api(url, token(cluster)).events())[0] == "hello"


def test_metrics_and_health_need_no_token_and_name_no_user(cluster):
    cluster.up({"lsb.queues": queue("normal", FAIRSHARE="USER_SHARES[[default, 1]]")})
    job = cluster.hold_slots("-n", 3, "-J", "private")
    cluster.hold_slots("-n", 2)
    with serving(cluster) as url:
        def read(path):
            response = Api(url).raw("GET", path)
            return response.status, response.read().decode()

        _, metrics = read("/metrics")
        assert {"sluice_up 1", "sluice_slots 4", "sluice_used_slots 3",
                'sluice_hosts{state="ok"} 1',
                'sluice_queue_slots{queue="normal",state="pending"} 2', "sluice_job_starts_total 1",
                "sluice_jobs_submitted_total 2"} <= set(metrics.splitlines())
        assert cluster.field(job, "user") not in metrics and "private" not in metrics
        assert read("/healthz") == (200, "ok\n")
        cluster.run("sluice", "down")
        assert read("/healthz")[0] == 503
        wait_for(lambda: read("/metrics")[1].endswith("sluice_up 0\n"), "the metrics to say so")
        cluster.run("sluice", "up")
        assert read("/healthz")[0] == 200


def test_web_says_why_it_cannot_start(cluster):
    assert "sluice up" in cluster.run("sluice", "web", code=1).stderr
    assert "HOST:PORT" in cluster.up().run("sluice", "web", "--listen", "7880", code=1).stderr
    assert "--port" in cluster.run("sluice", "web", "--port", "1", code=2).stderr
    assert "--user" in cluster.run("sluice", "web", "--listen", "127.0.0.1:0", "--user", "root",
                                   code=1).stderr
