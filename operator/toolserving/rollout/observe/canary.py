"""What a share of the users' requests says of the candidate, step by step."""

from collections.abc import Iterator
from dataclasses import replace

from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.live.counts import Counts
from toolserving.rollout.live.findings import regression
from toolserving.rollout.observe import shares
from toolserving.rollout.states import Canary, Candidate, Rollout, Stable
from toolserving.rollout.troubles import workload_trouble
from toolserving.rollout.wording import title


def is_due(state: Rollout, facts: Facts, candidate: Candidate) -> bool:
    """A first revision has nothing to share the traffic with."""
    if record := candidate.revision.canary:
        return not record.outcome
    return bool(state.stable and facts.spec.rollout.canary)


def events(state: Rollout, facts: Facts, candidate: Candidate) -> Iterator[on.Event]:
    asked, step, stable = facts.spec.rollout.canary, candidate.revision.canary, state.stable
    if not (asked and stable):
        yield on.CanaryEnded(candidate, "skipped", "The canary was turned off.")
    elif shares.is_alone(facts, stable, candidate, has_begun=isinstance(state.trial, Canary)):
        yield on.CanaryEnded(
            candidate, "inconclusive", "There is no canary, as no replica serves beside the candidate."
        )
    elif not (step and isinstance(state.trial, Canary)):
        yield on.NeedsCanary(candidate, step.percent if step else min(asked.steps))
    elif why := _regression(facts, stable, candidate):
        yield on.CanaryEnded(candidate, "failed", f"It did worse as a canary, at its step of {step.percent}%. {why}")
    elif step.counted_from is None and shares.is_reached(state, facts):
        reached = step.but(counted_from=facts.live.record(candidate.revision).summary.calls)
        yield on.Updated(replace(candidate, revision=candidate.revision.but(canary=reached)))
    elif (is_done := _served(facts, candidate) >= asked.calls) or facts.clock.reached(step.since + asked.timeout.delta):
        told = progress(state, facts, candidate)
        told = told if is_done else f"Too few calls came in {asked.timeout} of canary. {told}"
        if later := [percent for percent in asked.steps if percent > step.percent]:
            yield on.NextStep(candidate, min(later), told)
        elif not facts.is_judged(stable.name):
            why = f"The serving {title(stable.revision)} has no judge in its pods to compare the canary with."
            yield on.CanaryEnded(candidate, "inconclusive", f"{why} {told}")
        elif is_done:
            yield on.CanaryEnded(candidate, "passed", f"The canary did no worse than the serving revision. {told}")
        else:
            yield on.CanaryEnded(candidate, "inconclusive", told)


def progress(state: Rollout, facts: Facts, candidate: Candidate) -> str:
    asked, step, split = facts.spec.rollout.canary, candidate.revision.canary, shares.split(state, facts)
    if not (asked and step and split):
        return ""
    if step.counted_from is None:
        trouble, ready = workload_trouble(facts.fleet, candidate.name), facts.fleet.ready(candidate.name)
        words = f"Its step of {step.percent}% needs {split.canary} replicas, and has {ready} ready."
        return f"{words} {trouble.message if trouble else ''}".strip()
    words = f"It has served {_served(facts, candidate)} of {asked.calls} calls at its step of {step.percent}%."
    return f"{words} {shares.unread(facts, candidate)}".strip()


def _served(facts: Facts, candidate: Candidate) -> int:
    step, calls = candidate.revision.canary, facts.live.record(candidate.revision).summary.calls
    return 0 if step is None or step.counted_from is None else max(0, calls - step.counted_from)


def _regression(facts: Facts, stable: Stable, candidate: Candidate) -> str | None:
    record = facts.live.beside(candidate.revision, stable.revision)
    meanwhile = facts.live.record(stable.revision).counts - (record.rival or Counts())
    return regression(record.counts, meanwhile, facts.spec.gate) or shares.hang(facts, candidate)
