"""What differs between two revisions, read from their stored pods."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from toolserving.api.base import Json
from toolserving.engine.arguments import is_flag
from toolserving.engine.image import reference
from toolserving.pod import wiring
from toolserving.workloads import adapters
from toolserving.workloads.merge import MERGE_KEYS
from toolserving.workloads.meta import is_reserved
from toolserving.workloads.pod import engine_of
from toolserving.workloads.workload import Blueprint

IMAGE, DIGEST, MODEL, COMMIT, CHAT_TEMPLATE = "image", "digest", "model", "model revision", "chat template"
ADAPT = "toolCalling.adapt"
ADAPTER = "adapter "
_NAMED = 3
# What differs between pods that two releases of the operator made, and would crowd out what the user changed.
_OURS = re.compile(r"^--middleware|toolserving[-.]|^env (PYTHONPATH$|VLLM_ENGINE_READY_TIMEOUT_S|TOOLSERVING_)")
# A headline goes into status, events and chat rooms, so it quotes only what cannot be a secret.
_QUOTABLE = re.compile(r"--(?![\w.-]*(key|token|secret|password)\b)[\w-]+")
_WORD = re.compile(r"[\w.-]{0,20}")


@dataclass(frozen=True)
class Difference:
    part: str
    """`image`, a flag, `env NAME`, a path in the pod, and so on."""
    before: str | None
    """None if the part is absent, and empty for a flag that takes no value."""
    after: str | None

    @property
    def names_config_maps(self) -> bool:
        return self.part == CHAT_TEMPLATE or (self.part.startswith("volumes[") and self.part.endswith("configMap.name"))


def differences(old: Blueprint, new: Blueprint) -> list[Difference]:
    """The image and the model first, then flags, variables and the rest of the pod, and last the operator's own."""
    found = [found for pair in zip(_sections(old), _sections(new), strict=True) for found in between(*pair)]
    return sorted(found, key=lambda difference: bool(_OURS.search(difference.part)))


def between(old: Json, new: Json) -> list[Difference]:
    """Between any two objects, by path."""
    before, after = dict(_leaves(old)), dict(_leaves(new))
    found = (Difference(part, before.get(part), after.get(part)) for part in after | before)
    return [difference for difference in found if difference.before != difference.after]


def headline(old: Blueprint, new: Blueprint) -> str:
    """The first few differences, in a line that holds no secret."""
    found = differences(old, new)
    parts = {difference.part for difference in found}
    implied = {pin for name, pin in ((IMAGE, DIGEST), (MODEL, COMMIT)) if name in parts}
    told = [_briefly(one) for one in found if one.part not in implied and not _OURS.search(one.part)]
    more = f", and {len(told) - _NAMED} more" if len(told) > _NAMED else ""
    return ", ".join(told[:_NAMED]) + more or ("the operator's middleware" if found else "nothing in the pod")


def _briefly(difference: Difference) -> str:
    part, before, after = difference.part, difference.before, difference.after
    quotable = _QUOTABLE.fullmatch(part) and all(_WORD.fullmatch(value or "") for value in (before, after))
    if after is None:
        return f"{part} removed"
    if before is None:
        return f"{part} {after} added" if quotable and after else f"{part} added"
    if part == IMAGE and reference(before).repository == reference(after).repository:
        return f"{part} {reference(before).tag} → {reference(after).tag}"
    if part.startswith(ADAPTER):
        (old, _, old_commit), (new, _, new_commit) = before.partition("@"), after.partition("@")
        return f"{part} {old_commit[:8]} → {new_commit[:8]}" if old == new else f"{part} {old} → {new}"
    if part in (DIGEST, COMMIT):
        return f"{part} {before.removeprefix('sha256:')[:8]} → {after.removeprefix('sha256:')[:8]}"
    return f"{part} {before} → {after}" if quotable or part in (IMAGE, MODEL, ADAPT) else f"{part} changed"


def _sections(blueprint: Blueprint) -> list[Json]:
    pod, engine = blueprint.pod, engine_of(blueprint.pod)
    image, _, digest = engine["image"].partition("@")
    command = engine.get("command", [])
    model, flags = "".join(command[2:3]), _flags(command[3:])
    commit = flags.pop("--revision", None)
    for follower in "--tokenizer-revision", "--code-revision":
        if flags.get(follower) == commit:
            flags.pop(follower, None)
    volumes = {volume["name"]: volume for volume in pod["spec"].get("volumes", [])}
    template = volumes.get("chat-template", {}).get("configMap", {}).get("name")
    identity = {IMAGE: image, DIGEST: digest, MODEL: model, COMMIT: commit, CHAT_TEMPLATE: template}
    if served := adapters.adapters_in(pod):
        identity |= {ADAPTER + one.name: adapters.source(one.model, one.model_revision) for one in served}
        flags = {flag: value for flag, value in flags.items() if flag not in adapters.FLAGS}

    metadata = pod.get("metadata", {})
    rest = {
        "engine": {key: value for key, value in engine.items() if key not in ("name", "image", "command", "env")},
        "labels": {key: value for key, value in metadata.get("labels", {}).items() if not is_reserved(key)},
        "annotations": metadata.get("annotations", {}),
    } | pod["spec"]
    rest["containers"] = pod["spec"]["containers"][1:]
    rest["initContainers"] = [one for one in pod["spec"].get("initContainers", []) if one["name"] != adapters.NAME]
    rest["volumes"] = [volume for name, volume in volumes.items() if not (template and name == "chat-template")]
    env = {f"env {it['name']}": _text(it.get("valueFrom") or it.get("value", "")) for it in engine.get("env", [])}
    identity[ADAPT] = env.pop(f"env {wiring.ADAPT_VARIABLE}", "none")
    env.pop(f"env {wiring.LORA_VARIABLE}", None)
    return [{part: value for part, value in identity.items() if value}, flags, env, rest]


def _flags(words: list[str]) -> dict[str, str]:
    """A flag that is given twice keeps the values of both."""
    values: dict[str, list[str]] = {}
    current: list[str] = []
    for word in words:
        if is_flag(word):
            flag, equals, attached = word.partition("=")
            current = values.setdefault(flag, [])
            current += [attached] if equals else []
        else:
            current.append(word)
    return {flag: " ".join(given) for flag, given in values.items()}


def _leaves(node: Json, path: str = "") -> Iterator[tuple[str, str]]:
    for key, value in node.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{path}{key}.")
        elif (name := MERGE_KEYS.get(key)) and isinstance(value, list) and all(isinstance(it, dict) for it in value):
            for item in value:
                fields = {field: given for field, given in item.items() if field != name}
                where = f"{path}{key}[{item.get(name)}]"
                yield from _leaves(fields, f"{where}.") if fields else [(where, "")]
        elif value != {} or key == "emptyDir":
            yield path + key, _text(value)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)
