"""A ToolServing that runs real vLLM in the sandbox."""

from sandbox.objects import Json
from sandbox.vllm import environment, suite
from toolserving.api import names

NAME = "granite"


def objects(image: str, namespace: str) -> list[Json]:
    """Its suite, and then the resource. Each answer's fingerprint is the revision that gave it."""

    def named(api_version: str, kind: str, name: str) -> Json:
        return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}}

    revision = {"fieldRef": {"fieldPath": f"metadata.labels['{names.REVISION}']"}}
    spec = {
        "model": {"name": environment.MODEL, "revision": environment.MODEL_REVISION},
        "engine": {
            "version": environment.VERSION,
            "image": image,
            "args": ["--fingerprint-mode=custom", "--fingerprint-value=$(REVISION)"],
            "env": [{"name": "REVISION", "valueFrom": revision}],
        },
        "toolCalling": {"parser": "hermes"},
        "gate": {"suites": [{"configMap": {"name": "cases"}}], "minCalls": 40},
    }
    return [
        named("v1", "ConfigMap", "cases") | {"data": {"cases.jsonl": suite.json_lines()}},
        named(names.API_VERSION, names.KIND, NAME) | {"spec": spec},
    ]
