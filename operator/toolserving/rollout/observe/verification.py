"""Runs of the gate on the serving revision: when one is due, and what it is to test."""

from collections.abc import Iterator
from dataclasses import replace

from toolserving.api.status import PodTests, Purpose
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.observe import runs
from toolserving.rollout.standing import owes_baseline
from toolserving.rollout.states import Rollout, Stable

ENOUGH_PODS = 3
"""When this many have been tested alone and none has passed, the rest are spared."""


def endings(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    if not (stable := state.stable):
        return
    if (run := runs.run_of(state, stable)) and (record := runs.record_of(run, stable, facts)):
        yield on.VerificationEnded(stable, run, record)
    if stable.pod_tests and facts.gate and stable.pod_tests.cause.key != facts.gate.key:
        yield on.Updated(replace(stable, pod_tests=None))
    there = {replica.name for replica in facts.fleet.live(stable.name)}
    if (sick := tuple(test for test in stable.sick if test.pod in there)) != stable.sick:
        yield on.Updated(replace(stable, sick=sick))


def events(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    """A candidate's gate comes first, and takes the place of such a run."""
    stable, gate, interval = state.stable, facts.gate, facts.spec.verification.interval
    if not (stable and gate) or state.run:
        return
    revision, latest = stable.revision, gate.latest(stable.revision)
    purpose: Purpose = "periodic" if gate.passes(revision) else "reverify"
    if stable.pod_tests:
        pod = _next_pod(facts, stable, stable.pod_tests)
        yield on.VerificationDue(stable.name, purpose, pod) if pod else on.PodsTested(stable, stable.pod_tests)
    elif facts.fleet.ready(stable.name):
        unconfirmed = gate.passes(revision) and revision.failed_verifications == 1
        is_time = latest is None or (interval and facts.clock.reached(latest.at + interval.delta))
        is_needed = revision.recheck or unconfirmed or (state.candidate and owes_baseline(state, facts))
        if (is_time or is_needed) and runs.has_rested(stable, facts):
            yield on.VerificationDue(stable.name, purpose)


def _next_pod(facts: Facts, stable: Stable, tests: PodTests) -> str | None:
    if not tests.passed and len(tests.pods) >= ENOUGH_PODS:
        return None
    tested = {test.pod for test in tests.pods}
    return next((one.name for one in facts.fleet.live(stable.name) if one.ready and one.name not in tested), None)
