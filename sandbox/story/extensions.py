"""The CRDs of the optional kinds. They are stand-ins with no schema, unless STORIES_CRDS holds the real ones."""

import os
from pathlib import Path

import yaml

from sandbox.story.stage import Stage
from toolserving.controller import kinds


def install(stage: Stage, kind: str) -> None:
    group, version = kinds.api_version(kind).split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    crd = yaml.safe_dump(
        {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {
                "name": f"{kinds.plural(kind)}.{group}",
                "annotations": {"api-approved.kubernetes.io": "unapproved"},
            },
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": kinds.plural(kind)},
                "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
            },
        }
    )
    if folder := os.environ.get("STORIES_CRDS"):
        crd = (Path(folder) / f"{group}_{kinds.plural(kind)}.yaml").read_text()
    stage.kubectl("apply", "--server-side", "--filename=-", input=crd)
