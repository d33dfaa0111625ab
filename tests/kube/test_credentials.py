"""Finding the API server and proving who we are."""

import base64
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from harness import skip_outside_ci
from scheduler import COMMAND, ENVIRONMENT

INSTALL = ["crds", "--install"]
REACHED = "exists, and is left as it is"


def write_config(kube, name="config", cluster=None, user=None):
    """With the administrator's token and the server's authority, unless told otherwise."""
    cluster = {"server": kube.plane.server, "certificate-authority": str(kube.plane.authority),
               **(cluster or {})}
    path = kube.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(yaml.safe_dump({
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "k", "user": "u"}}],
        "clusters": [{"name": "k", "cluster": cluster}],
        "users": [{"name": "u", "user": user or {"token": kube.plane.token}}]}))
    return path


def test_the_flag_then_the_variable_then_the_home_folder(kube):
    good = write_config(kube, ".kube/config")
    bad = write_config(kube, "bad", user={"token": "wrong"})
    assert REACHED in kube.sluice(*INSTALL).stdout
    result = kube.sluice(*INSTALL, "--kubeconfig", good, env={"KUBECONFIG": str(bad)})
    assert REACHED in result.stdout
    result = kube.sluice(*INSTALL, env={"KUBECONFIG": f"{kube.folder}/none:{good}:{bad}"})
    assert REACHED in result.stdout
    assert "401" in kube.sluice(*INSTALL, env={"KUBECONFIG": f"{bad}:{good}"}, code=1).stderr


class CutShort(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(401)
        self.send_header("Content-Length", "100")
        self.end_headers()


def test_a_refusal_that_is_cut_short_is_still_a_refusal(kube):
    with HTTPServer(("127.0.0.1", 0), CutShort) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        config = write_config(kube, cluster={"server": f"http://127.0.0.1:{server.server_port}"})
        result = kube.sluice(*INSTALL, "--kubeconfig", config, code=1)
        server.shutdown()
    assert ": 401" in result.stderr


def test_a_file_from_windows_with_relative_paths(kube):
    path = write_config(kube, "inner/config", {"certificate-authority": "ca.crt"},
                        {"tokenFile": "token"})
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    (path.parent / "ca.crt").write_bytes(kube.plane.authority.read_bytes())
    (path.parent / "token").write_bytes(b"\xef\xbb\xbf" + kube.plane.token.encode() + b"\r\n")
    assert REACHED in kube.sluice(*INSTALL, "--kubeconfig", path).stdout


def test_what_else_kubectl_accepts(kube):
    path = write_config(kube, cluster={"server": kube.plane.server.replace("https", "HTTPS")},
                        user={"token": kube.plane.token, "username": "", "as": ""})
    path.write_bytes(path.read_text().encode("utf-16"))
    assert REACHED in kube.sluice(*INSTALL, "--kubeconfig", path).stdout
    path = write_config(kube, user={"as": "ann"})
    assert 'user has "as"' in kube.sluice(*INSTALL, "--kubeconfig", path, code=1).stderr


def test_a_client_certificate(kube):
    def openssl(*words, **options):
        return subprocess.run(["openssl", *map(str, words)], check=True, capture_output=True,
                              **options).stdout

    key = openssl("ecparam", "-name", "prime256v1", "-genkey", "-noout")
    (kube.folder / "key").write_bytes(key)
    subject = "/O=system:masters/CN=ann"
    request = openssl("req", "-new", "-key", kube.folder / "key", "-subj", subject)
    certificate = openssl("x509", "-req", "-CA", kube.plane.authority, "-set_serial", 9,
                          "-CAkey", kube.plane.folder / "ca.key", input=request)
    encoded = base64.b64encode(certificate).decode()
    path = write_config(kube, user={"client-certificate-data": encoded, "client-key": "key"})
    assert REACHED in kube.sluice(*INSTALL, "--kubeconfig", path).stdout


def test_a_program_that_prints_the_token(kube):
    plugin = kube.folder / "plugin"
    plugin.write_text('#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >"$1"\n'
                      'printf \'{"status": {"token": "%s"}}\' "$SECRET"\n')
    plugin.chmod(0o755)
    path = write_config(kube, user={"exec": {
        "apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin",
        "args": [str(kube.folder / "info")],
        "env": [{"name": "SECRET", "value": kube.plane.token}]}})
    assert REACHED in kube.sluice(*INSTALL, "--kubeconfig", path, env={"SECRET": "outer"}).stdout
    assert json.loads((kube.folder / "info").read_text())["kind"] == "ExecCredential"


def test_the_servers_certificate_is_checked(kube):
    by_name = {"server": kube.plane.server.replace("127.0.0.1", "localhost")}
    for cluster, code in [({"certificate-authority": None}, 1), (by_name, 1),
                          ({"certificate-authority": None, "insecure-skip-tls-verify": True}, 0),
                          ({**by_name, "tls-server-name": "127.0.0.1"}, 0)]:
        path = write_config(kube, cluster=cluster)
        result = kube.sluice(*INSTALL, "--kubeconfig", path, code=code)
        assert ("certificate" in result.stderr) == bool(code)


def test_a_pods_own_account(kube):
    if os.geteuid() != 0:
        skip_outside_ci("needs root, to mount the account's folder")
    (kube.folder / "token").write_text(kube.plane.token)
    account = "/var/run/secrets/kubernetes.io/serviceaccount"
    script = (f'mount -t tmpfs none /var/run && mkdir -p {account} && cp "$1" "$2" {account} '
              '&& shift 2 && "$@"')
    result = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script, "sh", kube.folder / "token",
         kube.plane.authority, *COMMAND, *INSTALL], capture_output=True, text=True,
        env={**ENVIRONMENT, "KUBERNETES_SERVICE_HOST": "127.0.0.1",
             "KUBERNETES_SERVICE_PORT": kube.plane.server.rpartition(":")[2]})
    assert REACHED in result.stdout, result.stderr


@pytest.mark.parametrize("text, words", [
    ("", "has no current-context"), ("current-context: c", 'defines no context "c"'),
    ("a:\n\tb: c", "line 2"), ("[" * 100000, "nested more than 64 deep"),
    ("&a [*a]", "nested more")],
    ids=["empty", "no context", "tab", "deep", "endless"])
def test_a_kubeconfig_that_cannot_be_used(kube, text, words):
    (kube.folder / "config").write_text(text)
    assert words in kube.sluice("--kubeconfig", kube.folder / "config", code=1).stderr


@pytest.mark.parametrize("words, complaint", [
    (["--lease", "sluice"], "--lease takes NAMESPACE/NAME"), (["--frob"], 'no option "--frob"'),
    (["--lease-duration", "0"], "seconds from 1"), (["--install"], "--install goes with crds"),
    (["--scheduler-names", ","], "at least one name"), (["queues"], 'no subcommand "queues"')])
def test_a_wrong_command_line(kube, words, complaint):
    assert complaint in kube.sluice(*words, code=2).stderr
