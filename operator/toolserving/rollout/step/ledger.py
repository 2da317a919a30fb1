"""What is remembered whatever the state: history, holds, runs and first passes, and how much of each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from toolserving.api import status
from toolserving.api.status import Entry, FirstPass, GateRecord, Hold, Outcome, Revision, Run, UpgradeStatus
from toolserving.rollout import events as on
from toolserving.rollout.adapters import names_of
from toolserving.rollout.facts import Facts
from toolserving.rollout.reasons import Reason
from toolserving.rollout.standing import first_pass, first_pass_key, is_stored, passed_over, without
from toolserving.rollout.states import Rollout
from toolserving.rollout.stored import flat
from toolserving.rollout.troubles import exits_in
from toolserving.rollout.wording import one_line
from toolserving.workloads.changes import headline
from toolserving.workloads.meta import child_name, digest

MAX_PREVIOUS = 3
MAX_QUARANTINED = 20
MAX_HISTORY = 30
MAX_FIRST_PASSES = 4
MAX_OTHER_REPORTS = 5
MAX_PINS = 48
"""Room for the pins of a stable revision and a candidate that each have the most adapters."""

_NAMING_REPORTS = ("gate", "verification", "inconclusive", "hold")


@dataclass(frozen=True)
class Ending:
    """How a revision's turn ends."""

    outcome: Outcome
    reason: Reason
    message: str
    record: GateRecord | None = None
    has_log: bool = False


def tell(
    state: Rollout,
    facts: Facts,
    event: status.Event,
    revision: Revision | None,
    message: str,
    record: GateRecord | None = None,
    report: str | None = None,
) -> Rollout:
    entry = Entry(at=facts.now, event=event, message=one_line(message), report=report)
    if revision:
        entry = entry.but(revision=revision.revision, version=revision.version, automatic=revision.automatic)
    if revision and event in status.TURNING_POINTS:
        entry = entry.but(change=revision.change)
    if record:
        entry = entry.but(verdict=record.verdict, schema_accuracy=record.schema_accuracy, report=record.report)
        entry = entry.but(check=next(iter(record.failures), None))
    return replace(state, history=(*state.history, entry), news=(*state.news, entry))


def hold(state: Rollout, facts: Facts, revision: Revision, ending: Ending) -> Rollout:
    """Keeps a revision from getting another turn. It is then the first in quarantine."""
    outcome, message, name = ending.outcome, one_line(ending.message), revision.revision
    key = facts.gate.hold_key(outcome) if facts.gate else None
    log = child_name(facts.resource, name, "log", digest(facts.now.isoformat())[:5]) if ending.has_log else None
    held = revision.but(hold=Hold(outcome=outcome, reason=ending.reason.name, message=message, key=key, report=log))
    state = replace(state, quarantine=(held, *without(state.quarantine, name)))
    if revision.automatic:
        upgrade = passed_over(state.upgrade or UpgradeStatus(), facts, revision.version, message, outcome)
        state = replace(state, upgrade=upgrade)
    return tell(state, facts, outcome, revision, message, ending.record, log)


def begin_run(state: Rollout, event: on.RunDue, facts: Facts) -> Rollout:
    assert facts.gate
    # The hash keeps a Job that outlived its status from being taken for this run's.
    unique = digest(event.revision, facts.gate.whole, facts.now.isoformat())[:5]
    tested = [replica for replica in facts.fleet.live(event.revision) if event.pod in (None, replica.name)]
    run = Run(
        job=child_name(facts.resource, "gate", state.runs + 1, unique),
        revision=event.revision,
        purpose=event.purpose,
        key=facts.gate.whole,
        since=facts.now,
        pod=event.pod,
        replicas=[replica.process for replica in tested if replica.ready][:100],
    )
    return replace(state, run=run, runs=state.runs + 1)


def remember_pass(state: Rollout, facts: Facts, revision: Revision, record: GateRecord) -> tuple[Rollout, str]:
    """Also gives a warning, if this run takes the place of a first pass whose report is gone."""
    assert record.report, "a pass counts only once its report is stored"
    warning = ""
    for adapter in (*(revision.adapters or []), None):
        known = first_pass(state, revision, record.suite_key, adapter)
        key = first_pass_key(revision, record.suite_key, adapter)
        first = FirstPass(key=key, report=record.report, adapter=adapter.name if adapter else None)
        if known and is_stored(facts, known):
            first = known
        elif known and known != first:
            warning = "The first pass's report was deleted, so this run takes its place."
        state = replace(state, first_passes=(first, *(other for other in state.first_passes if other.key != key)))
    return state, warning


def entering(state: Rollout, facts: Facts, revision: Revision) -> tuple[Revision, tuple[str, ...]]:
    """A revision as it becomes the candidate or the stable one, and the crashes that its pods have behind them."""
    old, new = state.stable and facts.blueprint(state.stable.name), facts.blueprint(revision.revision)
    revision = revision.but(since=facts.now, change=headline(old, new) if old and new else None)
    return revision, tuple(found.id for found in exits_in(facts.fleet, revision.revision))


def take_note(state: Rollout, event: on.Noted, facts: Facts) -> Rollout:
    match event:
        case on.GateChanged(key):
            return replace(state, gate_key=key, upgrade=state.upgrade and state.upgrade.but(tried=[]))
        case on.Pinned(pins, notes):
            for note in notes:
                state = tell(state, facts, "Requested", None, note)
            return replace(state, pins=pins)
        case on.ReleasesListed(upgrade):
            return replace(state, upgrade=upgrade)
        case on.ReleasesDue(versions):
            quarantine = tuple(held for held in state.quarantine if not (held.automatic and held.version in versions))
            return replace(try_again(state, versions), quarantine=quarantine)
        case on.RunSeen(run):
            return replace(state, run=run)
        case on.RunOutdated():
            return replace(state, run=None)
        case on.Updated(running):
            return state.having(running)
    raise TypeError(event)


def try_again(state: Rollout, versions: Iterable[str]) -> Rollout:
    """Lets upgrades choose these releases again."""
    if not (upgrade := state.upgrade):
        return state
    return replace(state, upgrade=upgrade.but(tried=[one for one in upgrade.tried if one.version not in versions]))


def tidy(state: Rollout) -> Rollout:
    """Keeps the status, and so the stored reports, within bounds."""
    # Of a row of passed checks only the last is kept, or a daily check would push all else out.
    history = [
        entry
        for entry, after in zip(state.history, [*state.history[1:], None], strict=False)
        if not (after and entry.event == after.event == "Verified" and entry.revision == after.revision)
    ]
    state = replace(
        state,
        previous=state.previous[:MAX_PREVIOUS],
        first_passes=tuple(_recent_first_passes(state)),
        pins=state.pins[:MAX_PINS],
        history=(*(entry for entry in history[:-MAX_HISTORY] if entry.event == "Forced"), *history[-MAX_HISTORY:]),
    )
    kept = {None, *reports_kept(state)}

    def forgetful(held: Revision) -> Revision:
        stale = (name for name in _NAMING_REPORTS if getattr(held, name) and getattr(held, name).report not in kept)
        return held.but(**{name: getattr(held, name).but(report=None) for name in stale})

    return replace(
        state,
        history=tuple(entry if entry.report in kept else entry.but(report=None) for entry in state.history),
        quarantine=tuple(map(forgetful, state.quarantine[:MAX_QUARANTINED])),
    )


def _recent_first_passes(state: Rollout) -> Iterator[FirstPass]:
    """So many of the model's, and as many of each adapter that serves or may serve again."""
    revisions = [*(one.revision for one in state.running), *state.previous[:MAX_PREVIOUS]]
    room = dict.fromkeys([None, *(name for one in revisions for name in names_of(one))], MAX_FIRST_PASSES)
    for first in state.first_passes:
        if room.get(first.adapter):
            room[first.adapter] -= 1
            yield first


def reports_kept(state: Rollout) -> set[str]:
    current = [*map(flat, state.running), state.held, *state.previous]
    records = [getattr(revision, name) for revision in current if revision for name in _NAMING_REPORTS]
    recent = [entry.report for entry in state.history if entry.report][-MAX_OTHER_REPORTS:]
    needed = [record.report for record in records if record and record.report]
    tests = state.stable.pod_tests if state.stable else None
    needed += [record.report for record in (tests and tests.cause, tests and tests.passed) if record and record.report]
    return {*needed, *recent, *(first.report for first in state.first_passes)}
