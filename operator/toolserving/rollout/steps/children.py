"""The writes that make the children match the status, in an order that is safe to cut short."""

from toolserving.api.base import Json
from toolserving.rollout import drift
from toolserving.rollout.actions import Write
from toolserving.rollout.fleet import is_terminating
from toolserving.rollout.steps import ledger, service
from toolserving.rollout.turn import Turn
from toolserving.workloads import configs, network, workload
from toolserving.workloads.meta import name_of


def writes(turn: Turn, route: str | None, sizes: dict[str, int]) -> list[Write]:
    status, owned = turn.status, turn.fleet.owned
    current = [revision.revision for revision in (status.stable, turn.candidate) if revision]
    kept = [*current, *status.outgoing, *(revision.revision for revision in status.previous), *turn.fleet.workloads]

    guards = _records(turn, list(dict.fromkeys(kept)))
    if turn.spec.network_policy.enabled:
        exempt = {*turn.serving, *(revision.revision for revision in status.previous)}
        guards.append(network.network_policy(turn.resource, sorted(exempt)))
    unguarded = any(_key(body) in turn.observed.refusals for body in guards)
    if turn.candidate and (unguarded or service.would_leak(turn, turn.candidate)):
        name = turn.candidate.revision
        sizes = sizes | {name: min(sizes[name], turn.fleet.size(name))}

    wanted = [
        *guards,
        *service.routers(turn, route),
        *(network.preview(turn.resource, revision) for revision in current),
        *_workloads(turn, sizes),
        *turn.extras,
        *([network.disruption_budget(turn.resource, sorted(turn.serving))] if status.stable else []),
    ]
    found = [drift.write_for(body, owned.get(_key(body)) or service.adopted(turn, body)) for body in wanted]
    keep = {*map(_key, wanted), *(("ConfigMap", report) for report in ledger.reports_kept(status))}
    if status.run:
        keep |= {("Job", status.run.job), ("ConfigMap", f"{status.run.job}-report")}
    unwanted = [body for key, body in sorted(owned.items()) if key not in keep and not is_terminating(body)]
    return [*(write for write in found if write), *(Write("delete", body) for body in unwanted)]


def _records(turn: Turn, revisions: list[str]) -> list[Json]:
    """Each revision's record, after the ConfigMap copies that it names."""
    found: dict[str, Json] = {}
    for revision in revisions:
        blueprint = turn.blueprint(revision)
        if blueprint is None:
            if revision in turn.serving:
                turn.warn(f"The record of revision {revision} was deleted, so no pod of it can be made.")
            continue
        for name in (reference.source["name"] for reference in configs.references(blueprint.spec)):
            copy = turn.fleet.owned.get(("ConfigMap", name)) or (turn.target and turn.target.configs.get(name))
            if copy:
                found[name] = copy
            elif revision in turn.serving:
                turn.warn(f"ConfigMap {name} of revision {revision} was deleted, so no pod of it can start.")
        found[revision] = workload.record(turn.resource, revision, blueprint)
    return list(found.values())


def _workloads(turn: Turn, sizes: dict[str, int]) -> list[Json]:
    """Those that shrink come first. One that is not needed is deleted only once it has no pod and can make none."""
    fleet, found = turn.fleet, []
    for revision in sorted(sizes, key=lambda revision: sizes[revision] - fleet.size(revision)):
        live = fleet.workloads.get(revision)
        needed = sizes[revision] or revision in turn.serving[:1]
        if not needed and (not live or (not fleet.footprint(revision) and _has_settled(live))):
            continue
        if blueprint := turn.blueprint(revision) or (live and workload.from_workload(live)):
            found.append(workload.workload(turn.resource, revision, blueprint, sizes[revision]))
    return found


def _has_settled(live: Json) -> bool:
    status, generation = live.get("status", {}), live["metadata"]["generation"]
    seen = status.get("observedGeneration", 0 if live["kind"] == "Deployment" else generation)
    return bool(seen >= generation and not status.get("replicas"))


def _key(body: Json) -> tuple[str, str]:
    return body["kind"], name_of(body)
