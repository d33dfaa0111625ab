"""What each runtime is told, with stand-ins for them. tests/containers has a real one."""

import json
import os
import pwd
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from conducting import APPLICATIONS, PARAMS, QUEUES, application, in_each, outcome, output, placed
from harness import as_user, parent_of, process_state, program, queue, wait_for, wait_gone
from torque import attributes, qsub

CHOSEN = "docker[image($LSB_CONTAINER_IMAGE)]"
HOSTILE = "x' --privileged -v /:/host $(touch made)\n\"y"
LISTENER = "trap 'echo > heard' USR1; echo $$ > pid; while :; do sleep 3600 & wait; done"
DOCKER_PATIENCE_S = 20


def install(cluster, name):
    """Puts a stand-in on the daemons' PATH. Returns a function that gives its calls so far."""
    folder = cluster.folder / "runtime"
    folder.mkdir()
    fixture = "docker.py" if name == "docker" else "runtime.py"
    source = (Path(__file__).parent / "fixtures" / fixture).read_text()
    (folder / name).write_text(f"#!{sys.executable} -IS\n{source}")
    (folder / "calls").touch()
    for path in [folder, *folder.iterdir()]:
        path.chmod(0o777)
    cluster.env["PATH"] = f"{folder}:{cluster.env['PATH']}"

    def calls(command):
        every = map(json.loads, (folder / "calls").read_text().splitlines())
        return [call for call in every if call["words"][0] == command]

    return calls


@pytest.fixture
def docker(cluster):
    """As install(), with an engine. Name it after `site`, which sets the PATH."""
    calls = install(cluster, "docker")
    folder = cluster.folder / "runtime"
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(str(folder / "engine"))
        listener.listen()
        (folder / "engine").chmod(0o777)
        engine = subprocess.Popen([folder / "docker", "engine", str(listener.fileno())],
                                  pass_fds=[listener.fileno()])
    yield calls
    for path in folder.glob("hang-*"):
        path.unlink()
    engine.kill()
    engine.wait()


def hang(cluster, *commands):
    for command in commands:
        (cluster.folder / f"runtime/hang-{command}").touch()


def history(cluster, job):
    """Without blanks, since its lines are wrapped anywhere."""
    return "".join(cluster.out("bhist", "-l", job).split())


def details(cluster, job):
    return "".join(cluster.out("bjobs", "-l", job).split())


def status_of(pid, key):
    return re.search(rf"^{key}:\s+(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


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


def test_enroot_is_kept_from_altering_paths_and_values(cluster):
    calls = install(cluster, "enroot")
    cluster.up(placed(QUEUES, CONTAINER="enroot[image(picture)]"))
    folder = cluster.work / "a b"
    folder.mkdir()
    assert output(cluster, "-cwd", folder, "-outdir", cluster.work, "-oo", cluster.work / "%J.out",
                  'pwd; echo "$LINES_OF" "$QUOTED"',
                  env={"LINES_OF": HOSTILE, "QUOTED": "'a'"}) == f"{folder}\n{HOSTILE} 'a'\n"
    written = f"{cluster.work}/a\\040b"
    assert f"{written}:{written}:none:x-create=dir,rbind" in values(
        calls("start")[1]["words"], "--mount")


def test_no_text_of_a_users_reaches_dockers_client_but_the_image(cluster, docker):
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
    words = docker("run")[1]["words"]
    assert words[-3:-1] == ["--", "site/picture:1"]
    assert {"--init", "--security-opt=no-new-privileges", "--cap-drop=ALL", "--ulimit=core=0",
            f"--memory={500 << 20}"} <= set(words)
    assert str(cluster.work) not in " ".join(words) and "privileged" not in " ".join(words)
    assert all(set(call["env"]) <= {"PATH", "HOME", "LC_CTYPE"} for call in docker("run"))
    assert not list(cluster.home.glob("spool/*/*.containers"))
    assert [call["words"][-1] for call in docker("rm")] == [
        Path(call["words"][-1]).name for call in docker("run")]


def test_a_bad_image_is_refused_at_submission_and_on_the_host(cluster, docker):
    cluster.up({QUEUES: queue("plain") + queue("q", CONTAINER=CHOSEN, LOCAL_MAX_PREEXEC_RETRY=1)})
    for image, why in [("", "must name its image"), ("--privileged", 'begin with "-"'),
                       ("/etc", 'begin with "/"'), ("a -v /:/b", "letters, digits"),
                       ("a" * 513, "1 to 512")]:
        assert why in cluster.refusal("-q", "q", env={"LSB_CONTAINER_IMAGE": image})
    job = cluster.submit("-q", "plain", "-H", "true", env={"LSB_CONTAINER_IMAGE": "--privileged"})
    cluster.run("bswitch", "q", job)
    cluster.run("bresume", job)
    cluster.wait_reason(job, "held", "container")
    assert not docker("run")


@in_each("EXEC_DRIVER")
def test_dockers_client_is_the_drivers_user_and_the_job_its_owner(site, docker, file):
    site.up(placed(file, CONTAINER="docker[image(${LSB_CONTAINER_IMAGE:-picture})]",
                   EXEC_DRIVER="context[user(daemon)]"))
    assert site.finish(site.submit("-o", "out", "true", **as_user("nobody"))) == "DONE"
    owner = pwd.getpwnam("nobody")
    assert {call["uid"] for call in docker("run") + docker("rm")} == {pwd.getpwnam("daemon").pw_uid}
    assert f"--user={owner.pw_uid}:{owner.pw_gid}" in docker("run")[1]["words"]
    assert (site.work / "out").stat().st_uid == owner.pw_uid


def test_a_starter_is_the_clients_user_too(cluster, docker):
    cluster.up(placed(QUEUES, CONTAINER="docker[image(picture) starter(ghost)]",
                      LOCAL_MAX_PREEXEC_RETRY=1))
    job = cluster.submit("true")
    cluster.wait_states({job: "PSUSP"})
    assert "hasnouserghost" in history(cluster, job)


def stop_resume_signal_and_kill(cluster, job):
    shell = int(cluster.wait_file("pid"))
    cluster.run("bstop", job)
    wait_for(lambda: process_state(shell) == "T", "the job to stop")
    cluster.run("bresume", job)
    wait_for(lambda: process_state(shell) != "T", "the job to go on")
    cluster.run("bkill", "-s", "USR1", job)
    cluster.wait_file("heard")
    cluster.run("bkill", "-s", "KILL", job)
    assert cluster.finish(job) == "EXIT"
    wait_gone(shell)


def test_a_hung_docker_keeps_no_job_from_being_signalled_or_started(cluster, docker):
    cluster.up({QUEUES: queue("plain") + queue("q", CONTAINER="docker[image(picture)]")})
    job = cluster.submit("-q", "q", LISTENER)
    cluster.wait_file("pid")
    hang(cluster, "inspect", "kill", "pause", "unpause", "rm")
    stop_resume_signal_and_kill(cluster, job)
    assert "Dockerhasnotconfirmed" in details(cluster, job)
    wait_for(lambda: len(docker("rm")) == 3, "the node to try the removal again")
    assert output(cluster, "-q", "plain", "echo fine") == "fine\n"
    assert list(cluster.home.glob("spool/*/*.containers"))
    (cluster.folder / "runtime/hang-rm").unlink()
    wait_for(lambda: not list(cluster.home.glob("spool/*/*.containers")), "the removal")


def test_a_container_that_the_host_does_not_show_is_reached_through_docker(cluster, docker):
    cluster.up(placed(QUEUES, {"NICE": 5}, CONTAINER="docker[image(hidden)]"))
    job = cluster.submit(LISTENER)
    stop_resume_signal_and_kill(cluster, job)
    name = Path(docker("run")[1]["words"][-1]).name
    assert docker("pause")[0]["words"] == ["pause", name]
    assert ["kill", f"--signal={signal.SIGUSR1:d}", name] in [
        call["words"] for call in docker("kill")]
    assert "itsuseisnotmeasured" in details(cluster, job)
    assert "NICEcouldnotbeapplied" in details(cluster, job)


def test_a_signal_waits_for_a_container_that_is_being_made(cluster, docker):
    cluster.up(placed(QUEUES, CONTAINER="docker[image(picture)]"))
    gate = cluster.folder / "runtime/hang-run"
    job = cluster.submit("-E", f"touch {gate}", "touch ran")
    wait_for(lambda: len(docker("run")) == 2, "the job's own container to be asked for")
    keeper = docker("run")[1]["parent"]
    cluster.run("bkill", "-s", "HUP", job)
    wait_for(lambda: int(status_of(keeper, "ShdPnd"), 16) >> (signal.SIGHUP - 1) & 1, "the signal")
    gate.unlink()
    assert cluster.finish(job) == "EXIT" and cluster.field(job, "exit_code") == "129"
    assert not (cluster.work / "ran").exists()


def test_a_containers_use_is_the_jobs(cluster, docker):
    cluster.up(placed(QUEUES, {"NICE": 5}, CONTAINER="docker[image(picture)]"))
    burn = "held = b'x' * (150 << 20)\nwhile True: pass"
    job = qsub(cluster, "-l", "cput=2", "-d", cluster.work, "-S", "/bin/sh",
               script=f'nice > nice; exec {sys.executable} -c "{burn}"')
    assert cluster.finish(job) == "EXIT" and "TERM_CPULIMIT" in details(cluster, job)
    assert cluster.wait_file("nice") == "5\n"
    assert int(attributes(cluster, job)["resources_used.mem"].removesuffix("kb")) >= 150 << 10


def test_a_limit_that_docker_keeps_is_not_raised_in_silence(cluster, docker):
    cluster.up(placed(QUEUES, CONTAINER="docker[image(picture)]"))
    job = cluster.submit("-M", "500MB", LISTENER)
    cluster.wait_file("pid")
    cluster.run("bmod", "-M", "600MB", job)
    wait_for(lambda: "cannotberaised" in details(cluster, job), "the note")


@pytest.mark.parametrize("image, command", [
    ("greedy", "kill -KILL $$"),
    ("picture", "(head -c 200000000 /dev/zero; sleep 3600) | tail; sleep 3600"),
])
def test_a_container_that_runs_out_of_memory_says_so(cluster, docker, image, command):
    cluster.up(placed(QUEUES, CONTAINER=f"docker[image({image}) options(--rm)]"))
    state, report = outcome(cluster, "-M", "100MB", command)
    assert state == "EXIT" and "TERM_MEMLIMIT" in report
    assert docker("run")[1]["words"][-5:-3] == ["--rm", "--rm=false"]


def test_a_killed_supervisors_container_is_ended_and_holds_up_no_other_job(cluster, docker):
    cluster.up({QUEUES: queue("plain") + queue("q", CONTAINER="docker[image(picture)]")})
    cluster.submit("-q", "q", LISTENER)
    shell = int(cluster.wait_file("pid"))
    hang(cluster, "rm")
    call = docker("run")[1]
    os.kill(parent_of(call["parent"]), signal.SIGKILL)
    wait_gone(shell)
    name = Path(call["words"][-1]).name
    wait_for(lambda: name in docker("rm")[-1]["words"], "the container to be removed")
    job = cluster.submit("-q", "plain", "true")
    wait_for(lambda: cluster.states(job) == ["DONE"], "another job", DOCKER_PATIENCE_S / 2)


def test_a_container_that_cannot_start_keeps_its_job_and_spares_the_host(cluster, docker):
    cluster.up(placed(QUEUES, CONTAINER=CHOSEN, LOCAL_MAX_PREEXEC_RETRY=2,
                      LOCAL_MAX_PREEXEC_RETRY_ACTION="EXIT"), slots=1)
    job = cluster.submit("true", env={"LSB_CONTAINER_IMAGE": "absent"})
    wait_for(lambda: "container" in cluster.why(job) or "held" in cluster.why(job), "a failure")
    cluster.wait_states({job: "PSUSP"})
    assert "its container did not start" in cluster.why(job)["held"]
    assert "container could not be started" in cluster.out("bjobs", "-p", job)
    assert "nosuchimage:absent" in history(cluster, job)
    assert output(cluster, "echo fine", env={"LSB_CONTAINER_IMAGE": "picture"}) == "fine\n"


@in_each("DOCKER_IMAGE_AFFINITY", (QUEUES, APPLICATIONS, PARAMS))
def test_a_job_prefers_the_host_that_has_its_image(cluster, docker, file):
    def host_of(image, *words):
        job = cluster.submit(*words, "true", env={"LSB_CONTAINER_IMAGE": image})
        assert cluster.finish(job) == "DONE"
        return cluster.field(job, "exec_host")

    cluster.up(placed(file, {"CONTAINER": CHOSEN}, DOCKER_IMAGE_AFFINITY="Y"), hosts=2)
    assert [host_of("one", "-m", "host2"), host_of("other", "-m", "host1")] == ["host2", "host1"]
    assert [host_of("one", "-R", "order[slots]"), host_of("other")] == ["host2", "host1"]
    assert host_of("one", "-m", "host1+1 host2") == "host1"


def test_a_task_in_docker_is_signalled_and_gives_its_exit_code(cluster, docker):
    cluster.up(placed(QUEUES, CONTAINER="docker[image(picture)]"), hosts=2, slots=1)
    program(cluster.work / "task", "trap 'exit 7' USR1; echo > ready; sleep 3600 & wait")
    job = cluster.submit("-n", 2, "-m", "host1! host2",
                         f"trap : USR1; {cluster.programs}/blaunch -no-shell host2 ./task")
    cluster.wait_file("ready")
    cluster.run("bkill", "-s", "USR1", job)
    assert cluster.finish(job) == "EXIT" and cluster.field(job, "exit_code") == "7"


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
