"""The `performance` check's decisions, on timings that are given. No test here depends on the machine's speed."""

import asyncio
import random

import pytest
from aiohttp import web
from msgspec.structs import replace

from tests.unit.bench.shapes import chunk, event, events, saved
from toolserving.bench.checks.performance import check_performance, needs_confirming
from toolserving.bench.checks.timings import Conditions, Timings
from toolserving.bench.judge.outcome import Outcome
from toolserving.bench.run import runner

ALIKE = Conditions(16, "h100")


def timings(first=200, token=20, silence=40, cached=0.9, conditions=ALIKE, **more):
    return Timings(conditions, [first] * 12, [token] * 12, [silence] * 12, [cached] * 12, **more)


def checked(*measurements, baseline=None, pairs=(), **more):
    return check_performance(measurements, baseline or timings(), pairs, 1.25, **more)


@pytest.mark.parametrize(
    ("slow", "said"),
    [
        (timings(token=66), "Time for each token is 66.0 ms, baseline 20.0 ms"),
        (timings(first=900), "Time to first token is 900 ms, baseline 200 ms"),
        (timings(silence=3000), "The longest silence in a stream is 3,000 ms"),
        (timings(cached=0), "cached is 0%, baseline 90%"),
    ],
)
def test_a_slowdown_rejects_only_when_a_second_measurement_shows_it_too(slow, said):
    assert needs_confirming(slow, timings(), 1.25, model_changed=False)
    assert [checked(*each).status for each in ([slow], [slow, timings()], [slow, slow])] == ["warn", "pass", "fail"]
    assert said in checked(slow, slow).message


def test_two_different_slowdowns_do_not_confirm_each_other():
    assert checked(timings(token=66), timings(first=900)).status == "pass"


@pytest.mark.parametrize(
    ("ours", "theirs", "model_changed", "said"),
    [
        (Conditions(16, "a10"), ALIKE, False, "the hardware changed"),
        (Conditions(4, "h100"), ALIKE, False, "the concurrency changed"),
        (ALIKE, Conditions(16, "h100", True), False, "the baseline was timed under users' load"),
        (Conditions(16, "h100", True), ALIKE, False, "this server is under users' load"),
        (ALIKE, ALIKE, True, "the model changed"),
    ],
)
def test_what_is_not_like_for_like_is_only_reported(ours, theirs, model_changed, said):
    slow, baseline = timings(token=200, conditions=ours), timings(conditions=theirs)
    check = checked(slow, slow, baseline=baseline, model_changed=model_changed)
    assert (check.status, said in check.message) == ("warn", True)
    assert not needs_confirming(slow, baseline, 1.25, model_changed=model_changed)


@pytest.mark.parametrize("busy", [{"contention": 2.5}, {"lag_ms": 150}])
def test_a_busy_gate_blames_itself_for_as_much_as_it_can_explain(busy):
    slower, far_slower = timings(token=50, **busy), timings(token=200, **busy)
    check = checked(timings(token=50), slower)
    assert (check.status, "The gate's own pod was too busy" in check.message) == ("warn", True)
    assert checked(far_slower, far_slower).status == "fail"
    assert "own pod was busy" in checked(timings(**busy)).message


def test_a_difference_too_small_to_matter_passes():
    slower = timings(first=60, token=1.5, silence=300)
    assert checked(slower, slower, baseline=timings(first=5, token=0.1, silence=1)).status == "pass"


def test_equal_servers_whose_timings_vary_are_not_rejected():
    """Each measurement has its own mood, of 5%; each request varies by 20% more, and one in ten is held up."""
    rng = random.Random(0)

    def measure():
        mood = rng.lognormvariate(0, 0.05)

        def times(usual):
            return [usual * mood * rng.lognormvariate(0, 0.2) * (1 + 4 * (rng.random() < 0.1)) for _ in range(12)]

        return Timings(ALIKE, times(500), times(20), times(600))

    assert sum(checked(measure(), measure(), baseline=measure()).status == "fail" for _ in range(2000)) <= 2


def test_arguments_that_the_baseline_streamed_may_not_be_held_back():
    def pairs(ours, theirs):
        return [(Outcome("k", held_back=ours), Outcome("k", held_back=theirs))] * 4

    assert checked(timings(), pairs=pairs(True, False)).status == "fail"
    assert checked(timings(), pairs=pairs(True, False), model_changed=True).status == "warn"
    assert checked(timings(), pairs=pairs(True, True)).status == "pass"


def test_the_server_is_timed_from_its_stream(bench, server):
    async def paced(body, request):
        response = web.StreamResponse()
        await response.prepare(request)
        for pause in (0.03, 0.01, 0.04):
            await asyncio.sleep(pause)
            await response.write(event(chunk(content="a")))
        usage = {"prompt_tokens": 100, "completion_tokens": 3, "prompt_tokens_details": {"cached_tokens": 80}}
        await response.write(events(chunk(finish="length"), {"choices": [], "usage": usage}))
        return response

    server.timed = paced
    assert bench("--performance", "--hardware", "h100").exit_code == 0

    found = saved()[0]["run"]["timings"]
    assert (found["conditions"], found["cached_share"]) == ({"concurrency": 5, "hardware": "h100"}, [0.8] * 12)
    assert min(found["first_token_ms"]) >= 29
    assert all(token <= silence + 0.1 for token, silence in zip(found["token_ms"], found["silence_ms"], strict=True))


@pytest.mark.parametrize(("second", "status"), [(20, 0), (66, 1)])
def test_a_run_measures_again_against_its_stored_baseline(bench, monkeypatch, second, status):
    tokens = [20, 66, second]

    async def time_server(client, sampling, conditions):
        return replace(timings(token=tokens.pop(0)), conditions=conditions)

    monkeypatch.setattr(runner, "time_server", time_server)
    bench("--performance", "--output", "before.jsonl")

    assert (bench("--performance", "--baseline", "before.jsonl").exit_code, tokens) == (status, [])
