import json
from pathlib import Path
from typing import get_args

import pytest
from aiohttp import web
from msgspec.structs import replace

from tests.unit.bench.shapes import WANTS_SEARCH, call, completion, judged, kinds, line, saved
from toolserving.api.gate import TraitName
from toolserving.bench.cases.traits import TRAITS
from toolserving.bench.checks.baseline import Baseline
from toolserving.bench.checks.statistics import cluster_test
from toolserving.bench.checks.terms import Terms, Thresholds
from toolserving.bench.checks.verdict import assess
from toolserving.cli._results import FORMS, render_report
from toolserving.judge.reply import failed

RIGHT, WRONG, REFUSED = (
    replace(judged(reply, expect=WANTS_SEARCH), builtin=True)
    for reply in (completion(call()), completion(call(arguments='{"q": "cats"}')), failed("HTTP 400"))
)
LOST = replace(WRONG, confirmed=True)


def run(*group, trait="edge_whitespace", size=13, elsewhere=(), twins=1, **fields):
    """600 right answers, but for these: `group` among the cases with the trait, and `elsewhere` among the others."""
    inside = [replace(one, traits=(trait,), **fields) for one in [*group, *[RIGHT] * (size - len(group))]]
    outside = [*elsewhere, *[RIGHT] * (600 - size - len(elsewhere))]
    return [replace(one, key=str(place), question=str(place // twins)) for place, one in enumerate(inside + outside)]


def check(ours, theirs=None, **terms):
    return assess(ours, Terms(baseline=theirs and Baseline("the baseline", theirs), **terms)).checks["traits"]


def test_the_resource_can_name_every_trait_and_the_docs_explain_each():
    assert list(get_args(TraitName)) == list(TRAITS)
    page = (Path(__file__).parents[3] / "docs/traits.md").read_text()
    assert [name for name in TRAITS if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    ("thoughtless", "fields", "status"),
    [
        (13, {}, "fail"),
        (12, {}, "pass"),
        (600, {}, "pass"),
        (13, {"model_changed": True}, "pass"),
    ],
)
def test_thoughts_may_not_vanish_from_one_trait(thoughtless, fields, status):
    theirs = [replace(outcome, thought=True) for outcome in run(trait="choice_required")]
    ours = [replace(outcome, thought=place >= thoughtless) for place, outcome in enumerate(theirs)]

    found = check(ours, theirs, **fields)

    assert found.status == status
    assert ("`choice_required` lose their thoughts: 0 of 13" in found.message) == (status == "fail")


def test_fishers_test_gives_the_textbook_value():
    assert cluster_test(4, 4, 4, 8) == pytest.approx(1 / 70)
    assert cluster_test(3, 4, 4, 8) == pytest.approx(17 / 70)


@pytest.mark.parametrize(
    ("value", "trait"),
    [
        ("  x", "edge_whitespace"),
        ("None", "null_like_string"),
        ("007", "typed_like_string"),
        ("a\\b", "escapes"),
        ("<b>", "markup"),
        ("é", "non_ascii"),
        ("x" * 1001, "large_argument"),
        ("", "empty_value"),
    ],
)
@pytest.mark.parametrize("as_schema", [False, True])
def test_a_users_label_gives_the_traits_of_its_values(value, trait, as_schema):
    label = {"schema": {"properties": {"q": {"const": value}}}} if as_schema else {"arguments": {"q": value}}
    outcome = judged(completion(call()), expect={"calls": [{"name": "web_search"} | label]})
    assert outcome.traits == ("not_streamed", trait)


def test_a_request_with_no_label_gives_the_traits_of_its_history():
    messages = [
        {"role": "user", "content": "word " * 7000},
        {"role": "assistant", "content": None, "tool_calls": [call(), call(id="c2")]},
        {"role": "tool", "tool_call_id": "c1", "content": "Error: no."},
    ]
    traits = judged(completion(call()), messages=messages, stream=True).traits
    assert traits == ("streamed", "after_result", "null_content", "over_8k", "error_result", "parallel_calls")


@pytest.mark.parametrize(
    ("expect", "content", "faults"),
    [
        ({"text": ["lisbon"]}, "It is Lisbon.", set()),
        ({"text": ["Lisbon"]}, "!!!!!!!!", {"wrong_text"}),
        ({"text": ["Lisbon"]}, "", {"empty_reply", "wrong_text"}),
        ({"text": ["Lisbon"]}, "Lisbon?</think>Porto.", {"wrong_text"}),
        ({"json": {"room": 7}}, '{"room": 7, "open": true}', set()),
        ({"json": {"room": 7}}, '{"room": "7"}', {"wrong_text"}),
        ({"json": {"room": 7}}, "Room 7.", {"wrong_text"}),
    ],
)
def test_silence_and_noise_fail_a_label_of_text(expect, content, faults):
    outcome = judged(completion(content=content), expect=expect)
    assert (kinds(outcome), outcome.correct) == (faults, not faults)


def test_a_trait_that_is_lost_fails_the_run_and_is_named_first():
    assessment = assess(run(*[LOST] * 13), Terms(baseline=Baseline("the baseline", run())))
    assert assessment.checks["correctness"].status == "fail"
    assert (assessment.decided_by, assessment.reason) == (
        "traits",
        "Strings lose the whitespace at their ends: 0 of 13 right, baseline 13 of 13.",
    )


@pytest.mark.parametrize(
    ("ours", "theirs", "status"),
    [
        pytest.param(run(*[LOST] * 3), run(), "fail", id="three confirmed losses"),
        pytest.param(run(*[LOST] * 2), run(), "pass", id="two may be one habit"),
        pytest.param(run(replace(REFUSED, confirmed=True)), run(), "fail", id="one confirmed refusal"),
        pytest.param(run(*[replace(WRONG, confirmed=False)] * 5), run(), "pass", id="right when sent again"),
        pytest.param(run(*[LOST] * 3, elsewhere=[LOST] * 40), run(), "pass", id="as many losses elsewhere"),
        pytest.param(run(*[LOST] * 4, size=4, elsewhere=[LOST] * 8), run(), "fail", id="four questions"),
        pytest.param(run(*[LOST] * 4, size=4, elsewhere=[LOST] * 8, twins=2), run(), "warn", id="two, asked twice"),
        pytest.param(run(*[LOST] * 3), run(*[RIGHT] * 10, *[WRONG] * 3), "pass", id="as many gains"),
        pytest.param(run(*[WRONG] * 13), run(*[WRONG] * 13), "warn", id="the baseline shares it"),
    ],
)
def test_losses_fail_a_trait_only_when_chance_cannot_explain_them(ours, theirs, status):
    assert check(ours, theirs).status == status


def test_another_model_need_not_do_what_is_optional():
    ours, theirs = run(*[replace(REFUSED, confirmed=True)] * 13, trait="image", optional=True), run(optional=True)
    terms = Terms(baseline=Baseline("the baseline", theirs), model_changed=True)
    assert check(ours, theirs).status == "fail"
    assert assess(ours, terms).verdict == "pass"
    assert check(ours, theirs, model_changed=True).message.endswith("allowed as the model changed.")


@pytest.mark.parametrize(
    ("fields", "limits", "status"),
    [
        ({"trait": "after_result"}, {}, "fail"),
        ({"trait": "after_result"}, {"min_trait_rate": 0}, "warn"),
        ({"trait": "after_result"}, {"min_correctness": 0}, "warn"),
        ({"trait": "after_result", "optional": True}, {}, "warn"),
        ({"trait": "after_result", "builtin": False}, {}, "warn"),
        ({"trait": "after_result", "builtin": False}, {"min_trait_rate": 0.5}, "fail"),
        ({"trait": "parallel_calls"}, {}, "warn"),
    ],
)
def test_with_no_baseline_only_what_any_model_can_do_has_a_floor(fields, limits, status):
    assert check(run(*[WRONG] * 13, **fields), thresholds=Thresholds(**limits)).status == status


@pytest.mark.parametrize(("tokens", "verdict"), [(512, "pass"), (8192, "fail")])
def test_a_first_gate_tells_of_replies_that_run_out_of_tokens_and_stops_a_loop(tokens, verdict):
    overrun = judged(completion(reasoning="Hmm. " * 9, finish="length"), expect=WANTS_SEARCH)
    overrun = replace(overrun, builtin=True, usage=replace(overrun.usage, completion=tokens))

    assessment = assess(run(*[overrun] * 94, size=94, trait="after_result"), Terms())

    assert assessment.verdict == verdict
    assert assessment.warnings[0].startswith("94 of 600 cases ran out of tokens outside a call")


def test_optional_cases_count_toward_no_floor():
    assessment = assess(run(*[REFUSED] * 100, size=100, trait="image", optional=True), Terms())
    assert (assessment.verdict, assessment.checks["integrity"].total) == ("pass", 500)
    assert assessment.lines("warn") == ["traits: Requests with an image fail: 0 of 100 right."]


def test_a_floor_that_is_waived_is_said_in_the_verdict():
    ours = run(*[WRONG] * 13, trait="after_result")
    assessment = assess(ours, Terms(baseline=Baseline("the baseline", ours)))
    waiver = "0 of 13 right, floor 50%; the baseline misses that floor too, so the comparison decides."
    assert (assessment.verdict, len(assessment.waivers)) == ("pass", 1)
    assert assessment.reason.endswith(waiver)
    assert assessment.waivers[0].endswith(waiver)


@pytest.fixture
def compared(bench, server):
    """Runs 100 cases, of which five want a leading space, against an earlier run that got all of them right."""
    queries = [f"{' ' * (number % 20 == 0)}owls {number}" for number in range(100)]
    lines = [line(q, seed=1, expect={"calls": [{"name": "web_search", "arguments": {"q": q}}]}) for q in queries]
    Path("values.json").write_text(json.dumps(lines))

    def run(change, *args):
        for answer, more in (
            (lambda text, _: text, ["--output", "before.jsonl"]),
            (change, ["--baseline", "before.jsonl", *args]),
        ):
            server.received = []
            server.answer = lambda body, _, answer=answer: searching(answer(body["messages"][0]["content"], body))
            result = bench(*more, suite="values.json")
        return result

    return run


def searching(query):
    return completion(call(arguments=json.dumps({"q": query}))) if query else web.Response(status=400)


def test_lost_cases_are_sent_again_and_every_form_of_the_report_names_the_trait(compared, server):
    result = compared(lambda text, _: text.strip())
    assert (result.exit_code, len(server.received)) == (1, 110)
    assert saved("summary.json")["spent"] == {"requests": 110, "uncached_tokens": 11000, "completion_tokens": 1100}
    assert 'was given "q" = "owls 0"; expected " owls 0"' in result.stdout
    for form in FORMS:
        assert "whitespace at their ends: 0 of 5 right, baseline 5 of 5" in render_report(Path("results.jsonl"), form)


def test_bad_luck_with_one_seed_is_not_confirmed(compared, server):
    result = compared(lambda text, body: text.strip() if body["seed"] == 1 else text)
    assert (result.exit_code, len(server.received)) == (0, 105)


def test_a_lost_trait_stops_a_run_early(compared, server):
    result = compared(lambda text, _: None if text[0] == " " else text, "--early-stop", "--concurrency", 1)
    assert result.exit_code == 1
    assert "Stopped early" in result.stdout
    assert len(server.received) < 50
