"""The pieces of a chat request."""

import json
from typing import Any

from toolserving.judge.reply import Reply

Body = dict[str, Any]


class Unsendable(ValueError):
    """An API has no way to say what a chat request does."""


def as_message(reply: Reply) -> Body:
    """The reply as clients send it back: with the server's ids, its thoughts, and null for no content."""
    message: Body = {"role": "assistant", "content": reply.content or (None if reply.calls else "")}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if reply.calls:
        message["tool_calls"] = [tool_call(call.id, call.name, call.arguments) for call in reply.calls]
    return message


def tool_call(id: Any, name: str, arguments: Any) -> Body:
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def as_text(value: Any) -> str:
    """Arguments or a result as a message holds them: text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def thoughts(message: Body) -> Any:
    return message.get("reasoning") or message.get("reasoning_content")


def parts(content: Any) -> list[Body]:
    """Content as a list, whether it was one or a string."""
    return [{"type": "text", "text": content}] if content and isinstance(content, str) else list(content or ())


def picked(holder: Body, *keys: str) -> Body:
    return {key: holder[key] for key in keys if key in holder}
