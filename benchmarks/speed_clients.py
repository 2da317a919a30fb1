"""The clients that `bench_speed` sets beside `toolserving bench`. Each imports only what it uses, for that counts."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

CONCURRENCY = 64
SCHEMA = {
    "type": "object",
    "properties": {"path": {"type": "string"}, "content": {"type": "string"}, "mode": {"enum": ["create", "append"]}},
    "required": ["path", "content"],
    "additionalProperties": False,
}

Body = dict[str, Any]


async def run_all(suite: Path, send: Callable[[Body], Awaitable[str]]) -> list[str]:
    slots = asyncio.Semaphore(CONCURRENCY)

    async def run(line: str) -> str:
        async with slots:
            return await send({key: value for key, value in json.loads(line).items() if key != "api"} | {"model": "m"})

    return await asyncio.gather(*map(run, (await asyncio.to_thread(suite.read_text)).splitlines()))


def fragments_by_sdk(api: str, url: str) -> Callable[[Body], Awaitable[list[str]]]:
    """The cheapest way that each SDK offers: its plain stream of events, without the helpers that accumulate them."""
    if api == "messages":
        import anthropic

        claude = anthropic.AsyncAnthropic(base_url=url.removesuffix("/v1"), api_key="none")
    else:
        import openai

        client = openai.AsyncOpenAI(base_url=url, api_key="none")

    async def chat(body: Body) -> list[str]:
        chunks = await client.chat.completions.create(**body)
        return [
            call.function.arguments or ""
            async for chunk in chunks
            for choice in chunk.choices
            for call in choice.delta.tool_calls or ()
        ]

    async def responses(body: Body) -> list[str]:
        events = await client.responses.create(**body)
        return [event.delta async for event in events if event.type == "response.function_call_arguments.delta"]

    async def messages(body: Body) -> list[str]:
        events = await claude.messages.create(**body)
        return [event.delta.partial_json async for event in events if event.type == "content_block_delta"]

    return {"chat": chat, "responses": responses, "messages": messages}[api]


async def sdk_loop(api: str, suite: Path, url: str) -> list[str]:
    """Joins each call and validates it, as K2VV does."""
    import jsonschema

    fragments = fragments_by_sdk(api, url)

    async def send(body: Body) -> str:
        arguments = json.loads("".join(await fragments(body)))
        jsonschema.validate(arguments, SCHEMA)
        return json.dumps({"request": body, "arguments": arguments})

    return await run_all(suite, send)


async def bare_loop(suite: Path, url: str) -> list[str]:
    import aiohttp

    async with aiohttp.ClientSession() as session:

        async def send(body: Body) -> str:
            async with session.post(url, json=body, raise_for_status=True) as response:
                while await response.content.readany():
                    pass
            return ""

        return await run_all(suite, send)


def main(client: str, api: str, suite: str, url: str, output: str) -> None:
    if client == "sdk":
        results = asyncio.run(sdk_loop(api, Path(suite), url))
    else:
        import uvloop

        results = uvloop.run(bare_loop(Path(suite), url))
    Path(output).write_text("\n".join(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
