"""A ToolServing that runs Granite on real vLLM in the sandbox."""

import json

from sandbox.objects import Json
from sandbox.vllm import environment
from toolserving.api import names
from toolserving.bench.suites import builtin

NAME = "granite"

#: What so small a model reaches with room to spare. docs/test-engines.md has its scores.
FLOORS = {"minSchemaAccuracy": 0.85, "maxIntegrityFaultRate": 0.15, "minCorrectness": 0.2, "minTraitRate": 0}
#: A model this small sometimes repeats itself without end, and a CPU takes a quarter of an hour over 8,192 tokens.
LONGEST_REPLY = '--override-generation-config={"max_new_tokens": 512}'
#: Two of the built-in suite's catalogues whose tool lists and answers are short.
SAMPLE = ("home", "support")


def resource(image: str, namespace: str) -> Json:
    """Gated on the whole built-in suite. Each answer's fingerprint is the revision that gave it."""
    revision = {"fieldRef": {"fieldPath": f"metadata.labels['{names.REVISION}']"}}
    spec = {
        "model": {"name": environment.MODEL, "revision": environment.MODEL_REVISION},
        "engine": {
            "version": environment.VERSION,
            "image": image,
            "args": [LONGEST_REPLY, "--fingerprint-mode=custom", "--fingerprint-value=$(REVISION)"],
            "env": [{"name": "REVISION", "valueFrom": revision}],
        },
        "toolCalling": {"parser": "hermes"},
        "gate": dict(FLOORS),
    }
    return _named(names.API_VERSION, names.KIND, NAME, namespace) | {"spec": spec}


def objects(image: str, namespace: str) -> list[Json]:
    """A sample of the built-in suite, and then the resource, gated on that sample alone."""
    cases = [case for case in builtin("default@1") if case["id"].partition("/")[0] in SAMPLE]
    lines = "".join(json.dumps(case) + "\n" for case in cases)
    sampled = resource(image, namespace)
    sampled["spec"]["gate"] |= {"suites": [{"configMap": {"name": "sample"}}], "minCalls": 25}
    return [_named("v1", "ConfigMap", "sample", namespace) | {"data": {"cases.jsonl": lines}}, sampled]


def _named(api_version: str, kind: str, name: str, namespace: str) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}}
