"""Ends a run as soon as a floor is out of reach or all but surely missed, or a trait is lost. It never passes one."""

from collections import Counter
from collections.abc import Iterable

from toolserving.bench.checks.measures import measures
from toolserving.bench.checks.statistics import exceeds_at_any_look
from toolserving.bench.checks.terms import Terms
from toolserving.bench.checks.traits import LEAST_LOST, has_lost_a_trait
from toolserving.bench.judge.outcome import Outcome

_SIGNIFICANCE = 0.001
# Two bad calls can be proof enough, but are too few for a report to show what is wrong.
_LEAST_SEEN = 10
# The traits are tested when one has lost a third of its cases, and these looks share the significance.
_LOOKS_AT_TRAITS = 20


class EarlyStop:
    def __init__(self, terms: Terms, cases: int) -> None:
        """So many `cases` of the run count toward the floors."""
        self._terms, self._cases = terms, cases
        self._looks = 0
        self._measures = [measure for measure in measures(terms) if not measure.is_waived(terms)]
        self._sent = self._returned = 0
        self._seen = Counter[str]()
        self._bad = Counter[str]()
        self._traits = Counter[str]()
        self._lost = Counter[str]()

    def observe(self, turn: int, outcome: Outcome) -> str | None:
        """The check that has failed. `turn` counts from 0 in the order sent."""
        self._sent, self._returned = max(self._sent, turn + 1), self._returned + 1
        self._traits.update(outcome.traits)
        for measure in self._measures:
            if not outcome.probe and (good := measure.floor_grade(outcome)) is not None:
                self._seen[measure.name] += 1
                self._bad[measure.name] += not good
        for measure in self._measures:
            seen, bad = self._seen[measure.name], self._bad[measure.name]
            # Faults may return sooner than good replies, so each earlier request that is still out counts as good.
            total = seen + self._sent - self._returned
            likely = exceeds_at_any_look(bad, total, 1 - measure.floor, _SIGNIFICANCE)
            certain = not measure.allows_chance and bad > 0 and (self._cases - bad) / self._cases < measure.floor
            if seen >= _LEAST_SEEN and (likely or certain):
                return measure.name
        return None

    def observe_loss(self, lost: Outcome, outcomes: Iterable[Outcome]) -> str | None:
        """The same, when one of the run's `outcomes` so far has been confirmed as `lost`."""
        self._lost.update(lost.traits)
        suspect = any(self._lost[trait] >= max(LEAST_LOST, self._traits[trait] / 3) for trait in lost.traits)
        if not (suspect or lost.failed) or self._looks == _LOOKS_AT_TRAITS:
            return None
        self._looks += 1
        significance = self._terms.thresholds.significance / _LOOKS_AT_TRAITS
        return "traits" if has_lost_a_trait(list(outcomes), self._terms, significance) else None
