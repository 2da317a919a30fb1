"""The moves that change what serves. Only the state changes here: traffic and replicas follow it."""

from dataclasses import replace

from toolserving.api.status import GateRecord, Revision, Warm
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.standing import baseline, exposures, find, without
from toolserving.rollout.states import Idle, Rollout, Settled, Shifting, Stable
from toolserving.rollout.step import ledger, trial
from toolserving.rollout.stored import bare
from toolserving.rollout.wording import title


def promote(state: Rollout, event: on.Cleared, facts: Facts) -> Rollout:
    revision = event.candidate.revision
    is_overruled = any(one.outcome == "failed" for one in exposures(revision))
    if facts.gate and revision.gate and facts.gate.passes(revision) and not is_overruled:
        doubts = [f"Waived: {waiver}" for waiver in revision.gate.waivers or []]
        if state.stable and not baseline(state, facts, revision):
            doubts.append(
                f"It was not compared with {title(state.stable.revision)}, which has no passing run to compare."
            )
        message = " ".join([f"Promoted {title(revision)}.", *doubts, revision.gate.message])
        state = make_stable(replace(state, trial=Idle()), facts, revision.but(forced=None))
        return ledger.tell(state, facts, "Promoted", revision, message)
    state = make_stable(replace(state, trial=Idle()), facts, revision)
    message = f"Promoted {title(revision)} past the gate. Reason: {revision.forced}"
    return ledger.tell(state, facts, "Forced", revision, message)


def restore(state: Rollout, event: on.PassedBefore, facts: Facts) -> Rollout:
    message = f"Restored {title(event.revision)}, which has passed this gate before."
    restored, _ = ledger.entering(state, facts, event.revision)
    return ledger.tell(make_stable(state, facts, restored), facts, "Promoted", restored, message)


def roll_back(state: Rollout, event: on.Regressed, facts: Facts, record: GateRecord | None = None) -> Rollout:
    """Every rollback goes this way, whoever or whatever asked for it."""
    left = event.stable.revision
    message = f"Rolled back from {title(left)} to {title(event.to)}. {event.why}"
    state = ledger.hold(state, facts, left, ledger.Ending("RolledBack", event.reason, message, record, event.has_log))
    state = make_stable(state, facts, event.to, restored=True)
    return replace(state, previous=without(state.previous, left.revision))


def settle(state: Rollout, event: on.TookOver, facts: Facts) -> Rollout:
    keep, last = facts.spec.rollout.keep_previous, state.outgoing[0]
    is_kept = keep.seconds and find(state.previous, last) and not state.canary
    warm = Warm(revision=last, until=facts.now + keep.delta) if is_kept else None
    return replace(state, serving=Settled(event.stable, warm))


def retire_warm(state: Rollout, event: on.Cooled, facts: Facts) -> Rollout:
    return replace(state, serving=Settled(event.stable))


def make_stable(state: Rollout, facts: Facts, revision: Revision, *, restored: bool = False) -> Rollout:
    revision, excused = ledger.entering(state, facts, bare(revision))
    name, stable = revision.revision, Stable(revision, excused=excused, restored=restored)
    outgoing = tuple(other for other in state.in_service if other != name)
    return replace(
        trial.drop(state, on.Superseded("another revision was restored"), facts),
        serving=Shifting(stable, outgoing) if outgoing else Settled(stable),
        previous=without([state.stable.revision, *state.previous] if state.stable else state.previous, name),
        quarantine=without(state.quarantine, name),
        run=None,
    )
