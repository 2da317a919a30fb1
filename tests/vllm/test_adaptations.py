"""Each adaptation on real vLLM: the failure without it, and the right call with it.

`inlineRefs` needs a parser that Granite cannot write for, so a scripted model shows that one.
"""

import json
import subprocess
import sys
import urllib.request

import pytest

from sandbox.network import open_directly
from sandbox.vllm.environment import MODEL
from sandbox.vllm.middleware import carrying

TEXT = {"type": "string"}
APIS = ["chat", "responses", "messages"]


def tool(name, required, **properties):
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return {"name": name, "description": f"{name.replace('_', ' ').capitalize()}.", "parameters": schema}


def post(url, body):
    body = json.dumps({"model": MODEL, "temperature": 0, **body}).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    with open_directly(request, timeout=300) as response:
        return response.read().decode()


def arguments(url, api, function, prompt):
    messages = [{"role": "user", "content": prompt}]
    if api == "chat":
        body = {"messages": messages, "tools": [{"type": "function", "function": function}], "max_tokens": 96}
        (call,) = json.loads(post(f"{url}/chat/completions", body))["choices"][0]["message"]["tool_calls"]
        return json.loads(call["function"]["arguments"])
    if api == "responses":
        body = {"input": messages, "tools": [{"type": "function", **function}], "max_output_tokens": 96}
        return json.loads(json.loads(post(f"{url}/responses", body))["output"][-1]["arguments"])
    own = {"name": function["name"], "description": function["description"], "input_schema": function["parameters"]}
    body = {"messages": messages, "tools": [own], "max_tokens": 96}
    return json.loads(post(f"{url}/messages", body))["content"][-1]["input"]


@pytest.fixture(scope="module")
def plain():
    with carrying([]) as engine:
        yield engine.base_url


@pytest.fixture(scope="module")
def adapted():
    with carrying(["flattenNamespaces", "freeText", "requiredFirst"]) as engine:
        yield engine.base_url


@pytest.mark.parametrize("api", APIS)
def test_free_text_lets_a_limited_string_hold_a_newline(plain, adapted, api):
    comment = tool("add_comment", ["body"], body=TEXT | {"minLength": 1, "maxLength": 200})
    wanted = {"body": "Fixed.\nSee main."}
    prompt = f"Call add_comment with exactly these arguments: {json.dumps(wanted)}"

    assert "\n" not in arguments(plain, api, comment, prompt)["body"]
    assert arguments(adapted, api, comment, prompt) == wanted


@pytest.mark.parametrize("api", APIS)
def test_required_first_keeps_an_optional_argument(plain, adapted, api):
    issue = tool("create_issue", ["owner", "title"], body=TEXT, owner=TEXT, title=TEXT)
    wanted = {"owner": "acme", "title": "Crash", "body": "It crashes"}
    prompt = f"Call create_issue with exactly these arguments: {json.dumps(wanted)}"

    assert "body" not in arguments(plain, api, issue, prompt)
    assert arguments(adapted, api, issue, prompt) == wanted


@pytest.mark.parametrize("stream", [False, True])
def test_a_namespaced_tool_is_enforced_and_keeps_its_name(plain, adapted, stream):
    light = {"type": "function", **tool("set_light", ["colour"], colour={"type": "string", "enum": ["red", "green"]})}
    tools = [{"type": "namespace", "name": "home", "description": "The house.", "tools": [light]}]
    prompt = 'Call home__set_light with exactly these arguments: {"colour": "purple"}'

    def response(url):
        text = post(f"{url}/responses", {"input": prompt, "tools": tools, "max_output_tokens": 64, "stream": stream})
        assert '"name":"home__' not in text
        return json.loads(text.rpartition("data: ")[2])["response"] if stream else json.loads(text)

    before, after = response(plain), response(adapted)

    assert "purple" in before["output"][-1]["arguments"]
    call = after["output"][-1]
    assert (call["namespace"], call["name"], after["tools"]) == ("home", "set_light", tools)
    assert json.loads(call["arguments"])["colour"] in ("red", "green")


def test_the_same_request_meets_the_prefix_cache_with_the_same_prompt(adapted):
    issue = tool("create_issue", ["title"], body=TEXT | {"minLength": 1}, title=TEXT)
    body = {"messages": [{"role": "user", "content": "Hi"}], "tools": [{"type": "function", "function": issue}]}

    first, second = (json.loads(post(adapted.replace("/v1", "/tokenize"), body))["tokens"] for _ in range(2))
    reply = json.loads(post(f"{adapted}/chat/completions", body | {"max_tokens": 1, "return_token_ids": True}))

    assert first == second == reply["prompt_token_ids"]


@pytest.mark.parametrize(("adapt", "levels"), [([], ("auto", "function")), (["markStrict"], ("parameter",))])
def test_marked_tools_give_an_older_release_the_strictest_level(adapt, levels):
    """A model that keeps to the offered names by itself looks to the probe as if it were held to them."""
    with carrying(adapt, version="0.28.0") as engine:
        url = engine.base_url
        command = [sys.executable, "-m", "toolserving", "probe", "--base-url", url, "--model", MODEL, "--json"]
        probe = subprocess.run([*command, "--api", "chat"], capture_output=True, text=True)

    assert json.loads(probe.stdout)["level"] in levels, probe.stdout
