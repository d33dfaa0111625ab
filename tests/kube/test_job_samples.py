"""The objects that each published manifest yields."""

import base64
import json
import subprocess

import pytest

import objects
from api import documents, kind_of, name_of
from cluster import condition
from harness import shared
from jobs import main_container, mount_paths, reap_until, variables, wait_object, wait_pods, words
from objects import T9K_GROUP, T9K_QUEUE, VOLCANO_GROUP, VOLCANO_JOB

SSH_FILES = {f"/root/.ssh/{name}" for name in ["id_rsa", "id_rsa.pub", "authorized_keys", "config"]}


def sample(name):
    return shared("samples/kubernetes") / f"{name}.yaml"


def numbered(prefix, count):
    return [f"{prefix}-{index}" for index in range(count)]


def set_ready(kube, names):
    for name in names:
        kube.patch_status("Pod", name, phase="Running",
                          conditions=[{"type": "Ready", "status": "True"}])


@pytest.fixture
def run_sample(kube):
    """Creates the job, waits for its first pods, and removes both after `check` has seen them."""
    def run(name, counts, check):
        (job,) = kube.create(sample(name))
        names = [pod for crew, count in counts.items()
                 for pod in numbered(f"{name_of(job)}-{crew}", count)]
        pods = wait_pods(kube, names)
        assert all(pod["metadata"]["ownerReferences"][0]["uid"] == job["metadata"]["uid"]
                   for pod in pods.values())
        check(name_of(job), [pods[each] for each in names])
        kube.delete(kind_of(job), name_of(job))
        kube.wait(lambda: kube.delete_all("Pod") and not kube.pods(), "its pods to go")

    kube.start()
    return run


def test_queue_basics(kube):
    kube.node("n1", cpu=8)
    kube.start()
    kube.apply(sorted(shared("samples/kubernetes/queue-basics").glob("*.yaml")))
    assert {"test1", "job-sample-ps-0", *numbered("job-sample-worker", 4)} < set(kube.wait_bound(8))
    assert kube.get(T9K_GROUP, "job-sample")["spec"] == {
        "minMember": 5, "priority": 10, "queue": "demo",
        "roles": [{"name": "worker", "minMember": 4}, {"name": "ps", "minMember": 1}]}
    kube.wait_status(T9K_QUEUE, "demo", allocated={"cpu": "8", "memory": "900Mi"})
    kube.wait_equal(
        lambda: condition(kube.get(T9K_GROUP, "test"), "SufficientGroupMember").get("status"),
        "False")


def test_the_kinds_whose_replicas_are_peers(kube, run_sample):
    def keras(job, pods):
        assert json.loads(variables(pods[2])["TF_CONFIG"]) == {
            "cluster": {"worker": [f"{host}:2222" for host in numbered(f"{job}-worker", 4)]},
            "task": {"type": "worker", "index": 2}}
        labels = pods[2]["metadata"]["labels"]
        assert labels.items() >= {
            "genericjob": job, "genericjob-replica": f"{job}-worker-2",
            "scheduler.tensorstack.dev/group-name": job, "scheduler.tensorstack.dev/role": "worker",
            "scheduler.tensorstack.dev/queue": "default"}.items()
        service = wait_object(kube, "Service", f"{job}-worker-2")["spec"]
        assert (service["clusterIP"], service["ports"][0]["port"]) == ("None", 2222)
        assert [service["selector"].items() <= pod["metadata"]["labels"].items()
                for pod in pods] == [False, False, True, False]

    def tensorflow(job, pods):
        config = json.loads(variables(pods[2])["TF_CONFIG"])
        assert config["task"] == {"type": "ps", "index": 1}
        assert config["cluster"]["chief"] == [f"{job}-chief-0:2222"]
        assert len(config["cluster"]["worker"]) == 4
        assert kube.get(T9K_GROUP, job)["spec"]["minMember"] == 7
        kube.wait_event(job, "NoEffect", "spec.tensorboardSpec")

    def xgboost(job, pods):
        assert variables(pods[1]) == {"MASTER_ADDR": f"{job}-master-0", "MASTER_PORT": "9991",
                                      "RANK": "1", "WORLD_SIZE": "2"}

    def torchrun(job, pods):
        assert " ".join(words(pods[0])).startswith(
            "torchrun --nnodes 1 --nproc_per_node 4 --max_restarts 3 --rdzv_backend c10d --rdzv_id "
            f"{job} --rdzv_endpoint {job}-node-0:23456 torch_mnist_trainingjob.py --save_path")
        assert pods[0]["spec"]["schedulerName"] == "default-scheduler"
        assert pods[0]["spec"]["restartPolicy"] == "Never"
        assert not kube.find(T9K_GROUP, job)

    def by_hand(job, pods):
        assert variables(pods[1])["MASTER_ADDR"] == f"{job}-node-0"
        assert "$(MASTER_ADDR):$(MASTER_PORT)" in words(pods[1])

    def debug(job, pods):
        assert words(pods[0]) == ["sleep", "inf"]

    run_sample("t9k/generic-keras", {"worker": 4}, keras)
    run_sample("t9k/tensorflow-ps", {"chief": 1, "ps": 2, "worker": 4}, tensorflow)
    run_sample("t9k/xgboost", {"master": 1, "worker": 1}, xgboost)
    run_sample("t9k/pytorch-ddp", {"node": 1}, torchrun)
    run_sample("t9k/pytorch-torchrun-by-hand", {"node": 2}, by_hand)
    run_sample("t9k/pytorch-debug", {"worker": 1}, debug)


def public_key(kube, pod):
    """Checks that it is the one that OpenSSL derives from the private key."""
    (name,) = [each["secret"]["secretName"] for each in pod["spec"]["volumes"] if "secret" in each]
    files = {key: base64.b64decode(text) for key, text in kube.get("Secret", name)["data"].items()}
    derived = subprocess.run(["openssl", "pkey", "-pubout", "-outform", "DER"], check=True,
                             input=files["id_rsa"], capture_output=True).stdout
    assert base64.b64decode(files["authorized_keys"].split()[1])[-65:] == derived[-65:]
    return files["authorized_keys"]


def test_the_kinds_with_a_launcher(kube, run_sample):
    keys = set()

    def launcher_of(job, workers):
        assert words(workers[0]) == ["/usr/sbin/sshd", "-D"]
        set_ready(kube, map(name_of, workers))
        launcher = wait_object(kube, "Pod", f"{job}-launcher")
        assert mount_paths(launcher) >= SSH_FILES
        assert "nvidia.com/gpu" not in main_container(launcher)["resources"]["limits"]
        keys.update([public_key(kube, launcher), public_key(kube, workers[0])])
        return " ".join(words(launcher))

    def mpi(job, pods):
        assert launcher_of(job, pods) == (
            "/usr/local/bin/mpirun --hostfile /t9k/hostfile --mca btl ^openib --mca pml ob1 -N 1 "
            "--enable-recovery --max-restarts 100 --allow-run-as-root python torch_mnist_mpijob.py "
            "--log_dir log")
        assert kube.get("ConfigMap", f"{job}-hosts")["data"]["hostfile"].splitlines() == \
            [f"{name_of(pod)} slots=1" for pod in pods]
        assert kube.get(T9K_GROUP, job)["spec"]["minMember"] == 4

    def colossal(job, pods):
        assert launcher_of(job, pods).startswith(
            f"colossalai run --host {','.join(map(name_of, pods))} --master_addr {job}-worker-0 "
            "--master_port 23456 --nproc_per_node 1 /workspace/ColossalAI/")

    def deepspeed(job, pods):
        assert words(pods[0])[4:] == [
            "deepspeed", "--hostfile=/t9k/hostfile", "cifar10_deepspeed.py", "--deepspeed",
            "--deepspeed_config=ds_config.json"]
        assert mount_paths(pods[0]) >= {"/t9k/hostfile", "/root/.deepspeed_env", *SSH_FILES}
        assert kube.get("ConfigMap", f"{job}-hosts")["data"]["hostfile"] == \
            f"{job}-worker-0 slots=4\n"

    run_sample("t9k/mpi-horovod", {"worker": 4}, mpi)
    run_sample("t9k/colossalai", {"worker": 4}, colossal)
    run_sample("t9k/deepspeed", {"worker": 1}, deepspeed)
    assert len(keys) == 2


def test_beam(kube, run_sample):
    def beam(job, pods):
        manager = f"{job}-flinkcluster-jobmanager"
        assert variables(pods[1])["JOB_MANAGER_RPC_ADDRESS"] == manager
        assert 'taskmanager.numberOfTaskSlots: 1\n' in variables(pods[1])["FLINK_PROPERTIES"]
        wait_object(kube, "Service", manager)
        kube.wait_status("BeamJob", job, phase="Initializing")
        set_ready(kube, map(name_of, pods))
        submitter = wait_object(kube, "Job.batch", f"{job}-batchjob")
        assert f"--flink_master={manager}:8081" in words(submitter["spec"]["template"])
        running = kube.wait_status("BeamJob", job, phase="Running")
        assert condition(running, "ClusterRunning")["status"] == "True"
        own = kube.wait(lambda: kube.pods(labelSelector=f"job-name={job}-batchjob"), "its pod")
        kube.finish(list(own))
        kube.wait_status("BeamJob", job, phase="Succeeded")
        wait_pods(kube, own)

    run_sample("t9k/beam", {"flinkcluster-jobmanager": 1, "flinkcluster-taskmanager": 2}, beam)


def test_volcanos_jobs(kube, run_sample):
    def plain(job, pods):
        assert variables(pods[5]).items() >= {"VC_TASK_INDEX": "5", "VK_TASK_INDEX": "5"}.items()
        group = kube.get(VOLCANO_GROUP, pods[0]["metadata"]["annotations"][
            "scheduling.k8s.io/group-name"])
        assert name_of(group) == f"{job}-{kube.get(VOLCANO_JOB, job)['metadata']['uid']}"
        assert (group["spec"]["minMember"], group["spec"]["minResources"]["cpu"]) == (3, "3")
        assert kube.get("ConfigMap", f"{job}-svc")["data"]["VC_DEFAULT_NGINX_NUM"] == "6"
        kube.wait_bound(6)

    def mpi(job, pods):
        assert kube.get("ConfigMap", f"{job}-svc")["data"]["mpiworker.host"] == \
            f"{job}-mpiworker-0.{job}\n{job}-mpiworker-1.{job}"
        assert mount_paths(pods[0]) >= {"/etc/volcano", *SSH_FILES}
        spec = pods[1]["spec"]
        assert (spec["hostname"], spec["subdomain"]) == (f"{job}-mpiworker-0", job)
        assert wait_object(kube, "Service", job)["spec"]["clusterIP"] == "None"
        public_key(kube, pods[0])
        kube.finish(kube.run(pods).keys() & {f"{job}-mpimaster-0"})
        kube.wait_status(VOLCANO_JOB, job, state={"phase": "Completing"})
        reap_until(kube, lambda: len(kube.pods()) == 1, "the workers to go")
        kube.wait_status(VOLCANO_JOB, job, state={"phase": "Completed"}, succeeded=1)

    def tensorflow(job, pods):
        assert variables(pods[2])["VK_TASK_INDEX"] == "1"

    def dependencies(job, pods):
        second = numbered(f"{job}-job-nginx2", 5)
        kube.run(pods)
        wait_pods(kube, [name_of(pods[0]), *second])
        kube.run(second)
        kube.wait_bound(11)

    kube.node("n1", cpu=8, labels={"kubernetes.io/os": "linux"})
    run_sample("volcano/job", {"default-nginx": 6}, plain)
    run_sample("volcano/mpi", {"mpimaster": 1, "mpiworker": 2}, mpi)
    run_sample("volcano/tensorflow-dist-mnist", {"ps": 1, "worker": 2}, tensorflow)
    run_sample("volcano/task-dependency", {"job-nginx1": 1}, dependencies)


def test_volcanos_jobs_in_a_tree_of_queues(kube):
    kube.create(objects.node("n1", cpu=100))
    kube.create(sample("volcano/hierarchy-queues"))
    jobs = kube.create(sample("volcano/hierarchy-jobs"))
    kube.start()
    kube.wait_bound(sum(job["spec"]["tasks"][0]["replicas"] for job in documents(jobs)))
    assert sorted(group["spec"]["queue"] for group in kube.list(VOLCANO_GROUP)) == \
        sorted(job["spec"]["queue"] for job in jobs)
