"""Immutable copies of the ConfigMaps that a pod reads, so that it always gets what was verified."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from toolserving.api.base import Json
from toolserving.api.resource import ToolServing
from toolserving.workloads.meta import child, child_name, digest

# The cluster rotates this one itself.
CLUSTER_CA = "kube-root-ca.crt"


class MissingConfig(Exception):
    pass


@dataclass(frozen=True)
class Reference:
    source: Json
    """The part of the pod that names the ConfigMap."""
    keys: list[str] | None
    """The keys that the pod reads, or None for all."""


def references(node: Any) -> Iterator[Reference]:
    """Every use of a ConfigMap under a pod or a workload: volumes, projections, `env` and `envFrom`."""
    if isinstance(node, list):
        for item in node:
            yield from references(item)
    elif isinstance(node, dict):
        for key, value in node.items():
            if isinstance(value, str | int):
                continue
            if key not in ("configMap", "configMapRef", "configMapKeyRef") or not isinstance(value, dict):
                yield from references(value)
            elif isinstance(value.get("name"), str) and value["name"] != CLUSTER_CA:
                items = [value] if "key" in value else value.get("items")
                named = isinstance(items, list) and all(isinstance(item, dict) for item in items)
                yield Reference(value, [str(item.get("key")) for item in items] if items and named else None)


def freeze(resource: ToolServing, pod: Json, look_up: Callable[[str], Json | None]) -> tuple[Json, dict[str, Json]]:
    """The pod, pointed at copies; and those copies by name. A copy's name is a hash of its content."""
    pod = copy.deepcopy(pod)
    copies = {}
    for reference in references(pod):
        content = _content(reference, look_up(reference.source["name"]))
        name = reference.source["name"] = child_name(resource, "config", digest(content))
        copies[name] = child(resource, "ConfigMap", name, "config") | {"immutable": True} | content
    return pod, copies


def content_of(config_map: Json, keys: list[str] | None = None) -> Json:
    sections = {
        section: {key: value for key, value in config_map.get(section, {}).items() if keys is None or key in keys}
        for section in ("data", "binaryData")
    }
    return {section: values for section, values in sections.items() if values}


def _content(reference: Reference, config_map: Json | None) -> Json:
    name, optional = reference.source["name"], reference.source.get("optional")
    if config_map is None and not optional:
        raise MissingConfig(f"ConfigMap {name} does not exist.")
    content = content_of(config_map or {}, reference.keys)
    for key in reference.keys or []:
        if not optional and not any(key in values for values in content.values()):
            raise MissingConfig(f"ConfigMap {name} has no key {key}.")
    return content
