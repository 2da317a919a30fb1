"""OpenAI's Responses API, `/v1/responses`, which Codex speaks."""

import json
from typing import Any

import msgspec

from . import stream
from .faults import Fault
from .reply import UNREADABLE, Call, Function, Reply, Usage, count, error_message, failed, read, reply_of, text_of
from .request import Asked, objects, wants_call
from .text import one_line

_CALLS = ("function_call", "custom_tool_call")
_ENDS = ("response.completed", "response.incomplete", "response.failed")


def full_name(namespace: Any, name: Any) -> str:
    """A tool in a namespace goes by the name that vLLM shows the model."""
    return f"{namespace}__{name}" if namespace else str(name or "")


def offered(tools: Any) -> list[dict[str, Any]]:
    """The tools that the client runs, out of their namespaces and under their full names."""
    return [
        member | {"name": full_name(tool.get("name") if member is not tool else None, member.get("name"))}
        for tool in objects(tools)
        for member in (objects(tool.get("tools")) if tool.get("type") == "namespace" else [tool])
        if member.get("type") in ("function", "custom")
    ]


def read_request(body: dict[str, Any]) -> Asked:
    tools = {
        tool["name"]: None if tool["type"] == "custom" else tool.get("parameters") or {}
        for tool in offered(body.get("tools"))
    }
    named = None
    match choice := body.get("tool_choice"):
        case {"type": "function" | "custom", "name": str(name)}:
            named = full_name(body["tool_choice"].get("namespace"), name)
            if named not in tools:
                named = next((full for full in tools if full.endswith(f"__{name}")), named)
            choice = "required"
        case {"type": "allowed_tools", "mode": mode}:
            choice = mode
    return Asked(
        "responses",
        tools,
        wants_call(choice),
        named,
        body.get("parallel_tool_calls") is False,
        count(body, "max_output_tokens"),
        bool(body.get("stop")),
        [body.get("instructions"), body.get("input"), body.get("tools")],
    )


class _Response(msgspec.Struct):
    output: list[dict[str, Any]]
    status: str | None = None
    incomplete_details: dict[str, Any] | None = None
    usage: dict[str, Any] | None = None


def read_response(body: Any) -> Reply:
    response = read(body, _Response, "one of the Responses API")
    if isinstance(response, Reply):
        return response
    output, usage = response.output, response.usage or {}
    calls = _calls(output)
    finish = response.status
    if finish == "completed":
        finish = "tool_calls" if calls else "stop"
    elif finish == "incomplete":
        finish = "content_filter" if (response.incomplete_details or {}).get("reason") == "content_filter" else "length"
    elif finish == "cancelled":
        finish = "abort"
    elif finish == "failed":
        return failed("the response has the status `failed`")
    thoughts = (item.get("content") or item.get("summary") for item in output if item.get("type") == "reasoning")
    cached = count(usage.get("input_tokens_details"), "cached_tokens")
    return reply_of(
        _content(output),
        "".join(map(text_of, thoughts)),
        calls,
        finish,
        Usage(count(usage, "input_tokens"), count(usage, "output_tokens"), cached),
        output,
    )


def _content(output: Any) -> str:
    return "".join(text_of(item.get("content")) for item in objects(output) if item.get("type") == "message")


def _calls(output: Any) -> list[Call]:
    return [
        Call(
            item.get("call_id"),
            "function" if item["type"] == "function_call" else "custom",
            Function(full_name(item.get("namespace"), item.get("name")), item.get("arguments", item.get("input"))),
        )
        for item in objects(output)
        if item.get("type") in _CALLS
    ]


class _Event(msgspec.Struct, gc=False):
    type: str = "error"
    output_index: int | None = None
    delta: Any = None
    item: dict[str, Any] | None = None
    response: dict[str, Any] | None = None
    error: Any = None
    message: Any = None


_decode = msgspec.json.Decoder(_Event).decode


class Stream(stream.Stream):
    """A stream tells each item three times: in deltas, when it is done, and in the last event.

    Clients differ in which they believe, so all three must agree. The reply holds the second, which Codex takes.
    """

    def __init__(self, limit: int | None = None) -> None:
        super().__init__(limit)
        self._open: dict[int | None, stream.OpenCall] = {}
        self._items: list[dict[str, Any]] = []
        self._last: dict[str, Any] | None = None

    def _take(self, events: list[bytes]) -> None:
        for data in events:
            if self.done:
                return
            try:
                event = _decode(data)
            except UNREADABLE as error:
                if data.strip() not in (b"", b"[DONE]"):
                    self._bad(f"an event is not one of the Responses API: {one_line(str(error))}")
                continue
            if isinstance(event.delta, str):
                self._add(event.type, event.output_index, event.delta)
            elif event.item is not None:
                self._add_item(event.type, event.output_index, event.item)
            elif event.type in _ENDS:
                self._last, self.done = {"status": event.type.removeprefix("response.")} | (event.response or {}), True
            elif event.type == "error":
                self._error, self.done = error_message(event.error or event.message), True

    def _add(self, kind: str, index: int | None, token: str) -> None:
        if kind in ("response.function_call_arguments.delta", "response.custom_tool_call_input.delta"):
            if call := self._open.get(index):
                self._grow(call.fragments, token)
            else:
                self._bad("arguments came for a call that is not open")
        elif kind == "response.output_text.delta":
            self._grow(self._content, token)
        elif kind.startswith("response.reasoning"):
            self._grow(self._reasoning, token)

    def _add_item(self, kind: str, index: int | None, item: dict[str, Any]) -> None:
        calls = _calls([item])
        if kind == "response.output_item.added":
            for call in calls:
                if index in self._open:
                    self._bad("two calls share an index")
                self._open[index] = stream.OpenCall(call.id, call.type, call.name, [text_of(call.arguments)])
                self._calls.append(self._open[index])
                self.deltas += 1
        elif kind == "response.output_item.done":
            self._items.append(item)
            for call in calls:
                if not (opened := self._open.pop(index, None)):
                    self._bad("a call was done that had not been added")
                elif opened.id != call.id:
                    self._bad("a call's id changed in mid-call")
                elif not any(opened.fragments):
                    self._grow(opened.fragments, text_of(call.arguments))
                elif "".join(opened.fragments) != call.arguments:
                    self._bad("a call's deltas do not add up to its arguments")

    def _joined(self) -> Reply:
        unfinished = [
            {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": "".join(call.fragments)}
            for call in self._open.values()
        ]
        reply = read_response((self._last or {}) | {"output": self._items + unfinished})
        if self._last is None:
            self._ended_without("`response.completed`")
        elif reply.finish_reason in ("stop", "tool_calls"):
            self._compare(reply, _calls(self._last.get("output")))
        return reply

    def _compare(self, reply: Reply, last: list[Call]) -> None:
        if self._open:
            self._bad("a call was never done")
        elif self._content and "".join(self._content).strip() != reply.content.strip():
            self._bad("the deltas do not add up to the text")
        elif list(map(_meaning, last)) != list(map(_meaning, reply.calls)):
            self._bad("`response.completed` holds other calls than the stream did")
        elif [call.id for call in last] != [call.id for call in reply.calls]:
            detail = "a call has one id in `response.output_item.done` and another in `response.completed`"
            self._faults["bad_call_id"] = Fault("bad_call_id", detail, minor=True)


def _meaning(call: Call) -> tuple[str, Any]:
    """vLLM parses the model's text a second time for the last event, and may space the arguments differently."""
    try:
        return call.name, json.loads(call.arguments)
    except (ValueError, TypeError, RecursionError):
        return call.name, call.arguments
