import asyncio
import base64
import hashlib
import json
import os
import random
import signal
from pathlib import Path

import pytest
from aiohttp import web
from msgspec.structs import replace

from tests.unit.bench.shapes import call, completion, judged, misnaming, number, saved
from toolserving.bench.checks.terms import Check, Terms
from toolserving.bench.checks.verdict import Assessment, assess
from toolserving.bench.judge.outcome import Example
from toolserving.bench.report.model import Run, build_report
from toolserving.bench.report.stored import pack, verdict_message
from toolserving.bench.run.gate import is_version
from toolserving.bench.run.records import read_report


@pytest.fixture
def gate(toolserving, server):
    """Gives the exit status and the verdict, and stores the report as the operator would."""

    def run(*args, store="report.gz"):
        target = "--base-url", server.url, "--model", "m", "--expect-version", "0.31.0", "--min-calls", 10
        result = toolserving("gate", "suite.jsonl", *target, "--verdict-file", "verdict.json", *args)
        prefix, encoded = result.output.splitlines()[-1].split(" ")
        Path(store).write_bytes(packed := base64.b64decode(encoded))
        verdict = saved("verdict.json")
        assert (prefix, verdict["reportSha256"]) == ("toolserving-report:", hashlib.sha256(packed).hexdigest())
        return result.exit_code, verdict

    return run


def wrong_on(count):
    return lambda body, _: completion(call(arguments='{"q": "cats"}') if number(body) < count else call())


def test_a_failed_gate_gives_the_notes_that_fit_its_faults(gate, server):
    notes = (
        "--note=image,correctness=See a=b.",
        "--note=enforcement=No.",
        "--note=ref_schema=No.",
        "--note=not_streamed=Yes.",
    )
    assert gate(*notes)[1]["warnings"] == []

    server.answer = wrong_on(30)
    status, verdict = gate(*notes, "--min-correctness=0.9")

    assert status == 1
    assert [warning for warning in verdict["warnings"] if len(warning) < 10] == ["See a=b.", "Yes."]


def test_a_good_server_passes(gate):
    status, verdict = gate()
    assert len(verdict.pop("suiteDigest")) == len(verdict.pop("reportSha256")) == 64
    assert status == 0
    assert verdict == {
        "format": 1,
        "verdict": "pass",
        "message": "Schema accuracy 100% (40 of 40 calls), floor 99%.",
        "schemaAccuracy": 1,
        "calls": 40,
        "validCalls": 40,
        "failures": [],
        "warnings": [],
        "waivers": [],
        "scores": {"enforcement": 1, "schema": 1, "integrity": 1, "trigger": 1, "correctness": 1},
    }


def test_a_rejection_gives_the_figures_and_the_commonest_fault(gate, server):
    server.answer = misnaming(every=10)
    status, verdict = gate("--no-early-stop")
    assert (status, verdict["failures"]) == (1, ["schema: Schema accuracy 90% (36 of 40 calls), floor 99%."])
    assert verdict["message"].endswith(
        'Most faults: web_search was given "query", which its schema does not allow (4 times).'
    )


@pytest.mark.parametrize(("level", "status", "where"), [("parameter", 1, "failures"), ("function", 0, "warnings")])
def test_enforcement_is_required_only_at_parameter(gate, server, level, status, where):
    server.probe = server.obliging
    exit_code, verdict = gate("--strict-level", level)
    assert exit_code == status
    assert verdict[where] == ["enforcement: Schemas are not enforced: 8 of 8 probe calls broke theirs."]


@pytest.mark.parametrize("version", ["0.30.0", None])
def test_another_version_than_the_pinned_one_fails(gate, server, version):
    server.version = version
    status, verdict = gate()
    assert (status, server.received) == (1, [])
    assert verdict["failures"][0].endswith("and 0.31.0 was pinned.")


def test_a_forks_suffix_is_the_same_version():
    assert all(
        is_version(text, "0.31.1") for text in ("0.31.1", "v0.31.1", "0.31.1+cpu", "0.31.1-ours", "0.31.1.post2")
    )
    assert not any(is_version(text, "0.31.1") for text in ("0.31.10", "0.31.1rc1", "0.31.1.1", "10.31.1", "dev"))


def test_a_stored_report_is_the_next_baseline_under_any_model_name(gate, server):
    gate(store="first.gz")
    server.answer = wrong_on(7)
    assert gate("--baseline", "first.gz", "--model", "renamed", store="stable.gz")[0] == 0
    server.answer = wrong_on(14)
    assert gate("--baseline", "stable.gz")[0] == 0
    status, verdict = gate("--baseline", "stable.gz", "--first-baseline", "first.gz")
    assert status == 1
    assert "worse than the first passing run on 14 cases, better on 0" in verdict["message"]


def test_a_missing_baseline_is_a_warning(gate):
    status, verdict = gate("--baseline", "gone")
    assert (status, verdict["warnings"]) == (0, ["Not compared with the baseline: gone does not exist."])


def test_a_running_server_is_measured_as_the_baseline_with_its_own_key(gate, server, production, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "candidate-key")
    monkeypatch.setenv("BASELINE_API_KEY", "production-key\n")
    seen = set()
    production.answer = lambda body, request: (
        seen.add((body["model"], request.headers["Authorization"])) or completion(call())
    )
    server.answer = wrong_on(14)
    assert gate("--baseline-url", production.url, "--baseline-model", "old")[0] == 1
    assert seen == {("old", "Bearer production-key")}


def test_a_server_is_not_its_own_baseline(gate, server):
    server.answer = wrong_on(14)
    status, verdict = gate("--baseline-url", f"{server.url}/", "--min-correctness", 0.9)
    assert status == 1
    assert verdict["warnings"][0].startswith("Not compared with the baseline: its URL and model")


def test_a_missing_key_is_asked_for_by_its_own_variable(gate, production):
    production.answer = lambda *_: web.Response(status=401)
    assert "the key is read from BASELINE_API_KEY" in gate("--baseline-url", production.url)[1]["message"]


def test_a_baseline_server_that_fails_its_requests_excuses_nothing(gate, server, production):
    server.answer = production.answer = lambda *_: web.Response(status=500)
    status, verdict = gate("--baseline-url", production.url)
    assert (status, verdict["verdict"]) == (3, "inconclusive")


def test_the_serving_endpoint_gets_a_quarter_of_the_load_unless_told_otherwise(gate, production):
    in_flight, seen = set(), []

    async def counting(body, request):
        in_flight.add(number(body))
        seen.append(len(in_flight))
        await asyncio.sleep(0.005)
        in_flight.remove(number(body))
        return completion(call())

    production.answer = counting
    for flags, most in (["--concurrency=8"], 2), (["--baseline-concurrency=1"], 1):
        seen.clear()
        assert gate("--baseline-url", production.url, *flags)[0] == 0
        assert (max(seen), len(seen)) == (most, 40)


def test_a_mistake_about_the_candidate_costs_the_serving_endpoint_nothing(gate, server, production):
    status, verdict = gate("--baseline-url", production.url, "--base-url", server.address)
    assert (status, production.received) == (2, [])
    assert "a base URL usually ends in /v1" in verdict["message"]


def test_a_serving_endpoint_that_is_down_is_inconclusive_unless_it_is_optional(gate, server, production):
    production.stop()
    flags = "--baseline-url", production.url, "--stall-timeout", 1

    status, verdict = gate(*flags)
    assert (status, server.received) == (3, [])
    assert verdict["message"].startswith(f"The baseline could not be measured: {production.url} did not answer")

    status, verdict = gate(*flags, "--baseline-optional")
    assert status == 0
    assert verdict["warnings"][0].startswith(f"Not compared with the baseline: {production.url} did not answer")


@pytest.mark.parametrize(("answer", "status"), [(lambda *_: web.Response(status=401), 2), ("terminate", 3)])
def test_an_optional_baseline_excuses_neither_a_refused_key_nor_a_signal(gate, server, production, answer, status):
    production.answer = terminate if answer == "terminate" else answer
    assert gate("--baseline-url", production.url, "--baseline-optional", "--concurrency", 1)[0] == status
    assert server.received == []


def test_a_bad_baseline_url_is_told_from_a_bad_base_url(gate):
    status, verdict = gate("--baseline-url", "http://me:secret@localhost/v1")
    assert status == 2
    assert verdict["message"].startswith("For the baseline") and "BASELINE_API_KEY" in verdict["message"]


def test_outside_a_pod_the_gate_writes_the_reports_that_it_is_asked_for(toolserving, server, monkeypatch):
    monkeypatch.setattr("toolserving.cli.gate._TERMINATION_LOG", Path("termination-log"))
    command = "gate", "suite.jsonl", "--base-url", server.url, "--model", "m", "--min-calls", 10
    server.version_status = 403

    result = toolserving(*command, "--report", "report.md", "--report", "report.gz", "--report", "report.json")
    assert (result.exit_code, "toolserving-report:" in result.output) == (0, False)
    assert Path("report.md").read_text().startswith("# Pass: tool calls of m\n")
    assert saved("report.json")["verdict"] == "pass"
    assert not Path("termination-log").exists()

    server.answer = wrong_on(14)
    Path("termination-log").touch()
    assert toolserving(*command, "--baseline", "report.gz").exit_code == 1
    assert saved("termination-log")["verdict"] == "fail"


@pytest.mark.parametrize(("file", "cause"), [("gone/report.md", "does not exist"), ("suite.jsonl", "would overwrite")])
def test_a_report_that_cannot_be_written_is_refused_before_the_run(gate, server, file, cause):
    suite = Path("suite.jsonl").read_text()
    status, verdict = gate("--report", file)
    assert (status, server.received, Path("suite.jsonl").read_text()) == (2, [], suite)
    assert cause in verdict["message"]


async def hang(*_):
    await asyncio.Event().wait()


async def terminate(*_):
    os.kill(os.getpid(), signal.SIGTERM)
    await hang()


@pytest.mark.parametrize(
    ("answer", "args", "status", "cause"),
    [
        (None, ["missing.jsonl"], 2, "missing.jsonl: No such file"),
        (None, ["--extra-body", "{"], 2, "--extra-body"),
        (None, ["--no-such-flag"], 2, "--no-such-flag"),
        (lambda *_: web.json_response({"error": "Unauthorized"}, status=401), [], 2, "wants an API key"),
        (lambda *_: completion(finish="abort"), ["--retries", 0], 3, "stopped answering"),
        (hang, ["--stall-timeout", 1], 3, "1 s"),
        (terminate, ["--concurrency", 1], 3, "interrupted by SIGTERM"),
    ],
)
def test_bad_luck_and_bad_input_leave_an_inconclusive_verdict(gate, server, answer, args, status, cause):
    server.answer = answer
    exit_code, verdict = gate(*args)
    assert (exit_code, verdict["verdict"], verdict["failures"]) == (status, "inconclusive", [])
    assert cause in verdict["message"]


def test_a_server_that_never_answers_is_waited_for_and_then_inconclusive(gate, server):
    server.stop()
    status, verdict = gate("--stall-timeout", 0.3)
    assert status == 3
    assert "did not answer within 0.3 s" in verdict["message"]


def test_a_large_report_loses_examples_before_outcomes():
    noise = random.Random(0)
    bad = judged(completion(call(arguments="{}")))
    outcomes = [replace(bad, key=str(n), example=Example("", noise.randbytes(400).hex())) for n in range(2000)]
    packed = pack(build_report(Run("m", assess(outcomes, Terms())), outcomes))
    stored = read_report(packed).outcomes
    assert len(packed) <= 512 * 1024
    assert [(one.key, one.valid) for one in stored] == [(one.key, False) for one in outcomes]
    assert stored[0].example == outcomes[0].example


def test_the_verdict_fits_a_termination_message_whatever_it_says():
    text = "🦉" * 5000
    checks = {f"check{n}": Check("fail", text, 1 / 3) for n in range(6)}
    report = build_report(Run("m", Assessment("fail", text, checks, [text] * 50)), [])
    message = verdict_message(report, pack(report))
    assert len(message) <= 4096
    assert len(json.loads(message)["failures"]) == 6
