"""Notices changes to the users' own objects that plans have looked up, such as chat templates, suites and claims.

They carry no label of ours, and a watch would bring every ConfigMap of the cluster. So they are asked for in turn.
"""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress

from toolserving.api.base import Json
from toolserving.controller.cache import Key
from toolserving.controller.client import ApiError, Client
from toolserving.rollout.observed import Lookup

# A round takes longer as there is more to ask for, within these bounds.
SECONDS_EACH, SHORTEST_ROUND, LONGEST_ROUND = 0.2, 3, 60


class Lookout:
    def __init__(self, client: Client, changed: Callable[[Key], None]) -> None:
        self._client, self._changed = client, changed
        self._versions: dict[Key, dict[Lookup, str | None]] = {}

    def keep(self, key: Key, found: Mapping[Lookup, Json | None]) -> None:
        """What the resource's latest plan relied on."""
        self._versions[key] = {asked: _version(body) for asked, body in found.items()}
        if not found:
            del self._versions[key]

    async def run(self) -> None:
        while True:
            due = [(key, asked) for key, versions in self._versions.items() for asked in versions]
            seconds = min(max(len(due) * SECONDS_EACH, SHORTEST_ROUND), LONGEST_ROUND)
            if not due:
                await asyncio.sleep(seconds)
            for key, asked in due:
                await asyncio.sleep(seconds / len(due))
                with suppress(ApiError):
                    now = _version(await self._client.get(asked.kind, key[0], asked.name, metadata_only=True))
                    if now != self._versions.get(key, {}).get(asked, now):
                        self._changed(key)


def _version(body: Json | None) -> str | None:
    return body["metadata"]["resourceVersion"] if body else None
