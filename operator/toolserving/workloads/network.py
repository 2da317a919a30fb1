"""What sends traffic to engine pods, and what protects them."""

from collections.abc import Mapping

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.resource import ToolServing
from toolserving.workloads.meta import child, child_name, name_of, selector
from toolserving.workloads.pod import PORT

NO_REVISION = "none"
"""No pod has this revision, so a selector that names it is empty."""
OPERATOR_LABELS = {"app.kubernetes.io/name": "toolserving", "app.kubernetes.io/component": "operator"}


def service(resource: ToolServing, revision: str | None) -> Json:
    """The Service that clients use. With no revision it selects every engine pod."""
    asked = resource.spec.service
    body = child(resource, "Service", resource.service_name, "traffic")
    if asked.annotations:
        body["metadata"]["annotations"] = dict(asked.annotations)
    spec = {"type": asked.type, "selector": selector(resource, "engine", revision), "ports": [_port(asked.port)]}
    return body | {"spec": spec}


def inference_pool(resource: ToolServing, revision: str | None) -> Json:
    assert resource.spec.inference_pool
    picker = resource.spec.inference_pool.endpoint_picker
    spec = {
        "selector": {"matchLabels": selector(resource, "engine", revision)},
        "targetPorts": [{"number": PORT}],
        "endpointPickerRef": {"name": picker.name, "port": {"number": picker.port}, "failureMode": picker.failure_mode},
    }
    return child(resource, "InferencePool", resource.name, "traffic") | {"spec": spec}


def http_route(resource: ToolServing, weights: Mapping[str, int]) -> Json:
    """To the Service, or with weights to each revision's own. vLLM's other paths are not for clients."""
    asked = resource.spec.route
    assert asked
    backends: list[Json] = [
        {"name": name_of(preview(resource, revision)), "port": PORT, "weight": weight}
        for revision, weight in weights.items()
    ]
    backends = backends or [{"name": resource.service_name, "port": resource.spec.service.port, "weight": 1}]
    rule = {
        "matches": [{"path": {"type": "PathPrefix", "value": "/v1"}}],
        "backendRefs": [{"group": "", "kind": "Service"} | backend for backend in backends],
    }
    # With the API server's defaults spelled out, the live route can be compared whole.
    gateway = {"group": "gateway.networking.k8s.io", "kind": "Gateway"}
    spec = asked.as_asked() | {"parentRefs": [gateway | one.as_json() for one in asked.parent_refs], "rules": [rule]}
    return child(resource, "HTTPRoute", resource.name, "route") | {"spec": spec}


def preview(resource: ToolServing, revision: str) -> Json:
    """Reaches one revision, for the gate, for copies, for a canary's route and for whoever approves it."""
    body = child(resource, "Service", child_name(resource, revision, "preview"), "preview", revision)
    spec = {"type": "ClusterIP", "selector": selector(resource, "engine", revision), "ports": [_port(PORT)]}
    return body | {"spec": spec}


def url_of(resource: ToolServing, body: Json) -> str:
    namespace = resource.metadata.namespace
    host = body["metadata"]["name"] + (f".{namespace}.svc" if namespace else "")
    return f"http://{host}:{body['spec']['ports'][0]['port']}/v1"


def pod_url(pod: Json) -> str:
    address = pod["status"]["podIP"]
    return f"http://{f'[{address}]' if ':' in address else address}:{PORT}/v1"


def network_policy(resource: ToolServing, verified: list[str], operator_namespace: str | None = None) -> Json:
    """Names the revisions that are exempt, so that a candidate is covered from its first moment."""
    own_pods = {"podSelector": _pods(resource, ["engine", "worker", "gate"])}
    ingress: list[Json] = [{"from": [own_pods]}]
    if operator_namespace:
        # It reads the live judge's counters.
        home = {"matchLabels": {"kubernetes.io/metadata.name": operator_namespace}}
        operator = {"namespaceSelector": home, "podSelector": {"matchLabels": OPERATOR_LABELS}}
        ingress.append({"from": [operator], "ports": [{"protocol": "TCP", "port": PORT}]})
    candidates = _pods(resource, ["engine", "worker"], "NotIn", verified)
    spec = {"podSelector": candidates, "policyTypes": ["Ingress"], "ingress": ingress}
    return child(resource, "NetworkPolicy", child_name(resource, "candidates"), "policy") | {"spec": spec}


def disruption_budget(resource: ToolServing, serving: list[str]) -> Json:
    # Evicting a worker restarts its whole group.
    roles = ["engine", "worker"] if resource.spec.engine.nodes > 1 else ["engine"]
    spec = {
        "selector": _pods(resource, roles, "In", serving),
        # A budget of 0 would block a node's drain for ever, and so would a pod that never gets ready.
        "maxUnavailable": max(1, resource.spec.rollout.max_unavailable),
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    }
    return child(resource, "PodDisruptionBudget", child_name(resource, "serving"), "policy") | {"spec": spec}


def _pods(resource: ToolServing, roles: list[str], operator: str = "", revisions: list[str] | None = None) -> Json:
    expressions = [{"key": names.ROLE, "operator": "In", "values": roles}]
    if operator:
        expressions.append({"key": names.REVISION, "operator": operator, "values": revisions or [NO_REVISION]})
    return {"matchLabels": {names.NAME: resource.name}, "matchExpressions": expressions}


def _port(number: int) -> Json:
    return {"name": "http", "port": number, "targetPort": PORT, "protocol": "TCP"}
