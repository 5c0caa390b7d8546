"""A real etcd, kube-apiserver and kube-controller-manager on loopback."""

import json
import secrets
import ssl
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager, suppress

from daemon import wait_until
from programs import free_port, output, running

CONTROLLERS = "deployment,replicaset,job,garbagecollector,serviceaccount,resourcequota"


class Api:
    def __init__(self, url, authority, token):
        self.url, self.authority, self._token = url, authority, token
        https = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=authority))
        self._opener = urllib.request.build_opener(https, urllib.request.ProxyHandler({}))

    def __call__(self, path, body=None, method=None):
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": content_type}
        data = None if body is None else json.dumps(body).encode()
        with self._opener.open(urllib.request.Request(self.url + path, data, headers, method=method)) as answer:
            return json.load(answer)

    def has(self, path):
        with suppress(urllib.error.URLError):
            return self(path)

    def write_kubeconfig(self, path):
        cluster = {"server": self.url, "certificate-authority": str(self.authority)}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self._token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        path.write_text(json.dumps(config))
        path.chmod(0o600)


@contextmanager
def control_plane(folder):
    """Yields an administrator's Api, and leaves its `kubeconfig` in the folder."""
    key, certificate, token = folder / "key.pem", folder / "cert.pem", secrets.token_hex()
    subject = ["-subj", "/CN=kubernetes", "-addext", "subjectAltName=IP:127.0.0.1"]
    output("openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-keyout", key, "-out", certificate, *subject)
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    etcd, peer, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    api = Api(f"https://127.0.0.1:{port}", certificate, token)
    api.write_kubeconfig(folder / "kubeconfig")
    programs = {
        "etcd": {
            "data-dir": folder / "etcd",
            "listen-client-urls": etcd,
            "advertise-client-urls": etcd,
            "listen-peer-urls": peer,
        },
        "kube-apiserver": {
            "etcd-servers": etcd,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": port,
            "tls-cert-file": certificate,
            "tls-private-key-file": key,
            "token-auth-file": folder / "tokens.csv",
            "authorization-mode": "RBAC",
            "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
            "service-account-issuer": api.url,
            "service-account-key-file": certificate,
            "service-account-signing-key-file": key,
            "service-cluster-ip-range": "10.96.0.0/24",
        },
        "kube-controller-manager": {
            "kubeconfig": folder / "kubeconfig",
            "controllers": CONTROLLERS,
            "leader-elect": "false",
            "secure-port": 0,
        },
    }
    with ExitStack() as stack:
        for program, flags in programs.items():
            arguments = [f"--{name}={value}" for name, value in flags.items()]
            stack.enter_context(running(folder / f"{program}.log", program, *arguments))
            if program == "kube-apiserver":  # the controllers give up on it after ten seconds
                wait_until(lambda: api.has("/api/v1/namespaces/default"))
        wait_until(lambda: api.has("/api/v1/namespaces/default/serviceaccounts/default"))
        yield api
