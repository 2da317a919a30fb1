"""The healthy servers, and what faulty ones are built from. Each is the simulator with some stages replaced."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, ClassVar

from sandbox.simulator.apis import CHAT
from sandbox.simulator.faults import Faults
from sandbox.simulator.pipeline import Pipeline
from sandbox.simulator.wire import Call, Json, Query, Refusal, Reply, Usage


class Healthy(Pipeline):
    """A flawless model that thinks, and says a few words before it calls."""

    def read(self, path: str, body: Json) -> Query:
        """It takes `tools: []`, as vLLM once did."""
        if path == CHAT and body.get("tools") == []:
            body = {key: value for key, value in body.items() if key not in ("tools", "tool_choice")}
        return super().read(path, body)

    def generate(self, query: Query, prompt: str, faults: Faults) -> Reply:
        reply = super().generate(query, prompt, faults)
        return (
            replace(reply, text=reply.text or "I will see to that.") if reply.calls and not query.forces_call else reply
        )


class Kimi(Healthy):
    """The same with Kimi's call ids. It ends its turn empty once the history holds an id of another form."""

    def generate(self, query: Query, prompt: str, faults: Faults) -> Reply:
        earlier = earlier_calls(query)
        if not all(call["id"].startswith("functions.") for call in earlier):
            return Reply()
        reply = super().generate(query, prompt, faults)
        return replace(reply, calls=[self.identified(*each) for each in enumerate(reply.calls, len(earlier))])

    def identified(self, number: int, call: Call) -> Call:
        return replace(call, id=f"functions.{call.name}:{number}")


class Paced(Healthy):
    """The same, taking 5 ms a token, and 174 ms before the first."""

    def pace(self, usage: Usage, faults: Faults) -> tuple[float, float]:
        return 0.174, 0.005


class Regression(Healthy):
    """A server with one fault, which the subclass's docstring states. Its baseline is the server that it extends."""

    source: ClassVar[str] = ""
    """The public report, as `owner/repository#number`."""
    cause: ClassVar[str]
    """A regular expression. A rejection counts only if the gate's message matches it."""
    alone: ClassVar[bool] = False
    """A first gate, which has no baseline, must stop it too."""


class Refusing(Regression):
    error: ClassVar[str]

    def refuses(self, path: str, body: Json) -> bool:
        raise NotImplementedError

    def read(self, path: str, body: Json) -> Query:
        query = super().read(path, body)
        if self.refuses(path, body):
            raise Refusal(self.error)
        return query


class Altering(Regression):
    def altered(self, query: Query, reply: Reply) -> Reply:
        raise NotImplementedError

    def generate(self, query: Query, prompt: str, faults: Faults) -> Reply:
        return self.altered(query, super().generate(query, prompt, faults))


class Misstreaming(Regression):
    def misstreamed(self, query: Query, reply: Reply) -> Iterable[Json]:
        raise NotImplementedError

    def deltas(self, query: Query, reply: Reply) -> Iterable[Json]:
        return self.misstreamed(query, reply) if query.streamed else reply.tokens()


def earlier_calls(query: Query) -> list[Json]:
    return [call for message in query.messages for call in message.get("tool_calls") or ()]


def with_strings(reply: Reply, change: Callable[[str], Any]) -> Reply:
    """Each argument that is a string, changed. XML-like parsers touch only these, and not what is nested."""

    def changed(call: Call) -> Call:
        arguments = json.loads(call.arguments)
        arguments |= {key: change(value) for key, value in arguments.items() if isinstance(value, str)}
        return replace(call, arguments=json.dumps(arguments, ensure_ascii=False))

    return replace(reply, calls=[changed(call) for call in reply.calls])


def with_call_deltas(reply: Reply, change: Callable[[Json], Json]) -> Iterable[Json]:
    for token in reply.tokens():
        yield token | {"tool_calls": [change(token["tool_calls"][0])]} if "tool_calls" in token else token


def without(mapping: Json, key: str) -> Json:
    return {name: value for name, value in mapping.items() if name != key}
