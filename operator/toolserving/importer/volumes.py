"""Hands the cache, shared memory and the chat template to the operator's own volumes, and keeps the others apart."""

import re
from pathlib import PurePosixPath

from toolserving.importer import variables
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.source import Mount, Volume, VolumeClaim
from toolserving.workloads.pod import CACHE

_OPERATORS_VOLUMES = ("cache", "shm", "chat-template")
_HUB_CACHES = ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "TRANSFORMERS_CACHE")


def carry_volumes(draft: Draft) -> None:
    pod = draft.pod
    _note_claims(draft)
    _note_frozen_cache(draft)
    handed = {name: volume for name, volume in (("cache", _cache(draft)), ("shm", _shared_memory(draft))) if volume}
    # Merged by name, a volume of the user's and one of the operator's would become one with two sources.
    renamed = {name: f"imported-{name}" for name in _OPERATORS_VOLUMES} | {
        old.name: name for name, old in handed.items()
    }
    template = draft.get("toolCalling.chatTemplate.name")
    replaced = [*handed.values(), *(one for one in pod.volumes if one.config_map and one.config_map.name == template)]
    draft.engine.volume_mounts = [
        mount
        for mount in draft.engine.volume_mounts
        if all(mount.name != volume.name for volume in replaced) or _is_named(draft, mount) or _is_shared(draft, mount)
    ]
    mounts = [mount for container in (*pod.containers, *pod.init_containers) for mount in container.volume_mounts]
    mounted = {mount.name for mount in mounts}
    pod.volumes = [volume for volume in pod.volumes if volume.name in mounted and volume not in handed.values()]
    parts: list[Mount | Volume] = [*mounts, *pod.volumes]
    for part in parts:
        part.name = renamed.get(part.name, part.name)


def _note_claims(draft: Draft) -> None:
    given = map(VolumeClaim.read, draft.beside("PersistentVolumeClaim"))
    modes = {claim.metadata.name: str(claim.spec.get("accessModes", "")) for claim in given}
    for volume in draft.pod.volumes:
        if volume.persistent_volume_claim:
            name = volume.persistent_volume_claim.claim_name
            if problem := _sharing(modes.get(name, "")):
                draft.note(Kind.TODO, f"Old and new pods mount claim {name} at the same time. {problem}.")
        elif "ephemeral" in volume.as_given() and draft.deployment.kind == "StatefulSet":
            draft.note(
                Kind.CHANGED,
                f"Each pod's claim for {volume.name} starts empty, and goes with the pod. "
                "To keep the weights, set model.cache to a claim that the pods can share.",
            )


def _sharing(modes: str) -> str | None:
    if "Many" in modes:
        return None
    if "ReadWriteOncePod" in modes:
        return "It is ReadWriteOncePod, so the new ones cannot start. Give them another claim"
    if "ReadWriteOnce" in modes:
        return "It is ReadWriteOnce, so they must all fit on one node. If they do not, use a ReadWriteMany claim"
    return "If it is ReadWriteOnce, they must fit on one node"


def _note_frozen_cache(draft: Draft) -> None:
    known = variables.values(draft)
    cache = next((known[name] for name in _HUB_CACHES if name in known), f"{_home(known)}/hub")
    found = draft.mounted_at(cache)
    is_frozen = known.get("HF_HUB_OFFLINE", "").lower() in ("1", "true") or (found and _is_read_only(*found[:2]))
    is_pinned = re.fullmatch("[0-9a-f]{40}", draft.get("model.revision", ""))
    if is_frozen and not is_pinned and not draft.get("model.name").startswith("/"):
        draft.note(
            Kind.TODO,
            f"vLLM cannot download into {cache}, and the operator would ask it for the hub's newest commit. "
            "Set model.revision to the full commit that is there, which is the name of a folder under `snapshots`.",
        )


def _home(known: dict[str, str]) -> str:
    return known.get("HF_HOME", f"{known.get('HOME', '/root')}/.cache/huggingface")


def _is_read_only(mount: Mount, volume: Volume) -> bool:
    return mount.read_only or bool(volume.persistent_volume_claim and volume.persistent_volume_claim.read_only)


def _cache(draft: Draft) -> Volume | None:
    """A claim becomes `model.cache` only if the weights lie where the operator will look for them, and write them."""
    known = variables.values(draft)
    home = _home(known)
    elsewhere = known.keys() & _HUB_CACHES or re.search("--download[-_]dir", str(draft.get("engine.args")))
    if elsewhere or draft.get("model.name").startswith("/") or not (found := draft.mounted_at(home)):
        return None
    mount, volume, within = found
    in_the_way = any(
        other is not mount and other.mount_path.rstrip("/") == CACHE for other in draft.engine.volume_mounts
    )
    if not volume.persistent_volume_claim or within != PurePosixPath() or in_the_way or _is_read_only(mount, volume):
        return None
    draft.put("model.cache", {"claimName": volume.persistent_volume_claim.claim_name})
    draft.engine.env = [variable for variable in draft.engine.env if variable.name != "HF_HOME"]
    return volume


def _shared_memory(draft: Draft) -> Volume | None:
    found = draft.mounted_at("/dev/shm")
    return (
        found[1] if found and found[0].mount_path.startswith("/dev/shm") and "emptyDir" in found[1].as_given() else None
    )


def _is_shared(draft: Draft, mount: Mount) -> bool:
    """Whether a sidecar has the volume at the same path, and so may hand vLLM paths in it, as one for LoRA does."""
    theirs = (one for other in draft.sidecars for one in other.volume_mounts)
    is_ours = mount.mount_path.rstrip("/") in (CACHE, "/dev/shm")
    return not is_ours and any((one.name, one.mount_path) == (mount.name, mount.mount_path) for one in theirs)


def _is_named(draft: Draft, mount: Mount) -> bool:
    """Whether the model, an adapter, an argument or a variable still points into a mount."""
    texts = [draft.get("model.name"), draft.get("model.adapters"), draft.get("engine.args"), variables.values(draft)]
    return mount.mount_path.rstrip("/") in str(texts)
