"""Tells a chat channel when traffic moves, or is refused. Nothing here can hold up a rollout."""

import asyncio
import logging
import re

import aiohttp

from toolserving.api.base import Json
from toolserving.api.status import Entry, Event
from toolserving.controller.logs import about

log = logging.getLogger(__name__)

HEADLINES: dict[Event, str] = {
    "Promoted": "promoted a revision",
    "Forced": "was forced past its gate",
    "Rejected": "rejected a revision",
    "RolledBack": "was rolled back",
    "VerificationFailed": "failed a verification",
    "LiveFailure": "fails on real traffic",
    "LiveRecovery": "does well on real traffic again",
    "SickPod": "replaces a sick pod",
}
BACKLOG = 100
PAUSES = (1.0, 5.0, 25.0)
LONGEST_PAUSE = 60.0
TIMEOUT = aiohttp.ClientTimeout(total=10)
LONGEST_MESSAGE = 2000


class Webhook:
    """The URL is a secret. aiohttp's errors quote it, so only their types are logged."""

    def __init__(self, url: str | None, session: aiohttp.ClientSession) -> None:
        # A Secret made from a file often ends in a newline.
        self._url = (url or "").strip()
        self._session = session
        self._backlog: asyncio.Queue[tuple[str, str, Entry]] = asyncio.Queue(BACKLOG)
        if self._url and not re.match(r"https?://\S+$", self._url, re.IGNORECASE):
            log.error("The webhook is off: its URL must begin with https:// or http://, and hold no spaces.")
            self._url = ""

    def tell(self, namespace: str, name: str, entry: Entry) -> None:
        if not self._url or entry.event not in HEADLINES:
            return
        if self._backlog.full():
            _log_loss(*self._backlog.get_nowait(), f"{BACKLOG} newer messages are waiting")
        self._backlog.put_nowait((namespace, name, entry))

    async def run(self) -> None:
        """Deliver messages in order, until cancelled."""
        while True:
            news = await self._backlog.get()
            if problem := await self._deliver(_payload(*news)):
                _log_loss(*news, problem)

    async def _deliver(self, payload: Json) -> str | None:
        """What went wrong in the end, if anything."""
        for pause in (*PAUSES, None):
            asked = 0.0
            try:
                async with self._session.post(self._url, json=payload, timeout=TIMEOUT, allow_redirects=False) as reply:
                    if reply.status < 300:
                        return None
                    problem = f"it answered {reply.status}"
                    if reply.status < 500 and reply.status not in (408, 429):
                        break
                    if (retry_after := reply.headers.get("Retry-After", "")).isdecimal():
                        asked = min(float(retry_after), LONGEST_PAUSE)
            except Exception as error:  # Whatever it is, it must not end the operator or put the URL in a traceback.
                problem = f"the request failed with {type(error).__name__}"
            if pause is not None:
                await asyncio.sleep(max(pause, asked))
        return problem


def _payload(namespace: str, name: str, entry: Entry) -> Json:
    message = entry.message if len(entry.message) <= LONGEST_MESSAGE else entry.message[:LONGEST_MESSAGE] + "…"
    return {
        "text": _inert(f"ToolServing {namespace}/{name} {HEADLINES[entry.event]}.\n{message}"),
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "toolserving": {"namespace": namespace, "name": name, **entry.as_json()},
    }


def _inert(text: str) -> str:
    """A message may quote a model, which must not call a whole channel or disguise a link."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # Slack needs angle brackets for both. Its look-alikes take a bare @channel, and Markdown's links.
    return re.sub(r"(?<!\w)@|\](?=\()", "\\g<0>\N{ZERO WIDTH SPACE}", text)


def _log_loss(namespace: str, name: str, entry: Entry, why: str) -> None:
    log.warning("The webhook was not told of %s: %s.", entry.event, why, extra=about(namespace, name))
