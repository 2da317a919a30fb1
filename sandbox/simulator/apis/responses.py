"""/v1/responses, which Codex speaks."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

from sandbox.simulator.wire import Completion, Json, Query, Refusal, Usage, check_shape, invalid, new_id

# What a response repeats of its request, and the value where the request gave none.
ECHOED: Json = {
    "parallel_tool_calls": True,
    "temperature": 1.0,
    "top_p": 1.0,
    "tools": [],
    "background": False,
    "service_tier": "auto",
    "truncation": "disabled",
    "presence_penalty": 0.0,
    "frequency_penalty": 0.0,
    **dict.fromkeys(("instructions", "metadata", "max_output_tokens", "max_tool_calls", "previous_response_id")),
    **dict.fromkeys(("prompt", "reasoning", "text", "top_logprobs", "user")),
    **dict.fromkeys(("kv_transfer_params", "ec_transfer_params", "input_messages", "output_messages")),
}


class _Tool(msgspec.Struct):
    type: str
    tools: "list[_Tool]" = []


class _Request(msgspec.Struct):
    """The fields that the simulator reads."""

    input: str | list[Json]
    instructions: str | None = None
    tools: list[_Tool] = []
    tool_choice: Literal["auto", "required", "none"] | Json = "auto"
    max_output_tokens: Annotated[int, msgspec.Meta(ge=1)] | None = None
    text: Json | None = None


class _Function(msgspec.Struct):
    name: str
    parameters: Json | None = None


class _Call(msgspec.Struct):
    call_id: str
    name: str
    arguments: str


def read(body: Json) -> Json:
    check_shape(body, _Request)
    if earlier := body.get("previous_response_id"):
        raise Refusal(f"Response with id '{earlier}' not found.", "response_id", 404, "invalid_request_error")
    functions, choice = dict(_functions(body.get("tools", []))), body.get("tool_choice", "auto")
    if choice == "required" and not body.get("tools"):
        raise invalid("Tool choice 'required' must be specified with 'tools' parameter.", "tool_choice")
    if isinstance(choice, dict):
        named = [flat for flat, function in functions.items() if choice.get("name") in (flat, function["name"])]
        if not named:
            raise invalid("Tool choice 'function' not found in 'tools' parameter.", "tool_choice")
        choice = {"type": "function", "function": {"name": named[0]}}
    messages = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
    for item in [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]:
        _add(messages, item)
    form = (body.get("text") or {}).get("format")
    return {
        "messages": messages,
        "tools": [{"type": "function", "function": each | {"name": flat}} for flat, each in functions.items()],
        "tool_choice": choice,
        "max_tokens": body.get("max_output_tokens"),
        "response_format": form and {"type": form.get("type"), "json_schema": form},
        **{key: body.get(key) for key in ("parallel_tool_calls", "ignore_eos")},
    }


def _functions(tools: list[Json], namespace: str | None = None) -> Iterator[tuple[str, Json]]:
    """By the name that the model sees."""
    for tool in tools:
        if tool["type"] in ("function", "namespace"):
            check_shape(tool, _Function)
        if tool["type"] == "function":
            yield _flat_name(namespace, tool["name"]), tool | {"namespace": namespace}
        elif tool["type"] == "namespace":
            yield from _functions(tool.get("tools", []), tool["name"])


def _flat_name(namespace: str | None, name: str) -> str:
    return f"{namespace}__{name}" if namespace else name


def _add(messages: list[Json], item: Json) -> None:
    """Thoughts, text and calls that follow one another are one turn of the assistant."""

    def turn(key: str = "") -> Json:
        if not messages or messages[-1]["role"] != "assistant" or key in messages[-1]:
            messages.append({"role": "assistant"})
        return messages[-1]

    match item:
        case {"type": "function_call"}:
            check_shape(item, _Call)
            function = {"name": _flat_name(item.get("namespace"), item["name"]), "arguments": item["arguments"]}
            call = {"id": item["call_id"], "type": "function", "function": function}
            turn().setdefault("tool_calls", []).append(call)
        case {"type": "function_call_output"}:
            messages.append({"role": "tool", "tool_call_id": item.get("call_id"), "content": item.get("output")})
        case {"type": "reasoning", "encrypted_content": str(secret)} if secret:
            raise invalid("Encrypted content is not supported.", "input")
        case {"type": "reasoning"}:
            turn("reasoning")["reasoning"] = (item.get("content") or item.get("summary") or [{}])[0].get("text", "")
        case {"role": "assistant", "content": str(text) | [{"text": str(text)}, *_]}:
            turn("content")["content"] = text
        case {"role": str(role)}:
            messages.append({"role": role, "content": item.get("content")})
        case _:
            raise invalid(f"Unsupported input item type: {item.get('type')}", "input")


def refusal(refused: Refusal) -> Json:
    return {"error": refused.error}


def whole(query: Query, completion: Completion) -> Json:
    reply, cut = completion.reply, completion.finish_reason == "length"
    output: list[Json] = []
    if reply.thoughts:
        output.append(_Item(new_id("rs_"), "reasoning", reply.thoughts).form(None))
    if reply.text:
        output.append(_Item(new_id("msg_"), "message", reply.text).form("completed"))
    for call in reply.calls:
        item = _Item(new_id("fc_"), "function_call", call.arguments, _callee(query, call.name, call.id))
        output.append(item.form("completed"))
    return _begun(query, completion) | {
        "output": output,
        "status": "incomplete" if cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
        "usage": _usage(completion.usage),
    }


def events(query: Query, completion: Completion) -> Iterator[list[Json | None]]:
    """vLLM parses the reply anew for the last event, so that its items and calls have other ids than were streamed."""
    numbers, begun = itertools.count(), _begun(query, completion)

    def numbered(events: list[Json]) -> list[Json | None]:
        return [event | {"sequence_number": next(numbers)} for event in events]

    yield numbered([{"type": f"response.{state}", "response": begun} for state in ("created", "in_progress")])
    item: _Item | None = None
    position = None
    for token in completion.tokens:
        step: list[Json] = []
        for kind, index, name, text in _parts(token):
            if item is None or (kind, index) != position:
                step += item.closing() if item else []
                callee = _callee(query, name, new_id("call_")) if kind == "function_call" else None
                item, position = _Item(new_id(), kind, "", callee, item.index + 1 if item else 0), (kind, index)
                step += item.opening()
            if text:
                step.append(item.adding(text))
        yield numbered(step)
    ended = whole(query, completion) | {key: begun[key] for key in ("id", "created_at")}
    # An item that the token limit cut is `completed` too.
    yield numbered([*(item.closing() if item else []), {"type": "response.completed", "response": ended}])


def _parts(token: Json) -> Iterator[tuple[str, int, str, str]]:
    """For each part of a chat delta: its kind of item, a call's index and name, and its text."""
    for key, kind in (("reasoning", "reasoning"), ("content", "message")):
        if token.get(key):
            yield kind, 0, "", token[key]
    for call in token.get("tool_calls", ()):
        yield "function_call", call["index"], call["function"].get("name", ""), call["function"].get("arguments", "")


@dataclass
class _Item:
    """One item of the output, and the events that stream it."""

    id: str
    kind: str
    text: str
    callee: Json | None = None
    index: int = 0

    def form(self, status: str | None) -> Json:
        head = {"id": self.id, "type": self.kind, "status": status}
        if self.callee:
            return head | self.callee | {"arguments": self.text, "async": None, "caller": None}
        content = [self._part()] if self.text else []
        if self.kind == "reasoning":
            return head | {"summary": [], "content": content or None, "encrypted_content": None}
        return head | {"role": "assistant", "content": content, "phase": None}

    def opening(self) -> list[Json]:
        added = {"type": "response.output_item.added", "output_index": self.index, "item": self.form("in_progress")}
        return [added] if self.callee else [added, self._part_event("added")]

    def adding(self, text: str) -> Json:
        self.text += text
        return self._text_event("delta", delta=text)

    def closing(self) -> list[Json]:
        item: Json = self.form("completed") | ({} if self.callee else {"summary": []})
        done = {"type": "response.output_item.done", "output_index": self.index, "item": item}
        if not self.callee:
            return [self._text_event("done", text=self.text), self._part_event("done"), done]
        return [self._text_event("done", arguments=self.text, name=item["name"]), done] if self.text else [done]

    def _part(self) -> Json:
        if self.kind == "reasoning":
            return {"type": "reasoning_text", "text": self.text}
        return {"type": "output_text", "text": self.text, "annotations": [], "logprobs": None if self.text else []}

    def _text_event(self, state: str, **fields: object) -> Json:
        if self.kind == "message":
            return self._event(f"output_text.{state}", content_index=0, logprobs=[], **fields)
        if self.kind == "reasoning":
            return self._event(f"reasoning_text.{state}", content_index=0, **fields)
        return self._event(f"function_call_arguments.{state}", **fields)

    def _part_event(self, state: str) -> Json:
        name = "reasoning_part" if self.kind == "reasoning" else "content_part"
        return self._event(f"{name}.{state}", content_index=0, part=self._part())

    def _event(self, name: str, /, **fields: object) -> Json:
        return {"type": f"response.{name}", "item_id": self.id, "output_index": self.index, **fields}


def _callee(query: Query, flat_name: str, call_id: str) -> Json:
    namespace = query.functions.get(flat_name, {}).get("namespace")
    return {"call_id": call_id, "namespace": namespace, "name": flat_name.removeprefix(_flat_name(namespace, ""))}


def _begun(query: Query, completion: Completion) -> Json:
    return {
        "id": new_id("resp_"),
        "object": "response",
        "created_at": int(time.time()),
        "model": completion.model,
        "status": "in_progress",
        "incomplete_details": None,
        "output": [],
        "usage": None,
        "tool_choice": query.body.get("tool_choice", "auto") if query.body.get("tools") else "none",
        **{key: query.body.get(key, default) for key, default in ECHOED.items()},
    }


def _usage(usage: Usage) -> Json:
    """It holds the cached tokens, with or without `--enable-prompt-tokens-details`."""
    return {
        "input_tokens": usage.prompt,
        "input_tokens_details": {
            "cached_tokens": usage.cached,
            "cache_write_tokens": usage.stored,
            "input_tokens_per_turn": [],
            "cached_tokens_per_turn": [],
        },
        "output_tokens": usage.completion,
        "output_tokens_details": {
            "reasoning_tokens": usage.reasoning or 0,
            "tool_output_tokens": 0,
            "output_tokens_per_turn": [],
            "tool_output_tokens_per_turn": [],
        },
        "total_tokens": usage.prompt + usage.completion,
    }
