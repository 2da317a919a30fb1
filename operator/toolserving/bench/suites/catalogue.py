"""Expands catalogue files into suite lines. docs/builtin-suite.md describes the files."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from toolserving.bench.suites import filler
from toolserving.bench.suites.labels import TAGS, Loose, label
from toolserving.bench.suites.order import SEED, WHOLE_RUN, Span, draw
from toolserving.bench.wire.forms.chat import as_text, tool_call
from toolserving.yaml_bounds import FastLoader

# Room for a reasoning model to think, while every case but the long prompts still fits a context of 16k tokens.
MAX_TOKENS = 8192


class _Loader(FastLoader):
    def construct_loose(self, node: yaml.SequenceNode | yaml.ScalarNode) -> Loose:
        if isinstance(node, yaml.SequenceNode):
            return Loose(node.tag, self.construct_sequence(node, deep=True))
        return Loose(node.tag, self.construct_scalar(node))

    def construct_log(self, node: yaml.MappingNode) -> str:
        arguments: Any = self.construct_mapping(node, deep=True)
        return filler.log(**arguments)

    def construct_module(self, node: yaml.ScalarNode) -> str:
        return filler.module(int(node.value))


for _tag in TAGS:
    _Loader.add_constructor(_tag, _Loader.construct_loose)
_Loader.add_constructor("!log", _Loader.construct_log)
_Loader.add_constructor("!module", _Loader.construct_module)


class Catalogue(NamedTuple):
    lines: list[dict[str, Any]]
    span: Span


def read_catalogues(files: Mapping[str, bytes]) -> list[Catalogue]:
    """The lines of each file. Those of one file share their system prompt and their tools."""
    written = {name: yaml.load(text, _Loader) for name, text in files.items()}
    own = {name: [_tool(*entry) for entry in file.get("tools", {}).items()] for name, file in written.items()}
    tools = {
        name: [tool for owner in [*file.get("borrows", ()), name] for tool in own[owner]]
        for name, file in written.items()
    }
    catalogues = []
    for name, file in written.items():
        lines = []
        for key, case in _variants(file["cases"]):
            case_id = f"{name}/{key}"
            streamed = case.get("stream", draw("stream", case_id) % 3 > 0)
            request = _native(file, streamed) if "api" in file else _chat(file["system"], tools[name], case, streamed)
            lines.append(_line(case_id, request, {"optional": file.get("optional", False)} | case))
        catalogues.append(Catalogue(lines, file.get("span", WHOLE_RUN)))
    return catalogues


def _variants(cases: dict[str, dict[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """A case with `values` stands for two cases a value: one streamed, and one not."""
    numbers = itertools.count(1)
    for key, case in cases.items():
        if "values" not in case:
            yield key, case
        for at, value in enumerate(case.get("values", ())):
            filled = _filled(case | {"values": ()}, value, next(numbers))
            yield f"{key}-{2 * at + 1}", filled | {"stream": True}
            yield f"{key}-{2 * at + 2}", filled | {"stream": False}


def _filled(written: Any, value: Any, number: int) -> Any:
    match written:
        case "$value":
            return value
        case str():
            spellings = {"$value": str(value), "$json": json.dumps(value, ensure_ascii=False), "$n": str(number)}
            return re.sub(r"\$(value|json|n)\b", lambda found: spellings[found[0]], written)
        case Loose(tag, inner):
            return Loose(tag, _filled(inner, value, number))
        case dict():
            return {key: _filled(inner, value, number) for key, inner in written.items()}
        case list():
            return [_filled(inner, value, number) for inner in written]
    return written


def _tool(name: str, written: dict[str, Any]) -> dict[str, Any]:
    keywords = {key: value for key, value in written.items() if key != "description"}
    parameters = {"type": "object", "properties": {}, **keywords, "additionalProperties": False}
    function = {"name": name, "description": written["description"], "parameters": parameters}
    return {"type": "function", "function": function}


def _chat(system: str, tools: list[dict[str, Any]], case: dict[str, Any], streamed: bool) -> dict[str, Any]:
    messages: list[dict[str, Any]] = [{"role": "system", "content": system}]
    for number, turn in enumerate(case.get("history", ())):
        messages += _messages(turn, number)
    if "user" in case:
        messages.append({"role": "user", "content": case["user"]})
    return {
        "messages": case.get("messages", messages),
        "tools": tools,
        "tool_choice": _choice(case.get("choice", "auto")),
        "temperature": 0,
        "seed": SEED,
        "max_tokens": MAX_TOKENS,
        "stream": streamed,
        **({"stream_options": {"include_usage": True}} if streamed else {}),
    }


def _native(file: dict[str, Any], streamed: bool) -> dict[str, Any]:
    limit = "max_output_tokens" if file["api"] == "responses" else "max_tokens"
    return {"api": file["api"], **file["request"], "temperature": 0, limit: MAX_TOKENS, "stream": streamed}


def _line(case_id: str, request: dict[str, Any], case: dict[str, Any]) -> dict[str, Any]:
    line = {"id": case_id, **request, **case.get("request", {}), "expect": _expect(case, case["optional"])}
    if "then" in case:
        line["then"] = [_step(step, case["optional"]) for step in case["then"]]
        line["send_back"] = case.get("send_back", {})
    return {key: value for key, value in line.items() if key not in case.get("without", ())}


def _step(written: dict[str, Any], optional: bool) -> dict[str, Any]:
    results = [written["result"]] if "result" in written else written.get("results", [])
    step = {
        "results": [written["parts"]] if "parts" in written else list(map(as_text, results)),
        "user": written.get("user"),
        "tool_choice": written.get("choice") and _choice(written["choice"]),
        "expect": _expect(written, optional),
    }
    return {key: value for key, value in step.items() if value}


def _choice(choice: str) -> str | dict[str, Any]:
    return choice if choice in ("auto", "required", "none") else {"type": "function", "function": {"name": choice}}


def _expect(written: dict[str, Any], optional: bool) -> dict[str, Any]:
    calls = [label(name, arguments) for call in written.get("calls", ()) for name, arguments in call.items()]
    answer: dict[str, Any] = {key: written[key] for key in ("text", "json") if key in written}
    return {"calls": calls, **answer, **({"optional": True} if optional else {})}


def _messages(turn: dict[str, Any], number: int) -> list[dict[str, Any]]:
    if "call" not in turn:
        return [{"role": role, "content": text} for role, text in turn.items()]
    [(name, arguments)] = turn["call"].items()
    # Mistral's tokenizer refuses any id but nine letters and digits.
    call_id = f"call{number:05}"
    return [
        {"role": "assistant", "content": "", "tool_calls": [tool_call(call_id, name, as_text(arguments))]},
        {"role": "tool", "tool_call_id": call_id, "content": as_text(turn["result"])},
    ]
