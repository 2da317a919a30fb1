import dataclasses

import pytest
from msgspec.structs import replace

from benchmarks import error_rates
from tests.unit.bench.shapes import WANTS_SEARCH, call, completion, judged
from toolserving.api.gate import GateSpec
from toolserving.bench.checks.baseline import Baseline, fit
from toolserving.bench.checks.early_stop import EarlyStop
from toolserving.bench.checks.statistics import binomial_tail, interval, sign_test
from toolserving.bench.checks.terms import Terms, Thresholds
from toolserving.bench.checks.verdict import assess
from toolserving.judge.reply import failed, unanswered

RIGHT, WRONG, INVALID, MISSED, OVERRAN, FAILED, LOST, WORDY = (
    judged(reply, expect=WANTS_SEARCH)
    for reply in (
        completion(call()),
        completion(call(arguments='{"q": "cats"}')),
        completion(call(arguments="{}")),
        completion(content="No."),
        completion(reasoning="Hmm", finish="length"),
        failed("HTTP 500"),
        unanswered("HTTP 503"),
        completion(call(), tokens=20),
    )
)
CALLS, DECLINES = judged(completion(call())), judged(completion(content="No."))


def run(count=0, odd=None, rest=RIGHT, total=400):
    return [replace(odd if place < count else rest, key=str(place)) for place in range(total)]


def against(outcomes, **terms):
    return Terms(baseline=Baseline("the baseline", outcomes), **terms)


def failing(outcomes, terms=None):
    return {name for name, check in assess(outcomes, terms or Terms()).checks.items() if check.status == "fail"}


def test_the_statistics_give_textbook_values():
    assert sign_test(9, 1) == pytest.approx(11 / 1024)
    assert binomial_tail(2, 10, 0.1) == pytest.approx(1 - 0.9**10 - 0.9**9)
    assert interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_the_flags_and_the_resource_have_the_same_defaults():
    # Unset, the limit on slowdown depends on the engine.
    names = set(Thresholds.__struct_fields__) - {"max_slowdown"}
    assert all(getattr(GateSpec(), name) == getattr(Thresholds(), name) for name in names)


@pytest.mark.parametrize(
    ("outcomes", "checks"),
    [
        (run(4, INVALID), set()),
        (run(5, INVALID), {"schema"}),
        (run(9, FAILED), set()),
        (run(10, FAILED), {"integrity"}),
        (run(200, OVERRAN), set()),
        (run(120, MISSED), set()),
        (run(121, MISSED), {"trigger"}),
        (run(300, WRONG), set()),
        ([replace(outcome, builtin=True) for outcome in run(161, WRONG)], {"correctness"}),
    ],
)
def test_each_floor_holds_with_no_baseline(outcomes, checks):
    assert failing(outcomes) == checks


@pytest.mark.parametrize(
    ("outcomes", "checks"),
    [
        (run(8, WRONG), set()),
        (run(9, WRONG), {"correctness"}),
        (run(20, MISSED), {"trigger", "correctness"}),
        (run(20, OVERRAN), {"integrity", "trigger", "correctness"}),
        (run(210, WORDY), set()),
        (run(260, WORDY), {"cost"}),
    ],
)
def test_a_run_fails_when_it_is_worse_than_the_baseline_beyond_chance(outcomes, checks):
    assert failing(outcomes, against(run())) == checks


def test_a_floor_that_production_misses_is_a_warning_and_the_comparison_decides():
    terms = against(run(30, INVALID))
    assessment = assess(run(32, INVALID), terms)
    assert (assessment.verdict, assessment.checks["schema"].status) == ("pass", "warn")
    assert "schema" in failing(run(60, INVALID), terms)


def test_a_baseline_of_a_few_cases_excuses_no_floor():
    baseline, warnings = fit("the baseline", run(2, INVALID, total=5), run())
    assert failing(run(30, INVALID)[::-1], Terms(baseline=baseline)) == {"schema"}
    assert warnings == ["Compared with the baseline on only 5 of 400 cases."]


def test_a_baseline_with_other_labels_says_nothing_of_right_answers():
    planned = [replace(outcome, label="new") for outcome in run(50, WRONG)]
    assert failing(planned, Terms(baseline=fit("the baseline", run(), planned)[0])) == set()


def test_accuracy_cannot_sink_by_small_steps():
    assert failing(run(14, WRONG), against(run(7, WRONG))) == set()
    assert failing(run(14, WRONG), against(run(7, WRONG), first_baseline=Baseline("the first", run()))) == {
        "correctness"
    }


@pytest.mark.parametrize("declined", [60, 140])
def test_on_unlabelled_cases_calling_more_or_less_fails_unless_the_model_changed(declined):
    before, after = run(100, DECLINES, CALLS), run(declined, DECLINES, CALLS)
    assert failing(after, against(before)) == {"trigger"}
    assert assess(after, against(before, model_changed=True)).checks["trigger"].status == "warn"


def test_a_new_model_may_cost_more_but_not_answer_worse():
    assert failing(run(400, WORDY), against(run(), model_changed=True)) == set()
    assert failing(run(20, WRONG), against(run(), model_changed=True)) == {"correctness"}


def test_f1_gates_only_when_a_floor_is_set():
    before, after = run(100, DECLINES, CALLS), run(300, CALLS, DECLINES)
    assert assess(after, against(before)).trigger_f1 == pytest.approx(2 / 3)
    assert failing(after, against(before)) == set()
    assert failing(after, against(before, thresholds=Thresholds(min_trigger_f1=0.8))) == {"trigger"}


@pytest.mark.parametrize(
    ("outcomes", "verdict"),
    [
        (run(total=99), "inconclusive"),
        (run(total=100), "pass"),
        (run(4, LOST), "pass"),
        (run(5, LOST), "inconclusive"),
        (run(50, LOST, INVALID, total=60), "fail"),
    ],
)
def test_a_failed_check_decides_and_otherwise_too_little_evidence_is_inconclusive(outcomes, verdict):
    assert assess(outcomes, Terms()).verdict == verdict


@pytest.mark.parametrize(
    ("probes", "verdict"),
    [(run(1, INVALID, total=8), "pass"), (run(2, INVALID, total=8), "fail"), (run(5, MISSED, total=8), "inconclusive")],
)
def test_two_broken_probes_fail_where_enforcement_is_required(probes, verdict):
    outcomes = run() + [replace(probe, probe=True) for probe in probes]
    assert assess(outcomes, Terms()).verdict == verdict
    assert assess(outcomes, Terms(enforcement_required=False)).verdict == "pass"


def test_faults_that_return_first_do_not_stop_a_run():
    early_stop = EarlyStop(Terms(), 2400)
    assert not any(early_stop.observe(turn, INVALID) for turn in range(199, 2400, 200))


@pytest.mark.parametrize(("cases", "every", "stops_after"), [(400, 40, 161), (100_000, 5, 16)])
def test_a_run_stops_once_its_floor_is_out_of_reach_or_all_but_surely_missed(cases, every, stops_after):
    early_stop = EarlyStop(Terms(), cases)
    stops = (turn + 1 for turn in range(cases) if early_stop.observe(turn, RIGHT if turn % every else INVALID))
    assert next(stops) == stops_after


def test_a_run_is_not_stopped_at_a_floor_that_production_misses():
    early_stop = EarlyStop(against(run(100, INVALID)), 400)
    assert not any(early_stop.observe(turn, outcome) for turn, outcome in enumerate(run(100, INVALID)))


def test_the_simulation_tells_a_92_percent_server_from_an_equal_one():
    worse = dataclasses.replace(error_rates.NOISY, invalid=0.08)
    assert len(error_rates.simulate(error_rates.NOISY, worse, 20)) == 20
    assert len(error_rates.simulate(error_rates.NOISY, error_rates.NOISY, 20)) <= 1
