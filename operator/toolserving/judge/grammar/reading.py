"""How XGrammar reads a schema: which keywords of a subschema it looks at, and which subschemas it reaches."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from .findings import Finding, Kind, Path

# The first of these that a subschema has is the only keyword of it that is compiled.
OVERRIDING = ("$ref", "const", "enum", "anyOf", "oneOf", "allOf")
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
KEYWORDS_OF = {
    "string": ("minLength", "maxLength", "pattern", "format"),
    "integer": (*BOUNDS, "multipleOf"),
    "number": (*BOUNDS, "multipleOf"),
    "array": ("items", "prefixItems", "unevaluatedItems", "minItems", "maxItems", "uniqueItems", "contains"),
    "object": (
        *("properties", "required", "additionalProperties", "unevaluatedProperties", "patternProperties"),
        *("propertyNames", "minProperties", "maxProperties", "dependentRequired", "dependentSchemas", "dependencies"),
    ),
    "boolean": (),
    "null": (),
}
# Each format that has a grammar: the length of its shortest value, and an example.
FORMATS = {
    "date": (10, "2025-01-31"),
    "date-time": (20, "2025-01-31T09:00:00Z"),
    "duration": (3, "P1D"),
    "email": (3, "someone@example.com"),
    "hostname": (1, "example.com"),
    "ipv4": (7, "192.0.2.1"),
    "ipv6": (2, "2001:db8::1"),
    "json-pointer": (0, "/example"),
    "relative-json-pointer": (1, "0/example"),
    "time": (9, "09:00:00Z"),
    "uri": (2, "https://example.com/"),
    "uri-reference": (0, "/example"),
    "uri-template": (0, "/example"),
    "uuid": (36, "3f2b8c1e-7a4d-4e9b-a6c5-0d1e2f3a4b5c"),
}

_NUMBER, _SCHEMA = (int, float), (dict, bool)
_SHAPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("$ref", "pattern", "format"), (str,)),
    **dict.fromkeys(("enum", "anyOf", "oneOf", "allOf", "prefixItems", "required"), (list,)),
    **dict.fromkeys(("properties", "patternProperties", "propertyNames"), (dict,)),
    **dict.fromkeys(("items", "unevaluatedItems", "additionalProperties", "unevaluatedProperties"), _SCHEMA),
    **dict.fromkeys((*BOUNDS, "multipleOf", "minLength", "maxLength", "minItems", "maxItems"), _NUMBER),
    **dict.fromkeys(("minProperties", "maxProperties"), _NUMBER),
}


@dataclass(frozen=True)
class Node:
    """A subschema, and where it stands."""

    root: Any
    value: Any
    path: Path = ()

    @property
    def keywords(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    @cached_property
    def overriding(self) -> str | None:
        return next((keyword for keyword in OVERRIDING if keyword in self.keywords), None)

    @cached_property
    def types(self) -> list[Any]:
        """The types that the grammar writes by their own keywords. Empty when it writes any JSON, or is overridden."""
        if self.overriding:
            return []
        if "type" in self.keywords:
            return listed(self.keywords["type"])
        if self.path[-1:] == ("propertyNames",) and self.path[-2:-1] not in [("properties",), ("$defs",)]:
            return ["string"]
        if self.keywords.keys() & {"properties", "additionalProperties", "unevaluatedProperties"}:
            return ["object"]
        return ["array"] if self.keywords.keys() & {"items", "prefixItems", "unevaluatedItems"} else []

    @cached_property
    def malformed(self) -> str | None:
        """A keyword that the grammar reads, and whose value is of no use to it."""
        if any(not isinstance(name, str) or name not in KEYWORDS_OF for name in self.types):
            return "type"
        read = [self.overriding] if self.overriding else [key for name in self.types for key in KEYWORDS_OF[name]]
        for key in read:
            if key in self.keywords and key in _SHAPES and type(self.keywords[key]) not in _SHAPES[key]:
                return key
        names = self.keywords.get("required", ()) if "object" in self.types else ()
        return None if all(isinstance(name, str) for name in names) else "required"

    @property
    def literals(self) -> list[Any] | None:
        """Its values, if it lists them."""
        if self.overriding == "const":
            return [self.value["const"]]
        return list(self.value["enum"]) if self.overriding == "enum" and not self.malformed else None

    def at(self, *steps: str) -> "Node":
        """Raises LookupError when there is nothing there."""
        value = self.value
        for step in steps:
            if not (isinstance(value, dict) or (isinstance(value, list) and step.isascii() and step.isdigit())):
                raise LookupError(step)
            value = value[int(step)] if isinstance(value, list) else value[step]
        return Node(self.root, value, (*self.path, *steps))

    def each(self, keyword: str) -> list["Node"]:
        """The subschemas in a keyword's list or map."""
        held = self.keywords.get(keyword, ())
        return [self.at(keyword, str(step)) for step in (held if isinstance(held, dict) else range(len(held)))]

    def target(self) -> "Node | None":
        """Where its `$ref` leads, if that is a JSON pointer to something."""
        reference = self.keywords.get("$ref")
        if not isinstance(reference, str) or not is_pointer(reference):
            return None
        steps = (step.replace("~1", "/").replace("~0", "~") for step in unquote(reference).split("/")[1:])
        try:
            return Node(self.root, self.root).at(*steps)
        except LookupError:
            return None

    def branches(self) -> list["Node"]:
        """The subschemas that the grammar compiles in this one's place."""
        if self.malformed or self.overriding in (None, "const", "enum"):
            return []
        if self.overriding == "$ref":
            return [target] if (target := self.target()) else []
        branches = self.each(str(self.overriding))
        return [] if self.overriding == "allOf" and len(branches) > 1 else branches

    def children(self) -> list["Node"]:
        if self.overriding or self.malformed:
            return self.branches()
        found = []
        if "array" in self.types:
            found += self.each("prefixItems") + self._first_of("items", "unevaluatedItems")
        if "object" in self.types:
            found += self.each("properties") + self.each("patternProperties") + self._first_of("propertyNames")
            found += self._first_of("additionalProperties", "unevaluatedProperties")
        return found

    def leaves(self) -> list["Node"]:
        """The alternatives that it comes down to, through references and branches."""
        return [node for node in reached(self, through_branches=True) if not node.branches()]

    def finding(self, keyword: str, kind: Kind, problem: str, rewrite: str) -> Finding:
        return Finding((*self.path, keyword), kind, problem, rewrite)

    def _first_of(self, *keywords: str) -> list["Node"]:
        present = [self.at(keyword) for keyword in keywords if keyword in self.keywords]
        return [node for node in present[:1] if isinstance(node.value, dict)]


def reached(start: Node, *, through_branches: bool = False) -> Iterator[Node]:
    """Every subschema that the grammar compiles from here, once each, in the order written."""
    seen, pending = set(), [start]
    while pending:
        node = pending.pop()
        if node.path not in seen:
            seen.add(node.path)
            yield node
            pending += reversed(node.branches() if through_branches else node.children())


def holder(root: Node, path: Path) -> Node:
    """The innermost subschema on this path that the grammar reaches."""
    return max((node for node in reached(root) if node.path == path[: len(node.path)]), key=lambda node: len(node.path))


def route_to(root: Node, path: Path) -> list[Node]:
    """The subschemas from the root to the innermost one on this path."""
    routes = {root.path: [root]}
    for node in reached(root):
        for child in node.children():
            routes.setdefault(child.path, [*routes[node.path], child])
    return routes[holder(root, path).path]


def is_pointer(reference: str) -> bool:
    return reference == "#" or reference.startswith("#/")


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
