"""The two ways in which the grammar changes a valid call into another valid call, so that nobody can tell."""

import dataclasses
from collections.abc import Iterator

from toolserving.judge.grammar.findings import Finding
from toolserving.judge.grammar.reading import Node, reached
from toolserving.pod.adapting.schemas import is_free_text

FREE_TEXT, REQUIRED_FIRST = "freeText", "requiredFirst"


def with_harms(root: Node, findings: list[Finding]) -> list[Finding]:
    return [*(_on_free_text(root, finding) or finding for finding in findings), *_key_orders(root)]


def _on_free_text(root: Node, note: Finding) -> Finding | None:
    """A length limit is only a note on a name or a label, which needs no quotes and no newlines."""
    if note.kind != "narrowed" or note.path[-1:] not in [("minLength",), ("maxLength",)]:
        return None
    node = root.at(*note.path[:-1])
    if node.path[-1:] == ("propertyNames",) or "string" not in node.types or not is_free_text(node.keywords):
        return None
    problem = f"{note.problem}, so such a text arrives changed or cut short"
    rewrite = "state the limit in the description, and check it in the tool"
    return dataclasses.replace(note, kind="harmful", problem=problem, rewrite=rewrite, adaptation=FREE_TEXT)


def _key_orders(root: Node) -> Iterator[Finding]:
    for node in reached(root):
        if "object" not in node.types or node.malformed:
            continue
        names, required = list(node.keywords.get("properties", ())), set(node.keywords.get("required", ()))
        optional = next((at for at, name in enumerate(names) if name not in required), len(names))
        if later := next((name for name in names[optional:] if name in required), None):
            problem = (
                f"the grammar takes keys only in the schema's order, so a model that starts with the required {later} "
                f"can no longer give {names[optional]}"
            )
            rewrite = "list the required properties first"
            yield Finding((*node.path, "properties"), "narrowed", problem, rewrite, adaptation=REQUIRED_FIRST)
