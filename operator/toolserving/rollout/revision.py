"""From a spec and its pins to a revision."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from toolserving.api.base import Json
from toolserving.api.resource import InvalidSpec, ToolServing
from toolserving.api.spec import Spec
from toolserving.api.status import Revision, Settings
from toolserving.engine import adaptations, contract, defects, guard
from toolserving.engine.image import EXAMPLES, is_official, reference
from toolserving.engine.presets import Preset, preset_for
from toolserving.workloads import adapters, configs, middleware, pod, workload
from toolserving.workloads.meta import digest


@dataclass(frozen=True)
class Pins:
    digest: str | None
    commit: str | None
    adapters: Mapping[str, str] = field(default_factory=dict)
    """The commit of each adapter, by its name. One that is left out keeps the revision that the spec gives it."""


@dataclass(frozen=True)
class Target:
    """A revision, and all that it takes to run it."""

    revision: Revision
    blueprint: workload.Blueprint
    configs: dict[str, Json]


def settings_for(spec: Spec) -> Settings:
    """Fills in what the preset knows, and refuses a spec that cannot keep its promise."""
    asked, engine = spec.tool_calling, spec.engine
    preset = preset_for(spec.model.name, engine.version)
    parser = asked.parser or (preset.parser if preset else None)
    if parser is None:
        raise InvalidSpec(f"spec.toolCalling.parser: no preset knows {spec.model.name}, so name vLLM's parser for it")
    settings = Settings(parser=parser, strict_level=asked.strict_level or "parameter")
    if preset:
        sampling = {"temperature": preset.temperature, "maxTokens": preset.max_tokens, "extraBody": preset.extra_body}
        settings.preset = preset.name
        settings.reasoning_parser = preset.reasoning_parser
        settings.tokenizer_mode = preset.tokenizer_mode
        settings.sampling = {key: value for key, value in sampling.items() if value is not None}
        settings.skip_traits = list(preset.cannot) or None
        if parser == preset.parser:
            if preset.chat_template and not asked.chat_template and is_official(engine.image):
                settings.chat_template = f"{EXAMPLES}/{preset.chat_template}"
            settings.strict_level = asked.strict_level or _strict_level(spec, preset)
    if asked.reasoning_parser:
        settings.reasoning_parser = None if asked.reasoning_parser == "none" else asked.reasoning_parser
    needed = adaptations.needed(engine.version, parser, settings.strict_level, settings.preset)
    settings.adapt = [*(needed if asked.adapt is None else dict.fromkeys(asked.adapt))]
    settings.known_defects = defects.met(engine.version, parser, settings.preset, settings.adapt, engine.args) or None
    findings = contract.refusals(
        engine.version,
        parser=parser,
        reasoning_parser=settings.reasoning_parser,
        strict_level=settings.strict_level,
        nodes=engine.nodes,
        marks_tools="markStrict" in settings.adapt,
    ) + guard.refusals(engine.version, engine.args, [variable.name for variable in engine.env])
    if findings:
        raise InvalidSpec(*(f"{finding.field}: {finding.message}" for finding in findings))
    return settings


def target_for(
    resource: ToolServing, settings: Settings, pins: Pins, config_map: Callable[[str], Json | None], now: datetime
) -> Target:
    spec, engine = _with_pinned_adapters(resource.spec, pins), resource.spec.engine
    image = engine.tagged_image + (f"@{pins.digest}" if pins.digest else "")

    def look_up(name: str) -> Json | None:
        return middleware.config_map() if name == middleware.CONFIG_MAP else config_map(name)

    def frozen(*, worker: bool) -> tuple[Json, dict[str, Json]]:
        return configs.freeze(resource, pod.engine_pod(spec, settings, image, pins.commit, worker=worker), look_up)

    template, copies = frozen(worker=False)
    contents = map(configs.content_of, copies.values())
    name = _hash(spec, pins, [content for content in contents if content != middleware.config_map()])
    revision = Revision(
        revision=name,
        version=engine.version,
        image=image,
        model=spec.model.name,
        model_revision=pins.commit,
        served_name=spec.model.names_for_clients[0],
        adapters=adapters.adapters_of(spec) or None,
        gpus=engine.gpus * engine.nodes,
        settings=settings,
        since=now,
    )
    worker = frozen(worker=True)[0] if engine.nodes > 1 else None
    return Target(revision, workload.blueprint(resource, name, template, worker), copies)


def tag_of(revision: Revision) -> str:
    return reference(revision.image).tag or ""


def is_same_model(one: Revision, other: Revision) -> bool:
    return (one.model, one.model_revision) == (other.model, other.model_revision)


def _with_pinned_adapters(spec: Spec, pins: Pins) -> Spec:
    pinned = [one.but(revision=pins.adapters.get(one.name, one.revision)) for one in spec.model.adapters]
    return spec.but(model=spec.model.but(adapters=pinned))


def _strict_level(spec: Spec, preset: Preset) -> str:
    """Mistral's grammar takes its own tokenizer and tools that are marked, and a spec may do without either."""
    mode = guard.value_of(spec.engine.version, spec.engine.args, "--tokenizer-mode")
    adapt = spec.tool_calling.adapt
    has_both = mode in (None, "auto", "mistral") and (adapt is None or "markStrict" in adapt)
    return preset.strict_level or ("parameter" if has_both or preset.parser != contract.OWN_GRAMMAR else "auto")


def _hash(spec: Spec, pins: Pins, contents: list[Json]) -> str:
    """Covers what the user asked, never how it is rendered: a new operator must restart nothing.

    Pins stand in for the tag and the branch, so that writing them into the spec restarts nothing either.
    """
    served = [adapter.as_json() for adapter in adapters.adapters_of(spec)]
    return digest(
        spec.model.as_asked() | {"revision": pins.commit} | ({"adapters": served} if served else {}),
        spec.engine.as_asked() | {"tag": None if pins.digest else spec.engine.image_tag, "digest": pins.digest},
        spec.tool_calling.as_asked(),
        spec.api_key_secret_ref and spec.api_key_secret_ref.as_asked(),
        spec.pod_template,
        spec.rollout.drain_timeout.seconds,
        sorted(map(digest, contents)),
        *([] if spec.live.enabled else [{"live": False}]),
    )
