"""The faults that were known when `default@2` was written. Those with no source are our own inventions."""

import json
import random
from collections.abc import Iterable
from dataclasses import replace

from benchmarks.regressions.servers import (
    Altering,
    Kimi,
    Misstreaming,
    Paced,
    Refusing,
    Regression,
    with_strings,
    without,
)
from sandbox.simulator import prompts
from sandbox.simulator.apis import CHAT, MESSAGES, RESPONSES
from sandbox.simulator.faults import Faults
from sandbox.simulator.wire import Call, Json, Query, Reply, Usage, has_image


def _noise(seed: str) -> str:
    return " ".join(random.Random(seed).choices(["the", "of", "ing", "12", "ово", "和", "_id", "));", "quer"], k=30))


class NullContentLoops(Altering):
    """An earlier turn with a call and `content: null` makes the model loop."""

    source = "vllm-project/vllm#54337"
    cause = "content: null|ran out of tokens"

    def altered(self, query: Query, reply: Reply) -> Reply:
        if any(message.get("tool_calls") and message.get("content") is None for message in query.messages):
            return Reply("None " * (query.max_tokens or 1000))
        return reply


class ThoughtsDropped(Regression):
    """Thoughts that are sent back as `reasoning_content` do not reach the prompt."""

    source = "vllm-project/vllm#38488"
    cause = "(?i)thoughts.* no longer reach"

    def read(self, path: str, body: Json) -> Query:
        if path == CHAT:
            body = body | {"messages": [without(message, "reasoning_content") for message in body["messages"]]}
        return super().read(path, body)


class GenericCallIds(Regression, Kimi):
    """Kimi's calls get generic ids, and it ends its turn empty once they are sent back."""

    source = "vllm-project/vllm#29596"
    cause = "neither text nor a call"

    def identified(self, number: int, call: Call) -> Call:
        return call


class ResultsRenderedEmpty(Regression):
    """The template renders tool results empty."""

    source = "vllm-project/vllm#39614"
    cause = "(?i)results.* reach the model"
    alone = True

    def render(self, chat: Json) -> str:
        messages = [each | {"content": ""} if each["role"] == "tool" else each for each in chat["messages"]]
        return super().render(chat | {"messages": messages})


class FormatShutsOutCalls(Altering):
    """A JSON `response_format` beside tools leaves no way to call."""

    source = "vllm-project/vllm#39929"
    cause = "response_format"

    def altered(self, query: Query, reply: Reply) -> Reply:
        formatted = (query.chat.get("response_format") or {}).get("type") in ("json_object", "json_schema")
        return replace(reply, text="{}", calls=[]) if formatted and reply.calls and not query.forces_call else reply


class EmptyToolsRefused(Refusing):
    """`tools: []` begins to get HTTP 400."""

    source = "evalstate/fast-agent#781"
    cause = "must not be an empty array"
    error = "`tools` must not be an empty array."

    def refuses(self, path: str, body: Json) -> bool:
        return path == CHAT and body.get("tools") == []


class ImageResultRefused(Refusing):
    """An image in a tool result is refused."""

    source = "vllm-project/vllm#43203"
    cause = "with an image"
    error = "A tool message may only hold text."

    def refuses(self, path: str, body: Json) -> bool:
        return path == CHAT and any(message["role"] == "tool" and has_image(message) for message in body["messages"])


class LongPromptNonsense(Regression):
    """Above 10,000 tokens of prompt, the model writes nonsense."""

    source = "vllm-project/vllm#20816"
    cause = "Prompts over"

    def generate(self, query: Query, prompt: str, faults: Faults) -> Reply:
        long = len(prompts.tokenize(prompt)) > 10_000
        return Reply(_noise(prompt[-200:])) if long else super().generate(query, prompt, faults)


class AssistantItemsRefused(Refusing):
    """`/v1/responses` refuses the assistant's messages in `input`."""

    source = "vllm-project/vllm#45273"
    cause = "Input should be.*/v1/responses"
    error = "Input should be 'user', 'system' or 'developer'."

    def refuses(self, path: str, body: Json) -> bool:
        items = body["input"] if path == RESPONSES and isinstance(body["input"], list) else ()
        return any(item.get("role") == "assistant" for item in items)


class SystemRoleRefused(Refusing):
    """`/v1/messages` refuses a `system` role among the messages, which Claude Code sends."""

    source = "vllm-project/vllm#44000"
    cause = "Input should be.*/v1/messages"
    error = "Input should be 'user' or 'assistant'."

    def refuses(self, path: str, body: Json) -> bool:
        return path == MESSAGES and any(message["role"] == "system" for message in body["messages"])


class StringsStripped(Altering):
    """String arguments lose the whitespace at their ends."""

    source = "vllm-project/vllm#48753"
    cause = "whitespace at their ends"

    def altered(self, query: Query, reply: Reply) -> Reply:
        return with_strings(reply, str.strip)


class NoneBecomesNull(Altering):
    """The string `"none"` arrives as null."""

    source = "vllm-project/vllm#39567"
    cause = "such as .none."

    def altered(self, query: Query, reply: Reply) -> Reply:
        return with_strings(reply, lambda text: None if text == "none" else text)


class SilentAfterResults(Altering):
    """Every reply after a tool result is empty."""

    cause = "neither text nor a call"
    alone = True

    def altered(self, query: Query, reply: Reply) -> Reply:
        return Reply() if query.messages[-1]["role"] == "tool" else reply


class ThoughtsInContent(Altering):
    """Streamed thoughts arrive in `content`, with their tags."""

    source = "vllm-project/vllm#46042"
    cause = "holds the model's thoughts"

    def altered(self, query: Query, reply: Reply) -> Reply:
        return Reply(f"<think>{reply.thoughts}</think>{reply.text}", reply.calls) if query.streamed else reply


class EmptyAnswers(Altering):
    """Every text answer is empty."""

    cause = "neither text nor a call"
    alone = True

    def altered(self, query: Query, reply: Reply) -> Reply:
        return reply if reply.calls else Reply()


class NoisyAnswers(Altering):
    """Every text answer is noise."""

    cause = "Answers in text"
    alone = True

    def altered(self, query: Query, reply: Reply) -> Reply:
        return reply if reply.calls else replace(reply, text=_noise(reply.text))


class GemmaMarkup(Altering):
    """Calls arrive in `content`, in Gemma's markup."""

    source = "vllm-project/vllm#44522"
    cause = "Gemma"

    def altered(self, query: Query, reply: Reply) -> Reply:
        markup = "".join(f"<|tool_call>call:{call.name}{call.arguments}<tool_call|>" for call in reply.calls)
        return replace(reply, text=reply.text + markup, calls=[])


class DoubledBarMarkup(Altering):
    """Calls arrive in `content`, in DeepSeek's markup with doubled bars."""

    source = "openclaw/openclaw#128858"
    cause = "DeepSeek"

    def altered(self, query: Query, reply: Reply) -> Reply:
        markup = ""
        for call in reply.calls:
            markup += f'<｜｜DSML｜｜ invoke name="{call.name}">\n'
            for key, value in json.loads(call.arguments).items():
                markup += f'<｜｜DSML｜｜ parameter name="{key}">{value}</｜｜DSML｜｜ parameter>\n'
            markup += "</｜｜DSML｜｜ invoke>\n"
        return replace(reply, text=reply.text + markup, calls=[])


class ArgumentsHeldBack(Misstreaming, Paced):
    """A streamed argument is held back until its call ends, so that clients time out on a long one."""

    source = "vllm-project/vllm#50604"
    cause = "held back"

    def misstreamed(self, query: Query, reply: Reply) -> Iterable[Json]:
        held = ""
        for token in reply.tokens():
            [call] = token.get("tool_calls") or [{"function": {}}]
            if "arguments" not in call["function"]:
                held = ""
                yield token
                continue
            held += call["function"]["arguments"]
            whole = len(held) == len(reply.calls[call["index"]].arguments)
            yield {"tool_calls": [call | {"function": {"arguments": held}}]} if whole else {}


class SlowDecoding(Regression, Paced):
    """Decoding is 3.3 times slower."""

    source = "vllm-project/vllm#57680"
    cause = "Time for each token"

    def pace(self, usage: Usage, faults: Faults) -> tuple[float, float]:
        reading, per_token = super().pace(usage, faults)
        return reading, 3.3 * per_token


class NoCacheHits(Regression):
    """Hits in the prefix cache fall to none."""

    source = "vllm-project/vllm-ascend#12041"
    cause = "that is cached"

    def caches(self) -> bool:
        return False
