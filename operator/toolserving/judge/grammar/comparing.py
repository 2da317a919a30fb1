"""Tells a keyword that is lost from one that is only redundant, so that a harmless schema lints clean."""

from typing import Any

from ..calls import Undecided
from .deadline import time_left
from .reading import Node, listed


def meets(value: Any, schema: Any) -> bool:
    """False too when the schema cannot be used apart from its root."""
    # Few schemas get this far, and jsonschema is slow to import.
    from ..schemas import violations

    try:
        return not violations(schema, value, time_left())
    except Undecided:
        if time_left() <= 0:
            raise TimeoutError from None
        return False


def implied(node: Node, keyword: str) -> bool:
    """Whatever the grammar writes for this subschema meets the keyword, though it never looks at it."""
    wanted = node.value[keyword]
    # These depend on their neighbours, so the same value elsewhere need not mean the same.
    if keyword in ("additionalProperties", "unevaluatedProperties") and wanted is False:
        declared = node.keywords.get("properties", {})
        return all(
            leaf.literals is not None
            or (_is_closed(leaf) and (keyword[0] == "u" or all(name in declared for name in _names(leaf))))
            for leaf in node.leaves()
        )
    return all(_leaf_implies(leaf, keyword, wanted) for leaf in node.leaves())


def _leaf_implies(leaf: Node, keyword: str, wanted: Any) -> bool:
    if leaf.literals is not None:
        return all(meets(value, {keyword: wanted}) for value in leaf.literals)
    if not leaf.types or leaf.malformed:
        return False
    if keyword == "type":
        return all(name in listed(wanted) or (name == "integer" and "number" in listed(wanted)) for name in leaf.types)
    return bool(leaf.keywords.get(keyword) == wanted)


def may_also_meet(written: Node, other: Node) -> bool:
    """Something that the grammar writes for one branch may be valid under the other. True when unsure."""
    return any(_leaves_overlap(one, two) for one in written.leaves() for two in other.leaves())


def _leaves_overlap(one: Node, two: Node) -> bool:
    if one.malformed or two.malformed:
        return True
    if one.literals is not None:
        return "$ref" in str(two.value) or any(meets(value, two.value) for value in one.literals)
    if two.literals is not None:
        return "$ref" in str(one.value) or any(meets(value, one.value) for value in two.literals)
    shared = _kinds(one) & _kinds(two) if one.types and "type" in two.keywords else None
    if shared != {"object"}:
        return shared != set()
    if _is_closed(one) and any(name not in _names(one) for name in two.keywords.get("required", ())):
        return False
    for name in one.keywords.get("required", ()):
        if name not in _names(two):
            if two.keywords.get("additionalProperties") is False and "patternProperties" not in two.keywords:
                return False
        elif name in _names(one) and not _tags_overlap(one.at("properties", name), two.at("properties", name)):
            return False
    return True


def _tags_overlap(one: Node, two: Node) -> bool:
    """For a discriminator. It looks no deeper than listed values, so a recursive schema ends."""
    return any(leaf.literals is None for leaf in one.leaves()) or may_also_meet(one, two)


def _kinds(node: Node) -> set[str]:
    return {"number" if name == "integer" else name for name in node.types}


def _names(node: Node) -> dict[str, Any]:
    return dict(node.keywords.get("properties", {}))


def _is_closed(node: Node) -> bool:
    """The grammar writes only declared properties here."""
    opening = ("additionalProperties", "unevaluatedProperties", "patternProperties", "propertyNames")
    return (
        not node.malformed
        and node.types == ["object"]
        and "properties" in node.keywords
        and all(node.keywords.get(keyword, False) is False for keyword in opening)
    )
