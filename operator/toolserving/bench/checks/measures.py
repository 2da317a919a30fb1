"""The four checks that are a share of good outcomes, each with a floor and a comparison."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from toolserving.bench.checks.terms import Terms
from toolserving.bench.judge.outcome import Outcome
from toolserving.judge.faults import INTEGRITY, TRIGGER

Grade = Callable[[Outcome], bool | None]
"""Whether an outcome is good; None when it has no bearing."""

BUILTIN_CORRECTNESS = 0.6


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    noun: str
    grade: Grade
    paired_grade: Grade
    floor: float
    builtin_only: bool = False
    """The floor covers the built-in cases alone."""
    allows_chance: bool = False
    """The floor is missed only when chance cannot explain the shortfall."""

    def floor_grade(self, outcome: Outcome) -> bool | None:
        """`grade`, on the cases that the floor covers."""
        return None if outcome.optional or (self.builtin_only and not outcome.builtin) else self.grade(outcome)

    def is_waived(self, terms: Terms) -> bool:
        """A server no worse than production is never blocked."""
        if not terms.baseline or not terms.baseline.speaks_for_suite:
            return False
        good, total = tally(self.floor_grade, terms.baseline.outcomes)
        return total > 0 and good / total < self.floor


def measures(terms: Terms) -> list[Measure]:
    limits = terms.thresholds
    intact = _intact if terms.model_changed else _intact_and_finished
    sound = round(1 - limits.max_integrity_fault_rate, 12)
    unset = limits.min_correctness is None
    least_right = BUILTIN_CORRECTNESS if limits.min_correctness is None else limits.min_correctness
    return [
        Measure("schema", "Schema accuracy", "call", _valid, _valid, limits.min_schema_accuracy),
        Measure("integrity", "Intact replies", "case", _intact, intact, sound, allows_chance=True),
        Measure("trigger", "Wanted calls made", "case", _made, _well_timed, limits.min_trigger_rate),
        Measure("correctness", "Right answers", "case", _right, lambda outcome: outcome.correct, least_right, unset),
    ]


def tally(grade: Grade, outcomes: Iterable[Outcome]) -> tuple[int, int]:
    grades = [good for good in map(grade, outcomes) if good is not None]
    return sum(grades), len(grades)


def _valid(outcome: Outcome) -> bool | None:
    return outcome.valid


def _intact(outcome: Outcome) -> bool | None:
    return outcome.overran or _intact_and_finished(outcome)


def _intact_and_finished(outcome: Outcome) -> bool | None:
    return not outcome.has(INTEGRITY) if outcome.answered else None


def _made(outcome: Outcome) -> bool | None:
    return outcome.called if outcome.wanted and not (outcome.failed or outcome.overran) else None


def _well_timed(outcome: Outcome) -> bool | None:
    if outcome.wanted is None or outcome.failed:
        return None
    return outcome.called == outcome.wanted and not outcome.has(TRIGGER)


def _right(outcome: Outcome) -> bool | None:
    return None if outcome.overran else outcome.correct
