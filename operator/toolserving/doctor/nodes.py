"""Is there a node for each pod, with the GPUs that the model needs?"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from toolserving.api.base import Json
from toolserving.doctor.amounts import Amounts, asked, quantity, shown, total
from toolserving.doctor.claims import Inventory
from toolserving.doctor.diagnosis import Diagnosis, fail, ok, unknown, warn
from toolserving.doctor.subject import Subject
from toolserving.engine.image import is_official
from toolserving.engine.versions import is_newer
from toolserving.workloads.meta import name_of

CUDA_13_DRIVER = 580
_ACCELERATOR = re.compile(r".+/(gpu|tpu|gaudi|neuron|xpu|mig-.*)|(gpu|tpu|gaudi|neuron)\.[^/]+")
"""The name of a resource, such as nvidia.com/gpu, or of a driver that publishes devices, such as gpu.nvidia.com."""
_PLUGIN = "Add GPU nodes, and their device plugin or driver. Ignore this if an autoscaler adds them on demand."
_NO_DEVICES = Inventory()


def accelerators(nodes: Sequence[Json], pods: Sequence[Json] | None, inventory: Inventory = _NO_DEVICES) -> Diagnosis:
    """Every kind in the cluster. `pods` is None for a user who may not list them."""
    offered, used = _offered(nodes, inventory), _used(pods or [], inventory.held())
    has: Counter[str] = Counter()
    free: Counter[str] = Counter()
    for node in filter(_is_open, nodes):
        product = _labels(node).get("nvidia.com/gpu.product")
        for resource, amount in offered[name_of(node)].items():
            if amount and _ACCELERATOR.fullmatch(resource):
                kind = f"{resource} ({product})" if product else resource
                has[kind] += int(amount)
                free[kind] += int(amount - used[name_of(node)][resource])
    if not has:
        return warn("No ready node has an accelerator.", _PLUGIN)
    if pods is None:
        return unknown(f"{', '.join(f'{has[kind]} {kind}' for kind in has)}. You may not list the pods that use them.")
    return ok(f"Free: {', '.join(f'{free[kind]} of {has[kind]} {kind}' for kind in has)}.")


def room(
    subject: Subject,
    nodes: Sequence[Json],
    pods: Sequence[Json] | None,
    inventory: Inventory = _NO_DEVICES,
    claimed: Amounts | None = None,
) -> Diagnosis:
    """What the resource's own pods hold counts as free. Rules between pods, such as anti-affinity, are not judged.

    `claimed` is what the pod's ResourceClaimTemplate asks of each driver.
    """
    spec, engine, offered = subject.spec, subject.spec.engine, _offered(nodes, inventory)
    if engine.resource_claim_template and not claimed:
        return unknown("Only the scheduler can tell which devices the ResourceClaimTemplate would get.")
    kind = next(iter(claimed)) if claimed else engine.accelerator if engine.gpus else "cpu"
    equipped = [node for node in nodes if offered[name_of(node)][kind]]
    if not equipped:
        return fail(f"No node has {kind}.", _instead([name for has in offered.values() for name in has if has[name]]))
    if not (allowed := [name_of(node) for node in eligible(subject, equipped)]):
        why = Counter(_objection(subject.engine, node) for node in equipped)
        causes = "; ".join(f"{count} {objection}" for objection, count in why.items())
        return fail(f"No node with {kind} takes the pod: {causes}.", "Change podTemplate, or the nodes.")

    own = [pod["metadata"].get("uid") for pod in pods or [] if subject.owns(pod)]
    needs = total([asked(subject.engine), claimed or {}])
    used = _used([pod for pod in pods or [] if not subject.owns(pod)], inventory.held(but_by=own))
    fits = [_fits(needs, offered[node], used[node]) for node in allowed]
    replicas = sum(min(fit.values(), default=spec.replicas + 1) for fit in fits) // engine.nodes
    if replicas < max(1, spec.replicas):
        scarce = min(needs, key=lambda resource: sum(fit.get(resource, 0) for fit in fits), default=kind)
        most = max(offered[node][scarce] - used[node][scarce] for node in allowed)
        return fail(
            f"There is room for {replicas} of {max(1, spec.replicas)} replicas. Each pod needs "
            f"{shown(scarce, needs[scarce])} {scarce}, and the most that a node has free is {shown(scarce, most)}.",
            "Free some, add nodes or ask for less. Ignore this if an autoscaler adds nodes on demand.",
        )
    if pods is None:
        return unknown(f"Empty, the nodes would hold {replicas} replicas. You may not list the pods that use them.")
    if replicas == spec.replicas and not spec.rollout.max_unavailable:
        return warn(
            "There is room for the replicas and not for a candidate, so the next change would wait.",
            "Add a node, or set rollout.maxUnavailable to 1 to borrow a replica's place.",
        )
    each = f"{engine.gpus * engine.nodes} {kind}" if engine.gpus else "no GPU"
    doubt = " Selectors of devices were not evaluated." if claimed else ""
    return ok(f"There is room for {replicas} replicas with {each}; {spec.replicas} asked for.{doubt}")


def hardware(subject: Subject, nodes: Sequence[Json], size: int | None) -> Diagnosis:
    """By the labels of NVIDIA's GPU Feature Discovery. `size` is that of the weights."""
    engine, labelled = subject.spec.engine, [_labels(node) for node in eligible(subject, nodes)]

    def numbers(*keys: str) -> list[int]:
        values = (labels.get(f"nvidia.com/{key}", "") for labels in labelled for key in keys)
        return [int(value) for value in values if value.isdecimal()]

    drivers, mebibytes = numbers("cuda.driver-version.major", "cuda.driver.major"), numbers("gpu.memory")
    official = is_official(engine.image) and not engine.tag
    before_028 = is_newer("0.28.0", engine.version)
    needs_580 = official and not before_028 and not subject.variable("VLLM_ENABLE_CUDA_COMPATIBILITY")
    if needs_580 and drivers and min(drivers) < CUDA_13_DRIVER:
        return (fail if max(drivers) < CUDA_13_DRIVER else warn)(
            f"A node has NVIDIA driver {min(drivers)}, and the image's CUDA 13 needs {CUDA_13_DRIVER}.",
            "Upgrade the driver, select other nodes, or set engine.tag to a build for CUDA 12.",
        )
    memory = min(mebibytes, default=0) * 2**20 * engine.gpus * engine.nodes
    if size and memory and size > memory:
        return warn(
            f"The weights are {shown('memory', size)}, and a replica may get {shown('memory', memory)} of GPU memory.",
            "Raise engine.gpus, or select larger GPUs, unless you quantize or offload at load time.",
        )
    if official and before_028 and subject.user and 10 in numbers("gpu.compute.major"):
        return warn(
            "On Blackwell, this image's FlashInfer writes into its own package for some models, which needs root.",
            "Use vLLM 0.28 or later.",
        )
    if not drivers:
        return unknown("No node that the pod may use has labels that tell its driver and its GPUs' memory.")
    gpus = f", and {shown('memory', memory)} of GPU memory for each replica" if memory else ""
    return ok(f"NVIDIA driver {min(drivers)}{gpus}.")


def eligible(subject: Subject, nodes: Sequence[Json]) -> list[Json]:
    engine = subject.spec.engine
    by_limit = engine.gpus and not engine.resource_claim_template
    equipped = (node for node in nodes if not by_limit or _allocatable(node)[engine.accelerator])
    return [node for node in equipped if not _objection(subject.engine, node)]


def _instead(offered: Sequence[str]) -> str:
    kinds = sorted(set(filter(_ACCELERATOR.fullmatch, offered)))
    if by_limit := [kind for kind in kinds if "/" in kind]:
        return f"Set engine.accelerator to {' or '.join(by_limit)}, with no engine.resourceClaimTemplate."
    return f"Set engine.resourceClaimTemplate to one for the devices of {' or '.join(kinds)}." if kinds else _PLUGIN


def _objection(pod: Json, node: Json) -> str | None:
    spec, labels = pod["spec"], _labels(node)
    if not _is_open(node):
        return "not ready, or cordoned"
    if not spec.get("nodeSelector", {}).items() <= labels.items():
        return "outside its nodeSelector"
    required = spec.get("affinity", {}).get("nodeAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution")
    if required and not any(_meets(term, node) for term in required.get("nodeSelectorTerms", [])):
        return "outside its node affinity"
    for taint in node["spec"].get("taints", []):
        tolerated = any(_tolerates(toleration, taint) for toleration in spec.get("tolerations", []))
        if taint["effect"] != "PreferNoSchedule" and not tolerated:
            return f"with the taint {taint['key']}, which it does not tolerate"
    return None


def _meets(term: Json, node: Json) -> bool:
    fields = {"metadata.name": node["metadata"]["name"]}
    return all(_holds(rule, _labels(node)) for rule in term.get("matchExpressions", [])) and all(
        _holds(rule, fields) for rule in term.get("matchFields", [])
    )


def _holds(rule: Json, labels: dict[str, str]) -> bool:
    value, values = labels.get(rule["key"]), rule.get("values", [])
    if rule["operator"] in ("Gt", "Lt"):
        gap = int(value) - int(values[0]) if value and value.isdecimal() else 0
        return gap > 0 if rule["operator"] == "Gt" else gap < 0
    met = value in values if rule["operator"] in ("In", "NotIn") else value is not None
    return met == (rule["operator"] in ("In", "Exists"))


def _tolerates(toleration: Json, taint: Json) -> bool:
    same_value = toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", "")
    return same_value and all(toleration.get(field) in (None, "", taint[field]) for field in ("key", "effect"))


def _is_open(node: Json) -> bool:
    conditions = {(found["type"], found["status"]) for found in node["status"].get("conditions", [])}
    return ("Ready", "True") in conditions and not node["spec"].get("unschedulable")


def _labels(node: Json) -> dict[str, str]:
    return dict(node["metadata"].get("labels", {}))


def _allocatable(node: Json) -> Amounts:
    return total([{name: quantity(amount) for name, amount in node["status"].get("allocatable", {}).items()}])


def _offered(nodes: Sequence[Json], inventory: Inventory) -> dict[str, Amounts]:
    published = inventory.published()
    return {name_of(node): total([_allocatable(node), published[name_of(node)]]) for node in nodes}


def _used(pods: Sequence[Json], devices: defaultdict[str, Amounts]) -> defaultdict[str, Amounts]:
    used = devices.copy()
    for pod in pods:
        if node := pod["spec"].get("nodeName"):
            used[node] = total([used[node], asked(pod)])
    return used


def _fits(needs: Amounts, has: Amounts, used: Amounts) -> dict[str, int]:
    """For each resource, how many such pods a node has enough of it for."""
    return {name: max(0, (has[name] - used[name]) // amount) for name, amount in needs.items() if amount}
