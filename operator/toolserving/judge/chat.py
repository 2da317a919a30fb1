"""OpenAI's chat completions, `/v1/chat/completions`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from . import stream
from .faults import Fault
from .reply import UNREADABLE, Call, Function, Reply, Usage, count, error_message, failed, read, read_json, text_of
from .request import Asked, objects, wants_call
from .stream import OpenCall
from .text import one_line


def read_request(body: dict[str, Any]) -> Asked:
    functions = objects([tool.get("function") for tool in objects(body.get("tools"))])
    tools = {str(function.get("name")): function.get("parameters") or {} for function in functions}
    named = None
    match choice := body.get("tool_choice"):
        case {"function": {"name": name}}:
            named, choice = str(name), "required"
        case {"allowed_tools": {"mode": mode}}:
            choice = mode
    return Asked(
        "chat",
        tools,
        wants_call(choice),
        named,
        body.get("parallel_tool_calls") is False,
        count(body, "max_completion_tokens") or count(body, "max_tokens"),
        bool(body.get("stop")),
        [body.get("messages"), body.get("tools")],
    )


class Message(msgspec.Struct):
    """A whole message, or a stream's delta."""

    content: str | list[dict[str, Any]] | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[Call] | None = None


class _WholeChoice(msgspec.Struct):
    message: Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_WholeChoice]
    usage: Any = None


def read_body(body: bytes) -> Reply:
    return read_json(body, read_completion)


def read_completion(response: Any) -> Reply:
    completion = read(response, _Completion, "a chat completion")
    if isinstance(completion, Reply):
        return completion
    if not completion.choices:
        return failed("the response holds no choice")
    choice = completion.choices[0]
    message = choice.message
    reasoning = message.reasoning or message.reasoning_content or ""
    calls = message.tool_calls or []
    return Reply(response, text_of(message.content), reasoning, calls, choice.finish_reason, _usage(completion.usage))


def _usage(usage: Any) -> Usage:
    details = usage.get("prompt_tokens_details") if isinstance(usage, dict) else None
    cached = count(details, "cached_tokens")
    return Usage(
        count(usage, "prompt_tokens"),
        count(usage, "completion_tokens"),
        count(usage, "cached_tokens") if cached is None else cached,
    )


class _Choice(msgspec.Struct):
    delta: Message | None = None
    finish_reason: str | None = None
    usage: Any = None
    """Moonshot's API reports usage here."""


class _Chunk(msgspec.Struct):
    id: Any = None
    created: Any = None
    model: Any = None
    choices: list[_Choice] | None = None
    usage: Any = None
    error: Any = None


class _Mould(NamedTuple):
    """Most events are the one before with another token in it. Knowing the bytes around that spares decoding them."""

    head: bytes
    tail: bytes
    fragments: list[str]
    """Where the token goes."""


_decode = msgspec.json.Decoder(_Chunk).decode
_decode_token = msgspec.json.Decoder(str).decode
# Some servers pad each event differently, and no mould fits twice.
_MOST_MOULDS = 16
_EMPTY_FIELDS = Fault(
    "bad_stream", "a call's later deltas have an empty name or id, which some clients take for the real one", minor=True
)


class Stream(stream.Stream):
    """Joins the deltas as a client would, and notes each way in which they would trip one."""

    def __init__(self, limit: int | None = None) -> None:
        super().__init__(limit)
        self._last = _Chunk()
        self._by_index: dict[int, OpenCall] = {}
        self._finish: str | None = None
        self._usage: Any = None
        self._mould: _Mould | None = None
        self._moulds_made = 0

    def _joined(self) -> Reply:
        if not all(call.name for call in self._calls):
            self._bad("a call has no name, as when one call is split in two")
        if self._finish is None:
            self._ended_without("finish reason")
        calls = [
            {"id": call.id, "type": call.type, "function": {"name": call.name, "arguments": "".join(call.fragments)}}
            for call in self._calls
        ]
        message = {"role": "assistant", "content": "".join(self._content), "tool_calls": calls or None}
        if self._reasoning:
            message["reasoning_content"] = "".join(self._reasoning)
        return read_completion(
            {
                "id": self._last.id,
                "object": "chat.completion",
                "created": self._last.created,
                "model": self._last.model,
                "choices": [{"index": 0, "message": message, "finish_reason": self._finish}],
                "usage": self._usage,
            }
        )

    def _take(self, events: list[bytes]) -> None:
        rest = iter(events)
        while not self.done and (event := self._skim(rest)) is not None:
            self._mould = None
            try:
                chunk = _decode(event)
            except UNREADABLE as error:
                if event.lstrip().startswith(b"[DONE]"):
                    self.done = True
                elif event.strip():
                    self._bad(f"an event is not a chunk of a chat completion: {one_line(str(error))}")
                continue
            if chunk.error:
                self._error, self.done = error_message(chunk.error), True
            if chunk.usage:
                self._usage = chunk.usage
            if chunk.choices:
                self._last = chunk
                choice = chunk.choices[0]
                if choice.delta:
                    self._add(choice.delta)
                if choice.finish_reason:
                    self._finish = choice.finish_reason
                if choice.usage:
                    self._usage = choice.usage
                if self._moulds_made < _MOST_MOULDS:
                    self._mould = self._mould_of(event, chunk)

    def _skim(self, events: Iterator[bytes]) -> bytes | None:
        """Takes the events that fit the mould, and returns the first that does not."""
        if self._mould is None:
            return next(events, None)
        head, tail, fragments = self._mould
        start, end = len(head), -len(tail)
        for event in events:
            try:
                token = event.startswith(head) and event.endswith(tail) and _decode_token(event[start:end])
            except UNREADABLE:
                return event
            if not token:
                return event
            fragments.append(token)
            self.deltas += 1
        return None

    def _mould_of(self, event: bytes, chunk: _Chunk) -> _Mould | None:
        if not (found := self._token_of(chunk)):
            return None
        self._moulds_made += 1
        head, _, tail = event.rpartition(msgspec.json.encode(found[0]))
        # The same text may stand elsewhere in the event, or the server may have spelt it another way.
        other = found[0] + "?"
        try:
            trial = self._token_of(_decode(head + msgspec.json.encode(other) + tail))
        except UNREADABLE:
            return None
        return _Mould(head, tail, found[1]) if trial and trial[0] == other else None

    def _token_of(self, chunk: _Chunk) -> tuple[str, list[str]] | None:
        """If all that the chunk's delta does is add a token: that token, and where it goes."""
        match chunk.choices and not self._finish and chunk.choices[0].delta:
            case Message(str(token), None, None, None | []) if token:
                return token, self._content
            case Message(None | "", str(token), None, None | []) | Message(None | "", None, str(token), None | []):
                return (token, self._reasoning) if token else None
            case Message(None | "", None, None, [Call(None, _, Function(None, str(token)), int(index))]) if token:
                return token, self._by_index[index].fragments
        return None

    def _add(self, delta: Message) -> None:
        if delta.content:
            self._content.append(text_of(delta.content))
            self.deltas += 1
        if reasoning := delta.reasoning or delta.reasoning_content:
            self._reasoning.append(reasoning)
            self.deltas += 1
        if delta.tool_calls:
            if self._finish:
                self._bad("a call went on after the finish reason")
            for part in delta.tool_calls:
                self._extend(self._call_for(part), part)
            self.deltas += 1

    def _call_for(self, part: Call) -> OpenCall:
        index = part.index
        if index is None:
            self._bad("a call's delta has no `index`")
            index = 0
        call = self._by_index.get(index)
        if call is None:
            if index != len(self._by_index):
                self._bad("the calls' indexes do not count up from 0")
        elif part.id and call.id and part.id != call.id:
            if not part.name:
                self._bad("a call's id changed in mid-call")
                return call
            self._bad("two calls with different ids share an index")
        else:
            return call
        if part.type != "function":
            self._bad('a call\'s first delta lacks `"type": "function"`')
        self._by_index[index] = call = OpenCall(part.id, part.type)
        self._calls.append(call)
        return call

    def _extend(self, call: OpenCall, part: Call) -> None:
        if call.name and "" in (part.id, part.function and part.function.name):
            self._faults["empty_fields"] = _EMPTY_FIELDS
        if part.id and not call.id:
            call.id = part.id
        if (function := part.function) is None:
            return
        if function.name:
            if call.name:
                self._bad("a call's name came in more than one delta, which clients join in different ways")
            if function.name != call.name:
                call.name = (call.name + function.name)[:1000]
        if isinstance(function.arguments, str):
            call.fragments.append(function.arguments)
        elif function.arguments is not None:
            self._bad("a delta's `arguments` is not a string")
