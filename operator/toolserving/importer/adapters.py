"""LoRA adapters, from vLLM's command line and from production-stack's LoraAdapter objects."""

import json

from pydantic import ValidationError

from toolserving.api.base import Json
from toolserving.api.spec import ModelSpec
from toolserving.importer import variables
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.source import LoraAdapter

FLAG = "--lora-modules"
_UNGATED = "neither pinned nor gated"


def from_flag(draft: Draft, values: list[str]) -> bool:
    """Whether `model.adapters` can say all that the flag says. The spec takes the one or the other, never both."""
    adapters = [_adapter(value) for value in values if value]
    if _carry(draft, adapters):
        return True
    draft.note(
        Kind.TODO,
        f"{FLAG} stays in engine.args, so its adapters are {_UNGATED}. model.adapters takes up to 16, each with a name "
        "of its own, a name on the hub or an absolute path, and no other setting.",
    )
    return False


def carry_loaded(draft: Draft) -> None:
    """The controller of these objects finds pods by their label `model`, so it would not load them on the new ones."""
    label = draft.deployment.spec.template.metadata.labels.get("model")
    for found in map(LoraAdapter.read, draft.beside("LoraAdapter")):
        if found.spec.base_model != label:
            continue
        source, title = found.spec.adapter_source, f"LoraAdapter {found.metadata.name}"
        model = source.repository if source.type == "huggingface" else source.adapter_path
        adapters = [*draft.get("model.adapters", []), {"name": source.adapter_name, "model": model}]
        if FLAG in str(draft.get("engine.args")) or not _carry(draft, adapters):
            draft.note(Kind.LOST, f"{title}: its controller will not find the new pods. Add it to model.adapters.")
            continue
        draft.note(Kind.CHANGED, f"{title} is now in model.adapters, so every replica serves it, and it is gated.")
        token = source.credentials_secret_ref
        if token and token.as_given() != draft.get("model.tokenSecretRef"):
            draft.note(
                Kind.TODO,
                f"{title} has a hub token of its own. Make sure that model.tokenSecretRef can read {model} too.",
            )
    if variables.values(draft).get("VLLM_ALLOW_RUNTIME_LORA_UPDATING", "").strip().lower() in ("1", "true"):
        draft.note(
            Kind.TODO,
            f"VLLM_ALLOW_RUNTIME_LORA_UPDATING lets adapters be loaded while vLLM runs, and those are {_UNGATED}. "
            "List them in model.adapters, then remove the variable and any sidecar that loads them.",
        )


def _adapter(value: str) -> Json:
    """Read as vLLM reads it. `base_model_name` only labels the adapter in `/v1/models`."""
    if "=" in value and "," not in value:
        name, _, path = value.partition("=")
        return {"name": name, "model": path}
    try:
        given = json.loads(value)
    except (ValueError, RecursionError):
        return {}
    if not isinstance(given, dict):
        return {}
    return {"model" if key == "path" else key: item for key, item in given.items() if item and key != "base_model_name"}


def _carry(draft: Draft, adapters: list[Json]) -> bool:
    try:
        ModelSpec.model_validate(draft.get("model", {}) | {"adapters": adapters})
    except ValidationError:
        return False
    if adapters:
        draft.put("model.adapters", adapters)
    return True
