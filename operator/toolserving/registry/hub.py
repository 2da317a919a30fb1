"""A model's revision, resolved to a commit on the model hub, and the size of its weights."""

import os
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import quote

import aiohttp
from yarl import URL

from toolserving.registry.errors import Refused, Unavailable
from toolserving.registry.http import address, ask

PUBLIC_HUB = "https://huggingface.co"
COMMIT = re.compile(r"[0-9a-f]{40}")
MODEL = re.compile(r"\w[-\w.]*(/\w[-\w.]*)?", re.ASCII)
# The forms of weights, in the order in which vLLM looks for them.
FORMS = ("consolidated*.safetensors", "*.safetensors", "*.bin", "*.pt")


@dataclass(frozen=True)
class Weights:
    commit: str
    size: int | None
    """The bytes that vLLM will download, if the hub says."""


async def commit(
    session: aiohttp.ClientSession, model: str, revision: str, token: str | None, endpoint: str | None
) -> str:
    if COMMIT.fullmatch(revision.lower()):
        return revision.lower()
    return str((await _describe(session, model, revision, token, endpoint, {}))["sha"])


async def weights(
    session: aiohttp.ClientSession, model: str, revision: str, token: str | None, endpoint: str | None
) -> Weights:
    """Also refuses a gated model that this token may not download: the hub describes those to anyone."""
    about = await _describe(session, model, revision, token, endpoint, {"blobs": "true"})
    if about.get("gated"):
        url = _endpoint(endpoint).joinpath("api/models", model, "auth-check")
        if (await ask(session, url, _login(token))).status in (401, 403):
            whose = "the token's account" if token else "an account, and give its token as model.tokenSecretRef"
            raise Refused(f"{model} is gated. Accept its licence on the hub with {whose}.")
    sizes: dict[str, int] = {}
    for file in about["siblings"] if isinstance(about.get("siblings"), list) else []:
        match file:
            case {"rfilename": str(name), "size": int(size)} if "/" not in name:
                sizes[name] = size
    totals = (sum(size for name, size in sizes.items() if fnmatchcase(name, form)) for form in FORMS)
    return Weights(about["sha"], next(filter(None, totals), None))


async def _describe(
    session: aiohttp.ClientSession,
    model: str,
    revision: str,
    token: str | None,
    endpoint: str | None,
    query: dict[str, str],
) -> dict[str, Any]:
    if not MODEL.fullmatch(model):
        raise Refused(f"{model!r} is neither a hub name, such as Qwen/Qwen3-8B, nor an absolute path.")
    login, hub = _login(token), _endpoint(endpoint)
    url = hub.joinpath("api/models", model, "revision", quote(revision, safe=""), encoded=True)

    reply = await ask(session, url.with_query(query), login)
    if reply.headers.get("X-Error-Code") == "RevisionNotFound":
        raise Refused(f"{model} has no revision {revision} on {address(hub)}. Check its revision in the spec.")
    if reply.status != 200:
        # The hub does not tell a stranger whether a private model exists.
        fix = "that the token may read it" if login else "set model.tokenSecretRef if it is private or gated"
        raise Refused(
            f"{address(hub)} does not give us {model} at {revision} (HTTP {reply.status}). Check the name, and {fix}."
        )
    about = reply.json()
    if not isinstance(about.get("sha"), str) or not COMMIT.fullmatch(about["sha"]):
        raise Unavailable(f"{address(hub)} named no commit for {model} at {revision}.")
    return about


def _login(token: str | None) -> dict[str, str]:
    # A Secret made from a file usually ends in a newline.
    token = (token or "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise Refused("The hub token has spaces or other characters that no token has. Check model.tokenSecretRef.")
    return {"Authorization": f"Bearer {token}"} if token else {}


def _endpoint(given: str | None) -> URL:
    try:
        url = URL((given or os.environ.get("HF_ENDPOINT") or PUBLIC_HUB).strip())
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise Refused("HF_ENDPOINT must be a URL, such as https://hub.example.com.")
    return url
