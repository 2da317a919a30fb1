"""Replicas, GPUs, and how one revision makes room for the next."""

import math
import re

from toolserving.importer.draft import Draft, Kind
from toolserving.importer.source import CannotImport

_ACCELERATOR = re.compile(r".*gpu.*/.+|.+/(.*gpu|mig-.+|tpu|gaudi|neuron.*|.*npu|Ascend.*)")
_DEFAULT_STEP = "25%"
_DEFAULT_DRAIN_SECONDS = 300


def carry_gpus(draft: Draft) -> None:
    """Expects the tensor-parallel size in `engine.gpus`."""
    used = math.prod(draft.get(f"engine.{field}", 1) for field in ("gpus", "pipelineParallel", "dataParallel"))
    resources = draft.engine.resources
    asked = {
        name: count for name, count in (resources.requests | resources.limits).items() if _ACCELERATOR.fullmatch(name)
    }
    resource, count = next(iter(asked.items()), ("nvidia.com/gpu", "0"))
    if not count.isdecimal():
        raise CannotImport(f"The limit of {resource} must be a whole number.")
    resources.requests.pop(resource, None)
    resources.limits.pop(resource, None)
    held = int(count)
    if not held and "cpu" in draft.engine.image:
        if used > 1:
            draft.note(Kind.LOST, "Parallelism on CPUs: the operator derives it from engine.gpus.")
        draft.spec["engine"] = {key: value for key, value in draft.spec["engine"].items() if "Parallel" not in key}
        used = 0
    elif not held:
        draft.note(
            Kind.TODO,
            f"The Deployment asks for no accelerator, and this asks for {used}. For CPUs, set engine.gpus: 0.",
        )
    elif held > used:
        draft.note(Kind.CHANGED, f"Each pod takes {used} of {resource}, not {held}: vLLM was told to use only {used}.")
    elif held < used:
        draft.note(
            Kind.TODO,
            f"vLLM spans {used} GPUs, and a pod has {held}. For several nodes, set engine.gpus and engine.nodes.",
        )
    draft.put("engine.gpus", used)
    if resource != "nvidia.com/gpu":
        draft.put("engine.accelerator", resource)


def carry_rollout(draft: Draft) -> None:
    spec = draft.deployment.spec
    draft.put("replicas", spec.replicas)
    steps = {key: spec.strategy.rolling_update.get(key, _DEFAULT_STEP) for key in ("maxSurge", "maxUnavailable")}
    if spec.strategy.type == "Recreate":
        steps = {"maxSurge": "0", "maxUnavailable": "1"}
    if set(steps.values()) != {_DEFAULT_STEP}:
        surge = math.ceil(_count(steps["maxSurge"], spec.replicas))
        unavailable = math.floor(_count(steps["maxUnavailable"], spec.replicas))
        draft.put("rollout.maxSurge", surge)
        draft.put("rollout.maxUnavailable", unavailable if surge else max(unavailable, 1))
        if not surge and spec.replicas == 1:
            draft.note(
                Kind.CHANGED, "With no spare GPUs (`maxSurge: 0`), a change is down for its gate as well as its start."
            )
    grace = draft.pod.termination_grace_period_seconds or 0
    if grace > _DEFAULT_DRAIN_SECONDS and not draft.get("rollout.drainTimeout"):
        draft.put("rollout.drainTimeout", f"{grace}s")
    draft.pod.termination_grace_period_seconds = None


def _count(step: str, replicas: int) -> float:
    if not step.removesuffix("%").isdecimal():
        raise CannotImport("maxSurge and maxUnavailable must be whole numbers or percentages.")
    return int(step[:-1]) * replicas / 100 if step.endswith("%") else int(step)
