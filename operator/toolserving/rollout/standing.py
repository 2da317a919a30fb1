"""What the runs and holds on record say of a revision."""

from collections.abc import Iterable
from typing import Literal

from toolserving.api.status import FirstPass, Outcome, Revision, Tried, UpgradeStatus
from toolserving.rollout.facts import Facts
from toolserving.rollout.gate import baseline_of
from toolserving.rollout.states import Rollout, Running, Stable
from toolserving.rollout.wording import one_line
from toolserving.workloads.meta import digest

MAX_ATTEMPTS = 3
CONFIRMED = 2
"""Failed verifications in a row that count as a regression."""


def find(revisions: Iterable[Revision], name: str) -> Revision | None:
    return next((revision for revision in revisions if revision.revision == name), None)


def without(revisions: Iterable[Revision], name: str) -> tuple[Revision, ...]:
    return tuple(revision for revision in revisions if revision.revision != name)


def standing(stable: Stable, facts: Facts) -> Literal["passed", "pending", "failed", "forced"]:
    revision = stable.revision
    if revision.forced:
        return "forced"
    if facts.gate and not facts.gate.passes(revision):
        return "failed" if facts.gate.latest(revision) else "pending"
    return "failed" if (revision.failed_verifications or 0) >= CONFIRMED else "passed"


def attempts(running: Running, facts: Facts) -> int:
    """Inconclusive runs in a row, under the present gate."""
    misses = running.misses
    return misses.count if misses and facts.gate and misses.last.key == facts.gate.key else 0


def has_passed(revision: Revision) -> bool:
    return bool(revision.gate and revision.gate.verdict == "pass")


def is_on_record(revision: Revision) -> bool:
    """Whether it is known why it got traffic."""
    return has_passed(revision) or bool(revision.forced)


def is_sound(revision: Revision) -> bool:
    return has_passed(revision) and not revision.forced and (revision.failed_verifications or 0) < CONFIRMED


def last_verified(state: Rollout) -> Revision | None:
    return next(filter(is_sound, state.previous), None)


def fallback(state: Rollout) -> Revision | None:
    """A revision that a rollback restored has none, so that rollbacks cannot cascade or flap."""
    return None if state.stable and state.stable.restored else last_verified(state)


def held(state: Rollout, facts: Facts, name: str) -> Revision | None:
    revision = find(state.quarantine, name)
    if revision and revision.hold and facts.gate and revision.hold.key == facts.gate.hold_key(revision.hold.outcome):
        return revision
    return None


def owes_baseline(state: Rollout, facts: Facts) -> bool:
    """After a change of suite, a candidate waits for the stable revision's run; but for one attempt only."""
    stable, gate = state.stable, facts.gate
    if not (stable and gate and facts.fleet.ready(stable.name)) or attempts(stable, facts):
        return False
    return baseline_of(stable.revision, gate.suite_key(stable.revision)) is None


def first_pass(state: Rollout, revision: Revision, suite_key: str) -> FirstPass | None:
    key = first_pass_key(revision, suite_key)
    return next((first for first in state.first_passes if first.key == key), None)


def first_pass_key(revision: Revision, suite_key: str) -> str:
    return digest(revision.model, revision.model_revision, suite_key)


def passed_over(
    upgrade: UpgradeStatus, facts: Facts, version: str, why: str, outcome: Outcome | None = None
) -> UpgradeStatus:
    """A release that only met bad luck is passed over for one interval."""
    policy = facts.spec.upgrade
    retry_at = facts.now + policy.interval.delta if policy and outcome == "Inconclusive" else None
    others = [tried for tried in upgrade.tried if tried.version != version]
    return upgrade.but(tried=[Tried(version=version, reason=one_line(why), retry_at=retry_at), *others])
