"""Keeps watch on the serving revision: its probation, and further runs of the gate."""

from collections.abc import Iterator
from dataclasses import replace

from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.observe import runs
from toolserving.rollout.observe.crashes import KEEPS_CRASHING, crashes_of
from toolserving.rollout.reasons import Reason
from toolserving.rollout.standing import fallback
from toolserving.rollout.states import Rollout, Stable


def events(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    if not (stable := state.stable):
        return
    yield from _probation(state, facts, stable)
    if (run := runs.run_of(state, stable)) and (record := runs.record_of(run, stable, facts)):
        yield on.VerificationEnded(stable, record, is_periodic=run.purpose == "periodic")


def verification_events(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    """A candidate's gate comes first, and takes the place of such a run."""
    stable, gate, interval = state.stable, facts.gate, facts.spec.verification.interval
    if not (stable and gate) or state.run or not facts.fleet.ready(stable.name):
        return
    revision, latest = stable.revision, gate.latest(stable.revision)
    unconfirmed = gate.passes(revision) and revision.failed_verifications == 1
    is_time = latest is None or (interval and facts.clock.reached(latest.at + interval.delta))
    if (is_time or revision.recheck or unconfirmed) and runs.has_rested(stable, facts):
        yield on.VerificationDue(stable.name, "periodic" if gate.passes(revision) else "reverify")


def _probation(state: Rollout, facts: Facts, stable: Stable) -> Iterator[on.Event]:
    to = fallback(state)
    lasts = state.outgoing or facts.now < stable.revision.since + facts.spec.rollout.probation.delta
    crashes = crashes_of(stable, facts) if to and lasts else ()
    if crashes != stable.crashes:
        yield on.Updated(replace(stable, crashes=crashes))
    crashed = {crash.replica for crash in crashes}
    # On one node of several, the node is the likelier cause.
    everywhere = len({crash.node for crash in crashes}) > 1 or (
        all(replica.name in crashed for replica in facts.fleet.live(stable.name))
    )
    if to and len(crashes) >= KEEPS_CRASHING and everywhere:
        why = f"It crashed {len(crashes)} times in probation. {crashes[-1].message}"
        yield on.Regressed(stable, to, Reason.Crashing, why)
