"""What two revisions made of the same requests, from the pairs that the candidate has counted."""

from collections.abc import Collection, Mapping

from toolserving.pod.live.metrics import PAIRS
from toolserving.pod.live.senders import caller_of
from toolserving.rollout.live.counts import Counts, by
from toolserving.rollout.live.evidence import Score, exceeds, summed

Differences = Mapping[str, Score]
"""For each caller: the pairs that differ, and as faults those of them in which the candidate did worse."""


def differences(counts: Counts, bad: str, good: Collection[str]) -> Differences:
    """Pairs in which one side's result was `bad`, and the other's was among `good`."""
    found: dict[str, Score] = {}
    for (serving, candidate, sender), count in by(counts, PAIRS, "serving", "candidate", "caller").items():
        is_worse, is_better = candidate == bad and serving in good, serving == bad and candidate in good
        this = Score(count * (is_worse or is_better), count * is_worse)
        found[caller_of(sender)] = summed([found.get(caller_of(sender), Score()), this])
    return found


def lean_worse(found: Differences, significance: float, without: str | None = None) -> bool:
    """A sign test: between equal revisions, a pair that differs is as likely to go one way as the other."""
    return exceeds(summed(score for caller, score in found.items() if caller != without), 0.5, significance)
