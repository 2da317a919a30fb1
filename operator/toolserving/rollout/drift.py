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
#: What the API server adds to a Deployment.
DEFAULTED = {
    "apiVersion", "defaultMode", "dnsPolicy", "imagePullPolicy", "protocol", "restartPolicy", "schedulerName", "scheme",
    "serviceAccount", "successThreshold", "terminationMessagePath",
}  # fmt: skip


def write_for(wanted: Json, live: Json | None, *, was_refused: bool = False) -> Write | None:
    kind = wanted["kind"]
    if live is None:
        if kind in workload.KINDS:
            return Write("create", workload.stamped(wanted, 1))
        return Write("create", _annotated(wanted, wanted) if kind == "Service" else wanted)
    if is_terminating(live):
        return None
    retreats = was_refused and _is_retreat(wanted, live)
    # What moves traffic or frees GPUs is written alone, so that a refusal of the rest cannot hold it up.
    urgent = _with(live, wanted, "replicas") if retreats else _rerouted(wanted, live)
    mended = _claimed(urgent or _mended(wanted, live), wanted)
    if mended == live:
        return None
    if kind in workload.KINDS and not retreats:
        mended = workload.stamped(mended, live["metadata"]["generation"] + 1)
    return Write("update", mended)


def _rerouted(wanted: Json, live: Json) -> Json | None:
    # A user's Service is taken over in one write, for its ports may not fit our pods.
    is_our_router = label_of(live, names.ROLE) == "traffic"
    return (
        _with(live, wanted, "selector")
        if is_our_router and live["spec"].get("selector") != wanted["spec"]["selector"]
        else None
    )


def _is_retreat(wanted: Json, live: Json) -> bool:
    """A workload that someone has edited, and that cannot be put right, can at least shrink."""
    shrinks = wanted["kind"] in workload.KINDS and wanted["spec"]["replicas"] < live["spec"]["replicas"]
    return shrinks and not _is_as_made(wanted, live)


def _mended(wanted: Json, live: Json) -> Json:
    if wanted["kind"] in ("ConfigMap", "Job"):
        return live | {"data": wanted["data"]} if label_of(wanted, names.ROLE) in names.KEPT_UP else live
    if wanted["kind"] in workload.KINDS:
        return _workload(wanted, live)
    if wanted["kind"] == "HTTPRoute":
        return _route(wanted, live)
    return _service(wanted, live) if wanted["kind"] == "Service" else _whole_spec(wanted, live)


def _with(live: Json, wanted: Json, field: str) -> Json:
    return live | {"spec": live["spec"] | {field: wanted["spec"][field]}}


def _is_as_made(wanted: Json, live: Json) -> bool:
    """Generations start again when an object is replaced, so one that we have not yet updated is compared as well."""
    return workload.is_untouched(live) and (
        workload.is_stamped_in_place(live) or _is_alike(_with(wanted, live, "replicas")["spec"], live["spec"])
    )


def _is_alike(wanted: Any, live: Any) -> bool:
    """Where this errs, the workload is written once more as it is, which restarts nothing."""
    if wanted == live:
        return True
    if isinstance(wanted, dict) and isinstance(live, dict):
        return all(_is_alike(wanted.get(key), live.get(key)) for key in {*wanted, *(live.keys() - DEFAULTED)})
    if isinstance(wanted, list) and isinstance(live, list):
        return len(wanted) == len(live) and all(map(_is_alike, wanted, live))
    return str(wanted or "") == str(live or "")


def adoption(resource: ToolServing, orphan: Json) -> Write:
    return Write("update", owned(resource, orphan))


def owned(resource: ToolServing, body: Json) -> Json:
    return body | {"metadata": body["metadata"] | {"ownerReferences": owners(resource)}}


def _workload(wanted: Json, live: Json) -> Json:
    if _is_as_made(wanted, live):
        return _with(live, wanted, "replicas")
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


def _route(wanted: Json, live: Json) -> Json:
    """A rule's time-outs and filters are the user's to add."""
    rule = next(iter(live["spec"].get("rules", [])), {}) | wanted["spec"]["rules"][0]
    others = {key: value for key, value in live["spec"].items() if key != "hostnames"}
    return live | {"spec": others | wanted["spec"] | {"rules": [rule]}}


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
