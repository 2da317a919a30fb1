"""One resource's writes that the cluster refused or undid, and when each is tried again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from toolserving.api.base import Json
from toolserving.controller.cache import Slot
from toolserving.rollout.actions import Write
from toolserving.workloads.meta import digest
from toolserving.workloads.workload import GENERATION

PAUSE = timedelta(seconds=8)
LONGEST_PAUSE = timedelta(minutes=5)

_Outcome = Literal["refused", "failed", "undone"]


@dataclass(frozen=True)
class _Setback:
    outcome: _Outcome
    """A refusal is the cluster's considered answer. The other two may be chance, and count from the second in a row."""
    cause: str
    write: str
    times: int
    at: datetime

    @property
    def counts(self) -> bool:
        return self.outcome == "refused" or self.times > 1

    @property
    def retry_at(self) -> datetime:
        if not self.counts:
            return self.at
        # A write that is undone is stored all the same, and wakes every controller that watches the object.
        return self.at + (min(PAUSE * 2 ** min(self.times - 2, 10), LONGEST_PAUSE) if self.is_undone else PAUSE)

    @property
    def is_undone(self) -> bool:
        return self.outcome == "undone"


class Setbacks:
    def __init__(self) -> None:
        self._latest: dict[Slot, _Setback] = {}

    @property
    def refusals(self) -> dict[Slot, str]:
        return {slot: found.cause for slot, found in self._latest.items() if found.counts and not found.is_undone}

    @property
    def overruled(self) -> dict[Slot, str]:
        return {slot: found.cause for slot, found in self._latest.items() if found.counts and found.is_undone}

    @property
    def retry_at(self) -> datetime | None:
        return min((found.retry_at for found in self._latest.values()), default=None)

    def due(self, writes: Sequence[Write], now: datetime) -> list[Write]:
        """Only the very write that met a setback waits. Another one to the same object may well succeed."""

        def waits(write: Write) -> bool:
            found = self._latest.get(write.key)
            return bool(found and now < found.retry_at and found.write == _fingerprint(write))

        return [write for write in writes if not waits(write)]

    def keep(self, writes: Sequence[Write], now: datetime) -> None:
        """Forgets what no write is planned for. A refusal lasts its pause, for it may be why none is planned."""
        planned = {write.key for write in writes}
        self._latest = {
            slot: found
            for slot, found in self._latest.items()
            if slot in planned or (not found.is_undone and now < found.retry_at)
        }

    def accepted(self, write: Write, before: Json | None, after: Json | None, now: datetime) -> None:
        if before and after and (fields := _undone(before, write.body, after)):
            cause = f"Admission control undoes each change to {', '.join(fields[:3])} of {' '.join(write.key)}."
            self.note(write, "undone", f"{cause} Exempt it from that policy, or make the spec agree.", now)
        else:
            self._latest.pop(write.key, None)

    def note(self, write: Write, outcome: _Outcome, cause: str, now: datetime) -> None:
        earlier = self._latest.get(write.key)
        times = earlier.times + 1 if earlier and earlier.is_undone == (outcome == "undone") else 1
        self._latest[write.key] = _Setback(outcome, cause, _fingerprint(write), times, now)


def _fingerprint(write: Write) -> str:
    return digest(write.verb, _content(write.body))


def _content(body: Json) -> Json:
    """What a write means, without the bookkeeping that differs from one try to the next."""
    metadata = body["metadata"]
    annotations = {key: value for key, value in metadata.get("annotations", {}).items() if key != GENERATION}
    meant = {"labels": metadata.get("labels"), "ownerReferences": metadata.get("ownerReferences")}
    return body | {"metadata": meant | {"annotations": annotations}, "status": None}


def _undone(before: Json, sent: Json, after: Json) -> list[str]:
    """The fields that a write was to change, if every one of them is as it was."""
    changes = dict(_changes(_content(before), _content(sent), _content(after), ()))
    return [".".join(path) for path in changes] if all(changes.values()) else []


def _changes(before: Any, sent: Any, after: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], bool]]:
    if all(isinstance(value, dict) for value in (before, sent, after)):
        for key in before | sent:
            yield from _changes(before.get(key), sent.get(key), after.get(key), (*path, key))
    elif sent != before:
        yield path, after == before
