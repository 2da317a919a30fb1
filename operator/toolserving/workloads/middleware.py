"""Carries `pod/` and `judge/` into the engine's pod, as a zip on Python's path.

The zip is in a ConfigMap that is frozen with the revision. So a pod needs no second image, and a new operator changes
nothing in a pod that was verified.
"""

import base64
import io
import zipfile
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.spec import Spec
from toolserving.api.status import Settings
from toolserving.pod import wiring

NAME = "toolserving-middleware"
#: Stands for the zip's ConfigMap until the pod is frozen. No ConfigMap of a user can have this name.
CONFIG_MAP = f"({NAME})"
ZIP = "toolserving.zip"
PATH = f"/{NAME}/{ZIP}"
#: The package's name in the pod, where it must not hide a `toolserving` that the image has.
PACKAGE = "toolserving_pod"
#: The annotation of a pod that holds its `wiring.Order`, and the volume that shows it to the pod as a file.
SHADOW_ORDER = f"{names.GROUP}/shadow"
ORDERS = "toolserving-orders"
_PACKED = ("judge", "pod")


def arguments(spec: Spec, settings: Settings) -> list[str]:
    """For vLLM's command line. The last is the outermost, so the judge sees what the client sends and gets."""
    used = {
        wiring.ADAPT_TOOLS: settings.adapt,
        wiring.JUDGE_REPLIES: spec.live.enabled,
        wiring.CLOSE_AFTER_REPLY: spec.engine.close_connections,
    }
    return [word for path, is_used in used.items() if is_used for word in ("--middleware", f"{PACKAGE}.{path}")]


def environment(spec: Spec, settings: Settings) -> dict[str, str]:
    variables = {wiring.ADAPT_VARIABLE: ",".join(settings.adapt or ())}
    if spec.live.enabled:
        variables[wiring.REASONING_VARIABLE] = settings.reasoning_parser or ""
        variables[wiring.LORA_VARIABLE] = ",".join(sorted(adapter.name for adapter in spec.model.adapters))
        variables[wiring.ORDER_VARIABLE] = f"/{ORDERS}/shadow.json"
    return {name: value for name, value in variables.items() if value}


def has_judge(engine: Json) -> bool:
    """Of a container as it was recorded, by this release or an earlier one."""
    return f"{PACKAGE}.{wiring.JUDGE_REPLIES}" in engine.get("command", ())


def carry(pod: Json, engine: Json) -> None:
    """After `podTemplate` is merged, since a user's PYTHONPATH may come from there."""
    volumes: dict[str, Json] = {NAME: {"configMap": {"name": CONFIG_MAP}}}
    if has_judge(engine):
        order = {"path": "shadow.json", "fieldRef": {"fieldPath": f"metadata.annotations['{SHADOW_ORDER}']"}}
        volumes[ORDERS] = {"downwardAPI": {"items": [order]}}
    for name, source in volumes.items():
        pod["spec"].setdefault("volumes", []).append({"name": name} | source)
        engine.setdefault("volumeMounts", []).append({"name": name, "mountPath": f"/{name}", "readOnly": True})
    given: Json = next((variable for variable in engine["env"] if variable["name"] == "PYTHONPATH"), {})
    others = [variable for variable in engine["env"] if variable is not given]
    path = [given["value"]] if given.get("value") else []
    if "valueFrom" in given:
        others.append(given | {"name": "GIVEN_PYTHONPATH"})
        path = ["$(GIVEN_PYTHONPATH)"]
    engine["env"] = [*others, {"name": "PYTHONPATH", "value": ":".join([*path, PATH])}]


@cache
def config_map() -> Json:
    return {"binaryData": {ZIP: base64.b64encode(archive()).decode()}}


def archive() -> bytes:
    """The same source gives the same bytes."""
    sources = {f"{PACKAGE}/__init__.py": ""}
    for package in _PACKED:
        sources |= _sources(files("toolserving") / package, f"{PACKAGE}/{package}")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as zipped:
        for path, source in sorted(sources.items()):
            zipped.writestr(zipfile.ZipInfo(path), source, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _sources(folder: Traversable, path: str) -> Iterator[tuple[str, str]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _sources(entry, f"{path}/{entry.name}")
        elif entry.name.endswith(".py"):
            yield f"{path}/{entry.name}", entry.read_text(encoding="utf-8")
