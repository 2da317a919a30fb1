"""Digests, tags and dates from an image registry."""

import hashlib
import re
from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

import aiohttp

from toolserving.registry.connection import Connection
from toolserving.registry.credentials import Credentials
from toolserving.registry.errors import Refused, Unavailable
from toolserving.registry.http import Reply
from toolserving.registry.names import canonical_host, full_name, host_of

# The first release offered the last two from here.
__all__ = ["Registry", "full_name", "host_of"]

DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
TAG = re.compile(r"\w[-\w.]{0,127}", re.ASCII)
REPOSITORY = re.compile(r"[-a-z0-9.]+(:(?P<port>[0-9]{1,5}))?(/[a-z0-9][-a-z0-9._]*)+")
MAX_PAGES = 1000
# Reproducible builds claim 1970 or 1980. vLLM itself is younger than this.
EARLIEST_DATE = datetime(2023, 1, 1, tzinfo=UTC)


class Registry:
    def __init__(self, session: aiohttp.ClientSession, mirrors: Mapping[str, str], insecure: Collection[str]) -> None:
        """`mirrors` maps a host to the `host[/prefix]` that is asked in its place."""
        self._session = session
        self._mirrors = {canonical_host(host): _bare(mirror) for host, mirror in mirrors.items()}
        plain = [mirror for mirror in mirrors.values() if mirror.startswith("http://")]
        self._insecure = {canonical_host(_bare(name).partition("/")[0]) for name in [*insecure, *plain]}
        self._connection = lru_cache(maxsize=1024)(self._connect)

    def source_of(self, repository: str) -> str:
        """The repository that is really asked, and so the one to find credentials for."""
        host, _, path = full_name(repository).partition("/")
        return f"{self._mirrors.get(host, host)}/{path}"

    async def digest(self, repository: str, tag: str, credentials: Credentials | None) -> str:
        """For a multi-arch image, the index's digest, so that the pin suits every node."""
        connection = self._connection(repository, credentials)
        # Docker Hub does not count a HEAD against its pull limit.
        reply = await connection.request(connection.url(f"manifests/{_checked(tag)}"), "HEAD")
        if reply.status == 200 and DIGEST.fullmatch(digest := reply.headers.get("Docker-Content-Digest", "")):
            return digest
        reply = await _get(connection, "manifests", tag)
        if "schemaVersion" not in reply.json():
            raise Unavailable(f"{connection.host} did not answer with a manifest. Is a proxy in the way?")
        return f"sha256:{hashlib.sha256(reply.body).hexdigest()}"

    async def confirm(self, repository: str, digest: str, credentials: Credentials | None) -> str:
        """Raises unless the registry has this digest."""
        await _get(self._connection(repository, credentials), "manifests", digest)
        return digest

    async def tags(self, repository: str, credentials: Credentials | None) -> list[str]:
        connection = self._connection(repository, credentials)
        first = url = connection.url("tags/list").with_query(n=1000)
        tags: dict[str, None] = {}
        for _ in range(MAX_PAGES):
            reply = await connection.request(url)
            if reply.status != 200:
                raise Refused(f"{connection.host} has no repository {connection.path}, or does not list its tags.")
            page = reply.json().get("tags") or []
            if not isinstance(page, list):
                raise Unavailable(f"{connection.host} did not answer with a list of tags.")
            tags.update((tag, None) for tag in page if isinstance(tag, str) and TAG.fullmatch(tag))
            if not reply.next_page:
                return list(tags)
            # Only the query is taken: behind a proxy, a registry may name a host that must not get our token.
            previous, url = url, first.with_query(reply.next_page.query)
            if url == previous:
                break
        raise Unavailable(f"The list of tags of {connection.host}/{connection.path} does not end.")

    async def created(self, repository: str, tag: str, credentials: Credentials | None) -> datetime | None:
        """When the image was built, or None if it does not say so believably."""
        connection = self._connection(repository, credentials)
        manifest = (await _get(connection, "manifests", _checked(tag))).json()
        if image := _main_image(manifest):
            manifest = (await _get(connection, "manifests", image)).json()
        match manifest:
            case {"config": {"digest": str(config)}} if DIGEST.fullmatch(config):
                return _date((await _get(connection, "blobs", config)).json().get("created"))
        return None

    def _connect(self, repository: str, credentials: Credentials | None) -> Connection:
        host, _, path = self.source_of(repository).partition("/")
        name = REPOSITORY.fullmatch(f"{host.lower()}/{path}")
        if not name or int(name["port"] or 0) > 65535:
            raise Refused(f"{repository!r} is not the name of an image repository.")
        host = canonical_host(host)
        login = credentials if credentials and host in credentials.hosts else None
        return Connection(self._session, host, path, login, insecure=host in self._insecure)


async def _get(connection: Connection, kind: str, reference: str) -> Reply:
    reply = await connection.request(connection.url(f"{kind}/{reference}"))
    if reply.status != 200:
        what = "digest" if DIGEST.fullmatch(reference) else "tag"
        raise Refused(f"{connection.host}/{connection.path} has no {what} {reference}.")
    return reply


def _checked(tag: str) -> str:
    if not TAG.fullmatch(tag):
        raise Refused(f"{tag!r} is not an image tag.")
    return tag


def _main_image(index: dict[str, Any]) -> str | None:
    """In an index, amd64's image or else the first. Attestations are listed too, under the OS `unknown`."""
    images: dict[str, str] = {}
    entries = index.get("manifests")
    for entry in entries if isinstance(entries, list) else []:
        match entry:
            case {"digest": str(digest), "platform": {"os": "linux", "architecture": str(architecture)}}:
                if DIGEST.fullmatch(digest):
                    images.setdefault(architecture, digest)
    return images.get("amd64") or next(iter(images.values()), None)


def _date(text: object) -> datetime | None:
    try:
        date = datetime.fromisoformat(str(text))
    except ValueError:
        return None
    believable = date.tzinfo and EARLIEST_DATE <= date <= datetime.now(UTC) + timedelta(days=1)
    return date.astimezone(UTC) if believable else None


def _bare(address: str) -> str:
    return re.sub(r"^https?://", "", address).rstrip("/")
