"""Between a chat request and one of the Messages API, which is written as Claude Code writes it."""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any

from toolserving.bench.wire.forms.chat import Body, Unsendable, parts, picked, thoughts, tool_call
from toolserving.judge.messages import as_input
from toolserving.judge.reply import Reply, text_of

# The API has no default.
_MAX_TOKENS = 4096
_CHOICES = {"auto": "auto", "required": "any", "none": "none"}


def from_chat(body: Body) -> Body:
    opening = list(itertools.takewhile(lambda message: message["role"] in ("system", "developer"), body["messages"]))
    request: Body = {"messages": _turns(body["messages"][len(opening) :]), "max_tokens": _MAX_TOKENS}
    if opening:
        request["system"] = [block for message in opening for block in _blocks(message["content"])]
    if body.get("tools") is not None:
        request["tools"] = [
            picked(function, "name", "description", "strict")
            | {"input_schema": function.get("parameters") or {"type": "object", "properties": {}}}
            for function in (tool["function"] for tool in body["tools"])
        ]
    if choice := body.get("tool_choice"):
        named = isinstance(choice, dict)
        request["tool_choice"] = (
            {"type": "tool", "name": choice["function"]["name"]} if named else {"type": _CHOICES[choice]}
        )
    if body.get("parallel_tool_calls") is False and body.get("tools") and choice != "none":
        request.setdefault("tool_choice", {"type": "auto"})["disable_parallel_tool_use"] = True
    match body.get("response_format"):
        case {"json_schema": {"schema": schema}}:
            request["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        case {"type": kind} if kind != "text":
            raise Unsendable("the Messages API has no format of output without a schema")
    if stop := body.get("stop"):
        request["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    return request


def continued(body: Body, reply: Reply, after: Sequence[Body]) -> Body:
    return body | {"messages": [*body["messages"], {"role": "assistant", "content": reply.items}, *_turns(after)]}


def extended(body: Body, after: Sequence[Body]) -> Body:
    return body | {"messages": [*body["messages"], *_turns(after)]}


def _turns(messages: Sequence[Body]) -> list[Body]:
    """Results go in a turn of the user's, together with whatever the user says next."""
    turns: list[Body] = []
    after_result = False
    for message in messages:
        role = {"tool": "user", "developer": "system"}.get(message["role"], message["role"])
        if after_result and role == "user":
            turns[-1]["content"] += _said(message)
        else:
            turns.append({"role": role, "content": list(_said(message)) or ""})
        after_result = message["role"] == "tool"
    return turns


def _said(message: Body) -> Iterator[Body]:
    content = message.get("content")
    if message["role"] == "tool":
        result = _blocks(content) if isinstance(content, list) else content or ""
        block = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": result}
        yield block | picked(message, "is_error")
        return
    if thought := thoughts(message):
        yield {"type": "thinking", "thinking": thought, "signature": ""}
    yield from _blocks(content)
    for call in message.get("tool_calls") or ():
        function = call["function"]
        yield {"type": "tool_use", "id": call["id"], "name": function["name"], "input": as_input(function["arguments"])}


def _blocks(content: Any) -> list[Body]:
    return [_block(part) for part in parts(content)]


def _block(part: Body) -> Body:
    if part["type"] == "text":
        return part
    if part["type"] != "image_url":
        raise Unsendable(f"content of the type `{part['type']}` cannot be translated")
    url = part["image_url"]["url"]
    kind, is_inline, data = url.removeprefix("data:").partition(";base64,")
    source = {"type": "base64", "media_type": kind, "data": data} if is_inline else {"type": "url", "url": url}
    return {"type": "image", "source": source}


def to_chat(body: Body) -> Body:
    system = [{"role": "system", "content": text_of(body["system"])}] if body.get("system") else []
    request: Body = {"messages": system + [message for turn in body["messages"] for message in _messages(turn)]}
    if body.get("tools") is not None:
        request["tools"] = [
            {
                "type": "function",
                "function": picked(tool, "description", "strict")
                | {"name": tool["name"], "parameters": tool.get("input_schema")},
            }
            for tool in body["tools"]
        ]
    choice = body.get("tool_choice") or {}
    if choice.get("type") == "tool":
        request["tool_choice"] = {"type": "function", "function": {"name": choice["name"]}}
    elif choice:
        request["tool_choice"] = "required" if choice["type"] == "any" else choice["type"]
    if choice.get("disable_parallel_tool_use"):
        request["parallel_tool_calls"] = False
    if form := (body.get("output_config") or {}).get("format"):
        request["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "output", "schema": form["schema"]},
        }
    return request


def _messages(turn: Body) -> Iterator[Body]:
    blocks = parts(turn["content"])
    if turn["role"] == "assistant":
        message = {"role": "assistant", "content": text_of(blocks) or None}
        if thought := "".join(block.get("thinking", "") for block in blocks):
            message["reasoning_content"] = thought
        uses = [block for block in blocks if block["type"] == "tool_use"]
        calls = [tool_call(use["id"], use["name"], json.dumps(use["input"], ensure_ascii=False)) for use in uses]
        yield message | ({"tool_calls": calls} if calls else {})
        return
    results = [block for block in blocks if block["type"] == "tool_result"]
    for result in results:
        yield {"role": "tool", "tool_call_id": result["tool_use_id"], "content": _content(result.get("content", ""))}
    if len(blocks) > len(results) or not results:
        yield {"role": turn["role"], "content": _content(turn["content"])}


def _content(content: Any) -> Any:
    if isinstance(content, str):
        return content
    return [_part(block) for block in content if block["type"] in ("text", "image")]


def _part(block: Body) -> Body:
    if block["type"] == "text":
        return picked(block, "type", "text")
    source = block["source"]
    url = source.get("url") or f"data:{source['media_type']};base64,{source['data']}"
    return {"type": "image_url", "image_url": {"url": url}}
