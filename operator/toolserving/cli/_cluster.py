"""The ToolServings in the cluster and namespace that kubectl's options choose."""

import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self
from urllib.parse import quote

import click
from pydantic import ValidationError

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.status import Status
from toolserving.cli import BadInput
from toolserving.cli._failures import NotFound, Unreachable
from toolserving.judge.text import one_line

if TYPE_CHECKING:
    from toolserving.cli._connection import Connection

_API = f"/apis/{names.API_VERSION}"


@dataclass(frozen=True)
class Serving:
    """A ToolServing as it was read. The spec stays raw, as a newer operator may have added fields to it."""

    name: str
    namespace: str
    generation: int
    annotations: dict[str, str]
    spec: Json
    status: Status

    @classmethod
    def read(cls, resource: Json) -> Self:
        metadata = resource["metadata"]
        try:
            status = Status.model_validate(resource.get("status") or {})
        except ValidationError as error:
            field = one_line(".".join(map(str, error.errors()[0]["loc"])))
            raise click.ClickException(
                f"This program does not understand status.{field} of {metadata['name']}. Use the operator's version."
            ) from None
        annotations = metadata.get("annotations") or {}
        return cls(
            metadata["name"], metadata["namespace"], metadata["generation"], annotations, resource["spec"], status
        )

    @property
    def is_current(self) -> bool:
        return self.status.observed_generation >= self.generation

    @property
    def identity(self) -> Json:
        return {"name": self.name, "namespace": self.namespace}


@dataclass
class Cluster:
    """Connects on first use: a command that is given a file needs neither a kubeconfig nor the client."""

    given_namespace: str | None
    context: str | None
    kubeconfig: Path | None
    timeout: float = 20

    @cached_property
    def connection(self) -> "Connection":
        from toolserving.cli._connection import Connection

        return Connection(self.kubeconfig, self.context, self.timeout)

    @property
    def namespace(self) -> str:
        return self.given_namespace or self.connection.default_namespace

    @cached_property
    def apis(self) -> set[str]:
        groups = self.connection.get("/apis")["groups"]
        return {version["groupVersion"] for group in groups for version in group["versions"]}

    def path(self, api: str, plural: str, name: str | None = None) -> str:
        collection = f"{api}/namespaces/{quote(self.namespace, safe='')}/{plural}"
        return f"{collection}/{quote(name, safe='')}" if name else collection

    def command_line(self, *words: str) -> str:
        """A command to suggest, aimed where this one was."""
        options = {"-n": self.given_namespace, "--context": self.context, "--kubeconfig": self.kubeconfig}
        given = [str(word) for option, value in options.items() if value for word in (option, value)]
        return shlex.join(["kubectl", *words, *given])

    def serving(self, name: str) -> Serving:
        if found := self.serving_if_any(name):
            return found
        raise BadInput(f"There is no ToolServing named {name} in namespace {self.namespace}.")

    def serving_if_any(self, name: str) -> Serving | None:
        found = self._get(self.path(_API, names.PLURAL, name))
        return Serving.read(found) if found else None

    def find(self, kind: str, name: str, api: str = "/api/v1") -> Json | None:
        """An object in the namespace."""
        return self._get(self.path(api, f"{kind.lower()}s", name))

    def meant_by(self, document: Json) -> Self:
        """As for `kubectl apply`, an object's own namespace comes before the context's, and -n must agree with it."""
        metadata = document.get("metadata")
        own = metadata.get("namespace") if isinstance(metadata, dict) else None
        if not own or not isinstance(own, str):
            return self
        if self.given_namespace not in (None, own):
            raise BadInput(one_line(f"The file names namespace {own}, and -n names {self.given_namespace}."))
        return replace(self, given_namespace=own)

    def servings(self, everywhere: bool = False) -> list[Serving]:
        return [Serving.read(item) for item in self.connection.get(self._collection(everywhere))["items"]]

    def annotate(self, name: str, key: str, value: str) -> None:
        self.connection.merge(self.path(_API, names.PLURAL, name), {"metadata": {"annotations": {key: value}}})

    def follow(self, name: str | None, everywhere: bool = False) -> Iterator[list[Serving]]:
        """The chosen resources, now and after each change. Once connected, it outlasts the API server's restarts."""
        path = self._collection(everywhere)
        query = {"fieldSelector": f"metadata.name={name}"} if name else {}
        connected = None  # None until the first answer, and False during an outage.
        while True:
            try:
                listed = self.connection.get(path, **query)
                connected = True
                known = {item["metadata"]["uid"]: Serving.read(item) for item in listed["items"]}
                yield list(known.values())
                version = listed["metadata"]["resourceVersion"]
                for event in self.connection.watch(path, resourceVersion=version, **query):
                    if event["type"] == "ERROR":
                        break
                    uid = event["object"]["metadata"]["uid"]
                    known[uid] = Serving.read(event["object"])
                    if event["type"] == "DELETED":
                        del known[uid]
                    yield list(known.values())
            except click.ClickException as error:
                # A server that is starting may answer 403 or 404 until it has loaded its roles and CRDs.
                if connected is None or (connected and not isinstance(error, Unreachable)):
                    raise
                if connected:
                    click.echo(f"{error.message} Trying again.", err=True)
                connected = False
            time.sleep(1)

    def _get(self, path: str) -> Json | None:
        try:
            return self.connection.get(path)
        except NotFound:
            return None

    def _collection(self, everywhere: bool) -> str:
        return f"{_API}/{names.PLURAL}" if everywhere else self.path(_API, names.PLURAL)
