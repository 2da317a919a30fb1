"""What the simulator and real vLLM both do. tests/vllm/test_contract.py runs these same tests on the real one."""

import http.client
import json
import socket
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import jsonschema_rs
import pytest
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from sandbox.simulator import traffic
from sandbox.vllm.environment import MODEL
from tests import waiting
from toolserving.cli import main
from toolserving.engine import connections

KEY = "open-sesame"
CHAT = "/v1/chat/completions"
TOOL = {"type": "function", "function": {"name": traffic.TOOL, "parameters": traffic.SCHEMA}}
NAMED = {"type": "function", "function": {"name": traffic.TOOL}}
ASK = {
    "messages": [{"role": "user", "content": "What is the weather in Oslo, in Celsius?"}],
    "tools": [TOOL],
    "temperature": 0,
    "max_tokens": 100,
}
RAMBLE = {"messages": ASK["messages"], "ignore_eos": True, "stream": True}
CHUNK = {"id", "object", "created", "model", "choices"}

eventually = partial(waiting.eventually, timeout=60)


def connect(engine, timeout=120):
    return http.client.HTTPConnection(engine.address.removeprefix("http://"), timeout=timeout)


def send(connection, path, body=None, key=KEY):
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
    return connection.getresponse()


def fetch(engine, path, body=None, key=KEY):
    with closing(connect(engine)) as connection:
        response = send(connection, path, body, key)
        text = response.read().decode()
    return response.status, json.loads(text) if text.startswith("{") else text


def chunks_of(text):
    *events, done, nothing = text.split("\n\n")
    assert (done, nothing) == ("data: [DONE]", "")
    return [json.loads(event.removeprefix("data: ")) for event in events]


def refuses_connections(engine):
    """Sends nothing: a connection that is accepted just as the server stops listening may never be answered."""
    try:
        with closing(connect(engine)) as connection:
            connection.connect()
    except ConnectionError as error:
        return isinstance(error, ConnectionRefusedError)
    return False


class TestWire:
    @pytest.fixture(scope="class")
    @classmethod
    def engine(cls, start_engine):
        with start_engine(args=["--served-model-name", "small", "tiny"], env={"VLLM_API_KEY": KEY}) as engine:
            yield engine

    def test_the_key_guards_v1_alone(self, engine):
        assert fetch(engine, "/v1/models", key="wrong") == (401, {"error": "Unauthorized"})
        assert fetch(engine, CHAT, ASK, key="wrong") == (401, {"error": "Unauthorized"})
        assert fetch(engine, "/health", key="wrong") == (200, "")
        assert fetch(engine, "/version", key="wrong") == (200, {"version": "0.31.0"})
        assert fetch(engine, "/nowhere", key="wrong") == (404, {"detail": "Not Found"})

    def test_every_served_name_is_listed(self, engine):
        cards = fetch(engine, "/v1/models")[1]["data"]

        assert [(card["id"], card["root"], card["owned_by"]) for card in cards] == [
            ("small", MODEL, "vllm"),
            ("tiny", MODEL, "vllm"),
        ]
        assert cards[0].keys() == {
            "id",
            "object",
            "created",
            "owned_by",
            "root",
            "parent",
            "max_model_len",
            "permission",
        }

    def test_a_whole_reply_has_these_keys_and_the_first_served_name(self, engine):
        status, reply = fetch(engine, CHAT, ASK | {"model": "tiny"})
        [choice] = reply.pop("choices")
        message = choice.pop("message")
        [call] = message.pop("tool_calls")
        usage = reply.pop("usage")

        assert status == 200
        assert reply.pop("id").startswith("chatcmpl-")
        assert reply.pop("system_fingerprint")
        assert reply.pop("created") == pytest.approx(time.time(), abs=300)
        assert reply == {"object": "chat.completion", "model": "small"} | dict.fromkeys(
            [
                "service_tier",
                "prompt_logprobs",
                "prompt_token_ids",
                "prompt_text",
                "kv_transfer_params",
                "ec_transfer_params",
                "metrics",
            ]
        )
        assert choice == {"index": 0, "finish_reason": "tool_calls"} | dict.fromkeys(
            ["logprobs", "stop_reason", "token_ids", "routed_experts"]
        )
        assert message == {"role": "assistant"} | dict.fromkeys(
            ["content", "refusal", "annotations", "audio", "function_call", "reasoning"]
        )
        assert call.pop("id").startswith("chatcmpl-tool-")
        assert jsonschema_rs.is_valid(traffic.SCHEMA, json.loads(call["function"].pop("arguments")))
        assert call == NAMED
        assert usage.pop("total_tokens") == usage.pop("prompt_tokens") + usage.pop("completion_tokens")
        assert usage == {"prompt_tokens_details": None, "completion_tokens_details": None}

    def test_a_stream_gives_the_role_the_name_the_arguments_the_reason_and_the_usage(self, engine):
        chunks = chunks_of(fetch(engine, CHAT, ASK | {"stream": True, "stream_options": {"include_usage": True}})[1])
        role, opening, *fragments, finish = (chunk["choices"][0] for chunk in chunks[:-1])
        unfinished = {"index": 0, "logprobs": None, "finish_reason": None}

        assert len({chunk["id"] for chunk in chunks}) == 1
        assert chunks[0].keys() == CHUNK | {"prompt_token_ids", "prompt_text"}
        assert all(chunk.keys() == CHUNK for chunk in chunks[1:-1])
        assert chunks[-1].keys() == CHUNK | {"usage", "system_fingerprint"}
        assert chunks[-1]["choices"] == []
        assert chunks[-1]["usage"].keys() == {"prompt_tokens", "completion_tokens", "total_tokens"}
        assert role == unfinished | {"delta": {"role": "assistant", "content": ""}}
        assert opening["delta"]["tool_calls"][0].pop("id").startswith("chatcmpl-tool-")
        assert opening["delta"] == {"content": None, "tool_calls": [NAMED | {"index": 0}]}
        pieces = [fragment["delta"]["tool_calls"][0]["function"]["arguments"] for fragment in fragments]
        deltas = [{"content": None, "tool_calls": [{"index": 0, "function": {"arguments": each}}]} for each in pieces]
        assert fragments == [unfinished | {"delta": delta, "token_ids": None} for delta in deltas]
        assert jsonschema_rs.is_valid(traffic.SCHEMA, json.loads("".join(pieces)))
        assert finish == unfinished | {
            "delta": {},
            "finish_reason": "tool_calls",
            "stop_reason": None,
            "token_ids": None,
        }

    def test_without_usage_the_finishing_chunk_has_the_fingerprint(self, engine):
        last = chunks_of(fetch(engine, CHAT, RAMBLE | {"max_tokens": 3})[1])[-1]

        assert last.keys() == CHUNK | {"system_fingerprint"}
        assert last["choices"][0]["finish_reason"] == "length"

    @pytest.mark.parametrize(("choice", "reason"), [("required", "tool_calls"), (NAMED, "stop")])
    def test_a_forced_call_finishes_by_how_it_was_forced(self, engine, choice, reason):
        [answer] = fetch(engine, CHAT, ASK | {"tool_choice": choice})[1]["choices"]

        assert (answer["finish_reason"], answer["message"]["content"]) == (reason, "")
        assert answer["message"]["tool_calls"][0]["function"]["name"] == traffic.TOOL

    def test_a_call_that_is_cut_short_is_left_as_markup(self, engine):
        reply = fetch(engine, CHAT, ASK | {"max_tokens": 8})[1]
        [choice] = reply["choices"]

        assert (choice["finish_reason"], reply["usage"]["completion_tokens"]) == ("length", 8)
        assert choice["message"]["content"].startswith("<tool_call>")
        assert "tool_calls" not in choice["message"]

    @pytest.mark.parametrize(
        ("change", "status", "kind"),
        [
            ({"model": "large"}, 404, "NotFoundError"),
            ({"messages": "hello"}, 400, "Bad Request"),
            ({"tool_choice": {"type": "function", "function": {"name": "other"}}}, 400, "BadRequestError"),
        ],
    )
    def test_a_bad_request_gets_an_error_object(self, engine, change, status, kind):
        got, body = fetch(engine, CHAT, ASK | change)

        assert (got, body["error"]["code"], body["error"]["type"]) == (status, status, kind)
        assert body["error"].keys() == {"message", "type", "param", "code"}

    def test_metrics_count_requests_and_tokens(self, engine):
        def metric(name):
            families = text_string_to_metric_families(fetch(engine, "/metrics")[1])
            [sample] = [each for family in families for each in family.samples if each.name == f"vllm:{name}"]
            assert sample.labels == {"engine": "0", "model_name": "small"}
            return sample.value

        before = metric("generation_tokens_total")
        fetch(engine, CHAT, RAMBLE | {"max_tokens": 5})
        eventually(lambda: metric("generation_tokens_total") == before + 5)
        assert metric("num_requests_waiting") == 0
        assert 0 <= metric("kv_cache_usage_perc") <= 1

        with closing(connect(engine)) as connection, send(connection, CHAT, RAMBLE | {"max_tokens": 7000}):
            eventually(lambda: metric("num_requests_running") == 1)
        eventually(lambda: metric("num_requests_running") == 0)

    def test_a_history_may_hold_a_call_and_its_result(self, engine):
        call = {"id": "call00001", "type": "function", "function": {"name": traffic.TOOL, "arguments": '{"unit": "C"}'}}
        history = [
            {"role": "system", "content": "Be brief."},
            *ASK["messages"],
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "call00001", "content": 'Error: "city_name" is required'},
        ]
        [choice] = fetch(engine, CHAT, ASK | {"messages": history, "tool_choice": "required"})[1]["choices"]

        assert choice["message"]["tool_calls"][0]["function"]["name"] == traffic.TOOL

    def test_traffic_gets_valid_calls(self, engine):
        with traffic.calling(traffic.Load(engine.base_url, api_key=KEY)) as seen:
            eventually(lambda: len(seen.answers) >= 6)

        assert seen.failures == []
        assert len(seen.fingerprints) == 1


class TestEnforcement:
    @pytest.mark.parametrize(
        ("version", "flag", "env", "level"),
        [
            ("0.31.0", "parameter", {}, "parameter"),
            ("0.31.0", "function", {}, "function"),
            ("0.31.0", None, {}, "auto"),
            ("0.31.0", "parameter", {"VLLM_ENFORCE_STRICT_TOOL_CALLING": "0"}, "auto"),
            ("0.28.0", None, {}, "auto"),
            ("0.32.0", "parameter", {}, "parameter"),
            ("0.35.0", "parameter", {}, "parameter"),
        ],
    )
    def test_probes_find_the_strict_level(self, start_engine, version, flag, env, level):
        with start_engine(version, flag, env=env) as engine:
            probe = CliRunner().invoke(
                main, ["probe", "--api=chat", "--base-url", engine.base_url, "--model", MODEL, "--json"]
            )

            assert fetch(engine, "/version") == (200, {"version": version})
        assert json.loads(probe.stdout)["level"] == level


class TestMiddleware:
    def test_it_can_rewrite_requests_and_replies(self, start_engine):
        args = ["--served-model-name", "small", "--middleware", "renaming.Renaming"]
        with start_engine(args=args, env={"PYTHONPATH": str(Path(__file__).parent)}) as engine:
            whole = fetch(engine, CHAT, ASK | {"model": "alias"})[1]
            chunks = chunks_of(fetch(engine, CHAT, ASK | {"model": "alias", "stream": True})[1])

        assert {each["model"] for each in (whole, *chunks)} == {"alias"}


class TestShutdown:
    def test_with_our_middleware_no_connection_outlives_its_reply(self, start_engine, tmp_path):
        (tmp_path / f"{connections.MODULE}.py").write_text(connections.SOURCE)
        with start_engine(args=connections.ARGS, env={"PYTHONPATH": str(tmp_path)}) as engine:
            for body in (ASK, ASK | {"stream": True}):
                with closing(connect(engine)) as connection:
                    response = send(connection, CHAT, body)
                    assert response.will_close and b"tool_calls" in response.read()

    def test_requests_in_flight_finish_while_new_ones_get_500(self, start_engine):
        # Slow enough that the stream outlasts the other requests on a busy machine.
        env = {"VLLM_HTTP_TIMEOUT_KEEP_ALIVE": "120", "SIMULATOR_FAULTS": "token-delay=0.02"}
        with (
            start_engine(args=["--shutdown-timeout", "120"], env=env) as engine,
            closing(connect(engine)) as kept,
            closing(connect(engine)) as busy,
        ):
            send(kept, "/health").read()
            stream = send(busy, CHAT, RAMBLE | {"max_tokens": 500})
            start = stream.readline()
            engine.process.terminate()

            eventually(lambda: fetch(engine, CHAT, RAMBLE | {"max_tokens": 1})[0] == 500)
            refused = send(kept, CHAT, ASK)
            assert refused.status == 500
            assert json.load(refused)["error"]["message"] == "cannot schedule new futures after shutdown"
            assert not refused.will_close
            assert fetch(engine, "/health")[0] == 200

            assert chunks_of((start + stream.read()).decode())[-1]["choices"][0]["finish_reason"] == "length"
            assert engine.process.wait() == 0

    @pytest.mark.parametrize("seconds", ["0", "1"])
    def test_a_request_that_outlasts_the_timeout_never_finishes(self, start_engine, seconds):
        with (
            start_engine(args=["--shutdown-timeout", seconds], env={"VLLM_HTTP_TIMEOUT_KEEP_ALIVE": "120"}) as engine,
            closing(connect(engine)) as idle,
            closing(connect(engine)) as busy,
        ):
            send(idle, "/health").read()
            stream = send(busy, CHAT, RAMBLE | {"max_tokens": 7000})
            stream.readline()
            engine.process.terminate()

            eventually(lambda: refuses_connections(engine))
            assert idle.sock.recv(1) == b""
            busy.sock.settimeout(0.5)
            # As a rule it hangs. Now and then vLLM gets to abort it.
            with suppress(socket.timeout):
                assert b'"finish_reason":"length"' not in stream.read()
