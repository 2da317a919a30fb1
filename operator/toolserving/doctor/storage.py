"""Is there somewhere to put the weights?"""

from collections.abc import Sequence
from pathlib import PurePosixPath

from toolserving.api.base import Json
from toolserving.doctor.amounts import asked, quantity, shown
from toolserving.doctor.diagnosis import Diagnosis, fail, ok, unknown, warn
from toolserving.doctor.subject import Subject
from toolserving.workloads.meta import name_of
from toolserving.workloads.pod import engine_of

# The usual default classes of EKS, GKE, AKS, k3s and kind.
ONE_NODE_ONLY = {
    "ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "kubernetes.io/aws-ebs", "pd.csi.storage.gke.io",
    "kubernetes.io/gce-pd", "disk.csi.azure.com", "rancher.io/local-path",
}  # fmt: skip
_USE_A_CACHE = "Set model.cache to a ReadWriteMany claim"


def cache(
    subject: Subject, claim: Json | None, size: int | None, classes: Sequence[Json] | None, drivers: Sequence[Json]
) -> Diagnosis:
    """`claim` is live, or about to be applied. `classes` is None for a user who may not list them."""
    assert subject.spec.model.cache
    name = subject.spec.model.cache.claim_name
    if claim is None:
        return fail(f"PersistentVolumeClaim {name} does not exist.", "Create it, with the access mode ReadWriteMany.")
    modes, status = claim["spec"].get("accessModes", []), claim.get("status", {})
    if trouble := _too_small(name, claim, size) or _unprovided(name, claim, classes):
        return trouble
    if "ReadWriteMany" not in modes:
        if modes == ["ReadOnlyMany"]:
            return warn(f"{name} is ReadOnlyMany.", "Fill it beforehand, and set HF_HUB_OFFLINE=1 in engine.env.")
        several = subject.spec.engine.nodes > 1 or (subject.spec.replicas > 1 and "ReadWriteOncePod" in modes)
        return (fail if several else warn)(
            f"{name} is {', '.join(modes)}, so a pod on a second node cannot start, a candidate's too.",
            "Use a ReadWriteMany claim.",
        )
    provisioner = (_class_of(claim, classes or []) or {}).get("provisioner")
    policies = [driver["spec"].get("fsGroupPolicy") for driver in drivers if name_of(driver) == provisioner]
    if subject.user and policies and policies != ["File"]:
        return warn(
            f"{provisioner} ignores fsGroup on shared volumes, so user {subject.user} may fail to write to {name}.",
            "Make the volume's root writable for group 0, or set its owner as runAsUser in podTemplate.",
        )
    room = f"{name} is ReadWriteMany, {shown('storage', _capacity(claim))}, {status.get('phase', 'in the file')}"
    return ok(f"{room}, for {shown('storage', size)} of weights." if size else f"{room}; the weights' size is unknown.")


def without_cache(subject: Subject, size: int | None, classes: Sequence[Json] | None) -> Diagnosis:
    model = subject.spec.model
    place = model.name if model.is_path else subject.variable("HF_HUB_CACHE") or subject.variable("HF_HOME")
    volume = _volume_at(subject.engine, place) if place else None
    if model.is_path:
        if volume is None:
            return warn(f"No volume is mounted at {place}.", "Mount one in podTemplate, unless the image holds it.")
        return ok(f"The model is on the volume {volume['name']}.")
    if volume and "emptyDir" not in volume:
        name, claim = f"The volume {volume['name']}", volume.get("ephemeral", {}).get("volumeClaimTemplate")
        trouble = claim and (_too_small(name, claim, size) or _unprovided(name, claim, classes))
        return trouble or ok(f"Each pod downloads the weights to the volume {volume['name']}.")
    reserved = asked(subject.engine)["ephemeral-storage"]
    weights = f"{shown('storage', size)} of weights" if size else "the weights"
    if not reserved or reserved < (size or 0):
        return warn(
            f"Each pod downloads {weights} to its node's disk, of which it asks for {shown('storage', reserved)}.",
            f"{_USE_A_CACHE}, or request enough ephemeral-storage in podTemplate.",
        )
    message = f"Each pod asks for {shown('storage', reserved)} of its node's disk, for {weights}"
    return ok(f"{message}.") if size else unknown(f"{message}, whose size is unknown.")


def _too_small(name: str, claim: Json, size: int | None) -> Diagnosis | None:
    if size and _capacity(claim) < size:
        return fail(
            f"{name} has {shown('storage', _capacity(claim))}, and the weights are {shown('storage', size)}.",
            "Make it larger. Ignore this if its driver sets no limit, as with EFS or a bucket.",
        )
    return None


def _unprovided(name: str, claim: Json, classes: Sequence[Json] | None) -> Diagnosis | None:
    spec = claim["spec"]
    if classes is None or spec.get("volumeName") or spec.get("storageClassName") == "":
        return None
    found, choice = _class_of(claim, classes), ", ".join(map(name_of, classes)) or "none"
    if found is None:
        wanted = f"StorageClass {spec['storageClassName']}" if "storageClassName" in spec else "a default StorageClass"
        return fail(f"{name} needs {wanted}, which is missing.", f"Set storageClassName. The cluster has: {choice}.")
    if "ReadWriteMany" in spec.get("accessModes", []) and found["provisioner"] in ONE_NODE_ONLY:
        return fail(
            f"{name} is ReadWriteMany, which StorageClass {name_of(found)} cannot give.",
            f"Set storageClassName to a shared file system's. The cluster has: {choice}.",
        )
    return None


def _class_of(claim: Json, classes: Sequence[Json]) -> Json | None:
    def is_meant(found: Json) -> bool:
        default = found["metadata"].get("annotations", {}).get("storageclass.kubernetes.io/is-default-class")
        named = claim["spec"].get("storageClassName")
        return bool(default == "true" if named is None else name_of(found) == named)

    return next(filter(is_meant, classes), None)


def _capacity(claim: Json) -> int:
    given = claim.get("status", {}).get("capacity") or claim["spec"].get("resources", {}).get("requests", {})
    return int(quantity(given.get("storage", 0)))


def _volume_at(pod: Json, path: str) -> Json | None:
    mounts = [
        it for it in engine_of(pod).get("volumeMounts", []) if PurePosixPath(path).is_relative_to(it["mountPath"])
    ]
    name = max(mounts, key=lambda mount: len(mount["mountPath"]))["name"] if mounts else None
    return next((volume for volume in pod["spec"].get("volumes", []) if volume["name"] == name), None)
