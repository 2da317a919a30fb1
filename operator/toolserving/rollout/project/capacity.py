"""How many replicas each revision has.

Each moves towards the size that it should have, as far as two limits allow: ready serving replicas stay at or above
`replicas - maxUnavailable`, and all replicas, terminating ones too, at or below `replicas + maxSurge`.
"""

from toolserving.rollout.facts import Facts
from toolserving.rollout.fleet import is_terminating, time_of
from toolserving.rollout.observe.room import wanted_sizes
from toolserving.rollout.observe.routes import Route, live_routes
from toolserving.rollout.project import gateway
from toolserving.rollout.states import Rollout


def sizes(state: Rollout, facts: Facts, route: Route) -> dict[str, int]:
    fleet, wanted = facts.fleet, wanted_sizes(state, facts)
    result = {revision: fleet.size(revision) for revision in [*wanted, *sorted(fleet.workloads)]}

    # The new route counts beside the present ones, as a plan may be cut short between any two writes.
    routes = {route, *live_routes(state, facts)}
    weighted = gateway.live_weights(facts)
    for revision in reversed(result):
        # A gateway fails the share of a backend that has no pod.
        least = max(wanted.get(revision, 0), bool(weighted.get(revision) and fleet.ready(revision)))
        while result[revision] > least and _can_lose_one(facts, result, revision, routes):
            result[revision] -= 1

    room = facts.ceiling - sum(map(fleet.footprint, fleet.revisions))
    for revision, size in wanted.items():
        if revision in state.in_service[:1] and revision not in fleet.workloads:
            # Someone took its workload away and left pods, which a new one may adopt.
            result[revision] = min(size, len(fleet.live(revision)))
        growth = max(0, min(size - result[revision], room))
        result[revision] += growth
        room -= growth
        if result[revision] < size:
            break
    for pod in fleet.pods:
        if is_terminating(pod):
            facts.clock.reached(time_of(pod["metadata"]["deletionTimestamp"]))
    return result


def _can_lose_one(facts: Facts, result: dict[str, int], revision: str, routes: set[Route]) -> bool:
    ready = facts.fleet.ready
    if ready(revision, result[revision] - 1) == ready(revision, result[revision]):
        return True
    return all(
        sum(ready(other, result.get(other, 0)) for other in route.revisions) > facts.floor
        for route in routes
        if revision in route.revisions
    )
