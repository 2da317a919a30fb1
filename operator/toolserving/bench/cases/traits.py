"""What kind of case a request is. A fault of a server often strikes every case with one trait, and no other."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from toolserving.bench.cases.labels import Expect
from toolserving.judge.reply import UNREADABLE, text_of

CHARACTERS_A_TOKEN = 4
_LOOKS_TYPED = re.compile(r'(?is)true|false|[-+]?\d+(\.\d+)?(e[-+]?\d+)?|\[.*]|\{.*}|".*"')
_MARKUP = re.compile(r"<|&\w+;")
_ERROR = re.compile(r"(?i)\W*error\b")


class _Facts:
    """A chat request and its label, taken apart once for all traits."""

    def __init__(self, body: dict[str, Any], expect: Expect) -> None:
        self.body, self.expect = body, expect
        self.messages: list[dict[str, Any]] = body["messages"]
        self.roles = [message["role"] for message in self.messages]
        self.neighbours = set(itertools.pairwise(self.roles))
        self.turns = [message for message in self.messages if message["role"] == "assistant"]
        self.call_turns = [
            turn for turn in self.turns if turn.get("tool_calls") and isinstance(turn["tool_calls"], list)
        ]
        self.results = [text_of(message.get("content")) for message in self.messages if message["role"] == "tool"]
        self.tools = [tool["function"] for tool in body.get("tools") or ()]
        self.calls = expect.calls or []
        wanted = {call.name for call in self.calls}
        self.schemas = msgspec.json.encode([tool.get("parameters") for tool in self.tools if tool["name"] in wanted])
        self.arguments = [value for call in self.calls for value in call.values()]
        self.values = [inner for value in self.arguments for inner in _walk(value)]
        self.strings = [value for value in self.values if isinstance(value, str)]
        self.said = [text_of(message.get("content")) for message in self.messages if message["role"] != "tool"]
        rest = msgspec.json.encode([self.tools, [turn["tool_calls"] for turn in self.call_turns]])
        self.tokens = sum(map(len, (*self.said, *self.results, rest))) // CHARACTERS_A_TOKEN

    def has_string(self, test: Callable[[str], object]) -> bool:
        return any(map(test, self.strings))

    def has_part(self, kind: str) -> bool:
        lists = (content for message in self.messages if isinstance(content := message.get("content"), list))
        return any(isinstance(part, dict) and part.get("type") == kind for content in lists for part in content)

    def needs_a_result(self) -> bool:
        return any(
            any(value in result for result in self.results) and not any(value in text for text in self.said)
            for value in (*self.strings, *(self.expect.text or ()))
        )

    def has_broken_call(self) -> bool:
        for call in (call for turn in self.call_turns for call in turn["tool_calls"]):
            match call:
                case {"function": {"arguments": str(arguments)}} if arguments:
                    try:
                        msgspec.json.decode(arguments, type=msgspec.Raw)
                    except UNREADABLE:
                        return True
        return False

    def response_format(self) -> object:
        given = self.body.get("response_format")
        return given.get("type") if isinstance(given, dict) else None


def _walk(value: Any) -> Iterator[Any]:
    yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _walk(inner)


@dataclass(frozen=True)
class Trait:
    failure: str
    """What it means when these cases go wrong."""
    test: Callable[[_Facts], object]
    basic: bool = False
    """Any model that was trained on tools gets these cases right."""


def _basic(failure: str, test: Callable[[_Facts], object]) -> Trait:
    return Trait(failure, test, basic=True)


# Where two traits hold the same cases, the one that comes first is named.
TRAITS = {
    "streamed": _basic("Streamed replies go wrong", lambda it: it.body.get("stream")),
    "not_streamed": _basic("Replies that are not streamed go wrong", lambda it: not it.body.get("stream")),
    "text_answer": _basic("Answers in text go wrong", lambda it: it.expect.text and not it.calls),
    "choice_required": _basic("`tool_choice: required` fails", lambda it: it.body.get("tool_choice") == "required"),
    "choice_named": _basic("A named `tool_choice` fails", lambda it: isinstance(it.body.get("tool_choice"), dict)),
    "choice_none": _basic("`tool_choice: none` fails", lambda it: it.body.get("tool_choice") == "none"),
    "after_result": _basic("Replies after a tool result go wrong", lambda it: it.results),
    "needs_result": _basic("Values in tool results are not used", _Facts.needs_a_result),
    "null_content": _basic(
        "Replies after a call with `content: null` go wrong",
        lambda it: any(turn.get("content") is None for turn in it.call_turns),
    ),
    "over_8k": _basic("Prompts over 8k tokens go wrong", lambda it: it.tokens > 8_000),
    "over_16k": Trait("Prompts over 16k tokens go wrong", lambda it: it.tokens > 16_000),
    "over_32k": Trait("Prompts over 32k tokens go wrong", lambda it: it.tokens > 32_000),
    # The shape of the request.
    "empty_tools": Trait("Requests with `tools: []` fail", lambda it: it.body.get("tools") == []),
    "no_tools": Trait("Requests without tools fail", lambda it: not it.tools),
    "many_tools": Trait("Requests with 30 tools or more go wrong", lambda it: len(it.tools) >= 30),
    "strict_tool": Trait("Tools marked `strict` fail", lambda it: any(tool.get("strict") for tool in it.tools)),
    "bare_tool": Trait("Tools without `parameters` fail", lambda it: any("parameters" not in one for one in it.tools)),
    "response_format": Trait(
        "A JSON `response_format` beside tools fails",
        lambda it: it.tools and it.response_format() not in (None, "text"),
    ),
    "one_call_only": Trait(
        "`parallel_tool_calls: false` fails", lambda it: it.body.get("parallel_tool_calls") is False
    ),
    "stop_strings": Trait("Requests with `stop` go wrong", lambda it: it.body.get("stop")),
    "thinking_option": Trait(
        "Requests that set how the model thinks go wrong",
        lambda it: it.body.get("reasoning_effort") or it.body.get("chat_template_kwargs"),
    ),
    "image": Trait("Requests with an image fail", lambda it: it.has_part("image_url")),
    "content_parts": Trait("Content given as a list of parts fails", lambda it: it.has_part("text")),
    "developer_role": Trait("The `developer` role fails", lambda it: "developer" in it.roles),
    "late_system": Trait("A system message after the first message fails", lambda it: "system" in it.roles[1:]),
    "repeated_user": Trait("Two user messages in a row fail", lambda it: ("user", "user") in it.neighbours),
    "user_after_result": Trait("A user message after a result fails", lambda it: ("tool", "user") in it.neighbours),
    # The history.
    "earlier_answer": Trait("Replies after an earlier answer go wrong", lambda it: len(it.turns) > len(it.call_turns)),
    "empty_calls": Trait("`tool_calls: []` fails", lambda it: any(turn.get("tool_calls") == [] for turn in it.turns)),
    "text_beside_call": Trait(
        "Replies after a call with text beside it go wrong", lambda it: any(one.get("content") for one in it.call_turns)
    ),
    "thoughts": Trait(
        "Replies after thoughts were sent back go wrong",
        lambda it: any(turn.get("reasoning") or turn.get("reasoning_content") for turn in it.turns),
    ),
    "broken_call": Trait("Replies after a call whose arguments were not JSON go wrong", _Facts.has_broken_call),
    "several_rounds": Trait("Replies after two rounds of calls go wrong", lambda it: len(it.call_turns) >= 2),
    "many_rounds": Trait("Replies after ten rounds of calls go wrong", lambda it: len(it.call_turns) >= 10),
    "error_result": Trait("Replies after a tool's error go wrong", lambda it: any(map(_ERROR.match, it.results))),
    "empty_result": Trait("Replies after an empty result go wrong", lambda it: "" in it.results),
    # The calls that are wanted.
    "parallel_calls": Trait(
        "Several calls in one reply go wrong",
        lambda it: len(it.calls) > 1 or any(len(turn["tool_calls"]) > 1 for turn in it.call_turns),
    ),
    "text_and_call": Trait("Replies with both text and a call go wrong", lambda it: it.calls and it.expect.text),
    "markup_in_answer": Trait(
        "Answers that hold markup are changed", lambda it: any(map(_MARKUP.search, it.expect.text or ()))
    ),
    "odd_tool_name": Trait(
        "Calls to tools with a hyphen or a dot in their names go wrong",
        lambda it: not all(call.name.isidentifier() for call in it.calls),
    ),
    "no_arguments": Trait("Calls without arguments go wrong", lambda it: any(one.arguments == {} for one in it.calls)),
    "ref_schema": Trait("Calls to tools with a `$ref` go wrong", lambda it: b'"$ref"' in it.schemas),
    "union_schema": Trait(
        "Calls to tools with a choice of types go wrong",
        lambda it: re.search(b'"anyOf"|"oneOf"|"type":\\[', it.schemas),
    ),
    # The values that are wanted.
    "edge_whitespace": Trait(
        "Strings lose the whitespace at their ends", lambda it: it.has_string(lambda text: text != text.strip())
    ),
    "null_like_string": Trait(
        'Strings such as "none" do not stay strings',
        lambda it: it.has_string(lambda text: text.lower() in ("none", "null", "nil")),
    ),
    "typed_like_string": Trait(
        "Strings that look like numbers, booleans or JSON do not stay strings",
        lambda it: it.has_string(_LOOKS_TYPED.fullmatch),
    ),
    "escapes": Trait(
        "Strings with quotes or backslashes are changed", lambda it: it.has_string(lambda text: {'"', "\\"} & set(text))
    ),
    "line_breaks": Trait("Strings of several lines are changed", lambda it: it.has_string(lambda text: "\n" in text)),
    "markup": Trait("Strings with markup are changed", lambda it: it.has_string(_MARKUP.search)),
    "non_ascii": Trait("Strings beyond ASCII are changed", lambda it: it.has_string(lambda text: not text.isascii())),
    "large_argument": Trait("File-sized arguments go wrong", lambda it: it.has_string(lambda text: len(text) > 1000)),
    "empty_value": Trait(
        "Null, empty strings and empty lists are changed", lambda it: any(one in (None, "", []) for one in it.values)
    ),
    "boolean": Trait("Booleans are changed", lambda it: any(isinstance(value, bool) for value in it.values)),
    "odd_number": Trait(
        "Fractions, zero, and negative or huge numbers are changed",
        lambda it: any(type(one) is float or (type(one) is int and not 0 < one < 2**31) for one in it.values),
    ),
    "list": Trait("Lists are changed", lambda it: any(isinstance(value, list) for value in it.values)),
    "object": Trait("Nested objects are changed", lambda it: any(isinstance(value, dict) for value in it.values)),
}


def traits_of(body: dict[str, Any], expect: Expect) -> tuple[str, ...]:
    """`body` is a checked request in chat form."""
    facts = _Facts(body, expect)
    return _shared(tuple(name for name, trait in TRAITS.items() if trait.test(facts)))


@functools.lru_cache(maxsize=1024)
def _shared(names: tuple[str, ...]) -> tuple[str, ...]:
    """A large run holds each set of traits once."""
    return names
