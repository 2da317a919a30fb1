"""The HTTPRoute, and what its gateways say of it."""

from collections.abc import Iterator

from toolserving.api.base import Json
from toolserving.rollout.facts import Facts
from toolserving.rollout.observe import shares
from toolserving.rollout.states import Rollout
from toolserving.workloads import network
from toolserving.workloads.meta import name_of


def routes(state: Rollout, facts: Facts) -> list[Json]:
    """It waits for a Service of our own, so that it never publishes another's."""
    if not (facts.spec.route and facts.has_kind("HTTPRoute")):
        return []
    if not facts.fleet.has("Service", facts.resource.service_name):
        return facts.fleet.with_role("route")
    return [network.http_route(facts.resource, shares.weights(state, facts))]


def live_weights(facts: Facts) -> dict[str, int]:
    """The revisions that the live route names, each with its weight."""
    previews = {name_of(network.preview(facts.resource, revision)): revision for revision in facts.fleet.revisions}
    rules = (rule for route in facts.fleet.with_role("route") for rule in route["spec"].get("rules", []))
    backends = (backend for rule in rules for backend in rule.get("backendRefs", []))
    return {previews[one["name"]]: one.get("weight", 1) for one in backends if one["name"] in previews}


def warnings(facts: Facts) -> Iterator[str]:
    for route in facts.fleet.with_role("route"):
        name, parents = name_of(route), route.get("status", {}).get("parents", [])
        if not parents:
            yield f"No gateway has taken up HTTPRoute {name}. Check route.parentRefs."
        for parent in parents:
            for found in parent["conditions"]:
                if found["type"] in ("Accepted", "ResolvedRefs") and found["status"] == "False":
                    why = f"{found['reason']}. {found.get('message', '')}"
                    yield f"Gateway {parent['parentRef']['name']} does not serve HTTPRoute {name}: {why}"
