import base64
import gzip
import json
from pathlib import Path

import pytest
import yaml
from aiohttp import web

from tests.unit.bench.shapes import call, completion, line, saved
from toolserving.bench.cases.case import parse_line
from toolserving.bench.errors import InputError
from toolserving.bench.run.episodes import next_request
from toolserving.bench.run.records import read_report
from toolserving.bench.wire.request import Sampling
from toolserving.judge.apis import APIS


def search(query):
    return {"name": "web_search", "arguments": {"q": query}}


EPISODE = line(
    id="owls",
    expect={"calls": [search("owls")]},
    then=[
        {"results": ["See barn owls."], "expect": {"calls": [search("barn owls")]}},
        {"results": [{"wingspan": "95 cm"}], "expect": {"text": ["95 CM"]}},
        {"user": "Thanks.", "tool_choice": "none"},
    ],
)


def agent(body, request):
    """Gets each step right, and gives its calls ids of its own."""
    turn = sum(message["role"] == "assistant" for message in body["messages"])
    if turn >= 2:
        return completion(content="It spans 95 cm.")
    arguments = json.dumps({"q": ["owls", "barn owls"][turn]})
    return completion(call(arguments=arguments, id=f"functions.web_search:{turn}"), reasoning="Look it up.")


@pytest.fixture
def play(bench, server):
    server.answer = agent

    def run(*args, **changes):
        Path("episode.jsonl").write_text(json.dumps(EPISODE | changes))
        return bench(*args, suite="episode.jsonl")

    return run


@pytest.mark.parametrize("stream", [False, True])
def test_the_servers_own_reply_goes_back_with_the_scripted_result(play, server, stream):
    assert play(stream=stream).exit_code == 0
    last = server.received[-1]
    assert last["messages"][1:3] == [
        {
            "role": "assistant",
            "content": None,
            "reasoning_content": "Look it up.",
            "tool_calls": [call(id="functions.web_search:0")],
        },
        {"role": "tool", "tool_call_id": "functions.web_search:0", "content": "See barn owls."},
    ]
    assert [message["content"] for message in last["messages"][4:]] == [
        '{"wingspan": "95 cm"}',
        "It spans 95 cm.",
        "Thanks.",
    ]
    assert [body.get("tool_choice") for body in server.received] == [None, None, None, "none"]
    assert [result["id"] for result in saved()] == ["owls", "owls/2", "owls/3", "owls/4"]


@pytest.mark.parametrize(
    ("send_back", "sent"),
    [
        ({"reasoning": "reasoning"}, {"content": None, "reasoning": "Look it up."}),
        ({"reasoning": "never", "no_text": "empty"}, {"content": ""}),
        ({"no_text": "absent"}, {"reasoning_content": "Look it up."}),
    ],
)
def test_a_reply_goes_back_in_the_way_of_the_client(play, server, send_back, sent):
    play(send_back=send_back)
    echo = server.received[-1]["messages"][1]
    assert {key: echo[key] for key in echo.keys() - {"role", "tool_calls"}} == sent


def test_each_result_answers_its_own_call_in_whatever_order_they_came(play, server):
    server.answer = lambda *_: completion(call(arguments='{"q": "b"}', id="1"), call(arguments='{"q": "a"}', id="2"))
    play(expect={"calls": [search("a"), search("b")]}, then=[{"results": ["about a", "about b"]}])
    results = [(message["tool_call_id"], message["content"]) for message in server.received[1]["messages"][2:]]
    assert results == [("1", "about b"), ("2", "about a")]


def test_an_episode_ends_at_its_first_wrong_step_and_the_rest_is_counted(play, server):
    server.answer = lambda body, _: completion(content="Done.") if len(body["messages"]) > 1 else agent(body, _)
    result = play()
    assert len(server.received) == 2
    assert saved("summary.json")["skipped"] == {"episode_ended": 2}
    assert "2 after a wrong step of an episode" in result.stdout
    assert read_report(Path("results.jsonl")).run.is_whole


def test_steps_are_paired_with_a_baseline_whose_ids_were_others(play, server):
    play("--output", "before.jsonl")
    server.answer = lambda *given: json.loads(json.dumps(agent(*given)).replace("functions.web_search:", "id"))
    play("--baseline", "before.jsonl")
    assert saved("summary.json")["warnings"] == []
    before, after = (read_report(Path(name)).outcomes for name in ("before.jsonl", "results.jsonl"))
    assert [one.key for one in before] == [one.key for one in after]
    assert len({one.key for one in after}) == 4


def test_an_interrupted_episode_goes_on_where_it_stopped(play, server):
    server.answer = lambda body, _: web.Response(status=503) if len(body["messages"]) > 3 else agent(body, _)
    play("--retries", 0)
    server.answer, server.received = agent, []
    assert play("--incremental").exit_code == 0
    assert [len(body["messages"]) for body in server.received] == [5, 7]
    assert [result["correct"] for result in saved()] == [True, True, True, None]
    assert not Path("results.jsonl.old").exists()


def test_a_skipped_trait_takes_the_rest_of_its_episode_along(play, server):
    result = play("--skip-trait", "text_answer")
    assert (len(server.received), saved("summary.json")["skipped"]) == (2, {"text_answer": 2})
    assert "2 with the trait text_answer" in result.stdout


def test_an_episode_survives_packing_as_a_config_map(toolserving):
    lines = [EPISODE | {"send_back": {"no_text": "empty"}}, line(id="plain")]
    Path("two.json").write_text(json.dumps(lines))
    packed = yaml.safe_load(toolserving("suite", "configmap", "two.json", "--name", "ours").stdout)
    again = gzip.decompress(base64.b64decode(packed["binaryData"]["suite.jsonl.gz"])).splitlines()
    assert [parse_line(json.loads(text)) for text in again] == list(map(parse_line, lines))


def test_a_choice_that_changes_reaches_the_other_apis_too():
    opening = {"api": "messages", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi."}]}
    first, second = parse_line(line(expect={"calls": []}, then=[{"user": "Go.", "tool_choice": "required"}]))
    request = Sampling().request(first, "m")
    reply = APIS["messages"].read_body(b'{"content": [{"type": "text", "text": "Hi."}], "stop_reason": "end_turn"}')
    request = type(request)(request.body, api="messages")
    assert next_request(first, request, reply, second).sent["tool_choice"] == {"type": "any"}
    with pytest.raises(InputError, match="only a chat episode"):
        parse_line(opening | {"expect": {"calls": []}, "then": [{"user": "Go.", "tool_choice": "none"}]})


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"then": [{"result": "x"}]}, "not an episode: Object contains unknown field `result`"),
        ({"then": "later"}, "not an episode: Expected `array`"),
        ({"then": [{"results": []}]}, r"then\[0\]: `results` must hold one result for each call .* has 1"),
        ({"then": [{"results": [[{"id": 1}]]}]}, "must be a list of content parts"),
        ({"then": [{"results": ["x"]}, {"user": "And?"}]}, r"then\[1\]: every step .* needs a label"),
        ({"then": [{"results": ["x"], "expect": {"calls": []}}, {}]}, "needs `user`"),
        ({"then": [{"results": ["x"], "expect": {"calls": [{"name": "fly"}]}}]}, "names fly, which is not among"),
        ({"send_back": {"reasoning": "twice"}}, "Invalid enum value 'twice'"),
        ({"then": [{"results": ["x"], "tool_choice": "nonee"}]}, "Invalid enum value 'nonee'"),
    ],
)
def test_a_bad_episode_is_refused_by_line_and_step(changes, complaint):
    with pytest.raises(InputError, match=f"^cases.jsonl:7: .*{complaint}"):
        parse_line(EPISODE | changes, "cases.jsonl:7")
