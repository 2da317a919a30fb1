"""Times a server on requests of our own, which are the same in every run and are sent when the suite is done."""

import asyncio
import secrets
import time
from collections.abc import Sequence

import msgspec

from toolserving.bench.cases.case import Case, parse_case
from toolserving.bench.checks.timings import Conditions, Timings
from toolserving.bench.run.tasks import for_each
from toolserving.bench.wire.client import Client
from toolserving.bench.wire.request import Sampling
from toolserving.judge.reply import Reply

REQUESTS = 12
TOKENS = 32
_MOST_AT_ONCE = 4
_TICK = 0.01
_SPIN = 0.04

_NOTES = " ".join(f"Shelf {number} holds {number * 7 % 23 + 2} boxes." for number in range(1, 61))
# A model may call the tool all the same, and a call with no arguments has too few tokens to time.
_FIELDS = {name: {"type": "string"} for name in ("shelf", "supplier", "reason")}
_PARAMETERS = {"type": "object", "properties": _FIELDS, "required": list(_FIELDS)}
_TOOL = {"name": "order_boxes", "description": "Order boxes.", "parameters": _PARAMETERS}


async def time_server(client: Client, sampling: Sampling, conditions: Conditions) -> Timings:
    """Like an agent's turns, the requests share a long beginning. The first puts it in the cache, and is not timed."""
    sampling = msgspec.structs.replace(sampling, max_tokens=TOKENS)
    run = secrets.randbelow(900_000) + 100_000
    replies: list[Reply] = []
    lags: list[float] = []

    async def send(number: int) -> None:
        replies.append(await client.send(sampling.request(_case(run, number), client.server.model)))

    await send(0)
    contention = _contention()
    watch = asyncio.create_task(_watch_lag(lags))
    try:
        await for_each(range(1, REQUESTS + 1), send, min(conditions.concurrency, _MOST_AT_ONCE))
    finally:
        watch.cancel()
    lag = sorted(lags)[len(lags) * 95 // 100] if lags else 0
    timings = timings_of(replies[1:], conditions)
    return msgspec.structs.replace(timings, lag_ms=round(lag * 1000, 1), contention=max(contention, _contention()))


def timings_of(replies: Sequence[Reply], conditions: Conditions) -> Timings:
    timings = Timings(conditions)
    for reply in replies:
        usage = reply.usage
        if reply.ttft_ms is not None and reply.error is None:
            timings.first_token_ms.append(reply.ttft_ms)
            timings.silence_ms.append(round(reply.silence_ms or 0, 1))
        if reply.decoding_ms is not None and usage.completion and usage.completion > 1:
            timings.token_ms.append(round(reply.decoding_ms / (usage.completion - 1), 2))
        if usage.prompt and usage.cached is not None:
            timings.cached_share.append(round(usage.cached / usage.prompt, 3))
    return timings


def _case(run: int, number: int) -> Case:
    """The run's number keeps what an earlier run left in the cache from counting."""
    messages = [
        {"role": "system", "content": f"Stocktaking {run}. {_NOTES}"},
        {"role": "user", "content": f"Question {number}. Call no tool. Say in words what each shelf holds, in order."},
    ]
    tools = [{"type": "function", "function": _TOOL}]
    return parse_case({"messages": messages, "tools": tools, "stream": True, "temperature": 0})


async def _watch_lag(lags: list[float]) -> None:
    while True:
        due = time.monotonic() + _TICK
        await asyncio.sleep(_TICK)
        lags.append(max(0, time.monotonic() - due))


def _contention() -> float:
    """A process that mostly sleeps is woken on time even on a crowded node. Only one that works finds out."""
    started, used = time.monotonic(), time.thread_time()
    while time.thread_time() - used < _SPIN:
        pass
    return round(max(1, (time.monotonic() - started) / (time.thread_time() - used)), 2)
