"""The live records of one resource, as they are stored and as the latest readings leave them."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.status import Revision
from toolserving.pod.live.metrics import TRIALS
from toolserving.rollout.fleet import Fleet, statuses_of
from toolserving.rollout.live.counts import only
from toolserving.rollout.live.readings import Reading
from toolserving.rollout.live.record import Record, from_config_map
from toolserving.workloads.meta import label_of, name_of
from toolserving.workloads.middleware import has_judge
from toolserving.workloads.pod import engine_of


class Books:
    def __init__(
        self,
        fleet: Fleet,
        readings: Mapping[str, Reading],
        now: datetime,
        candidate: Revision | None,
        sick: Collection[str],
    ) -> None:
        self._readings, self._now, self._candidate, self._sick = readings, now, candidate, sick
        self._bodies = {label_of(body, names.REVISION): body for body in fleet.with_role("live")}
        self._stored: dict[str, Record | None] = {}
        self._current: dict[str, Record] = {}
        pods = (one.pods[0] for one in fleet.replicas if label_of(one.pods[0], names.ROLE) == "engine")
        self.engines = {engine_name(pod): pod for pod in pods if has_judge(engine_of(pod))}
        """The pods that have a judge, by the name of the engine that now runs in each."""

    def engines_of(self, revision: str) -> dict[str, Json]:
        return {name: pod for name, pod in self.engines.items() if label_of(pod, names.REVISION) == revision}

    def readings(self, revision: str) -> dict[str, Reading]:
        """Of its running engines."""
        return {name: self._readings[name] for name in self.engines_of(revision) if name in self._readings}

    def stored(self, revision: str) -> Record | None:
        """A revision that is tried again starts with none."""
        if revision not in self._stored:
            record = from_config_map(self._bodies[revision]) if revision in self._bodies else None
            tried = self._candidate
            is_old = record and tried and tried.revision == revision and record.since < tried.since
            self._stored[revision] = None if is_old else record
        return self._stored[revision]

    def record(self, revision: Revision) -> Record:
        """Up to the latest readings."""
        name = revision.revision
        if name not in self._current:
            stored, there = self.stored(name) or Record(revision.since, self._now), self.engines_of(name)
            ours = (engine for engine in self._readings if engine in there or engine in stored.running)
            read = {engine: self._readings[engine].counts for engine in ours}
            self._current[name] = stored.updated(self._now, read, there, self._sick)
        return self._current[name]

    def beside(self, canary: Revision, stable: Revision) -> Record:
        """A canary's record. It notes where the stable revision's stands, unless it has done so before."""
        record = self.record(canary)
        if record.rival is None:
            record = replace(record, rival=only(self.record(stable).trimmed().counts, TRIALS))
        return record


def engine_name(pod: Json) -> str:
    """It changes when the engine's counters start again, which a sidecar's restart does not make them do."""
    container = engine_of(pod)["name"]
    restarts = sum(status.get("restartCount", 0) for status in statuses_of(pod) if status["name"] == container)
    return f"{name_of(pod)}/{pod['metadata']['uid'][:8]}/{restarts}"
