"""Turns a workload that runs vLLM into a ToolServing, and says what it could not carry over."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.resource import InvalidSpec, parse
from toolserving.api.spec import Spec
from toolserving.api.status import Settings
from toolserving.engine import context
from toolserving.engine.presets import preset_for
from toolserving.importer import exported, workloads
from toolserving.importer.adapters import carry_loaded
from toolserving.importer.capacity import carry_gpus, carry_rollout
from toolserving.importer.command_line import likelihood, vllm_arguments
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.flags import carry_flags
from toolserving.importer.handover import carry_service, note_last_steps, selects
from toolserving.importer.image import carry_image
from toolserving.importer.plain_secrets import lift_secrets
from toolserving.importer.pod import carry_pod, keep_privileges
from toolserving.importer.selectors import note_routers, note_uncovered, routing_labels
from toolserving.importer.source import CannotImport, ConfigMap, Container, Deployment, Service
from toolserving.importer.tool_calling import settle_tool_calling
from toolserving.importer.variables import carry_environment, carry_secrets
from toolserving.importer.volumes import carry_volumes
from toolserving.workloads.pod import engine_pod

__all__ = ["CannotImport", "Choices", "Imported", "Kind", "convert"]


@dataclass(frozen=True)
class Choices:
    """What the user says, where the Deployment does not."""

    name: str | None = None
    namespace: str | None = None
    version: str | None = None
    parser: str | None = None
    container: str | None = None
    only: str | None = None


@dataclass(frozen=True)
class Imported:
    deployment: str
    resource: Json
    notes: list[tuple[Kind, str]]
    kind: str = "Deployment"


def convert(documents: list[Json], choices: Choices, around: Sequence[Json] = ()) -> list[Imported]:
    """One ToolServing for each workload that runs vLLM.

    The other documents, and those `around` them, are searched for what it refers to and what refers to it.
    """
    chosen, skipped = workloads.choose(documents, choices.only)
    if choices.name and len(chosen) > 1:
        raise CannotImport(f"--name is for one Deployment, and {len(chosen)} run vLLM. Choose one with --only.")
    results = [_convert(one, [*documents, *around], choices, is_alone=len(chosen) == 1) for one in chosen]
    results[0].notes.extend((Kind.LOST, text) for text in skipped)
    return results


def _convert(deployment: Deployment, documents: list[Json], choices: Choices, *, is_alone: bool) -> Imported:
    old = deployment.metadata
    old.namespace = old.namespace or choices.namespace
    try:
        draft = _draft(deployment, documents, choices, is_alone=is_alone)
        spec = parse(_resource(draft)).spec
        settings = Settings.model_validate(draft.get("toolCalling") | {"chatTemplate": None})
        keep_privileges(draft, engine_pod(spec, settings, draft.engine.image, None))
        if exported.is_exported(draft):
            exported.trim(draft, spec, settings)
        preset = preset_for(spec.model.name, spec.engine.version)
        if problem := context.too_small(spec.engine.version, spec.engine.args, preset.max_tokens if preset else None):
            draft.note(Kind.TODO, problem)
    except CannotImport as error:
        raise CannotImport(f"{deployment.title}: {error}") from None
    except InvalidSpec as error:
        raise CannotImport(f"{deployment.title} would make a ToolServing that is not valid. {error}") from None
    return Imported(old.name, _resource(draft), draft.notes, deployment.kind)


def _resource(draft: Draft) -> Json:
    namespace = draft.deployment.metadata.namespace
    metadata = {"name": draft.name} | ({"namespace": namespace} if namespace else {})
    order = [field.alias for field in Spec.model_fields.values()]
    spec = dict(sorted(draft.spec.items(), key=lambda item: order.index(item[0])))
    return {"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": metadata, "spec": spec}


def _draft(deployment: Deployment, documents: list[Json], choices: Choices, *, is_alone: bool) -> Draft:
    name = choices.name or re.sub(r"[^a-z0-9]+", "-", deployment.metadata.name).lstrip("-0123456789")[:63].rstrip("-")
    draft = Draft(name, deployment, _engine(deployment, choices.container), {})
    draft.neighbours = [one for one in documents if _is_in(one, deployment.metadata.namespace)]
    draft.config_maps = {found.metadata.name: found for found in map(ConfigMap.read, draft.beside("ConfigMap"))}
    services = list(map(Service.read, draft.beside("Service")))

    if exported.is_exported(draft):
        exported.take_back(draft)
    lift_secrets(draft)
    carry_image(draft, choices.version)
    carry_flags(draft, vllm_arguments(draft))
    settle_tool_calling(draft, choices.parser, overrides=is_alone)
    carry_gpus(draft)
    carry_rollout(draft)
    carry_secrets(draft)
    carry_loaded(draft)
    carry_volumes(draft)
    carry_environment(draft)
    selectors = [deployment.spec.selector.match_labels, *(one.spec.selector for one in services if selects(one, draft))]
    carry_pod(draft, routing_labels(draft).union(*selectors))
    note_uncovered(draft)
    carry_service(draft, services)
    note_routers(draft)
    note_last_steps(draft)
    _ask_for_secret(draft)
    return draft


def _is_in(document: Json, namespace: str | None) -> bool:
    theirs = workloads.metadata_of(document).get("namespace")
    return not namespace or not theirs or namespace == theirs


def _engine(deployment: Deployment, wanted: str | None) -> Container:
    containers = deployment.spec.template.spec.containers
    best = max(map(likelihood, containers), default=0)
    found = [one for one in containers if (one.name == wanted if wanted else likelihood(one) == best)]
    if len(found) != 1:
        listed = ", ".join(container.name for container in containers) or "none"
        raise CannotImport(f"Say with --container which container runs vLLM. The pod has: {listed}.")
    return found[0]


def _ask_for_secret(draft: Draft) -> None:
    needed = {key: origin for key, origin in draft.secret_keys.items() if repr(key) in str(draft.spec)}
    if needed:
        sources = "; ".join(f"{key} from {origin}" for key, origin in needed.items())
        create = draft.kubectl(
            f"create secret generic {draft.secret_name} "
            + " ".join(f'--from-literal={key}="${{{key}:?}}"' for key in needed)
        )
        draft.note(
            Kind.TODO,
            f"Secrets that are not in a Secret were left out ({sources}). Set them as shell variables, then: {create}",
        )
