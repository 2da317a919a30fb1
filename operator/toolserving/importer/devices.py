"""The accelerators that a pod has: by a limit, or by a claim of Dynamic Resource Allocation."""

import re
from dataclasses import dataclass

from toolserving.importer.draft import Draft, Kind
from toolserving.importer.source import CannotImport, ClaimTemplate, PodClaim
from toolserving.workloads.devices import CLAIM

_ACCELERATOR = re.compile(r".*gpu.*/.+|.+/(.*gpu|mig-.+|tpu|gaudi|neuron.*|.*npu|Ascend.*)")
_NETWORK = re.compile(r"rdma|roce|sriov|imex|compute-domain|network|dranet|mlnx|infiniband|\b(efa|nic|net|ib)\b")


@dataclass(frozen=True)
class Accelerators:
    source: str
    """What gives the accelerators, for a note."""
    count: int | None
    """None if the input does not tell."""


def carry_devices(draft: Draft) -> Accelerators | None:
    for claim in draft.pod.resource_claims:
        if claim.name == CLAIM:
            _rename(draft, claim, f"imported-{CLAIM}")
    return _limit(draft) or _claim(draft)


def _limit(draft: Draft) -> Accelerators | None:
    """Each maker names its own resource. Where none is known, one that is not a network's is taken for it."""
    resources = draft.engine.resources
    asked = resources.requests | resources.limits
    known = [name for name in asked if _ACCELERATOR.fullmatch(name)]
    others = [name for name in asked if "/" in name and not _NETWORK.search(name)]
    if not (found := known or others):
        return None
    resource = max(found, key=lambda name: asked[name] != "0")
    if not asked[resource].isdecimal():
        raise CannotImport(f"The limit of {resource} must be a whole number.")
    resources.requests.pop(resource, None)
    resources.limits.pop(resource, None)
    if resource != "nvidia.com/gpu":
        draft.put("engine.accelerator", resource)
    if not known:
        draft.note(Kind.CHANGED, f"{resource} is taken to be the accelerator. If it is not, set engine.accelerator.")
    return Accelerators(resource, int(asked[resource])) if int(asked[resource]) else None


def _claim(draft: Draft) -> Accelerators | None:
    """One claim goes to the engine's field. The others stay in `podTemplate`, so the pod gets all that it got."""
    templates = {found.metadata.name: found for found in map(ClaimTemplate.read, draft.beside("ResourceClaimTemplate"))}
    used = {use.name for use in draft.engine.resources.claims}
    counts = [(claim, _accelerators_in(claim, templates)) for claim in draft.pod.resource_claims if claim.name in used]
    counts = sorted(((claim, count) for claim, count in counts if count != 0), key=lambda pair: pair[1] is None)
    if not counts:
        return None
    claim, count = counts[0]
    template = claim.resource_claim_template_name or claim.resource_claim_name or claim.name
    if not claim.resource_claim_template_name:
        draft.note(
            Kind.TODO,
            f"All pods share ResourceClaim {template}, and a candidate needs accelerators of its own. "
            f"Create a ResourceClaimTemplate named {template} that asks for the same devices.",
        )
    draft.put("engine.resourceClaimTemplate", template)
    draft.pod.resource_claims.remove(claim)
    draft.engine.resources.claims = [use for use in draft.engine.resources.claims if use.name != claim.name]
    _rename(draft, claim, CLAIM)
    return Accelerators(f"ResourceClaimTemplate {template}", count)


def _accelerators_in(claim: PodClaim, templates: dict[str, ClaimTemplate]) -> int | None:
    """How many accelerators a claim gives. Without its template, only its names can tell that it is a network's."""
    template = templates.get(claim.resource_claim_template_name or "")
    if not template:
        return 0 if _NETWORK.search(f"{claim.name} {claim.resource_claim_template_name}") else None
    asked = [request.exactly or request for request in template.spec.spec.devices.requests]
    asked = [one for one in asked if not _NETWORK.search(one.device_class_name)]
    if any(not one.device_class_name or one.allocation_mode == "All" for one in asked):
        return None
    return sum(one.count for one in asked)


def _rename(draft: Draft, claim: PodClaim, name: str) -> None:
    for container in (*draft.pod.containers, *draft.pod.init_containers):
        for use in container.resources.claims:
            if use.name == claim.name:
                use.name = name
    claim.name = name
