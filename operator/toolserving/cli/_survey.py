"""Reads what `doctor` needs from the cluster, the registry and the hub. It writes nothing."""

import asyncio
import base64
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar
from urllib.parse import quote

import aiohttp

from toolserving.api.base import Json
from toolserving.api.spec import AdapterSpec
from toolserving.cli._cluster import Cluster
from toolserving.cli._failures import Denied, NotFound
from toolserving.cli._resources import Files
from toolserving.doctor.claims import Inventory
from toolserving.doctor.install import Operator
from toolserving.doctor.subject import Subject
from toolserving.registry import hub
from toolserving.registry.credentials import docker_configs_in, for_repository
from toolserving.registry.http import new_session
from toolserving.registry.images import Registry
from toolserving.workloads import devices
from toolserving.workloads.network import OPERATOR_LABELS

T = TypeVar("T")
CORE = "/api/v1"
DEVICES = f"/apis/{devices.API_VERSION}"
_LIVE = "status.phase!=Succeeded,status.phase!=Failed"
_OPERATOR = ",".join(f"{label}={value}" for label, value in OPERATOR_LABELS.items())


def if_allowed(read: Callable[[], T]) -> T | None:
    try:
        return read()
    except Denied:
        return None


@dataclass
class Survey:
    """Each reading raises `Denied` for a user who lacks the right to it."""

    cluster: Cluster
    files: Files | None

    def everywhere(self, path: str, **query: str) -> list[Json]:
        return self.cluster.connection.items(path, **query)

    def here(self, plural: str, **query: str) -> list[Json]:
        return self.everywhere(self.cluster.path(CORE, plural), **query)

    def find(self, kind: str, name: str, api: str = CORE) -> Json | None:
        """An object in the user's files, which is about to be applied, or else in the namespace."""
        given = self.files.of_kind(kind).get(name) if self.files else None
        return given or self.cluster.find(kind, name, api)

    @cached_property
    def operators(self) -> list[Operator]:
        found = if_allowed(lambda: self.everywhere("/apis/apps/v1/deployments", labelSelector=_OPERATOR))
        if found is None:
            usual = "/apis/apps/v1/namespaces/toolserving-system/deployments"
            found = self.everywhere(usual, labelSelector=_OPERATOR)
        return [Operator(deployment) for deployment in found]

    @cached_property
    def operator(self) -> Operator | None:
        """The one whose settings apply here."""
        found = if_allowed(lambda: self.operators) or []
        return next((operator for operator in found if operator.watches(self.cluster.namespace)), None)

    def option(self, flag: str) -> list[str]:
        return self.operator.option(flag) if self.operator else []

    @cached_property
    def namespace(self) -> Json | None:
        """None if it does not exist, and empty if the user may not read it."""
        path = f"{CORE}/namespaces/{quote(self.cluster.namespace, safe='')}"
        try:
            return if_allowed(lambda: self.cluster.connection.get(path)) or {}
        except NotFound:
            return None

    @cached_property
    def nodes(self) -> list[Json]:
        return self.everywhere(f"{CORE}/nodes")

    @cached_property
    def all_pods(self) -> list[Json] | None:
        return if_allowed(lambda: self.everywhere(f"{CORE}/pods", fieldSelector=_LIVE))

    def pods_of(self, subject: Subject) -> list[Json]:
        return list(filter(subject.owns, if_allowed(lambda: self.here("pods", fieldSelector=_LIVE)) or []))

    def storage(self, plural: str) -> list[Json] | None:
        return if_allowed(lambda: self.everywhere(f"/apis/storage.k8s.io/v1/{plural}"))

    @cached_property
    def device_classes(self) -> list[Json]:
        return self.everywhere(f"{DEVICES}/deviceclasses")

    @cached_property
    def inventory(self) -> Inventory:
        if devices.API_VERSION not in self.cluster.apis:
            return Inventory()
        return Inventory(self.everywhere(f"{DEVICES}/resourceslices"), self.everywhere(f"{DEVICES}/resourceclaims"))

    def rehearse(self, api: str, plural: str, body: Json) -> Json | str:
        """What a server-side dry run makes of an object, or why it refuses. One that exists has passed."""
        try:
            return self.cluster.connection.rehearse(self.cluster.path(api, plural), body)
        except Denied as denied:
            if denied.lacking:
                raise
            return body if denied.status == 409 else denied.cause

    def rehearse_pods(self, subject: Subject) -> dict[str, Json | str]:
        def pod(role: str, template: Json) -> Json:
            metadata = template["metadata"] | {"name": f"{subject.resource.name}-{role}"}
            return template | {"apiVersion": "v1", "kind": "Pod", "metadata": metadata}

        return {role: self.rehearse(CORE, "pods", pod(role, template)) for role, template in subject.pods.items()}

    def digest(self, subject: Subject) -> str:
        """Asks as the operator would: through its mirrors, and with the pod's pull Secrets."""
        engine, pod = subject.spec.engine, subject.engine["spec"]
        mirrors = dict(pair.split("=", 1) for pair in self.option("--registry-mirror"))
        account = if_allowed(lambda: self.find("ServiceAccount", pod.get("serviceAccountName", "default")))
        pulls = pod.get("imagePullSecrets") or (account or {}).get("imagePullSecrets", [])
        configs = docker_configs_in([self._secret(secret["name"]) for secret in pulls])

        async def ask(session: aiohttp.ClientSession) -> str:
            registry = Registry(session, mirrors, self.option("--insecure-registry"))
            login = for_repository(registry.source_of(engine.image), configs)
            if engine.digest:
                return await registry.confirm(engine.image, engine.digest, login)
            return await registry.digest(engine.image, engine.image_tag, login)

        return _outside(ask)

    def weights(self, subject: Subject, adapter: AdapterSpec | None = None) -> hub.Weights:
        """Of the model, or of one of its adapters."""
        model, secret = subject.spec.model, subject.spec.model.token_secret_ref
        name, revision = (adapter.model, adapter.revision) if adapter else (model.name, model.revision)
        token = self._secret(secret.name).get(secret.key, b"").decode(errors="replace") if secret else None
        endpoint = subject.variable("HF_ENDPOINT") or (self.operator.variable("HF_ENDPOINT") if self.operator else None)
        return _outside(lambda session: hub.weights(session, name, revision, token, endpoint))

    def _secret(self, name: str) -> dict[str, bytes]:
        secret = self.find("Secret", name) or {}
        values = {key: base64.b64decode(value) for key, value in (secret.get("data") or {}).items()}
        return values | {key: str(value).encode() for key, value in (secret.get("stringData") or {}).items()}


def _outside(ask: Callable[[aiohttp.ClientSession], Awaitable[T]]) -> T:
    async def in_session() -> T:
        async with new_session() as session:
            return await ask(session)

    return asyncio.run(in_session())
