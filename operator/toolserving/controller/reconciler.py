"""One reconcile: observe, plan, carry out."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from toolserving.api.base import Json
from toolserving.controller import kinds
from toolserving.controller.announcer import Announcer
from toolserving.controller.cache import Cache, Key
from toolserving.controller.client import ApiError, Client
from toolserving.controller.lookout import Lookout
from toolserving.controller.metrics import Metrics
from toolserving.controller.outside import Outside
from toolserving.rollout.actions import Plan, Write
from toolserving.rollout.observed import NOT_OURS, Failed, Installed, Log, Lookup, Observed, Question, Site
from toolserving.rollout.plan import plan
from toolserving.workloads.meta import is_owned_by

RETRY_REFUSED_SECONDS = 8


class Outdated(Exception):
    """The cluster has changed under a plan, or we no longer lead."""


@dataclass
class _Memory:
    """Spares repeated calls. Losing it costs nothing else."""

    logs: dict[Question, Any] = field(default_factory=dict)
    refusals: dict[tuple[str, str], str] = field(default_factory=dict)
    refused_at: dict[tuple[str, str], float] = field(default_factory=dict)


@dataclass
class Reconciler:
    client: Client
    cache: Cache
    outside: Outside
    lookout: Lookout
    announcer: Announcer
    metrics: Metrics
    site: Site
    max_upgrades: int
    is_leader: Callable[[], bool]
    _memories: dict[Key, _Memory] = field(default_factory=dict)
    _upgrading: set[Key] = field(default_factory=set)

    def take_over(self) -> None:
        keys = self.cache.resource_keys()
        self._upgrading = {key for key in keys if _is_upgrading((self.cache.resource(key) or {}).get("status", {}))}

    async def reconcile(self, key: Key) -> datetime | None:
        """Returns when to come back. Each write lands in the cache, and so brings another reconcile by itself."""
        memory = self._memories.setdefault(key, _Memory())
        answers = dict(memory.logs)
        resource, decided = await self._plan(key, memory, answers)
        if decided.needs_fresh_reads and (decided.entries or _due(decided, memory)):
            await self._read_live(key, kinds.DECISIVE)
            resource, decided = await self._plan(key, memory, answers)
        self.lookout.keep(key, {asked: answers[asked] for asked in decided.questions if isinstance(asked, Lookup)})
        if resource is None:
            del self._memories[key]
            return None
        memory.logs = {
            asked: answers[asked]
            for asked in decided.questions
            if isinstance(asked, Log) and not isinstance(answers[asked], Failed)
        }
        try:
            await self._carry_out(resource, decided, memory)
        except Outdated:
            await self._read_live(key, kinds.CHILDREN)
            return datetime.now(UTC)
        return decided.wake_at

    async def _plan(self, key: Key, memory: _Memory, answers: dict[Question, object]) -> tuple[Json | None, Plan]:
        while True:
            resource = self.cache.resource(key)
            if resource is None or "deletionTimestamp" in resource["metadata"]:
                self._upgrading.discard(key)
                return None, Plan()
            room = key in self._upgrading or len(self._upgrading) < self.max_upgrades
            children, now = self.cache.children(key), datetime.now(UTC)
            decided = plan(Observed(resource, children, now, self.site, answers, memory.refusals, room))
            unanswered = [question for question in dict.fromkeys(decided.questions) if question not in answers]
            if not unanswered:
                # With no await since `room` was judged, so two resources cannot take one place.
                (self._upgrading.add if _is_upgrading(decided.status or {}) else self._upgrading.discard)(key)
                return resource, decided
            for question in unanswered:
                answers[question] = await self._answer(key, question)

    async def _answer(self, key: Key, question: Question) -> object:
        match question:
            case Lookup(kind, name):
                return await self.client.get(kind, key[0], name)
            case Installed(kind):
                if kind not in self.cache.installed and await self.client.has_kind(kind):
                    self.cache.installed.add(kind)
                return kind in self.cache.installed
            case Log(pod, container, previous):
                try:
                    return await self.client.log(key[0], pod, container, previous)
                except ApiError as error:
                    return Failed(str(error))
            case _:
                return await self.outside.answer(key, question)

    async def _read_live(self, key: Key, sources: Sequence[kinds.Source]) -> None:
        present = (source for source in sources if not source.optional or source.kind in self.cache.installed)
        reads = [self.cache.refresh(key[0], source, key[1]) for source in present]
        await asyncio.gather(self.cache.refresh_resource(key), *reads)

    async def _carry_out(self, resource: Json, decided: Plan, memory: _Memory) -> None:
        wanted = {write.key for write in decided.writes}
        memory.refusals = {key: refusal for key, refusal in memory.refusals.items() if key in wanted}
        memory.refused_at = {key: at for key, at in memory.refused_at.items() if key in wanted}
        writes = _due(decided, memory)
        if decided.status == resource.get("status") and not writes:
            return
        # Even an unchanged status is sent first: it is refused if the resource has changed since it was read.
        await self._send(Write("update", resource | {"status": decided.status}), "/status")
        try:
            for write in writes:
                await self._write_child(write, resource, memory)
        finally:
            await self.announcer.announce(resource, decided)

    async def _write_child(self, write: Write, resource: Json, memory: _Memory) -> None:
        try:
            await self._send(write)
            memory.refusals.pop(write.key, None)
            return
        except ApiError as error:
            if error.reason == "AlreadyExists":
                await self._reclaim(write, resource)
                refusal = NOT_OURS
            elif error.status in (400, 403, 413, 422) or "webhook" in str(error):
                refusal = str(error)
            else:
                raise
        is_news = memory.refusals.get(write.key) is None
        memory.refusals[write.key], memory.refused_at[write.key] = refusal, time.monotonic()
        if is_news:
            raise Outdated  # The rest of the plan took this write for granted.

    async def _reclaim(self, write: Write, resource: Json) -> None:
        """Raises `Outdated` unless the object that is in the way is someone else's."""
        kind, name = write.key
        live = await self.client.get(kind, resource["metadata"]["namespace"], name)
        if live and not is_owned_by(live, resource["metadata"]["uid"]):
            return
        if live:
            # If someone has taken its labels off, no list shows it.
            live["metadata"]["labels"] = live["metadata"].get("labels", {}) | write.body["metadata"]["labels"]
            await self._send(Write("update", live))
        raise Outdated

    async def _send(self, write: Write, subresource: str = "") -> None:
        if not self.is_leader():
            raise Outdated
        try:
            if write.verb == "delete":
                await self.client.delete(write.body)
                self.cache.remove(write.body)
            elif write.verb == "create":
                self.cache.put(await self.client.create(write.body))
            else:
                self.cache.put(await self.client.update(write.body, subresource))
        except ApiError as error:
            if error.status in (404, 409) and write.verb != "create":
                raise Outdated from None
            raise
        self.metrics.wrote(write.body["kind"], write.verb)


def _due(decided: Plan, memory: _Memory) -> list[Write]:
    horizon = time.monotonic() - RETRY_REFUSED_SECONDS
    return [
        write for write in decided.writes if write.key not in memory.refusals or memory.refused_at[write.key] < horizon
    ]


def _is_upgrading(status: Json) -> bool:
    if status.get("outgoing"):
        return bool(status["stable"].get("automatic"))
    return bool(status.get("candidate", {}).get("automatic")) and status.get("phase") != "AwaitingApproval"
