import json
from pathlib import Path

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


def test_a_tool_gets_labelled_cases_for_each_choice_and_a_probe_for_each_rule(make):
    lines, _ = make("from-tools", [{"result": {"tools": [BOOK]}}])

    labels = {line["id"]: line["expect"]["calls"][0]["arguments"] for line in lines if line not in probes(lines)}
    assert labels["book/least"] == labels["book/required"] == {"day": "2025-01-31", "guests": 2}
    assert labels["book/full"] == labels["book/named"] == {"day": "2025-01-31", "guests": 2, "area": "inside"}
    assert [line["id"].removeprefix("probe/book/") for line in probes(lines)] == [
        *("properties/guests/type", "properties/guests/maximum", "properties/guests/minimum"),
        *("properties/area/enum", "additionalProperties", "required"),
    ]


def test_the_probes_tell_a_server_that_enforces_from_one_that_does_not(make, server, bench_made):
    make("from-tools", [BOOK])
    server.answer = server.probe = server.obliging
    lax = bench_made()
    server.probe = lambda body, request: completion(call("book", '{"day": "2025-01-31", "guests": 8}'))
    strict = bench_made()

    assert (lax["verdict"], lax["checks"]["enforcement"]["status"]) == ("fail", "fail")
    assert (strict["verdict"], strict["checks"]["enforcement"]["status"]) == ("pass", "pass")
    assert strict["checks"]["correctness"]["score"] == 1


def test_every_tool_is_probed_only_on_rules_that_the_grammar_enforces_and_never_with_strict(make):
    tools = {tool["function"]["name"]: tool["function"] for line in builtin("default@1") for tool in line["tools"]}
    tools |= {name: {"name": name, "parameters": schema_of(name)} for name in ("uniqueItems", "if", "recursion")}

    lines, _ = make("from-tools", [tool | {"strict": True} for tool in tools.values()])

    assert len(lines) - len(probes(lines)) == 4 * len(tools)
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

    assert {tool["function"]["name"] for line in lines for tool in line["tools"]} == {"book"}
    assert "Left out 1: tools that vLLM cannot compile; see `toolserving lint` (first: find at input.json:2)" in account


def test_two_tools_of_one_name_are_refused(toolserving):
    Path("tools.json").write_text(json.dumps([BOOK, {"name": "book"}], indent=0))

    result = toolserving("suite", "from-tools", "tools.json")

    assert result.exit_code == 2
    assert "a different tool at tools.json:2 is also named book" in result.stderr
