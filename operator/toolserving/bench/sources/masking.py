"""Replaces keys, e-mail addresses and the user's own patterns. One text always gets one stand-in, so a conversation
still makes sense and its recorded calls still match it."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from toolserving.bench.sources.embedded import decoded
from toolserving.bench.sources.secrets import Found, find, is_secret

# A shorter secret is masked where it is named, but would match ordinary words elsewhere.
_SHORTEST_TO_SEEK = 6
# These hold a request together, and are the client's words or the tool author's.
_STRUCTURE = frozenset(
    {"api", "role", "type", "id", "tool_call_id", "tool_choice", "$ref", "$schema", "format", "pattern", "required"}
)
_SERVED = ("tools", "response_format")
_JSON_TOKEN = re.compile(r'(?P<value>"(?:[^"\\]|\\.)*+"|-?\d[\d.eE+-]*)(?P<colon>\s*:\s*)?')
_FORMS = {"key": "MASKED_KEY_{}", "address": "person{}@example.com", "masked": "MASKED_{}"}


class Masker:
    def __init__(self, patterns: Sequence[re.Pattern[str]] = ()) -> None:
        self._patterns = patterns
        self._stand_ins: dict[str, dict[str, str]] = {kind: {} for kind in _FORMS}
        self._secrets: list[str] = []
        self._choices: set[str] = set()

    def count(self, kind: str) -> int:
        return len(self._stand_ins[kind])

    def mask(self, exchange: Any, sequel: Any = None) -> Any:
        """A secret that is recognised in one place, such as a call's `password`, is masked throughout the exchange.

        That place may be in the `sequel`, which is what the conversation came to later.
        """
        served = [item for key, item in _fields(exchange) if _is_served(key, item)]
        self._choices = set(_choices(served))
        named = {secret for secret in _secrets([exchange, sequel]) if len(secret) >= _SHORTEST_TO_SEEK}
        self._secrets = sorted(named - self._choices - _ordinary(named, served, [exchange, sequel]))
        return self._envelope(exchange)

    def _envelope(self, value: Any, parent: str = "", *, served: bool = False) -> Any:
        if isinstance(value, list):
            return [self._envelope(item, parent, served=served) for item in value]
        if isinstance(value, str):
            return self._text(value, served=True) if served else self._data(value)
        if not isinstance(value, dict):
            return value
        kept = _STRUCTURE | {"name"} if parent in ("function", "tools") else _STRUCTURE
        return {
            key: item
            if key in kept and not isinstance(item, dict)
            else self._envelope(item, key, served=served or _is_served(key, item))
            for key, item in value.items()
        }

    def _data(self, value: Any, name: str = "") -> Any:
        if isinstance(value, list):
            return [self._data(item) for item in value]
        if isinstance(value, dict):
            return {self._text(key): self._data(item, key) for key, item in value.items()}
        if type(value) in (int, float):
            return value if (masked := self._text(str(value))) == str(value) else masked
        if not isinstance(value, str) or _is_inline_file(value):
            return value
        if is_secret(name, value) and value not in self._choices:
            return self._stand_in("key", value)
        return self._text(value) if _structure_in(value) is None else self._json(value)

    def _json(self, text: str) -> str:
        """Arguments and results are JSON inside a string, whose escapes a pattern would misread. Its layout stays."""
        names: dict[int, str] = {}

        def masked(token: re.Match[str]) -> str:
            value = json.loads(token["value"])
            if token["colon"]:
                names[token.end()] = value
            new = self._data(value, names.pop(token.start(), ""))
            return token[0] if new == value else json.dumps(new, ensure_ascii=False) + (token["colon"] or "")

        return _JSON_TOKEN.sub(masked, text)

    def _text(self, text: str, *, served: bool = False) -> str:
        """What the model is `served`, such as a tool, loses only what is beyond doubt: the rest is what is tested."""
        spans = [Found(*found.span(), "masked") for pattern in self._patterns for found in pattern.finditer(text)]
        for found in find(text):
            is_choice = found.kind == "address" and text[found.start : found.end] in self._choices
            if found.is_certain or not (served or is_choice):
                spans.append(found)
        for secret in filter(text.__contains__, self._secrets):
            spans += [Found(*found.span(), "key") for found in re.finditer(re.escape(secret), text)]
        parts, done = [], 0
        for start, end, kind, _ in sorted(spans, key=lambda span: (span.start, -span.end)):
            if end > max(start, done):
                parts += [text[done:start], self._stand_in(kind, text[max(start, done) : end])]
                done = end
        return "".join(parts) + text[done:]

    def _stand_in(self, kind: str, text: str) -> str:
        # Numbered and not hashed: the hash of an address gives it away to anyone with a list of addresses.
        known = self._stand_ins[kind]
        return known.setdefault(text, _FORMS[kind].format(len(known) + 1))


def _fields(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every value at every depth, with its key."""
    yield name, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _fields(item)


def _is_served(key: str, value: Any) -> bool:
    return key in _SERVED and isinstance(value, dict | list)


def _choices(schemas: Any) -> Iterator[str]:
    """The values that a schema lists. A call that gives one would be invalid with a stand-in."""
    for key, item in _fields(schemas):
        if key in ("enum", "const"):
            yield from (choice for _, choice in _fields(item) if isinstance(choice, str))


def _secrets(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            # A container's `env` holds a name and its value side by side.
            name = str(value.get("name")) if key == "value" else key
            if isinstance(item, str) and is_secret(name, item):
                yield item
            elif not _is_served(key, item):
                yield from _secrets(item)
    elif isinstance(value, list):
        for item in value:
            yield from _secrets(item)
    elif isinstance(value, str) and not _is_inline_file(value):
        if (inner := _structure_in(value)) is not None:
            yield from _secrets(inner)
        else:
            yield from (value[found.start : found.end] for found in find(value) if found.kind == "key")


def _ordinary(secrets: set[str], served: Any, exchange: Any) -> set[str]:
    """Passwords such as `postgres`: words that a tool uses too, or a longer name such as `POSTGRES_USER` does."""
    words = [secret for secret in secrets if re.fullmatch(r"[A-Za-z]+(?:[_-][A-Za-z]+)*", secret)]
    if not words:
        return set()
    tools, text = (" ".join(_texts(part)).lower() for part in (served, exchange))
    return {
        word
        for word in words
        if is_secret(word, "any")
        or word.lower() in tools
        or re.search(rf"(?i){word}(?:[a-z_]|:\d|:/|/{word})|[a-z]_{word}", text)
    }


def _texts(value: Any) -> Iterator[str]:
    for key, item in _fields(value):
        yield key
        if isinstance(item, str):
            yield from [item] if (inner := _structure_in(item)) is None else _texts(inner)


def _is_inline_file(text: str) -> bool:
    return bool(re.match(r"data:[\w/+.-]+;base64,[\w+/=]*$", text))


def _structure_in(text: str) -> Any:
    """An object or a list, if the text holds one."""
    inner = decoded(text) if text.lstrip()[:1] in ("{", "[") else None
    return inner if isinstance(inner, dict | list) else None
