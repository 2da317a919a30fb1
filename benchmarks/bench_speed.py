"""Measures the CPU and memory of `toolserving bench` on each API, beside a loop on that API's own SDK.

    python -m benchmarks.bench_speed

The server sends a token every 20 ms, as real ones do, so a client wakes for each. A bare aiohttp loop that only reads
the bytes shows the limit. Each client is a whole process. Exits 1 when a target is missed.
"""

import asyncio
import json
import multiprocessing
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import click
import uvloop

from benchmarks.speed_clients import CONCURRENCY, SCHEMA
from toolserving.bench.wire import forms
from toolserving.judge.apis import APIS, Api

TOKENS, SECONDS_A_TOKEN = 200, 0.02
LEAST_SAVING, MOST_MIB = 3.5, 100
FRAGMENTS = ['{"path": "notes.txt", "content": "', *["word "] * (TOKENS - 2), '"}']


class Cost(NamedTuple):
    cpu_seconds: float
    peak_mib: float


def chat_events() -> list[str]:
    """One call in vLLM's form, as with the other two."""
    opening = {"index": 0, "id": "chatcmpl-tool-1", "type": "function", "function": {"name": "write_file"}}
    deltas: list[dict[str, Any]] = [{"role": "assistant", "content": ""}, {"tool_calls": [opening]}]
    deltas += [{"tool_calls": [{"index": 0, "function": {"arguments": fragment}}]} for fragment in FRAGMENTS]
    choices = [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "logprobs": None, "finish_reason": "tool_calls"})
    usage = {"prompt_tokens": 300, "completion_tokens": TOKENS, "total_tokens": 300 + TOKENS}
    envelope = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    chunks = [*({"choices": [choice]} for choice in choices), {"choices": [], "usage": usage}]
    return [*(f"data: {json.dumps(envelope | chunk)}\n\n" for chunk in chunks), "data: [DONE]\n\n"]


def responses_events() -> list[str]:
    arguments, place = "".join(FRAGMENTS), {"output_index": 0, "item_id": "fc_1"}
    item = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "write_file"}
    done = item | {"arguments": arguments, "status": "completed"}
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "output": []}
    end = {"status": "completed", "output": [done], "usage": {"input_tokens": 300, "output_tokens": TOKENS}}
    events = [
        {"type": "response.created", "response": response | {"status": "in_progress"}},
        {"type": "response.output_item.added", "output_index": 0, "item": item | {"arguments": ""}},
        *({"type": "response.function_call_arguments.delta", "delta": fragment} | place for fragment in FRAGMENTS),
        {"type": "response.function_call_arguments.done", "name": "write_file", "arguments": arguments} | place,
        {"type": "response.output_item.done", "output_index": 0, "item": done},
        {"type": "response.completed", "response": response | end},
    ]
    return named([event | {"sequence_number": number} for number, event in enumerate(events)])


def messages_events() -> list[str]:
    usage = {"input_tokens": 300, "output_tokens": TOKENS}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    block = {"type": "tool_use", "id": "toolu_1", "name": "write_file", "input": {}}
    deltas = [{"type": "input_json_delta", "partial_json": fragment} for fragment in FRAGMENTS]
    return named(
        [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage},
            {"type": "message_stop"},
        ]
    )


def named(events: list[dict[str, Any]]) -> list[str]:
    return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]


def serve(listener: socket.socket) -> None:
    """Like an engine, it takes steps, and each step gives every stream its next event."""
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
    replies = {}
    for api, events in (("chat", chat_events()), ("responses", responses_events()), ("messages", messages_events())):
        chunks = [b"%x\r\n%b\r\n" % (len(event), event.encode()) for event in events]
        replies[APIS[api].path.encode()] = [head + chunks[0], *chunks[1:-1], chunks[-1] + b"0\r\n\r\n"]
    streams: dict[asyncio.StreamWriter, Any] = {}

    async def take(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while length := re.search(rb"(?i)content-length: (\d+)", request := await reader.readuntil(b"\r\n\r\n")):
                await reader.readexactly(int(length[1]))
                streams[writer] = iter(replies[request.split()[1].removeprefix(b"/v1")])
        except (asyncio.IncompleteReadError, ConnectionError):
            streams.pop(writer, None)
            writer.close()

    async def step() -> None:
        async with await asyncio.start_server(take, sock=listener):
            while True:
                pause = asyncio.create_task(asyncio.sleep(SECONDS_A_TOKEN))
                for writer, events in streams.items():
                    if not writer.is_closing() and (event := next(events, None)):
                        writer.write(event)
                await pause

    uvloop.run(step())


def write_suite(path: Path, api: Api, requests: int) -> Path:
    tools = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in ("write_file", "draft")]
    with path.open("w") as file:
        for number in range(requests):
            messages = [{"role": "user", "content": f"Write note {number}. " + "Some context. " * 70}]
            body = forms.from_chat(api, {"messages": messages, "tools": tools, "stream": True})
            print(json.dumps(body | {"api": api}), file=file)
    return path


def measure(*args: object) -> Cost:
    """`bench` and the SDKs' loops exit 0 only if they found every call valid."""
    process = subprocess.Popen(
        [sys.executable, "-m", *map(str, args)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"this failed: {' '.join(map(str, process.args))}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def compare(api: Api, url: str, folder: Path, requests: int, rounds: int) -> dict[str, Cost]:
    """The clients take turns, so that a shared machine's moods fall on all of them."""
    suite, results = write_suite(folder / "suite", api, requests), folder / "results"
    bench = "toolserving", "bench", suite, "--base-url", url, "--model", "m", "--concurrency", CONCURRENCY
    bench += "--output", results, "--summary", folder / "summary", "--min-schema-accuracy", 1, "--min-calls", requests
    commands = {
        "sdk": ("benchmarks.speed_clients", "sdk", api, suite, url, results),
        "bench": bench,
        "bare": ("benchmarks.speed_clients", "bare", api, suite, url + APIS[api].path, results),
    }
    runs = [{client: measure(*command) for client, command in commands.items()} for _ in range(rounds)]
    return {
        client: Cost(
            statistics.median(run[client].cpu_seconds for run in runs), max(run[client].peak_mib for run in runs)
        )
        for client in commands
    }


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--api", "apis", type=click.Choice(list(APIS)), multiple=True, default=list(APIS))
@click.option("--requests", type=click.IntRange(1), default=640)
@click.option("--rounds", type=click.IntRange(1), default=1, help="Each figure is the median of so many runs.")
def main(apis: list[Api], requests: int, rounds: int) -> None:
    click.echo("| API | its SDK | `bench` | bare aiohttp | SDK ÷ `bench` | SDK ÷ bare | `bench`'s peak memory |")
    click.echo("| --- " * 7 + "|")
    missed = []
    with socket.create_server(("127.0.0.1", 0)) as listener, tempfile.TemporaryDirectory() as folder:
        multiprocessing.Process(target=serve, args=(listener,), daemon=True).start()
        for api in apis:
            costs = compare(api, f"http://127.0.0.1:{listener.getsockname()[1]}/v1", Path(folder), requests, rounds)
            sdk, ours, bare = (cost.cpu_seconds for cost in costs.values())
            memory = costs["bench"].peak_mib
            seconds = f"{sdk:.1f} s | {ours:.1f} s | {bare:.1f} s"
            click.echo(f"| {api} | {seconds} | {sdk / ours:.1f} | {sdk / bare:.1f} | {memory:.0f} MiB |")
            if sdk / ours < LEAST_SAVING or memory >= MOST_MIB:
                missed.append(api)
    target = f"{LEAST_SAVING} times less CPU than the SDK, in under {MOST_MIB} MiB"
    click.echo(f"MISSED on {', '.join(missed)}: {target}" if missed else f"met: {target}")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
