import pytest

from tests.unit.bench.shapes import GOOD, TOOLS, call, line
from tests.unit.judge.test_apis import SEARCH, WHOLE, read
from toolserving.bench.cases.apis import on_api
from toolserving.bench.cases.case import parse_case
from toolserving.bench.errors import InputError
from toolserving.bench.wire import forms
from toolserving.bench.wire.request import Sampling

others = pytest.mark.parametrize("api", ["responses", "messages"])


def text(words):
    return [{"type": "text", "text": words}]


@others
def test_a_request_says_the_same_after_going_to_another_api_and_back(api):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = [
        {"role": "user", "content": [*text("Owls?"), image]},
        {"role": "assistant", "content": None, "reasoning_content": "Hm.", "tool_calls": [call(), call(id="c2")]},
        {"role": "tool", "tool_call_id": "c1", "content": " barn owl\n"},
        {"role": "tool", "tool_call_id": "c2", "content": [image]},
        {"role": "user", "content": text("More.")},
        {"role": "system", "content": text("Be brief.")},
    ]
    choice = {"type": "function", "function": {"name": "ping"}}
    form = {"type": "json_schema", "json_schema": {"name": "output", "schema": {"type": "object"}}}
    body = {"messages": messages, "tools": TOOLS, "tool_choice": choice, "parallel_tool_calls": False}
    body |= {"response_format": form, "max_tokens": 9, "temperature": 0, "stream": True}

    assert forms.to_chat(api, forms.from_chat(api, body)) == body


def test_what_an_api_cannot_say_is_unsendable():
    with pytest.raises(forms.Unsendable):
        forms.from_chat("messages", line(response_format={"type": "json_object"}))


@pytest.mark.parametrize(("api", "limit"), [("responses", "max_output_tokens"), ("messages", "max_tokens")])
def test_a_line_in_an_apis_own_form_is_sent_as_written_with_the_users_sampling(api, limit):
    written = forms.from_chat(api, line(max_tokens=5, stream=True)) | {"metadata": {"a": "b"}}
    case = parse_case(written | {"api": api, "id": "x", "expect": {"calls": [{"name": "ping"}]}})

    sent = Sampling(0.5, 99, {"top_p": 0.9, "cache_salt": "s"}).request(case, "m").sent

    assert sent == written | {"model": "m", "temperature": 0.5, limit: 99, "top_p": 0.9, "cache_salt": "s"}


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (line(api="completions"), "`api` must be one of"),
        (line(api="responses"), "'input' is missing"),
        (line(api="messages"), "'name' is missing"),
        ({"api": "responses", "input": [3]}, "wrong type"),
    ],
)
def test_a_line_that_is_not_of_its_api_is_refused(written, said):
    with pytest.raises(InputError, match=said):
        parse_case(written)


@others
def test_a_reply_goes_back_as_it_came(api):
    whole = WHOLE[api]([SEARCH], "Looking.", "Hm.")
    request = Sampling().request(on_api(parse_case(line()), api), "m")
    failure = {"role": "tool", "tool_call_id": "c1", "content": "No.", "is_error": True}

    following = request.continued(read(api, whole, True), [failure])

    assert following.body["messages"][1]["tool_calls"] == [call(arguments=GOOD)]
    if api == "responses":
        result = {"type": "function_call_output", "call_id": "c1", "output": "No."}
        assert following.sent["input"][1:] == [*whole["output"], result]
    else:
        result = {"type": "tool_result", "tool_use_id": "c1", "content": "No.", "is_error": True}
        assert [turn["content"] for turn in following.sent["messages"][1:]] == [whole["content"], [result]]
