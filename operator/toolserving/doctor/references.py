"""Does everything that the resource names exist?"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from toolserving.api.base import Json
from toolserving.doctor.diagnosis import Diagnosis, fail, ok
from toolserving.doctor.subject import Subject
from toolserving.workloads import configs

SECRET, CONFIG_MAP, CLAIM = "Secret", "ConfigMap", "PersistentVolumeClaim"


@dataclass(frozen=True)
class Need:
    kind: str
    name: str
    key: str | None = None


def secrets_of(subject: Subject) -> list[Need]:
    pods = list(subject.pods.values())
    pulls = [Need(SECRET, secret["name"]) for pod in pods for secret in pod["spec"].get("imagePullSecrets", [])]
    return [need for need in dict.fromkeys([*_named(pods), *pulls]) if need.kind == SECRET]


def others_of(subject: Subject) -> list[Need]:
    """ConfigMaps and claims, but for the cache, which has a check of its own."""
    spec = subject.spec
    cache = spec.model.cache and spec.model.cache.claim_name
    found = [need for need in _named(list(subject.pods.values())) if need.kind == CLAIM and need.name != cache]
    # The pods name only the operator's copies of the ConfigMaps.
    for reference in configs.references(spec.as_json()):
        if not reference.source.get("optional"):
            name = reference.source["name"]
            found += [Need(CONFIG_MAP, name), *(Need(CONFIG_MAP, name, key) for key in reference.keys or [])]
    if template := spec.tool_calling.chat_template:
        found.append(Need(CONFIG_MAP, template.name, template.key))
    return list(dict.fromkeys(found))


def needs_of(pod: Json) -> list[str]:
    """The kind and name of each object of the user's that a pod cannot start without, ConfigMaps aside."""
    spec = pod["spec"]
    found = [*_named(spec), *(Need(SECRET, secret["name"]) for secret in spec.get("imagePullSecrets", []))]
    fields = {"resourceClaimTemplateName": "ResourceClaimTemplate", "resourceClaimName": "ResourceClaim"}
    found += [Need(fields[key], one[key]) for one in spec.get("resourceClaims", []) for key in fields.keys() & one]
    found += [Need("ServiceAccount", spec["serviceAccountName"])] if spec.get("serviceAccountName") else []
    return list(dict.fromkeys(f"{need.kind} {need.name}" for need in found))


def present(found: Mapping[Need, Json | None], what: str) -> Diagnosis:
    problems = []
    for need, body in found.items():
        if body is None:
            problems.append(f"{need.kind} {need.name} does not exist.")
        elif need.key and not any(need.key in (body.get(part) or {}) for part in ("data", "binaryData", "stringData")):
            problems.append(f"{need.kind} {need.name} has no key {need.key}.")
    if problems:
        return fail(" ".join(dict.fromkeys(problems)), "Create what is missing in this namespace, or correct the name.")
    named = ", ".join(dict.fromkeys(f"{need.kind} {need.name}" for need in found))
    return ok(f"Found {named}." if found else f"It names no {what}.")


def _named(node: Any) -> Iterator[Need]:
    if isinstance(node, list):
        for item in node:
            yield from _named(item)
    elif isinstance(node, dict):
        for key, value in node.items():
            if key == "persistentVolumeClaim":
                yield Need(CLAIM, value["claimName"])
            elif key not in ("secret", "secretRef", "secretKeyRef") or not isinstance(value, dict):
                yield from _named(value)
            elif not value.get("optional"):
                yield Need(SECRET, value.get("secretName") or value["name"], value.get("key"))
