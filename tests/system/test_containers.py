"""What each runtime is told, with stand-ins for them. tests/containers has a real one."""

import json
import os
import pwd
import signal
import sys
from pathlib import Path

import pytest

from conducting import (APPLICATIONS, PARAMS, QUEUES, application, in_each, outcome, output,
                        placed)
from harness import as_user, process_state, queue, wait_for

CHOSEN = "docker[image($LSB_CONTAINER_IMAGE)]"
HOSTILE = "x' --privileged -v /:/host $(touch made)\n\"y"


def install(cluster, name):
    """Puts a stand-in on the daemons' PATH. Returns a function that gives its calls so far."""
    folder = cluster.folder / "runtime"
    folder.mkdir()
    source = (Path(__file__).parent / "fixtures/runtime.py").read_text()
    (folder / name).write_text(f"#!{sys.executable} -IS\n{source}")
    (folder / "calls").touch()
    for path in [folder, *folder.iterdir()]:
        path.chmod(0o777)
    cluster.env["PATH"] = f"{folder}:{cluster.env['PATH']}"

    def calls(command):
        every = map(json.loads, (folder / "calls").read_text().splitlines())
        return [call for call in every if call["words"][0] == command]

    return calls


def values(words, option):
    return [value for before, value in zip(words, words[1:]) if before == option]


@in_each("CONTAINER")
def test_podman_gets_the_jobs_folders_and_only_its_gpus(cluster, file):
    calls = install(cluster, "podman")
    cluster.up(placed(file, CONTAINER="podman[image(picture) options(--label 'a b')]"),
               words=["--gpus", 3])
    assert output(cluster, "-gpu", "num=2", "echo $CUDA_VISIBLE_DEVICES") == "0,1\n"
    assert len(calls("run")) == 2
    words = calls("run")[1]["words"]
    # Podman 4.3.1 refuses --cgroups=disabled with the host's process numbers.
    assert {"--cgroups=disabled", "--init"} <= set(words) and "--pid=host" not in words
    assert words[-5:-1] == ["--label", "a b", "picture", "/bin/sh"]
    assert {f"{path}:{path}" for path in (cluster.work, cluster.home)} <= set(
        values(words, "--volume"))
    assert len([word for word in words if word.startswith("--device=nvidia.com/gpu=")]) == 2


def test_an_applications_container_outranks_its_queues(cluster):
    calls = install(cluster, "enroot")
    cluster.up({QUEUES: queue("q", CONTAINER=CHOSEN),
                APPLICATIONS: application("a", CONTAINER="enroot[image(picture)]")})
    assert output(cluster, "-q", "q", "-app", "a", "echo $MINE $NVIDIA_VISIBLE_DEVICES $PWD",
                  env={"MINE": "secret", "NVIDIA_VISIBLE_DEVICES": "all"}) == (
        f"secret void {cluster.work}\n")
    words = calls("start")[1]["words"]
    assert "MINE" in values(words, "--env") and "secret" not in " ".join(words)


def test_no_text_of_a_users_reaches_dockers_client_but_the_image(cluster):
    calls = install(cluster, "docker")
    cluster.up(placed(QUEUES, CONTAINER=CHOSEN))
    folder = cluster.work / "a,source=b:c"
    folder.mkdir()
    (cluster.work / "in").write_text("input\n")
    state, report = outcome(
        cluster, "-cwd", folder, "-outdir", cluster.work, "-i", cluster.work / "in", "-M", "500MB",
        "-C", 0, 'cat; pwd; printf "%s\\n" "$ODD"; exit 125',
        env={"LSB_CONTAINER_IMAGE": "site/picture:1", "ODD": HOSTILE, "DOCKER_CONFIG": "mine"})
    assert state == "EXIT" and "exit code 125" in report
    assert report.endswith(f"input\n{folder}\n{HOSTILE}\n") and not list(folder.iterdir())
    words = calls("run")[1]["words"]
    assert words[-3:-1] == ["--", "site/picture:1"]
    assert {"--init", "--security-opt=no-new-privileges", "--cap-drop=ALL", "--ulimit=core=0",
            f"--memory={500 << 20}"} <= set(words)
    assert str(cluster.work) not in " ".join(words) and "privileged" not in " ".join(words)
    assert all(set(call["env"]) <= {"PATH", "HOME", "LC_CTYPE"} for call in calls("run"))
    assert not list(cluster.home.glob("spool/*/*.containers"))


def test_a_bad_image_is_refused_at_submission_and_on_the_host(cluster):
    calls = install(cluster, "docker")
    cluster.up({QUEUES: queue("plain") + queue("q", CONTAINER=CHOSEN, LOCAL_MAX_PREEXEC_RETRY=1)})
    for image, why in [("", "must name its image"), ("--privileged", 'begin with "-"'),
                       ("/etc", 'begin with "/"'), ("a -v /:/b", "letters, digits"),
                       ("a" * 513, "1 to 512")]:
        assert why in cluster.refusal("-q", "q", env={"LSB_CONTAINER_IMAGE": image})
    job = cluster.submit("-q", "plain", "-H", "true", env={"LSB_CONTAINER_IMAGE": "--privileged"})
    cluster.run("bswitch", "q", job)
    cluster.run("bresume", job)
    wait_for(lambda: "container" in cluster.why(job).get("held", ""), "the job to be held")
    assert not calls("run")


@in_each("EXEC_DRIVER")
def test_dockers_client_is_the_drivers_user_and_the_job_its_owner(site, file):
    calls = install(site, "docker")
    site.up(placed(file, CONTAINER="docker[image(${LSB_CONTAINER_IMAGE:-idle})]",
                   EXEC_DRIVER="context[user(daemon)]"))
    assert site.finish(site.submit("-o", "out", "true", **as_user("nobody"))) == "DONE"
    owner = pwd.getpwnam("nobody")
    assert {call["uid"] for call in calls("run") + calls("rm")} == {pwd.getpwnam("daemon").pw_uid}
    assert f"--user={owner.pw_uid}:{owner.pw_gid}" in calls("run")[1]["words"]
    assert (site.work / "out").stat().st_uid == owner.pw_uid


def test_a_starter_is_the_clients_user_too(cluster):
    install(cluster, "docker")
    cluster.up(placed(QUEUES, CONTAINER="docker[image(idle) starter(ghost)]",
                      LOCAL_MAX_PREEXEC_RETRY=1))
    job = cluster.submit("true")
    cluster.wait_states({job: "PSUSP"})
    assert "hasnouserghost" in "".join(cluster.out("bhist", "-l", job).split())


def test_signals_and_clean_up_go_through_docker(cluster):
    calls = install(cluster, "docker")
    cluster.up(placed(QUEUES, CONTAINER="docker[image(picture)]"))
    job = cluster.submit("trap 'echo > heard' USR1; echo $$ > pid;"
                         "while :; do sleep 3600 & wait; done")
    shell = int(cluster.wait_file("pid"))
    name = Path(calls("run")[1]["words"][-1]).name
    cluster.run("bkill", "-s", "USR1", job)
    cluster.wait_file("heard")
    assert calls("kill")[0]["words"] == ["kill", f"--signal={signal.SIGUSR1:d}", name]
    for command, told in [("bstop", "pause"), ("bresume", "unpause")]:
        cluster.run(command, job)
        wait_for(lambda: calls(told) and (process_state(shell) == "T") == (told == "pause"), told)
    cluster.run("bkill", job)
    assert cluster.finish(job) == "EXIT" and not process_state(shell)
    assert calls("rm")[-1]["words"] == ["rm", "--force", name]


def test_a_killed_supervisors_container_is_removed(cluster):
    calls = install(cluster, "docker")
    cluster.up(placed(QUEUES, CONTAINER="docker[image(picture)]"))
    cluster.submit("echo $(cut -d' ' -f4 /proc/$PPID/stat) > supervisor; exec sleep 3600")
    os.kill(int(cluster.wait_file("supervisor")), signal.SIGKILL)
    name = Path(calls("run")[1]["words"][-1]).name
    wait_for(lambda: name in calls("rm")[-1]["words"], "the container to be removed")


def test_a_container_that_cannot_start_keeps_its_job_and_spares_the_host(cluster):
    install(cluster, "docker")
    cluster.up(placed(QUEUES, CONTAINER=CHOSEN, LOCAL_MAX_PREEXEC_RETRY=2,
                      LOCAL_MAX_PREEXEC_RETRY_ACTION="EXIT"), slots=1)
    job = cluster.submit("true", env={"LSB_CONTAINER_IMAGE": "absent"})
    wait_for(lambda: "container" in cluster.why(job) or "held" in cluster.why(job), "a failure")
    cluster.wait_states({job: "PSUSP"})
    assert "its container did not start" in cluster.why(job)["held"]
    assert "container could not be started" in cluster.out("bjobs", "-p", job)
    assert "nosuchimage:absent" in "".join(cluster.out("bhist", "-l", job).split())
    assert output(cluster, "echo fine", env={"LSB_CONTAINER_IMAGE": "picture"}) == "fine\n"


@in_each("DOCKER_IMAGE_AFFINITY", (QUEUES, APPLICATIONS, PARAMS))
def test_a_job_prefers_the_host_that_has_its_image(cluster, file):
    def host_of(image, *words):
        job = cluster.submit(*words, "true", env={"LSB_CONTAINER_IMAGE": image})
        assert cluster.finish(job) == "DONE"
        return cluster.field(job, "exec_host")

    install(cluster, "docker")
    cluster.up(placed(file, {"CONTAINER": CHOSEN}, DOCKER_IMAGE_AFFINITY="Y"), hosts=2)
    assert [host_of("one", "-m", "host2"), host_of("other", "-m", "host1")] == ["host2", "host1"]
    assert [host_of("one", "-R", "order[slots]"), host_of("other")] == ["host2", "host1"]
    assert host_of("one", "-m", "host1+1 host2") == "host1"


def test_tasks_on_other_hosts_get_containers(cluster):
    calls = install(cluster, "podman")
    cluster.up(placed(QUEUES, CONTAINER="podman[image(picture)]"), hosts=2, slots=1)
    command = f"PATH=/bin {cluster.programs}/blaunch -no-shell echo task"
    assert output(cluster, "-n", 2, command) == "task\ntask\n"
    assert [call["words"][-3:] for call in calls("run")].count(["picture", "echo", "task"]) == 2


@pytest.mark.parametrize("key, value, finding", [
    ("CONTAINER", "shifter[image(a)]", 'but found "shifter"'),
    ("CONTAINER", "docker[options(--rm)]", "image() is missing"),
    ("CONTAINER", "docker[image(a)", "lacks its ]"),
    ("CONTAINER", "docker[image(-a)]", 'cannot begin with "-"'),
    ("CONTAINER", "docker[image(a) options(-itu 0)]", "-itu is not allowed"),
    ("CONTAINER", "docker[image(a) options(--user=0)]", "--user=0 is not allowed"),
    ("CONTAINER", "docker[image(a) options(-v $HOME:/h)]", "cannot be expanded"),
    ("CONTAINER", "docker[image(a) options(@/script)]", "cannot be expanded"),
    ("EXEC_DRIVER", "context[group(a)]", "expected user(name)"),
    ("EXEC_DRIVER", "context[user(a)] starter[/s] monitor[/m]", "unsupported: starter, monitor"),
])
def test_mistakes_are_named(cluster, key, value, finding):
    cluster.configure({QUEUES: queue("q", **{key: value})})
    result = cluster.run("sluice", "check", cluster.config, code=None)
    assert finding in result.stdout + result.stderr
    assert bool(result.returncode) == ("unsupported" not in finding)
