"""The gate's and the fetch's Jobs, and what a real cluster asks of their pods."""

import json
import subprocess
import sys

import pytest

from tests.unit.rollout.test_render import rendered, revision, run
from toolserving.api import names

CACHED = {"model": {"cache": {"claimName": "weights"}}}
PLATFORM = {
    "labels": {"kueue.x-k8s.io/queue-name": "gpus", "sidecar.istio.io/inject": "false", "team": "agents"},
    "annotations": {
        "gke-gcsfuse/volumes": "true",
        "container.apparmor.security.beta.kubernetes.io/engine": "runtime/default",
        "k8s.v1.cni.cncf.io/networks": "rdma",
        "prometheus.io/scrape": "true",
    },
}


def template(role, **changes):
    return rendered(role, **CACHED, **changes)["spec"]["template"]


def gate_container(**fields):
    return {"spec": {"containers": [{"name": "gate"} | fields]}}


@pytest.mark.parametrize("role", ["gate", "fetch"])
def test_a_job_takes_the_engines_metadata_but_not_what_concerns_the_engine_alone(role):
    job = rendered(role, **CACHED, podTemplate={"metadata": PLATFORM})
    metadata = job["spec"]["template"]["metadata"]

    assert metadata["labels"].items() >= (PLATFORM["labels"] | {names.ROLE: role}).items()
    assert set(metadata["annotations"]) == {"gke-gcsfuse/volumes", "cluster-autoscaler.kubernetes.io/safe-to-evict"}
    assert job["metadata"]["labels"].keys() & PLATFORM["labels"].keys() == {"kueue.x-k8s.io/queue-name"}


def test_the_gates_template_is_merged_over_its_pod_and_restarts_no_engine():
    patch = gate_container(resources={"limits": {"cpu": "4"}}) | {"metadata": {"labels": {"team": "qa"}}}
    pod = template("gate", podTemplate={"metadata": PLATFORM}, gate={"podTemplate": patch})
    (container,) = pod["spec"]["containers"]

    assert container["resources"]["limits"] == {"cpu": "4", "memory": "2Gi"}
    assert container["args"][0] == "gate"
    assert pod["metadata"]["labels"]["team"] == "qa"
    assert revision(gate={"podTemplate": patch}) == revision()


def test_the_gate_leaves_its_user_to_the_platform():
    assert "runAsUser" not in json.dumps(template("gate"))


@pytest.mark.parametrize(
    ("patch", "complaint"),
    [
        (gate_container(image="other"), "the gate's image cannot be set here"),
        (gate_container(args=["gate", "--min-calls=1"]), "the gate's args cannot be set here"),
        ({"spec": {"containers": [{"name": "engine"}]}}, "the gate's container is named gate"),
        ({"spec": {"restartPolicy": "OnFailure"}}, "spec.gate.podTemplate.spec.restartPolicy"),
        ({"metadata": {"labels": {names.ROLE: "engine"}}}, "belongs to the operator"),
        ({"nodeSelector": {"a": "b"}}, "spec.gate.podTemplate.nodeSelector: unknown field"),
        ({"spec": 1}, "spec.gate.podTemplate.spec: should be a mapping"),
    ],
)
def test_a_gates_template_cannot_change_what_runs(patch, complaint):
    result = run(gate={"podTemplate": patch})

    assert result.exit_code == 2
    assert complaint in result.stderr


def test_the_fetch_prefers_gpu_nodes_and_keeps_the_engines_own_rules():
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": []}}
    affinity = template("fetch", podTemplate={"spec": {"affinity": {"nodeAffinity": required}}})["spec"]["affinity"]

    assert affinity["nodeAffinity"].items() > required.items()
    assert "nvidia.com/gpu.present" in json.dumps(affinity["nodeAffinity"])
    assert template("fetch", engine={"gpus": 0})["spec"]["affinity"]["nodeAffinity"] == {}


HUB = """
import fnmatch, os, pathlib
def snapshot_download(model, revision, ignore_patterns):
    for name in os.environ["FILES"].split():
        if not any(fnmatch.fnmatch(name, pattern) for pattern in ignore_patterns):
            pathlib.Path(os.environ["HF_HOME"], name).touch()
    return os.environ["HF_HOME"]
"""
SHARD, WHOLE = "model-00001-of-00002.safetensors", "consolidated.safetensors"


def fetch(tmp_path, files, args=()):
    (tmp_path / "huggingface_hub.py").write_text(HUB)
    _, *command = template("fetch", engine={"args": list(args)})["spec"]["containers"][0]["command"]
    env = {"HF_HOME": str(tmp_path / "cache"), "FILES": " ".join(files)}
    return subprocess.run([sys.executable, *command], cwd=tmp_path, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("files", "args", "taken"),
    [
        ([SHARD, WHOLE], [], [WHOLE]),
        ([SHARD, WHOLE], ["--load-format", "mistral"], [WHOLE]),
        ([SHARD, WHOLE], ["--load_format=hf"], [SHARD]),
        ([SHARD, "mtp.safetensors", "pytorch_model.bin"], [], [SHARD, "mtp.safetensors"]),
        (["pytorch_model.bin"], [], ["pytorch_model.bin"]),
    ],
)
def test_the_fetch_takes_only_the_weights_that_vllm_will_load(tmp_path, files, args, taken):
    (tmp_path / "cache").mkdir()

    assert fetch(tmp_path, ["config.json", *files], args).returncode == 0
    assert {path.name for path in (tmp_path / "cache").iterdir()} == {"config.json", *taken}


def test_a_cache_that_cannot_be_written_is_named_with_its_fix(tmp_path):
    """The folder is missing, for permissions would not stop a test that runs as root."""
    ended = fetch(tmp_path, [SHARD])

    assert ended.returncode == 1
    assert "cannot write to model.cache" in ended.stderr and "runAsUser in podTemplate" in ended.stderr


def gate_options(**changes):
    return template("gate", **changes)["spec"]["containers"][0]["args"]


def test_the_apis_and_the_limit_on_slowdown_reach_the_gate_and_restart_no_engine():
    gate = {"apis": ["chat", "messages"], "maxSlowdown": 2}

    assert {"--api=chat", "--api=messages", "--max-slowdown=2.0"} <= set(gate_options(gate=gate))
    assert not [option for option in gate_options() if option.startswith(("--api=", "--max-slowdown"))]
    assert "--max-slowdown=2.5" in gate_options(engine={"gpus": 0})
    assert revision(gate=gate) == revision()


def test_the_gate_is_told_of_other_hardware_and_not_of_another_version_or_flag():
    def hardware(**changes):
        return next(option for option in gate_options(**changes) if option.startswith("--hardware="))

    assert hardware() == hardware(engine={"version": "0.32.0", "args": ["--enforce-eager"]})
    assert hardware() != hardware(engine={"gpus": 2})
    assert hardware() != hardware(podTemplate={"spec": {"nodeSelector": {"gpu": "a10"}}})
