"""Names, labels and ownership of children."""

import hashlib
import json

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.resource import ToolServing

API_VERSIONS = {
    "ConfigMap": "v1",
    "Deployment": "apps/v1",
    "HTTPRoute": "gateway.networking.k8s.io/v1",
    "InferencePool": "inference.networking.k8s.io/v1",
    "Job": "batch/v1",
    "LeaderWorkerSet": "leaderworkerset.x-k8s.io/v1",
    "NetworkPolicy": "networking.k8s.io/v1",
    "PodDisruptionBudget": "policy/v1",
    "Service": "v1",
}
MANAGED_BY = {"app.kubernetes.io/managed-by": "toolserving"}


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:10]


def shortened(name: str) -> str:
    """Short enough for the suffixes that Kubernetes adds, and distinct where long names differ only at the end."""
    return name if len(name) <= 30 else f"{name[:22].rstrip('-')}-{digest(name)[:7]}"


def child_name(resource: ToolServing, *parts: object) -> str:
    return "-".join(map(str, (shortened(resource.name), *parts)))


def selector(resource: ToolServing, role: names.Role, revision: str | None = None) -> dict[str, str]:
    return {names.NAME: resource.name, names.ROLE: role} | ({names.REVISION: revision} if revision else {})


def labels(resource: ToolServing, role: names.Role, revision: str | None = None) -> dict[str, str]:
    return MANAGED_BY | selector(resource, role, revision)


def labelled(body: Json, added: dict[str, str]) -> Json:
    """A copy of an object or a pod's template that has these labels too."""
    metadata = body.get("metadata", {})
    return body | {"metadata": metadata | {"labels": metadata.get("labels", {}) | added}}


def is_reserved(label: str) -> bool:
    return label.startswith(f"{names.GROUP}/") or label in MANAGED_BY


def child(resource: ToolServing, kind: str, name: str, role: names.Role, revision: str | None = None) -> Json:
    """A child with no body yet. It inherits none of the resource's labels and annotations."""
    metadata: Json = {"name": name, "labels": labels(resource, role, revision)}
    if resource.metadata.namespace:
        metadata["namespace"] = resource.metadata.namespace
    if resource.metadata.uid:
        metadata["ownerReferences"] = owners(resource)
    return {"apiVersion": API_VERSIONS[kind], "kind": kind, "metadata": metadata}


def owners(resource: ToolServing) -> list[Json]:
    owner = {"apiVersion": names.API_VERSION, "kind": names.KIND, "name": resource.name, "uid": resource.metadata.uid}
    return [owner | {"controller": True}]


def name_of(body: Json) -> str:
    return str(body["metadata"]["name"])


def label_of(body: Json, label: str) -> str:
    return str(body["metadata"].get("labels", {}).get(label, ""))


def is_owned_by(body: Json, uid: str | None) -> bool:
    return any(owner["uid"] == uid for owner in body["metadata"].get("ownerReferences", []))
