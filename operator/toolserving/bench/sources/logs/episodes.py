"""Joins the cases of one conversation into an episode, whose results are those that the log holds."""

from collections.abc import Iterable, Iterator
from typing import Any

from toolserving.bench.sources.logs.messages import calls_in
from toolserving.bench.sources.logs.spool import Exchange
from toolserving.bench.sources.made import Line
from toolserving.bench.wire.forms.chat import picked, thoughts

_OF_A_STEP = ("id", "messages", "expect", "tool_choice")


def joined(turns: Iterable[Exchange]) -> Iterator[Line]:
    """Each case comes with its logged reply. One that cannot be a step opens a new episode, with its history."""
    episode: Line = {}
    before: Exchange = {}, None
    for line, reply in turns:
        if step := _step(*before, line):
            episode.setdefault("then", []).append(step)
            if "api" not in line and (habits := _habits(before[1], line["messages"][len(before[0]["messages"])])):
                episode["send_back"] = episode.get("send_back", {}) | habits
        else:
            if episode:
                yield episode
            episode = dict(line)
        before = line, reply
    yield episode


def _step(before: Line, reply: Line | None, line: Line) -> Line | None:
    if "expect" not in before or _settings(before) != _settings(line):
        return None
    echo, *added = line["messages"][len(before["messages"]) :]
    results = {message["tool_call_id"]: message["content"] for message in added if message["role"] == "tool"}
    ids = [call["id"] for call in echo.get("tool_calls", ())]
    if calls_in(echo) != calls_in(reply) or sorted(ids) != sorted(results):
        return None
    step: Line = {"results": [results[id] for id in ids]} if ids else {}
    match added[len(ids) :]:
        case [{"role": "user", "content": str(text)}]:
            step["user"] = text
        case [{"role": "user", "content": parts}] if all(part["type"] == "text" for part in parts):
            step["user"] = "\n".join(part.get("text", "") for part in parts)
        case [_, *_]:
            return None
    if (choice := line.get("tool_choice", "auto")) != before.get("tool_choice", "auto"):
        if "api" in line:
            return None
        step["tool_choice"] = choice
    return step | picked(line, "expect")


def _settings(line: Line) -> dict[str, Any]:
    return {key: value for key, value in line.items() if key not in _OF_A_STEP}


def _habits(reply: Line | None, echo: Line) -> Line:
    """How the client sent this reply back, where that is not an episode's default."""
    habits = {}
    if echo.get("reasoning"):
        habits["reasoning"] = "reasoning"
    elif thoughts(reply or {}) and not thoughts(echo):
        habits["reasoning"] = "never"
    if echo.get("tool_calls") and echo.get("content", "") == "":
        habits["no_text"] = "empty" if "content" in echo else "absent"
    return habits
