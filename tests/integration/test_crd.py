"""The CRD on a real API server: it must agree with `parse`, which `toolserving render` and the operator rely on."""

import copy
import json

import jsonschema_rs
import kubernetes
import pytest
import yaml
from click.testing import CliRunner

from sandbox.cluster import Cluster, SandboxError
from sandbox.tools import ROOT
from toolserving.api import names
from toolserving.api.crd import crd, json_schema
from toolserving.api.resource import InvalidSpec, parse
from toolserving.cli import main

SPEC_SCHEMA = crd()["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
SMALLEST = {"model": {"name": "Qwen/Qwen3-8B"}, "engine": {"version": "0.31.0"}}
KEY = {"name": "a", "key": "b"}
LORA = {"name": "b", "model": "a/c"}
PATH = {"claimName": "a", "path": "b"}
# Between them, these hold every mapping and list of the spec, so that every field has a place to be varied in.
FULL = [
    yaml.safe_load("""
        model: {name: a/b, servedNames: [a], tokenSecretRef: {name: a, key: b}, cache: {claimName: a}}
        engine: {version: 0.31.0, args: [-x], env: [{name: A}]}
        toolCalling: {chatTemplate: {name: a, key: b}}
        gate:
          suites: [{builtin: default}]
          sampling: {}
          baseline: {url: "http://a/v1", apiKeySecretRef: {name: a, key: b}}
        rollout: {shadow: {}, canary: {steps: [10]}}
        route: {parentRefs: [{name: a}], hostnames: [a.example]}
        service: {}
        inferencePool: {endpointPicker: {name: a}}
        networkPolicy: {}
        verification: {}
        upgrade: {range: "<1", window: {schedule: "0 2 * * 6", duration: 4h}}
        apiKeySecretRef: {name: a, key: b}
    """),
    SMALLEST | {"model": {"name": "a/b", "adapters": [LORA]}},
    SMALLEST | {"gate": {"suites": [{"configMap": {"name": "a"}}], "baseline": {"configMap": KEY}}},
    SMALLEST | {"gate": {"suites": [{"volume": PATH}], "baseline": {"volume": PATH}}},
    SMALLEST | {"gate": {"suites": [{"url": "https://a/b", "sha256": "0" * 64}]}},
]
ABSENT = object()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("crd"), controllers=False) as cluster:
        cluster.kubectl("apply", "--filename", str(ROOT / "crds"))
        cluster.wait_for_crd()
        yield cluster


@pytest.fixture(scope="module")
def admit(cluster):
    """The resource as the API server would store it, or None if it refuses."""
    api = kubernetes.client.CustomObjectsApi(kubernetes.config.new_client_from_config(str(cluster.kubeconfig)))

    def admit(document):
        # kubectl sends 1.0 as 1.
        document = json.loads(json.dumps(document), parse_float=lambda text: json.loads(text.removesuffix(".0")))
        try:
            return api.create_namespaced_custom_object(
                names.GROUP, names.VERSION, "default", names.PLURAL, document, dry_run="All", field_validation="Strict"
            )
        except kubernetes.client.ApiException as error:
            assert error.status in (400, 422), error
            return None

    return admit


def resource(spec, name="kimi"):
    return {"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": {"name": name}, "spec": spec}


def parsed(document):
    try:
        return parse(document).spec
    except InvalidSpec:
        return None


def fields(schema, value, path=()):
    for key, child in schema.get("properties", {}).items():
        yield (*path, key), child
        if key in value:
            yield from fields(child, value[key], (*path, key))
    if "items" in schema:
        yield (*path, 0), schema["items"]
        yield from fields(schema["items"], value[0], (*path, 0))


def awkward_values(schema):
    yield from (ABSENT, None, *schema.get("enum", []))
    match schema["type"]:
        case "string":
            yield from ("", "a", "a\n", "1h", "A b", 1.5)
            if longest := schema.get("maxLength"):
                yield from ("a" * longest, "a" * (longest + 1))
        case "integer" | "number":
            bounds = [schema[bound] for bound in ("minimum", "maximum") if bound in schema]
            yield from (bound + step for bound in bounds for step in (-1, 0, 1))
            yield from ("1", True, 0.5, 1.0, 2**63)
        case "boolean":
            yield from (True, "true", 1)
        case "array":
            yield from ([], "a")
        case "object":
            yield from ({}, [], {"unknown": "a"}, {"unknown": None}, {"unknown": 1})


def with_value(spec, path, value):
    parent = spec = copy.deepcopy(spec)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    if value is ABSENT:
        del parent[path[-1]]
    return spec


def test_the_api_server_and_parse_agree_on_awkward_values_in_every_field(admit):
    places = {path: (spec, schema) for spec in FULL for path, schema in fields(SPEC_SCHEMA, spec)}
    editor = jsonschema_rs.validator_for(json_schema())
    disagreements, refused = [], []
    for path, (spec, schema) in places.items():
        for value in awkward_values(schema):
            document = resource(with_value(spec, path, value))
            stored = admit(document)
            refused.append(stored is None)
            if parsed(document) != (stored and parsed(stored)) or (stored and not parsed(stored)):
                disagreements.append((path, value, "stored" if stored else "refused"))
            elif stored and not editor.is_valid(stored):
                disagreements.append((path, value, "an editor would mark it"))

    assert disagreements == []
    assert 0.25 < sum(refused) / len(refused) < 0.75, "the values should fall on both sides"


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"engine": {"version": "latest"}}, "version must be exact"),
        ({"engine": {"version": "v0.31.0"}}, "version must be exact"),
        ({"engine": {"version": ">=0.31"}}, "version must be exact"),
        ({"engine": {"version": "0.31.0", "image": "vllm/vllm-openai:v0.31.0"}}, "image must be a repository"),
        ({"engine": {"version": "0.31.0", "gpus": 3, "dataParallel": 2}}, "must be a multiple"),
        ({"engine": {"version": "0.31.0", "gpus": 0, "nodes": 2}}, "nodes above 1 needs gpus"),
        ({"model": {"name": "a/b", "adapters": [LORA, LORA | {"model": "a/d"}]}}, "needs a name of its own"),
        ({"model": {"name": "a/b", "servedNames": ["b"], "adapters": [LORA]}}, "cannot have the model's name"),
        ({"model": {"name": "b", "adapters": [LORA]}}, "cannot have the model's name"),
        ({"rollout": {"maxSurge": 0}}, "cannot both be 0"),
        ({"gate": {"suites": [{"builtin": "default", "configMap": {"name": "a"}}]}}, "set exactly one of"),
        ({"gate": {"suites": [{"url": "https://a/b"}]}}, "url and sha256 go together"),
        ({"gate": {"baseline": {}}}, "set exactly one of"),
        ({"replica": 2}, "unknown field"),
    ],
)
def test_kubectl_and_parse_refuse_a_bad_spec_in_the_same_words(cluster, change, complaint):
    document = resource(SMALLEST | change)

    with pytest.raises(SandboxError, match=complaint):
        cluster.kubectl("apply", "--filename=-", input=json.dumps(document))
    with pytest.raises(InvalidSpec, match=complaint):
        parse(document)


@pytest.mark.parametrize(("name", "fits"), [("a" * 63, True), ("a" * 64, False), ("8b", False), ("qwen2.5", False)])
def test_a_name_must_suit_a_service(admit, name, fits):
    document = resource(SMALLEST, name)

    assert bool(admit(document)) is bool(parsed(document)) is fits


def test_a_new_resource_does_not_look_finished(admit):
    assert admit(resource(SMALLEST))["status"] == {"observedGeneration": -1}


def test_kubectl_explains_a_field(cluster):
    assert "The exact vLLM version" in cluster.kubectl("explain", "toolserving.spec.engine.version")


def test_kubectl_shows_scales_and_waits_on_a_resource(cluster):
    at = "2026-01-01T00:00:00Z"
    gate = {"verdict": "pass", "message": "", "schemaAccuracy": 0.995, "at": at, "key": "k", "suiteKey": "s"}
    stable = {"revision": "r", "version": "0.31.0", "image": "i", "model": "m", "servedName": "m", "since": at}
    stable |= {"settings": {"parser": "hermes", "strictLevel": "parameter"}, "gate": gate}
    ready = {"type": "Ready", "status": "True", "reason": "Serving", "message": "", "lastTransitionTime": at}
    status = {"observedGeneration": 1, "phase": "Ready", "stable": stable, "replicas": 1, "readyReplicas": 1}
    status |= {"accuracy": "99.5%", "selector": "a=b", "conditions": [ready | {"observedGeneration": 1}]}
    cluster.kubectl("apply", "--filename=-", input=json.dumps(resource(SMALLEST)))
    cluster.kubectl("patch", "tsv/kimi", "--subresource=status", "--type=merge", "-p", json.dumps({"status": status}))

    heading, row = (line.split() for line in cluster.kubectl("get", "toolservings").splitlines())
    assert heading == ["NAME", "PHASE", "VERSION", "ACCURACY", "READY", "AGE", "LIVE"]
    assert row[:-1] == ["kimi", "Ready", "0.31.0", "99.5%", "1"]
    cluster.kubectl("wait", "--for=condition=Ready", "tsv/kimi", "--timeout=0")

    cluster.kubectl("scale", "tsv/kimi", "--replicas=3")
    scale = json.loads(cluster.kubectl("get", "tsv/kimi", "--subresource=scale", "--output=json"))
    assert (scale["spec"], scale["status"]) == ({"replicas": 3}, {"replicas": 1, "selector": "a=b"})
    # Ready is still true, but of the spec before this one.
    with pytest.raises(SandboxError, match="condition not met"):
        cluster.kubectl("wait", "--for=condition=Ready", "tsv/kimi", "--timeout=0")


EMPTY_KEYS = """
apiVersion: toolserving.dev/v1alpha1
kind: ToolServing
metadata: {name: kimi, namespace: , labels: , annotations: }
spec:
  misspelt:
  model: {name: moonshotai/Kimi-K2-Instruct, servedNames: }
  engine: {version: 0.31.0, env: [{name: A, valueFrom: }]}
  gate: {sampling: {extraBody: {user: }}}
  service: {annotations: {team: }}
  podTemplate:
    metadata: {annotations: }
    spec: {volumes: , securityContext: , containers: [{name: engine, env: }]}
status:
"""


def test_keys_with_no_value_render_as_what_kubectl_apply_stores(cluster):
    cluster.kubectl("delete", "tsv/kimi", "--ignore-not-found")
    stored = cluster.kubectl("apply", "--filename=-", "--dry-run=server", "--output=json", input=EMPTY_KEYS)
    stored = resource(json.loads(stored)["spec"])

    ours, theirs = (CliRunner().invoke(main, ["render", "-"], input=text) for text in (EMPTY_KEYS, json.dumps(stored)))

    assert (ours.exit_code, ours.stdout) == (0, theirs.stdout)
    assert "spec.podTemplate.spec.containers[0].env has no value" in ours.stderr and "no value" not in theirs.stderr
