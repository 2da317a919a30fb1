"""How the candidate is getting on."""

from collections.abc import Iterator
from dataclasses import replace

from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.observe import canary, runs, shadow, starting
from toolserving.rollout.observe.crashes import KEEPS_CRASHING, crashes_of, last_words
from toolserving.rollout.standing import owes_baseline
from toolserving.rollout.states import Candidate, Rollout


def events(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    candidate, gate = state.candidate, facts.gate
    if not (candidate and gate and facts.target):
        return
    revision, crashes, run = candidate.revision, crashes_of(candidate, facts), runs.run_of(state, candidate)
    if crashes != candidate.crashes:
        yield on.Updated(replace(candidate, crashes=crashes))
    if len(crashes) >= KEEPS_CRASHING:
        why = f"It crashed {len(crashes)} times. {crashes[-1].message}"
        yield on.KeepsCrashing(candidate, why, has_log=bool(last_words(candidate.name, facts)))
    if run and (record := runs.record_of(run, candidate, facts)):
        yield on.GateEnded(candidate, record, runs.is_blocked(run, facts))

    if revision.pinning or not facts.fleet.ready(candidate.name):
        yield on.WentDown(candidate)
        yield from starting.events(state, facts, candidate)
        return
    yield on.CameUp(candidate, _seconds_to_start(candidate, facts))

    if revision.forced:
        yield on.Cleared(candidate)
    elif gate.passes(revision):
        yield from _after_the_gate(state, facts, candidate)
    else:
        yield on.NeedsGate(candidate)
        if not (run or owes_baseline(state, facts)) and runs.has_rested(candidate, facts):
            yield on.GateDue(candidate.name, "gate")


def _after_the_gate(state: Rollout, facts: Facts, candidate: Candidate) -> Iterator[on.Event]:
    """Approval stands before the first user's request, so a canary that has begun needs none."""
    if shadow.is_due(state, facts, candidate):
        yield shadow.next_event(state, facts, candidate)
    elif facts.spec.rollout.approval == "manual" and not (candidate.approved or candidate.revision.canary):
        yield on.NeedsApproval(candidate)
    elif canary.is_due(state, facts, candidate):
        yield from canary.events(state, facts, candidate)
    else:
        yield on.Cleared(candidate)


def _seconds_to_start(candidate: Candidate, facts: Facts) -> int:
    replica = next(replica for replica in facts.fleet.live(candidate.name) if replica.ready)
    return max(0, int((facts.now - replica.created).total_seconds()))
