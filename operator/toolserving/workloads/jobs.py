"""The gate Job, and the Job that fetches a revision's image and weights."""

import json
from dataclasses import dataclass, field

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.gate import Baseline, Suite
from toolserving.api.resource import ToolServing
from toolserving.api.spec import Spec
from toolserving.api.status import Revision
from toolserving.workloads.meta import child, child_name, labels
from toolserving.workloads.network import preview, url_of
from toolserving.workloads.pod import engine_of, secret_variable

THRESHOLDS = (
    "min_schema_accuracy", "min_calls", "max_integrity_fault_rate", "min_trigger_rate", "min_trigger_f1",
    "min_correctness", "max_cost_ratio", "significance",
)  # fmt: skip

# Most repositories hold their weights in several forms, and vLLM prefers safetensors.
FETCH = """\
import pathlib, sys
from huggingface_hub import snapshot_download
model, commit = sys.argv[1:]
others = ["*.bin", "*.pt", "*.pth", "*.gguf", "*.h5", "*.msgpack", "*.onnx", "onnx/*", "original/*", "metal/*"]
if not any(pathlib.Path(snapshot_download(model, revision=commit, ignore_patterns=others)).glob("*.safetensors")):
    snapshot_download(model, revision=commit)
"""


@dataclass(frozen=True)
class Trial:
    """How one run differs from another of the same gate."""

    builtin_suite: str = names.NEWEST_SUITE
    baseline: str | None = None
    """The ConfigMap with the report to compare with."""
    first_baseline: str | None = None
    outside_baseline: Baseline | None = None
    model_changed: bool = False
    serving: bool = False
    """The revision has traffic, so the run goes gently; and to the end, for it may become a baseline."""


@dataclass
class _Call:
    args: list[str] = field(default_factory=list)
    env: list[Json] = field(default_factory=list)
    volumes: dict[str, Json] = field(default_factory=dict)

    def option(self, name: str, value: object) -> None:
        if value is not None:
            self.args.append(f"--{name}={value}")

    def mount(self, name: str, source: Json) -> str:
        self.volumes[name] = source
        return f"/gate/{name}"


def sampling_for(spec: Spec, revision: Revision) -> Json:
    return revision.settings.sampling | spec.gate.sampling.as_json()


def gate_job(resource: ToolServing, name: str, revision: Revision, engine_pod: Json, image: str, trial: Trial) -> Json:
    call = _gate_call(resource, revision, trial)
    call.env += [
        variable | {"name": "OPENAI_API_KEY"}
        for variable in engine_of(engine_pod)["env"]
        if variable["name"] == "VLLM_API_KEY"
    ]
    mounts = [{"name": volume, "mountPath": f"/gate/{volume}", "readOnly": True} for volume in call.volumes]
    volumes: dict[str, Json] = call.volumes | {"tmp": {"emptyDir": {}}}
    container = {
        "name": "gate",
        "image": image,
        # Kubernetes would expand `$(…)`, and could so be made to put a key on the command line.
        "args": [arg.replace("$", "$$") for arg in call.args],
        "env": call.env,
        "volumeMounts": [*mounts, {"name": "tmp", "mountPath": "/tmp"}],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "2Gi"}},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": True,
        },
    }
    pod = {
        "containers": [container],
        "volumes": [{"name": volume} | source for volume, source in volumes.items()],
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": {"runAsNonRoot": True, "runAsUser": 65532, "seccompProfile": {"type": "RuntimeDefault"}},
    } | _only(engine_pod["spec"], "imagePullSecrets", "tolerations")
    # The gate notices its own stalls. The deadline is for a process that is frozen.
    return _job(resource, name, "gate", revision, pod, {"backoffLimit": 0, "activeDeadlineSeconds": 86400})


def downloads(spec: Spec, revision: Revision) -> bool:
    return bool(spec.model.cache and revision.model_revision and not is_offline(spec))


def is_offline(spec: Spec) -> bool:
    value = next((variable.value for variable in spec.engine.env if variable.name == "HF_HUB_OFFLINE"), None)
    return (value or "").lower() in ("1", "on", "true", "yes")


def fetch_job(resource: ToolServing, revision: Revision, engine_pod: Json) -> Json:
    """Runs the engine's image where an engine could run, with no GPU. With nothing to download it proves the pull."""
    spec, engine = engine_pod["spec"], engine_of(engine_pod)
    download = [FETCH, revision.model, revision.model_revision]
    # Another claim may be one that a serving node holds for itself.
    volumes = [
        item for item in spec.get("volumes", []) if item["name"] == "cache" or "persistentVolumeClaim" not in item
    ]
    kept = {volume["name"] for volume in volumes}
    container = _only(engine, "image", "imagePullPolicy", "env", "envFrom", "securityContext") | {
        "name": "fetch",
        "command": ["python3", "-c", *(download if downloads(resource.spec, revision) else ["pass"])],
        "volumeMounts": [mount for mount in engine.get("volumeMounts", []) if mount["name"] in kept],
        "resources": {"requests": {"cpu": "100m", "memory": "512Mi"}, "limits": {"memory": "16Gi"}},
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }
    pod = _only(spec, "imagePullSecrets", "nodeSelector", "tolerations", "securityContext", "serviceAccountName") | {
        "affinity": _only(spec.get("affinity", {}), "nodeAffinity"),
        "containers": [container],
        "volumes": volumes,
        "restartPolicy": "OnFailure",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
    }
    name = child_name(resource, revision.revision, "fetch")
    return _job(resource, name, "fetch", revision, pod, {"backoffLimit": 1_000_000})


def _gate_call(resource: ToolServing, revision: Revision, trial: Trial) -> _Call:
    gate, sampling = resource.spec.gate, sampling_for(resource.spec, revision)
    call = _Call(["gate"])
    call.args += [_suite(call, f"suite-{index}", suite, trial) for index, suite in enumerate(gate.suites)]
    call.option("base-url", url_of(resource, preview(resource, revision.revision)))
    call.option("model", revision.served_name)
    call.option("expect-version", revision.version)
    call.option("strict-level", revision.settings.strict_level)
    call.option("concurrency", max(1, gate.concurrency // 4) if trial.serving else gate.concurrency)
    call.option("stall-timeout", gate.stall_timeout.seconds)
    call.option("verdict-file", "/dev/termination-log")
    call.option("temperature", sampling.get("temperature"))
    call.option("max-tokens", sampling.get("maxTokens"))
    call.option("extra-body", json.dumps(sampling["extraBody"]) if sampling.get("extraBody") else None)
    for threshold in THRESHOLDS:
        call.option(threshold.replace("_", "-"), getattr(gate, threshold))
    for option, report in (("baseline", trial.baseline), ("first-baseline", trial.first_baseline)):
        if report:
            directory = call.mount(option, {"configMap": {"name": report, "optional": True}})
            call.option(option, f"{directory}/{names.REPORT_KEY}")
    if trial.outside_baseline:
        _outside_baseline(call, trial.outside_baseline, revision)
    call.args += ["--model-changed"] * trial.model_changed + ["--no-early-stop"] * trial.serving
    return call


def _suite(call: _Call, name: str, suite: Suite, trial: Trial) -> str:
    if suite.config_map:
        return call.mount(name, {"configMap": {"name": suite.config_map.name}})
    if suite.volume:
        return f"{call.mount(name, _claim(suite.volume.claim_name))}/{suite.volume.path.lstrip('/')}"
    if suite.url:
        return f"{suite.url}#sha256={suite.sha256}"
    return f"builtin:{trial.builtin_suite if suite.builtin == 'default' else suite.builtin}"


def _outside_baseline(call: _Call, baseline: Baseline, revision: Revision) -> None:
    if source := baseline.config_map:
        volume = {"configMap": {"name": source.name, "items": [{"key": source.key, "path": source.key}]}}
        call.option("baseline", f"{call.mount('baseline', volume)}/{source.key}")
    elif claim := baseline.volume:
        call.option("baseline", f"{call.mount('baseline', _claim(claim.claim_name))}/{claim.path.lstrip('/')}")
    else:
        call.option("baseline-url", baseline.url)
        call.option("baseline-model", baseline.model or revision.served_name)
        if key := baseline.api_key_secret_ref:
            call.env.append(secret_variable("BASELINE_API_KEY", key.name, key.key))


def _claim(name: str) -> Json:
    return {"persistentVolumeClaim": {"claimName": name, "readOnly": True}}


def _job(resource: ToolServing, name: str, role: names.Role, revision: Revision, pod: Json, limits: Json) -> Json:
    metadata = {
        "labels": labels(resource, role, revision.revision),
        "annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"},
    }
    spec = limits | {"template": {"metadata": metadata, "spec": pod}}
    return child(resource, "Job", name, role, revision.revision) | {"spec": spec}


def _only(source: Json, *keys: str) -> Json:
    return {key: source[key] for key in keys if key in source}
