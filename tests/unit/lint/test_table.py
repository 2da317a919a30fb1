import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.lint.rows import ROWS, named, schema_of
from toolserving.bench.cases.schemas import validator
from toolserving.bench.lint import lint_schema, unenforced
from toolserving.bench.lint.examples import Examples
from toolserving.judge.grammar.reading import KEYWORDS_OF, OVERRIDING, Node
from toolserving.pod.adapting.schemas import free_text, required_first


@pytest.mark.parametrize("name", ROWS)
def test_each_row_of_the_table_gives_its_findings_and_no_others(name):
    found = {finding.pointer.removeprefix("/properties/v"): finding.kind for finding in lint_schema(schema_of(name))}

    assert found == ROWS[name].get("found", {})


@pytest.mark.parametrize(("adaptation", "rewrite"), [("freeText", free_text), ("requiredFirst", required_first)])
def test_an_adaptation_removes_just_what_lint_says_that_it_covers(adaptation, rewrite):
    for name in named("harmful", "narrowed"):
        found = lint_schema(schema_of(name))
        assert lint_schema(rewrite(schema_of(name))) == [one for one in found if one.adaptation != adaptation], name


def test_a_definition_is_linted_once_and_only_if_it_is_used():
    tags = {"type": "array", "items": {"type": "string"}, "uniqueItems": True}
    reference = {"$ref": "#/$defs/a~1b"}
    schema = {"properties": {"one": reference, "two": reference}, "$defs": {"a/b": tags, "unused": tags}}

    assert [finding.pointer for finding in lint_schema(schema)] == ["/$defs/a~1b/uniqueItems"]


def test_a_schema_that_compiles_but_is_not_json_schema_is_a_finding():
    [finding] = lint_schema({"type": "object", "properties": {"a": {"type": "string", "required": True}}})

    assert finding.kind == "invalid"
    assert "/properties/a/required" in finding.problem


def test_nesting_past_vllms_limit_cannot_be_compiled():
    schema = {"type": "string"}
    for _ in range(63):
        schema = {"type": "array", "items": schema}

    assert lint_schema(schema) == []
    assert [finding.kind for finding in lint_schema({"items": schema})] == ["uncompilable"]


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("uniqueItems", ["a", "a"], "the grammar ignores uniqueItems"),
        ("uniqueItems", [1], None),
        ("contains", [1], "the grammar ignores contains"),
        ("if", {"country": "US"}, "the grammar ignores if, then and else"),
        ("if", {"country": 1}, None),
        ("length beside a pattern", "a", "the grammar ignores minLength beside pattern"),
        ("length beside a pattern", "ABC", None),
        ("allOf of two", {"x": "1", "y": 1}, "the grammar never reaches this definition"),
        ("allOf of two", {"x": 1}, "the grammar takes any JSON for an allOf of several branches"),
        ("allOf of one", {"x": "1"}, None),
        ("inside a branch", [[True, True]], "in a branch of anyOf, the grammar ignores uniqueItems"),
        ("optional", 1, None),
        ("beside anyOf", "text", None),
        ("recursion", {"children": [{"children": 1}]}, None),
        ("text with a length", "a" * 101, None),
        ("type beside enum", 1, None),
    ],
)
def test_a_violation_is_excused_only_where_the_grammar_has_a_gap(name, value, reason):
    schema = schema_of(name)

    assert {unenforced(schema, error.schema_path) for error in validator(schema).iter_errors({"v": value})} == {reason}


def test_a_property_named_by_digits_is_found_though_the_validator_gives_a_number():
    schema = {"properties": {"0": {"type": "number", "multipleOf": 2}}}
    [error] = validator(schema).iter_errors({"0": 1})

    assert unenforced(schema, error.schema_path) == "the grammar ignores multipleOf on a number"


KEYWORDS = sorted(
    {"type", "not", "if", "then", "a", *OVERRIDING, *(key for keys in KEYWORDS_OF.values() for key in keys)}
)
LEAVES = st.sampled_from(
    [*KEYWORDS_OF, "#", "#/properties/a", "(", "a", None, True, False, 0, 1, -1, 2.5, 1e308, 2**63]
)
NONSENSE = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=5)
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.sampled_from(list(KEYWORDS_OF)), st.dictionaries(st.sampled_from(KEYWORDS), NONSENSE, max_size=4))
def test_no_schema_however_wrong_crashes_the_linter(kind, keywords):
    schema = {"properties": {"a": {"type": kind, **keywords}}, "required": ["a"]}

    for finding in lint_schema(schema):
        assert finding.problem and finding.rewrite
        assert unenforced(schema, finding.path) or not finding.is_gap
    for mode in ("wild", "varied", "escaped", "reordered"):
        assert "a" in Examples().make(Node(schema, schema), mode)
