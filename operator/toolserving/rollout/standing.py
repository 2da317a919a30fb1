"""What the runs and holds on record say of a revision."""

from collections.abc import Iterable
from typing import Literal

from toolserving.api.status import Adapter, Exposure, FirstPass, GateRecord, Outcome, Revision, Tried, UpgradeStatus
from toolserving.rollout.facts import Facts
from toolserving.rollout.gate import passes_with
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


def standing(stable: Stable, facts: Facts) -> Literal["passed", "pending", "failed", "forced", "unknown", "silent"]:
    """`unknown`: run after run gives no verdict. `silent`: that is because an engine which once passed is mute."""
    revision, passes = stable.revision, not facts.gate or facts.gate.passes(stable.revision)
    is_unknown = attempts(stable, facts) >= MAX_ATTEMPTS and (facts.spec.replicas or facts.fleet.ready(stable.name))
    if is_unknown and passes and stable.misses and stable.misses.last.unanswered:
        return "silent"
    if revision.forced:
        return "forced"
    # Under a gate that it has passed, a failure must be confirmed. Under any other, one failure is enough.
    is_confirmed = (revision.failed_verifications or 0) >= CONFIRMED
    if (passes and is_confirmed) or (not passes and facts.gate and facts.gate.latest(revision)):
        return "failed"
    return "unknown" if is_unknown else "passed" if passes else "pending"


def attempts(running: Running, facts: Facts) -> int:
    """Inconclusive runs in a row, under the present gate."""
    misses = running.misses
    return misses.count if misses and facts.gate and misses.last.key == facts.gate.key else 0


def exposures(revision: Revision) -> list[Exposure]:
    """Its trials on real traffic."""
    return [record for record in (revision.shadow, revision.canary) if record]


def has_passed(revision: Revision) -> bool:
    return bool(revision.gate and revision.gate.verdict == "pass")


def is_on_record(revision: Revision) -> bool:
    """Whether it is known why it got traffic."""
    return has_passed(revision) or bool(revision.forced)


def is_sound(revision: Revision) -> bool:
    return has_passed(revision) and not revision.forced and (revision.failed_verifications or 0) < CONFIRMED


def last_verified(state: Rollout, facts: Facts) -> Revision | None:
    return next((one for one in state.previous if is_sound(one) and facts.can_start(one.revision)), None)


def fallback(state: Rollout, facts: Facts) -> Revision | None:
    """A revision that a rollback restored has none, so that rollbacks cannot cascade or flap."""
    return None if state.stable and state.stable.restored else last_verified(state, facts)


def held(state: Rollout, facts: Facts, name: str) -> Revision | None:
    revision = find(state.quarantine, name)
    if revision and revision.hold and facts.gate and revision.hold.key == facts.gate.hold_key(revision.hold.outcome):
        return revision
    return None


def is_stored(facts: Facts, record: GateRecord | FirstPass | None) -> bool:
    return bool(record and facts.fleet.has("ConfigMap", record.report))


def baseline(state: Rollout, facts: Facts, revision: Revision) -> GateRecord | None:
    """The stable revision's run that a run on `revision` is compared with."""
    records = passes_with(state.stable.revision, facts.gate.suite_key(revision)) if state.stable and facts.gate else []
    return next((record for record in records if is_stored(facts, record)), None)


def owes_baseline(state: Rollout, facts: Facts) -> bool:
    """With no baseline, a candidate waits for a run on the stable revision; but not if one has just come to nothing."""
    stable, gate = state.stable, facts.gate
    if not (stable and gate and facts.fleet.ready(stable.name)) or attempts(stable, facts):
        return False
    latest = gate.latest(stable.revision)
    return not (baseline(state, facts, stable.revision) or (latest and latest.verdict == "fail"))


def engine_key(facts: Facts) -> str:
    """Tells one edit of the engine from another, before their pins are known."""
    return digest(
        [part.as_asked() for part in (facts.spec.model, facts.spec.engine, facts.spec.tool_calling)],
        facts.spec.pod_template,
    )


def first_pass(state: Rollout, revision: Revision, suite_key: str, adapter: Adapter | None = None) -> FirstPass | None:
    key = first_pass_key(revision, suite_key, adapter)
    return next((first for first in state.first_passes if first.key == key), None)


def first_pass_key(revision: Revision, suite_key: str, adapter: Adapter | None = None) -> str:
    weights = (adapter.name, adapter.model, adapter.model_revision) if adapter else ()
    return digest(revision.model, revision.model_revision, suite_key, *weights)


def passed_over(
    upgrade: UpgradeStatus, facts: Facts, version: str, why: str, outcome: Outcome | None = None
) -> UpgradeStatus:
    """A release that only met bad luck is passed over for one interval."""
    policy = facts.spec.upgrade
    retry_at = facts.now + policy.interval.delta if policy and outcome == "Inconclusive" else None
    others = [tried for tried in upgrade.tried if tried.version != version]
    return upgrade.but(tried=[Tried(version=version, reason=one_line(why), retry_at=retry_at), *others])
