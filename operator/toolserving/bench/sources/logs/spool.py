"""Keeps a log's exchanges on disk. Each request repeats its conversation so far, so logs are large."""

import os
from typing import IO

import msgspec

from toolserving.bench.sources.logs.turns import Turn, turns_of
from toolserving.bench.sources.made import Line

Exchange = tuple[Line, Line | None]
"""A request in chat form, and the message that answered it if that was logged."""


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.turns: dict[str, Turn] = {}
        """The distinct ones, each after the turn that it follows."""
        self.seen = 0
        self._responses: dict[str, int] = {}

    def add(self, request: Line, reply: Line | None) -> None:
        offset, needed = self._file.seek(0, os.SEEK_END), False
        for turn in turns_of(request, reply, offset):
            self.seen += 1
            known = self.turns.get(turn.key)
            self.turns[turn.key] = known.merged(turn) if known else turn
            needed |= self.turns[turn.key] != known
        if reply and request.get("api") == "responses" and "id" in reply:
            self._responses[str(reply["id"])], needed = offset, True
        if needed:
            self._file.write(msgspec.json.encode([request, reply]) + b"\n")

    def at(self, offset: int) -> Exchange:
        self._file.seek(offset)
        request, reply = msgspec.json.decode(self._file.readline())
        return request, reply

    def answered_by(self, response_id: str) -> list[Line] | None:
        """The conversation that ends in this response of the Responses API."""
        if response_id not in self._responses:
            return None
        request, reply = self.at(self._responses[response_id])
        assert reply
        return [*request["messages"], {key: value for key, value in reply.items() if key != "id"}]
