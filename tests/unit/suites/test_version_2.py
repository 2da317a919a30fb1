import functools
import hashlib
import json
from collections import Counter
from pathlib import Path

import pytest
from aiohttp import web

from tests.unit.bench.conftest import server, toolserving  # noqa: F401
from tests.unit.bench.shapes import call, completion, saved
from toolserving.bench.cases.case import parse_line
from toolserving.bench.cases.traits import TRAITS
from toolserving.bench.judge.judgement import judge
from toolserving.bench.judge.outcome import Outcome
from toolserving.bench.run.confirming import Resends
from toolserving.bench.run.episodes import next_request
from toolserving.bench.suites import builtin
from toolserving.bench.suites.answers import right_answer
from toolserving.bench.wire.request import Sampling
from toolserving.judge.apis import APIS
from toolserving.judge.reply import Usage

ALL_LINES = builtin("default@2")
LINES = [line for line in ALL_LINES if "api" not in line]


def perfect(body, request=None):
    answer = right_answer(body)
    calls = [call(name, json.dumps(arguments), f"own{at}") for at, (name, arguments) in enumerate(answer.calls)]
    return completion(*calls, content=answer.text or None)


@functools.cache
def played():
    """Each step's request, and its outcome when a perfect model answers."""
    steps = []
    for line in LINES:
        sent = None
        for case in parse_line(line, builtin=True):
            request = next_request(*sent, case) if sent else Sampling().request(case, "m")
            reply = APIS["chat"].read_body(json.dumps(perfect(request.body)).encode())
            steps.append((request.body, judge(case, request, reply)))
            sent = case, request, reply
    return steps


def test_version_2_never_changes():
    # Stored baselines pair cases by hash. To change a case, copy the folder to a new version.
    assert hashlib.sha256(json.dumps(ALL_LINES).encode()).hexdigest()[:16] == "70197d9dd19a98bf"


def test_every_label_can_be_met_and_every_case_has_its_own_key():
    assert [outcome.name for _, outcome in played() if not outcome.is_right] == []
    assert len({outcome.key for _, outcome in played()}) == len({one.name for _, one in played()}) == len(played())


def test_the_lines_in_other_apis_forms_have_right_answers_too():
    cases = [parse_line(line)[0] for line in ALL_LINES if "api" in line]
    assert {case.api for case in cases} == {"responses", "messages"}
    assert all(right_answer(case.body).calls[0][0] == case.expect.calls[0].name for case in cases)


@pytest.mark.parametrize("trait", TRAITS)
def test_each_trait_has_enough_cases_to_be_lost(trait):
    outcomes = [outcome for _, outcome in played() if trait in outcome.traits]
    # An episode ends at its first wrong step, so it can lose only one case.
    lines = {
        "/".join(outcome.name.split("/")[:2]) for outcome in outcomes if not (TRAITS[trait].basic and outcome.optional)
    }
    assert len(lines) >= (6 if TRAITS[trait].basic else 4)


def test_no_case_that_counts_toward_a_floor_has_an_invented_call_id():
    for body, outcome in played():
        ids = [one["id"] for message in body["messages"] for one in message.get("tool_calls", ())]
        assert outcome.optional or all(id.startswith("own") for id in ids), outcome.name


def test_the_longest_episode_has_thirty_steps_and_each_later_step_needs_a_result():
    steps = [outcome for _, outcome in played() if outcome.name.startswith("pages/thirty-steps")]
    assert len(steps) == 30
    assert all("needs_result" in step.traits for step in steps[1:])


def test_it_leaves_room_in_a_gates_budget_even_with_no_prefix_cache():
    tokens = sum(len(json.dumps(body, ensure_ascii=False)) for body, _ in played()) / 4
    assert len(played()) <= 900
    assert tokens <= 1_500_000


def test_sending_lost_cases_again_stays_within_the_rest_of_that_budget():
    short, long = (Outcome("", builtin=True, usage=Usage(prompt=tokens)) for tokens in (100, 60_000))
    for lost, most in ((short, 110), (long, 4)):
        resends = Resends()
        assert sum(resends.allow(lost, 1100) for _ in range(500)) == most


def test_cheap_cases_come_first_and_long_prompts_go_beside_short_ones():
    long = [at for at, line in enumerate(LINES) if line["id"].startswith("archive/")]
    assert min(long) > 0.6 * len(LINES)
    assert max(long) - min(long) > 2 * len(long)
    early = Counter(trait for _, outcome in played()[: len(played()) * 3 // 4] for trait in outcome.traits)
    assert {trait for trait in TRAITS if not early[trait]} <= {"over_8k", "over_16k", "over_32k"}


def test_prompts_that_do_not_fit_the_context_are_skipped_and_counted(toolserving, server):  # noqa: F811
    def answer(body, request):
        too_long = {"error": {"message": "This model's maximum context length is 32768 tokens."}}
        return web.json_response(too_long, status=400) if request.content_length > 4 * 24_000 else perfect(body)

    server.answer = answer
    result = toolserving("bench", "builtin:default@2", "--base-url", server.url, "--model", "m")
    assert (result.exit_code, saved("summary.json")["skipped"]) == (0, {"context": 8, "no_such_api": 20})
    assert "8 too long for the server's context" in result.stdout
    assert len(Path("results.jsonl").read_text().split("\n")) - 1 == len(played()) - 8
