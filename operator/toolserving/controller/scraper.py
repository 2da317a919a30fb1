"""Reads the counters of engine pods in the background. A plan takes the readings at hand, and never waits for one."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import aiohttp

from toolserving.controller.cache import Key
from toolserving.rollout.live.counts import parse
from toolserving.rollout.live.readings import Reading, Scrape

TIMEOUT = 5
MOST_BYTES = 4 << 20
#: A pod that restarts, or is busy for a moment, is not yet worth a warning.
PATIENCE = timedelta(seconds=30)
#: Scrapes that may start in a second, by whether they are urgent. This bounds the CPU that a large fleet takes.
MOST_A_SECOND = {True: 40, False: 5}
#: With `MOST_BYTES`, this bounds the memory.
MOST_AT_ONCE = {True: 16, False: 8}


class Unreadable(Exception):
    """Its message goes into the status, so it holds nothing that the pod has sent."""


@dataclass
class _Engine:
    scrape: Scrape
    reading: Reading = field(default_factory=Reading)
    tried_at: datetime | None = None
    is_busy: bool = False


class Scraper:
    def __init__(
        self, fetch: Callable[[str], Awaitable[str]], now: Callable[[], datetime], changed: Callable[[Key], None]
    ) -> None:
        self._fetch, self._now, self._changed = fetch, now, changed
        self._engines: dict[Key, dict[str, _Engine]] = {}
        self._busy = dict.fromkeys(MOST_AT_ONCE, 0)

    def keep(self, key: Key, scrapes: Mapping[str, Scrape]) -> None:
        """What the resource's latest plan wants read."""
        known = self._engines.pop(key, {})
        for name, scrape in scrapes.items():
            engine = self._engines.setdefault(key, {})[name] = known.get(name) or _Engine(scrape)
            engine.scrape = scrape

    def readings(self, key: Key) -> dict[str, Reading]:
        return {name: engine.reading for name, engine in self._engines.get(key, {}).items()}

    async def run(self, is_leader: Callable[[], bool]) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                await asyncio.sleep(1)
                if not is_leader():
                    self._engines.clear()
                for urgent in MOST_A_SECOND:
                    if due := self.due(urgent)[: MOST_A_SECOND[urgent]]:
                        for _ in range(min(len(due), MOST_AT_ONCE[urgent] - self._busy[urgent])):
                            tasks.create_task(self.read(due, urgent))

    def due(self, urgent: bool) -> list[tuple[Key, _Engine]]:
        """Those that have waited longest come first."""
        now = self._now()
        times = [
            (engine.tried_at + timedelta(seconds=engine.scrape.every) if engine.tried_at else now, key, engine)
            for key, engines in self._engines.items()
            for engine in engines.values()
            if engine.scrape.urgent == urgent and not engine.is_busy
        ]
        return [(key, engine) for time, key, engine in sorted(times, key=lambda one: one[0]) if time <= now]

    async def read(self, due: list[tuple[Key, _Engine]], urgent: bool) -> None:
        """Empties the list, which several may share."""
        self._busy[urgent] += 1
        while due:
            key, engine = due.pop(0)
            if not engine.is_busy:
                await self._read(key, engine)
        self._busy[urgent] -= 1

    async def _read(self, key: Key, engine: _Engine) -> None:
        before, engine.is_busy = engine.reading, True
        try:
            engine.reading = before.followed_by(parse(await self._fetch(engine.scrape.url)), self._now())
        except Unreadable as error:
            if not before.at or self._now() >= before.at + PATIENCE:
                engine.reading = replace(before, error=str(error))
        engine.tried_at, engine.is_busy = self._now(), False
        if engine.reading != before:
            self._changed(key)


def pod_session() -> aiohttp.ClientSession:
    """It goes straight to the pod, whatever proxy the environment names, and keeps nothing."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(force_close=True),
        timeout=aiohttp.ClientTimeout(total=TIMEOUT),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"Accept-Encoding": "identity"},
        auto_decompress=False,
    )


async def fetch(session: aiohttp.ClientSession, url: str) -> str:
    body = bytearray()
    try:
        async with session.get(url, allow_redirects=False) as response:
            if response.status != 200:
                raise Unreadable(f"it answers with HTTP {response.status}")
            async for block in response.content.iter_any():
                body += block
                if len(body) > MOST_BYTES:
                    raise Unreadable(f"its answer is over {MOST_BYTES >> 20} MiB")
    except TimeoutError:
        raise Unreadable(f"it does not answer within {TIMEOUT} s") from None
    except aiohttp.ClientError:
        raise Unreadable("the connection fails") from None
    return body.decode(errors="replace")
