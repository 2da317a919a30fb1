"""Which revision the spec asks for, and how that stands to the revisions that are known."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from toolserving.api.resource import InvalidSpec, ToolServing
from toolserving.rollout import events as on
from toolserving.rollout import validation
from toolserving.rollout.facts import RESOLVING, Facts, Intent
from toolserving.rollout.observe import pins
from toolserving.rollout.observed import Failed
from toolserving.rollout.reasons import Progress, Reason
from toolserving.rollout.revision import Pins, settings_for, target_for
from toolserving.rollout.standing import engine_key, find, held, is_sound
from toolserving.rollout.states import Candidate, Rollout, Shifting
from toolserving.rollout.troubles import workload_trouble
from toolserving.workloads import devices
from toolserving.workloads.configs import MissingConfig

STUCK_SHIFT = timedelta(minutes=5)


def resolve(state: Rollout, facts: Facts, resource: ToolServing) -> Intent:
    """`resource` is the user's, or the user's with a newer vLLM."""
    spec, intent = resource.spec, Intent(pins=state.pins, upgrade=state.upgrade)
    try:
        settings = settings_for(spec)
        stable = state.stable.revision if state.stable else None
        validation.validate(spec, settings, facts.observed.site, facts.now, stable)
    except InvalidSpec as error:
        return replace(intent, goal=Reason.InvalidSpec.says(str(error)))
    if spec.engine.nodes > 1 and not facts.has_kind("LeaderWorkerSet"):
        message = "engine.nodes above 1 needs LeaderWorkerSet. Install it: https://lws.sigs.k8s.io/docs/installation/"
        return replace(intent, goal=Reason.MissingCRD.says(message))
    if template := spec.engine.resource_claim_template:
        if not facts.has_kind(devices.TEMPLATE):
            return replace(intent, goal=Reason.MissingCRD.says(devices.NEEDS_API))
        if not facts.answers.look_up(devices.TEMPLATE, template):
            message = f"{devices.TEMPLATE} {template} does not exist in this namespace, so no pod could get its GPUs."
            return replace(intent, goal=Reason.MissingClaimTemplate.says(message))

    image, model = pins.digest_of(state, facts, spec), pins.commit_of(state, facts, spec)
    adapters = {adapter.name: pins.commit_of(state, facts, spec, adapter) for adapter in spec.model.adapters}
    used = {one.pin.name: one.pin for one in (model, image, *adapters.values()) if one.pin}
    others = (pin for pin in state.pins if pin.name not in used)
    notes = tuple(one.note for one in (image, model, *adapters.values()) if one.note)
    intent = replace(intent, pins=(*used.values(), *others), notes=notes)
    digest, commit = image.value, model.value
    if isinstance(commit, Failed):
        return replace(intent, goal=_unresolved(spec.model.name, "model.revision", commit))
    for name, adapter in adapters.items():
        if isinstance(adapter.value, Failed):
            return replace(intent, goal=_unresolved(f"the adapter {name}", "its revision", adapter.value))
    commits = {name: one.value for name, one in adapters.items() if isinstance(one.value, str)}
    if digest is None or commit is None or len(commits) < len(adapters):
        return replace(intent, goal=RESOLVING)

    known = Pins(None if isinstance(digest, Failed) else digest or None, commit or None, commits)
    try:
        target = target_for(resource, settings, known, facts.answers.config_map, facts.now)
    except MissingConfig as missing:
        return replace(intent, goal=Reason.MissingConfigMap.says(str(missing)))
    if isinstance(digest, Failed):
        warning = f"The digest that a pod reports will be pinned, as the registry gave none. {digest.message}"
        return marked(replace(intent, goal=target, warnings=(warning,)), pinning=True)
    warnings = () if digest else (f"{target.revision.image} has no digest in a registry, so only its tag pins it.",)
    return replace(intent, goal=target, warnings=warnings)


def _unresolved(what: str, field: str, failure: Failed) -> Progress:
    advice = f"It is asked again. Where no hub can be reached, give {field} as a commit."
    return Reason.HubError.says(f"Cannot resolve {what}. {failure.message} {advice}")


def marked(intent: Intent, **marks: object) -> Intent:
    if not (target := intent.target):
        return intent
    return replace(intent, goal=replace(target, revision=target.revision.but(**marks)))


def gate_events(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    if facts.gate and facts.gate.key != state.gate_key:
        yield on.GateChanged(facts.gate.key)


def events(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    intent = facts.intent
    if not facts.gate:
        yield on.Superseded("a suite of the gate is missing")
        return
    if intent.pins != state.pins:
        yield on.Pinned(intent.pins, intent.notes)
    if state.veto and state.veto != engine_key(facts):
        yield on.Vetoed(None)
    if not intent.target:
        if not (intent.goal == RESOLVING and state.candidate):
            yield on.Superseded("the spec has changed")
        return

    wanted, name = intent.target.revision, intent.target.revision.revision
    refused, earlier = held(state, facts, name), find(state.previous, name)
    if state.veto:
        yield on.Vetoed(wanted)
    if (state.candidate and state.candidate.name != name) or state.held not in (None, refused):
        yield on.Superseded(intent.why_not_the_candidate)
    if earlier and is_sound(earlier) and facts.gate.passes(earlier) and not refused:
        yield on.PassedBefore(earlier)
    origin = {"upgraded_from": wanted.upgraded_from, "automatic": wanted.automatic}
    if (stable := state.stable) and stable.name == name:
        if (revision := stable.revision.but(**origin)) != stable.revision:
            yield on.Updated(replace(stable, revision=revision))
    elif refused:
        yield on.HeldBefore(refused)
    elif candidate := state.candidate:
        settings = wanted.settings if is_unstarted(state, facts, candidate) else candidate.revision.settings
        revision = candidate.revision.but(pinning=wanted.pinning, settings=settings, **origin)
        if revision != candidate.revision:
            yield on.Updated(replace(candidate, revision=revision))
    else:
        yield from _stuck_shift(state, facts)
        # Its pods are made from its record, which an earlier operator may have rendered with other settings.
        yield on.NewRevision(wanted.but(settings=earlier.settings) if earlier and facts.record(name) else wanted)


def is_unstarted(state: Rollout, facts: Facts, candidate: Candidate) -> bool:
    """Nothing rests on its record yet, so it is to have the pod that this operator renders."""
    return not (
        candidate.revision.gate or candidate.name in facts.fleet.workloads or find(state.previous, candidate.name)
    )


def _stuck_shift(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    """A selector cannot say "these two but not that one", so a shift must end before the next candidate starts."""
    stable, fleet = state.stable, facts.fleet
    if not (stable and isinstance(state.serving, Shifting)):
        return
    source, trouble = find(state.previous + state.quarantine, state.outgoing[0]), workload_trouble(fleet, stable.name)
    if not (source and trouble and facts.can_start(source.revision)):
        return
    is_behind = fleet.ready(source.revision) > fleet.ready(stable.name)
    # The undoing of a shift is undone only towards the side with more ready replicas, so this cannot flap.
    if stable.restored and not is_behind:
        return
    last_step = max([stable.revision.since, *(replica.created for replica in fleet.live(stable.name) if not is_behind)])
    if facts.clock.reached(last_step + STUCK_SHIFT):
        why = f"The shift was stuck, and a new change waits. {trouble.message}"
        yield on.Regressed(stable, source, Reason.ShiftStuck, why)
