"""The operator's process.

    watches and lists → cache → queue → reconcile (plan, then write) → cache …

Every replica keeps a cache, so a standby is ready at once. Only the holder of the Lease reconciles.
"""

import asyncio
import gc
import logging
import os
import socket
import time
import uuid
from functools import partial

import aiohttp

from toolserving.api import names
from toolserving.controller import kinds, server
from toolserving.controller.announcer import Announcer
from toolserving.controller.cache import Cache, Key
from toolserving.controller.client import ApiError, Client
from toolserving.controller.lease import Lease
from toolserving.controller.logs import about
from toolserving.controller.lookout import Lookout
from toolserving.controller.metrics import Metrics
from toolserving.controller.options import Options
from toolserving.controller.outside import Outside
from toolserving.controller.queue import Queue
from toolserving.controller.reconciler import Reconciler
from toolserving.controller.scraper import Scraper, fetch, pod_session
from toolserving.controller.watch import follow, watch
from toolserving.controller.webhook import Webhook
from toolserving.registry.http import new_session
from toolserving.registry.images import Registry
from toolserving.rollout.observed import Site
from toolserving.workloads.jobs import default_gate_image

log = logging.getLogger(__name__)

WORKERS = 32
MISSED_RESYNCS = 5
LONGEST_RECONCILE = 300
LONGEST_BACKOFF = 30


class CannotStart(Exception):
    pass


async def run(options: Options) -> None:
    # A list decodes into thousands of short-lived objects, and at its defaults the collector visits them all.
    gc.freeze()
    gc.set_threshold(20_000)
    try:
        async with (
            Client(options.kubeconfig, options.context) as client,
            new_session(options.ca_file) as session,
            pod_session() as pods,
        ):
            if not await client.has_kind(names.KIND):
                raise CannotStart("The ToolServing CRD is not installed. See `toolserving manifests`.")
            image, namespace = await _gate_image(client, options), os.environ.get("POD_NAMESPACE")
            site = Site(image, options.allowed_registries, options.allowed_suite_urls, namespace)
            await Operator(options, client, session, pods, site).run()
    except ApiError as error:
        raise CannotStart(str(error)) from None


class Operator:
    def __init__(
        self, options: Options, client: Client, session: aiohttp.ClientSession, pods: aiohttp.ClientSession, site: Site
    ) -> None:
        self._options, self._client = options, client
        self._scopes: list[str | None] = [*options.namespaces] or [None]
        self._queue = Queue()
        self._cache = Cache(client, self._queue.add)
        # A restarted container keeps its pod's name, and so gets its Lease back at once.
        identity = os.environ.get("POD_NAME") or f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
        self._lease = Lease(client, options.lease_namespace, identity, self._take_over)
        self._metrics = Metrics(self._cache.resources, lambda: self._lease.held, self._queue.__len__)
        self._webhook = Webhook(options.webhook_url, session)
        registry = Registry(session, options.mirrors, options.insecure_registries)
        self._outside = Outside(client, session, registry, self._queue.add)
        self._lookout = Lookout(client, self._queue.add)
        self._scraper = Scraper(partial(fetch, pods), client.now, self._queue.add)
        self._reconciler = Reconciler(
            client,
            self._cache,
            self._outside,
            self._lookout,
            self._scraper,
            Announcer(client, self._metrics, self._webhook),
            self._metrics,
            site,
            options.max_upgrades,
            lambda: self._lease.held,
        )
        self._failures: dict[Key, int] = {}
        self._began = time.monotonic()
        self._resynced: float | None = None

    async def run(self) -> None:
        options = self._options
        async with server.serving(options.host, options.port, self._stuck, self._unready, self._metrics):
            await self._resync()
            log.info("Watching %s.", ", ".join(options.namespaces) or "all namespaces")
            loops = [self._lease.run(), self._keep_resyncing(), self._lookout.run(), self._webhook.run()]
            loops.append(self._scraper.run(lambda: self._lease.held))
            others = (source for source in kinds.CHILDREN if not source.is_for_kopf)
            loops += [follow(self._client, self._cache, scope, each) for each in others for scope in self._scopes]
            tasks = [asyncio.create_task(loop) for loop in (*loops, *(self._work() for _ in range(WORKERS)))]
            stop = asyncio.Event()
            for task in tasks:
                task.add_done_callback(lambda _: stop.set())
            try:
                await watch(self._client, self._cache, options.namespaces, stop)
            finally:
                for task in tasks:
                    task.cancel()
                endings = await asyncio.gather(*tasks, return_exceptions=True)
                await self._lease.release()
            for ending in endings:
                if isinstance(ending, Exception):
                    raise ending

    def _take_over(self) -> None:
        self._reconciler.take_over()
        for key in self._cache.resource_keys():
            self._queue.add(key)

    async def _work(self) -> None:
        while True:
            key = await self._queue.take()
            try:
                if self._lease.held and (delay := await self._reconcile(key)) is not None:
                    self._queue.add_in(key, delay)
            finally:
                self._queue.done(key)

    async def _reconcile(self, key: Key) -> float | None:
        """In how many seconds to come back. No failure reaches another resource."""
        began, subject = time.monotonic(), about(*key)
        try:
            wake_at = await self._reconciler.reconcile(key)
        except Exception as error:
            failures = self._failures[key] = self._failures.get(key, 0) + 1
            log.warning("Will try again: %s", error, extra=subject, exc_info=not isinstance(error, ApiError))
            return float(min(0.25 * 2 ** min(failures, 10), LONGEST_BACKOFF))
        else:
            self._failures.pop(key, None)
            return max(0.01, (wake_at - self._client.now()).total_seconds()) if wake_at else None
        finally:
            self._metrics.reconciled(time.monotonic() - began, key in self._failures)

    async def _keep_resyncing(self) -> None:
        while True:
            await asyncio.sleep(self._options.resync)
            try:
                await self._resync()
            except ApiError as error:
                log.warning("Could not list: %s", error)

    async def _resync(self) -> None:
        await self._cache.resync(self._scopes)
        self._outside.forget_old()
        self._resynced = time.monotonic()
        self._metrics.resynced()

    def _stuck(self) -> str | None:
        if self._queue.longest_hold > LONGEST_RECONCILE:
            return f"A reconcile has run for over {LONGEST_RECONCILE} s."
        age = time.monotonic() - (self._resynced or self._began)
        return f"Nothing has been listed for {age:.0f} s." if age > MISSED_RESYNCS * self._options.resync else None

    def _unready(self) -> str | None:
        return None if self._resynced else "The first list is not complete."


async def _gate_image(client: Client, options: Options) -> str:
    """The operator's own image, so that the two cannot drift apart."""
    name, namespace = os.environ.get("POD_NAME"), os.environ.get("POD_NAMESPACE")
    pod = await client.get("Pod", namespace, name) if name and namespace and not options.gate_image else None
    containers = pod["spec"]["containers"] if pod else []
    own = next((container["image"] for container in containers if container["name"] == "operator"), None)
    return options.gate_image or own or default_gate_image()
