"""The one thing to say of the resource: its phase, and the reason and message of `Ready`."""

from dataclasses import replace
from datetime import datetime

from toolserving.api import names
from toolserving.api.status import Phase
from toolserving.judge.text import counted
from toolserving.rollout.actions import Write
from toolserving.rollout.facts import LOOK_AGAIN_SOON, Facts
from toolserving.rollout.observe import canary, recovery, runs, shadow, starting
from toolserving.rollout.observe.routes import live_routes, only
from toolserving.rollout.observed import NOT_OURS
from toolserving.rollout.project import conditions, counts, service
from toolserving.rollout.reasons import Progress, Reason
from toolserving.rollout.standing import find, has_passed, owes_baseline, standing
from toolserving.rollout.states import (
    AwaitingApproval,
    Canary,
    Candidate,
    Fetching,
    Gating,
    Held,
    Recovering,
    Rollout,
    Shadowing,
    Stable,
    Starting,
)
from toolserving.rollout.troubles import workload_trouble
from toolserving.rollout.wording import kubectl, title
from toolserving.workloads.meta import label_of

#: The events that count as getting further.
STEPS = ("Started", "Passed", "Promoted", "Forced", "RolledBack", "Recovered")
#: These have limits of their own, or none, so `rollout.startTimeout` does not apply: the first while a run goes on.
RUNNING = [reason.name for reason in (Reason.Gating, Reason.MeasuringBaseline, Reason.Verifying)]
UNHURRIED = [reason.name for reason in (Reason.Shadowing, Reason.AwaitingApproval, Reason.Canary)]
#: The standings of a stable revision that stall its resource.
IN_DOUBT = ("failed", "unknown", "silent")
HELD_PHASES: dict[str, Phase] = {"Rejected": "Rejected", "RolledBack": "RolledBack"}


def progress_of(state: Rollout, facts: Facts, writes: list[Write]) -> Progress:
    if isinstance(state.serving, Recovering):
        return Reason.Recovering.says(
            "This resource has children, but no status and no ledger. Nothing is changed until a restore brings the "
            f"ledger back, or until {state.serving.since + recovery.PATIENCE:%H:%M:%S %Z}."
        )
    progress = _refusal(facts, writes) or service.problem(state, facts) or _of_the_spec(state, facts)
    return (_unrouted(facts, writes) if progress.mood == "ready" else None) or progress


def waiting_since(state: Rollout, facts: Facts, progress: Progress, ready: int) -> datetime | None:
    """When the rollout last got any further. None if it is not on its way."""
    before = facts.resource.status
    if progress.mood != "working":
        return None
    has_moved = any(entry.event in STEPS for entry in state.news)
    has_moved = has_moved or progress.phase != before.phase or ready > before.ready_replicas
    return facts.now if has_moved else before.waiting_since or facts.now


def limited(state: Rollout, facts: Facts, progress: Progress, since: datetime | None) -> Progress:
    """No wait is without a limit. Past it all is still retried, but those who wait on the conditions are told."""
    reason, patience = progress.reason, facts.spec.rollout.start_timeout
    is_loading = reason == Reason.Starting.name and state.candidate and state.candidate.loading
    has_its_own = is_loading or reason in UNHURRIED or (state.run and reason in RUNNING)
    if since is None or has_its_own or not facts.clock.reached(since + patience.delta):
        return progress
    message = f"This has taken longer than rollout.startTimeout ({patience}). {progress.message}"
    return replace(progress, mood="stalled", message=message)


def in_the_background(state: Rollout, facts: Facts, progress: Progress, ready: int) -> Progress:
    if progress.phase in ("Stalled", "Rejected", "RolledBack") or not _is_background_work(state, facts, ready):
        return progress
    upgrading = Reason.Upgrading.says(f"The spec is served while vLLM is upgraded. {progress.message}")
    return replace(upgrading, phase=progress.phase)


def _refusal(facts: Facts, writes: list[Write]) -> Progress | None:
    for write in writes:
        refusal = facts.observed.refusals.get(write.key)
        if refusal and label_of(write.body, names.ROLE) not in names.KEPT_UP:
            facts.clock.wake_in(LOOK_AGAIN_SOON)
            reason = Reason.NameConflict if refusal == NOT_OURS else Reason.WriteRefused
            return reason.says(f"Cannot {write.verb} {' '.join(write.key)}. {refusal}")
    return None


def _unrouted(facts: Facts, writes: list[Write]) -> Progress | None:
    """A change to a Service or a pool that is still to be written may yet be refused."""
    for write in writes:
        is_router = label_of(write.body, names.ROLE) == "traffic" and write.key not in facts.observed.overruled
        if is_router and write.body["spec"] != facts.fleet.owned.get(write.key, {}).get("spec"):
            return Reason.Shifting.says(f"Updating {' '.join(write.key)}.")
    return None


def _of_the_spec(state: Rollout, facts: Facts) -> Progress:
    goal, resource = facts.intent.goal, facts.resource
    if isinstance(goal, Progress):
        return goal
    match state.trial:
        case Held(revision) if hold := revision.hold:
            return Progress(HELD_PHASES.get(hold.outcome, "Stalled"), hold.reason, hold.message, "stalled")
        case Fetching(candidate) | Starting(candidate):
            return starting.progress(state, facts, candidate)
        case Canary(candidate):
            share = f"{title(candidate.revision)} has {counts.share_of(facts, candidate.name)}% of the traffic"
            return Reason.Canary.says(f"The canary {share}. {canary.progress(state, facts, candidate)}")
        case Shadowing(candidate):
            copies = f"Trying {title(candidate.revision)} on copies of real requests."
            return Reason.Shadowing.says(f"{copies} {shadow.progress(state, facts, candidate)}")
        case Gating(candidate) if state.canary:
            return Reason.Shifting.says(f"Taking the traffic back from {title(candidate.revision)}, before it goes on.")
        case Gating(candidate):
            return _gating(state, facts, candidate)
        case AwaitingApproval(candidate):
            promote = kubectl(resource, f"toolserving promote {resource.name}")
            message = f"The gate passed {title(candidate.revision)}. To promote it: {promote}"
            return Reason.AwaitingApproval.says(message)
    assert state.stable, "with nothing serving, the spec's revision is on trial or held"
    if goal.revision.revision != state.stable.name:
        trouble = workload_trouble(facts.fleet, state.stable.name)
        cause = trouble.message if trouble else ""
        return Reason.AwaitingShift.says(f"Traffic is still shifting. Next comes {title(goal.revision)}. {cause}")
    return _serving(state, facts, state.stable)


def _gating(state: Rollout, facts: Facts, candidate: Candidate) -> Progress:
    if owes_baseline(state, facts):
        measuring = Reason.MeasuringBaseline.says("Measuring the serving revision first, as a baseline.")
        return _blocked(state, facts) or measuring
    run = runs.run_of(state, candidate)
    if run and (blocked := _blocked(state, facts)):
        return blocked
    follow = f" Follow it: {kubectl(facts.resource, f'logs -f job/{run.job}')}" if run else ""
    return Reason.Gating.says(f"Benchmarking {title(candidate.revision)}.{follow}")


def _blocked(state: Rollout, facts: Facts, step: Reason = Reason.Gating) -> Progress | None:
    obstacle = runs.obstacle(state.run, facts) if state.run else None
    return step.says(f"The gate cannot run yet. {obstacle}", Reason.GateBlocked) if obstacle else None


def _serving(state: Rollout, facts: Facts, stable: Stable) -> Progress:
    """Of the stable revision, when that is what the spec asks for."""
    name, replicas = title(stable.revision), facts.spec.replicas
    ready, stands = facts.fleet.ready(stable.name), standing(stable, facts)
    trouble = workload_trouble(facts.fleet, stable.name)
    cause = trouble.reason if trouble else None
    count = f"{ready} of {replicas} replicas of {name} are ready. {trouble.message if trouble else ''}"
    if state.outgoing:
        return Reason.Shifting.says(f"Shifting traffic: {count}", cause)
    if stands in IN_DOUBT:
        _, doubt, message = conditions.verification(stable, facts)
        return Reason[doubt].says(message)
    if (finding := stable.revision.finding) and finding.reason == "LiveRegression":
        return Reason.LiveRegression.says(f"Serving {name}. {finding.message}")
    if ready < replicas:
        return Reason.Scaling.says(count, cause)
    if stands == "pending" and replicas:
        why = "The gate has changed" if has_passed(stable.revision) else "There is no record that it passed"
        return _blocked(state, facts, Reason.Verifying) or Reason.Verifying.says(f"{why}, so {name} is verified again.")
    has_service = facts.fleet.has("Service", facts.resource.service_name)
    if not has_service or any(route != only(stable.name) for route in live_routes(state, facts)):
        return Reason.Shifting.says(f"Sending traffic to {name}.")
    reason = Reason.ScaledToZero if not replicas else Reason.Forced if stands == "forced" else Reason.Serving
    doubt = f" {finding.message}" if finding else ""
    return reason.says(f"Serving {name} on {counted(replicas, 'replica')}.{doubt}")


def _is_background_work(state: Rollout, facts: Facts, ready: int) -> bool:
    """An automatic upgrade is none of the user's doing, and must not make a GitOps tool wait or fail."""
    stable, target = state.stable, facts.target
    if not stable or ready < max(1, facts.floor):
        return False
    if left := state.canary and find(state.quarantine, state.canary):
        return bool(left.automatic and target and target.revision.revision == stable.name)
    if state.candidate:
        return bool(state.candidate.revision.automatic and standing(stable, facts) not in IN_DOUBT)
    return bool(stable.revision.automatic and state.outgoing and target and target.revision.revision == stable.name)
