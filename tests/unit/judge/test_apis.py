"""The same reply gets the same judgement on every API, and each API's own ways to go wrong are seen."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.bench.shapes import GOOD, TOOLS, as_events, call, chunk, completion, event, fragment, opening
from tests.unit.bench.test_wire_faults import anything, places
from toolserving.bench.wire import forms
from toolserving.judge.apis import APIS
from toolserving.judge.judgement import judge
from toolserving.judge.schemas import violations

NAMED = {"tool_choice": {"type": "function", "function": {"name": "web_search"}}}


def response(calls=(), text="", thought="", cut=False):
    output = [{"type": "reasoning", "content": [{"type": "reasoning_text", "text": thought}]}] * bool(thought)
    output += [{"type": "message", "content": [{"type": "output_text", "text": text}]}] * bool(text)
    output += [{"type": "function_call", "call_id": id, "name": name, "arguments": given} for id, name, given in calls]
    usage = {"input_tokens": 100, "output_tokens": 10, "input_tokens_details": {"cached_tokens": 64}}
    return {"status": "incomplete" if cut else "completed", "output": output, "usage": usage, "error": None}


def response_events(whole):
    events = []
    for index, item in enumerate(whole["output"]):
        kind = {"reasoning": "reasoning_text", "message": "output_text"}.get(item["type"], "function_call_arguments")
        text = item["arguments"] if "arguments" in item else item["content"][0]["text"]
        events += [
            {"type": "response.output_item.added", "output_index": index, "item": item | {"arguments": ""}},
            *(
                {"type": f"response.{kind}.delta", "output_index": index, "delta": part}
                for part in (text[:3], text[3:])
            ),
            {"type": "response.output_item.done", "output_index": index, "item": dict(item)},
        ]
    return [*events, {"type": "response.completed", "response": whole}]


def message(calls=(), text="", thought="", cut=False):
    content = [{"type": "thinking", "thinking": thought, "signature": "s"}] * bool(thought)
    content += [{"type": "text", "text": text}] * bool(text)
    content += [{"type": "tool_use", "id": id, "name": name, "input": json.loads(given)} for id, name, given in calls]
    usage = {"input_tokens": 30, "output_tokens": 10, "cache_read_input_tokens": 64, "cache_creation_input_tokens": 6}
    return {
        "content": content,
        "stop_reason": "max_tokens" if cut else "tool_use" if calls else "end_turn",
        "usage": usage,
    }


def message_events(whole):
    events = [{"type": "message_start", "message": {"usage": whole["usage"] | {"output_tokens": 0}}}, {"type": "ping"}]
    for index, block in enumerate(whole["content"]):
        if block["type"] == "tool_use":
            start, kind, field, text = block | {"input": {}}, "input_json", "partial_json", json.dumps(block["input"])
        else:
            start, kind, field, text = block | {block["type"]: ""}, block["type"], block["type"], block[block["type"]]
        deltas = [{"type": f"{kind}_delta", field: part} for part in (text[:3], text[3:])]
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": index},
        ]
    end = {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": {"output_tokens": 10}}
    return [*events, end, {"type": "message_stop"}]


def chat(calls=(), text="", thought="", cut=False):
    made = (call(name, given, id) for id, name, given in calls)
    whole = completion(*made, content=text, reasoning=thought, finish="length" if cut else None)
    whole["usage"]["prompt_tokens_details"] = {"cached_tokens": 64}
    return whole


WHOLE = {"chat": chat, "responses": response, "messages": message}
EVENTS = {"responses": response_events, "messages": message_events}


def framed(events):
    return [
        f"event: {one.get('type')}\n".encode(errors="replace") + b"data: %b\n\n" % json.dumps(one).encode()
        for one in events
    ]


def streamed(api, blocks):
    stream = APIS[api].stream()
    for block in blocks:
        stream.feed(block)
    return stream.reply()


def read(api, whole, stream):
    if not stream:
        return APIS[api].read_body(json.dumps(whole).encode())
    return streamed(api, [as_events(whole)] if api == "chat" else framed(EVENTS[api](whole)))


def kinds(api, reply, prompt="Find owls.", reasoning_apart=False, **more):
    body = forms.from_chat(api, {"messages": [{"role": "user", "content": prompt}], "tools": TOOLS, **more})
    found = judge(
        APIS[api].read_request(body), reply, lambda *given: violations(*given, 2), reasoning_apart=reasoning_apart
    )
    return {fault.kind for fault in found.faults}


SEARCH = ("c1", "web_search", GOOD)
# The reply, what else the request holds, and the faults.
REPLIES = {
    "a call": ({"calls": [SEARCH], "text": "Looking.", "thought": "Hm."}, {}, set()),
    "a named call": ({"calls": [SEARCH]}, NAMED, set()),
    "text": ({"text": "No owls."}, {}, set()),
    "nothing": ({}, {}, {"empty_reply"}),
    "white space after thoughts": ({"text": "\n\n", "thought": "Hm."}, {}, {"empty_reply"}),
    "nothing before a stop string": ({}, {"stop": ["\n"]}, set()),
    "a bad value": ({"calls": [("c1", "web_search", '{"q": 1}')]}, {}, {"schema_violation"}),
    "an unknown tool": ({"calls": [("c1", "lookup", "{}")]}, {}, {"unknown_tool"}),
    "one id twice": ({"calls": [SEARCH, SEARCH]}, {}, {"bad_call_id"}),
    "two calls for one": ({"calls": [SEARCH, ("c2", "ping", "{}")]}, {"parallel_tool_calls": False}, {"unwanted_call"}),
    "no call though required": ({"text": "No."}, {"tool_choice": "required"}, {"missed_call"}),
    "a call despite none": ({"calls": [SEARCH]}, {"tool_choice": "none"}, {"unwanted_call"}),
    "another than the named": ({"calls": [("c1", "ping", "{}")]}, NAMED, {"wrong_tool"}),
    "out of tokens": ({"text": "Owls are", "cut": True}, {}, {"truncated"}),
    "markup": ({"text": '<|tool_call>call:web_search{q:<|"|>owls<|"|>}<tool_call|>'}, {}, {"leaked_markup"}),
    "thoughts with a parser": ({"text": "<think>Hm.</think>No."}, {"reasoning_apart": True}, {"leaked_reasoning"}),
    "thoughts half kept apart": ({"text": "yes.</think>No.", "thought": "Hm, "}, {}, {"leaked_reasoning"}),
    "thoughts with no parser": ({"text": "<think>Hm.</think>No."}, {}, set()),
    "a tag that is quoted": ({"text": "</think> ends it."}, {"reasoning_apart": True, "prompt": "</think>?"}, set()),
}


@pytest.mark.parametrize("name", REPLIES)
def test_a_reply_reads_alike_on_every_api_streamed_or_not(name):
    said, more, faults = REPLIES[name]
    for api in APIS:
        for stream in (False, True):
            reply = read(api, WHOLE[api](**said), stream)
            calls = [(call.id, call.name, call.arguments) for call in reply.calls]
            assert (reply.content, reply.reasoning) == (said.get("text", ""), said.get("thought", ""))
            assert (calls, reply.usage.prompt, reply.usage.cached) == (said.get("calls", []), 100, 64)
            assert kinds(api, reply, **more) == faults, (api, stream)


def changed(events, at, **fields):
    events[at] = events[at] | fields
    return events


def without(events, at):
    return events[:at] + events[at:][1:]


def of_responses():
    return response_events(response([SEARCH]))


def of_messages():
    return message_events(message([SEARCH]))


STREAMS = {
    "a second id at the end": (changed(of_responses(), -1, response=response([("c2", *SEARCH[1:])])), {"bad_call_id"}),
    "other spacing at the end": (
        changed(of_responses(), -1, response=response([(*SEARCH[:2], '{"q":"owls"}')])),
        set(),
    ),
    "no call at the end": (changed(of_responses(), -1, response=response()), {"bad_stream"}),
    "a lost delta": (without(of_responses(), 1), {"bad_stream"}),
    "no deltas": (without(without(of_responses(), 1), 1), set()),
    "a call that is never added": (without(of_responses(), 0), {"bad_stream"}),
    "a call that is never done": (without(of_responses(), -2), {"bad_stream"}),
    "no last event": (without(of_responses(), -1), {"bad_stream"}),
    "half a call, called complete": (
        response_events(response([("c1", "web_search", '{"q": "ow')], cut=True)),
        {"truncated", "invalid_json"},
    ),
    "a failed response": (
        [{"type": "response.failed", "response": {"error": {"message": "x"}}}],
        {"request_failed"},
    ),
    "an error event": ([of_responses()[0], {"type": "error", "message": "x"}], {"request_failed"}),
}
MESSAGE_STREAMS = {
    "no start": (without(of_messages(), 0), {"bad_stream"}),
    "no stop": (without(of_messages(), -1), {"bad_stream"}),
    "a block that is never stopped": (without(of_messages(), -3), {"bad_stream"}),
    "a delta for another block": (changed(of_messages(), 3, index=1), {"bad_stream", "invalid_json"}),
    "text in a call": (
        changed(of_messages(), 3, delta={"type": "text_delta", "text": "a"}),
        {"bad_stream", "invalid_json"},
    ),
    "a call with no deltas": (without(without(message_events(message([("c1", "ping", "{}")])), 3), 3), set()),
    "half a call": (
        changed(without(of_messages(), 4), -2, delta={"stop_reason": "max_tokens"}),
        {"truncated", "invalid_json"},
    ),
    "an error event": ([of_messages()[0], {"type": "error", "error": {"message": "x"}}], {"request_failed"}),
}


@pytest.mark.parametrize(
    ("api", "name"), [*(("responses", name) for name in STREAMS), *(("messages", name) for name in MESSAGE_STREAMS)]
)
def test_a_stream_gets_its_faults_whole_or_a_byte_at_a_time(api, name):
    events, faults = (STREAMS if api == "responses" else MESSAGE_STREAMS)[name]
    data = b"".join(framed(events))
    assert kinds(api, streamed(api, framed(events))) == faults
    assert streamed(api, [data[at : at + 1] for at in range(len(data))]) == streamed(api, [data])


def test_a_named_call_that_ends_the_turn_is_a_fault_of_messages():
    reply = read("messages", message([SEARCH]) | {"stop_reason": "end_turn"}, False)
    assert kinds("messages", reply, **NAMED) == {"bad_finish_reason"}


@pytest.mark.parametrize(
    ("item", "faults"),
    [
        ({"type": "function_call", "namespace": "web", "name": "search", "arguments": GOOD}, []),
        ({"type": "function_call", "namespace": "web", "name": "search", "arguments": "{}"}, ["schema_violation"]),
        ({"type": "function_call", "name": "search", "arguments": GOOD}, ["unknown_tool"]),
        ({"type": "custom_tool_call", "name": "apply_patch", "input": "*** Begin Patch"}, []),
    ],
)
def test_tools_in_a_namespace_and_tools_of_free_text(item, faults):
    search = {"type": "function", "name": "search", "parameters": {"required": ["q"]}}
    tools = [{"type": "namespace", "name": "web", "tools": [search]}, {"type": "custom", "name": "apply_patch"}]
    reply = read("responses", response() | {"output": [item | {"call_id": "c"}]}, False)

    found = judge(APIS["responses"].read_request({"tools": tools}), reply, lambda *given: violations(*given, 2))

    assert [fault.kind for fault in found.faults] == faults


@pytest.mark.parametrize(
    ("pieces", "silence", "faults"), [(1, 40, ["stalled_stream"]), (1, 2, []), (100, 40, [])], ids=str
)
def test_a_stream_stalls_when_it_is_silent_and_then_gives_a_whole_argument(pieces, silence, faults):
    stream = APIS["chat"].stream()
    stream.feed(event(chunk(opening())), 1)
    stream.feed(b": keep-alive\n\n", silence / 2)
    stream.feed(
        event(chunk(fragment("a" * (1000 // pieces)))) * pieces + event(chunk(finish="tool_calls")), 1 + silence
    )

    reply = stream.reply()

    assert ([fault.kind for fault in reply.faults], reply.silence_ms) == (faults, silence * 1000)


@settings(deadline=None, derandomize=True, database=None, max_examples=300)
@given(
    st.sampled_from(list(EVENTS)),
    st.booleans(),
    st.lists(st.tuples(st.integers(0, 299), anything), min_size=1, max_size=4),
)
def test_no_request_or_reply_crashes_the_judge(api, stream, damage):
    whole = WHOLE[api]([SEARCH], "a", "b")
    body = forms.from_chat(api, {"messages": [{"role": "user", "content": "a"}], "tools": TOOLS[:1], **NAMED})
    body, *parts = json.loads(json.dumps([body, *(EVENTS[api](whole) if stream else [whole])]))
    for at, value in damage:
        spots = [spot for part in (body, *parts) for spot in places(part)]
        holder, key = spots[at % len(spots)]
        holder[key] = json.loads(json.dumps(value))
    reply = streamed(api, framed(parts)) if stream else read(api, parts[0], False)

    found = judge(APIS[api].read_request(body), reply, violations)

    assert found.faults or reply.finish_reason
