"""`toolserving render`, and through it the objects that a spec leads to."""

import json
import subprocess

import pytest
import yaml
from click.testing import CliRunner

from sandbox.story.serving import merged
from sandbox.tools import tool
from tests.examples import RESOURCES
from toolserving.api import names
from toolserving.cli import main
from toolserving.workloads.merge import merge

SMALLEST = {"model": {"name": "Qwen/Qwen3-8B"}, "engine": {"version": "0.31.0"}}
TEMPLATE = {"toolCalling": {"chatTemplate": {"name": "templates", "key": "t.jinja"}}}


def run(*others, **changes):
    spec = merged(SMALLEST, changes)
    resource = {"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": {"name": "qwen"}, "spec": spec}
    return CliRunner().invoke(main, ["render", "-"], input=yaml.safe_dump_all([resource, *others]))


def rendered(role, *others, **changes):
    result = run(*others, **changes)
    assert result.exit_code == 0, result.output
    return next(body for body in yaml.safe_load_all(result.stdout) if body["metadata"]["labels"][names.ROLE] == role)


def pod(**changes):
    return rendered("engine", **changes)["spec"]["template"]["spec"]


def revision(*others, **changes):
    return rendered("engine", *others, **changes)["metadata"]["labels"][names.REVISION]


def container(**fields):
    return {"spec": {"containers": [{"name": "engine"} | fields]}}


def test_the_engine_is_pinned_strict_and_fit_for_gpus():
    digest, commit = f"sha256:{'a' * 64}", "b" * 40
    spec = pod(engine={"gpus": 4, "digest": digest}, model={"revision": commit})
    (engine,) = spec["containers"]
    line = " ".join(engine["command"])

    assert engine["image"] == f"vllm/vllm-openai:v0.31.0@{digest}"
    for words in (
        f"--revision {commit} --tokenizer-revision {commit} --code-revision {commit}",
        "--enable-auto-tool-choice --tool-call-parser hermes --reasoning-parser qwen3 --tool-strict-level parameter",
        "--tensor-parallel-size 4 --shutdown-timeout 300",
    ):
        assert words in line
    assert {"name": "VLLM_ENFORCE_STRICT_TOOL_CALLING", "value": "1"} in engine["env"]
    assert engine["resources"] == {"limits": {"nvidia.com/gpu": 4}}
    assert [toleration["key"] for toleration in spec["tolerations"]] == ["nvidia.com/gpu"]
    assert {"name": "shm", "emptyDir": {"medium": "Memory"}} in spec["volumes"]
    assert spec["enableServiceLinks"] is spec["automountServiceAccountToken"] is False
    assert engine["startupProbe"]["periodSeconds"] * engine["startupProbe"]["failureThreshold"] >= 3600
    assert spec["terminationGracePeriodSeconds"] > engine["lifecycle"]["preStop"]["sleep"]["seconds"] + 300


def test_secrets_stay_references_and_the_cache_is_the_hubs_home():
    spec = pod(
        model={"tokenSecretRef": {"name": "hub", "key": "token"}, "cache": {"claimName": "weights"}},
        apiKeySecretRef={"name": "qwen", "key": "key"},
    )
    env = {variable["name"]: variable for variable in spec["containers"][0]["env"]}

    assert env["HF_TOKEN"]["valueFrom"] == {"secretKeyRef": {"name": "hub", "key": "token"}}
    assert env["VLLM_API_KEY"]["valueFrom"] == {"secretKeyRef": {"name": "qwen", "key": "key"}}
    assert {"name": "cache", "mountPath": env["HF_HOME"]["value"]} in spec["containers"][0]["volumeMounts"]


def test_other_accelerators_share_themselves_among_the_kinds_of_parallelism():
    spec = pod(engine={"gpus": 8, "accelerator": "amd.com/gpu", "dataParallel": 2, "pipelineParallel": 2})
    (engine,) = spec["containers"]

    assert "--tensor-parallel-size 2 --pipeline-parallel-size 2 --data-parallel-size 2" in " ".join(engine["command"])
    assert (engine["resources"]["limits"], spec["tolerations"][0]["key"]) == ({"amd.com/gpu": 8}, "amd.com/gpu")


def test_no_gpus_asks_for_none():
    spec = pod(engine={"gpus": 0})

    assert "resources" not in spec["containers"][0] and "tolerations" not in spec


def test_a_users_python_path_is_kept_beside_the_middleware():
    env = pod(engine={"env": [{"name": "PYTHONPATH", "value": "/plugins"}]})["containers"][0]["env"]

    paths = [item["value"] for item in env if item["name"] == "PYTHONPATH"]
    assert paths == ["/plugins:/toolserving-middleware/toolserving.zip"]
    assert "middleware" not in json.dumps(
        pod(engine={"closeConnections": False}, toolCalling={"adapt": []}, live={"enabled": False})
    )


def test_the_gates_command_line_keeps_a_users_text_as_text():
    job = rendered("gate", gate={"sampling": {"extraBody": {"user": "$(OPENAI_API_KEY)"}}})

    assert '--extra-body={"user": "$$(OPENAI_API_KEY)"}' in job["spec"]["template"]["spec"]["containers"][0]["args"]


@pytest.mark.parametrize(
    "patch",
    [
        container(env=[{"name": "A", "value": "1"}], resources={"limits": {"memory": "1Gi"}}),
        container(readinessProbe={"periodSeconds": 1}, livenessProbe=None),
        container(volumeMounts=[{"mountPath": "/dev/shm", "$patch": "delete"}]),
        container(ports=[{"containerPort": 8000, "hostPort": 1}, {"containerPort": 9}]),
        {"spec": {"containers": [{"name": "sidecar", "image": "s"}], "tolerations": [{"key": "mine"}]}},
        {"spec": {"volumes": [{"name": "shm", "emptyDir": {"sizeLimit": "8Gi"}}]}},
        {"spec": {"volumes": [{"name": "shm", "$retainKeys": ["name", "hostPath"], "hostPath": {"path": "/dev/shm"}}]}},
        {"spec": {"securityContext": {"$patch": "replace", "runAsUser": 7}}},
        {"metadata": {"labels": {"env": "prod"}}, "spec": {"nodeSelector": {"ports": "many"}}},
    ],
)
def test_a_pod_template_is_merged_as_kubectl_merges_it(patch):
    def unordered(value):
        if isinstance(value, dict):
            return {key: unordered(item) for key, item in value.items()}
        return sorted(map(unordered, value), key=json.dumps) if isinstance(value, list) else value

    base = {"metadata": {"name": "p"}, "spec": pod()}
    command = [tool("kubectl"), "patch", "--local", "--filename=-", "--output=json", f"--patch={json.dumps(patch)}"]
    kind = {"apiVersion": "v1", "kind": "Pod"}
    theirs = json.loads(subprocess.check_output(command, input=json.dumps(kind | base), text=True))

    ours = json.loads(json.dumps(kind | merge(base, patch, "podTemplate"), sort_keys=True))
    assert unordered(ours) == unordered(theirs)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"engine": {"version": "latest"}}, "spec.engine: version must be exact"),
        ({"engine": {"version": 0.31}}, "spec.engine.version: should be a string"),
        ({"engine": {"version": "0.20.0"}}, "spec.toolCalling.strictLevel"),
        ({"engine": {"args": ["--tool-st=auto"]}}, "spec.engine.args"),
        ({"engine": {"gpu": 1}}, "spec.engine.gpu: unknown field"),
        ({"model": {"name": "who/knows"}}, "spec.toolCalling.parser"),
        ({"rollout": {"maxSurge": 0}}, "cannot both be 0"),
        ({"rollout": {"startTimeout": "0s"}}, "spec.rollout.startTimeout"),
        ({"rollout": {"probation": "1 day"}}, "spec.rollout.probation: should be a duration"),
        ({"upgrade": {"range": "newest"}}, "spec.upgrade.range"),
        ({"upgrade": {"range": ">0", "window": {"schedule": "0 25 * * *", "duration": "1h"}}}, "spec.upgrade.window"),
        ({"podTemplate": {"containers": []}}, "spec.podTemplate.containers"),
        ({"podTemplate": container(image="other")}, "use spec.engine.image"),
        ({"podTemplate": container(args=["--tool-strict-level=auto"])}, "use spec.engine.args"),
        ({"podTemplate": container(env=[{"name": "VLLM_ENFORCE_STRICT_TOOL_CALLING", "value": "0"}])}, "cannot be"),
        ({"podTemplate": container(env=[{"name": "VLLM_API_KEY", "value": "0"}])}, "owns the variable VLLM_API_KEY"),
        ({"podTemplate": {"spec": {"containers": [{"name": "vllm"}]}}}, "vLLM's container is named engine"),
        ({"podTemplate": {"spec": {"volumes": [{}]}}}, "spec.podTemplate.spec.volumes[0]: needs a name"),
        ({"podTemplate": {"metadata": {"labels": {names.REVISION: "x"}}}}, "belongs to the operator"),
    ],
)
def test_a_bad_spec_exits_2_naming_the_field(changes, complaint):
    result = run(**changes)

    assert (result.exit_code, result.stdout) == (2, "")
    assert complaint in result.stderr


@pytest.mark.parametrize("value", [None, 1, "x", [], [1], {}, {"a": 1}, [{"name": 1}], {"$patch": "delete"}])
def test_no_value_anywhere_in_a_pod_template_ends_in_a_traceback(value):
    templates = [{"metadata": value}, {"spec": value}]
    templates += [{"metadata": {key: value}} for key in ("labels", "annotations")]
    fields = ("containers", "initContainers", "volumes", "tolerations", "affinity", "imagePullSecrets")
    templates += [{"spec": {key: value}} for key in fields]
    templates += [container(**{key: value}) for key in ("env", "envFrom", "volumeMounts", "resources")]

    for template in templates:
        spec = {"model": {"name": "Qwen/Qwen3-8B", "cache": {"claimName": "c"}}, "engine": {"version": "0.31.0"}}
        resource = {"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": {"name": "qwen"}}
        given = json.dumps(resource | {"spec": spec | {"podTemplate": template}})
        assert CliRunner().invoke(main, ["render", "-"], input=given).exit_code in (0, 2), template


def test_the_hash_of_a_revision_never_changes_between_releases():
    """If it did, upgrading the operator would restart every engine."""
    assert revision() == "4b17b3104a"


@pytest.mark.parametrize(
    "changes",
    [
        {"replicas": 9},
        {"gate": {"minCalls": 5}},
        {"rollout": {"startTimeout": "12h", "drainTimeout": "300s"}},
        {"service": {"port": 80}},
        {"engine": {"gpus": 1, "tag": "v0.31.0"}},
    ],
)
def test_what_is_not_asked_of_the_pod_makes_no_new_revision(changes):
    assert revision(**changes) == revision()


def test_only_the_key_that_the_pod_reads_is_part_of_a_revision():
    def with_data(**data):
        config_map = {"kind": "ConfigMap", "metadata": {"name": "templates"}, "data": {"t.jinja": "one"} | data}
        return revision(config_map, **TEMPLATE)

    assert with_data() == with_data(other="x") != with_data(**{"t.jinja": "two"})


@pytest.mark.parametrize("example", RESOURCES, ids=lambda path: path.stem)
def test_every_example_renders_without_a_warning(example):
    result = CliRunner().invoke(main, ["render", str(example)])

    assert result.exit_code == 0
    assert [line for line in result.stderr.splitlines() if "has the known defect" not in line] == []


@pytest.mark.parametrize("example", RESOURCES, ids=lambda path: path.stem)
def test_no_example_downloads_to_a_disk_that_it_has_not_asked_for(example):
    resource, *others = yaml.safe_load_all(example.read_text())
    model, template = resource["spec"]["model"], json.dumps(resource["spec"].get("podTemplate"))

    if "cache" in model:
        assert model["cache"]["claimName"] in [other["metadata"]["name"] for other in others]
    else:
        assert model["name"].startswith("/") or "ephemeral" in template


def test_vllm_waits_for_a_slow_load_as_long_as_the_operator_does():
    def limits(**changes):
        env = pod(**changes)["containers"][0]["env"]
        return [item["value"] for item in env if item["name"] == "VLLM_ENGINE_READY_TIMEOUT_S"]

    own = [{"name": "VLLM_ENGINE_READY_TIMEOUT_S", "value": "900"}]
    assert limits(rollout={"startTimeout": "12h"}) == ["43200"]
    assert limits(engine={"env": own}) == limits(podTemplate=container(env=own)) == ["900"]


def test_an_ipv6_cluster_may_ask_for_its_own_wildcard_and_no_other_address():
    line = pod(engine={"args": ["--host", "::"]})["containers"][0]["command"]

    assert [line[index + 1] for index, word in enumerate(line) if word == "--host"] == ["::"]
    assert run(engine={"args": ["--host", "::1"]}).exit_code == 2


def test_the_disruption_budget_covers_a_groups_workers():
    roles = rendered("policy", engine={"nodes": 2})["spec"]["selector"]["matchExpressions"][0]

    assert roles["values"] == ["engine", "worker"]
