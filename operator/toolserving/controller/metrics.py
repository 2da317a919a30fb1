"""Prometheus metrics. Gauges are read from the statuses at each scrape, so they survive a change of leader."""

import collections
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from importlib.metadata import version
from typing import get_args

import prometheus_client as prometheus
from prometheus_client.core import Metric

from toolserving.api import names
from toolserving.api.base import Duration, Json
from toolserving.api.status import Entry, Event, Verdict
from toolserving.controller.cache import Key, key_of

Labels = dict[str, str]
Series = tuple[str, tuple[tuple[str, str], ...]]

GAUGES = {
    "info": "Always 1. Its labels describe the stable revision.",
    "phase": "1 for the resource's phase.",
    "condition": "Whether a condition is true.",
    "desired_replicas": "The replicas that the spec asks for.",
    "ready_replicas": "The ready replicas behind the Service.",
    "awaiting_hand_over": "1 while the Service is still the user's own.",
    "schema_accuracy_ratio": "The schema accuracy in a revision's latest conclusive run.",
    "live_schema_accuracy_ratio": "The schema accuracy of all the real calls that a revision has served.",
    "live_finding": "1 for what real traffic has shown to be wrong with the stable revision.",
    "sick_pods": "Pods that are to be replaced.",
    "check_score_ratio": "A check's score in a revision's latest conclusive run.",
    "run_duration_seconds": "How long a revision's latest conclusive run took.",
    "last_verified_timestamp_seconds": "When the stable revision last passed a run.",
    "verification_interval_seconds": "How often the stable revision is to be verified.",
    "last_event_timestamp_seconds": "When the history last recorded this event.",
    "available_upgrades": "Newer vLLM releases within the upgrade range.",
}
COUNTERS = {
    "verdicts": "Benchmark runs that ended.",
    "rollouts": "Candidates whose turn ended.",
    "rollbacks": "Returns to an earlier revision.",
    "upgrades": "Revisions that an automatic upgrade made, by what became of them.",
}
ROLLOUT_OUTCOMES: dict[Event, str] = {
    "Promoted": "promoted",
    "Forced": "forced",
    "Rejected": "rejected",
    "Aborted": "aborted",
}
UPGRADE_OUTCOMES: dict[Event, str] = {"Promoted": "promoted", "Rejected": "rejected", "RolledBack": "rolled_back"}
DATED_EVENTS = ("Promoted", "Forced", "Rejected", "RolledBack", "SickPod")

# Each is exported from 0, for every resource: increase() cannot see a series that is born at 1.
COUNTED: list[Series] = [
    *(("verdicts", (("verdict", verdict),)) for verdict in get_args(Verdict)),
    *(("rollouts", (("outcome", outcome),)) for outcome in ROLLOUT_OUTCOMES.values()),
    *(("upgrades", (("outcome", outcome),)) for outcome in UPGRADE_OUTCOMES.values()),
    ("rollbacks", ()),
]


class Metrics:
    def __init__(
        self, resources: Callable[[], Iterable[Json]], is_leader: Callable[[], bool], queue_depth: Callable[[], int]
    ) -> None:
        self._resources = resources
        self._is_leader = is_leader
        self._counts: dict[Key, collections.Counter[Series]] = {}

        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = prometheus.CollectorRegistry()
        registry.register(self)
        prometheus.ProcessCollector(registry=registry)

        def gauge(name: str, about: str, *labels: str) -> prometheus.Gauge:
            return prometheus.Gauge(f"toolserving_operator_{name}", about, labels, registry=registry)

        def counter(name: str, about: str, *labels: str) -> prometheus.Counter:
            return prometheus.Counter(f"toolserving_operator_{name}", about, labels, registry=registry)

        gauge("info", "Always 1. Its label is the operator's version.", "version").labels(version("toolserving")).set(1)
        gauge("leader", "Whether this replica is the one that acts.").set_function(is_leader)
        gauge("queue_depth", "Resources that wait to be reconciled.").set_function(queue_depth)
        self._resynced = gauge("last_resync_timestamp_seconds", "When everything was last listed, or else the start.")
        self._resynced.set_to_current_time()
        self._writes = counter("writes", "Writes to the API server.", "kind", "verb")
        self._errors = counter("reconcile_errors", "Reconciliations that failed.")
        self._durations = prometheus.Histogram(
            "toolserving_operator_reconcile_duration_seconds",
            "How long reconciliations took.",
            buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
            registry=registry,
        )

    def record(self, namespace: str, name: str, entry: Entry) -> None:
        """Count a new entry of a resource's history."""
        self._counts.setdefault((namespace, name), collections.Counter()).update(_counted(entry))

    def reconciled(self, seconds: float, failed: bool) -> None:
        self._durations.observe(seconds)
        self._errors.inc(failed)

    def wrote(self, kind: str, verb: str) -> None:
        self._writes.labels(kind, verb).inc()

    def resynced(self) -> None:
        self._resynced.set_to_current_time()
        self._forget_deleted()

    def exposition(self) -> bytes:
        """The text format, version 0.0.4."""
        return prometheus.generate_latest(self._registry)

    def collect(self) -> Iterable[Metric]:
        """The series of each resource. A standby has none, so that no query counts a resource twice."""
        if not self._is_leader():
            return []
        self._forget_deleted()
        gauges = {name: Metric(f"toolserving_{name}", about, "gauge") for name, about in GAUGES.items()}
        counters = {name: Metric(f"toolserving_{name}", about, "counter") for name, about in COUNTERS.items()}
        for resource in self._resources():
            key = key_of(resource)
            subject = {"namespace": key[0], "name": key[1]}
            for name, labels, value in _gauges(resource):
                gauges[name].add_sample(gauges[name].name, subject | labels, value)
            counts = self._counts.get(key, collections.Counter())
            for name, pairs in COUNTED:
                counters[name].add_sample(f"{counters[name].name}_total", subject | dict(pairs), counts[name, pairs])
        return [*gauges.values(), *counters.values()]

    def _forget_deleted(self) -> None:
        for key in self._counts.keys() - set(map(key_of, self._resources())):
            self._counts.pop(key, None)  # A scrape does this too, in its own thread.


def _counted(entry: Entry) -> Iterator[Series]:
    if entry.verdict:
        yield "verdicts", (("verdict", entry.verdict),)
    if entry.event in ROLLOUT_OUTCOMES:
        yield "rollouts", (("outcome", ROLLOUT_OUTCOMES[entry.event]),)
    if entry.event in UPGRADE_OUTCOMES and entry.automatic:
        yield "upgrades", (("outcome", UPGRADE_OUTCOMES[entry.event]),)
    if entry.event == "RolledBack":
        yield "rollbacks", ()


def _gauges(resource: Json) -> Iterator[tuple[str, Labels, float]]:
    """Reads the raw object: a scrape may cover a thousand of them, and needs few of their fields."""
    spec, status = resource["spec"], resource.get("status", {})
    history = status.get("history", [])

    yield "phase", {"phase": status.get("phase", "Pending")}, 1
    for condition in status.get("conditions", []):
        yield "condition", {"condition": condition["type"]}, condition["status"] == "True"
        if condition.get("reason") == names.AWAITING_HAND_OVER:
            yield "awaiting_hand_over", {}, 1
    yield "desired_replicas", {}, spec.get("replicas", 1)
    yield "ready_replicas", {}, status.get("readyReplicas", 0)
    for event, at in {entry["event"]: entry["at"] for entry in history if entry["event"] in DATED_EVENTS}.items():
        yield "last_event_timestamp_seconds", {"event": event}, _timestamp(at)
    if "upgrade" in status:
        yield "available_upgrades", {}, len(status["upgrade"].get("available", []))
    if interval := spec.get("verification", {}).get("interval"):
        yield "verification_interval_seconds", {}, Duration(interval).seconds

    for role in "stable", "candidate":
        if (share := status.get(role, {}).get("live", {}).get("schemaAccuracy")) is not None:
            yield "live_schema_accuracy_ratio", {"role": role}, share
        if run := next(iter(_runs(status.get(role, {}))), None):
            yield "run_duration_seconds", {"role": role}, run.get("seconds", 0)
            if "schemaAccuracy" in run:
                yield "schema_accuracy_ratio", {"role": role}, run["schemaAccuracy"]
            for check, score in run.get("scores", {}).items():
                yield "check_score_ratio", {"role": role, "check": check}, score

    if stable := status.get("stable"):
        yield "info", {label: stable[label] for label in ("model", "version", "revision")}, 1
        yield "sick_pods", {}, len(stable.get("sick", []))
        if finding := stable.get("finding"):
            yield "live_finding", {"reason": finding["reason"]}, 1
        # A later run that failed takes the last pass's place on the revision; the history still has it.
        earlier = [entry for entry in history if entry.get("revision") == stable["revision"]]
        if passes := [_timestamp(run["at"]) for run in (*_runs(stable), *earlier) if run.get("verdict") == "pass"]:
            yield "last_verified_timestamp_seconds", {}, max(passes)


def _runs(revision: Json) -> list[Json]:
    """Newest first."""
    return [revision[field] for field in ("verification", "gate") if field in revision]


def _timestamp(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()
