"""A relay is a peer that has named other callers than itself. It may be a gateway, or one client that poses as many."""

from collections.abc import Collection, Iterator

from toolserving.pod.live.metrics import TRIALS, Metric
from toolserving.pod.live.senders import caller_of, peer_of
from toolserving.rollout.live.counts import Counts, by


def senders(counts: Counts, metric: Metric = TRIALS) -> set[str]:
    return {sender for (sender,) in by(counts, metric, "caller")}


def without_each_relay(counts: Counts, metric: Metric, known: Collection[str]) -> Iterator[Counts]:
    """The metric's counts, less all that one relay has sent, under any name and by any way.

    `known` are the senders of the revision that is compared with. A peer that all of them came through is believed,
    for no other could bear it out. So is every peer, if that revision's pods do not tell of peers.
    """
    peers, place = set(map(peer_of, known)), metric.labels.index("caller") + 1
    relays = {peer_of(one) for one in senders(counts, metric) if peer_of(one) not in ("", caller_of(one))}
    rows = [(series, count) for series, count in counts.items() if series[0] == metric.name]
    for relay in sorted(relays):
        if peers not in ({relay}, {""}):
            yield Counts({series: count for series, count in rows if relay not in series[place].split("/")})
