"""All the nodes, and what a test can do to them."""

import asyncio
import functools

from sandbox.node.api import now, path_of
from sandbox.node.machine import Machine
from sandbox.node.node import Node
from sandbox.node.pod import ENDED
from sandbox.node.proxy import Proxy
from sandbox.node.volumes import provision
from sandbox.objects import Json


class Fleet:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._api = machine.api
        self._proxy = Proxy()
        self._nodes: dict[str, Node] = {}
        self._pods: dict[str, Json] = {}

    async def run(self) -> None:
        service_changed = self._proxy.service_changed
        await asyncio.gather(
            self._api.watch("pods", self._pod_changed, self._pod_deleted),
            self._api.watch("services", service_changed, functools.partial(service_changed, gone=True)),
            self._proxy.run(),
            provision(self._machine),
        )

    async def power_off(self) -> None:
        await asyncio.gather(*(node.power_off() for node in self._nodes.values()))

    async def add(self, name: str, gpus: int, labels: dict[str, str]) -> None:
        node = Node(self._machine, name, gpus, labels)
        await node.register()
        self._nodes[name] = node
        await self.restore(name)

    async def lose(self, name: str) -> None:
        """Also writes at once what the node controller would after 50 s of silence. Its taints then follow."""
        node = self._node(name)
        await node.power_off()
        silent = {"status": "Unknown", "reason": "NodeStatusUnknown", "message": "Kubelet stopped posting node status."}
        await self._api.call("PATCH", f"{node.path}/status", {"status": _condition(type="Ready", **silent)})
        for path, pod in await self._pods_on(name):
            if pod["status"]["phase"] not in ENDED:
                await self._api.attempt("PATCH", f"{path}/status", {"status": _condition(type="Ready", status="False")})

    async def restore(self, name: str) -> None:
        node = self._node(name)
        if not node.up:
            await node.boot()
            for pod in self._pods.values():
                if pod["spec"].get("nodeName") == name:
                    node.pod_changed(pod)

    async def remove(self, name: str) -> None:
        """Also does at once what the pod garbage collector would after a minute."""
        node = self._node(name)
        await node.power_off()
        del self._nodes[name]
        await self._api.attempt("DELETE", node.path)
        for path, pod in await self._pods_on(name):
            if pod["status"]["phase"] not in ENDED:
                orphaned = _condition(type="DisruptionTarget", status="True", reason="DeletionByPodGC")
                await self._api.attempt("PATCH", f"{path}/status", {"status": {"phase": "Failed", **orphaned}})
            await self._api.attempt("DELETE", path, {"gracePeriodSeconds": 0})

    async def set_proxy_lag(self, seconds: float) -> None:
        self._proxy.lag = seconds

    async def set_mirror(self, host: str, mirror: str) -> None:
        self._machine.images.mirrors[host] = mirror

    def _node(self, name: str) -> Node:
        if name not in self._nodes:
            raise LookupError(f"No node is named {name!r}. There are: {', '.join(self._nodes) or 'none'}.")
        return self._nodes[name]

    async def _pods_on(self, name: str) -> list[tuple[str, Json]]:
        pods = (await self._api.call("GET", f"/api/v1/pods?fieldSelector=spec.nodeName={name}"))["items"]
        return [(path_of("pods", pod["metadata"]["namespace"], pod["metadata"]["name"]), pod) for pod in pods]

    def _pod_changed(self, pod: Json) -> None:
        self._pods[pod["metadata"]["uid"]] = pod
        self._proxy.pod_changed(pod)
        if node := self._nodes.get(pod["spec"].get("nodeName")):
            node.pod_changed(pod)

    def _pod_deleted(self, pod: Json) -> None:
        del self._pods[pod["metadata"]["uid"]]
        self._proxy.pod_changed(pod, gone=True)
        if node := self._nodes.get(pod["spec"].get("nodeName")):
            node.pod_deleted(pod)


def _condition(**fields: str) -> Json:
    return {"conditions": [{**fields, "lastTransitionTime": now()}]}
