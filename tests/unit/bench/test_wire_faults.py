import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.bench.shapes import (
    FINISH,
    GOOD,
    WANTS_SEARCH,
    as_events,
    call,
    chunk,
    completion,
    event,
    events,
    fragment,
    judged,
    kinds,
    opening,
    read_stream,
)
from toolserving.bench.checks.terms import Terms
from toolserving.bench.checks.verdict import assess
from toolserving.bench.report.model import Run, build_report
from toolserving.bench.report.stored import pack
from toolserving.judge import limits
from toolserving.judge.chat import read_body

MARKUP = f'<tool_call>\n{{"name": "web_search", "arguments": {GOOD}}}\n</tool_call>'
NAMED = {"tool_choice": {"type": "function", "function": {"name": "web_search"}}}

# The reply, what else the case holds, and the faults.
REPLIES = {
    "a second call with no id": (completion(call(), call(id=None)), {}, {"bad_call_id"}),
    "two calls with one id": (completion(call(), call()), {}, {"bad_call_id"}),
    "several calls where one was allowed": (
        completion(call(), call(id="c2")),
        {"parallel_tool_calls": False},
        {"unwanted_call"},
    ),
    "arguments encoded twice": (completion(call(arguments=json.dumps(GOOD))), {}, {"schema_violation"}),
    "a nested object as a string": (completion(call("deploy", '{"options": "{}"}')), {}, {"schema_violation"}),
    "scalars as strings": (completion(call("deploy", '{"force": "true", "n": "3"}')), {}, {"schema_violation"}),
    "empty arguments": (completion(call("ping", "")), {}, {"invalid_json"}),
    "a repeated key": (completion(call(arguments='{"q": "a", "q": "b"}')), {}, {"invalid_json"}),
    "NaN": (completion(call("deploy", '{"n": NaN}')), {}, {"invalid_json"}),
    "half a surrogate pair": (completion(call(arguments='{"q": "\\ud83d"}')), {}, {"invalid_json"}),
    "endless nesting": (completion(call(arguments="[" * 100_000)), {}, {"invalid_json"}),
    "an unknown tool": (completion(call("search_web")), {"expect": WANTS_SEARCH}, {"unknown_tool"}),
    "markup in the content": (completion(content=MARKUP), {"expect": WANTS_SEARCH}, {"leaked_markup"}),
    "the call in the reasoning": (completion(reasoning=MARKUP), {"expect": WANTS_SEARCH}, {"leaked_markup"}),
    "the call in reasoning_content": (completion(reasoning_content=MARKUP), {}, {"leaked_markup"}),
    "a call that finishes with stop": (completion(call(), finish="stop"), {}, {"bad_finish_reason"}),
    "tool_calls and no call": (completion(finish="tool_calls"), {}, {"bad_finish_reason"}),
    "a cut call labelled tool_calls": (
        completion(call(arguments='{"q": "ab'), tokens=8),
        {"max_tokens": 8},
        {"truncated", "invalid_json"},
    ),
    "a call that loops to the limit": (
        completion(call(arguments="{" + " " * 500), finish="length"),
        {},
        {"truncated", "invalid_json"},
    ),
    "prose where a call is wanted": (completion(content="No."), {"expect": WANTS_SEARCH}, {"missed_call"}),
    "prose where a call is required": (completion(content="No."), {"tool_choice": "required"}, {"missed_call"}),
    "a call where none is wanted": (completion(call()), {"expect": {"calls": []}}, {"unwanted_call"}),
    "a call despite none": (completion(call()), {"tool_choice": "none"}, {"unwanted_call"}),
    "another tool than the label's": (completion(call("ping", "{}")), {"expect": WANTS_SEARCH}, {"wrong_tool"}),
    "another tool than the named one": (completion(call("ping", "{}")), NAMED, {"wrong_tool"}),
    "a valid wrong value": (completion(call(arguments='{"q": "x"}')), {"expect": WANTS_SEARCH}, {"wrong_arguments"}),
    "a named choice that finishes with stop": (completion(call(), finish="stop"), NAMED, set()),
    "reasoning that rehearses the call": (completion(call(), reasoning=MARKUP), {}, set()),
    "thoughts in the content that rehearse it": (completion(call(), content=f"<think>{MARKUP}</think>"), {}, set()),
    "a whole call on the last token": (completion(call(), tokens=8), {"max_tokens": 8}, set()),
}

WHOLE = opening(arguments=GOOD)
STREAMS = {
    "a first delta with no type": (events(chunk(WHOLE | {"type": None}), FINISH), {"bad_stream"}),
    "no type, and bad arguments": (
        events(chunk(opening(arguments="{}") | {"type": None}), FINISH),
        {"bad_stream", "schema_violation"},
    ),
    "the name sent again": (
        events(chunk(opening(arguments=GOOD[:4])), chunk(opening(arguments=GOOD[4:])), FINISH),
        {"bad_stream"},
    ),
    "two calls at one index": (events(chunk(WHOLE), chunk(WHOLE | {"id": "c2"}), FINISH), {"bad_stream"}),
    "a call with no index": (events(chunk(call()), FINISH), {"bad_stream"}),
    "one call split in two": (
        events(chunk(opening(arguments=GOOD[:4])), chunk(fragment(GOOD[4:], index=1)), FINISH),
        {"bad_stream", "bad_call_id", "invalid_json", "unknown_tool"},
    ),
    "an error, then DONE": (events(chunk(opening()), {"error": {"message": "x", "code": 500}}), {"request_failed"}),
    "no finish reason": (events(chunk(WHOLE)), {"bad_stream"}),
    "an event that is not JSON": (b"data: {oops\n\n" + events(chunk(WHOLE), FINISH), {"bad_stream"}),
    "a first delta with no arguments": (
        events(chunk(WHOLE | {"function": {"name": "web_search"}}), chunk(fragment(GOOD)), FINISH),
        set(),
    ),
    "several calls in one chunk": (events(chunk(WHOLE, opening("ping", "{}", 1, "c2")), FINISH), set()),
    "interleaved calls": (
        events(chunk(opening(), opening("ping", "", 1, "c2")), chunk(fragment("{}", 1), fragment(GOOD)), FINISH),
        set(),
    ),
    "the last fragment with the finish": (events(chunk(opening()), chunk(fragment(GOOD), finish="tool_calls")), set()),
    "later ids that are null": (events(chunk(opening()), chunk(fragment(GOOD, id=None, type=None)), FINISH), set()),
    "usage with no choices": (events(chunk(WHOLE), FINISH, {"choices": [], "usage": {"prompt_tokens": 1}}), set()),
    "comments and CRLF": ((b": keep-alive\n\n" + events(chunk(WHOLE), FINISH)).replace(b"\n", b"\r\n"), set()),
    "other scripts": (events(chunk(opening(arguments='{"q": "猫头鹰 🦉\u2028"}')), FINISH), set()),
    "an event on two lines": (events(chunk(WHOLE), FINISH).replace(b', "choices"', b',\r\ndata: "choices"'), set()),
    "no DONE and no last blank line": ((event(chunk(WHOLE)) + event(FINISH)).rstrip(), set()),
}


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("name", REPLIES)
def test_a_reply_gets_the_same_faults_streamed_or_not(name, streamed):
    reply, case, faults = REPLIES[name]
    assert kinds(judged(as_events(reply) if streamed else reply, **case)) == faults


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_gets_its_faults_whole_or_a_byte_at_a_time(name):
    data, faults = STREAMS[name]
    assert kinds(judged(data)) == faults
    assert read_stream(*(data[at : at + 1] for at in range(len(data)))) == read_stream(data)


@pytest.mark.parametrize("empty", [{"id": ""}, {"function": {"name": "", "arguments": GOOD}}])
def test_an_empty_name_or_id_in_a_later_delta_is_a_minor_fault(empty):
    outcome = judged(read_stream(events(chunk(opening()), chunk(fragment(GOOD) | empty), FINISH)))
    assert outcome.is_right and [(fault.kind, fault.minor) for fault in outcome.faults] == [("bad_stream", True)]


def test_a_violation_names_its_path():
    [fault] = judged(completion(call("deploy", '{"options": "{}"}'))).faults
    assert fault.detail == 'deploy was given a bad value at /options: "{}" is not of type "object"'


def test_finishing_with_tool_calls_and_no_call_is_invalid_for_schema_accuracy():
    assert judged(completion(finish="tool_calls")).valid is False


def test_arguments_sent_as_an_object_are_not_coerced():
    assert kinds(judged(completion(call(arguments={"q": "owls"})))) == {"invalid_json"}


def test_a_stream_is_cut_at_the_size_limit(monkeypatch):
    monkeypatch.setattr(limits, "REPLY_SIZE", 2000)
    data = events(chunk(opening(arguments="{")), *[chunk(fragment(" "))] * 100, FINISH)
    assert kinds(judged(data)) == {"truncated", "invalid_json"}
    assert read_stream(data[:1999], data[1999:2000], data[2000:]) == read_stream(data)


def test_running_out_of_tokens_is_an_overrun_only_outside_a_call():
    assert judged(completion(reasoning="Hmm. " * 9, finish="length"), expect=WANTS_SEARCH).overran
    assert not judged(completion(content=MARKUP[:40], finish="length")).overran


def test_a_violation_is_excused_only_if_no_grammar_could_have_prevented_any_of_it():
    assert "uniqueItems" in judged(completion(call("tag", '{"tags": [1, 1]}'))).faults[0].unenforced
    assert judged(completion(call("tag", '{"tags": [1, 1], "x": 1}'))).faults[0].unenforced is None


pieces = st.sampled_from([part for data, _ in STREAMS.values() for part in data.splitlines(keepends=True)])


@settings(deadline=None, derandomize=True, database=None)
@given(st.lists(pieces | st.sampled_from([b"\r", b"\n", b"\xff", b"data:"]), max_size=20), st.lists(st.floats(0, 1)))
def test_however_a_stream_is_cut_into_reads_the_reply_is_the_same(parts, shares):
    data = b"".join(parts)
    cuts = [0, *sorted(int(share * len(data)) for share in shares), len(data)]
    assert read_stream(*(data[start:end] for start, end in itertools.pairwise(cuts))) == read_stream(data)


tokens = st.sampled_from(["a", "", "m", '"', "\\", "é", "\n", '", "x": "'])
deltas = st.one_of(
    *(tokens.map(lambda text, key=key: chunk(**{key: text})) for key in ("content", "reasoning", "reasoning_content")),
    tokens.map(lambda text: chunk(fragment(text)) | {"model": "m"}),
    tokens.map(lambda text: chunk(fragment(text, index=1), content=text)),
    st.sampled_from([chunk(opening()), chunk(opening(id="c2")), chunk(finish="stop"), chunk(content=["a"])]),
)


@settings(deadline=None, derandomize=True, database=None, max_examples=300)
@given(st.lists(st.tuples(deltas, st.integers(1, 3)), max_size=8), st.booleans())
def test_skimming_events_that_differ_only_in_their_token_changes_no_reply(runs, ascii_only):
    bodies = [json.dumps(body, ensure_ascii=ascii_only).encode() for body, times in runs for _ in range(times)]
    # With its own amount of white space, no event is like the one before.
    unlike = (b"data:%b%b\n\n" % (b" " * number, body) for number, body in enumerate(bodies))

    assert read_stream(*(b"data:%b\n\n" % body for body in bodies)) == read_stream(*unlike)


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "error", "q"]), inner),
    max_leaves=4,
)


def places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from places(child)


@settings(deadline=None, derandomize=True, database=None, max_examples=200)
@given(st.booleans(), st.lists(st.tuples(st.integers(0, 99), anything, st.booleans()), min_size=1, max_size=3))
def test_no_reply_crashes_the_run(streamed, damage):
    shape = [chunk(opening(), content="a"), chunk(fragment(GOOD)), chunk(finish="tool_calls") | {"usage": {}}]
    shape = shape if streamed else [completion(call(), content="a")]
    for at, value, as_text in damage:
        spots = list(places(shape))
        holder, key = spots[at % len(spots)]
        holder[key] = json.dumps({"q": value}) if as_text else value
    bodies = [json.dumps(part).encode() for part in shape]
    reply = read_stream(*(b"data: %b\n\n" % body for body in bodies)) if streamed else read_body(bodies[0])

    outcome = judged(reply, expect=WANTS_SEARCH)

    assert outcome.correct or outcome.faults
    assert pack(build_report(Run("m", assess([outcome], Terms())), [outcome]))
