"""Rules for the keywords of each type."""

import itertools
import math
import re
from collections.abc import Iterator
from typing import Any

from .comparing import meets
from .findings import Finding
from .reading import BOUNDS, FORMATS, Node

MAX_MULTIPLE = 1024
MAX_MULTIPLE_RANGE = 10_000

_REGEX_PARTS = re.compile(
    r"(?P<backreference>\\[1-9k])|(?P<Unicode_class>\\[pP])|(?P<word_boundary>\\[bB])|\\.|\[(?P<set>(?:\\.|[^]\\])*)]"
    r"|(?P<lookbehind>\(\?<[=!])|(?P<lookahead>\(\?[=!])|(?P<flag>^\(\?i\)|\(\?P<)|(?P<group_modifier>\(\?[^:<])"
    r"|\{\d+,?\d*}|(?P<bare_brace>\{)",
    re.DOTALL,
)
_PLAIN_START = re.compile(r"^\^((?:[\w-](?![?*{]))*)")
_IN_XML = "and parsers with XML calls cannot compile it"


def strings(node: Node) -> Iterator[Finding]:
    keywords = node.keywords
    name = keywords.get("format")
    if name is not None and name not in FORMATS:
        problem = f"the grammar knows no format {name}, so it is only a hint to the model"
        yield node.finding("format", "advisory", problem, "if the form matters, add a pattern")
    winner = "format" if name in FORMATS else "pattern" if "pattern" in keywords else None
    if winner == "pattern":
        yield from _pattern(node, "pattern", keywords["pattern"])
    elif "pattern" in keywords:
        yield node.finding("pattern", "ignored", "the grammar ignores pattern beside format", "remove format")
    shortest = FORMATS[str(name)][0] if winner == "format" else 0
    if winner == "pattern" and keywords.get("minLength") == 1 and not meets("", {"pattern": keywords["pattern"]}):
        shortest = 1
    lengths = ["minLength"] * (keywords.get("minLength", 0) > shortest) + ["maxLength"] * ("maxLength" in keywords)
    for keyword in lengths if winner else ():
        rewrite = "keep only a pattern, with the length as a count such as {1,64}"
        yield node.finding(keyword, "ignored", f"the grammar ignores {keyword} beside {winner}", rewrite)
    if lengths and not winner:
        problem = "with a length limit, a JSON string cannot hold a double quote, a backslash or a newline"
        yield node.finding(lengths[-1], "narrowed", problem, "for free text, check the length in the tool")
    yield from _crossed(node, "minLength", "maxLength")


def _pattern(node: Node, keyword: str, pattern: str) -> Iterator[Finding]:
    parts = list(_REGEX_PARTS.finditer(pattern))
    used = {part.lastgroup for part in parts} - {None, "set"}
    rewrite = "use only character classes, groups, alternatives and counts"
    if refused := sorted(map(str, used - {"lookahead", "flag"})):
        problem = f"the grammar cannot compile a pattern with a {refused[0].replace('_', ' ')}"
        yield node.finding(keyword, "uncompilable", problem, rewrite)
    elif "lookahead" in used:
        yield node.finding(keyword, "partial", f"the grammar ignores a lookahead, {_IN_XML}", rewrite)
    elif any(re.search(r"\\[pP]", (part["set"] or "").replace("\\\\", "")) for part in parts):
        problem = "inside [], the grammar reads a Unicode class as the letters that spell it"
        yield node.finding(keyword, "partial", problem, "write out the ranges of characters")
    elif used:
        yield node.finding(keyword, "uncompilable", f"the pattern has a flag or a (?P<name>) group, {_IN_XML}", rewrite)
    elif not (pattern.startswith(("^", ".*")) and pattern.endswith(("$", ".*", ".+"))):
        problem = "the grammar matches a pattern against the whole string, so nothing can come before or after it"
        yield node.finding(keyword, "narrowed", problem, "write ^ and $, with .* where more may stand")


def numbers(node: Node) -> Iterator[Finding]:
    keywords = node.keywords
    whole = "number" not in node.types
    if "integer" in node.types:
        for keyword in BOUNDS:
            if (bound := keywords.get(keyword, 0)) % 1 or not -(2**63) <= bound < 2**63:
                problem = "the grammar needs an integer's bound to be a whole number of 64 bits"
                yield node.finding(keyword, "uncompilable", problem, "round the bound, or remove it")
                return
    low, high = bounds(keywords, whole)
    if low > high:
        keyword = "minimum" if "minimum" in keywords else "exclusiveMinimum"
        yield node.finding(keyword, "uncompilable", "no number is within these bounds", "widen them")
    elif "multipleOf" in keywords:
        yield from _multiple(node, keywords["multipleOf"], whole, low, high)


def bounds(keywords: dict[str, Any], whole: bool) -> tuple[Any, Any]:
    """The least and the greatest number allowed, which may be infinite."""
    above, below = keywords.get("exclusiveMinimum", -math.inf), keywords.get("exclusiveMaximum", math.inf)
    # The grammar writes a bounded number with at most six decimals.
    step = 1 if whole else 1e-6
    return max(keywords.get("minimum", -math.inf), above + step), min(keywords.get("maximum", math.inf), below - step)


def _multiple(node: Node, step: float, whole: bool, low: float, high: float) -> Iterator[Finding]:
    if step <= 0:
        yield node.finding("multipleOf", "uncompilable", "multipleOf is not above 0", "remove it")
    elif not whole:
        rewrite = "use an integer in the smallest unit, such as cents"
        yield node.finding("multipleOf", "ignored", "the grammar ignores multipleOf on a number", rewrite)
    elif meets(1, {"multipleOf": step}):
        return
    elif step % 1 or step > MAX_MULTIPLE:
        problem = f"the grammar ignores a multipleOf that is a fraction or over {MAX_MULTIPLE}"
        yield node.finding("multipleOf", "ignored", problem, "ask for the number of steps, or list the values in enum")
    elif high - low < MAX_MULTIPLE_RANGE:
        if high // step * step < low:
            yield node.finding("multipleOf", "uncompilable", "no multiple is within these bounds", "widen them")
    elif (low, high) != (-math.inf, math.inf):
        problem = f"the grammar ignores multipleOf with one bound, or with over {MAX_MULTIPLE_RANGE:,} values in range"
        yield node.finding("multipleOf", "ignored", problem, "give both bounds, closer together, or neither")


def arrays(node: Node) -> Iterator[Finding]:
    keywords = node.keywords
    places = len(keywords.get("prefixItems", ()))
    rest = keywords.get("items", keywords.get("unevaluatedItems"))
    yield from _crossed(node, "minItems", "maxItems")
    if places > keywords.get("maxItems", math.inf):
        yield node.finding("maxItems", "uncompilable", "maxItems is less than the number of prefixItems", "raise it")
    if True in keywords.get("prefixItems", ()):
        yield node.finding("prefixItems", "uncompilable", "the grammar cannot compile true here", "write {} for it")
    if rest in (None, False) and keywords.get("minItems", 0) > places:
        problem = "the grammar allows no item without items, so it cannot reach minItems"
        yield node.finding("minItems", "uncompilable", problem, 'add "items", or "items": {} for any value')
    elif rest is None and not places:
        problem = "without items, the grammar may allow only the empty array"
        yield Finding(node.path, "narrowed", problem, 'add "items", or "items": {} for any value')


def objects(node: Node) -> Iterator[Finding]:
    keywords = node.keywords
    declared, patterns = keywords.get("properties", {}), keywords.get("patternProperties", {})
    is_open = keywords.get("additionalProperties", keywords.get("unevaluatedProperties", False)) is not False
    if missing := [name for name in keywords.get("required", ()) if name not in declared]:
        problem = f"the grammar does not require {missing[0]}, which is not under properties"
        yield node.finding("required", "partial", problem, f"declare {', '.join(missing)} under properties")
    yield from _crossed(node, "minProperties", "maxProperties")
    if len(set(keywords.get("required", ()))) > keywords.get("maxProperties", math.inf):
        yield node.finding("maxProperties", "uncompilable", "more properties than this are required", "raise it")
    if patterns or "propertyNames" in keywords:
        yield from _names(node, declared, patterns, is_open)
    elif not is_open and keywords.get("minProperties", 0) > len(declared):
        problem = "the grammar allows only declared properties, so it cannot reach minProperties"
        yield node.finding("minProperties", "uncompilable", problem, 'add "additionalProperties": true')
    elif _meant_as_free_form(node):
        problem = "the grammar allows only declared properties, so this object is always empty"
        yield Finding(node.path, "narrowed", problem, 'add "additionalProperties": true')


def _names(node: Node, declared: dict[str, Any], patterns: dict[str, Any], is_open: bool) -> Iterator[Finding]:
    for pattern in patterns:
        yield from _pattern(node.at("patternProperties"), pattern, pattern)
    rewrite = "move the free-form keys into an object of their own, with one pattern"
    matched = any(meets(name, {"pattern": pattern}) for name in declared for pattern in patterns)
    if (patterns and declared and is_open) or matched or _may_share_a_name(patterns):
        problem = "the grammar holds a property to one of the schemas that its name matches, and not to all"
        yield node.finding("patternProperties", "partial", problem, rewrite)
    if "propertyNames" not in node.keywords:
        return
    if patterns:
        problem = "the grammar ignores propertyNames beside patternProperties"
        yield node.finding("propertyNames", "ignored", problem, "fold it into the patterns")
    elif not all(meets(name, node.value["propertyNames"]) for name in declared):
        problem = "the grammar does not hold declared properties to propertyNames"
        yield node.finding("propertyNames", "partial", problem, "rename the properties that break it")


def _may_share_a_name(patterns: dict[str, Any]) -> bool:
    """Two patterns with different schemas are known apart only by the plain text that they start with."""
    starts = {pattern: "" if "|" in pattern else "".join(_PLAIN_START.findall(pattern)) for pattern in patterns}
    pairs = itertools.permutations(patterns, 2)
    return any(patterns[one] != patterns[two] and starts[one].startswith(starts[two]) for one, two in pairs)


def _meant_as_free_form(node: Node) -> bool:
    """XGrammar leaves `{"type": "object"}` open, but closes it as soon as another keyword stands there."""
    spoken = node.keywords.keys() - {"type", "title", "description", "default", "examples", "deprecated", "$comment"}
    decided = node.keywords.keys() & {"additionalProperties", "unevaluatedProperties"}
    return bool(node.path and spoken and not decided and not node.keywords.get("properties"))


def _crossed(node: Node, least: str, most: str) -> Iterator[Finding]:
    if node.keywords.get(least, 0) > node.keywords.get(most, math.inf):
        keyword = least if least in node.keywords else most
        yield node.finding(keyword, "uncompilable", f"{least} is greater than {most}", "swap or widen them")
