"""What the live judge costs, with it and without it in one run.

    python -m benchmarks.live_cost [latency] [cpu]

latency: a server that replays a call, on uvicorn, is asked in turn with the judge and without. A stream has a token
every 2 ms, and its added time is that of its last byte. cpu: two real vLLMs get the same requests in turn.
"""

import asyncio
import json
import multiprocessing
import socket
import statistics
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import click
import psutil
import uvicorn

from sandbox.network import open_directly
from sandbox.vllm.environment import MODEL
from sandbox.vllm.middleware import carrying
from toolserving.bench.suites import builtin
from toolserving.pod.live.middleware import JudgeReplies

MEDIAN_MS, P99_MS, MORE_CPU = 0.2, 1.0, 0.05
TOKENS = 30


def requests():
    """Those of the first built-in suite that want one call, grouped by their tools as an agent's are."""
    lines = [line for line in builtin("default@1") if len(line["expect"].get("calls") or ()) == 1]
    return sorted(lines, key=lambda line: line["id"])


def body_of(line, **changes):
    body = {key: value for key, value in line.items() if key not in ("id", "expect", "stream_options")}
    return json.dumps(body | {"model": MODEL, "temperature": 0, "max_tokens": 128, **changes}).encode()


def replay(listener, call):
    """Serves that call at /v1/chat/completions, and at /bare/v1/chat/completions without the judge."""
    text = json.dumps(call["arguments"])
    head = {"index": 0, "id": "c1", "type": "function", "function": {"name": call["name"], "arguments": ""}}
    whole = head | {"function": {"name": call["name"], "arguments": text}}
    completion = json.dumps({"choices": [{"message": {"tool_calls": [whole]}, "finish_reason": "tool_calls"}]}).encode()
    cuts = [len(text) * at // TOKENS for at in range(TOKENS + 1)]
    deltas = [head, *({"index": 0, "function": {"arguments": text[a:b]}} for a, b in pairwise(cuts))]
    choices = [*({"delta": {"tool_calls": [delta]}} for delta in deltas), {"delta": {}, "finish_reason": "tool_calls"}]
    events = [b"data: %s\n\n" % json.dumps({"choices": [{"index": 0, **choice}]}).encode() for choice in choices]

    async def bare(scope, receive, send):
        while (await receive()).get("more_body"):
            pass
        is_stream = scope["query_string"] == b"stream"
        kind = b"text/event-stream" if is_stream else b"application/json"
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", kind)]})
        started = time.perf_counter()
        for at, event in enumerate(events if is_stream else (), 1):
            # By the clock, as an engine goes on decoding whatever its server does.
            while time.perf_counter() < started + at * 0.002:
                pass
            await send({"type": "http.response.body", "body": event, "more_body": True})
        await send({"type": "http.response.body", "body": b"data: [DONE]\n\n" if is_stream else completion})

    judged = JudgeReplies(bare)

    async def app(scope, receive, send):
        await (bare if scope["path"].startswith("/bare") else judged)(scope, receive, send)

    asyncio.run(uvicorn.Server(uvicorn.Config(app, lifespan="off", log_level="error")).serve([listener]))


def timed(address, path, body):
    with socket.create_connection(address) as connection:
        head = f"POST {path} HTTP/1.1\r\nhost: x\r\ncontent-length: {len(body)}\r\n\r\n".encode()
        started = time.perf_counter()
        connection.sendall(head + body)
        got = b""
        while not got.endswith(b"0\r\n\r\n"):
            got += connection.recv(1 << 16)
        return (time.perf_counter() - started) * 1000


def latency():
    line = next(line for line in requests() if line["expect"]["calls"][0].get("arguments"))
    body, met = body_of(line), True
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = multiprocessing.Process(target=replay, args=(listener, line["expect"]["calls"][0]), daemon=True)
        server.start()
        for query, count in (("whole", 3000), ("stream", 400)):
            times = {"/bare": [], "": []}
            for _ in range(count):
                for prefix, taken in times.items():
                    taken.append(timed(listener.getsockname(), f"{prefix}/v1/chat/completions?{query}", body))
                    time.sleep(0.002)
            without, with_it = (statistics.quantiles(taken[20:], n=100) for taken in times.values())
            median, p99 = (with_it[at] - without[at] for at in (49, 98))
            click.echo(f"{query}, {len(body)} bytes asked: {median:.3f} ms added at the median, {p99:.3f} at p99")
            met &= median < MEDIAN_MS and p99 < P99_MS
        server.kill()
    return met


def cpu(count):
    bodies = [body_of(line) for line in requests()[:count]]

    def spent(engine):
        def send(body):
            url = f"{engine.base_url}/chat/completions"
            open_directly(urllib.request.Request(url, body, {"Content-Type": "application/json"})).read()

        api_server = psutil.Process(engine.process.pid)
        before = sum(api_server.cpu_times()[:2])
        with ThreadPoolExecutor(16) as threads:
            [*threads.map(send, bodies)]
        return sum(api_server.cpu_times()[:2]) - before

    share = ["--gpu-memory-utilization", "0.3"]
    with carrying(judge=False, args=share) as bare, carrying(args=share) as judged:
        # The first round fills the caches.
        _, *rounds = [(spent(bare), spent(judged)) for _ in range(8)]
        counted = open_directly(f"{judged.address}/metrics").read().decode()
    more = statistics.median(with_it / without - 1 for without, with_it in rounds)
    each = statistics.median(without for without, _ in rounds) / len(bodies) * 1000
    click.echo("".join(line for line in counted.splitlines(True) if line.startswith("toolserving_live_replies_total")))
    click.echo(f"Rounds: {', '.join(f'{with_it / without - 1:+.1%}' for without, with_it in rounds)}")
    click.echo(f"The API server takes {each:.1f} ms of CPU for a request, and {more:.1%} more with the judge")
    return more < MORE_CPU


@click.command(help=__doc__)
@click.argument("parts", type=click.Choice(["latency", "cpu"]), nargs=-1)
@click.option("--requests", "count", default=48, show_default=True, help="In each round of `cpu`.")
def main(parts, count):
    met = [latency() if part == "latency" else cpu(count) for part in parts or ("latency", "cpu")]
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
