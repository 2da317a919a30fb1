"""One conversation, as each API and each maker of logs writes it down."""

import json

import pytest

from sandbox.vllm.environment import MODEL
from tests.unit.bench.shapes import GOOD, STRING, WANTS_SEARCH, as_events, call, completion, saved, tool
from tests.unit.simulator.conftest import start_engine  # noqa: F401

SEARCH = tool("web_search", ["q"], q=STRING)
BARE = SEARCH["function"]
FLAT = {"type": "function", **BARE}
ANTHROPICS = {"name": "web_search", "input_schema": BARE["parameters"]}
OWLS = {"q": "owls"}

SYSTEM = {"role": "system", "content": "Be brief."}
ASK = {"role": "user", "content": "Find owls."}
SEARCHED = {"role": "assistant", "content": None, "tool_calls": [call()]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "Barn owl"}
CHAT = [SYSTEM, ASK, SEARCHED, RESULT]
ANSWER = completion(content="The barn owl.")
ANSWERED = {"role": "assistant", "content": "The barn owl."}

CALL_ITEM = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "web_search", "arguments": GOOD}
RESULT_ITEM = {"type": "function_call_output", "call_id": "c1", "output": "Barn owl"}
ITEMS = [ASK, CALL_ITEM, RESULT_ITEM]
OUTPUT = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "The barn owl."}]}]
RESPONSES = {"instructions": "Be brief.", "input": ITEMS, "tools": [FLAT, {"type": "web_search_preview"}]}
RESPONSE = {"id": "resp_2", "object": "response", "status": "completed", "output": OUTPUT}

TURNS = [
    ASK,
    {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "web_search", "input": OWLS}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "Barn owl"}]},
]
MESSAGES = {"system": "Be brief.", "messages": TURNS, "tools": [ANTHROPICS, {"type": "bash_20250124", "name": "bash"}]}
MESSAGE = {
    "type": "message",
    "role": "assistant",
    "content": [{"type": "text", "text": "Hi"}],
    "stop_reason": "end_turn",
}

PARTS = [
    {"role": "user", "parts": [{"type": "text", "content": "Find owls."}]},
    {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "web_search", "arguments": OWLS}]},
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "Barn owl"}]},
]
SAID = [{"role": "assistant", "parts": [{"type": "text", "content": "The barn owl."}], "finish_reason": "stop"}]
ATTRIBUTES = {
    "gen_ai.operation.name": "chat",
    "gen_ai.system_instructions": json.dumps([{"type": "text", "content": "Be brief."}]),
    "gen_ai.input.messages": json.dumps(PARTS),
    "gen_ai.output.messages": json.dumps(SAID),
    "gen_ai.tool.definitions": json.dumps([FLAT]),
}
LANGCHAIN_CALLS = [{"name": "web_search", "args": OWLS, "id": "c1", "type": "tool_call"}]
SHARED = [
    ("human", "Find owls."),
    ("function_call", json.dumps({"name": "web_search", "arguments": OWLS, "id": "c1"})),
    ("observation", "Barn owl"),
    ("gpt", "The barn owl."),
]


def otlp(value):
    match value:
        case dict():
            return {"kvlistValue": {"values": [{"key": key, "value": otlp(item)} for key, item in value.items()]}}
        case list():
            return {"arrayValue": {"values": list(map(otlp, value))}}
    return {"boolValue" if isinstance(value, bool) else "stringValue": value}


def exported(attributes, kind="Spans", records="spans"):
    record = {"attributes": otlp(attributes)["kvlistValue"]["values"]}
    return {f"resource{kind}": [{f"scope{kind}": [{records: [record]}]}]}


def observation(given, output, **more):
    return {
        "type": "GENERATION",
        "input": given,
        "output": output,
        "modelParameters": {"max_tokens": "Infinity"},
    } | more


def litellm(call_type, messages, **parameters):
    return {"call_type": call_type, "messages": messages, "model_parameters": parameters, "response": ANSWER}


FORMS = {
    "chat": {
        "tools as a string": {"messages": [*CHAT, ANSWERED], "tools": json.dumps([SEARCH])},
        "each tool as a string": {"messages": json.dumps([*CHAT, ANSWERED]), "tools": [json.dumps(BARE)]},
        "a streamed reply": {
            "request": {"messages": CHAT, "functions": [BARE]},
            "response": as_events(ANSWER).decode(),
        },
        "ShareGPT": {
            "system": "Be brief.",
            "conversations": [{"from": role, "value": text} for role, text in SHARED],
            "tools": json.dumps([BARE]),
        },
        "a page of Langfuse's": {"data": [observation({"messages": CHAT, "tools": [SEARCH]}, ANSWERED)]},
        "a row of Langfuse's export": observation(json.dumps({"messages": CHAT, "tools": [SEARCH]}), "The barn owl."),
        "LangChain in Langfuse": observation(
            [SYSTEM, ASK, SEARCHED | {"tool_calls": LANGCHAIN_CALLS}, RESULT, {"role": "tool", "content": SEARCH}],
            ANSWERED,
        ),
        "a span in Langfuse": {"observations": [observation(PARTS, SAID, metadata={"attributes": ATTRIBUTES})]},
        "a span from the console": {"name": "chat m", "attributes": ATTRIBUTES},
        "a reply in two messages": {
            "attributes": ATTRIBUTES | {"gen_ai.input.messages": [PARTS[0], PARTS[1] | {"parts": []}, *PARTS[1:]]}
        },
        "a span in OTLP": exported(ATTRIBUTES),
        "an event in OTLP": exported(
            ATTRIBUTES | {"gen_ai.input.messages": PARTS, "gen_ai.tool.definitions": [FLAT]}, "Logs", "logRecords"
        ),
        "OpenInference": exported(
            {"input.value": json.dumps({"messages": CHAT, "tools": [SEARCH]}), "output.value": json.dumps(ANSWER)}
        ),
    },
    "responses": {
        "a request and its response": {"request": RESPONSES, "response": RESPONSE},
        "LiteLLM's spend logs": {"messages": "{}", "proxy_server_request": json.dumps(RESPONSES), "response": RESPONSE},
        "LiteLLM, bridging": litellm("aresponses", ITEMS, instructions="Be brief.", tools=[SEARCH]),
        "Langfuse": observation({"input": [SYSTEM, *ITEMS], "tools": [FLAT]}, OUTPUT),
        "tools in the response alone": observation(ITEMS, RESPONSE | {"tools": [FLAT], "instructions": "Be brief."}),
    },
    "messages": {
        "a request and its response": {"request": MESSAGES, "response": MESSAGE},
        "LiteLLM's spend logs": {"messages": "{}", "proxy_server_request": json.dumps(MESSAGES), "response": ANSWER},
        "LiteLLM": litellm("anthropic_messages", [SYSTEM, *TURNS], tools=[ANTHROPICS]),
        "LiteLLM, bridging": litellm("anthropic_messages", [SYSTEM, *TURNS], tools=[SEARCH]),
    },
}
EVERY_FORM = [(api, form) for api in FORMS for form in FORMS[api]]


def without_ids(lines):
    return sorted(({key: made[key] for key in made if key != "id"} for made in lines), key=lambda made: len(str(made)))


@pytest.mark.parametrize(("api", "form"), EVERY_FORM)
def test_each_form_gives_the_same_conversation_on_its_own_api(make, api, form):
    lines, account = make("from-logs", [FORMS[api][form]], "--labels", "arguments", "--as-chat")
    kept, _ = make("from-logs", [FORMS[api][form]])

    shared = {"tools": [SEARCH], "max_tokens": 8192}
    assert without_ids(lines) == [
        shared | {"messages": CHAT[:2], "expect": WANTS_SEARCH},
        shared | {"messages": CHAT, "expect": {"calls": []}},
    ]
    assert "Left out" not in account
    assert [made.get("api", "chat") for made in kept] == [api, api]


def test_settings_carry_over_from_each_api(make):
    span = ATTRIBUTES | {"gen_ai.request.temperature": 0.5, "gen_ai.request.stop_sequences": ["END"]}
    records = [
        {"attributes": span},
        RESPONSES | {"max_output_tokens": 70, "tool_choice": {"type": "function", "name": "web_search"}, "user": "u"},
        MESSAGES | {"max_tokens": 90, "tool_choice": {"type": "any", "disable_parallel_tool_use": True}},
    ]

    last = {made.get("api"): made for made in without_ids(make("from-logs", records)[0])}

    assert (last[None]["temperature"], last[None]["stop"]) == (0.5, ["END"])
    assert last["responses"].items() >= {"max_output_tokens": 70, "tool_choice": records[1]["tool_choice"]}.items()
    assert last["messages"].items() >= {"max_tokens": 90, "tool_choice": records[2]["tool_choice"]}.items()
    assert "user" not in last["responses"]


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [
        ({"gen_ai.operation.name": "invoke_agent"}, "spans of something other than a call to a model"),
        ({"gen_ai.tool.definitions": [{"type": "function", "name": "web_search"}]}, "spans that name their tools"),
    ],
)
def test_a_span_that_would_make_a_wrong_case_is_left_out(make, attributes, reason):
    lines, account = make("from-logs", [{"messages": [ASK], "tools": [SEARCH]}, exported(ATTRIBUTES | attributes)])

    assert len(lines) == 1
    assert f"Left out 1: {reason}" in account


def test_codex_keeps_its_namespaces_and_free_text_tools_and_loses_what_only_openai_can_read(make):
    tools = [{"type": "namespace", "name": "web", "tools": [FLAT]}, {"type": "custom", "name": "patch"}]
    calls = [
        {"type": "function_call", "call_id": "c1", "namespace": "web", "name": "web_search", "arguments": GOOD},
        {"type": "custom_tool_call", "call_id": "c2", "name": "patch", "input": "*** Begin"},
        RESULT_ITEM,
        {"type": "custom_tool_call_output", "call_id": "c2", "output": "Done"},
    ]
    sealed = {"type": "reasoning", "summary": [], "encrypted_content": "gAAAA"}

    lines, _ = make("from-logs", [{"input": [ASK, sealed, *calls], "tools": tools}])

    assert without_ids(lines)[-1]["tools"] == tools
    assert without_ids(lines)[-1]["input"][1:] == calls


def test_a_request_that_names_the_response_before_it_gets_its_history_in_any_order(make):
    shared = {"instructions": "Be brief.", "tools": [FLAT]}
    first = {
        "request": shared | {"input": "Find owls."},
        "response": RESPONSE | {"id": "resp_1", "output": [CALL_ITEM]},
    }
    second = {"request": shared | {"input": [RESULT_ITEM], "previous_response_id": "resp_1"}, "response": RESPONSE}
    stray = shared | {"input": [RESULT_ITEM], "previous_response_id": "resp_0"}

    lines, account = make("from-logs", [second, stray, first], "--as-chat")

    assert [made["messages"] for made in without_ids(lines)] == [CHAT[:2], CHAT]
    assert "Left out 1: requests whose `previous_response_id` is not in the log (first: input.json:2)" in account


def test_claude_codes_moving_cache_mark_and_billing_header_do_not_part_a_conversation(make):
    def request(number, turns):
        system = [{"type": "text", "text": f"x-anthropic-billing-header: cch={number}"}]
        return MESSAGES | {"system": system, "messages": turns}

    marked = {
        "role": "user",
        "content": [{"type": "text", "text": "Find owls.", "cache_control": {"type": "ephemeral"}}],
    }

    [episode], _ = make("from-logs", [request(1, [marked]), request(2, TURNS)], "--episodes")

    assert episode["then"] == [{"results": ["Barn owl"]}]


def growing(messages, **more):
    """A request for each turn, as an agent sends them."""
    ends = [end for end in range(1, len(messages)) if messages[end]["role"] == "assistant"]
    replies = [{"choices": [{"message": messages[end]}]} for end in ends]
    return [
        {"request": {"messages": messages[:end], "tools": [SEARCH]} | more, "response": reply}
        for end, reply in zip(ends, replies, strict=True)
    ]


def test_growing_requests_become_one_episode_with_their_results(make):
    two = {"role": "assistant", "content": "", "tool_calls": [call(id="a"), call(arguments='{"q": "bats"}', id="b")]}
    results = [RESULT | {"tool_call_id": "b", "content": "Bat"}, RESULT | {"tool_call_id": "a"}]
    records = growing([ASK, two, *results, ANSWERED, {"role": "user", "content": "Again."}, SEARCHED])
    records[0]["request"]["tool_choice"] = "required"
    records[0]["response"] = {"choices": [{"message": two | {"reasoning": "Hm."}}]}

    [episode], account = make("from-logs", records[::-1], "--episodes")

    searches = {"name": "web_search"}
    assert (episode["messages"], episode["expect"]) == ([ASK], {"calls": [searches, searches]})
    assert episode["then"] == [
        {"results": ["Barn owl", "Bat"], "tool_choice": "auto", "expect": {"calls": []}},
        {"user": "Again.", "expect": {"calls": [searches]}},
    ]
    assert episode["send_back"] == {"reasoning": "never", "no_text": "empty"}
    assert "Joined 3 turns into 1 episode." in account
    assert "Wrote 3 cases" in account


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (SEARCHED | {"tool_calls": [call(arguments='{"q": 1}')]}, [RESULT]),
        (SEARCHED | {"tool_calls": [call(), call(id="unanswered")]}, [RESULT]),
        (SEARCHED, [RESULT, SYSTEM, ASK]),
    ],
)
def test_a_turn_that_cannot_be_a_step_opens_an_episode_of_its_own(make, before, added):
    lines, _ = make("from-logs", growing([ASK, before, *added, SEARCHED, RESULT, ANSWERED]), "--episodes")

    shapes = sorted((len(made["messages"]), len(made.get("then", ()))) for made in lines)
    assert shapes == [(1, 0), (2 + len(added), 1)]


def test_conversations_that_begin_alike_share_no_case_and_a_sample_keeps_them_whole(make, toolserving):
    other = RESULT | {"content": "Snowy owl"}
    records = [*growing([*CHAT, ANSWERED]), *growing([*CHAT[:3], other, SEARCHED, RESULT, ANSWERED])]

    lines, _ = make("from-logs", records, "--episodes")
    counts = json.loads(toolserving("suite", "check", "made.jsonl", "--json").stdout)

    assert (len(lines), counts["cases"], counts["duplicates"]) == (2, 4, 0)
    assert make("from-logs", records, "--episodes", "--sample", 1)[0] in ([lines[0]], [lines[1]])
    assert toolserving("suite", "from-logs", "input.json", "--episodes", "--labels", "none").exit_code == 2


def test_episodes_of_every_api_pass_the_check_and_run_on_the_simulator(make, toolserving, start_engine):  # noqa: F811
    again = {"choices": [{"message": SEARCHED}]}
    records = [{"request": request, "response": again} for request in (RESPONSES, MESSAGES)]
    make("from-logs", [*records, *growing([*CHAT, SEARCHED])], "--episodes")

    with start_engine() as engine:
        target = "--base-url", engine.base_url, "--model", MODEL
        run = toolserving("bench", "made.jsonl", *target, "--min-calls", 1, "--output", "results.jsonl")

    assert toolserving("suite", "check", "made.jsonl").exit_code == 0
    assert run.exit_code == 0, run.output
    second_steps = [result for result in saved() if str(result.get("id")).endswith("/2")]
    assert {result.get("api", "chat") for result in second_steps if result["status"] == "success"} == set(FORMS)
