"""Applies a schema that anyone may have written, in bounded time and memory, and reads nothing but that schema."""

import functools
import itertools
import math
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

import jsonschema
import referencing
import regex

from .calls import MOST_VIOLATIONS, Path, Undecided, Violation

_MOST_NODES = 20_000
_LONGEST_PATTERN = 2000
_MOST_REPEATS = 20_000
_LONGEST_UNIQUE = 300

Errors = Iterator[jsonschema.ValidationError]
Keyword = Callable[[Any, Any, Any, Any], Any]


class _Work:
    """One application of a schema."""

    def __init__(self, seconds: float) -> None:
        self.deadline = time.thread_time() + seconds
        self.places: dict[int, Path] = {}
        self.fits: dict[tuple[int, int], tuple[bool, Any]] = {}
        self.keys: set[str] = set()

    def time_left(self) -> float:
        if (left := self.deadline - time.thread_time()) <= 0:
            raise TimeoutError
        return left

    def copy(self, node: Any, path: tuple[str | int, ...] = ()) -> Any:
        """Notes where each part is. Leaves out `$schema`, at which jsonschema would drop our keywords for its own."""
        if not isinstance(node, (dict, list)):
            return node
        if len(self.places) > _MOST_NODES:
            raise Undecided("the schema is too large")
        made: Any
        if isinstance(node, list):
            made = [self.copy(child, (*path, at)) for at, child in enumerate(node)]
        else:
            self.keys.update(node)
            kept = (item for item in node.items() if item[0] != "$schema" or not isinstance(item[1], str))
            made = {key: self.copy(child, (*path, key)) for key, child in kept}
        self.places[id(made)] = path
        return made


_work: ContextVar[_Work] = ContextVar("work")


def violations(schema: Any, value: Any, seconds: float = 0.05) -> list[Violation]:
    """Raises Undecided if `seconds` pass before the first is found."""
    token = _work.set(work := _Work(seconds))
    found: list[Violation] = []
    try:
        draft = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        validator = _bounded(draft)(work.copy(schema), registry=referencing.Registry())
        if {"unevaluatedProperties", "patternProperties"} <= work.keys:
            raise Undecided("`unevaluatedProperties` would match patterns with no limit on time")
        for error in itertools.islice(validator.iter_errors(value), MOST_VIOLATIONS):
            found.append(_violation(error, draft, work))
    except TimeoutError:
        if not found:
            raise Undecided("the schema takes too long to apply") from None
    except Undecided:
        raise
    except Exception as error:
        # jsonschema trusts its schema, and raises whatever a broken one makes Python raise.
        raise Undecided(f"the schema is broken ({type(error).__name__})") from None
    finally:
        _work.reset(token)
    return found


def _violation(error: Any, draft: Any, work: _Work) -> Violation:
    keyword, rule, key = error.validator, error.validator_value, None
    # Checking the whole schema would cost many times more than applying it.
    is_plain = keyword not in (
        None,
        "anyOf",
        "oneOf",
        "not",
        "contains",
        "enum",
        "exclusiveMinimum",
        "exclusiveMaximum",
    )
    if is_plain and not draft(draft.META_SCHEMA).is_valid({keyword: rule}):
        raise Undecided(f"the schema is broken (`{keyword}`)")
    if keyword == "required":
        key = next(name for name in rule if name not in error.instance)
    elif keyword == "additionalProperties":
        key = error.message
    place = work.places.get(id(error.schema))
    schema_path = (*place, keyword) if place is not None else tuple(error.absolute_schema_path)
    return Violation(keyword or "false", schema_path, tuple(error.absolute_path), error.instance, error.message, key)


@functools.cache
def _bounded(draft: Any) -> Any:
    def unique_items(validator: Any, wanted: Any, value: Any, schema: Any) -> Any:
        # What cannot be sorted is compared pair by pair.
        if isinstance(value, list) and len(value) > _LONGEST_UNIQUE and set(map(type, value)) not in ({str}, {int}):
            raise TimeoutError
        return draft.VALIDATORS["uniqueItems"](validator, wanted, value, schema)

    ours = {
        "anyOf": _any_of,
        "oneOf": _one_of,
        "multipleOf": _multiple_of,
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "uniqueItems": unique_items,
    }
    keywords = {name: _timed(keyword) for name, keyword in (draft.VALIDATORS | ours).items()}
    return jsonschema.validators.extend(draft, keywords)  # type: ignore[no-untyped-call]


def _timed(keyword: Keyword) -> Keyword:
    def apply(validator: Any, rule: Any, value: Any, schema: Any) -> Any:
        _work.get().time_left()
        return keyword(validator, rule, value, schema)

    return apply


def _fits(validator: Any, branch: Any, value: Any) -> bool:
    """Remembered, or each level of a recursive schema would multiply the work by its number of branches."""
    known, key = _work.get().fits, (id(branch), id(value))
    if key not in known:
        known[key] = next(validator.descend(value, branch), None) is None, value
    return known[key][0]


def _any_of(validator: Any, branches: Any, value: Any, _: Any) -> Errors:
    if not any(_fits(validator, branch, value) for branch in branches):
        yield jsonschema.ValidationError("it meets none of the schemas in `anyOf`")


def _one_of(validator: Any, branches: Any, value: Any, _: Any) -> Errors:
    if (met := sum(_fits(validator, branch, value) for branch in branches)) != 1:
        yield jsonschema.ValidationError(f"it meets {met or 'none'} of the schemas in `oneOf`")


def _multiple_of(validator: Any, step: Any, value: Any, _: Any) -> Errors:
    """In binary, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(repr(value)) % Fraction(repr(step)):
        yield jsonschema.ValidationError(f"{value!r} is not a multiple of {step!r}")


def _pattern(_: Any, pattern: Any, value: Any, __: Any) -> Errors:
    if isinstance(value, str) and not _matches(pattern, value):
        yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Any, value: Any, _: Any) -> Errors:
    if isinstance(value, dict):
        for (pattern, schema), key in itertools.product(patterns.items(), value):
            if _matches(pattern, key):
                yield from validator.descend(value[key], schema, path=key, schema_path=pattern)


def _additional_properties(validator: Any, rule: Any, value: Any, schema: Any) -> Errors:
    declared, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
    for key in value if isinstance(value, dict) else ():
        if key in declared or any(_matches(pattern, key) for pattern in patterns):
            continue
        if rule is False:
            yield jsonschema.ValidationError(key)
            return
        yield from validator.descend(value[key], rule, path=key)


def _matches(pattern: str, text: str) -> bool:
    """The standard library's `re` cannot be stopped."""
    return _compiled(pattern).search(text, timeout=_work.get().time_left()) is not None


@functools.lru_cache(maxsize=64)
def _compiled(pattern: str) -> "regex.Pattern[str]":
    # `regex` writes out the least number of each counted repeat. Only a repeated group can multiply what it holds.
    if len(pattern) > _LONGEST_PATTERN or regex.search(r"\(\?[\w-]*x", pattern):
        raise TimeoutError
    counts = [(group, max(1, int(least))) for group, least in regex.findall(r"([)}?*+]?)(?=\{(\d+))", pattern)]
    written = len(pattern) + sum(least for _, least in counts)
    if written * math.prod(least for group, least in counts if group) > _MOST_REPEATS:
        raise TimeoutError
    return regex.compile(pattern, cache_pattern=False)
