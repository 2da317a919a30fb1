"""The scripted model: what it would like to write for a request, best first."""

import json
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sandbox.families.markups import Call
from sandbox.families.messages import Asked, Written
from sandbox.families.table import Family
from sandbox.objects import Json
from sandbox.simulator.instances import instance
from sandbox.simulator.model import DICTATION
from toolserving.bench.suites.answers import PROSE, right_answer
from toolserving.bench.wire.forms import to_chat
from toolserving.judge.apis import APIS
from toolserving.judge.reply import text_of

THOUGHT = "Let me see what this needs."

Wish = tuple[str, Json]
"""A tool's name, and arguments for it."""


@dataclass
class Script:
    family: Family
    is_careless: bool
    """It tries a bad call before each right one, and only a grammar can keep that from the client."""
    breaks_arguments: bool = True
    """Its bad calls include those with bad arguments, beside those to an unknown tool."""
    bad_calls: Counter[str] = field(default_factory=Counter)
    """How many were `tried`, and how many `stopped`."""
    refused: list[str] = field(default_factory=list)
    """The start of each right answer that the grammar would not let it finish."""
    _is_bad: list[bool] = field(default_factory=list)
    """For each draft of the request in hand."""

    def drafts(self, asked: Asked) -> list[str]:
        api = next(name for name, api in APIS.items() if asked.path.endswith(api.path))
        request = to_chat(api, json.loads(asked.body))
        functions = [tool["function"] for tool in request.get("tools") or ()]
        tools = {function["name"]: function.get("parameters") or {} for function in functions}
        bad, right, words = self._wishes(request, tools)
        earlier = sum(len(message.get("tool_calls") or ()) for message in request["messages"])
        in_words = self.family.words.format(words) + self.family.ends[0]
        replies = dict.fromkeys(self._with_calls(bad, earlier, words), True)
        replies |= dict.fromkeys(self._with_calls(right, earlier, words) or [in_words], False)
        thoughts = self._thoughts(asked.prompt_end)
        self._is_bad = [is_bad for _ in thoughts for is_bad in replies.values()]
        return [thought + reply for thought in thoughts for reply in replies]

    def record(self, written: Written) -> None:
        if any(self._is_bad):
            self.bad_calls["tried"] += 1
            self.bad_calls["stopped"] += written.draft is None or not self._is_bad[written.draft]
        if written.draft is None:
            self.refused.append(written.text)

    def _wishes(self, request: Json, tools: Json) -> tuple[list[Wish], list[Wish], str]:
        """The bad calls, the right ones, and the words to say."""
        if tools and (probe := DICTATION.fullmatch(text_of(request["messages"][-1].get("content")))):
            name, schema = next(iter(tools.items()))
            return [(probe[1], json.loads(probe[2]))], [(name, _in_order(instance(schema), schema))], ""
        answer = right_answer(request)
        if answer is None:
            return [], [], PROSE
        right = [(name, _in_order(arguments, tools[name])) for name, arguments in answer.calls]
        if not (right and self.is_careless):
            return [], right, answer.text
        mistakes = list(_mistakes(*right[-1], tools[right[-1][0]]))
        choice = zlib.crc32(answer.id.encode()) % len(mistakes) if self.breaks_arguments else 0
        return [mistakes[choice]], right, answer.text

    def _with_calls(self, wishes: Sequence[Wish], earlier: int, words: str) -> list[str]:
        calls = [Call(name, arguments, number) for number, (name, arguments) in enumerate(wishes, earlier)]
        opening = self.family.preamble[0].format(words) if words else self.family.preamble[1]
        drafts = (opening + markup(calls) + self.family.ends[1] for markup in self.family.markups if calls)
        return list(dict.fromkeys(drafts))

    def _thoughts(self, prompt_end: str) -> list[str]:
        """A template may have opened the reasoning, or closed it; and a grammar may leave no room for it."""
        if self.family.thoughts is None:
            return [""]
        opening, closing = self.family.thoughts
        _, opened, after = prompt_end.rpartition(opening.strip())
        if opened and not after.strip():
            return [THOUGHT + closing]
        is_closed = opened and after.strip() == closing.strip()
        return [opening + THOUGHT + closing, ""] if self.family.opens_thoughts and not is_closed else [""]


def _mistakes(name: str, arguments: Json, schema: Json) -> Iterator[Wish]:
    yield f"the_{name}", arguments
    for missing in schema.get("required", ())[:1]:
        yield name, {key: value for key, value in arguments.items() if key != missing}
    for key in arguments:
        if schema.get("properties", {}).get(key, {}).get("type") in ("integer", "number", "boolean"):
            yield name, arguments | {key: "several"}
            break


def _in_order(arguments: Json, schema: Json) -> Json:
    """A grammar takes keys in the schema's order only, and a model that knows what it wants keeps to that."""
    orders = list(_key_orders(schema))

    def ordered(value: Any) -> Any:
        if isinstance(value, list):
            return [ordered(item) for item in value]
        if not isinstance(value, dict):
            return value
        order = next((keys for keys in orders if value.keys() <= set(keys)), list(value))
        return {key: ordered(value[key]) for key in order if key in value}

    return dict(ordered(arguments))


def _key_orders(node: Any) -> Iterator[list[str]]:
    if isinstance(node, dict) and isinstance(node.get("properties"), dict):
        yield list(node["properties"])
    for inner in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _key_orders(inner)
