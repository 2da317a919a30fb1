"""A ToolServing that runs Granite on real vLLM in the sandbox."""

from sandbox.objects import Json
from sandbox.vllm import environment
from toolserving.api import names
from toolserving.bench.cases.suite import read_cases
from toolserving.bench.sources.config_map import config_map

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
    metadata = {"name": NAME, "namespace": namespace}
    return {"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": metadata, "spec": spec}


def objects(image: str, namespace: str) -> list[Json]:
    """A sample of the built-in suite, and then the resource, gated on that sample alone."""
    cases = [case for case in read_cases("builtin:default@1") if str(case.id).partition("/")[0] in SAMPLE]
    sampled = resource(image, namespace)
    sampled["spec"]["gate"] |= {"suites": [{"configMap": {"name": "sample"}}], "minCalls": 25}
    return [config_map(cases, "sample", namespace), sampled]
