"""One reconcile: observe, plan, carry out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.controller import freshness, kinds
from toolserving.controller.announcer import Announcer
from toolserving.controller.cache import Cache, Key, key_of
from toolserving.controller.client import ApiError, Client
from toolserving.controller.freshness import Reads
from toolserving.controller.lookout import Lookout
from toolserving.controller.metrics import Metrics
from toolserving.controller.outside import Outside
from toolserving.controller.scraper import Scraper
from toolserving.controller.setbacks import PAUSE, Setbacks
from toolserving.rollout.actions import Plan, Write
from toolserving.rollout.fleet import is_terminating
from toolserving.rollout.observed import (
    NOT_OURS,
    DryRun,
    Failed,
    Installed,
    Log,
    Lookup,
    Observed,
    PodEvents,
    Question,
    Site,
)
from toolserving.rollout.plan import plan
from toolserving.workloads.meta import is_owned_by, label_of, labelled

REFUSALS = (400, 403, 413, 422)


class Outdated(Exception):
    """The cluster has changed under a plan, or we no longer lead."""


class _Planned(NamedTuple):
    observed: Observed
    decided: Plan


@dataclass
class _Memory:
    """Spares repeated calls. Losing it costs nothing else."""

    setbacks: Setbacks = field(default_factory=Setbacks)
    logs: dict[Question, Any] = field(default_factory=dict)


@dataclass
class Reconciler:
    client: Client
    cache: Cache
    outside: Outside
    lookout: Lookout
    scraper: Scraper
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
        for key in keys:
            self.cache.doubt(key)  # The last leader's writes may not have reached it yet.

    async def reconcile(self, key: Key) -> datetime | None:
        """Returns when to come back. Each write lands in the cache, and so brings another reconcile by itself."""
        memory = self._memories.setdefault(key, _Memory())
        planned = await self._plan_safely(key, memory)
        if planned is None:
            self.lookout.keep(key, {})
            self.scraper.keep(key, {})
            self._upgrading.discard(key)
            del self._memories[key]
            return None
        (observed, decided), setbacks = planned, memory.setbacks
        used: dict[Question, Any] = {asked: observed.answers[asked] for asked in decided.questions}
        self.lookout.keep(key, {asked: found for asked, found in used.items() if isinstance(asked, Lookup)})
        memory.logs = {asked: text for asked, text in used.items() if isinstance(asked, Log) and isinstance(text, str)}
        setbacks.keep(decided.writes, observed.now)
        try:
            await self._carry_out(observed, decided, setbacks)
        except Outdated:
            await self.cache.confirm(key)
            if self.cache.is_doubted(key):
                await self.cache.list_all(key)
            return self.client.now()
        # Only now, for the last reading of an engine that has ended must not be lost with a failed write.
        self.scraper.keep(key, decided.scrapes)
        if (setbacks.refusals, setbacks.overruled) != (observed.refusals, observed.overruled):
            return self.client.now()
        # Nothing tells of a quota that has been raised, so a refused dry run is made again.
        refused = any(isinstance(asked, DryRun) and answer for asked, answer in used.items())
        times = (decided.wake_at, setbacks.retry_at, observed.now + PAUSE if refused else None)
        return min(filter(None, times), default=None)

    async def _plan_safely(self, key: Key, memory: _Memory) -> _Planned | None:
        """Plans from the cache, and again from live reads if a stale cache could make that plan do harm."""
        answers, done = memory.logs | {Installed(kind): True for kind in self.cache.installed}, Reads.NONE
        while planned := await self._plan(key, memory, answers):
            observed, decided = planned
            writes, doubted = memory.setbacks.due(decided.writes, observed.now), self.cache.is_doubted(key)
            reads = freshness.needed(observed.resource, observed.children, decided, writes, doubted)
            if reads <= done:
                break
            before, done = self.cache.versions(key), reads
            await (self.cache.list_all(key) if reads is Reads.ALL else self.cache.confirm(key, reads is Reads.PODS))
            if self.cache.versions(key) == before and not self.cache.is_doubted(key):
                break
        return planned

    async def _plan(self, key: Key, memory: _Memory, answers: dict[Question, object]) -> _Planned | None:
        while True:
            resource = self.cache.resource(key)
            if resource is None or is_terminating(resource):
                return None
            observed = Observed(
                resource,
                self.cache.children(key),
                self.client.now(),
                self.site,
                answers,
                memory.setbacks.refusals,
                may_upgrade=key in self._upgrading or len(self._upgrading) < self.max_upgrades,
                overruled=memory.setbacks.overruled,
                readings=self.scraper.readings(key),
            )
            decided = plan(observed)
            unanswered = [question for question in dict.fromkeys(decided.questions) if question not in answers]
            if not unanswered:
                # With no await since the room was judged, so two resources cannot take one place.
                (self._upgrading.add if _is_upgrading(decided.status or {}) else self._upgrading.discard)(key)
                return _Planned(observed, decided)
            for question in unanswered:
                answers[question] = await self._answer(key, question)

    async def _answer(self, key: Key, question: Question) -> object:
        match question:
            case Lookup(kind, name):
                return await self.client.get(kind, key[0], name)
            case Installed(kind):
                if kind not in self.cache.installed and await self.client.has_kind(kind):
                    self.cache.installed.add(kind)
                    self.cache.doubt(key)
                return kind in self.cache.installed
            case Log(pod, container, previous):
                try:
                    return await self.client.log(key[0], pod, container, previous)
                except ApiError as error:
                    return Failed(str(error))
            case PodEvents(uid):
                try:
                    return await self.client.events_about(key[0], uid)
                except ApiError as error:
                    return Failed(str(error))
            case DryRun(body=body):
                try:
                    await self.client.dry_run(body)
                except ApiError as error:
                    if error.reason != "AlreadyExists":
                        return Failed(str(error))
                return None
            case _:
                return await self.outside.answer(key, question)

    async def _carry_out(self, observed: Observed, decided: Plan, setbacks: Setbacks) -> None:
        resource, writes = observed.resource, setbacks.due(decided.writes, observed.now)
        if decided.status == resource.get("status") and not writes:
            return
        # Even an unchanged status is sent first: it is refused if the resource has changed since it was read.
        await self._send(Write("update", resource | {"status": decided.status}), "/status")
        try:
            for write in writes:
                await self._write_child(write, observed, setbacks)
                if write.key in setbacks.refusals and write.key not in observed.refusals:
                    return  # The rest of the plan took this write for granted. The next plan knows better.
        finally:
            await self.announcer.announce(resource, decided)

    async def _write_child(self, write: Write, observed: Observed, setbacks: Setbacks) -> None:
        key = key_of(observed.resource)
        before = self.cache.child(key, write.key)
        try:
            try:
                setbacks.accepted(write, before, await self._send(write), observed.now)
            except ApiError as error:
                if error.reason != "AlreadyExists":
                    raise
                setbacks.note(write, "refused", await self._reclaim(write, observed.resource), observed.now)
        except ApiError as error:
            is_refusal = error.status in REFUSALS or "webhook" in str(error)
            setbacks.note(write, "refused" if is_refusal else "failed", str(error), observed.now)
            if not is_refusal:
                self.cache.doubt(key)  # It may have been stored all the same.
            if write.key not in setbacks.refusals:
                raise

    async def _reclaim(self, write: Write, resource: Json) -> str:
        """Why the object that is in the way stays there. Raises `Outdated` if it is a child that the plan missed."""
        (kind, name), key = write.key, key_of(resource)
        live = await self.client.get(kind, key[0], name)
        if live is None:
            raise Outdated
        if label_of(live, names.NAME) == key[1] and not self.cache.child(key, write.key):
            self.cache.put(live)
            self.cache.doubt(key)
            raise Outdated
        if not is_owned_by(live, resource["metadata"]["uid"]):
            return NOT_OURS
        # If someone has taken its labels off, no list shows it.
        await self._send(Write("update", labelled(live, write.body["metadata"]["labels"])))
        if self.cache.child(key, write.key):
            raise Outdated
        return f"Admission control takes its label {names.NAME} off, without which the operator cannot find it."

    async def _send(self, write: Write, subresource: str = "") -> Json | None:
        """Returns the object as the API server has stored it."""
        if not self.is_leader():
            raise Outdated
        stored = None
        try:
            if write.verb == "delete":
                await self.client.delete(write.body)
                self.cache.remove(write.body)
            elif write.verb == "create":
                self.cache.put(stored := await self.client.create(write.body))
            else:
                self.cache.put(stored := await self.client.update(await self._whole(write.body), subresource))
        except ApiError as error:
            if error.status in (404, 409) and write.verb != "create":
                raise Outdated from None
            raise
        self.metrics.wrote(write.body["kind"], write.verb)
        return stored

    async def _whole(self, body: Json) -> Json:
        """Where the cache holds metadata alone, an update must not take the content away."""
        if not kinds.is_bulky(body):
            return body
        return (await self.client.get(body["kind"], *key_of(body)) or {}) | body


def _is_upgrading(status: Json) -> bool:
    if status.get("outgoing"):
        return bool(status.get("stable", {}).get("automatic"))
    return bool(status.get("candidate", {}).get("automatic")) and status.get("phase") != "AwaitingApproval"
