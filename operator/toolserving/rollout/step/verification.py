"""The moves that follow a run on the serving revision.

A run through the Service mixes the answers of all replicas, so it cannot tell one sick pod from a bad revision. When
it does not pass, the replicas are therefore tested one by one, and only then is anything concluded.
"""

from dataclasses import replace

from toolserving.api.status import Event, GateRecord, PodTest, PodTests
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.reasons import Reason
from toolserving.rollout.standing import CONFIRMED, attempts, fallback, is_stored
from toolserving.rollout.states import Misses, Rollout, Stable
from toolserving.rollout.step import ledger, serving
from toolserving.rollout.wording import one_line, title


def take_verdict(state: Rollout, event: on.VerificationEnded, facts: Facts) -> Rollout:
    stable, run, record, state = event.stable, event.run, event.record, replace(state, run=None)
    if run.pod and (tests := stable.pod_tests):
        is_sick = record.verdict == "fail" or bool(record.unanswered)
        test = PodTest(pod=run.pod, verdict=record.verdict, sick=is_sick, message=one_line(record.message, 300))
        passed = tests.passed or (record if record.verdict == "pass" else None)
        return state.having(replace(stable, pod_tests=tests.but(pods=[*tests.pods, test], passed=passed)))
    if record.verdict == "pass":
        return _passed(state, facts, stable, record)
    # A run with no report never got as far as the engines.
    if len(run.replicas) > 1 and (record.verdict == "fail" or record.report):
        message = (
            f"The serving {title(stable.revision)} did not pass, so each replica is tested alone. {record.message}"
        )
        state = state.having(replace(stable, pod_tests=PodTests(cause=record)))
        told: Event = "VerificationFailed" if record.verdict == "fail" else "Inconclusive"
        # With no verdict in the entry, for there is none yet.
        return ledger.tell(state, facts, told, stable.revision, message, report=record.report)
    return _not_passed(state, facts, stable, record, runs=1)


def take_pod_tests(state: Rollout, event: on.PodsTested, facts: Facts) -> Rollout:
    tests, stable = event.tests, replace(event.stable, pod_tests=None)
    sick = tuple(test for test in tests.pods if test.sick)
    if tests.passed:
        for test in sick:
            message = f"Pod {test.pod} did not pass where another replica did, so it is replaced. {test.message}"
            state = ledger.tell(state, facts, "VerificationFailed", stable.revision, message)
        return _passed(state, facts, replace(stable, sick=sick), tests.passed)
    agreeing = [test.pod for test in sick if test.verdict == tests.cause.verdict]
    alone = f" So it went for each pod that was tested alone: {', '.join(agreeing)}." if agreeing else ""
    cause = tests.cause.but(message=one_line(tests.cause.message + alone))
    return _not_passed(state, facts, stable, cause, runs=1 + len(agreeing))


def _passed(state: Rollout, facts: Facts, stable: Stable, record: GateRecord) -> Rollout:
    revision, note = stable.revision.but(recheck=None, failed_verifications=None, verification=record), ""
    if not (facts.gate and facts.gate.passes(revision) and is_stored(facts, revision.gate)):
        revision = revision.but(gate=record, verification=None, forced=None)
        state, note = ledger.remember_pass(state, facts, revision, record)
    state = state.having(replace(stable, revision=revision, misses=None))
    message = f"Verified the serving {title(revision)}. {record.message} {note}"
    return ledger.tell(state, facts, "Verified", revision, message, record)


def _not_passed(state: Rollout, facts: Facts, stable: Stable, record: GateRecord, runs: int) -> Rollout:
    """`runs` is how many ended as this one did."""
    name = title(stable.revision)
    if record.verdict == "inconclusive":
        state = state.having(replace(stable, misses=Misses(attempts(stable, facts) + runs, record)))
        message = f"Could not verify the serving {name}. {record.message}"
        return ledger.tell(state, facts, "Inconclusive", stable.revision, message, record)
    revision, outcome = stable.revision.but(recheck=None, verification=record), "It keeps serving."
    # Under a gate that it has never passed, a failure says nothing of a regression.
    if facts.gate and facts.gate.passes(revision):
        failures = (revision.failed_verifications or 0) + runs
        revision = revision.but(failed_verifications=failures)
        if failures < CONFIRMED:
            outcome = "A second run will check this."
        elif to := fallback(state, facts):
            why = f"It failed its verification {'twice' if failures == 2 else f'{failures} times'}. {record.message}"
            regressed = on.Regressed(Stable(revision), to, Reason.VerificationFailed, why)
            return serving.roll_back(state, regressed, facts, record)
    state = state.having(replace(stable, revision=revision, misses=None))
    message = f"The serving {name} failed. {outcome} {record.message}"
    return ledger.tell(state, facts, "VerificationFailed", revision, message, record)
