"""Jobs from their creation to their deletion, through faults. The rules have unit tests."""

import random

import objects
from api import name_of
from cluster import condition
from jobs import (PYTORCH, T9K_JOB_VERSION, exit_with, pytorch_job, reap_until, task,
                  template, variables, volcano_job, wait_object, wait_pods, wait_replaced, words)
from objects import T9K_GROUP, VOLCANO_GROUP, VOLCANO_JOB

OWNED_KINDS = ["Pod", "Service", "ConfigMap", "Secret", "PersistentVolumeClaim", "NetworkPolicy",
               T9K_GROUP, VOLCANO_GROUP]
ALONE = "--no-leader-election"


def site(kube, *flags, cpu=8):
    kube.node("n1", cpu=cpu)
    kube.t9k_queue("default")
    return kube.start(*flags)


def owned(kube):
    return {kind: len(found) for kind in OWNED_KINDS
            if (found := kube.list(kind, labelSelector="batch.sluice/job"))}


def test_a_job_restarts_pauses_resumes_and_ends(kube):
    site(kube)
    resume = {"resumeSpecs": [{"type": "node", "args": ["--resume"]}]}
    kube.create(pytorch_job("j", of_pod=template(command=["train"]), runMode={"pause": resume}))
    kube.run(2)
    kube.wait_status(PYTORCH, "j", phase="Running", aggregate={"running": 2})
    wait_replaced(kube, exit_with(kube, "j-node-1", 137))
    kube.wait_event("j", "Restarting", "j-node-1 exited with 137, and is restarted")
    kube.run(2)

    kube.patch(PYTORCH, "j", {"spec": {"runMode": {"pause": {"enabled": True}}}})
    kube.wait_evicted(2)
    kube.reap()
    paused = kube.wait_status(PYTORCH, "j", phase="Paused", aggregate={"deleted": 2})
    assert condition(paused, "Paused")["status"] == "True"
    kube.patch(PYTORCH, "j", {"spec": {"runMode": {"pause": {"enabled": False}}}})
    kube.wait_status(PYTORCH, "j", phase="Resuming")
    kube.run(2)
    assert words(kube.get("Pod", "j-node-0")) == ["train", "--resume"]

    lead = exit_with(kube, "j-node-0", 0)
    ended = kube.wait_status(PYTORCH, "j", phase="Succeeded", backoffCount=1)
    assert condition(ended, "Completed")["status"] == "True"
    (crew,) = ended["status"]["tasks"]
    assert (crew["restartCount"], crew["replicas"][0]) == (1, {
        "name": "j-node-0", "uid": lead["metadata"]["uid"], "phase": "Succeeded",
        "containers": [{"name": "main", "state": "terminated", "exitCode": 0}]})
    assert kube.wait_evicted(1) == {"j-node-1"}


def test_an_elastic_job_starts_at_its_minimum_and_follows_its_size(kube):
    site(kube, cpu=3)
    elastic = {"enabled": True, "minReplicas": 2, "maxReplicas": 5, "expectedReplicas": 4}
    kube.create(pytorch_job("j", elastic=elastic, torchrunConfig={"enabled": True}))
    kube.wait_bound(3)
    before = wait_pods(kube, [f"j-node-{index}" for index in range(4)])
    assert words(before["j-node-0"])[:3] == ["torchrun", "--nnodes", "2:5"]
    kube.wait_equal(lambda: len(kube.list("Service", labelSelector="batch.sluice/job")), 4)
    kube.patch(PYTORCH, "j", {"spec": {"elastic": {"expectedReplicas": 2}}})
    reap_until(kube, lambda: owned(kube) == {"Pod": 2, "Service": 2, T9K_GROUP: 1},
               lambda: f"two replicas; it has {owned(kube)}")
    assert kube.get("Pod", "j-node-1")["metadata"]["uid"] == before["j-node-1"]["metadata"]["uid"]


def test_an_invalid_job_fails_and_names_its_field(kube):
    site(kube)
    kube.create([pytorch_job("no-torchrun", elastic={"enabled": True}),
                 pytorch_job("bad-pod", of_pod=template(imagePullPolicy="Sometimes")),
                 pytorch_job("bad-type", of_pod=template(env="A=b")),
                 pytorch_job("x" * 60), volcano_job("v", task("a"), minAvailable=2),
                 pytorch_job("good")])
    for name, field in [("no-torchrun", "spec.elastic needs"), ("x" * 60, "metadata.name"),
                        ("bad-pod", "spec.containers[0].imagePullPolicy"), ("bad-type", ".env")]:
        failure = condition(kube.wait_status(PYTORCH, name, phase="Failed"), "Failed")
        assert (failure["status"], failure["reason"]) == ("True", "InvalidSpec")
        assert field in failure["message"]
    failed = kube.wait_status(VOLCANO_JOB, "v", state={"phase": "Failed"})
    assert "spec.minAvailable" in failed["status"]["state"]["message"]
    kube.patch(VOLCANO_JOB, "v", {"spec": {"minAvailable": 1}})
    assert set(kube.wait_bound(3)) == {"good-node-0", "good-node-1", "v-a-0"}


def test_a_name_that_is_taken_is_waited_for_and_left_alone(kube):
    site(kube)
    kube.t9k_group("j", minMember=7)
    kube.pod("k-node-1", scheduler="other")
    kube.create([pytorch_job("j"), pytorch_job("k")])
    kube.wait_event("j", "FailedCreate", "PodGroup j")
    kube.wait_event("k", "FailedCreate", "Pod k-node-1")
    kube.wait_equal(lambda: condition(kube.get(PYTORCH, "j"), "Initialized").get("reason"),
                    "FailedCreate")
    assert kube.get(T9K_GROUP, "j")["spec"]["minMember"] == 7
    kube.delete(T9K_GROUP, "j")
    kube.delete("Pod", "k-node-1")
    kube.wait_bound(4)


def test_kill_9_repeats_no_pod_and_loses_no_restart(kube):
    """Each round has a pod fail, and kills Sluice at another point of its answer."""
    scheduler = site(kube, ALONE, cpu=20)
    policies = [{"events": ["PodFailed", "PodEvicted"], "action": "RestartJob"}]
    kube.create([pytorch_job("t", 6, runPolicy={"backoffLimit": 9}),
                 volcano_job("v", task("a", 3), policies=policies, maxRetry=9)])
    chance = random.Random(8)
    for round_ in range(6):
        reap_until(kube, lambda: len(kube.placement()) == 9, "nine pods")
        kube.wait_status(VOLCANO_JOB, "v", pending=3, retryCount=round_, terminating=0)
        old = [exit_with(kube, f"t-node-{round_}", 1), *map(kube.pods().get, ["v-a-0", "v-a-2"])]
        if round_ % 2:
            exit_with(kube, "v-a-1", 1)
        for _ in range(chance.randrange(6)):
            kube.get(PYTORCH, "t")
        scheduler.kill()
        if not round_ % 2:
            kube.delete("Pod", "v-a-1")
        scheduler = kube.start(ALONE)
        for pod in old:
            wait_replaced(kube, pod)
    kube.wait_status(PYTORCH, "t", backoffCount=6, aggregate={"pending": 6})
    kube.wait_status(VOLCANO_JOB, "v", retryCount=6, version=6, pending=3)
    assert len(kube.pods()) == 9


def test_deleting_a_job_removes_all_that_it_owns(kube):
    site(kube)
    claim = objects.claim("any")["spec"]
    job = volcano_job("v", task("master"), task("worker", 2), plugins={"mpi": [], "pytorch": []},
                      volumes=[{"mountPath": "/data", "volumeClaim": claim}])
    kube.create([job, pytorch_job("t")])
    kube.wait_equal(lambda: owned(kube), {
        "Pod": 5, "Service": 3, "ConfigMap": 1, "Secret": 1, "PersistentVolumeClaim": 1,
        "NetworkPolicy": 1, T9K_GROUP: 1, VOLCANO_GROUP: 1})
    assert variables(kube.get("Pod", "v-master-0"))["MPI_HOST"] == "v-worker-0.v,v-worker-1.v"
    assert variables(kube.get("Pod", "v-worker-1")).items() >= {
        "MASTER_ADDR": "v-master-0.v", "RANK": "2", "WORLD_SIZE": "3"}.items()
    kube.delete("Service", "v")
    wait_object(kube, "Service", "v")
    kube.delete(VOLCANO_JOB, "v")
    kube.delete(PYTORCH, "t")
    reap_until(kube, lambda: not owned(kube), lambda: f"the end of {owned(kube)}")


def test_a_job_that_fills_a_quota_goes_on_under_a_new_leader_and_spares_a_dependant(kube):
    first = site(kube, ALONE)
    job = kube.create(volcano_job("v", task("a", 2), plugins={"ssh": []}))
    kube.wait_bound(2)
    first.stop()
    full = {"secrets": "1"}
    kube.create(objects.with_spec("v1", "ResourceQuota", "q", hard=full))
    kube.patch_status("ResourceQuota", "q", hard=full, used=full)
    dependant = objects.pod("dependant", scheduler="other")
    dependant["metadata"]["ownerReferences"] = [{
        "apiVersion": job["apiVersion"], "kind": "Job", "name": "v", "uid": job["metadata"]["uid"]}]
    kube.create(dependant)
    kube.delete("Pod", "v-a-1")
    kube.start(ALONE)
    kube.wait_bound(2)
    assert kube.find("Pod", "dependant")


def command(kube, job, action):
    """A finalizer keeps it there after it has been obeyed."""
    target = {"apiVersion": job["apiVersion"], "kind": "Job", "name": name_of(job),
              "uid": job["metadata"]["uid"]}
    made = objects.manifest("bus.volcano.sh/v1alpha1", "Command", action.lower(), action=action,
                            target=target)
    made["metadata"]["finalizers"] = ["example.com/keep"]
    kube.create(made)
    kube.wait(lambda: "deletionTimestamp" in kube.get("Command", action.lower())["metadata"],
              f"{action} to be obeyed")


def test_a_volcano_job_is_scaled_aborted_resumed_and_expires(kube):
    site(kube)
    job = kube.create(volcano_job("v", task("worker", 2), plugins={"tensorflow": ["--port", "7"]},
                                  ttlSecondsAfterFinished=0))
    kube.run(2)
    assert '["v-worker-0.v:7","v-worker-1.v:7"]' in \
        variables(kube.get("Pod", "v-worker-0"))["TF_CONFIG"]
    kube.patch(VOLCANO_JOB, "v", {"spec": {"tasks": [task("worker", 3)]}})
    kube.run(3)
    kube.wait_status(VOLCANO_JOB, "v", state={"phase": "Running"}, minAvailable=3)
    assert kube.get("ConfigMap", "v-svc")["data"]["VC_WORKER_NUM"] == "3"
    command(kube, job, "AbortJob")
    kube.wait_evicted(3)
    kube.reap()
    kube.wait_status(VOLCANO_JOB, "v", state={"phase": "Aborted"})
    kube.wait_equal(lambda: kube.list(VOLCANO_GROUP), [])
    command(kube, job, "ResumeJob")
    kube.finish(list(kube.run(3)))
    kube.wait_event("v", "Completed", "3 pods succeeded")
    kube.wait_equal(lambda: kube.find(VOLCANO_JOB, "v"), None)


def test_kinds_are_switched_off_by_name_or_with_their_scheduler(kube):
    assert 'no kind "Jobs"' in kube.sluice("--job-kinds", "-Jobs", code=2).stderr
    kube.create([pytorch_job("t", 1), volcano_job("v", task("a"))])
    first = site(kube, ALONE, "--job-kinds", "-PyTorchTrainingJob")
    assert set(kube.wait_bound(1)) == {"v-a-0"}
    first.stop()
    assert "status" not in kube.get(PYTORCH, "t")
    kube.create(volcano_job("w", task("a")))
    second = kube.start(ALONE, "--scheduler-names", "t9k-scheduler")
    kube.wait_bound("t-node-0")
    second.stop()
    assert "status" not in kube.get(VOLCANO_JOB, "w")


def test_idle_jobs_cost_no_writes_even_to_a_new_leader(kube):
    first = site(kube, ALONE)
    kube.create([pytorch_job("t"), volcano_job("v", task("a"), plugins={"svc": [], "ssh": []})])
    kube.run(3)
    kube.wait_status(PYTORCH, "t", aggregate={"running": 2})
    kube.wait_status(VOLCANO_JOB, "v", running=1)
    kube.wait_status(T9K_GROUP, "t", running=2)
    kube.wait(lambda: kube.list(VOLCANO_GROUP)[0]["status"].get("running"), "the group's status")
    kube.wait_equal(lambda: owned(kube).get("Service"), 3)
    first.stop()
    before = kube.versions(PYTORCH, VOLCANO_JOB, *OWNED_KINDS)
    kube.start(ALONE)
    kube.create(volcano_job("probe", task("a")))
    kube.wait_bound("probe-a-0")
    assert before.items() <= kube.versions(PYTORCH, VOLCANO_JOB, *OWNED_KINDS).items()


def test_a_launcher_waits_for_its_workers_names(kube):
    first = site(kube, ALONE)
    kube.create(objects.with_spec("v1", "Service", "j-worker-1", clusterIP="None"))
    kube.create(objects.with_spec(
        T9K_JOB_VERSION, "MPIJob", "j", scheduler={"t9kScheduler": {"queue": "default"}},
        worker={"replicas": 2, "cmd": ["sum"], "template": template("mpi-worker")}))
    kube.wait_event("j", "FailedCreate", "Service j-worker-1")
    kube.wait_bound(2)
    # A new leader tries at once all that it may, and has done so by the time that it complains.
    first.stop()
    kube.run(2)
    told = len(kube.events("j", "FailedCreate"))
    kube.start(ALONE)
    kube.wait(lambda: len(kube.events("j", "FailedCreate")) > told, "another try")
    assert set(kube.pods()) == {"j-worker-0", "j-worker-1"}
    kube.delete("Service", "j-worker-1")
    kube.wait_bound("j-launcher")
