"""The middleware. Each message is passed on first and read afterwards. No error of the judge's reaches a request."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...judge.apis import APIS, Api
from ..adapting.middleware import adaptations_on
from ..asgi import App, Message, Receive, Scope, Send, header, is_stream, path_of
from ..wiring import LORA_VARIABLE, ORDER_VARIABLE, REASONING_VARIABLE
from . import metrics, shadow
from .counters import Counters
from .exchange import Exchange, Excused, Server, Skipped, Tally
from .senders import sender_of
from .shadow import Shadow

#: The gate, `bench` and `probe` send this `User-Agent`, as they have since the first release. They are not counted.
OWN_AGENT = b"toolserving"

#: Judgements may take this share of the event loop's time, and save up this many seconds of it.
MOST_SHARE, MOST_SAVED = 0.2, 1.0

_PATHS: dict[str, Api] = {f"/v1{reader.path}": api for api, reader in APIS.items()}


class JudgeReplies:
    def __init__(self, app: App, counters: Counters | None = None) -> None:
        self.app = app
        self._counters = counters or Counters()
        adapters = [name for name in os.environ.get(LORA_VARIABLE, "").split(",") if name]
        self._server = Server(bool(os.environ.get(REASONING_VARIABLE)), "freeText" in adaptations_on(), adapters)
        orders = os.environ.get(ORDER_VARIABLE)
        self._shadow = Shadow(Path(orders) if orders else None, self._counters)
        self._paid_until = float("-inf")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        api = _PATHS.get(path_of(scope)) if scope.get("method") == "POST" else None
        if api is None:
            return await self.app(scope, receive, send)
        exchange = Exchange(api)
        left = ended = is_judged = is_asked = False
        is_own = header(scope["headers"], b"user-agent") == OWN_AGENT

        def read(step: Callable[..., None], *given: object) -> None:
            try:
                step(*given)
            except Exception:
                exchange.skip = "unreadable"

        async def receiving() -> Message:
            nonlocal left, is_asked
            message = await receive()
            # Only once it is whole, or a client that never ends its request would make an idle engine look hung.
            if message["type"] == "http.request" and not (message.get("more_body") or is_asked):
                is_asked = True
                self._count_stage("started")
            left = left or (message["type"] == "http.disconnect" and not ended)
            if not is_own:
                read(exchange.ask, message.get("body", b""))
            return message

        async def sending(message: Message) -> None:
            nonlocal ended, is_judged
            is_body = message["type"] == "http.response.body"
            ended = ended or (is_body and not message.get("more_body"))
            await send(message)
            if message["type"] == "http.response.start":
                is_judged = exchange.has_tools
                read(exchange.start, message["status"], is_stream(message))
            elif is_body and is_judged:
                read(exchange.answer, message.get("body", b""), time.monotonic())

        try:
            await self.app(scope, receiving, sending)
        finally:
            hung_up = left and not exchange.is_whole
            if is_asked:
                self._count_stage("abandoned" if hung_up else "answered")
            with suppress(Exception):
                if exchange.has_tools:
                    self._conclude(exchange, scope, hung_up)

    def _count_stage(self, stage: str) -> None:
        with suppress(Exception):
            self._counters.add(metrics.REQUESTS, stage)

    def _conclude(self, exchange: Exchange, scope: Scope, hung_up: bool) -> None:
        headers = scope["headers"]
        is_copy = bool(header(headers, shadow.HEADER))
        # The serving revision took what a copy asks, so a candidate that refuses it is at fault, but for its key.
        is_refused = exchange.status in (401, 403, 429) if is_copy else 400 <= exchange.status < 500
        outcome = Excused("hung_up") if hung_up else Excused("bad_request") if is_refused else self._judged(exchange)
        if is_copy:
            if isinstance(outcome, Tally) and (pair := self._shadow.pair_of(headers)):
                self._counters.count_pair(*pair, outcome)
        elif outcome:
            sender = sender_of(scope)
            self._counters.count(exchange.api, sender, outcome)
            if isinstance(outcome, Tally):
                self._shadow.copy(exchange, headers, outcome.result, sender)

    def _judged(self, exchange: Exchange) -> Tally | Excused | Skipped | None:
        """Each judgement puts off the next by a multiple of its own time, so no client can take the loop for itself."""
        started = time.monotonic()
        if self._paid_until > started + MOST_SAVED / MOST_SHARE:
            return Skipped("busy")
        try:
            return exchange.conclude(self._server)
        except Exception:
            return Skipped("unreadable")
        finally:
            self._paid_until = max(self._paid_until, started) + (time.monotonic() - started) / MOST_SHARE
