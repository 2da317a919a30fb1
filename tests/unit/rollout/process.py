"""The operator's real reconciler and cache, on the API server in memory. Watches deliver when a test says so."""

import asyncio
from datetime import timedelta

from toolserving.api import names
from toolserving.controller import kinds
from toolserving.controller.announcer import Announcer
from toolserving.controller.cache import Cache
from toolserving.controller.client import ApiError
from toolserving.controller.lookout import Lookout
from toolserving.controller.metrics import Metrics
from toolserving.controller.reconciler import Reconciler
from toolserving.controller.scraper import Scraper
from toolserving.controller.webhook import Webhook

RESYNC = timedelta(minutes=1)
WATCHED = {source.kind for source in (kinds.RESOURCES, *kinds.CHILDREN)}
METRICS = Metrics(list, lambda: True, int)
wait = asyncio.new_event_loop().run_until_complete


class _Overheard(Reconciler):
    """Shows its plan before carrying it out, for a process that is killed announces nothing."""

    async def _carry_out(self, observed, decided, setbacks):
        self.decided = decided
        await super()._carry_out(observed, decided, setbacks)


class Process:
    """One life of the operator. `outside` answers for registries, hubs and pods."""

    def __init__(self, api, client, outside):
        self._api, self._delivered = api, {}
        self.cache = Cache(client, lambda key: None)
        self.scraper = Scraper(outside.fetch, client.now, lambda key: None)
        announcer = Announcer(client, METRICS, Webhook(None, None))
        self.reconciler = _Overheard(
            client, self.cache, outside, Lookout(client, None), self.scraper, announcer, METRICS, None, 1, lambda: True
        )
        self._resync()

    def catch_up(self, deaf=()):
        """Hears the watches of all but the `deaf` kinds, and lists everything if a minute has passed."""
        objects = self._api.objects
        for key in self.cache.versions(self.key):
            gone = key not in objects or not _is_listed(objects[key])
            if gone and key[0] not in deaf:
                self.cache.remove(self.cache.child(self.key, key))
        for key, body in objects.items():
            if key[0] not in deaf and self._delivered.get(key) is not body and _is_listed(body):
                self._delivered[key] = body
                self.cache.put(body)
        if self._api.now >= self._resynced + RESYNC:
            if self.resync_at:
                self._resync()
            # A list that would find nothing is spared, but still counts: the next is a minute away.
            self._resynced = self._api.now

    @property
    def resync_at(self):
        """When the next list is made, if that will find anything."""
        labelled = {
            key: int(body["metadata"]["resourceVersion"]) for key, body in self._api.objects.items() if _is_listed(body)
        }
        is_current = labelled == self.cache.versions(self.key) and not self.cache.is_doubted(self.key)
        return None if is_current else self._resynced + RESYNC

    @property
    def key(self):
        found = (body["metadata"] for (kind, _), body in self._api.objects.items() if kind == names.KIND)
        return next(((metadata["namespace"], metadata["name"]) for metadata in found), ("default", "m"))

    def scrape(self):
        """Reads the pods that are due."""
        for urgent in (True, False):
            if due := self.scraper.due(urgent):
                wait(self.scraper.read(due, urgent))

    def reconcile(self):
        """Returns when to come back."""
        try:
            return wait(self.reconciler.reconcile(self.key))
        except ApiError:
            return self._api.now + timedelta(seconds=1)

    def _resync(self):
        wait(self.cache.resync([None]))
        self._resynced = self._api.now


def _is_listed(body):
    return body["kind"] == names.KIND or names.NAME in body["metadata"].get("labels", {})
