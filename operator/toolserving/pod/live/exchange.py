"""One request and its reply, read as they pass, and what there is to count of them. No I/O."""

import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import msgspec

from ...judge.apis import APIS, Api
from ...judge.calls import Undecided, Violation
from ...judge.faults import SCHEMA
from ...judge.grammar.deadline import within
from ...judge.judgement import Judgement, judge
from ...judge.limits import MIB
from ...judge.reply import Reply, failed
from ...judge.request import Asked
from ...judge.schemas import violations
from ...judge.stream import Stream
from .excuses import excuse
from .metrics import NO_TOOL, OTHER, Excuse, Skip

#: Of a request, and of a reply that is not streamed. A prompt of 256k tokens is about 1 MiB.
MOST_BODY_SIZE = 8 * MIB
#: Of a stream, which takes about 250 bytes a token. Only its text is kept.
MOST_STREAM_SIZE = 32 * MIB
#: To apply the schemas of one reply, and as much again to see whose fault a violation is. The event loop waits.
#: It is CPU time, so that a process which waits for a core skips nothing.
MOST_SECONDS = 0.02

Result = Literal["call", "text", "fault"]


@dataclass(frozen=True)
class Server:
    """What a judgement depends on, of how the server was started."""

    reasoning_apart: bool = False
    frees_text: bool = False
    adapters: Sequence[str] = ()
    """The names of its LoRA adapters."""


@dataclass
class Tally:
    """A judgement, less all that was said: it holds names of tools and of the model, and hashes."""

    model: str
    calls: Literal["none", "valid", "invalid"]
    intact: bool
    tools: list[tuple[str, bool]] = field(default_factory=list)
    """Each call's tool, and whether the call was valid."""
    faults: list[tuple[str, str]] = field(default_factory=list)
    """Each fault's kind and tool."""
    minor: list[str] = field(default_factory=list)
    """The kinds of the defects that clients survive, which are not among `faults`."""
    trials: list[tuple[str, str, bool]] = field(default_factory=list)
    """For each check that applies: its name, its subject, and whether it passed."""
    adapter: str = ""
    """The LoRA adapter that answered, if one did."""

    @property
    def result(self) -> Result:
        return "fault" if self.faults else "text" if self.calls == "none" else "call"


@dataclass(frozen=True)
class Excused:
    cause: Excuse


@dataclass(frozen=True)
class Skipped:
    cause: Skip


class Exchange:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.status = 0
        self.request: dict[str, Any] = {}
        """Decoded, once the exchange is concluded."""
        self.body = bytearray()
        self.skip: Skip | None = None
        self._reply = bytearray()
        self._stream: Stream | None = None

    @property
    def has_tools(self) -> bool:
        """Known without decoding, and wrong only in that some requests without tools are read too."""
        return self.skip is not None or b'"tools"' in self.body or b'"additional_tools"' in self.body

    @property
    def is_whole(self) -> bool:
        """Clients hang up as soon as they have read a stream's last event."""
        return bool(self._stream and self._stream.done)

    def ask(self, block: bytes) -> None:
        self._keep(self.body, block)

    def start(self, status: int, is_stream: bool) -> None:
        self.status = status
        self._stream = APIS[self.api].stream(MOST_STREAM_SIZE) if is_stream else None

    def answer(self, block: bytes, now: float) -> None:
        if self._stream is None:
            self._keep(self._reply, block)
        elif not self.skip:
            self._stream.feed(block, now)

    def conclude(self, server: Server) -> Tally | Excused | Skipped | None:
        """None for a request that offers no tool."""
        if self.skip:
            return Skipped(self.skip)
        self.request = msgspec.json.decode(self.body, type=dict[str, Any])
        asked = APIS[self.api].read_request(self.request)
        if not asked.tools:
            return None
        if self.request.get("n") not in (None, 1) or self.request.get("background"):
            return Skipped("unreadable")
        reply, deadline = self._read_reply(), time.thread_time() + MOST_SECONDS

        def in_time(schema: Any, value: Any) -> Sequence[Violation]:
            if (left := deadline - time.thread_time()) <= 0:
                raise Undecided("the reply's calls take too long")
            return violations(schema, value, left)

        judgement = judge(asked, reply, in_time, reasoning_apart=server.reasoning_apart)
        is_faulty = any(not fault.minor for fault in judgement.faults)
        if not is_faulty and (reasons := [call.undecided for call in judgement.calls if call.undecided]):
            return Excused("bad_schema") if "broken" in reasons[0] else Skipped("too_slow")
        if is_faulty:
            try:
                with within(MOST_SECONDS):
                    cause = excuse(asked, reply, judgement, frees_text=server.frees_text)
            except TimeoutError:
                return Skipped("too_slow")
            if cause:
                return Excused(cause)
        model = str(self.request.get("model") or "")
        if model in server.adapters:
            return replace(_tally(asked, judgement, model), adapter=model)
        # vLLM answers 404 to a model that it does not serve, so only a good reply vouches for the name.
        return _tally(asked, judgement, model if self.status == 200 else OTHER)

    def _read_reply(self) -> Reply:
        if self.status != 200:
            return failed(f"HTTP {self.status}")
        return self._stream.reply() if self._stream else APIS[self.api].read_body(bytes(self._reply))

    def _keep(self, held: bytearray, block: bytes) -> None:
        if len(held) + len(block) > MOST_BODY_SIZE:
            self.skip = "too_large"
        if not self.skip:
            held += block


def _tally(asked: Asked, judgement: Judgement, model: str) -> Tally:
    whole = [fault for fault in judgement.faults if fault.kind not in SCHEMA and not fault.minor]
    calls: Any = {None: "none", True: "valid", False: "invalid"}[judgement.valid]
    tally = Tally(model, calls, not whole, faults=[(fault.kind, NO_TOOL) for fault in whole])
    tally.minor = [fault.kind for fault in judgement.faults if fault.minor]
    for call in judgement.calls:
        # A name that the model made up may hold anything of the prompt.
        tool = call.name if call.name in asked.tools else OTHER
        tally.tools.append((tool, not call.fault))
        tally.faults += [(call.fault.kind, tool)] if call.fault else []

    offered = _hash(asked.api, asked.wants_call, sorted(asked.tools))
    known = [call for call in judgement.calls if call.name in asked.tools]
    # One trial a reply, for the calls of one reply go wrong together. A call of no known tool has only the list.
    tally.trials.append(("integrity", offered, not whole and len(known) == len(judgement.calls)))
    if known:
        call = next((call for call in known if call.fault), known[0])
        tally.trials.append(("schema", _hash(call.name, asked.tools[call.name]), not call.fault))
    return tally


def _hash(*parts: object) -> str:
    return f"{zlib.crc32(msgspec.json.encode(parts)):08x}"
