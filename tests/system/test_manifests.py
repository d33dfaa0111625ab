"""`sluice submit`: the manifests of training jobs, on hosts."""

import json
import re

import pytest

import open_mpi
from harness import PROJECT, queue, shared, wait_gone

EXAMPLE = (PROJECT / "examples/training/all-reduce.yaml").read_text()
WAIT_FOR = "until [ -s {} ]; do sleep 0.02; done".format


def manifest(kind, **spec):
    return {"apiVersion": "batch.tensorstack.dev/v1beta1", "kind": kind,
            "metadata": {"name": "train"}, "spec": spec}


def crew(name, script, replicas=1, requests=None, container=None, pod=None, **more):
    main = {"name": "main", "command": ["sh", "-c", script],
            "resources": {"requests": requests or {}}, **(container or {})}
    return {"type": name, "replicas": replicas, **more,
            "template": {"spec": {"containers": [main], **(pod or {})}}}


def generic(*crews, **spec):
    return manifest("GenericJob", replicaSpecs=crews, **spec)


def submit(cluster, job, *words, **options):
    result = cluster.run("sluice", "submit", *words, "-", input=json.dumps(job), **options)
    return int(re.match(r"Job <(\d+)> is submitted", result.stdout)[1])


def outcome(cluster, job, **options):
    """Its state, the sorted lines of its output, and those of its errors."""
    number = submit(cluster, job, "-o", "/dev/null", "-eo", "err", **options)
    state = cluster.finish(number)
    seen = cluster.work / "seen"
    lines = sorted(seen.read_text().splitlines()) if seen.exists() else []
    seen.unlink(missing_ok=True)
    return state, lines, (cluster.work / "err").read_text().splitlines()


def test_a_success_rule_ends_the_job_and_stops_the_other_replicas(cluster):
    cluster.up(hosts=2, slots=2)
    job = generic(
        crew("ps", "trap 'echo stopped >> seen; exit' TERM; echo > up; sleep 3600 & wait"),
        crew("stubborn", "trap '' TERM; echo $$$$ > pid; exec sleep 3600",
             pod={"terminationGracePeriodSeconds": 0}),
        crew("worker", f"{WAIT_FOR('up')}; {WAIT_FOR('pid')}; "
                       "echo $(type) $(rank) $(replicas[worker]) $(service.ps[0].host) >> seen", 2),
        successRules=[{"worker": [0, 1]}], service={})

    assert outcome(cluster, job) == (
        "DONE", ["stopped", "worker 0 2 127.0.0.1", "worker 1 2 127.0.0.1"],
        ["sluice: train has succeeded: train-worker-0, train-worker-1 succeeded"])
    wait_gone(int(cluster.wait_file("pid")))


def test_a_replica_is_restarted_up_to_its_limit_and_leaves_nothing_behind(cluster):
    cluster.up()
    failing = crew("worker", "echo run >> seen; sleep 3600 & exit 7",
                   restartPolicy={"policy": "OnFailure", "limit": 1})

    assert outcome(cluster, generic(failing, failureRules=[{"worker": [0]}])) == (
        "EXIT", ["run", "run"],
        ["sluice: train-worker-0 exited with 7, and is restarted",
         "sluice: train-worker-0 exited with 7, and is not restarted",
         "sluice: train has failed: train-worker-0 failed"])


def test_training_jobs_keep_to_their_backoff_limit_and_deadline(cluster):
    cluster.up()

    def training(script, **policy):
        return outcome(cluster, manifest(
            "PyTorchTrainingJob", runPolicy=policy,
            replicaSpecs=[crew("node", script, restartPolicy="ExitCode")]))

    assert training("echo run >> seen; kill -9 $$$$", backoffLimit=1)[:2] == ("EXIT", ["run"] * 2)
    assert training("echo run >> seen; exit 1", backoffLimit=1)[:2] == ("EXIT", ["run"])
    assert training("sleep 3600", activeDeadlineSeconds=1) == (
        "EXIT", [], ["sluice: train has failed: The job has passed its activeDeadlineSeconds of 1"])


def test_variables_expand_as_on_kubernetes_and_text_stays_text(cluster):
    cluster.up()
    (cluster.work / "sub").mkdir()
    odd = "`touch x`; '$HOME\" \\ é\nEND\n#BSUB -q none"
    container = {
        "workingDir": "sub",
        "command": ["sh", "-c", 'printf "%s|" "$B" "$OWN" "$@" > words', "sh"],
        "args": ["$(B)", "$$(A)", "$$$(A)", "$(OWN)", "$(A", "", odd],
        "env": [{"name": "A", "value": 1}, {"name": "B", "value": "$(A)$(C)"},
                {"name": "C", "value": "late"}]}

    assert outcome(cluster, generic(crew("one", "", container=container)),
                   env={"OWN": "mine"})[0] == "DONE"
    assert (cluster.work / "sub/words").read_text().split("|")[:-1] == [
        "1$(C)", "mine", "1$(C)", "$(A)", "$1", "$(OWN)", "$(A", "", odd]


def test_a_replica_that_cannot_start_says_why(cluster):
    cluster.up()
    for container, why in [({"command": ["absent"]}, "cannot run absent"),
                           ({"workingDir": "/absent"}, "cannot enter /absent")]:
        state, _, errors = outcome(cluster, generic(crew("one", "true", container=container)))
        assert (state, errors[0]) == (
            "EXIT", f"sluice: train-one-0: {why}: No such file or directory")


def test_each_replica_is_whole_on_a_host_that_has_its_memory_and_its_own_gpus(cluster):
    cluster.listen(slots=0)
    for name, size in [("big", ["--mem", "64G"]), ("gpu", ["--mem", "4G", "--gpus", 4])]:
        cluster.machine(name).run(*cluster.invite(name, "--admin"), "--slots", 6, *size)
    script = "echo $(type) ${SLUICE_HOME##*-} $CUDA_VISIBLE_DEVICES >> seen"

    state, lines, _ = outcome(cluster, generic(
        crew("odd", script, 2, {"cpu": "1500m", "nvidia.com/gpu": 1}),
        crew("even", script, 1, {"cpu": 1, "nvidia.com/gpu": 2}),
        crew("large", script, 2, {"cpu": 2, "memory": "20Gi"}),
        crew("pinned", script, pod={"nodeSelector": {"kubernetes.io/hostname": "gpu"}})))

    assert (state, lines) == ("DONE", [
        "even gpu 0,1", "large big", "large big", "odd gpu 2", "odd gpu 3", "pinned gpu"])


def test_the_gang_waits_as_a_whole_under_its_name_in_its_queue(cluster):
    cluster.up({"lsb.queues": queue("usual") + queue("ml"),
                "lsb.params": "Begin Parameters\nDEFAULT_QUEUE = usual\nEnd Parameters\n"},
               hosts=2, slots=3)
    holders = [cluster.hold_slots("-n", slots, "-m", host)
               for slots, host in [(2, "host1"), (1, "host2")]]
    cluster.wait_states(dict.fromkeys(holders, "RUN"))
    script = "echo $RANK $WORLD_SIZE $MASTER_ADDR:$MASTER_PORT >> seen-$LSB_JOBID; sleep 3600"

    def training(name, *crews):
        return submit(cluster, manifest("PyTorchTrainingJob", replicaSpecs=crews,
                                        scheduler={"t9kScheduler": {"queue": name}}))

    gang = training("ml", crew("master", script), crew("worker", script, 1, {"cpu": 3}))
    small = training("default", crew("master", script))
    other_port = cluster.wait_file(f"seen-{small}").split(":")[1].strip()
    assert cluster.records("stat job_name queue", gang, small) == [
        {"STAT": "PEND", "JOB_NAME": "train", "QUEUE": "ml"},
        {"STAT": "RUN", "JOB_NAME": "train", "QUEUE": "usual"}]

    cluster.run("bkill", *holders)
    cluster.wait_file(f"seen-{gang}", "0 2 ")
    first, second = sorted(cluster.wait_file(f"seen-{gang}", "1 2 ").splitlines())
    port = first.split(":")[1]
    assert (first, second) == (f"0 2 127.0.0.1:{port}", f"1 2 127.0.0.1:{port}")
    assert "23456" not in (port, other_port)

    cluster.run("bkill", gang)
    assert cluster.finish(gang) == "EXIT"
    assert len(cluster.wait_file(f"seen-{gang}").splitlines()) == 2


@pytest.mark.parametrize("hosts", [1, 2])
def test_an_mpi_job_needs_no_sshd(cluster, hosts):
    mca = open_mpi.prepare(cluster)
    cluster.up(hosts=hosts, slots=4 // hosts)
    container = {"name": "mpi-worker", "env": [{"name": "WORD", "value": "hi"}],
                 "resources": {"limits": {"cpu": 2}}}
    job = manifest(
        "MPIJob", mca=mca,
        worker={"replicas": 2, "extraMPIArgs": ["-N", "2", "--allow-run-as-root"],
                "cmd": ["sh", "-c", "SLUICE_HOME=$WORD ./reduce >> seen"],
                "template": {"spec": {"containers": [container]}}})

    state, seen, errors = outcome(cluster, job)

    assert (state, seen) == ("DONE", [f"rank {rank} has 6 in hi" for rank in range(4)])
    # mpirun warns when its child wins a harmless race.
    assert [line for line in errors if "setpgid(" not in line] == [
        "sluice: train has succeeded: train-launcher succeeded"]


def test_fields_without_effect_are_named(cluster):
    cluster.up()
    one = crew("one", "true", pod={"volumes": [], "nodeSelector": {"zone": "a"}}, replica=2,
               container={"image": "x", "env": [{"name": "A", "valueFrom": {}}],
                          "resources": {"requests": {"cpu": 1, "a.b/c": 1}, "limits": {"cpu": 2}}})
    one["template"]["spec"]["containers"].append({"name": "side"})
    job = generic(one, runMode={"pause": {"enabled": True}})

    result = cluster.run("sluice", "submit", "-K", "-", input=json.dumps(job))

    pod = "spec.replicaSpecs[0].template.spec"
    assert re.findall(r"sluice: warning: -: (\S+) has no effect on hosts", result.stderr) == [
        "spec.runMode", "spec.replicaSpecs[0].replica", f"{pod}.volumes",
        f"{pod}.nodeSelector.zone",
        *(f"{pod}.containers[0].{key}" for key in [
            "image", "resources.requests.a.b/c", "resources.limits.cpu", "env[0].valueFrom"]),
        f"{pod}.containers[1]"]


def test_files_read_cleanly_or_name_their_fault(cluster):
    cluster.up()

    def errors(content, code):
        path = cluster.work / "job.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return cluster.run("sluice", "submit", "-H", path.name, code=code).stderr

    clean = errors(EXAMPLE, 0)
    for text in ["\ufeff" + EXAMPLE.replace("\n", "\r\n"), f"# a\n---\n{EXAMPLE}---\n",
                 f"%YAML 1.1\n---\n{EXAMPLE}", EXAMPLE.replace("cpu: 1", "cpu:\t1")]:
        assert errors(text, 0) == clean
    assert "line 8: kind stands twice" in errors("\n---\nkind: Pod\n\n" + EXAMPLE, 0)
    for content, fault in [
            ("", "it is empty"),
            ("words", "kind is missing"),
            ("#" * (2 ** 20 + 1), "larger than 1 MB"),
            (EXAMPLE.encode("utf-16"), "UTF-16"),
            (f"{EXAMPLE}---\n{EXAMPLE}", "it has 2 documents"),
            (EXAMPLE.replace("  name: all", "\tname: all"), "tabs"),
            (EXAMPLE.replace("PyTorchTrainingJob", "BeamJob"), "kind BeamJob cannot run on hosts"),
            (EXAMPLE.replace("v1beta1", "v1"), "apiVersion must be"),
            (EXAMPLE.replace("replicas: 2", "replicas: two"), "replicaSpecs[0].replicas must be"),
            (EXAMPLE.replace("512Mi", "512MB"), "resources.requests: memory must be a quantity"),
            (EXAMPLE.replace("[python3]", "python3"), "command must be a list of words"),
            (EXAMPLE.replace("[python3]", "[]"), "needs a command"),
            (EXAMPLE + "          nodeName: a' || 'b\n", "is not the name of a host")]:
        assert fault in errors(content, 1)
    assert "No such queue" in errors(EXAMPLE.replace("queue: default", "queue: none"), 255)
    assert "No such file" in cluster.run("sluice", "submit", "absent", code=1).stderr
    assert "usage:" in cluster.run("sluice", "submit", "job.yaml", "-K", code=2).stderr
    assert len(cluster.records("stat", "-a")) == 6


def test_the_published_samples_are_accepted(cluster):
    samples = shared("samples/kubernetes")
    cluster.up({"lsb.queues": queue("default") + queue("demo")}, slots=64, mem="256G",
               words=["--gpus", 16])
    wanted = {
        "t9k/generic-keras": ("keras-mnist-genericjob", "default", "4"),
        "t9k/mpi-horovod": ("torch-mnist-mpijob", "default", "4"),
        "t9k/pytorch-ddp": ("torch-mnist-trainingjob", "default", "4"),
        "t9k/pytorch-debug": None, "t9k/pytorch-torchrun-by-hand": None, "t9k/xgboost": None,
        "queue-basics/2-genericjob": ("job-sample", "demo", "5")}
    for name, fields in wanted.items():
        result = cluster.run("sluice", "submit", "-H", samples / f"{name}.yaml")
        assert ".image has no effect on hosts" in result.stderr
        (record,) = cluster.records("job_name queue nreq_slot", re.search(r"\d+", result.stdout)[0])
        if fields:
            assert tuple(record.values()) == fields
