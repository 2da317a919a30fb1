import gzip
import hashlib
import io
import json
import tarfile

import pytest
import yaml

from tests.unit.bench.shapes import WANTS_SEARCH, line, tool
from toolserving.bench import limits
from toolserving.bench.cases.labels import ExpectedCall, match_calls
from toolserving.bench.cases.suite import read_cases
from toolserving.bench.errors import InputError

LINES = [line("Найди сов\u2028🦉", expect=WANTS_SEARCH), line("猫头鹰")]
JSONL = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in LINES)


def tar(**members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, text in members.items():
            info = tarfile.TarInfo(f"tool-calls/{name}")
            info.size = len(text.encode())
            archive.addfile(info, io.BytesIO(text.encode()))
    return buffer.getvalue()


FORMS = {
    "JSON Lines": JSONL.encode(),
    "a byte-order mark, CRLF and blank lines": JSONL.replace("\n", "\r\n \r\n").encode("utf-8-sig"),
    "UTF-16": JSONL.encode("utf-16"),
    "UTF-16 with no mark": JSONL.encode("utf-16-be"),
    "an array": json.dumps(LINES).encode(),
    "an indented array": json.dumps(LINES, indent=2).encode(),
    "what jq prints": "\n".join(json.dumps(each, indent=2) for each in LINES).encode(),
    "a YAML list": yaml.safe_dump(LINES).encode(),
    "YAML documents": yaml.safe_dump_all(LINES).encode(),
    "an OpenAI batch": "\n".join(json.dumps({"custom_id": "a", "body": each}) for each in LINES).encode(),
    "gzip": gzip.compress(JSONL.encode()),
    "K2VV's archive": tar(results='{"data_index": 1, "status": "success"}\n', samples=JSONL, README="# Hello"),
}


@pytest.fixture
def load(tmp_path):
    def read(data):
        (tmp_path / "cases").write_bytes(data if isinstance(data, bytes) else data.encode())
        return list(read_cases(tmp_path / "cases"))

    return read


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cases(load, form):
    cases = load(FORMS[form])
    assert [case.body for case in cases] == [line("Найди сов\u2028🦉"), line("猫头鹰")]
    assert [case.wants_call for case in cases] == [True, None]


def test_yaml_keeps_words_and_dates_as_strings(load):
    [case] = load("messages: [{role: user, content: hi}]\nstop: [no, on, 12:30, 2025-01-01]")
    assert case.body["stop"] == ["no", "on", "12:30", "2025-01-01"]


def with_schema(schema):
    return json.dumps(line(tools=[tool("f", a=schema)]))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"messages": [', "not valid JSON"),
        ("[1]", "must be an object"),
        ('{"prompt": "hi"}', "needs `messages`"),
        (with_schema({"type": "text"}), "parameters of f are not a valid JSON Schema"),
        (with_schema({"items": [{}]}), 'add "$schema": "http://json-schema.org/draft-07/schema#"'),
        (with_schema({"$ref": "#/$defs/gone"}), "not a valid JSON Schema"),
        (json.dumps(line(expect={"call": []})), "`expect` is not a label"),
        (json.dumps(line(expect={"calls": [{"name": "nope"}]})), "names nope"),
        ('{"a":' * 200 + "1" + "}" * 200, "nested deeper"),
        ('{"a":' * 100_000, "nested deeper"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_refused_by_file_and_line(load, bad, cause):
    with pytest.raises(InputError, match=r"cases:4: ") as refusal:
        load(f"{JSONL}\n{bad}\n")
    assert cause in str(refusal.value)


def array_with(bad, at):
    return "\n".join(["[", "{", *(f'"k{n}": 1,' for n in range(3, at)), bad, '"z": 1', "}", "]"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"// our cases\n{JSONL}", "cases:1: not valid JSON: JSON has no comments"),
        (f"\n# our cases\n{JSONL}", "cases:2: not valid JSON: JSON has no comments"),
        (f"{JSONL}/* more */\n", "cases:3: not valid JSON: JSON has no comments"),
        (f"Exported on Monday\n{JSONL}", "cases:1: not valid JSON"),
        (f'{{"messages": [\n{JSONL}', "cases:1: not valid JSON: it ends early"),
        (JSONL[20:], "cases:1: not valid JSON"),
        ("---\n{}\n---\n[}\n---\n{}", "cases:4: not valid JSON or YAML"),
        (array_with('"a": NaN,', 41), "cases:41: not valid JSON: JSON has no NaN"),
        (array_with('"a": -Infinity,', 41), "cases:41: not valid JSON: JSON has no NaN or Infinity"),
        (array_with("// why", 41), "cases:41: not valid JSON: JSON has no comments"),
        (array_with('"a": "open', 41), "cases:41: not valid JSON"),
        ("- messages: []\n- café\n".encode("cp1252"), "cases:2: not UTF-8"),
        (array_with('"a": "café",', 41).encode("cp1252"), "cases:41: not UTF-8"),
        (JSONL.encode() + '{"a": "café"}'.encode("cp1252"), "cases:3: not UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_text_that_does_not_parse_is_blamed_on_its_own_line(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_a_ref_reads_neither_a_file_nor_a_url(load, tmp_path, server):
    (tmp_path / "schema.json").write_text("{}")
    server.files["schema.json"] = b"{}"
    for address in ((tmp_path / "schema.json").as_uri(), f"{server.address}/files/schema.json"):
        with pytest.raises(InputError, match="only point inside its own schema"):
            load(with_schema({"$ref": address}))


def test_a_256k_token_request_is_read_and_a_line_past_the_limit_is_not(load, monkeypatch):
    text = json.dumps(line("word " * 256_000))
    assert len(load(text)) == 1
    monkeypatch.setattr(limits, "LINE_SIZE", limits.MIB)
    with pytest.raises(InputError, match="cases:1: the line is longer than the limit of 1 MiB"):
        load(text)


def test_yaml_aliases_cannot_expand_without_end(load):
    text = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
    with pytest.raises(InputError, match="once aliases are expanded"):
        load(text)


@pytest.mark.parametrize(("data", "cause"), [(b"\n", "holds no cases"), (FORMS["gzip"][:-20], "cut short")])
def test_an_empty_or_damaged_file_is_refused(load, data, cause):
    with pytest.raises(InputError, match=cause):
        load(data)


def test_a_mounted_config_map_is_read_once(tmp_path):
    (tmp_path / "..data").mkdir()
    (tmp_path / "..data/ours").write_text(JSONL)
    (tmp_path / "ours").symlink_to("..data/ours")
    assert len(list(read_cases(tmp_path))) == 2


def test_a_url_must_match_its_checksum_and_its_query_is_never_shown(server):
    server.files["suite"] = FORMS["gzip"]
    url = f"{server.address}/files/suite?token=hunter2#sha256="
    assert len(list(read_cases(url + hashlib.sha256(FORMS["gzip"]).hexdigest()))) == 2
    with pytest.raises(InputError, match="its SHA-256 is") as refusal:
        list(read_cases(url + "0" * 64))
    assert "hunter2" not in str(refusal.value)


def test_labels_match_in_any_order_and_leave_other_arguments_free():
    expected = [ExpectedCall("f", schema={"required": ["a"]}), ExpectedCall("f", {"a": 1})]
    assert match_calls(expected, [("f", {"a": 1.0, "b": 0}), ("f", {"a": 2})]) is None
    assert match_calls(expected, [("f", {"a": True}), ("f", {"a": 2})]).kind == "wrong_arguments"
