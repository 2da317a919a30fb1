"""Volumes as local directories, and a provisioner that gives each claim one."""

import shutil
from pathlib import Path

from sandbox.node.api import ApiError, path_of
from sandbox.node.environment import ConfigError, View, field, read_data
from sandbox.node.machine import Machine, Tasks
from sandbox.objects import Json

STORAGE_CLASS = "standard"


async def set_up(machine: Machine, pod: Json, address: str, volume: Json, directory: Path) -> Path:
    """Where the volume is: `directory`, filled, unless it lives elsewhere."""
    if "hostPath" in volume:
        return Path(volume["hostPath"]["path"])
    if "persistentVolumeClaim" in volume:
        name = volume["persistentVolumeClaim"]["claimName"]
        return _claim_directory(machine, pod["metadata"]["namespace"], name)
    files: dict[str, bytes] = {}
    for source in volume["projected"].get("sources") or [] if "projected" in volume else [volume]:
        files |= await _files(machine, pod, address, source)
    _write(directory, files)
    return directory


async def _files(machine: Machine, pod: Json, address: str, source: Json) -> dict[str, bytes]:
    if "emptyDir" in source:
        return {}
    if "downwardAPI" in source:
        items = [item for item in source["downwardAPI"].get("items", []) if "fieldRef" in item]
        view = View(machine, pod["metadata"]["namespace"], address, {str(machine.directory): machine.directory})
        texts = {item["path"]: field(pod, address, item["fieldRef"]["fieldPath"]) for item in items}
        return {path: (await view.localise(text)).encode() for path, text in texts.items()}
    if "serviceAccountToken" in source:
        wanted = source["serviceAccountToken"]
        return {wanted["path"]: await _token(machine, pod, wanted)}
    if ref := source.get("configMap") or source.get("secret"):
        kind, optional = "secret" if "secret" in source else "configmap", ref.get("optional", False)
        data = await read_data(machine, pod, kind, ref.get("name") or ref["secretName"], optional)
        if not ref.get("items"):
            return data
        for item in ref["items"]:
            if item["key"] not in data and not optional:
                what = "secret" if kind == "secret" else "config"
                raise ConfigError(f"{kind} references non-existent {what} key: {item['key']}")
        return {item["path"]: data[item["key"]] for item in ref["items"] if item["key"] in data}
    raise ConfigError(f"the sandbox does not support {', '.join(source.keys() - {'name'})} volumes")


async def _token(machine: Machine, pod: Json, wanted: Json) -> bytes:
    metadata = pod["metadata"]
    account = path_of("serviceaccounts", metadata["namespace"], pod["spec"]["serviceAccountName"])
    spec = {
        "audiences": [wanted["audience"]] if wanted.get("audience") else [],
        "expirationSeconds": wanted.get("expirationSeconds"),
        "boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": metadata["name"], "uid": metadata["uid"]},
    }
    try:
        request = await machine.api.call("POST", f"{account}/token", {"spec": spec})
    except ApiError as error:
        raise ConfigError(f"failed to fetch token: {error}") from error
    return str(request["status"]["token"]).encode()


def _write(directory: Path, files: dict[str, bytes]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        # As with a kubelet, a reader never sees half of a file that is being refreshed.
        (directory / "..new").write_bytes(content)
        (directory / "..new").replace(directory / name)


def _claim_directory(machine: Machine, namespace: str, name: str) -> Path:
    directory = machine.directory / "claims" / namespace / name
    directory.mkdir(parents=True, exist_ok=True)
    return directory


async def provision(machine: Machine) -> None:
    """Makes a volume for each claim on the default class; the real controller binds the two."""
    api, tasks = machine.api, Tasks()

    async def create_volume(claim: Json) -> None:
        ref = {key: claim["metadata"][key] for key in ("namespace", "name", "uid")}
        spec = {
            "storageClassName": STORAGE_CLASS,
            "accessModes": claim["spec"]["accessModes"],
            "capacity": claim["spec"]["resources"]["requests"],
            "claimRef": ref,
            "hostPath": {"path": str(_claim_directory(machine, ref["namespace"], ref["name"]))},
        }
        volume = {"metadata": {"name": f"pvc-{ref['uid']}"}, "spec": spec}
        await api.attempt("POST", "/api/v1/persistentvolumes", volume)

    async def delete_volume(uid: str) -> None:
        await api.attempt("DELETE", f"/api/v1/persistentvolumes/pvc-{uid}")

    def changed(claim: Json) -> None:
        if claim["spec"].get("storageClassName") == STORAGE_CLASS and not claim["spec"].get("volumeName"):
            tasks.start(create_volume(claim))

    def deleted(claim: Json) -> None:
        metadata = claim["metadata"]
        shutil.rmtree(_claim_directory(machine, metadata["namespace"], metadata["name"]), ignore_errors=True)
        tasks.start(delete_volume(metadata["uid"]))

    default = {"storageclass.kubernetes.io/is-default-class": "true"}
    storage_class = {"metadata": {"name": STORAGE_CLASS, "annotations": default}, "provisioner": "sandbox/directory"}
    await api.attempt("POST", "/apis/storage.k8s.io/v1/storageclasses", storage_class)
    await api.watch("persistentvolumeclaims", changed, deleted)
