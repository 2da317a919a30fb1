"""The moves that try a candidate on real traffic: first on copies, and then on a share of the users."""

from dataclasses import replace

from toolserving.api.status import CanaryExposure, Exposure
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.reasons import Reason
from toolserving.rollout.states import Canary, Rollout, Shadowing, Sharing, Withdrawing
from toolserving.rollout.step import ledger, trial
from toolserving.rollout.step.ledger import Ending
from toolserving.rollout.wording import one_line, title


def shadow(state: Rollout, event: on.NeedsShadow, facts: Facts) -> Rollout:
    """One that was interrupted goes on."""
    revision = event.candidate.revision
    if not revision.shadow:
        revision = revision.but(shadow=Exposure(since=facts.now, counted_from=event.pairs))
        message = f"Sending {title(revision)} copies of real requests."
        state = ledger.tell(state, facts, "ShadowStarted", revision, message)
    return replace(state, trial=Shadowing(replace(event.candidate, revision=revision)))


def end_shadow(state: Rollout, event: on.ShadowEnded, facts: Facts) -> Rollout:
    revision = event.candidate.revision
    record = (revision.shadow or Exposure(since=facts.now)).but(outcome=event.outcome, message=one_line(event.why))
    candidate = replace(event.candidate, revision=revision.but(shadow=record))
    if event.outcome == "failed":
        return trial.fail(state, facts, candidate, Ending("Rejected", Reason.ShadowFailed, event.why))
    return ledger.tell(state.having(candidate), facts, "ShadowEnded", revision, event.why)


def share(state: Rollout, event: on.NeedsCanary, facts: Facts) -> Rollout:
    """One that was interrupted goes on at its step, and counts that step's calls again."""
    assert state.stable
    state = replace(state, trial=Canary(event.candidate), serving=Sharing(state.stable, event.candidate.name))
    return take_step(state, on.NextStep(event.candidate, event.percent), facts)


def take_step(state: Rollout, event: on.NextStep, facts: Facts) -> Rollout:
    revision = event.candidate.revision.but(canary=CanaryExposure(since=facts.now, percent=event.percent))
    message = f"{event.why} Taking {title(revision)} to its step of {event.percent}%."
    state = state.having(replace(event.candidate, revision=revision))
    return ledger.tell(state, facts, "CanaryStep", revision, message)


def end_canary(state: Rollout, event: on.CanaryEnded, facts: Facts) -> Rollout:
    revision = event.candidate.revision
    record = revision.canary or CanaryExposure(since=facts.now, percent=0)
    record = record.but(outcome=event.outcome, message=one_line(event.why))
    candidate = replace(event.candidate, revision=revision.but(canary=record))
    if event.outcome == "failed":
        return trial.fail(state, facts, candidate, Ending("Rejected", Reason.CanaryFailed, event.why))
    return ledger.tell(state.having(candidate), facts, "CanaryEnded", revision, event.why)


def withdraw(state: Rollout, event: on.CanaryLeft, facts: Facts) -> Rollout:
    return replace(state, serving=Withdrawing(event.stable, event.revision))
