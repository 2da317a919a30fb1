"""A logged request of any API, in chat form.

The parts of one record need not agree. LiteLLM logs the messages as the client sent them, and the tools as it passed
them on.
"""

from collections.abc import Iterator
from typing import Any

from toolserving.bench.cases.slips import SETTINGS
from toolserving.bench.sources.embedded import decoded
from toolserving.bench.sources.logs.messages import are_responses_items, as_chat, has_blocks
from toolserving.bench.sources.made import Line
from toolserving.bench.wire import forms
from toolserving.bench.wire.forms.chat import picked
from toolserving.judge.apis import Api
from toolserving.judge.request import objects
from toolserving.judge.responses import full_name, offered

_LITELLM_CALLS: dict[Any, Api] = {"responses": "responses", "aresponses": "responses", "anthropic_messages": "messages"}
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")
_NOT_IN_CHAT = ("namespace", "custom")
_CHATS_NAMES = {"max_output_tokens": "max_tokens", "stop_sequences": "stop"}
# Claude Code opens its system prompt with a block that differs in every request. vLLM drops it too.
_BILLING_HEADER = "x-anthropic-billing-header"


def in_chat_form(logged: Line) -> Line:
    """It names its `api` unless that is chat. All else is dropped, since it may name a user, a key or a route."""
    items = [item for item in logged["messages"] if not _is_definition(item)]
    tools = decoded(logged.get("tools") or logged.get("functions"))
    tools = tools or [item["content"] for item in logged["messages"] if _is_definition(item)]
    if not isinstance(tools, list):
        raise ValueError("`tools` must be a list")
    tools = list(map(decoded, tools))
    request: Line = {"messages": as_chat([*_system(logged, items), *items]), "tools": list(_functions(tools))}
    request |= _settings(logged, tools)
    if (api := _api(logged, items, tools)) != "chat":
        request["api"] = api
    if api == "responses":
        request |= picked(logged, "previous_response_id")
        if any(tool.get("type") in _NOT_IN_CHAT for tool in tools):
            request["own_form"] = {"tools": [own for tool in tools for own in _own_tools(tool)]}
    return request


def as_logged(line: Line) -> Line:
    """A suite line in chat form, put back into the form of the API that it names."""
    if "api" not in line:
        return line
    body: Line = forms.from_chat(line["api"], line) | line.get("own_form", {})
    if "own_form" in line:
        body["input"] = list(_own_items(body["input"], body["tools"]))
    return picked(line, "id", "api") | body | picked(line, "expect", "then")


def _own_tools(tool: Line) -> list[Line]:
    if tool.get("type") in _NOT_IN_CHAT:
        return [tool] if tool["name"] else []
    return [{"type": "function"} | found["function"] for found in _functions([tool])]


def _own_items(items: list[Line], tools: list[Line]) -> Iterator[Line]:
    """Chat has no namespaces, and no tools that take free text. Codex uses both."""
    names = {
        full_name(tool["name"], member.get("name")): {"namespace": tool["name"], "name": member.get("name")}
        for tool in tools
        for member in objects(tool.get("tools"))
    }
    free_text = {tool["name"] for tool in offered(tools) if tool["type"] == "custom"}
    free_calls = {item["call_id"] for item in items if item.get("name") in free_text}
    for item in items:
        own = item | names.get(item.get("name", ""), {})
        if item.get("call_id") in free_calls:
            own["type"] = item["type"].replace("function", "custom_tool")
            own = {"input" if key == "arguments" else key: value for key, value in own.items()}
        yield own


def _api(logged: Line, items: list[Any], tools: list[Line]) -> Api:
    if api := _LITELLM_CALLS.get(logged.get("call_type")) or logged.get("api"):
        return api if api in ("responses", "messages") else "chat"
    if any("parts" in item or "from" in item for item in objects(items)):
        return "chat"
    if are_responses_items(items):
        return "responses"
    if "input" in logged and any("type" in tool and "name" in tool and "input_schema" not in tool for tool in tools):
        return "responses"
    uses_blocks = any(has_blocks(item, "tool_use", "tool_result") for item in objects(items))
    return "messages" if uses_blocks or any("input_schema" in tool for tool in tools) else "chat"


def _is_definition(item: Any) -> bool:
    """Langfuse's handler for LangChain logs each tool as a further message."""
    match item:
        case {"role": "tool", "content": {"function": {"name": _}} | {"name": _, "input_schema": _}}:
            return "tool_call_id" not in item
    return False


def _system(logged: Line, items: list[Any]) -> list[Line]:
    given = logged.get("system") or logged.get("instructions") or logged.get("system_instructions")
    if isinstance(given, list):
        given = [picked(block, "type", "text") for block in given if not block["text"].startswith(_BILLING_HEADER)]
    message = {"role": "system", "content": given}
    return [message] if given and message not in items[:1] else []


def _functions(tools: list[Any]) -> Iterator[Line]:
    """A provider's own tools, such as its web search, are left out. No other server has them."""
    for tool in tools:
        match tool:
            case {"function": function}:
                found = [decoded(function)]
            case {"type": "namespace"}:
                found = offered([tool])
            case {"type": str(kind)} if kind not in ("function", "custom"):
                found = []
            case _:
                found = [tool]
        for function in found:
            schema = next((decoded(function[key]) for key in _SCHEMA_KEYS if function.get(key)), None)
            given = picked(function, "name", "description", "parameters", "strict")
            given |= {"parameters": schema} if schema else {}
            yield {"type": "function", "function": {key: given[key] for key in given if given[key] is not None}}


def _settings(logged: Line, tools: list[Line]) -> Line:
    given = {_CHATS_NAMES.get(key, key): value for key, value in logged.items() if value is not None}
    # Langfuse's word for a limit that was not set.
    settings = {key: value for key, value in given.items() if key in SETTINGS and value not in ("Infinity", "inf")}
    for key in settings.keys() & {"tool_choice", "response_format", "chat_template_kwargs"}:
        settings[key] = decoded(settings[key])
    if isinstance(stop := decoded(settings.get("stop")), list):
        settings["stop"] = stop
    own = {key: value for key in ("text", "output_config") if isinstance(value := decoded(given.get(key)), dict)}
    match settings.get("tool_choice"):
        case {"type": "auto" | "any" | "tool" | "none"}:
            own["tool_choice"] = settings.pop("tool_choice")
        case dict(choice) if "function" not in choice:
            del settings["tool_choice"]
            named = forms.to_chat("responses", {"input": [], "tools": tools, "tool_choice": choice})
            settings |= picked(named, "tool_choice")
    match decoded(given.get("reasoning")):
        case {"effort": str(effort)}:
            settings["reasoning_effort"] = effort
    own = forms.to_chat("messages", {"messages": []} | own) | forms.to_chat("responses", {"input": []} | own)
    return settings | picked(own, "tool_choice", "parallel_tool_calls", "response_format")
