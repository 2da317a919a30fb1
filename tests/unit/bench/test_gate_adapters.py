"""`gate --adapter`: each LoRA adapter is judged under its own name, against its own baseline."""

import json
import random
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.unit.bench.shapes import call, completion, judged, misnaming, saved
from toolserving.bench.checks.verdict import Assessment
from toolserving.bench.report.adapters import with_adapters
from toolserving.bench.report.model import Run, build_report
from toolserving.bench.report.stored import pack, verdict_message
from toolserving.bench.run.records import read_report
from toolserving.cli._results import FORMS


@pytest.fixture
def gate(toolserving, server):
    def run(*args, adapters=("support", "sales"), store="new.gz"):
        target = "--base-url", server.url, "--model", "m", "--min-calls", 10, *(f"--adapter={one}" for one in adapters)
        result = toolserving("gate", "suite.jsonl", *target, "--verdict-file=verdict.json", "--report", store, *args)
        return result.exit_code, saved("verdict.json")

    return run


def answering(**by_model):
    return lambda body, request: by_model.get(body["model"], lambda *_: completion(call()))(body, request)


def costing(tokens):
    return lambda *_: completion(call()) | {"usage": {"prompt_tokens": 10, "completion_tokens": tokens}}


def compared(report):
    """The names of those that had a baseline."""
    runs = {"m": report, **report.adapters}
    return {name for name, its in runs.items() if its.run.assessment.checks["schema"].baseline_score is not None}


def test_every_adapter_gets_the_whole_suite(gate, server):
    status, verdict = gate()

    assert (status, verdict["scores"]["adapter support"], verdict["scores"]["adapter sales"]) == (0, 1, 1)
    assert verdict["message"].endswith("floor 99%. The adapters support, sales passed too.")
    assert [body["model"] for body in server.received] == ["m"] * 40 + ["support"] * 40 + ["sales"] * 40
    report = read_report(Path("new.gz"))
    assert report.run.spent.requests == 3 * report.adapters["sales"].run.spent.requests


def test_a_failing_adapter_is_named_in_the_verdict_and_in_every_form_of_the_report(gate, server, toolserving):
    server.answer = answering(support=misnaming(every=2))

    status, verdict = gate()

    assert status == 1 and verdict["message"].startswith("The adapter support failed. Schema accuracy")
    assert [line.partition(": ")[0] for line in verdict["failures"]] == ["adapter support"]
    assert "sales" not in {body["model"] for body in server.received}, "a broken candidate frees its GPUs"
    for form in FORMS:
        text = toolserving("report", "new.gz", "--format", form).output
        assert "The adapter support failed" in text and "schema_violation" in text.replace("\\", "")
    own = json.loads(toolserving("report", "new.gz", "--adapter=support", "--format=json").output)
    assert (own["model"], own["verdict"], bool(own["failing_cases"])) == ("support", "fail", True)
    assert "It tested only support" in toolserving("report", "new.gz", "--adapter=sales").output


def test_an_adapter_is_compared_with_itself_and_not_with_the_model(gate, server):
    server.answer = answering(m=costing(20), support=costing(100), sales=costing(5))
    gate(store="old.gz")
    assert gate("--baseline=old.gz")[0] == 0

    server.answer = answering(m=costing(20), support=costing(100), sales=costing(20))
    assert gate("--baseline=old.gz")[1]["message"].startswith("The adapter sales failed. The median case takes 4.00")
    assert gate("--baseline=old.gz", "--adapter-changed=support")[0] == 1
    assert gate("--baseline=old.gz", "--adapter-changed=sales")[0] == 0
    assert gate("--adapter-first-baseline=sales=old.gz")[0] == 1


def test_a_new_adapter_meets_the_floors_and_the_others_keep_their_baselines(gate):
    gate(adapters=["support"], store="old.gz")

    status, verdict = gate("--baseline=old.gz")

    assert (status, compared(read_report(Path("new.gz")))) == (0, {"m", "support"})
    assert "Adapter sales: It has no baseline, so it must meet every floor." in verdict["warnings"]


def test_an_adapters_failed_run_excuses_it_from_no_floor(gate, server):
    server.answer = answering(support=misnaming(every=4))
    gate("--no-early-stop", store="old.gz")

    assert gate("--baseline=old.gz", "--no-early-stop")[0] == 1
    assert compared(read_report(Path("new.gz"))) == {"m", "sales"}


def test_a_running_server_is_the_baseline_of_the_adapters_that_it_has(gate, production):
    production.lacks = {"sales"}

    assert gate("--baseline-url", production.url)[0] == 0
    assert compared(read_report(Path("new.gz"))) == {"m", "support"}


@pytest.mark.parametrize("flag", ["--adapter-changed=other", "--adapter-first-baseline=sales"])
def test_a_flag_that_fits_no_adapter_is_bad_input(gate, server, flag):
    assert (gate(flag)[0], server.received) == (2, [])


def test_the_most_adapters_fit_a_config_map_and_a_termination_message():
    chance, sample = random.Random(0), judged(completion(call()))

    def report(verdict):
        outcomes = [replace(sample, key=chance.randbytes(640).hex()) for _ in range(100)]
        return build_report(Run("m", Assessment(verdict, "why " * 200, warnings=["so " * 200])), outcomes)

    tested = {f"{number:063}": report("fail") for number in range(16)}
    whole = with_adapters(report("pass"), list(tested), tested)
    packed = pack(whole)

    kept = read_report(packed)
    (each,) = {len(its.outcomes) for its in (kept, *kept.adapters.values())}
    assert len(packed) < 1_000_000 and 50 < each < 100
    assert len(json.loads(verdict_message(whole, packed))["failures"]) == 16
