"""Finds the request and the recorded reply in one record of a log."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from toolserving.bench.sources.embedded import decoded
from toolserving.bench.sources.logs.messages import as_chat
from toolserving.bench.sources.logs.requests import in_chat_form
from toolserving.bench.sources.logs.spans import flattened
from toolserving.bench.sources.logs.spool import Exchange
from toolserving.bench.sources.made import Line, Unusable
from toolserving.bench.wire.forms.chat import picked
from toolserving.judge.apis import APIS, Api
from toolserving.judge.request import objects

NO_REQUEST = "records that hold no chat request"
WANTED = (
    'A record must hold a request, such as {"messages": […], "tools": […]}, alone or as {"request": …, "response": …}. '
    "Requests of the Responses and Messages APIs are read too, as are LiteLLM's logs, Langfuse's observations, "
    "ShareGPT's `conversations`, and OpenTelemetry spans with gen_ai.input.messages and gen_ai.tool.definitions."
)

# The lists in a page of LiteLLM's or Langfuse's API, in a trace of Langfuse's, and in OTLP.
_LISTS = ("data", "observations", "resourceSpans", "scopeSpans", "spans", "resourceLogs", "scopeLogs", "logRecords")
# Where logs keep the request: LiteLLM's callbacks and spend table, proxies, result files, batch files and Langfuse.
_REQUEST_KEYS = ("standard_logging_object", "proxy_server_request", "request", "request_body", "body", "input")
_RESPONSE_KEYS = ("response", "response_body", "output")
_SETTINGS_KEYS = ("model_parameters", "modelParameters")
_SPOILED = {
    "requests that LiteLLM redacted or cut short": ("redacted-by-litellm", "litellm_truncated", "truncated by litellm"),
    "requests whose images Langfuse keeps elsewhere": ("@@@langfuseMedia:",),
}
_ENDS = ("finish_reason", "stop_reason", "status")
_WHOLE = (None, "", "stop", "end_turn", "stop_sequence", "completed")
_CALLED = ("tool_calls", "tool_call", "function_call", "tool_use")
# What reading a value of an unexpected shape raises.
_MISSHAPEN = (LookupError, TypeError, AttributeError)


def records(document: Any) -> Iterator[Any]:
    """One document may hold many."""
    lists = [document.get(key) for key in _LISTS] if isinstance(document, dict) else [document]
    inner = next((held for held in lists if isinstance(held, list)), None)
    if inner is None or (isinstance(document, dict) and "messages" in document):
        yield document
    else:
        for item in inner:
            yield from records(item)


def exchange(record: Any) -> Exchange:
    """The request in chat form, and the message that answered it if that was logged whole.

    Raises Unusable, or ValueError if the request is not a valid one.
    """
    logged, response = _unwrap(record)
    if logged is None:
        raise Unusable(NO_REQUEST)
    # A response of the Responses API repeats these, and some logs have them nowhere else.
    if isinstance(response, dict) and response.get("object") == "response" and not logged.get("tools"):
        logged |= picked(response, "tools", "instructions", "previous_response_id") | {"api": "responses"}
    if spoiled := _spoiled([logged["messages"], logged.get("tools"), logged.get("system"), logged.get("instructions")]):
        raise Unusable(spoiled)
    try:
        request = in_chat_form(logged)
    except _MISSHAPEN:
        raise ValueError("a message or a tool is in no form that is read") from None
    if not request["tools"]:
        raise Unusable("requests that offer no tools")
    with contextlib.suppress(ValueError, Unusable, *_MISSHAPEN):
        if (reply := _reply(response, request.get("api", "chat"))) and not _spoiled(reply):
            return request, reply | (picked(response, "id") if isinstance(response, dict) else {})
    return request, None


def _spoiled(value: Any) -> str | None:
    text = json.dumps(value)
    return next((reason for reason, marks in _SPOILED.items() if any(mark in text for mark in marks)), None)


def _unwrap(record: Any) -> tuple[Line | None, Any]:
    """The request, with its conversation under `messages` whatever the API, and the response."""
    if not isinstance(record := decoded(record), dict):
        return None, None
    record = flattened(record)
    response = next((decoded(record[key]) for key in _RESPONSE_KEYS if record.get(key)), None)
    if isinstance(response, str) and response == record.get("output"):
        response = {"role": "assistant", "content": response}
    # LiteLLM's standard payload and Langfuse keep the settings apart from the messages.
    apart = next((found for key in _SETTINGS_KEYS if isinstance(found := decoded(record.get(key)), dict)), {})
    for key in _REQUEST_KEYS:
        request, inner_response = _unwrap(record.get(key))
        if request:
            return apart | picked(record, "call_type", "tools") | request, inner_response or response
    for key in ("messages", "conversations", "input"):
        said = decoded(record.get(key))
        if isinstance(said, list) and said and isinstance(decoded(said[0]), dict):
            return record | apart | {"messages": said}, response
    # The Responses API takes a first message as text alone.
    if isinstance(text := record.get("input"), str) and (record | apart).get("tools"):
        return record | apart | {"messages": [{"role": "user", "content": text}]}, response
    return None, None


def _reply(response: Any, api: Api) -> Line | None:
    parts = objects(response if isinstance(response, list) else [response])
    if any(part.get(key) not in _WHOLE + _CALLED for part in parts if "body" not in part for key in _ENDS):
        return None
    match response:
        case {"body": inner} | {"choices": [inner, *_]} | {"message": dict(inner)} | {"output": list(inner)}:
            return _reply(decoded(inner), api)
        case {"role": _} | {"type": "function_call" | "custom_tool_call"}:
            [message] = as_chat([response])
        case list(items):
            [message] = as_chat(items)
        case str(events) if events.lstrip().startswith(("data:", "event:")):
            (stream := APIS[api].stream()).feed(events.encode())
            reply = stream.reply()
            return _reply(reply.response, api) if all(fault.minor for fault in reply.faults) else None
        case _:
            return None
    return message if message["role"] == "assistant" else None
