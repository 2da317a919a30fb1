"""Counts on vLLM's own `/metrics`, with a bound on every label that a client can choose.

They are plain counters of prometheus_client. With several API server processes, vLLM puts that library into its
multi-process mode, and adds up those of all processes.
"""

import re
from collections import Counter as Multiset
from typing import Any

from prometheus_client import REGISTRY, CollectorRegistry, Counter

from ...judge.apis import Api
from . import metrics
from .exchange import Excused, Skipped, Tally
from .metrics import NO_TOOL, OTHER, Metric
from .senders import caller_of

# In each process.
MOST_NAMES = 200
MOST_GROUPS = 1000
MOST_GROUPS_OF_A_CALLER = 200

_PLAIN = re.compile(r"[\w./:@+=-]{1,128}", re.ASCII)


class Counters:
    def __init__(self, registry: CollectorRegistry = REGISTRY) -> None:
        declared = [metric for metric in vars(metrics).values() if isinstance(metric, Metric)]
        self._families = {one.name: Counter(one.name, one.help, one.labels, registry=registry) for one in declared}
        self._series: dict[tuple[str, ...], Any] = {}
        self._names: dict[str, set[str]] = {"tool": {NO_TOOL, OTHER}, "model": {OTHER}}
        self._groups: set[tuple[str, str]] = set()
        self._groups_of: Multiset[str] = Multiset()
        # So that a pod which nobody has called can be told from one that has no judge.
        self.add(metrics.REQUESTS, "started", by=0)

    def add(self, metric: Metric, *labels: str, by: int = 1) -> None:
        if (key := (metric.name, *labels)) not in self._series:
            self._series[key] = self._families[metric.name].labels(*labels)
        self._series[key].inc(by)

    def count(self, api: Api, caller: str, outcome: Tally | Excused | Skipped) -> None:
        if not isinstance(outcome, Tally):
            self.add(metrics.EXCUSED if isinstance(outcome, Excused) else metrics.SKIPPED, api, outcome.cause)
            return
        self.add(metrics.REPLIES, api, self._label("model", outcome.model), outcome.calls, _flag(outcome.intact))
        for tool, valid in outcome.tools:
            self.add(metrics.CALLS, self._label("tool", tool), _flag(valid))
        for kind, tool in outcome.faults:
            self.add(metrics.FAULTS, api, kind, self._label("tool", tool))
            if outcome.adapter:
                self.add(metrics.ADAPTER_FAULTS, outcome.adapter, api, kind, self._label("tool", tool))
        for kind in outcome.minor:
            self.add(metrics.MINOR_FAULTS, api, kind)
        for check, hashed, passed in outcome.trials:
            subject = metrics.subject_of(outcome.adapter, hashed)
            if self._has_room(subject, caller):
                self.add(metrics.TRIALS, check, subject, caller, _flag(passed))

    def count_pair(self, serving: str, caller: str, outcome: Tally) -> None:
        self.add(metrics.PAIRS, serving, outcome.result, caller)
        for kind, tool in outcome.faults if serving != "fault" else ():
            self.add(metrics.SHADOW_FAULTS, kind, self._label("tool", tool))
        if outcome.adapter and outcome.faults and serving != "fault":
            self.add(metrics.SHADOW_ADAPTER_FAULTS, outcome.adapter)

    def _label(self, kind: str, name: str) -> str:
        known = self._names[kind]
        if name not in known and len(known) < MOST_NAMES and _PLAIN.fullmatch(name):
            known.add(name)
        return name if name in known else OTHER

    def _has_room(self, subject: str, sender: str) -> bool:
        """A caller whose tools change with each request cannot crowd out the others."""
        if (subject, sender) in self._groups:
            return True
        caller = caller_of(sender)
        if has_room := len(self._groups) < MOST_GROUPS and self._groups_of[caller] < MOST_GROUPS_OF_A_CALLER:
            self._groups.add((subject, sender))
            self._groups_of[caller] += 1
        return has_room


def _flag(value: bool) -> str:
    return "true" if value else "false"
