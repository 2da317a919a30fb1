"""The sender of a request, written `CALLER/PEER`. Each is one of a few numbers, hashed from an address.

The peer made the connection. The caller is the address that the peer gave in `X-Forwarded-For`, or else the peer
itself. Anyone can write that header, so the operator is told whose word it is. Older pods give the caller alone.
"""

import re
import zlib

from ..asgi import Scope

CALLERS = 64


def sender_of(scope: Scope) -> str:
    peer = (scope.get("client") or [""])[0].encode()
    forwarded = [value for name, value in scope["headers"] if name == b"x-forwarded-for"]
    caller = forwarded[-1].rpartition(b",")[2].strip() if forwarded else peer
    return f"{zlib.crc32(caller) % CALLERS}/{zlib.crc32(peer) % CALLERS}"


def is_sender(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,2}(/[0-9]{1,2})?", text)) and max(map(int, text.split("/"))) < CALLERS


def caller_of(sender: str) -> str:
    return sender.partition("/")[0]


def peer_of(sender: str) -> str:
    """Empty if the pod does not tell."""
    return sender.partition("/")[2]
