"""The Service and the InferencePool, and Services of the same name that are someone else's."""

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.status import Revision
from toolserving.rollout.turn import State, Turn
from toolserving.workloads import network
from toolserving.workloads.meta import is_owned_by, name_of, selector


def routers(turn: Turn, route: str | None) -> list[Json]:
    resource, found = turn.resource, []
    if _foreign(turn) is None or _may_adopt(turn):
        found.append(network.service(resource, route))
    if ("Service", resource.service_name) not in turn.fleet.owned:
        # After a renaming, the old Service goes on working until there is a new one.
        for old in turn.fleet.with_role("traffic"):
            if old["kind"] == "Service":
                found.append(old | {"spec": old["spec"] | {"selector": selector(resource, "engine", route)}})
    if turn.spec.inference_pool and turn.has_kind("InferencePool"):
        found.append(network.inference_pool(resource, route))
    return found


def adopted(turn: Turn, wanted: Json) -> Json | None:
    """The Service that `wanted` is to take over: the user's, or our own that has lost its labels."""
    return _unlisted(turn) if (wanted["kind"], name_of(wanted)) == ("Service", turn.resource.service_name) else None


def would_leak(turn: Turn, candidate: Revision) -> bool:
    """Whether the Service that clients still use would select the candidate, by labels from `podTemplate`."""
    theirs, blueprint = _foreign(turn), turn.blueprint(candidate.revision)
    labels = theirs["spec"].get("selector") if theirs else None
    return bool(labels and blueprint and labels.items() <= blueprint.pod["metadata"]["labels"].items())


def problem(turn: Turn) -> State | None:
    name, theirs = turn.resource.service_name, _foreign(turn)
    if theirs and turn.candidate and would_leak(turn, turn.candidate):
        message = f"Service {name} would select the candidate before its gate. Take its labels out of podTemplate."
        return State("Stalled", "NameConflict", message, "stalled")
    if theirs and not _is_offered(turn, theirs):
        message = (
            f"Service {name} exists and is not this resource's, so it is left alone. Set service.name, or hand it "
            f"over: kubectl annotate service {name} {names.ADOPT}={turn.resource.name}"
        )
        # While a first candidate is on its way, that is what moving in looks like.
        if turn.candidate and not turn.status.stable:
            turn.warn(message)
            return None
        return State("Stalled", "NameConflict", message, "stalled")
    if turn.spec.inference_pool and not turn.has_kind("InferencePool"):
        message = "inferencePool needs the Gateway API Inference Extension's CRDs (v1). Install them."
        return State("Stalled", "MissingCRD", message, "stalled")
    return None


def _unlisted(turn: Turn) -> Json | None:
    name = turn.resource.service_name
    return None if ("Service", name) in turn.fleet.owned else turn.look_up("Service", name)


def _foreign(turn: Turn) -> Json | None:
    found = _unlisted(turn)
    return None if found is None or is_owned_by(found, turn.resource.metadata.uid) else found


def _is_offered(turn: Turn, theirs: Json) -> bool:
    controlled = any(owner.get("controller") for owner in theirs["metadata"].get("ownerReferences", []))
    return not controlled and theirs["metadata"].get("annotations", {}).get(names.ADOPT) == turn.resource.name


def _may_adopt(turn: Turn) -> bool:
    theirs, stable = _foreign(turn), turn.status.stable
    ready = stable and not turn.status.outgoing and turn.fleet.ready(stable.revision) >= max(1, turn.spec.replicas)
    return bool(theirs and ready and _is_offered(turn, theirs))
