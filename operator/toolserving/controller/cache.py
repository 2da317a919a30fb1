"""The cluster as last seen, by resource. Watches, lists and our own writes all feed it, and the newest wins."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.controller import kinds
from toolserving.controller.client import ApiError, Client
from toolserving.workloads.meta import label_of, name_of

Key = tuple[str, str]
"""A resource's namespace and name."""

Slot = tuple[str, str]
"""An object's kind and name."""
TOMBSTONE_SECONDS = 120


class _Stored(NamedTuple):
    version: int
    body: bytes
    """As JSON, which takes a fifth of the memory."""
    is_bulky: bool

    @classmethod
    def of(cls, body: Json) -> "_Stored":
        metadata = {field: value for field, value in body["metadata"].items() if field != "managedFields"}
        kept = ({"apiVersion": "v1", "kind": "ConfigMap"} if kinds.is_bulky(body) else body) | {"metadata": metadata}
        return cls(int(metadata["resourceVersion"]), msgspec.json.encode(kept), kinds.is_bulky(body))


class Cache:
    def __init__(self, client: Client, changed: Callable[[Key], None]) -> None:
        self._client, self._changed = client, changed
        self._objects: dict[Key, dict[Slot, _Stored]] = {}
        # Without these, a list that was taken before a deletion would bring the object back.
        self._tombstones: dict[tuple[Key, str, str], tuple[int, float]] = {}
        self._doubts: dict[Key, object] = {}
        self.installed: set[str] = set()
        """The optional kinds that the cluster has."""

    def has(self, source: kinds.Source) -> bool:
        return not source.optional or source.kind in self.installed

    def resource_keys(self) -> list[Key]:
        return [key for key, objects in list(self._objects.items()) if (names.KIND, key[1]) in objects]

    def resource(self, key: Key) -> Json | None:
        return self.child(key, (names.KIND, key[1]))

    def resources(self) -> Iterator[Json]:
        return filter(None, map(self.resource, self.resource_keys()))

    def children(self, key: Key) -> list[Json]:
        objects = self._objects.get(key, {})
        return [msgspec.json.decode(stored.body) for (kind, _), stored in objects.items() if kind != names.KIND]

    def child(self, key: Key, slot: Slot) -> Json | None:
        stored = self._objects.get(key, {}).get(slot)
        return msgspec.json.decode(stored.body) if stored else None

    def versions(self, key: Key) -> dict[Slot, int]:
        return {slot: stored.version for slot, stored in self._objects.get(key, {}).items()}

    def doubt(self, key: Key) -> None:
        """Notes that the resource may have children which the cache lacks. That lasts until they are next listed."""
        self._doubts[key] = object()

    def is_doubted(self, key: Key) -> bool:
        return key in self._doubts

    def put(self, body: Json) -> None:
        key, slot, version = _place(body)
        known = self._objects.get(key, {}).get(slot)
        if version <= max(known.version if known else 0, self._tombstones.get((key, *slot), (0, 0))[0]):
            return
        self._objects.setdefault(key, {})[slot] = _Stored.of(body)
        self._changed(key)

    def remove(self, body: Json) -> None:
        self._remove(*_place(body))

    async def resync(self, namespaces: Sequence[str | None]) -> None:
        """Finds what a watch missed, such as a deletion while it was down. Only what differs is reconciled."""
        doubts = dict(self._doubts)
        for namespace in namespaces:
            for source in (*kinds.CHILDREN, kinds.RESOURCES):
                await self.refresh(namespace, source)
        self._doubts = {key: doubt for key, doubt in self._doubts.items() if doubts.get(key) is not doubt}
        horizon = time.monotonic() - TOMBSTONE_SECONDS
        self._tombstones = {place: stone for place, stone in self._tombstones.items() if stone[1] > horizon}

    async def list_all(self, key: Key) -> None:
        """Reads one resource and lists its children."""
        present = filter(self.has, kinds.CHILDREN)
        await asyncio.gather(self._refresh_resource(key), *(self.refresh(key[0], each, key[1]) for each in present))
        self._doubts.pop(key, None)

    async def confirm(self, key: Key, list_pods: bool = False) -> None:
        """Reads one resource and its known children by name. If one of them has gone, the rest is in doubt."""
        skipped = (names.KIND, "Pod") if list_pods else (names.KIND,)
        known = self._objects.get(key, {}).items()
        reads = [self._confirm_child(key, slot, stored) for slot, stored in known if slot[0] not in skipped]
        lists = [self.refresh(key[0], kinds.PODS, key[1])] if list_pods else []
        await asyncio.gather(self._refresh_resource(key), *reads, *lists)

    async def refresh(self, namespace: str | None, source: kinds.Source, name: str | None = None) -> int:
        """Lists one source afresh: for one resource, or else for all. Returns the list's version."""
        only = f"{names.NAME}={name}" if name else ""
        seen, version = set(), 0
        try:
            async for page in self._client.pages(source, namespace, ",".join(filter(None, (source.selector, only)))):
                version = int(page["metadata"]["resourceVersion"])
                for item in page.get("items") or []:
                    seen.add(_place(item)[:2])
                    self.put(item)
        except ApiError as error:
            if not (source.optional and error.status == 404):
                raise
            self.installed.discard(source.kind)
        else:
            if source.optional:
                self.installed.add(source.kind)
        keys = [(namespace, name)] if namespace and name else [k for k in self._objects if namespace in (None, k[0])]
        for key in keys:
            for slot, stored in list(self._objects.get(key, {}).items()):
                if (slot[0], stored.is_bulky) == (source.kind, source.metadata_only) and (key, slot) not in seen:
                    self._remove(key, slot, version or stored.version)
        return version

    async def _confirm_child(self, key: Key, slot: Slot, stored: _Stored) -> None:
        found = await self._client.get(slot[0], key[0], slot[1], metadata_only=stored.is_bulky)
        if found and label_of(found, names.NAME) == key[1]:
            self.put(found | {"kind": slot[0]})
        elif slot in self._objects.get(key, {}):
            self.doubt(key)

    async def _refresh_resource(self, key: Key) -> None:
        known = self.resource(key)
        if found := await self._client.get(names.KIND, *key):
            self.put(found)
        elif known:
            self.remove(known)

    def _remove(self, key: Key, slot: Slot, version: int) -> None:
        objects = self._objects.get(key, {})
        if slot in objects and objects[slot].version > version:
            return
        earlier = self._tombstones.get((key, *slot), (0, 0))[0]
        self._tombstones[key, *slot] = max(version, earlier), time.monotonic()
        if objects.pop(slot, None):
            if not objects:
                del self._objects[key]
            self._changed(key)


def key_of(body: Json) -> Key:
    return body["metadata"]["namespace"], body["metadata"]["name"]


def _place(body: Json) -> tuple[Key, Slot, int]:
    metadata = body["metadata"]
    owner = name_of(body) if body["kind"] == names.KIND else label_of(body, names.NAME)
    return (metadata["namespace"], owner), (body["kind"], name_of(body)), int(metadata["resourceVersion"])
