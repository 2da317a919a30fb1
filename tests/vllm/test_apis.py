"""What the judge reads from real vLLM, held to what each API's own SDK reads from the very same bytes."""

import json

import aiohttp
import anthropic
import openai
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Local

from sandbox.vllm.environment import MODEL
from toolserving.bench.cases.apis import on_api
from toolserving.bench.cases.case import parse_case
from toolserving.bench.judge.judgement import judge
from toolserving.bench.wire.client import connect
from toolserving.bench.wire.request import Sampling
from toolserving.bench.wire.server import Server
from toolserving.judge.apis import APIS

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = [{"type": "function", "function": {"name": "get_weather", "description": "The weather.", "parameters": CITY}}]
PROMPTS = {
    "a call": "What is the weather in Zürich?",
    "two calls": "What is the weather in Oslo, and in Lima?",
    "text": "What is two and two?",
}


@pytest.fixture(scope="module")
def vllm(start_engine):
    with start_engine(args=["--enable-prompt-tokens-details"]) as engine:
        yield engine


def case_for(api, prompt, stream, **more):
    line = {"messages": [{"role": "user", "content": prompt}], "tools": TOOLS, "stream": stream, "temperature": 0}
    line = {key: value for key, value in (line | {"max_tokens": 80} | more).items() if value is not None}
    case = on_api(parse_case(line), api)
    return case, Sampling().request(case, MODEL)


async def by_openai_chat(address, body, stream):
    async with openai.AsyncOpenAI(base_url=f"{address}/v1", api_key="none") as client:
        if stream:
            async with client.chat.completions.stream(**body) as events:
                await events.until_done()
                reply = events.current_completion_snapshot
        else:
            reply = await client.chat.completions.create(**body)
    message = reply.choices[0].message
    calls = [(call.id, call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or ()]
    return message.content or "", calls, reply.usage.prompt_tokens, reply.usage.completion_tokens


async def by_openai_responses(address, body, stream):
    async with openai.AsyncOpenAI(base_url=f"{address}/v1", api_key="none") as client:
        reply = await client.responses.create(**body, stream=stream)
        if stream:
            events = [event async for event in reply]
            reply = events[-1].response
            output = [event.item for event in events if event.type == "response.output_item.done"]
        else:
            output = reply.output
    text = "".join(part.text for item in output if item.type == "message" for part in item.content)
    calls = [(item.call_id, item.name, json.loads(item.arguments)) for item in output if item.type == "function_call"]
    return text, calls, reply.usage.input_tokens, reply.usage.output_tokens


async def by_anthropic(address, body, stream):
    body = dict(body)
    body["extra_body"] = {"temperature": body.pop("temperature")}
    async with anthropic.AsyncAnthropic(base_url=address, api_key="none") as client:
        if stream:
            async with client.messages.stream(**body) as events:
                reply = await events.get_final_message()
        else:
            reply = await client.messages.create(**body)
    text = "".join(block.text for block in reply.content if block.type == "text")
    calls = [(block.id, block.name, block.input) for block in reply.content if block.type == "tool_use"]
    usage = reply.usage
    prompt = usage.input_tokens + (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    return text, calls, prompt, usage.output_tokens


SDKS = {"chat": by_openai_chat, "responses": by_openai_responses, "messages": by_anthropic}


@pytest.mark.parametrize("prompt", PROMPTS)
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("api", APIS)
async def test_we_read_what_the_sdk_reads(vllm, api, stream, prompt):
    seen = []

    async def relay(request):
        async with aiohttp.request("POST", vllm.address + request.path, json=await request.json()) as response:
            seen.append(await response.read())
            return web.Response(body=seen[0], status=response.status, content_type=response.content_type)

    app = web.Application()
    app.router.add_post("/v1" + APIS[api].path, relay)
    case, request = case_for(api, PROMPTS[prompt], stream, **({"tools": None} if prompt == "text" else {}))
    async with Local(app, host="127.0.0.1") as local:
        body = {key: value for key, value in request.sent.items() if key != "stream"}
        theirs = await SDKS[api](f"http://127.0.0.1:{local.port}", body, stream)

    if stream:
        (reader := APIS[api].stream()).feed(seen[0])
    reply = reader.reply() if stream else APIS[api].read_body(seen[0])
    calls = [(call.id, call.name, json.loads(call.arguments)) for call in reply.calls]
    assert (reply.content, calls, reply.usage.prompt, reply.usage.completion) == theirs
    assert bool(calls) == (prompt != "text")
    # vLLM gives a streamed call of the Responses API a second id in the last event.
    known = {"bad_call_id"} if (api, stream) == ("responses", True) and calls else set()
    assert {fault.kind for fault in judge(case, request, reply).faults} == known


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("api", APIS)
async def test_the_servers_own_reply_can_be_sent_back(vllm, api, stream):
    _, request = case_for(api, PROMPTS["a call"], stream)
    async with connect(Server(vllm.base_url, MODEL)) as client:
        first = await client.send(request)
        result = {"role": "tool", "tool_call_id": first.calls[0].id, "content": '{"celsius": 23}'}
        second = await client.send(request.continued(first, [result]))

    assert "23" in second.content


@pytest.mark.parametrize("api", APIS)
async def test_a_call_that_the_limit_cuts_is_truncated(vllm, api):
    case, request = case_for(
        api, "What is the weather in Llanfairpwllgwyngyllgogerychwyrndrobwll?", True, max_tokens=22
    )
    async with connect(Server(vllm.base_url, MODEL)) as client:
        outcome = judge(case, request, await client.send(request))

    assert {fault.kind for fault in outcome.faults} == {"truncated", "invalid_json"}
