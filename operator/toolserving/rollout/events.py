"""What can happen to a rollout. `observe` reports these, and the table says what each does in which state."""

from dataclasses import dataclass
from datetime import datetime
from typing import dataclass_transform

from toolserving.api.names import Verb
from toolserving.api.status import (
    ExposureOutcome,
    GateRecord,
    LiveFinding,
    Pin,
    PodTest,
    PodTests,
    Purpose,
    Revision,
    Run,
    UpgradeStatus,
)
from toolserving.rollout.reasons import Reason
from toolserving.rollout.states import Candidate, Running, Stable


@dataclass_transform(frozen_default=True)
class Event:
    """Each subclass is a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)


# A user asks


class Asked(Event):
    verb: Verb
    value: str


class Unfit(Asked):
    why: str


class Retry(Asked):
    revisions: tuple[Revision, ...]
    versions: tuple[str, ...]
    """Releases that upgrades passed over."""
    stable: Stable | None


class Abort(Asked):
    candidate: Candidate


class Rollback(Asked):
    stable: Stable
    to: Revision


class Approve(Asked):
    candidate: Candidate


class Force(Asked):
    candidate: Candidate
    why: str


class Verify(Asked):
    stable: Stable


class Refresh(Asked):
    pass


# The status and the ledger are lost


class TracesFound(Event):
    pass


class NothingFound(Event):
    pass


class FoundServing(Event):
    revision: Revision
    others: tuple[str, ...]
    """Those that share the traffic with it."""


# The spec is read


class Noted(Event):
    """The operator has learnt something that moves no state."""


class GateChanged(Noted):
    key: str


class Pinned(Noted):
    pins: tuple[Pin, ...]
    notes: tuple[str, ...]


class ReleasesListed(Noted):
    upgrade: UpgradeStatus | None


class ReleasesDue(Noted):
    """Releases that only met bad luck get another turn."""

    versions: frozenset[str]


class RunSeen(Noted):
    """Its Job has been made, or has ended."""

    run: Run


class RunOutdated(Noted):
    pass


class Updated(Noted):
    """The candidate or the stable revision, with what is now known of its pods or its origin."""

    running: Running


class Superseded(Event):
    why: str


class Vetoed(Event):
    """What the spec asked for when a user rolled back is now known. None if the spec no longer asks for it."""

    revision: Revision | None


class PassedBefore(Event):
    revision: Revision


class HeldBefore(Event):
    revision: Revision


class NewRevision(Event):
    revision: Revision


# A candidate is tried


class OfCandidate(Event):
    candidate: Candidate


class NeedsFetch(OfCandidate):
    pass


class FetchOver(OfCandidate):
    succeeded: bool
    """If not, it is no longer needed."""


class NeedsLoan(OfCandidate):
    replicas: int


class CameUp(OfCandidate):
    seconds: int


class WentDown(OfCandidate):
    pass


class GateEnded(OfCandidate):
    record: GateRecord
    was_blocked: bool = False
    """Its pod was kept from starting for all of `gate.stallTimeout`, so another run would fare no better."""


class NeedsApproval(OfCandidate):
    pass


class NeedsGate(OfCandidate):
    pass


class NeedsShadow(OfCandidate):
    pairs: int
    """Those that its pod has counted so far."""


class ShadowEnded(OfCandidate):
    outcome: ExposureOutcome
    why: str


class NeedsCanary(OfCandidate):
    percent: int


class NextStep(OfCandidate):
    percent: int
    why: str = ""


class CanaryEnded(OfCandidate):
    outcome: ExposureOutcome
    why: str


class CanaryLeft(Event):
    """The revision that shares the traffic is no longer the canary, and was not promoted."""

    stable: Stable
    revision: str


class Cleared(OfCandidate):
    """It has passed all that the spec asks of it, or a user has forced it."""


class KeepsCrashing(OfCandidate):
    why: str
    has_log: bool


class TimedOut(OfCandidate):
    reason: Reason
    why: str
    has_log: bool = False


class RunDue(Event):
    revision: str
    purpose: Purpose
    pod: str | None = None


class GateDue(RunDue):
    pass


# The stable revision serves


class VerificationDue(RunDue):
    pass


class VerificationEnded(Event):
    stable: Stable
    run: Run
    record: GateRecord


class PodsTested(Event):
    stable: Stable
    tests: PodTests


class Regressed(Event):
    stable: Stable
    to: Revision
    reason: Reason
    why: str
    has_log: bool = False


class PodFellSick(Event):
    stable: Stable
    test: PodTest
    replaced_at: tuple[datetime, ...]


class Found(Event):
    """Real traffic shows something wrong with the serving revision, which stays. None when that is over."""

    stable: Stable
    finding: LiveFinding | None


class TookOver(Event):
    stable: Stable


class Cooled(Event):
    """The warm revision's time is up, or its place is needed."""

    stable: Stable
