"""Hands the cache, shared memory and the chat template to the operator's own volumes, and keeps the others apart."""

import re
from pathlib import PurePosixPath

from toolserving.importer import variables
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.source import Mount, Volume
from toolserving.workloads.pod import CACHE

_OPERATORS = ("cache", "shm", "chat-template")
_HUB_CACHES = ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "TRANSFORMERS_CACHE")


def carry_volumes(draft: Draft) -> None:
    pod = draft.pod
    for volume in pod.volumes:
        if claim := volume.persistent_volume_claim:
            draft.note(
                Kind.TODO,
                f"Old and new pods mount claim {claim.claim_name} at the same time. "
                "If it is ReadWriteOnce, they must fit on one node.",
            )
    handed = {name: volume for name, volume in (("cache", _cache(draft)), ("shm", _shared_memory(draft))) if volume}
    # Merged by name, a volume of the user's and one of the operator's would become one with two sources.
    renamed = {name: f"imported-{name}" for name in _OPERATORS} | {old.name: name for name, old in handed.items()}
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


def _cache(draft: Draft) -> Volume | None:
    """A claim becomes `model.cache` only if the weights lie where the operator will look for them."""
    known = variables.values(draft)
    home = known.get("HF_HOME", f"{known.get('HOME', '/root')}/.cache/huggingface")
    elsewhere = known.keys() & _HUB_CACHES or re.search("--download[-_]dir", str(draft.get("engine.args")))
    if elsewhere or draft.get("model.name").startswith("/") or not (found := draft.mounted_at(home)):
        return None
    mount, volume, within = found
    in_the_way = any(
        other is not mount and other.mount_path.rstrip("/") == CACHE for other in draft.engine.volume_mounts
    )
    if not volume.persistent_volume_claim or within != PurePosixPath() or in_the_way:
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
    theirs = (one for other in draft.pod.containers if other is not draft.engine for one in other.volume_mounts)
    is_ours = mount.mount_path.rstrip("/") in (CACHE, "/dev/shm")
    return not is_ours and any((one.name, one.mount_path) == (mount.name, mount.mount_path) for one in theirs)


def _is_named(draft: Draft, mount: Mount) -> bool:
    """Whether the model, an argument or a variable still points into a mount."""
    texts = [draft.get("model.name"), draft.get("engine.args"), variables.values(draft)]
    return mount.mount_path.rstrip("/") in str(texts)
