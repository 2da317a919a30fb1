"""Holds the linter's table to the real XGrammar, and the built-in suite's labels to its grammars.

The tests borrow XGrammar, torch and vLLM's own tags from the environment of the vLLM release that pins that XGrammar.
"""

import json
import re
import sys
from importlib import metadata

import pytest
from click.testing import CliRunner

from sandbox.vllm import environment
from tests.unit.lint.rows import ROWS, named, schema_of
from toolserving.bench.cases.schemas import validator
from toolserving.bench.lint import lint_schema, unenforced
from toolserving.bench.lint.examples import Examples
from toolserving.bench.lint.grammar import PARSERS, CannotCompile, Grammar
from toolserving.bench.lint.proof import prove, tried
from toolserving.bench.lint.table import XGRAMMAR_VERSION
from toolserving.bench.suites import builtin
from toolserving.bench.suites.answers import right_arguments
from toolserving.cli import main
from toolserving.judge.grammar.reading import Node

VLLM = "0.35.0"
JSON, XML = "kimi_k2", "qwen3_coder"


@pytest.fixture(scope="module", autouse=True)
def real_xgrammar():
    [packages] = environment.program(VLLM).parent.parent.glob("lib/*/site-packages")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [*sys.path, str(packages)])
        assert metadata.version("xgrammar") == XGRAMMAR_VERSION
        yield


@pytest.mark.parametrize("parser", [JSON, XML])
@pytest.mark.parametrize("name", named())
def test_no_call_that_the_grammar_accepts_breaks_a_clean_schema(name, parser):
    schema = schema_of(name)
    grammar, examples = Grammar(parser, "f", schema), Examples()
    calls = [examples.make(Node(schema, schema), "wild") for _ in range(200)]
    # Besides the values that the linter believes the grammar allows, offer it those made for every other row.
    for other in map(schema_of, named("ignored", "partial") + named() if parser == JSON else ()):
        calls += [examples.make(Node(other, other), "wild") for _ in range(10)]

    accepted = [call for call in calls if grammar.accepts(call)]

    assert accepted
    assert [call for call in accepted if not validator(schema).is_valid(call)] == []


@pytest.mark.parametrize("parser", [JSON, XML])
@pytest.mark.parametrize("name", named("ignored", "partial"))
def test_each_gap_is_proved_by_a_call_that_the_gate_would_excuse(name, parser):
    schema, row = schema_of(name), ROWS[name]
    if row.get("xml") and parser == XML:
        with pytest.raises(CannotCompile):
            Grammar(parser, "f", schema)
        return
    grammar = Grammar(parser, "f", schema)
    if "unproved" in row:
        assert grammar.accepts({"v": "anything at all"})
        return

    for gap in (finding for finding in lint_schema(schema) if finding.is_gap):
        proof = prove(grammar, schema, gap)

        assert proof, gap
        errors = list(validator(schema).iter_errors(proof.arguments))
        assert errors
        assert all(unenforced(schema, error.schema_path) for error in errors)


@pytest.mark.parametrize("name", named("uncompilable"))
def test_what_the_table_calls_uncompilable_does_not_compile(name):
    for parser in [XML] if ROWS[name].get("xml") else [JSON, XML]:
        with pytest.raises(CannotCompile):
            Grammar(parser, "f", schema_of(name))


@pytest.mark.parametrize("name", [name for name, row in ROWS.items() if "allowed" in row])
def test_each_note_and_harm_is_shown_by_a_valid_call_that_the_grammar_refuses(name):
    call = {"v": ROWS[name]["allowed"]}

    assert validator(schema_of(name)).is_valid(call)
    assert not Grammar(JSON, "f", schema_of(name)).accepts(call)


@pytest.mark.parametrize("parser", PARSERS)
def test_vllms_own_tag_for_the_parser_compiles_arguments_as_lints_does(parser):
    from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionToolsParam
    from vllm.tool_parsers import ToolParserManager
    from vllm.tool_parsers.structural_tag_registry import get_model_structural_tag
    from vllm.tool_parsers.tool_strict_level import ToolStrictLevel

    if parser == "openai":
        import vllm.parser.harmony  # noqa: F401  It registers its tag.
    schema = schema_of("uniqueItems")
    tools = [ChatCompletionToolsParam(type="function", function={"name": "f", "parameters": schema})]
    model = ToolParserManager.get_tool_parser(parser).structural_tag_model
    tag = get_model_structural_tag(model, tools, "auto", False, strict_level=ToolStrictLevel.PARAMETER)
    ours = Grammar(parser, "f", schema)

    assert argument_grammars(ours.format) == argument_grammars(tag.model_dump()) != set()
    assert [ours.accepts(call) for call in ({"v": ["a", "a"]}, {"v": [1]}, {"w": ["a"]})] == [True, False, False]


def argument_grammars(part):
    if isinstance(part, dict) and part.get("type") == "json_schema":
        return {json.dumps(part)}
    inner = part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    return set().union(*map(argument_grammars, inner))


@pytest.mark.parametrize("parser", [JSON, XML, "glm47", "deepseek_v32"])
def test_the_grammar_lets_a_model_give_every_right_answer_of_the_built_in_suite(parser):
    lines = builtin("default@1")
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for line in lines for tool in line["tools"]}
    grammars = {name: Grammar(parser, name, schema) for name, schema in schemas.items()}

    refused = [
        line["id"]
        for line in lines
        for call in line["expect"]["calls"]
        for arguments in right_arguments(call)
        if not grammars[call["name"]].accepts(in_declared_order(arguments, schemas[call["name"]]))
    ]

    assert refused == []


def in_declared_order(arguments, schema):
    return {name: arguments[name] for name in schema["properties"] if name in arguments}


def test_lint_with_a_parser_prints_proofs_and_lets_xgrammar_decide_what_compiles(tmp_path):
    rows = ("uniqueItems", "lookahead", "leading flag")
    (tmp_path / "tools.json").write_text(json.dumps([{"name": name, "parameters": schema_of(name)} for name in rows]))

    def lint(*options):
        result = CliRunner().invoke(main, ["lint", str(tmp_path / "tools.json"), *options])
        assert result.exit_code == 1
        return result.stdout

    as_json, as_xml = (json.loads(lint("--json", "--parser", parser))["findings"] for parser in (JSON, XML))

    assert [(found["kind"], bool(found["proof"])) for found in as_json] == [("ignored", True), ("partial", True)]
    assert as_json[0]["proof"]["text"].startswith("<|tool_calls_section_begin|>")
    assert [found["tool"] for found in as_xml if found["kind"] == "uncompilable"] == ["lookahead", "leading flag"]
    assert re.search(r'Proof: the grammar accepts {"v": \["", ""]}, but .* has non-unique', lint("--parser", JSON))


@pytest.mark.parametrize(("parser", "harmed"), [(JSON, [True, True]), (XML, [False, True])])
def test_a_length_harms_only_a_string_that_the_parser_writes_as_json(parser, harmed):
    schemas = map(schema_of, ("text with a length", "optional texts in a list"))

    assert [bool(tried(parser, "f", schema, lint_schema(schema))) for schema in schemas] == harmed
