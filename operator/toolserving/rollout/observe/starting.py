"""A candidate that is not up yet: its weights, then its GPUs, borrowed if need be, then its first ready replica."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from math import ceil

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.status import Loading
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.fleet import Replica, created, statuses_of
from toolserving.rollout.observe import admission, crashes, room
from toolserving.rollout.reasons import Progress, Reason
from toolserving.rollout.standing import owes_baseline
from toolserving.rollout.states import Candidate, Fetching, Rollout, Shortage
from toolserving.rollout.troubles import Trouble, creation_trouble, exits_of, lacks_room, workload_trouble
from toolserving.rollout.wording import kubectl, title
from toolserving.workloads import devices, jobs
from toolserving.workloads.meta import label_of, name_of

# The scheduler backs off for up to 10 s, so a pod may still look unschedulable after GPUs have come free.
SCHEDULER_LAG = timedelta(seconds=15)
BORROWED_PATIENCE = timedelta(minutes=5)
CREATION_PATIENCE = timedelta(minutes=2)
EVENTS_INTERVAL = timedelta(minutes=1)
NOT_CREATED = {"ContainerCreating", "PodInitializing"}
# These may yet end well by themselves, so they are given all of startTimeout.
PASSING = (Reason.Crashing, Reason.Evicted, Reason.ContainerCreating)


def events(state: Rollout, facts: Facts, candidate: Candidate) -> Iterator[on.Event]:
    place, loading = candidate.loan or _shortage(state, facts, candidate), _loading(facts, candidate)
    if (place, loading) != (candidate.room, candidate.loading):
        yield on.Updated(replace(candidate, room=place, loading=loading))
    loan = 0 if _refusal(state, facts, candidate) else _loan(state, facts, candidate)
    if not candidate.fetched and (loan or jobs.downloads(facts.spec, candidate.revision)):
        yield on.NeedsFetch(candidate)
        if _has_fetched(facts, candidate):
            yield on.FetchOver(candidate, succeeded=True)
    else:
        yield on.FetchOver(candidate, candidate.fetched)
        if loan and not candidate.revision.pinning and not owes_baseline(state, facts):
            yield on.NeedsLoan(candidate, loan)
        yield from _time_outs(state, facts, candidate)
    # An upgrade lets others have their turn.
    revision, patience = candidate.revision, facts.spec.rollout.start_timeout.delta
    if revision.automatic and not revision.start_seconds and facts.clock.reached(revision.since + patience):
        waiting = progress(state, facts, candidate)
        why = f"It did not start within rollout.startTimeout. {waiting.message}"
        yield on.TimedOut(candidate, Reason[waiting.reason], why)


def progress(state: Rollout, facts: Facts, candidate: Candidate) -> Progress:
    """What it waits for."""
    name = title(candidate.revision)
    if isinstance(state.trial, Fetching):
        what = "image and weights" if jobs.downloads(facts.spec, candidate.revision) else "image"
        message = f"Fetching the {what} of {name}, before any GPU is taken."
        job = _fetch_job(facts, candidate)
        trouble = (admission.job_trouble(facts, job) or _not_created(facts, facts.fleet.pods_of(job))) if job else None
        return Reason.FetchFailing.says(f"{message} {trouble.message}") if trouble else Reason.Fetching.says(message)
    if trouble := _refusal(state, facts, candidate) or _trouble(state, facts, candidate):
        advice = _unblock(state, facts, candidate, trouble) if trouble.lacks_room else ""
        return trouble.reason.says(f"Waiting for {name}. {trouble.message} {advice}")
    return Reason.Starting.says(f"Starting {name}.")


def _refusal(state: Rollout, facts: Facts, candidate: Candidate) -> Trouble | None:
    return admission.refusal(state, facts, candidate) if _loan(state, facts, candidate) else None


def _has_fetched(facts: Facts, candidate: Candidate) -> bool:
    """The container's exit counts, for a Job never ends while an injected sidecar runs."""
    job = _fetch_job(facts, candidate)
    statuses = [status for pod in (facts.fleet.pods_of(job) if job else []) for status in statuses_of(pod)]
    ends = [status.get("state", {}).get("terminated", {}) for status in statuses if status["name"] == jobs.FETCHER]
    return bool(job.get("status", {}).get("succeeded")) or any(end.get("exitCode") == 0 for end in ends)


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
    pods = facts.fleet.live_pods(candidate.name)
    if trouble and trouble.reason in (Reason.Crashing, Reason.BadLuck):
        return crashes.diagnose(next(exits_of(pods)), facts)
    if trouble or pods:
        return trouble or _not_created(facts, pods)
    if strays := facts.fleet.strays(but=state.in_service):
        return Trouble(Reason.NoRoom, stray_warning(strays[0]))
    if room.stable_comes_first(state, facts, candidate):
        return Trouble(Reason.StableComesFirst, "The serving revision lacks GPUs itself. Add GPUs, or lower replicas.")
    if not facts.ceiling or (not facts.spec.rollout.max_surge and state.stable and not _may_borrow(facts, candidate)):
        return Trouble(Reason.NoRoom, "No replica may be stopped, and maxSurge is 0. Set rollout.maxSurge to 1.")
    return None


def stray_warning(stray: Replica) -> str:
    return (
        f"Pod {stray.name} belongs to no revision's workload, and counts against rollout.maxSurge. "
        f"Delete it, or take its label {names.NAME} off."
    )


def _not_created(facts: Facts, pods: list[Json]) -> Trouble | None:
    """Only its Events tell a volume that does not mount from a slow pull."""
    for pod in pods:
        waits = {status.get("state", {}).get("waiting", {}).get("reason") for status in statuses_of(pod)}
        if waits and waits <= NOT_CREATED and facts.clock.reached(created(pod) + CREATION_PATIENCE):
            facts.clock.wake_in(EVENTS_INTERVAL)
            describe = kubectl(facts.resource, f"describe pod {name_of(pod)}")
            unexplained = Trouble(Reason.ContainerCreating, f"Pod {name_of(pod)} has no container yet. See: {describe}")
            return creation_trouble(pod, facts.answers.events_of(pod)) or unexplained
    return None


def _unblock(state: Rollout, facts: Facts, candidate: Candidate, trouble: Trouble) -> str:
    gpus, engine = candidate.revision.gpus, facts.spec.engine
    template = engine.resource_claim_template
    kind = f"device{'s' * (gpus != 1)} by {devices.TEMPLATE} {template}" if template else engine.accelerator
    needs = f"It needs {gpus} {kind}." if gpus else ""
    add = "Raise the quota" if trouble.reason is Reason.PodRefused else "Add a node"
    if candidate.loan:
        return f"{needs} It borrows a serving replica's place. If it still waits once that has stopped, {add.lower()}."
    if not state.stable:
        return f"{needs} {add} to make room for it."
    if not facts.spec.rollout.max_unavailable:
        return f"{needs} {add}, or set rollout.maxUnavailable to 1 to borrow a serving replica's place."
    if not _may_borrow(facts, candidate):
        return f"{needs} {add}, or set upgrade.allowDowntime to stop the only replica."
    return needs


def _time_outs(state: Rollout, facts: Facts, candidate: Candidate) -> Iterator[on.Event]:
    """A candidate may wait out bad luck for ever, but not while it loads, and not on borrowed GPUs."""
    rollout, reached, loan = facts.spec.rollout, facts.clock.reached, candidate.loan
    trouble = _trouble(state, facts, candidate) if loan else None
    starts = [candidate.loading.since] if candidate.loading else []
    if loan:
        freed = loan.since + rollout.drain_timeout.delta
        since = max([freed, *(replica.created for replica in facts.fleet.live(candidate.name))])
        if trouble and trouble.reason not in PASSING and reached(since + BORROWED_PATIENCE):
            yield on.TimedOut(candidate, trouble.reason, f"It could not start on borrowed GPUs. {trouble.message}")
        starts += [] if candidate.revision.start_seconds else [freed]
    if starts and reached(min(starts) + rollout.start_timeout.delta):
        cause = trouble.message if trouble else ""
        why = f"It was not ready after rollout.startTimeout ({rollout.start_timeout}). {cause}"
        yield on.TimedOut(candidate, Reason.StartTimeout, why, has_log=bool(crashes.last_words(candidate.name, facts)))


def _loading(facts: Facts, candidate: Candidate) -> Loading | None:
    """Timed by the operator, for a node's clock may be wrong."""
    replica = next((replica for replica in facts.fleet.live(candidate.name) if replica.is_loading), None)
    if replica and candidate.loading and candidate.loading.process == replica.process:
        return candidate.loading
    return Loading(process=replica.process, since=facts.now) if replica else None
