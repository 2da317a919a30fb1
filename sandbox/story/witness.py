"""Records every change in a namespace, and replays them to see whether an invariant ever broke, however briefly.

It shares no logic with the operator. Resource versions put the changes of different kinds in order, which holds for a
cluster with one etcd.
"""

import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import click

from sandbox.objects import Json, holds
from sandbox.story.stage import Stage
from toolserving.api import names
from toolserving.controller import kinds

KINDS = (names.KIND, "Service", "Pod")


@dataclass
class Moment:
    objects: dict[tuple[str, str], Json] = field(default_factory=dict)
    verified: set[tuple[str, str]] = field(default_factory=set)
    """Each resource's name, with each revision that has passed its gate or was forced."""

    def of_kind(self, kind: str) -> list[Json]:
        return [body for (found, _), body in self.objects.items() if found == kind]

    def engines(self) -> list[Json]:
        """Terminating ones too, but not those that have ended."""
        pods = (pod for pod in self.of_kind("Pod") if _labels(pod).get(names.ROLE) == "engine")
        return [pod for pod in pods if pod["status"].get("phase") not in ("Succeeded", "Failed")]

    def selected(self) -> list[Json]:
        services = [service for service in self.of_kind("Service") if _labels(service).get(names.ROLE) == "traffic"]
        selectors = [service["spec"]["selector"].items() for service in services]
        return [pod for pod in self.engines() if any(selector <= _labels(pod).items() for selector in selectors)]

    def serving(self) -> list[Json]:
        return [pod for pod in self.selected() if holds(pod, "Ready") and "deletionTimestamp" not in pod["metadata"]]


class Witness:
    def __init__(self, stage: Stage, namespace: str) -> None:
        """The namespace must be empty so far."""
        self._stage, self._namespace = stage, namespace
        self._events: list[tuple[int, str, Json]] = []
        self._stopped = threading.Event()
        for kind in KINDS:
            threading.Thread(target=self._record, args=(kind, self.mark()), daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def mark(self) -> int:
        """The present, for `since`."""
        return int(self._stage.api.get(kinds.path("Pod", self._namespace), limit="1")["metadata"]["resourceVersion"])

    def moments(self, since: int = 0) -> Iterator[Moment]:
        """The same object each time, moved on by one change."""
        moment = Moment()
        for version, change, body in sorted(self._events, key=lambda event: event[0]):
            key = body["kind"], body["metadata"]["name"]
            if change == "DELETED":
                moment.objects.pop(key, None)
            else:
                moment.objects[key] = body
            for entry in body.get("status", {}).get("history", []):
                if entry["event"] in ("Passed", "Forced"):
                    moment.verified.add((key[1], entry["revision"]))
            if version >= since:
                yield moment

    def unverified_but_selected(self) -> set[str]:
        return {
            pod["metadata"]["name"]
            for moment in self.moments()
            for pod in moment.selected()
            if (_labels(pod)[names.NAME], _labels(pod)[names.REVISION]) not in moment.verified
        }

    def most_engines(self, since: int = 0) -> int:
        return max(len(moment.engines()) for moment in self.moments(since))

    def fewest_serving(self, since: int) -> int:
        return min(len(moment.serving()) for moment in self.moments(since))

    def gates_begun(self, since: int) -> int:
        made = (body for version, change, body in self._events if version >= since and change == "ADDED")
        return sum(_labels(body).get(names.ROLE) == "gate" for body in made)

    def statuses(self, since: int = 0) -> list[Json]:
        events = sorted(self._events, key=lambda event: event[0])
        return [body["status"] for version, _, body in events if version >= since and body["kind"] == names.KIND]

    def _record(self, kind: str, version: int) -> None:
        while not self._stopped.is_set():
            with suppress(click.ClickException):
                for event in self._stage.api.watch(kinds.path(kind, self._namespace), resourceVersion=str(version)):
                    if event["type"] == "ERROR":
                        # A restarted API server has forgotten the past, and starts with the present.
                        version = 0
                        break
                    version = max(version, seen := int(event["object"]["metadata"]["resourceVersion"]))
                    self._events.append((seen, event["type"], event["object"]))
            self._stopped.wait(0.2)


def _labels(body: Json) -> dict[str, str]:
    return dict(body["metadata"].get("labels", {}))
