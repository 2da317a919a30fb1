"""What sends traffic to engine pods, and what protects them."""

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.resource import ToolServing
from toolserving.workloads.meta import child, child_name, selector
from toolserving.workloads.pod import PORT

NO_REVISION = "none"
"""No pod has this revision, so a selector that names it is empty."""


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


def preview(resource: ToolServing, revision: str) -> Json:
    """Reaches one revision, for the gate and for whoever approves it."""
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


def network_policy(resource: ToolServing, verified: list[str]) -> Json:
    """Names the revisions that are exempt, so that a candidate is covered from its first moment."""
    own_pods = {"podSelector": _pods(resource, ["engine", "worker", "gate"])}
    candidates = _pods(resource, ["engine", "worker"], "NotIn", verified)
    spec = {"podSelector": candidates, "policyTypes": ["Ingress"], "ingress": [{"from": [own_pods]}]}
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
