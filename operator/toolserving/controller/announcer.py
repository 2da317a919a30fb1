"""Tells of what a plan decided: in the log, in Events, in metrics and by webhook. The status is the record."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime

from toolserving.api.base import Json
from toolserving.controller.cache import key_of
from toolserving.controller.client import ApiError, Client
from toolserving.controller.logs import about
from toolserving.controller.metrics import Metrics
from toolserving.controller.webhook import Webhook
from toolserving.rollout.actions import Plan
from toolserving.rollout.fleet import condition_of

log = logging.getLogger(__name__)

WARNINGS = ("Rejected", "Inconclusive", "Forced", "RolledBack", "VerificationFailed", "LiveFailure", "SickPod")


@dataclass
class Announcer:
    client: Client
    metrics: Metrics
    webhook: Webhook

    async def announce(self, resource: Json, decided: Plan) -> None:
        namespace, name = key_of(resource)
        for entry in decided.entries:
            self.metrics.record(namespace, name, entry)
            self.webhook.tell(namespace, name, entry)
        news = [(entry.event, entry.message, entry.event in WARNINGS) for entry in decided.entries]
        before, now = condition_of(resource, "Stalled"), condition_of({"status": decided.status}, "Stalled")
        was_told = (before.get("status"), before.get("reason")) == ("True", now.get("reason"))
        if not news and now["status"] == "True" and not was_told:
            news.append((now["reason"], now["message"], True))
        subject = about(namespace, name)
        for reason, message, is_warning in news:
            log.log(logging.WARNING if is_warning else logging.INFO, "%s", message, extra=subject)
            try:
                await self.client.create(_event(resource, reason, message, is_warning))
            except ApiError as error:
                log.warning("Could not post an Event: %s", error, extra=subject)


def _event(resource: Json, reason: str, message: str, is_warning: bool) -> Json:
    metadata, now = resource["metadata"], f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    subject = {field: metadata[field] for field in ("name", "namespace", "uid")}
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"generateName": f"{metadata['name']}-", "namespace": metadata["namespace"]},
        "involvedObject": subject | {"apiVersion": resource["apiVersion"], "kind": resource["kind"]},
        "type": "Warning" if is_warning else "Normal",
        "reason": reason,
        "message": message[:1024],
        "source": {"component": "toolserving"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
