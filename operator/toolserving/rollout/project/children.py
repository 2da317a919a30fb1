"""The writes that make the children match the state, in an order that is safe to cut short."""

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.rollout import drift
from toolserving.rollout.actions import Write
from toolserving.rollout.facts import Facts
from toolserving.rollout.fleet import is_terminating
from toolserving.rollout.observe import runs
from toolserving.rollout.observe.routes import Route
from toolserving.rollout.observe.target import is_unstarted
from toolserving.rollout.project import gateway, live, orders, service
from toolserving.rollout.project.jobs import jobs_of, logs_of
from toolserving.rollout.standing import is_on_record
from toolserving.rollout.states import Rollout
from toolserving.rollout.step.ledger import reports_kept
from toolserving.rollout.stored import is_worth_keeping, remembered
from toolserving.workloads import network, workload
from toolserving.workloads.ledger import ledger, ledger_name
from toolserving.workloads.meta import label_of, name_of

MAX_HELD_RECORDS = 3


def writes(state: Rollout, facts: Facts, route: Route, sizes: dict[str, int]) -> list[Write]:
    owned = facts.fleet.owned
    wanted = {_key(body): body for body in _wanted(state, facts, route, sizes)}
    kept = {("ConfigMap", report) for report in reports_kept(state)}
    if state.run:
        kept |= {("Job", state.run.job), ("ConfigMap", runs.report_name(state.run))}
    mends = (
        drift.write_for(
            drift.owned(facts.resource, body),
            owned.get(key) or service.adopted(facts, body),
            was_refused=key in facts.observed.refusals,
        )
        for key, body in wanted.items()
    )
    others = [(key, body) for key, body in sorted(owned.items()) if key not in wanted]
    return [
        *filter(None, mends),
        *orders.writes(state, facts),
        *(drift.adoption(facts.resource, body) for key, body in others if key in kept and key in facts.fleet.orphans),
        *(Write("delete", pod) for pod in _sick_pod(state, facts)),
        *(Write("delete", body) for key, body in others if key not in kept and _may_go(state, facts, body)),
    ]


def _wanted(state: Rollout, facts: Facts, route: Route, sizes: dict[str, int]) -> list[Json]:
    resource, candidate, renewed = facts.resource, state.candidate, _to_renew(state, facts)
    current = [running.name for running in state.running]
    previous = [revision.revision for revision in state.previous]
    # The latest held revisions keep their records, so that a user can see what they changed.
    held = [one.revision for one in (state.held, *state.quarantine[:MAX_HELD_RECORDS]) if one]

    guards = _records(facts, [*current, *state.outgoing, *previous, *facts.fleet.workloads], renewed)
    if facts.spec.network_policy.enabled:
        verified = sorted({*state.in_service, *previous})
        guards.append(network.network_policy(resource, verified, facts.observed.site.namespace))
    unguarded = any(_key(body) in facts.observed.refusals for body in guards)
    if candidate and (unguarded or renewed or service.would_leak(facts, candidate)):
        sizes = sizes | {candidate.name: min(sizes[candidate.name], facts.fleet.size(candidate.name))}

    return [
        *([ledger(resource, remembered(state))] if is_worth_keeping(state) else []),
        *guards,
        *service.routers(state, facts, route),
        *gateway.routes(state, facts),
        *logs_of(state, facts),
        *_records(facts, list(filter(facts.record, held)), renewed),
        *(network.preview(resource, revision) for revision in current),
        *_workloads(state, facts, sizes),
        *jobs_of(state, facts),
        *([network.disruption_budget(resource, sorted(state.in_service))] if state.stable else []),
        *live.records(state, facts),
    ]


def _may_go(state: Rollout, facts: Facts, body: Json) -> bool:
    """What the state does not account for may be accounted for by a ledger that is still to come."""
    role, is_orphan = label_of(body, names.ROLE), _key(body) in facts.fleet.orphans
    if is_terminating(body):
        return False
    if role == "ledger":
        return facts.fleet.has("ConfigMap", ledger_name(facts.resource))
    if role == "preview" and facts.fleet.with_role("route"):
        # A gateway may take a moment to learn that the route no longer names it.
        return label_of(body, names.REVISION) not in facts.fleet.revisions
    if role in ("revision", "config", "report", "live"):
        return is_on_record(state.stable.revision) if state.stable else not is_orphan
    return True


def _records(facts: Facts, revisions: list[str], renewed: str | None) -> list[Json]:
    """Each revision's record, after the ConfigMap copies that it names.

    A record cannot be changed. One that is damaged, or is to be renewed, is left out, and so deleted and made again.
    """
    found: dict[str, Json | None] = {}
    for revision in dict.fromkeys(revisions):
        if revision != renewed and (blueprint := facts.blueprint(revision)):
            record = facts.record(revision) or workload.record(facts.resource, revision, blueprint)
            found |= facts.copies(blueprint) | {revision: record if workload.from_record(record) else None}
    return [body for body in found.values() if body]


def _to_renew(state: Rollout, facts: Facts) -> str | None:
    """A candidate that was held before, and has a record of an earlier operator's."""
    candidate, target = state.candidate, facts.target
    record = facts.record(candidate.name) if candidate and is_unstarted(state, facts, candidate) else None
    if not (candidate and target and record):
        return None
    fresh = workload.record(facts.resource, candidate.name, target.blueprint)
    return candidate.name if record.get("data") != fresh["data"] else None


def _sick_pod(state: Rollout, facts: Facts) -> list[Json]:
    """One at a time, and only while all the others are ready."""
    stable, fleet = state.stable, facts.fleet
    if not (stable and stable.sick) or fleet.ready(stable.name) < fleet.footprint(stable.name):
        return []
    if stable.sick[0].serves and fleet.ready(stable.name) <= facts.floor:
        return []
    return [replica.pods[0] for replica in fleet.live(stable.name) if replica.name == stable.sick[0].pod]


def _workloads(state: Rollout, facts: Facts, sizes: dict[str, int]) -> list[Json]:
    """Those that shrink come first. One that is not needed is deleted only once it has no pod and can make none."""
    fleet, found = facts.fleet, []
    for revision in sorted(sizes, key=lambda revision: sizes[revision] - fleet.size(revision)):
        present = fleet.workloads.get(revision)
        needed = sizes[revision] or revision in state.in_service[:1]
        if not needed and (not present or (not fleet.footprint(revision) and _has_settled(present))):
            continue
        if blueprint := facts.blueprint(revision) or (present and workload.from_workload(present)):
            found.append(workload.workload(facts.resource, revision, blueprint, sizes[revision]))
    return found


def _has_settled(body: Json) -> bool:
    status, generation = body.get("status", {}), body["metadata"]["generation"]
    seen = status.get("observedGeneration", 0 if body["kind"] == "Deployment" else generation)
    return bool(seen >= generation and not status.get("replicas"))


def _key(body: Json) -> tuple[str, str]:
    return body["kind"], name_of(body)
