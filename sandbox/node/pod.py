"""One pod on a node: volumes, then containers in order, then its end; and its status all along."""

import asyncio
import shutil
import time

from sandbox.node import volumes
from sandbox.node.api import ApiError, now, path_of
from sandbox.node.container import RETRY, Container
from sandbox.node.environment import ConfigError
from sandbox.node.machine import Machine, Tasks
from sandbox.node.pod_context import PodContext
from sandbox.objects import Json, holds

ENDED = ("Succeeded", "Failed")


class Pod(PodContext):
    def __init__(self, machine: Machine, pod: Json) -> None:
        super().__init__(machine, pod)
        status, policy = pod["status"], self.spec["restartPolicy"]
        known = {s["name"]: s for s in status.get("initContainerStatuses", []) + status.get("containerStatuses", [])}
        init_policy = "Never" if policy == "Never" else "OnFailure"
        self._init = [
            Container(self, spec, spec.get("restartPolicy", init_policy), known.get(spec["name"]))
            for spec in self.spec.get("initContainers", [])
        ]
        self._sidecars = [container for container in self._init if container.restart_policy == "Always"]
        self._main = [Container(self, spec, policy, known.get(spec["name"])) for spec in self.spec["containers"]]
        self.containers: dict[str, Container] = {container.name: container for container in self._init + self._main}

        self._path = path_of("pods", self.namespace, self.name)
        self._start_time: str = status.get("startTime") or now()
        self._initialised = not self._init
        self._outcome: Json = {}
        self._conditions: dict[str, Json] = {}
        self._deleted = asyncio.Event()
        self._edited = asyncio.Event()
        self._runs: dict[str, asyncio.Task[None]] = {}
        self._tasks = Tasks()
        self.update(pod)

    def update(self, pod: Json, gone: bool = False) -> None:
        if any(pod["metadata"].get(part) != self.object["metadata"].get(part) for part in ("labels", "annotations")):
            self._edited.set()
        grace, self.object = self.grace, pod
        if self.stopping and self.grace < grace:
            for container in self.containers.values():
                self._tasks.start(container.stop(0))
        if gone or "deletionTimestamp" in pod["metadata"]:
            self._deleted.set()
        if self._deleted.is_set() or pod["status"]["phase"] in ENDED:
            self._stop.set()
        if "readinessGates" in self.spec:
            self.changed.set()

    async def run(self) -> None:
        """Returns once the pod is deleted. Cancelling is a power cut: the processes die and nothing is reported."""
        try:
            if self.object["status"]["phase"] not in ENDED:
                await self._live()
            await self._deleted.wait()
            options = {"gracePeriodSeconds": 0, "preconditions": {"uid": self.uid}}
            await self.machine.api.attempt("DELETE", self._path, options)
            shutil.rmtree(self.directory, ignore_errors=True)
        finally:
            await self._tasks.cancel()

    async def _live(self) -> None:
        self.logs.mkdir(parents=True, exist_ok=True)
        self._tasks.start(self._report_changes())
        self._tasks.start(self._run_containers()).add_done_callback(lambda _: self._stop.set())
        overdue = {}
        try:
            await asyncio.wait_for(self._stop.wait(), self.spec.get("activeDeadlineSeconds"))
        except TimeoutError:
            self._stop.set()
            message = "Pod was active on the node longer than the specified deadline"
            overdue = {"phase": "Failed", "reason": "DeadlineExceeded", "message": message}

        deadline = time.monotonic() + self.grace
        await self._stop_containers([c for c in self.containers.values() if c not in self._sidecars], self.grace)
        await self._stop_containers(self._sidecars, max(deadline - time.monotonic(), 0))
        await self._tasks.cancel()
        if self._deleted.is_set() or overdue:
            for container in self.containers.values():
                container.abandon()
        self._outcome = overdue or {"phase": "Succeeded" if all(c.exit_code == 0 for c in self._main) else "Failed"}
        await self._report(self._status())

    async def _run_containers(self) -> None:
        for volume in self.spec.get("volumes", []):
            await self._mount(volume)
        self._tasks.start(self._refresh_downward_api())
        for container in self._init:
            run = self._start(container)
            if container in self._sidecars:
                await container.started.wait()
                continue
            await run
            if container.exit_code != 0:
                return
        self._initialised = True
        self.changed.set()
        await asyncio.wait([self._start(container) for container in self._main])

    def _start(self, container: Container) -> asyncio.Task[None]:
        run = self._runs[container.name] = self._tasks.start(container.run())
        return run

    async def _mount(self, volume: Json) -> None:
        name = volume["name"]
        while name not in self.volumes:
            try:
                directory = self.directory / "volumes" / name
                self.volumes[name] = await volumes.set_up(self.machine, self.object, self.address, volume, directory)
            except ConfigError as error:
                await self.warn("FailedMount", f'MountVolume.SetUp failed for volume "{name}" : {error}')
                await asyncio.sleep(RETRY)

    async def _refresh_downward_api(self) -> None:
        while await self._edited.wait():
            self._edited.clear()
            for volume in self.spec.get("volumes", []):
                if "downwardAPI" in volume:
                    await volumes.set_up(self.machine, self.object, self.address, volume, self.volumes[volume["name"]])

    async def _stop_containers(self, containers: list[Container], grace: float) -> None:
        if running := [container for container in containers if container.running]:
            for container in running:
                self._tasks.start(container.stop(grace))
            await asyncio.wait([self._runs[container.name] for container in running])

    async def _report_changes(self) -> None:
        while True:
            # Changes that come together make one write.
            await asyncio.sleep(0.02)
            self.changed.clear()
            await self._report(self._status())
            await self.changed.wait()

    async def _report(self, status: Json) -> None:
        if self.object["status"]["phase"] in ENDED:
            # Someone else ended the pod, as an eviction does, and their word stands.
            del status["phase"]
        try:
            patch = {"metadata": {"uid": self.uid}, "status": status}
            await self.machine.api.attempt("PATCH", f"{self._path}/status", patch)
        except ApiError as error:
            # The uid is refused when another pod has taken the name.
            if "metadata.uid" not in str(error):
                raise

    def _status(self) -> Json:
        began = all("waiting" not in c.status["state"] or c.status["lastState"] for c in self._main)
        ready = not self._outcome and all(c.status["ready"] for c in self._main + self._sidecars)
        gates_open = all(holds(self.object, gate["conditionType"]) for gate in self.spec.get("readinessGates", []))
        why = {"Succeeded": "PodCompleted", "Failed": "PodFailed"}.get(self._outcome.get("phase", ""))
        return {
            "phase": "Running" if began else "Pending",
            "startTime": self._start_time,
            "hostIP": "127.0.0.1",
            "podIP": self.address,
            "podIPs": [{"ip": self.address}],
            "conditions": [
                self._condition("Initialized", self._initialised, "ContainersNotInitialized"),
                self._condition("ContainersReady", ready, why or "ContainersNotReady"),
                self._condition("Ready", ready and gates_open, why or "ContainersNotReady"),
            ],
            "initContainerStatuses": [
                c.status if c in self._sidecars else c.status | {"ready": c.exit_code == 0} for c in self._init
            ],
            "containerStatuses": [container.status for container in self._main],
            **self._outcome,
        }

    def _condition(self, kind: str, met: bool, reason: str) -> Json:
        if self._conditions.get(kind, {}).get("status") != str(met):
            self._conditions[kind] = {"type": kind, "status": str(met), "lastTransitionTime": now()}
        return self._conditions[kind] | {"reason": None if met else reason}
