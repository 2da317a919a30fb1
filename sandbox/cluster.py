"""A whole cluster behind one synchronous object."""

import dataclasses
import functools
import json
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from sandbox import bundle
from sandbox.control_plane import ControlPlane, SandboxError
from sandbox.directory import claimed
from sandbox.network import reserve_network
from sandbox.node_program import NodeProgram
from sandbox.objects import Json
from sandbox.tools import tool

__all__ = ["Cluster", "SandboxError"]

DEFAULT_NODES = {"node-a": 8, "node-b": 8}


class Cluster:
    """Runs from `with` to its end, and never outlives this process.

    `nodes` maps names to GPUs. With `controllers=False` only etcd and the API server run. With `audit=True`,
    `writes()` lists what was written. `evict_after` is how many seconds pods tolerate a lost node.
    """

    def __init__(
        self,
        directory: Path | str,
        nodes: Mapping[str, int] = DEFAULT_NODES,
        *,
        controllers: bool = True,
        audit: bool = False,
        evict_after: int = 3,
    ) -> None:
        self.directory = Path(directory).resolve()
        self.kubeconfig = self.directory / "kubeconfig"
        self.audit_log = self.directory / "logs" / "audit.jsonl" if audit else None
        self._nodes = nodes
        self._controllers = controllers
        self._evict_after = evict_after
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException:
            self._cleanup.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def kubectl(self, *args: str, input: str | None = None) -> str:
        """kubectl's output, as the administrator. A failure raises `SandboxError` with kubectl's message."""
        options = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.directory / 'kubectl'}"]
        done = subprocess.run([tool("kubectl"), *options, *args], input=input or "", capture_output=True, text=True)
        if done.returncode:
            raise SandboxError(f"kubectl {' '.join(args)}: {done.stderr.strip() or done.stdout.strip()}")
        return done.stdout

    def kubeconfig_for(self, namespace: str, service_account: str) -> Path:
        token = self.kubectl("create", "token", service_account, "--namespace", namespace, "--duration=24h").strip()
        access = dataclasses.replace(self._plane.access, token=token, namespace=namespace)
        return access.write(self.directory / f"kubeconfig.{namespace}.{service_account}")

    def install_operator(
        self,
        args: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        replicas: int | None = None,
        manifests: str | None = None,
    ) -> None:
        """Apply `toolserving manifests`, or the YAML given in its place, and wait for the operator's pods.

        `args` and `env` add to the operator's own. Call it again to change them.
        """
        objects = bundle.customised(manifests or bundle.printed(), args, env or {}, replicas)
        known, earlier = self._crd_names(), {pod["metadata"]["uid"] for pod in self._operator_pods()}
        self.kubectl("apply", "--server-side", "--force-conflicts", "--filename=-", input=objects)
        self.wait_for_crd()
        if self._controllers:
            if self._crd_names() != known:
                self.restart_controller_manager()
            self._plane.wait_for("the operator", lambda: self._operator_is_up(earlier))

    def wait_for_crd(self, timeout: float = 180) -> None:
        """Until kubectl can use ToolServings: the CRD is established, discovered, and its schema is published.

        `kubectl wait --for=condition=Established` covers the first alone, and fails on a CRD with no conditions yet.
        """
        self._plane.wait_for("the CRD", self._kubectl_knows_the_crd, timeout)

    def add_node(self, name: str, gpus: int = 8, labels: Mapping[str, str] | None = None) -> None:
        """Pods that do not select a node's `labels` keep off it while another has room, so a test can own it."""
        self._order("add", name=name, gpus=gpus, labels=dict(labels or {}))
        self._wait_until_schedulable(name)

    def lose_node(self, name: str) -> None:
        """Cut a node's power: its processes die, and its pods stay in the API, not ready."""
        self._order("lose", name=name)
        self._plane.wait_for(f"{name} to be tainted", lambda: "node.kubernetes.io/unreachable" in self._taints(name))

    def restore_node(self, name: str) -> None:
        """Boot a lost node. The pods that are still bound to it restart if their policy says so."""
        self._order("restore", name=name)
        self._wait_until_schedulable(name)

    def remove_node(self, name: str) -> None:
        """Delete a node, lost or not, and its pods."""
        self._order("remove", name=name)

    def set_proxy_lag(self, seconds: float) -> None:
        """How long a change to a Service or a pod takes to reach the Service proxy."""
        self._order("set_proxy_lag", seconds=seconds)

    def set_mirror(self, host: str, mirror: str) -> None:
        """Has the nodes pull the images of `host` from `mirror`, which is a registry on loopback."""
        self._order("set_mirror", host=host, mirror=mirror)

    def claim_directory(self, namespace: str, name: str) -> Path:
        """Where a PersistentVolumeClaim's files are. It may be filled before the claim exists."""
        directory = self.directory / "claims" / namespace / name
        directory.mkdir(parents=True, exist_ok=True)
        return directory

    def restart_api_server(self) -> None:
        self._plane.stop("kube-apiserver")
        self._plane.start_api_server()

    def restart_controller_manager(self) -> None:
        """Call this after adding a CRD: the garbage collector otherwise takes up to 30 s to learn of it."""
        self._plane.stop("kube-controller-manager")
        self._plane.start_controller_manager()

    def writes(self) -> list[Json]:
        """Every write so far, as an audit event with `user.username`, `verb`, `objectRef` and `responseStatus`."""
        if not self.audit_log:
            raise SandboxError("Only a Cluster with audit=True records its writes.")
        *lines, _unfinished = self.audit_log.read_text().split("\n")
        return [json.loads(line) for line in lines]

    def _start(self) -> None:
        self._cleanup.enter_context(claimed(self.directory))
        network, reservation = reserve_network()
        self._cleanup.enter_context(reservation)
        self._plane = ControlPlane(self.directory, network.services, self.audit_log, self._evict_after)
        self._cleanup.callback(self._plane.stop)
        self._plane.start_etcd()
        self._plane.start_api_server()
        if not self._controllers:
            return
        self._plane.start_controller_manager()
        self._plane.start_scheduler()

        self._node_program = NodeProgram(self.directory, network)
        self._cleanup.callback(self._node_program.stop)
        for name, gpus in self._nodes.items():
            self.add_node(name, gpus)
        for needed in "serviceaccounts/default", "configmaps/kube-root-ca.crt":
            path = f"/api/v1/namespaces/default/{needed}"
            self._plane.wait_for(needed, functools.partial(self._plane.get, path))

    def _order(self, verb: str, **arguments: object) -> None:
        if not self._controllers:
            raise SandboxError("A Cluster with controllers=False has no nodes and no proxy.")
        self._node_program.order(verb, **arguments)

    def _operator_pods(self) -> list[Json]:
        pods = self._read(f"/api/v1/namespaces/{bundle.NAMESPACE}/pods")["items"]
        return [pod for pod in pods if bundle.is_operator(pod)]

    def _operator_is_up(self, earlier: set[str]) -> bool:
        deployment = self._read(f"/apis/apps/v1/namespaces/{bundle.NAMESPACE}/deployments/{bundle.NAME}")
        pods = self._operator_pods()
        for pod in pods:
            if pod["metadata"]["uid"] not in earlier and (why := bundle.failure(pod)):
                raise SandboxError(f"The operator does not start: {why}\nLogs are in {self.directory / 'logs'}.")
        return bundle.rolled_out(deployment, pods)

    def _crd_names(self) -> set[str]:
        crds = self._read("/apis/apiextensions.k8s.io/v1/customresourcedefinitions")["items"]
        return {crd["metadata"]["name"] for crd in crds}

    def _kubectl_knows_the_crd(self) -> bool:
        try:
            return bool(self.kubectl("explain", "toolservings"))
        except SandboxError:
            return False

    def _read(self, path: str) -> Any:
        if (body := self._plane.get(path)) is None:
            raise SandboxError(f"The API server did not return {path}.")
        return json.loads(body)

    def _taints(self, name: str) -> set[str]:
        return {taint["key"] for taint in self._read(f"/api/v1/nodes/{name}")["spec"].get("taints", [])}

    def _wait_until_schedulable(self, name: str) -> None:
        unwell = {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}
        self._plane.wait_for(f"{name} to be ready", lambda: not self._taints(name) & unwell)
