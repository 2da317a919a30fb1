"""What a suite holds, and how small a regression it can show."""

import bisect
import difflib
import functools
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import NormalDist

from toolserving.bench.cases.case import Case
from toolserving.bench.cases.schemas import known_violations
from toolserving.bench.checks.statistics import binomial_tail, sign_test

POWER = 0.8
NOISY_ACCURACY = 0.9
_OWN_KEYS = {"expect": "expect", "then": "then", "steps": "then", "send_back": "send_back", "api": "api"}
_QUANTILES = [NormalDist().inv_cdf((place + 0.5) / 15) for place in range(15)]


@dataclass(frozen=True)
class Coverage:
    cases: int
    """Probes and repeats aside."""
    duplicates: int
    probes: int
    labelled: int
    wanting_a_call: int
    wanting_no_call: int
    free_to_choose: int
    calls: int
    """In labels. A case may want several."""
    tools: int
    tools_covered: int
    tools_not_covered: list[str]
    """No label or `tool_choice` names them."""
    impossible_labels: list[str]
    """Where a label lists a value that its tool's schema refuses."""
    mistyped_keys: list[str] = field(default_factory=list)
    """Keys that look like ours and are not, so that they would be sent to the server."""
    optional_calls: int = 0
    """Optional cases that want a call or may choose. Their calls do not count towards a verdict."""


def coverage(cases: Iterable[Case]) -> Coverage:
    keys: set[str] = set()
    offered: set[str] = set()
    wanted: set[str | None] = set()
    counts: Counter[object] = Counter()
    impossible = []
    mistyped: dict[str, str] = {}
    for case in cases:
        kind = "duplicate" if case.key in keys else "probe" if case.expect.probe else "case"
        keys.add(case.key)
        counts[kind] += 1
        for key in case.native or case.body:
            if meant := _own_key_like(key):
                mistyped.setdefault(key, f"`{key}` at {case.origin} may mean `{meant}`")
        if kind == "case":
            calls = case.expect.calls or []
            wants_call = case.wants_call if case.tools else False
            counts[wants_call] += 1
            counts["optional"] += case.expect.optional and wants_call is not False
            counts.update(labelled=case.expect.calls is not None, calls=len(calls))
            offered.update(case.tools)
            wanted.update([case.named_tool], (call.name for call in calls))
            if _is_impossible(case):
                impossible.append(case.origin)
    return Coverage(
        cases=counts["case"],
        duplicates=counts["duplicate"],
        probes=counts["probe"],
        labelled=counts["labelled"],
        wanting_a_call=counts[True],
        wanting_no_call=counts[False],
        free_to_choose=counts[None],
        calls=counts["calls"],
        tools=len(offered),
        tools_covered=len(offered & wanted),
        tools_not_covered=sorted(offered - wanted),
        impossible_labels=impossible,
        mistyped_keys=list(mistyped.values()),
        optional_calls=counts["optional"],
    )


@functools.lru_cache(maxsize=256)
def _own_key_like(key: str) -> str | None:
    return next((_OWN_KEYS[like] for like in difflib.get_close_matches(key.lower(), _OWN_KEYS, 1, 0.75)), None)


def _is_impossible(case: Case) -> bool:
    # A label may list only some arguments, so a fault of the object as a whole may be mended by the rest.
    return any(
        violation.path or violation.keyword == "additionalProperties"
        for call in case.expect.calls or ()
        for violation in known_violations(case.tools[call.name], call.arguments or {})
    )


def smallest_drop(cases: int, significance: float, *, noisy: bool) -> float | None:
    """The least fall in accuracy that the gate's paired test catches four times in five. None if it catches none.

    A steady server gets the same cases wrong on every run. A noisy one errs afresh on a tenth of them each time.
    """

    def is_caught(thousandths: int) -> bool:
        drop = thousandths / 1000
        after = NOISY_ACCURACY - drop
        lost, gained = (NOISY_ACCURACY * (1 - after), (1 - NOISY_ACCURACY) * after) if noisy else (drop, 0.0)
        return _power(cases, lost, gained, significance) >= POWER

    drops = range(1, round(1000 * (NOISY_ACCURACY if noisy else 1)) + 1)
    place = bisect.bisect_left(drops, True, key=is_caught)
    return drops[place] / 1000 if place < len(drops) else None


def _power(cases: int, lost: float, gained: float, significance: float) -> float:
    """Averaged over how many cases the two runs will disagree on."""
    differ = lost + gained
    mean, spread = cases * differ, (cases * differ * max(0, 1 - differ)) ** 0.5
    counts = [min(cases, max(0, round(mean + spread * quantile))) for quantile in _QUANTILES]
    bars = [(_needed(count, significance), count) for count in counts]
    return sum(binomial_tail(needed, count, lost / differ) for needed, count in bars if needed <= count) / len(bars)


def _needed(differing: int, significance: float) -> int:
    """How many of the differing cases must be losses for the test to fail the run."""
    return bisect.bisect_left(
        range(differing + 1), True, key=lambda lost: sign_test(lost, differing - lost) <= significance
    )
