"""The judge's own validator, which runs on clients' schemas, and the gate's faster one."""

import json
import tracemalloc

import pytest

from toolserving.bench.cases import schemas as gate
from toolserving.judge import schemas
from toolserving.judge.calls import examine
from toolserving.judge.reply import Call, Function


def patient(schema, value):
    return schemas.violations(schema, value, seconds=2)


both = pytest.mark.parametrize("validator", [patient, gate.violations], ids=["pod", "gate"])


def examined(schema, value, validator=patient, **root):
    tool = {"type": "object", "properties": {"x": schema}, **root}
    return examine(Call("c", "function", Function("f", json.dumps({"x": value}))), {"f": tool}, validator)


def operation(name, operand):
    return {"properties": {"of": {"items": operand}, "op": {"const": name}}, "required": ["op", "of"]}


def filters(keyword, operand):
    leaf = {"properties": {"field": {"type": "string"}}, "required": ["field"]}
    return {keyword: [*(operation(name, operand) for name in ("and", "or", "not")), leaf]}


def nested(depth, leaf):
    return {"of": [nested(depth - 1, leaf)], "op": "not"} if depth else {"field": leaf}


@both
@pytest.mark.parametrize("keyword", ["anyOf", "oneOf"])
@pytest.mark.parametrize("depth", [13, 30])
def test_one_bad_leaf_deep_in_a_recursive_schema_is_a_violation(validator, keyword, depth):
    reference = {"$ref": "#/$defs/filter"}
    root = {
        "$defs": {"filter": filters(keyword, reference) | {"$schema": "https://json-schema.org/draft/2020-12/schema"}}
    }

    assert examined(reference, nested(depth, "a"), validator, **root)[2:] == (None, [], None)
    assert examined(reference, nested(depth, 1), validator, **root).fault.kind == "schema_violation"


@both
@pytest.mark.parametrize(
    ("schema", "good", "bad", "said"),
    [
        ({"required": ["a", "b"]}, {"a": 1, "b": 1}, {"a": 1}, 'was not given "b" at /x'),
        ({"additionalProperties": False}, {}, {"z": 1}, 'was given "z" at /x'),
        ({"additionalProperties": {"type": "string"}}, {"z": ""}, {"z": 1}, "at /x/z"),
        ({"patternProperties": {"^n": {"type": "number"}}, "additionalProperties": False}, {"n": 1}, {"n": ""}, "/x/n"),
        ({"pattern": r"^\p{L}{2}-(\d{3}){2}$"}, "éa-123456", "e1-123456", "does not match"),
        ({"multipleOf": 0.01}, 19.99, 19.999, "multiple"),
        ({"type": "integer"}, 1.0, True, "is not of type"),
        ({"uniqueItems": True}, [{"a": 1}, {"a": 2}], [{"a": 1}, {"a": 1}], "unique"),
        ({"oneOf": [{"minimum": 0}, {"maximum": 5}]}, 9, 3, "oneOf"),
        ({"items": False}, [], [1], "bad value"),
        ({"properties": {"a": False}}, {}, {"a": 1}, "bad value"),
        ({"properties": {"$schema": {"type": "string"}}}, {"$schema": ""}, {"$schema": 1}, "is not of type"),
    ],
)
def test_both_validators_find_the_same(validator, schema, good, bad, said):
    assert examined(schema, good, validator)[2:] == (None, [], None)
    assert said in examined(schema, bad, validator).fault.detail


def test_a_violation_behind_a_reference_is_placed_where_the_keyword_is_written():
    [violation] = examined({"$ref": "#/$defs/n"}, 9, **{"$defs": {"n": {"maximum": 5}}}).violations
    assert (violation.schema_path, violation.path) == (("$defs", "n", "maximum"), ("x",))


# The text meets the second alternative, which an engine reaches only when it has exhausted the first.
SLOW, TEXT = r"^(?:(a|aa)+(?=b)\1|a+)$", "a" * 80


@pytest.mark.parametrize("validator", [schemas.violations, gate.violations], ids=["pod", "gate"])
@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": SLOW}, TEXT),
        ({"anyOf": [{"type": "string", "pattern": SLOW}, {"type": "null"}]}, TEXT),
        ({"contains": {"pattern": SLOW}}, [TEXT]),
        ({"propertyNames": {"pattern": SLOW}}, {TEXT: 1}),
        ({"patternProperties": {SLOW: {}}, "additionalProperties": False}, {TEXT: 1}),
    ],
    ids=lambda part: next(iter(part))[:20],
)
def test_a_pattern_that_backtracks_without_end_is_not_the_models_fault(validator, schema, value):
    call = examined(schema, value, validator)
    assert call.undecided and not call.fault


@both
def test_a_pattern_with_a_lookahead_still_refuses_what_it_can_decide(validator):
    assert "does not match" in examined({"pattern": SLOW}, "c", validator).fault.detail


DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)} | {"d60": {}}


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"$ref": "#/$defs/d0"}, 1),
        ({"$ref": "#/properties/x"}, 1),
        ({"$ref": "#/nowhere"}, 1),
        ({"pattern": "((a{999}){999}){999}"}, "b"),
        ({"pattern": "a{999999999}"}, "b"),
        ({"pattern": "("}, "b"),
        ({"type": "str"}, "b"),
        ({"required": "ab"}, {}),
        ({"required": True}, {}),
        ({"uniqueItems": True}, [{"n": n} for n in range(2000)]),
        ({"patternProperties": {"^(a|aa)+$": {}}, "unevaluatedProperties": False}, {"a" * 80 + "b": 1}),
    ],
)
def test_a_broken_or_costly_schema_is_undecided_in_little_memory(schema, value):
    tracemalloc.start()
    try:
        call = examined(schema, value, schemas.violations, **{"$defs": DOUBLING})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert call.undecided and not call.fault
    assert peak < 20_000_000


def test_a_reference_to_a_file_is_not_read(tmp_path):
    (tmp_path / "schema.json").write_text('{"type": "string"}')
    call = examined({"$ref": (tmp_path / "schema.json").as_uri()}, 1)
    assert call.undecided and not call.fault
