"""The cluster as last seen, by resource. Watches, lists and our own writes all feed it, and the newest wins."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.controller import kinds
from toolserving.controller.client import ApiError, Client
from toolserving.workloads.meta import label_of, name_of

Key = tuple[str, str]
"""A resource's namespace and name."""

TOMBSTONE_SECONDS = 120


class _Stored(NamedTuple):
    version: int
    body: bytes
    """As JSON, which takes a fifth of the memory."""
    is_report: bool


class Cache:
    def __init__(self, client: Client, changed: Callable[[Key], None]) -> None:
        self._client, self._changed = client, changed
        self._objects: dict[Key, dict[tuple[str, str], _Stored]] = {}
        # Without these, a list that was taken before a deletion would bring the object back.
        self._tombstones: dict[tuple[Key, str, str], tuple[int, float]] = {}
        self.installed: set[str] = set()
        """The optional kinds that the cluster has."""

    def resource_keys(self) -> list[Key]:
        return [key for key, objects in list(self._objects.items()) if (names.KIND, key[1]) in objects]

    def resource(self, key: Key) -> Json | None:
        stored = self._objects.get(key, {}).get((names.KIND, key[1]))
        return msgspec.json.decode(stored.body) if stored else None

    def resources(self) -> Iterator[Json]:
        return filter(None, map(self.resource, self.resource_keys()))

    def children(self, key: Key) -> list[Json]:
        objects = self._objects.get(key, {})
        return [msgspec.json.decode(stored.body) for (kind, _), stored in objects.items() if kind != names.KIND]

    def put(self, body: Json) -> None:
        key, slot, version = _place(body)
        known = self._objects.get(key, {}).get(slot)
        if version <= max(known.version if known else 0, self._tombstones.get((key, *slot), (0, 0))[0]):
            return
        is_report = label_of(body, names.ROLE) == "report"
        metadata = {field: value for field, value in body["metadata"].items() if field != "managedFields"}
        kept = ({"apiVersion": "v1", "kind": "ConfigMap"} if is_report else body) | {"metadata": metadata}
        self._objects.setdefault(key, {})[slot] = _Stored(version, msgspec.json.encode(kept), is_report)
        self._changed(key)

    def remove(self, body: Json) -> None:
        self._remove(*_place(body))

    async def refresh(self, namespace: str | None, source: kinds.Source, name: str | None = None) -> None:
        """Lists one source afresh: for one resource, or else for all."""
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
                if (slot[0], stored.is_report) == (source.kind, source.metadata_only) and (key, slot) not in seen:
                    self._remove(key, slot, version or stored.version)

    async def refresh_resource(self, key: Key) -> None:
        known = self.resource(key)
        if found := await self._client.get(names.KIND, *key):
            self.put(found)
        elif known:
            self.remove(known)

    def bury(self) -> None:
        horizon = time.monotonic() - TOMBSTONE_SECONDS
        self._tombstones = {place: stone for place, stone in self._tombstones.items() if stone[1] > horizon}

    def _remove(self, key: Key, slot: tuple[str, str], version: int) -> None:
        objects = self._objects.get(key, {})
        if slot in objects and objects[slot].version > version:
            return
        earlier = self._tombstones.get((key, *slot), (0, 0))[0]
        self._tombstones[key, *slot] = max(version, earlier), time.monotonic()
        if objects.pop(slot, None):
            if not objects:
                del self._objects[key]
            self._changed(key)


def _place(body: Json) -> tuple[Key, tuple[str, str], int]:
    metadata = body["metadata"]
    owner = name_of(body) if body["kind"] == names.KIND else label_of(body, names.NAME)
    return (metadata["namespace"], owner), (body["kind"], name_of(body)), int(metadata["resourceVersion"])
