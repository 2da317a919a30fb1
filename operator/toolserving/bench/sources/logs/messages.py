"""Logged messages, in any of the ways that they are written down, as chat messages that a server takes."""

import itertools
from collections.abc import Iterator
from typing import Any

from toolserving.bench.cases.slips import role_meant
from toolserving.bench.sources.embedded import decoded
from toolserving.bench.sources.made import Line, Unusable
from toolserving.bench.wire import forms
from toolserving.bench.wire.forms.chat import as_text, picked, tool_call
from toolserving.judge.request import objects

_RESPONSES_ITEMS = ("reasoning", "function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output")
_MEDIA = ("image_url", "input_audio", "audio_url", "video_url")
_RESULT_ROLES = ("function", "observation", "ipython", "function_response", "tool_response")


def has_blocks(message: Line, *kinds: str) -> bool:
    return any(block.get("type") in kinds for block in objects(message.get("content")))


def are_responses_items(items: list[Any]) -> bool:
    return any(
        item.get("type") in _RESPONSES_ITEMS or has_blocks(item, "input_text", "input_image", "output_text")
        for item in objects(items)
    )


def as_chat(items: list[Any]) -> list[Line]:
    """One log can mix forms, so each message is read by its own."""
    items = list(map(decoded, items))
    if are_responses_items(items):
        items = forms.to_chat("responses", {"input": items})["messages"]
    return [_tidied(message) for item in _whole_replies(items) for message in _messages(item)]


def _whole_replies(items: list[Any]) -> list[Any]:
    """A span holds each item of a Responses API's reply as a message of its own."""
    whole: list[Any] = []
    for item in items:
        match whole[-1:], item:
            case [{"role": "assistant", "parts": list(before)}], {"role": "assistant", "parts": list(parts)}:
                whole[-1] = item | {"parts": before + parts}
            case _:
                whole.append(item)
    return whole


def _messages(item: Any) -> list[Line]:
    match item:
        case {"from": "function_call", "value": calls}:
            return [{"role": "assistant", "content": None, "tool_calls": calls}]
        case {"from": role, "value": text}:
            return [{"role": role, "content": text}]
        case {"role": str(role), "parts": list(parts)}:
            return list(_from_parts(role, parts))
        case {"role": str(role), "content": [{"value": _}, *_] as parts}:
            return list(_from_parts(role, [part | {"content": part.get("value")} for part in parts]))
        case {"role": str()} if has_blocks(item, "tool_use", "tool_result", "thinking", "image"):
            return list(forms.to_chat("messages", {"messages": [item]})["messages"])
        case {"role": str()}:
            return [item]
    raise ValueError("a message must be an object with a `role`")


def _from_parts(role: str, parts: list[Any]) -> Iterator[Line]:
    """OpenTelemetry's form, in which a tool's result is one more part of a message."""
    content: list[Any] = []
    message: Line = {"role": role, "tool_calls": []}
    for part in parts:
        match part:
            case {"type": "tool_call_response"}:
                result = _text(part.get("response", part.get("result")))
                yield {"role": "tool", "tool_call_id": part.get("id"), "content": result}
            case {"type": "tool_call"}:
                message["tool_calls"].append(part.get("content") or part)
            case {"type": "reasoning" | "thinking", "content": str(thought)}:
                message["reasoning_content"] = message.get("reasoning_content", "") + thought
            case {"type": "text", "content": text}:
                content.append({"type": "text", "text": _text(text)})
            case {"type": "uri", "modality": "image", "uri": url}:
                content.append({"type": "image_url", "image_url": {"url": url}})
            case {"type": "blob", "modality": "image", "mime_type": kind, "content": data}:
                content.append({"type": "image_url", "image_url": {"url": f"data:{kind};base64,{data}"}})
            case _:
                content.append(part)
    if content or role == "assistant":
        is_plain = len(content) == 1 and content[0]["type"] == "text"
        yield message | {"content": content[0]["text"] if is_plain else content or None}


def _tidied(logged: Line) -> Line:
    """Exports fill what a message lacks with null, and SDKs add fields of their own."""
    role = "tool" if logged["role"].lower() in _RESULT_ROLES else role_meant(logged["role"])
    message = {"role": role}
    if "content" in logged or role != "assistant":
        message["content"] = _content(role, logged.get("content"))
    given = picked(logged, "name", "tool_call_id", "reasoning", "reasoning_content")
    message |= {key: str(value) for key, value in given.items() if isinstance(value, str | int)}
    # LangChain keeps the provider's calls under `additional_kwargs`.
    calls = logged.get("tool_calls") or (logged.get("additional_kwargs") or {}).get("tool_calls")
    if calls := decoded(calls or logged.get("function_call")):
        return message | {"tool_calls": list(map(_call, calls if isinstance(calls, list) else [calls]))}
    return message


def _content(role: str, content: Any) -> Any:
    if content is None and role == "assistant":
        return None
    if not isinstance(content, list) or not all(isinstance(part, dict) and "type" in part for part in content):
        return _text(content)
    parts = [picked(part, "type", part["type"]) for part in content if part["type"] in ("text", *_MEDIA)]
    if len(parts) < len(content) and role == "tool":
        return _text(content)
    if len(parts) < len(content) and role != "assistant":
        raise Unusable("requests with content other than text, images, sound and video")
    return parts or (None if role == "assistant" else "")


def _call(logged: Any) -> Line:
    call = decoded(logged)
    function = decoded(call.get("function")) or call
    arguments = next((function[key] for key in ("arguments", "args", "parameters") if key in function), None)
    if not isinstance(function.get("name"), str):
        raise ValueError("a call needs a `name`")
    return tool_call(call.get("id"), function["name"], "{}" if arguments is None else as_text(arguments))


def _text(value: Any) -> str:
    return "" if value is None else as_text(value)


def with_ids(messages: list[Line]) -> list[Line]:
    """Every call gets an id of its own, and every result the id of its call: by id, else by name, else by order."""
    # Nine letters and digits, which is all that Mistral's template takes.
    fresh = (f"call{number:05}" for number in itertools.count(1))
    linked: list[Line] = []
    waiting: list[Line] = []
    has_called = False
    for logged in messages:
        linked.append(message := dict(logged))
        if calls := logged.get("tool_calls"):
            waiting = waiting if linked[-2:-1] and linked[-2].get("tool_calls") else []
            has_called, start = True, len(waiting)
            for call in calls:
                is_usable = call["id"] and all(str(call["id"]) != other["id"] for other in waiting)
                waiting.append(call | {"id": str(call["id"]) if is_usable else next(fresh)})
            message["tool_calls"] = waiting[start:]
        elif message["role"] == "tool" and waiting:
            by_id = [call for call in waiting if call["id"] == message.get("tool_call_id")]
            by_name = [call for call in waiting if call["function"]["name"] == message.get("name")]
            waiting.remove(answered := (by_id or by_name or waiting)[0])
            message["tool_call_id"] = answered["id"]
        elif message["role"] == "tool" and not (has_called and message.get("tool_call_id")):
            raise Unusable("requests with a tool's result that answers no call")
    return linked


def calls_in(message: Line | None) -> list[tuple[str, Any]]:
    """Names and decoded arguments. What is not JSON is kept as it is, and meets no schema."""
    functions = (call["function"] for call in (message or {}).get("tool_calls") or ())
    return [(function["name"], decoded(function["arguments"])) for function in functions]
