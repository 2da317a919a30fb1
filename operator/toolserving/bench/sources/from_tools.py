"""A suite for a tool list: cases that dictate a valid call, and probes that dictate an invalid one."""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any

from toolserving.bench.cases.case import parse_case
from toolserving.bench.cases.probes import argument_probes
from toolserving.bench.cases.schemas import known_violations, validator
from toolserving.bench.errors import InputError
from toolserving.bench.lint import lint_schema, unenforced
from toolserving.bench.lint.examples import Examples, Mode
from toolserving.bench.sources.made import Line, Made
from toolserving.bench.sources.tools import Tool
from toolserving.bench.suites.catalogue import MAX_TOKENS
from toolserving.bench.suites.order import SEED, run_order
from toolserving.judge.grammar.reading import Node

# Two broken probes fail a server however many are sent, so there are no more than it takes to reach every tool.
ENOUGH_PROBES = 16
_ATTEMPTS = 50
_SYSTEM = "Make the call that the user asks for at once, with exactly the arguments given."


def from_tools(tools: Sequence[Tool]) -> Made:
    made, usable = Made(), []
    places: dict[str, str] = {}
    for tool in tools:
        if tool.name in places:
            raise InputError(f"{tool.origin}: a different tool at {places[tool.name]} is also named {tool.name}")
        places[tool.name] = tool.origin
        if any(finding.kind == "uncompilable" for finding in lint_schema(tool.schema or {})):
            # One such tool would make vLLM refuse every request that offers it.
            made.omit("tools that vLLM cannot compile; see `toolserving lint`", f"{tool.name} at {tool.origin}")
        else:
            parse_case({"messages": [{"role": "user"}], "tools": [tool.as_openai()]}, tool.origin)
            usable.append(tool)

    offered = [tool.as_openai() for tool in usable]
    cases, probes = [], []
    for tool in usable:
        least, full = _valid(tool, "least"), _valid(tool, "full")
        if least is None:
            made.omit("the cases of tools for which no valid arguments were found", f"{tool.name} at {tool.origin}")
        else:
            cases.append(list(_cases(tool, offered, least, full or least)))
        probes.append(list(_probes(tool, least or {}, full or {})))
        if not probes[-1]:
            made.omit("the probes of tools with no rule that the grammar enforces", f"{tool.name} at {tool.origin}")
    in_turn = [probe for rank in itertools.zip_longest(*probes) for probe in rank if probe]
    made.lines = in_turn[: max(ENOUGH_PROBES, sum(map(bool, probes)))] + run_order(cases)
    return made


def _valid(tool: Tool, mode: Mode) -> dict[str, Any] | None:
    """Arguments that the schema accepts, in text that needs no escapes, since a grammar may forbid those."""
    schema, examples = tool.schema or {}, Examples()
    modes: list[Mode] = [mode] * _ATTEMPTS + ["wild"] * _ATTEMPTS
    for arguments in (examples.make(Node(schema, schema), each) for each in modes):
        arguments = arguments if isinstance(arguments, dict) else {}
        if validator(schema).is_valid(arguments) and "\\" not in _json(arguments):
            return dict(arguments)
    return None


def _cases(tool: Tool, offered: list[Any], least: dict[str, Any], full: dict[str, Any]) -> Iterator[Line]:
    named = {"type": "function", "function": {"name": tool.name}}
    ways = [("least", least, "auto", False), ("full", full, "auto", True)]
    for way, arguments, choice, stream in [*ways, ("required", least, "required", True), ("named", full, named, False)]:
        yield {
            "id": f"{tool.name}/{way}",
            "messages": [{"role": "system", "content": _SYSTEM}, _request(tool, arguments)],
            "tools": offered,
            "tool_choice": choice,
            "temperature": 0,
            "seed": SEED,
            "max_tokens": MAX_TOKENS,
            "stream": stream,
            "expect": {"calls": [{"name": tool.name, "arguments": arguments}]},
        }


def _probes(tool: Tool, least: dict[str, Any], full: dict[str, Any]) -> Iterator[Line]:
    """One for each rule that a working grammar would stop the model from breaking."""
    schema, like, broken = tool.schema or {}, argument_probes()[0].body, set()
    for arguments in _spoiled(least, full):
        errors = known_violations(schema, arguments)
        if errors and not any(unenforced(schema, error.schema_path) for error in errors):
            rule = "/".join(map(str, errors[0].schema_path))
            if rule not in broken:
                broken.add(rule)
                yield {
                    "id": f"probe/{tool.name}/{rule}",
                    **like,
                    "messages": [*like["messages"][:-1], _request(tool, arguments)],
                    "tools": [tool.as_openai()],
                    "max_tokens": MAX_TOKENS,
                    "expect": {"probe": True},
                }


def _spoiled(valid: dict[str, Any], full: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Only mistakes that a parser cannot mend, as it would a number given for a string."""
    for name, value in full.items():
        yield valid | {name: "something else"}
        if type(value) in (int, float):
            yield from (valid | {name: far} for far in (987654321, -987654321))
    yield valid | {"extra_note": "urgent"}
    for name in valid:
        yield {f"the_{key}" if key == name else key: value for key, value in valid.items()}


def _request(tool: Tool, arguments: dict[str, Any]) -> dict[str, str]:
    return {"role": "user", "content": f"Call {tool.name} with the arguments {_json(arguments)}."}


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
