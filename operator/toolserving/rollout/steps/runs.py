"""One benchmark run at a time: its Job, and every way in which it can end."""

from datetime import timedelta
from typing import Literal

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.status import GateRecord, Revision, Run
from toolserving.rollout import verdicts
from toolserving.rollout.fleet import condition_of, is_terminating, statuses_of, time_of
from toolserving.rollout.gate import baseline_of
from toolserving.rollout.observed import Log
from toolserving.rollout.steps import ledger
from toolserving.rollout.troubles import obstacle_of
from toolserving.rollout.turn import Turn, one_line
from toolserving.rollout.verdicts import Verdict, inconclusive
from toolserving.workloads import jobs
from toolserving.workloads.meta import child, child_name, digest, name_of

MAX_ATTEMPTS = 3
PAUSE = timedelta(seconds=5)
REPORT_PATIENCE = timedelta(minutes=2)


def begin(turn: Turn, revision: Revision, purpose: Literal["gate", "reverify", "periodic"]) -> None:
    assert turn.gate
    turn.status.runs += 1
    # The hash keeps a Job that outlived its status from being taken for this run's.
    unique = digest(revision.revision, turn.gate.whole, turn.now.isoformat())[:5]
    turn.status.run = Run(
        job=child_name(turn.resource, "gate", turn.status.runs, unique),
        revision=revision.revision,
        purpose=purpose,
        key=turn.gate.whole,
        since=turn.now,
        replicas=[replica.process for replica in turn.fleet.live(revision.revision) if replica.ready][:100],
    )


def run_of(turn: Turn, revision: Revision) -> Run | None:
    run = turn.status.run
    return run if run and run.revision == revision.revision and turn.gate and run.key == turn.gate.whole else None


def conclude(turn: Turn, revision: Revision) -> GateRecord | None:
    """Ends the revision's run, if it is over."""
    run = run_of(turn, revision)
    verdict = run and _verdict(turn, run)
    if not (run and verdict and turn.gate):
        return None
    turn.status.run = None
    record = GateRecord(
        verdict=verdict.verdict,
        message=one_line(verdict.message),
        schema_accuracy=None if verdict.schema_accuracy is None else round(verdict.schema_accuracy, 4),
        calls=verdict.calls,
        failures=[one_line(line) for line in verdict.failures],
        warnings=[one_line(line) for line in verdict.warnings],
        scores=verdict.scores,
        at=turn.now,
        seconds=int((turn.now - run.since).total_seconds()),
        key=turn.gate.key,
        suite_key=turn.gate.suite_key(revision),
        suite_digest=verdict.suite_digest,
        report=_report_name(run) if ("ConfigMap", _report_name(run)) in turn.fleet.owned else None,
    )
    if record.verdict == "inconclusive":
        revision.attempts, revision.inconclusive = attempts(turn, revision) + 1, record
    else:
        revision.attempts = revision.inconclusive = None
    return record


def attempts(turn: Turn, revision: Revision) -> int:
    """Inconclusive runs in a row, under the present gate."""
    counts = revision.inconclusive and turn.gate and revision.inconclusive.key == turn.gate.key
    return (revision.attempts or 0) if counts else 0


def has_rested(turn: Turn, revision: Revision) -> bool:
    count = attempts(turn, revision)
    pause = PAUSE * count if count < MAX_ATTEMPTS else timedelta(hours=1)
    return not revision.inconclusive or turn.reached(revision.inconclusive.at + pause)


def keep_job(turn: Turn) -> None:
    """Drops a run that has lost its purpose, and asks for the Job of one that has not."""
    status = turn.status
    revision = next((item for item in (turn.candidate, status.stable) if item and run_of(turn, item)), None)
    if revision is None or status.run is None:
        status.run = None
        return
    blueprint = turn.blueprint(revision.revision)
    if status.run.uid is None and blueprint:
        trial, image = _trial(turn, status.run, revision), turn.observed.site.gate_image
        turn.extras.append(jobs.gate_job(turn.resource, status.run.job, revision, blueprint.pod, image, trial))
        turn.reached(status.run.since + turn.spec.gate.stall_timeout.delta)


def obstacle(turn: Turn, run: Run) -> str | None:
    job = turn.fleet.owned.get(("Job", run.job))
    trouble = obstacle_of(turn.fleet.pods_of(job)) if job else None
    return trouble.message if trouble else turn.observed.refusals.get(("Job", run.job))


def _trial(turn: Turn, run: Run, revision: Revision) -> jobs.Trial:
    assert turn.gate and turn.status.builtin_suite
    stable, suite_key = turn.status.stable, turn.gate.suite_key(revision)
    if run.purpose == "reverify":
        return jobs.Trial(turn.status.builtin_suite, serving=True)
    record = baseline_of(stable, suite_key) if stable else None
    baseline = record.report if record else None
    first = ledger.first_pass(turn.status, revision, suite_key)
    return jobs.Trial(
        turn.status.builtin_suite,
        baseline=baseline,
        first_baseline=first.report if first and first.report != baseline else None,
        outside_baseline=None if stable else turn.spec.gate.baseline,
        model_changed=bool(
            stable and (stable.model, stable.model_revision) != (revision.model, revision.model_revision)
        ),
        serving=run.purpose == "periodic",
    )


def _verdict(turn: Turn, run: Run) -> Verdict | None:
    there = {replica.process for replica in turn.fleet.live(run.revision) if replica.ready}
    lost = set(run.replicas) - there
    engine_went = inconclusive("An engine pod restarted, was removed or lost its node during the run.")
    # The serving revision may be scaled down at any time, which alone is no reason to give up.
    if lost and (run.purpose == "gate" or len(lost) == len(run.replicas)):
        return engine_went
    job = turn.fleet.owned.get(("Job", run.job))
    if run.uid and (job is None or job["metadata"]["uid"] != run.uid or is_terminating(job)):
        return inconclusive("The gate Job was deleted.")
    run.uid = job["metadata"]["uid"] if job else None
    pods = turn.fleet.pods_of(job) if job else []
    for pod in pods:
        state: Json = next((status["state"] for status in statuses_of(pod) if status["name"] == "gate"), {})
        if "terminated" in state:
            verdict = verdicts.read(state["terminated"])
            return engine_went if lost and verdict.verdict == "fail" else _with_report(turn, run, pod, state, verdict)
        went = is_terminating(pod) or pod.get("status", {}).get("phase") == "Failed"
        if went or ("running" in state and condition_of(pod, "Ready").get("reason") == "NodeNotReady"):
            return inconclusive("The gate's pod was evicted, was deleted or lost its node.")
        if "running" in state and condition_of(pod, "Ready").get("status") == "True":
            return None
    failed = condition_of(job or {}, "Failed")
    if failed.get("status") == "True" and not pods:
        return inconclusive(f"The gate Job failed with no verdict: {failed.get('message')}")
    if turn.reached(run.since + turn.spec.gate.stall_timeout.delta):
        cause = obstacle(turn, run) or f"See: kubectl describe job {run.job}"
        return inconclusive(f"The gate's pod is not running after gate.stallTimeout. {cause}")
    return None


def _with_report(turn: Turn, run: Run, pod: Json, state: Json, verdict: Verdict) -> Verdict | None:
    """A pass counts only once its report is stored, for that is the next gate's baseline."""
    name = _report_name(run)
    if ("ConfigMap", name) in turn.fleet.owned:
        return verdict
    report = None
    if verdict.report_sha256:
        log = turn.require(Log(name_of(pod), "gate", False, pod["metadata"]["uid"]))
        report = verdicts.report_in(log, verdict.report_sha256) if isinstance(log, str) else None
    refusal = turn.observed.refusals.get(("ConfigMap", name))
    patient = verdict.verdict == "pass" and not turn.reached(
        time_of(state["terminated"]["finishedAt"]) + REPORT_PATIENCE
    )
    if report and (patient or not refusal):
        body = child(turn.resource, "ConfigMap", name, "report", run.revision)
        turn.extras.append(body | {"immutable": True, "binaryData": {names.REPORT_KEY: report}})
        return None
    if patient:
        turn.wake_in(PAUSE)
        return None
    if verdict.verdict == "pass":
        return inconclusive(f"The run passed, but its report could not be kept. {refusal or 'Its log is unreadable.'}")
    return verdict


def _report_name(run: Run) -> str:
    return f"{run.job}-report"
