"""Twenty more reports, chosen and built without sight of `default@2`, to measure what it had not been written for."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from benchmarks.regressions.servers import (
    Altering,
    Misstreaming,
    Paced,
    Refusing,
    Regression,
    with_call_deltas,
    with_strings,
    without,
)
from sandbox.simulator.apis import CHAT, RESPONSES
from sandbox.simulator.faults import Faults
from sandbox.simulator.wire import Completion, Json, Query, Reply, Usage, text_of
from toolserving.bench.suites.answers import PROSE


class EmptyArgumentsSpread(Misstreaming):
    """In a stream, every call after one with no arguments gets `{}` too."""

    source = "vllm-project/vllm#47901"
    cause = "without arguments|Several calls"

    def misstreamed(self, query: Query, reply: Reply) -> Iterable[Json]:
        arguments = [call.arguments for call in reply.calls]
        calls = [
            replace(call, arguments="{}") if "{}" in arguments[:at] else call for at, call in enumerate(reply.calls)
        ]
        return replace(reply, calls=calls).tokens()


class NonAsciiArgumentsRepeated(Misstreaming):
    """In a stream, arguments that are not all ASCII come a second time in the last chunk."""

    source = "vllm-project/vllm#17703"
    cause = "beyond ASCII|not (valid )?JSON"

    def misstreamed(self, query: Query, reply: Reply) -> Iterable[Json]:
        yield from reply.tokens()
        if reply.calls and not (arguments := reply.calls[-1].arguments).isascii():
            yield {"tool_calls": [{"index": len(reply.calls) - 1, "function": {"arguments": arguments}}]}


class ResponsesStreamMarkup(Misstreaming):
    """`/v1/responses` streams a call as text, in its markup. Whole responses and chat completions are right."""

    source = "vllm-project/vllm#36435"
    cause = "markup.*/v1/responses"

    def misstreamed(self, query: Query, reply: Reply) -> Iterable[Json]:
        leaked = replace(reply, text=reply.text + "".join(call.markup for call in reply.calls), calls=[])
        return (leaked if query.path == RESPONSES else reply).tokens()


class RequiredNotEnforced(Altering):
    """Under `tool_choice: required`, a model that sees no need to call answers in prose, marked `tool_calls`."""

    source = "vllm-project/vllm#53363"
    cause = "tool_choice: required"

    def altered(self, query: Query, reply: Reply) -> Reply:
        # It sees a need where the last message has a word of the tool's name.
        said = text_of(query.messages[-1].get("content")).lower()
        needed = any(word in said for call in reply.calls for word in re.findall("[a-z]+", call.name.lower()))
        return (
            replace(reply, text=PROSE, calls=[])
            if query.chat.get("tool_choice") == "required" and not needed
            else reply
        )

    def finish_reason(self, query: Query, reply: Reply) -> str:
        return "tool_calls" if query.chat.get("tool_choice") == "required" else super().finish_reason(query, reply)


class FirstTokenLost(Misstreaming):
    """A stream loses the first token of its text when the request has tools."""

    source = "vllm-project/vllm#30866"
    cause = "Answers in text"

    def misstreamed(self, query: Query, reply: Reply) -> Iterable[Json]:
        tokens = list(reply.tokens())
        first = next((token for token in tokens if token.get("content") and query.functions), None)
        return ({"content": None} if token is first else token for token in tokens)


class NoArgumentsStreamed(Misstreaming):
    """In a stream, a call with no arguments never gets its `{}`."""

    source = "vllm-project/vllm#11392"
    cause = "without arguments"

    def misstreamed(self, query: Query, reply: Reply) -> Iterable[Json]:
        calls = [replace(call, arguments="") if call.arguments == "{}" else call for call in reply.calls]
        return replace(reply, calls=calls).tokens()


class NamedCallWithoutType(Misstreaming):
    """Under a named `tool_choice`, a streamed call lacks `type: function`, which Vercel's AI SDK demands."""

    source = "vllm-project/vllm#16346"
    cause = "named `tool_choice`"

    def misstreamed(self, query: Query, reply: Reply) -> Iterable[Json]:
        return with_call_deltas(reply, lambda call: without(call, "type") if query.named_tool else call)


class RequiredLosesThoughts(Altering):
    """Under `tool_choice: required`, the model's thoughts are missing from the reply."""

    source = "vllm-project/vllm#20663"
    cause = "choice_required.*thoughts"

    def altered(self, query: Query, reply: Reply) -> Reply:
        return replace(reply, thoughts="") if query.chat.get("tool_choice") == "required" else reply


class CallShapedTextDeleted(Altering):
    """With no tools, or under `tool_choice: none`, text that looks like a call is deleted from the answer."""

    source = "vllm-project/vllm#55080"
    cause = "Answers that hold markup"

    def altered(self, query: Query, reply: Reply) -> Reply:
        if query.functions and query.chat.get("tool_choice") != "none":
            return reply
        return replace(reply, text=re.sub(r"(?s)<tool_call>.*?(</tool_call>|$)", "", reply.text))


class CutAtClosingTag(Altering):
    """A string argument is cut where it holds `</parameter>`."""

    source = "vllm-project/vllm#34919"
    cause = "Strings with markup"

    def altered(self, query: Query, reply: Reply) -> Reply:
        return with_strings(reply, lambda text: text.partition("</parameter>")[0])


class CallsFinishWithStop(Regression):
    """A reply with calls finishes with `stop`, and not with `tool_calls`."""

    source = "vllm-project/vllm#14951"
    cause = "finished with `stop`"

    def finish_reason(self, query: Query, reply: Reply) -> str:
        return "stop"


class SlowFirstToken(Regression, Paced):
    """The time to the first token rises from 174 ms to 440 ms."""

    source = "vllm-project/vllm-ascend#3269"
    cause = "Time to first token"

    def pace(self, usage: Usage, faults: Faults) -> tuple[float, float]:
        return 0.44, super().pace(usage, faults)[1]


class IndexOfTheTool(Misstreaming):
    """A streamed call's `index` is its tool's place in the request, so two calls of one tool merge."""

    source = "sgl-project/sglang#38198"
    cause = "index"

    def misstreamed(self, query: Query, reply: Reply) -> Iterable[Json]:
        places = [list(query.functions).index(call.name) for call in reply.calls]
        return with_call_deltas(reply, lambda call: call | {"index": places[call["index"]]})


class EmptyNameInFragments(Misstreaming):
    """Each later fragment of a streamed call has `name: ""`, and some clients take that for its name."""

    source = "sgl-project/sglang#4700"
    cause = "empty name"

    def misstreamed(self, query: Query, reply: Reply) -> Iterable[Json]:
        return with_call_deltas(reply, lambda call: call | {"function": {"name": ""} | call["function"]})


class TextBeforeCallsLost(Altering):
    """What the model says before a call is dropped."""

    source = "sgl-project/sglang#3797"
    cause = "both text and a call"

    def altered(self, query: Query, reply: Reply) -> Reply:
        return replace(reply, text="") if reply.calls else reply


class ItemNeverDone(Regression):
    """`/v1/responses` completes a stream with no `output_item.done` for a call, so that clients drop the call."""

    source = "NousResearch/hermes-agent#92764"
    cause = "never done"

    def events(self, query: Query, completion: Completion) -> Iterator[list[Json | None]]:
        def kept(event: Json | None) -> bool:
            done = event is not None and event.get("type") == "response.output_item.done"
            return not (event and done and event["item"]["type"] == "function_call")

        return (list(filter(kept, events)) for events in super().events(query, completion))


class StreamedCallWithoutId(Misstreaming):
    """A streamed call has no id."""

    source = "anomalyco/opencode#47954"
    cause = "has no id"

    def misstreamed(self, query: Query, reply: Reply) -> Iterable[Json]:
        return with_call_deltas(reply, lambda call: without(call, "id"))


class SystemPartsRefused(Refusing):
    """A system message in content parts gets HTTP 400 when the request has tools, which breaks Copilot."""

    source = "QwenLM/Qwen3-Omni#41"
    cause = "list of parts"
    error = 'can only concatenate list (not "str") to list'

    def refuses(self, path: str, body: Json) -> bool:
        first = body["messages"][0] if path == CHAT and body.get("tools") else {}
        return first.get("role") == "system" and isinstance(first.get("content"), list)


class BrokenEarlierCallRefused(Refusing):
    """An earlier call whose arguments are not JSON gets HTTP 400, so that the agent can never recover from it."""

    source = "mistralai/mistral-vibe#216"
    cause = "arguments were not JSON"
    error = "Invalid \\escape"

    def refuses(self, path: str, body: Json) -> bool:
        messages = body["messages"] if path == CHAT else ()
        try:
            for call in (call for message in messages for call in message.get("tool_calls") or ()):
                json.loads(call["function"]["arguments"] or "{}")
        except ValueError:
            return True
        return False


class RequiredRefused(Refusing):
    """`tool_choice: required` gets HTTP 400."""

    source = "pydantic/pydantic-ai#728"
    cause = "tool_choice: required"
    error = '`tool_choice` must either be a named tool, "auto", or "none".'

    def refuses(self, path: str, body: Json) -> bool:
        return body.get("tool_choice") == "required"
