"""One ToolServing, as its user sees it."""

import json
import random
import subprocess
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from sandbox.objects import Json, holds
from sandbox.simulator.traffic import Answer, Traffic
from sandbox.story.stage import Stage
from toolserving.api import names
from toolserving.api.status import Revision, Status
from toolserving.controller import kinds
from toolserving.workloads.pod import NO_PRIVILEGES

T = TypeVar("T")


def merged(base: Json, changes: Json) -> Json:
    """A JSON merge patch: None removes a key."""
    result = dict(base)
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key, {}), value) if isinstance(value, dict) else value
    return result


def simulating(label: str, *faults: str) -> Json:
    """An engine's settings. Its answers carry the label, and a new label makes a new revision."""
    variables = {"SIMULATOR_NAME": label, "SIMULATOR_FAULTS": ",".join(faults)}
    return {"env": [{"name": name, "value": value} for name, value in variables.items()]}


def restorable(body: Json) -> Json:
    """As a backup tool brings it back: with no UID, owner or status."""
    kept = ("name", "namespace", "labels", "annotations")
    metadata = {field: value for field, value in body["metadata"].items() if field in kept}
    return {field: value for field, value in body.items() if field != "status"} | {"metadata": metadata}


def answered_by(traffic: Traffic) -> set[str]:
    return {fingerprint.split("/")[1] for fingerprint in traffic.fingerprints}


@dataclass
class Serving:
    stage: Stage
    namespace: str
    name: str

    @classmethod
    def simulated(
        cls, stage: Stage, namespace: str, name: str, changes: Json, metadata: Json | None = None
    ) -> "Serving":
        """Applies a resource that runs the simulated engine, labelled `first`, on no GPU."""
        spec = {
            "model": {"name": "/models/small"},
            "engine": {"version": "0.31.0", "image": stage.simulator, "gpus": 0} | simulating("first"),
            "toolCalling": {"parser": "hermes"},
            "rollout": {"drainTimeout": stage.drain_timeout},
        }
        given = {"name": name, "namespace": namespace} | (metadata or {})
        stage.apply(
            {"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": given, "spec": merged(spec, changes)}
        )
        return cls(stage, namespace, name)

    def edit(self, **changes: object) -> None:
        self.stage.api.merge(self._path, {"spec": changes})

    def change_engine(self, label: str, *faults: str) -> None:
        self.edit(engine=simulating(label, *faults))

    def ask(self, verb: names.Verb, value: str = "") -> str:
        """Makes a request by annotation, and returns the operator's reply."""
        target, space, words = value.partition(" ")
        value = f"{target}@{uuid.uuid4().hex[:8]}{space}{words}"
        self.stage.api.merge(self._path, {"metadata": {"annotations": {names.request_annotation(verb): value}}})
        self.wait_for(
            f"a reply to {verb}", lambda status: verb in status.requests and status.requests[verb].value == value
        )
        return self.status.requests[verb].message

    def lose_status(self) -> None:
        patch = json.dumps([{"op": "remove", "path": "/status"}])
        self.kubectl("patch", names.PLURAL, self.name, "--subresource=status", "--type=json", f"--patch={patch}")

    def restore_in_place(self, seed: int = 0) -> None:
        """Deletes the resource and its children, and brings them back from a backup, in an order that `seed` decides.

        Pods run on, and the Service stays, so that clients need not notice.
        """
        children = [
            child | {"apiVersion": kinds.api_version(kind), "kind": kind}
            for kind in ("ConfigMap", "Deployment", "PodDisruptionBudget", "NetworkPolicy")
            for child in self.children(kind)
        ]
        backup = [restorable(body) for body in (self.stage.api.get(self._path), *children)]
        for objects in backup[:1], backup[1:]:
            everything = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
            self.stage.kubectl("delete", "--cascade=orphan", "--filename=-", input=everything)
        random.Random(seed).shuffle(backup)
        for body in backup:
            try:
                self.stage.kubectl("create", "--filename=-", input=json.dumps(body))
            except RuntimeError as error:
                # The operator may have made it meanwhile, and a backup tool then leaves it alone.
                if "AlreadyExists" not in str(error):
                    raise

    def run(self, command: str, *args: str) -> subprocess.CompletedProcess[str]:
        """`kubectl toolserving COMMAND NAME ARGS…`"""
        return self.stage.toolserving(command, self.name, *args, f"--namespace={self.namespace}")

    def kubectl(self, *args: str) -> str:
        return self.stage.kubectl(f"--namespace={self.namespace}", *args)

    @property
    def status(self) -> Status:
        return Status.model_validate(self.stage.api.get(self._path)["status"])

    @property
    def stable(self) -> Revision:
        stable = self.status.stable
        assert stable, "nothing has been promoted"
        return stable

    @property
    def address(self) -> str:
        """The Service's URL for a client on this machine, which only a sandbox's can be reached by."""
        (service,) = self.children("Service", "traffic")
        return f"http://{service['spec']['clusterIP']}:{service['spec']['ports'][0]['port']}"

    @property
    def message(self) -> str:
        ready = self.status.condition("Ready")
        return ready.message if ready else ""

    @property
    def conditions(self) -> set[str]:
        """Those that are true."""
        return {condition.type for condition in self.status.conditions if condition.status == "True"}

    @property
    def events(self) -> list[str]:
        return [entry.event for entry in self.status.history]

    def children(self, kind: str, role: names.Role | None = None, revision: str | None = None) -> list[Json]:
        labels = {names.NAME: self.name, names.ROLE: role, names.REVISION: revision}
        return self.stage.find(
            kind, self.namespace, ",".join(f"{key}={value}" for key, value in labels.items() if value)
        )

    def pods(self, revision: str | None = None) -> list[Json]:
        return self.children("Pod", "engine", revision)

    def wait_for(self, what: str, check: Callable[[Status], T | None]) -> T:
        """Only a status that describes the current spec is checked."""

        def current() -> T | None:
            resource = self.stage.api.get(self._path)
            status = Status.model_validate(resource["status"])
            return check(status) if status.observed_generation == resource["metadata"]["generation"] else None

        return self.stage.wait_for(what, current, self._describe)

    def wait_until(self, *words: str) -> None:
        """Until the phase, or the reason of `Ready`, is one of these."""

        def reached(status: Status) -> bool:
            ready = status.condition("Ready")
            return status.phase in words or bool(ready and ready.reason in words)

        self.wait_for(" or ".join(words), reached)

    def wait_for_live_calls(self, count: int) -> Json:
        """Until so many of the stable revision's are judged or skipped. Returns what `top` then says of it."""

        def counted(_: Status) -> Json | None:
            stable = json.loads(self.run("top", "--output=json").stdout)["revisions"][:1]
            return next((one for one in stable if one["calls"] + sum(one["skipped"].values()) >= count), None)

        return self.wait_for(f"{count} live calls", counted)

    def wait_for_pods(self, count: int, revision: str | None = None) -> None:
        self.wait_for(f"exactly {count} engine pods", lambda _: len(self.pods(revision)) == count)

    def wait_for_running_gate(self) -> Json:
        def running(_: Status) -> Json | None:
            return next((pod for pod in self.children("Pod", "gate") if holds(pod, "Ready")), None)

        return self.wait_for("a running gate", running)

    @contextmanager
    def traffic(self, *options: str, url: str | None = None) -> Iterator[Traffic]:
        """A client in a pod streams tool calls from before the block until after it. Read the result afterwards."""
        name, traffic = f"client-{uuid.uuid4().hex[:6]}", Traffic()
        container = {
            "name": "client",
            "image": f"{self.stage.simulator}:v0.31.0",
            "command": ["python3", "-m", "sandbox.simulator.traffic", url or self.status.url, *options],
            "securityContext": NO_PRIVILEGES | {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        }
        spec = {"containers": [container], "restartPolicy": "Never", "terminationGracePeriodSeconds": 1}
        self.stage.apply(
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": self.namespace}, "spec": spec}
        )

        def answers() -> list[Answer]:
            return [Answer(**json.loads(line)) for line in self.kubectl("logs", name).split("\n")[:-1]]

        self.stage.wait_for("the client", lambda: holds(self.stage.get("Pod", self.namespace, name) or {}, "Ready"))
        self.stage.wait_for("the client's first answer", answers)
        try:
            yield traffic
            enough = len(answers()) + 4
            self.stage.wait_for("the client's last answers", lambda: len(answers()) >= enough)
            traffic.answers += answers()
        finally:
            self.kubectl("delete", "pod", name, "--wait=false")

    @property
    def _path(self) -> str:
        return f"/apis/{names.API_VERSION}/namespaces/{self.namespace}/{names.PLURAL}/{self.name}"

    def _describe(self) -> str:
        history = "".join(f"  {entry.event}: {entry.message}\n" for entry in self.status.history)
        return f"{self.status.phase}: {self.message}\n{history}{self.kubectl('get', 'pods,jobs,deployments')}"
