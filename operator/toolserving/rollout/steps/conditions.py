"""Sums the turn up for people, `kubectl wait`, Flux, Argo CD and autoscalers."""

from datetime import datetime

from toolserving.api import names
from toolserving.api.status import Condition, Downtime, Phase, Revision, Status
from toolserving.rollout.actions import Write
from toolserving.rollout.observed import NOT_OURS
from toolserving.rollout.steps import runs, service, stable, traffic
from toolserving.rollout.troubles import workload_trouble
from toolserving.rollout.turn import LOOK_AGAIN_SOON, State, Turn, one_line, title
from toolserving.workloads import network

HELD_PHASES: dict[str, Phase] = {"Rejected": "Rejected", "RolledBack": "RolledBack"}


def report(turn: Turn, route: str | None, writes: list[Write]) -> None:
    status = turn.status
    _count(turn, route)
    state = _refusal(turn, writes) or service.problem(turn) or _held(turn) or turn.state or _serving(turn)
    status.phase = state.phase
    if _is_background_work(turn, state):
        state = State(state.phase, "Upgrading", f"The spec is served while vLLM is upgraded. {state.message}", "ready")

    facts = summary(state) | {"Available": _availability(turn)}
    if status.stable:
        facts["Verified"] = _verification(turn, status.stable)
    set_conditions(status, facts, turn.resource.metadata.generation, turn.now)


def summary(state: State) -> dict[str, tuple[bool, str, str]]:
    moods = {"Ready": "ready", "Reconciling": "working", "Stalled": "stalled"}
    return {
        type_: (state.mood == mood, state.reason, state.message if type_ == "Ready" or state.mood == mood else "")
        for type_, mood in moods.items()
    }


def set_conditions(status: Status, facts: dict[str, tuple[bool, str, str]], generation: int, now: datetime) -> None:
    conditions = []
    for type_, (holds, reason, message) in facts.items():
        before = status.condition(type_)
        changed = before is None or (before.status == "True") != holds
        conditions.append(
            Condition(
                type=type_,
                status="True" if holds else "False",
                reason=reason,
                message=one_line(message, 2000),
                last_transition_time=now if changed or before is None else before.last_transition_time,
                observed_generation=generation,
            )
        )
    status.conditions, status.observed_generation = conditions, generation


def _count(turn: Turn, route: str | None) -> None:
    status, fleet = turn.status, turn.fleet
    behind = traffic.behind(turn, route)
    ready = sum(map(fleet.ready, behind))
    if status.ready_replicas and not ready and turn.spec.replicas:
        status.downtime = Downtime(since=turn.now)
    elif status.downtime and not status.downtime.until and (ready or not turn.spec.replicas):
        status.downtime.until = turn.now
        status.downtime.seconds = int((turn.now - status.downtime.since).total_seconds())
    status.ready_replicas = ready
    status.replicas = sum(len(fleet.live(revision)) for revision in behind)
    revisions = ",".join(sorted(behind))
    status.selector = f"{names.NAME}={turn.resource.name},{names.ROLE}=engine,{names.REVISION} in ({revisions})"
    status.url = network.url_of(turn.resource, network.service(turn.resource, route))


def _refusal(turn: Turn, writes: list[Write]) -> State | None:
    for write in writes:
        if refusal := turn.observed.refusals.get(write.key):
            turn.wake_in(LOOK_AGAIN_SOON)
            reason = "NameConflict" if refusal == NOT_OURS else "WriteRefused"
            return State("Stalled", reason, f"Cannot {write.verb} {' '.join(write.key)}. {refusal}", "stalled")
    return None


def _held(turn: Turn) -> State | None:
    hold = turn.status.candidate and turn.status.candidate.hold
    return State(HELD_PHASES.get(hold.outcome, "Stalled"), hold.reason, hold.message, "stalled") if hold else None


def _serving(turn: Turn) -> State:
    """The state of the stable revision, when that is what the spec asks for."""
    serving, replicas = turn.status.stable, turn.spec.replicas
    assert serving, "with no stable revision, the target or the lack of one has a state"
    ready, standing = turn.fleet.ready(serving.revision), stable.standing(turn)
    trouble = workload_trouble(turn.fleet, serving.revision)
    progress = f"{ready} of {replicas} replicas of {title(serving)} are ready. {trouble.message if trouble else ''}"
    if turn.status.outgoing:
        return State("Shifting", trouble.reason if trouble else "Shifting", f"Shifting traffic: {progress}")
    if standing == "failed":
        return State("Stalled", "VerificationFailed", _verification(turn, serving)[2], "stalled")
    if ready < replicas:
        return State("Scaling", trouble.reason if trouble else "Scaling", progress)
    if standing == "pending" and replicas:
        if serving.inconclusive and runs.attempts(turn, serving) >= runs.MAX_ATTEMPTS:
            message = f"Cannot verify {title(serving)} under the changed gate. {serving.inconclusive.message}"
            return State("Stalled", "GateInconclusive", message, "stalled")
        return State("Verifying", "Verifying", f"The gate has changed, so {title(serving)} is verified again.")
    if ("Service", turn.resource.service_name) not in turn.fleet.owned or any(
        route != serving.revision for route in traffic.routes(turn)
    ):
        return State("Shifting", "Shifting", f"Sending traffic to {title(serving)}.")
    reason = "ScaledToZero" if not replicas else "Forced" if standing == "forced" else "Serving"
    return State("Ready", reason, f"Serving {title(serving)} on {replicas} replica{'s' * (replicas != 1)}.", "ready")


def _is_background_work(turn: Turn, state: State) -> bool:
    """An automatic upgrade is none of the user's doing, and must not make a GitOps tool wait or fail."""
    serving, ready = turn.status.stable, turn.status.ready_replicas
    if not serving or ready < max(1, turn.floor) or state.phase in ("Stalled", "Rejected", "RolledBack"):
        return False
    if turn.candidate:
        return bool(turn.candidate.automatic and stable.standing(turn) != "failed")
    return bool(serving.automatic and turn.status.outgoing and turn.state is None)


def _availability(turn: Turn) -> tuple[bool, str, str]:
    status = turn.status
    if status.ready_replicas:
        return True, "Serving", f"Ready replicas behind the Service: {status.ready_replicas}."
    if not status.stable:
        return False, "NoVerifiedRevision", "No revision has passed its gate yet, so the Service is empty."
    if not turn.spec.replicas:
        return False, "ScaledToZero", "replicas is 0."
    if turn.candidate and turn.candidate.borrowed:
        return False, "Downtime", "The serving revision was stopped to make room for the candidate."
    trouble = workload_trouble(turn.fleet, status.stable.revision)
    return False, "NoReadyReplica", f"No replica is ready. {trouble.message if trouble else ''}"


def _verification(turn: Turn, serving: Revision) -> tuple[bool, str, str]:
    standing = stable.standing(turn)
    if standing == "forced":
        return False, "Forced", f"A user promoted {title(serving)} past the gate. Reason: {serving.forced}"
    if standing == "failed":
        record = (turn.gate and turn.gate.latest(serving)) or serving.verification
        why = record.message if record else ""
        return False, "VerificationFailed", f"The serving {title(serving)} fails the gate, and keeps serving. {why}"
    return True, "Passed", f"The serving {title(serving)} passed its gate."
