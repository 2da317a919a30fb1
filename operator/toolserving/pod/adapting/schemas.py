"""Rewrites of one tool's parameters. Each gives a new schema, and depends on nothing but the old one."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import msgspec

Schema = dict[str, Any]

#: How many times its own size a schema may gain by having its references written out. The model reads all of it.
MOST_GROWTH = 8
#: vLLM refuses JSON that is nested 64 deep, and each subschema takes up to two levels.
MOST_DEPTH = 30
#: A string of at most this many characters is a name or a label. Models overrun such limits.
LONGEST_LABEL = 64

_DEFINITIONS = ("$defs", "definitions")
_HOLD_NAMED = frozenset({"properties", "patternProperties", "dependentSchemas", *_DEFINITIONS})
_HOLD_UNNAMED = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "anyOf", "oneOf", "allOf", "not"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames", "if", "then", "else"}
)
_ANNOTATIONS = frozenset({"title", "description", "default", "examples", "deprecated"})
_LENGTHS = ("minLength", "maxLength")


class _CannotInline(Exception):
    pass


def inline_refs(root: Schema) -> Schema:
    """Writes out each `$ref`. A schema that is recursive, would explode, or points outside itself keeps them."""
    room, found = MOST_GROWTH * len(msgspec.json.encode(root)), False

    def written_out(schema: Schema, depth: int) -> Schema:
        nonlocal room, found
        # A recursive schema ends here too, as it runs out of depth or of room.
        if depth > MOST_DEPTH or room < 0 or "$dynamicRef" in schema or (depth and "$id" in schema):
            raise _CannotInline
        own = {key: value for key, value in schema.items() if key not in ("$ref", *_DEFINITIONS)}
        own = _with_subschemas(own, lambda subschema: written_out(subschema, depth + 1))
        if "$ref" not in schema:
            return own
        target, found = _resolve(root, schema["$ref"]), True
        room -= len(msgspec.json.encode(target))
        target = written_out(target, depth + 1)
        # What stands beside a reference describes this use of it. Where both constrain, the grammar obeys the target.
        return target | {key: value for key, value in own.items() if key in _ANNOTATIONS or key not in target}

    try:
        inlined = written_out(root, 0)
    except _CannotInline:
        return _with_typed_refs(root)
    return inlined if found else root


def _with_typed_refs(root: Schema) -> Schema:
    """Repeats the `type` of what a `$ref` points to beside it, which is all that most parsers need to know.

    llguidance refuses a keyword beside a `$ref` that is part of a cycle. So the definitions, which those parsers
    never read, stay as they are; and so does all of a schema with a `$ref` to anywhere else.
    """
    if re.search(rb'"\$ref":"(?!#/(\$defs|definitions)/)', msgspec.json.encode(root)):
        return root
    known: dict[str, list[str]] = {}

    def types_of(schema: Any) -> list[str]:
        """Empty if it may be anything, as far as we can tell."""
        if not isinstance(schema, dict):
            return []
        if "type" in schema:
            return schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        if isinstance(reference := schema.get("$ref"), str):
            if reference not in known:
                known[reference] = []  # ends a cycle
                with suppress(_CannotInline):
                    known[reference] = types_of(_resolve(root, reference))
            return known[reference]
        branches = [types_of(branch) for branch in schema.get("anyOf") or schema.get("oneOf") or ()]
        return list(dict.fromkeys(name for branch in branches for name in branch)) if all(branches) else []

    def typed(schema: Schema) -> Schema:
        # Below an `$id`, a reference means something else.
        if schema is not root and "$id" in schema:
            return schema
        types = types_of(schema) if "$ref" in schema and "type" not in schema else []
        return _with_subschemas(schema, typed) | ({"type": types if types[1:] else types[0]} if types else {})

    return typed(root) | {key: root[key] for key in _DEFINITIONS if key in root}


def free_text(schema: Schema) -> Schema:
    """Moves a string's length limits into its description, since the grammar allows no escape in a limited string."""
    schema = _with_subschemas(schema, free_text)
    if not is_free_text(schema):
        return schema
    shortest, longest = (schema.get(key) for key in _LENGTHS)
    limits = [f"at least {shortest}"] * bool(shortest and shortest > 1) + [f"at most {longest}"] * (longest is not None)
    said = f"Length: {' and '.join(limits)} characters." if limits else "Not empty." * bool(shortest)
    freed = {key: value for key, value in schema.items() if key not in _LENGTHS}
    return freed | {"description": f"{schema.get('description') or ''} {said}".strip()} if said else freed


def is_free_text(schema: Schema) -> bool:
    """Of a string with a length limit. One with a fixed length, a short one, a pattern or a list of values is not."""
    shortest, longest = (schema.get(key) for key in _LENGTHS)
    is_label = longest is not None and longest <= LONGEST_LABEL
    return not (shortest == longest or is_label or schema.keys() & {"pattern", "enum", "const"})


def required_first(schema: Schema) -> Schema:
    """The grammar takes keys in the schema's order only, and a model tends to write the required ones first."""
    schema = _with_subschemas(schema, required_first)
    properties, required = schema.get("properties"), schema.get("required")
    if not (isinstance(properties, dict) and isinstance(required, list)):
        return schema
    first = set(required)
    return schema | {"properties": dict(sorted(properties.items(), key=lambda item: item[0] not in first))}


def _with_subschemas(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """Goes by keyword, so that a property named `$ref`, or a default that looks like a schema, stays as it is."""

    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return [changed(item) for item in value]
        return change(value) if isinstance(value, dict) else value

    def under(keyword: str, value: Any) -> Any:
        if keyword in _HOLD_NAMED and isinstance(value, dict):
            return {name: changed(item) for name, item in value.items()}
        return changed(value) if keyword in _HOLD_UNNAMED else value

    return {keyword: under(keyword, value) for keyword, value in schema.items()}


def _resolve(root: Schema, reference: object) -> Schema:
    if not isinstance(reference, str) or not reference.startswith("#/"):
        raise _CannotInline
    node: Any = root
    try:
        for step in unquote(reference).split("/")[1:]:
            node = node[int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        raise _CannotInline from None
    if not isinstance(node, dict):
        raise _CannotInline
    return node
