"""The kinds that the operator reads, and where the API server keeps them."""

from dataclasses import dataclass

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.workloads import devices
from toolserving.workloads.meta import API_VERSIONS, label_of

_BULKY_ROLES = ("report", "config")
_PLURALS = {"NetworkPolicy": "networkpolicies"}
_API_VERSIONS = API_VERSIONS | {
    names.KIND: names.API_VERSION,
    "Lease": "coordination.k8s.io/v1",
    devices.TEMPLATE: devices.API_VERSION,
}


def api_version(kind: str) -> str:
    return _API_VERSIONS.get(kind, "v1")


def plural(kind: str) -> str:
    return _PLURALS.get(kind, f"{kind.lower()}s")


def path(kind: str, namespace: str | None, name: str | None = None) -> str:
    version = api_version(kind)
    parts = ["apis" if "/" in version else "api", version, *(["namespaces", namespace] if namespace else [])]
    return "/" + "/".join([*parts, plural(kind), *([name] if name else [])])


def is_bulky(body: Json) -> bool:
    """Whether only its metadata is read."""
    return label_of(body, names.ROLE) in _BULKY_ROLES and body["kind"] == "ConfigMap"


@dataclass(frozen=True)
class Source:
    """A set of objects that is listed as one."""

    kind: str
    selector: str = names.NAME
    optional: bool = False
    metadata_only: bool = False
    """Too large to hold, and no plan reads their content."""

    @property
    def is_for_kopf(self) -> bool:
        """kopf cannot watch metadata alone, nor take on a kind or drop one as it runs."""
        return not (self.optional or self.metadata_only)


RESOURCES = Source(names.KIND, selector="")
PODS = Source("Pod")
CHILDREN = (
    Source("ConfigMap", f"{names.NAME},{names.ROLE} notin ({','.join(_BULKY_ROLES)})"),
    Source("ConfigMap", f"{names.NAME},{names.ROLE} in ({','.join(_BULKY_ROLES)})", metadata_only=True),
    *map(Source, ("Deployment", "Service", "Job", "PodDisruptionBudget", "NetworkPolicy")),
    PODS,
    Source("LeaderWorkerSet", optional=True),
    Source("InferencePool", optional=True),
    Source("HTTPRoute", optional=True),
)
