"""Raw JSON to and from the API server that kubectl would use, and its failures in words."""

import json
import logging
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click
import urllib3
import yaml
from kubernetes import client, config
from urllib3.util import create_urllib3_context

from toolserving.api.base import Json
from toolserving.cli import BadInput
from toolserving.cli._documents import read_bytes
from toolserving.cli._failures import Denied, NotFound, Unreachable
from toolserving.judge.text import one_line
from toolserving.yaml_bounds import load_configuration

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_WATCH_SECONDS = 60


class Connection:
    def __init__(self, kubeconfig: Path | None, context: str | None, timeout: float) -> None:
        settings = client.Configuration()
        self.default_namespace = _configure(settings, kubeconfig, context)
        # A retry hides the cause behind warnings, and triples the wait for a server that is down.
        settings.retries = False
        logging.getLogger("urllib3").setLevel(logging.ERROR)
        self._client = client.ApiClient(settings)
        self._client.rest_client.pool_manager.connection_pool_kw["ssl_context"] = _tls(settings)
        self._timeout = timeout

    def get(self, path: str, **query: str) -> Json:
        with self._call("GET", path, query) as response:
            return dict(json.loads(response.data))

    def items(self, path: str, **query: str) -> list[Json]:
        """A whole collection, read in pages."""
        found: list[Json] = []
        while True:
            page = self.get(path, limit="500", **query)
            found += page["items"]
            if not (rest := page["metadata"].get("continue")):
                return found
            query["continue"] = rest

    def rehearse(self, path: str, body: Json) -> Json:
        """What the API server would store if this object were created. Nothing is."""
        with self._call("POST", path, {"dryRun": "All", "fieldValidation": "Strict"}, body) as response:
            return dict(json.loads(response.data))

    def merge(self, path: str, patch: Json) -> Json:
        # Flux undoes the edits of any field manager whose name starts with `kubectl`.
        with self._call("PATCH", path, {"fieldManager": "toolserving-cli"}, patch) as response:
            return dict(json.loads(response.data))

    def watch(self, path: str, **query: str) -> Iterator[Json]:
        """Events, until the server ends the watch."""
        query |= {"watch": "true", "timeoutSeconds": str(_WATCH_SECONDS)}
        with self._call("GET", path, query, patience=_WATCH_SECONDS) as response:
            yield from map(json.loads, response)

    @contextmanager
    def _call(
        self, method: str, path: str, query: dict[str, str], body: Json | None = None, patience: float = 0
    ) -> Iterator[Any]:
        host = self._client.configuration.host
        form = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Accept": "application/json"} | ({"Content-Type": form} if body else {})
        request = self._client.param_serialize(
            method, path, None, list(query.items()), headers, body, auth_settings=["BearerToken"]
        )
        try:
            answer = self._client.call_api(*request, _request_timeout=(self._timeout, self._timeout + patience))
            if answer.status >= 300:
                raise _failure(host, answer.status, answer.response.data)
            yield answer.response
        except (urllib3.exceptions.HTTPError, client.ApiException) as error:
            cause = error.__cause__ or getattr(error, "reason", None) or error
            raise Unreachable(f"Cannot reach the API server at {host}: {one_line(str(cause), 400)}") from None
        except ValueError:
            raise Unreachable(f"The answer from {host} is not JSON. Is that an API server?") from None


def contexts(kubeconfig: Path | None) -> list[str]:
    return [context["name"] for file in _read(_paths(kubeconfig)) for context in file.get("contexts") or []]


def _tls(settings: Any) -> ssl.SSLContext:
    """From Python 3.13 a CA must have key identifiers, which those of older EKS clusters lack. kubectl takes them."""
    context = create_urllib3_context(cert_reqs=ssl.CERT_REQUIRED if settings.verify_ssl else ssl.CERT_NONE)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not settings.ssl_ca_cert:
        context.load_default_certs()
    return context


def _configure(settings: Any, kubeconfig: Path | None, context: str | None) -> str:
    """Fills in the server and the credentials, and returns the default namespace."""
    paths = _paths(kubeconfig)
    try:
        if not paths and not context and not kubeconfig and _POD_NAMESPACE.exists():
            config.load_incluster_config(settings)
            return _POD_NAMESPACE.read_text().strip()
        if not paths:
            raise BadInput("No kubeconfig was found. Give --kubeconfig, or set KUBECONFIG.")
        files = _read(paths)
        # Among several files kubectl takes the first current context. The client would take the last.
        context = context or next(filter(None, (file.get("current-context") for file in files)), None)
        known = [entry for file in files for entry in file.get("contexts") or []]
        chosen = next((entry["context"] for entry in known if entry["name"] == context), None)
        if chosen is None:
            lacks = f"no context named {context}" if context else "no current context, so give --context"
            raise BadInput(f"The kubeconfig has {lacks}. It has: {', '.join(contexts(kubeconfig)) or 'none'}.")
        config.load_kube_config(os.pathsep.join(map(str, paths)), context, settings, persist_config=False)
        return str(chosen.get("namespace") or "default")
    except (config.ConfigException, OSError, KeyError, TypeError, ValueError) as error:
        raise BadInput(f"The kubeconfig cannot be used: {one_line(str(error))}") from None


def _paths(kubeconfig: Path | None) -> list[Path]:
    listed = [kubeconfig] if kubeconfig else (os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
    return [path for name in listed if (path := Path(name).expanduser()).is_file() and path.stat().st_size]


def _read(paths: list[Path]) -> list[Json]:
    files = []
    for path in paths:
        content = None
        # The parser's message would quote a line, which may hold a token.
        with suppress(yaml.YAMLError):
            content = load_configuration(read_bytes(path, str(path)))
        if not isinstance(content, dict):
            raise BadInput(f"{path} is not a kubeconfig.")
        files.append(content)
    return files


def _failure(host: str, status: int, body: bytes) -> click.ClickException:
    try:
        message = one_line(json.loads(body)["message"], 1000)
    except (ValueError, KeyError, TypeError):
        # Only a path that the server does not serve at all is answered in plain text.
        if status == 404:
            return click.ClickException(f"ToolServing is not installed at {host}. See `toolserving manifests`.")
        message = one_line(body.decode(errors="replace"))
    if status == 404:
        return NotFound(message)
    if status == 401:
        return click.ClickException(f"The API server at {host} refused your credentials. Log in again.")
    if status == 429 or status >= 500:
        return Unreachable(f"The API server answered {status}: {message}")
    return Denied(status, message)
