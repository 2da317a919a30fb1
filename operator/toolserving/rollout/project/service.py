"""The Service and the InferencePool, and Services of the same name that are someone else's."""

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.rollout.facts import Facts
from toolserving.rollout.observe.routes import Route
from toolserving.rollout.reasons import Progress, Reason
from toolserving.rollout.states import Candidate, Rollout
from toolserving.rollout.wording import kubectl
from toolserving.workloads import network
from toolserving.workloads.meta import is_owned_by, name_of, selector


def routers(state: Rollout, facts: Facts, route: Route) -> list[Json]:
    resource, found = facts.resource, []
    if _foreign(facts) is None or _may_adopt(state, facts):
        found.append(network.service(resource, route.label))
    if not facts.fleet.has("Service", resource.service_name):
        # After a renaming, the old Service goes on working until there is a new one.
        for old in facts.fleet.with_role("traffic"):
            if old["kind"] == "Service":
                found.append(old | {"spec": old["spec"] | {"selector": selector(resource, "engine", route.label)}})
    if facts.spec.inference_pool and facts.has_kind("InferencePool"):
        found.append(network.inference_pool(resource, route.label))
    return found


def adopted(facts: Facts, wanted: Json) -> Json | None:
    """The Service that `wanted` is to take over: the user's, or our own that has lost its labels."""
    return _unlisted(facts) if (wanted["kind"], name_of(wanted)) == ("Service", facts.resource.service_name) else None


def would_leak(facts: Facts, candidate: Candidate) -> bool:
    """Whether the Service that clients still use would select the candidate, by labels from `podTemplate`."""
    theirs, blueprint = _foreign(facts), facts.blueprint(candidate.name)
    labels = theirs["spec"].get("selector") if theirs else None
    return bool(labels and blueprint and labels.items() <= blueprint.pod["metadata"]["labels"].items())


def problem(state: Rollout, facts: Facts) -> Progress | None:
    if state.candidate and would_leak(facts, state.candidate):
        name = facts.resource.service_name
        message = f"Service {name} would select the candidate before its gate. Take its labels out of podTemplate."
        return Reason.NameConflict.says(message)
    if hint := hand_over_hint(facts):
        return None if is_moving_in(state) else Reason.NameConflict.says(hint)
    if facts.spec.inference_pool and not facts.has_kind("InferencePool"):
        message = "inferencePool needs the Gateway API Inference Extension's CRDs (v1). Install them."
        return Reason.MissingCRD.says(message)
    if facts.spec.route and not facts.has_kind("HTTPRoute"):
        return Reason.MissingCRD.says("route needs the Gateway API's CRDs (v1). Install them.")
    return None


def hand_over_hint(facts: Facts) -> str | None:
    resource, theirs = facts.resource, _foreign(facts)
    if not theirs or _is_offered(facts, theirs):
        return None
    return (
        f"Service {resource.service_name} exists and is not this resource's, so it is left alone. Set service.name, or "
        f"hand it over: {kubectl(resource, f'annotate service {resource.service_name} {names.ADOPT}={resource.name}')}"
    )


def awaits_hand_over(facts: Facts) -> bool:
    """Whether clients still go through a Service of the user's, to pods that the operator knows nothing of."""
    return _foreign(facts) is not None


def is_moving_in(state: Rollout) -> bool:
    """While a first candidate is on its way, another's Service is to be expected."""
    return bool(state.candidate and not state.stable)


def _unlisted(facts: Facts) -> Json | None:
    name = facts.resource.service_name
    return None if facts.fleet.has("Service", name) else facts.answers.look_up("Service", name)


def _foreign(facts: Facts) -> Json | None:
    found = _unlisted(facts)
    return None if found is None or is_owned_by(found, facts.resource.metadata.uid) else found


def _is_offered(facts: Facts, theirs: Json) -> bool:
    controlled = any(owner.get("controller") for owner in theirs["metadata"].get("ownerReferences", []))
    return not controlled and theirs["metadata"].get("annotations", {}).get(names.ADOPT) == facts.resource.name


def _may_adopt(state: Rollout, facts: Facts) -> bool:
    theirs, stable = _foreign(facts), state.stable
    ready = stable and not state.outgoing and facts.fleet.ready(stable.name) >= max(1, facts.spec.replicas)
    return bool(theirs and ready and _is_offered(facts, theirs))
