"""Automatic upgrades: the spec, with a newer vLLM in place of its own."""

from datetime import timedelta
from math import ceil

from toolserving.api.resource import ToolServing
from toolserving.api.spec import UpgradeSpec
from toolserving.api.status import Revision, UpgradeStatus
from toolserving.engine.versions import is_newer
from toolserving.registry.choice import Release, choose, versions_in
from toolserving.rollout.observed import Failed, Releases
from toolserving.rollout.revision import Target, tag_of
from toolserving.rollout.steps import ledger, pins, stable, target
from toolserving.rollout.turn import LOOK_AGAIN_SOON, Turn, one_line
from toolserving.rollout.window import window_at

MAX_LISTED = 20
LOOK_AGAIN = timedelta(minutes=5)


def choose_target(turn: Turn) -> Target:
    """What the user asks for; or, once that is serving, the next upgrade of it."""
    serving, policy = turn.status.stable, turn.spec.upgrade
    if policy and serving and serving.upgraded_from == _spec_image(turn):
        asked = _at_release(turn, serving.version, tag_of(serving))
        asked.revision.automatic = serving.automatic if asked.revision.revision == serving.revision else None
    else:
        asked = target.resolve(turn, turn.resource)
    if policy is None or serving is None:
        turn.status.upgrade = None
        return asked

    report = turn.status.upgrade = turn.status.upgrade or UpgradeStatus()
    _forget(turn, report, serving)
    release = _next_release(turn, policy, report, serving)
    if asked.revision.revision != serving.revision:
        report.message = "Upgrades wait while the spec asks for another revision."
        return asked
    return _upgrade(turn, policy, report, serving, release) or asked


def _upgrade(
    turn: Turn, policy: UpgradeSpec, report: UpgradeStatus, serving: Revision, release: Release | None
) -> Target | None:
    running = turn.candidate if turn.candidate and turn.candidate.automatic else None
    if running and _may_go_on(turn, policy, running):
        version, tag = running.version, tag_of(running)
    elif running:
        ledger.drop_candidate(turn, "the upgrade's window has closed, or its settings have changed")
        return None
    elif release is None:
        return None
    elif obstacle := _obstacle(turn, policy, serving):
        report.message = f"vLLM {release.version} is available. {obstacle}"
        return None
    else:
        version, tag = release.version, release.tag

    report.next, report.message = version, f"Upgrading to vLLM {version}."
    try:
        upgraded = _at_release(turn, version, tag)
    except target.Undecided as undecided:
        if undecided.is_brief and running:
            raise
        if not undecided.is_brief:
            ledger.pass_over(turn, version, undecided.state.message)
        return None
    if (refused := ledger.held(turn, upgraded.revision.revision)) and refused.hold:
        ledger.pass_over(turn, version, refused.hold.message, for_now=refused.hold.outcome == "Inconclusive")
        return None
    upgraded.revision.automatic = True
    return upgraded


def _next_release(turn: Turn, policy: UpgradeSpec, report: UpgradeStatus, serving: Revision) -> Release | None:
    engine = turn.spec.engine
    access = pins.access_for(turn.spec)
    question = Releases(engine.image, policy.range, engine.image_tag, engine.version, access, policy.interval.delta)
    answer: list[Release] | Failed | None = turn.ask(question)
    turn.wake_in(min(policy.interval.delta, LOOK_AGAIN))
    if isinstance(answer, Failed):
        report.message = one_line(f"Cannot list the releases of {engine.image}. {answer.message}")
    if not isinstance(answer, list):
        return None
    newer = [release for release in answer if is_newer(release.version, serving.version)]
    skip = [tried.version for tried in report.tried]
    release = choose(newer, current=serving.version, skip=skip, min_age=policy.min_age.delta, now=turn.now)
    report.available = [release.version for release in newer][:MAX_LISTED]
    report.next = release.version if release else None
    if young := [release for release in newer if release.version not in skip and not report.next]:
        first = min(young, key=lambda release: release.created)
        old_enough = first.created + policy.min_age.delta
        turn.reached(old_enough)
        report.message = f"vLLM {first.version} is younger than minAge until {old_enough:%Y-%m-%d %H:%M %Z}."
    else:
        report.message = f"vLLM {serving.version} is the newest release in range" + (
            " that has not been passed over." if newer else "."
        )
    return release


def _obstacle(turn: Turn, policy: UpgradeSpec, serving: Revision) -> str | None:
    spec = turn.spec
    if policy.mode == "notify":
        return "The mode is notify, so it is only reported."
    if (spec.replicas, spec.rollout.max_surge) == (1, 0) and not policy.allow_downtime:
        return "It would stop the only replica. Set upgrade.allowDowntime, or give rollout.maxSurge a spare GPU set."
    settled = not turn.status.outgoing and turn.fleet.ready(serving.revision) >= spec.replicas
    if not settled or stable.standing(turn) == "pending":
        return "It waits until the serving revision has settled."
    if window := policy.window:
        opens, closes = window_at(window.schedule, window.duration.delta, window.time_zone, turn.now)
        needed = _time_needed(turn, serving)
        if needed > window.duration.delta:
            return f"It needs about {ceil(needed.total_seconds() / 60)} minutes, which is longer than the window."
        if turn.now + needed > closes:
            turn.reached(closes)
            return "It could not finish in this window, and waits for the next."
        if not turn.reached(opens):
            return f"It waits for the window that opens at {opens:%Y-%m-%d %H:%M %Z}."
    if not turn.observed.may_upgrade:
        turn.wake_in(LOOK_AGAIN_SOON)
        return "It waits for other resources' upgrades to finish."
    return None


def _may_go_on(turn: Turn, policy: UpgradeSpec, candidate: Revision) -> bool:
    engine = turn.spec.engine
    in_range = versions_in([tag_of(candidate)], policy.range, like_tag=engine.image_tag, like_version=engine.version)
    if policy.mode == "notify" or not in_range:
        return False
    # Where a user approves the promotion, that user picks its time.
    if not policy.window or (turn.gate and turn.gate.passes(candidate) and turn.spec.rollout.approval == "manual"):
        return True
    opens, closes = window_at(policy.window.schedule, policy.window.duration.delta, policy.window.time_zone, turn.now)
    return opens <= turn.now and not turn.reached(closes)


def _time_needed(turn: Turn, serving: Revision) -> timedelta:
    """Judged by the serving revision's own start and gate, with half as much again to spare."""
    rollout = turn.spec.rollout
    waves = ceil(max(0, turn.spec.replicas - 1) / (rollout.max_surge + rollout.max_unavailable))
    seconds = (serving.start_seconds or 0) * (1 + waves) + (serving.gate.seconds if serving.gate else 0)
    return timedelta(seconds=1.5 * seconds) + waves * rollout.drain_timeout.delta


def _forget(turn: Turn, report: UpgradeStatus, serving: Revision) -> None:
    """Releases that are behind us go, and those that only met bad luck get another turn."""
    due = {tried.version for tried in report.tried if tried.retry_at and turn.reached(tried.retry_at)}
    ahead = [tried for tried in report.tried if is_newer(tried.version, serving.version) and tried.version not in due]
    report.tried = ahead[:MAX_LISTED]
    turn.status.quarantine = [held for held in turn.status.quarantine if not (held.automatic and held.version in due)]


def _at_release(turn: Turn, version: str, tag: str) -> Target:
    engine = turn.spec.engine.model_copy(update={"version": version, "tag": tag, "digest": None})
    resource: ToolServing = turn.resource.model_copy(update={"spec": turn.spec.model_copy(update={"engine": engine})})
    upgraded = target.resolve(turn, resource)
    upgraded.revision.upgraded_from = _spec_image(turn)
    return upgraded


def _spec_image(turn: Turn) -> str:
    engine = turn.spec.engine
    return f"{engine.image}:{engine.image_tag}" + (f"@{engine.digest}" if engine.digest else "")
