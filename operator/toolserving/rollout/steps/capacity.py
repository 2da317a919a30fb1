"""How many replicas each revision has.

Each moves towards the size that it should have, as far as two limits allow: ready serving replicas stay at or above
`replicas - maxUnavailable`, and all replicas, terminating ones too, at or below `replicas + maxSurge`.
"""

from toolserving.api.status import Revision
from toolserving.rollout.fleet import is_terminating, time_of
from toolserving.rollout.steps import traffic
from toolserving.rollout.troubles import lacks_room
from toolserving.rollout.turn import Turn
from toolserving.workloads import jobs


def sizes(turn: Turn, route: str | None) -> dict[str, int]:
    fleet, wanted = turn.fleet, _wanted(turn)
    result = {revision: fleet.size(revision) for revision in [*wanted, *sorted(fleet.workloads)]}

    # The new route counts beside the present ones, as a plan may be cut short between any two writes.
    routes = {route, *traffic.routes(turn)}
    for revision in reversed(result):
        while result[revision] > wanted.get(revision, 0) and _can_lose_one(turn, result, revision, routes):
            result[revision] -= 1

    room = _ceiling(turn) - sum(map(fleet.footprint, fleet.revisions))
    for revision, size in wanted.items():
        if revision in turn.serving[:1] and revision not in fleet.workloads:
            # Someone took its workload away and left pods, which a new one may adopt.
            result[revision] = min(size, len(fleet.live(revision)))
        growth = max(0, min(size - result[revision], room))
        result[revision] += growth
        room -= growth
        if result[revision] < size:
            break
    for pod in fleet.pods:
        if is_terminating(pod):
            turn.reached(time_of(pod["metadata"]["deletionTimestamp"]))
    return result


def share_nodes(turn: Turn, one: Revision, other: Revision) -> bool:
    first, second = turn.blueprint(one.revision), turn.blueprint(other.revision)
    return bool(first and second and first.placement == second.placement)


def stable_comes_first(turn: Turn, candidate: Revision) -> bool:
    """The candidate holds, or would take, a place that the stable revision is waiting for.

    A candidate that is smaller or runs elsewhere goes on, for it may be the cure.
    """
    stable = turn.status.stable
    if not stable or turn.fleet.size(stable.revision) > _stable_size(turn):
        return False
    rivals = candidate.gpus >= stable.gpus and share_nodes(turn, candidate, stable)
    return rivals and lacks_room(turn.fleet, stable.revision)


def _wanted(turn: Turn) -> dict[str, int]:
    """In order of precedence."""
    status, fleet, candidate = turn.status, turn.fleet, turn.candidate
    wanted = {status.stable.revision: _stable_size(turn)} if status.stable else {}
    if candidate:
        wanted[candidate.revision] = int(_may_run(turn, candidate) and sum(wanted.values()) < _ceiling(turn))

    if status.warm and (turn.reached(status.warm.until) or status.warm.revision in wanted):
        status.warm = None
    spare = 0 if any(lacks_room(fleet, revision) for revision in wanted) else _ceiling(turn) - sum(wanted.values())
    spare = min(spare, turn.spec.rollout.max_surge)
    for revision in [*status.outgoing, *([status.warm.revision] if status.warm else [])]:
        wanted[revision] = min(fleet.size(revision), spare)
        spare -= wanted[revision]
    if status.warm and not wanted[status.warm.revision]:
        status.warm = None
    return wanted


def _may_run(turn: Turn, candidate: Revision) -> bool:
    has_weights = candidate.fetched or not jobs.downloads(turn.spec, candidate)
    # A running candidate is not stopped for a garbled selector, which the same plan puts right.
    hidden = turn.fleet.size(candidate.revision) or traffic.shuts_out(turn, candidate.revision)
    return bool(has_weights and hidden and not stable_comes_first(turn, candidate))


def _stable_size(turn: Turn) -> int:
    borrowed = (turn.candidate.borrowed or 0) if turn.candidate else 0
    return max(turn.floor, turn.spec.replicas - borrowed)


def _ceiling(turn: Turn) -> int:
    return turn.spec.replicas + turn.spec.rollout.max_surge


def _can_lose_one(turn: Turn, result: dict[str, int], revision: str, routes: set[str | None]) -> bool:
    ready = turn.fleet.ready
    if ready(revision, result[revision] - 1) == ready(revision, result[revision]):
        return True
    for route in routes:
        behind = traffic.behind(turn, route)
        if revision in behind and sum(ready(other, result.get(other, 0)) for other in behind) <= turn.floor:
            return False
    return True
