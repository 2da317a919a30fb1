"""The states of a rollout. It is in two at a time: one says what is on trial, and the other what serves.

A state holds only what has a meaning in it, so that leaving a state forgets the rest. `step/table.py` joins them up.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from toolserving.api.status import (
    Crash,
    Entry,
    FirstPass,
    GateRecord,
    Loading,
    Pin,
    PodTest,
    PodTests,
    Request,
    Revision,
    Run,
    UpgradeStatus,
    Warm,
)


@dataclass(frozen=True)
class Misses:
    """Runs in a row that were inconclusive."""

    count: int
    last: GateRecord


@dataclass(frozen=True)
class Shortage:
    """The candidate lacks GPUs that only the stable revision can give up."""

    since: datetime


@dataclass(frozen=True)
class Loan:
    """Stable replicas were stopped to make room for the candidate."""

    replicas: int
    since: datetime


@dataclass(frozen=True)
class Running:
    """A revision that is meant to have pods."""

    revision: Revision
    crashes: tuple[Crash, ...] = ()
    excused: tuple[str, ...] = ()
    """Crashes from before it entered this role."""
    misses: Misses | None = None

    @property
    def name(self) -> str:
        return self.revision.revision


@dataclass(frozen=True)
class Candidate(Running):
    fetched: bool = False
    room: Shortage | Loan | None = None
    loading: Loading | None = None
    approved: bool = False

    @property
    def loan(self) -> Loan | None:
        return self.room if isinstance(self.room, Loan) else None


@dataclass(frozen=True)
class Stable(Running):
    restored: bool = False
    """It serves because of a rollback."""
    pod_tests: PodTests | None = None
    sick: tuple[PodTest, ...] = ()


class Trial:
    """What becomes of the revision that the spec asks for."""


@dataclass(frozen=True)
class Idle(Trial):
    """Nothing is on trial."""


@dataclass(frozen=True)
class OnTrial(Trial):
    candidate: Candidate


class Fetching(OnTrial):
    """A Job gets its image and weights, on no GPU."""


class Starting(OnTrial):
    """Its one replica is on its way."""


class Gating(OnTrial):
    """Its replica is ready, and has yet to pass the gate."""


class Shadowing(OnTrial):
    """It has passed, and answers copies of real requests."""


class AwaitingApproval(OnTrial):
    """It has passed, and waits for a user."""


class Canary(OnTrial):
    """It has passed, and serves some of the users."""


@dataclass(frozen=True)
class Held(Trial):
    """The spec asks for a revision that is not tried again."""

    revision: Revision


class Serving:
    """Which revisions get the traffic."""


@dataclass(frozen=True)
class Empty(Serving):
    """No revision has been promoted."""


@dataclass(frozen=True)
class Recovering(Serving):
    """There are children that no status or ledger accounts for. Nothing is touched while the ledger may yet come."""

    since: datetime


@dataclass(frozen=True)
class Serves(Serving):
    stable: Stable


@dataclass(frozen=True)
class Shifting(Serves):
    """The stable revision is taking over from others."""

    outgoing: tuple[str, ...]


@dataclass(frozen=True)
class Sharing(Serves):
    """The candidate has some of the traffic."""

    canary: str


@dataclass(frozen=True)
class Withdrawing(Serves):
    """The stable revision is taking the traffic back from a canary."""

    canary: str


@dataclass(frozen=True)
class Settled(Serves):
    """The stable revision has all the traffic."""

    warm: Warm | None = None


@dataclass(frozen=True)
class Rollout:
    """The two states, and what is remembered whatever they are."""

    trial: Trial
    serving: Serving
    run: Run | None
    runs: int
    previous: tuple[Revision, ...]
    quarantine: tuple[Revision, ...]
    first_passes: tuple[FirstPass, ...]
    pins: tuple[Pin, ...]
    upgrade: UpgradeStatus | None
    requests: Mapping[str, Request]
    gate_key: str | None
    builtin_suite: str
    veto: str | None
    """A user has rolled back, so the engine that the spec then asked for is to be held."""
    history: tuple[Entry, ...]
    news: tuple[Entry, ...] = ()
    """What this plan has added to the history."""

    @property
    def was_recalled(self) -> bool:
        """Whether this plan has had to do without the status."""
        return any(entry.event == "Recovered" for entry in self.news)

    @property
    def candidate(self) -> Candidate | None:
        return self.trial.candidate if isinstance(self.trial, OnTrial) else None

    @property
    def held(self) -> Revision | None:
        return self.trial.revision if isinstance(self.trial, Held) else None

    @property
    def stable(self) -> Stable | None:
        return self.serving.stable if isinstance(self.serving, Serves) else None

    @property
    def running(self) -> tuple[Running, ...]:
        """The stable revision and then the candidate, as far as there are any."""
        return tuple(one for one in (self.stable, self.candidate) if one)

    @property
    def outgoing(self) -> tuple[str, ...]:
        if isinstance(self.serving, Withdrawing):
            return (self.serving.canary,)
        return self.serving.outgoing if isinstance(self.serving, Shifting) else ()

    @property
    def canary(self) -> str | None:
        """The revision that has traffic and was not promoted."""
        return self.serving.canary if isinstance(self.serving, Sharing | Withdrawing) else None

    @property
    def warm(self) -> Warm | None:
        return self.serving.warm if isinstance(self.serving, Settled) else None

    @property
    def in_service(self) -> tuple[str, ...]:
        """The revisions that may have traffic, the stable one first."""
        return (self.stable.name, *([self.canary] if self.canary else self.outgoing)) if self.stable else ()

    def having(self, changed: Running) -> "Rollout":
        """The same states, with news of the candidate or of the stable revision."""
        if isinstance(changed, Candidate):
            assert isinstance(self.trial, OnTrial)
            return replace(self, trial=replace(self.trial, candidate=changed))
        assert isinstance(changed, Stable) and isinstance(self.serving, Serves)
        return replace(self, serving=replace(self.serving, stable=changed))
