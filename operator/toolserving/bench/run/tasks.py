"""Concurrency, signals and stalls."""

import asyncio
import signal
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

import uvloop

from toolserving.bench.errors import Halted
from toolserving.bench.wire.client import Client

T = TypeVar("T")


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[None]], concurrency: int) -> None:
    """Takes items only as they are needed. The first error ends the work in flight, and is raised as it is."""
    pending = iter(items)

    async def worker() -> None:
        for item in pending:
            await work(item)

    workers = [asyncio.create_task(worker()) for _ in range(concurrency)]
    try:
        await asyncio.gather(*workers)
    finally:
        for task in workers:
            task.cancel()
        await asyncio.gather(*workers, return_exceptions=True)


async def unless_stalled(work: Awaitable[T], client: Client, patience: float | None) -> T:
    task = asyncio.ensure_future(work)
    client.progressed_at = time.monotonic()
    try:
        while patience and not task.done():
            if (left := client.progressed_at + patience - time.monotonic()) <= 0:
                raise Halted(f"The run stalled: {client.server.url} sent nothing for {patience:g} s")
            await asyncio.wait([task], timeout=left)
        return await task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


def run_until_signalled(work: Coroutine[Any, Any, T]) -> T:
    """Ctrl-C and SIGTERM cancel the work where it waits, so that no result is left half written, and raise Halted."""
    received: list[signal.Signals] = []
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    async def watched() -> T:
        task = asyncio.ensure_future(work)

        def interrupt(number: signal.Signals) -> None:
            received.append(number)
            task.cancel()

        for number in handlers:
            asyncio.get_running_loop().add_signal_handler(number, interrupt, number)
        return await task

    try:
        return uvloop.run(watched())
    except asyncio.CancelledError:
        raise Halted(f"The run was interrupted by {received[0].name}") from None
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
