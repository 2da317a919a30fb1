"""The turns of logged conversations. A turn is a point at which the model was asked to reply."""

import dataclasses
import hashlib
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

from toolserving.bench.cases.case import fingerprint
from toolserving.bench.errors import InputError
from toolserving.bench.sources.logs.messages import calls_in
from toolserving.bench.sources.made import Line
from toolserving.judge.reply import text_of


@dataclasses.dataclass(frozen=True, slots=True)
class Turn:
    """The first `length` messages of an exchange that the spool holds."""

    key: str
    follows: str | None
    length: int
    asked_at: int
    answered_at: int | None
    """A request's reply is often logged only in the history of the next."""
    longest: tuple[int, int]
    """The length and the place of the longest exchange that begins with this turn."""
    was_sent: bool
    """It is a logged request itself, with its own options, and not just the start of a later one."""
    offered: frozenset[str]
    called: frozenset[str]

    def merged(self, again: "Turn") -> "Turn":
        asked = again if again.was_sent and not self.was_sent else self
        answered = again if self.answered_at is None or (asked is again and again.answered_at is not None) else self
        longest = again.longest if again.longest[0] > self.longest[0] else self.longest
        return dataclasses.replace(asked, answered_at=answered.answered_at, called=answered.called, longest=longest)


def turns_of(request: Line, reply: Line | None, offset: int) -> Iterator[Turn]:
    messages = request["messages"]
    offered = frozenset(tool["function"]["name"] for tool in request["tools"])
    longest, follows = (len(messages) + bool(reply), offset), None
    for length, (message, key) in enumerate(zip(messages, keys(request), strict=True), 1):
        is_last = length == len(messages)
        answer = reply if is_last else messages[length]
        was_asked = message["role"] != "assistant" and (is_last or message["role"] in ("user", "tool"))
        if was_asked and (is_last or messages[length]["role"] == "assistant"):
            called = offered.intersection(name for name, _ in calls_in(answer))
            yield Turn(key, follows, length, offset, offset if answer else None, longest, is_last, offered, called)
            follows = key


def keys(request: Line) -> Iterator[str]:
    """For each message, a name for the conversation up to it."""
    so_far = hashlib.sha256((fingerprint(request["tools"], 64) + request.get("api", "")).encode())
    for message in request["messages"]:
        so_far.update(fingerprint(_substance(message), 64).encode())
        yield so_far.hexdigest()[:16]


def _substance(message: Line) -> Any:
    """What two messages share when they differ only in their calls' ids, or in how a client wrote them down."""
    content = message.get("content") or ""
    is_text = isinstance(content, list) and all(part["type"] == "text" for part in content)
    return message["role"], text_of(content) if is_text else content, calls_in(message)


def conversations(turns: Iterable[Turn]) -> list[list[Turn]]:
    """Each turn is in one. Where two conversations begin alike, the second starts at the turn where they part."""
    found: list[list[Turn]] = []
    by_last_turn: dict[str | None, list[Turn]] = {}
    for turn in turns:
        if not (conversation := by_last_turn.pop(turn.follows, [])):
            found.append(conversation)
        conversation.append(turn)
        by_last_turn[turn.key] = conversation
    return found


def sampled(groups: list[list[Turn]], size: int | None, seed: int) -> list[list[Turn]]:
    """First a group that calls each tool, then one that offers each tool never called, then the rest by lot."""
    drawn = sorted(groups, key=lambda group: fingerprint([seed, group[0].key], 16))
    if size is None:
        return drawn
    chosen: dict[str, list[Turn]] = {}
    for tools_of in (attrgetter("called"), attrgetter("offered")):
        covered = {tool for group in chosen.values() for turn in group for tool in tools_of(turn)}
        for group in drawn:
            if tools := {tool for turn in group for tool in tools_of(turn)} - covered:
                chosen[group[0].key] = group
                covered |= tools
    if len(chosen) > size:
        raise InputError(f"--sample {size} is too small to cover every tool; give {len(chosen)} or more")
    return [*chosen.values(), *(group for group in drawn if group[0].key not in chosen)][:size]
