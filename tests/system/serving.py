"""A real `sluice web` on a cluster, and a client whose every answer is held to openapi.json."""

import http.client
import json
import re
from contextlib import contextmanager
from urllib.parse import quote, urlencode, urlsplit

from harness import PATIENCE_S, PROJECT

DESCRIPTION = json.loads((PROJECT / "src/web/openapi.json").read_text())
TYPES = {"object": dict, "array": list, "string": str, "integer": int, "number": (int, float),
         "boolean": bool}


@contextmanager
def running_web(cluster, *words, **options):
    """Gives the process and its URL. It must end cleanly."""
    with cluster.start("sluice", "web", "--listen", "127.0.0.1:0", *words, stderr=None,
                       env={"ASAN_OPTIONS": "", "UBSAN_OPTIONS": ""}, **options) as web:
        try:
            yield web, re.fullmatch(r"Sluice serves (\S+)\n", web.stdout.readline())[1]
        finally:
            web.terminate()
            code = web.wait(PATIENCE_S)
    assert code == 0


@contextmanager
def serving(cluster, *words, **options):
    with running_web(cluster, *words, **options) as (_, url):
        yield url


def resolved(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = DESCRIPTION["components"][kind][name]
    if "allOf" not in node:
        return node
    parts = [resolved(part) for part in node["allOf"]]
    return {"type": "object", "required": [name for part in parts for name in part["required"]],
            "properties": {name: each for part in parts
                           for name, each in part["properties"].items()}}


def conform(value, schema, where="$"):
    """Stricter than the description is to clients: a field that it leaves out is a fault."""
    schema = resolved(schema)
    if value is None:
        assert schema.get("nullable"), where
        return
    assert isinstance(value, TYPES[schema["type"]]), (where, value)
    assert value in schema.get("enum", [value]), (where, value)
    if schema["type"] == "array":
        for item in value:
            conform(item, schema["items"], where + "[]")
    elif "properties" in schema:
        assert set(schema.get("required", [])) <= set(value) <= set(schema["properties"]), where
        for name, item in value.items():
            conform(item, schema["properties"][name], f"{where}.{name}")


class Api:
    def __init__(self, url, token=None):
        self.address = urlsplit(url).netloc
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def raw(self, method, path, body=None, headers=None):
        """The response, not yet read."""
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE_S)
        connection.request(method, path, body, {**self.headers, **(headers or {})})
        return connection.getresponse()

    def call(self, method, path, body=None, status=200, headers=None, **query):
        response = self.raw(method, f"/api/v1{quote(path)}?{urlencode(query)}",
                            None if body is None else json.dumps(body),
                            {"Content-Type": "application/json", **(headers or {})})
        text = response.read()
        assert response.status == status, text
        answers = DESCRIPTION["paths"][re.sub("^/jobs/[^/]+", "/jobs/{id}", path)][method.lower()]
        described = resolved(answers["responses"][str(status) if status < 400 else "default"])
        if "content" not in described:
            return text
        value = json.loads(text)
        conform(value, described["content"]["application/json"]["schema"])
        return value["error"] if status >= 400 else value

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def submit(self, status=201, headers=None, **fields):
        return self.call("POST", "/jobs", fields, status, headers)

    def signal(self, job, name, status=204):
        return self.call("POST", f"/jobs/{job}/signal", {"signal": name}, status)

    def ids(self, **query):
        """Of every page."""
        page = self.get("/jobs", **query)
        later = self.ids(**{**query, "before": page["next"]}) if page["next"] else []
        return [job["id"] for job in page["jobs"]] + later

    def events(self, headers=None):
        """Gives (name, id, data) until the stream ends."""
        response = self.raw("GET", "/api/v1/events", headers=headers)
        assert response.getheader("Content-Type") == "text/event-stream"
        fields = {}
        for line in response:
            name, _, text = line.decode().rstrip("\n").partition(": ")
            fields[name] = text
            if name == "data":
                if fields["event"] == "job":
                    conform(json.loads(text), {"$ref": "#/components/schemas/JobEvent"})
                yield fields["event"], fields["id"], json.loads(text)


def token(cluster, *words, **options):
    return cluster.out("sluice", "token", *words, **options).strip()
