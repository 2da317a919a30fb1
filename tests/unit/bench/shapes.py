"""Cases and replies in the shapes that servers send them."""

import json
from pathlib import Path

from toolserving.bench.cases.case import parse_case
from toolserving.bench.judge.judgement import judge
from toolserving.bench.wire.request import Sampling
from toolserving.judge.chat import Stream, read_body


def tool(name, required=(), **properties):
    schema = {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


STRING = {"type": "string"}
TOOLS = [
    tool("web_search", ["q"], q=STRING),
    tool("get_weather", ["location"], location=STRING, days={"type": "integer"}),
    tool("deploy", force={"type": "boolean"}, n={"type": "integer"}, options={"type": "object"}),
    tool("tag", ["tags"], tags={"type": "array", "uniqueItems": True}),
    tool("ping"),
]
GOOD = '{"q": "owls"}'
WANTS_SEARCH = {"calls": [{"name": "web_search", "arguments": {"q": "owls"}}]}


def line(prompt="Find owls.", **more):
    return {"messages": [{"role": "user", "content": prompt}], "tools": TOOLS, **more}


def call(name="web_search", arguments=GOOD, id="c1", **more):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}, **more}


def completion(*calls, finish=None, tokens=10, **message):
    finish = finish or ("tool_calls" if calls else "stop")
    message = {"role": "assistant", "content": None, "tool_calls": list(calls) or None, **message}
    usage = {"prompt_tokens": 100, "completion_tokens": tokens, "total_tokens": 100 + tokens}
    return {"choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage}


def chunk(*parts, finish=None, **delta):
    delta |= {"tool_calls": list(parts)} if parts else {}
    return {"id": "x", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def opening(name="web_search", arguments="", index=0, id="c1"):
    return call(name, arguments, id, index=index)


def fragment(text, index=0, **more):
    return {"index": index, "function": {"arguments": text}, **more}


FINISH = chunk(finish="tool_calls")


def event(data):
    return f"data: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


def events(*chunks):
    return b"".join(map(event, chunks)) + b"data: [DONE]\n\n"


def as_events(response):
    [choice] = response["choices"]
    message = dict(choice["message"])
    calls = [part | {"index": index} for index, part in enumerate(message.pop("tool_calls") or ())]
    usage = {"choices": [], "usage": response["usage"]}
    return events(chunk(*calls, **message), chunk(finish=choice["finish_reason"]), usage)


def read_stream(*blocks):
    stream = Stream()
    for block in blocks:
        stream.feed(block)
    return stream.reply()


def judged(reply, **more):
    """`reply` is a completion, a stream's bytes or a Reply."""
    if isinstance(reply, dict):
        reply = read_body(json.dumps(reply).encode())
    elif isinstance(reply, bytes):
        reply = read_stream(reply)
    case = parse_case(line(**more))
    return judge(case, Sampling().request(case, "m"), reply)


def kinds(outcome):
    return {fault.kind for fault in outcome.faults}


def number(body):
    """Which case of suite.jsonl a request is."""
    return int(body["messages"][0]["content"].split()[-1])


def misnaming(every):
    return lambda body, _: completion(call(arguments='{"query": "owls"}' if number(body) % every == 0 else GOOD))


def saved(name="results.jsonl"):
    text = Path(name).read_text()
    return [json.loads(row) for row in text.split("\n") if row] if name.endswith("l") else json.loads(text)
