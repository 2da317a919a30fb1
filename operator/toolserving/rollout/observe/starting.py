"""A candidate that is not up yet: its weights, then its GPUs, borrowed if need be, then its first ready replica."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from math import ceil

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.fleet import Replica, condition_of, statuses_of, time_of
from toolserving.rollout.observe import crashes, room
from toolserving.rollout.reasons import Progress, Reason
from toolserving.rollout.standing import owes_baseline
from toolserving.rollout.states import Candidate, Fetching, Rollout, Shortage
from toolserving.rollout.troubles import Trouble, exits_of, lacks_room, trouble_of, workload_trouble
from toolserving.rollout.wording import title
from toolserving.workloads import jobs
from toolserving.workloads.meta import label_of

# The scheduler backs off for up to 10 s, so a pod may still look unschedulable after GPUs have come free.
SCHEDULER_LAG = timedelta(seconds=15)
BORROWED_PATIENCE = timedelta(minutes=5)


def events(state: Rollout, facts: Facts, candidate: Candidate) -> Iterator[on.Event]:
    if not candidate.loan and (shortage := _shortage(state, facts, candidate)) != candidate.room:
        yield on.Updated(replace(candidate, room=shortage))
    loan = _loan(state, facts, candidate)
    if not candidate.fetched and (loan or jobs.downloads(facts.spec, candidate.revision)):
        yield on.NeedsFetch(candidate)
        if _fetch_job(facts, candidate).get("status", {}).get("succeeded"):
            yield on.FetchOver(candidate, succeeded=True)
    else:
        yield on.FetchOver(candidate, candidate.fetched)
        if loan and not candidate.revision.pinning and not owes_baseline(state, facts):
            yield on.NeedsLoan(candidate, loan)
        yield from _time_outs(state, facts, candidate)
    # An upgrade lets others have their turn.
    if candidate.revision.automatic and not candidate.revision.start_seconds and _is_overdue(facts, candidate):
        waiting = progress(state, facts, candidate)
        why = f"It did not start within rollout.startTimeout. {waiting.message}"
        yield on.TimedOut(candidate, Reason[waiting.reason], why)


def progress(state: Rollout, facts: Facts, candidate: Candidate) -> Progress:
    """What it waits for. Past its time it is still retried, but those who wait on the conditions are told."""
    if isinstance(state.trial, Fetching):
        what = "image and weights" if jobs.downloads(facts.spec, candidate.revision) else "image"
        message = f"Fetching the {what} of {title(candidate.revision)}, before any GPU is taken."
        job = _fetch_job(facts, candidate)
        trouble = trouble_of(facts.fleet.pods_of(job) if job else [])
        waiting = Reason.FetchFailing.says(f"{message} {trouble.message}") if trouble else Reason.Fetching.says(message)
    elif trouble := _trouble(state, facts, candidate):
        advice = _unblock(state, facts, candidate) if trouble.lacks_room else ""
        waiting = trouble.reason.says(f"Waiting for {title(candidate.revision)}. {trouble.message} {advice}")
    else:
        waiting = Reason.Starting.says(f"Starting {title(candidate.revision)}.")
    is_late = (trouble or candidate.revision.automatic) and _is_overdue(facts, candidate)
    return replace(waiting, mood="stalled") if is_late else waiting


def _fetch_job(facts: Facts, candidate: Candidate) -> Json:
    return next((job for job in facts.fleet.with_role("fetch") if label_of(job, names.REVISION) == candidate.name), {})


def _shortage(state: Rollout, facts: Facts, candidate: Candidate) -> Shortage | None:
    stable, fleet = state.stable, facts.fleet
    if not (stable and facts.spec.rollout.max_surge and _may_borrow(facts, candidate)):
        return None
    others_hold_gpus = any(map(fleet.footprint, fleet.revisions - {*state.in_service, candidate.name}))
    if others_hold_gpus or not (lacks_room(fleet, candidate.name) and room.share_nodes(facts, candidate, stable)):
        return None
    return Shortage(candidate.room.since if candidate.room else facts.now)


def _loan(state: Rollout, facts: Facts, candidate: Candidate) -> int:
    """How many stable replicas must now be stopped to make room."""
    stable, rollout = state.stable, facts.spec.rollout
    if not stable or candidate.loan or not _may_borrow(facts, candidate):
        return 0
    if rollout.max_surge and not (candidate.room and facts.clock.reached(candidate.room.since + SCHEDULER_LAG)):
        return 0
    needed = max(1, ceil(candidate.revision.gpus / stable.revision.gpus)) if stable.revision.gpus else 1
    return min(needed, rollout.max_unavailable, _spare(facts, candidate))


def _may_borrow(facts: Facts, candidate: Candidate) -> bool:
    return _spare(facts, candidate) > 0 and facts.spec.rollout.max_unavailable > 0


def _spare(facts: Facts, candidate: Candidate) -> int:
    """An upgrade leaves one replica running, unless it may cause downtime."""
    may_go_dark = not candidate.revision.automatic or (facts.spec.upgrade and facts.spec.upgrade.allow_downtime)
    return facts.spec.replicas - (0 if may_go_dark else 1)


def _trouble(state: Rollout, facts: Facts, candidate: Candidate) -> Trouble | None:
    trouble = workload_trouble(facts.fleet, candidate.name)
    pods = [pod for replica in facts.fleet.live(candidate.name) for pod in replica.pods]
    if trouble and trouble.reason in (Reason.Crashing, Reason.BadLuck):
        return crashes.diagnose(next(exits_of(pods)), facts)
    if trouble or pods:
        return trouble
    if room.stable_comes_first(state, facts, candidate):
        return Trouble(Reason.StableComesFirst, "The serving revision lacks GPUs itself. Add GPUs, or lower replicas.")
    if not facts.spec.rollout.max_surge and state.stable and not _may_borrow(facts, candidate):
        return Trouble(Reason.NoRoom, "No replica may be stopped, and maxSurge is 0. Set rollout.maxSurge to 1.")
    return None


def _unblock(state: Rollout, facts: Facts, candidate: Candidate) -> str:
    gpus = candidate.revision.gpus
    needs = f"It needs {gpus} {facts.spec.engine.accelerator}." if gpus else ""
    if not state.stable or candidate.loan:
        return f"{needs} Add a node that has room for it."
    if not facts.spec.rollout.max_unavailable:
        return f"{needs} Add a node, or set rollout.maxUnavailable to 1 to borrow a serving replica's place."
    if not _may_borrow(facts, candidate):
        return f"{needs} Add a node, or set upgrade.allowDowntime to stop the only replica."
    return needs


def _time_outs(state: Rollout, facts: Facts, candidate: Candidate) -> Iterator[on.Event]:
    """A candidate may wait out bad luck for ever, but not while it loads, and not on borrowed GPUs."""
    rollout, replicas, reached = facts.spec.rollout, facts.fleet.live(candidate.name), facts.clock.reached
    why = f"It was not ready after rollout.startTimeout ({rollout.start_timeout})."
    too_slow = on.TimedOut(candidate, Reason.StartTimeout, why)
    for replica in replicas:
        if (loading := _loading_since(replica)) and reached(loading + rollout.start_timeout.delta):
            yield too_slow
    if loan := candidate.loan:
        since = max([loan.since + rollout.drain_timeout.delta, *(replica.created for replica in replicas)])
        trouble = _trouble(state, facts, candidate)
        if trouble and trouble.reason is not Reason.Crashing and reached(since + BORROWED_PATIENCE):
            yield on.TimedOut(candidate, trouble.reason, f"It could not start on borrowed GPUs. {trouble.message}")
        if not candidate.revision.start_seconds and reached(since + rollout.start_timeout.delta):
            yield too_slow


def _loading_since(replica: Replica) -> datetime | None:
    leader = replica.pods[0]
    running = [status["state"]["running"] for status in statuses_of(leader) if "running" in status.get("state", {})]
    unready_since = condition_of(leader, "Ready").get("lastTransitionTime")
    times = [time_of(time) for time in (*(state.get("startedAt") for state in running), unready_since) if time]
    return max(times) if running and times else None


def _is_overdue(facts: Facts, candidate: Candidate) -> bool:
    return facts.clock.reached(candidate.revision.since + facts.spec.rollout.start_timeout.delta)
