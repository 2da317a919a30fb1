"""Where a plan starts from. The status is a cache: when it is lost or behind, the ledger stands in for it."""

from dataclasses import replace
from datetime import UTC, datetime

from toolserving.api import names
from toolserving.api.resource import ToolServing
from toolserving.api.status import Entry, Status
from toolserving.rollout.fleet import Fleet
from toolserving.rollout.standing import is_on_record
from toolserving.rollout.states import Rollout
from toolserving.rollout.stored import is_worth_keeping, load
from toolserving.workloads.ledger import from_ledger, ledger_name
from toolserving.workloads.meta import name_of

NEVER = datetime.min.replace(tzinfo=UTC)


def recall(resource: ToolServing, fleet: Fleet, now: datetime) -> Rollout:
    cached = resource.status
    ahead = [
        (stored, name_of(body))
        for body in fleet.with_role("ledger")
        if (stored := from_ledger(body)) and _is_ahead(stored, cached, name_of(body) != ledger_name(resource))
    ]
    if not ahead:
        return load(cached)
    stored, name = max(ahead, key=lambda found: (_has_record(found[0]), _latest(found[0])))
    state = load(stored)
    # An annotation outlives the status, and a request that either of the two has answered must not be met again.
    answered = {
        verb: reply
        for verb, reply in (*cached.requests.items(), *stored.requests.items())
        if reply.value == resource.metadata.annotations.get(f"{names.GROUP}/{verb}")
    }
    entry = Entry(
        at=max(now, _latest(stored)), event="Recovered", message=f"Recovered the status from ConfigMap {name}."
    )
    return replace(state, requests=stored.requests | answered, history=(*state.history, entry), news=(entry,))


def _is_ahead(stored: Status, cached: Status, is_inherited: bool) -> bool:
    if _has_record(stored) != _has_record(cached):
        return _has_record(stored)
    return _latest(stored) > _latest(cached) or (is_inherited and not is_worth_keeping(load(cached)))


def _has_record(status: Status) -> bool:
    return any(is_on_record(revision) for revision in (status.stable, *status.previous) if revision)


def _latest(status: Status) -> datetime:
    return status.history[-1].at if status.history else NEVER
