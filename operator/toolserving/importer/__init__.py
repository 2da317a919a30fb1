"""Turns a hand-written vLLM Deployment into a ToolServing, and says what it could not carry over."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.resource import InvalidSpec, parse
from toolserving.api.spec import Spec
from toolserving.api.status import Settings
from toolserving.engine import context
from toolserving.engine.presets import preset_for
from toolserving.importer.capacity import carry_gpus, carry_rollout
from toolserving.importer.command_line import likelihood, vllm_arguments
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.flags import carry_flags
from toolserving.importer.handover import carry_service, note_routers, selects
from toolserving.importer.image import carry_image
from toolserving.importer.plain_secrets import lift_secrets
from toolserving.importer.pod import carry_pod, keep_privileges
from toolserving.importer.source import Autoscaler, CannotImport, ConfigMap, Container, Deployment, Service
from toolserving.importer.tool_calling import settle_tool_calling
from toolserving.importer.variables import carry_environment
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


@dataclass(frozen=True)
class Imported:
    deployment: str
    resource: Json
    notes: list[tuple[Kind, str]]


def convert(documents: list[Json], choices: Choices) -> list[Imported]:
    """One ToolServing for each Deployment that runs vLLM. The other documents are searched for what it refers to."""
    deployments = [Deployment.read(document) for document in documents if document.get("kind") == "Deployment"]
    if not deployments:
        kinds = sorted({str(document.get("kind", "an object with no kind")) for document in documents})
        raise CannotImport(f"The input has no Deployment. It has: {', '.join(kinds) or 'nothing'}.")
    if len(deployments) > 1:
        deployments = [found for found in deployments if any(map(likelihood, found.spec.template.spec.containers))]
    if not deployments:
        raise CannotImport("None of the Deployments seems to run vLLM. Give the right one alone.")
    if choices.name and len(deployments) > 1:
        raise CannotImport(f"--name is for one Deployment, and {len(deployments)} run vLLM.")
    return [_convert(deployment, documents, choices) for deployment in deployments]


def _convert(deployment: Deployment, documents: list[Json], choices: Choices) -> Imported:
    old = deployment.metadata
    old.namespace = old.namespace or choices.namespace
    try:
        draft = _draft(deployment, documents, choices)
        spec = parse(_resource(draft)).spec
        settings = Settings.model_validate(draft.get("toolCalling") | {"chatTemplate": None})
        keep_privileges(draft, engine_pod(spec, settings, draft.engine.image, None))
        preset = preset_for(spec.model.name, spec.engine.version)
        if problem := context.too_small(spec.engine.version, spec.engine.args, preset.max_tokens if preset else None):
            draft.note(Kind.TODO, problem)
    except CannotImport as error:
        raise CannotImport(f"Deployment {old.name}: {error}") from None
    except InvalidSpec as error:
        raise CannotImport(f"Deployment {old.name} would make a ToolServing that is not valid. {error}") from None
    return Imported(old.name, _resource(draft), draft.notes)


def _resource(draft: Draft) -> Json:
    namespace = draft.deployment.metadata.namespace
    metadata = {"name": draft.name} | ({"namespace": namespace} if namespace else {})
    order = [field.alias for field in Spec.model_fields.values()]
    spec = dict(sorted(draft.spec.items(), key=lambda item: order.index(item[0])))
    return {"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": metadata, "spec": spec}


def _draft(deployment: Deployment, documents: list[Json], choices: Choices) -> Draft:
    def beside(*kinds: str) -> Iterator[Json]:
        for document in documents:
            metadata, ours = document.get("metadata"), deployment.metadata.namespace
            theirs = metadata.get("namespace") if isinstance(metadata, dict) else None
            if document.get("kind") in kinds and (not ours or not theirs or ours == theirs):
                yield document

    config_maps = {found.metadata.name: found for found in map(ConfigMap.read, beside("ConfigMap"))}
    services = list(map(Service.read, beside("Service")))
    name = choices.name or re.sub(r"[^a-z0-9]+", "-", deployment.metadata.name).lstrip("-0123456789")[:63].rstrip("-")
    draft = Draft(name, deployment, _engine(deployment, choices.container), config_maps)

    lift_secrets(draft)
    carry_image(draft, choices.version)
    carry_flags(draft, vllm_arguments(draft))
    if not draft.get("model.name"):
        raise CannotImport(
            "vLLM's command line names no model. Put it first after `vllm serve`, or give it as --model."
        )
    settle_tool_calling(draft, choices.parser)
    carry_gpus(draft)
    carry_rollout(draft)
    carry_volumes(draft)
    carry_environment(draft)
    selectors = [deployment.spec.selector.match_labels, *(one.spec.selector for one in services if selects(one, draft))]
    carry_pod(draft, {label for selector in selectors for label in selector})
    carry_service(draft, services, list(map(Autoscaler.read, beside("HorizontalPodAutoscaler", "ScaledObject"))))
    others = map(Deployment.read, beside("Deployment"))
    note_routers(draft, [other for other in others if other.metadata.name != deployment.metadata.name])
    _ask_for_secret(draft)
    return draft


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
