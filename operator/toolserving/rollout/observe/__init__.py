"""From what was observed to facts, and from facts to events. Nothing here changes the state."""

from collections.abc import Iterator
from dataclasses import replace

from toolserving.api.resource import ToolServing
from toolserving.rollout.events import Event
from toolserving.rollout.facts import LOOK_AGAIN_SOON, Answers, Clock, Facts, Intent
from toolserving.rollout.fleet import Fleet
from toolserving.rollout.gate import gate_for
from toolserving.rollout.live.books import Books
from toolserving.rollout.observe import (
    live,
    probation,
    recovery,
    requests,
    runs,
    target,
    traffic,
    trial,
    upgrades,
    verification,
)
from toolserving.rollout.observed import Observed
from toolserving.rollout.reasons import Reason
from toolserving.rollout.recall import recall
from toolserving.rollout.states import Recovering, Rollout
from toolserving.workloads.configs import MissingConfig

#: The most urgent first: a user's word outranks a verdict, and what serves outranks what is on trial.
WATCHERS = (
    traffic.withdrawals,
    target.gate_events,
    requests.events,
    runs.events,
    probation.events,
    live.events,
    verification.endings,
    upgrades.events,
    target.events,
    requests.promotions,
    trial.events,
    traffic.events,
    verification.events,
)


def observe(observed: Observed, resource: ToolServing, answers: Answers) -> tuple[Rollout, Facts]:
    clock = Clock(observed.now.replace(microsecond=0))
    fleet = Fleet(observed.children, resource.metadata.uid, clock.now, answers.events_of)
    if fleet.unclaimed:
        clock.wake_in(LOOK_AGAIN_SOON)
    state = recall(resource, fleet, clock.now)
    sick = [test.pod for test in state.stable.sick] if state.stable else []
    books = Books(fleet, observed.readings, clock.now, state.candidate.revision if state.candidate else None, sick)
    facts = Facts(observed, resource, fleet, clock, answers, books, None)
    try:
        return state, replace(facts, gate=gate_for(resource.spec, state.builtin_suite, answers.config_map))
    except MissingConfig as missing:
        return state, replace(facts, intent=Intent(Reason.MissingConfigMap.says(str(missing))))


def with_intent(state: Rollout, facts: Facts) -> Facts:
    """The one fact that a step can change, for it rests on the pins and on what serves."""
    return replace(facts, intent=upgrades.intent_of(state, facts)) if facts.gate else facts


def events(state: Rollout, facts: Facts) -> Iterator[Event]:
    yield from recovery.events(state, facts)
    if not isinstance(state.serving, Recovering):
        for watcher in WATCHERS:
            yield from watcher(state, facts)
