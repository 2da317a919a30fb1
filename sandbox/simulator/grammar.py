"""What vLLM's tool grammar lets a model write, release by release, with the harm that it can do."""

import re
from typing import Any

from sandbox.simulator.instances import instance
from sandbox.simulator.options import Options
from sandbox.simulator.wire import Json, Query
from toolserving.bench.cases.schemas import validator

Grammar = dict[str, Json | None]
"""The tools that may be called, each with its schema if that is enforced. Empty, it lets anything through."""

ESCAPED = re.compile(r'["\\\x00-\x1f]')


def grammar_for(query: Query, options: Options) -> Grammar:
    # vLLM leaves tools in a namespace out of its grammar.
    functions = {name: function for name, function in query.functions.items() if not function.get("namespace")}
    opted_in = options.since("0.24") and any(function.get("strict") for function in functions.values())
    level = options.strict_level if options.since("0.31") else "auto"
    if not options.grammars or not (query.forces_call or opted_in or level != "auto"):
        return {}

    def pinned(strict: bool | None) -> bool:
        return (level == "parameter" or strict is True) if options.since("0.31") else strict is not False

    return {name: each.get("parameters") if pinned(each.get("strict")) else None for name, each in functions.items()}


def hold(grammar: Grammar, name: str, arguments: Json) -> tuple[str, Json]:
    """The call that comes out when the model tries to write this one."""
    if grammar and name not in grammar:
        name = next(iter(grammar))
    if (schema := grammar.get(name)) is None:
        return name, arguments
    written = _as_written(arguments, schema)
    return name, written if validator(schema).is_valid(written) else instance(schema)


def _as_written(arguments: Json, schema: Json) -> Json:
    """Keys come in the schema's order only, so one that the model has passed over is lost."""
    properties = schema.get("properties") or {}
    order, written, reached = list(properties), {}, 0
    for key, value in arguments.items():
        if key not in properties:
            written[key] = value
        elif order.index(key) >= reached:
            written[key], reached = _without_escapes(value, properties[key]), order.index(key)
    return written


def _without_escapes(value: Any, schema: Any) -> Any:
    """A length limit shuts out every character that JSON must escape, and the string ends at the first quote."""
    if not (isinstance(value, str) and isinstance(schema, dict)) or schema.keys() & {"pattern", "format", "enum"}:
        return value
    return ESCAPED.sub(" ", value.partition('"')[0]) if schema.keys() & {"minLength", "maxLength"} else value
