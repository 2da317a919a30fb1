"""Anthropic's Messages API, `/v1/messages`, which Claude Code speaks."""

import json
from typing import Any

import msgspec

from . import stream
from .reply import UNREADABLE, Call, Function, Reply, Usage, count, error_message, read, reply_of, text_of
from .request import Asked, objects, wants_call
from .text import one_line

_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}
# A delta's type: the type of block that it belongs in, and the field that it adds to.
_DELTAS = {
    "text_delta": ("text", "text"),
    "thinking_delta": ("thinking", "thinking"),
    "signature_delta": ("thinking", "signature"),
    "input_json_delta": ("tool_use", "partial_json"),
}


def read_request(body: dict[str, Any]) -> Asked:
    choice = next(objects([body.get("tool_choice")]), {})
    named = str(choice.get("name")) if choice.get("type") == "tool" else None
    return Asked(
        "messages",
        {str(tool.get("name")): tool.get("input_schema") or {} for tool in objects(body.get("tools"))},
        True if named else wants_call(choice.get("type")),
        named,
        choice.get("disable_parallel_tool_use") is True,
        count(body, "max_tokens"),
        bool(body.get("stop_sequences")),
        [body.get("system"), body.get("messages"), body.get("tools")],
    )


class _Message(msgspec.Struct):
    content: list[dict[str, Any]]
    stop_reason: str | None = None
    usage: Any = None


def read_response(body: Any, calls: list[Call] | None = None) -> Reply:
    """`calls` are those of a stream, whose arguments came as text and need not be JSON."""
    message = read(body, _Message, "one of the Messages API")
    if isinstance(message, Reply):
        return message
    blocks, usage = message.content, message.usage
    if calls is None:
        calls = [
            Call(block.get("id"), "function", Function(text_of(block.get("name")), _arguments(block)))
            for block in blocks
            if block.get("type") == "tool_use"
        ]
    # This API counts the cached tokens apart from the rest of the prompt.
    prompt, cached = count(usage, "input_tokens"), count(usage, "cache_read_input_tokens")
    if prompt is not None:
        prompt += (cached or 0) + (count(usage, "cache_creation_input_tokens") or 0)
    return reply_of(
        text_of(blocks),
        "".join(text_of(block.get("thinking")) for block in blocks),
        calls,
        _FINISH_REASONS.get(message.stop_reason or "", message.stop_reason),
        Usage(prompt, count(usage, "output_tokens"), cached),
        blocks,
    )


def as_input(arguments: Any) -> dict[str, Any]:
    """Arguments as a `tool_use` block holds them. It can hold nothing but an object."""
    try:
        value = msgspec.json.decode(arguments) if isinstance(arguments, str) else arguments
    except UNREADABLE:
        return {}
    return value if isinstance(value, dict) else {}


def _arguments(block: dict[str, Any]) -> str | None:
    try:
        return json.dumps(block["input"], ensure_ascii=False)
    except (KeyError, RecursionError):
        return None


class _Delta(msgspec.Struct, gc=False):
    type: str | None = None
    text: str | None = None
    thinking: str | None = None
    signature: str | None = None
    partial_json: str | None = None
    stop_reason: str | None = None


class _Event(msgspec.Struct, gc=False):
    type: str = "error"
    index: int | None = None
    delta: _Delta | None = None
    content_block: dict[str, Any] | None = None
    message: dict[str, Any] | None = None
    usage: dict[str, Any] | None = None
    error: Any = None


class _Block(msgspec.Struct):
    start: dict[str, Any]
    fragments: dict[str, list[str]]
    """By the field that they add to."""


_decode = msgspec.json.Decoder(_Event).decode


class Stream(stream.Stream):
    def __init__(self, limit: int | None = None) -> None:
        super().__init__(limit)
        self._started = False
        self._blocks: list[_Block] = []
        self._open: dict[int | None, _Block] = {}
        self._stop_reason: str | None = None
        self._usage: dict[str, Any] = {}

    def _take(self, events: list[bytes]) -> None:
        for data in events:
            if self.done:
                return
            try:
                event = _decode(data)
            except UNREADABLE as error:
                if data.strip() not in (b"", b"[DONE]"):
                    self._bad(f"an event is not one of the Messages API: {one_line(str(error))}")
                continue
            match event.type:
                case "content_block_delta" if event.delta:
                    self._add(event.index, event.delta)
                case "content_block_start":
                    self._start(event.index, event.content_block or {})
                case "content_block_stop":
                    self._open.pop(event.index, None)
                case "message_start":
                    self._started = True
                    self._count((event.message or {}).get("usage"))
                case "message_delta":
                    self._stop_reason = (event.delta and event.delta.stop_reason) or self._stop_reason
                    self._count(event.usage)
                case "message_stop":
                    self.done = True
                case "error":
                    self._error, self.done = error_message(event.error), True

    def _count(self, usage: Any) -> None:
        if isinstance(usage, dict):
            self._usage |= {key: value for key, value in usage.items() if value is not None}

    def _start(self, index: int | None, start: dict[str, Any]) -> None:
        if not self._started:
            self._bad("a block came before `message_start`")
        if index != len(self._blocks):
            self._bad("the blocks' indexes do not count up from 0")
        self._open[index] = block = _Block(start, {})
        self._blocks.append(block)
        match start.get("type"):
            case "tool_use":
                self._calls.append(stream.OpenCall(start.get("id"), "function", text_of(start.get("name"))))
                block.fragments["partial_json"] = self._calls[-1].fragments
                self.deltas += 1
            case "text":
                block.fragments["text"] = self._content = [text_of(start.get("text"))]
            case "thinking":
                block.fragments["thinking"] = self._reasoning = [text_of(start.get("thinking"))]
                block.fragments["signature"] = [text_of(start.get("signature"))]

    def _add(self, index: int | None, delta: _Delta) -> None:
        if (block := self._open.get(index)) is None:
            self._bad("a delta came for a block that is not open")
        elif delta.type in _DELTAS:
            kind, field = _DELTAS[delta.type]
            if field in block.fragments:
                self._grow(block.fragments[field], getattr(delta, field))
            elif block.start.get("type") in ("text", "thinking", "tool_use"):
                self._bad(f"a `{delta.type}` came outside a `{kind}` block")

    def _joined(self) -> Reply:
        if not (self.done and self._stop_reason):
            self._ended_without("`message_stop`" if self._stop_reason else "stop reason")
        elif self._open:
            self._bad("a block was never stopped")
        blocks, calls = [], []
        for block in self._blocks:
            whole = block.start | {field: "".join(fragments) for field, fragments in block.fragments.items()}
            if whole.get("type") == "tool_use":
                arguments = whole.pop("partial_json") or _arguments(whole)
                calls.append(Call(whole.get("id"), "function", Function(text_of(whole.get("name")), arguments)))
                whole["input"] = as_input(arguments)
            blocks.append(whole)
        return read_response({"content": blocks, "stop_reason": self._stop_reason, "usage": self._usage}, calls)
