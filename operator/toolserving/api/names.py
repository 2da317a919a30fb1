"""The names by which the resource, its children and its requests are known in a cluster."""

from typing import Final, Literal

GROUP: Final = "toolserving.dev"
VERSION: Final = "v1alpha1"
API_VERSION: Final = "toolserving.dev/v1alpha1"
KIND: Final = "ToolServing"
PLURAL: Final = "toolservings"

# Labels on children. `app.kubernetes.io/instance` is never set: Argo CD would claim the child, and prune it.
NAME: Final = f"{GROUP}/name"
ROLE: Final = f"{GROUP}/role"
REVISION: Final = f"{GROUP}/revision"

ADOPT: Final = f"{GROUP}/adopt"
"""On a Service of the user's: the name of the ToolServing that may take it over."""

Role = Literal[
    "engine", "worker", "traffic", "preview", "policy", "revision", "config", "report", "ledger", "gate", "fetch",
    "live", "route",
]  # fmt: skip
KEPT_UP: Final = ("ledger", "live")
"""The roles of the ConfigMaps that are rewritten as things go on. Serving does not depend on those writes."""
Verb = Literal["retry", "abort", "rollback", "promote", "force-promote", "refresh", "verify"]

AWAITING_HAND_OVER = "AwaitingHandOver"
REPORT_KEY: Final = "report.json.gz"
LOG_KEY: Final = "engine.log"
NEWEST_SUITE: Final = "default@2"


def request_annotation(verb: Verb) -> str:
    return f"{GROUP}/{verb}"
