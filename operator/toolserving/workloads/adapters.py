"""LoRA adapters in a pod: the init container that fetches and checks them, and vLLM's flags for them."""

from collections.abc import Sequence
from copy import deepcopy

from toolserving.api.base import Json
from toolserving.api.spec import Spec
from toolserving.api.status import Adapter
from toolserving.engine import guard
from toolserving.pod import wiring
from toolserving.workloads.middleware import PACKAGE

#: Of the init container, and of the volume that it fills.
NAME = "toolserving-adapters"
FOLDER = f"/{NAME}"
#: Their values follow from the adapters alone.
FLAGS = ("--enable-lora", "--lora-modules", "--config")

_SHARED_WITH_THE_ENGINE = ("image", "imagePullPolicy", "env", "envFrom", "securityContext", "volumeMounts")


def adapters_of(spec: Spec) -> list[Adapter]:
    """By name, so that their order in the spec changes no pod."""
    return [
        Adapter(name=one.name, model=one.model, model_revision=None if one.is_path else one.revision)
        for one in sorted(spec.model.adapters, key=lambda one: one.name)
    ]


def source(model: str, revision: str | None) -> str:
    return model if model.startswith("/") else f"{model}@{revision}"


def arguments(spec: Spec) -> list[str]:
    """For vLLM's command line. A `--max-lora-rank` there wins over the one in the file."""
    if not (adapters := adapters_of(spec)):
        return []
    modules = (
        f"{one.name}={FOLDER}/{source(one.model, one.model_revision)}" if one.model_revision else _word(one)
        for one in adapters
    )
    # By default a batch holds one adapter, and requests for the others wait for it to end.
    is_tuned = any(guard.sets(spec.engine.version, spec.engine.args, it) for it in ("--max-loras", "--max-cpu-loras"))
    slots = [] if is_tuned else ["--max-loras", str(len(adapters))]
    return ["--enable-lora", "--lora-modules", *modules, *slots, "--config", f"{FOLDER}/{wiring.LORA_SETTINGS}"]


def init_container(spec: Spec, commit: str | None, adapters: Sequence[Adapter], main: Json) -> Json:
    """It sees what the pod's `main` container sees, and asks for no more than that, so the pod needs no more room."""
    rank = guard.value_of(spec.engine.version, spec.engine.args, "--max-lora-rank")
    options = [f"--into={FOLDER}", f"--model={source(spec.model.name, commit)}"]
    options += [f"--max-lora-rank={rank}"] if rank else []
    given = main["resources"] if isinstance(main.get("resources"), dict) else {}
    resources = {
        kind: {name: amount for name, amount in amounts.items() if name in ("cpu", "memory", "ephemeral-storage")}
        for kind, amounts in given.items()
        if isinstance(amounts, dict)
    }
    return {key: deepcopy(main[key]) for key in _SHARED_WITH_THE_ENGINE if key in main} | {
        "name": NAME,
        "command": ["python3", "-m", f"{PACKAGE}.{wiring.PREPARE_LORA}", *options, *map(_word, adapters)],
        "resources": {kind: amounts for kind, amounts in resources.items() if amounts},
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }


def adapters_in(pod: Json) -> list[Adapter]:
    """Those of a pod as it was recorded."""
    command = [word for one in pod["spec"].get("initContainers", []) if one["name"] == NAME for word in one["command"]]
    found = []
    for name, _, given in (word.partition("=") for word in command[3:] if not word.startswith("--")):
        model, _, revision = (given, "", None) if given.startswith("/") else given.rpartition("@")
        found.append(Adapter(name=name, model=model, model_revision=revision))
    return found


def _word(adapter: Adapter) -> str:
    return f"{adapter.name}={source(adapter.model, adapter.model_revision)}"
