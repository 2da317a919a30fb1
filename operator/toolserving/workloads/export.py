"""A revision as plain objects, which need no operator and which it would leave alone.

What exists already keeps its name, so that applying the objects takes it over: the Service keeps its address, and
running pods keep the ConfigMaps that they have mounted. Only the workload is new, for its selector cannot be changed.
"""

from collections.abc import Sequence
from typing import Any

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.workloads.meta import API_VERSIONS, is_reserved, name_of, shortened
from toolserving.workloads.workload import Blueprint

LABEL = "model-server"
"""Stands for the operator's labels. A common one, such as `app`, may be on candidates too, by `podTemplate`."""
_LEADERS = {"leaderworkerset.sigs.k8s.io/worker-index": "0"}
_STRATEGIES = {
    "Deployment": ("strategy", "rollingUpdate"),
    "LeaderWorkerSet": ("rolloutStrategy", "rollingUpdateConfiguration"),
}
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# The cluster chooses these, and keeps them when a Service is replaced.
_ALLOCATED = ("clusterIP", "clusterIPs", "ipFamilies", "healthCheckNodePort", "nodePort")


def exported(name: str, namespace: str, asked: Json, blueprint: Blueprint, children: Sequence[Json]) -> list[Json]:
    """`asked` is the spec. `children` are live: the pods' ConfigMaps, and what routes to the pods or protects them."""
    ours = {LABEL: name}
    serving = ours | (_LEADERS if blueprint.kind == "LeaderWorkerSet" else {})

    def plain(kind: str, metadata: Json, body: Json) -> Json:
        annotations = _unreserved(metadata.get("annotations", {}))
        kept = {"name": metadata["name"], "namespace": namespace}
        kept["labels"] = _unreserved(metadata.get("labels", {})) | ours
        kept |= {"annotations": annotations} if annotations else {}
        return {"apiVersion": API_VERSIONS[kind], "kind": kind, "metadata": kept} | body

    def body_of(live: Json) -> Json:
        spec = live.get("spec", {})
        match live["kind"]:
            case "ConfigMap":
                return {key: live[key] for key in ("immutable", "data", "binaryData") if key in live}
            case "Service":
                ports = list(map(_unallocated, spec["ports"]))
                return {"spec": _unallocated(spec) | {"selector": serving, "ports": ports}}
            case "InferencePool":
                return {"spec": spec | {"selector": {"matchLabels": serving}}}
            case "HTTPRoute":
                # During a canary it leads to each revision's own Service.
                service = next(one for one in children if one["kind"] == "Service")
                backend = {"name": name_of(service), "port": service["spec"]["ports"][0]["port"]}
                return {"spec": spec | {"rules": [rule | {"backendRefs": [backend]} for rule in spec["rules"]]}}
            case _:
                return {"spec": spec | {"selector": {"matchLabels": ours}}}

    pods = {"replicas": asked.get("replicas", 1)} | _relabelled(blueprint.spec, name)
    # The workload now makes the rollouts, and must know if there are no spare GPUs.
    limits = {key: value for key, value in asked.get("rollout", {}).items() if key in ("maxSurge", "maxUnavailable")}
    strategy, settings = _STRATEGIES[blueprint.kind]
    pods[strategy][settings] |= limits
    workload = plain(blueprint.kind, {"name": f"{shortened(name)}-engine"}, {"spec": pods})
    others = [plain(live["kind"], live["metadata"], body_of(live)) for live in children]
    return sorted([workload, *others], key=lambda body: body["kind"] != "ConfigMap")


def _relabelled(node: Any, name: str) -> Any:
    """The pods' labels, and each selector of them: the workload's, and those of affinities and spread constraints."""
    if isinstance(node, list):
        return [_relabelled(item, name) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _relabelled(value, name) for key, value in node.items()}
    if node.get(names.NAME) == name:
        return _unreserved(node) | {LABEL: name}
    if node.get("key") == names.NAME and node.get("values") == [name]:
        return node | {"key": LABEL}
    terms = node.get("matchExpressions", [])
    if LABEL in node.get("matchLabels", {}) or any(term["key"] == LABEL for term in terms):
        kept = {
            "matchLabels": _unreserved(node.get("matchLabels", {})),
            "matchExpressions": [term for term in terms if not is_reserved(term["key"])],
        }
        return {key: value for key, value in kept.items() if value}
    return node


def _unreserved(marks: Json) -> Json:
    return {key: value for key, value in marks.items() if not is_reserved(key) and key != _LAST_APPLIED}


def _unallocated(part: Json) -> Json:
    return {key: value for key, value in part.items() if key not in _ALLOCATED or value == "None"}
