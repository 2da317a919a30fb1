"""What is known in one plan, in typed form. Nothing here decides anything, or holds any of the rollout's state."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, overload

from toolserving.api.base import Json
from toolserving.api.resource import ToolServing
from toolserving.api.spec import Spec
from toolserving.api.status import Pin, UpgradeStatus
from toolserving.registry.choice import Release
from toolserving.rollout.fleet import Fleet
from toolserving.rollout.gate import Gate
from toolserving.rollout.live.books import Books
from toolserving.rollout.observed import (
    ClusterQuestion,
    Commit,
    Digest,
    DryRun,
    Failed,
    Installed,
    Log,
    Lookup,
    Observed,
    OutsideQuestion,
    PodEvents,
    Question,
    Releases,
)
from toolserving.rollout.reasons import Progress, Reason
from toolserving.rollout.revision import Target
from toolserving.workloads import configs, devices, workload
from toolserving.workloads.meta import child_name, name_of
from toolserving.workloads.middleware import has_judge
from toolserving.workloads.pod import engine_of

LOOK_AGAIN_SOON = timedelta(seconds=10)
RESOLVING = Reason.Resolving.says("Resolving the image's tag and the model's revision.")


class Unanswered(Exception):
    """The plan cannot go on before the cluster has answered a question."""


@dataclass
class Clock:
    """Tells the time, and keeps the first time to come that it was asked about: the next plan is due then."""

    now: datetime
    wake_at: datetime | None = None

    def reached(self, time: datetime) -> bool:
        if time > self.now:
            self.wake_at = min(time, self.wake_at or time)
        return time <= self.now

    def wake_in(self, delay: timedelta) -> None:
        self.reached(self.now + delay)


@dataclass
class Answers:
    """Gives the answers at hand, and keeps the questions, for the controller to answer the rest."""

    given: Mapping[Question, Any]
    asked: dict[Question, None] = field(default_factory=dict)

    @overload
    def outside(self, question: Digest | Commit) -> str | Failed | None: ...
    @overload
    def outside(self, question: Releases) -> list[Release] | Failed | None: ...
    def outside(self, question: OutsideQuestion) -> Any:
        """None while the answer is awaited."""
        self.asked[question] = None
        return self.given.get(question)

    def look_up(self, kind: str, name: str) -> Json | None:
        found: Json | None = self._require(Lookup(kind, name))
        return found

    def config_map(self, name: str) -> Json | None:
        return self.look_up("ConfigMap", name)

    def is_installed(self, kind: str) -> bool:
        return bool(self._require(Installed(kind)))

    def log(self, question: Log) -> str | None:
        text = self._require(question)
        return text if isinstance(text, str) else None

    def events_of(self, pod: Json) -> list[Json]:
        """Empty if they cannot be read."""
        events = self._require(PodEvents(pod["metadata"]["uid"]))
        return events if isinstance(events, list) else []

    def dry_run(self, body: Json) -> str | None:
        """Why the API server would not create it."""
        refusal = self._require(DryRun(body["kind"], name_of(body), body))
        return refusal.message if isinstance(refusal, Failed) else None

    def _require(self, question: ClusterQuestion) -> Any:
        self.asked[question] = None
        if question not in self.given:
            raise Unanswered
        return self.given[question]


@dataclass(frozen=True)
class Intent:
    """What the spec asks for, given the pins and the releases that are known."""

    goal: Target | Progress = RESOLVING
    """The revision, or why there is none yet."""
    pins: tuple[Pin, ...] = ()
    notes: tuple[str, ...] = ()
    """What the history is to say of those pins."""
    warnings: tuple[str, ...] = ()
    upgrade: UpgradeStatus | None = None
    why_not_the_candidate: str = "the spec or its pins have changed"

    @property
    def target(self) -> Target | None:
        return self.goal if isinstance(self.goal, Target) else None


@dataclass(frozen=True)
class Facts:
    observed: Observed
    resource: ToolServing
    fleet: Fleet
    clock: Clock
    answers: Answers
    live: Books
    gate: Gate | None
    """None while one of its suites is missing."""
    intent: Intent = field(default_factory=Intent)

    @property
    def spec(self) -> Spec:
        return self.resource.spec

    @property
    def now(self) -> datetime:
        return self.clock.now

    @property
    def floor(self) -> int:
        return max(0, self.spec.replicas - self.spec.rollout.max_unavailable)

    @property
    def ceiling(self) -> int:
        return self.spec.replicas + self.spec.rollout.max_surge

    @property
    def target(self) -> Target | None:
        return self.intent.target

    def has_kind(self, kind: str) -> bool:
        if not (installed := self.answers.is_installed(kind)):
            self.clock.wake_in(LOOK_AGAIN_SOON)
        return installed

    def record(self, revision: str) -> Json | None:
        return self.fleet.owned.get(("ConfigMap", child_name(self.resource, revision)))

    def blueprint(self, revision: str) -> workload.Blueprint | None:
        """The stored one comes first, for it is what was verified."""
        if (record := self.record(revision)) and (recorded := workload.from_record(record)):
            return recorded
        live = self.fleet.workloads.get(revision)
        if live and workload.is_untouched(live):
            return workload.from_workload(live)
        return self.target.blueprint if self.target and self.target.revision.revision == revision else None

    def is_judged(self, revision: str) -> bool:
        """Whether its pods have the live judge."""
        blueprint = self.blueprint(revision)
        return bool(blueprint and has_judge(engine_of(blueprint.pod)))

    def copies(self, blueprint: workload.Blueprint) -> dict[str, Json | None]:
        """The copies of ConfigMaps that a revision's pods read, with None for one that is lost."""
        fresh = self.target.configs if self.target else {}
        named = (reference.source["name"] for reference in configs.references(blueprint.spec))
        return {name: self.fleet.owned.get(("ConfigMap", name)) or fresh.get(name) for name in named}

    def claim_template(self, revision: str) -> Json | None:
        """The ResourceClaimTemplate that gives its pods their GPUs, if it has one and that exists."""
        name = self._claim_template_name(revision)
        return self.answers.look_up(devices.TEMPLATE, name) if name else None

    def lost_claim_template(self, revision: str) -> str | None:
        """The name of its ResourceClaimTemplate, if that has been deleted."""
        return None if self.claim_template(revision) else self._claim_template_name(revision)

    def can_start(self, revision: str) -> bool:
        """Whether all that it takes to make a pod of the revision is still there."""
        blueprint = self.blueprint(revision)
        return bool(blueprint and all(self.copies(blueprint).values()) and not self.lost_claim_template(revision))

    def _claim_template_name(self, revision: str) -> str | None:
        blueprint = self.blueprint(revision)
        return devices.template_of(blueprint.pod) if blueprint else None
