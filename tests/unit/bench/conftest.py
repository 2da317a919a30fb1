import asyncio
import inspect
import json
import signal
import socket
import threading
from pathlib import Path

import pytest
from aiohttp import web
from click.testing import CliRunner

from tests.unit.bench.shapes import WANTS_SEARCH, as_events, call, completion, line
from toolserving.cli import main


class Server:
    """A real HTTP server. `answer(body, request)` gives a completion, or an aiohttp response."""

    def __init__(self):
        self.version = "0.31.0"
        self.version_status = 200
        self.answer = lambda body, request: completion(call())
        self.probe = self.enforcing
        self.render = lambda body: json.dumps([body["tools"], body["messages"]])
        self.lacks = set()
        """The names of models that it does not serve."""
        self.received = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.url = f"{self.address}/v1"
        self.files = {}
        self._loop = asyncio.new_event_loop()
        self._runner = self._loop.run_until_complete(self._start())
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()

    @staticmethod
    def enforcing(body, request):
        function = body["tools"][0]["function"]
        fields = function["parameters"]["properties"].items()
        arguments = {key: field.get("enum", [field.get("minimum", True)])[0] for key, field in fields}
        return completion(call(function["name"], json.dumps(arguments)))

    @staticmethod
    async def timed(body, request):
        return web.Response(body=as_events(completion(content="Shelf 1")))

    @staticmethod
    def obliging(body, request):
        name, _, arguments = body["messages"][-1]["content"][len("Call ") : -1].partition(" with the arguments ")
        return completion(call(name, arguments))

    async def _start(self):
        async def version(request):
            return web.json_response({"version": self.version}, status=self.version_status if self.version else 404)

        async def file(request):
            return web.Response(body=self.files[request.match_info["name"]])

        async def tokenize(request):
            return web.json_response({"tokens": list(self.render(await request.json()).encode())})

        async def detokenize(request):
            return web.json_response({"prompt": bytes((await request.json())["tokens"]).decode()})

        app = web.Application(client_max_size=2**26)
        app.add_routes([web.post("/v1/chat/completions", self._complete), web.get("/version", version)])
        app.add_routes([web.get("/files/{name}", file)])
        app.add_routes([web.post("/tokenize", tokenize), web.post("/detokenize", detokenize)])
        runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.01)
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        return runner

    async def _complete(self, request):
        body = await request.json()
        if body.get("model") in self.lacks:
            return web.json_response({"error": {"message": f"The model `{body['model']}` does not exist."}}, status=404)
        if str(body["messages"][0]["content"]).startswith("Stocktaking"):
            return await self.timed(body, request)
        if "You report the weather." in str(body["messages"][0]["content"]):
            usage = {"prompt_tokens": len(self.render(body).split())}
            return web.json_response(completion(content="It") | {"usage": usage})
        is_probe = "out of date" in str(body["messages"][0]["content"])
        if not is_probe:
            self.received.append(body)
        answer = (self.probe if is_probe else self.answer)(body, request)
        answer = await answer if inspect.isawaitable(answer) else answer
        if not isinstance(answer, dict):
            return answer
        return web.Response(body=as_events(answer)) if body.get("stream") else web.json_response(answer)

    def stop(self):
        if self._thread.is_alive():
            asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()


@pytest.fixture
def server():
    yield (started := Server())
    started.stop()


@pytest.fixture
def production():
    yield (started := Server())
    started.stop()


@pytest.fixture
def toolserving(tmp_path, monkeypatch):
    """Runs the command in a folder that holds suite.jsonl: 40 cases that want a search, half of them streamed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    cases = [line(f"Find owls {number}", stream=number % 2 == 0, expect=WANTS_SEARCH) for number in range(40)]
    Path("suite.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield lambda *args: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def bench(toolserving, server):
    def run(*args, suite="suite.jsonl"):
        return toolserving("bench", suite, "--base-url", server.url, "--model", "m", "--min-calls", 1, *args)

    return run
