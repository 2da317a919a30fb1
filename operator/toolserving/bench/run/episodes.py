"""Carries an episode on from the server's own reply."""

import json
from typing import Any

from toolserving.bench.cases.case import Case
from toolserving.bench.cases.episode import SendBack
from toolserving.bench.cases.labels import labels_met
from toolserving.bench.wire import forms
from toolserving.bench.wire.forms.chat import as_text, picked
from toolserving.bench.wire.request import Request
from toolserving.judge.reply import Reply


def next_request(before: Case, request: Request, reply: Reply, case: Case) -> Request:
    """The request for `case`, once the step `before` it was sent as `request` and has met its label with `reply`."""
    assert case.step
    places = labels_met(before.expect.calls or [], [(call.name, json.loads(call.arguments)) for call in reply.calls])
    results = (case.step.results[places[at]] for at in range(len(reply.calls)))
    messages: list[dict[str, Any]] = [
        {"role": "tool", "tool_call_id": call.id, "content": as_text(result) if isinstance(result, dict) else result}
        for call, result in zip(reply.calls, results, strict=True)
    ]
    if case.step.user is not None:
        messages.append({"role": "user", "content": case.step.user})
    following = request.continued(reply, messages)
    history, echo = following.body["messages"], len(request.body["messages"])
    history[echo] = _as_the_client_would(history[echo], case.send_back)
    if not case.step.tool_choice:
        return following
    body = following.body | {"tool_choice": case.step.tool_choice}
    native = following.native and following.native | picked(forms.from_chat(request.api, body), "tool_choice")
    return Request(body, request.extra_body, request.api, native)


def _as_the_client_would(echo: dict[str, Any], client: SendBack) -> dict[str, Any]:
    message = dict(echo)
    if (thoughts := message.pop("reasoning_content", None)) and client.reasoning != "never":
        message[client.reasoning] = thoughts
    if message["content"] is None and client.no_text == "empty":
        message["content"] = ""
    if message["content"] is None and client.no_text == "absent":
        del message["content"]
    return message
