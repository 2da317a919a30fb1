"""The part of a revision's counts that belongs to each LoRA adapter."""

from collections import defaultdict
from collections.abc import Iterable

from toolserving.api.status import LiveFigures
from toolserving.pod.live.metrics import ADAPTER_FAULTS, FAULTS, REPLIES, TRIALS, adapter_of
from toolserving.rollout.live.counts import Counts, by, only
from toolserving.rollout.live.record import figures_of


def parts(counts: Counts) -> dict[str, Counts]:
    """The trials and faults of the model itself, under the empty name, and of each adapter that has been called."""
    found: dict[str, Counts] = defaultdict(Counts, {"": only(counts, FAULTS)})
    subject = TRIALS.labels.index("subject") + 1
    for series, count in only(counts, TRIALS).items():
        found[adapter_of(series[subject])][series] = count
    for (adapter, *fault), count in by(counts, ADAPTER_FAULTS, "adapter", *FAULTS.labels).items():
        found[adapter][FAULTS.name, *fault] += count
        found[""][FAULTS.name, *fault] -= count
    return {adapter: +part for adapter, part in sorted(found.items())}


def named(adapter: str, finding: str) -> str:
    return f"Adapter {adapter}: {finding}" if adapter else finding


def adapter_figures(counts: Counts, names: Iterable[str]) -> dict[str, LiveFigures]:
    """Of those that have been called."""
    replies = {name: by(counts, REPLIES, "calls", model=name) for name in names}
    return {
        name: figures_of(its, by(counts, ADAPTER_FAULTS, "kind", adapter=name)) for name, its in replies.items() if its
    }
