"""What the three APIs share: a request in one form, the model's reply, and the tokens that carry it."""

import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

Json = dict[str, Any]
CHARACTERS_PER_TOKEN = 4


class Refusal(Exception):
    def __init__(self, message: str, parameter: str | None = None, status: int = 400, kind: str = "BadRequestError"):
        super().__init__(message)
        self.status = status
        self.error = {"message": message, "type": kind, "param": parameter, "code": status}


class Malformed(Refusal):
    """A body of the wrong shape. vLLM refuses it before any API's own code runs."""

    def __init__(self, reason: object) -> None:
        super().__init__(f"1 validation error:\n  {reason}", "body", kind="Bad Request")


def invalid(message: str, parameter: str) -> Refusal:
    return Refusal(f"{message} (parameter={parameter})", parameter)


def check_shape(body: Any, shape: Any) -> None:
    try:
        msgspec.convert(body, shape)
    except msgspec.ValidationError as error:
        raise Malformed(error) from None


@dataclass(frozen=True)
class Query:
    path: str
    body: Json
    """As the client sent it."""
    chat: Json
    """The same as a chat-completions request, which is the form that vLLM renders."""

    @property
    def messages(self) -> list[Json]:
        return list(self.chat["messages"])

    @property
    def functions(self) -> dict[str, Json]:
        return {tool["function"]["name"]: tool["function"] for tool in self.chat.get("tools") or ()}

    @property
    def named_tool(self) -> str | None:
        choice = self.chat.get("tool_choice")
        return choice["function"]["name"] if isinstance(choice, dict) else None

    @property
    def forces_call(self) -> bool:
        return self.chat.get("tool_choice") not in (None, "auto", "none")

    @property
    def max_tokens(self) -> int | None:
        return self.chat.get("max_completion_tokens") or self.chat.get("max_tokens")

    @property
    def streamed(self) -> bool:
        return bool(self.body.get("stream"))


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str
    id: str = field(default_factory=lambda: new_id("chatcmpl-tool-"))

    @property
    def markup(self) -> str:
        """As the model wrote it, before any parser."""
        return f'<tool_call>\n{{"name": {json.dumps(self.name)}, "arguments": {self.arguments}}}\n</tool_call>'


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    thoughts: str = ""

    def tokens(self) -> Iterator[Json]:
        """One chat delta a token."""
        for piece in _pieces(self.thoughts):
            yield {"reasoning": piece}
        for piece in _pieces(self.text):
            yield {"content": piece}
        for index, call in enumerate(self.calls):
            opening = {"id": call.id, "type": "function", "index": index, "function": {"name": call.name}}
            yield {"content": None, "tool_calls": [opening]}
            for piece in _pieces(call.arguments):
                yield {"content": None, "tool_calls": [{"index": index, "function": {"arguments": piece}}]}

    def cut(self, tokens: list[Json]) -> "Reply":
        """What a parser makes of these first tokens. It finds no whole call, so the markup stays in the text."""
        markup = "\n".join(call.markup for call in self.calls)
        written = CHARACTERS_PER_TOKEN * sum("tool_calls" in token for token in tokens)
        text, thoughts = ("".join(token.get(key) or "" for token in tokens) for key in ("content", "reasoning"))
        return Reply(text + markup[:written], thoughts=thoughts)


@dataclass(frozen=True)
class Usage:
    prompt: int
    completion: int
    cached: int
    """Prompt tokens that the prefix cache held."""
    stored: int
    """Prompt tokens that this request added to it."""
    reasoning: int | None
    """None where no reasoning parser is set."""
    reports_cache: bool


@dataclass(frozen=True)
class Completion:
    """A reply as it leaves the engine: cut at the request's token limit, and counted."""

    reply: Reply
    tokens: list[Json]
    """What a stream carries. An empty delta is a token that the parser holds back."""
    finish_reason: str
    usage: Usage
    model: str
    fingerprint: str


def text_of(content: Any) -> str:
    """A message's content, which is a string, a list of parts, or null."""
    if isinstance(content, list):
        return "\n".join(part if isinstance(part, str) else part.get("text", "<image>") for part in content)
    return content or ""


def has_image(message: Json) -> bool:
    parts = message.get("content")
    return isinstance(parts, list) and any(isinstance(part, dict) and "image_url" in part for part in parts)


def new_id(prefix: str = "") -> str:
    return prefix + secrets.token_hex(8)


def _pieces(text: str) -> Iterator[str]:
    return (text[at : at + CHARACTERS_PER_TOKEN] for at in range(0, len(text), CHARACTERS_PER_TOKEN))
