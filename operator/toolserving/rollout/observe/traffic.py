"""The end of a canary's share, of a shift, and of the previous revision's time as a warm spare."""

from collections.abc import Iterator

from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.observe.recovery import may_be_restoring
from toolserving.rollout.observe.room import wanted_sizes
from toolserving.rollout.observe.routes import live_routes, only, stands_alone
from toolserving.rollout.states import Canary, Rollout, Sharing


def withdrawals(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    if isinstance(state.serving, Sharing) and not isinstance(state.trial, Canary):
        yield on.CanaryLeft(state.serving.stable, state.serving.canary)


def events(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    if not (stable := state.stable):
        return
    if stands_alone(state, facts, stable) and all(route == only(stable.name) for route in live_routes(state, facts)):
        yield on.TookOver(stable)
    if warm := state.warm:
        is_on_trial = state.candidate and state.candidate.name == warm.revision
        is_awaited = warm.revision not in facts.fleet.workloads and may_be_restoring(state, facts)
        has_place = is_awaited or wanted_sizes(state, facts)[warm.revision]
        if facts.clock.reached(warm.until) or is_on_trial or not has_place:
            yield on.Cooled(stable)
