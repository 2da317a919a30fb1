"""Which pods get traffic.

A selector names one revision, or none and so all. It is that wide only during a shift, and only while every engine
pod that exists, or could yet be made, is of a verified revision.
"""

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.status import Warm
from toolserving.rollout.steps import ledger
from toolserving.rollout.turn import Turn
from toolserving.workloads.meta import selector
from toolserving.workloads.network import NO_REVISION

WIDE = None


def route(turn: Turn) -> str | None:
    """The revision that the selectors should name."""
    status, fleet = turn.status, turn.fleet
    if not status.stable:
        return NO_REVISION
    if not status.outgoing:
        return status.stable.revision
    if _stands_alone(turn):
        if all(current == status.stable.revision for current in routes(turn)):
            _end_shift(turn)
        return status.stable.revision
    running = {revision for revision in fleet.revisions if fleet.size(revision) or fleet.live(revision)}
    if running <= set(turn.serving) and fleet.revisions <= _verified(turn):
        return WIDE
    return max(reversed(turn.serving), key=fleet.ready)


def routes(turn: Turn) -> list[str | None]:
    """What the Service and the InferencePool select now. A selector that someone has garbled counts as wide."""
    found = []
    for router in turn.fleet.with_role("traffic"):
        labels = _selector_of(router)
        revision = labels.get(names.REVISION)
        found.append(revision if labels == selector(turn.resource, "engine", revision) else WIDE)
    return found


def behind(turn: Turn, route: str | None) -> list[str]:
    """The revisions that get traffic on this route."""
    return turn.serving if route is WIDE else [route]


def shuts_out(turn: Turn, revision: str) -> bool:
    return all(current not in (WIDE, revision) for current in routes(turn))


def _selector_of(router: Json) -> Json:
    found: Json = router["spec"].get("selector", {})
    return found if router["kind"] == "Service" else found.get("matchLabels", {})


def _stands_alone(turn: Turn) -> bool:
    assert turn.status.stable
    # A rollback is in a hurry, and settles for the floor.
    enough = min(turn.spec.replicas, max(turn.floor, 1)) if turn.status.stable.restored else turn.spec.replicas
    ready = turn.fleet.ready
    return ready(turn.status.stable.revision) >= enough or not any(map(ready, turn.status.outgoing))


def _end_shift(turn: Turn) -> None:
    status, keep = turn.status, turn.spec.rollout.keep_previous
    if keep.seconds and ledger.find(status.previous, status.outgoing[0]):
        status.warm = Warm(revision=status.outgoing[0], until=turn.now + keep.delta)
    status.outgoing = []


def _verified(turn: Turn) -> set[str]:
    status = turn.status
    rolled_back = (held for held in status.quarantine if held.hold and held.hold.outcome == "RolledBack")
    return {*turn.serving, *(revision.revision for revision in (*status.previous, *rolled_back))}
