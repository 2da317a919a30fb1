"""Plain JSON to and from the API server, over the official client."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

import aiohttp
import msgspec
from kubernetes.aio import client, config

from toolserving.api.base import Json
from toolserving.controller import kinds

TIMEOUT = 15
WATCH_SECONDS = 300
PAGE = 200
JSON = "application/json"
METADATA = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
METADATA_LIST = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
# Strict, so that a misspelt field of `podTemplate` is reported and not dropped.
WRITING = {"fieldManager": "toolserving", "fieldValidation": "Strict"}


class ApiError(Exception):
    def __init__(self, status: int, message: str, reason: str = "") -> None:
        """A status of 0 stands for no answer at all."""
        super().__init__(message)
        self.status, self.reason = status, reason


class Client:
    def __init__(self, kubeconfig: Path | None, context: str | None) -> None:
        self._kubeconfig, self._context = kubeconfig, context
        self.settings = client.Configuration()
        # From Python 3.13 a CA must have key identifiers, which those of older EKS clusters lack. kubectl takes them.
        self.settings.disable_strict_ssl_verification = True
        self._clock_offset = timedelta()

    async def __aenter__(self) -> "Client":
        await self.log_in()
        self._client = client.ApiClient(self.settings)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    def now(self) -> datetime:
        """The API server's time. It dates every object, so its clock decides, however wrong this node's may be."""
        return datetime.now(UTC) + self._clock_offset

    async def log_in(self) -> None:
        """Reads the credentials afresh: tokens rotate."""
        kubeconfig = self._kubeconfig or os.environ.get("KUBECONFIG")
        try:
            if kubeconfig or "KUBERNETES_SERVICE_HOST" not in os.environ:
                file = kubeconfig and str(kubeconfig)
                await config.load_kube_config(file, self._context, self.settings, persist_config=False)
            else:
                config.load_incluster_config(self.settings)
                # A proxy in the environment is there for registries and hubs.
                self.settings.proxy, self.settings.client_session_kwargs = None, {"trust_env": False}
        except (config.ConfigException, OSError) as error:
            raise ApiError(401, f"No usable kubeconfig or ServiceAccount: {error}") from None

    async def get(
        self, kind: str, namespace: str, name: str, timeout: float = TIMEOUT, *, metadata_only: bool = False
    ) -> Json | None:
        path, accept = kinds.path(kind, namespace, name), METADATA if metadata_only else JSON
        try:
            return msgspec.json.decode(await self._call("GET", path, accept=accept, timeout=timeout), type=Json)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    async def pages(self, source: kinds.Source, namespace: str | None, selector: str) -> AsyncIterator[Json]:
        query = {"labelSelector": selector, "limit": str(PAGE), "continue": ""}
        accept = METADATA_LIST if source.metadata_only else JSON
        while True:
            page: Json = msgspec.json.decode(await self._call("GET", kinds.path(source.kind, namespace), query, accept))
            for item in page.get("items") or []:
                item["apiVersion"], item["kind"] = kinds.api_version(source.kind), source.kind
            yield page
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                return

    async def watch(self, source: kinds.Source, namespace: str | None, version: int) -> AsyncIterator[Json]:
        """Each change after `version`, for some minutes."""
        query = {"labelSelector": source.selector, "resourceVersion": str(version)}
        query |= {"watch": "true", "timeoutSeconds": str(WATCH_SECONDS)}
        path, unfinished = kinds.path(source.kind, namespace), b""
        accept = METADATA if source.metadata_only else JSON
        async with self._open("GET", path, query, accept, timeout=WATCH_SECONDS + TIMEOUT) as response:
            async for chunk in response.content.iter_any():
                *lines, unfinished = (unfinished + chunk).split(b"\n")
                for event in map(msgspec.json.decode, lines):
                    if event["type"] == "ERROR":
                        raise ApiError(event["object"]["code"], event["object"]["message"])
                    event["object"]["kind"] = source.kind
                    yield event

    async def has_kind(self, kind: str) -> bool:
        try:
            group = await self._json("GET", f"/apis/{kinds.api_version(kind)}")
        except ApiError as error:
            if error.status == 404:
                return False
            raise
        return any(resource["name"] == kinds.plural(kind) for resource in group["resources"])

    async def create(self, body: Json, timeout: float = TIMEOUT) -> Json:
        return await self._json("POST", kinds.path(body["kind"], body["metadata"].get("namespace")), body, timeout)

    async def update(self, body: Json, subresource: str = "", timeout: float = TIMEOUT) -> Json:
        """Refused with 409 unless the object is still at the body's resourceVersion."""
        return await self._json("PUT", _path_of(body) + subresource, body, timeout)

    async def dry_run(self, body: Json) -> None:
        """Takes a new object through admission and validation, and stores nothing."""
        path = kinds.path(body["kind"], body["metadata"]["namespace"])
        await self._call("POST", path, WRITING | {"dryRun": "All"}, body=body)

    async def delete(self, body: Json) -> None:
        options = {"propagationPolicy": "Background", "preconditions": {"uid": body["metadata"]["uid"]}}
        await self._call("DELETE", _path_of(body), body=options)

    async def log(self, namespace: str, pod: str, container: str, previous: bool) -> str:
        # A runtime stores a long line in pieces, each of which counts as a line here.
        query = {"container": container, "previous": str(previous).lower(), "tailLines": "400", "limitBytes": "4000000"}
        text = await self._call("GET", kinds.path("Pod", namespace, pod) + "/log", query, "*/*", timeout=5)
        return text.decode(errors="replace")

    async def events_about(self, namespace: str, uid: str) -> list[Json]:
        query = {"fieldSelector": f"involvedObject.uid={uid}"}
        return msgspec.json.decode(await self._call("GET", kinds.path("Event", namespace), query)).get("items") or []

    async def _json(self, method: str, path: str, body: Json | None = None, timeout: float = TIMEOUT) -> Json:
        query = WRITING if body else {}
        answer: Json = msgspec.json.decode(await self._call(method, path, query, body=body, timeout=timeout))
        return answer

    async def _call(
        self,
        method: str,
        path: str,
        query: dict[str, str] | None = None,
        accept: str = JSON,
        body: Json | None = None,
        timeout: float = TIMEOUT,
    ) -> bytes:
        async with self._open(method, path, query or {}, accept, body, timeout) as response:
            return await response.read()

    @asynccontextmanager
    async def _open(
        self,
        method: str,
        path: str,
        query: dict[str, str],
        accept: str = JSON,
        body: Json | None = None,
        timeout: float = TIMEOUT,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        given = [(key, value) for key, value in query.items() if value]
        _, url, headers, *_ = await self._client.param_serialize(
            method, path, query_params=given, header_params={"Accept": accept}, auth_settings=["BearerToken"]
        )
        sent = datetime.now(UTC)
        try:
            answer = await self._client.call_api(method, url, headers, body, _request_timeout=timeout)
            async with answer.response as response:
                self._set_clock(sent, response.headers.get("Date"))
                if response.status == 401:
                    await self.log_in()
                if response.status >= 400:
                    failure = _failure(await response.read())
                    raise ApiError(response.status, failure["message"], failure.get("reason", ""))
                yield response
        except (aiohttp.ClientError, OSError) as error:
            raise ApiError(0, f"No answer from {self.settings.host}: {str(error) or type(error).__name__}") from None

    def _set_clock(self, sent: datetime, date: str | None) -> None:
        """The header names a second that fell between `sent` and now. The offset moves only as far as that proves."""
        if date:
            dated = parsedate_to_datetime(date)
            least, most = dated - datetime.now(UTC), dated + timedelta(seconds=1) - sent
            self._clock_offset = min(max(self._clock_offset, least), most)


def _path_of(body: Json) -> str:
    return kinds.path(body["kind"], body["metadata"]["namespace"], body["metadata"]["name"])


def _failure(data: bytes) -> Any:
    try:
        return {"message": ""} | msgspec.json.decode(data, type=dict)
    except msgspec.DecodeError:
        return {"message": data[:200].decode(errors="replace").strip()}
