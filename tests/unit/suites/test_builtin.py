import hashlib
import itertools
import json
import re
from collections import Counter
from importlib import resources

import jsonschema_rs
import pytest
import yaml

from toolserving.bench.lint import lint_schema
from toolserving.bench.suites import builtin
from toolserving.bench.suites.answers import right_arguments

LINES = builtin("default@1")
WANTING = [line for line in LINES if line["expect"]["calls"]]
TOOLS = {tool["function"]["name"]: tool["function"]["parameters"] for line in LINES for tool in line["tools"]}


def catalogue(line):
    return line["id"].partition("/")[0]


def test_version_1_never_changes():
    # Stored baselines pair cases by hash. To change a case, copy the folder to a new version.
    assert hashlib.sha256(json.dumps(LINES).encode()).hexdigest()[:16] == "364cff06e0668823"


def test_the_bare_name_is_the_newest_version_and_an_unknown_one_lists_the_choices():
    assert builtin("default") == builtin("default@2")
    with pytest.raises(LookupError, match="choose from default, default@1, default@2"):
        builtin("default@3")


def test_there_are_enough_distinct_cases():
    assert len({json.dumps(line["messages"][1:]) for line in LINES}) == len(LINES) >= 400
    assert len({line["id"] for line in LINES}) == len(LINES)
    assert len(WANTING) >= 300
    assert len(LINES) - len(WANTING) >= 40


def test_no_case_or_tool_is_lost_to_a_repeated_key():
    for file in (resources.files("toolserving.bench.suites") / "default-1").iterdir():
        for _, section in yaml.compose(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)).value:
            if isinstance(section, yaml.MappingNode):
                assert max(Counter(key.value for key, _ in section.value).values()) == 1, file.name


def test_every_label_is_met_by_a_call_that_its_tool_accepts():
    for line in WANTING:
        tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in line["tools"]}
        assert len(tools) == len(line["tools"])
        for call in line["expect"]["calls"]:
            tool = jsonschema_rs.validator_for(tools[call["name"]], validate_formats=True)
            for arguments in right_arguments(call):
                assert jsonschema_rs.is_valid(call.get("schema", True), arguments), line["id"]
                assert tool.is_valid(arguments), line["id"]


def test_every_call_in_a_history_is_valid_and_answered():
    for line in LINES:
        for message, following in itertools.pairwise(line["messages"]):
            for call in message.get("tool_calls", ()):
                assert call["function"]["name"] in [tool["function"]["name"] for tool in line["tools"]]
                jsonschema_rs.validate(TOOLS[call["function"]["name"]], json.loads(call["function"]["arguments"]))
                assert following["tool_call_id"] == call["id"]
        assert line["messages"][-1]["role"] in ("user", "tool")


def test_a_forced_choice_agrees_with_its_label():
    for line in LINES:
        names = [call["name"] for call in line["expect"]["calls"]]
        if isinstance(line["tool_choice"], dict):
            assert names == [line["tool_choice"]["function"]["name"]]
        assert names or line["tool_choice"] == "auto"


def test_the_grammar_enforces_every_keyword():
    assert {name: found for name, schema in TOOLS.items() if (found := lint_schema(schema))} == {}


def test_every_request_is_repeatable_bounded_and_never_strict():
    for line in LINES:
        assert (line["temperature"], line["seed"], line["max_tokens"]) == (0, 1, 8192)
        assert all(tool["function"].keys() == {"name", "description", "parameters"} for tool in line["tools"])


KINDS = {
    "streamed": lambda line: line["stream"],
    "not streamed": lambda line: not line["stream"],
    "required": lambda line: line["tool_choice"] == "required",
    "named": lambda line: isinstance(line["tool_choice"], dict),
    "parallel": lambda line: len(line["expect"]["calls"]) > 1,
    "tool results": lambda line: any(message["role"] == "tool" for message in line["messages"]),
    "30 tools": lambda line: len(line["tools"]) >= 30,
    "no parameters": lambda line: any(not TOOLS[call["name"]]["properties"] for call in line["expect"]["calls"]),
    "$ref": lambda line: any("$defs" in TOOLS[call["name"]] for call in line["expect"]["calls"]),
    "quotes and newlines": lambda line: all(mark in json.dumps(line["expect"]) for mark in ('\\"', "\\n")),
    "other scripts": lambda line: re.search("[\u0370-\u1fff\u3040-\ud7ff]", line["messages"][-1]["content"]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_traffic_is_there(kind):
    assert sum(bool(KINDS[kind](line)) for line in LINES) >= 10


def test_most_cases_follow_one_with_the_same_prompt_and_tools():
    pairs = itertools.pairwise(LINES)
    shared = sum((one["messages"][0], one["tools"]) == (two["messages"][0], two["tools"]) for one, two in pairs)
    assert shared / len(LINES) > 0.7


@pytest.mark.parametrize("stop", [60, 100, 200])
def test_an_early_stop_has_seen_a_fair_sample(stop):
    seen = Counter(map(catalogue, LINES[:stop]))
    assert len(seen) >= 10
    assert max(seen.values()) / stop <= 0.15
    for has in (KINDS["streamed"], KINDS["tool results"], KINDS["30 tools"], lambda line: line["expect"]["calls"]):
        share = sum(bool(has(line)) for line in LINES) / len(LINES)
        assert sum(bool(has(line)) for line in LINES[:stop]) / stop == pytest.approx(share, abs=0.1)
