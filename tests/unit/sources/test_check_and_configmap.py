import base64
import json
import random
from pathlib import Path

import pytest
import yaml

from tests.unit.bench.shapes import WANTS_SEARCH, call, line
from toolserving.bench.cases.suite import read_cases
from toolserving.bench.checks.statistics import sign_test
from toolserving.bench.sources.coverage import smallest_drop


def save(name, lines):
    Path(name).write_text("".join(json.dumps(one) + "\n" for one in lines))


def test_check_counts_cases_calls_and_tools_and_warns_of_what_would_spoil_a_gate(toolserving):
    two_calls = {"calls": [{"name": "ping"}, {"name": "get_weather", "arguments": {"days": "two"}}]}
    named = {"type": "function", "function": {"name": "deploy"}}
    lines = [line("a", expect=WANTS_SEARCH), line("a"), line("b", expect=two_calls), line("c", expect={"calls": []})]
    save("ours.jsonl", [*lines, line("d"), line("e", tool_choice=named), line("f", expect={"probe": True})])

    report = json.loads(toolserving("suite", "check", "ours.jsonl", "--json").stdout)

    assert len(report.pop("warnings")) == 3
    assert report == {
        "cases": 5,
        "duplicates": 1,
        "probes": 1,
        "labelled": 3,
        "calls": 3,
        "wanting_a_call": 3,
        "optional_calls": 0,
        "wanting_no_call": 1,
        "free_to_choose": 1,
        "tools": 5,
        "tools_covered": 4,
        "tools_not_covered": ["tag"],
        "impossible_labels": ["ours.jsonl:3"],
        "mistyped_keys": [],
        "smallest_drop": {"valid_calls": None, "right_answers": None, "right_answers_noisy": None},
    }


def test_the_built_in_suite_covers_every_tool_and_draws_no_warning(toolserving):
    text = toolserving("suite", "check", "builtin:default@1").stdout

    assert "127 of 127" in text
    assert "Warning" not in text


@pytest.mark.parametrize("cases", [60, 400])
@pytest.mark.parametrize("noisy", [False, True])
def test_the_smallest_drop_is_caught_about_four_times_in_five_by_the_gates_own_test(cases, noisy):
    drop, lot, before = smallest_drop(cases, 0.002, noisy=noisy), random.Random(1), 0.9 if noisy else 1

    def is_caught():
        pairs = [(lot.random() < before, lot.random() < before - drop) for _ in range(cases)]
        return sign_test(pairs.count((True, False)), pairs.count((False, True))) <= 0.002

    assert sum(is_caught() for _ in range(500)) / 500 == pytest.approx(0.8, abs=0.06)


def test_a_configmap_mounts_as_the_very_cases_that_were_packed(toolserving):
    save("more.jsonl", [line("Ζ", id="greek", expect={"calls": []}), line("p", expect={"probe": True}), line("free")])
    sources = ["suite.jsonl", "more.jsonl", "builtin:default@1"]
    result = toolserving("suite", "configmap", *sources, "--name", "1.cases", "-n", "ml")

    config_map = yaml.safe_load(result.stdout)
    Path("mount").mkdir()
    for key, value in config_map["binaryData"].items():
        Path("mount", key).write_bytes(base64.b64decode(value))

    assert config_map["metadata"] == {"name": "1.cases", "namespace": "ml"}
    mounted, packed = ([(one.id, one.body, one.expect) for one in read_cases(*each)] for each in (["mount"], sources))
    assert mounted == packed
    assert Path("mount/suite.jsonl.gz").read_bytes()[4:8] == bytes(4), "a time stamp would change it on every run"


@pytest.mark.parametrize(
    ("cases", "status", "advice"), [(5, 0, "Apply it with --server-side"), (12, 2, "about 9 of them. Do one of these")]
)
def test_a_large_suite_comes_with_advice(toolserving, cases, status, advice):
    noise = random.Random(1)
    save("large.jsonl", [line(base64.b64encode(noise.randbytes(100_000)).decode()) for _ in range(cases)])

    result = toolserving("suite", "configmap", "large.jsonl", "--name", "large")

    assert (result.exit_code, bool(result.stdout)) == (status, status == 0)
    assert advice in result.stderr


@pytest.mark.parametrize("arguments", [("suite.jsonl", "--name", "Our_Cases"), ("missing.jsonl", "--name", "a")])
def test_configmap_refuses_a_bad_name_or_file(toolserving, arguments):
    result = toolserving("suite", "configmap", *arguments)

    assert (result.exit_code, result.stdout) == (2, "")


def test_check_warns_of_a_key_that_would_lose_a_label_or_an_episode(toolserving):
    usual = {"stop": ["."], "seed": 1, "stream": True, "top_p": 1, "user": "u"}
    save("ours.jsonl", [line("a", **usual), line("b", expected=WANTS_SEARCH), line("c", steps=[]), line("d", Then=[])])

    assert json.loads(toolserving("suite", "check", "ours.jsonl", "--json").stdout)["mistyped_keys"] == [
        "`expected` at ours.jsonl:2 may mean `expect`",
        "`steps` at ours.jsonl:3 may mean `then`",
        "`Then` at ours.jsonl:4 may mean `then`",
    ]


def test_check_finds_a_bad_leaf_deep_in_a_recursive_schema(toolserving):
    node = {"$ref": "#/$defs/node"}
    branches = [{"type": "object", "properties": {"not": node, name: {"type": "string"}}} for name in "abc"]
    schema = {"properties": {"where": node}, "$defs": {"node": {"anyOf": branches}}}
    where = json.loads('{"not":' * 11 + "1" + "}" * 11)
    tools = [{"type": "function", "function": {"name": "find", "parameters": schema}}]
    save("ours.jsonl", [line("a", tools=tools, expect={"calls": [{"name": "find", "arguments": {"where": where}}]})])

    report = json.loads(toolserving("suite", "check", "ours.jsonl", "--json").stdout)
    assert report["impossible_labels"] == ["ours.jsonl:1"]


@pytest.mark.parametrize(
    ("slip", "said"),
    [
        ({"temperature": "n/a"}, '`temperature` must be a number from 0 to 2, not "n/a"'),
        ({"max_tokens": 0}, "`max_tokens` must be a whole number from 1, not 0"),
        ({"tool_choice": "any"}, "`tool_choice` must be auto, none, required or an object"),
        ({"messages": [{"role": "User", "content": "Hi"}]}, 'messages[0]: the role "User" must be written "user"'),
        ({"messages": [{"role": "assistent"}]}, 'messages[0]: the role "assistent" must be written "assistant"'),
        ({"messages": [{"role": "tool", "content": {"a": 1}}]}, "messages[0]: `content` must be text or a list"),
        (
            {"messages": [{"role": "assistant", "tool_calls": [call(arguments={})]}]},
            "messages[0]: a call's `arguments`",
        ),
        ({"messages": [{"role": "assistant", "tool_calls": [call(id=None)]}]}, "messages[0]: a call must be"),
        ({"api": "messages", "tools": [], "top_p": 7}, "`top_p` must be a number above 0, up to 1, not 7"),
    ],
)
def test_check_refuses_each_line_with_a_slip_which_a_run_still_opens(toolserving, slip, said):
    fine = line(temperature="0.2", seed=None) | {"messages": [{"role": "ipython", "content": "4"}]}
    save("ours.jsonl", [fine, line() | slip, line() | slip])

    result = toolserving("suite", "check", "ours.jsonl")

    assert result.exit_code == 2
    assert [number for number in (1, 2, 3) if f"ours.jsonl:{number}: {said}" in result.stderr] == [2, 3]
    assert "ours.jsonl:1" not in result.stderr
    assert len(list(read_cases("ours.jsonl"))) == 3
