"""Keeps watch on a revision that has just been promoted."""

from collections.abc import Iterator
from dataclasses import replace

from toolserving.api.status import Revision
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.observe.crashes import KEEPS_CRASHING, crashes_of, last_words
from toolserving.rollout.reasons import Reason
from toolserving.rollout.standing import fallback
from toolserving.rollout.states import Rollout, Shifting


def way_back(state: Rollout, facts: Facts) -> Revision | None:
    """What a rollback would restore, for as long as the stable revision's probation lasts."""
    assert state.stable
    ends = state.stable.revision.since + facts.spec.rollout.probation.delta
    lasts = isinstance(state.serving, Shifting) or facts.now < ends
    return fallback(state, facts) if lasts else None


def events(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    if not (stable := state.stable):
        return
    to = way_back(state, facts)
    crashes = crashes_of(stable, facts) if to else ()
    if crashes != stable.crashes:
        yield on.Updated(replace(stable, crashes=crashes))
    crashed = {crash.replica for crash in crashes}
    # On one node of several, the node is the likelier cause.
    everywhere = len({crash.node for crash in crashes}) > 1 or (
        all(replica.name in crashed for replica in facts.fleet.live(stable.name))
    )
    if to and len(crashes) >= KEEPS_CRASHING and everywhere:
        why = f"It crashed {len(crashes)} times in probation. {crashes[-1].message}"
        yield on.Regressed(stable, to, Reason.Crashing, why, has_log=bool(last_words(stable.name, facts)))
