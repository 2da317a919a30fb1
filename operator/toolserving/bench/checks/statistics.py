"""Exact tests and intervals for counts."""

import functools
import math
from collections.abc import Sequence

Z_95 = 1.959964
# How far above the allowed fault rate the true one may lie, as a share of the way to 100%.
_ALTERNATIVES = (0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64)


@functools.lru_cache(maxsize=4096)
def binomial_tail(count: int, total: int, rate: float) -> float:
    """The chance of `count` or more events in `total` trials."""
    if count <= 0 or rate >= 1:
        return 1.0
    if count > total or rate <= 0:
        return 0.0
    terms = (_log_ways(total, events) + _log_likelihood(events, total, rate) for events in range(count, total + 1))
    return min(1.0, math.fsum(map(math.exp, terms)))


def sign_test(worse: int, better: int) -> float:
    """One-sided: the chance that equal servers differ at least this much. On paired outcomes it is McNemar's test."""
    return binomial_tail(worse, worse + better, 0.5)


def two_sided_sign_test(one: int, other: int) -> float:
    return min(1.0, 2 * sign_test(max(one, other), min(one, other)))


def cluster_test(inside: int, size: int, events: int, total: int) -> float:
    """Fisher's exact test: the chance that `inside` or more of `events` among `total` fall in a group of `size`."""
    if inside * total <= size * events:
        return 1.0
    terms = (
        _log_ways(size, count) + _log_ways(total - size, events - count) - _log_ways(total, events)
        for count in range(inside, min(size, events) + 1)
    )
    return min(1.0, math.fsum(map(math.exp, terms)))


def interval(count: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share."""
    if not total:
        return 0.0, 1.0
    centre = count + Z_95**2 / 2
    spread = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4)
    low, high = (centre - spread) / (total + Z_95**2), (centre + spread) / (total + Z_95**2)
    return low if count else 0.0, high if count < total else 1.0


def exceeds_at_any_look(faults: int, total: int, allowed: float, significance: float) -> bool:
    """A mixture likelihood ratio. By Ville's inequality it may be asked after every trial and keep its error rate."""
    if faults <= allowed * total:
        return False
    if allowed <= 0:
        return True
    null = _log_likelihood(faults, total, allowed)
    ratios = [_log_likelihood(faults, total, allowed + (1 - allowed) * step) - null for step in _ALTERNATIVES]
    peak = max(ratios)
    return peak + math.log(sum(math.exp(ratio - peak) for ratio in ratios) / len(ratios)) >= -math.log(significance)


def percentile(ordered: Sequence[float], share: float) -> float:
    """By nearest rank, so it is always a value that was seen."""
    return ordered[max(0, math.ceil(share * len(ordered)) - 1)]


def _log_ways(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _log_likelihood(events: int, total: int, rate: float) -> float:
    return events * math.log(rate) + (total - events) * math.log1p(-rate)
