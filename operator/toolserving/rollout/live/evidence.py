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
from itertools import chain, product
from typing import NamedTuple

from toolserving.pod.live.metrics import TRIALS
from toolserving.pod.live.senders import caller_of
from toolserving.rollout.live.counts import Counts, by

# The best stakes depend on the rates and the records' sizes, so the capital is split among these, in these shares.
# Small stakes are for long records, which have evidence to spare.
_ON_MORE = {1 / 200: 0.01, 1 / 30: 0.02, 0.2: 0.04, 1: 0.1, 2.5: 0.25, 6: 0.33, 15: 0.2, 50: 0.05}
_ON_FEWER = {-0.95: 0.1, -0.65: 0.15, -0.4: 0.22, -0.25: 0.22, -0.14: 0.16, -0.06: 0.1, -0.015: 0.04, -0.002: 0.01}
_STAKES = list(product(_ON_MORE, _ON_FEWER))
_SHARES = [_ON_MORE[more] * _ON_FEWER[fewer] for more, fewer in _STAKES]
#: The share of its capital that a group keeps out of the bet, so that no group can lose what the others have won.
_KEPT = 0.2
#: What a trial of the new side counts for, where no other caller can bear it out. One caller's faults are not
#: independent: an agent that retries in vain gets the same one two or three times.
_SOLE_WEIGHT = 0.45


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
    trials, faults = Counts(), Counts()
    for (subject, sender, passed), count in by(counts, TRIALS, "subject", "caller", "passed", check=check).items():
        trials[group := (subject, caller_of(sender))] += count
        faults[group] += count * (passed == "false")
    return {Group(*group): Score(count, faults[group]) for group, count in trials.items() if count}


def summed(parts: Iterable[Score]) -> Score:
    return Score(*map(sum, zip(*parts, strict=True)))


def exceeds(score: Score, allowed: float, significance: float) -> bool:
    """Whether the fault rate is above `allowed`. For pairs that differ, ask whether over half went the wrong way."""
    return _is_enough([_gain(score, stake, allowed) for stake in _ON_MORE], _ON_MORE.values(), significance)


def is_worse(new: Scores, old: Scores, significance: float, *, on_one_callers_word: bool = False) -> bool:
    """Whether `new` has more faults than `old` in the groups that both have seen.

    That must hold without any one caller, and if `old` knows no other, it takes more evidence instead. With
    `on_one_callers_word`, neither is asked.
    """
    shared = [group for group in new if group in old]
    if not any(new[group].fault_rate > old[group].fault_rate for group in shared):
        return False
    is_sole = len({group.caller for group in old}) == 1
    weight = _SOLE_WEIGHT if is_sole and not on_one_callers_word else 1
    gains: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(_STAKES))
    for group in shared:
        of_caller = gains[group.caller]
        for place, (more, fewer) in enumerate(_STAKES):
            of_caller[place] += _least_gain(new[group], old[group], more, fewer, weight)
    whole = [math.fsum(column) for column in zip(*gains.values(), strict=True)]
    left_out = [] if on_one_callers_word or is_sole else gains.values()
    rests = ([all_ - own for all_, own in zip(whole, of_caller, strict=True)] for of_caller in left_out)
    return all(_is_enough(each, _SHARES, significance) for each in chain([whole], rests))


def _gain(score: Score, stake: float, rate: float) -> float:
    """The logarithm of what the bet multiplies its capital by."""
    return score.faults * math.log1p(stake) - score.trials * math.log1p(stake * rate)


def _least_gain(new: Score, old: Score, more: float, fewer: float, weight: float) -> float:
    # The sum of the two gains is convex in the rate, and this is where its slope is zero.
    trials = weight * new.trials
    rate = -(trials * more + old.trials * fewer) / (more * fewer * (trials + old.trials))
    rate = min(1.0, max(0.0, rate))
    gain = weight * _gain(new, more, rate) + _gain(old, fewer, rate)
    return gain + math.log1p(-_KEPT) if gain > 30 else math.log(_KEPT + (1 - _KEPT) * math.exp(gain))


def _is_enough(gains: list[float], shares: Iterable[float], significance: float) -> bool:
    peak = max(gains)
    capital = math.fsum(share * math.exp(gain - peak) for gain, share in zip(gains, shares, strict=True))
    return peak + math.log(capital) >= -math.log(significance)
