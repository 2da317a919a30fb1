"""The writes that make the children match the state, in an order that is safe to cut short."""

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.rollout import drift
from toolserving.rollout.actions import Write
from toolserving.rollout.facts import Facts
from toolserving.rollout.fleet import is_terminating
from toolserving.rollout.observe import runs
from toolserving.rollout.observe.routes import Route
from toolserving.rollout.project import service
from toolserving.rollout.project.jobs import jobs_of
from toolserving.rollout.standing import is_on_record
from toolserving.rollout.states import Rollout
from toolserving.rollout.step.ledger import reports_kept
from toolserving.rollout.stored import is_worth_keeping, remembered
from toolserving.workloads import configs, network, workload
from toolserving.workloads.ledger import ledger, ledger_name
from toolserving.workloads.meta import label_of, name_of


def writes(state: Rollout, facts: Facts, route: Route, sizes: dict[str, int]) -> list[Write]:
    resource, owned, candidate = facts.resource, facts.fleet.owned, state.candidate
    current = [running.name for running in (state.stable, candidate) if running]
    previous = [revision.revision for revision in state.previous]

    guards = _records(facts, list(dict.fromkeys([*current, *state.outgoing, *previous, *facts.fleet.workloads])))
    if facts.spec.network_policy.enabled:
        guards.append(network.network_policy(resource, sorted({*state.in_service, *previous})))
    unguarded = any(_key(body) in facts.observed.refusals for body in guards)
    if candidate and (unguarded or service.would_leak(facts, candidate)):
        sizes = sizes | {candidate.name: min(sizes[candidate.name], facts.fleet.size(candidate.name))}

    wanted = [
        *([ledger(resource, remembered(state))] if is_worth_keeping(state) else []),
        *guards,
        *service.routers(state, facts, route),
        *(network.preview(resource, revision) for revision in current),
        *_workloads(state, facts, sizes),
        *jobs_of(state, facts),
        *([network.disruption_budget(resource, sorted(state.in_service))] if state.stable else []),
    ]
    found = [drift.write_for(resource, body, owned.get(_key(body)) or service.adopted(facts, body)) for body in wanted]
    keep = {*map(_key, wanted), *(("ConfigMap", report) for report in reports_kept(state))}
    if state.run:
        keep |= {("Job", state.run.job), ("ConfigMap", runs.report_name(state.run))}
    adopted = sorted(facts.fleet.orphans & keep - set(map(_key, wanted)))
    unwanted = [body for key, body in sorted(owned.items()) if key not in keep and _may_go(state, facts, body)]
    return [
        *(write for write in found if write),
        *(drift.adoption(resource, owned[key]) for key in adopted),
        *(Write("delete", body) for body in unwanted),
    ]


def _may_go(state: Rollout, facts: Facts, body: Json) -> bool:
    """What the state does not account for may be accounted for by a ledger that is still to come."""
    role, is_orphan = label_of(body, names.ROLE), _key(body) in facts.fleet.orphans
    if is_terminating(body):
        return False
    if role == "ledger":
        return facts.fleet.has("ConfigMap", ledger_name(facts.resource))
    if role in ("revision", "config", "report"):
        return is_on_record(state.stable.revision) if state.stable else not is_orphan
    return True


def copies_of(facts: Facts, blueprint: workload.Blueprint) -> dict[str, Json | None]:
    """The copies of ConfigMaps that a revision's pods read, with None for one that is lost."""
    fresh = facts.target.configs if facts.target else {}
    named = (reference.source["name"] for reference in configs.references(blueprint.spec))
    return {name: facts.fleet.owned.get(("ConfigMap", name)) or fresh.get(name) for name in named}


def _records(facts: Facts, revisions: list[str]) -> list[Json]:
    """Each revision's record, after the ConfigMap copies that it names."""
    found: dict[str, Json | None] = {}
    for revision in revisions:
        if blueprint := facts.blueprint(revision):
            record = workload.record(facts.resource, revision, blueprint)
            # A damaged one cannot be changed. Left out, it is deleted, and then made again.
            is_damaged = facts.fleet.has(*_key(record)) and not facts.recorded(revision)
            found |= copies_of(facts, blueprint) | {revision: None if is_damaged else record}
    return [body for body in found.values() if body]


def _workloads(state: Rollout, facts: Facts, sizes: dict[str, int]) -> list[Json]:
    """Those that shrink come first. One that is not needed is deleted only once it has no pod and can make none."""
    fleet, found = facts.fleet, []
    for revision in sorted(sizes, key=lambda revision: sizes[revision] - fleet.size(revision)):
        live = fleet.workloads.get(revision)
        needed = sizes[revision] or revision in state.in_service[:1]
        if not needed and (not live or (not fleet.footprint(revision) and _has_settled(live))):
            continue
        if blueprint := facts.blueprint(revision) or (live and workload.from_workload(live)):
            found.append(workload.workload(facts.resource, revision, blueprint, sizes[revision]))
    return found


def _has_settled(live: Json) -> bool:
    status, generation = live.get("status", {}), live["metadata"]["generation"]
    seen = status.get("observedGeneration", 0 if live["kind"] == "Deployment" else generation)
    return bool(seen >= generation and not status.get("replicas"))


def _key(body: Json) -> tuple[str, str]:
    return body["kind"], name_of(body)
