"""A pod's `/metrics` as numbers. The text comes from an image that users choose, so nothing in it is trusted."""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from toolserving.pod.live import metrics
from toolserving.pod.live.metrics import Metric

Counts = Counter[tuple[str, ...]]
"""Each series, as its metric's name and its labels' values. Counts of pods can be added, and of times subtracted."""

#: vLLM's own. They stand still while its engine hangs.
TOKENS = tuple(Metric(f"vllm:{kind}_tokens_total", (), "") for kind in ("prompt", "generation"))
MOST_SERIES = 20_000

_KNOWN = {one.name: one for one in (*vars(metrics).values(), *TOKENS) if isinstance(one, Metric)}
_NUMBER = r"[0-9]{1,15}(?:\.[0-9]{1,17})?(?:e\+?[0-9]{1,2})?"
_SERIES = re.compile(rf"\n({'|'.join(_KNOWN)})(?:\{{(.{{0,2000}})\}})? ({_NUMBER})(?!\S)")
_LABEL = re.compile(r'(?:^|,)(\w+)="([ !#-\[\]-~]{0,128})"')


def parse(text: str) -> Counts:
    """Series and labels that this release does not know are passed over."""
    counts = Counts()
    for found in islice(_SERIES.finditer(f"\n{text}"), MOST_SERIES):
        metric, labels = _KNOWN[found[1]], dict(_LABEL.findall(found[2] or ""))
        if labels.keys() >= set(metric.labels) and (value := float(found[3])) < 2**53:
            counts[(metric.name, *(sys.intern(labels[label]) for label in metric.labels))] += int(value)
    return counts


def fits(name: str, labels: tuple[str, ...], count: int) -> bool:
    """Whether `parse` could have given this series."""
    return name in _KNOWN and len(labels) == len(_KNOWN[name].labels) and 0 <= count < 2**63


def added(parts: Iterable[Counts]) -> Counts:
    sums = Counts()
    for counts in parts:
        sums.update(counts)
    return sums


def by(counts: Counts, metric: Metric, *labels: str, **where: str) -> Counts:
    """Like PromQL's `sum by (labels) (metric{where})`. The keys are the values of those labels."""
    kept = [metric.labels.index(label) + 1 for label in labels]
    wanted = [(metric.labels.index(label) + 1, value) for label, value in where.items()]
    sums = Counts()
    for series, count in counts.items():
        if series[0] == metric.name and all(series[place] == value for place, value in wanted):
            sums[tuple(series[place] for place in kept)] += count
    return sums


def total(counts: Counts, metric: Metric, **where: str) -> int:
    return by(counts, metric, **where).total()


def only(counts: Counts, *kept: Metric) -> Counts:
    names = {metric.name for metric in kept}
    return Counts({series: count for series, count in counts.items() if series[0] in names})
