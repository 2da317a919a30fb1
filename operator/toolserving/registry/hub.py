"""A model's revision, resolved to a commit on the model hub."""

import os
import re
from urllib.parse import quote

import aiohttp
from yarl import URL

from toolserving.registry.errors import Refused, Unavailable
from toolserving.registry.http import address, ask

PUBLIC_HUB = "https://huggingface.co"
COMMIT = re.compile(r"[0-9a-f]{40}")
MODEL = re.compile(r"\w[-\w.]*(/\w[-\w.]*)?", re.ASCII)


async def commit(
    session: aiohttp.ClientSession, model: str, revision: str, token: str | None, endpoint: str | None
) -> str:
    if COMMIT.fullmatch(revision.lower()):
        return revision.lower()
    if not MODEL.fullmatch(model):
        raise Refused(f"{model!r} is neither a hub name, such as Qwen/Qwen3-8B, nor an absolute path.")
    # A Secret made from a file usually ends in a newline.
    token = (token or "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise Refused("The hub token has spaces or other characters that no token has. Check model.tokenSecretRef.")
    hub = _endpoint(endpoint)
    url = hub.joinpath("api/models", model, "revision", quote(revision, safe=""), encoded=True)

    reply = await ask(session, url, {"Authorization": f"Bearer {token}"} if token else {})
    if reply.headers.get("X-Error-Code") == "RevisionNotFound":
        raise Refused(f"{model} has no revision {revision} on {address(hub)}. Check model.revision.")
    if reply.status != 200:
        # The hub does not tell a stranger whether a private model exists.
        fix = "that the token may read it" if token else "set model.tokenSecretRef if it is private or gated"
        raise Refused(
            f"{address(hub)} does not give us {model} at {revision} (HTTP {reply.status}). Check the name, and {fix}."
        )
    sha = reply.json().get("sha")
    if not isinstance(sha, str) or not COMMIT.fullmatch(sha):
        raise Unavailable(f"{address(hub)} named no commit for {model} at {revision}.")
    return sha


def _endpoint(given: str | None) -> URL:
    try:
        url = URL((given or os.environ.get("HF_ENDPOINT") or PUBLIC_HUB).strip())
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise Refused("HF_ENDPOINT must be a URL, such as https://hub.example.com.")
    return url
