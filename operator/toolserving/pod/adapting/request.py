"""A request's body, with its tools adapted. The same body always gives the same result, so prefix caching holds."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import msgspec

from ...judge.apis import Api
from . import namespaces, schemas
from .namespaces import Json, Names

#: Adapting takes the server's event loop, so tools of more bytes than this, about a million tokens, go as they are.
MOST_TOOLS_SIZE = 4 << 20

_OF_SCHEMAS = {
    "inlineRefs": schemas.inline_refs,
    "freeText": schemas.free_text,
    "requiredFirst": schemas.required_first,
}
# Most requests need nothing, which can be seen without decoding them.
_SIGNS = {"inlineRefs": b'"$ref"', "freeText": b'Length"', "flattenNamespaces": b'"namespace"'}
_ITEMS_WITH_TOOLS = ("additional_tools", "tool_search_output")


@dataclass(frozen=True)
class Adapted:
    body: bytes
    names: Names
    """The tools that vLLM knows by another name than the client."""
    sent: dict[str, msgspec.Raw]
    """The client's own `tools` and `tool_choice`, which a reply of the Responses API repeats."""


def applies(api: Api, adaptations: Collection[str]) -> bool:
    return any(name != "flattenNamespaces" or api == "responses" for name in adaptations)


def adapt(api: Api, body: bytes, adaptations: Collection[str]) -> Adapted | None:
    """None if there is nothing to change. A body that is not of the API's form may raise anything."""
    if not any(_SIGNS.get(name, b'"tools"') in body for name in adaptations):
        return None
    fields = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
    if len(fields.get("tools", b"")) > MOST_TOOLS_SIZE:
        return None
    # Every other field keeps its bytes.
    read = ("tools", "tool_choice", "input", "background") if api == "responses" else ("tools",)
    request = {key: msgspec.json.decode(fields[key]) for key in read if key in fields}
    before = msgspec.json.encode(request)

    lists = _lists_of_tools(request)
    # A reply that is made in the background is fetched by another request, which could not give the names back.
    flattens = api == "responses" and "flattenNamespaces" in adaptations and not request.get("background")
    names = namespaces.flatten(request, lists) if flattens else {}
    for tools in lists:
        for function in _functions(api, tools):
            _adapt_function(function, "input_schema" if api == "messages" else "parameters", adaptations)

    if msgspec.json.encode(request) == before:
        return None
    sent = {key: fields[key] for key in ("tools", "tool_choice") if request.get(key)}
    return Adapted(msgspec.json.encode(fields | request), names, sent)


def _adapt_function(function: Json, key: str, adaptations: Collection[str]) -> None:
    for name, rewrite in _OF_SCHEMAS.items():
        if name in adaptations and isinstance(function.get(key), dict):
            function[key] = rewrite(function[key])
    if "markStrict" in adaptations:
        function["strict"] = True


def _lists_of_tools(request: Json) -> list[list[Json]]:
    items: Any = request.get("input")
    holders = [item for item in items if item.get("type") in _ITEMS_WITH_TOOLS] if isinstance(items, list) else []
    return [holder["tools"] for holder in (request, *holders) if holder.get("tools")]


def _functions(api: Api, tools: list[Json]) -> list[Json]:
    """The parts that hold a function's name and schema. A server's own tools, such as web search, have none."""
    if api == "chat":
        return [tool["function"] for tool in tools if "function" in tool]
    if api == "messages":
        return [tool for tool in tools if "input_schema" in tool]
    members = (member for tool in tools for member in (tool["tools"] if tool.get("type") == "namespace" else [tool]))
    return [member for member in members if member.get("type") == "function"]
