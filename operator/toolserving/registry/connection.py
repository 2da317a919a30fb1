"""Requests to one repository with one login: the scheme, token challenges and rate limits."""

import re
import time
from dataclasses import dataclass, field

import aiohttp
from yarl import URL

from toolserving.registry.credentials import Credentials
from toolserving.registry.errors import NoAccess, Refused, Unavailable
from toolserving.registry.http import NoConnection, Reply, address, ask
from toolserving.registry.names import DOCKER_HUB, DOCKER_HUB_API, is_loopback

MEDIA_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/json",
)


@dataclass
class Connection:
    session: aiohttp.ClientSession
    host: str
    path: str
    credentials: Credentials | None
    insecure: bool
    """Allows plain HTTP, and a certificate that cannot be verified."""

    _scheme: str | None = None
    _authorization: str | None = field(default=None, repr=False)
    _paused_until: float = 0
    _pause_reason: Unavailable | None = None

    def url(self, resource: str) -> URL:
        return URL(f"https://{DOCKER_HUB_API if self.host == DOCKER_HUB else self.host}/v2/{self.path}/{resource}")

    async def request(self, url: URL, method: str = "GET") -> Reply:
        """Anything but a refused login is for the caller to judge."""
        if self._pause_reason and time.monotonic() < self._paused_until:
            raise self._pause_reason.with_traceback(None)
        try:
            reply = await self._send(url, method)
            # A host that we were redirected to has no claim on this registry's login.
            if reply.status == 401 and reply.url.origin() == url.with_scheme(self._scheme or "https").origin():
                self._authorization = await self._answer(reply)
                reply = await self._send(url, method)
        except Unavailable as error:
            if error.retry_after:
                self._paused_until, self._pause_reason = time.monotonic() + error.retry_after.total_seconds(), error
            raise
        if reply.status in (401, 403):
            raise self._denied()
        return reply

    async def _send(self, url: URL, method: str) -> Reply:
        headers = {"Accept": ", ".join(MEDIA_TYPES)}
        if self._authorization:
            headers["Authorization"] = self._authorization

        async def over(scheme: str) -> Reply:
            reply = await ask(self.session, url.with_scheme(scheme), headers, method, verify=not self.insecure)
            self._scheme = scheme
            return reply

        try:
            return await over(self._scheme or "https")
        except NoConnection:
            # A registry that has spoken TLS is never asked without it.
            if self._scheme == "https" or not (self.insecure or is_loopback(url.host or "")):
                raise
        return await over("http")

    async def _answer(self, challenge: Reply) -> str:
        scheme, _, rest = challenge.headers.get("WWW-Authenticate", "").partition(" ")
        if scheme.lower() == "bearer":
            pairs = re.findall(r'(\w+)\s*=\s*(?:"([^"]*)"|([^\s,]+))', rest)
            return await self._token({key.lower(): quoted or bare for key, quoted, bare in pairs}, challenge.url)
        if scheme.lower() == "basic" and self.credentials:
            return self.credentials.header
        raise self._denied()

    async def _token(self, challenge: dict[str, str], registry: URL) -> str:
        try:
            realm = URL(challenge["realm"]).with_user(None)
        except (KeyError, ValueError):
            raise Unavailable(f"{self.host} asks for a token, and does not say where to get one.") from None
        if realm.scheme not in ("https", registry.scheme):
            raise Refused(f"{self.host} names a token service that does not use TLS.")
        query = {"scope": f"repository:{self.path}:pull"}
        if "service" in challenge:
            query["service"] = challenge["service"]
        login = self.credentials if self.credentials and may_see_login(self.credentials, realm, registry) else None
        headers = {"Authorization": login.header} if login else {}

        verify = not self.insecure or realm.host != registry.host
        reply = await ask(self.session, realm.update_query(query), headers, verify=verify)
        if reply.status != 200 and self.credentials and not login:
            raise Refused(
                f"{self.host} wants its login sent to {address(realm)}, which the pull Secret does not name. "
                "If you trust that host, add it to the Secret with the same login."
            )
        if reply.status != 200:
            raise self._denied()
        answer = reply.json()
        token = answer.get("token") or answer.get("access_token")
        if not isinstance(token, str):
            raise Unavailable(f"{address(realm)} gave no token for {self.host}.")
        return f"Bearer {token}"

    def _denied(self) -> Refused:
        fix = "Check the pull Secret" if self.credentials else "No pull Secret has a login for it"
        return NoAccess(f"{self.host} denies access to {self.path}, or has no such repository. {fix}.")


def may_see_login(credentials: Credentials, realm: URL, registry: URL) -> bool:
    """Whether a token service is the registry's own, as auth.docker.io and gitlab.com are."""
    if realm.host == registry.host or address(realm) in credentials.hosts:
        return True
    domain = (registry.host or "").partition(".")[2]
    is_domain = "." in domain and not domain[-1].isdigit()
    return is_domain and realm.host in (domain, f"auth.{domain}")
