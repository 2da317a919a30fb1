"""Gives a reply of the Responses API the client's own tools and names back. The other APIs' replies need nothing."""

from contextlib import suppress

import msgspec

from ..asgi import Lines, Message, Send, is_stream, with_header
from . import namespaces
from .request import Adapted


class Restoring:
    """A `send` that passes a stream on line by line, and any other reply once it is whole."""

    def __init__(self, send: Send, adapted: Adapted) -> None:
        self._send, self._adapted = send, adapted
        self._start: Message | None = None
        self._held = bytearray()
        self._lines = Lines(self._line)

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.body":
            await (self._whole(self._start, message) if self._start else self._send(self._lines.changed(message)))
        elif message["type"] == "http.response.start" and not is_stream(message):
            self._start = message
        else:
            await self._send(message)

    async def _whole(self, start: Message, message: Message) -> None:
        self._held += message.get("body", b"")
        if not message.get("more_body"):
            body = self._restored(bytes(self._held))
            headers = with_header(start.get("headers", ()), b"content-length", b"%d" % len(body))
            await self._send({**start, "headers": headers})
            await self._send({**message, "body": body})

    def _line(self, line: bytes) -> bytes:
        return b"data: " + self._restored(line[6:]) if line.startswith(b"data: ") else line

    def _restored(self, text: bytes) -> bytes:
        # Most events are a token each, and are not worth decoding.
        if b'"name"' not in text and b'"tools"' not in text:
            return text
        with suppress(Exception):
            event = msgspec.json.decode(text)
            response = event.get("response", event)
            for part in (event, event.get("item") or {}, *(response.get("output") or ())):
                namespaces.restore(part, self._adapted.names)
            response |= {key: sent for key, sent in self._adapted.sent.items() if key in response}
            # The client's own JSON may have had line breaks, which would end an event.
            return msgspec.json.format(msgspec.json.encode(event), indent=-1)
        return text
