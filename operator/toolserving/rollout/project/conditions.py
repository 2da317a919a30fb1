"""The conditions, for people, `kubectl wait`, Flux and Argo CD."""

from datetime import datetime

from toolserving.api import names
from toolserving.api.status import Condition, Status
from toolserving.rollout.facts import Facts
from toolserving.rollout.project import service
from toolserving.rollout.reasons import Progress
from toolserving.rollout.standing import has_passed, standing
from toolserving.rollout.states import Rollout, Stable
from toolserving.rollout.troubles import workload_trouble
from toolserving.rollout.wording import one_line, title

Truth = tuple[bool, str, str]
"""Whether a condition holds, its reason, and its message."""


def truths(state: Rollout, facts: Facts, progress: Progress, ready: int) -> dict[str, Truth]:
    found = moods(progress) | {"Available": _availability(state, facts, ready)}
    return found | ({"Verified": verification(state.stable, facts)} if state.stable else {})


def moods(progress: Progress) -> dict[str, Truth]:
    holding = {"ready": "Ready", "working": "Reconciling", "stalled": "Stalled"}[progress.mood]
    return {
        type_: (type_ == holding, progress.reason, progress.message if type_ in ("Ready", holding) else "")
        for type_ in ("Ready", "Reconciling", "Stalled")
    }


def stated(status: Status, truths: dict[str, Truth], generation: int, now: datetime) -> Status:
    conditions = []
    for type_, (holds, reason, message) in truths.items():
        before = status.condition(type_)
        conditions.append(
            Condition(
                type=type_,
                status="True" if holds else "False",
                reason=reason,
                message=one_line(message, 2000),
                last_transition_time=before.last_transition_time if before and before.status == str(holds) else now,
                observed_generation=generation,
            )
        )
    others = [condition for condition in status.conditions if condition.type not in (*truths, "Verified")]
    return status.but(conditions=[*conditions, *others], observed_generation=generation)


def verification(stable: Stable, facts: Facts) -> Truth:
    revision, stands = stable.revision, standing(stable, facts)
    if stands == "forced":
        return False, "Forced", f"A user promoted {title(revision)} past the gate. Reason: {revision.forced}"
    if stands == "failed":
        record = (facts.gate and facts.gate.latest(revision)) or revision.verification
        why = record.message if record else ""
        return False, "VerificationFailed", f"The serving {title(revision)} fails the gate, and keeps serving. {why}"
    if stands == "silent" and (misses := stable.misses):
        why = misses.last.message
        return False, "Unresponsive", f"The serving {title(revision)} is ready but does not answer. {why}"
    if stands == "unknown" and (misses := stable.misses):
        why = f"{misses.count} runs in a row were inconclusive. {misses.last.message}"
        return False, "GateInconclusive", f"Cannot verify the serving {title(revision)}. {why}"
    if finding := revision.finding:
        return False, finding.reason, f"The serving {title(revision)} is not verified. {finding.message}"
    if not has_passed(revision):
        return False, "NoRecord", f"There is no record that the serving {title(revision)} passed its gate."
    return True, "Passed", f"The serving {title(revision)} passed its gate."


def _availability(state: Rollout, facts: Facts, ready: int) -> Truth:
    if ready and state.stable and standing(state.stable, facts) == "silent":
        return verification(state.stable, facts)
    if ready:
        return True, "Serving", f"Ready replicas behind the Service: {ready}."
    if not state.stable:
        return False, "NoVerifiedRevision", "No revision has been promoted yet, so the Service is empty."
    if not facts.spec.replicas:
        return False, "ScaledToZero", "replicas is 0."
    if service.awaits_hand_over(facts):
        return False, names.AWAITING_HAND_OVER, f"Service {facts.resource.service_name} is not this resource's yet."
    if any(map(facts.fleet.ready, state.in_service)):
        return False, "NotSelected", "Replicas are ready, but no Service of this resource selects them."
    if state.candidate and state.candidate.loan:
        return False, "Downtime", "The serving revision was stopped to make room for the candidate."
    trouble = workload_trouble(facts.fleet, state.stable.name)
    return False, "NoReadyReplica", f"No replica is ready. {trouble.message if trouble else ''}"
