"""All that there is to say of one schema: whether it is valid, and what `judge/grammar` finds in it."""

from typing import Any

from toolserving.bench.cases.schemas import BadSchema, validator
from toolserving.bench.lint.harms import with_harms
from toolserving.judge.grammar.findings import Finding
from toolserving.judge.grammar.gaps import findings_under, unenforced
from toolserving.judge.grammar.reading import Node

__all__ = ["XGRAMMAR_VERSION", "lint_schema", "too_deep", "unenforced"]

XGRAMMAR_VERSION = "0.2.9"
# vLLM's own limit. It grants a structural tag 16 levels more, most of which the tag's wrapping takes.
MAX_NESTING = 64


def lint_schema(schema: Any) -> list[Finding]:
    """The findings and the notes on one tool's parameters, in the order written."""
    if too_deep(schema):
        return [Finding((), "uncompilable", f"vLLM refuses a schema nested over {MAX_NESTING} deep", "use $defs")]
    root = Node(schema, schema)
    findings = with_harms(root, findings_under(root))
    # The validator would only repeat these.
    if not any(finding.kind == "uncompilable" or finding.path[-1:] == ("$ref",) for finding in findings):
        try:
            validator(schema)
        except BadSchema as error:
            findings.insert(0, Finding((), "invalid", f"this is not valid JSON Schema: {error}", "correct it"))
    return findings


def too_deep(schema: Any) -> bool:
    return _depth(schema) > MAX_NESTING


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
