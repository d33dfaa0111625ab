"""Builds objects as dicts. Keywords that a builder does not name go into `spec`, as they are."""

T9K_QUEUE = "Queue.scheduler.tensorstack.dev"
T9K_GROUP = "PodGroup.scheduler.tensorstack.dev"
VOLCANO_QUEUE = "Queue.scheduling.volcano.sh"
VOLCANO_GROUP = "PodGroup.scheduling.volcano.sh"
COSCHEDULING_GROUP = "PodGroup.scheduling.x-k8s.io"
HYPERNODE = "HyperNode.topology.volcano.sh"
NUMATOPOLOGY = "Numatopology.nodeinfo.volcano.sh"
VOLCANO_JOB = "Job.batch.volcano.sh"
VOLCANO_CRON_JOB = "CronJob.batch.volcano.sh"
VOLCANO_COMMAND = "Command.bus.volcano.sh"
T9K_JOBS = [f"{kind}Job.batch.tensorstack.dev" for kind in [
    "Generic", "PyTorchTraining", "TensorFlowTraining", "XGBoostTraining", "MPI", "ColossalAI",
    "DeepSpeed", "Beam"]]
PYTORCH_JOB = "PyTorchTrainingJob.batch.tensorstack.dev"
CRD = "CustomResourceDefinition.apiextensions.k8s.io"

EVERY_NAMESPACE = {
    "matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "Exists"}]}


def present(fields):
    return {key: value for key, value in fields.items() if value is not None}


def manifest(version, kind, name, namespace=None, labels=None, annotations=None, **fields):
    metadata = {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations}
    return {"apiVersion": version, "kind": kind, "metadata": present(metadata), **present(fields)}


def with_spec(version, kind, name, namespace=None, labels=None, annotations=None, **spec):
    return manifest(version, kind, name, namespace, labels, annotations, spec=present(spec))


def amounts(cpu=None, memory=None, extra=None):
    given = present({"cpu": cpu, "memory": memory, **(extra or {})})
    return {resource: str(amount) for resource, amount in given.items()}


def taint(text):
    """From "key=value:NoSchedule" or "key:NoSchedule"."""
    pair, _, effect = text.rpartition(":")
    key, _, value = pair.partition("=")
    return {"key": key, "value": value, "effect": effect}


def node(name, cpu=4, memory="64Gi", pods=110, labels=None, taints=(), extra=None, **spec):
    """`extra` has other resources, as in {"nvidia.com/gpu": 8}."""
    taints = [taint(each) if isinstance(each, str) else each for each in taints]
    made = with_spec("v1", "Node", name, labels={"kubernetes.io/hostname": name, **(labels or {})},
                     taints=taints, **spec)
    return {**made, "status": {"capacity": amounts(cpu, memory, {"pods": pods, **(extra or {})}),
                               "conditions": [{"type": "Ready", "status": "True"}]}}


def container(name="main", cpu=None, memory=None, extra=None, guaranteed=False, **fields):
    """The server wants a limit on each `extra` resource. `guaranteed` limits the others too."""
    requests = amounts(cpu, memory, extra)
    limits = requests if guaranteed else amounts(extra=extra)
    return {"name": name, "image": "none", "resources": {"requests": requests, "limits": limits},
            **fields}


def pod(name, cpu=1, memory=None, scheduler="sluice", extra=None, guaranteed=False, **spec):
    """Also takes namespace, labels and annotations. With nodeName, it is bound from the start."""
    spec.setdefault("containers", [container("main", cpu, memory, extra, guaranteed)])
    return with_spec("v1", "Pod", name, schedulerName=scheduler, **spec)


def t9k_pod(name, queue=None, group=None, role=None, labels=None, **options):
    ours = present({"scheduler.tensorstack.dev/queue": queue,
                    "scheduler.tensorstack.dev/group-name": group,
                    "scheduler.tensorstack.dev/role": role})
    return pod(name, labels={**ours, **(labels or {})}, **{"scheduler": "t9k-scheduler", **options})


def volcano_pod(name, queue=None, group=None, task=None, annotations=None, **options):
    ours = present({"scheduling.volcano.sh/queue-name": queue,
                    "scheduling.k8s.io/group-name": group, "volcano.sh/task-spec": task})
    return pod(name, annotations={**ours, **(annotations or {})},
               **{"scheduler": "volcano", **options})


def template(of_pod, **spec):
    """A pod as the template of a Job or a Deployment."""
    metadata = {key: of_pod["metadata"].get(key) for key in ["labels", "annotations"]}
    return {"metadata": present(metadata), "spec": {**of_pod["spec"], **spec}}


def t9k_queue(name, quota=None, **spec):
    """`quota` is a map of resources. Every namespace may use it, unless namespaceSelector says."""
    usual = {"namespace": "t9k-system", "namespaceSelector": EVERY_NAMESPACE}
    return with_spec("scheduler.tensorstack.dev/v1beta1", "Queue", name,
                     quota=quota and {"requests": quota}, **{**usual, **spec})


def t9k_group(name, minMember=1, roles=None, **spec):
    """`roles` maps each to its minMember."""
    roles = roles and [{"name": role, "minMember": least} for role, least in roles.items()]
    return with_spec("scheduler.tensorstack.dev/v1beta1", "PodGroup", name, minMember=minMember,
                     roles=roles, **spec)


def volcano_queue(name, guarantee=None, **spec):
    """`guarantee` is a map of resources, as capability and deserved are."""
    return with_spec("scheduling.volcano.sh/v1beta1", "Queue", name,
                     guarantee=guarantee and {"resource": guarantee}, **spec)


def volcano_group(name, minMember=1, **spec):
    return with_spec("scheduling.volcano.sh/v1beta1", "PodGroup", name, minMember=minMember, **spec)


def coscheduling_group(name, minMember=1, **spec):
    return with_spec("scheduling.x-k8s.io/v1alpha1", "PodGroup", name, minMember=minMember, **spec)


def hypernode(name, tier, nodes=(), hypernodes=(), **spec):
    members = [{"type": kind, "selector": {"exactMatch": {"name": member}}}
               for kind, names in [("Node", nodes), ("HyperNode", hypernodes)] for member in names]
    return with_spec("topology.volcano.sh/v1alpha1", "HyperNode", name, tier=tier,
                     **{"members": members, **spec})


def config_map(namespace, name, data):
    return manifest("v1", "ConfigMap", name, namespace, data=data)


def volume(name, size="1Gi", driver="disk.example.com", **spec):
    usual = {"capacity": {"storage": size}, "accessModes": ["ReadWriteOnce"],
             "csi": {"driver": driver, "volumeHandle": name}}
    return with_spec("v1", "PersistentVolume", name, **{**usual, **spec})


def claim(name, size="1Gi", **spec):
    usual = {"resources": {"requests": {"storage": size}}, "accessModes": ["ReadWriteOnce"]}
    return with_spec("v1", "PersistentVolumeClaim", name, **{**usual, **spec})


def mounts(*claims):
    """A pod's `volumes`."""
    return [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]
