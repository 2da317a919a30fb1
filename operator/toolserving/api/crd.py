"""The CRD and the editors' JSON Schema, both generated from the models."""

from collections.abc import Callable

from toolserving.api import names
from toolserving.api.base import Json, without_nulls
from toolserving.api.resource import ToolServing

COLUMNS = [
    {"name": "Phase", "type": "string", "jsonPath": ".status.phase"},
    {"name": "Version", "type": "string", "jsonPath": ".status.stable.version"},
    {"name": "Accuracy", "type": "string", "jsonPath": ".status.accuracy"},
    {"name": "Ready", "type": "integer", "jsonPath": ".status.readyReplicas"},
    {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
    {"name": "Live", "type": "string", "jsonPath": ".status.liveAccuracy"},
    {"name": "Model", "type": "string", "jsonPath": ".spec.model.name", "priority": 1},
    {"name": "Message", "type": "string", "jsonPath": '.status.conditions[?(@.type=="Ready")].message', "priority": 1},
]
# Deleting the CRD deletes every ToolServing and ends every model, so no tool may do it as a side effect.
KEEP = {
    "helm.sh/resource-policy": "keep",
    "kustomize.toolkit.fluxcd.io/prune": "disabled",
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
}


def crd() -> Json:
    schema = _kubernetes(_inlined())
    schema["properties"] |= {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object"},
    }
    schema["required"] = ["spec"]
    # A resource that the operator has not seen yet must never look finished to `kubectl wait`, Flux or Argo CD.
    schema["properties"]["status"] = _without_defaults(schema["properties"]["status"]) | {
        "default": {"observedGeneration": -1}
    }
    scale = {
        "specReplicasPath": ".spec.replicas",
        "statusReplicasPath": ".status.replicas",
        "labelSelectorPath": ".status.selector",
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names.PLURAL}.{names.GROUP}", "annotations": dict(KEEP)},
        "spec": {
            "group": names.GROUP,
            "names": {"kind": names.KIND, "plural": names.PLURAL, "singular": "toolserving", "shortNames": ["tsv"]},
            "scope": "Namespaced",
            "versions": [
                {
                    "name": names.VERSION,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}, "scale": scale},
                    "additionalPrinterColumns": COLUMNS,
                    "schema": {"openAPIV3Schema": schema},
                }
            ],
        },
    }


def json_schema() -> Json:
    schema = _inlined()
    schema["properties"] |= {"metadata": {"type": "object", "required": ["name"]}, "status": {"type": "object"}}
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": names.KIND} | schema


def _inlined() -> Json:
    """The models' schema with references and optional types written out, as a structural schema must be."""
    root = ToolServing.model_json_schema()
    definitions = root.pop("$defs")

    def inline(node: Json) -> Json:
        node = dict(node)
        if "anyOf" in node:
            (given,) = (option for option in node.pop("anyOf") if option != {"type": "null"})
            node = given | node
        if "$ref" in node:
            node = definitions[node.pop("$ref").rpartition("/")[2]] | node
            # The API server fills in each field's own default, but not before it tries the rules on this one.
            if isinstance(node.get("default"), dict) and "x-kubernetes-validations" not in node:
                node["default"] = {}
        if "description" in node:
            node["description"] = " ".join(node["description"].split())
        node = {key: without_nulls(value) if key == "default" else value for key, value in node.items()}
        return _map_children(
            {key: value for key, value in node.items() if key != "title" and value is not None}, inline
        )

    return inline(root)


def _kubernetes(node: Json) -> Json:
    node = dict(node)
    if isinstance(node.get("additionalProperties"), bool) and node.pop("additionalProperties"):
        node["x-kubernetes-preserve-unknown-fields"] = True
    if "exclusiveMinimum" in node:
        node |= {"minimum": node["exclusiveMinimum"], "exclusiveMinimum": True}
    if "properties" not in node and node.get("default") in ([], {}):
        del node["default"]
    return _map_children(node, _kubernetes)


def _without_defaults(node: Json) -> Json:
    return _map_children({key: value for key, value in node.items() if key != "default"}, _without_defaults)


def _map_children(node: Json, change: Callable[[Json], Json]) -> Json:
    nested = (key for key in ("items", "additionalProperties") if isinstance(node.get(key), dict))
    children = {key: change(node[key]) for key in nested}
    if "properties" in node:
        children["properties"] = {name: change(child) for name, child in node["properties"].items()}
    return node | children
