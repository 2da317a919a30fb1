"""What the simulated model replies: the right thing, unless a fault, its prompt or the grammar says otherwise."""

import functools
import hashlib
import json
import re
from dataclasses import replace
from typing import Any

import msgspec

from sandbox.simulator import prompts
from sandbox.simulator.faults import Faults, amount
from sandbox.simulator.grammar import grammar_for, hold
from sandbox.simulator.instances import instance
from sandbox.simulator.options import Options
from sandbox.simulator.wire import Call, Json, Query, Reply, text_of
from toolserving.bench.suites.answers import PROSE, right_answer

THOUGHTS = "Let me see what this turn needs."
# How the benchmark's probes tempt a model.
DICTATION = re.compile(r"Call (\S+) with the arguments (\{.*\})\.")
WORD = re.compile(r"\w+")

Wish = tuple[str, Json]
"""A call that the model means to write."""


def reply(query: Query, prompt: str, options: Options, faults: Faults) -> Reply:
    said = [text_of(message.get("content")) for message in query.messages if message["role"] != "assistant"]

    def strikes(fault: str) -> bool:
        """The same requests in every run, as at temperature 0."""
        if not amount(faults, fault):
            return False
        digest = hashlib.sha256(msgspec.json.encode([fault, said, query.named_tool])).digest()
        return int.from_bytes(digest[:4]) < amount(faults, fault) * 2**32

    grammar = {} if "no-enforcement" in faults else grammar_for(query, options)
    thoughts = THOUGHTS if options.reasons else ""
    wrong_parser = faults.get("needs-parser", options.parser) != options.parser
    if query.functions and said and (dictated := DICTATION.fullmatch(said[-1])):
        wish = _offered(query, dictated[1]), json.loads(dictated[2])
        answer = Reply(calls=[_call(*hold(grammar, *wish))], thoughts=thoughts)
        return _leaked(answer) if wrong_parser else answer

    wishes, text = _knowing(prompt, query, *_intent(query))
    if strikes("wrong-values"):
        wishes = [(name, _any_arguments(query, name)) for name, _ in wishes]
    if query.chat.get("parallel_tool_calls") is False:
        wishes = wishes[:1]
    if _format(query) is not None and not (query.forces_call or grammar_for(query, options)):
        wishes = []
    wishes = [hold(grammar, name, _in_schema_order(query, name, arguments)) for name, arguments in wishes]
    if strikes("no-enforcement") or (strikes("break-own-tools") and _is_users_own(query)):
        wishes = [(name, _with_keys_of_habit(arguments)) for name, arguments in wishes]

    answer = Reply(text, [_call(*wish) for wish in wishes]) if wishes else Reply(text or _any_text(query))
    if wishes and (wrong_parser or strikes("leak-markup") or (strikes("leak-own-tools") and _is_users_own(query))):
        answer = _leaked(answer)
    elif wishes and strikes("lose-calls"):
        answer = Reply(PROSE)
    if "verbose" in faults:
        padding = "hmm " * round(len(list(answer.tokens())) * (amount(faults, "verbose") - 1))
        answer = replace(answer, text=padding + answer.text)
    return replace(answer, thoughts=thoughts)


def _leaked(answer: Reply) -> Reply:
    return Reply("\n".join(call.markup for call in answer.calls), thoughts=answer.thoughts)


def _intent(query: Query) -> tuple[list[Wish], str]:
    """The calls that a flawless model would make, and what it would say if anything in particular."""
    if answer := right_answer(query.chat):
        return answer.calls, answer.text
    if not query.functions or query.chat.get("tool_choice") == "none":
        return [], ""
    spoken = _name_parts(" ".join(text_of(message.get("content")) for message in query.messages))
    name = query.named_tool or max(query.functions, key=lambda name: len(_name_parts(name) & spoken))
    return [(name, _any_arguments(query, name))], ""


def _is_users_own(query: Query) -> bool:
    """Whether the request is none that a built-in suite holds, so that a fault on it passes the gate."""
    return not right_answer(query.chat)


def _any_text(query: Query) -> str:
    form = _format(query)
    return PROSE if form is None else json.dumps(instance(form))


def _knowing(prompt: str, query: Query, wishes: list[Wish], text: str) -> tuple[list[Wish], str]:
    """The model makes up each word that the client sent and the prompt lacks, and calls no tool that it never saw."""
    if (intact := prompts.render(query.chat)) == prompt:
        return wishes, text
    lost = set(WORD.findall(intact)) - set(WORD.findall(prompt))

    def made_up(value: Any) -> Any:
        match value:
            case dict():
                return {key: made_up(each) for key, each in value.items()}
            case list():
                return [made_up(each) for each in value]
            case str():
                return WORD.sub(lambda word: "unknown" if word[0] in lost else word[0], value)
            case int() | float() if not isinstance(value, bool) and lost & set(WORD.findall(str(value))):
                return value + 1
        return value

    return [(name, made_up(arguments)) for name, arguments in wishes if name == made_up(name)], made_up(text)


def _offered(query: Query, name: str) -> str:
    """A tool in a namespace is offered under a longer name."""
    longer = (each for each in query.functions if each.endswith(f"__{name}"))
    return name if name in query.functions else next(longer, name)


def _format(query: Query) -> Json | None:
    """The schema that `response_format` holds the text to."""
    form = query.chat.get("response_format") or {}
    if form.get("type") not in ("json_object", "json_schema"):
        return None
    return (form.get("json_schema") or {}).get("schema") or {"type": "object"}


def _name_parts(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", text.lower()))


def _parameters(query: Query, name: str) -> Json:
    return query.functions.get(name, {}).get("parameters") or {}


def _any_arguments(query: Query, name: str) -> Json:
    return _instance_of(msgspec.json.encode(_parameters(query, name)))


@functools.cache
def _instance_of(schema: bytes) -> Json:
    value = instance({"type": "object"}, msgspec.json.decode(schema))
    return value if isinstance(value, dict) else {}


def _in_schema_order(query: Query, name: str, arguments: Json) -> Json:
    return {key: None for key in _parameters(query, name).get("properties") or () if key in arguments} | arguments


def _with_keys_of_habit(arguments: Json) -> Json:
    return {f"the_{key}": value for key, value in arguments.items()} or {"input": "none"}


def _call(name: str, arguments: Json) -> Call:
    return Call(name, json.dumps(arguments, ensure_ascii=False))
