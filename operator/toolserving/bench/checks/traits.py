"""The `traits` check: faults that strike one kind of case, however few such cases the suite has."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from toolserving.bench.cases.traits import TRAITS
from toolserving.bench.checks.baseline import Baseline
from toolserving.bench.checks.measures import BUILTIN_CORRECTNESS
from toolserving.bench.checks.statistics import binomial_tail, cluster_test
from toolserving.bench.checks.terms import Check, Status, Terms, Thresholds
from toolserving.bench.judge.outcome import Outcome
from toolserving.judge.text import counted, percent

BUILTIN_TRAIT_RATE = 0.5
# The built-in suite asks for each value twice, so two losses may be one habit of the model.
LEAST_LOST = 3
_LEAST_THOUGHTLESS = 8
_PASSING_SHARE = 2 / 3
_NOISE_SIGNIFICANCE = 0.01
_FLOOR_SIGNIFICANCE = 0.05
_MOST_NAMED = 4
# Under a lower limit, a reply that runs out of tokens may only have lacked room to think.
_AMPLE_TOKENS = 4096
_BASIC = [name for name, trait in TRAITS.items() if trait.basic]


class _Row(NamedTuple):
    ours: Outcome
    right: bool
    was_right: bool | None
    """By the baseline; None if it has no answer to this case."""
    lost: bool


@dataclass(frozen=True)
class Finding:
    trait: str
    status: Status
    message: str
    cases: int
    """How many of the run's wrong replies it accounts for."""
    waived: bool = False


def is_lost(ours: Outcome, terms: Terms) -> bool:
    """A baseline got this case right and this run did not, so it is worth sending again."""
    answers = (baseline.answer_to(ours) for baseline in terms.baselines)
    return not (ours.is_right or ours.probe) and any(theirs and theirs.is_right for theirs in answers)


def has_lost_a_trait(cases: Sequence[Outcome], terms: Terms, significance: float) -> bool:
    return any(finding.status == "fail" for finding in _regressions(cases, terms, significance))


def check_traits(cases: Sequence[Outcome], terms: Terms) -> Check:
    if not (seen := {trait for case in cases for trait in case.traits}):
        return Check("skipped", "No case was judged.")
    findings = list(_regressions(cases, terms, terms.thresholds.significance))
    findings += _lost_thoughts(cases, terms)
    named = {finding.trait for finding in findings}
    findings += _shortfalls([case for case in cases if named.isdisjoint(case.traits)], terms)
    if not findings:
        return Check("pass", f"The faults gather in none of {counted(len(seen), 'trait')}.")
    findings.sort(key=lambda finding: (finding.status != "fail", not finding.waived))
    first = findings[0]
    message = " ".join(finding.message for finding in findings[:_MOST_NAMED] if finding.status == first.status)
    detail = "\n".join(f"{finding.trait} ({finding.status}): {finding.message}" for finding in findings)
    return Check(first.status, message, count=first.cases, waived=first.waived, trait=first.trait, detail=detail)


def floor_of(thresholds: Thresholds) -> float:
    """Whoever lowers the floor on right answers for a small model lowers this one with it."""
    if thresholds.min_trait_rate is not None:
        return thresholds.min_trait_rate
    lowered = thresholds.min_correctness is not None and thresholds.min_correctness < BUILTIN_CORRECTNESS
    return (thresholds.min_correctness or 0) / 2 if lowered else BUILTIN_TRAIT_RATE


def _rows(cases: Iterable[Outcome], baseline: Baseline | None) -> list[_Row]:
    pairs = ((ours, baseline and baseline.answer_to(ours)) for ours in cases if ours.answered)
    graded = ((ours, theirs.is_right if theirs else None) for ours, theirs in pairs)
    return [_Row(ours, ours.is_right, then, bool(then and ours.confirmed)) for ours, then in graded]


def _clusters(
    rows: list[_Row], chance: Callable[[list[_Row], list[_Row]], float | None], traits: Iterable[str] = TRAITS
) -> Iterator[tuple[str, list[_Row]]]:
    """The trait that chance explains least, then the same among the other cases, until `chance` finds none."""
    while True:
        groups = defaultdict(list)
        for row in rows:
            for trait in row.ours.traits:
                groups[trait].append(row)
        chances = {name: p for name in traits if name in groups and (p := chance(groups[name], rows)) is not None}
        if not chances:
            return
        trait = min(chances, key=chances.__getitem__)
        yield trait, groups[trait]
        rows = [row for row in rows if trait not in row.ours.traits]


def _regressions(cases: Sequence[Outcome], terms: Terms, significance: float) -> Iterator[Finding]:
    """Traits in which the losses against a baseline gather."""
    if not (terms.baselines and any(case.confirmed for case in cases)):
        return
    bar = significance / len(TRAITS) / len(terms.baselines)

    def chance(group: list[_Row], rows: list[_Row]) -> float | None:
        lost = [row for row in group if row.lost]
        # No sampling makes a server refuse a request three times in a row, so one such loss is enough.
        refused = any(row.ours.failed for row in lost)
        if len(lost) < LEAST_LOST and not refused:
            return None
        passed = _passed(group)
        # A question that is asked twice, streamed and not, is one piece of evidence.
        asked, missed = _questions(row for row in group if row.was_right), _questions(lost)
        elsewhere = _questions(row for row in rows if row.lost) - asked
        everywhere = _questions(row for row in rows if row.was_right)
        p_value = cluster_test(len(missed), len(asked), len(missed) + len(elsewhere), len(everywhere))
        if refused or p_value > bar:
            return p_value if refused else None
        # What the run gained on the baseline shows how much these cases vary by themselves.
        noise = sum(row.right and not row.was_right for row in group) / len(group)
        steady = (
            passed >= _PASSING_SHARE * len(group) and binomial_tail(len(lost), passed, noise) <= _NOISE_SIGNIFICANCE
        )
        return p_value if steady else None

    named = set()
    for baseline in terms.baselines:
        rows = [row for row in _rows(cases, baseline) if row.was_right is not None]
        title = baseline.title.removeprefix("the ")
        # Another model need not do what is optional, nor be as brief.
        excused = [row for row in rows if terms.model_changed and (row.ours.optional or row.ours.overran)]
        binding = [row for row in rows if not (terms.model_changed and (row.ours.optional or row.ours.overran))]
        parts: list[tuple[list[_Row], Status]] = [(binding, "fail"), (excused, "warn")]
        for part, status in parts:
            for trait, group in _clusters(part, chance):
                then = f"{title} {_passed(group)} of {len(group)}"
                excuse = "" if status == "fail" else "; allowed as the model changed"
                if trait not in named:
                    named.add(trait)
                    yield Finding(trait, status, f"{_score(trait, group)}, {then}{excuse}.", _wrong(group))


def _lost_thoughts(cases: Sequence[Outcome], terms: Terms) -> Iterator[Finding]:
    """Traits in which the baseline always thought and this run never does, while it thinks in the other cases."""
    if terms.baseline is None or terms.model_changed:
        return
    # A server that begins to obey a request's wish for less thought has lost nothing.
    answered = (case for case in cases if case.is_right and "thinking_option" not in case.traits)
    pairs = [(ours, theirs) for ours in answered if (theirs := terms.baseline.answer_to(ours))]
    rows = [_Row(ours, ours.thought, theirs.thought, theirs.thought and not ours.thought) for ours, theirs in pairs]

    def chance(group: list[_Row], rows: list[_Row]) -> float | None:
        if len(group) < _LEAST_THOUGHTLESS or not all(row.lost for row in group):
            return None
        p_value = cluster_test(len(group), len(group), sum(row.lost for row in rows), _passed(rows))
        return p_value if p_value <= terms.thresholds.significance / len(TRAITS) else None

    if any(row.lost for row in rows):
        for trait, group in _clusters(rows, chance):
            counts = f"0 of {len(group)} have them, baseline {len(group)} of {len(group)}"
            yield Finding(trait, "fail", f"Replies with the trait `{trait}` lose their thoughts: {counts}.", 0)


def _shortfalls(cases: Sequence[Outcome], terms: Terms) -> Iterator[Finding]:
    """Traits that are mostly wrong while the other cases do better. Only the basic ones can fail a run."""
    floor, everywhere = floor_of(terms.thresholds), terms.thresholds.min_trait_rate is not None
    rows = [row for row in _rows(cases, terms.baseline) if not _lacked_room(row.ours)]

    def chance(group: list[_Row], rows: list[_Row], share: float, significance: float) -> float | None:
        wrong = _wrong(group)
        if wrong < LEAST_LOST or wrong <= (1 - share) * len(group):
            return None
        p_value = cluster_test(wrong, len(group), _wrong(rows), len(rows))
        sure = binomial_tail(wrong, len(group), 1 - share) <= significance
        return p_value if sure and p_value <= _NOISE_SIGNIFICANCE else None

    covered = [row for row in rows if not row.ours.optional and (everywhere or row.ours.builtin)]
    named = set()
    for trait, group in _clusters(covered, lambda group, rows: chance(group, rows, floor, _FLOOR_SIGNIFICANCE), _BASIC):
        named.add(trait)
        message = f"{_score(trait, group)}, floor {percent(floor)}"
        if waived := _baseline_misses(group, floor):
            message += "; the baseline misses that floor too, so the comparison decides"
        yield Finding(trait, "warn" if waived else "fail", f"{message}.", _wrong(group), waived)
    others = [row for row in rows if named.isdisjoint(row.ours.traits)]
    for trait, group in _clusters(others, lambda group, rows: chance(group, rows, BUILTIN_TRAIT_RATE, 1)):
        shared = ", and no better in the baseline" if _baseline_misses(group, BUILTIN_TRAIT_RATE) else ""
        yield Finding(trait, "warn", f"{_score(trait, group)}{shared}.", _wrong(group))


def _lacked_room(outcome: Outcome) -> bool:
    return outcome.overran and (outcome.usage.completion or 0) < _AMPLE_TOKENS


def _baseline_misses(group: list[_Row], floor: float) -> bool:
    known = [row.was_right for row in group if row.was_right is not None]
    return sum(known) < floor * len(known)


def _questions(rows: Iterable[_Row]) -> set[str]:
    return {row.ours.question or row.ours.key for row in rows}


def _passed(rows: list[_Row]) -> int:
    return sum(bool(row.was_right) for row in rows)


def _wrong(rows: list[_Row]) -> int:
    return sum(not row.right for row in rows)


def _score(trait: str, group: list[_Row]) -> str:
    return f"{TRAITS[trait].failure}: {len(group) - _wrong(group)} of {len(group)} right"
