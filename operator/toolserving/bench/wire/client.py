"""Sends requests to an OpenAI-compatible server, and tells its answers from bad luck and from the user's mistakes."""

import asyncio
import contextlib
import email.utils
import random
import re
import time
import urllib.request
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import msgspec

from toolserving.bench import limits
from toolserving.bench.errors import Absent, Halted, InputError
from toolserving.bench.wire.request import Request
from toolserving.bench.wire.server import Server
from toolserving.bench.wire.spent import Spent
from toolserving.judge.apis import APIS, Api
from toolserving.judge.faults import Fault
from toolserving.judge.reply import UNREADABLE, Reply, error_message, failed, unanswered
from toolserving.judge.stream import Stream
from toolserving.judge.text import one_line

_BUSY = frozenset({408, 429, 502, 503, 504, 529})
_UNKNOWN_MODEL = re.compile(r"(invalid|unknown|not a valid) model|model\b.{0,200}(not found|does not exist)", re.I)
_LONGEST_WAIT = 120
_UNANSWERED_IN_A_ROW = 32


@dataclass
class _NoAnswer(Exception):
    reason: str
    wait: float | None = None
    unreachable: bool = False


@dataclass
class Client:
    server: Server
    session: aiohttp.ClientSession
    progressed_at: float = field(default_factory=time.monotonic)
    """When a token or an answer last came."""
    spent: Spent = field(default_factory=Spent)
    _answers: int = 0
    _unanswered_in_a_row: int = 0

    async def send(self, request: Request) -> Reply:
        """Raises InputError for a refused key or an unknown model, and Halted when the server has gone."""
        answers_before = self._answers
        for attempt in range(self.server.retries + 1):
            try:
                reply = await self._attempt(request)
            except _NoAnswer as error:
                last = error
                if attempt < self.server.retries:
                    backoff = 0.5 * 2 ** min(attempt, 6) * random.uniform(1, 1.25)
                    await asyncio.sleep(backoff if error.wait is None else error.wait)
            else:
                usage = reply.usage
                self.spent += Spent(1, max(0, (usage.prompt or 0) - (usage.cached or 0)), usage.completion or 0)
                self._answers += 1
                self._unanswered_in_a_row = 0
                self.progressed_at = time.monotonic()
                return reply
        self._unanswered_in_a_row += 1
        reason = self.server.redact(last.reason)
        if (last.unreachable and self._answers == answers_before) or self._unanswered_in_a_row >= _UNANSWERED_IN_A_ROW:
            raise Halted(f"{self.server.url} {'stopped answering' if self._answers else 'does not answer'}: {reason}")
        return unanswered(reason)

    async def version(self, patience: float) -> str | None:
        """Waits for the server to answer, and gives what vLLM's /version says."""
        deadline = time.monotonic() + patience
        while True:
            try:
                async with (
                    asyncio.timeout(min(10, patience)),
                    self.session.get(self.server.version_url, allow_redirects=False) as response,
                ):
                    body = _decoded(await _read(response, limits.MIB))
                    if response.status < 400 or response.status in (404, 405):
                        self.progressed_at = time.monotonic()
                        version = body.get("version") if isinstance(body, dict) else None
                        return version if isinstance(version, str) else None
                    reason = self._refusal(response, body)
            except _NoAnswer as error:
                reason = error.reason
            except (aiohttp.ClientError, OSError) as error:
                reason = _describe(error)
            if time.monotonic() >= deadline:
                raise Absent(f"{self.server.url} did not answer within {patience:g} s: {self.server.redact(reason)}")
            await asyncio.sleep(0.25)

    async def serves(self, api: Api) -> bool:
        """An API that is there finds fault with an empty request. If nothing answers, the cases will show why."""
        with contextlib.suppress(aiohttp.ClientError, OSError):
            async with asyncio.timeout(30), self._post(api, {}) as response:
                return response.status not in (401, 403, 404, 405, 501)
        return True

    async def ask(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        """What one of vLLM's own endpoints says, such as /tokenize. Empty if the server has none, or refuses."""
        url, data = self.server.url.removesuffix("/v1") + path, msgspec.json.encode(body)
        with contextlib.suppress(aiohttp.ClientError, OSError):
            async with asyncio.timeout(30), self.session.post(url, data=data, allow_redirects=False) as response:
                answer = _decoded(await _read(response, limits.MIB))
                if response.status == 200 and isinstance(answer, dict):
                    return answer
        return {}

    def _post(self, api: Api, body: dict[str, Any]) -> Any:
        headers = {}
        if api == "messages":
            # Anthropic reads the key here; vLLM reads `Authorization` on every API.
            headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if (key := self.server.api_key) else {})
        data = msgspec.json.encode(body)
        return self.session.post(self.server.url_of(api), data=data, headers=headers, allow_redirects=False)

    async def _attempt(self, request: Request) -> Reply:
        sent, api = request.sent, APIS[request.api]
        stream = api.stream() if sent.get("stream") else None
        started = time.monotonic()
        try:
            async with (
                asyncio.timeout(self.server.timeout),
                self._post(request.api, sent) as response,
            ):
                if response.status != 200:
                    reply = failed(self._refusal(response, _decoded(await _read(response, limits.MIB)), api.path))
                elif stream:
                    reply = await self._follow(response, stream)
                elif len(body := await _read(response, limits.REPLY_SIZE)) > limits.REPLY_SIZE:
                    reply = failed(reason := f"the response passed the limit of {limits.REPLY_SIZE // limits.MIB} MiB")
                    reply.faults = [Fault("truncated", reason)]
                else:
                    reply = api.read_body(body)
        except (aiohttp.ClientError, OSError) as error:
            timed_out = isinstance(error, TimeoutError) and not isinstance(error, aiohttp.ClientError)
            if not (stream and timed_out and stream.is_looping()):
                reason = (
                    f"no whole reply within --timeout, {self.server.timeout:g} s" if timed_out else _describe(error)
                )
                unreachable = isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
                raise _NoAnswer(reason, unreachable=unreachable) from None
            stream.cut(f"the stream was still repeating itself after {self.server.timeout:g} s")
            reply = stream.reply()
        if reply.finish_reason == "abort":
            raise _NoAnswer("the server aborted the request, as vLLM does while it shuts down")
        if reply.error and (redacted := self.server.redact(reply.error)) != reply.error:
            reply = failed(redacted)
        reply.duration_ms = round((time.monotonic() - started) * 1000)
        if stream and stream.first_token_at is not None:
            reply.ttft_ms = round((stream.first_token_at - started) * 1000)
        return reply

    async def _follow(self, response: aiohttp.ClientResponse, stream: Stream) -> Reply:
        while not stream.done and (block := await response.content.readany()):
            stream.feed(block, time.monotonic())
            if stream.last_token_at > self.progressed_at:
                self.progressed_at = stream.last_token_at
        if not response.content.at_eof():
            # Seeing the body end keeps the connection for the next request.
            with contextlib.suppress(aiohttp.ClientError, OSError):
                await asyncio.wait_for(response.content.readany(), 0.05)
        return stream.reply()

    def _refusal(self, response: aiohttp.ClientResponse, body: Any, path: str = "/version") -> str:
        """The words of an error that is the server's answer to this one request. Any other error is raised."""
        status, server = response.status, self.server
        said = f"HTTP {status}: {error_message(body)}".removesuffix(": ")
        said = server.redact(said)
        if status in _BUSY:
            raise _NoAnswer(said, _retry_after(response.headers.get("Retry-After")))
        # Once a request has been answered, a 403 or a 404 cannot be the fault of the key or the URL.
        if status in (401, 402, 407) or (status == 403 and not self._answers):
            problem = "refused the API key" if server.api_key else "wants an API key"
            raise InputError(f"{server.url} {problem} ({said}); the key is read from {server.key_variable}")
        if not self._answers:
            if status in (400, 404, 422) and _UNKNOWN_MODEL.search(said):
                raise InputError(f"{server.url} does not serve the model {one_line(server.model)} ({said})")
            if status in (404, 405) or 300 <= status < 400:
                raise InputError(f"{server.url} has no {path}; a base URL usually ends in /v1 ({said})")
        return said


@contextlib.asynccontextmanager
async def connect(server: Server) -> AsyncIterator[Client]:
    headers = {"Content-Type": "application/json", "User-Agent": "toolserving"}
    if server.api_key:
        headers["Authorization"] = f"Bearer {server.api_key}"
    async with aiohttp.ClientSession(
        headers=headers,
        # Under uvicorn's 5 s, so that a request is never sent on a connection that the server is closing.
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=2),
        timeout=aiohttp.ClientTimeout(sock_connect=30),
        cookie_jar=aiohttp.DummyCookieJar(),
        proxy=_proxy(server.url),
    ) as session:
        yield Client(server, session)


def _proxy(url: str) -> str | None:
    """Looked up once: aiohttp's `trust_env` does it in a thread for every request."""
    parts = urlsplit(url)
    direct = parts.hostname in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(parts.netloc)
    return None if direct else urllib.request.getproxies().get(parts.scheme)


async def _read(response: aiohttp.ClientResponse, limit: int) -> bytes:
    body = bytearray()
    while len(body) <= limit and (block := await response.content.readany()):
        body += block
    return bytes(body)


def _decoded(body: bytes) -> Any:
    try:
        return msgspec.json.decode(body)
    except UNREADABLE:
        return body[:2000].decode(errors="replace")


def _describe(error: Exception) -> str:
    return one_line(str(error)) or ("timed out" if isinstance(error, TimeoutError) else type(error).__name__)


def _retry_after(header: str | None) -> float | None:
    if header and re.fullmatch(r"\d+(\.\d+)?", header):
        return min(float(header), _LONGEST_WAIT)
    try:
        return min(max(email.utils.parsedate_to_datetime(header or "").timestamp() - time.time(), 0), _LONGEST_WAIT)
    except (ValueError, OverflowError):
        return None
