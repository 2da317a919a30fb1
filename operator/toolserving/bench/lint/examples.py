"""Makes up arguments in the shape that the grammar gives a schema. Callers check them, so a miss does no harm."""

import contextlib
import math
import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, Literal

from rstr.xeger import Xeger

from toolserving.judge.grammar.reading import FORMATS, Node
from toolserving.judge.grammar.values import bounds

Mode = Literal["least", "full", "wild", "varied", "escaped", "reordered"]
"""least: only what is required. full: every property. wild: anything that the grammar might allow, valid or not.
varied: likely values, drawn by chance. escaped: a text that needs escapes. reordered: the required keys, and then the
first optional one.
"""

ESCAPED_TEXT = 'Fixed.\nSee "main" in src\\app.'
_WORDS = [
    "report",
    "main",
    "blue harbour",
    "Zürich",
    "v2.4.1",
    "notes/plan.md",
    "on call",
    "ticket-418",
    "東京",
    "draft",
]
_LONGEST = 5000
_MOST_VALUES = 2000
_DEEPEST = 12
# Below this depth a value is the least, or a recursive schema would have no end.
_DEEPEST_CHOICE = 4
_TYPE_OF = {"escaped": "string", "reordered": "object"}
_ANY_JSON: list[Any] = [0, 1.5, "a", "", True, None, [], {}, [0], {"a": 0}]
_LOOKAHEAD = re.compile(r"(\\.|\[(?:\\.|[^]\\])*])|\(\?[=!](?:\\.|[^()\\]|\([^()]*\))*\)")


class Examples:
    def __init__(self, seed: int = 0) -> None:
        self._random = Random(seed)
        self._strings = Xeger(self._random)
        self._made = 0

    def make(self, node: Node, mode: Mode, route: Sequence[Node] = ()) -> Any:
        """With a route of subschemas from the node's child on, the mode holds at its end and the rest is the least."""
        self._made = 0
        return self._value(node, mode, route, 0)

    def _value(self, node: Node, mode: Mode, route: Sequence[Node], depth: int) -> Any:
        here: Mode = "least" if route or depth > _DEEPEST_CHOICE else mode
        next_stop = route[0].path if route else None

        def inner(child: Node) -> Any:
            if child.path == next_stop:
                return self._value(child, mode, route[1:], 0)
            return self._value(child, "full" if here == "reordered" else here, (), depth + 1)

        def pick(choices: list[Any]) -> Any:
            return self._random.choice(choices) if here in ("wild", "varied") else choices[0]

        self._made += 1
        if depth > _DEEPEST or self._made > _MOST_VALUES or node.malformed:
            return None
        if node.literals:
            return pick(node.literals)
        if branches := node.branches():
            return inner(route[0] if route else pick(branches))
        kinds = [kind for kind in node.types if kind in ("object", "array") or not route]
        if here in _TYPE_OF and _TYPE_OF[here] in kinds:
            kinds = [_TYPE_OF[here]]
        match pick(kinds or [None]):
            case "object":
                properties = self._properties(node, here, next_stop)
                return {name if isinstance(name, str) else str(inner(name)): inner(child) for name, child in properties}
            case "array":
                items = [inner(child) for child in self._items(node, here, bool(route))]
                return pick([items, items, items[:1] * len(items)])
            case "string" if here == "escaped":
                return _fitted(node, ESCAPED_TEXT)
            case "string" if here == "varied" and not node.keywords.keys() & {"format", "pattern"}:
                return _fitted(node, f"{pick(_WORDS)} {self._random.randrange(100)}")
            case "string" if here == "varied":
                return self._texts(node)[0]
            case "string":
                return pick(self._texts(node))
            case "integer" | "number" as kind if here == "varied":
                [first, *_], step = _numbers(node, kind == "integer"), node.keywords.get("multipleOf", 1)
                most = bounds(node.keywords, kind == "integer")[1]
                return pick([first, *(first + n * step for n in range(1, 50) if first + n * step <= most)])
            case "integer" | "number" as kind:
                return pick(_numbers(node, kind == "integer"))
            case "boolean":
                return pick([True, False])
            case "null":
                return None
        return pick(_WORDS if here == "varied" else ["example", *_ANY_JSON, *_mentioned(node.value)])

    def _properties(self, node: Node, mode: Mode, next_stop: Any) -> Iterator[tuple[str | Node, Node]]:
        """Each with its name, or with the schema of its name."""

        def wanted(child: Node) -> bool:
            return child.path == next_stop or (mode in ("wild", "varied") and self._random.random() < 0.5)

        required, least = node.keywords.get("required", ()), node.keywords.get("minProperties", 0)
        declared = node.each("properties")
        if mode == "reordered":
            optional = [child for child in declared if child.path[-1] not in required]
            declared = [child for child in declared if child.path[-1] in required] + optional[:1]
        for place, child in enumerate(declared):
            if child.path[-1] in required or place < least or mode in ("full", "reordered") or wanted(child):
                yield child.path[-1], child
        for child in filter(wanted, node.each("patternProperties")):
            yield self._matching(child.path[-1]), child
        key = node.at("propertyNames") if "propertyNames" in node.keywords else None
        rest = next((name for name in ("additionalProperties", "unevaluatedProperties") if name in node.keywords), None)
        child = node.at(rest) if rest else Node(node.root, True, (*node.path, "additionalProperties"))
        if (key or rest) and child.value is not False and (wanted(child) or (key and wanted(key))):
            names = ["other", *map(self._matching, node.keywords.get("patternProperties", ()))]
            yield key or self._random.choice(names), child

    def _items(self, node: Node, mode: Mode, on_route: bool) -> list[Node]:
        fixed = node.each("prefixItems")
        rest = [node.at(name) for name in ("items", "unevaluatedItems") if node.keywords.get(name, False) is not False]
        least = max(node.keywords.get("minItems", 0), len(fixed) + (on_route or mode == "full"))
        length = least + (self._random.randrange(4) if mode in ("wild", "varied") else 0)
        return (fixed + rest[:1] * _LONGEST)[: int(min(length, node.keywords.get("maxItems", _LONGEST)))]

    def _texts(self, node: Node) -> list[str]:
        """A likely one first, and then some that test its limits."""
        keywords = node.keywords
        most = int(min(keywords.get("maxLength", 0), _LONGEST))
        if keywords.get("format") in FORMATS:
            _, example = FORMATS[keywords["format"]]
            return [example, example.replace("example", "other"), example + "a" * most]
        if "pattern" in keywords:
            found = self._matching(keywords["pattern"])
            middle = len(found) // 2
            return [found, found[:1], found[:middle] + found[middle : middle + 1] * most + found[middle:]]
        return [_fitted(node, "example"), "", "a", *(text for text in _mentioned(node.root) if isinstance(text, str))]

    def _matching(self, pattern: str) -> str:
        # As the grammar reads it: without lookaheads, and with `\p` as a letter.
        pattern = _LOOKAHEAD.sub(lambda found: (found[1] or "").replace("\\p", "p"), pattern)
        # The generator reads Python's dialect, and gives up on the rest in many ways.
        with contextlib.suppress(re.error, LookupError, ValueError, OverflowError):
            return str(self._strings.xeger(pattern))
        return "example"


def _fitted(node: Node, text: str) -> str:
    least, most = node.keywords.get("minLength", 0), node.keywords.get("maxLength", _LONGEST)
    return text.ljust(int(min(least, _LONGEST)), "s")[: int(min(most, _LONGEST))]


def _numbers(node: Node, whole: bool) -> list[Any]:
    low, high = bounds(node.keywords, whole)
    step = max(node.keywords.get("multipleOf", 1), 1e-6)
    first = min(-(-max(low, step) // step) * step, high)
    seeds = [first, 0, *(value for value in _mentioned(node.value) if type(value) in (int, float))]
    offsets = (0, 1, -1) if whole else (0, 1, -1, 0.5, 0.125, 0.000001)
    numbers = [seed + offset for seed in seeds for offset in offsets if math.isfinite(seed)]
    return [int(number) if whole else round(number, 6) for number in numbers]


def _mentioned(schema: Any) -> list[Any]:
    """The constants and the bounds anywhere in a schema, since conditions turn on them."""
    if isinstance(schema, list):
        return [value for item in schema for value in _mentioned(item)]
    if not isinstance(schema, dict):
        return []
    own = [schema[name] for name in ("const", "minimum", "maximum") if name in schema]
    return own + (schema["enum"] if isinstance(schema.get("enum"), list) else []) + _mentioned(list(schema.values()))
