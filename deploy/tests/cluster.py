"""A real API server and etcd on loopback, with no node."""

import contextlib
import json
import secrets

import yaml
from support import attempt, background, run, wait_for


class Cluster:
    def __init__(self, kubeconfig):
        self.kubeconfig = kubeconfig
        self._kubectl = ["kubectl", f"--kubeconfig={kubeconfig}"]
        self._kubectl.append(f"--cache-dir={kubeconfig.parent}/cache")

    def attempt(self, *arguments, objects=()):
        return attempt(*self._kubectl, *arguments, input=yaml.safe_dump_all(objects))

    def run(self, *arguments, objects=()):
        return run(*self._kubectl, *arguments, input=yaml.safe_dump_all(objects))

    def restricted_namespace(self):
        """Makes a namespace, and returns the flag that selects it."""
        name = f"test-{secrets.token_hex(4)}"
        labels = {f"pod-security.kubernetes.io/{m}": "restricted" for m in ("enforce", "warn")}
        metadata = {"name": name, "labels": labels}
        account = {"name": "default", "namespace": name}
        objects = [
            {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata},
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account},
        ]
        self.run("create", "-f-", objects=objects)
        return f"--namespace={name}"


@contextlib.contextmanager
def start(folder):
    token = secrets.token_hex(16)
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    run("openssl", "genrsa", "-out", folder / "accounts.key", "2048")
    address = "https://127.0.0.1:6443"
    server = {"server": address, "certificate-authority": f"{folder}/apiserver.crt"}
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
    api_server = [
        "kube-apiserver",
        "--etcd-servers=http://127.0.0.1:2379",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--cert-dir={folder}",
        f"--token-auth-file={folder}/tokens.csv",
        f"--service-account-key-file={folder}/accounts.key",
        f"--service-account-signing-key-file={folder}/accounts.key",
        f"--service-account-issuer={address}",
    ]
    with (
        background("etcd", f"--data-dir={folder}/etcd", log=folder / "etcd.log"),
        background(*api_server, log=folder / "api.log") as process,
    ):
        cluster = Cluster(folder / "kubeconfig")

        def is_ready():
            assert process.poll() is None, (folder / "api.log").read_text()
            return cluster.attempt("get", "--raw=/readyz").returncode == 0

        wait_for(is_ready)
        yield cluster
