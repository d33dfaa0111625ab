"""Real etcd, kube-apiserver and kube-controller-manager, with Sluice's manifests installed."""

import os
import re
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

from api import Api, documents, full_name, kind_of
from harness import PROJECT, skip_outside_ci, wait_for
from objects import (COSCHEDULING_GROUP, CRD, HYPERNODE, NUMATOPOLOGY, T9K_GROUP, T9K_JOBS,
                     T9K_QUEUE, VOLCANO_COMMAND, VOLCANO_CRON_JOB, VOLCANO_GROUP, VOLCANO_JOB,
                     VOLCANO_QUEUE, manifest)

PROGRAMS = PROJECT / "build/kubernetes/bin"
MANIFEST = PROJECT / "packaging/kubernetes/sluice.yaml"
CRD_FILES = sorted((PROJECT / "packaging/kubernetes/crds").glob("*.yaml"))
START_TRIES = 3
NAMESPACES = ["default", "kube-system", "t9k-system", "volcano-system"]

# Kinds that controllers or Sluice may add to, and those that tests make in bulk. Owners come before
# what they own, and namespaces after what they hold.
SWEPT_KINDS = [
    VOLCANO_CRON_JOB, VOLCANO_JOB, VOLCANO_COMMAND, *T9K_JOBS,
    "Service", "Secret", "NetworkPolicy.networking.k8s.io",
    "CronJob.batch", "Job.batch", "Deployment.apps", "ReplicaSet.apps", "StatefulSet.apps",
    "ControllerRevision.apps", "Pod", "PersistentVolumeClaim", "PersistentVolume",
    "ResourceClaim.resource.k8s.io", "Node", "PodDisruptionBudget.policy",
    "PriorityClass.scheduling.k8s.io", "ConfigMap", "Lease.coordination.k8s.io", T9K_GROUP,
    T9K_QUEUE, VOLCANO_GROUP, VOLCANO_QUEUE, COSCHEDULING_GROUP, HYPERNODE, NUMATOPOLOGY, "Event",
    CRD, "Namespace"]
KUBERNETES_OWN = re.compile(
    r"ConfigMap .*/(kube-root-ca.crt|extension-apiserver-.*|kube-apiserver-.*)"
    r"|Service default/kubernetes"
    r"|Lease\S* kube-system/apiserver-.*|PriorityClass\S* system-.*|Namespace kube-.*")


class ControlPlaneError(Exception):
    """With what the script said of the cause."""


def scratch_folder():
    """In memory if there is room, because etcd syncs every write."""
    roomy = os.path.isdir("/dev/shm") and shutil.disk_usage("/dev/shm").free > 2 ** 30
    return Path(tempfile.mkdtemp(prefix="sluice-kube-", dir="/dev/shm" if roomy else None))


def installation():
    """All but the Deployment: the tests start the program themselves."""
    return [*(manifest("v1", "Namespace", name) for name in NAMESPACES),
            *(each for each in documents([MANIFEST, *CRD_FILES]) if each["kind"] != "Deployment")]


def awaits_collector(item):
    """Deleting it any sooner might make a controller that is behind replace it."""
    owners = item["metadata"].get("ownerReferences", [])
    return ("deletionTimestamp" not in item["metadata"]
            and any(owner["apiVersion"] in ("apps/v1", "batch/v1") for owner in owners))


class ControlPlane:
    def __init__(self, apiserver_flags=(), controllers=None):
        if not (PROGRAMS / "kube-apiserver").exists():
            skip_outside_ci("needs Kubernetes in build/kubernetes, which `make test-kube` installs")
        self.folder = scratch_folder()
        self.kubeconfig = self.folder / "kubeconfig"
        self.authority = self.folder / "ca.crt"
        self.env = {"PATH": f"{PROGRAMS}:/usr/bin:/bin", "HOME": str(self.folder),
                    "KCP_APISERVER_FLAGS": " ".join(apiserver_flags),
                    "KCP_CONTROLLERS": controllers or ""}
        self.installed = {(kind_of(each), full_name(each)): each for each in installation()}
        self.versions = {}

    def _script(self, command):
        done = subprocess.run([PROJECT / "scripts/kube-control-plane", command, self.folder],
                              env=self.env, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, check=False)
        if done.returncode:
            raise ControlPlaneError(f"kube-control-plane {command}: {done.stderr}")

    def _start(self):
        """A port that was free when it was picked can be taken before it is bound, and these
        programs give up on a busy machine. Neither is a fault of Sluice, which has yet to run."""
        for _ in range(START_TRIES - 1):
            try:
                return self._script("up")
            except ControlPlaneError as failure:
                warnings.warn(f"starting afresh after {failure}")
                shutil.rmtree(self.folder)
        return self._script("up")

    def __enter__(self):
        try:
            self._start()
            self.server = (self.folder / "server").read_text().strip()
            self.token = (self.folder / "token").read_text().strip()
            self.api = Api(self.server, self.authority, self.token)
            self._install()
            for kind in SWEPT_KINDS:
                self.api.resource(kind)  # Learnt now, since a test may delete its CRD.
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        # Nothing is kept, and a graceful API server would wait for its clients.
        self._script("kill-api")
        self._script("down")
        shutil.rmtree(self.folder)

    def kill_api_server(self):
        self._script("kill-api")

    def start_api_server(self):
        """Does nothing if it runs."""
        if not (self.folder / "kube-apiserver.pid").exists():
            self._script("start-api")

    def _stored_versions(self):
        return {(kind, full_name(item)): item["metadata"]["resourceVersion"]
                for kind in {kind for kind, _ in self.installed}
                for item in self.api.list_metadata(kind)}

    def _put(self, kind, name, version):
        item = self.installed[kind, name]
        if not version:
            return self.api.create(item)
        metadata = {**item["metadata"], "resourceVersion": version}
        return self.api.call("PUT", self.api.path(kind, name), {**item, "metadata": metadata})

    def _is_established(self, name):
        conditions = self.api.get(CRD, name)["status"].get("conditions") or []
        return ("Established", "True") in [(each["type"], each["status"]) for each in conditions]

    def _install(self):
        """Puts back whatever is missing or has changed."""
        stored = self._stored_versions()
        stale = [key for key in self.installed if stored.get(key) != self.versions.get(key, "")]
        for key in stale:
            self._put(*key, stored.get(key))
        for name in [name for kind, name in stale if kind == CRD]:
            wait_for(lambda: self._is_established(name), f"{name} to be served")
        if stale:
            self.versions = self._stored_versions()

    def _is_kept(self, kind, name):
        return (kind, name) in self.installed or KUBERNETES_OWN.fullmatch(f"{kind} {name}")

    def _release(self, kind, item):
        """From finalizers, whose controllers would take seconds."""
        name = full_name(item)
        if kind == "Namespace":
            self.api.call("PUT", f"{self.api.path(kind, name)}/finalize",
                          manifest("v1", kind, name), unless=[404, 409])
        elif kind != CRD and item["metadata"].get("finalizers"):
            self.api.patch(kind, name, {"metadata": {"finalizers": None}}, unless=[404])

    def _sweep(self, kind):
        """Returns the names of what was still there."""
        items = self.api.list_metadata(kind)
        left = [item for item in items if not self._is_kept(kind, full_name(item))]
        doomed = [item for item in left if not awaits_collector(item)]
        if len(doomed) == len(items):
            for namespace in {item["metadata"].get("namespace") for item in doomed}:
                self.api.delete_all(kind, namespace)
        else:
            for item in doomed:
                self.api.delete(kind, full_name(item), unless=[404, 409])
        for item in doomed:
            self._release(kind, item)
        return [f"{kind} {full_name(item)}" for item in left]

    def _empty(self, kind):
        wait_for(lambda: not self._sweep(kind), lambda: f"the end of {self._sweep(kind)}")

    def reset(self, created):
        """Back to a fresh installation. `created` has the kind and name of what a test made."""
        self.start_api_server()
        for kind, name in reversed(created):
            if kind not in SWEPT_KINDS and not self._is_kept(kind, name):
                self.api.delete(kind, name, unless=[404])
        for kind in SWEPT_KINDS:
            self._empty(kind)
        self._install()
