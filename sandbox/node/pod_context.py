"""What the containers of one pod share: its identity, its address, its files, and the order to stop."""

import asyncio
import contextlib
from pathlib import Path

from sandbox.node.api import ApiError, now, path_of
from sandbox.node.machine import Machine
from sandbox.objects import Json


class PodContext:
    def __init__(self, machine: Machine, pod: Json) -> None:
        self.machine = machine
        self.object = pod
        self.spec: Json = pod["spec"]
        self.name: str = pod["metadata"]["name"]
        self.namespace: str = pod["metadata"]["namespace"]
        self.uid: str = pod["metadata"]["uid"]
        self.address: str = pod["status"].get("podIP") or next(machine.pod_addresses)
        # Short, since a Unix socket's path may not pass 107 bytes.
        self.directory: Path = machine.directory / "pods" / self.uid[:8]
        self.logs: Path = machine.directory / "logs" / self.namespace / f"{self.name}.{self.uid[:8]}"
        self.volumes: dict[str, Path] = {}
        self.changed = asyncio.Event()
        self._stop = asyncio.Event()
        self._warnings: set[str] = set()

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    @property
    def grace(self) -> int:
        return int(
            self.object["metadata"].get("deletionGracePeriodSeconds", self.spec["terminationGracePeriodSeconds"])
        )

    async def warn(self, reason: str, message: str) -> None:
        if message in self._warnings:
            return
        self._warnings.add(message)
        event = {
            "metadata": {"generateName": f"{self.name}."},
            "involvedObject": {"kind": "Pod", "namespace": self.namespace, "name": self.name, "uid": self.uid},
            "source": {"component": "sandbox-node", "host": self.spec["nodeName"]},
            "type": "Warning",
            "reason": reason,
            "message": message,
            "firstTimestamp": now(),
            "lastTimestamp": now(),
            "count": 1,
        }
        with contextlib.suppress(ApiError):  # A namespace that is being deleted takes no events.
            await self.machine.api.call("POST", path_of("events", self.namespace), event)
