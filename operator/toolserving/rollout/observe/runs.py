"""The one run of the gate that is in progress, and every way in which it can end."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

import msgspec

from toolserving.api.base import Json
from toolserving.api.status import GateRecord, Run
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.fleet import condition_of, is_ready, is_terminating, statuses_of
from toolserving.rollout.observe.admission import job_trouble
from toolserving.rollout.observed import Log
from toolserving.rollout.standing import MAX_ATTEMPTS, attempts
from toolserving.rollout.states import Rollout, Running
from toolserving.rollout.wording import kubectl, one_line
from toolserving.verdict import VerdictMessage, report_in
from toolserving.workloads.jobs import GATE
from toolserving.workloads.meta import name_of

BAD_INPUT = 2
PAUSE = timedelta(seconds=5)
REPORT_PATIENCE = timedelta(minutes=2)


@dataclass(frozen=True)
class Unstored:
    """The run is over, and its report has to be stored before its verdict is taken."""

    report: str


def events(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    if not (run := state.run):
        return
    if not (tested(state) and facts.gate and run.key == facts.gate.whole):
        yield on.RunOutdated()
    if not run.uid and (job := _job(run, facts)):
        yield on.RunSeen(run.but(uid=job["metadata"]["uid"]))
    if not run.ended_at and _ended_pod(run, facts) and not _has_report(run, facts):
        yield on.RunSeen(run.but(ended_at=facts.now))


def tested(state: Rollout) -> Running | None:
    """The revision that the run in progress tests."""
    return next((one for one in (state.candidate, state.stable) if one and run_of(state, one)), None)


def run_of(state: Rollout, running: Running) -> Run | None:
    return state.run if state.run and state.run.revision == running.name else None


def record_of(run: Run, running: Running, facts: Facts) -> GateRecord | None:
    """None until the run is over."""
    ended = ending(run, facts)
    if not (isinstance(ended, VerdictMessage) and facts.gate):
        return None
    pod = _ended_pod(run, facts)
    # Unless it was stopped, or given a bad suite or key, a gate that got no call was not answered.
    did_its_part = pod and not is_terminating(pod) and _gate_state(pod)["terminated"].get("exitCode") != BAD_INPUT
    is_unanswered = did_its_part and ended.report_sha256 and ended.verdict == "inconclusive" and not ended.calls
    return GateRecord(
        verdict=ended.verdict,
        message=one_line(ended.message),
        schema_accuracy=None if ended.schema_accuracy is None else round(ended.schema_accuracy, 4),
        calls=ended.calls,
        failures=[one_line(line) for line in ended.failures],
        warnings=[one_line(line) for line in ended.warnings],
        waivers=[one_line(line) for line in ended.waivers] or None,
        unanswered=bool(is_unanswered) or None,
        scores=ended.scores,
        at=facts.now,
        seconds=int((facts.now - run.since).total_seconds()),
        key=facts.gate.key,
        suite_key=facts.gate.suite_key(running.revision),
        suite_digest=ended.suite_digest,
        report=report_name(run) if _has_report(run, facts) else None,
    )


def has_rested(running: Running, facts: Facts) -> bool:
    count = attempts(running, facts)
    pause = PAUSE * count if count < MAX_ATTEMPTS else timedelta(hours=1)
    return not running.misses or facts.clock.reached(running.misses.last.at + pause)


def obstacle(run: Run, facts: Facts) -> str | None:
    """What keeps the gate from running. One that has ended tells its verdict by its exit code, which is no crash."""
    if _ended_pod(run, facts):
        return None
    job = _job(run, facts)
    trouble = job_trouble(facts, job) if job else None
    return trouble.message if trouble else facts.observed.refusals.get(("Job", run.job))


def is_blocked(run: Run, facts: Facts) -> bool:
    """Whether `gate.stallTimeout` has passed, and something known still keeps the run's pod from starting."""
    phases = {pod.get("status", {}).get("phase", "Pending") for pod in _pods(run, facts)}
    is_late = facts.clock.reached(run.since + facts.spec.gate.stall_timeout.delta)
    return is_late and phases <= {"Pending"} and bool(obstacle(run, facts))


def report_name(run: Run) -> str:
    return f"{run.job}-report"


def ending(run: Run, facts: Facts) -> VerdictMessage | Unstored | None:
    there = {replica.process for replica in facts.fleet.live(run.revision) if replica.ready}
    lost = set(run.replicas) - there
    engine_went = _inconclusive("An engine pod restarted, was removed or lost its node during the run.")
    # The serving revision may be scaled down at any time, which alone is no reason to give up.
    if lost and (run.purpose == "gate" or len(lost) == len(run.replicas)):
        return engine_went
    job = _job(run, facts)
    if run.uid and (job is None or job["metadata"]["uid"] != run.uid or is_terminating(job)):
        return _inconclusive("The gate Job was deleted.")
    pods = _pods(run, facts)
    for pod in pods:
        state = _gate_state(pod)
        if "terminated" in state:
            said = _read(state["terminated"])
            return engine_went if lost and said.verdict == "fail" else _with_report(run, facts, pod, said)
        went = is_terminating(pod) or pod.get("status", {}).get("phase") == "Failed"
        if went or ("running" in state and condition_of(pod, "Ready").get("reason") == "NodeNotReady"):
            return _inconclusive("The gate's pod was evicted, was deleted or lost its node.")
        if "running" in state and is_ready(pod):
            return None
    failed = condition_of(job or {}, "Failed")
    if failed.get("status") == "True" and not pods:
        return _inconclusive(f"The gate Job failed with no verdict: {failed.get('message')}")
    if facts.clock.reached(run.since + facts.spec.gate.stall_timeout.delta):
        cause = obstacle(run, facts) or f"See: {kubectl(facts.resource, f'describe job {run.job}')}"
        return _inconclusive(f"The gate's pod is not running after gate.stallTimeout. {cause}")
    return None


def _with_report(run: Run, facts: Facts, pod: Json, said: VerdictMessage) -> VerdictMessage | Unstored | None:
    """A pass counts only once its report is stored, for that is the next gate's baseline."""
    if _has_report(run, facts):
        return said
    report = None
    if said.report_sha256:
        log = facts.answers.log(Log(name_of(pod), GATE, False, pod["metadata"]["uid"]))
        report = report_in(log or "", said.report_sha256)
    refusal = facts.observed.refusals.get(("ConfigMap", report_name(run)))
    patient = said.verdict == "pass" and not facts.clock.reached((run.ended_at or facts.now) + REPORT_PATIENCE)
    if report and (patient or not refusal):
        return Unstored(report)
    if patient:
        facts.clock.wake_in(PAUSE)
        return None
    if said.verdict == "pass":
        return _inconclusive(f"The run passed, but its report could not be kept. {refusal or 'Its log is unreadable.'}")
    return said


def _job(run: Run, facts: Facts) -> Json | None:
    return facts.fleet.owned.get(("Job", run.job))


def _pods(run: Run, facts: Facts) -> list[Json]:
    job = _job(run, facts)
    return facts.fleet.pods_of(job) if job else []


def _has_report(run: Run, facts: Facts) -> bool:
    return facts.fleet.has("ConfigMap", report_name(run))


def _ended_pod(run: Run, facts: Facts) -> Json | None:
    return next((pod for pod in _pods(run, facts) if "terminated" in _gate_state(pod)), None)


def _gate_state(pod: Json) -> Json:
    """That of the gate's own container, for a sidecar may outlive it."""
    return next((status.get("state", {}) for status in statuses_of(pod) if status["name"] == GATE), {})


def _read(terminated: Json) -> VerdictMessage:
    try:
        return msgspec.json.decode(terminated.get("message", ""), type=VerdictMessage)
    except msgspec.DecodeError:
        how = f"{terminated.get('reason', 'Error')}, exit code {terminated.get('exitCode')}"
        return _inconclusive(f"The gate ended with no verdict ({how}).")


def _inconclusive(message: str) -> VerdictMessage:
    return VerdictMessage(1, "inconclusive", message)
