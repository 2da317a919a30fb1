"""Rules for the keywords that combine, condition and refer to subschemas."""

import itertools
from collections.abc import Iterator

from .comparing import implied, may_also_meet
from .findings import Finding
from .reading import KEYWORDS_OF, OVERRIDING, Node, is_pointer, listed

_AS_BRANCHES = "write each allowed combination as a whole object schema under anyOf"
_NEVER_COMPILED = {
    "not": "say what is allowed, with enum, bounds or a pattern",
    "if": _AS_BRANCHES,
    "dependentRequired": "group the properties that go together in a nested object that requires them all",
    "dependentSchemas": _AS_BRANCHES,
    "dependencies": _AS_BRANCHES,
    "uniqueItems": "drop duplicates in the tool, or for a small enum use an object of booleans",
    "contains": "give the needed item a property of its own, or the first place in prefixItems",
    "$dynamicRef": "use a $ref that starts with #/",
    "$recursiveRef": "use a $ref that starts with #/",
}
_CONSTRAINING = {"type", *OVERRIDING, *itertools.chain(*KEYWORDS_OF.values())} - _NEVER_COMPILED.keys()
_MALFORMED = {
    "type": "use string, number, integer, boolean, array, object or null",
    "items": "give one schema, and list a tuple's under prefixItems",
    "exclusiveMinimum": "give the bound itself, as a number",
    "exclusiveMaximum": "give the bound itself, as a number",
    "required": "list the names of the required properties",
}


def unreadable(node: Node) -> Finding | None:
    if node.value is False or not isinstance(node.value, dict | bool):
        problem = "the grammar cannot compile " + ("the schema false" if node.value is False else "what is no schema")
        return Finding(node.path, "uncompilable", problem, "remove it, or give an object with a type")
    if keyword := node.malformed:
        rewrite = _MALFORMED.get(keyword, f"give {keyword} the kind of value that JSON Schema asks for")
        return node.finding(keyword, "uncompilable", f"the grammar cannot read this value of {keyword}", rewrite)
    return None


def never_compiled(node: Node) -> Iterator[Finding]:
    for keyword in node.keywords:
        if keyword in _NEVER_COMPILED and _constrains(node, keyword) and not _met_by_literals(node, keyword):
            shown = "if, then and else" if keyword == "if" else keyword
            yield node.finding(keyword, "ignored", f"the grammar ignores {shown}", _NEVER_COMPILED[keyword])


def overridden(node: Node) -> Iterator[Finding]:
    winner = node.overriding
    for keyword in node.keywords:
        if keyword == winner or keyword not in _CONSTRAINING or not _constrains(node, keyword):
            continue
        if winner and not implied(node, keyword):
            rewrite = {
                "$ref": f"copy the referenced schema here, or move {keyword} into it",
                "const": f"make the constant meet {keyword}",
                "enum": f"remove the values that break {keyword}",
            }.get(winner, f"repeat {keyword} inside each branch")
            yield node.finding(keyword, "ignored", f"the grammar ignores {keyword} beside {winner}", rewrite)
        elif not winner and not node.types:
            name = next((name for name, keywords in reversed(KEYWORDS_OF.items()) if keyword in keywords), "string")
            problem = f"the grammar ignores {keyword} where no type is given"
            yield node.finding(keyword, "ignored", problem, f'add "type": "{name}"')


def combined(node: Node) -> Iterator[Finding]:
    branches = node.branches()
    match node.overriding:
        case "$ref" if not is_pointer(node.value["$ref"]):
            problem = "the grammar takes any JSON for a $ref that does not start with #/"
            yield node.finding("$ref", "ignored", problem, "copy the schema into $defs, and refer to #/$defs/NAME")
        case "$ref" if not branches:
            yield node.finding("$ref", "uncompilable", "the $ref points at nothing", "add the definition that it names")
        case "$ref" if not node.leaves():
            yield node.finding("$ref", "uncompilable", "the $ref leads only to itself", "give the definition a type")
        case "enum" if not node.literals:
            yield node.finding("enum", "uncompilable", "the enum is empty", "list its values, or remove the property")
        case "allOf" if len(node.value["allOf"]) > 1:
            problem = "the grammar takes any JSON for an allOf of several branches"
            yield node.finding("allOf", "ignored", problem, "merge the branches into one schema")
        case "oneOf" if any(may_also_meet(one, other) for one, other in itertools.permutations(branches, 2)):
            problem = "the grammar treats oneOf as anyOf, and a value may meet two of these branches"
            rewrite = "use anyOf, or give each branch a required property with its own const"
            yield node.finding("oneOf", "partial", problem, rewrite)
    if node.keywords.get("nullable") is True and "null" not in node.types and node.types:
        problem = "nullable is OpenAPI's keyword, so the grammar never allows null here"
        yield node.finding("nullable", "narrowed", problem, 'add "null" to type')


def _constrains(node: Node, keyword: str) -> bool:
    """Some value of the declared type breaks the keyword."""
    value, keywords = node.value[keyword], node.keywords
    owners = [name for name, owned in KEYWORDS_OF.items() if keyword in owned]
    if owners and "type" in keywords and not any(name in owners for name in listed(keywords["type"])):
        return False
    match keyword:
        case "if":
            return "then" in keywords or "else" in keywords
        case "uniqueItems":
            return value is True and keywords.get("maxItems") not in (0, 1)
        case "minLength" | "minItems" | "minProperties":
            return bool(value)
        case "const" | "not" | "contains":
            return True
    return value is not True and value not in ([], {})


def _met_by_literals(node: Node, keyword: str) -> bool:
    return keyword != "if" and node.literals is not None and implied(node, keyword)
