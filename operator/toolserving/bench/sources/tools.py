"""Finds tool definitions in OpenAI's, Anthropic's and MCP's forms, bare or inside requests."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from toolserving.bench.cases.files import Document
from toolserving.bench.errors import InputError
from toolserving.bench.sources.embedded import decoded
from toolserving.bench.sources.inputs import documents
from toolserving.judge.text import one_line

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
# An MCP reply, an event of its stream, a batch line and a result line.
_WRAPPERS = ("result", "data", "body", "request")
_NAME = re.compile(rb"""\bname["']?\s*+:\s*+["']?([^\s"',{}]++)""")


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str | None
    schema: Any
    """None when the tool takes no parameters."""
    file: str
    line: int

    @property
    def origin(self) -> str:
        return f"{self.file}:{self.line}"

    def as_openai(self) -> dict[str, Any]:
        """Without `strict`, which would hide a server that enforces nothing unless asked."""
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": {key: value for key, value in function.items() if value is not None}}


def read_tools(sources: Sequence[str]) -> list[Tool]:
    """Each distinct tool once, with the place where it first stands."""
    tools: dict[str, Tool] = {}
    for source in sources:
        found, file = 0, None
        for document in documents([source]):
            if document.file != file:
                file, names = document.file, _names(document.text)
            try:
                for name, description, schema in _definitions(document.value):
                    found += 1
                    if (key := json.dumps([name, schema])) not in tools:
                        tools[key] = Tool(name, description, schema, document.file, _line(name, document, names))
            except ValueError as error:
                raise InputError(f"{document.origin}: {error}") from None
        if not found:
            raise InputError(f"{source}: holds no tool definitions")
    return list(tools.values())


def _names(text: bytes) -> Iterator[tuple[int, str]]:
    """Every value of a key `name` in JSON or YAML, with its line."""
    line, counted_to = 1, 0
    for found in _NAME.finditer(text):
        line, counted_to = line + text.count(b"\n", counted_to, found.start()), found.start()
        yield line, found[1].decode(errors="replace")


def _line(name: str, document: Document, names: Iterator[tuple[int, str]]) -> int:
    """Parsers keep no places inside a document, so a tool within one is found by its name, after the tool before it."""
    if isinstance(document.value, dict) and not document.value.keys() & {"tools", "functions", *_WRAPPERS}:
        return document.line
    return next((line for line, found in names if found == name and line >= document.line), document.line)


def _definitions(value: Any) -> Iterator[tuple[str, str | None, Any]]:
    match value:
        case {"tools": list(tools)} | {"functions": list(tools)} | list(tools):
            for tool in tools:
                yield from _definitions(tool)
        case {"tools": str(text)} if isinstance(tools := decoded(text), list):
            yield from _definitions(tools)
        case {"messages": _} if value.get("tools") is None:
            return
        case {"function": dict(function)}:
            yield _definition(function)
        case {"type": str(kind)} if kind != "function" and not value.keys() & {*_SCHEMA_KEYS, "properties"}:
            # A provider's own tool, such as web search, which has no schema.
            return
        case dict() if wrapper := next((key for key in _WRAPPERS if isinstance(value.get(key), dict)), None):
            yield from _definitions(value[wrapper])
        case dict() if value.keys() & {"name", *_SCHEMA_KEYS}:
            yield _definition(value)
        case _:
            shown = one_line(json.dumps(value, ensure_ascii=False), 60)
            raise ValueError(f"expected a tool, a list of tools or a request with `tools`, and found {shown}")


def _definition(function: dict[str, Any]) -> tuple[str, str | None, Any]:
    name, description = function.get("name"), function.get("description")
    if not isinstance(name, str) or not name:
        raise ValueError("a tool needs a `name`")
    schema = next((function[key] for key in _SCHEMA_KEYS if function.get(key) is not None), None)
    if not isinstance(schema, dict | None):
        raise ValueError(f"the parameters of {one_line(name, 64)} must be a JSON Schema object")
    # Otherwise a misspelt key would make a tool without parameters, which lints clean.
    for key, held in function.items() if schema is None else ():
        if key == "properties" or (key != "outputSchema" and isinstance(held, dict) and "properties" in held):
            shown = f"{one_line(name, 64)} has a schema under `{one_line(key, 64)}`"
            raise ValueError(f"{shown}; it belongs under one of {', '.join(_SCHEMA_KEYS)}")
    return name, description if isinstance(description, str) else None, schema
