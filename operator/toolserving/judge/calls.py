"""Whether one call names an offered tool and meets its schema."""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec

from . import limits
from .faults import Fault
from .reply import Call
from .text import one_line

MOST_VIOLATIONS = 16

Path = Sequence[str | int]


class Violation(NamedTuple):
    """One way in which a value breaks a schema."""

    keyword: str
    schema_path: Path
    """To the keyword, where it is written."""
    path: Path
    value: Any
    message: str
    key: str | None = None
    """The property that is missing, or is not allowed."""


class Undecided(Exception):
    """The schema is broken, or would take too long to apply. Neither is the model's fault."""


Validator = Callable[[Any, Any], Sequence[Violation]]
"""Given a schema and a value, it gives the first few violations, or raises Undecided."""


class Examined(NamedTuple):
    name: str
    arguments: Any = None
    """Decoded, if they could be."""
    fault: Fault | None = None
    violations: Sequence[Violation] = ()
    undecided: str | None = None
    """Why its schema was not applied."""


def examine(call: Call, tools: dict[str, Any], validator: Validator) -> Examined:
    name = one_line(call.name, 64) or "a nameless tool"
    if call.name not in tools:
        return Examined(call.name, None, Fault("unknown_tool", f"{name} was called, which is not among the tools"))
    if (schema := tools[call.name]) is None:
        return Examined(call.name, call.arguments)
    try:
        arguments = _decode(call.arguments)
    except ValueError as error:
        return Examined(call.name, None, Fault("invalid_json", f"{name} was given arguments that {error}"))
    if not isinstance(arguments, dict):
        found = "a string" if isinstance(arguments, str) else one_line(call.arguments, 40)
        detail = f"{name} was given {found} in place of an object of arguments"
        return Examined(call.name, arguments, Fault("schema_violation", detail))
    try:
        violations = validator(schema, arguments)
    except Undecided as error:
        return Examined(call.name, arguments, undecided=str(error))
    fault = Fault("schema_violation", describe(call.name, most_telling(violations))) if violations else None
    return Examined(call.name, arguments, fault, violations)


def most_telling(violations: Sequence[Violation]) -> Violation:
    """A misnamed argument is both missing and not allowed, and the wrong name says more."""
    return min(violations, key=lambda violation: violation.keyword != "additionalProperties")


def describe(tool: str, violation: Violation) -> str:
    name, key, message = one_line(tool, 64), violation.key, violation.message
    where = f" at {one_line(pointer(violation.path), 100)}" if violation.path else ""
    if key is not None and violation.keyword == "required":
        return f'{name} was not given "{one_line(key, 64)}"{where}, which its schema requires'
    if key is not None:
        return f'{name} was given "{one_line(key, 64)}"{where}, which its schema does not allow'
    message = message if len(message) < 160 else f"{message[:60]}…{message[-90:]}"
    return f"{name} was given a bad value{where}: {one_line(message)}"


def pointer(path: Path) -> str:
    return "".join(f"/{step}" for step in path)


def _decode(arguments: Any) -> Any:
    if not isinstance(arguments, str):
        raise ValueError("are missing" if arguments is None else "are not a string of JSON")
    if not arguments.strip():
        raise ValueError("are empty, where `{}` is the least")
    too_deep = ValueError(f"are nested deeper than the limit of {limits.NESTING} levels")
    try:
        # msgspec refuses NaN and half a surrogate pair; the standard library can see a repeated key.
        msgspec.json.decode(arguments)
        value = json.loads(arguments, object_pairs_hook=_without_repeats)
    except msgspec.DecodeError as error:
        reason = str(error).removeprefix("JSON is malformed: ").replace("Input data was truncated", "they end early")
        raise ValueError(f"are not JSON: {reason}") from None
    except RecursionError:
        raise too_deep from None
    if limits.too_deep(value):
        raise too_deep
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f'hold the key "{one_line(key, 64)}" twice')
        result[key] = value
    return result
