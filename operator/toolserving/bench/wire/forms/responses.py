"""Between a chat request and one of the Responses API, which is written as Codex writes it."""

from collections.abc import Iterator, Sequence
from typing import Any

from toolserving.bench.wire.forms.chat import Body, Unsendable, parts, picked, thoughts, tool_call
from toolserving.judge.reply import Reply, text_of
from toolserving.judge.responses import full_name, offered, read_request

_FUNCTION = ("name", "description", "parameters", "strict")


def from_chat(body: Body) -> Body:
    request = {"input": list(_items(body["messages"])), "store": False} | picked(body, "parallel_tool_calls")
    if body.get("tools") is not None:
        request["tools"] = [{"type": "function"} | picked(tool["function"], *_FUNCTION) for tool in body["tools"]]
    match body.get("tool_choice"):
        case {"function": {"name": name}}:
            request["tool_choice"] = {"type": "function", "name": name}
        case str(choice):
            request["tool_choice"] = choice
        case dict():
            raise Unsendable("this `tool_choice` cannot be translated")
    if form := body.get("response_format"):
        request["text"] = {"format": {"type": form["type"]} | form.get("json_schema", {})}
    if effort := body.get("reasoning_effort"):
        request["reasoning"] = {"effort": effort}
    return request


def continued(body: Body, reply: Reply, after: Sequence[Body]) -> Body:
    # SDKs leave out the fields that are null.
    items = [{key: value for key, value in item.items() if value is not None} for item in reply.items]
    free_text = [call.id for call in reply.calls if call.type == "custom"]
    results = [
        item | {"type": "custom_tool_call_output"} if item.get("call_id") in free_text else item
        for item in _items(after)
    ]
    return body | {"input": [*_input(body), *items, *results]}


def extended(body: Body, after: Sequence[Body]) -> Body:
    return body | {"input": [*_input(body), *_items(after)]}


def _input(body: Body) -> Any:
    return [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]


def _items(messages: Sequence[Body]) -> Iterator[Body]:
    for at, message in enumerate(messages):
        role, content = message["role"], message.get("content")
        if role == "tool":
            output = list(map(_part, content)) if isinstance(content, list) else content or ""
            yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": output}
        elif role != "assistant":
            yield {"type": "message", "role": role, "content": list(map(_part, parts(content))) or ""}
        else:
            if thought := thoughts(message):
                text = [{"type": "reasoning_text", "text": thought}]
                yield {"type": "reasoning", "id": f"rs_{at}", "summary": [], "content": text}
            if text_of(content) or not message.get("tool_calls"):
                yield {"type": "message", "role": role, "content": [{"type": "output_text", "text": text_of(content)}]}
            for call in message.get("tool_calls") or ():
                yield {"type": "function_call", "call_id": call["id"]} | picked(call["function"], "name", "arguments")


def _part(part: Body) -> Body:
    if part["type"] == "text":
        return {"type": "input_text", "text": part["text"]}
    if part["type"] == "image_url":
        return {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
    raise Unsendable(f"content of the type `{part['type']}` cannot be translated")


def to_chat(body: Body) -> Body:
    messages = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
    for item in _input(body):
        _add(messages, item)
    request = {"messages": messages} | picked(body, "parallel_tool_calls")
    if "tools" in body:
        request["tools"] = [
            {"type": "function", "function": picked(tool, *_FUNCTION)} for tool in offered(body["tools"])
        ]
    if named := read_request(body).named_tool:
        request["tool_choice"] = {"type": "function", "function": {"name": named}}
    elif isinstance(body.get("tool_choice"), str):
        request["tool_choice"] = body["tool_choice"]
    if form := (body.get("text") or {}).get("format"):
        schema = picked(form, "name", "schema", "strict")
        request["response_format"] = {"type": form["type"]} | ({"json_schema": schema} if schema else {})
    return request


def _add(messages: list[Body], item: Body) -> None:
    kind = item.get("type", "message")
    if kind in ("function_call_output", "custom_tool_call_output"):
        messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": _content(item["output"])})
    elif kind == "message" and item["role"] != "assistant":
        messages.append({"role": item["role"], "content": _content(item["content"])})
    elif kind in ("message", "reasoning", "function_call", "custom_tool_call"):
        if not messages or messages[-1]["role"] != "assistant":
            messages.append({"role": "assistant", "content": None})
        turn = messages[-1]
        if kind == "message":
            turn["content"] = (turn["content"] or "") + text_of(item["content"])
        elif kind == "reasoning":
            turn["reasoning_content"] = text_of(item.get("content") or item.get("summary"))
        else:
            name, arguments = full_name(item.get("namespace"), item["name"]), item.get("arguments", item.get("input"))
            turn.setdefault("tool_calls", []).append(tool_call(item["call_id"], name, arguments))


def _content(content: Any) -> Any:
    if isinstance(content, str):
        return content
    return [
        {"type": "image_url", "image_url": {"url": part.get("image_url")}}
        if part["type"] == "input_image"
        else {"type": "text", "text": part.get("text", "")}
        for part in content
    ]
