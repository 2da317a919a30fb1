"""Which pods get traffic, and which should.

A selector names one revision, or none and so all. It is that wide only during a shift or a canary, and only while
every engine pod that exists, or could yet be made, is of a verified revision.
"""

from dataclasses import dataclass

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.rollout.facts import Facts
from toolserving.rollout.fleet import Replica
from toolserving.rollout.observe import shares
from toolserving.rollout.states import Rollout, Stable
from toolserving.workloads.meta import selector
from toolserving.workloads.network import NO_REVISION


@dataclass(frozen=True)
class Route:
    revisions: tuple[str, ...] = ()
    is_wide: bool = False
    """Its selector would take in any other engine pod, too."""

    @property
    def label(self) -> str | None:
        """What its selector asks of a pod's revision."""
        return None if self.is_wide else next(iter(self.revisions), NO_REVISION)


def only(revision: str) -> Route:
    return Route((revision,))


def wanted_route(state: Rollout, facts: Facts) -> Route:
    fleet = facts.fleet
    if not state.stable:
        return Route()
    split = shares.split(state, facts)
    if split and _spares_the_service(state, facts, state.stable, split):
        return only(state.stable.name)
    if not split and stands_alone(state, facts, state.stable):
        return only(state.stable.name)
    running = {revision for revision in fleet.revisions if fleet.size(revision) or fleet.live(revision)}
    if running <= set(state.in_service) and fleet.revisions <= _verified(state):
        return Route(state.in_service, is_wide=True)
    return only(state.stable.name if state.canary else max(reversed(state.in_service), key=fleet.ready))


def live_routes(state: Rollout, facts: Facts) -> list[Route]:
    """What the Service and the InferencePool select now."""
    return [route_of(router, state, facts) for router in facts.fleet.with_role("traffic")]


def route_of(router: Json, state: Rollout, facts: Facts) -> Route:
    """A selector that someone has garbled counts as wide."""
    labels = _selector_of(router)
    revision = labels.get(names.REVISION)
    if not revision or labels != selector(facts.resource, "engine", revision):
        return Route(state.in_service, is_wide=True)
    return Route() if revision == NO_REVISION else only(revision)


def selected(facts: Facts) -> list[Replica]:
    """The replicas that the live Service sends clients to."""
    selectors = [_selector_of(router) for router in facts.fleet.with_role("traffic") if router["kind"] == "Service"]
    return [
        replica
        for replica in facts.fleet.replicas
        if not replica.leaving
        and any(labels and labels.items() <= replica.pods[0]["metadata"]["labels"].items() for labels in selectors)
    ]


def shuts_out(state: Rollout, facts: Facts, revision: str) -> bool:
    return not any(route.is_wide or revision in route.revisions for route in live_routes(state, facts))


def stands_alone(state: Rollout, facts: Facts, stable: Stable) -> bool:
    # A rollback or a withdrawal is in a hurry, and settles for the floor.
    enough = min(facts.spec.replicas, max(facts.floor, 1)) if stable.restored or state.canary else facts.spec.replicas
    return facts.fleet.ready(stable.name) >= enough or not any(map(facts.fleet.ready, state.outgoing))


def _spares_the_service(state: Rollout, facts: Facts, stable: Stable, split: shares.Split) -> bool:
    """With a route, only the route leads to the canary, unless the Service needs its replicas to keep the floor."""
    is_wide = any(route.is_wide for route in live_routes(state, facts))
    can_narrow = not is_wide or facts.fleet.ready(stable.name) >= max(1, facts.floor)
    return bool(facts.spec.route) and split.stable >= facts.floor and can_narrow


def _selector_of(router: Json) -> Json:
    found: Json = router["spec"].get("selector", {})
    return found if router["kind"] == "Service" else found.get("matchLabels", {})


def _verified(state: Rollout) -> set[str]:
    rolled_back = (held for held in state.quarantine if held.hold and held.hold.outcome == "RolledBack")
    return {*state.in_service, *(revision.revision for revision in (*state.previous, *rolled_back))}
