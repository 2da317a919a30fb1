"""Applies the rules to every subschema that the grammar reaches. tests/vllm/test_grammar.py holds them to XGrammar."""

from collections.abc import Iterator, Sequence
from typing import Any

from . import structure, values
from .findings import Finding, Path
from .reading import Node, holder, reached

_RULES_OF = {
    "string": values.strings,
    "integer": values.numbers,
    "number": values.numbers,
    "array": values.arrays,
    "object": values.objects,
}
# A validator reports these keywords' errors under their companions' names.
_REPORTED_AS = {"then": "if", "else": "if", "minContains": "contains", "maxContains": "contains"}


def unenforced(schema: Any, schema_path: Sequence[str | int]) -> str | None:
    """Why no strict level could have enforced the keyword that a call broke. None if the grammar enforces it."""
    root = Node(schema, schema)
    path: Path = tuple(map(str, schema_path))
    gaps = [finding for finding in findings_under(root) if finding.is_gap]
    if gap := next((gap for gap in gaps if _covers(gap, path)), None):
        return gap.problem
    node = holder(root, path)
    rest = path[len(node.path) :]
    if rest[:1] in [("$defs",), ("definitions",)]:
        return "the grammar never reaches this definition"
    if rest in [("anyOf",), ("oneOf",)]:
        # A validator does not say which branch was meant, so a gap in any of them may be the cause.
        inner = (gap for gap in findings_under(node) if gap.is_gap and gap.path[:-1] != node.path)
        return next((f"in a branch of {rest[0]}, {gap.problem}" for gap in inner), None)
    return None


def _covers(finding: Finding, schema_path: Path) -> bool:
    """A validator's error at this path comes of the finding's keyword."""
    at = len(finding.path) - 1
    if not 0 <= at < len(schema_path) or schema_path[:at] != finding.path[:at]:
        return False
    return finding.path[at] in (schema_path[at], _REPORTED_AS.get(schema_path[at]))


def findings_under(start: Node) -> list[Finding]:
    return list(dict.fromkeys(finding for node in reached(start) for finding in _apply_rules(node)))


def _apply_rules(node: Node) -> Iterator[Finding]:
    if unreadable := structure.unreadable(node):
        yield unreadable
        return
    yield from structure.combined(node)
    yield from structure.overridden(node)
    yield from structure.never_compiled(node)
    for name in node.types:
        if name in _RULES_OF:
            yield from _RULES_OF[name](node)
