"""The releases of an image, looked up once for all the resources that use it."""

import asyncio
import logging
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from packaging.version import Version

from toolserving.engine.versions import is_newer
from toolserving.registry.choice import Release, versions_in
from toolserving.registry.credentials import Credentials
from toolserving.registry.errors import Refused, Unavailable
from toolserving.registry.images import Registry, full_name

log = logging.getLogger(__name__)

RETRY_SECONDS = 60
# Registry logins rotate, and each new one starts a listing of its own.
FORGET_SECONDS = timedelta(days=7).total_seconds()


@dataclass
class _Listing:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    tags: list[str] | None = None
    listed_at: float = -math.inf
    unreadable: set[str] = field(default_factory=set)
    """Tags in the list whose image the registry would not show, such as one that is half pushed."""
    failure: Unavailable | Refused | None = None
    failed_at: float = -math.inf
    needed_until: float = math.inf


class Catalog:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        # By login too, so that one namespace never learns what only another may read.
        self._listings: dict[tuple[str, Credentials | None], _Listing] = {}
        self._dates: dict[tuple[str, str], datetime] = {}

    async def releases(
        self,
        repository: str,
        range_: str,
        *,
        like_tag: str,
        like_version: str,
        credentials: Credentials | None,
        max_age: timedelta,
    ) -> list[Release]:
        """Those newer than `like_version`, newest first. An outage raises only if there is no earlier answer."""

        def newer(tags: Iterable[str]) -> dict[str, str]:
            found = versions_in(tags, range_, like_tag=like_tag, like_version=like_version)
            return {version: tag for version, tag in found.items() if is_newer(version, like_version)}

        newer([])  # A bad range is reported before any request, and during an outage too.
        name, now, seconds = full_name(repository), time.monotonic(), max_age.total_seconds()
        listing = self._listing(name, credentials, now, seconds)
        async with listing.lock:
            # The registry's client keeps any longer pause that Retry-After asks for.
            if now >= listing.failed_at + min(seconds, RETRY_SECONDS):
                try:
                    tags, listed_at = listing.tags, listing.listed_at
                    if tags is None or now >= listed_at + seconds:
                        tags, listed_at = await self._registry.tags(name, credentials), time.monotonic()
                        listing.unreadable.clear()
                    await self._date(name, newer(tags).values(), credentials, listing.unreadable)
                    listing.tags, listing.listed_at, listing.failure = tags, listed_at, None
                except (Unavailable, Refused) as failure:
                    log.warning("Could not look up the releases of %s: %s", name, failure)
                    listing.failure, listing.failed_at = failure, time.monotonic()
        if listing.failure and (listing.tags is None or isinstance(listing.failure, Refused)):
            raise listing.failure.with_traceback(None)
        releases = [
            Release(version, tag, self._dates[name, tag])
            for version, tag in newer(listing.tags or []).items()
            if (name, tag) in self._dates
        ]
        return sorted(releases, key=lambda release: Version(release.version), reverse=True)

    def _listing(self, name: str, credentials: Credentials | None, now: float, max_age: float) -> _Listing:
        if (name, credentials) not in self._listings:
            self._listings = {key: kept for key, kept in self._listings.items() if kept.needed_until > now}
        listing = self._listings.setdefault((name, credentials), _Listing())
        listing.needed_until = now + max_age + FORGET_SECONDS
        return listing

    async def _date(self, name: str, tags: Iterable[str], login: Credentials | None, unreadable: set[str]) -> None:
        for tag in tags:
            if (name, tag) not in self._dates and tag not in unreadable:
                try:
                    self._dates[name, tag] = await self._registry.created(name, tag, login) or datetime.now(UTC)
                except Refused as refusal:
                    log.warning("Passing over %s:%s: %s", name, tag, refusal)
                    unreadable.add(tag)
