"""Automatic upgrades: the spec, with a newer vLLM in place of its own."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from math import ceil

from toolserving.api.spec import UpgradeSpec
from toolserving.api.status import Revision, UpgradeStatus
from toolserving.engine.versions import is_newer
from toolserving.registry.choice import Release, choose, versions_in
from toolserving.rollout import events as on
from toolserving.rollout.facts import LOOK_AGAIN_SOON, RESOLVING, Facts, Intent
from toolserving.rollout.observe import pins
from toolserving.rollout.observe.target import marked, resolve
from toolserving.rollout.observed import Failed, Releases
from toolserving.rollout.reasons import Progress
from toolserving.rollout.revision import tag_of
from toolserving.rollout.standing import held, passed_over, standing
from toolserving.rollout.states import Rollout, Stable
from toolserving.rollout.window import window_at
from toolserving.rollout.wording import one_line

MAX_LISTED = 20
LOOK_AGAIN = timedelta(minutes=5)


def intent_of(state: Rollout, facts: Facts) -> Intent:
    """What the user asks for; or, once that is serving, the next upgrade of it."""
    stable, policy = state.stable, facts.spec.upgrade
    if policy and stable and stable.revision.upgraded_from == facts.spec.engine.reference:
        asked = _at_release(state, facts, stable.revision.version, tag_of(stable.revision))
        if asked.target and asked.target.revision.revision == stable.name:
            asked = marked(asked, automatic=stable.revision.automatic)
    else:
        asked = resolve(state, facts, facts.resource)
    if not asked.target:
        return asked
    if policy is None or stable is None:
        return replace(asked, upgrade=None)

    upgrade, release = _list_releases(state.upgrade or UpgradeStatus(), facts, policy, stable.revision)
    if asked.target.revision.revision != stable.name:
        return replace(asked, upgrade=upgrade.but(message="Upgrades wait while the spec asks for another revision."))
    asked = replace(asked, upgrade=upgrade)
    if state.candidate and (running := state.candidate.revision).automatic:
        if _may_go_on(facts, policy, running):
            return _upgraded(state, facts, asked, running.version, tag_of(running))
        return replace(asked, why_not_the_candidate="the upgrade's window has closed, or its settings have changed")
    if release is None:
        return asked
    if obstacle := _obstacle(state, facts, policy, stable):
        return replace(asked, upgrade=upgrade.but(message=f"vLLM {release.version} is available. {obstacle}"))
    return _upgraded(state, facts, asked, release.version, release.tag)


def events(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    tried = state.upgrade.tried if state.upgrade else []
    if due := frozenset(one.version for one in tried if one.retry_at and facts.clock.reached(one.retry_at)):
        yield on.ReleasesDue(due)
    if facts.gate and facts.intent.upgrade != state.upgrade:
        yield on.ReleasesListed(facts.intent.upgrade)


def _upgraded(state: Rollout, facts: Facts, asked: Intent, version: str, tag: str) -> Intent:
    assert asked.upgrade
    upgrade = asked.upgrade.but(next=version, message=f"Upgrading to vLLM {version}.")
    newer = _at_release(replace(state, pins=asked.pins), facts, version, tag)
    asked = replace(asked, pins=newer.pins, notes=asked.notes + newer.notes, upgrade=upgrade)
    if newer.goal == RESOLVING:
        return replace(asked, goal=RESOLVING) if state.candidate and state.candidate.revision.automatic else asked
    if isinstance(newer.goal, Progress):
        return replace(asked, upgrade=passed_over(upgrade, facts, version, newer.goal.message))
    if (refused := held(state, facts, newer.goal.revision.revision)) and (hold := refused.hold):
        return replace(asked, upgrade=passed_over(upgrade, facts, version, hold.message, hold.outcome))
    return marked(replace(asked, goal=newer.goal, warnings=asked.warnings + newer.warnings), automatic=True)


def _list_releases(
    upgrade: UpgradeStatus, facts: Facts, policy: UpgradeSpec, serving: Revision
) -> tuple[UpgradeStatus, Release | None]:
    """What there is to say of the releases, and the next to try."""
    engine, access = facts.spec.engine, pins.access_for(facts.spec)
    upgrade = upgrade.but(tried=[tried for tried in upgrade.tried if is_newer(tried.version, serving.version)])
    question = Releases(engine.image, policy.range, engine.image_tag, engine.version, access, policy.interval.delta)
    answer = facts.answers.outside(question)
    facts.clock.wake_in(min(policy.interval.delta, LOOK_AGAIN))
    if isinstance(answer, Failed):
        return upgrade.but(message=one_line(f"Cannot list the releases of {engine.image}. {answer.message}")), None
    if answer is None:
        return upgrade, None
    newer = [release for release in answer if is_newer(release.version, serving.version)]
    skip = [tried.version for tried in upgrade.tried]
    release = choose(newer, current=serving.version, skip=skip, min_age=policy.min_age.delta, now=facts.now)
    if young := [one for one in newer if one.version not in skip and not release]:
        first = min(young, key=lambda one: one.created)
        old_enough = first.created + policy.min_age.delta
        facts.clock.reached(old_enough)
        message = f"vLLM {first.version} is younger than minAge until {old_enough:%Y-%m-%d %H:%M %Z}."
    else:
        ending = " that has not been passed over." if newer else "."
        message = f"vLLM {serving.version} is the newest release in range{ending}"
    available = [one.version for one in newer][:MAX_LISTED]
    return upgrade.but(available=available, next=release.version if release else None, message=message), release


def _obstacle(state: Rollout, facts: Facts, policy: UpgradeSpec, stable: Stable) -> str | None:
    spec, clock = facts.spec, facts.clock
    if policy.mode == "notify":
        return "The mode is notify, so it is only reported."
    if (spec.replicas, spec.rollout.max_surge) == (1, 0) and not policy.allow_downtime:
        return "It would stop the only replica. Set upgrade.allowDowntime, or give rollout.maxSurge a spare GPU set."
    if state.outgoing or facts.fleet.ready(stable.name) < spec.replicas or standing(stable, facts) == "pending":
        return "It waits until the serving revision has settled."
    if window := policy.window:
        opens, closes = window_at(window.schedule, window.duration.delta, window.time_zone, facts.now)
        needed = _time_needed(facts, stable.revision)
        if needed > window.duration.delta:
            return f"It needs about {ceil(needed.total_seconds() / 60)} minutes, which is longer than the window."
        if facts.now + needed > closes:
            clock.reached(closes)
            return "It could not finish in this window, and waits for the next."
        if not clock.reached(opens):
            return f"It waits for the window that opens at {opens:%Y-%m-%d %H:%M %Z}."
    if not facts.observed.may_upgrade:
        clock.wake_in(LOOK_AGAIN_SOON)
        return "It waits for other resources' upgrades to finish."
    return None


def _may_go_on(facts: Facts, policy: UpgradeSpec, candidate: Revision) -> bool:
    engine, window = facts.spec.engine, policy.window
    in_range = versions_in([tag_of(candidate)], policy.range, like_tag=engine.image_tag, like_version=engine.version)
    if policy.mode == "notify" or not in_range:
        return False
    # Where a user approves the promotion, that user picks its time.
    if not window or (facts.gate and facts.gate.passes(candidate) and facts.spec.rollout.approval == "manual"):
        return True
    opens, closes = window_at(window.schedule, window.duration.delta, window.time_zone, facts.now)
    return opens <= facts.now and not facts.clock.reached(closes)


def _time_needed(facts: Facts, serving: Revision) -> timedelta:
    """Judged by the serving revision's own start and gate, with half as much again to spare."""
    rollout = facts.spec.rollout
    waves = ceil(max(0, facts.spec.replicas - 1) / (rollout.max_surge + rollout.max_unavailable))
    seconds = (serving.start_seconds or 0) * (1 + waves) + (serving.gate.seconds if serving.gate else 0)
    return timedelta(seconds=1.5 * seconds) + waves * rollout.drain_timeout.delta


def _at_release(state: Rollout, facts: Facts, version: str, tag: str) -> Intent:
    spec = facts.spec.but(engine=facts.spec.engine.but(version=version, tag=tag, digest=None))
    return marked(resolve(state, facts, facts.resource.but(spec=spec)), upgraded_from=facts.spec.engine.reference)
