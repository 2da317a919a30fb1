"""The live judge inside real vLLM, with two API server processes."""

import http.client
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from sandbox.network import open_directly
from sandbox.vllm.environment import MODEL
from sandbox.vllm.middleware import carrying
from tests.vllm.test_adaptations import APIS, post, tool
from tests.waiting import eventually

LIGHT = tool("set_light", ["colour"], colour={"type": "string", "enum": ["red", "green"]})
MESSAGES = [{"role": "user", "content": 'Call set_light with exactly these arguments: {"colour": "red"}'}]


def request(api, function=LIGHT, tokens=64):
    if api == "chat":
        tools = [{"type": "function", "function": function}]
        return "/chat/completions", {"messages": MESSAGES, "tools": tools, "max_tokens": tokens}
    if api == "responses":
        return "/responses", {
            "input": MESSAGES,
            "tools": [{"type": "function", **function}],
            "max_output_tokens": tokens,
        }
    tools = [{"name": function["name"], "input_schema": function["parameters"]}]
    return "/messages", {"messages": MESSAGES, "tools": tools, "max_tokens": tokens}


@pytest.fixture(scope="module")
def engine():
    with carrying(["flattenNamespaces"], args=["--api-server-count", "2"]) as started:
        yield started


def counts(engine, name):
    with open_directly(f"{engine.address}/metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    samples = (sample for family in families for sample in family.samples)
    wanted = (sample for sample in samples if sample.name == f"toolserving_live_{name}_total")
    return Counter({" ".join(value for _, value in sorted(one.labels.items())): one.value for one in wanted})


def test_every_call_on_every_api_is_counted_once_whichever_process_served_it(engine):
    def send(api, stream):
        path, body = request(api)
        post(engine.base_url + path, body | {"stream": stream})

    with ThreadPoolExecutor(12) as threads:
        [*threads.map(send, APIS * 8, [True, False] * 12)]

    eventually(lambda: counts(engine, "calls") == {"set_light true": 24})
    assert counts(engine, "replies") == {f"{api} valid true {MODEL}": 8 for api in APIS}
    assert not counts(engine, "skipped") and not counts(engine, "excused")
    assert counts(engine, "faults") == {}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_a_call_that_was_given_too_few_tokens_is_the_clients_doing(engine, api, stream):
    before, faults = counts(engine, "excused"), counts(engine, "faults")
    path, body = request(api, tokens=16)

    post(engine.base_url + path, body | {"stream": stream})

    eventually(lambda: counts(engine, "excused") - before == {f"{api} too_few_tokens": 1})
    assert counts(engine, "faults") == faults


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_hangs_up_is_no_fault_and_still_stops_its_request(engine, stream):
    before, faults = counts(engine, "excused"), counts(engine, "faults")
    started = counts(engine, "requests")["started"]
    path, body = request("chat", tokens=20_000)
    body |= {"model": MODEL, "stream": stream, "ignore_eos": True, "tool_choice": "none"}

    connection = http.client.HTTPConnection(engine.address.removeprefix("http://"))
    connection.request("POST", f"/v1{path}", json.dumps(body), {"Content-Type": "application/json"})
    eventually(lambda: counts(engine, "requests")["started"] > started)
    if stream:
        connection.getresponse().close()
    connection.close()

    eventually(lambda: counts(engine, "excused") - before == {"chat hung_up": 1})
    assert counts(engine, "faults") == faults
