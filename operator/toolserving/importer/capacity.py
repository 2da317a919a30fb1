"""Replicas, GPUs, and how one revision makes room for the next."""

import math

from toolserving.importer.devices import carry_devices
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.source import CannotImport

_DEFAULT_STEP = "25%"
_DEFAULT_DRAIN_SECONDS = 300


def carry_gpus(draft: Draft) -> None:
    """Expects the tensor-parallel size in `engine.gpus`."""
    used = math.prod(draft.get(f"engine.{field}", 1) for field in ("gpus", "pipelineParallel", "dataParallel"))
    given, nodes = carry_devices(draft), draft.deployment.spec.nodes
    if nodes > 1:
        if used % nodes:
            raise CannotImport(f"vLLM is told to use {used} GPUs, which its {nodes} pods cannot share evenly.")
        used //= nodes
        draft.put("engine.nodes", nodes)
        draft.note(Kind.CHANGED, "Every pod of a group is made from the leader's template, and joined by the operator.")
    if not given and "cpu" in draft.engine.image:
        if used > 1:
            draft.note(Kind.LOST, "Parallelism on CPUs: the operator derives it from engine.gpus.")
        draft.spec["engine"] = {key: value for key, value in draft.spec["engine"].items() if "Parallel" not in key}
        used = 0
    elif not given:
        draft.note(
            Kind.TODO,
            f"The Deployment asks for no accelerator, and this asks for {used}. For CPUs, set engine.gpus: 0.",
        )
    elif given.count is None:
        draft.note(Kind.TODO, f"vLLM uses {used} accelerators in each pod. Check that {given.source} gives that many.")
    elif given.count != used and draft.get("engine.resourceClaimTemplate"):
        draft.note(Kind.TODO, f"{given.source} gives each pod {given.count}, and vLLM uses {used}. Make the two agree.")
    elif given.count > used:
        draft.note(
            Kind.CHANGED,
            f"Each pod takes {used} of {given.source}, not {given.count}: vLLM was told to use only {used}.",
        )
    elif given.count < used:
        draft.note(
            Kind.TODO,
            f"vLLM spans {used} GPUs, and a pod has {given.count}. "
            "For several nodes, set engine.gpus and engine.nodes.",
        )
    draft.put("engine.gpus", used)


def carry_rollout(draft: Draft) -> None:
    spec = draft.deployment.spec
    draft.put("replicas", spec.replicas)
    steps = {key: spec.strategy.rolling_update.get(key, _DEFAULT_STEP) for key in ("maxSurge", "maxUnavailable")}
    if spec.strategy.type == "Recreate":
        steps = {"maxSurge": "0", "maxUnavailable": "1"}
    if set(steps.values()) != {_DEFAULT_STEP}:
        surge = math.ceil(_replicas_in(steps["maxSurge"], spec.replicas))
        unavailable = math.floor(_replicas_in(steps["maxUnavailable"], spec.replicas))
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


def _replicas_in(step: str, replicas: int) -> float:
    if not step.removesuffix("%").isdecimal():
        raise CannotImport("maxSurge and maxUnavailable must be whole numbers or percentages.")
    return int(step[:-1]) * replicas / 100 if step.endswith("%") else int(step)
