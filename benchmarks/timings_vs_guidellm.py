"""Holds our timings to guidellm's, on real vLLM.

    python -m benchmarks.timings_vs_guidellm

Two runs on a shared machine can differ by more than two tools do. So both time the same streams: a relay answers each
of guidellm's requests, and the same request from our client, with one reply of vLLM's. Exits 1 if they differ by 10%.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import aiohttp
import click
from aiohttp import web
from aiohttp.test_utils import TestServer
from uv import find_uv_bin

from sandbox.tools import CACHE
from sandbox.vllm import environment, server
from toolserving.bench.checks.timings import Conditions
from toolserving.bench.run.timing import timings_of
from toolserving.bench.wire.client import connect
from toolserving.bench.wire.request import Request
from toolserving.bench.wire.server import Server
from toolserving.judge.reply import Reply

GUIDELLM = "guidellm==0.8.1"
REQUESTS, AT_ONCE, PROMPT_TOKENS, TOKENS = 16, 4, 100, 32


def install() -> Path:
    """In an environment of its own, for it brings torch and much else."""
    home = CACHE / GUIDELLM.replace("==", "-")
    if not (home / "bin/guidellm").exists():
        subprocess.run([find_uv_bin(), "venv", "-q", "--clear", "-p", sys.executable, home], check=True)
        environment.install_torch(home)
        subprocess.run([find_uv_bin(), "pip", "install", "-q", "-p", home, GUIDELLM], check=True)
    return home / "bin/guidellm"


async def time_with_both(guidellm: Path, vllm: str, report: Path) -> list[Reply]:
    sends: list[asyncio.Task[Reply]] = []
    waiting: dict[str, web.StreamResponse] = {}

    async def for_guidellm(request: web.Request) -> web.StreamResponse:
        body = await request.json() | {"user": str(len(waiting))}
        waiting[body["user"]] = response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        sends.append(send := asyncio.create_task(client.send(Request(body))))
        # guidellm hangs up as soon as it has the last event, which cancels this handler.
        await asyncio.shield(send)
        return response

    async def for_us(request: web.Request) -> web.StreamResponse:
        body, response = await request.json(), web.StreamResponse()
        await response.prepare(request)
        async with aiohttp.request("POST", f"{vllm}/chat/completions", json=body) as source:
            async for block in source.content.iter_any():
                await response.write(block)
                await waiting[body["user"]].write(block)
        return response

    async def health(_: web.Request) -> web.Response:
        return web.Response()

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", for_guidellm), web.post("/ours/chat/completions", for_us)])
    app.add_routes([web.get("/health", health)])
    async with TestServer(app, host="127.0.0.1") as relay:
        address = f"http://127.0.0.1:{relay.port}"
        (tokenizer,) = (environment.ROOT / "models").glob(f"*/snapshots/{environment.MODEL_REVISION}")
        async with connect(Server(f"{address}/ours", environment.MODEL)) as client:
            process = await asyncio.create_subprocess_exec(
                *(guidellm, "run", "--backend", f"kind=openai_http,target={address},model={environment.MODEL}"),
                *("--tokenizer", f"kind=huggingface_auto,model={tokenizer}"),
                *("--profile", f"kind=concurrent,streams={AT_ONCE}"),
                *("--constraint", f"kind=max_requests,count={REQUESTS}"),
                *("--data", f"kind=synthetic_text,prompt_tokens={PROMPT_TOKENS},output_tokens={TOKENS}"),
                *("--output", f"kind=json,path={report}", "--disable-console"),
                env=os.environ | {"HF_HUB_OFFLINE": "1"},
            )
            if await process.wait():
                raise click.ClickException("guidellm failed; its output is above")
            return await asyncio.gather(*sends)


@click.command(help=__doc__)
def main() -> None:
    guidellm = install()
    environment.download_model()
    with server.serve() as url, tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        ours = timings_of(asyncio.run(time_with_both(guidellm, url, report)), Conditions(AT_ONCE))
        theirs = json.loads(report.read_text())["benchmarks"][0]["requests"]["successful"]
    if len(ours.token_ms) != len(theirs):
        raise click.ClickException(f"we timed {len(ours.token_ms)} streams, and guidellm {len(theirs)}")

    click.echo(f"| median of {len(theirs)} requests | ours | guidellm | difference |\n| --- | --- | --- | --- |")
    differences = []
    for title, values, key in (
        ("time to first token", ours.first_token_ms, "time_to_first_token_ms"),
        ("time for each further token", ours.token_ms, "inter_token_latency_ms"),
    ):
        one, other = statistics.median(values), statistics.median(request[key] for request in theirs)
        differences.append(abs(one / other - 1))
        click.echo(f"| {title} | {one:.1f} ms | {other:.1f} ms | {differences[-1]:.1%} |")
    sys.exit(max(differences) > 0.1)


if __name__ == "__main__":
    main()
