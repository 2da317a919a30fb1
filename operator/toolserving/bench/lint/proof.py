"""Puts the table's findings to the real grammar."""

import contextlib
import copy
import dataclasses
import json
from typing import Any

from toolserving.bench.cases.schemas import BadSchema, validator, violations
from toolserving.bench.lint.examples import Examples
from toolserving.bench.lint.grammar import CannotCompile, Grammar
from toolserving.bench.lint.table import too_deep
from toolserving.judge.calls import MOST_VIOLATIONS, Undecided
from toolserving.judge.grammar.findings import Finding, Proof
from toolserving.judge.grammar.reading import Node, route_to
from toolserving.judge.text import one_line

ATTEMPTS = 300


def tried(parser: str, name: str, schema: Any, findings: list[Finding]) -> list[Finding]:
    """The findings as they stand under this parser: XGrammar decides what compiles, and each gap is given a proof."""
    if too_deep(schema):
        return findings
    try:
        grammar = Grammar(parser, name, schema)
    except CannotCompile as error:
        if any(finding.kind == "uncompilable" for finding in findings):
            return findings
        problem = f"XGrammar cannot compile this schema for {parser}: {one_line(str(error))}"
        return [Finding((), "uncompilable", problem, "remove or rewrite what the message names"), *findings]
    return [
        dataclasses.replace(finding, proof=prove(grammar, schema, finding)) if finding.is_gap else finding
        for finding in findings
        if finding.kind != "uncompilable" and not (finding.kind == "harmful" and _is_spared(grammar, schema, finding))
    ]


def _is_spared(grammar: Grammar, schema: Any, harm: Finding) -> bool:
    """Parsers with XML calls write a top-level string as it is, so it needs no escapes."""
    root, *route = route_to(Node(schema, schema), harm.path[:-1])
    arguments = Examples().make(root, "escaped", route)
    return isinstance(arguments, dict) and "\\n" in json.dumps(arguments) and grammar.accepts(arguments)


def prove(grammar: Grammar, schema: Any, gap: Finding) -> Proof | None:
    """Searches for a short call that the grammar accepts, and that the schema refuses because of this very keyword."""
    without = copy.deepcopy(schema)
    del Node(without, without).at(*gap.path[:-1]).value[gap.path[-1]]
    try:
        validator(schema)
        validator(without)
    except BadSchema:
        return None
    examples, (root, *route) = Examples(), route_to(Node(schema, schema), gap.path[:-1])
    found = []
    for arguments in (examples.make(root, "wild", route) for _ in range(ATTEMPTS)):
        if isinstance(arguments, dict):
            with contextlib.suppress(Undecided):
                others = _broken_rules(without, arguments)
                own = [message for rule, message in _broken_rules(schema, arguments).items() if rule not in others]
                # A full list may have left out a rule that both schemas break.
                if own and len(others) < MOST_VIOLATIONS:
                    found.append((len(others), len(json.dumps(arguments)), arguments, own[0]))
    for *_, arguments, message in sorted(found, key=lambda candidate: candidate[:2]):
        if grammar.accepts(arguments):
            return Proof(arguments, grammar.written(arguments), one_line(message))
    return None


def _broken_rules(schema: Any, arguments: dict[str, Any]) -> dict[object, str]:
    return {(tuple(one.schema_path), tuple(one.path), one.key): one.message for one in violations(schema, arguments)}
