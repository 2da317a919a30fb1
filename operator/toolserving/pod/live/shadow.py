"""Copies of real requests for a candidate, so that two revisions are compared on the same requests.

A copy leaves after its user has had the reply, and carries the serving pod's own result. The candidate judges its
answer, counts the pair, and the answer is thrown away. Nothing is stored.
"""

import asyncio
import hmac
import random
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args
from urllib.parse import urlsplit

import msgspec

from ...judge.apis import APIS
from ...judge.request import objects
from ..asgi import Headers, header
from ..wiring import Order
from . import metrics
from .counters import Counters
from .exchange import Exchange, Result
from .senders import is_sender

HEADER = b"x-toolserving-shadow"
COPY_TIMEOUT = 600

_CREDENTIALS = (b"authorization", b"x-api-key")
_NEED_THE_SERVER = ("background", "previous_response_id", "conversation", "kv_transfer_params")
_RUN_BY_THE_CLIENT = (None, "function", "custom", "namespace")


class Shadow:
    def __init__(self, orders: Path | None, counters: Counters) -> None:
        self._orders, self._counters = orders, counters
        self._order: Order | None = None
        self._read_at = float("-inf")
        self._in_flight: set[asyncio.Task[None]] = set()

    def pair_of(self, headers: Headers) -> tuple[str, str] | None:
        """Of a copy that is meant for this pod: the serving pod's result, and the sender."""
        match header(headers, HEADER).decode("latin-1").split(), self._current():
            case [token, result, sender], Order() as order if hmac.compare_digest(token.encode(), order.token.encode()):
                if result in get_args(Result) and is_sender(sender):
                    return result, sender
        return None

    def copy(self, exchange: Exchange, headers: Headers, result: Result, sender: str) -> None:
        order = self._current()
        if not (order and order.url) or time.time() > order.until or random.random() >= order.share:
            return
        if exchange.status != 200 or _has_side_effects(exchange.request):
            self._counters.add(metrics.COPIES, "unfit")
        elif len(self._in_flight) >= order.concurrency:
            self._counters.add(metrics.COPIES, "dropped")
        else:
            is_stored = exchange.api == "responses"
            body = msgspec.json.encode(exchange.request | {"store": False}) if is_stored else bytes(exchange.body)
            sent = [(name, value) for name, value in headers if name in _CREDENTIALS]
            sent.append((HEADER, f"{order.token} {result} {sender}".encode()))
            task = asyncio.ensure_future(self._send(f"{order.url}/v1{APIS[exchange.api].path}", sent, body))
            self._in_flight.add(task)
            task.add_done_callback(self._in_flight.discard)

    async def _send(self, url: str, headers: Headers, body: bytes) -> None:
        result = "failed"
        with suppress(Exception):
            status = await asyncio.wait_for(_post(url, headers, body), COPY_TIMEOUT)
            result = "refused" if status in (401, 403, 429) else "sent"
        self._counters.add(metrics.COPIES, result)

    def _current(self) -> Order | None:
        if self._orders and time.monotonic() - self._read_at >= 1:
            self._read_at, self._order = time.monotonic(), None
            with suppress(OSError, msgspec.DecodeError):
                self._order = msgspec.json.decode(self._orders.read_bytes(), type=Order)
        return self._order


def _has_side_effects(request: dict[str, Any]) -> bool:
    """It reads or leaves state on the server, or offers a tool that the server itself would run."""
    lists = [request.get("tools"), *(item.get("tools") for item in objects(request.get("input")))]
    served = any(tool.get("type") not in _RUN_BY_THE_CLIENT for tools in lists for tool in objects(tools))
    return served or any(map(request.get, _NEED_THE_SERVER))


async def _post(url: str, headers: Headers, body: bytes) -> int:
    """Straight to that address: no proxy of the pod's environment, and no redirect, may take a copy elsewhere."""
    parts = urlsplit(url)
    reader, writer = await asyncio.open_connection(parts.hostname, parts.port or 80)
    try:
        start = f"POST {parts.path} HTTP/1.1\r\nhost: {parts.netloc}\r\nconnection: close\r\n"
        start += f"content-type: application/json\r\ncontent-length: {len(body)}\r\n"
        writer.writelines([start.encode(), *(b"%s: %s\r\n" % pair for pair in headers), b"\r\n", body])
        status = int((await reader.readline()).split()[1])
        # To the end, since vLLM stops a request whose client has left.
        while await reader.read(1 << 16):
            pass
        return status
    finally:
        writer.close()
