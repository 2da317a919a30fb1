"""A registry login, chosen from pull Secrets as the kubelet chooses it."""

import base64
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from toolserving.registry.names import canonical_host, full_name


@dataclass(frozen=True)
class Credentials:
    username: str = field(repr=False)
    password: str = field(repr=False)
    hosts: frozenset[str]
    """The hosts that the Secrets give this login for."""

    @property
    def header(self) -> str:
        return "Basic " + base64.b64encode(f"{self.username}:{self.password}".encode(errors="replace")).decode()


@dataclass(frozen=True)
class _Entry:
    host: str
    path: str
    login: tuple[str, str] = field(repr=False)

    def covers(self, host: str, path: str) -> bool:
        # A wildcard stands for one label of the name, and never for the port.
        (pattern, _, port), (name, _, wanted_port) = self.host.partition(":"), host.partition(":")
        patterns, labels = pattern.split("."), name.split(".")
        same_host = port == wanted_port and len(labels) == len(patterns) and all(map(fnmatchcase, labels, patterns))
        return same_host and (not self.path or f"{path}/".startswith(f"{self.path}/"))


def docker_configs_in(secrets: Sequence[Mapping[str, bytes]]) -> list[bytes]:
    """`secrets` are the decoded values of each pull Secret."""
    return [values[key] for values in secrets for key in (".dockerconfigjson", ".dockercfg") if key in values]


def for_repository(repository: str, docker_configs: Sequence[bytes]) -> Credentials | None:
    """The most specific entry wins, then the earliest. Like the kubelet, it passes over what it cannot read."""
    host, _, path = full_name(repository).partition("/")
    entries = [entry for config in docker_configs for entry in _entries(config)]
    covering = [entry for entry in entries if entry.covers(host, path)]
    if not covering:
        return None
    login = max(covering, key=lambda entry: (len(entry.path), "*" not in entry.host)).login
    return Credentials(*login, frozenset({host, *(entry.host for entry in entries if entry.login == login)}))


def _entries(config: bytes) -> Iterator[_Entry]:
    try:
        document = json.loads(config)
        # A .dockercfg has no "auths" around its entries.
        auths = document.get("auths", document).items()
    except (ValueError, AttributeError, RecursionError):
        return
    for server, fields in auths:
        host, _, path = re.sub(r"^https?://", "", server.strip()).partition("/")
        if login := _login(fields):
            yield _Entry(canonical_host(host), re.sub(r"^v[12](/|$)", "", path).strip("/"), login)


def _login(fields: object) -> tuple[str, str] | None:
    match fields:
        case {"auth": str(encoded)} if encoded:
            try:
                username, colon, password = base64.b64decode(f"{encoded}==").decode().partition(":")
            except ValueError:
                return None
            # `echo user:password | base64` adds a newline.
            return (username, password.rstrip("\r\n")) if colon else None
        case {"username": str(username), "password": str(password)}:
            return username, password
    return None
