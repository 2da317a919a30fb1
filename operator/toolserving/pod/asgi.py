"""The little of ASGI that the middleware shares."""

from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from typing import Any

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]
Headers = Iterable[tuple[bytes, bytes]]


def header(headers: Headers, name: bytes) -> bytes:
    return next((value for key, value in headers if key.lower() == name), b"")


def path_of(scope: Scope) -> str:
    return str(scope.get("path", "")).removeprefix(scope.get("root_path", ""))


def is_stream(start: Message) -> bool:
    return header(start.get("headers", ()), b"content-type").startswith(b"text/event-stream")


def with_header(headers: Headers, name: bytes, value: bytes) -> list[tuple[bytes, bytes]]:
    return [*((key, old) for key, old in headers if key.lower() != name), (name, value)]


class Lines:
    """Changes a stream line by line, wherever its messages are cut. An unfinished line waits for the next message."""

    def __init__(self, change: Callable[[bytes], bytes]) -> None:
        self._change = change
        self._held = bytearray()

    def changed(self, message: Message) -> Message:
        self._held += message.get("body", b"")
        end = self._held.rfind(b"\n") + 1 if message.get("more_body") else len(self._held)
        lines = bytes(self._held[:end]).split(b"\n")
        del self._held[:end]
        return {**message, "body": b"\n".join(map(self._change, lines))}


async def read_body(receive: Receive, limit: int) -> tuple[bytes | None, Receive]:
    """The request's body, or None if it is over the limit or the client left; and a `receive` that gives it again."""
    messages, size = [], 0
    while size <= limit:
        messages.append(message := await receive())
        if message["type"] != "http.request":
            break
        size += len(message.get("body", b""))
        if not message.get("more_body") and size <= limit:
            body = b"".join(part.get("body", b"") for part in messages)
            return body, giving(body, receive)
    return None, _replaying(messages, receive)


def giving(body: bytes, receive: Receive) -> Receive:
    """Gives that body, and then whatever `receive` has to say, such as that the client has left."""
    return _replaying([{"type": "http.request", "body": body, "more_body": False}], receive)


def _replaying(messages: list[Message], receive: Receive) -> Receive:
    left = iter(messages)

    async def again() -> Message:
        return next(left, None) or await receive()

    return again
