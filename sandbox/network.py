"""Loopback addresses and ports, chosen so that several clusters can run on one machine."""

import errno
import random
import socket
import urllib.request
from dataclasses import dataclass
from ipaddress import IPv4Network

# Tests seed the shared generator, and would then all pick the same numbers.
_random = random.SystemRandom()
# A proxy that the environment names cannot reach these addresses.
open_directly = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


@dataclass(frozen=True)
class Network:
    """The slice 127.`number`.0.0/16: Services in its lower half, pods in its upper."""

    number: int

    @property
    def services(self) -> IPv4Network:
        return IPv4Network(f"127.{self.number}.0.0/17")

    @property
    def pods(self) -> IPv4Network:
        return IPv4Network(f"127.{self.number}.128.0/17")

    @property
    def nowhere(self) -> str:
        """An address that neither a Service nor a pod ever gets, so it refuses connections."""
        return str(self.pods.network_address)


def reserve_network() -> tuple[Network, socket.socket]:
    """A slice that no other sandbox has, until the socket closes."""
    for number in _random.sample(range(16, 255), 239):
        # An abstract socket's name is a lock that all users share, and that its holder's death frees.
        lock = socket.socket(socket.AF_UNIX)
        if _binds(lock, f"\0toolserving-sandbox-network-{number}"):
            return Network(number), lock
        lock.close()
    raise RuntimeError("Every slice of 127.0.0.0/8 is in use by another sandbox.")


def free_port() -> int:
    """A port below the ephemeral range, so that no client's socket takes it while its server restarts."""
    while True:
        port = _random.randrange(12000, 30000)
        with socket.socket() as probe:
            if _binds(probe, ("127.0.0.1", port)):
                return port


def _binds(sock: socket.socket, address: str | tuple[str, int]) -> bool:
    try:
        sock.bind(address)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        return False
    return True
