"""Stands in for vLLM's engine core, the process that holds the scheduler and the weights.

For each request the script offers drafts of a reply. The first that vLLM's own grammar manager accepts, token by
token, is handed to the server one token a step, as an engine would. All else in the server is vLLM's.
"""

import asyncio
import re
from collections import deque
from collections.abc import Iterable
from contextvars import ContextVar
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

from vllm.sampling_params import RequestOutputKind
from vllm.v1.engine import EngineCoreOutput, EngineCoreOutputs, FinishReason
from vllm.v1.request import Request
from vllm.v1.structured_output import StructuredOutputManager

from sandbox.families.inside import savings
from sandbox.families.messages import Asked, Written

_REQUEST: ContextVar[tuple[str, bytearray]] = ContextVar("request")
# What a grammar may want in place of the white space between two pieces of markup.
_GAPS = ("", "\n", "\n\n", " ")


class Listen:
    """The innermost middleware. It lets the script know the request as vLLM gets it."""

    def __init__(self, app: Any) -> None:
        self.app = app

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        body = bytearray()
        _REQUEST.set((scope.get("path", ""), body))

        async def listening() -> Any:
            message = await receive()
            body.extend(message.get("body", b""))
            return message

        await self.app(scope, listening, send)


class Core:
    """The part of `EngineCoreClient` that a server with one engine uses."""

    def __init__(self, script: Connection, special: Iterable[str], config: Any) -> None:
        self.engine_ranks_managed, self.engine_status = [0], {"status": "healthy"}
        self.resources = SimpleNamespace(engine_dead=False, stop_requested=False)
        self._script = script
        self._grammars = StructuredOutputManager(config)
        self._grammars._use_async_grammar_compilation = False
        self._tokenizer = self._grammars.tokenizer
        vocabulary = self._tokenizer.get_vocab()
        self._special = {text: vocabulary[text] for text in special}
        self._cuts = re.compile(f"({'|'.join(map(re.escape, self._special))})")
        savings.skip_masks({*self._tokenizer.all_special_ids, *self._tokenizer.get_added_vocab().values()})
        self._running: dict[str, deque[EngineCoreOutput]] = {}
        self._work = asyncio.Event()

    async def add_request_async(self, request: Any) -> None:
        path, body = _REQUEST.get()
        self._script.send(Asked(path, bytes(body), self._decode(request.prompt_token_ids[-16:])))
        tokens, written = self._write(request, self._script.recv())
        self._script.send(written)
        self._running[request.request_id] = _steps(request, tokens, is_whole=written.draft is not None)
        self._work.set()

    async def get_output_async(self) -> Any:
        while not self._running:
            self._work.clear()
            await self._work.wait()
        outputs = [steps.popleft() for steps in self._running.values()]
        self._running = {name: steps for name, steps in self._running.items() if steps}
        # The server would join this token to the last, if it had no turn to send that one.
        for _ in range(3):
            await asyncio.sleep(0)
        return EngineCoreOutputs(outputs=outputs)

    async def abort_requests_async(self, names: Iterable[str]) -> None:
        for name in names:
            self._running.pop(name, None)

    async def get_supported_tasks_async(self) -> tuple[str, ...]:
        return ("generate",)

    async def reset_mm_cache_async(self) -> None:
        """There is none."""

    def shutdown(self, timeout: float | None = None) -> None:
        """Nothing runs beside the server."""

    def _write(self, request: Any, drafts: list[str]) -> tuple[list[int], Written]:
        furthest: list[int] = []
        for index, draft in enumerate(drafts):
            tokens, is_whole = self._follow(request, draft)
            if is_whole:
                return tokens, Written(index, self._decode(tokens))
            furthest = max(furthest, tokens, key=len)
        return furthest, Written(None, self._decode(furthest))

    def _follow(self, request: Any, draft: str) -> tuple[list[int], bool]:
        """The draft's tokens, as far as allowed. Like a model, it gives way where only white space differs."""
        tokens = self._encode(draft)
        allowed = self._allowed(request, tokens)
        while allowed < len(tokens):
            before, after = self._decode(tokens[:allowed]), self._decode(tokens[allowed:])
            if (space := re.search(r"\s*$", self._decode(tokens[allowed : allowed + 1]))) and space.group():
                before, after = before + after[: space.start()], after[space.start() :]
            head, tail = self._encode(before.rstrip()), self._encode(after.lstrip())
            for gap in _GAPS:
                other = [*head, *self._encode(gap), *tail]
                if other != tokens and len(other) - (further := self._allowed(request, other)) < len(tail):
                    tokens, allowed = other, further
                    break
            else:
                return tokens[:allowed], False
        return tokens, True

    def _allowed(self, asked: Any, tokens: list[int]) -> int:
        """How many of the tokens the grammar takes. It is driven as vLLM's scheduler drives it."""
        request = Request.from_engine_core_request(asked, None)
        if request.use_structured_output:
            self._grammars.grammar_init(request)
            for count, token in enumerate(tokens):
                request.append_output_token_ids(token)
                if not self._grammars.accept_tokens(request, [token]):
                    return count
        return len(tokens)

    def _encode(self, text: str) -> list[int]:
        """Mistral's tokenizer never reads a control token from text."""
        parts = filter(None, self._cuts.split(text))
        return [
            token
            for part in parts
            for token in (
                [self._special[part]]
                if part in self._special
                else self._tokenizer.encode(part, add_special_tokens=False)
            )
        ]

    def _decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=False))


def _steps(request: Any, tokens: list[int], *, is_whole: bool) -> deque[EngineCoreOutput]:
    sampling = request.sampling_params
    kept = tokens[: sampling.max_tokens]
    streamed = sampling.output_kind != RequestOutputKind.FINAL_ONLY
    batches = [[token] for token in kept] if streamed and kept else [kept]
    steps = deque(EngineCoreOutput(request.request_id, batch) for batch in batches)
    if is_whole and kept == tokens:
        steps[-1].finish_reason = FinishReason.STOP
        steps[-1].stop_reason = None if kept[-1] == sampling.eos_token_id else kept[-1]
    else:
        steps[-1].finish_reason = FinishReason.LENGTH
    return steps
