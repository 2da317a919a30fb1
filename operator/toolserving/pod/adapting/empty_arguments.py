"""Gives `{}` to a streamed chat call that ends with no arguments at all, which no client could parse."""

from contextlib import suppress
from typing import Any

import msgspec

from ..asgi import Lines, Message, Send, is_stream


class FillingIn:
    """A `send` that changes only the chunk which finishes such a call's choice."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._is_stream = False
        self._lines = Lines(self._line)
        self._has_arguments: dict[int, dict[int, bool]] = {}
        """By the index of the choice, and then of the call."""

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._is_stream = is_stream(message)
        elif message["type"] == "http.response.body" and self._is_stream:
            message = self._lines.changed(message)
        await self._send(message)

    def _line(self, line: bytes) -> bytes:
        if line.startswith(b"data: {") and (self._has_arguments or b'"tool_calls"' in line):
            with suppress(Exception):
                chunk = msgspec.json.decode(line[6:])
                if sum(map(self._fill, chunk["choices"])):
                    return b"data: " + msgspec.json.encode(chunk)
        return line

    def _fill(self, choice: dict[str, Any]) -> bool:
        known = self._has_arguments.setdefault(choice["index"], {})
        calls = {call["index"]: call for call in choice["delta"].get("tool_calls") or ()}
        for index, call in calls.items():
            known[index] = known.get(index) or bool((call.get("function") or {}).get("arguments"))
        # A call that was cut short must stay broken.
        is_finished = choice.get("finish_reason") in ("tool_calls", "stop")
        empty = [index for index in known if is_finished and not known[index]]
        for index in empty:
            call = calls.setdefault(index, {"index": index})
            call["function"] = (call.get("function") or {}) | {"arguments": "{}"}
            choice["delta"]["tool_calls"], known[index] = list(calls.values()), True
        return bool(empty)
