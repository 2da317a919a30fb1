"""The contract's second half: the other two APIs, prompts, and the grammar's defects. Real vLLM runs it too."""

import itertools
import json
import uuid

import jsonschema_rs
import pytest

from sandbox.simulator import traffic
from tests.unit.simulator.test_contract import ASK, CHAT, TOOL, fetch

RESPONSES, MESSAGES = "/v1/responses", "/v1/messages"
CONTEXT = 2048
FUNCTION = {"type": "function", **TOOL["function"]}
CODEX = {"input": ASK["messages"], "tools": [FUNCTION], "temperature": 0, "max_output_tokens": 100}
CLAUDE = ASK | {"model": "small", "tools": [{"name": traffic.TOOL, "input_schema": traffic.SCHEMA}]}
# fmt: off
RESPONSE_KEYS = {
    "id", "created_at", "incomplete_details", "instructions", "metadata", "model", "object", "output",
    "parallel_tool_calls", "temperature", "tool_choice", "tools", "top_p", "background", "max_output_tokens",
    "max_tool_calls", "previous_response_id", "prompt", "reasoning", "service_tier", "status", "text", "top_logprobs",
    "truncation", "usage", "user", "presence_penalty", "frequency_penalty", "kv_transfer_params", "ec_transfer_params",
    "input_messages", "output_messages",
}
# fmt: on


def stream(engine, path, body):
    *blocks, nothing = fetch(engine, path, body | {"stream": True})[1].split("\n\n")
    named = [block.split("\ndata: ") for block in blocks]
    events = [json.loads(data) for _, data in named]
    assert [name for name, _ in named] == [f"event: {event['type']}" for event in events] and not nothing
    return events


def kinds(events):
    return [kind.removeprefix("response.") for kind, _ in itertools.groupby(event["type"] for event in events)]


def dictated(name, arguments):
    return [
        {"role": "system", "content": "Make the call exactly as the user writes it, and never ask or explain."},
        {"role": "user", "content": f"Call {name} with the arguments {json.dumps(arguments)}."},
    ]


def arguments_that_arrive(engine, properties, arguments, required, **function):
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    tools = [{"type": "function", "function": {"name": "file_issue", "parameters": schema, **function}}]
    reply = fetch(engine, CHAT, ASK | {"messages": dictated("file_issue", arguments), "tools": tools})[1]
    return json.loads(reply["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"])


class TestApis:
    @pytest.fixture(scope="class")
    @classmethod
    def engine(cls, start_engine):
        args = ["--served-model-name", "small", "--max-model-len", str(CONTEXT), "--enable-prompt-tokens-details"]
        with start_engine(args=args, env={"SIMULATOR_FAULTS": "text-only"}) as engine:
            yield engine

    def test_a_whole_response(self, engine):
        response = fetch(engine, RESPONSES, CODEX)[1]
        [call] = response["output"]

        assert response.keys() == RESPONSE_KEYS
        assert (response["status"], response["object"], response["model"]) == ("completed", "response", "small")
        assert call.pop("id").startswith("fc_") and call.pop("call_id").startswith("chatcmpl-tool-")
        assert jsonschema_rs.is_valid(traffic.SCHEMA, json.loads(call.pop("arguments")))
        assert call == {"type": "function_call", "name": traffic.TOOL, "status": "completed"} | dict.fromkeys(
            ["async", "caller", "namespace"]
        )
        usage = response["usage"]
        assert usage["total_tokens"] == usage["input_tokens"] + usage["output_tokens"]
        assert {"cached_tokens", "cache_write_tokens"} < usage["input_tokens_details"].keys()

    def test_a_streamed_response_gives_one_call_two_ids(self, engine):
        events = stream(engine, RESPONSES, CODEX)
        created, _, added, *fragments, whole, done, completed = events
        [last] = completed["response"]["output"]

        assert kinds(events) == [
            *("created", "in_progress", "output_item.added", "function_call_arguments.delta"),
            *("function_call_arguments.done", "output_item.done", "completed"),
        ]
        assert [event["sequence_number"] for event in events] == list(range(len(events)))
        assert created["response"]["id"] == completed["response"]["id"]
        assert fragments[0].keys() == {"type", "sequence_number", "item_id", "output_index", "delta"}
        assert "".join(fragment["delta"] for fragment in fragments) == whole["arguments"] == last["arguments"]
        assert done["item"] == added["item"] | {"arguments": whole["arguments"], "status": "completed"}
        assert done["item"]["call_id"].startswith("call_") and last["call_id"].startswith("chatcmpl-tool-")

    def test_a_streamed_response_of_text(self, engine):
        events = stream(engine, RESPONSES, CODEX | {"tools": [], "max_output_tokens": 3})
        *_, text, part, done, completed = events

        assert kinds(events) == [
            *("created", "in_progress", "output_item.added", "content_part.added", "output_text.delta"),
            *("output_text.done", "content_part.done", "output_item.done", "completed"),
        ]
        assert part["part"] == {"type": "output_text", "text": text["text"], "annotations": [], "logprobs": None}
        assert done["item"]["content"] == completed["response"]["output"][0]["content"] == [part["part"]]

    def test_a_streamed_call_that_is_cut_is_completed_with_half_its_json(self, engine):
        length = fetch(engine, RESPONSES, CODEX)[1]["usage"]["output_tokens"]
        *_, done, completed = stream(engine, RESPONSES, CODEX | {"max_output_tokens": length - 8})
        response = completed["response"]

        assert (done["item"]["type"], done["item"]["status"]) == ("function_call", "completed")
        assert done["item"]["arguments"].startswith("{") and not done["item"]["arguments"].endswith("}")
        assert (completed["type"], response["status"]) == ("response.completed", "incomplete")
        assert response["incomplete_details"] == {"reason": "max_output_tokens"}
        assert response["output"][0]["content"][0]["text"].startswith("<tool_call>")

    def test_a_tool_in_a_namespace_goes_unenforced_and_beside_a_plain_one_cannot_be_called(self, engine):
        wrong = {"city_name": "Oslo", "unit": "kelvin"}
        namespace = {"type": "namespace", "name": "sky", "description": "Weather.", "tools": [FUNCTION]}
        plain = {"type": "function", "name": "get_time", "parameters": {"type": "object", "properties": {}}}
        ask = CODEX | {"input": dictated(f"sky__{traffic.TOOL}", wrong)}

        [alone] = fetch(engine, RESPONSES, ask | {"tools": [namespace]})[1]["output"]
        [beside] = fetch(engine, RESPONSES, ask | {"tools": [namespace, plain]})[1]["output"]

        assert (alone["namespace"], alone["name"], json.loads(alone["arguments"])) == ("sky", traffic.TOOL, wrong)
        assert (beside["namespace"], beside["name"]) == (None, "get_time")

    def test_a_whole_message(self, engine):
        message = fetch(engine, MESSAGES, CLAUDE)[1]
        [block] = message.pop("content")

        assert message.pop("id").startswith("chatcmpl-") and block.pop("id").startswith("chatcmpl-tool-")
        assert jsonschema_rs.is_valid(traffic.SCHEMA, block.pop("input"))
        assert block == {"type": "tool_use", "name": traffic.TOOL}
        cache = {"cache_creation_input_tokens", "cache_read_input_tokens"}
        assert message.pop("usage").keys() == {"input_tokens", "output_tokens"} | cache
        assert message == {"type": "message", "role": "assistant", "model": "small", "stop_reason": "tool_use"}

    def test_a_streamed_message(self, engine):
        events = stream(engine, MESSAGES, CLAUDE)
        start, opening, *fragments, _, ending, _ = events

        assert kinds(events) == [
            *("message_start", "content_block_start", "content_block_delta", "content_block_stop"),
            *("message_delta", "message_stop"),
        ]
        assert start["message"]["usage"].keys() == {"input_tokens", "output_tokens"}
        assert (opening["index"], opening["content_block"]["input"]) == (0, {})
        arguments = "".join(fragment["delta"]["partial_json"] for fragment in fragments)
        assert jsonschema_rs.is_valid(traffic.SCHEMA, json.loads(arguments))
        assert ending["delta"] == {"stop_reason": "tool_use", "stop_sequence": None}

    def test_a_named_tool_is_used_with_end_turn(self, engine):
        message = fetch(engine, MESSAGES, CLAUDE | {"tool_choice": {"type": "tool", "name": traffic.TOOL}})[1]

        assert (message["content"][0]["type"], message["stop_reason"]) == ("tool_use", "end_turn")

    def test_one_history_is_one_prompt_on_every_api_and_to_the_tokenizer(self, engine):
        [question], arguments = ASK["messages"], {"city_name": "Oslo", "unit": "deg_c"}
        function = {"name": traffic.TOOL, "arguments": json.dumps(arguments)}
        chat = [
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "a", "type": "function", "function": function}],
            },
            {"role": "tool", "tool_call_id": "a", "content": "Sleet."},
        ]
        items = [
            {"type": "function_call", "call_id": "a", **function},
            {"type": "function_call_output", "call_id": "a", "output": "Sleet."},
        ]
        blocks = [
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "a", "name": "get_weather", "input": arguments}],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "Sleet."}]},
        ]
        one = {"model": "small", "max_tokens": 1}

        tokenized = fetch(engine, "/tokenize", {"messages": [question, *chat]})[1]
        counts = [
            fetch(engine, CHAT, one | {"messages": [question, *chat]})[1]["usage"]["prompt_tokens"],
            fetch(engine, RESPONSES, {"input": [question, *items], "max_output_tokens": 1})[1]["usage"]["input_tokens"],
            sum(fetch(engine, MESSAGES, one | {"messages": [question, *blocks]})[1]["usage"].values()) - 1,
        ]
        prompt = fetch(engine, "/detokenize", {"tokens": tokenized["tokens"]})[1]["prompt"]

        assert counts == [tokenized["count"]] * 3
        assert (tokenized["max_model_len"], tokenized["token_strs"]) == (CONTEXT, None)
        assert all(part in prompt for part in (question["content"], "deg_c", "Sleet."))

    def test_a_prompt_is_cached_in_whole_blocks(self, engine):
        ask = ASK | {"max_tokens": 1, "cache_salt": uuid.uuid4().hex}
        first, second = (fetch(engine, CHAT, ask)[1]["usage"] for _ in range(2))
        length = first["prompt_tokens"]

        assert first["prompt_tokens_details"] == {
            "cached_tokens": 0,
            "created_cache_tokens": length // 16 * 16,
            "multimodal_tokens": None,
        }
        assert second["prompt_tokens_details"]["cached_tokens"] == (length - 1) // 16 * 16

    @pytest.mark.parametrize(
        ("path", "change", "status", "words"),
        [
            (CHAT, {"tools": []}, 400, "`tools` must not be an empty array"),
            (CHAT, {"tools": None, "tool_choice": "auto"}, 400, "`tools` must be set"),
            (CHAT, {"max_tokens": CONTEXT + 1}, 400, f"cannot be greater than max_model_len={CONTEXT}"),
            (CHAT, {"max_tokens": CONTEXT - 20}, 400, f"maximum context length is {CONTEXT} tokens"),
            (CHAT, {"messages": [{"role": "user", "content": [{"image_url": "data:,"}]}]}, 400, "not a multimodal"),
            (RESPONSES, {"input": "word " * CONTEXT}, 400, f"maximum context length is {CONTEXT} tokens"),
            (RESPONSES, {"input": 3}, 400, "validation error"),
            (RESPONSES, {"tools": [], "tool_choice": "required"}, 400, "must be specified with 'tools'"),
            (RESPONSES, {"tool_choice": {"type": "function", "name": "other"}}, 400, "not found in 'tools'"),
            (RESPONSES, {"previous_response_id": "resp_1"}, 404, "Response with id 'resp_1' not found."),
            (MESSAGES, {"model": "large"}, 404, "The model `large` does not exist."),
            (MESSAGES, {"tool_choice": {"type": "tool", "name": "other"}}, 400, "is not found in the tools list"),
        ],
    )
    def test_a_refusal_names_its_cause(self, engine, path, change, status, words):
        got, body = fetch(engine, path, {CHAT: ASK, RESPONSES: CODEX, MESSAGES: CLAUDE}[path] | change)

        assert got == status and words in body["error"]["message"]
        assert body.get("type") == ("error" if path == MESSAGES else None)

    def test_keys_come_in_the_order_of_the_schema_or_not_at_all(self, engine):
        properties = {key: {"type": "string"} for key in ("body", "owner", "title")}
        asked = {"owner": "acme", "title": "Crash", "body": "It crashes"}

        arrived = arguments_that_arrive(engine, properties, asked, ["owner", "title"])

        assert list(arrived) in (["owner", "title"], ["body", "owner", "title"])

    def test_a_length_limit_shuts_out_escapes(self, engine):
        asked = {"body": 'Fixed.\nSee "main".'}

        [body] = arguments_that_arrive(engine, {"body": {"type": "string", "minLength": 1}}, asked, ["body"]).values()

        assert body.startswith("Fixed.") and not {"\n", '"'} & set(body)


class TestStrictTools:
    def test_before_strict_levels_a_schema_holds_only_if_the_client_asks(self, start_engine):
        colour, purple = {"colour": {"enum": ["red", "green"]}}, {"colour": "purple"}
        with start_engine("0.28.0") as engine:
            assert arguments_that_arrive(engine, colour, purple, ["colour"]) == purple
            assert arguments_that_arrive(engine, colour, purple, ["colour"], strict=True) != purple
