"""Runs side by side, on the cases that all of them answered. A repaired case counts by where its repair ended."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import msgspec

from toolserving.bench.checks.statistics import Z_95, interval, two_sided_sign_test
from toolserving.bench.errors import InputError
from toolserving.bench.judge.outcome import Outcome
from toolserving.judge.faults import INTEGRITY
from toolserving.judge.text import counted

SIGNIFICANCE = 0.05
"""For the whole table: each test gets an equal part."""

# With fewer, the normal approximation behind a ratio's interval is not to be trusted.
_LEAST_FOR_RATIO = 5

Runs = Sequence[Sequence[Outcome]]


class Cell(msgspec.Struct):
    value: float | None = None
    interval: tuple[float, float] | None = None
    p_value: float | None = None
    """Against the first run, case by case."""
    beyond_chance: bool = False


class Table(msgspec.Struct, frozen=True):
    runs: list[str]
    cases: int
    measures: dict[str, list[Cell]]
    faults: dict[str, list[int]]
    warnings: list[str]


def compare(names: Sequence[str], whole_runs: Runs) -> Table:
    runs = _in_common(whole_runs)
    if not runs[0]:
        raise InputError("these runs answered no case in common; were they made with the same suite?")
    labelled = [at for at, cases in enumerate(zip(*runs, strict=True)) if _share_a_label(cases)]
    graded = [[run[at] for at in labelled] for run in runs]
    measures = {
        "calls": _shares(runs, lambda case: case.called),
        "valid_calls": _shares(runs, lambda case: (case.repair or case).valid),
        "intact_replies": _shares(runs, lambda case: not case.has(INTEGRITY)),
        "right_calls": _shares(graded, _right),
        "tokens_per_right_call": _ratios(graded, _tokens, _right),
        "completion_tokens_per_right_call": _ratios(graded, _completion_tokens, _right),
        "turns_per_case": _ratios(runs, lambda case: 1 + (case.repair.turns if case.repair else 0), lambda _: True),
        "seconds_per_case": _ratios(runs, _seconds, lambda _: True),
    }
    tested = [cell for cells in measures.values() for cell in cells if cell.p_value is not None]
    for cell in tested:
        cell.beyond_chance = cell.p_value is not None and cell.p_value <= SIGNIFICANCE / len(tested)
    kinds = [Counter(kind for case in run for kind in {fault.kind for fault in case.faults}) for run in runs]
    return Table(
        list(names),
        len(runs[0]),
        {name: cells for name, cells in measures.items() if any(cell.value is not None for cell in cells)},
        {kind: [counts[kind] for counts in kinds] for kind in sorted(set().union(*kinds))},
        _warnings(names, whole_runs, runs),
    )


def _in_common(runs: Runs) -> list[list[Outcome]]:
    keyed: list[dict[tuple[str, int], Outcome]] = []
    for run in runs:
        repeats = Counter[str]()
        keyed.append({})
        for case in run:
            if case.answered and not case.probe:
                repeats[case.key] += 1
                keyed[-1][case.key, repeats[case.key]] = case
    shared = [key for key in keyed[0] if all(key in run for run in keyed)]
    return [[run[key] for key in shared] for run in keyed]


def _share_a_label(cases: Sequence[Outcome]) -> bool:
    return all(case.label and case.label == cases[0].label for case in cases)


def _warnings(names: Sequence[str], whole_runs: Runs, runs: Runs) -> list[str]:
    warnings = []
    for name, whole, run in zip(names, whole_runs, runs, strict=True):
        if left_out := sum(not case.probe for case in whole) - len(run):
            warnings.append(f"{name}: {counted(left_out, 'case')} left out, which not every run answered.")
        if unlike := [(one, first) for one, first in zip(run, runs[0], strict=True) if one.sampling != first.sampling]:
            own, first = (case.sampling or "defaults" for case in unlike[0])
            warnings.append(f"{name} was sampled with {own}, and {names[0]} with {first}.")
    return warnings


def _right(case: Outcome) -> bool:
    return bool((case.repair or case).correct)


def _completion_tokens(case: Outcome) -> float:
    return (case.usage.completion or 0) + (case.repair.completion_tokens if case.repair else 0)


def _tokens(case: Outcome) -> float:
    return _completion_tokens(case) + (case.usage.prompt or 0) + (case.repair.prompt_tokens if case.repair else 0)


def _seconds(case: Outcome) -> float:
    return ((case.duration_ms or 0) + (case.repair.duration_ms if case.repair else 0)) / 1000


def _shares(runs: Runs, grade: Callable[[Outcome], bool | None]) -> list[Cell]:
    grades = [[grade(case) for case in run] for run in runs]
    cells = []
    for own in grades:
        good, total = own.count(True), len(own) - own.count(None)
        cells.append(Cell(good / total, interval(good, total)) if total else Cell())
        if total and own is not grades[0]:
            pairs = list(zip(own, grades[0], strict=True))
            cells[-1].p_value = two_sided_sign_test(pairs.count((True, False)), pairs.count((False, True)))
    return cells


def _ratios(runs: Runs, amount: Callable[[Outcome], float], unit: Callable[[Outcome], bool]) -> list[Cell]:
    """A total over a count. Its logarithm's error is the sum of each case's pull on it (the delta method)."""
    cells: list[Cell] = []
    first: tuple[float, list[float]] | None = None
    for run in runs:
        total, units = sum(map(amount, run)), sum(map(unit, run))
        cells.append(cell := Cell(total / units if total and units else None))
        if cell.value is None or units < _LEAST_FOR_RATIO:
            continue
        pulls = [amount(case) / total - unit(case) / units for case in run]
        spread = math.exp(Z_95 * math.hypot(*pulls))
        cell.interval = cell.value / spread, cell.value * spread
        if len(cells) == 1:
            first = cell.value, pulls
        elif first:
            gap, error = abs(math.log(cell.value / first[0])), math.dist(pulls, first[1])
            # No test of paired cases can be surer than a sign test in which they all agree.
            cell.p_value = max(math.erfc(gap / max(error, 1e-9) / math.sqrt(2)), two_sided_sign_test(len(run), 0))
    return cells
