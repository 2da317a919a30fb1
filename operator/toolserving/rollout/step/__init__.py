"""From a state and an event to the next state."""

from toolserving.rollout.events import Event
from toolserving.rollout.facts import Facts
from toolserving.rollout.states import Rollout
from toolserving.rollout.step.table import TABLE


def step(state: Rollout, event: Event, facts: Facts) -> Rollout | None:
    """None if the event means nothing in this state."""
    return next((row.take(state, event, facts) for row in TABLE if row.fits(state, event)), None)
