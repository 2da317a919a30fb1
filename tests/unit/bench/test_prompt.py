import base64
import json
from pathlib import Path

import pytest

from tests.unit.bench.shapes import call, completion, saved
from toolserving.bench.run.records import read_report
from toolserving.cli._results import FORMS, render_report


@pytest.fixture
def gate(toolserving, server):
    """Gives the `prompt` check of a gate on a server whose template first changes each request so."""

    def run(change=None, *args, store="report.gz"):
        def render(body):
            conversation = json.loads(json.dumps({key: body[key] for key in ("tools", "messages")}))
            if change:
                change(conversation)
            return "\n".join(map(json.dumps, [*conversation["tools"], *conversation["messages"]]))

        server.render, server.received = render, []
        target = "--base-url", server.url, "--model", "m", "--min-calls", 10, "--verdict-file", "verdict.json"
        result = toolserving("gate", "suite.jsonl", *target, *args)
        Path(store).write_bytes(base64.b64decode(result.output.split()[-1]))
        return read_report(Path(store)).run.assessment.checks["prompt"]

    return run


def no_results(conversation):
    conversation["messages"][-1]["content"] = ""


def no_tools(conversation):
    conversation["tools"] = []


def no_calls(conversation):
    del conversation["messages"][-2]["tool_calls"]


def no_thoughts(conversation):
    conversation["messages"][-2].pop("reasoning_content", None)


@pytest.mark.parametrize(
    ("change", "title"), [(no_results, "Tool results"), (no_tools, "Tools"), (no_calls, "Earlier calls")]
)
def test_what_no_agent_can_do_without_must_reach_the_model_before_any_case_is_sent(gate, server, change, title):
    assert gate(change).message == f"{title} do not reach the model."
    assert (saved("verdict.json")["verdict"], server.received) == ("fail", [])


def test_thoughts_must_reach_the_model_only_if_they_did_before(gate):
    assert gate(no_thoughts).status == "pass"
    gate(store="before.gz")
    check = gate(no_thoughts, "--baseline", "before.gz")
    assert (check.status, check.message) == (
        "fail",
        "Thoughts sent back as `reasoning_content` no longer reach the model.",
    )
    assert gate(no_thoughts, "--baseline", "before.gz", "--model-changed").status == "warn"


def test_a_defect_that_the_baseline_shares_is_said_and_does_not_block(gate):
    gate(no_results, "--no-early-stop", store="before.gz")
    gate(no_results, "--baseline", "before.gz")
    verdict = saved("verdict.json")
    assert verdict["verdict"] == "pass"
    assert verdict["message"].endswith("Tool results do not reach the model, nor did they in the baseline.")


def test_every_form_of_the_report_shows_how_the_prompt_changed(gate):
    gate(store="before.gz")
    check = gate(lambda it: it["messages"][0].update(role="preamble"), "--baseline", "before.gz")
    assert (check.status, check.message) == ("warn", "The prompt's text differs from the baseline's.")
    assert '+{"role": "preamble"' in check.detail
    assert all("preamble" in render_report(Path("report.gz"), form) for form in FORMS)


def test_a_date_in_the_template_is_no_difference(gate):
    gate(lambda it: it["tools"].append("Today is 2026-01-31."), store="before.gz")
    assert gate(lambda it: it["tools"].append("Today is 2026-02-01."), "--baseline", "before.gz").status == "pass"


def test_other_token_counts_for_the_same_text_point_at_the_tokenizer(gate, server):
    gate(store="before.gz")
    server.answer = lambda *_: completion(call()) | {"usage": {"prompt_tokens": 107, "completion_tokens": 10}}
    assert gate(None, "--baseline", "before.gz").message == (
        "The token count differs from the baseline's in 40 of 40 prompts, by +7 in the median one. "
        "A sample prompt's text is the same, so suspect the tokenizer, or a rewrite of tools."
    )
    assert saved("verdict.json")["verdict"] == "pass"


def test_token_counts_must_not_go_missing(gate, server):
    gate(store="before.gz")
    server.answer = lambda body, _: completion(call()) | ({"usage": None} if body["stream"] else {})
    check = gate(None, "--baseline", "before.gz")
    assert (check.status, check.message) == ("fail", "20 replies give no token count, where the baseline's did.")


def test_a_server_whose_counts_never_change_is_not_blamed(gate):
    assert gate(lambda it: it.update(tools=["same"], messages=[])).status == "skipped"
