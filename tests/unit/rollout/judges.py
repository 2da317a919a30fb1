"""The counters of the engines in a `World`, kept by the judge's own code and served as their pods would serve them."""

from collections import defaultdict
from dataclasses import replace

from prometheus_client import CollectorRegistry, Counter, generate_latest

from toolserving.controller.scraper import Unreadable
from toolserving.pod.live import metrics
from toolserving.pod.live.counters import Counters
from toolserving.pod.live.exchange import Tally
from toolserving.rollout.live.books import engine_name
from toolserving.rollout.live.counts import parse, total


def tally(tool, fault=None):
    """Of a reply to a request that offers one tool. `fault` is `schema_violation`, or a kind that breaks the reply."""
    if fault not in (None, "schema_violation"):
        return Tally("m", "none", False, faults=[(fault, metrics.NO_TOOL)], trials=[("integrity", tool, False)])
    trials = [("integrity", tool, True), ("schema", tool, not fault)]
    return Tally(
        "m", "invalid" if fault else "valid", True, [(tool, not fault)], [(fault, tool)] * bool(fault), [], trials
    )


class _Engine:
    def __init__(self):
        self.registry = CollectorRegistry()
        self.counters = Counters(self.registry)
        self.tokens = Counter("vllm:generation_tokens", "", registry=self.registry)


class Judges:
    def __init__(self):
        self._engines = defaultdict(_Engine)
        self.unreachable = False

    def counters(self, pod):
        """The real `Counters` of the pod's present process."""
        return self._engines[engine_name(pod)].counters

    def reply(self, pod, good=0, bad=0, hung=0, tool="search", callers=("1",), fault="schema_violation", adapter=""):
        """Each caller gets so many good and bad replies, and has so many requests left waiting."""
        counters = self.counters(pod)
        for caller in callers:
            for outcome in [tally(tool)] * good + [tally(tool, fault)] * bad:
                counters.count("chat", caller, replace(outcome, model=adapter or "m", adapter=adapter))
            counters.add(metrics.REQUESTS, "started", by=good + bad + hung)
            counters.add(metrics.REQUESTS, "answered", by=good + bad)
        self._engines[engine_name(pod)].tokens.inc(good + bad)

    def have_news(self, readings):
        """Whether an engine has counted something since it was read, or has requests waiting."""
        for name in readings.keys() & self._engines.keys():
            counts = parse(generate_latest(self._engines[name].registry).decode())
            is_waiting = 2 * total(counts, metrics.REQUESTS, stage="started") > total(counts, metrics.REQUESTS)
            if not self.unreachable and (is_waiting or counts != readings[name].counts):
                return True
        return False

    def text(self, pod):
        if self.unreachable or pod is None:
            raise Unreadable("the connection fails")
        engine = self._engines.get(engine_name(pod))
        return (
            generate_latest(engine.registry).decode()
            if engine
            else 'toolserving_live_requests_total{stage="started"} 0'
        )
