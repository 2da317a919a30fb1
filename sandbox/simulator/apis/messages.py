"""/v1/messages, which Claude Code speaks."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec

from sandbox.simulator.wire import Completion, Json, Malformed, Query, Refusal, Usage, check_shape, new_id

# A named `tool_choice` finishes with `stop`, so its call comes with `end_turn`.
STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use"}


class _Block(msgspec.Struct):
    type: Literal["text", "image", "tool_use", "tool_result", "tool_reference", "thinking", "redacted_thinking"]
    text: str | None = None
    content: str | list[Json] | None = None


class _Message(msgspec.Struct):
    role: Literal["user", "assistant", "system"]
    content: str | list[_Block]


class _Tool(msgspec.Struct):
    name: str
    input_schema: Json


class _Choice(msgspec.Struct):
    type: Literal["auto", "any", "tool", "none"]


class _Request(msgspec.Struct):
    """The fields that the simulator reads."""

    model: str
    messages: list[_Message]
    max_tokens: Annotated[int, msgspec.Meta(ge=1)]
    system: str | list[_Block] | None = None
    tools: list[_Tool] | None = None
    tool_choice: _Choice | None = None
    output_config: Json | None = None


def read(body: Json) -> Json:
    check_shape(body, _Request)
    turns = [{"role": "system", "content": body.get("system") or ""}, *body["messages"]]
    tools, choice = body.get("tools") or [], body.get("tool_choice") or {"type": "auto"}
    if choice["type"] == "tool" and all(tool["name"] != choice.get("name") for tool in tools):
        raise Refusal(f"The tool with name '{choice.get('name')}' is not found in the tools list.")
    named = {"type": "function", "function": {"name": choice.get("name")}}
    schema = ((body.get("output_config") or {}).get("format") or {}).get("schema")
    return {
        "messages": [message for turn in turns for message in _messages(turn["role"], turn["content"])],
        "tools": [{"type": "function", "function": _function(tool)} for tool in tools],
        "tool_choice": {"any": "required", "tool": named}.get(choice["type"], choice["type"]),
        "parallel_tool_calls": not choice.get("disable_parallel_tool_use"),
        "max_tokens": body["max_tokens"],
        "response_format": schema and {"type": "json_schema", "json_schema": {"schema": schema}},
    }


def _function(tool: Json) -> Json:
    parameters = {"type": "object"} | tool["input_schema"]
    return {"name": tool["name"], "parameters": parameters} | {key: tool.get(key) for key in ("description", "strict")}


def _messages(role: str, content: Any) -> Iterator[Json]:
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content

    def each(kind: str) -> list[Json]:
        return [block for block in blocks if block["type"] == kind]

    if role == "system":
        texts = (block.get("text") or "" for block in each("text"))
        if text := "".join(text for text in texts if not text.startswith("x-anthropic-billing-header")):
            yield {"role": role, "content": text}
        return
    for block in each("tool_result"):
        result = block.get("content") or ""
        parts = [{"type": "text", "text": result}] if isinstance(result, str) else result
        text = "\n".join(part.get("text", "") for part in parts if part.get("type") == "text")
        yield {"role": "tool", "tool_call_id": block.get("tool_use_id") or "", "content": text}
        yield from _messages("user", [part for part in parts if part.get("type") == "image"])
    message: Json = {}
    if thoughts := "".join(block.get("thinking") or "" for block in each("thinking")):
        message["reasoning"] = thoughts
    for block in each("tool_use"):
        function = {"name": block.get("name") or "", "arguments": json.dumps(block.get("input") or {})}
        message.setdefault("tool_calls", []).append({"id": block.get("id"), "type": "function", "function": function})
    parts = [{"type": "text", "text": block["text"]} for block in each("text") if block.get("text")]
    parts += [{"type": "image_url", "image_url": block.get("source")} for block in each("image")]
    if parts:
        message["content"] = parts[0].get("text", parts) if len(parts) == 1 else parts
    if message:
        yield {"role": role} | message


def refusal(refused: Refusal) -> Json:
    if isinstance(refused, Malformed):
        return {"error": refused.error}
    return {"type": "error", "error": {key: refused.error[key] for key in ("type", "message")}}


def whole(query: Query, completion: Completion) -> Json:
    reply = completion.reply
    content: list[Json] = []
    if reply.thoughts:
        content.append({"type": "thinking", "thinking": reply.thoughts, "signature": new_id() + new_id()})
    if reply.text or not (reply.thoughts or reply.calls):
        content.append({"type": "text", "text": reply.text})
    for call in reply.calls:
        try:
            content.append({"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)})
        except ValueError as error:
            raise Refusal(str(error)) from None
    ending = {"stop_reason": STOP_REASONS[completion.finish_reason], "usage": _usage(completion.usage)}
    return _head(completion) | {"content": content} | ending


def events(query: Query, completion: Completion) -> Iterator[list[Json | None]]:
    usage = {"input_tokens": completion.usage.prompt, "output_tokens": 0}
    message: Json = _head(completion) | {"content": [], "stop_reason": None, "stop_sequence": None, "usage": usage}
    waiting: list[Json | None] = [{"type": "message_start", "message": message}]
    index, kind = -1, ""

    def add(delta: Json) -> None:
        waiting.append({"type": "content_block_delta", "delta": delta, "index": index})

    def close() -> None:
        if kind == "thinking":
            add({"type": "signature_delta", "signature": new_id() + new_id()})
        if kind:
            waiting.append({"type": "content_block_stop", "index": index})

    yield []
    for token in completion.tokens:
        for block, delta in _parts(token):
            if block and (block["type"] != kind or kind == "tool_use"):
                close()
                index, kind = index + 1, block["type"]
                waiting.append({"type": "content_block_start", "content_block": block, "index": index})
            if delta:
                add(delta)
        yield waiting
        waiting = []
    close()
    ending = {"stop_reason": STOP_REASONS[completion.finish_reason], "stop_sequence": None}
    last = {"type": "message_delta", "delta": ending, "usage": _usage(completion.usage)}
    yield [*waiting, last, {"type": "message_stop"}]


def _parts(token: Json) -> Iterator[tuple[Json | None, Json | None]]:
    """The block that each part of a chat delta would open, and what it adds to the open block."""
    if thought := token.get("reasoning"):
        yield {"type": "thinking", "thinking": ""}, {"type": "thinking_delta", "thinking": thought}
    if text := token.get("content"):
        yield {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    for call in token.get("tool_calls", ()):
        if name := call["function"].get("name"):
            yield {"type": "tool_use", "id": call.get("id"), "name": name, "input": {}}, None
        if fragment := call["function"].get("arguments"):
            yield None, {"type": "input_json_delta", "partial_json": fragment}


def _head(completion: Completion) -> Json:
    return {"id": new_id("chatcmpl-"), "type": "message", "role": "assistant", "model": completion.model}


def _usage(usage: Usage) -> Json:
    counts = {"input_tokens": usage.prompt, "output_tokens": usage.completion}
    if usage.reports_cache:
        counts["input_tokens"] -= usage.cached + usage.stored
        counts |= {"cache_creation_input_tokens": usage.stored, "cache_read_input_tokens": usage.cached}
    return counts
