"""The gate's identity: which verdicts still count, and which runs can be compared."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from toolserving.api.base import Json
from toolserving.api.spec import Spec
from toolserving.api.status import GateRecord, Outcome, Revision
from toolserving.verdict import ADAPTER_CHECK
from toolserving.workloads.configs import MissingConfig, content_of
from toolserving.workloads.jobs import THRESHOLDS, sampling_for
from toolserving.workloads.meta import digest


@dataclass(frozen=True)
class Gate:
    spec: Spec
    suites: str
    """A hash of the suites' content, as far as the operator can see it."""

    @cached_property
    def key(self) -> str:
        """Covers what a verdict depends on."""
        fields = {"apis", "max_slowdown", "sampling", "skip_traits", *THRESHOLDS}
        asked = self.spec.gate.model_dump(by_alias=True, exclude_defaults=True, include=fields)
        return digest(self.suites, asked)

    @cached_property
    def whole(self) -> str:
        """Also covers how the run is made."""
        return digest(self.suites, self.spec.gate.as_asked() | {"suites": None})

    def suite_key(self, revision: Revision) -> str:
        return digest(self.suites, sampling_for(self.spec, revision))

    def hold_key(self, outcome: Outcome) -> str | None:
        """A hold lasts while this stays the same. One that a user or a rollback made lasts until a retry."""
        keys = {"Rejected": self.whole, "Inconclusive": digest(self.whole, self.spec.rollout.start_timeout.seconds)}
        return keys.get(outcome)

    def passes(self, revision: Revision) -> bool:
        return revision.gate is not None and (revision.gate.verdict, revision.gate.key) == ("pass", self.key)

    def latest(self, revision: Revision) -> GateRecord | None:
        """The revision's newest pass or failure under this gate."""
        return next((record for record in reversed(_conclusive(revision)) if record.key == self.key), None)


def gate_for(spec: Spec, builtin: str, config_map: Callable[[str], Json | None]) -> Gate:
    suites: list[object] = []
    for suite in spec.gate.suites:
        if suite.config_map:
            found = config_map(suite.config_map.name)
            if found is None:
                raise MissingConfig(f"ConfigMap {suite.config_map.name}, a suite of the gate, does not exist.")
            suites.append(content_of(found))
        else:
            suites.append(builtin if suite.builtin == "default" else suite.builtin or suite.sha256 or suite.as_asked())
    return Gate(spec, digest(suites))


def passes_with(revision: Revision, suite_key: str) -> list[GateRecord]:
    """The runs that another may be compared with. A failed one is not among them, for it would lower the bar."""
    return [record for record in _conclusive(revision) if record.suite_key == suite_key and _model_passed(record)]


def _model_passed(record: GateRecord) -> bool:
    """An adapter that failed takes no baseline from the model or the other adapters. The gate leaves its part out."""
    only_adapters_failed = bool(record.failures) and all(line.startswith(ADAPTER_CHECK) for line in record.failures)
    return record.verdict == "pass" or only_adapters_failed


def baseline_of(revision: Revision, suite_key: str) -> GateRecord | None:
    """For programs written against the first release. The operator also asks whether the run's report is stored."""
    return next(iter(passes_with(revision, suite_key)), None)


def _conclusive(revision: Revision) -> list[GateRecord]:
    return [record for record in (revision.gate, revision.verification) if record and record.verdict != "inconclusive"]
