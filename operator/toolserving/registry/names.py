"""Image names, read as Docker reads them."""

import ipaddress
import re

DOCKER_HUB = "docker.io"
DOCKER_HUB_API = "registry-1.docker.io"


def full_name(repository: str) -> str:
    host, slash, path = repository.partition("/")
    if not slash or not re.search(r"[.:A-Z]|^localhost$", host):
        host, path = DOCKER_HUB, repository
    host = canonical_host(host)
    return f"{host}/library/{path}" if host == DOCKER_HUB and "/" not in path else f"{host}/{path}"


def host_of(repository: str) -> str:
    return full_name(repository).partition("/")[0]


def canonical_host(host: str) -> str:
    return DOCKER_HUB if host.lower() in ("index.docker.io", DOCKER_HUB_API) else host.lower()


def is_loopback(hostname: str) -> bool:
    try:
        return ipaddress.ip_address(hostname).is_loopback
    except ValueError:
        return hostname == "localhost"
