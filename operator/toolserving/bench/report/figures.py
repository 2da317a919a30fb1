"""A run's counts, tokens and times."""

from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec

from toolserving.bench.checks.statistics import interval, percentile
from toolserving.bench.judge.outcome import Outcome
from toolserving.judge.faults import INTEGRITY, SCHEMA

_TASK_LENGTHS = (50, 300)


class Percentiles(msgspec.Struct, frozen=True):
    p50: float
    p90: float
    p99: float


class CleanTask(msgspec.Struct, frozen=True):
    """The chance that so many calls in a row all arrive whole and valid, if faults are independent."""

    calls: int
    chance: float
    interval: tuple[float, float]


class Repairs(msgspec.Struct, frozen=True):
    tried: int
    made_valid: int
    turns: int
    tokens: int


class Figures(msgspec.Struct, frozen=True):
    cases: int
    failed: int
    calls: int
    """As the `schema` check counts them: optional cases aside."""
    valid_calls: int
    finish_reasons: dict[str, int]
    valid_tool_calls_finishes: int
    prompt_tokens: int
    completion_tokens: int
    cached_token_share: float | None
    latency_ms: Percentiles | None
    ttft_ms: Percentiles | None
    clean_tasks: list[CleanTask]
    repairs: Repairs | None
    optional: int = 0


def figures_of(cases: Sequence[Outcome]) -> Figures:
    completed = [case for case in cases if not case.failed]
    required = [case for case in cases if not case.optional]
    prompt_tokens = sum(case.usage.prompt or 0 for case in cases)
    cached = [case.usage.cached for case in cases if case.usage.cached is not None]
    return Figures(
        cases=len(cases),
        failed=len(cases) - len(completed),
        calls=sum(case.valid is not None for case in required),
        valid_calls=sum(bool(case.valid) for case in required),
        finish_reasons=dict(Counter(case.finish_reason for case in cases if case.finish_reason)),
        valid_tool_calls_finishes=sum(bool(case.valid) for case in cases if case.finish_reason == "tool_calls"),
        prompt_tokens=prompt_tokens,
        completion_tokens=sum(case.usage.completion or 0 for case in cases),
        cached_token_share=min(1.0, sum(cached) / prompt_tokens) if cached and prompt_tokens else None,
        latency_ms=_percentiles(case.duration_ms for case in completed),
        ttft_ms=_percentiles(case.ttft_ms for case in completed),
        clean_tasks=_clean_tasks(required),
        repairs=_repairs(cases),
        optional=len(cases) - len(required),
    )


def _percentiles(times: Iterable[int | None]) -> Percentiles | None:
    ordered = sorted(time for time in times if time is not None)
    return Percentiles(*(percentile(ordered, share) for share in (0.5, 0.9, 0.99))) if ordered else None


def _clean_tasks(cases: Sequence[Outcome]) -> list[CleanTask]:
    broken = sum(case.has(SCHEMA | INTEGRITY) for case in cases)
    clean = sum(case.called and not case.has(SCHEMA | INTEGRITY) for case in cases)
    if not (total := clean + broken):
        return []
    low, high = interval(clean, total)
    return [CleanTask(calls, (clean / total) ** calls, (low**calls, high**calls)) for calls in _TASK_LENGTHS]


def _repairs(cases: Sequence[Outcome]) -> Repairs | None:
    if not (repairs := [case.repair for case in cases if case.repair]):
        return None
    return Repairs(
        tried=len(repairs),
        made_valid=sum(repair.valid for repair in repairs),
        turns=sum(repair.turns for repair in repairs),
        tokens=sum(repair.prompt_tokens + repair.completion_tokens for repair in repairs),
    )
