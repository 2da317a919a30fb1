"""The candidate beside the stable revision: how a canary's step becomes replicas, and weights on the route."""

from typing import NamedTuple

from toolserving.rollout.facts import Facts
from toolserving.rollout.live.readings import HUNG_AFTER
from toolserving.rollout.states import Candidate, Rollout, Sharing, Stable


class Split(NamedTuple):
    """Replicas of each."""

    stable: int
    canary: int


def places(facts: Facts, candidate: Candidate) -> int:
    """For both revisions together: as many replicas as ran during the gate, so that no step needs more GPUs."""
    replicas, lent = facts.spec.replicas, candidate.loan.replicas if candidate.loan else 0
    return min(max(facts.floor, replicas - lent) + 1, facts.ceiling)


def is_alone(facts: Facts, stable: Stable, candidate: Candidate, *, has_begun: bool) -> bool:
    """Nothing serves beside the candidate. A stable revision that is down for a moment ends no trial that has begun."""
    return places(facts, candidate) < 2 or not (has_begun or facts.fleet.ready(stable.name))


def hang(facts: Facts, candidate: Candidate) -> str | None:
    """Or a candidate that answers nothing would be taken for one that nobody has asked."""
    silent = min((reading.silent for reading in facts.live.readings(candidate.name).values()), default=0)
    is_hung = silent >= HUNG_AFTER.total_seconds()
    return f"Requests have waited for {silent:.0f} s, and it has worked on no token." if is_hung else None


def unread(facts: Facts, candidate: Candidate) -> str:
    errors = [reading.error for reading in facts.live.readings(candidate.name).values() if reading.error]
    return f"The operator cannot read the candidate's /metrics: {errors[0]}." if errors else ""


def split(state: Rollout, facts: Facts) -> Split | None:
    """None unless a canary has traffic. Each side keeps a replica."""
    candidate, replicas = state.candidate, facts.spec.replicas
    if not (isinstance(state.serving, Sharing) and candidate and (step := candidate.revision.canary)):
        return None
    most = places(facts, candidate)

    def of(total: int, canary: int) -> Split:
        canary = max(1, min(canary, total - 1))
        return Split(total - canary, canary)

    if facts.spec.route:
        # Enough that no replica of the canary has more to do than one of the stable revision had.
        return of(most, -(-replicas * step.percent // 100))
    options = (of(total, round(total * step.percent / 100)) for total in (most, min(most, max(2, replicas))))
    return min(options, key=lambda one: abs(100 * one.canary / sum(one) - step.percent))


def is_reached(state: Rollout, facts: Facts) -> bool:
    """Whether the canary has the replicas that its step calls for."""
    wanted, candidate = split(state, facts), state.candidate
    return bool(wanted and candidate and facts.fleet.ready(candidate.name) >= wanted.canary)


def weights(state: Rollout, facts: Facts) -> dict[str, int]:
    """Each revision's percentage of the route. Empty without a canary, for the route then leads to the Service."""
    stable, candidate, ready = state.stable, state.candidate, facts.fleet.ready
    if not (split(state, facts) and stable and candidate and (step := candidate.revision.canary)):
        return {}
    # Until its other replicas are ready, it gets only what those that are can carry.
    bearable = max(1, 100 * ready(candidate.name) // max(1, facts.spec.replicas))
    percent = min(step.percent, bearable) if ready(stable.name) else 100
    return {stable.name: 100 - percent, candidate.name: percent}
