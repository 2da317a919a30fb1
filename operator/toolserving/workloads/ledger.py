"""The ConfigMap that holds what the status remembers, so that the status can be lost."""

import json

from toolserving.api.base import Json
from toolserving.api.resource import ToolServing
from toolserving.api.status import Status
from toolserving.workloads.meta import child, child_name, digest

LEDGER_KEY = "ledger.json"


def ledger_name(resource: ToolServing) -> str:
    """A restore skips a name that is taken, so a resource that came back first must not take its old ledger's."""
    return child_name(resource, "ledger", digest(resource.metadata.uid)[:5])


def ledger(resource: ToolServing, remembered: Status) -> Json:
    stored = json.dumps({"format": 1, "status": remembered.as_json()}, separators=(",", ":"), sort_keys=True)
    return child(resource, "ConfigMap", ledger_name(resource), "ledger") | {"data": {LEDGER_KEY: stored}}


def from_ledger(config_map: Json) -> Status | None:
    """None if it is damaged."""
    try:
        return Status.model_validate(json.loads(config_map["data"][LEDGER_KEY])["status"])
    except (LookupError, TypeError, ValueError):
        return None
