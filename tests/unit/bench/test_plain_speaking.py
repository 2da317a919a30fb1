"""A report must not leave its reader with a wrong idea."""

import json
import random

from msgspec.structs import replace

from tests.unit.bench.shapes import WANTS_SEARCH, call, completion, judged
from toolserving.bench.checks.apis import check_api
from toolserving.bench.checks.baseline import Baseline
from toolserving.bench.checks.terms import Terms
from toolserving.bench.checks.verdict import assess, with_checks, without_verdict
from toolserving.bench.report import plain, stored
from toolserving.bench.report.model import Run, build_report
from toolserving.judge.reply import failed

RIGHT = judged(completion(call()), expect=WANTS_SEARCH)
MISNAMED = judged(completion(call(arguments='{"query": "owls"}')), expect=WANTS_SEARCH)


def keyed(outcomes):
    return [replace(outcome, key=str(place)) for place, outcome in enumerate(outcomes)]


def reported(outcomes, terms=None):
    return build_report(Run("m", assess(outcomes, terms or Terms())), outcomes)


def test_no_check_passes_on_part_of_a_run():
    stopped = assess([MISNAMED] * 11, Terms(), stopped_by="schema")
    halted = without_verdict(assess([RIGHT] * 11, Terms()), "The run stalled.")
    assert stopped.lines("pass") == halted.lines("pass") == []
    assert stopped.checks["correctness"].message == (
        "Right answers 0% (0 of 11 cases), no floor set; the run ended too soon to say."
    )


def test_a_fault_is_called_most_of_them_only_when_it_is():
    varied = [judged(completion(call(arguments=json.dumps({f"k{n % 22}": 1})))) for n in range(23)]
    assert reported(varied).message.endswith(
        "Most faults are schema_violation (23 of 23), such as: "
        'web_search was given "k0", which its schema does not allow.'
    )
    assert " Most faults: " in reported([MISNAMED] * 23).message


def test_a_score_stands_beside_the_baselines_figure_for_the_same_thing():
    unwanted = judged(completion(call()), expect={"calls": []})
    outcomes = keyed([RIGHT] * 90 + [unwanted] * 10)
    checks = assess(outcomes, Terms(baseline=Baseline("the baseline", outcomes))).checks
    for name in ("schema", "integrity", "trigger", "correctness"):
        assert checks[name].baseline_score == checks[name].score


def test_only_a_users_own_tools_are_to_be_renamed():
    assert len(reported([MISNAMED] * 5).renames) == 1
    assert reported([replace(MISNAMED, builtin=True)] * 5).renames == []


def test_failed_requests_are_mentioned_in_plain_words_and_only_if_there_are_any():
    assert "2, of which 2 gave a call\n" in plain.render(reported([RIGHT] * 2))
    assert "2, of which 1 gave a call; 1 request failed\n" in plain.render(reported([RIGHT, judged(failed("500"))]))


def test_the_verdict_says_when_outcomes_did_not_fit_the_report(monkeypatch):
    monkeypatch.setattr(stored, "REPORT_SIZE", 4000)
    noise = random.Random(0)
    report = reported([replace(RIGHT, key=noise.randbytes(8).hex()) for _ in range(600)])
    report.run.assessment.warnings.extend(["Something else."] * 20)
    verdict = json.loads(stored.verdict_message(report, stored.pack(report)))
    assert "of 600 outcomes fit in this report" in verdict["warnings"][0]


def test_a_waived_floor_is_in_the_verdicts_message():
    declined = judged(completion(content="No."), expect=WANTS_SEARCH)
    outcomes = keyed([RIGHT] * 100 + [declined] * 100)
    report = reported(outcomes, Terms(baseline=Baseline("the baseline", outcomes)))
    assert report.run.assessment.verdict == "pass"
    assert "Wanted calls made 50% (100 of 200 cases), floor 70%; the baseline misses that floor too" in report.message
    waivers = json.loads(stored.verdict_message(report, stored.pack(report)))["waivers"]
    assert [line.partition(":")[0] for line in waivers] == ["trigger"]


def test_so_is_one_that_is_waived_on_a_second_api():
    declined = judged(completion(content="No."), expect=WANTS_SEARCH)
    outcomes = [replace(one, api="messages") for one in keyed([RIGHT, declined] * 50)]
    terms = Terms(baseline=Baseline("the baseline", outcomes), apis=("chat", "messages"))
    whole = with_checks(assess([RIGHT] * 100, Terms()), {"messages": check_api("messages", outcomes, {}, terms)})
    assert (whole.verdict, len(whole.waivers)) == ("pass", 1)
    assert "the baseline misses that floor too" in whole.reason
