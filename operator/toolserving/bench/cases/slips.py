"""Slips in a request that a server would refuse or misread, and that a run would then blame on the server.

Only `suite check` refuses them. A run sends such a line as it is, since some servers take it and stored suites hold it.
"""

import difflib
import json
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from toolserving.bench.cases.case import Case
from toolserving.bench.errors import InputError
from toolserving.judge.text import one_line

_MOST_SHOWN = 20
ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_OTHER_NAMES = {"human": "user", "ai": "assistant", "gpt": "assistant", "bot": "assistant", "model": "assistant"}

_LIMIT = Annotated[int, Meta(ge=1)], "a whole number from 1"
_PENALTY = Annotated[float, Meta(ge=-2, le=2)], "a number from -2 to 2"
_FLAG = bool, "true or false"
#: The settings that shape a reply, each with its type and that type in words.
SETTINGS: dict[str, tuple[Any, str]] = {
    "temperature": (Annotated[float, Meta(ge=0, le=2)], "a number from 0 to 2"),
    "top_p": (Annotated[float, Meta(gt=0, le=1)], "a number above 0, up to 1"),
    "top_k": (Annotated[int, Meta(ge=-1)], "a whole number from -1"),
    "min_p": (Annotated[float, Meta(ge=0, le=1)], "a number from 0 to 1"),
    "seed": (int, "a whole number"),
    "max_tokens": _LIMIT,
    "max_completion_tokens": _LIMIT,
    "presence_penalty": _PENALTY,
    "frequency_penalty": _PENALTY,
    "repetition_penalty": (Annotated[float, Meta(gt=0)], "a number above 0"),
    "stream": _FLAG,
    "parallel_tool_calls": _FLAG,
    "stop": (str | list[str], "text, or a list of texts"),
    "reasoning_effort": (str, "text"),
    "chat_template_kwargs": (dict[str, Any], "an object"),
    "response_format": (dict[str, Any], "an object"),
    "tool_choice": (Literal["auto", "none", "required"] | dict[str, Any], "auto, none, required or an object"),
}


def setting(key: str, value: Any) -> Any:
    """The value as a server reads it, so that "0.2" is 0.2. Raises ValueError if a server would refuse it."""
    kind, wanted = SETTINGS[key]
    try:
        read = msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError:
        raise ValueError(f"`{key}` must be {wanted}, not {_shown(value)}") from None
    return value if isinstance(read, float) and isinstance(value, int) else read


def role_meant(role: str) -> str:
    """A role that is like none of the usual ones stays, since a chat template may have roles of its own."""
    folded = role.strip().lower()
    if folded in ROLES:
        return folded
    return _OTHER_NAMES.get(folded) or next(iter(difflib.get_close_matches(folded, ROLES, 1, 0.8)), role)


def without_slips(cases: Iterable[Case]) -> Iterator[Case]:
    """Passes the cases on. After the last, raises an InputError that names each line with a slip."""
    found = []
    for case in cases:
        if case.step is None and (slip := next(_slips(case), None)):
            found.append(f"{case.origin}: {slip}")
        yield case
    if found:
        more = [f"and {len(found) - _MOST_SHOWN} more lines"] if len(found) > _MOST_SHOWN else []
        raise InputError("\n".join([*found[:_MOST_SHOWN], *more]))


def _slips(case: Case) -> Iterator[str]:
    body = case.body
    for key in filter(SETTINGS.__contains__, body):
        try:
            if body[key] is not None:
                setting(key, body[key])
        except ValueError as error:
            yield str(error)
    if body.get("tool_choice") not in (None, "none") and not body.get("tools") and not case.native:
        yield "`tool_choice` needs `tools`"
    for at, tool in enumerate(body.get("tools") or ()):
        if tool.get("type", "function") != "function":
            yield f'tools[{at}]: `type` must be "function", not {_shown(tool["type"])}'
    for at, message in enumerate(body["messages"]):
        # A line in another API's form numbers its messages differently.
        yield from (slip if case.native else f"messages[{at}]: {slip}" for slip in _message_slips(message))


def _message_slips(message: dict[str, Any]) -> Iterator[str]:
    if (meant := role_meant(message["role"])) != message["role"]:
        yield f'the role {_shown(message["role"])} must be written "{meant}"'
    if not isinstance(message.get("content"), str | list | None):
        yield f"`content` must be text or a list of parts, not {_shown(message['content'])}"
    if not isinstance(calls := message.get("tool_calls") or [], list):
        yield "`tool_calls` must be a list"
        return
    for call in calls:
        match call:
            case {"id": str(), "type": "function", "function": {"name": str(), "arguments": str()}}:
                pass
            case {"function": {"arguments": dict()}}:
                yield "a call's `arguments` must be a string of JSON, not an object"
            case _:
                yield 'a call must be {"id": "…", "type": "function", "function": {"name": "…", "arguments": "…"}}'


def _shown(value: Any) -> str:
    return one_line(json.dumps(value, ensure_ascii=False), 40)
