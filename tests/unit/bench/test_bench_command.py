import asyncio
import hashlib
import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from aiohttp import web

from tests.unit.bench.shapes import (
    TOOLS,
    call,
    chunk,
    completion,
    event,
    fragment,
    line,
    misnaming,
    number,
    opening,
    saved,
)


def error(status, message="no", **headers):
    return web.json_response({"error": {"message": message}}, status=status, headers=headers)


def write(name, *lines):
    Path(name).write_text("".join(json.dumps(each) + "\n" for each in lines))
    return name


def test_k2vvs_command_line_gives_its_files_and_figures(bench, server):
    replies = [
        completion(call()),
        completion(call(arguments="{}")),
        completion(content="No."),
        completion(finish="length"),
    ]
    server.answer = lambda body, _: [*replies, error(400)][number(body)]
    cases = [{"messages": [{"role": "_input", "content": f"é {n}"}], "tools": TOOLS, "stream": True} for n in range(5)]
    Path("k2.jsonl").write_text("\n\n".join(map(json.dumps, cases)))

    result = bench("--temperature", 0.6, "--max-tokens", 99, "--extra-body", '{"top_k": 2}', suite="k2.jsonl")

    request = {
        "messages": [{"role": "system", "content": "é 0"}],
        "tools": TOOLS,
        "stream": True,
        "stream_options": {"include_usage": True},
        "model": "m",
        "temperature": 0.6,
        "max_tokens": 99,
    }
    assert request | {"top_k": 2} in server.received
    lines, summary = saved(), saved("summary.json")
    assert (lines[0]["request"], lines[0]["extra_body"]) == (request, {"top_k": 2})
    assert lines[0]["hash"] == hashlib.md5(json.dumps(request, sort_keys=True, ensure_ascii=False).encode()).hexdigest()
    assert [(row["data_index"], row["status"], row["finish_reason"], row["tool_calls_valid"]) for row in lines] == [
        (1, "success", "tool_calls", True),
        (3, "success", "tool_calls", False),
        (5, "success", "stop", None),
        (7, "success", "length", None),
        (9, "failed", None, None),
    ]
    expected = {
        "success_count": 4,
        "failure_count": 1,
        "finish_stop": 1,
        "finish_tool_calls": 2,
        "finish_others": 1,
        "finish_others_detail": {"length": 1},
        "schema_validation_error_count": 1,
        "successful_tool_call_count": 1,
        "usage": {"prompt_tokens": 400, "completion_tokens": 40, "total_tokens": 440},
        "schema_accuracy": 0.5,
        "faults": {"schema_violation": 1, "truncated": 1, "request_failed": 1},
        "verdict": "fail",
    }
    assert {key: summary[key] for key in expected} == expected
    assert result.exit_code == 1


def test_labels_and_ids_are_not_sent(bench, server):
    assert bench(suite=write("one.jsonl", line(id="a", expect={"calls": [{"name": "web_search"}]}))).exit_code == 0
    assert server.received == [line(model="m")]
    assert (saved()[0]["correct"], saved()[0]["faults"]) == (True, [])


@pytest.mark.parametrize("streamed", [True, False])
def test_the_extra_body_can_stream_every_case_or_none(bench, server, streamed):
    assert bench("--extra-body", json.dumps({"stream": streamed})).exit_code == 0
    assert {(body["stream"], "stream_options" in body) for body in server.received} == {(streamed, streamed)}


def test_k2vvs_results_are_a_baseline_whatever_the_model_and_route(bench, server):
    bench()
    theirs = [
        {
            "data_index": row["data_index"],
            "request": row["request"] | {"model": "kimi-k2"},
            "extra_body": {"provider": {"only": ["moonshot"]}},
            "response": completion(call()),
            "status": "success",
        }
        for row in saved()
    ]
    server.answer = lambda body, _: completion(call(arguments='{"q": "cats"}'))

    result = bench("--baseline", write("official.jsonl", *theirs))

    assert result.exit_code == 1
    assert "worse than the baseline on 40 cases, better on 0" in result.stdout


def test_other_sampling_means_no_comparison_and_a_warning(bench):
    bench("--output", "old.jsonl", "--temperature", 1)
    result = bench("--baseline", "old.jsonl", "--temperature", 0, "--json")
    assert json.loads(result.stdout)["warnings"] == [
        "Not compared with the baseline on 40 cases: "
        "it was sampled with temperature=1, and this run with temperature=0."
    ]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--use_raw_completions"], "bypasses the server's tool parser"),
        (["--extra-body", "[1]"], "must be a JSON object"),
        (["--min-schema-accuracy", "nan"], "not a number"),
        (["--base-url", "localhost:8000"], "must look like"),
        (["--output", "suite.jsonl"], "would overwrite"),
        (["--summary", "gone/summary.json"], "does not exist"),
        (["--baseline", "suite.jsonl"], "suite.jsonl:1: not a result"),
        (["missing.jsonl"], "missing.jsonl: No such file"),
    ],
)
def test_bad_input_exits_2_before_anything_is_sent(bench, server, args, cause):
    result = bench(*args)
    assert (result.exit_code, server.received) == (2, [])
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("status", "said", "cause"),
    [(401, "Bad key sk-secret", "refused the API key"), (404, "The model `m` does not exist.", "does not serve")],
)
def test_a_refused_key_or_model_exits_2_and_keeps_the_last_results(bench, server, status, said, cause):
    bench()
    server.answer = lambda *_: error(status, said)
    result = bench("--api-key", "sk-secret")
    assert (result.exit_code, len(saved())) == (2, 40)
    assert cause in result.stderr
    assert "sk-secret" not in result.output


def test_a_busy_server_is_asked_again_after_the_wait_that_it_names(bench, server):
    times = []

    def busy_once(*_):
        times.append(time.monotonic())
        return completion(call()) if times[1:] else error(429, **{"Retry-After": "1"})

    server.answer = busy_once
    assert bench(suite=write("one.jsonl", line())).exit_code == 0
    assert times[1] - times[0] >= 0.99


@pytest.mark.parametrize(("status", "tries", "exit_code"), [(503, 3, 3), (500, 1, 1)])
def test_retries_are_bounded_and_only_for_requests_that_got_no_answer(bench, server, status, tries, exit_code):
    server.answer = lambda body, _: error(status, **{"Retry-After": "0"}) if number(body) < 5 else completion(call())
    assert bench("--retries", 2).exit_code == exit_code
    assert sum(number(body) == 0 for body in server.received) == tries
    assert bench("--incremental", "--retries", 0).exit_code == exit_code
    assert sum(number(body) == 0 for body in server.received) == tries + 1


def test_a_server_that_is_not_there_is_inconclusive(bench, server):
    server.stop()
    result = bench("--retries", 0)
    assert result.exit_code == 3
    assert "does not answer" in result.stdout


@pytest.mark.parametrize(("text", "faults"), [(" " * 40, ["truncated", "invalid_json"]), ('"q": "slow', [])])
def test_at_the_timeout_a_loop_is_a_fault_and_slowness_is_not(bench, server, text, faults):
    async def never_ends(body, request):
        await (response := web.StreamResponse()).prepare(request)
        await response.write(event(chunk(opening(arguments="{"))) + event(chunk(fragment(text))))
        await asyncio.Event().wait()

    server.answer = never_ends
    bench("--timeout", 1, "--retries", 0, suite=write("one.jsonl", line(stream=True)))
    assert [fault["kind"] for fault in saved()[0]["faults"]] == faults


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_after_an_interruption_only_what_is_missing_is_sent(bench, server, ending):
    reached = threading.Event()

    async def hangs_at_25(body, request):
        if number(body) == 25:
            reached.set()
            await asyncio.Event().wait()
        return completion(call())

    server.answer = hangs_at_25
    command = "-m", "toolserving", "bench", "suite.jsonl", "--base-url", server.url, "--model", "m", "--concurrency=1"
    with subprocess.Popen([sys.executable, "-X", "importtime", *command], stderr=Path("log").open("w")) as process:
        reached.wait(120)
        process.send_signal(ending)
    assert process.returncode == (3 if ending == signal.SIGINT else -ending)
    assert not {"kopf", "kubernetes", "pydantic", "rich", "jinja2"} & set(Path("log").read_text().split())
    with Path("results.jsonl").open("ab") as results:
        results.write('{"data_index": 26, "request": {"é'.encode()[:-1])
    server.answer, server.received = lambda *_: completion(call()), []

    assert bench("--incremental").exit_code == 0

    assert sorted(map(number, server.received)) == list(range(25, 40))
    assert [row["data_index"] for row in saved()] == list(range(1, 41))


def test_resuming_with_another_model_sets_the_old_answers_aside(bench):
    bench()
    bench("--incremental", "--model", "other")
    assert {row["request"]["model"] for row in saved()} == {"other"}
    assert Path("results.jsonl.old").read_text().count("\n") == 40


def test_an_early_stop_ends_a_bad_run_but_not_one_whose_faults_are_sorted_first(bench, server):
    server.answer = misnaming(every=1)
    assert bench("--early-stop").exit_code == 1
    assert len(server.received) < 20
    server.answer = lambda body, _: completion(call(arguments="{}") if number(body) < 10 else call())
    assert bench("--early-stop", "--min-schema-accuracy", 0.7).exit_code == 0


def test_repair_answers_an_invalid_call_with_its_error_until_it_is_valid(bench, server):
    def mends_on_the_second_try(body, request):
        return completion(call() if len(body["messages"]) == 5 or number(body) else call(arguments='{"q": '))

    server.answer = mends_on_the_second_try
    bench("--repair", 3)

    [last] = [body for body in server.received if len(body["messages"]) == 5]
    assert [message["role"] for message in last["messages"]] == ["user", "assistant", "tool", "assistant", "tool"]
    assert "web_search was given arguments that are not JSON" in last["messages"][-1]["content"]
    assert saved("summary.json")["repairs"] == {"tried": 1, "made_valid": 1, "turns": 2, "tokens": 220}
    assert saved()[0]["tool_calls_valid"] is False


def test_names_that_the_model_keeps_using_are_suggested(bench, server):
    habits = [call("search_web"), call("get_weather", '{"city_name": "Oslo"}')]
    server.answer = lambda body, _: completion(habits[number(body) % 2])
    shown = bench().stdout
    assert 'called "search_web" for "web_search" 20 times. Consider renaming the tool' in shown
    assert 'gave get_weather "city_name" for "location" 20 times. Consider renaming the argument' in shown


def test_a_violation_that_no_grammar_prevents_is_said_to_be_one(bench, server):
    server.answer = lambda *_: completion(call("tag", '{"tags": [1, 1]}'))
    assert "No strict level could have prevented 40 of 40 schema violations" in bench().stdout


def test_probes_in_a_suite_count_toward_enforcement_alone(bench, server):
    server.answer = lambda body, _: completion(call(arguments="{}") if number(body) >= 100 else call())
    assert bench(write("probes.jsonl", *(line(f"Break {100 + n}", expect={"probe": True}) for n in range(4)))).exit_code
    checks = saved("summary.json")["checks"]
    assert (checks["enforcement"]["status"], checks["schema"]["score"]) == ("fail", 1)


def test_thoughts_in_the_content_are_a_fault_if_a_parser_is_set_or_the_baseline_had_none(bench, server):
    bench("--output", "silent.jsonl")
    server.answer = lambda *_: completion(call(), content="<think>Owls.</think>")

    assert bench("--output", "aloud.jsonl").exit_code == bench("--baseline", "aloud.jsonl").exit_code == 0
    for arguments in (["--has-reasoning-parser"], ["--baseline", "silent.jsonl"]):
        assert (bench(*arguments).exit_code, saved("summary.json")["faults"]) == (1, {"leaked_reasoning": 40})
