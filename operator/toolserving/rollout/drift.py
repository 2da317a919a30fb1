"""The write, if any, that turns a live child into the wanted one. What others have added to it is left in place."""

import copy
from typing import Any

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.resource import ToolServing
from toolserving.rollout.actions import Write
from toolserving.rollout.fleet import is_terminating
from toolserving.workloads import workload
from toolserving.workloads.meta import label_of, owners

OUR_ANNOTATIONS = f"{names.GROUP}/annotations"
RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


def write_for(resource: ToolServing, wanted: Json, live: Json | None) -> Write | None:
    kind = wanted["kind"]
    wanted = _owned(resource, wanted)
    if live is None:
        if kind in workload.KINDS:
            return Write("create", workload.stamped(wanted, 1))
        return Write("create", _annotated(wanted, wanted) if kind == "Service" else wanted)
    if is_terminating(live):
        return None
    if kind in ("ConfigMap", "Job"):
        is_ledger = label_of(wanted, names.ROLE) == "ledger"
        mended = _claimed(live | {"data": wanted["data"]} if is_ledger else live, wanted)
        return None if mended == live else Write("update", mended)
    mend = _workload if kind in workload.KINDS else _service if kind == "Service" else _whole_spec
    mended = _claimed(mend(wanted, live), wanted)
    if mended == live:
        return None
    return Write(
        "update", workload.stamped(mended, live["metadata"]["generation"] + 1) if kind in workload.KINDS else mended
    )


def adoption(resource: ToolServing, orphan: Json) -> Write:
    return Write("update", _owned(resource, orphan))


def _owned(resource: ToolServing, body: Json) -> Json:
    return body | {"metadata": body["metadata"] | {"ownerReferences": owners(resource)}}


def _workload(wanted: Json, live: Json) -> Json:
    if workload.is_untouched(live):
        return live | {"spec": live["spec"] | {"replicas": wanted["spec"]["replicas"]}}
    spec = copy.deepcopy(wanted["spec"])
    # `kubectl rollout restart` changes nothing that was verified, so it is let through.
    if restart := live["spec"].get("template", {}).get("metadata", {}).get("annotations", {}).get(RESTARTED_AT):
        spec["template"]["metadata"].setdefault("annotations", {})[RESTARTED_AT] = restart
    return workload.stamped(live, 0) | {"spec": spec}


def _service(wanted: Json, live: Json) -> Json:
    port = wanted["spec"]["ports"][0]
    # Proxies match a port to its endpoints by name, so a new name would leave a gap.
    same = next((old for old in live["spec"].get("ports", []) if old["port"] == port["port"]), None)
    if same:
        kept = ("name", "appProtocol") + (("nodePort",) if wanted["spec"]["type"] != "ClusterIP" else ())
        port = {key: value for key, value in port.items() if key != "name"} | {k: same[k] for k in kept if k in same}
    spec = live["spec"] | {"type": wanted["spec"]["type"], "selector": wanted["spec"]["selector"], "ports": [port]}
    spec.pop("publishNotReadyAddresses", None)
    return _annotated(live | {"spec": spec}, wanted)


def _annotated(body: Json, wanted: Json) -> Json:
    """Sets the wanted annotations, and lists them, so that one which leaves the spec can be told from another's."""
    present = body["metadata"].get("annotations", {})
    ours = {key: value for key, value in wanted["metadata"].get("annotations", {}).items() if key != OUR_ANNOTATIONS}
    former = {OUR_ANNOTATIONS, *present.get(OUR_ANNOTATIONS, "").split(",")}
    annotations = {key: value for key, value in present.items() if key not in former} | ours
    if ours:
        annotations[OUR_ANNOTATIONS] = ",".join(sorted(ours))
    metadata = {key: value for key, value in body["metadata"].items() if key != "annotations"}
    return body | {"metadata": metadata | ({"annotations": annotations} if annotations else {})}


def _whole_spec(wanted: Json, live: Json) -> Json:
    selectors_agree = all(wanted["spec"].get(key) == live["spec"].get(key) for key in ("selector", "podSelector"))
    return live if selectors_agree and _is_within(wanted["spec"], live["spec"]) else live | {"spec": wanted["spec"]}


def _claimed(body: Json, wanted: Json) -> Json:
    metadata = body["metadata"]
    present = metadata.get("ownerReferences", [])
    missing = [ours for ours in wanted["metadata"]["ownerReferences"] if all(o["uid"] != ours["uid"] for o in present)]
    labels = metadata.get("labels", {}) | wanted["metadata"]["labels"]
    return body | {"metadata": metadata | {"labels": labels, "ownerReferences": present + missing}}


def _is_within(wanted: Any, live: Any) -> bool:
    """Equal, but for the defaults that the API server adds."""
    if isinstance(wanted, dict):
        return isinstance(live, dict) and all(_is_within(value, live.get(key)) for key, value in wanted.items())
    if isinstance(wanted, list):
        return isinstance(live, list) and len(wanted) == len(live) and all(map(_is_within, wanted, live))
    return bool(wanted == live)
