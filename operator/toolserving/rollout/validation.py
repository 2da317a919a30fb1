"""What is wrong with a spec, beyond its schema and its engine's contract."""

from collections.abc import Sequence
from datetime import datetime
from urllib.parse import unquote

from toolserving.api.resource import InvalidSpec
from toolserving.api.spec import Spec
from toolserving.api.status import Revision, Settings
from toolserving.engine import command, context, guard
from toolserving.engine.image import is_official, reference
from toolserving.engine.presets import preset_for
from toolserving.registry.choice import versions_in
from toolserving.registry.names import full_name
from toolserving.rollout.observed import Site
from toolserving.rollout.window import window_at
from toolserving.workloads import adapters, jobs, pod


def validate(spec: Spec, settings: Settings, site: Site, now: datetime, stable: Revision | None = None) -> None:
    template = pod.engine_pod(spec, settings, spec.engine.image, None)
    names = [str(variable["name"]) for variable in pod.engine_of(template)["env"]]
    ours = {"VLLM_API_KEY"} if spec.api_key_secret_ref else set()
    problems = [
        f"spec.podTemplate: the operator owns the variable {name}"
        for name in names
        if name in guard.OWNED_ENV - ours - command.ENV.keys()
    ]
    gate = jobs.gate_pod(spec, template, {"name": jobs.GATE, "image": site.gate_image}, {})
    jobs.fetch_resources(spec, download=True)
    images = [
        ("spec.engine.image" if container["name"] == pod.ENGINE else "spec.podTemplate", container["image"])
        for container in pod.containers_of(template)
        if container["name"] != adapters.NAME
    ] + [("spec.gate.podTemplate", it["image"]) for it in pod.containers_of(gate) if it["image"] != site.gate_image]
    problems += [
        f"{field}: this cluster allows images only from {', '.join(site.allowed_registries)}"
        for field, image in images
        if not _is_under(full_name(reference(image).repository), site.allowed_registries)
    ]
    problems += [
        f"spec.gate.suites[{index}].url: this cluster allows suites only from {', '.join(site.allowed_suite_urls)}"
        for index, suite in enumerate(spec.gate.suites)
        if suite.url and not _is_under(suite.url, site.allowed_suite_urls)
    ]
    problems += [
        f"spec.{field}: must be longer than 0s"
        for field, duration in (
            ("gate.stallTimeout", spec.gate.stall_timeout),
            ("rollout.startTimeout", spec.rollout.start_timeout),
            ("rollout.shadow.timeout", spec.rollout.shadow and spec.rollout.shadow.timeout),
            ("rollout.canary.timeout", spec.rollout.canary and spec.rollout.canary.timeout),
            ("verification.interval", spec.verification.interval),
            ("upgrade.interval", spec.upgrade and spec.upgrade.interval),
        )
        if duration and not duration.seconds
    ]
    problems += [
        f"spec.rollout.{field}: needs live.enabled, for the judge in each pod is what compares the revisions"
        for field in ("shadow", "canary")
        if getattr(spec.rollout, field) and not spec.live.enabled
    ]
    if spec.model.adapters and guard.sets(spec.engine.version, spec.engine.args, "--lora-modules"):
        problems.append("spec.engine.args: vLLM reads one --lora-modules only, so move these to model.adapters too")
    # A model that passed its gate does without, and so may one in a folder, whose owner can replace its template.
    if not spec.model.is_path and not (stable and stable.model == spec.model.name):
        problems += _missing_template(spec)
    if problems := problems + _upgrade_problems(spec, now):
        raise InvalidSpec(*problems)


def warnings(spec: Spec) -> list[str]:
    found = [f"{item.field}: {item.message}" for item in guard.warnings(spec.engine.version, spec.engine.args)]
    found += _missing_template(spec)
    found += [
        f"spec.engine.env: with {variable.name}, any client can replace an adapter that passed the gate."
        for variable in spec.engine.env
        if spec.model.adapters and variable.name == "VLLM_ALLOW_RUNTIME_LORA_UPDATING"
        if (variable.value or "").strip().lower() in ("1", "true")
    ]
    if any(suite.builtin for suite in spec.gate.suites):
        preset = preset_for(spec.model.name, spec.engine.version)
        max_tokens = spec.gate.sampling.max_tokens or (preset.max_tokens if preset else None)
        if problem := context.too_small(spec.engine.version, spec.engine.args, max_tokens):
            found.append(f"spec.engine.args: {problem}")
    if (spec.replicas, spec.rollout.max_surge, spec.rollout.approval) == (1, 0, "manual"):
        found.append("With one replica and maxSurge 0, nothing serves while a candidate waits for approval.")
    return found


def _missing_template(spec: Spec) -> list[str]:
    asked, preset = spec.tool_calling, preset_for(spec.model.name, spec.engine.version)
    file = preset.chat_template if preset and asked.parser in (None, preset.parser) else None
    if file is None or asked.chat_template or is_official(spec.engine.image):
        return []
    return [
        f"spec.toolCalling.chatTemplate: {spec.model.name} needs vLLM's examples/{file}, which {spec.engine.image} is "
        "not known to hold. Take that file from vLLM's repository, run `kubectl create configmap chat-template "
        f"--from-file=template={file}`, and set this field to {{name: chat-template, key: template}}."
    ]


def _upgrade_problems(spec: Spec, now: datetime) -> list[str]:
    problems = []
    if upgrade := spec.upgrade:
        try:
            versions_in([], upgrade.range, like_tag=spec.engine.image_tag, like_version=spec.engine.version)
        except ValueError as error:
            problems.append(f"spec.upgrade.range: {error}")
        if window := upgrade.window:
            try:
                window_at(window.schedule, window.duration.delta, window.time_zone, now)
            except ValueError as error:
                problems.append(f"spec.upgrade.window: {error}")
    return problems


def _is_under(name: str, prefixes: Sequence[str]) -> bool:
    """A prefix ends at a slash, so that `example.com` does not admit `example.com.evil.org`."""
    if not prefixes:
        return True
    climbs = ".." in unquote(name).replace("\\", "/").split("/")
    return not climbs and any(f"{name}/".startswith(f"{prefix.rstrip('/')}/") for prefix in prefixes)
