"""Answers from registries and model hubs. They are fetched in the background, so that no outage holds up a plan."""

import asyncio
import base64
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import aiohttp

from toolserving.controller.cache import Key
from toolserving.controller.client import ApiError, Client
from toolserving.registry import hub
from toolserving.registry.catalog import Catalog
from toolserving.registry.credentials import Credentials, docker_configs_in, for_repository
from toolserving.registry.errors import Refused, Unavailable
from toolserving.registry.images import Registry
from toolserving.rollout.observed import Access, Commit, Digest, Failed, OutsideQuestion, Releases

log = logging.getLogger(__name__)

# Most answers come quicker than this, and waiting spares a status write that would only say "resolving".
PATIENCE = 0.5
PIN_SECONDS = 10
RETRY_SECONDS = 9
FORGET_SECONDS = 600


@dataclass
class _Entry:
    answer: object = None
    answered_at: float = 0.0
    asked_at: float = 0.0
    task: asyncio.Task[None] | None = None
    waiting: set[Key] = field(default_factory=set)


class Outside:
    def __init__(
        self, client: Client, session: aiohttp.ClientSession, registry: Registry, changed: Callable[[Key], None]
    ) -> None:
        self._client, self._session, self._registry, self._changed = client, session, registry, changed
        self._catalog = Catalog(registry)
        # By namespace, for credentials are.
        self._entries: dict[tuple[str, OutsideQuestion], _Entry] = {}

    async def answer(self, key: Key, question: OutsideQuestion) -> object:
        """The latest answer, or None. If a different one comes later, the resource is reconciled again."""
        entry, now = self._entries.setdefault((key[0], question), _Entry()), time.monotonic()
        if entry.task is None and (entry.answer is None or now >= entry.answered_at + _lifetime(question, entry)):
            if isinstance(entry.answer, str):
                entry.answer = None  # A pin is for good, so it is never made from an old answer.
            entry.asked_at, entry.task = now, asyncio.create_task(self._fetch(key[0], question, entry))
        if entry.task and entry.answer is None and now < entry.asked_at + PATIENCE:
            await asyncio.wait([entry.task], timeout=entry.asked_at + PATIENCE - now)
        if entry.task or isinstance(question, Releases):
            entry.waiting.add(key)
        return entry.answer

    def forget_old(self) -> None:
        horizon = time.monotonic() - FORGET_SECONDS
        self._entries = {asked: entry for asked, entry in self._entries.items() if entry.asked_at > horizon}

    async def _fetch(self, namespace: str, question: OutsideQuestion, entry: _Entry) -> None:
        answer: object
        try:
            answer = await self._ask(namespace, question)
        except (Unavailable, Refused, ApiError) as error:
            answer = Failed(str(error))
        except Exception:
            log.exception("A look-up failed.", extra={"namespace": namespace})
            answer = Failed("The look-up failed. See the operator's log.")
        differs, entry.answer, entry.answered_at, entry.task = answer != entry.answer, answer, time.monotonic(), None
        while differs and entry.waiting:
            self._changed(entry.waiting.pop())

    async def _ask(self, namespace: str, question: OutsideQuestion) -> object:
        if isinstance(question, Commit):
            token = await self._token(namespace, *question.token) if question.token else None
            return await hub.commit(self._session, question.model, question.revision, token, question.endpoint)
        login = await self._login(namespace, question.repository, question.access)
        if isinstance(question, Digest):
            return await self._registry.digest(question.repository, question.tag, login)
        return await self._catalog.releases(
            question.repository,
            question.range,
            like_tag=question.tag,
            like_version=question.version,
            credentials=login,
            max_age=question.max_age,
        )

    async def _token(self, namespace: str, name: str, key: str) -> str:
        values = await self._secret(namespace, name)
        if key not in values:
            raise Refused(f"Secret {name} does not exist, or has no key {key}.")
        return values[key].decode(errors="replace")

    async def _login(self, namespace: str, repository: str, access: Access) -> Credentials | None:
        names = list(access.secrets)
        if not names:  # As for a pod, the ServiceAccount's count only where it names none itself.
            account = await self._client.get("ServiceAccount", namespace, access.service_account) or {}
            names = [secret["name"] for secret in account.get("imagePullSecrets", [])]
        configs = docker_configs_in([await self._secret(namespace, name) for name in names])
        return for_repository(self._registry.source_of(repository), configs)

    async def _secret(self, namespace: str, name: str) -> dict[str, bytes]:
        secret = await self._client.get("Secret", namespace, name) or {}
        return {key: base64.b64decode(value) for key, value in secret.get("data", {}).items()}


def _lifetime(question: OutsideQuestion, entry: _Entry) -> float:
    if isinstance(question, Releases):
        # The catalog decides when the registry is really asked. Plans come round every few minutes.
        return min(question.max_age.total_seconds(), 60) * 0.9
    return RETRY_SECONDS if isinstance(entry.answer, Failed) else PIN_SECONDS
