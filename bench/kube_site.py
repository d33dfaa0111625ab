"""A real control plane with nodes and pending pods, from which each run of a benchmark starts."""

import contextlib
import http.client
import itertools
import json
import os
import re
import shutil
import ssl
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from harness import PROJECT
from schedulers import BenchError, processor_s

PROGRAMS = PROJECT / "build/kubernetes/bin"
MANIFESTS = PROJECT / "packaging/kubernetes"
SCHEDULER_NAME = "sluice"
CPUS_PER_NODE = 32
PODS = "/api/v1/namespaces/default/pods"
EVENTS = "/api/v1/namespaces/default/events"
METADATA_ONLY = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata"
WRITES = re.compile(r'^apiserver_request_total{.*,resource="(\w+)",.*subresource="(\w*)",'
                    r'verb="(POST|PUT|PATCH|APPLY|DELETE)".*} (\S+)$', re.MULTILINE)
PATIENCE_S = 60
QUIET_SHARE_OF_A_CPU = 0.15


def node(name: str) -> dict[str, Any]:
    return {"apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
            "status": {"capacity": {"cpu": str(CPUS_PER_NODE), "memory": "128Gi", "pods": "110"}}}


def pod(name: str) -> dict[str, Any]:
    container = {"name": "main", "image": "none",
                 "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name},
            "spec": {"schedulerName": SCHEDULER_NAME, "containers": [container]}}


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.stock_kubeconfig = folder / "scheduler.kubeconfig"
        self.sluice_kubeconfig = folder / "sluice.kubeconfig"
        self.env = {"PATH": f"{PROGRAMS}:/usr/bin:/bin", "HOME": str(folder)}

    def run(self, *words: str | Path, given: str = "") -> str:
        return subprocess.check_output(words, env=self.env, input=given, text=True)

    def kubectl(self, *words: str | Path, given: str = "") -> str:
        return self.run("kubectl", "--kubeconfig", self.folder / "kubeconfig", *words, given=given)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        script = PROJECT / "scripts/kube-control-plane"
        self.run(script, "up", self.folder)
        try:
            yield
        finally:
            self.run(script, "down", self.folder)

    @contextlib.contextmanager
    def copied(self) -> Iterator["Site"]:
        """A running copy of this stopped one."""
        site = Site(shutil.copytree(self.folder, self.folder.with_name("run")))
        os.sync()  # Or etcd's first syncs would wait for the copy to be written.
        with site.running():
            yield site
        shutil.rmtree(site.folder)

    def install_sluice(self) -> None:
        """With its own account, since an administrator would be exempt from flow control."""
        self.kubectl("create", "-f", MANIFESTS / "crds", "-f", MANIFESTS / "sluice.yaml")
        self.kubectl("delete", "-n", "sluice-system", "deployment", "sluice",
                     "--cascade=foreground")
        token = self.kubectl("create", "token", "-n", "sluice-system", "sluice", "--duration=24h")
        config = json.loads(self.kubectl("config", "view", "--raw", "-o", "json"))
        config["users"][0]["user"] = {"token": token.strip()}
        self.sluice_kubeconfig.write_text(json.dumps(config))

    def fill(self, nodes: int, pods: int) -> None:
        items = [*(node(f"n{number}") for number in range(nodes)),
                 *(pod(f"p{number}") for number in range(pods))]
        self.kubectl("create", "--validate=false", "-f", "-",
                     given=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))

    def cpu_seconds(self) -> float:
        return sum(processor_s(int(path.read_text())) for path in self.folder.glob("*.pid"))

    def settle(self) -> None:
        """The controllers are still filling their caches when the API server reports ready."""
        for _ in range(PATIENCE_S):
            before = self.cpu_seconds()
            time.sleep(1)
            if self.cpu_seconds() - before < QUIET_SHARE_OF_A_CPU:
                return
        raise BenchError("the control plane stays busy with no scheduler running")

    def connect(self) -> contextlib.closing[http.client.HTTPSConnection]:
        address = urlsplit((self.folder / "server").read_text().strip()).netloc
        trust = ssl.create_default_context(cafile=self.folder / "ca.crt")
        return contextlib.closing(
            http.client.HTTPSConnection(address, timeout=PATIENCE_S, context=trust))

    def headers(self, accept: str = "application/json") -> dict[str, str]:
        token = (self.folder / "token").read_text().strip()
        return {"Authorization": f"Bearer {token}", "Accept": accept,
                "Content-Type": "application/json"}

    @contextlib.contextmanager
    def request(self, path: str, accept: str, **query: Any) -> Iterator[http.client.HTTPResponse]:
        with self.connect() as connection:
            connection.request("GET", f"{path}?{urlencode(query)}", headers=self.headers(accept))
            answer = connection.getresponse()
            if answer.status != 200:
                raise BenchError(f"GET {path}: {answer.read().decode()}")
            yield answer

    def create(self, path: str, items: list[dict[str, Any]]) -> None:
        with self.connect() as connection:
            for item in items:
                connection.request("POST", path, json.dumps(item).encode(), self.headers())
                answer = connection.getresponse()
                text = answer.read().decode()
                if answer.status != 201:
                    raise BenchError(f"POST {path}: {text}")

    def listing(self, path: str, **query: Any) -> Any:
        with self.request(path, "application/json", **query) as answer:
            return json.load(answer)

    def bindings(self) -> Iterator[float]:
        """When the watch is open, then when each pod is bound, and so leaves its selection."""
        version = self.listing(PODS, limit=1)["metadata"]["resourceVersion"]
        for attempt in itertools.count():  # The server closes a watch that falls behind.
            with self.request(PODS, METADATA_ONLY, watch="true", fieldSelector="spec.nodeName=",
                              resourceVersion=version) as stream:
                if attempt == 0:
                    yield time.monotonic()
                line = b""
                for line in stream:
                    if line.startswith(b'{"type":"DELETED"'):
                        yield time.monotonic()
                    elif line.startswith(b'{"type":"ERROR"'):
                        raise BenchError(f"the watch failed: {line.decode()}")
            if line:
                version = json.loads(line)["object"]["metadata"]["resourceVersion"]

    def count_events(self) -> int:
        page = self.listing(EVENTS, limit=1)
        return len(page["items"]) + int(page["metadata"].get("remainingItemCount", 0))

    def count_writes(self) -> Counter[str]:
        """Of every client, by verb and resource, refused or not. Leases are left out."""
        with self.request("/metrics", "text/plain") as answer:
            rows = WRITES.findall(answer.read().decode())
        if not rows:
            raise BenchError("the API server's metrics count no writes")
        writes: Counter[str] = Counter()
        for resource, subresource, verb, count in rows:
            if resource != "leases":
                writes[f"{verb} {resource}/{subresource}".rstrip("/")] += int(float(count))
        return writes

    def check_placement(self) -> None:
        counts = Counter(each["spec"].get("nodeName") for each in self.listing(PODS)["items"])
        if None in counts or max(counts.values()) > CPUS_PER_NODE:
            raise BenchError(f"{counts[None]} pods wait; the fullest: {counts.most_common(1)}")
