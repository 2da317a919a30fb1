"""One plan in the making: what was observed, and the status that the steps build up."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from toolserving.api.base import Json
from toolserving.api.resource import ToolServing
from toolserving.api.status import Entry, Event, GateRecord, Phase, Revision
from toolserving.rollout.fleet import Fleet
from toolserving.rollout.gate import Gate
from toolserving.rollout.observed import ClusterQuestion, Installed, Lookup, Observed, OutsideQuestion, Question
from toolserving.rollout.revision import Target
from toolserving.workloads import workload
from toolserving.workloads.meta import child_name

LOOK_AGAIN_SOON = timedelta(seconds=10)


@dataclass(frozen=True)
class State:
    phase: Phase
    reason: str
    message: str
    mood: Literal["ready", "working", "stalled"] = "working"


class Unanswered(Exception):
    """The plan cannot go on before the cluster has answered a question."""


class Turn:
    def __init__(self, observed: Observed, resource: ToolServing) -> None:
        self.observed = observed
        self.resource = resource
        self.spec = resource.spec
        self.status = resource.status
        self.now = observed.now.replace(microsecond=0)
        self.fleet = Fleet(observed.children, resource.metadata.uid, self.now)
        self.gate: Gate | None = None
        self.target: Target | None = None
        self.state: State | None = None
        """How the spec's revision is getting on, unless it is the stable one."""
        self.extras: list[Json] = []
        """Jobs and reports to create."""
        self.questions: list[Question] = []
        self.entries: list[Entry] = []
        self.wake_at: datetime | None = None
        self.status.warnings = []

    @property
    def candidate(self) -> Revision | None:
        """The candidate, if it is on trial."""
        candidate = self.status.candidate
        return candidate if candidate and not candidate.hold else None

    @property
    def serving(self) -> list[str]:
        """The revisions that may have traffic."""
        return [self.status.stable.revision, *self.status.outgoing] if self.status.stable else []

    @property
    def floor(self) -> int:
        return max(0, self.spec.replicas - self.spec.rollout.max_unavailable)

    def reached(self, time: datetime) -> bool:
        """Whether the time has come. If not, there will be a turn when it does."""
        if time > self.now:
            self.wake_at = min(time, self.wake_at or time)
        return time <= self.now

    def wake_in(self, delay: timedelta) -> None:
        self.reached(self.now + delay)

    def ask(self, question: OutsideQuestion) -> Any:
        """The answer, or None while it is awaited."""
        self.questions.append(question)
        return self.observed.answers.get(question)

    def require(self, question: ClusterQuestion) -> Any:
        self.questions.append(question)
        if question not in self.observed.answers:
            raise Unanswered
        return self.observed.answers[question]

    def look_up(self, kind: str, name: str) -> Json | None:
        found: Json | None = self.require(Lookup(kind, name))
        return found

    def has_kind(self, kind: str) -> bool:
        if not (installed := self.require(Installed(kind))):
            self.wake_in(LOOK_AGAIN_SOON)
        return bool(installed)

    def config_map(self, name: str) -> Json | None:
        return self.look_up("ConfigMap", name)

    def blueprint(self, revision: str) -> workload.Blueprint | None:
        """The stored one comes first, for it is what was verified."""
        if record := self.fleet.owned.get(("ConfigMap", child_name(self.resource, revision))):
            return workload.from_record(record)
        live = self.fleet.workloads.get(revision)
        if live and workload.is_untouched(live):
            return workload.from_workload(live)
        return self.target.blueprint if self.target and self.target.revision.revision == revision else None

    def warn(self, message: str) -> None:
        self.status.warnings.append(one_line(message))

    def note(self, event: Event, revision: Revision | None, message: str, record: GateRecord | None = None) -> None:
        entry = Entry(at=self.now, event=event, message=one_line(message))
        if revision:
            entry.revision, entry.version, entry.automatic = revision.revision, revision.version, revision.automatic
        if record:
            entry.verdict, entry.schema_accuracy, entry.report = record.verdict, record.schema_accuracy, record.report
        self.entries.append(entry)
        self.status.history.append(entry)


def title(revision: Revision) -> str:
    return f"revision {revision.revision} (vLLM {revision.version})"


def one_line(text: str, limit: int = 1000) -> str:
    """Makes text from a pod, a model or a user fit for a status."""
    text = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
