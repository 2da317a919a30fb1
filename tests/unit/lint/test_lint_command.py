import gzip
import importlib.util
import json
import subprocess
import sys

import pytest
import yaml
from click.testing import CliRunner

from toolserving.cli import main

TAGS = {"type": "array", "items": {"type": "string"}, "uniqueItems": True}
SCHEMA = {"type": "object", "properties": {"tags": TAGS}}
OPENAI = {"type": "function", "function": {"name": "tag", "parameters": SCHEMA}}
MCP = {"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "tag", "inputSchema": SCHEMA}], "nextCursor": "2"}}
REQUEST = {"messages": [{"role": "user", "content": "Hi"}], "tools": [OPENAI]}
WEB_SEARCH = {"type": "web_search_20250305", "name": "web_search"}


@pytest.fixture
def lint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(content, *options):
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        (tmp_path / "tools").write_bytes(text if isinstance(text, bytes) else text.encode())
        return CliRunner().invoke(main, ["lint", "tools", *options], catch_exceptions=False)

    return run


FORMS = {
    "an OpenAI list": [OPENAI],
    "one tool": OPENAI,
    "the Responses API": [{"type": "function", "name": "tag", "parameters": SCHEMA}, {"type": "web_search"}],
    "the retired functions": {"functions": [OPENAI["function"]]},
    "Anthropic's": {"tools": [{"name": "tag", "input_schema": SCHEMA}, WEB_SEARCH]},
    "an MCP reply": MCP,
    "an MCP result": MCP["result"],
    "an MCP event": f"event: message\ndata: {json.dumps(MCP)}\n\n",
    "a suite": "\n".join(map(json.dumps, [REQUEST, REQUEST, {"messages": []}])),
    "a batch file": json.dumps({"custom_id": "1", "body": REQUEST}),
    "YAML": yaml.safe_dump([OPENAI]),
    "gzipped UTF-16": gzip.compress(json.dumps([OPENAI]).encode("utf-16")),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_single_finding(lint, form):
    result = lint(FORMS[form], "--json")

    report = json.loads(result.stdout)
    assert (result.exit_code, report["tools"]) == (1, 1)
    assert [(found["tool"], found["path"], found["kind"]) for found in report["findings"]] == [
        ("tag", "/properties/tags/uniqueItems", "ignored")
    ]


def test_a_finding_has_its_place_its_path_and_a_rewrite(lint):
    assert lint([{"name": "ping"}, OPENAI]).stdout == (
        "tools:5: tag\n"
        "  ignored: /properties/tags/uniqueItems\n"
        "    The grammar ignores uniqueItems.\n"
        "    Rewrite: drop duplicates in the tool, or for a small enum use an object of booleans.\n\n"
        "1 finding in 1 of 2 tools (XGrammar 0.2.9, from a table).\n"
    )


def test_a_note_is_shown_and_leaves_the_exit_status_clean(lint):
    tool = {"name": "open", "parameters": {"properties": {"url": {"type": "string", "pattern": "^https://"}}}}

    result = lint([tool])

    assert result.exit_code == 0
    assert "note: /properties/url/pattern" in result.stdout
    assert json.loads(lint([tool], "--json").stdout)["findings"] == []


ISSUE = {
    "name": "open_issue",
    "parameters": {
        "properties": {"body": {"type": "string", "minLength": 1}, "title": {"type": "string", "format": "path"}},
        "required": ["title"],
    },
}


def test_a_length_on_free_text_is_a_finding_and_key_order_a_note_and_each_names_its_adaptation(lint):
    result, report = lint([ISSUE]), json.loads(lint([ISSUE], "--json").stdout)

    assert result.exit_code == 1
    assert [[(one["path"], one["adaptation"]) for one in report[part]] for part in ("findings", "notes")] == [
        [("/properties/body/minLength", "freeText")],
        [("/properties/title/format", None), ("/properties", "requiredFirst")],
    ]
    assert "A ToolServing already covers this: toolCalling.adapt has freeText by default." in result.stdout
    assert "starts with the required title can no longer give body" in result.stdout
    assert "if you add requiredFirst to toolCalling.adapt" in result.stdout


def test_what_the_servers_adaptations_cover_is_left_out(lint):
    result = lint([ISSUE], "--adapt", "freeText")

    assert result.exit_code == 0
    assert "minLength" not in result.stdout
    assert "note: /properties\n" in result.stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "tools: holds no tool definitions"),
        ({"tools": []}, "tools: holds no tool definitions"),
        ('[{"name": "a",', "tools:1: not valid JSON"),
        ([OPENAI, 7], "expected a tool, a list of tools or a request with `tools`, and found 7"),
        ({"jsonrpc": "2.0", "error": {"message": "no"}}, "expected a tool"),
        (SCHEMA, "expected a tool"),
        ([{"parameters": SCHEMA}], "tools:2: a tool needs a `name`"),
        ([{"name": "a", "parameters": "{}"}], "the parameters of a must be a JSON Schema object"),
        ([{"name": "a", "schema": SCHEMA}], "a has a schema under `schema`"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(lint, content, message):
    result = lint(content)

    assert result.exit_code == 2
    assert message in result.stderr


def test_names_from_a_file_cannot_drive_the_terminal(lint):
    result = lint([{"name": "a\x1b[2J\nb", "parameters": {"properties": {"\x07": TAGS}}}])

    assert "a\\x1b[2J b" in result.stdout
    assert "/properties/\\x07/uniqueItems" in result.stdout


@pytest.mark.skipif(bool(importlib.util.find_spec("xgrammar")), reason="the grammar extra is installed")
def test_a_parser_without_the_extra_says_what_to_install(lint):
    result = lint([OPENAI], "--parser", "kimi_k2")

    assert result.exit_code == 2
    assert "toolserving[grammar]" in result.stderr


def test_tools_come_from_a_pipe_too():
    command = [sys.executable, "-m", "toolserving", "lint", "-"]

    result = subprocess.run(command, input=json.dumps(MCP), capture_output=True, text=True, check=False)

    assert (result.returncode, result.stdout.splitlines()[0]) == (1, "stdin:1: tag")


TWO = [{"name": name, "description": "Tags.", "inputSchema": SCHEMA} for name in ("first", "second")]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"tools": TWO}, indent=1),
        json.dumps([{"result": {"tools": TWO[:1]}}, {"result": {"tools": TWO}}], indent=1),
        yaml.safe_dump({"name": "server", "tools": TWO}),
    ],
    ids=["JSON", "a tool that is repeated", "YAML"],
)
def test_a_tool_inside_a_wrapper_has_the_line_of_its_name(lint, text):
    found = json.loads(lint(text, "--json").stdout)["findings"]

    assert {finding["tool"]: finding["line"] for finding in found} == {
        name: text.count("\n", 0, text.index(name)) + 1 for name in ("first", "second")
    }


def test_tools_may_be_json_inside_a_string(lint):
    assert "1 finding in 1 of 1 tool" in lint(REQUEST | {"tools": json.dumps([OPENAI])}).stdout
