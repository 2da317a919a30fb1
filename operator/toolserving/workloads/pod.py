"""The engine's pod."""

from toolserving.api.base import Json
from toolserving.api.resource import InvalidSpec
from toolserving.api.spec import Spec
from toolserving.api.status import Settings
from toolserving.engine import command, defects, versions
from toolserving.engine.image import is_official
from toolserving.workloads import adapters, devices, middleware
from toolserving.workloads.merge import merge
from toolserving.workloads.meta import is_reserved

ENGINE = "engine"
PORT = 8000
CACHE = "/cache"
TEMPLATE = "/chat-template"
# Long enough for every proxy to learn that a pod is going, before vLLM starts to abort new requests.
PRE_STOP_SECONDS = 10
NO_PRIVILEGES = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}


def engine_pod(spec: Spec, settings: Settings, image: str, commit: str | None, *, worker: bool = False) -> Json:
    """The pod's template, with the user's `podTemplate` merged over it."""
    drain = spec.rollout.drain_timeout.seconds
    pause = min(PRE_STOP_SECONDS, drain)
    volumes = _volumes(spec)
    engine: Json = {
        "name": ENGINE,
        "image": image,
        "command": command.command(_launch(spec, settings, commit), worker),
        "env": _environment(spec, settings),
        "volumeMounts": [{"name": volume["name"], "mountPath": path} for path, volume in volumes.items()],
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": NO_PRIVILEGES,
    }
    if not worker:
        engine |= _serving(spec)
    if pause:
        engine["lifecycle"] = {"preStop": {"sleep": {"seconds": pause}}}
    if spec.engine.gpus and not spec.engine.resource_claim_template:
        engine["resources"] = {"limits": {spec.engine.accelerator: spec.engine.gpus}}
    ours = {
        "metadata": {"labels": {}, "annotations": {"kubectl.kubernetes.io/default-container": ENGINE}},
        "spec": {
            "containers": [engine],
            "volumes": list(volumes.values()),
            "automountServiceAccountToken": False,
            # A Service named `vllm` would inject VLLM_PORT=tcp://…, which vLLM cannot parse.
            "enableServiceLinks": False,
            "terminationGracePeriodSeconds": pause + drain + 5,
            "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}} | _user(spec),
        },
    }
    pod = merge(ours, spec.pod_template, "spec.podTemplate")
    _refuse_overrides(engine, pod)
    _outlast_loading(engine_of(pod), spec)
    if worker:
        _strip_probes(engine_of(pod))
    if middleware.arguments(spec, settings) or spec.model.adapters:
        middleware.carry(pod, engine_of(pod))
    if spec.model.adapters:
        # After the user's own, which may put an adapter at its path.
        preparing = adapters.init_container(spec, commit, adapters.adapters_of(spec), engine_of(pod))
        pod["spec"]["initContainers"] = [*pod["spec"].get("initContainers", []), preparing]
    if spec.engine.resource_claim_template:
        devices.claim(pod, engine_of(pod), spec.engine.resource_claim_template)
    if spec.engine.gpus:
        # After the merge, which replaces tolerations as a whole.
        toleration = {"key": spec.engine.accelerator, "operator": "Exists", "effect": "NoSchedule"}
        given = pod["spec"].get("tolerations", [])
        pod["spec"]["tolerations"] = given if toleration in given else [*given, toleration]
    return pod


def engine_of(pod: Json) -> Json:
    container: Json = pod["spec"]["containers"][0]
    return container


def containers_of(pod: Json) -> list[Json]:
    return [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]


def secret_variable(name: str, secret: str, key: str) -> Json:
    return {"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}


def _launch(spec: Spec, settings: Settings, commit: str | None) -> command.Launch:
    engine, template = spec.engine, spec.tool_calling.chat_template
    return command.Launch(
        version=engine.version,
        model=spec.model.name,
        served_names=spec.model.names_for_clients,
        model_revision=commit,
        trust_remote_code=spec.model.trust_remote_code,
        parser=settings.parser,
        reasoning_parser=settings.reasoning_parser,
        tokenizer_mode=settings.tokenizer_mode,
        strict_level=settings.strict_level,
        chat_template=f"{TEMPLATE}/{template.key}" if template else settings.chat_template,
        tensor_parallel=engine.gpus * engine.nodes // (engine.pipeline_parallel * engine.data_parallel),
        pipeline_parallel=engine.pipeline_parallel,
        data_parallel=engine.data_parallel,
        nodes=engine.nodes,
        port=PORT,
        shutdown_timeout=spec.rollout.drain_timeout.seconds,
        args=[
            *engine.args,
            *defects.flags(engine.version, settings.parser, settings.preset, engine.args),
            *adapters.arguments(spec),
            *middleware.arguments(spec, settings),
        ],
    )


def _environment(spec: Spec, settings: Settings) -> list[Json]:
    values = command.ENV | middleware.environment(spec, settings)
    ours = [{"name": name, "value": value} for name, value in values.items()]
    for name, secret in (("HF_TOKEN", spec.model.token_secret_ref), ("VLLM_API_KEY", spec.api_key_secret_ref)):
        if secret:
            ours.append(secret_variable(name, secret.name, secret.key))
    if spec.model.cache:
        ours.append({"name": "HF_HOME", "value": CACHE})
    taken = {variable["name"] for variable in ours}
    for index, variable in enumerate(spec.engine.env):
        if variable.name in taken:
            raise InvalidSpec(f"spec.engine.env[{index}]: the operator sets {variable.name} for this spec; remove it")
    return ours + [variable.as_json() for variable in spec.engine.env]


def _volumes(spec: Spec) -> dict[str, Json]:
    volumes: dict[str, Json] = {"/dev/shm": {"name": "shm", "emptyDir": {"medium": "Memory"}}}
    if cache := spec.model.cache:
        volumes[CACHE] = {"name": "cache", "persistentVolumeClaim": {"claimName": cache.claim_name}}
    if template := spec.tool_calling.chat_template:
        source = {"name": template.name, "items": [{"key": template.key, "path": template.key}]}
        volumes[TEMPLATE] = {"name": "chat-template", "configMap": source}
    if spec.model.adapters:
        volumes[adapters.FOLDER] = {"name": adapters.NAME, "emptyDir": {}}
    return volumes


def _start_seconds(spec: Spec) -> int:
    """The operator judges a slow start by `startTimeout`, which may change. The pod's own limits only outlast it."""
    return max(6 * 3600, spec.rollout.start_timeout.seconds)


def _outlast_loading(engine: Json, spec: Spec) -> None:
    """With data parallelism, vLLM's API servers would give up on the engines after 10 minutes."""
    name = "VLLM_ENGINE_READY_TIMEOUT_S"
    if all(variable["name"] != name for variable in engine["env"]):
        engine["env"] = [*engine["env"], {"name": name, "value": str(_start_seconds(spec))}]


def _serving(spec: Spec) -> Json:
    def probe(period: int, failures: int) -> Json:
        health = {"path": "/health", "port": "http"}
        return {"httpGet": health, "periodSeconds": period, "timeoutSeconds": 5, "failureThreshold": failures}

    return {
        "ports": [{"name": "http", "containerPort": PORT}],
        "startupProbe": probe(2, _start_seconds(spec) // 2),
        "readinessProbe": probe(5, 3),
        "livenessProbe": probe(10, 6),
    }


def _strip_probes(engine: Json) -> None:
    """A worker serves no HTTP, so a probe that `podTemplate` tunes for the leader would be left without a handler."""
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        engine.pop(probe, None)


def _user(spec: Spec) -> Json:
    """Only the official CUDA image, from 0.22, is known to have a user other than root."""
    if not is_official(spec.engine.image) or versions.is_newer("0.22.0", spec.engine.version):
        return {}
    return {
        "runAsNonRoot": True,
        "runAsUser": 2000,
        "runAsGroup": 0,
        "fsGroup": 0,
        "fsGroupChangePolicy": "OnRootMismatch",
    }


def template_problems(pod: Json, main: str, where: str) -> list[str]:
    """What is wrong with a pod after a user's template was merged over it. Raises if the `main` container is gone."""
    problems = [f"{where}.{key}: unknown field; use metadata or spec" for key in pod.keys() - {"metadata", "spec"}]
    containers = pod.get("spec", {}).get("containers", [])
    if not containers or containers[0]["name"] != main:
        raise InvalidSpec(*problems, f"{where}.spec.containers: the container named {main} must stay, and stay first")
    owner = "vLLM" if main == ENGINE else f"the {main}"
    problems += [
        f"{where}: the container {container['name']} has no image; {owner}'s container is named {main}"
        for container in containers_of(pod)
        if not isinstance(container.get("image"), str)
    ]
    problems += [
        f"{where}.metadata.labels: {label} belongs to the operator"
        for label in pod.get("metadata", {}).get("labels", {})
        if is_reserved(label)
    ]
    if not isinstance(pod["spec"].get("tolerations", []), list):
        problems.append(f"{where}.spec.tolerations: should be a list")
    return problems


def _refuse_overrides(ours: Json, pod: Json) -> None:
    where = "spec.podTemplate"
    problems, engine = template_problems(pod, ENGINE, where), engine_of(pod)
    for field, instead in (("image", "engine.image"), ("command", "engine.args"), ("args", "engine.args")):
        if engine.get(field) != ours.get(field):
            problems.append(f"{where}: the engine's {field} cannot be set here; use spec.{instead}")
    problems += [
        f"{where}: the engine's {variable['name']} is set from the spec, and cannot be changed here"
        for variable in ours["env"]
        if variable not in engine.get("env", [])
    ]
    if problems:
        raise InvalidSpec(*sorted(problems))
