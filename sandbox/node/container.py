"""One container of a pod: pulled, started, probed, stopped and restarted as a process."""

import asyncio
import time
from pathlib import Path

from sandbox.images import Image, PullError
from sandbox.node import probes
from sandbox.node.actions import act
from sandbox.node.api import now
from sandbox.node.environment import ConfigError
from sandbox.node.launch import Launch, prepare
from sandbox.node.machine import Tasks
from sandbox.node.pod_context import PodContext
from sandbox.objects import Json
from sandbox.process import Process

# A process that exits with this code by itself, not by a signal, asks to be reported as OOMKilled.
OUT_OF_MEMORY = 137
RETRY = 0.5
MAX_BACK_OFF = 4


class Container:
    def __init__(self, pod: PodContext, spec: Json, restart_policy: str, status: Json | None) -> None:
        self.pod = pod
        self.spec = spec
        self.name: str = spec["name"]
        self.restart_policy = restart_policy
        self.started = asyncio.Event()
        self.status: Json = status or {
            "name": self.name,
            "image": spec["image"],
            "imageID": "",
            "restartCount": 0,
            "state": {
                "waiting": {"reason": "PodInitializing" if "initContainers" in pod.spec else "ContainerCreating"}
            },
            "lastState": {},
        }
        self.status |= {"ready": False, "started": False}
        if running := self.status["state"].get("running"):
            # Its node has rebooted.
            self.status["state"] = {
                "terminated": {"exitCode": 255, "reason": "Unknown", "finishedAt": now(), **running}
            }
        self._process: Process | None = None

    @property
    def exit_code(self) -> int | None:
        code: int | None = self.status["state"].get("terminated", {}).get("exitCode")
        return code

    @property
    def finished(self) -> bool:
        if self.restart_policy == "OnFailure":
            return self.exit_code == 0
        return self.restart_policy == "Never" and self.exit_code is not None

    def log(self, run: int) -> Path:
        return self.pod.logs / f"{self.name}.{run}.log"

    async def run(self) -> None:
        """Returns when the container is not to run again. Cancelling kills it."""
        back_off = RETRY
        while not self.finished and not self.pod.stopping:
            if self.exit_code is not None:
                await asyncio.sleep(0.1)
                message = f"back-off {back_off}s restarting failed container={self.name} pod={self.pod.name}"
                self._wait("CrashLoopBackOff", message)
                await asyncio.sleep(back_off)
                back_off = min(2 * back_off, MAX_BACK_OFF)
            image = await self._pull()
            self._launch = await self._prepare(image)
            if not self.pod.stopping:
                await self._run_once(image)

    async def stop(self, grace: float) -> None:
        """The preStop hook, SIGTERM, and SIGKILL when the grace period is over."""
        if not (process := self._process):
            return
        deadline = time.monotonic() + grace
        if grace and (hook := self.spec.get("lifecycle", {}).get("preStop")):
            await self._act({**hook, "timeoutSeconds": grace})
        process.terminate()
        # A kubelet leaves two seconds after SIGTERM, however long the hook took.
        await asyncio.sleep(max(deadline - time.monotonic(), 2))
        process.kill()

    @property
    def running(self) -> bool:
        return self._process is not None

    def abandon(self) -> None:
        """Its pod has ended, and a pod that has ended has no waiting containers."""
        if "waiting" in self.status["state"]:
            unknown = {
                "exitCode": 137,
                "reason": "ContainerStatusUnknown",
                "message": "The container could not be located when the pod was terminated",
            }
            self._report(state=self.status["lastState"] or {"terminated": unknown})

    def _report(self, **changes: object) -> None:
        if any(self.status.get(key) != value for key, value in changes.items()):
            self.status |= changes
            self.pod.changed.set()

    def _wait(self, reason: str, message: str) -> None:
        last = self.status["lastState"] if self.exit_code is None else self.status["state"]
        self._report(state={"waiting": {"reason": reason, "message": message}}, lastState=last)

    async def _pull(self) -> Image:
        name, always = self.spec["image"], self.spec["imagePullPolicy"] == "Always"
        back_off = RETRY
        while True:
            try:
                return await self.pod.machine.images.pull(name, self.pod.spec["nodeName"], always)
            except PullError as error:
                message = f'failed to pull and unpack image "{name}": failed to resolve reference: {error}'
            self._wait("ErrImagePull", message)
            await self.pod.warn("Failed", message)
            await asyncio.sleep(RETRY)
            self._wait("ImagePullBackOff", f'Back-off pulling image "{name}": ErrImagePull: {message}')
            back_off = min(2 * back_off, MAX_BACK_OFF)
            await asyncio.sleep(back_off)

    async def _prepare(self, image: Image) -> Launch:
        while True:
            try:
                return await prepare(self.pod, self.spec, image)
            except ConfigError as error:
                self._wait("CreateContainerConfigError", str(error))
                await self.pod.warn("Failed", f"Error: {error}")
                await asyncio.sleep(RETRY)

    async def _run_once(self, image: Image) -> None:
        run, began = self.status["restartCount"] + bool(self.status["lastState"]), now()
        self._report(restartCount=run, imageID=image.id)
        self.log(run).touch()
        try:
            process = self._process = self._launch.start(self._launch.command, self.log(run))
        except (OSError, ValueError) as error:
            failure = {"exitCode": 128, "reason": "StartError", "message": str(error), "finishedAt": began}
            self._report(state={"terminated": failure})
            return

        container_id = f"process://{process.pid}"
        self._report(state={"running": {"startedAt": began}}, containerID=container_id)
        probing = Tasks()
        probing.start(self._probe(probing))
        try:
            code = await asyncio.to_thread(process.wait)
        finally:
            process.kill()
            process.wait()
            self._process = None
            await probing.cancel()
        ending = {
            "exitCode": code if code >= 0 else 128 - code,
            "reason": {0: "Completed", OUT_OF_MEMORY: "OOMKilled"}.get(code, "Error"),
            "message": self._termination_message(process.log, failed=code != 0),
            "startedAt": began,
            "finishedAt": now(),
            "containerID": container_id,
        }
        self._report(state={"terminated": ending}, ready=False, started=False)

    def _termination_message(self, log: Path, failed: bool) -> str:
        """With the kubelet's limits: 4 KiB of the file, 80 lines or 2 KiB of the log, and 12 KiB a pod."""
        message = self._launch.message_file.read_bytes()[-4096:]
        if not message and failed and self.spec["terminationMessagePolicy"] == "FallbackToLogsOnError":
            message = b"".join(log.read_bytes()[-2048:].splitlines(keepends=True)[-80:])
        containers = len(self.pod.spec["containers"] + self.pod.spec.get("initContainers", []))
        return message[: 12 * 1024 // containers].decode(errors="replace")

    async def _probe(self, probing: Tasks) -> None:
        began = time.monotonic()

        async def due(kind: str) -> Json | None:
            probe: Json | None = self.spec.get(kind)
            if probe:
                await asyncio.sleep(began + probe.get("initialDelaySeconds", 0) - time.monotonic())
            return probe

        async def restart(kind: str, probe: Json) -> None:
            if not self.pod.stopping:
                await self.pod.warn("Unhealthy", f"{kind} probe failed")
                await self.stop(probe.get("terminationGracePeriodSeconds", self.pod.grace))

        async def liveness() -> None:
            if probe := await due("livenessProbe"):
                await probes.until_failing(probe, self._act)
                await restart("Liveness", probe)

        if (probe := await due("startupProbe")) and not await probes.starts(probe, self._act):
            await restart("Startup", probe)
            return
        self._report(started=True, ready="readinessProbe" not in self.spec)
        self.started.set()
        probing.start(liveness())
        while probe := await due("readinessProbe"):
            await probes.until_passing(probe, self._act)
            self._report(ready=True)
            await probes.until_failing(probe, self._act)
            self._report(ready=False)

    async def _act(self, action: Json) -> bool:
        return await act(self.pod.machine.http, self.pod.address, self.spec, self._launch, action)
