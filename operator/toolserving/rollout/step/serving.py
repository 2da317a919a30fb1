"""The moves that change what serves. Only the state changes here: traffic and replicas follow it."""

from dataclasses import replace

from toolserving.api.status import GateRecord, Revision, Warm
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.reasons import Reason
from toolserving.rollout.standing import CONFIRMED, attempts, fallback, find, without
from toolserving.rollout.states import Idle, Misses, Rollout, Settled, Shifting, Stable
from toolserving.rollout.step import ledger, trial
from toolserving.rollout.stored import bare
from toolserving.rollout.wording import title


def promote(state: Rollout, event: on.Cleared, facts: Facts) -> Rollout:
    revision = event.candidate.revision
    if facts.gate and revision.gate and facts.gate.passes(revision):
        state = make_stable(replace(state, trial=Idle()), facts, revision.but(forced=None))
        return ledger.tell(state, facts, "Promoted", revision, f"Promoted {title(revision)}. {revision.gate.message}")
    state = make_stable(replace(state, trial=Idle()), facts, revision)
    message = f"Promoted {title(revision)} past the gate. Reason: {revision.forced}"
    return ledger.tell(state, facts, "Forced", revision, message)


def restore(state: Rollout, event: on.PassedBefore, facts: Facts) -> Rollout:
    message = f"Restored {title(event.revision)}, which has passed this gate before."
    return ledger.tell(make_stable(state, facts, event.revision), facts, "Promoted", event.revision, message)


def roll_back(state: Rollout, event: on.Regressed, facts: Facts, record: GateRecord | None = None) -> Rollout:
    """Every rollback goes this way, whoever or whatever asked for it."""
    left = event.stable.revision
    message = f"Rolled back from {title(left)} to {title(event.to)}. {event.why}"
    state = ledger.hold(state, facts, left, "RolledBack", event.reason, message, record)
    state = make_stable(state, facts, event.to, restored=True)
    return replace(state, previous=without(state.previous, left.revision))


def settle(state: Rollout, event: on.TookOver, facts: Facts) -> Rollout:
    keep, last = facts.spec.rollout.keep_previous, state.outgoing[0]
    warm = Warm(revision=last, until=facts.now + keep.delta) if keep.seconds and find(state.previous, last) else None
    return replace(state, serving=Settled(event.stable, warm))


def retire_warm(state: Rollout, event: on.Cooled, facts: Facts) -> Rollout:
    return replace(state, serving=Settled(event.stable))


def take_verdict(state: Rollout, event: on.VerificationEnded, facts: Facts) -> Rollout:
    stable, record, state = event.stable, event.record, replace(state, run=None)
    if record.verdict == "inconclusive":
        state = state.having(replace(stable, misses=Misses(attempts(stable, facts) + 1, record)))
        message = f"Could not verify the serving {title(stable.revision)}. {record.message}"
        return ledger.tell(state, facts, "Inconclusive", stable.revision, message, record)
    stable = replace(stable, revision=stable.revision.but(recheck=None, verification=record), misses=None)
    take = _take_pass if record.verdict == "pass" else _take_failure
    return take(state, replace(event, stable=stable), facts)


def _take_pass(state: Rollout, event: on.VerificationEnded, facts: Facts) -> Rollout:
    revision, record = event.stable.revision.but(failed_verifications=None), event.record
    if not event.is_periodic:
        revision = revision.but(gate=record, verification=None, forced=None)
        state = ledger.remember_pass(state, revision, record)
    state = state.having(replace(event.stable, revision=revision))
    message = f"Verified the serving {title(revision)}. {record.message}"
    return ledger.tell(state, facts, "Verified", revision, message, record)


def _take_failure(state: Rollout, event: on.VerificationEnded, facts: Facts) -> Rollout:
    stable, record, outcome = event.stable, event.record, "It keeps serving."
    if event.is_periodic:
        failures = (stable.revision.failed_verifications or 0) + 1
        stable = replace(stable, revision=stable.revision.but(failed_verifications=failures))
        if failures < CONFIRMED:
            outcome = "A second run will check this."
        elif to := fallback(state):
            why = f"It failed its verification twice. {record.message}"
            return roll_back(state, on.Regressed(stable, to, Reason.VerificationFailed, why), facts, record)
    message = f"The serving {title(stable.revision)} failed. {outcome} {record.message}"
    return ledger.tell(state.having(stable), facts, "VerificationFailed", stable.revision, message, record)


def make_stable(state: Rollout, facts: Facts, revision: Revision, *, restored: bool = False) -> Rollout:
    name, stable = revision.revision, Stable(bare(revision).but(since=facts.now), restored=restored)
    outgoing = tuple(other for other in state.in_service if other != name)
    return replace(
        trial.drop(state, on.Superseded("another revision was restored"), facts),
        serving=Shifting(stable, outgoing) if outgoing else Settled(stable),
        previous=without([state.stable.revision, *state.previous] if state.stable else state.previous, name),
        quarantine=without(state.quarantine, name),
        run=None,
    )
