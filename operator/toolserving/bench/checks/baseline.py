"""An earlier run's outcomes, paired with this run's by case."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from toolserving.bench.checks.timings import Timings
from toolserving.bench.judge.outcome import Outcome, Prompting
from toolserving.judge.text import counted, one_line

Pair = tuple[Outcome, Outcome]


@dataclass(frozen=True)
class Baseline:
    title: str
    outcomes: Sequence[Outcome]
    speaks_for_suite: bool = True
    """It covers half of the suite or more. A handful of cases cannot show that production misses a floor."""
    prompting: Prompting | None = None
    timings: Timings | None = None
    enforced: dict[str, bool] = field(default_factory=dict)
    """Whether it enforced schemas, by API and way of offering tools."""

    @cached_property
    def _answers(self) -> dict[tuple[str, str], Outcome]:
        return {(outcome.key, outcome.sampling): outcome for outcome in self.outcomes}

    def answer_to(self, ours: Outcome) -> Outcome | None:
        """Its outcome of the same case, under the same label."""
        theirs = self._answers.get((ours.key, ours.sampling))
        return theirs if theirs and ours.answered and theirs.label == ours.label else None


def pair(ours: Iterable[Outcome], theirs: Iterable[Outcome]) -> Iterator[Pair]:
    """By request and sampling. A case that a suite repeats is paired once for each time that both hold it."""
    waiting: dict[tuple[str, str], list[Outcome]] = defaultdict(list)
    for outcome in reversed(list(theirs)):
        if outcome.answered and not outcome.probe:
            waiting[outcome.key, outcome.sampling].append(outcome)
    for outcome in ours:
        if outcome.answered and not outcome.probe and (twins := waiting.get((outcome.key, outcome.sampling))):
            yield outcome, twins.pop()


def fit(
    title: str, recorded: Sequence[Outcome], planned: Sequence[Outcome], skipped: int = 0
) -> tuple[Baseline | None, list[str]]:
    """The part of a record that the planned cases can be compared with, and warnings about the rest.

    The record's run `skipped` so many cases for good reason, and is not the less complete for them.
    """
    # A record is not the less complete for lacking an API either.
    apis = {outcome.api for outcome in recorded} & {case.api for case in planned} or {case.api for case in planned}
    planned = [case for case in planned if not case.probe and case.api in apis]
    usable = [
        theirs if theirs.label == ours.label else msgspec.structs.replace(theirs, wanted=None, correct=None)
        for ours, theirs in pair(planned, recorded)
    ]
    warnings = []
    settings = {(outcome.key, outcome.sampling) for outcome in recorded}
    some_setting = dict(settings)
    differing = [case for case in planned if case.key in some_setting and (case.key, case.sampling) not in settings]
    if differing:
        then, now = (one_line(text) or "defaults" for text in (some_setting[differing[0].key], differing[0].sampling))
        warnings.append(
            f"Not compared with {title} on {counted(len(differing), 'case')}: "
            f"it was sampled with {then}, and this run with {now}."
        )
    elif not usable:
        warnings.append(f"Not compared with {title}: it holds an answer to none of these cases.")
    elif len(usable) < 0.9 * (len(planned) - skipped):
        warnings.append(f"Compared with {title} on only {len(usable)} of {counted(len(planned), 'case')}.")
    return Baseline(title, usable, 2 * len(usable) >= len(planned) - skipped) if usable else None, warnings
