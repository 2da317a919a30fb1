import asyncio
import json
import time

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from prometheus_client import CollectorRegistry, generate_latest

from toolserving.pod import wiring
from toolserving.pod.live import counters, exchange, middleware
from toolserving.pod.live.counters import Counters
from toolserving.pod.live.metrics import adapter_of
from toolserving.pod.live.middleware import JudgeReplies

SECRET = "the user's own words"
BRANCHES = [{"type": "object", "required": [str(number)]} for number in range(1000)]
CITY = {"type": "string", "enum": ["Oslo"]}


def request(schema=CITY, name="get_weather", **more):
    parameters = {"type": "object", "properties": {"city": schema}}
    tools = [{"type": "function", "function": {"name": name, "parameters": parameters}}]
    return {"model": "m", "messages": [{"role": "user", "content": SECRET}], "tools": tools, **more}


def completion(city="Oslo", name="get_weather", finish=None, content=None, arguments=None):
    function = {"name": name, "arguments": arguments or json.dumps({"city": city})}
    calls = [] if content is not None else [{"id": "c1", "type": "function", "function": function}]
    message = {"role": "assistant", "content": content, "tool_calls": calls}
    return {"choices": [{"message": message, "finish_reason": finish or ("tool_calls" if calls else "stop")}]}


def events(reply):
    (choice,) = reply["choices"]
    delta = choice["message"] | {"tool_calls": [call | {"index": 0} for call in choice["message"]["tool_calls"]]}
    chunks = [{"delta": delta}, {"delta": {}, "finish_reason": choice["finish_reason"]}]
    lines = [*(json.dumps({"choices": [chunk | {"index": 0}]}) for chunk in chunks), "[DONE]"]
    return [f"data: {line}\n\n".encode() for line in lines]


class Pod:
    """The middleware around a server that says what it is told to."""

    def __init__(self):
        self.registry = CollectorRegistry()
        self.judge = JudgeReplies(lambda *given: self.server(*given), Counters(self.registry))

    async def call(self, body, reply, status=200, headers=(), leaves_after=None, path="/v1/chat/completions"):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        pieces = reply if isinstance(reply, list) else [json.dumps(reply).encode()]
        kind = b"text/event-stream" if isinstance(reply, list) else b"application/json"
        incoming = iter([{"type": "http.request", "body": body}, {"type": "http.disconnect"}])
        delivered = []

        async def server(scope, receive, send):
            assert (await receive())["body"] is body
            await send({"type": "http.response.start", "status": status, "headers": [(b"content-type", kind)]})
            for at, piece in enumerate(pieces[:leaves_after], 1):
                message = {"type": "http.response.body", "body": piece, "more_body": at < len(pieces)}
                await send(message)
                assert delivered[-1] is message, "it has been passed on, as it is"
            await receive()

        async def receive():
            return next(incoming)

        async def send(message):
            delivered.append(message)

        self.server = server
        scope = {"type": "http", "method": "POST", "path": path, "headers": [*headers], "client": ("10.0.0.7", 1)}
        await self.judge(scope, receive, send)

    def counts(self, name):
        samples = (sample for family in self.registry.collect() for sample in family.samples)
        wanted = (sample for sample in samples if sample.name == f"toolserving_{name}_total" and sample.value)
        return {" ".join(sample.labels.values()): sample.value for sample in wanted}


@pytest.fixture
def pod(monkeypatch):
    # The limit is for hostile schemas, and a busy machine must not make it strike others.
    monkeypatch.setattr(exchange, "MOST_SECONDS", 1)
    monkeypatch.setattr(middleware, "MOST_SAVED", 60)
    return Pod()


@pytest.mark.parametrize("form", [dict, events])
@pytest.mark.parametrize(
    ("reply", "replies", "faults"),
    [
        (completion(), "valid true", {}),
        (completion(content="It rains."), "none true", {}),
        (completion(SECRET), "invalid true", {"chat schema_violation get_weather": 1}),
        (completion(name=SECRET), "invalid true", {"chat unknown_tool (other)": 1}),
        (completion(content='<tool_call>{"name": "get_weather"}'), "none false", {"chat leaked_markup (none)": 1}),
        (completion(content=""), "none false", {"chat empty_reply (none)": 1}),
        (completion(content="la " * 900, finish="length"), "none false", {"chat truncated (none)": 1}),
    ],
)
async def test_a_reply_is_counted_and_nothing_of_it_leaves(pod, form, reply, replies, faults):
    await pod.call(request(), form(reply), headers=[(b"authorization", SECRET.encode())])

    assert (pod.counts("live_replies"), pod.counts("live_faults")) == ({f"chat m {replies}": 1}, faults)
    assert b"own words" not in generate_latest(pod.registry) and b"10.0.0.7" not in generate_latest(pod.registry)


async def test_a_defect_that_clients_survive_is_counted_and_fails_no_check(pod):
    body = {"model": "m", "tools": [{"name": "f", "input_schema": {}}], "tool_choice": {"type": "tool", "name": "f"}}
    reply = {"content": [{"type": "tool_use", "id": "c1", "name": "f", "input": {}}], "stop_reason": "end_turn"}

    await pod.call(body, reply, path="/v1/messages")

    assert pod.counts("live_minor_faults") == {"messages bad_finish_reason": 1}
    assert (pod.counts("live_replies"), pod.counts("live_faults")) == ({"messages m valid true": 1}, {})


@pytest.mark.parametrize(
    ("limit", "reply"),
    [
        (None, completion(arguments='{"ci', finish="length")),
        (500, completion(arguments='{"ci', finish="length") | {"usage": {"completion_tokens": 64}}),
        (500, completion(content="la " * 900, finish="length")),
    ],
    ids=["no limit", "short of the limit", "a loop"],
)
async def test_a_cut_that_the_clients_limit_does_not_explain_is_the_servers(pod, limit, reply):
    await pod.call(request(max_tokens=limit), reply)

    assert "chat truncated (none)" in pod.counts("live_faults") and not pod.counts("live_excused")


async def test_an_error_of_the_server_is_its_fault(pod):
    await pod.call(request(), {"error": {}}, status=500)

    assert pod.counts("live_faults") == {"chat request_failed (none)": 1}


@pytest.mark.parametrize(
    ("cause", "body", "reply", "how"),
    [
        ("bad_request", request(), {"error": {}}, {"status": 400}),
        ("bad_schema", request({"type": "text"}), completion(), {}),
        ("bad_schema", request({"$ref": "file:///etc/hostname"}), completion(), {}),
        ("too_few_tokens", request(max_tokens=5), completion(arguments='{"ci', finish="length"), {}),
        ("hung_up", request(), events(completion()), {"leaves_after": 1}),
        ("unenforced_keyword", request({"not": {"const": "Oslo"}}), completion(), {}),
    ],
)
async def test_what_the_client_caused_is_counted_apart(pod, cause, body, reply, how):
    await pod.call(body, reply, **how)

    assert pod.counts("live_excused") == {f"chat {cause}": 1}
    assert not (pod.counts("live_replies") or pod.counts("live_faults") or pod.counts("live_trials"))


async def test_leaving_after_the_last_event_is_no_hanging_up(pod):
    await pod.call(request(), [*events(completion()), b""], leaves_after=3)

    assert pod.counts("live_replies") == {"chat m valid true": 1}
    assert pod.counts("live_requests") == {"started": 1, "answered": 1}


async def test_the_gates_requests_and_those_without_tools_are_not_judged(pod):
    await pod.call(request(), completion("Rome"), headers=[(b"user-agent", b"toolserving")])
    await pod.call(request() | {"tools": []}, completion(content=""))
    await pod.call(request(), completion("Rome"), path="/v1/embeddings")

    assert not (pod.counts("live_replies") or pod.counts("live_skipped") or pod.counts("live_excused"))


@pytest.mark.parametrize(
    ("cause", "body", "reply"),
    [
        ("unreadable", b'{"tools": [', completion()),
        ("unreadable", request(n=2), completion()),
        ("too_large", request(user="x" * exchange.MOST_BODY_SIZE), completion()),
        ("too_slow", request({"pattern": "^(a|aa)+\\1$"}), completion("a" * 60 + "!")),
        ("too_slow", request({"type": "integer", "items": {}, "anyOf": [{"oneOf": BRANCHES}]}), completion()),
    ],
    ids=["cut", "n", "large", "slow pattern", "slow to explain"],
)
async def test_what_cannot_be_judged_is_served_and_counted(pod, monkeypatch, cause, body, reply):
    monkeypatch.setattr(exchange, "MOST_SECONDS", 0.02)

    await pod.call(body, reply)

    assert (pod.counts("live_skipped"), pod.counts("live_replies")) == ({f"chat {cause}": 1}, {})


@pytest.mark.parametrize("broken", ["judge", "stream", "counters"])
async def test_a_fault_of_the_judge_fails_no_request(pod, monkeypatch, broken):
    def explode(*_, **__):
        raise RuntimeError

    place = {"judge": (exchange, "judge"), "stream": (exchange.Stream, "feed"), "counters": (Counters, "add")}
    monkeypatch.setattr(*place[broken], explode)

    await pod.call(request(), events(completion()))

    assert pod.counts("live_skipped") == ({} if broken == "counters" else {"chat unreadable": 1})


async def test_slow_schemas_get_only_a_share_of_the_event_loop(pod, monkeypatch):
    monkeypatch.setattr(exchange, "MOST_SECONDS", 0.02)
    monkeypatch.setattr(middleware, "MOST_SHARE", 1e-6)
    monkeypatch.setattr(middleware, "MOST_SAVED", 0.01)

    for _ in range(5):
        await pod.call(request({"pattern": "^(a|aa)+\\1$"}), completion("a" * 60 + "!"))

    assert pod.counts("live_skipped") == {"chat too_slow": 1, "chat busy": 4}


async def test_labels_are_bounded_and_no_caller_crowds_out_another(pod, monkeypatch):
    monkeypatch.setattr(counters, "MOST_NAMES", 5)
    monkeypatch.setattr(counters, "MOST_GROUPS_OF_A_CALLER", 4)

    for number in range(10):
        await pod.call(request(name=f"tool{number}"), completion(name=f"tool{number}"))
    await pod.call(request(), completion(), headers=[(b"x-forwarded-for", b"10.0.0.7, 10.0.0.8")])

    assert pod.counts("live_calls") == {"tool0 true": 1, "tool1 true": 1, "tool2 true": 1, "(other) true": 8}
    callers = [labels.split()[2] for labels in pod.counts("live_trials")]
    assert sorted(map(callers.count, set(callers))) == [2, 4]


async def test_a_forwarded_address_is_counted_with_the_peer_that_gave_it(pod):
    for forwarded in [], [b"10.0.0.8"], [b"10.0.0.1", b"10.0.0.2, 10.0.0.8"], [b"10.0.0.9"]:
        await pod.call(request(), completion(), headers=[(b"x-forwarded-for", value) for value in forwarded])

    trials = {labels.split()[2]: count for labels, count in pod.counts("live_trials").items()}
    (own, peer), *others = (sender.split("/") for sender in trials)
    assert list(trials.values()) == [1, 2, 1]
    assert own == peer and all(caller != peer == through for caller, through in others)


async def test_a_tool_with_another_schema_is_another_subject(pod):
    for schema in (CITY, CITY, {"type": "string"}):
        await pod.call(request(schema), completion())

    assert sorted(count for labels, count in pod.counts("live_trials").items() if "schema" in labels) == [1, 2]


class TestShadow:
    @pytest.fixture
    async def pods(self, pod, tmp_path, monkeypatch):
        """Gives a serving pod, a candidate that breaks the schema, and the requests that reached the candidate."""
        got, answering = [], asyncio.Event()
        answering.set()

        async def answer(incoming):
            got.append((dict(incoming.headers), await incoming.json()))
            await answering.wait()
            headers = [(name.lower(), value) for name, value in incoming.raw_headers]
            await candidate.call(await incoming.read(), completion("Rome"), headers=headers, path=incoming.path)
            return web.Response()

        def ordered(name, **order):
            (tmp_path / name).write_text(json.dumps({"token": "t0", **order}))
            monkeypatch.setenv(wiring.ORDER_VARIABLE, str(tmp_path / name))
            return Pod()

        app = web.Application()
        app.router.add_post("/{path:.*}", answer)
        candidate = ordered("candidate")
        async with TestServer(app) as server:
            order = {"url": f"http://127.0.0.1:{server.port}", "until": time.time() + 600}
            yield lambda **changes: ordered("serving", **order | changes), candidate, got, answering

    async def settled(self, serving, result, count=1):
        async with asyncio.timeout(60):
            while serving.counts("shadow_copies").get(result, 0) < count:  # noqa: ASYNC110
                await asyncio.sleep(0.01)

    async def test_the_candidate_counts_a_pair_and_no_live_call(self, pods):
        start, candidate, got, _ = pods
        serving = start()

        await serving.call(request(), completion(), headers=[(b"authorization", b"Bearer k"), (b"cookie", b"c")])
        await self.settled(serving, "sent")

        ((headers, body),) = got
        assert (body, headers["Authorization"], "Cookie" in headers) == (request(), "Bearer k", False)
        assert [labels.split()[:2] for labels in candidate.counts("shadow_pairs")] == [["call", "fault"]]
        assert candidate.counts("shadow_faults") == {"schema_violation get_weather": 1}
        assert not candidate.counts("live_replies") and not serving.counts("live_faults")

    async def test_no_user_waits_for_a_slow_candidate_and_copies_are_dropped(self, pods):
        start, _, _, answering = pods
        serving = start(concurrency=2)
        answering.clear()

        for _ in range(5):
            await serving.call(request(), completion())

        assert serving.counts("shadow_copies") == {"dropped": 3}
        answering.set()
        await self.settled(serving, "sent", 2)

    @pytest.mark.parametrize(
        "extra", [{"previous_response_id": "r1"}, {"kv_transfer_params": {"a": 1}}, {"tools": [{"type": "mcp"}]}]
    )
    async def test_a_request_with_side_effects_is_not_copied(self, pods, extra):
        serving = pods[0]()

        await serving.call(request() | extra | {"tools": request()["tools"] + extra.get("tools", [])}, completion())

        assert serving.counts("shadow_copies") == {"unfit": 1}

    async def test_a_copy_of_a_response_asks_not_to_be_stored(self, pods):
        serving = pods[0]()
        body = {"input": "Hi", "tools": [{"type": "function", "name": "f"}], "store": True}

        await serving.call(body, {"output": []}, path="/v1/responses")
        await self.settled(serving, "sent")

        assert pods[2][0][1] == body | {"store": False}

    @pytest.mark.parametrize("order", [{"until": 1}, {"share": 0}, {"url": None}, {"token": 7}])
    async def test_nothing_is_copied_without_a_current_order(self, pods, order):
        serving = pods[0](**order)
        before = asyncio.all_tasks()

        await serving.call(request(), completion())

        assert (asyncio.all_tasks(), serving.counts("live_replies")) == (before, {"chat m valid true": 1})

    @pytest.mark.parametrize(("sender", "pairs"), [("7", 1), ("7/63", 1), ("7/64", 0), ("7/", 0), ("x", 0)])
    async def test_a_copy_names_its_sender_as_this_release_or_the_last_does(self, pods, sender, pairs):
        await pods[1].call(request(), completion(), headers=[(b"x-toolserving-shadow", f"t0 call {sender}".encode())])

        assert pods[1].counts("shadow_pairs") == dict.fromkeys([f"call call {sender}"] * pairs, 1)

    async def test_a_copy_with_another_token_is_not_counted(self, pods):
        serving = pods[0](token="another")

        await serving.call(request(), completion())
        await self.settled(serving, "sent")

        assert not pods[1].counts("shadow_pairs")


async def test_an_adapters_replies_are_counted_apart_even_when_they_fail(monkeypatch):
    monkeypatch.setattr(exchange, "MOST_SECONDS", 1)
    monkeypatch.setenv(wiring.LORA_VARIABLE, "acme/sales,support")
    pod = Pod()

    await pod.call(request(), completion())
    await pod.call(request(model="acme/sales"), completion())
    await pod.call(request(model="support"), {"error": {}}, status=500)

    assert [key.split()[1] for key in pod.counts("live_replies")] == ["m", "acme/sales", "support"]
    assert [key.split()[0] for key in pod.counts("live_adapter_faults")] == ["support"]
    assert {adapter_of(key.split()[1]) for key in pod.counts("live_trials")} == {"", "acme/sales", "support"}
