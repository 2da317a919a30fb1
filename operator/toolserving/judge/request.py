"""What a request asks of its reply, in one shape for every API."""

from collections.abc import Iterator
from typing import Any, Literal

import msgspec

Api = Literal["chat", "responses", "messages"]


class Asked(msgspec.Struct, frozen=True):
    api: Api
    tools: dict[str, Any]
    """Each tool's schema, by name. A tool that takes free text has None."""
    wants_call: bool | None = None
    """By its `tool_choice`; None when the model is free to choose."""
    named_tool: str | None = None
    one_call_at_most: bool = False
    max_tokens: int | None = None
    has_stop_strings: bool = False
    prompt: Any = None
    """The parts of the request that the model reads, and so may quote."""


def objects(value: Any) -> Iterator[dict[str, Any]]:
    """The objects in what should be a list of them. A request is read as far as it can be, and never refused."""
    return (item for item in value if isinstance(item, dict)) if isinstance(value, list) else iter(())


def wants_call(choice: Any) -> bool | None:
    return True if choice in ("required", "any") else False if choice == "none" else None
