"""`make regressions` is too long for every run of the tests. This keeps its servers and its page from going stale."""

import json

import pytest

from benchmarks.regressions import held_out, known
from benchmarks.regressions.__main__ import baseline_of, regressions_in
from sandbox.simulator.apis import APIS as SERVED
from sandbox.simulator.options import read_options
from sandbox.tools import ROOT
from tests.unit.simulator.test_contract import ASK
from toolserving.bench.wire import forms
from toolserving.judge.apis import APIS

OPTIONS = read_options(["serve", "m", "--tool-strict-level", "parameter", "--reasoning-parser", "qwen3"], {})
REGRESSIONS = [*regressions_in(known), *regressions_in(held_out)]


def streamed(server, api):
    """What the judge reads of one call that this server streams."""
    [path] = (path for path in SERVED if path.endswith(APIS[api].path))
    pipeline = server(OPTIONS)
    query = pipeline.read(path, forms.from_chat(api, ASK | {"model": "m", "stream": True}))
    events = [event for step in pipeline.events(query, pipeline.complete(query, {}, "")) for event in step if event]
    stream = APIS[api].stream()
    stream.feed("".join(f"data: {json.dumps(event)}\n\n" for event in events).encode(), 0)
    return stream.reply()


@pytest.mark.parametrize("api", APIS)
def test_the_healthy_servers_stream_thoughts_then_words_then_a_call(api):
    for server in set(map(baseline_of, REGRESSIONS)):
        reply = streamed(server, api)

        assert reply.reasoning and reply.content and [call.name for call in reply.calls] == ["get_weather"]
        assert all(fault.minor for fault in reply.faults)


def test_each_faulty_server_answers_and_has_its_row_in_the_docs():
    page = (ROOT / "docs/regressions.md").read_text()

    assert [each for each in REGRESSIONS if any(streamed(each, api).error for api in APIS)] == []
    assert [each for each in REGRESSIONS if f"| {each.__doc__} |" not in page] == []
