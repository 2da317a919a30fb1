"""What a driver for Dynamic Resource Allocation would publish, and a template that asks for its devices."""

from sandbox.objects import Json
from toolserving.workloads.devices import API_VERSION, TEMPLATE

DRIVER = "gpu.sandbox.example"


def device_class() -> Json:
    selector = {"cel": {"expression": f"device.driver == '{DRIVER}'"}}
    return _object("DeviceClass", {"name": DRIVER}, {"selectors": [selector]})


def resource_slice(node: str, gpus: int) -> Json:
    pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
    spec = {"driver": DRIVER, "nodeName": node, "pool": pool, "devices": [{"name": f"gpu-{n}"} for n in range(gpus)]}
    return _object("ResourceSlice", {"name": node}, spec)


def claim_template(namespace: str, name: str, gpus: int, **request: object) -> Json:
    requests = [{"name": "gpus", "exactly": {"deviceClassName": DRIVER, "count": gpus} | request}]
    return _object(TEMPLATE, {"name": name, "namespace": namespace}, {"spec": {"devices": {"requests": requests}}})


def _object(kind: str, metadata: Json, spec: Json) -> Json:
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}
