import json

import pytest

from sandbox.simulator import faults, model, prompts
from sandbox.simulator.apis import CHAT
from sandbox.simulator.instances import instance
from sandbox.simulator.options import read_options
from sandbox.simulator.wire import Query
from toolserving.bench.cases.labels import match_calls
from toolserving.bench.cases.schemas import validator
from toolserving.bench.cases.suite import read_cases

OPTIONS = read_options(["serve", "m", "--tool-strict-level", "parameter"], {})


@pytest.fixture(scope="module")
def cases():
    return list(read_cases("builtin:default@1"))


def reply_to(body, text="", render=prompts.render):
    return model.reply(Query(CHAT, body, body), render(body), OPTIONS, faults.parse(text))


def replies(cases, text=""):
    return [(case, reply_to(case.body, text)) for case in cases]


def made(reply):
    return [(call.name, json.loads(call.arguments)) for call in reply.calls]


def valid(case, reply):
    return all(validator(case.tools[name]).is_valid(arguments) for name, arguments in made(reply))


def right(case, reply):
    return match_calls(case.expect.calls, made(reply)) is None


def share(answers, test):
    wanting = [(case, reply) for case, reply in answers if case.expect.calls]
    return sum(test(case, reply) for case, reply in wanting) / len(wanting)


@pytest.mark.parametrize("text", ["", "no-enforcement", "verbose"])
def test_every_built_in_case_gets_a_valid_and_right_answer(cases, text):
    assert [case.id for case, reply in replies(cases, text) if not (valid(case, reply) and right(case, reply))] == []


def test_lost_enforcement_breaks_the_given_share_of_ordinary_calls(cases):
    assert share(replies(cases, "no-enforcement=0.2"), valid) == pytest.approx(0.8, abs=0.08)


def test_lost_calls_leave_plain_text(cases):
    answers = replies(cases, "lose-calls")

    assert share(answers, lambda _, reply: reply.text == model.PROSE) == pytest.approx(0.8, abs=0.08)


def test_leaked_calls_are_markup_in_the_text(cases):
    answers = replies(cases, "leak-markup")

    assert share(answers, lambda _, reply: "<tool_call>" in reply.text) == pytest.approx(0.3, abs=0.08)
    assert not any(reply.text and reply.calls for _, reply in answers)


def test_behind_another_parser_than_the_one_it_needs_every_call_leaks(cases):
    def answers(parser):
        options, needs = read_options(["serve", "m", "--tool-call-parser", parser], {}), faults.parse("needs-parser")
        return [model.reply(Query(CHAT, c.body, c.body), prompts.render(c.body), options, needs) for c in cases[:20]]

    made_calls = [bool(reply.calls) for reply in answers("hermes")]
    assert any(made_calls) and not any(reply.calls for reply in answers("mistral"))
    assert ["<tool_call>" in reply.text for reply in answers("mistral")] == made_calls


def test_wrong_values_still_meet_their_schemas(cases):
    answers = replies(cases, "wrong-values")

    assert share(answers, valid) == 1
    assert share(answers, right) == pytest.approx(0.52, abs=0.1)


def test_a_verbose_model_takes_three_times_the_tokens(cases):
    def tokens(text):
        return sum(len(list(reply.tokens())) for _, reply in replies(cases[:20], text))

    assert tokens("verbose") == pytest.approx(3 * tokens(""), rel=0.05)


def test_the_model_makes_up_what_its_prompt_has_lost(cases):
    def without(role):
        return lambda chat: prompts.render(chat | {"messages": [m for m in chat["messages"] if m["role"] != role]})

    later = [case for case in cases if case.expect.calls and case.body["messages"][-1]["role"] == "tool"]
    blind = [(case, reply_to(case.body, render=without("tool"))) for case in later]
    toolless = [reply_to(case.body, render=lambda chat: prompts.render(chat | {"tools": []})) for case in later]

    assert share(blind, valid) == 1
    assert 0 < share(blind, right) < 0.7
    assert sum(bool(reply.calls) for reply in toolless) < len(later) / 2


def test_a_case_without_a_label_calls_the_tool_that_it_speaks_of():
    tools = [{"function": {"name": name}} for name in ("get_time", "send_mail")]
    request = {"messages": [{"role": "user", "content": "Send Ada a mail."}], "tools": tools}

    assert made(reply_to(request)) == [("send_mail", {})]
    assert made(reply_to(request | {"tool_choice": "none"})) == []


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string", "pattern": r"^[A-Z]{3}-\d{4}$"},
        {"type": "string", "minLength": 12, "maxLength": 12},
        {"type": "string", "pattern": "^[a-f]+$", "minLength": 6},
        {"type": "integer", "exclusiveMinimum": 10, "multipleOf": 7},
        {"type": "integer", "exclusiveMaximum": -3},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.5},
        {"type": ["null", "integer"], "not": {"type": "null"}},
        {"type": "array", "minItems": 3, "uniqueItems": True, "items": {"type": "string"}},
        {"type": "array", "prefixItems": [{"const": 1}, {"type": "boolean"}], "items": False},
        {"type": "object", "minProperties": 2, "properties": {"a": {"enum": [4]}, "b": {"type": "null"}}},
        {"oneOf": [{"type": "integer"}, {"type": ["integer", "boolean"]}]},
        {"$ref": "#/definitions/id", "definitions": {"id": {"const": "x"}}},
        {"type": "object", "required": ["next"], "properties": {"next": {"anyOf": [{"type": "null"}, {"$ref": "#"}]}}},
    ],
    ids=json.dumps,
)
def test_a_value_is_found_for_a_schema(schema):
    assert validator(schema).is_valid(instance(schema))
