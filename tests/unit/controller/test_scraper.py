"""Reading a pod's counters over HTTP, from pods that misbehave."""

import asyncio
from datetime import UTC, datetime
from functools import partial

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from toolserving.controller import scraper
from toolserving.rollout.live.readings import Scrape


async def answer(request):
    match request.match_info["how"]:
        case "well":
            return web.Response(text='toolserving_live_calls_total{tool="a",valid="true"} 3.0\n')
        case "huge":
            return web.Response(body=b"#" * (scraper.MOST_BYTES + 1))
        case "moved":
            raise web.HTTPFound("/well")
    return await asyncio.Event().wait()


@pytest.fixture
async def pods():
    app = web.Application()
    app.router.add_get("/{how}", answer)
    async with TestServer(app, host="127.0.0.1") as server:
        yield server


async def test_each_pod_is_read_within_bounds_and_none_holds_up_another(pods):
    changed = asyncio.Queue()
    async with scraper.pod_session() as session:
        reader = scraper.Scraper(partial(scraper.fetch, session), lambda: datetime.now(UTC), changed.put_nowait)
        for how in "mute", "huge", "moved", "well":
            reader.keep(("default", how), {"pod": Scrape(str(pods.make_url(f"/{how}")), 60, urgent=True)})
        running = asyncio.create_task(reader.run(lambda: True))
        keys = [await changed.get() for _ in range(4)]
        running.cancel()

    readings = {how: reader.readings(("default", how))["pod"] for _, how in keys}
    assert keys[-1] == ("default", "mute") and readings["well"].counts.total() == 3
    assert {how: reading.error for how, reading in readings.items()} == {
        "well": None,
        "huge": "its answer is over 4 MiB",
        "moved": "it answers with HTTP 302",
        "mute": "it does not answer within 5 s",
    }
