"""The watches that feed the cache. kopf, embedded, keeps most of them alive, and `follow` the rest.

Only `on.event` handlers are used. kopf's other kinds of handler write annotations and demand a finalizer, which would
make a resource undeletable while the operator is away.
"""

import asyncio
import logging
import ssl
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, cast

import kopf

from toolserving.api.base import Json
from toolserving.controller import kinds
from toolserving.controller.cache import Cache
from toolserving.controller.client import PAGE, ApiError, Client

log = logging.getLogger(__name__)

PAUSE_SECONDS = 2


class ConnectionInfo(kopf.ConnectionInfo):
    def as_ssl_context(self) -> ssl.SSLContext:
        """Accepts the same certificates as `Client`."""
        context = super().as_ssl_context()
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context


async def watch(client: Client, cache: Cache, namespaces: Sequence[str], stop: asyncio.Event) -> None:
    """Returns when `stop` is set or on SIGTERM, and raises if a watch is beyond repair."""
    registry, settings = kopf.OperatorRegistry(), kopf.OperatorSettings()
    settings.scanning.disabled = True
    settings.posting.enabled = False
    settings.process.ultimate_exiting_timeout = None
    settings.queueing.idle_timeout = 0.2
    settings.watching.chunk_size = PAGE
    settings.networking.connect_timeout = 5
    # kopf's own pauses grow to several seconds, during which nothing would be seen after an API server's restart.
    settings.networking.error_backoffs = [1] * 120

    async def on_event(event: kopf.RawEvent, **_: Any) -> None:
        _feed(cache, cast(Json, event))

    for source in (kinds.RESOURCES, *kinds.CHILDREN):
        if source.is_for_kopf:
            group, _, version = kinds.api_version(source.kind).rpartition("/")
            resource = (group, version, kinds.plural(source.kind))
            kopf.on.event(*resource, id=source.kind, registry=registry)(on_event)
            if source.selector:
                settings.watching.label_selectors[resource] = source.selector

    @kopf.on.login(registry=registry)
    async def log_in(**_: Any) -> kopf.ConnectionInfo:
        await client.log_in()
        access = client.settings
        scheme, _space, token = (await access.get_api_key_with_prefix("BearerToken") or "").partition(" ")
        return ConnectionInfo(
            server=access.host,
            ca_path=access.ssl_ca_cert,
            insecure=not access.verify_ssl,
            certificate_path=access.cert_file,
            private_key_path=access.key_file,
            proxy_url=access.proxy,
            scheme=scheme or None,
            token=token.strip() or None,
            # kopf refuses credentials equal to ones that once met a 401. A fresh expiry makes them differ.
            expiration=datetime.now(UTC) + timedelta(days=365),
        )

    await kopf.operator(
        registry=registry,
        settings=settings,
        standalone=True,
        clusterwide=not namespaces,
        namespaces=namespaces,
        stop_flag=stop,
    )


async def follow(client: Client, cache: Cache, namespace: str | None, source: kinds.Source) -> None:
    """Lists and watches, again and again. An optional kind is left alone while its CRD is not installed."""
    while True:
        try:
            if cache.has(source):
                version = await cache.refresh(namespace, source)
                async for event in client.watch(source, namespace, version):
                    _feed(cache, event)
        except ApiError as error:
            log.debug("The watch of %s has ended: %s", kinds.plural(source.kind), error)
        await asyncio.sleep(PAUSE_SECONDS)


def _feed(cache: Cache, event: Json) -> None:
    (cache.remove if event["type"] == "DELETED" else cache.put)(event["object"])
