"""The JSON API of `sluice web`."""

import itertools
import json
import socket
from contextlib import suppress

import pytest

from harness import PATIENCE_S, queue, wait_for
from serving import DESCRIPTION, Api, serving, token

GIB = 2**30
QUEUES = (queue("normal", PRIORITY=30, FAIRSHARE="USER_SHARES[[default, 7]]", DESCRIPTION="Usual")
          + queue("short", PRIORITY=40, QJOB_LIMIT=2))


@pytest.fixture
def api(cluster):
    cluster.up({"lsb.queues": QUEUES}, hosts=2)
    with serving(cluster) as url:
        yield Api(url, token(cluster))


def test_the_cluster(cluster, api):
    cluster.hold_slots("-q", "normal", "-m", "host1", "-n", 4, "-R", "rusage[mem=1G]")
    cluster.run("badmin", "hclose", "-C", "new <disk>", "host2")
    cluster.run("badmin", "qclose", "short")
    cluster.hold_slots("-q", "normal", "-n", 3)
    assert api.get("/openapi.json") == DESCRIPTION
    assert api.get("/me")["user"] == cluster.field(1, "user")
    short, normal = api.get("/queues")["queues"]
    assert (short["name"], short["open"], short["slot_limit"]) == ("short", False, 2)
    assert normal["slots"] == {"pending": 3, "held": 0, "running": 4, "suspended": 0, "stopped": 0}
    assert [(share["shares"], share["slots"]) for share in normal["shares"]] == [(7, 4)]
    first, second = sorted(api.get("/hosts")["hosts"], key=lambda host: host["name"])
    assert (first["state"], first["slots"], first["memory_bytes"]) == (
        "full", {"total": 4, "used": 4}, {"total": 8 * GIB, "used": GIB})
    assert (second["state"], second["comment"]) == ("closed", "new <disk>")


def test_use_over_time_outlasts_a_restart(cluster, api):
    def running(period):
        lines = api.get("/usage", period=period)["queues"]
        return {line["name"]: max(line["running"]) for line in lines}

    assert running("hour") == {}
    job = cluster.hold_slots("-q", "short", "-n", 2)
    wait_for(lambda: running("hour"), "use to be noted")
    usage = api.get("/usage", period="week")
    assert (usage["step_ms"], len(usage["times_ms"]), set(usage["capacity"])) == (3600000, 168, {8})
    cluster.run("bkill", job)
    cluster.finish(job)
    cluster.crash_and_restart()
    for period in ("hour", "day", "week", "month"):
        assert list(running(period)) == ["short"] and 0 < running(period)["short"] <= 2


def test_a_job_from_submission_to_its_end(cluster, api):
    job = api.submit(command="echo $GREETING from $PWD; echo oops >&2; exit 3", name="<b>", slots=2,
                     queue="short", directory=str(cluster.work), output="o.%J", errors="e.%J",
                     environment={"GREETING": "你好"}, run_limit="1:30", held=True)
    assert job == {"id": 1, "queue": "short", "warnings": []}
    assert api.get("/jobs/1")["why"]["reasons"][0]["variant"] == "owner"
    assert api.get("/jobs/1/output", status=409) == "Job 1 has not started."
    api.signal(1, "CONT")
    cluster.finish(1)
    shown = api.get("/jobs/1")
    assert [shown[key] for key in ("name", "state", "exit_code", "slots", "run_limit_ms")] == [
        "<b>", "failed", 3, 2, 90 * 60000]
    assert [event["kind"] for event in shown["history"]] == [
        "submitted", "held", "released", "dispatched", "started", "finished"]
    assert f"你好 from {cluster.work}\n" in api.get("/jobs/1/output")["text"]
    assert api.get("/jobs/1/output", stream="stderr")["text"] == "oops\n"
    assert api.signal(1, "KILL", 409) == "Job has already finished."


def test_a_script_keeps_its_directives_and_gets_nothing_of_the_servers(cluster, api):
    script = "\ufeff#!/bin/sh\r\n#BSUB -q short\r\n#BSUB -J theirs\r\nenv\r\n"
    job = api.submit(script=script, name="mine", directory="/")
    cluster.finish(job["id"])
    assert (job["queue"], cluster.field(1, "job_name")) == ("short", "mine")
    assert "SLUICE_JOB_SHELL" not in api.get("/jobs/1/output")["text"]
    for option in ("-is /etc/passwd", "-Zs", "-Is", "-K", "-env all"):
        assert "needs the bsub command" in api.submit(422, script=f"#BSUB {option}\ntrue\n")


def test_output_is_read_in_pieces_that_cut_no_character(cluster, api):
    text = "a" + "界" * 100000
    (cluster.work / "text").write_text(text)
    job = cluster.submit("cat text; exec sleep 3600")
    wait_for(lambda: api.raw("GET", f"/api/v1/jobs/{job}/output").status == 200, "the output")
    wait_for(lambda: api.get(f"/jobs/{job}/output")["size"] == 300001, "all of it")
    tail = api.get(f"/jobs/{job}/output")
    assert (tail["text"], tail["next"]) == ("界" * (65536 // 3), 300001)
    pieces = [api.get(f"/jobs/{job}/output", offset=0)]
    while pieces[-1]["text"]:
        pieces.append(api.get(f"/jobs/{job}/output", offset=pieces[-1]["next"]))
    assert len(pieces) == 4 and "".join(piece["text"] for piece in pieces) == text


def test_arrays_and_signals(cluster, api):
    job = cluster.hold_slots("-J", "a[1-9:2]%1")
    api.signal(f"{job}[9]", "kill")
    api.signal(f"{job}[1]", "SIGSTOP")
    shown = api.get(f"/jobs/{job}")
    assert (shown["array"], shown["states"]) == ("1-9:2", {"pending": 3, "stopped": 1, "failed": 1})
    assert [(run["first"], run["last"], run["count"]) for run in shown["elements"]] == [
        (1, 1, 1), (3, 7, 3), (9, 9, 1)]
    assert api.get(f"/jobs/{job}[3]")["why"]["reasons"][0]["code"] == "array-limit"
    (failed,) = api.get("/jobs", state="failed")["jobs"]
    assert (failed["states"], failed["partial"], failed["end_ms"]) == ({"failed": 1}, True, None)
    api.get(f"/jobs/{job}[2]", status=404)
    api.signal(99, "KILL", 404)
    api.signal(job, "NOPE", 400)


def test_paging_and_searching(cluster, api):
    running = cluster.hold_slots("-q", "short", "-m", "host2", "-J", "first[1-2]")
    done = cluster.submit("-K", "-P", "Chips", "true")
    names = ["wide[1-900]" if job == 1000 else f"sim{job}" for job in range(3, 1500)]
    (cluster.work / "pack").write_text("".join(f"-H -J {name} true\n" for name in names))
    cluster.run("bsub", "-pack", "pack")
    cluster.run("bkill", *[f"1000[{index}]" for index in range(1, 900, 2)])
    for history, limit in [("recent", 1000), ("all", 512), ("recent", 499), ("all", 500)]:
        assert api.ids(history=history, limit=limit) == list(range(1499, 0, -1))
    page = api.get("/jobs", before=1001, limit=1)
    assert (page["jobs"][0]["states"], page["next"]) == ({"held": 450, "failed": 450}, 1000)
    assert api.get("/jobs", before=2) == api.get("/jobs", before=2, limit=1)
    assert api.ids(search="SIM14 9") == [1499, 1498, 1497, 1496, 1495, 1494, 1493, 1492, 1491, 1490,
                                         1489, 1479, 1469, 1459, 1449, 1439, 1429, 1419, 1409, 149]
    assert api.ids(search="chips") == api.ids(state="done") == [done]
    assert api.ids(search="1000") == [1000]
    assert api.ids(state="running") == api.ids(host="host2", state="running,held") == [running]
    assert api.ids(queue="short", user=api.get("/me")["user"]) == [running]
    assert api.ids(user="nobody") == []
    assert "No such queue" in api.get("/jobs", queue="nope", status=404)


def test_a_repeated_key_submits_once(cluster, api):
    def submit(key):
        return api.submit(command="true", held=True, headers={"Idempotency-Key": key})["id"]

    assert [submit("a"), submit("b"), submit("a")] == [1, 2, 1]
    cluster.crash_and_restart()
    assert [submit("b"), submit("c")] == [2, 3]
    assert api.submit(command="other", held=True, headers={"Idempotency-Key": "a"})["id"] == 4


def test_events(cluster, api):
    stream = api.events()
    assert next(stream)[0] == "hello"
    job = cluster.submit("-K", "true")
    events = list(itertools.islice(stream, 4))
    assert [(data["job"], data["kind"], data["state"]) for _, _, data in events] == [
        (job, "submitted", "pending"), (job, "dispatched", "running"), (job, "started", "running"),
        (job, "finished", "done")]
    again = api.events({"Last-Event-ID": events[1][1]})
    assert list(itertools.islice(again, 3))[1:] == events[2:]
    cluster.crash_and_restart()
    assert next(stream)[0] == "gap"
    cluster.run("sluice", "token", "--revoke", api.headers["Authorization"].split()[1])
    assert list(stream) == []


def test_an_event_that_changes_no_state_gives_the_present_one(cluster, api):
    job = cluster.submit("-H", "true")
    stream = api.events()
    assert next(stream)[0] == "hello"
    cluster.run("bmod", "-J", "renamed", job)
    data = next(stream)[2]
    assert (data["kind"], data["state"]) == ("modified", "held")
    last = api.get(f"/jobs/{job}")["history"][-1]
    assert (last["kind"], last["state"]) == ("modified", "held")


def test_bad_requests_get_a_clear_4xx(cluster, api):
    for fields, status, words in [
            ({}, 400, "either"), ({"command": "a", "script": "b"}, 400, "either"),
            ({"command": "a", "qeueu": "b"}, 400, 'no field "qeueu"'),
            ({"command": "a", "slots": "2"}, 400, "whole number"),
            ({"command": "a", "directory": "here"}, 400, "slash"),
            ({"command": "a", "environment": {"A=B": "c"}}, 400, "environment"),
            ({"command": "a\0b"}, 400, "JSON"), ({"command": " "}, 422, "No command"),
            ({"command": "a", "requirement": "rusage["}, 422, "requirement"),
            ({"command": "a", "queue": "nope"}, 422, "No such queue")]:
        assert words in api.submit(status, **fields)
    as_json = {"Content-Type": "application/json"}
    for status, method, path, *rest in [
            (400, "POST", "/api/v1/jobs", "[" * 100000, as_json),
            (400, "POST", "/api/v1/jobs", b'{"command": "\xff"}', as_json),
            (400, "POST", "/api/v1/jobs", "", as_json), (415, "POST", "/api/v1/jobs", "a=b"),
            (400, "GET", "/api/v1/jobs?limit=1001"), (400, "GET", "/api/v1/jobs?limit=1&limit=2"),
            (400, "GET", "/api/v1/jobs?stat=done"), (400, "GET", "/api/v1/jobs?state=%ff"),
            (400, "GET", "/api/v1/jobs?search=" + "a" * 257), (400, "GET", "/api/v1/jobs?user"),
            (400, "GET", "/api/v1/jobs/1x"), (400, "GET", "/api/v1/jobs/1%00"),
            (400, "GET", "/api/v1/jobs/" + "9" * 30), (400, "GET", "/api/v1/usage?period=year"),
            (404, "GET", "/api/v2/jobs"), (404, "GET", "/../../etc/passwd"),
            (405, "DELETE", "/api/v1/jobs/1"), (405, "PUT", "/metrics")]:
        response = api.raw(method, path, *rest)
        assert (response.status, list(json.load(response))) == (status, ["error"]), path
    assert api.ids() == []


def test_what_is_too_large_or_no_http_is_refused_and_hung_up_on(api):
    chunked = b"POST /x HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
    smuggled = b"GET /healthz HTTP/1.1\r\n\r\n"
    for request, statuses in [
            (b"POST /api/v1/jobs HTTP/1.1\r\nContent-Length: 1048577\r\n\r\n", [413]),
            (chunked + b"1" * (2**20 + 2**16 + 1), [413]),
            (b"GET / HTTP/1.1\r\nX: " + b"a" * 17000 + b"\r\n\r\n", [400, 413]),
            (b"HEAD /x HTTP/1.1\r\nContent-Length: 25\r\n\r\n" + smuggled, [404]),
            (b"\x16\x03\x01 nonsense\r\n\r\n", [400])]:
        with socket.create_connection(api.address.split(":"), PATIENCE_S) as peer:
            peer.sendall(request)
            answer = peer.recv(4096)
            assert int(answer.split()[1]) in statuses and b"200 OK" not in answer
            with suppress(ConnectionResetError):
                assert b"200 OK" not in peer.makefile("rb").read()
