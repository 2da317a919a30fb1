import json
from typing import get_args

import pytest

from toolserving.api.spec import Adaptation
from toolserving.pod import wiring
from toolserving.pod.adapting import middleware

ALL = get_args(Adaptation)
SCHEMA = {
    "type": "object",
    "properties": {"body": {"type": "string", "minLength": 1}, "repo": {"$ref": "#/$defs/Repo"}},
    "required": ["repo"],
    "$defs": {"Repo": {"type": "object"}},
}
ADAPTED = {
    "type": "object",
    "properties": {"repo": {"type": "object"}, "body": {"type": "string", "description": "Not empty."}},
    "required": ["repo"],
}
FUNCTION = {"type": "function", "name": "open_issue", "parameters": SCHEMA}
GITHUB = {"type": "namespace", "name": "github", "description": "GitHub.", "tools": [FUNCTION]}
CALL = {"type": "function_call", "call_id": "c1", "name": "github__open_issue", "namespace": None, "arguments": "{}"}
OWN_CALL = CALL | {"name": "open_issue", "namespace": "github"}
RESPONSES = "/v1/responses"


@pytest.fixture
def through(monkeypatch):
    """Sends a body in pieces through the middleware. Gives what the server got, and the pieces that the client got."""

    async def exchange(path, body, adaptations=ALL, reply=(b"{}",), kind=b"application/json"):
        monkeypatch.setenv(wiring.ADAPT_VARIABLE, ",".join(adaptations))
        body = body if isinstance(body, bytes) else json.dumps(body, indent=1).encode()
        pieces = [
            {"type": "http.request", "body": body[at : at + 99], "more_body": True} for at in range(0, len(body), 99)
        ]
        incoming = iter([*pieces, {"type": "http.request"}, {"type": "http.disconnect"}])
        received, sent = bytearray(), []

        async def server(scope, receive, send):
            while (message := await receive())["type"] == "http.request":
                received.extend(message.get("body", b""))
            assert dict(scope["headers"])[b"content-length"] == b"%d" % len(received)
            headers = [(b"content-type", kind), (b"content-length", b"%d" % len(b"".join(reply)))]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            for at, piece in enumerate(reply, 1):
                await send({"type": "http.response.body", "body": piece, "more_body": at < len(reply)})

        async def receive():
            return next(incoming)

        async def send(message):
            sent.append(message)

        scope = {"type": "http", "method": "POST", "path": path, "headers": [(b"content-length", b"%d" % len(body))]}
        await middleware.AdaptTools(server)(scope, receive, send)
        got = [message["body"] for message in sent[1:]]
        assert b"event" in kind or dict(sent[0]["headers"])[b"content-length"] == b"%d" % len(b"".join(got))
        return bytes(received), got

    return exchange


@pytest.mark.parametrize(
    ("path", "tool"),
    [
        ("/v1/chat/completions", lambda **given: {"type": "function", "function": {"name": "f", **given}}),
        ("/tokenize", lambda **given: {"type": "function", "function": {"name": "f", **given}}),
        (RESPONSES, lambda **given: {"type": "function", "name": "f", **given}),
        ("/v1/messages", lambda parameters, strict: {"name": "f", "input_schema": parameters, "strict": strict}),
    ],
)
async def test_each_api_has_its_tools_adapted_and_the_same_way_each_time(through, path, tool):
    others = {"type": "web_search"}
    body = {"model": "m", "tools": [tool(parameters=SCHEMA, strict=False), others], "seed": 2**70}

    first, _ = await through(path, body)
    second, _ = await through(path, body)

    expected = body | {"tools": [tool(parameters=ADAPTED, strict=True), others]}
    assert json.dumps(json.loads(first)) == json.dumps(expected) and first == second


@pytest.mark.parametrize("adaptation", [name for name in ALL if name != "emptyArguments"])
async def test_each_adaptation_of_requests_does_something_of_its_own(through, adaptation):
    everything, _ = await through(RESPONSES, {"tools": [GITHUB]})
    without, _ = await through(RESPONSES, {"tools": [GITHUB]}, set(ALL) - {adaptation})

    assert without != everything


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"\xff\xfe",
        b'{"tools": 7}',
        b'{"tools": [null]}',
        b'{"tools": [{"type": "namespace"}]}',
        b'{"tools": [],  "input": "Hi"}',
        b'{"tools": ' + b"[" * 5000 + b"]" * 5000 + b"}",
    ],
    ids=lambda body: str(body[:30]),
)
async def test_a_body_that_cannot_be_adapted_goes_through_as_it_is(through, body):
    assert await through(RESPONSES, body) == (body, [b"{}"])


async def test_so_does_one_that_is_too_large_or_for_another_path(through, monkeypatch):
    body = json.dumps({"tools": [FUNCTION]}).encode()
    assert (await through("/v1/embeddings", body))[0] == body
    monkeypatch.setattr(middleware, "MOST_BODY_SIZE", 100)
    assert (await through(RESPONSES, body))[0] == body


class TestNamespaces:
    FLAT = FUNCTION | {"name": "github__open_issue"}

    async def flattened(self, through, body):
        return json.loads((await through(RESPONSES, body, ["flattenNamespaces"]))[0])

    @pytest.mark.parametrize("choice", [{"name": "open_issue"}, {"name": "open_issue", "namespace": "github"}])
    async def test_tools_earlier_calls_and_the_choice_get_one_flat_name(self, through, choice):
        custom = {"type": "custom", "name": "patch"}
        body = {"tools": [GITHUB | {"tools": [FUNCTION, custom]}], "input": [OWN_CALL]}

        got = await self.flattened(through, body | {"tool_choice": {"type": "function", **choice}})

        assert got["tools"] == [self.FLAT, GITHUB | {"tools": [custom]}]
        assert got["tool_choice"] == {"type": "function", "name": "github__open_issue"}
        assert [(item["name"], item.get("namespace")) for item in got["input"]] == [("github__open_issue", None)]

    async def test_a_plain_tool_keeps_its_name(self, through):
        choice = {"type": "function", "name": "open_issue"}
        assert (await self.flattened(through, {"tools": [FUNCTION, GITHUB], "tool_choice": choice}))[
            "tool_choice"
        ] == choice
        assert await self.flattened(through, {"tools": [self.FLAT, GITHUB]}) == {"tools": [self.FLAT, GITHUB]}

    async def test_tools_that_come_with_the_input_are_flattened_too(self, through):
        got = await self.flattened(through, {"input": [{"type": "additional_tools", "tools": [GITHUB]}]})

        assert got["input"][0]["tools"] == [self.FLAT]

    async def test_a_reply_has_the_clients_own_names_and_tools(self, through):
        reply = json.dumps({"output": [CALL], "tools": [self.FLAT]}).encode()

        _, got = await through(RESPONSES, {"tools": [GITHUB]}, reply=[reply[:9], reply[9:]])

        assert json.loads(b"".join(got)) == {"output": [OWN_CALL], "tools": [GITHUB]}

    @pytest.mark.parametrize("size", [7, 10_000])
    async def test_so_has_a_stream_wherever_it_is_cut(self, through, size):
        def stream(call, tools):
            events = [
                {"type": "response.output_item.added", "item": call},
                {"type": "response.function_call_arguments.delta", "delta": '"name": "github__open_issue"'},
                {"type": "response.function_call_arguments.done", "name": call["name"]},
                {"type": "response.completed", "response": {"output": [call], "tools": tools}},
            ]
            lines = (
                f"event: {event['type']}\ndata: {json.dumps(event, separators=(',', ':'))}\n\n" for event in events
            )
            return "".join(lines).encode()

        sent = stream(CALL, [self.FLAT])
        pieces = [sent[at : at + size] for at in range(0, len(sent), size)]

        _, got = await through(RESPONSES, {"tools": [GITHUB]}, reply=pieces, kind=b"text/event-stream; charset=utf-8")

        assert b"".join(got) == stream(OWN_CALL, [GITHUB]) and len(got) == len(pieces)
