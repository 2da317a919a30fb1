"""HTTP to servers that we do not control: bounded, and with errors that quote nothing from them."""

import errno
import json
import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

import aiohttp
from yarl import URL

from toolserving.registry.errors import Unavailable

TIMEOUT = aiohttp.ClientTimeout(total=20, sock_connect=5)
MAX_BYTES = 16 * 2**20
MAX_RETRY_AFTER = timedelta(hours=6)


class NoConnection(Unavailable):
    """Nothing that speaks this scheme answered."""


@dataclass(frozen=True)
class Reply:
    url: URL
    """Where the answer came from, after redirects."""
    status: int
    headers: Mapping[str, str]
    body: bytes
    next_page: URL | None

    def json(self) -> dict[str, Any]:
        try:
            document = json.loads(self.body)
        except (ValueError, RecursionError):
            document = None
        if not isinstance(document, dict):
            raise Unavailable(f"{address(self.url)} did not answer with a JSON object. Is a proxy in the way?")
        return document


def new_session(ca_file: Path | None = None) -> aiohttp.ClientSession:
    """`ca_file` is trusted as well as the system's authorities."""
    context = ssl.create_default_context()
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError as error:
            raise ValueError(f"Cannot read PEM certificates from {ca_file}: {error.strerror}") from None
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=context),
        timeout=TIMEOUT,
        trust_env=True,
        # One session serves every namespace, so a cookie would lend one's login to another.
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": "toolserving"},
    )


async def ask(
    session: aiohttp.ClientSession, url: URL, headers: Mapping[str, str], method: str = "GET", verify: bool = True
) -> Reply:
    """A success, or a refusal for the caller to explain. A redirect to another origin drops Authorization."""
    try:
        async with session.request(method, url, headers=headers, ssl=verify, max_redirects=5) as response:
            _raise_if_busy(response)
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise Unavailable(f"{address(url)} sent an answer of over {MAX_BYTES // 2**20} MiB.")
            link = response.links.get("next")
            next_page = URL(link["url"]) if link else None
            return Reply(response.url, response.status, response.headers, bytes(body), next_page)
    except (aiohttp.ClientError, OSError, ValueError) as error:
        # Not chained: aiohttp's own messages hold signed URLs, headers and a proxy's password.
        raise _explain(error, address(url)) from None


def address(url: URL) -> str:
    return url.host_port_subcomponent or "the server"


def _raise_if_busy(response: aiohttp.ClientResponse) -> None:
    if response.status in (200, 400, 401, 403, 404, 405):
        return
    wait = _retry_after(response.headers.get("Retry-After", ""))
    what = "is limiting our requests" if response.status == 429 else "is unavailable"
    until = f", and asks for a pause of {wait.total_seconds():.0f} s" if wait else ""
    raise Unavailable(f"{address(response.url)} {what} (HTTP {response.status}){until}.", wait)


def _retry_after(header: str) -> timedelta | None:
    try:
        seconds = int(header) if header.isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return timedelta(seconds=min(seconds, MAX_RETRY_AFTER.total_seconds())) if seconds > 0 else None


def _explain(error: Exception, host: str) -> Unavailable:
    match error:
        case aiohttp.ClientConnectorCertificateError():
            reason = getattr(error.certificate_error, "verify_message", "invalid").rstrip(".")
            return Unavailable(f"The certificate of {host} is not trusted: {reason}. Give the operator its CA.")
        case aiohttp.ClientHttpProxyError():
            return NoConnection(f"The proxy refused to connect to {host} (HTTP {error.status}).")
        case aiohttp.ClientProxyConnectionError():
            return Unavailable(f"Cannot connect to the proxy for {host}.")
        case aiohttp.ClientSSLError():
            return NoConnection(f"The TLS handshake with {host} failed. Does it speak only plain HTTP?")
        case aiohttp.ClientConnectorDNSError():
            return Unavailable(f"Cannot resolve {host}.")
        case aiohttp.ClientConnectorError():
            return NoConnection(f"Cannot connect to {host} ({errno.errorcode.get(error.errno or 0, 'closed')}).")
        case aiohttp.ConnectionTimeoutError():
            return NoConnection(f"Connecting to {host} timed out.")
        case TimeoutError():
            return Unavailable(f"{host} did not answer in time.")
        case _:
            return Unavailable(f"The exchange with {host} broke off ({type(error).__name__}).")
