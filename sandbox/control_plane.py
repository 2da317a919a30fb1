"""etcd, kube-apiserver, kube-controller-manager and kube-scheduler."""

import http.client
import json
import os
import secrets
import time
from collections.abc import Callable
from ipaddress import IPv4Network
from pathlib import Path

import trustme

from sandbox.access import Access
from sandbox.network import free_port
from sandbox.process import Process
from sandbox.tools import tool

LOOPBACK = "127.0.0.1"
# An endpoint may not be a loopback address, so these could only fail and retry.
WITHOUT_ENDPOINTS = "*,-endpoints-controller,-endpointslice-controller,-endpointslice-mirroring-controller"
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Metadata", "verbs": ["create", "update", "patch", "delete", "deletecollection"]}],
}


class SandboxError(Exception):
    """A part of the sandbox failed; the message has its output."""


class ControlPlane:
    def __init__(
        self, directory: Path, services: IPv4Network, audit_log: Path | None, evict_after: int, address: str = LOOPBACK
    ) -> None:
        """Any other address is for a real node, in a network namespace of its own."""
        self._directory = directory
        self._services = services
        self._address = address
        self._audit_log = audit_log
        self._evict_after = evict_after
        self._processes: dict[str, Process] = {}
        self._port = free_port()
        self._etcd = f"https://127.0.0.1:{free_port()}"

        self._pki = directory / "pki"
        ca = trustme.CA()
        ca.cert_pem.write_to_path(self._pki / "ca.pem")
        certificate = ca.issue_cert(LOOPBACK, address, str(services[1]), common_name="control-plane")
        certificate.private_key_and_cert_chain_pem.write_to_path(self._pki / "server.pem")
        trustme.CA().private_key_pem.write_to_path(self._pki / "service-accounts.pem")
        self.access = Access(f"https://{address}:{self._port}", ca.cert_pem.bytes().decode(), secrets.token_hex())
        (self._pki / "tokens.csv").write_text(f"{self.access.token},admin,admin,system:masters\n")
        self._kubeconfig = self.access.write(directory / "kubeconfig")

    def start_etcd(self) -> None:
        peers = f"https://127.0.0.1:{free_port()}"
        # Whoever can write to etcd can run a pod, which is a process of ours. So it wants a client certificate.
        ca, server = self._pki / "ca.pem", self._pki / "server.pem"
        tls = [f"cert-file={server}", f"key-file={server}", f"trusted-ca-file={ca}", "client-cert-auth"]
        self._start(
            "etcd",
            *(f"{prefix}{flag}" for prefix in ("--", "--peer-") for flag in tls),
            f"--data-dir={self._directory / 'etcd'}",
            f"--listen-client-urls={self._etcd}",
            f"--advertise-client-urls={self._etcd}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
            "--unsafe-no-fsync",
        )

    def start_api_server(self) -> None:
        audit = []
        if self._audit_log:
            policy = self._directory / "audit-policy.json"
            policy.write_text(json.dumps(AUDIT_POLICY))
            audit = [f"--audit-policy-file={policy}", f"--audit-log-path={self._audit_log}", "--audit-log-maxsize=9999"]
        server, signing_key = self._pki / "server.pem", self._pki / "service-accounts.pem"
        self._start(
            "kube-apiserver",
            f"--etcd-servers={self._etcd}",
            f"--etcd-cafile={self._pki / 'ca.pem'}",
            f"--etcd-certfile={server}",
            f"--etcd-keyfile={server}",
            f"--bind-address={self._address}",
            f"--advertise-address={self._address}",
            f"--secure-port={self._port}",
            f"--endpoint-reconciler-type={'none' if self._address == LOOPBACK else 'lease'}",
            f"--tls-cert-file={server}",
            f"--tls-private-key-file={server}",
            f"--kubelet-client-certificate={server}",
            f"--kubelet-client-key={server}",
            "--kubelet-preferred-address-types=InternalIP",
            "--authorization-mode=RBAC",
            f"--token-auth-file={self._pki / 'tokens.csv'}",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={signing_key}",
            f"--service-account-signing-key-file={signing_key}",
            f"--service-cluster-ip-range={self._services}",
            f"--default-unreachable-toleration-seconds={self._evict_after}",
            "--allow-privileged",
            # This etcd cannot report a watch's progress, so every attempt to measure a resource's size would time out.
            "--feature-gates=SizeBasedListCostEstimate=false",
            *audit,
        )
        self.wait_for("the API server", lambda: self.get("/readyz") and self.get("/api/v1/namespaces/default"))

    def start_controller_manager(self) -> None:
        self._start(
            "kube-controller-manager",
            f"--kubeconfig={self._kubeconfig}",
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=500",
            "--kube-api-burst=1000",
            # This etcd cannot serve streamed lists, so every informer would try one and fall back.
            "--feature-gates=WatchListClient=false",
            f"--root-ca-file={self._pki / 'ca.pem'}",
            f"--service-account-private-key-file={self._pki / 'service-accounts.pem'}",
            f"--flex-volume-plugin-dir={self._directory / 'flex-volumes'}",
            f"--controllers={WITHOUT_ENDPOINTS if self._address == LOOPBACK else '*'}",
            "--node-monitor-period=1s",
            # Evict at full speed however many nodes the tests that share this cluster have lost.
            "--node-eviction-rate=10",
            "--secondary-node-eviction-rate=10",
            "--large-cluster-size-threshold=0",
            # A busy machine must not cost a node: a lost one is marked at once, by the node program.
            "--node-monitor-grace-period=1h",
        )

    def start_scheduler(self) -> None:
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": str(self._kubeconfig), "qps": 500, "burst": 1000},
            "leaderElection": {"leaderElect": False},
            "podMaxBackoffSeconds": 1,
        }
        path = self._directory / "scheduler.json"
        path.write_text(json.dumps(config))
        self._start("kube-scheduler", f"--config={path}", "--secure-port=0")

    def stop(self, *names: str) -> None:
        """Kill the named programs, or all."""
        processes = [self._processes.pop(name) for name in names or list(self._processes)]
        for process in processes:
            process.kill()
        for process in processes:
            process.wait()

    def get(self, path: str) -> bytes | None:
        """The body of a successful answer."""
        connection = http.client.HTTPSConnection(self._address, self._port, timeout=10, context=self.access.tls())
        try:
            connection.request("GET", path, headers=self.access.headers)
            response = connection.getresponse()
            return response.read() if response.status == 200 else None
        except (OSError, http.client.HTTPException):
            return None
        finally:
            connection.close()

    def wait_for(self, what: str, done: Callable[[], object], timeout: float = 180) -> None:
        deadline = time.monotonic() + timeout
        while not done():
            for name, process in self._processes.items():
                if not process.running:
                    raise SandboxError(f"{name} exited:\n{process.log.read_text()[-2000:]}")
            if time.monotonic() > deadline:
                raise SandboxError(f"Waited {timeout:.0f} s for {what}. Logs are in {self._directory / 'logs'}.")
            time.sleep(0.1)

    def _start(self, name: str, *flags: str) -> None:
        # No other variable: etcd reads ETCD_*, and the Kubernetes programs would find a cluster that hosts us.
        env = {"GOGC": os.environ.get("GOGC", "100")}
        self._processes[name] = Process([tool(name), *flags], self._directory / "logs" / f"{name}.log", env)
