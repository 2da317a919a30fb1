"""A revision's live record: all that its pods have counted, kept in a ConfigMap beside the revision.

Each engine's counts are kept apart for as long as it runs, and a new reading replaces them. Nothing is ever added to
a running sum but the last counts of an engine that has ended, so no restart and no lost write can count a call twice.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

import msgspec

from toolserving.api.base import Json
from toolserving.api.resource import ToolServing
from toolserving.api.status import Live, LiveFigures
from toolserving.pod.live.metrics import ADAPTER_FAULTS, CALLS, FAULTS, OTHER, REPLIES, REQUESTS, SHADOW_FAULTS, TRIALS
from toolserving.rollout.live.counts import TOKENS, Counts, added, by, fits
from toolserving.workloads.meta import child, child_name

RECORD_KEY = "live.json"
#: What is stored of the running engines together, and as much again of those that have ended.
MOST_GROUPS, MOST_TOOLS, MOST_SERIES = 1000, 100, 4000
MOST_ENDED = 50

#: They move with the gate's own requests too, so keeping them would cost writes where no user has called.
_NOT_KEPT = {metric.name for metric in (REQUESTS, *TOKENS)}
_TOOL_PLACES = {
    metric.name: metric.labels.index("tool") + 1 for metric in (CALLS, FAULTS, ADAPTER_FAULTS, SHADOW_FAULTS)
}


@dataclass(frozen=True)
class Record:
    since: datetime
    at: datetime = field(compare=False)
    """When it was last brought up to date."""
    running: Mapping[str, Counts] = field(default_factory=dict)
    """By the engine's name, which is its pod's name, a slash, and what tells that process from the pod's others."""
    past: Counts = field(default_factory=Counts)
    ended: tuple[str, ...] = ()
    """The engines that were last added to `past`."""
    rival: Counts | None = None
    """Of a canary: the stable revision's trials when it began, so that the two are compared over the same time."""
    sick: tuple[str, ...] = ()
    """The running engines that were found sick. Their trials say nothing of the revision, and end with them."""

    @cached_property
    def counts(self) -> Counts:
        return added([self.past, *self.running.values()])

    @property
    def summary(self) -> Live:
        figures = figures_of(by(self.counts, REPLIES, "calls"), by(self.counts, FAULTS, "kind"))
        return Live(**dict(figures), since=self.since)

    def updated(
        self, now: datetime, read: Mapping[str, Counts], there: Collection[str], sick: Collection[str] = ()
    ) -> "Record":
        """`there` are the engines that still run, and `sick` the pods that are to be replaced."""
        running, past, ended = dict(self.running), self.past, self.ended
        for name, counts in read.items():
            kept = Counts({series: count for series, count in counts.items() if count and series[0] not in _NOT_KEPT})
            # Counters that have fallen are of the pod's next process, of which the cache has yet to hear.
            if kept and name not in ended and kept.total() >= running.get(name, Counts()).total():
                running[name] = kept
        marked = [name for name in sorted(running) if name in self.sick or pod_of(name) in sick]
        for name in sorted(running.keys() - there):
            last = running.pop(name)
            if name in marked:
                last = Counts({series: count for series, count in last.items() if series[0] != TRIALS.name})
            past, ended = _trimmed(past + last, 1), (*ended, name)[-MOST_ENDED:]
        still = tuple(name for name in marked if name in running)
        return replace(self, at=now, running=running, past=past, ended=ended, sick=still)

    def trimmed(self) -> "Record":
        running = {name: _trimmed(counts, len(self.running)) for name, counts in self.running.items()}
        return replace(self, running=running)


def figures_of(replies: Counts, faults: Counts) -> LiveFigures:
    """From replies by their calls, and faults by their kind."""
    valid, invalid = replies["valid",], replies["invalid",]
    return LiveFigures(
        calls=valid + invalid,
        schema_accuracy=round(valid / (valid + invalid), 6) if valid + invalid else None,
        faults={kind: count for (kind,), count in sorted(faults.most_common(30))},
    )


def pod_of(engine: str) -> str:
    return engine.partition("/")[0]


def record_name(resource: ToolServing, revision: str) -> str:
    return child_name(resource, revision, "live")


_Rows = dict[str, list[tuple[tuple[str, ...], int]]]


class _Stored(msgspec.Struct):
    since: datetime
    at: datetime
    running: dict[str, _Rows]
    past: _Rows
    ended: tuple[str, ...]
    rival: _Rows | None = None
    sick: tuple[str, ...] = ()
    format: int = 1


def config_map(resource: ToolServing, revision: str, record: Record) -> Json:
    running = {name: _rows(counts) for name, counts in record.running.items()}
    rival = None if record.rival is None else _rows(record.rival)
    stored = msgspec.json.encode(
        _Stored(record.since, record.at, running, _rows(record.past), record.ended, rival, record.sick)
    )
    body = child(resource, "ConfigMap", record_name(resource, revision), "live", revision)
    return body | {"data": {RECORD_KEY: stored.decode()}}


def from_config_map(body: Json) -> Record | None:
    """None if it is damaged."""
    try:
        stored = msgspec.json.decode(body["data"][RECORD_KEY], type=_Stored)
        running = {name: _counts(rows) for name, rows in stored.running.items()}
        rival = None if stored.rival is None else _counts(stored.rival)
        record = Record(stored.since, stored.at, running, _counts(stored.past), stored.ended, rival, stored.sick)
    except (LookupError, msgspec.DecodeError):
        return None
    return record if record.since.tzinfo and record.at.tzinfo else None


def _rows(counts: Counts) -> _Rows:
    rows: _Rows = {}
    for series, count in sorted(counts.items()):
        rows.setdefault(series[0], []).append((series[1:], count))
    return rows


def _counts(rows: _Rows) -> Counts:
    return Counts(
        {(name, *labels): count for name in rows for labels, count in rows[name] if fits(name, labels, count)}
    )


def _trimmed(counts: Counts, sharing: int) -> Counts:
    """Keeps the busiest groups, and the tools with most faults. Other tools are counted together."""
    trials = by(counts, TRIALS, "check", "subject", "caller")
    groups = set(sorted(trials, key=lambda one: (-trials[one], one))[: max(1, MOST_GROUPS // sharing)])
    faults, calls = by(counts, FAULTS, "tool") + by(counts, SHADOW_FAULTS, "tool"), by(counts, CALLS, "tool")
    tools = set(
        sorted(faults | calls, key=lambda one: (-faults[one], -calls[one], one))[: max(3, MOST_TOOLS // sharing)]
    )
    kept = Counts()
    for series, count in sorted(counts.items()):
        if (place := _TOOL_PLACES.get(series[0])) and (series[place],) not in tools:
            kept[(*series[:place], OTHER, *series[place + 1 :])] += count
        elif series[0] != TRIALS.name or series[1:4] in groups:
            kept[series] += count
    return Counts(dict(kept.most_common(max(50, MOST_SERIES // sharing))))
