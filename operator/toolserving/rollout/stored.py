"""A rollout to and from `status`, which has one flat record for a revision, whatever its state."""

from dataclasses import replace

from pydantic import ValidationError

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.status import Crash, Revision, Share, Status
from toolserving.rollout.states import (
    AwaitingApproval,
    Canary,
    Candidate,
    Empty,
    Fetching,
    Gating,
    Held,
    Idle,
    Loan,
    Misses,
    OnTrial,
    Recovering,
    Rollout,
    Running,
    Serving,
    Settled,
    Shadowing,
    Sharing,
    Shifting,
    Shortage,
    Stable,
    Starting,
    Trial,
    Withdrawing,
)

_OF_A_STATE = (
    "hold", "crashes", "attempts", "inconclusive", "fetched", "borrowed", "borrowed_at", "short_since", "approved",
    "restored", "excused", "loading", "pod_tests", "sick", "live",
)  # fmt: skip


def read(status: Json) -> Status:
    """A status that is damaged counts as lost."""
    try:
        return Status.model_validate(status)
    except ValidationError:
        return Status()


def load(status: Status) -> Rollout:
    return Rollout(
        trial=_trial(status),
        serving=_serving(status),
        run=status.run,
        runs=status.runs,
        previous=tuple(status.previous),
        quarantine=tuple(status.quarantine),
        first_passes=tuple(status.first_passes),
        pins=tuple(status.pins),
        upgrade=status.upgrade,
        requests=status.requests,
        gate_key=status.gate_key,
        builtin_suite=status.builtin_suite or names.NEWEST_SUITE,
        veto=status.veto,
        history=tuple(status.history),
    )


def dump(state: Rollout, onto: Status) -> Status:
    return onto.but(
        candidate=flat(state.candidate) if state.candidate else state.held,
        stable=state.stable and flat(state.stable),
        outgoing=list(state.outgoing),
        sharing=Share(revision=state.canary) if state.canary else None,
        warm=state.warm,
        recovering_since=state.serving.since if isinstance(state.serving, Recovering) else None,
        run=state.run,
        runs=state.runs,
        previous=list(state.previous),
        quarantine=list(state.quarantine),
        first_passes=list(state.first_passes),
        pins=list(state.pins),
        upgrade=state.upgrade,
        requests=dict(state.requests),
        gate_key=state.gate_key,
        builtin_suite=state.builtin_suite,
        veto=state.veto,
        history=list(state.history),
    )


def is_worth_keeping(state: Rollout) -> bool:
    """Until a run has begun, starting again from the spec loses nothing."""
    return bool(state.runs or state.stable or state.quarantine)


def remembered(state: Rollout) -> Status:
    """For the ledger. What the cluster will show again is left out, so that it costs no write."""
    if state.candidate:
        state = state.having(replace(state.candidate, loading=None))
    return dump(replace(state, run=state.run and state.run.but(uid=None, ended_at=None)), Status())


def bare(revision: Revision) -> Revision:
    """What stays with a revision in every state."""
    return revision.but(**dict.fromkeys(_OF_A_STATE))


def flat(running: Running) -> Revision:
    revision = running.revision.but(crashes=list(running.crashes) or None, excused=list(running.excused) or None)
    if misses := running.misses:
        revision = revision.but(attempts=misses.count, inconclusive=misses.last)
    match running:
        case Stable(restored=restored, pod_tests=tests, sick=sick):
            return revision.but(restored=restored or None, pod_tests=tests, sick=list(sick) or None)
        case Candidate(room=Loan(replicas, since)):
            revision = revision.but(borrowed=replicas, borrowed_at=since)
        case Candidate(room=Shortage(since)):
            revision = revision.but(short_since=since)
    assert isinstance(running, Candidate)
    return revision.but(fetched=running.fetched or None, loading=running.loading, approved=running.approved or None)


def as_candidate(stored: Revision) -> Candidate:
    room: Loan | Shortage | None = Shortage(stored.short_since) if stored.short_since else None
    if stored.borrowed and stored.borrowed_at:
        room = Loan(stored.borrowed, stored.borrowed_at)
    return Candidate(*_running(stored), bool(stored.fetched), room, stored.loading, bool(stored.approved))


def _trial(status: Status) -> Trial:
    stored = status.candidate
    if stored is None or stored.hold:
        return Held(stored.but(live=None)) if stored else Idle()
    if status.sharing and status.sharing.revision == stored.revision and not status.outgoing:
        return Canary(as_candidate(stored))
    # A phase that names no state hides it, as `Stalled` does. From `Starting`, the events at hand lead back to it.
    named = {state.__name__: state for state in (Fetching, Gating, Shadowing, AwaitingApproval)}
    state: type[OnTrial] = named.get(status.phase or "", Starting)
    return state(as_candidate(stored))


def _serving(status: Status) -> Serving:
    if not (stored := status.stable):
        return Recovering(status.recovering_since) if status.recovering_since else Empty()
    stable = Stable(*_running(stored), bool(stored.restored), stored.pod_tests, tuple(stored.sick or ()))
    if status.sharing:
        return (Withdrawing if status.outgoing else Sharing)(stable, status.sharing.revision)
    return Shifting(stable, tuple(status.outgoing)) if status.outgoing else Settled(stable, status.warm)


def _running(stored: Revision) -> tuple[Revision, tuple[Crash, ...], tuple[str, ...], Misses | None]:
    misses = Misses(stored.attempts or 0, stored.inconclusive) if stored.inconclusive else None
    return bare(stored), tuple(stored.crashes or ()), tuple(stored.excused or ()), misses
