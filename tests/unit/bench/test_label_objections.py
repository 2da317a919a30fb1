"""A reader must see which argument was wrong. The arguments are like those that Granite wrote."""

import pytest

from toolserving.bench.cases.labels import ExpectedCall

LETTER = "Dear Ms D'Souza, the monitor that you asked about in March is back in stock, and we will waive the fee."


@pytest.mark.parametrize(
    ("properties", "arguments", "objection"),
    [
        ({"nights": {"const": 7}}, {"nights": 2}, '"nights" = 2; expected 7'),
        ({"sev": {"enum": ["SEV3", "SEV4"]}}, {"sev": "SEV1"}, '"sev" = "SEV1"; expected "SEV3"'),
        ({"cost": {"properties": {"sum": {"const": 19}}}}, {"cost": {"sum": 1900}}, '"cost/sum" = 1900; expected 19'),
        ({"where": {"required": ["join"]}}, {"where": {}}, 'no "where/join"'),
        ({"keys": {"pattern": "desk"}}, {"keys": "link"}, '"keys" = "link", which its label refuses: '),
        ({"a": {"$ref": "#/properties/b"}, "b": {"const": 1}}, {"a": 2}, '"a" = 2'),
        (
            {"text": {"const": f"{LETTER}\n\nRegards"}},
            {"text": f"{LETTER}\nRegards"},
            r'"text" = "…will waive the fee.\nRegards"; expected "…will waive the fee.\n\nRegards"',
        ),
    ],
)
def test_an_objection_names_the_argument_and_its_value(properties, arguments, objection):
    assert ExpectedCall("f", schema={"properties": properties}).objection(arguments).startswith(objection)
