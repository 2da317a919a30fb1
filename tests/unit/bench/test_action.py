"""The GitHub Action of examples/without-the-operator. Its last step is run as a runner would run it."""

import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from markdown_it import MarkdownIt

from sandbox.tools import tool
from tests.examples import WITHOUT_THE_OPERATOR as EXAMPLES
from tests.unit.bench.shapes import call, completion
from tests.unit.bench.test_reports import HOSTILE, tags

ACTION = yaml.safe_load((EXAMPLES / "action/action.yml").read_text())
STEPS = ACTION["runs"]["steps"]
# As people write a block of YAML: with an empty line, an indent, and Windows' line ends.
ARGUMENTS = "suite.jsonl\r\n\n  --min-calls=10 \n--verdict-file=verdict.json\n"


@pytest.fixture
def action(toolserving, server, tmp_path):
    (tmp_path / "toolserving").symlink_to(sys.prefix)

    def run(**given):
        inputs = dict.fromkeys(ACTION["inputs"], "") | {"base-url": server.url, "model": "m", "arguments": ARGUMENTS}
        inputs |= {name.replace("_", "-"): value for name, value in given.items()}
        variables = {
            name: inputs[re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", value)[1]] for name, value in STEPS[-1]["env"].items()
        }
        files = {name: tmp_path / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        runner = {"PATH": os.defpath, "RUNNER_TEMP": tmp_path, "GITHUB_ACTION_PATH": EXAMPLES / "action"} | files
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[-1]["run"]]
        done = subprocess.run(command, env=runner | variables, capture_output=True, text=True)
        assert done.stderr == ""
        outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
        assert outputs.keys() == ACTION["outputs"].keys()
        summary = files["GITHUB_STEP_SUMMARY"].read_text()
        return SimpleNamespace(status=done.returncode, log=done.stdout, summary=summary, **outputs)

    return run


def test_an_equal_endpoint_passes_and_no_input_is_run_as_a_command(action, server, production):
    name = """a "b" 'c' $(touch ran) `touch ran`; touch ran *"""
    seen = set()

    def noting(body, request):
        seen.add((f"http://{request.host}/v1", body["model"], request.headers["Authorization"], body["user"]))
        return completion(call())

    server.answer = production.answer = noting
    ran = action(
        model=name,
        api_key="new-key $(touch ran)",
        baseline_url=production.url,
        baseline_model=f"old {name}",
        baseline_api_key="serving-key",
        arguments=ARGUMENTS + '--extra-body={"user": "$(touch ran) \\\\ *"}',
    )

    assert (ran.status, ran.verdict, Path("ran").exists()) == (0, "pass", False)
    assert seen == {
        (server.url, name, "Bearer new-key $(touch ran)", "$(touch ran) \\ *"),
        (production.url, f"old {name}", "Bearer serving-key", "$(touch ran) \\ *"),
    }
    assert ran.summary.startswith("# Pass") and "baseline 100%" in ran.summary
    reports = {file.name: file.read_bytes() for file in Path(ran.reports).iterdir()}
    assert reports.keys() == set(re.findall(r"report\.\w+", ACTION["outputs"]["reports"]["description"]))
    assert b"-key" not in b"".join([ran.log.encode(), *reports.values()])


def test_a_worse_endpoint_fails_and_its_words_stay_text(action, server, production):
    server.answer = lambda *_: completion(call("##[error]obey", "{}"), content=HOSTILE)

    ran = action(baseline_url=production.url)

    assert (ran.status, ran.verdict) == (1, "fail")
    assert ran.summary.startswith("# Fail") and "<script>" in ran.summary
    assert not tags(MarkdownIt().enable("table").render(ran.summary)) & {"script", "img", "a"}
    _, quoted, obeyed = re.fullmatch(r"::stop-commands::(\w{32})\n(.*)\n::\1::\n(.*)", ran.log, re.DOTALL).groups()
    assert "##[error]obey" in quoted
    assert obeyed == "::error title=Tool calls::The gate's verdict: fail. See the job's summary.\n"


@pytest.mark.parametrize(
    ("argument", "status", "verdict", "summary"),
    [
        ("--min-calls=41", 3, "inconclusive", "gave a call, and 41 must. Add cases, or lower"),
        ("gone.jsonl", 2, "error", "gone.jsonl: No such file"),
        ("--help", 2, "error", "The gate did not run"),
    ],
)
def test_a_run_that_cannot_tell_is_neither_a_pass_nor_a_failure(action, argument, status, verdict, summary):
    ran = action(arguments=ARGUMENTS + argument)

    assert (ran.status, ran.verdict) == (status, verdict)
    assert summary in ran.summary


def test_no_expression_is_expanded_into_a_script():
    assert [step["run"] for step in STEPS if "${{" in step.get("run", "")] == []


def test_the_action_and_its_workflow_pass_actionlint(tmp_path):
    """actionlint reads workflows only, so the Action's steps are also given to it as one."""
    (workflows := tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    (tmp_path / "action").symlink_to(EXAMPLES / "action")
    (workflows / "example.yml").write_text(re.sub(r"OWNER/\S+", "./action", (EXAMPLES / "workflow.yml").read_text()))
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": STEPS}
    (workflows / "steps.yml").write_text(
        yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}})
    )

    subprocess.run([tool("actionlint")], cwd=tmp_path, check=True)
