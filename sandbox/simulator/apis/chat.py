"""/v1/chat/completions"""

import time
from collections.abc import Iterator
from typing import Annotated, Literal

import msgspec

from sandbox.simulator.wire import Completion, Json, Query, Refusal, Usage, check_shape, invalid, new_id


class _Function(msgspec.Struct):
    name: str
    parameters: Json | None = None


class _Tool(msgspec.Struct):
    function: _Function


class _Called(msgspec.Struct):
    name: str
    arguments: str


class _Call(msgspec.Struct):
    id: str
    function: _Called


class _Message(msgspec.Struct):
    role: str
    content: str | list[str | Json] | None = None
    tool_calls: list[_Call] | None = None


class _Request(msgspec.Struct):
    """The fields that the simulator reads."""

    messages: Annotated[list[_Message], msgspec.Meta(min_length=1)]
    tools: list[_Tool] | None = None
    tool_choice: Literal["auto", "required", "none"] | _Tool | None = None
    max_tokens: Annotated[int, msgspec.Meta(ge=1)] | None = None
    max_completion_tokens: Annotated[int, msgspec.Meta(ge=1)] | None = None
    stream_options: Json | None = None
    response_format: Json | None = None


def read(body: Json) -> Json:
    check_shape(body, _Request)
    tools, choice = body.get("tools"), body.get("tool_choice")
    if tools == []:
        advice = "Either provide at least one tool or omit the field entirely."
        raise invalid(f"`tools` must not be an empty array. {advice}", "tools")
    if not tools and choice not in (None, "none"):
        raise invalid("When using `tool_choice`, `tools` must be set.", "tool_choice")
    if isinstance(choice, dict) and all(tool["function"]["name"] != choice["function"]["name"] for tool in tools or ()):
        raise invalid("The tool specified in `tool_choice` does not match any of the specified `tools`", "tool_choice")
    return body | {"messages": [{"reasoning": each.get("reasoning_content")} | each for each in body["messages"]]}


def refusal(refused: Refusal) -> Json:
    return {"error": refused.error}


def whole(query: Query, completion: Completion) -> Json:
    reply, usage = completion.reply, completion.usage
    message: Json = {"role": "assistant", "content": reply.text}
    message |= dict.fromkeys(("refusal", "annotations", "audio", "function_call"))
    if reply.calls:
        message["content"] = reply.text if query.forces_call else reply.text or None
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in reply.calls
        ]
    message["reasoning"] = reply.thoughts or None
    choice = {"index": 0, "message": message, "logprobs": None, **_ending(completion), "routed_experts": None}
    counts: Json = dict.fromkeys(("prompt_tokens_details", "completion_tokens_details")) | _usage(usage)
    if usage.reports_cache:
        counts["prompt_tokens_details"]["multimodal_tokens"] = None
    return {
        **_head("chat.completion", completion),
        "choices": [choice],
        "service_tier": None,
        "system_fingerprint": completion.fingerprint,
        "usage": counts,
        **dict.fromkeys(("prompt_logprobs", "prompt_token_ids", "prompt_text")),
        **dict.fromkeys(("kv_transfer_params", "ec_transfer_params", "metrics")),
    }


def events(query: Query, completion: Completion) -> Iterator[list[Json | None]]:
    head, fingerprint = _head("chat.completion.chunk", completion), {"system_fingerprint": completion.fingerprint}

    def chunk(delta: Json, **choice: object) -> Json:
        return head | {"choices": [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": None, **choice}]}

    yield []
    waiting: list[Json | None] = [
        chunk({"role": "assistant", "content": ""}) | {"prompt_token_ids": None, "prompt_text": None}
    ]
    # A reply that is cut has no end-of-text token, so its last fragment comes in the finishing chunk.
    *leading, last = completion.tokens if len(completion.tokens) == query.max_tokens else [*completion.tokens, {}]
    for delta in leading:
        yield [*waiting, chunk(delta, token_ids=None)] if delta else waiting
        waiting = []
    finishing = chunk(last, **_ending(completion))
    if (query.body.get("stream_options") or {}).get("include_usage"):
        yield [*waiting, finishing, head | {"choices": [], "usage": _usage(completion.usage)} | fingerprint, None]
    else:
        yield [*waiting, finishing | fingerprint, None]


def _head(kind: str, completion: Completion) -> Json:
    return {"id": new_id("chatcmpl-"), "object": kind, "created": int(time.time()), "model": completion.model}


def _ending(completion: Completion) -> Json:
    return {"finish_reason": completion.finish_reason, "stop_reason": None, "token_ids": None}


def _usage(usage: Usage) -> Json:
    total = usage.prompt + usage.completion
    counts: Json = {"prompt_tokens": usage.prompt, "total_tokens": total, "completion_tokens": usage.completion}
    if usage.reports_cache:
        counts["prompt_tokens_details"] = {"cached_tokens": usage.cached, "created_cache_tokens": usage.stored}
    if usage.reasoning is not None:
        counts["completion_tokens_details"] = {"reasoning_tokens": usage.reasoning}
    return counts
