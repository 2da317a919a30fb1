import json
from pathlib import Path

import pytest

from tests.unit.bench.shapes import TOOLS, call, completion, line, tool

ASK = {"role": "user", "content": "Find owls."}
SEARCHED = {"role": "assistant", "content": None, "tool_calls": [call()]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "Barn owl"}
ANSWERED = {"role": "assistant", "content": "The barn owl."}
THANKS = {"role": "user", "content": "Thanks."}
REQUEST = {"model": "m", "user": "u-17", "messages": [ASK], "tools": TOOLS, "temperature": 0.2}
REPLY = completion(call())
LITELLM = {"call_type": "acompletion", "messages": [ASK], "model_parameters": {"tools": TOOLS, "temperature": 0.2}}
SPEND_ROW = {"api_key": "a1b2", "messages": {}, "proxy_server_request": REQUEST, "response": REPLY}

FORMS = {
    "a request and its response": {"request": REQUEST, "response": REPLY},
    "bodies as strings": {"request_body": json.dumps(REQUEST), "response_body": json.dumps(REPLY)},
    "a batch line": {"custom_id": "1", "body": REQUEST, "response": {"status_code": 200, "body": REPLY}},
    "a fine-tuning line": REQUEST | {"messages": [ASK, SEARCHED]},
    "LiteLLM's standard payload": LITELLM | {"response": REPLY},
    "a LiteLLM callback's arguments": {"messages": [ASK], "standard_logging_object": LITELLM | {"response": REPLY}},
    "a row of LiteLLM's spend logs": SPEND_ROW,
    "that row with JSON columns as strings": {key: json.dumps(value) for key, value in SPEND_ROW.items()},
    "a page of those rows": {"data": [SPEND_ROW], "total": 1},
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_log_gives_the_same_case(make, form):
    [made], _ = make("from-logs", [FORMS[form]], "--labels", "arguments")

    assert made.pop("id").startswith("log/")
    assert made == {
        "messages": [ASK],
        "tools": TOOLS,
        "temperature": 0.2,
        "max_tokens": 8192,
        "expect": {"calls": [{"name": "web_search", "arguments": {"q": "owls"}}]},
    }


def by_length(lines):
    return sorted(lines, key=lambda made: len(made["messages"]))


def test_each_turn_is_one_case_however_often_the_log_repeats_it(make):
    conversation = [ASK, SEARCHED, RESULT, ANSWERED, THANKS]
    again = json.loads(
        json.dumps(conversation).replace('"c1"', '"other-id"').replace('"content": null', '"content": ""')
    )
    records = [{"messages": messages, "tools": TOOLS} for messages in (conversation[:3], conversation, again)]

    lines, account = make("from-logs", records)

    assert [made["messages"] for made in by_length(lines)] == [conversation[:1], conversation[:3], conversation]
    assert not any("expect" in made for made in lines)
    assert "Read 8 turns, 3 of them distinct." in account


def test_a_forced_choice_stays_on_the_turn_that_it_was_sent_with(make):
    first = {"messages": [ASK], "tools": TOOLS, "tool_choice": "required"}
    last = {"messages": [ASK, SEARCHED, RESULT, ANSWERED, THANKS], "tools": TOOLS, "tool_choice": "none"}

    lines, _ = make("from-logs", [first, last], "--labels", "tools")

    assert [(made.get("tool_choice"), made.get("expect")) for made in by_length(lines)] == [
        ("required", {"calls": [{"name": "web_search"}]}),
        (None, {"calls": []}),
        ("none", None),
    ]


@pytest.mark.parametrize(
    "reply",
    [
        completion(call("search_web")),
        completion(call(arguments='{"q": 1}')),
        completion(call(arguments='{"q": ')),
        completion(content="Let me", finish="length"),
        completion(content="redacted-by-litellm"),
        {"role": "assistant", "content": [{"type": "text", "text": "Let me"}], "stop_reason": "max_tokens"},
        {"status": "incomplete", "output": [{"role": "assistant", "content": "Let me"}]},
        [{"role": "assistant", "parts": [{"type": "text", "content": "Let me"}], "finish_reason": "length"}],
        'data: {"choices": [{"delta": {"content": "Let me"}}]}\n\n',
    ],
)
def test_a_faulty_recorded_reply_never_becomes_a_label(make, reply):
    [made], account = make("from-logs", [{"request": REQUEST, "response": reply}], "--labels", "arguments")

    assert "expect" not in made
    assert "Left out 1: the labels of turns" in account


def test_records_that_make_no_case_are_counted_with_a_place(make):
    redacted = LITELLM | {"messages": [{"role": "user", "content": "redacted-by-litellm"}]}
    invalid = REQUEST | {"tools": [{"description": "It has no name."}]}

    lines, account = make("from-logs", [REQUEST, {"input": "embed me"}, 7, {"messages": [ASK]}, redacted, invalid])

    assert len(lines) == 1
    assert "Left out 2: records that hold no chat request (first: input.json:2)" in account
    assert "Left out 1: requests that offer no tools (first: input.json:4)" in account
    assert "Left out 1: requests that LiteLLM redacted or cut short (first: input.json:5)" in account
    assert "Left out 1: requests that are not valid cases (first: input.json:6: tools[0] must be" in account


def test_a_sample_is_fixed_by_its_seed_and_covers_the_rarest_tool(make, toolserving):
    records = [{"request": line(f"Find {number}"), "response": REPLY} for number in range(200)]
    records.append({"request": line("Ping"), "response": completion(call("ping", "{}"))})
    records.append(line("Rare", tools=[tool("rare")]))

    def prompts(*options, records=records):
        return {made["messages"][0]["content"] for made in make("from-logs", records, "--sample", 8, *options)[0]}

    assert len(prompts()) == 8
    assert prompts() == prompts(records=records[::-1]) != prompts("--seed", 1)
    assert prompts() & prompts("--seed", 1) >= {"Ping", "Rare"}
    refusal = toolserving("suite", "from-logs", "input.json", "--sample", 2)
    assert (refusal.exit_code, refusal.stdout) == (2, "")
    assert "give 3 or more" in refusal.stderr


def test_a_failed_run_leaves_the_output_alone_and_an_input_is_never_overwritten(toolserving):
    Path("empty.jsonl").write_text('{"input": "embed me"}\n')
    before = Path("suite.jsonl").read_bytes()

    nothing = toolserving("suite", "from-logs", "empty.jsonl", "-o", "suite.jsonl")
    onto_itself = toolserving("suite", "from-logs", "suite.jsonl", "-o", "./suite.jsonl")
    bad_pattern = toolserving("suite", "from-logs", "suite.jsonl", "--mask", "(")
    no_folder = toolserving("suite", "from-logs", "suite.jsonl", "-o", "missing/out.jsonl")

    assert [result.exit_code for result in (nothing, onto_itself, bad_pattern, no_folder)] == [2, 2, 2, 2]
    assert "is among the inputs" in onto_itself.stderr
    assert "missing/out.jsonl: No such file" in no_folder.stderr
    assert Path("suite.jsonl").read_bytes() == before


def test_a_log_of_an_unknown_shape_is_told_what_is_wanted(toolserving):
    Path("odd.jsonl").write_text('{"prompt": "Find owls.", "completion": "Barn owl"}\n')

    result = toolserving("suite", "from-logs", "odd.jsonl")

    assert result.exit_code == 2
    assert '{"messages": […], "tools": […]}' in result.stderr
    assert "(first: odd.jsonl:1)" in result.stderr


def test_a_setting_is_read_as_a_server_would_read_it_or_is_left_out(make):
    [made], account = make("from-logs", [line(temperature="n/a", top_p="0.5", max_tokens=-1, stop="END")])

    assert {key: made.get(key) for key in ("temperature", "top_p", "max_tokens", "stop")} == {
        "temperature": None,
        "top_p": 0.5,
        "max_tokens": 8192,
        "stop": "END",
    }
    assert "Left out 1: values of `temperature` that a server would refuse (first: input.json:1)" in account


def test_calls_without_ids_get_them_and_each_result_finds_its_call(make, toolserving):
    calls = [{"function": {"name": "ping", "arguments": None}}, {"name": "web_search", "arguments": {"q": "öwls"}}]
    messages = [
        {"role": "User", "content": "Find owls.", "tool_calls": None, "name": None},
        {"role": "assistant", "content": None, "tool_calls": calls},
        {"role": "tool", "name": "web_search", "content": {"found": 1}},
        {"role": "tool", "content": "pong"},
    ]

    lines, _ = make("from-logs", [{"messages": messages, "tools": TOOLS}])

    assert by_length(lines)[-1]["messages"] == [
        ASK,
        SEARCHED | {"tool_calls": [call("ping", "{}", "call00001"), call(arguments='{"q": "öwls"}', id="call00002")]},
        {"role": "tool", "name": "web_search", "content": '{"found": 1}', "tool_call_id": "call00002"},
        {"role": "tool", "content": "pong", "tool_call_id": "call00001"},
    ]
    assert toolserving("suite", "check", "made.jsonl").exit_code == 0


@pytest.mark.parametrize(
    "messages",
    [
        [ASK, RESULT],
        [ASK, 7],
        [ASK, {"role": "assistant", "tool_calls": [7]}],
        [{"role": "user", "parts": [7]}],
        [{"role": "user", "content": [{"type": "tool_result"}]}],
        [{"role": "user", "content": [{"type": "file", "file": {"file_id": "f1"}}]}],
        [{"from": 7, "value": 7}],
    ],
)
def test_a_conversation_that_cannot_be_sent_is_left_out_with_its_line(make, messages):
    lines, account = make("from-logs", [REQUEST, {"messages": messages, "tools": TOOLS}])

    assert len(lines) == 1
    assert "(first: input.json:2" in account


def test_a_request_too_long_for_a_line_of_a_suite_is_left_out(toolserving):
    huge = REQUEST | {"messages": [{"role": "user", "content": "x" * (33 << 20)}]}
    Path("log.json").write_text(json.dumps([huge, REQUEST]))

    result = toolserving("suite", "from-logs", "log.json", "-o", "made.jsonl")

    assert "Left out 1: requests over the 32 MiB" in result.stderr
    assert json.loads(Path("made.jsonl").read_text())["messages"] == [ASK]
