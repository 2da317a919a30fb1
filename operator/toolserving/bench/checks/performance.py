"""The `performance` check: is the server slower than its baseline, like for like?"""

import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from toolserving.bench.checks.baseline import Pair
from toolserving.bench.checks.terms import Check
from toolserving.bench.checks.timings import Timings
from toolserving.judge.text import counted, percent

_LEAST_REQUESTS = 6
_LEAST_CACHED = 0.2
_LEAST_HELD_BACK = 2
_MOST_LAG_MS = 50
_MOST_CONTENTION = 2


class _Time(NamedTuple):
    field: str
    title: str
    least_ms: float
    """A smaller difference is lost in a network's noise, and no agent would notice it."""
    share_of_lag: float
    """How much of our own lateness can end up in it."""


_TIMES = (
    _Time("token_ms", "Time for each token", 2, 0.25),
    _Time("first_token_ms", "Time to first token", 100, 4),
    _Time("silence_ms", "The longest silence in a stream", 500, 2),
)


class _Slowdown(NamedTuple):
    title: str
    message: str
    may_be_ours: bool = False
    """Our own pod was busy enough to explain it."""


def needs_confirming(ours: Timings, theirs: Timings | None, limit: float, *, model_changed: bool) -> bool:
    return bool(theirs and not _unlike(ours, theirs, model_changed) and list(_slowdowns(ours, theirs, limit)))


def check_performance(
    measurements: Sequence[Timings],
    theirs: Timings | None,
    pairs: Sequence[Pair],
    limit: float,
    *,
    model_changed: bool = False,
) -> Check:
    """It fails only on what two measurements both show. `pairs` are the suite's outcomes, with the baseline's."""
    ours = measurements[-1]
    held_back = _held_back(pairs)
    if held_back and not model_changed:
        return Check("fail", f"{held_back}.")
    if len(ours.first_token_ms) < _LEAST_REQUESTS:
        return Check("skipped", "Too few of the requests that time the server were answered with a stream.")
    if theirs is None:
        return Check("skipped", f"{_figures(ours)}; there are no timings of a baseline to compare with.")

    each = [{slowdown.title: slowdown for slowdown in _slowdowns(timings, theirs, limit)} for timings in measurements]
    shown = [slowdown for title, slowdown in each[-1].items() if all(title in found for found in each)]
    sure = [slowdown for slowdown in shown if not any(found[slowdown.title].may_be_ours for found in each)]
    if not shown and held_back:
        return Check("warn", f"{held_back}, allowed as the model changed.")
    if not shown:
        return Check("pass", f"{_figures(ours)}; within {limit:g} times the baseline.")
    if reason := _unlike(ours, theirs, model_changed):
        return Check("warn", f"{shown[0].message}; allowed, as {reason}.")
    if sure and len(measurements) > 1:
        return Check("fail", f"{sure[0].message}, in both of two measurements.")
    if sure:
        return Check("warn", f"{sure[0].message}; it was not measured a second time.")
    lag, contention = max(one.lag_ms for one in measurements), max(one.contention for one in measurements)
    return Check(
        "warn",
        f"The gate's own pod was too busy to time the server: it woke up to {lag:.0f} ms late, and its work took "
        f"{contention:.1f} times as long as it should. Give it more CPU. {shown[0].message}.",
    )


def _unlike(ours: Timings, theirs: Timings, model_changed: bool) -> str | None:
    now, then = ours.conditions, theirs.conditions
    reasons = {
        "the model changed": model_changed,
        "the hardware changed": now.hardware != then.hardware,
        "the baseline was timed under users' load": then.under_load,
        "this server is under users' load": now.under_load,
        "the concurrency changed": now.concurrency != then.concurrency,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _slowdowns(ours: Timings, theirs: Timings, limit: float) -> Iterator[_Slowdown]:
    for time in _TIMES:
        now, then = getattr(ours, time.field), getattr(theirs, time.field)
        if min(len(now), len(then)) < _LEAST_REQUESTS:
            continue
        # Noise only ever adds time, so three in four requests must be slow, not merely the median one.
        fast, usual = statistics.quantiles(now)[0], statistics.median(then)
        allowed = max(usual * limit, usual + time.least_ms)
        if fast > allowed:
            figures = f"{_ms(statistics.median(now))}, baseline {_ms(usual)}"
            excusable = allowed * ours.contention + time.share_of_lag * ours.lag_ms
            yield _Slowdown(time.title, f"{time.title} is {figures}, limit {limit:g} times", fast <= excusable)
    if min(len(ours.cached_share), len(theirs.cached_share)) >= _LEAST_REQUESTS:
        # With several replicas, each one's first request misses.
        best, usual = statistics.quantiles(ours.cached_share)[2], statistics.median(theirs.cached_share)
        if usual >= _LEAST_CACHED and best * limit < usual and usual - best >= _LEAST_CACHED:
            figures = f"{percent(statistics.median(ours.cached_share))}, baseline {percent(usual)}"
            yield _Slowdown("cache", f"The share of a repeated prompt that is cached is {figures}")


def _held_back(pairs: Sequence[Pair]) -> str | None:
    """The deltas' sizes show this, so neither hardware nor load has a say in it."""
    held = [ours.held_back for ours, theirs in pairs if theirs.held_back is False and ours.held_back is not None]
    if sum(held) < max(_LEAST_HELD_BACK, 0.8 * len(held)):
        return None
    return (
        f"Long arguments are held back until they end, so that streams fall silent: {sum(held)} of "
        f"{counted(len(held), 'call')} that the baseline streamed"
    )


def _figures(timings: Timings) -> str:
    first, silence = statistics.median(timings.first_token_ms), statistics.median(timings.silence_ms)
    token = f", {_ms(statistics.median(timings.token_ms))} for each further one" if timings.token_ms else ""
    cached = f", {percent(statistics.median(timings.cached_share))} cached" if timings.cached_share else ""
    is_busy = timings.lag_ms > _MOST_LAG_MS or timings.contention > _MOST_CONTENTION
    doubt = " (the gate's own pod was busy, so the server may be faster)" if is_busy else ""
    return f"{_ms(first)} to the first token{token}, longest silence {_ms(silence)}{cached}{doubt}"


def _ms(value: float) -> str:
    return f"{value:.1f} ms" if value < 100 else f"{value:,.0f} ms"
