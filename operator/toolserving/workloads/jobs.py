"""The gate Job, and the Job that fetches a revision's image and weights."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.gate import Baseline, Suite
from toolserving.api.resource import InvalidSpec, ToolServing
from toolserving.api.spec import Spec
from toolserving.api.status import Adapter, Revision
from toolserving.engine import defects, guard
from toolserving.workloads import adapters, devices
from toolserving.workloads.merge import merge
from toolserving.workloads.meta import child, child_name, digest, is_reserved, labelled, labels, selector
from toolserving.workloads.network import preview, url_of
from toolserving.workloads.pod import ENGINE, NO_PRIVILEGES, engine_of, secret_variable, template_problems

#: The names of the two Jobs' own containers.
GATE, FETCHER = "gate", "fetch"
THRESHOLDS = (
    "min_schema_accuracy", "min_calls", "max_integrity_fault_rate", "min_trigger_rate", "min_trigger_f1",
    "min_correctness", "min_trait_rate", "max_cost_ratio", "significance",
)  # fmt: skip
# An engine with no GPU shares its cores with the node's other pods, so its speed varies by itself.
SLOWDOWN_ON_CPUS = 2.5

# Most repositories hold their weights in several forms. This takes the first that vLLM would.
FETCH = """\
import os, pathlib, sys
from huggingface_hub import snapshot_download
model, commit, load_format = sys.argv[1:]
cache = os.environ["HF_HOME"]
if not os.access(cache, os.W_OK) and not os.path.isdir(f"{cache}/hub"):
    sys.exit(
        f"PermissionError: user {os.getuid()} cannot write to model.cache. Shared volumes often ignore fsGroup: "
        f"make the volume's root writable for group {os.getgid()}, or set its owner as runAsUser in podTemplate."
    )
others = ["*.bin", "*.pt", "*.pth", "*.gguf", "*.h5", "*.msgpack", "*.onnx", "onnx/*", "original/*", "metal/*"]
forms = [("*.safetensors", [*others, "consolidated*"]), ("*", [])]
if load_format in ("auto", "mistral"):
    forms.insert(0, ("consolidated*.safetensors", [*others, "model*.safetensors"]))
for wanted, skipped in forms:
    if any(pathlib.Path(snapshot_download(model, revision=commit, ignore_patterns=skipped)).glob(wanted)):
        break
"""
# Quotas refuse a pod that leaves out any of these four, and LimitRanges often one that asks for less.
SMALL = {"requests": {"cpu": "250m", "memory": "512Mi"}, "limits": {"cpu": "1", "memory": "2Gi"}}
# The hub's client buffers several GB.
DOWNLOADING = {"requests": {"cpu": "500m", "memory": "512Mi"}, "limits": {"cpu": "2", "memory": "16Gi"}}
# What the GPU operators, GKE, EKS, Karpenter and AKS put on a node that has accelerators.
ACCELERATOR_LABELS = (
    "nvidia.com/gpu.present", "feature.node.kubernetes.io/amd-gpu", "cloud.google.com/gke-accelerator",
    "k8s.amazonaws.com/accelerator", "karpenter.k8s.aws/instance-gpu-count", "kubernetes.azure.com/accelerator",
)  # fmt: skip
# Annotations about the engine's container, its port or its network cards, none of which a Job's pod has.
ENGINE_ONLY = re.compile(
    rf"[./]{ENGINE}$|^(({re.escape(names.GROUP)}|kubectl\.kubernetes\.io|prometheus\.io|k8s\.v1\.cni\.cncf\.io)/"
    r"|container\.apparmor\.|networking\.gke\.io/|devices\.gke\.io/)"
)


@dataclass(frozen=True)
class RunSetup:
    """How one run differs from another of the same gate."""

    builtin_suite: str = names.NEWEST_SUITE
    baseline: str | None = None
    """The ConfigMap with the report to compare with."""
    first_baseline: str | None = None
    outside_baseline: Baseline | None = None
    model_changed: bool = False
    serving: bool = False
    """The revision has traffic, so the run goes gently; and to the end, for it may become a baseline."""
    address: str | None = None
    """The base URL of one pod to test, in place of the revision's preview Service."""
    claim_template: Json | None = None
    """The ResourceClaimTemplate that gives the engine its GPUs."""
    changed_adapters: Sequence[str] = ()
    """Those whose baseline is of other weights."""
    adapter_first_baselines: Mapping[str, str] = field(default_factory=dict)
    """By the adapter's name."""


Trial = RunSetup
"""Its name in the first release."""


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


def default_gate_image() -> str:
    return f"toolserving:{version('toolserving')}"


def sampling_for(spec: Spec, revision: Revision) -> Json:
    return revision.settings.sampling | spec.gate.sampling.as_json()


def gate_job(
    resource: ToolServing, name: str, revision: Revision, engine_pod: Json, image: str, setup: RunSetup
) -> Json:
    call = _gate_call(resource, revision, setup)
    call.option("hardware", _hardware(revision, engine_pod, setup.claim_template))
    call.env += [
        variable | {"name": "OPENAI_API_KEY"}
        for variable in engine_of(engine_pod)["env"]
        if variable["name"] == "VLLM_API_KEY"
    ]
    container = {
        "name": GATE,
        "image": image,
        # Kubernetes would expand `$(…)`, and could so be made to put a key on the command line.
        "args": [arg.replace("$", "$$") for arg in call.args],
        "env": call.env,
        "volumeMounts": [{"name": volume, "mountPath": f"/gate/{volume}", "readOnly": True} for volume in call.volumes],
    }
    pod = gate_pod(resource.spec, engine_pod, container, call.volumes)
    # The gate notices its own stalls. The deadline is for a process that is frozen.
    deadline = 86400 * (1 + len(revision.adapters or []))
    return _job(resource, name, "gate", revision, pod, {"backoffLimit": 0, "activeDeadlineSeconds": deadline})


def gate_pod(spec: Spec, engine_pod: Json, container: Json, volumes: dict[str, Json]) -> Json:
    """The template of a pod that runs `container`, with `gate.podTemplate` merged over it."""
    container = container | {
        "volumeMounts": [*container.get("volumeMounts", []), {"name": "tmp", "mountPath": "/tmp"}],
        "resources": SMALL,
        "securityContext": NO_PRIVILEGES | {"readOnlyRootFilesystem": True},
    }
    volumes = volumes | {"tmp": {"emptyDir": {}}}
    ours = {
        "containers": [container],
        "volumes": [{"name": name} | source for name, source in volumes.items()],
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        # The image names its own user, so that a platform such as OpenShift may assign another.
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
    } | _only(engine_pod["spec"], "imagePullSecrets", "tolerations")
    where = "spec.gate.podTemplate"
    pod = merge({"metadata": _metadata(engine_pod), "spec": ours}, spec.gate.pod_template, where)
    problems = template_problems(pod, GATE, where) + [
        f"{where}: the gate's {key} cannot be set here"
        for key in ("image", "command", "args", "terminationMessagePath")
        if pod["spec"]["containers"][0].get(key) != container.get(key)
    ]
    if pod["spec"].get("restartPolicy") != "Never":
        problems.append(f"{where}.spec.restartPolicy: the operator repeats a run itself; remove it")
    if problems:
        raise InvalidSpec(*problems)
    return pod


def downloads(spec: Spec, revision: Revision) -> bool:
    return bool(spec.model.cache and (revision.model_revision or _on_the_hub(revision)) and not is_offline(spec))


def _on_the_hub(revision: Revision) -> list[Adapter]:
    return [adapter for adapter in revision.adapters or [] if adapter.model_revision]


def is_offline(spec: Spec) -> bool:
    return (spec.engine.variable("HF_HUB_OFFLINE") or "").lower() in ("1", "on", "true", "yes")


def fetch_job(resource: ToolServing, revision: Revision, engine_pod: Json) -> Json:
    """Runs the engine's image where an engine could run, with no GPU. With nothing to download it proves the pull."""
    spec, engine = engine_pod["spec"], engine_of(engine_pod)
    load_format = guard.value_of(revision.version, resource.spec.engine.args, "--load-format") or "auto"
    download = downloads(resource.spec, revision)
    commit = revision.model_revision
    script = [FETCH, revision.model, commit, load_format] if download and commit else ["pass"]
    # Another claim may be one that a serving node holds for itself, and an ephemeral one would be made for nothing.
    claims = {"persistentVolumeClaim", "ephemeral"}
    volumes = [item for item in spec.get("volumes", []) if item["name"] == "cache" or not claims & item.keys()]
    kept = {volume["name"] for volume in volumes}
    container = _only(engine, "image", "imagePullPolicy", "env", "envFrom", "securityContext") | {
        "name": FETCHER,
        "command": ["python3", "-c", *script],
        "volumeMounts": [mount for mount in engine.get("volumeMounts", []) if mount["name"] in kept],
        "resources": fetch_resources(resource.spec, download=download),
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }
    pod = _only(spec, "imagePullSecrets", "nodeSelector", "tolerations", "securityContext", "serviceAccountName") | {
        "affinity": _near_engines(resource, spec.get("affinity", {}).get("nodeAffinity")),
        "containers": [container],
        "volumes": volumes,
        "restartPolicy": "OnFailure",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
    }
    if download and (wanted := _on_the_hub(revision)):
        pod["initContainers"] = [adapters.init_container(resource.spec, commit, wanted, container)]
    # A Job's pod cannot be changed, so other resources make another Job.
    asked = resource.spec.rollout.fetch_resources
    name = child_name(resource, revision.revision, "fetch", *([digest(asked)[:5]] if asked else []))
    template = {"metadata": _metadata(engine_pod), "spec": pod}
    return _job(resource, name, "fetch", revision, template, {"backoffLimit": 1_000_000})


def fetch_resources(spec: Spec, *, download: bool) -> Json:
    where, asked = "spec.rollout.fetchResources", spec.rollout.fetch_resources
    if unknown := sorted(asked.keys() - SMALL.keys()):
        raise InvalidSpec(f"{where}: takes requests and limits, and not {', '.join(unknown)}")
    return merge(DOWNLOADING if download else SMALL, asked, where)


def _near_engines(resource: ToolServing, given: object) -> Json:
    """A new cache is bound to the zone of its first pod, and one that is in use may be attached to an engine's node."""
    preferred = "preferredDuringSchedulingIgnoredDuringExecution"
    nodes: Json = given if isinstance(given, dict) else {}
    if resource.spec.engine.gpus and preferred not in nodes:
        marked = ({"matchExpressions": [{"key": label, "operator": "Exists"}]} for label in ACCELERATOR_LABELS)
        nodes = nodes | {preferred: [{"weight": 100, "preference": preference} for preference in marked]}
    engines = {"labelSelector": {"matchLabels": selector(resource, "engine")}, "topologyKey": "kubernetes.io/hostname"}
    return {"nodeAffinity": nodes, "podAffinity": {preferred: [{"weight": 100, "podAffinityTerm": engines}]}}


def _gate_call(resource: ToolServing, revision: Revision, setup: RunSetup) -> _Call:
    gate, sampling = resource.spec.gate, sampling_for(resource.spec, revision)
    call = _Call(["gate"])
    call.args += [_suite(call, f"suite-{index}", suite, setup) for index, suite in enumerate(gate.suites)]
    call.option("base-url", setup.address or url_of(resource, preview(resource, revision.revision)))
    call.option("model", revision.served_name)
    call.option("expect-version", revision.version)
    call.option("strict-level", revision.settings.strict_level)
    call.option("concurrency", max(1, gate.concurrency // 4) if setup.serving else gate.concurrency)
    call.option("stall-timeout", gate.stall_timeout.seconds)
    call.option("verdict-file", "/dev/termination-log")
    call.option("temperature", sampling.get("temperature"))
    call.option("max-tokens", sampling.get("maxTokens"))
    call.option("extra-body", json.dumps(sampling["extraBody"]) if sampling.get("extraBody") else None)
    for threshold in THRESHOLDS:
        call.option(threshold.replace("_", "-"), getattr(gate, threshold))
    for trait in dict.fromkeys([*gate.skip_traits, *(revision.settings.skip_traits or ())]):
        call.option("skip-trait", trait)
    for note in defects.gate_notes(revision.settings.known_defects):
        call.option("note", note)
    call.option("max-slowdown", gate.max_slowdown or (None if revision.gpus else SLOWDOWN_ON_CPUS))
    for api in [] if gate.apis == ["chat"] else gate.apis:
        call.option("api", api)
    for option, report in (("baseline", setup.baseline), ("first-baseline", setup.first_baseline)):
        if report:
            call.option(option, _report(call, option, report))
    for index, adapter in enumerate(revision.adapters or []):
        call.option("adapter", adapter.name)
        call.option("adapter-changed", adapter.name if adapter.name in setup.changed_adapters else None)
        if report := setup.adapter_first_baselines.get(adapter.name):
            call.option("adapter-first-baseline", f"{adapter.name}={_report(call, f'first-baseline-{index}', report)}")
    if setup.outside_baseline:
        _outside_baseline(call, setup.outside_baseline, revision)
    call.args += ["--model-changed"] * setup.model_changed + ["--no-early-stop", "--under-load"] * setup.serving
    call.args += ["--has-reasoning-parser"] * bool(revision.settings.reasoning_parser)
    return call


def _report(call: _Call, volume: str, config_map: str) -> str:
    directory = call.mount(volume, {"configMap": {"name": config_map, "optional": True}})
    return f"{directory}/{names.REPORT_KEY}"


def _hardware(revision: Revision, engine_pod: Json, claim_template: Json | None) -> str:
    """Changes with what the engine asks to run on. A new image or a new flag is what the gate is there to time."""
    pod = engine_pod["spec"]
    amounts = engine_of(engine_pod).get("resources", {})
    processors = {
        kind: {name: amount for name, amount in amounts.get(kind, {}).items() if name == "cpu" or "/" in name}
        for kind in ("requests", "limits")
    }
    nodes = _only(pod, "nodeSelector", "resourceClaims") | _only(pod.get("affinity", {}), "nodeAffinity")
    if claim_template:
        # What it asks for counts, and not its name: a template can be replaced, and it can be renamed.
        others = [claim for claim in pod["resourceClaims"] if claim["name"] != devices.CLAIM]
        nodes["resourceClaims"] = [claim_template["spec"]["spec"], *others]
    return digest(revision.gpus, processors, nodes)


def _suite(call: _Call, name: str, suite: Suite, setup: RunSetup) -> str:
    if suite.config_map:
        return call.mount(name, {"configMap": {"name": suite.config_map.name}})
    if suite.volume:
        return f"{call.mount(name, _claim(suite.volume.claim_name))}/{suite.volume.path.lstrip('/')}"
    if suite.url:
        return f"{suite.url}#sha256={suite.sha256}"
    return f"builtin:{setup.builtin_suite if suite.builtin == 'default' else suite.builtin}"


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


def _metadata(engine_pod: Json) -> Json:
    """Meshes, queues, storage drivers and policies go by a pod's labels and annotations, so Jobs take the engine's."""
    given = engine_pod.get("metadata", {})
    annotations = {key: value for key, value in given.get("annotations", {}).items() if not ENGINE_ONLY.search(key)}
    return {
        "labels": {key: value for key, value in given.get("labels", {}).items() if not is_reserved(key)},
        "annotations": annotations | {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"},
    }


def _job(resource: ToolServing, name: str, role: names.Role, revision: Revision, pod: Json, limits: Json) -> Json:
    template = labelled(pod, labels(resource, role, revision.revision))
    given = template["metadata"]["labels"]
    job = child(resource, "Job", name, role, revision.revision)
    # Kueue looks for its queue on the Job. Other labels stay off it, for Argo CD would claim the Job by one.
    job["metadata"]["labels"] |= {key: value for key, value in given.items() if key.startswith("kueue.x-k8s.io/")}
    return job | {"spec": limits | {"template": template}}


def _only(source: Json, *keys: str) -> Json:
    return {key: source[key] for key in keys if key in source}
