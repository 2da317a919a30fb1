"""One line of the table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from toolserving.rollout.events import Event
from toolserving.rollout.facts import Facts
from toolserving.rollout.states import Rollout, Serving, Trial

E = TypeVar("E", bound=Event)
States = Sequence[type[Trial | Serving]]


@dataclass(frozen=True)
class Row(Generic[E]):
    source: States
    """The states that it applies in. Where it names no trial, any will do; and so for what serves."""
    event: type[E]
    move: Callable[[Rollout, E, Facts], Rollout]
    to: States = ()
    """The other states that it may lead to."""

    def fits(self, state: Rollout, event: Event) -> bool:
        return isinstance(event, self.event) and all(
            isinstance(current, among(self.source, half) or half)
            for half, current in ((Trial, state.trial), (Serving, state.serving))
        )

    def take(self, state: Rollout, event: E, facts: Facts) -> Rollout:
        moved = self.move(state, event, facts)
        for before, after in ((state.trial, moved.trial), (state.serving, moved.serving)):
            if type(after) not in (type(before), *self.to):
                raise RuntimeError(f"The table does not let {self.event.__name__} lead to {type(after).__name__}")
        return moved


def among(states: States, half: type) -> tuple[type, ...]:
    return tuple(state for state in states if issubclass(state, half))
