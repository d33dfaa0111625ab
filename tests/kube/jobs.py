"""Builds training jobs, and plays their pods' ends."""

import objects
from api import name_of

T9K_JOB_VERSION = "batch.tensorstack.dev/v1beta1"
PYTORCH = "PyTorchTrainingJob"


def template(name="main", cpu=1, **fields):
    return {"spec": {"containers": [objects.container(name, cpu, **fields)]}}


def pytorch_job(name, replicas=2, queue="default", of_pod=None, **spec):
    crew = {"type": "node", "replicas": replicas, "template": of_pod or template()}
    return objects.with_spec(T9K_JOB_VERSION, PYTORCH, name, replicaSpecs=[crew],
                             scheduler={"t9kScheduler": {"queue": queue}}, **spec)


def task(name, replicas=1, **fields):
    of_pod = {"spec": {**template()["spec"], "restartPolicy": "Never"}}
    return {"name": name, "replicas": replicas, "template": of_pod, **fields}


def volcano_job(name, *tasks, **spec):
    return objects.with_spec("batch.volcano.sh/v1alpha1", "Job", name, tasks=list(tasks), **spec)


def wait_pods(kube, names):
    """Until there are just these. Returns {name: pod}."""
    kube.wait_equal(lambda: set(kube.pods()), set(names))
    return kube.pods()


def wait_object(kube, kind, name):
    return kube.wait(lambda: kube.find(kind, name), f"{kind} {name}")


def reap_until(kube, probe, what):
    """Waits, and meanwhile removes terminating pods as a kubelet would."""
    def reap_and_probe():
        kube.reap()
        return probe()

    return kube.wait(reap_and_probe, what)


def wait_replaced(kube, pod):
    """Returns the new pod."""
    def replacement():
        found = kube.find("Pod", name_of(pod))
        return found and found["metadata"]["uid"] != pod["metadata"]["uid"] and found

    return reap_until(kube, replacement, f"a new {name_of(pod)}")


def exit_with(kube, name, code):
    """Returns the pod."""
    container = kube.get("Pod", name)["spec"]["containers"][0]["name"]
    state = {"name": container, "image": "none", "imageID": "", "ready": False, "restartCount": 0,
             "state": {"terminated": {"exitCode": code}}}
    return kube.patch_status("Pod", name, phase="Failed" if code else "Succeeded",
                             containerStatuses=[state])


def main_container(pod):
    return pod["spec"]["containers"][0]


def variables(pod):
    return {each["name"]: each.get("value") for each in main_container(pod).get("env", [])}


def words(pod):
    return main_container(pod).get("command", []) + main_container(pod).get("args", [])


def mount_paths(pod):
    return {each["mountPath"] for each in main_container(pod).get("volumeMounts", [])}
