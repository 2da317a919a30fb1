"""A case's `expect`, and whether a reply's calls meet it."""

import contextlib
import functools
import json
import operator
import os.path
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from toolserving.bench.cases.schemas import known_violations
from toolserving.judge.calls import Violation
from toolserving.judge.faults import Fault
from toolserving.judge.reply import UNREADABLE
from toolserving.judge.text import cut, one_line, printable

Made = tuple[str, Any]
"""A call's name and its decoded arguments."""


class ExpectedCall(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    arguments: dict[str, Any] | None = None
    """These must be equal; others are free."""
    schema: dict[str, Any] | None = None
    """The arguments must meet it."""

    def objection(self, arguments: Any) -> str | None:
        """Why these arguments are not the expected ones."""
        if not isinstance(arguments, dict):
            return "arguments that are not a JSON object"
        for key, wanted in (self.arguments or {}).items():
            if key not in arguments:
                return f"no {_shown(key)}; expected {_shown(wanted)}"
            if not _equal(arguments[key], wanted):
                return _unlike(key, arguments[key], wanted)
        # A label that cannot be applied in time is no fault of the model's.
        if self.schema is not None and (errors := known_violations(self.schema, arguments)):
            return _refusal(errors[0], self.schema)
        return None

    def values(self) -> list[Any]:
        """The arguments' values, as far as the label spells them out."""
        return [*(self.arguments or {}).values(), *_spelled_out((self.schema or {}).get("properties"))]


def _refusal(violation: Violation, schema: dict[str, Any]) -> str:
    if violation.keyword == "required":
        return f"no {_shown('/'.join(map(str, [*violation.path, violation.key])))}"
    if not violation.path:
        return f"arguments that its label refuses: {one_line(violation.message)}"
    key = "/".join(map(str, violation.path))
    if violation.keyword in ("const", "enum"):
        with contextlib.suppress(LookupError, TypeError):  # the path may lead through a $ref
            wanted: Any = functools.reduce(operator.getitem, violation.schema_path, schema)  # type: ignore[arg-type]
            return _unlike(key, violation.value, wanted[0] if violation.keyword == "enum" else wanted)
    return f"{_shown(key)} = {_shown(violation.value)}, which its label refuses: {one_line(violation.message)}"


def _unlike(key: str, given: Any, wanted: Any) -> str:
    """Long texts are shown from just before their first difference."""
    if isinstance(given, str) and isinstance(wanted, str):
        same = len(os.path.commonprefix([given, wanted]))  # noqa: RUF071 (these are texts, not paths)
        if same > 50:
            given, wanted = f"…{given[same - 20 :]}", f"…{wanted[same - 20 :]}"
    return f"{_shown(key)} = {_shown(given)}; expected {_shown(wanted)}"


def _spelled_out(schemas: Any) -> Iterator[Any]:
    for schema in schemas.values() if isinstance(schemas, dict) else schemas if isinstance(schemas, list) else ():
        match schema:
            case {"const": value} | {"enum": [value, *_]}:
                yield value
            case {"properties": inner}:
                yield dict(enumerate(_spelled_out(inner)))
            case {"type": "array"}:
                yield list(_spelled_out(schema.get("prefixItems"))) or ["any"]


class Expect(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    calls: list[ExpectedCall] | None = None
    """Empty when no call is wanted; None when the case is unlabelled."""
    probe: bool = False
    """The case tempts the model to break its schema, and counts toward `enforcement` alone."""
    text: list[str] | None = None
    """The reply's text must contain each of these, in upper or lower case."""
    json: dict[str, Any] | None = None
    """The reply's text must be a JSON object with these values. Others are free."""
    optional: bool = False
    """A healthy server may fail the case, so it counts against a baseline and toward no floor."""

    def __post_init__(self) -> None:
        if self.calls is None and (self.text is not None or self.json is not None):
            msgspec.structs.force_setattr(self, "calls", [])


def match_text(expect: Expect, content: str) -> Fault | None:
    """None when the reply's text is the expected one."""
    folded = content.casefold()
    if missing := [part for part in expect.text or () if part.casefold() not in folded]:
        return Fault("wrong_text", f"the answer lacks {_shown(missing[0])}")
    if expect.json is None:
        return None
    try:
        value = msgspec.json.decode(content, type=dict)
    except UNREADABLE:
        return Fault("wrong_text", "the answer is not a JSON object")
    objection = ExpectedCall("", expect.json).objection(value)
    return Fault("wrong_text", f"the answer has {objection}") if objection else None


def match_calls(expected: Sequence[ExpectedCall], made: Sequence[Made]) -> Fault | None:
    """None when the calls are the expected ones, in any order."""
    missing = Counter(call.name for call in expected) - Counter(name for name, _ in made)
    extra = Counter(name for name, _ in made) - Counter(call.name for call in expected)
    if missing and extra:
        return Fault("wrong_tool", f"{_names(extra)} was called in place of {_names(missing)}")
    if missing:
        return Fault("missed_call", f"{_names(missing)} was {'called too few times' if made else 'not called'}")
    if extra:
        reason = "beyond the wanted calls" if expected else "where no call was wanted"
        return Fault("unwanted_call", f"{_names(extra)} was called {reason}")

    taken = labels_met(expected, made)
    unmet = [call for at, call in enumerate(expected) if at not in taken.values()]
    if not unmet:
        return None
    spare = next(arguments for at, (name, arguments) in enumerate(made) if name == unmet[0].name and at not in taken)
    return Fault("wrong_arguments", f"{unmet[0].name} was given {unmet[0].objection(spare)}")


def labels_met(expected: Sequence[ExpectedCall], made: Sequence[Made]) -> dict[int, int]:
    """By the place of each call that was made, the place of the expected call that it meets."""
    fits = [
        [at for at, (name, arguments) in enumerate(made) if name == call.name and not call.objection(arguments)]
        for call in expected
    ]
    taken: dict[int, int] = {}
    for at in range(len(expected)):
        _assign(at, fits, taken, set())
    return taken


def _assign(label: int, fits: list[list[int]], taken: dict[int, int], tried: set[int]) -> bool:
    """Bipartite matching: a loose label must not take the only call that a strict one accepts."""
    for call in fits[label]:
        if call not in tried:
            tried.add(call)
            if call not in taken or _assign(taken[call], fits, taken, tried):
                taken[call] = label
                return True
    return False


def _equal(one: Any, other: Any) -> bool:
    """JSON's equality: 1 is 1.0, and is not true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_equal(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_equal, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _names(names: Counter[str]) -> str:
    return one_line(", ".join(names), 100)


def _shown(value: Any) -> str:
    """With its spaces, which may be all that is wrong."""
    return cut(printable(json.dumps(value, ensure_ascii=False)[:81]), 80)
