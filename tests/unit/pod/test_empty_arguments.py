import json

import pytest

from toolserving.pod.adapting.empty_arguments import FillingIn

NAMED = {"index": 0, "id": "a", "function": {"name": "f"}}
FILLED = {"index": 0, "function": {"arguments": "{}"}}


def stream(*steps):
    chunks = (
        {"choices": [{"index": 0, "delta": {"tool_calls": calls} if calls else {}, "finish_reason": finish}]}
        for calls, finish in steps
    )
    return "".join(f"data: {json.dumps(chunk, separators=(',', ':'))}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


async def through(text, size):
    sent = []

    async def send(message):
        sent.append(message.get("body", b""))

    filling, data = FillingIn(send), text.encode()
    await filling({"type": "http.response.start", "headers": [(b"content-type", b"text/event-stream")]})
    for at in range(0, len(data), size):
        await filling({"type": "http.response.body", "body": data[at : at + size], "more_body": at + size < len(data)})
    return b"".join(sent).decode()


@pytest.mark.parametrize("size", [7, 10_000])
@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([([NAMED], None), ([], "tool_calls")], [([NAMED], None), ([FILLED], "tool_calls")]),
        ([([NAMED], "stop")], [([NAMED | {"function": {"name": "f", "arguments": "{}"}}], "stop")]),
        ([([NAMED], None), ([FILLED], None), ([], "tool_calls")], None),
        ([([NAMED], None), ([], "length")], None),
        ([([], "stop")], None),
        ([(["no call"], "stop")], None),
    ],
    ids=["empty", "in the last chunk", "has some", "cut short", "words", "unreadable"],
)
async def test_only_a_finished_call_without_arguments_is_changed(given, expected, size):
    assert await through(stream(*given), size) == stream(*expected or given)
