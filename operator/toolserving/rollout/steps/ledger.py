"""How revisions move between candidate, stable, previous and quarantine, and how much is remembered."""

from toolserving.api.status import Entry, FirstPass, GateRecord, Hold, Outcome, Revision, Status, Tried, UpgradeStatus
from toolserving.rollout.turn import Turn, one_line, title
from toolserving.workloads.meta import digest

MAX_PREVIOUS = 3
MAX_QUARANTINED = 20
MAX_HISTORY = 30
MAX_FIRST_PASSES = 4
MAX_OTHER_REPORTS = 5
MAX_PINS = 12


def find(revisions: list[Revision], name: str) -> Revision | None:
    return next((revision for revision in revisions if revision.revision == name), None)


def without(revisions: list[Revision], name: str) -> list[Revision]:
    return [revision for revision in revisions if revision.revision != name]


def drop_candidate(turn: Turn, why: str) -> None:
    if candidate := turn.candidate:
        turn.note("Superseded", candidate, f"Stopped {title(candidate)}: {why}.")
    turn.status.candidate = None


def make_stable(turn: Turn, revision: Revision, *, restored: bool = False) -> None:
    """Only the status changes here. Traffic and replicas follow it."""
    status, name = turn.status, revision.revision
    if status.candidate is not revision:
        drop_candidate(turn, "another revision was restored")
    status.outgoing = [other for other in turn.serving if other != name]
    status.previous = without(status.previous, name)
    status.quarantine = without(status.quarantine, name)
    if status.stable and not status.stable.hold:
        status.previous.insert(0, status.stable)
    revision.since, revision.restored = turn.now, restored or None
    revision.hold = revision.crashes = revision.attempts = revision.inconclusive = revision.approved = None
    revision.borrowed = revision.borrowed_at = revision.short_since = revision.fetched = None
    status.stable, status.candidate, status.warm, status.run = revision, None, None, None


def roll_back(turn: Turn, to: Revision, reason: str, why: str, record: GateRecord | None = None) -> None:
    assert turn.status.stable
    message = f"Rolled back from {title(turn.status.stable)} to {title(to)}. {why}"
    hold(turn, turn.status.stable, "RolledBack", reason, message, record)
    make_stable(turn, to, restored=True)


def last_verified(status: Status) -> Revision | None:
    return next((revision for revision in status.previous if is_sound(revision)), None)


def is_sound(revision: Revision) -> bool:
    return not revision.forced and (revision.failed_verifications or 0) < 2


def hold(
    turn: Turn, revision: Revision, outcome: Outcome, reason: str, message: str, record: GateRecord | None = None
) -> None:
    """Ends a revision's turn, and keeps it from getting another."""
    key = turn.gate.hold_key(outcome) if turn.gate else None
    revision.hold = Hold(outcome=outcome, reason=reason, message=one_line(message), key=key)
    revision.borrowed = revision.borrowed_at = revision.short_since = revision.approved = revision.crashes = None
    turn.status.quarantine = [revision, *without(turn.status.quarantine, revision.revision)]
    turn.note(outcome, revision, message, record)
    if revision.automatic:
        pass_over(turn, revision.version, message, for_now=outcome == "Inconclusive")
        if turn.status.candidate is revision:
            turn.status.candidate = None


def held(turn: Turn, name: str) -> Revision | None:
    revision = find(turn.status.quarantine, name)
    if revision and revision.hold and turn.gate and revision.hold.key == turn.gate.hold_key(revision.hold.outcome):
        return revision
    return None


def pass_over(turn: Turn, version: str, reason: str, *, for_now: bool = False) -> None:
    upgrade = turn.status.upgrade = turn.status.upgrade or UpgradeStatus()
    retry_at = turn.now + turn.spec.upgrade.interval.delta if for_now and turn.spec.upgrade else None
    others = [tried for tried in upgrade.tried if tried.version != version]
    upgrade.tried = [Tried(version=version, reason=one_line(reason), retry_at=retry_at), *others]


def first_pass(status: Status, revision: Revision, suite_key: str) -> FirstPass | None:
    key = _first_pass_key(revision, suite_key)
    return next((first for first in status.first_passes if first.key == key), None)


def remember_pass(status: Status, revision: Revision, record: GateRecord) -> None:
    assert record.report, "a pass counts only once its report is stored"
    first = first_pass(status, revision, record.suite_key)
    first = first or FirstPass(key=_first_pass_key(revision, record.suite_key), report=record.report)
    status.first_passes = [first, *(other for other in status.first_passes if other is not first)]


def tidy(turn: Turn) -> None:
    """Keeps the status, and so the stored reports, within bounds."""
    status = turn.status
    del status.previous[MAX_PREVIOUS:], status.quarantine[MAX_QUARANTINED:]
    del status.first_passes[MAX_FIRST_PASSES:], status.pins[MAX_PINS:]
    # Of a row of passed checks only the last is kept, or a daily check would push all else out.
    following = [*status.history[1:], None]
    history = [
        entry
        for entry, after in zip(status.history, following, strict=False)
        if not (after and entry.event == after.event == "Verified" and entry.revision == after.revision)
    ]
    status.history = [entry for entry in history[:-MAX_HISTORY] if entry.event == "Forced"] + history[-MAX_HISTORY:]
    kept = reports_kept(status)
    holders: list[Entry | GateRecord] = [*status.history, *_records(status.quarantine)]
    for holder in holders:
        if holder.report not in kept:
            holder.report = None


def reports_kept(status: Status) -> set[str]:
    current = [revision for revision in (status.stable, status.candidate, *status.previous) if revision]
    recent = [entry.report for entry in status.history if entry.report][-MAX_OTHER_REPORTS:]
    needed = [record.report for record in _records(current) if record.report]
    return {*needed, *recent, *(first.report for first in status.first_passes)}


def _records(revisions: list[Revision]) -> list[GateRecord]:
    return [record for item in revisions for record in (item.gate, item.verification, item.inconclusive) if record]


def _first_pass_key(revision: Revision, suite_key: str) -> str:
    return digest(revision.model, revision.model_revision, suite_key)
