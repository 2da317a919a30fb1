"""The kinds that the operator reads, and where the API server keeps them."""

from dataclasses import dataclass

from toolserving.api import names
from toolserving.workloads.meta import API_VERSIONS

_PLURALS = {"NetworkPolicy": "networkpolicies"}
_API_VERSIONS = API_VERSIONS | {names.KIND: names.API_VERSION, "Lease": "coordination.k8s.io/v1"}


def api_version(kind: str) -> str:
    return _API_VERSIONS.get(kind, "v1")


def plural(kind: str) -> str:
    return _PLURALS.get(kind, f"{kind.lower()}s")


def path(kind: str, namespace: str | None, name: str | None = None) -> str:
    version = api_version(kind)
    parts = ["apis" if "/" in version else "api", version, *(["namespaces", namespace] if namespace else [])]
    return "/" + "/".join([*parts, plural(kind), *([name] if name else [])])


@dataclass(frozen=True)
class Source:
    """A set of objects that is listed as one."""

    kind: str
    selector: str = names.NAME
    optional: bool = False
    metadata_only: bool = False
    """Too large to watch or to hold, and written by nobody else."""


RESOURCES = Source(names.KIND, selector="")
REPORTS = Source("ConfigMap", f"{names.NAME},{names.ROLE}=report", metadata_only=True)
PODS = Source("Pod")
CHILDREN = (
    Source("ConfigMap", f"{names.NAME},{names.ROLE}!=report"),
    REPORTS,
    *map(Source, ("Deployment", "Service", "Job", "PodDisruptionBudget", "NetworkPolicy")),
    PODS,
    Source("LeaderWorkerSet", optional=True),
    Source("InferencePool", optional=True),
    Source("HTTPRoute", optional=True),
)
