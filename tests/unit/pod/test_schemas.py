import copy

import jsonschema_rs
import pytest
from pydantic import BaseModel, Field

from toolserving.pod.adapting.schemas import free_text, inline_refs, required_first

TEXT = {"type": "string"}


def obj(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


class Address(BaseModel):
    """A place."""

    city: str


class Order(BaseModel):
    to: Address = Field(description="Where it goes.")
    via: list[Address] = []
    sender: Address | None = None


class TestInlineRefs:
    def test_a_nested_pydantic_model_is_written_out_and_means_the_same(self):
        schema = Order.model_json_schema()
        untouched = copy.deepcopy(schema)

        inlined = inline_refs(schema)

        assert "$ref" not in str(inlined) and "$defs" not in inlined and schema == untouched
        assert inlined["properties"]["to"] == schema["$defs"]["Address"] | {"description": "Where it goes."}
        values = [{"to": {"city": "A"}}, {"to": "A"}, {"to": {"city": "A"}, "via": [{}]}, {"to": {"city": 1}}]
        assert [jsonschema_rs.is_valid(inlined, value) for value in values] == [True, False, False, False]

    @pytest.mark.parametrize(
        ("schema", "expected"),
        [
            (ref("A") | {"$defs": {"A": obj(b=ref("B")), "B": TEXT}}, obj(b=TEXT)),
            (obj(a={"$ref": "#/definitions/a~1b%20c"}) | {"definitions": {"a/b c": TEXT}}, obj(a=TEXT)),
            (obj(a=TEXT, b={"$ref": "#/properties/a"}), obj(a=TEXT, b=TEXT)),
            (obj(a={"anyOf": [TEXT]}, b={"$ref": "#/properties/a/anyOf/0"}), obj(a={"anyOf": [TEXT]}, b=TEXT)),
            (obj(a=ref("A")) | {"$defs": {"A": TEXT, "Unused": obj(next=ref("Unused"))}}, obj(a=TEXT)),
        ],
        ids=["at the root", "escaped", "to a property", "into a list", "beside an unused cycle"],
    )
    def test_every_local_form_is_followed(self, schema, expected):
        assert inline_refs(schema) == expected

    def test_data_that_looks_like_a_reference_stays(self):
        lookalikes = {"$ref": TEXT, "$defs": TEXT, "b": {"default": ref("A"), "enum": [ref("A")]}}

        assert inline_refs(obj(a=ref("A"), **lookalikes) | {"$defs": {"A": TEXT}}) == obj(a=TEXT, **lookalikes)

    @pytest.mark.parametrize(
        ("definitions", "kind"),
        [
            ({"A": obj(next=ref("A"))}, "object"),
            ({"B": obj(b=ref("A")), "A": {"anyOf": [ref("B"), ref("B"), TEXT]}}, ["object", "string"]),
            ({"A": ref("A")}, None),
            ({"A": {"$ref": "#"}}, None),
            ({"A": {"$ref": "https://example.invalid/schema.json"}}, None),
            ({"A": ref("Missing")}, None),
            ({"A": {"$ref": 5}}, None),
            ({"A": ref("0"), "12": TEXT} | {str(n): {"anyOf": [ref(n + 1)] * 10} for n in range(12)}, "string"),
        ],
        ids=["recursive", "mutual", "itself", "the root", "remote", "dangling", "a number", "exploding"],
    )
    def test_what_cannot_be_written_out_keeps_its_references_which_gain_their_type(self, definitions, kind):
        schema = obj(a=ref("A")) | {"$defs": definitions}

        kept = inline_refs(schema)

        assert kept["properties"]["a"] == ref("A") | ({"type": kind} if kind else {})
        assert kept["$defs"] == definitions


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"minLength": 1}, {"description": "Not empty."}),
        ({"minLength": 0}, {}),
        ({"maxLength": 80, "description": "A title."}, {"description": "A title. Length: at most 80 characters."}),
        ({"minLength": 3, "maxLength": 65}, {"description": "Length: at least 3 and at most 65 characters."}),
        ({"minLength": 1, "maxLength": 64}, {"minLength": 1, "maxLength": 64}),
        ({"minLength": 128, "maxLength": 128}, {"minLength": 128, "maxLength": 128}),
        ({"maxLength": 99, "pattern": "^a+$"}, {"maxLength": 99, "pattern": "^a+$"}),
    ],
)
def test_free_text_loses_its_length_limits_at_any_depth(given, expected):
    def nested(keywords):
        return obj(lines={"type": "array", "items": {"anyOf": [TEXT | keywords]}}, maxLength={"type": "integer"})

    assert free_text(nested(given)) == nested(expected)


def test_required_keys_come_first_at_any_depth_and_keep_their_order():
    issue = obj(["title", "owner"], body=TEXT, owner=TEXT, labels=TEXT, title=TEXT)

    adapted = required_first(obj(["issue"], dry=TEXT, issue=issue))

    assert list(adapted["properties"]) == ["issue", "dry"]
    assert list(adapted["properties"]["issue"]["properties"]) == ["owner", "title", "body", "labels"]
