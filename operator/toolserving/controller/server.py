"""The operator's own port: liveness, readiness and metrics."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web

from toolserving.controller.metrics import Metrics

Check = Callable[[], str | None]
"""Says what is wrong, if anything."""


@asynccontextmanager
async def serving(host: str, port: int, alive: Check, ready: Check, metrics: Metrics) -> AsyncIterator[None]:
    async def check(request: web.Request) -> web.Response:
        problem = (alive if request.path == "/healthz" else ready)()
        return web.Response(status=503 if problem else 200, text=f"{problem or 'ok'}\n")

    async def scrape(request: web.Request) -> web.Response:
        # In a thread, for a large fleet's would hold up every reconcile.
        body = await asyncio.to_thread(metrics.exposition)
        return web.Response(body=body, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    application = web.Application()
    application.add_routes([web.get("/healthz", check), web.get("/readyz", check), web.get("/metrics", scrape)])
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    try:
        # No host is every address of both families, so that the kubelet's probes get through on an IPv6 cluster.
        await web.TCPSite(runner, None if host == "0.0.0.0" else host, port).start()
        yield
    finally:
        await runner.cleanup()
