"""A request and its reply become faults."""

from collections.abc import Iterator
from typing import NamedTuple

from .calls import Examined, Validator, examine
from .faults import TRIGGER, Fault
from .markup import holds_thoughts, leaked
from .reply import Reply
from .request import Asked
from .text import one_line

OVERRAN = Fault("truncated", "the reply ran out of tokens outside a call")
LEAKED_REASONING = Fault("leaked_reasoning", "the content holds the model's thoughts, with their tags")
_OUT_OF_TOKENS = ("length", "repetition")
_MOST_CALLS = 512
_MOST_FAULTS = 8


class Judgement(NamedTuple):
    broken: list[Fault]
    """What is wrong with the reply as a whole."""
    calls: list[Examined]
    wrong: Fault | None = None
    """What is wrong with the choice of calls."""
    valid: bool | None = None
    """Whether every call meets its schema. None unless the reply holds a call, or says that it does."""
    thought_aloud: bool = False
    """The content holds thoughts. That is a fault only of a server that should keep them apart."""

    @property
    def lost(self) -> bool:
        """A call may have been meant, and was leaked or cut short."""
        return not self.calls and any(fault.kind in ("leaked_markup", "truncated") for fault in self.broken)

    @property
    def faults(self) -> list[Fault]:
        invalid = list(dict.fromkeys(call.fault for call in self.calls if call.fault))[:_MOST_FAULTS]
        # A call that was leaked, cut short or invalid is not also a wrong choice.
        if self.wrong and not self.lost and (self.wrong.kind in TRIGGER or not invalid):
            return [*self.broken, *invalid, self.wrong]
        return [*self.broken, *invalid]


def judge(asked: Asked, reply: Reply, validator: Validator, *, reasoning_apart: bool = False) -> Judgement:
    """`reasoning_apart` says that the server has a reasoning parser."""
    if reply.error is not None:
        return Judgement(reply.faults, [])
    if reply.finish_reason == "error":
        return Judgement([Fault("request_failed", "the reply finished with `error`")], [])
    calls = [examine(call, asked.tools, validator) for call in reply.calls[:_MOST_CALLS]]
    unfinished = any(call.fault and call.fault.kind == "invalid_json" for call in calls[-1:])
    thought_aloud = holds_thoughts(reply.content, asked)
    leaks = [LEAKED_REASONING] if thought_aloud and (reasoning_apart or reply.reasoning) else []
    broken = {
        (fault.kind, fault.minor): fault for fault in (*_integrity(asked, reply, unfinished), *leaks, *reply.faults)
    }
    claims_call = bool(calls) or reply.finish_reason == "tool_calls"
    valid = bool(calls) and not any(call.fault for call in calls) if claims_call else None
    return Judgement(list(broken.values()), calls, _choice(asked, calls), valid, thought_aloud)


def _integrity(asked: Asked, reply: Reply, unfinished: bool) -> Iterator[Fault]:
    finish, calls = reply.finish_reason, reply.calls
    # Without a reasoning parser, thoughts arrive in the content, and may rehearse the call that follows.
    content = reply.content.rpartition("</think>")[2] if calls else reply.content
    if markup := leaked(content, asked):
        yield Fault("leaked_markup", f"the content holds {markup}")
    elif not calls and finish not in _OUT_OF_TOKENS and (markup := leaked(reply.reasoning, asked)):
        yield Fault("leaked_markup", f"no call was made, and the reasoning holds {markup}")

    # Up to 0.30, vLLM finishes a call that the limit cut with `tool_calls`.
    at_limit = asked.max_tokens is not None and (reply.usage.completion or 0) >= asked.max_tokens
    if finish in _OUT_OF_TOKENS or (unfinished and at_limit):
        yield Fault("truncated", "a call ran out of tokens") if calls or markup else OVERRAN
    elif len(calls) > _MOST_CALLS:
        yield Fault("truncated", f"the reply holds over {_MOST_CALLS} calls")
    elif finish == "tool_calls" and not calls:
        yield Fault("bad_finish_reason", f"the reply finished with `{_as_said(finish, asked)}` and holds no call")
    elif not finish:
        if not reply.faults:
            yield Fault("bad_finish_reason", "the reply has no finish reason")
    elif calls and finish != "tool_calls":
        # OpenAI's own chat completions finish a named choice with `stop`. A client that names a tool expects its call.
        named = finish == "stop" and asked.named_tool is not None
        if not (named and asked.api == "chat"):
            detail = f"the reply holds a call and finished with `{_as_said(finish, asked)}`"
            yield Fault("bad_finish_reason", detail, minor=named)
    elif finish == "stop" and not (calls or markup or content.strip() or asked.has_stop_strings):
        yield Fault("empty_reply", "the reply holds neither text nor a call")

    if not all(call.id and isinstance(call.id, str) for call in calls):
        yield Fault("bad_call_id", "a call has no id")
    elif len({call.id for call in calls}) < len(calls):
        yield Fault("bad_call_id", "two calls share an id")


def _as_said(finish: str, asked: Asked) -> str:
    words = {"stop": "end_turn", "tool_calls": "tool_use"} if asked.api == "messages" else {}
    return words.get(finish) or one_line(finish, 40)


def too_many(asked: Asked, calls: list[Examined]) -> Fault | None:
    if len(calls) <= 1 or not asked.one_call_at_most:
        return None
    option = "disable_parallel_tool_use" if asked.api == "messages" else "parallel_tool_calls: false"
    return Fault("unwanted_call", f"several calls were made despite `{option}`")


def _choice(asked: Asked, calls: list[Examined]) -> Fault | None:
    if fault := too_many(asked, calls):
        return fault
    if asked.wants_call and not calls:
        return Fault("missed_call", "no call was made, though `tool_choice` asks for one")
    if asked.wants_call is False and calls:
        return Fault("unwanted_call", "a call was made despite `tool_choice: none`")
    if asked.named_tool and (other := next((call.name for call in calls if call.name != asked.named_tool), None)):
        return Fault("wrong_tool", f"{one_line(other, 64)} was called in place of {one_line(asked.named_tool, 64)}")
    return None
