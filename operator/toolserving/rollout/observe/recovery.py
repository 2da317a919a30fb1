"""Signs that more was here than the state knows of: after a lost status, or while a backup is restored."""

import re
from collections.abc import Iterator
from datetime import timedelta

from toolserving.api.spec import EXACT_VERSION
from toolserving.api.status import Revision, Settings
from toolserving.engine import guard
from toolserving.engine.image import reference
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.fleet import created
from toolserving.rollout.observe.routes import live_routes, selected
from toolserving.rollout.standing import find, is_on_record
from toolserving.rollout.states import Recovering, Rollout
from toolserving.workloads.adapters import adapters_in
from toolserving.workloads.pod import engine_of

PATIENCE = timedelta(minutes=2)
"""How long the ledger is waited for. A restore brings a namespace's objects back within seconds of each other."""


def events(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    if isinstance(state.serving, Recovering):
        if facts.clock.reached(state.serving.since + PATIENCE) or not _has_traces(state, facts):
            yield _found_serving(state, facts) or on.NothingFound()
    elif not state.stable and not state.was_recalled:
        if _has_traces(state, facts):
            yield on.TracesFound()
    # A backup is not taken at one instant. Where its ledger is older than its Service, the Service is right.
    elif state.was_recalled and not _is_served_as_stated(state, facts) and (found := _found_serving(state, facts)):
        yield found


def may_be_restoring(state: Rollout, facts: Facts) -> bool:
    """The ledger has just come back, and what it speaks of may still be on its way."""
    return any(entry.event == "Recovered" and not facts.clock.reached(entry.at + PATIENCE) for entry in state.history)


def _has_traces(state: Rollout, facts: Facts) -> bool:
    fleet = facts.fleet
    waited = [entry.at for entry in state.history if entry.event == "Recovered"]
    if any(not waited or created(fleet.owned[key]) > waited[-1] for key in fleet.orphans):
        return True
    if state.history:
        return False
    # A namesake that has just been deleted leaves pods too, until the cluster has collected them.
    has_pods = any(not replica.leaving for replica in fleet.replicas) and not fleet.has_namesake
    return has_pods or any(route.revisions or route.is_wide for route in live_routes(state, facts))


def _is_served_as_stated(state: Rollout, facts: Facts) -> bool:
    behind = {replica.revision for replica in selected(facts) if replica.ready}
    return not behind or not behind.isdisjoint(state.in_service)


def _found_serving(state: Rollout, facts: Facts) -> on.Event | None:
    """What has traffic keeps it, whatever is known of it."""
    named = (name for route in live_routes(state, facts) for name in route.revisions if name not in state.in_service)
    behind = {*named, *(replica.revision for replica in selected(facts))}
    for name in sorted(behind, key=lambda name: (-facts.fleet.ready(name), name)):
        known = find([*([state.candidate.revision] if state.candidate else []), *state.previous], name)
        if revision := known if known and is_on_record(known) else _described(name, facts):
            return on.FoundServing(revision, others=tuple(sorted(behind - {name})))
    return None


def _described(name: str, facts: Facts) -> Revision | None:
    """A revision with no record of any run, as far as its pod tells of it."""
    if facts.target and facts.target.revision.revision == name:
        return facts.target.revision
    if not (blueprint := facts.blueprint(name)):
        return None
    engine, spec = engine_of(blueprint.pod), facts.spec
    tag = re.split("[-+_]", (reference(engine["image"]).tag or "").removeprefix("v"))[0]
    version = tag if re.fullmatch(EXACT_VERSION, tag) else spec.engine.version
    model, *args = engine.get("command", [])[2:] or [spec.model.name]

    def flag(name: str) -> str | None:
        return guard.value_of(version, args, name)

    return Revision(
        revision=name,
        version=version,
        image=engine["image"],
        model=model,
        model_revision=flag("--revision"),
        served_name=flag("--served-model-name") or model,
        adapters=adapters_in(blueprint.pod) or None,
        gpus=spec.engine.gpus * spec.engine.nodes,
        settings=Settings(parser=flag("--tool-call-parser") or "", strict_level=flag("--tool-strict-level") or "auto"),
        since=facts.now,
    )
