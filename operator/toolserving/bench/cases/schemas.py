"""JSON Schema validation that reads nothing but the schema in hand."""

import contextlib
import functools
import itertools
from typing import Any, NoReturn

import jsonschema_rs
import msgspec

from toolserving.judge.calls import MOST_VIOLATIONS, Undecided, Violation, pointer
from toolserving.judge.text import one_line

__all__ = ["BadSchema", "known_violations", "pointer", "validator", "violations"]

_SLOW_PATTERN = "a pattern takes too long to apply"
_OLDER_FORMS = {
    ("items", list): "draft-07",
    ("exclusiveMinimum", bool): "draft-04",
    ("exclusiveMaximum", bool): "draft-04",
}


class BadSchema(ValueError):
    pass


def validator(schema: Any) -> jsonschema_rs.Validator:
    return _compile(msgspec.json.encode(schema))


@functools.lru_cache(maxsize=512)
def _compile(schema: bytes) -> jsonschema_rs.Validator:
    try:
        # `format` is an annotation, as it is for K2VV and for most clients.
        return jsonschema_rs.validator_for(msgspec.json.decode(schema), retriever=_refuse, validate_formats=False)
    except jsonschema_rs.ValidationError as error:
        where = f"at {pointer(error.instance_path)}: " if error.instance_path else ""
        older = _OLDER_FORMS.get((str(error.instance_path[-1]), type(error.instance))) if error.instance_path else None
        hint = f'; for that older form, add "$schema": "http://json-schema.org/{older}/schema#"' if older else ""
        raise BadSchema(where + one_line(error.message, 300) + hint) from None
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise BadSchema(one_line(str(error), 300)) from None


def _refuse(uri: str) -> NoReturn:
    raise LookupError("a $ref may only point inside its own schema")


def violations(schema: Any, value: Any) -> list[Violation]:
    """The judge's `Validator`, many times faster than the one that it brings."""
    text = msgspec.json.encode(schema)
    compiled = _compile(text)
    if compiled.is_valid(value):
        return []
    if b'"$ref"' in text or b'Ref"' in text:
        return _explained_within_bounds(schema, value, has_patterns=b'"pattern' in text)
    errors = [
        error for error in itertools.islice(compiled.iter_errors(value), MOST_VIOLATIONS) if not _is_given_up(error)
    ]
    if not errors:
        raise Undecided(_SLOW_PATTERN)
    return [_violation(error) for error in errors]


def known_violations(schema: Any, value: Any) -> list[Violation]:
    """None are known if the schema cannot be applied in time."""
    try:
        return violations(schema, value)
    except Undecided:
        return []


def _explained_within_bounds(schema: Any, value: Any, *, has_patterns: bool) -> list[Violation]:
    """`iter_errors` explains every branch at every level, which takes gigabytes if the schema is recursive."""
    from toolserving.judge import schemas

    with contextlib.suppress(Undecided):
        if found := schemas.violations(schema, value, seconds=2):
            return found
    if has_patterns:
        raise Undecided(_SLOW_PATTERN)
    return [Violation("", (), (), value, "it does not meet the schema")]


def _is_given_up(error: jsonschema_rs.ValidationError) -> bool:
    return error.kind.name == "pattern" and "error" in error.kind.as_dict()


def _violation(error: jsonschema_rs.ValidationError) -> Violation:
    facts: dict[str, Any] = error.kind.as_dict()
    keys = {"required": [facts.get("property")], "additionalProperties": facts.get("unexpected")}
    key = (keys.get(error.kind.name) or [None])[0]
    return Violation(error.kind.name, error.schema_path, error.instance_path, error.instance, error.message, key)
