"""Serves one function as an ASGI application. A framework would double the CPU that a start takes."""

import asyncio
import pkgutil
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import msgspec

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict[bytes, bytes]
    body: bytes


@dataclass(frozen=True)
class Response:
    body: bytes | AsyncGenerator[bytes, None] = b""
    status: int = 200
    content_type: str = "application/json"


Handler = Callable[[Request], Awaitable[Response]]


def json_response(body: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(body), status)


def application(handle: Handler, middleware: Sequence[str]) -> App:
    """As in vLLM, each middleware is a class, and the one that is named last sees a request first."""

    async def innermost(scope: Message, receive: Receive, send: Send) -> None:
        body, more = b"", True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body, more = body + message.get("body", b""), message.get("more_body", False)
        request = Request(scope["method"], scope["path"], dict(scope["headers"]), body)
        answering = asyncio.create_task(_answer(handle, request, send))
        # What comes after the body is a disconnection, and vLLM drops a request whose client has gone.
        leaving = asyncio.ensure_future(receive())
        leaving.add_done_callback(lambda _: answering.cancel())
        try:
            await asyncio.wait([answering])
        finally:
            leaving.cancel()
        if not answering.cancelled():
            await send(answering.result())

    app: App = innermost
    for name in middleware:
        app = pkgutil.resolve_name(name)(app)
    return app


async def _answer(handle: Handler, request: Request, send: Send) -> Message:
    """Sends all but the last message, and returns that: once it is sent, the server reports a disconnection too."""
    response = await handle(request)
    headers = [(b"content-type", response.content_type.encode())]
    start = {"type": "http.response.start", "status": response.status}
    if isinstance(response.body, bytes):
        await send(start | {"headers": [(b"content-length", b"%d" % len(response.body)), *headers]})
        return {"type": "http.response.body", "body": response.body}
    await send(start | {"headers": headers})
    async with aclosing(response.body) as chunks:
        async for chunk in chunks:
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
    return {"type": "http.response.body", "body": b"", "more_body": False}
