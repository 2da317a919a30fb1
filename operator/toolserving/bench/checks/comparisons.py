"""Exact tests of a run against a baseline, case by case."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from toolserving.bench.checks.baseline import Pair
from toolserving.bench.checks.measures import Grade
from toolserving.bench.checks.statistics import sign_test, two_sided_sign_test
from toolserving.judge.text import counted, percent


@dataclass(frozen=True)
class Comparison:
    p_value: float
    finding: str
    """What to say when chance cannot explain it."""
    is_likeness: bool = False
    """It asks whether the runs are alike, which a new model need not be."""


def worse(grade: Grade, pairs: Sequence[Pair], title: str) -> Comparison | None:
    grades = [both for ours, theirs in pairs if None not in (both := (grade(ours), grade(theirs)))]
    if not grades:
        return None
    lost, gained = grades.count((False, True)), grades.count((True, False))
    p_value = sign_test(lost, gained)
    finding = f"worse than {title} on {counted(lost, 'case')}, better on {gained} ({chance(p_value)})"
    return Comparison(p_value, finding)


def free_choices(pairs: Sequence[Pair]) -> list[tuple[bool, bool]]:
    """Whether each run called, where nothing says that it should."""
    free = (both for both in pairs if both[0].wanted is None and not (both[0].failed or both[1].failed))
    return [(ours.called, theirs.called) for ours, theirs in free]


def call_rate(pairs: Sequence[Pair], title: str) -> Comparison | None:
    if not (choices := free_choices(pairs)):
        return None
    p_value = two_sided_sign_test(choices.count((True, False)), choices.count((False, True)))
    ours, theirs = (percent(sum(side) / len(choices)) for side in zip(*choices, strict=True))
    finding = f"calls on {ours} of {len(choices)} unlabelled cases, and {title} on {theirs} ({chance(p_value)})"
    return Comparison(p_value, finding, is_likeness=True)


def trigger_f1(pairs: Sequence[Pair]) -> float | None:
    """K2VV's: agreement on which requests finish with `tool_calls`."""
    calls = [(ours.finish_reason == "tool_calls", theirs.finish_reason == "tool_calls") for ours, theirs in pairs]
    both, one = calls.count((True, True)), calls.count((True, False)) + calls.count((False, True))
    return 2 * both / (2 * both + one) if both or one else None


def token_ratios(pairs: Sequence[Pair]) -> list[float]:
    counts = ((ours.usage.completion, theirs.usage.completion) for ours, theirs in pairs)
    return [ours / theirs for ours, theirs in counts if ours and theirs]


def costlier(pairs: Sequence[Pair], limit: float, title: str) -> Comparison | None:
    if not (ratios := token_ratios(pairs)):
        return None
    over = sum(ratio > limit for ratio in ratios)
    p_value = sign_test(over, len(ratios) - over)
    finding = f"over the limit against {title}, at {statistics.median(ratios):.2f} times ({chance(p_value)})"
    return Comparison(p_value, finding, is_likeness=True)


def chance(p_value: float) -> str:
    return "p < 0.0001" if p_value < 0.0001 else f"p = {p_value:.2g}"
