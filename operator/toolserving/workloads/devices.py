"""Accelerators by Dynamic Resource Allocation: a pod's claim, and what its ResourceClaimTemplate asks for."""

from collections import Counter

from toolserving.api.base import Json
from toolserving.api.resource import InvalidSpec
from toolserving.api.spec import EngineSpec

API_VERSION = "resource.k8s.io/v1"
TEMPLATE = "ResourceClaimTemplate"
CLAIM = "accelerators"
"""The name by which the engine's pod knows its claim."""
NEEDS_API = f"engine.resourceClaimTemplate needs the API {API_VERSION}, which Kubernetes has from 1.34."


def claim(pod: Json, engine: Json, template: str) -> None:
    """Beside the claims of `podTemplate`, such as one for a network card or an NVLink domain."""
    ours, resources = {"name": CLAIM}, engine.setdefault("resources", {})
    used = resources.get("claims", []) if isinstance(resources, dict) else None
    if not isinstance(used, list):
        raise InvalidSpec("spec.podTemplate: the engine's resources should be a mapping, and resources.claims a list")
    declared = pod["spec"].get("resourceClaims", [])
    if any(one["name"] == CLAIM for one in declared):
        raise InvalidSpec(f"spec.podTemplate.spec.resourceClaims: engine.resourceClaimTemplate takes the name {CLAIM}")
    pod["spec"]["resourceClaims"] = [ours | {"resourceClaimTemplateName": template}, *declared]
    resources["claims"] = used if ours in used else [ours, *used]


def template_of(pod: Json) -> str | None:
    """The name of the template that gives the pod its accelerators."""
    claims = pod["spec"].get("resourceClaims", [])
    return next((one.get("resourceClaimTemplateName") for one in claims if one["name"] == CLAIM), None)


def awaits_claim(pod: Json) -> bool:
    """Until Kubernetes has made its claims, the scheduler does not look at a pod, and its status gives no reason."""
    made = {one["name"] for one in pod.get("status", {}).get("resourceClaimStatuses", [])}
    declared = pod["spec"].get("resourceClaims", [])
    return any("resourceClaimTemplateName" in one and one["name"] not in made for one in declared)


def requests_of(template: Json) -> list[Json]:
    requests: list[Json] = template["spec"]["spec"].get("devices", {}).get("requests", [])
    return requests


def options_of(template: Json) -> list[Json]:
    """Every way in which one of its requests may be met."""
    return [one for request in requests_of(template) for one in request.get("firstAvailable") or [request["exactly"]]]


def counts(template: Json) -> Counter[str] | None:
    """How many devices of each class a pod gets. None if that depends on the node."""
    options, found = options_of(template), Counter[str]()
    if len(options) > len(requests_of(template)) or any(one.get("allocationMode") == "All" for one in options):
        return None
    for one in options:
        found[one["deviceClassName"]] += one.get("count", 1)
    return found


def compete(one: Json, other: Json) -> bool:
    """Whether two templates ask for devices of one kind. Only the scheduler can tell what different selectors match."""
    first, second = (
        [(option["deviceClassName"], option.get("selectors")) for option in options_of(template)]
        for template in (one, other)
    )
    return any(kind in second for kind in first)


def miscount(engine: EngineSpec, template: Json) -> str | None:
    """A template may ask for other devices too, so it is enough that one class has the right number."""
    given = counts(template)
    if given is None or engine.gpus in given.values():
        return None
    listed = " and ".join(f"{count} {name}" for name, count in given.items()) or "no device"
    return f"engine.gpus is {engine.gpus}, but {TEMPLATE} {engine.resource_claim_template} gives each pod {listed}."
