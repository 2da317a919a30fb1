import json
from pathlib import Path
from random import Random

import pytest

from sandbox.simulator.instances import instance
from tests.unit.bench.shapes import call, completion
from tests.unit.lint.rows import named, schema_of
from toolserving.bench.cases.schemas import validator
from toolserving.bench.lint import unenforced
from toolserving.bench.suites import builtin

BOOK = {
    "name": "book",
    "description": "Book a table.",
    "inputSchema": {
        "type": "object",
        "properties": {
            "day": {"type": "string", "format": "date"},
            "guests": {"type": "integer", "minimum": 2, "maximum": 8},
            "area": {"type": "string", "enum": ["inside", "terrace"]},
        },
        "required": ["day", "guests"],
        "additionalProperties": False,
    },
}


def dictated(line):
    return json.loads(line["messages"][-1]["content"].partition(" with the arguments ")[2][:-1])


def probes(lines):
    return [line for line in lines if line["expect"] == {"probe": True}]


def cases(lines):
    return [line for line in lines if line["expect"] != {"probe": True}]


def test_a_tool_gets_labelled_cases_for_each_choice_and_a_probe_for_each_rule(make):
    lines, _ = make("from-tools", [{"result": {"tools": [BOOK]}}])

    labels = {line["id"]: line["expect"]["calls"][0]["arguments"] for line in lines if line not in probes(lines)}
    assert labels["book/least"] == labels["book/required"] == {"day": "2025-01-31", "guests": 2}
    assert labels["book/full"] == labels["book/named"] == {"day": "2025-01-31", "guests": 2, "area": "inside"}
    assert [line["id"].removeprefix("probe/book/") for line in probes(lines)][:6] == [
        *("properties/guests/type", "properties/guests/maximum", "properties/guests/minimum"),
        *("properties/area/enum", "additionalProperties", "required"),
    ]


def kept_to_the_schema(body, _):
    [function] = (tool["function"] for tool in body["tools"])
    return completion(call(function["name"], json.dumps(instance(function["parameters"]))))


def test_the_probes_tell_a_server_that_enforces_from_one_that_does_not(make, server, bench_made):
    make("from-tools", [BOOK])
    server.answer = server.probe = server.obliging
    lax = bench_made()
    server.probe = kept_to_the_schema
    strict = bench_made()

    assert (lax["verdict"], lax["checks"]["enforcement"]["status"]) == ("fail", "fail")
    assert (strict["verdict"], strict["checks"]["enforcement"]["status"]) == ("pass", "pass")
    assert strict["checks"]["correctness"]["score"] == 1


def test_every_tool_is_probed_only_on_rules_that_the_grammar_enforces_and_never_with_strict(make):
    tools = {tool["function"]["name"]: tool["function"] for line in builtin("default@1") for tool in line["tools"]}
    tools |= {name: {"name": name, "parameters": schema_of(name)} for name in ("uniqueItems", "if", "recursion")}

    lines, _ = make("from-tools", [tool | {"strict": True} for tool in tools.values()])

    assert {line["id"] for line in lines} >= {f"{name}/{way}" for name in tools for way in ("least", "full")}
    assert sorted(line["tools"][0]["function"]["name"] for line in probes(lines)) == sorted(tools)
    for line in probes(lines):
        [tool] = line["tools"]
        schema = tool["function"]["parameters"]
        assert {unenforced(schema, error.schema_path) for error in validator(schema).iter_errors(dictated(line))} == {
            None
        }
        assert (line["tool_choice"], "strict" in tool["function"]) == ("auto", False)


def test_each_clean_schema_gets_cases_whose_labels_it_accepts(make):
    lines, _ = make("from-tools", [{"name": name, "parameters": schema_of(name)} for name in named()])

    calls = [line["expect"]["calls"][0] for line in lines if line not in probes(lines)]
    assert {call["name"] for call in calls} == set(named())
    assert all(validator(schema_of(call["name"])).is_valid(call["arguments"]) for call in calls)


def test_a_tool_that_would_make_vllm_refuse_every_request_is_left_out_and_named(make):
    lines, account = make("from-tools", [BOOK, {"name": "find", "parameters": schema_of("lookbehind")}])

    assert {tool["function"]["name"] for line in cases(lines) for tool in line["tools"]} == {"book"}
    assert "Left out 1: tools that vLLM cannot compile; see `toolserving lint` (first: find at input.json:2)" in account


def test_two_tools_of_one_name_are_refused(toolserving):
    Path("tools.json").write_text(json.dumps([BOOK, {"name": "book"}], indent=0))

    result = toolserving("suite", "from-tools", "tools.json")

    assert result.exit_code == 2
    assert "a different tool at tools.json:2 is also named book" in result.stderr


SEARCH = {"name": "search", "inputSchema": {"properties": {"query": {"type": "string"}}, "required": ["query"]}}


@pytest.mark.parametrize("tool", [SEARCH, {"name": "ping"}], ids=["one tool", "one tool without parameters"])
def test_the_shortest_list_gets_a_verdict_from_bench_as_it_comes(make, toolserving, server, tool):
    _, account = make("from-tools", [tool])
    server.answer, server.probe = server.obliging, kept_to_the_schema

    run = toolserving("bench", "made.jsonl", "--base-url", server.url, "--model", "m", "--json")

    assert json.loads(run.stdout)["verdict"] == "pass"
    assert json.loads(toolserving("suite", "check", "made.jsonl", "--json").stdout)["warnings"] == []
    assert ("some cases repeat a call" in account) == (tool is not SEARCH)


def test_optional_cases_do_not_take_the_place_of_those_that_a_verdict_needs(make, toolserving, server):
    inner = {"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": "string"}}, "required": ["b"]}
    schema = {"type": "object", "properties": dict.fromkeys("uvwxyz", inner), "required": ["z"]}
    lines, _ = make("from-tools", [{"name": f"t{at}", "parameters": schema} for at in range(16)])
    server.answer, server.probe = server.obliging, kept_to_the_schema

    def outcome():
        run = toolserving("bench", "made.jsonl", "--base-url", server.url, "--model", "m", "--json")
        return json.loads(run.stdout), toolserving("suite", "check", "made.jsonl").stdout

    assert sum("optional" in line["expect"] for line in lines) > 100
    assert outcome()[0]["verdict"] == "pass"

    make("from-tools", [{"name": f"t{at}", "parameters": schema} for at in range(16)], "--sample", "144")
    summary, checked = outcome()

    assert "cases that are not optional gave a call, and 100 must. Add cases" in summary["message"]
    assert "Under 100 cases that are not optional can give a call" in checked


def test_the_two_shapes_that_the_grammar_harms_are_written_wherever_they_stand(make):
    names = ("text that is not empty", "optional texts in a list", "optional key first", "label with a length")
    lines, _ = make("from-tools", [{"name": f"t{at}", "parameters": schema_of(name)} for at, name in enumerate(names)])

    harmed = {line["id"]: line for line in lines if "/escaped" in line["id"] or "/reordered" in line["id"]}
    text = 'Fixed.\nSee "main" in src\\app.'
    assert {name: (json.dumps(dictated(line)), "optional" in line["expect"]) for name, line in harmed.items()} == {
        "t0/escaped/properties/v": (json.dumps({"v": text}), False),
        "t1/escaped/properties/v/items/anyOf/1": (json.dumps({"v": [text]}), False),
        "t2/reordered/properties/v": ('{"v": {"title": "example", "body": "example"}}', True),
    }


def long_list(tools, size):
    """With descriptions that do not compress."""
    return [BOOK | {"name": f"t{n}", "description": Random(n).randbytes(size // 2).hex()} for n in range(tools)]


def test_a_long_list_gives_a_sample_that_calls_every_tool_and_fits_a_config_map(make, toolserving):
    lines, account = make("from-tools", long_list(80, 2000))

    assert {line["expect"]["calls"][0]["name"] for line in cases(lines)} == {f"t{n}" for n in range(80)}
    assert [line["expect"].get("optional") for line in lines if len(line["tools"]) == 80] == [True] * 4
    assert "Took a sample of" in account
    assert toolserving("suite", "configmap", "made.jsonl", "--name", "ours").exit_code == 0


def test_a_sample_depends_on_its_seed_alone(make):
    one, again, other = (make("from-tools", long_list(20, 10), "--sample", 10, "--seed", seed)[0] for seed in (1, 1, 2))

    assert one == again
    assert len(cases(one)) == 10
    assert {line["id"] for line in cases(one)} != {line["id"] for line in cases(other)}
