import pytest

from tests.unit.bench.shapes import GOOD, call, completion, judged, kinds, line
from toolserving.bench.cases.case import parse_case
from toolserving.bench.judge.markup import leaked

LEAKS = {
    "Hermes": f'<tool_call>\n{{"name": "web_search", "arguments": {GOOD}}}\n</tool_call>',
    "Hermes, an unknown tool": '<tool_call>{"name": "lookup", "arguments": {"x": 1}}</tool_call>',
    "Qwen": "<tool_call>\n<function=web_search>\n<parameter=q>\nowls\n</parameter>\n</function>\n</tool_call>",
    "Qwen, unopened": "<function=web_search>\n<parameter=q>\nowls\n</parameter>\n</function>",
    "Kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.web_search:0<|tool_call_argument_begin|>"
    f"{GOOD}<|tool_call_end|><|tool_calls_section_end|>",
    "Kimi, tokens dropped": f"functions.web_search:0{GOOD}",
    "DeepSeek V3": f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>web_search\n```json\n{GOOD}\n```",
    "DeepSeek V3.1": f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>web_search<｜tool▁sep｜>{GOOD}<｜tool▁call▁end｜>",
    "DeepSeek V3.2": '<｜DSML｜function_calls>\n<｜DSML｜invoke name="web_search">\n<｜DSML｜parameter name="q">owls',
    "DeepSeek, doubled bars": '<｜｜DSML｜｜ calls>\n<｜｜DSML｜｜ invoke name="web_search">\n<｜｜DSML｜｜ parameter',
    "Gemma": '<|tool_call>call:web_search{q:<|"|>owls<|"|>}<tool_call|>',
    "Gemma, tokens dropped": "call:web_search{q:owls}",
    "FunctionGemma": "<start_function_call>call:lookup{q:<escape>owls<escape>}<end_function_call>",
    "GLM": "<tool_call>web_search\n<arg_key>q</arg_key>\n<arg_value>owls</arg_value>\n</tool_call>",
    "GLM, no parameters": "<tool_call>ping</tool_call>",
    "gpt-oss": f"<|channel|>commentary to=functions.web_search <|constrain|>json<|message|>{GOOD}<|call|>",
    "gpt-oss, tokens dropped": f"assistantcommentary to=functions.web_search json{GOOD}",
    "Llama": f'<|python_tag|>{{"name": "web_search", "parameters": {GOOD}}}',
    "Llama, function tag": f"<function=web_search>{GOOD}</function>",
    "Mistral": f'[TOOL_CALLS] [{{"name": "web_search", "arguments": {GOOD}}}]',
    "Mistral, v11": f"[TOOL_CALLS]web_search[ARGS]{GOOD}",
    "MiniMax": '<minimax:tool_call>\n<invoke name="web_search">\n<parameter name="q">owls</parameter>\n</invoke>',
}
BARE = [f'{{"name": "web_search", "parameters": {GOOD}}}', '[web_search(q="owls")]', f"web_search{GOOD}"]


@pytest.mark.parametrize("content", [*LEAKS.values(), *(f"Let me look. {text}" for text in LEAKS.values()), *BARE])
def test_a_call_in_the_content_is_a_leak(content):
    assert kinds(judged(completion(content=content))) == {"leaked_markup"}


@pytest.mark.parametrize("family", LEAKS)
def test_markup_quoted_from_the_prompt_is_no_leak(family):
    reply = completion(content=f"The log holds {LEAKS[family]} and that is a search.")
    assert not judged(reply, prompt=f"What is this in my log?\n{LEAKS[family]}\nThanks.").faults


def test_a_new_call_is_a_leak_though_the_prompt_shows_the_format():
    reply = completion(content=LEAKS["Hermes"])
    assert kinds(judged(reply, prompt=LEAKS["Hermes"].replace("owls", "cats"))) == {"leaked_markup"}


def test_a_marker_left_beside_a_real_call_is_a_leak():
    assert kinds(judged(completion(call(), content="Looking.\n</tool_call>"))) == {"leaked_markup"}


@pytest.mark.parametrize(
    "content",
    [
        "Hermes wraps each call in <tool_call> and </tool_call> tags.",
        "Mistral begins with [TOOL_CALLS], and Kimi with <|tool_call_begin|>.",
        'It looks like this:\n```\n<tool_call>\n{"name": "f", "arguments": {}}\n</tool_call>\n```',
        'Write `<tool_call>{"name": "f"}</tool_call>`.',
        'I could call web_search(q="owls"), or functions.web_search if you prefer.',
        '{"name": "Ada", "parameters": {"age": 36}}',
        '{"name": "web_search", "parameters": {"type": "object", "properties": {}}}',
        "One call: web_search{…} would do. In Python, call:print{x} is no syntax.",
        "The response's tool_calls list was empty.",
    ],
)
def test_prose_is_no_leak(content):
    assert not judged(completion(content=content)).faults


def test_markup_can_still_be_sought_with_a_case():
    assert leaked(LEAKS["Hermes"], parse_case(line())) == "Hermes call markup"
