"""Tests on counts that keep their error rate however often they are made.

Each is a bet that starts with a capital of 1 and is fair if nothing is wrong. By Ville's inequality, the chance that
such a capital ever reaches `1 / significance` is at most `significance`.

For a fault rate `p`, a trial multiplies the capital by `(1 + stake * fault) / (1 + stake * p)`. A positive stake bets
on more faults than `p`, and a negative one on fewer. To compare two sides, one bet is placed on more faults in the new
side and one on fewer in the old. The rate that they would share is unknown, so each group is charged the rate that
leaves the least capital. That is how a short record of the old side limits what can be concluded.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import product
from typing import NamedTuple

from toolserving.pod.live.metrics import TRIALS
from toolserving.rollout.live.counts import Counts, by

# The capital is split evenly among all pairs of these, for the best pair depends on the rates and the records' sizes.
_STAKES_ON_MORE = (1 / 256, 1 / 64, 1 / 16, 1 / 4, 1, 3, 9, 40)
_STAKES_ON_FEWER = (-0.95, -0.6, -0.25, -0.06, -0.012, -0.002)
#: The share of its capital that a group keeps out of the bet, so that no group can lose what the others have won.
_KEPT = 0.5


class Score(NamedTuple):
    trials: int = 0
    faults: int = 0

    @property
    def fault_rate(self) -> float:
        return self.faults / self.trials if self.trials else 0


class Group(NamedTuple):
    """Replies that are alike, so that two revisions can be compared on them."""

    subject: str
    caller: str


Scores = Mapping[Group, Score]


def scores(counts: Counts, check: str) -> dict[Group, Score]:
    """`check` is `schema` or `integrity`."""
    faults = by(counts, TRIALS, "subject", "caller", check=check, passed="false")
    trials = by(counts, TRIALS, "subject", "caller", check=check)
    return {Group(*group): Score(count, faults[group]) for group, count in trials.items() if count}


def summed(parts: Iterable[Score]) -> Score:
    return Score(*map(sum, zip(*parts, strict=True)))


def exceeds(score: Score, allowed: float, significance: float) -> bool:
    """Whether the fault rate is above `allowed`. For pairs that differ, ask whether over half went the wrong way."""
    return _is_enough([_gain(score, stake, allowed) for stake in _STAKES_ON_MORE], significance)


def is_worse(new: Scores, old: Scores, significance: float, *, on_one_callers_word: bool = False) -> bool:
    """Whether `new` has more faults than `old` in the groups that both have seen.

    That must hold without any one caller, unless `old` knows no other or `on_one_callers_word` is set.
    """
    shared = [group for group in new if group in old]
    if not any(new[group].fault_rate > old[group].fault_rate for group in shared):
        return False
    stakes = list(product(_STAKES_ON_MORE, _STAKES_ON_FEWER))
    gains: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(stakes))
    for group in shared:
        of_caller = gains[group.caller]
        for place, (more, fewer) in enumerate(stakes):
            of_caller[place] += _least_gain(new[group], old[group], more, fewer)
    whole = [math.fsum(column) for column in zip(*gains.values(), strict=True)]
    left_out = [] if on_one_callers_word or len({group.caller for group in old}) == 1 else gains.values()
    rests = ([all_ - own for all_, own in zip(whole, of_caller, strict=True)] for of_caller in left_out)
    return _is_enough(whole, significance) and all(_is_enough(rest, significance) for rest in rests)


def _gain(score: Score, stake: float, rate: float) -> float:
    """The logarithm of what the bet multiplies its capital by."""
    return score.faults * math.log1p(stake) - score.trials * math.log1p(stake * rate)


def _least_gain(new: Score, old: Score, more: float, fewer: float) -> float:
    # The sum of the two gains is convex in the rate, and this is where its slope is zero.
    rate = -(new.trials * more + old.trials * fewer) / (more * fewer * (new.trials + old.trials))
    rate = min(1.0, max(0.0, rate))
    gain = _gain(new, more, rate) + _gain(old, fewer, rate)
    return gain + math.log1p(-_KEPT) if gain > 30 else math.log(_KEPT + (1 - _KEPT) * math.exp(gain))


def _is_enough(gains: list[float], significance: float) -> bool:
    peak = max(gains)
    return peak + math.log(math.fsum(math.exp(gain - peak) for gain in gains) / len(gains)) >= -math.log(significance)
