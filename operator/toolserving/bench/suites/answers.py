"""The right answer to any request of a built-in suite, for servers that stand in for a perfect model."""

import functools
import hashlib
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from toolserving.bench.suites import VERSIONS, builtin
from toolserving.bench.wire import forms
from toolserving.judge.reply import text_of

PROSE = "That needs no tool, so here is the answer in plain words."


class Answer(NamedTuple):
    id: str
    calls: list[tuple[str, dict[str, Any]]]
    """Each tool's name and its arguments."""
    text: str


def right_answer(request: dict[str, Any]) -> Answer | None:
    """`request` is in chat form. It is known by its first tool, and by what the user and the tools have said."""
    key = _key(request, _said(request))
    found = next((labels[key] for labels in map(_labels, reversed(VERSIONS)) if key in labels), None)
    if found is None:
        return None
    name, expect = found
    calls = [(call["name"], right_arguments(call)[0]) for call in expect["calls"]]
    text = json.dumps(expect["json"]) if "json" in expect else " ".join(expect.get("text", [] if calls else [PROSE]))
    return Answer(name, calls, text)


def right_arguments(call: dict[str, Any]) -> list[dict[str, Any]]:
    """The arguments that a built-in label accepts: one set for each spelling that it lists."""
    return _accepted(call["schema"]) if "schema" in call else [call["arguments"]]


def _accepted(label: dict[str, Any]) -> list[Any]:
    if "const" in label:
        return [label["const"]]
    if "enum" in label:
        return list(label["enum"])
    if label["type"] == "string":
        return [" ".join(re.sub(r"\\(.)", r"\1", part["pattern"][4:-1]) for part in label["allOf"])]
    if label["type"] == "array":
        items = label.get("prefixItems") or [part["contains"] for part in label["allOf"]]
        return [list(chosen) for chosen in itertools.product(*map(_accepted, items))]
    names = label["properties"]
    return [dict(zip(names, chosen, strict=True)) for chosen in itertools.product(*map(_accepted, names.values()))]


def _key(request: dict[str, Any], said: list[tuple[str, Any]]) -> bytes:
    """Each API joins texts in its own way, and results come in the order of the calls, which is free."""
    names = [tool["function"]["name"] for tool in request.get("tools") or ()][:1]
    asked = "".join(text_of(content) for role, content in said if role == "user")
    results = [text_of(content) for role, content in said if role == "tool"]
    bare = ["".join(text.split()) for text in (asked, *results)]
    return hashlib.sha256("\n".join([*names, bare[0], *sorted(bare[1:])]).encode()).digest()


def _said(request: dict[str, Any]) -> list[tuple[str, Any]]:
    return [(message["role"], message.get("content")) for message in request["messages"]]


@functools.cache
def _labels(version: str) -> dict[bytes, tuple[str, dict[str, Any]]]:
    return dict(entry for line in builtin(version) for entry in _steps(line))


def _steps(line: dict[str, Any]) -> Iterator[tuple[bytes, tuple[str, dict[str, Any]]]]:
    request = forms.to_chat(line.get("api", "chat"), line)
    said = _said(request)
    yield _key(request, said), (line["id"], line["expect"])
    for number, step in enumerate(line.get("then", ()), 2):
        said += [*(("tool", result) for result in step.get("results", ())), ("user", step.get("user"))]
        yield _key(request, said), (f"{line['id']}/{number}", step["expect"])
