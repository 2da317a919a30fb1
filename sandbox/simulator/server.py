"""vLLM's HTTP routes, and the way that it shuts down."""

import asyncio
import json
import signal
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import msgspec
import uvicorn

from sandbox.simulator import model, wire
from sandbox.simulator.asgi import Handler, Request, Response, application, json_response
from sandbox.simulator.faults import BadFault, Faults, Switchboard, amount, die_if_told, parse
from sandbox.simulator.options import Options

POLL = 0.05


class _Listener(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """The engine takes the signals, and drains before it lets the listener go."""
        return nullcontext()


class Engine:
    def __init__(self, options: Options, switchboard: Switchboard) -> None:
        self._options, self._switchboard = options, switchboard
        self._running = 0
        self._tokens: Counter[str] = Counter()
        self._finished: Counter[str] = Counter(stop=0, length=0)
        self._terminated = asyncio.Event()
        self._alive = asyncio.Event()
        self._routes: dict[str, tuple[str, Handler]] = {
            "/health": ("GET", self._health),
            "/version": ("GET", self._version),
            "/metrics": ("GET", self._metrics),
            "/v1/models": ("GET", self._models),
            "/v1/chat/completions": ("POST", self._chat),
            "/simulator/faults": ("POST", self._set_faults),
        }

    async def run(self) -> None:
        """Until SIGTERM and the end of the requests in flight."""
        options = self._options
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._terminated.set)
        if options.headless:
            await self._terminated.wait()
            return
        config = uvicorn.Config(
            application(self._handle, options.middleware),
            options.host,
            options.port,
            interface="asgi3",
            http="httptools",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            timeout_keep_alive=options.keep_alive,
        )
        listener = _Listener(config)
        self._alive.set()
        print(f"INFO Starting vLLM server on http://{options.host}:{options.port}", flush=True)
        await asyncio.gather(listener.serve(), self._shut_down(listener))

    async def _shut_down(self, listener: uvicorn.Server) -> None:
        await self._terminated.wait()
        await self._until_idle(self._options.shutdown_timeout)
        # vLLM now kills its engine, yet waits for the requests that the engine left unfinished.
        self._alive.clear()
        listener.should_exit = True

    async def _until_idle(self, seconds: float) -> None:
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        while self._running and clock() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(POLL)

    def _faults(self) -> Faults:
        faults = self._switchboard.read()
        die_if_told(faults)
        return faults

    def _reported_version(self) -> str:
        return self._faults().get("version", self._options.version)

    async def _handle(self, request: Request) -> Response:
        key = self._options.api_key
        if key and request.path.startswith("/v1") and request.headers.get(b"authorization") != f"Bearer {key}".encode():
            return json_response({"error": "Unauthorized"}, 401)
        try:
            self._faults()
            if request.path not in self._routes:
                return json_response({"detail": "Not Found"}, 404)
            method, handler = self._routes[request.path]
            if request.method != method:
                return json_response({"detail": "Method Not Allowed"}, 405)
            return await handler(request)
        except BadFault as error:
            return _error(400, "BadRequestError", str(error))

    async def _health(self, _: Request) -> Response:
        return Response(status=503 if "never-ready" in self._faults() else 200)

    async def _version(self, _: Request) -> Response:
        return json_response({"version": self._reported_version()})

    async def _models(self, _: Request) -> Response:
        return json_response(wire.model_list(self._options.served_names, self._options.model))

    async def _set_faults(self, request: Request) -> Response:
        self._switchboard.given = parse(request.body.decode())
        return json_response(self._switchboard.given)

    async def _metrics(self, _: Request) -> Response:
        families: dict[str, dict[str, float]] = {
            "num_requests_running": {"": self._running},
            "num_requests_waiting": {"": 0},
            "kv_cache_usage_perc": {"": min(1, self._running / 100)},
            "prompt_tokens_total": {"": self._tokens["prompt"]},
            "generation_tokens_total": {"": self._tokens["generation"]},
            "request_success_total": {f'finished_reason="{why}",': count for why, count in self._finished.items()},
        }
        served = json.dumps(self._options.served_names[0], ensure_ascii=False)
        text = ""
        for name, samples in families.items():
            text += f"# TYPE vllm:{name} {'counter' if name.endswith('_total') else 'gauge'}\n"
            for labels, value in samples.items():
                text += f'vllm:{name}{{engine="0",{labels}model_name={served}}} {float(value)}\n'
        return Response(text.encode(), content_type="text/plain; version=1.0.0; charset=utf-8")

    async def _chat(self, request: Request) -> Response:
        try:
            body = msgspec.json.decode(request.body)
            msgspec.convert(body, wire.ChatRequest)
        except msgspec.MsgspecError as error:
            return _error(400, "Bad Request", f"1 validation error:\n  {error}", "body")
        if refusal := self._refusal(body):
            return refusal
        return await self._complete(body)

    def _refusal(self, body: wire.Json) -> Response | None:
        if body.get("model") and body["model"] not in self._options.served_names:
            return _error(404, "NotFoundError", f"The model `{body['model']}` does not exist.", "model")
        names = [tool["function"]["name"] for tool in body.get("tools") or ()]
        if isinstance(choice := body.get("tool_choice"), dict) and choice["function"]["name"] not in names:
            message = "The tool specified in `tool_choice` does not match any of the specified `tools`"
            return _error(400, "BadRequestError", f"{message} (parameter=tool_choice)", "tool_choice")
        if self._terminated.is_set():
            return _error(500, "InternalServerError", "cannot schedule new futures after shutdown")
        return None

    async def _complete(self, body: wire.Json) -> Response:
        with self._counted():
            while "hang" in (faults := self._faults()):  # noqa: ASYNC110
                await asyncio.sleep(POLL)
        options, delay = self._options, amount(faults, "token-delay")
        completion = wire.Completion(
            body,
            model.reply(body, options, faults),
            model=options.served_names[0],
            fingerprint=f"{self._reported_version()}/{options.identity}",
            mislabels_cut_calls=not options.since("0.31"),
        )
        if body.get("stream"):
            return Response(self._stream(completion, delay), content_type="text/event-stream; charset=utf-8")
        with self._counted():
            await self._generate(delay * len(completion.tokens))
        self._record(completion)
        return json_response(completion.whole())

    async def _stream(self, completion: wire.Completion, delay: float) -> AsyncGenerator[bytes, None]:
        with self._counted():
            for event in completion.events() if delay else [b"".join(completion.events())]:
                yield event
                await self._generate(delay)
        self._record(completion)

    @contextmanager
    def _counted(self) -> Iterator[None]:
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1

    def _record(self, completion: wire.Completion) -> None:
        self._tokens.update(prompt=completion.prompt_tokens, generation=len(completion.tokens))
        self._finished["length" if completion.finish_reason == "length" else "stop"] += 1

    async def _generate(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        await self._alive.wait()


def _error(status: int, kind: str, message: str, parameter: str | None = None) -> Response:
    return json_response({"error": {"message": message, "type": kind, "param": parameter, "code": status}}, status)
