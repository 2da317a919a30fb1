"""A server's answer in one shape, whatever the API, and whether it was streamed or not."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from . import limits
from .faults import Fault
from .text import one_line

T = TypeVar("T")

UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)


class Function(msgspec.Struct):
    name: str | None = None
    arguments: Any = None


class Call(msgspec.Struct, omit_defaults=True):
    id: Any = None
    type: str | None = None
    function: Function | None = None
    index: int | None = None

    @property
    def name(self) -> str:
        return (self.function and self.function.name) or ""

    @property
    def arguments(self) -> Any:
        return self.function and self.function.arguments


class Usage(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    prompt: int | None = None
    completion: int | None = None
    cached: int | None = None


class Reply(msgspec.Struct):
    response: dict[str, Any]
    """As an unstreamed chat completion, or `{"error": …}`."""
    content: str = ""
    reasoning: str = ""
    calls: list[Call] = []
    finish_reason: str | None = None
    usage: Usage = Usage()
    faults: list[Fault] = []
    """Those that only the transport could see."""
    answered: bool = True
    """False after bad luck: no connection, a timeout, or a busy server."""
    duration_ms: int = 0
    ttft_ms: int | None = None
    decoding_ms: float | None = None
    """From a stream's first token to its last."""
    silence_ms: float | None = None
    """The longest wait between two of them."""
    held_back: bool | None = None
    """Whether most of a call's long arguments came in one delta. None unless a stream held such a call."""
    items: list[dict[str, Any]] = []
    """The Responses API's output items or the Messages API's blocks, which clients send back as they came."""

    @property
    def error(self) -> str | None:
        return None if "choices" in self.response else str(self.response.get("error"))


def failed(detail: str) -> Reply:
    return Reply(_error("RequestFailed", detail), faults=[Fault("request_failed", detail)])


def unanswered(detail: str) -> Reply:
    return Reply(_error("NoAnswer", detail), answered=False)


def _error(kind: str, detail: str) -> dict[str, Any]:
    return {"error_type": kind, "error_message": detail, "error": detail}


def reply_of(
    content: str, reasoning: str, calls: list[Call], finish: str | None, usage: Usage, items: list[dict[str, Any]]
) -> Reply:
    """A reply on another API than chat completions."""
    message = {"role": "assistant", "content": content, "tool_calls": msgspec.to_builtins(calls) or None}
    if reasoning:
        message["reasoning_content"] = reasoning
    response = {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": usage.prompt,
            "completion_tokens": usage.completion,
            "prompt_tokens_details": {"cached_tokens": usage.cached},
        },
    }
    return Reply(response, content, reasoning, calls, finish, usage, items=items)


def read_json(body: bytes, read_response: Callable[[Any], Reply]) -> Reply:
    try:
        return read_response(msgspec.json.decode(body))
    except UNREADABLE:
        return failed(f"the response is not JSON: {one_line(body[:400].decode(errors='replace'), 100)}")


def read(response: Any, shape: type[T], title: str) -> T | Reply:
    """The response in that shape, or else a failed reply that says why not."""
    if limits.too_deep(response):
        return failed(f"the response is nested deeper than the limit of {limits.NESTING} levels")
    if isinstance(response, dict) and response.get("error"):
        return failed(f"the response holds an error: {error_message(response)}")
    try:
        return msgspec.convert(response, shape)
    except msgspec.ValidationError as error:
        return failed(f"the response is not {title}: {one_line(str(error))}")


def text_of(content: Any) -> str:
    """A message's content, which may be a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if isinstance(part, dict) and isinstance(part.get("text"), str))
    return content if isinstance(content, str) else ""


def error_message(body: Any) -> str:
    """The words in any of the shapes that servers give their errors."""
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message") or body.get("detail")):
        body = inner
    return "(nested too deeply to show)" if limits.too_deep(body) else one_line(str(body), 400)


def count(holder: Any, key: str) -> int | None:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if type(value) is int and 0 <= value < 2**32 else None
