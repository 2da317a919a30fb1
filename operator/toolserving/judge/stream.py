"""What the streams of every API have in common: their bounds, their timing, and the parts that grow."""

import abc
from typing import Any

import msgspec

from . import limits
from .events import Events
from .faults import Fault
from .reply import Reply, failed

# Proxies and clients commonly give up on a stream after a minute of silence. A server that is only busy falls silent
# too, so this is a stall only if the server turns out to have held back an argument meanwhile.
_STALL_SECONDS = 30
# No step of decoding writes this many characters.
_LONG_ARGUMENTS = 500


class OpenCall(msgspec.Struct):
    id: Any
    type: str | None
    name: str = ""
    fragments: list[str] = []


class Stream(abc.ABC):
    """Feed it the body's bytes until it is `done` or they end, then take the `reply`."""

    def __init__(self, limit: int | None = None) -> None:
        self.done = False
        self.deltas = 0
        """How many have held text, reasoning or part of a call."""
        self.first_token_at: float | None = None
        self.last_token_at = 0.0
        self._silence = 0.0
        self._events = Events()
        self._limit = self._room = limit or limits.REPLY_SIZE
        self._content: list[str] = []
        self._reasoning: list[str] = []
        self._calls: list[OpenCall] = []
        self._error: str | None = None
        self._faults: dict[str, Fault] = {}

    def feed(self, block: bytes, now: float | None = None) -> None:
        """`now` is when the block came, in seconds on any steady clock."""
        before = self.deltas
        self._take(self._events.feed(block[: self._room]))
        self._room -= len(block)
        if self._room < 0:
            self._room = 0
            if not self.done:
                self.cut(f"the stream passed the limit of {self._limit // limits.MIB} MiB")
        if now is not None and self.deltas > before:
            if self.first_token_at is None:
                self.first_token_at = now
            elif now - self.last_token_at > self._silence:
                self._silence = now - self.last_token_at
            self.last_token_at = now

    def cut(self, reason: str) -> None:
        self._faults["truncated"] = Fault("truncated", reason)
        self.done = True

    def is_looping(self) -> bool:
        """Whether some part ends in the same text, four times over or more."""
        for fragments in (self._content, self._reasoning, *(call.fragments for call in self._calls[-1:])):
            text = "".join(fragments[-4000:])
            if any(text.endswith(text[-size:] * max(4, 8 // size)) for size in range(1, min(1000, len(text) // 4) + 1)):
                return True
        last = [(call.name, "".join(call.fragments)) for call in self._calls[-5:-1]]
        return len(last) == 4 and len(set(last)) == 1

    def reply(self) -> Reply:
        self._take(self._events.close())
        if self._error is not None:
            return failed(f"the stream holds an error: {self._error}")
        reply = self._joined()
        reply.faults += self._faults.values()
        reply.held_back = self._held_back()
        if self.first_token_at is not None:
            reply.decoding_ms = (self.last_token_at - self.first_token_at) * 1000
            reply.silence_ms = self._silence * 1000
        if self._silence >= _STALL_SECONDS and reply.held_back:
            detail = f"the stream was silent for {_STALL_SECONDS} s or more while it held back a call's arguments"
            reply.faults.append(Fault("stalled_stream", detail))
        return reply

    def _held_back(self) -> bool | None:
        sizes = (list(map(len, call.fragments)) for call in self._calls)
        long = [2 * max(size) > sum(size) for size in sizes if sum(size) >= _LONG_ARGUMENTS]
        return any(long) if long else None

    @abc.abstractmethod
    def _take(self, events: list[bytes]) -> None: ...

    @abc.abstractmethod
    def _joined(self) -> Reply: ...

    def _grow(self, fragments: list[str], token: str | None) -> None:
        if token:
            fragments.append(token)
            self.deltas += 1

    def _bad(self, detail: str) -> None:
        self._faults.setdefault("bad_stream", Fault("bad_stream", detail))

    def _ended_without(self, what: str) -> None:
        if "truncated" not in self._faults:
            self._bad(f"the stream ended with no {what}")
