"""What a test does with Kubernetes: makes objects, runs Sluice, plays the kubelet, and waits.

Where a method takes `pods`, they are one name or object, or several.
"""

import contextlib
import json
import subprocess
from datetime import datetime, timezone

import objects
from api import AT_ONCE, Api, ApiError, name_of
from harness import PATIENCE_S, wait_for
from objects import config_map, manifest
from quantities import quantities, usage
from relay import Relay
from scheduler import COMMAND, ENVIRONMENT, Scheduler

NOT_NOW = "not now"


def names(pods):
    several = [pods] if isinstance(pods, (str, dict)) else pods
    return [each if isinstance(each, str) else name_of(each) for each in several]


def condition(item, kind):
    """Empty if the object has none of that type."""
    conditions = item.get("status", {}).get("conditions") or []
    return next((each for each in conditions if each["type"] == kind), {})


def refusal(pod):
    """Why a pod waits, or None if nobody has said."""
    scheduled = condition(pod, "PodScheduled")
    return scheduled.get("message", "") if scheduled.get("status") == "False" else None


def holds(found, wanted):
    """Whether `found` has every field of `wanted`, at any depth."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        return all(holds(found.get(key), value) for key, value in wanted.items())
    return found == wanted


def creating(builder):
    return lambda self, *words, **options: self.create(builder(*words, **options))


class Kube(Api):
    """Acts as the administrator, while Sluice has only the rights of its service account."""

    def __init__(self, plane, folder):
        super().__init__(plane.server, plane.authority, plane.token)
        self.plane = plane
        self.folder = folder
        self.token_file = folder / "token"
        self.schedulers = []

    node = creating(objects.node)
    pod = creating(objects.pod)
    t9k_pod = creating(objects.t9k_pod)
    t9k_queue = creating(objects.t9k_queue)
    t9k_group = creating(objects.t9k_group)
    volcano_pod = creating(objects.volcano_pod)
    volcano_queue = creating(objects.volcano_queue)
    volcano_group = creating(objects.volcano_group)
    coscheduling_group = creating(objects.coscheduling_group)
    hypernode = creating(objects.hypernode)

    def namespace(self, name, labels=None, annotations=None):
        """Makes or amends one. Its pods need an account, which the controller is slow to make."""
        made = self.apply(manifest("v1", "Namespace", name, None, labels, annotations))
        self.call("POST", self.collection("ServiceAccount", name),
                  manifest("v1", "ServiceAccount", "default"), unless=[409])
        return made

    def priority_class(self, name, value, **fields):
        """Returns once admission, which reads a cache, gives pods this value."""
        def admitted():
            trial = self.call("POST", self.collection("Pod", "default"), unless=[403], dryRun="All",
                              body=objects.pod("priority-trial", priorityClassName=name))
            return trial and trial["spec"]["priority"] == value

        made = self.create(
            manifest("scheduling.k8s.io/v1", "PriorityClass", name, value=value, **fields))
        self.wait(admitted, f"priority class {name}")
        return made

    def volcano_config(self, text):
        return self.apply(config_map("volcano-system", "volcano-scheduler-configmap",
                                     {"volcano-scheduler.conf": text}))

    def t9k_config(self, text):
        return self.apply(config_map("t9k-system", "scheduler-config", {"scheduler.conf": text}))

    def t9k_shapes(self, text):
        return self.apply(config_map("t9k-system", "resource-shapes", {"config.yaml": text}))

    def _is_refused(self, resource, name, words):
        body = {"pods/binding": manifest("v1", "Binding", name, target={"name": "none"}),
                "pods/eviction": manifest("policy/v1", "Eviction", name)}[resource]
        try:
            self.call("POST", f"{self.path('Pod', name)}/{resource[5:]}", body, dryRun="All")
        except ApiError as error:
            return words in str(error)
        return False

    def refuse(self, resource, names):
        """Has admission refuse these pods' bindings or evictions. Returns what `allow` takes."""
        version = "admissionregistration.k8s.io/v1"
        rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE"],
                "resources": [resource]}
        self.create([
            objects.with_spec(version, "ValidatingAdmissionPolicy", "refusal",
                              matchConstraints={"resourceRules": [rule]}, validations=[
                                  {"expression": f"!(request.name in {names})",
                                   "message": NOT_NOW}]),
            objects.with_spec(version, "ValidatingAdmissionPolicyBinding", "refusal",
                              policyName="refusal", validationActions=["Deny"])])
        self.wait(lambda: self._is_refused(resource, names[0], NOT_NOW), "the policy to hold")
        return resource, names[0]

    def allow(self, refusal):
        self.delete("ValidatingAdmissionPolicyBinding", "refusal")
        self.wait(lambda: not self._is_refused(*refusal, NOT_NOW), "the policy to lapse")

    def accepts(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return self.call("GET", "/version", headers=headers, unless=[401])

    def relay(self):
        return contextlib.closing(Relay(self.account_kubeconfig()))

    def versions(self, *kinds):
        """{(kind, name): resourceVersion}, but for the API server's own Lease."""
        return {(kind, name_of(item)): item["metadata"]["resourceVersion"] for kind in kinds
                for item in self.list(kind) if "apiserver-" not in name_of(item)}

    def account_token(self, **spec):
        """A new one for Sluice's service account."""
        path = self.path("ServiceAccount", "sluice-system/sluice")
        return self.call("POST", f"{path}/token", {"spec": spec})["status"]["token"]

    def account_kubeconfig(self):
        """It names `token_file`, which a test may write first, or replace later."""
        if not self.token_file.exists():
            self.token_file.write_text(self.account_token())
        path = self.folder / "kubeconfig"
        server = {"server": self.plane.server, "certificate-authority": str(self.plane.authority)}
        if not path.exists():
            path.write_text(json.dumps({
                "apiVersion": "v1", "kind": "Config", "current-context": "test",
                "contexts": [{"name": "test", "context": {"cluster": "test", "user": "sluice"}}],
                "clusters": [{"name": "test", "cluster": server}],
                "users": [{"name": "sluice", "user": {"tokenFile": str(self.token_file)}}]}))
        return path

    def launch(self, *flags, **options):
        """Starts `sluice kube` with no flags but these and --listen, and does not wait."""
        folder = self.folder / f"sluice-kube-{len(self.schedulers) + 1}"
        self.schedulers.append(Scheduler(folder, flags, **options))
        return self.schedulers[-1]

    def start(self, *flags, kubeconfig=None, **options):
        """Returns a Scheduler that is ready. It takes `env` and `may_be_forbidden`."""
        return self.launch("--kubeconfig", kubeconfig or self.account_kubeconfig(),
                           "--lease", "sluice-system/sluice", *flags, **options).wait_ready()

    def _run_to_end(self, words, env, code=0, input=""):
        result = subprocess.run(list(map(str, words)), env=env, input=input, text=True,
                                capture_output=True, timeout=PATIENCE_S)
        assert code in (None, result.returncode), (words, result.stdout, result.stderr)
        return result

    def sluice(self, *words, env=None, **options):
        """Runs `sluice kube` to its end, and checks its status unless `code` is None."""
        return self._run_to_end([*COMMAND, *words],
                                {**ENVIRONMENT, "HOME": str(self.folder), **(env or {})}, **options)

    def why(self, *words, **options):
        return self._run_to_end([COMMAND[0], "why", *words], ENVIRONMENT, **options)

    def kubectl(self, *words, **options):
        return self._run_to_end(["kubectl", "--kubeconfig", self.plane.kubeconfig, *words],
                                self.plane.env, **options)

    def restart_api_server(self):
        """For a longer outage, `plane` has the two halves."""
        self.plane.kill_api_server()
        self.plane.start_api_server()

    def pods(self, **query):
        return {name_of(pod): pod for pod in self.list("Pod", **query)}

    def placement(self):
        """{pod: node} of every bound pod, even one that has finished or is terminating."""
        bound = self.pods(fieldSelector="spec.nodeName!=")
        return {name: pod["spec"]["nodeName"] for name, pod in bound.items()}

    def reasons(self):
        """{pod: message} of every pod that waits."""
        waiting = self.pods(fieldSelector="spec.nodeName=")
        return {name: refusal(pod) for name, pod in waiting.items()}

    def terminating(self):
        return {name for name, pod in self.pods().items() if "deletionTimestamp" in pod["metadata"]}

    def events(self, name, reason=None):
        """Of the objects of that name, whatever their kind and namespace."""
        selector = f"involvedObject.name={name.rpartition('/')[2]}"
        return [event for event in self.list("Event", fieldSelector=selector)
                if reason in (None, event.get("reason"))]

    def wait(self, probe, what):
        """As `wait_for`, but it gives up as soon as a scheduler dies."""
        def watchful_probe():
            for each in self.schedulers:
                each.check_alive()
            return probe()

        return wait_for(watchful_probe, what)

    def wait_equal(self, probe, wanted):
        self.wait(lambda: probe() == wanted, lambda: f"{wanted}; it is {probe()}")

    def wait_bound(self, pods):
        """Returns {pod: node} of `pods`. A number stands for exactly so many, of all there are."""
        def what():
            return f"{pods} to be bound; bound: {self.placement()}; waiting: {self.reasons()}"

        if isinstance(pods, int):
            self.wait(lambda: len(self.placement()) >= pods, what)
            placement = self.placement()
            assert len(placement) == pods
            return placement
        pods = names(pods)
        self.wait(lambda: self.placement().keys() >= set(pods), what)
        return {pod: node for pod, node in self.placement().items() if pod in pods}

    def wait_reason(self, pod, text=""):
        """Waits until PodScheduled is False with `text` in its message, and returns the message."""
        (name,) = names(pod)

        def message():
            found = self.get("Pod", name)
            assert found["spec"].get("nodeName") is None, f"{name} should wait for {text!r}"
            return refusal(found) if text in (refusal(found) or "") else None

        return self.wait(message, lambda: f"{text!r}; it is {refusal(self.get('Pod', name))!r}")

    def wait_event(self, name, reason, text=""):
        def matching():
            return [each for each in self.events(name, reason) if text in each.get("message", "")]

        def seen():
            return [(each.get("reason"), each.get("message")) for each in self.events(name)]

        return self.wait(matching, lambda: f"{reason} {text!r} on {name}; it has {seen()}")[0]

    def wait_status(self, kind, name, **wanted):
        """Waits until the status has these fields, among others, and returns the object."""
        def matching():
            found = self.get(kind, name)
            return holds(found.get("status", {}), wanted) and found

        return self.wait(matching, lambda: f"{wanted}; it is {self.get(kind, name).get('status')}")

    def wait_evicted(self, pods):
        """Until they are terminating or gone, or so many are terminating. Returns all that are."""
        pods = pods if isinstance(pods, int) else names(pods)

        def is_done():
            if isinstance(pods, int):
                return len(self.terminating()) >= pods
            return self.terminating() >= self.pods().keys() & pods

        self.wait(is_done, lambda: f"the eviction of {pods}; terminating: {self.terminating()}; "
                                   f"waiting: {self.reasons()}")
        return self.terminating()

    def _report(self, pod, phase, ready):
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
        status = {"phase": phase,
                  "conditions": [{"type": "Ready", "status": ready, "lastTransitionTime": now}],
                  **({"startTime": now} if phase == "Running" else {})}
        self.call("PATCH", f"{self.path('Pod', pod)}/status", {"status": status},
                  {"Content-Type": "application/strategic-merge-patch+json"})

    def run(self, pods):
        """Waits until they are bound, and reports them running and ready. Returns {pod: node}."""
        placement = self.wait_bound(pods)
        for pod in placement:
            self._report(pod, "Running", "True")
        return placement

    def finish(self, pods, phase="Succeeded"):
        for pod in names(pods):
            self._report(pod, phase, "False")

    def reap(self):
        """Removes the terminating pods, and no successor of the same name. Returns the names."""
        uids = {name: pod["metadata"]["uid"] for name, pod in self.pods().items()
                if "deletionTimestamp" in pod["metadata"]}
        for name, uid in uids.items():
            self.call("DELETE", self.path("Pod", name), {**AT_ONCE, "preconditions": {"uid": uid}},
                      unless=[404, 409])
        return set(uids)

    def assert_not_overcommitted(self):
        pods = self.list("Pod")
        for node in self.list("Node"):
            excess = usage(pods, name_of(node)) - quantities(node["status"].get("allocatable"))
            assert not excess, f"{name_of(node)} is over by {dict(excess)}"

    def reset(self):
        """Removes all that the test has made. No scheduler may be running."""
        self.plane.reset(self.created)
        self.created.clear()

    def close(self):
        """Stops and checks every scheduler, even if one of them fails."""
        with contextlib.ExitStack() as stack:
            stack.callback(self.connection.close)
            for each in self.schedulers:
                stack.callback(each.close)
