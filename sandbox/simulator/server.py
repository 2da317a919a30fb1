"""vLLM's HTTP routes, and the way that it shuts down."""

import asyncio
import json
import pkgutil
import signal
import sys
import time
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Annotated

import msgspec
import uvicorn

from sandbox.simulator import prompts
from sandbox.simulator.apis import APIS, CHAT
from sandbox.simulator.asgi import Handler, Request, Response, application, json_response
from sandbox.simulator.faults import BadFault, Faults, Switchboard, die_if_told, parse, striking
from sandbox.simulator.options import Options
from sandbox.simulator.pipeline import Pipeline
from sandbox.simulator.wire import Completion, Json, Malformed, Query, Refusal, check_shape, new_id

POLL = 0.05


class _Listener(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """The engine takes the signals, and drains before it lets the listener go."""
        return nullcontext()


class Engine:
    def __init__(self, options: Options, switchboard: Switchboard) -> None:
        self._options, self._switchboard = options, switchboard
        self._pipeline: Pipeline = pkgutil.resolve_name(options.pipeline)(options)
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
            **dict.fromkeys(APIS, ("POST", self._complete)),
            "/tokenize": ("POST", self._tokenize),
            "/detokenize": ("POST", self._detokenize),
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
            return json_response({"error": Refusal(str(error)).error}, 400)
        except Refusal as refused:
            return json_response(APIS.get(request.path, APIS[CHAT]).refusal(refused), refused.status)

    async def _health(self, _: Request) -> Response:
        return Response(status=503 if "never-ready" in self._faults() else 200)

    async def _version(self, _: Request) -> Response:
        return json_response({"version": self._reported_version()})

    async def _models(self, _: Request) -> Response:
        return json_response(_model_list(self._options))

    async def _set_faults(self, request: Request) -> Response:
        self._switchboard.given = parse(request.body.decode())
        return json_response(self._switchboard.given)

    async def _metrics(self, _: Request) -> Response:
        families: dict[str, dict[str, float]] = {
            "num_requests_running": {"": self._running},
            "num_requests_waiting": {"": 0},
            "kv_cache_usage_perc": {"": min(1, self._running / 100)},
            "prompt_tokens_total": {"": self._tokens["prompt"]},
            "prefix_cache_queries_total": {"": self._tokens["prompt"] * self._pipeline.caches()},
            "prefix_cache_hits_total": {"": self._tokens["cached"]},
            "generation_tokens_total": {"": self._tokens["generation"]},
            "request_success_total": {f'finished_reason="{why}",': count for why, count in self._finished.items()},
        }
        served = json.dumps(self._options.served_names[0], ensure_ascii=False)
        # As in vLLM, what a middleware has counted is there too.
        prometheus = sys.modules.get("prometheus_client")
        text = prometheus.generate_latest().decode() if prometheus else ""
        for name, samples in families.items():
            text += f"# TYPE vllm:{name} {'counter' if name.endswith('_total') else 'gauge'}\n"
            for labels, value in samples.items():
                text += f'vllm:{name}{{engine="0",{labels}model_name={served}}} {float(value)}\n'
        return Response(text.encode(), content_type="text/plain; version=1.0.0; charset=utf-8")

    def _body(self, request: Request) -> Json:
        try:
            body = msgspec.json.decode(request.body, type=Json)
        except msgspec.MsgspecError as error:
            raise Malformed(error) from None
        if body.get("model") and body["model"] not in (*self._options.served_names, *self._options.adapters):
            raise Refusal(f"The model `{body['model']}` does not exist.", "model", 404, "NotFoundError")
        return body

    async def _tokenize(self, request: Request) -> Response:
        body = self._body(request)
        prompt = body.get("prompt")
        text = prompt if isinstance(prompt, str) else self._pipeline.render(self._pipeline.read(CHAT, body).chat)
        tokens = prompts.tokenize(text).tolist()
        pieces = [prompts.detokenize([token]) for token in tokens] if body.get("return_token_strs") else None
        context = self._options.max_model_len
        return json_response({"count": len(tokens), "max_model_len": context, "tokens": tokens, "token_strs": pieces})

    async def _detokenize(self, request: Request) -> Response:
        tokens = self._body(request).get("tokens", "missing")
        check_shape(tokens, list[Annotated[int, msgspec.Meta(ge=0, lt=2**32)]])
        return json_response({"prompt": prompts.detokenize(tokens)})

    async def _complete(self, request: Request) -> Response:
        query = self._pipeline.read(request.path, self._body(request))
        if self._terminated.is_set():
            raise Refusal("cannot schedule new futures after shutdown", None, 500, "InternalServerError")
        model = self._pipeline.name_for(query)
        with self._counted():
            while "hang" in (faults := striking(self._faults(), model)):  # noqa: ASYNC110
                await asyncio.sleep(POLL)
        began = time.monotonic()
        completion = self._pipeline.complete(query, faults, f"{self._reported_version()}/{self._options.identity}")
        reading, per_token = self._pipeline.pace(completion.usage, faults)
        if query.streamed:
            stream = self._stream(query, completion, began + reading, per_token)
            return Response(stream, content_type="text/event-stream; charset=utf-8")
        with self._counted():
            await self._generate_until(began + reading + per_token * len(completion.tokens))
        self._record(completion)
        return json_response(APIS[query.path].whole(query, completion))

    async def _stream(
        self, query: Query, completion: Completion, prompt_read: float, per_token: float
    ) -> AsyncGenerator[bytes, None]:
        """Each token has its time on the clock, as on a GPU: events that are overdue go out together."""
        due: list[bytes] = []
        with self._counted():
            for number, events in enumerate(self._pipeline.events(query, completion)):
                if number and (at := prompt_read + per_token * number) > time.monotonic():
                    yield b"".join(due)
                    due.clear()
                    await self._generate_until(at)
                due += (_encoded(event, named=query.path != CHAT) for event in events)
            yield b"".join(due)
        self._record(completion)

    @contextmanager
    def _counted(self) -> Iterator[None]:
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1

    def _record(self, completion: Completion) -> None:
        usage = completion.usage
        self._tokens.update(prompt=usage.prompt, cached=usage.cached, generation=usage.completion)
        self._finished["length" if completion.finish_reason == "length" else "stop"] += 1

    async def _generate_until(self, moment: float) -> None:
        await asyncio.sleep(moment - time.monotonic())
        await self._alive.wait()


def _encoded(event: Json | None, named: bool) -> bytes:
    if event is None:
        return b"data: [DONE]\n\n"
    return (f"event: {event['type']}\n".encode() if named else b"") + b"data: %b\n\n" % msgspec.json.encode(event)


def _model_list(options: Options) -> Json:
    now = int(time.time())
    permission = {
        "id": new_id("modelperm-"),
        "object": "model_permission",
        "created": now,
        **dict.fromkeys(("allow_sampling", "allow_logprobs", "allow_view"), True),
        **dict.fromkeys(("allow_create_engine", "allow_search_indices", "allow_fine_tuning", "is_blocking"), False),
        "organization": "*",
        "group": None,
    }
    card = {"object": "model", "created": now, "owned_by": "vllm", "root": options.model, "parent": None}
    card |= {"max_model_len": options.max_model_len, "permission": [permission]}
    of_adapter = card | {"parent": options.served_names[0], "max_model_len": None}
    adapters = [{"id": name, **of_adapter, "root": folder} for name, folder in options.adapters.items()]
    return {"object": "list", "data": [*({"id": name, **card} for name in options.served_names), *adapters]}
