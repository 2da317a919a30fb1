"""A workload that `export` printed holds the operator's own parts. They become fields again, or are left out."""

from toolserving.api.base import Json
from toolserving.api.spec import Spec
from toolserving.api.status import Settings
from toolserving.engine import adaptations
from toolserving.engine.presets import preset_for
from toolserving.importer.draft import Draft, Kind
from toolserving.pod import wiring
from toolserving.workloads import adapters, middleware
from toolserving.workloads.export import LABEL
from toolserving.workloads.pod import ENGINE, engine_of, engine_pod

_VARIABLES = (wiring.ADAPT_VARIABLE, wiring.REASONING_VARIABLE, wiring.LORA_VARIABLE, wiring.ORDER_VARIABLE)
_VOLUMES = (adapters.NAME, middleware.NAME, middleware.ORDERS)
_SWITCHES = {wiring.JUDGE_REPLIES: "live.enabled", wiring.CLOSE_AFTER_REPLY: "engine.closeConnections"}


def is_exported(draft: Draft) -> bool:
    has_label = LABEL in draft.deployment.spec.template.metadata.labels
    return has_label and draft.engine.name == ENGINE and draft.engine.command[:2] == ["vllm", "serve"]


def take_back(draft: Draft) -> None:
    """Comes first, so that the other steps see the pod as a user would have written it."""
    _adapters(draft)
    _middleware(draft)
    draft.engine.volume_mounts = [one for one in draft.engine.volume_mounts if one.name not in _VOLUMES]
    draft.note(
        Kind.LOST,
        "The fields that an export does not show, such as gate, upgrade and most of rollout. Add them again. "
        "The image, the model and its adapters stay pinned until you remove engine.digest and each revision.",
    )


def trim(draft: Draft, spec: Spec, settings: Settings) -> None:
    """Comes last, and takes out what the operator would write anyway."""
    bare = engine_pod(spec.but(pod_template={}, engine=spec.engine.but(env=[])), settings, draft.engine.image, None)
    engine, template = engine_of(bare), draft.get("podTemplate", {})
    draft.put("engine.env", [one for one in draft.get("engine.env", []) if one not in engine["env"]])
    draft.put("engine", _less(draft.get("engine"), {}))

    given = template.get("spec", {})
    containers = [
        _less(one, engine | {"name": None}) if one["name"] == ENGINE else one for one in given.get("containers", [])
    ]
    given["containers"] = [one for one in containers if one != {"name": ENGINE}]
    draft.put("podTemplate", _less({part: _less(template[part], bare[part]) for part in template}, {}))
    draft.spec = _less(draft.spec, {})

    version, preset = spec.engine.version, preset_for(spec.model.name, spec.engine.version)
    needed = adaptations.needed(version, settings.parser, settings.strict_level, preset.name if preset else None)
    if settings.adapt == [*needed]:
        del draft.spec["toolCalling"]["adapt"]


def _adapters(draft: Draft) -> None:
    command, settings = draft.engine.command, f"{adapters.FOLDER}/{wiring.LORA_SETTINGS}"
    found = adapters.adapters_in(draft.deployment.spec.template.as_given())
    if not (found and "--lora-modules" in command and settings in command):
        return
    pinned = [{"name": one.name, "model": one.model, "revision": one.model_revision} for one in found]
    draft.put("model.adapters", [_less(one, {}) for one in pinned])
    draft.pod.init_containers = [one for one in draft.pod.init_containers if one.name != adapters.NAME]
    modules = command.index("--lora-modules")
    del command[modules : modules + 1 + len(found)]
    # A --max-loras that stands right before the operator's --config is the operator's too.
    if not _remove(draft, "--enable-lora", "--max-loras", str(len(found)), "--config", settings):
        _remove(draft, "--enable-lora", "--config", settings)


def _middleware(draft: Draft) -> None:
    for path, field in _SWITCHES.items():
        if not _remove(draft, "--middleware", f"{middleware.PACKAGE}.{path}"):
            draft.put(field, False)
    _remove(draft, "--middleware", f"{middleware.PACKAGE}.{wiring.ADAPT_TOOLS}")
    given = {one.name: one for one in draft.engine.env}
    adapt = given[wiring.ADAPT_VARIABLE].value if wiring.ADAPT_VARIABLE in given else None
    draft.put("toolCalling.adapt", adapt.split(",") if adapt else [])
    if (variable := given.get("PYTHONPATH")) and variable.value:
        variable.value = ":".join(one for one in variable.value.split(":") if one != middleware.PATH)
        if not variable.value:
            del given["PYTHONPATH"]
    draft.engine.env = [one for name, one in given.items() if name not in _VARIABLES]


def _remove(draft: Draft, *words: str) -> bool:
    """Whether vLLM's command had these words in a row."""
    command = draft.engine.command
    for start in range(len(command)):
        if command[start : start + len(words)] == [*words]:
            del command[start : start + len(words)]
            return True
    return False


def _less(given: Json, ours: Json) -> Json:
    return {key: value for key, value in given.items() if value not in (ours.get(key), {}, [])}
