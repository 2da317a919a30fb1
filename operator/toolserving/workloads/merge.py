"""Kubernetes' strategic merge, for pod templates."""

from typing import Any

from toolserving.api.base import Json
from toolserving.api.resource import InvalidSpec

# The lists in a pod that merge item by item, and the key that identifies an item. Any other list is replaced.
MERGE_KEYS = {
    "containers": "name",
    "env": "name",
    "hostAliases": "ip",
    "imagePullSecrets": "name",
    "initContainers": "name",
    "ports": "containerPort",
    "resourceClaims": "name",
    "schedulingGates": "name",
    "topologySpreadConstraints": "topologyKey",
    "volumeDevices": "devicePath",
    "volumeMounts": "mountPath",
    "volumes": "name",
}


def merge(base: Json, patch: Json, path: str) -> Json:
    merged = {} if patch.get("$patch") == "replace" else dict(base)
    if isinstance(retained := patch.get("$retainKeys"), list):
        merged = {key: value for key, value in merged.items() if key in retained}
    for key, value in patch.items():
        where = f"{path}.{key}"
        if key in ("$patch", "$retainKeys"):
            continue
        if value is None or value == {"$patch": "delete"}:
            merged.pop(key, None)
        elif path.endswith(("labels", "annotations", "nodeSelector")):
            merged[key] = value
        elif key in MERGE_KEYS:
            merged[key] = _merge_list(merged.get(key, []), value, MERGE_KEYS[key], where)
        elif isinstance(value, dict):
            merged[key] = merge(merged[key] if isinstance(merged.get(key), dict) else {}, value, where)
        elif isinstance(merged.get(key), dict) or key == "affinity":
            raise InvalidSpec(f"{where}: should be a mapping")
        else:
            merged[key] = value
    return merged


def _merge_list(base: list[Json], patch: Any, key: str, path: str) -> list[Json]:
    if not isinstance(patch, list):
        raise InvalidSpec(f"{path}: should be a list")
    replace = {"$patch": "replace"}
    merged = {} if replace in patch else {item[key]: item for item in base}
    for index, item in enumerate(patch):
        if item == replace:
            continue
        if not isinstance(item, dict) or not isinstance(item.get(key), str | int):
            raise InvalidSpec(f"{path}[{index}]: needs a {key}")
        if item.get("$patch") == "delete":
            merged.pop(item[key], None)
        else:
            merged[item[key]] = merge(merged.get(item[key], {}), item, f"{path}[{index}]")
    return list(merged.values())
