"""Gets a candidate running: its weights, then its GPUs, borrowed if need be, then its first ready replica."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil

from toolserving.api.status import Revision
from toolserving.rollout.fleet import Replica, condition_of, statuses_of, time_of
from toolserving.rollout.steps import capacity, crashes, stable
from toolserving.rollout.troubles import Trouble, exits_of, lacks_room, trouble_of, workload_trouble
from toolserving.rollout.turn import State, Turn, title
from toolserving.workloads import jobs
from toolserving.workloads.meta import name_of

# The scheduler backs off for up to 10 s, so a pod may still look unschedulable after GPUs have come free.
SCHEDULER_LAG = timedelta(seconds=15)
BORROWED_PATIENCE = timedelta(minutes=5)


@dataclass
class GivenUp(Exception):
    reason: str
    message: str


def bring_up(turn: Turn, candidate: Revision) -> State:
    loan = _loan(turn, candidate)
    if not candidate.fetched and (loan or jobs.downloads(turn.spec, candidate)):
        if fetching := _fetch(turn, candidate):
            return _overdue(turn, candidate, fetching)
        candidate.fetched = True
    if loan and not candidate.pinning and not stable.owes_baseline(turn):
        candidate.borrowed, candidate.borrowed_at = loan, turn.now

    trouble = _trouble(turn, candidate)
    _keep_time(turn, candidate, trouble)
    if trouble is None:
        return _overdue(turn, candidate, State("Starting", "Starting", f"Starting {title(candidate)}."))
    advice = _unblock(turn, candidate) if trouble.lacks_room else ""
    message = f"Waiting for {title(candidate)}. {trouble.message} {advice}"
    return _overdue(turn, candidate, State("Starting", trouble.reason, message))


def came_up(turn: Turn, candidate: Revision) -> None:
    candidate.short_since = None
    if candidate.start_seconds is None:
        replica = next(replica for replica in turn.fleet.live(candidate.revision) if replica.ready)
        ready_at = time_of(condition_of(replica.pods[0], "Ready")["lastTransitionTime"])
        candidate.start_seconds = max(0, int((ready_at - replica.created).total_seconds()))


def _fetch(turn: Turn, candidate: Revision) -> State | None:
    blueprint = turn.blueprint(candidate.revision)
    assert blueprint, "the candidate is the target"
    wanted = jobs.fetch_job(turn.resource, candidate, blueprint.pod)
    job = turn.fleet.owned.get(("Job", name_of(wanted)))
    if job and job.get("status", {}).get("succeeded"):
        return None
    turn.extras.append(wanted)
    what = "image and weights" if jobs.downloads(turn.spec, candidate) else "image"
    message = f"Fetching the {what} of {title(candidate)}, before any GPU is taken."
    if trouble := trouble_of(turn.fleet.pods_of(job) if job else []):
        return State("Fetching", "FetchFailing", f"{message} {trouble.message}")
    return State("Fetching", "Fetching", message)


def _loan(turn: Turn, candidate: Revision) -> int:
    """How many stable replicas must now be stopped to make room."""
    serving, spec, fleet = turn.status.stable, turn.spec, turn.fleet
    if not serving or candidate.borrowed or not _may_borrow(turn, candidate):
        return 0
    if spec.rollout.max_surge:
        others_hold_gpus = any(
            fleet.footprint(other) for other in fleet.revisions - {*turn.serving, candidate.revision}
        )
        short = lacks_room(fleet, candidate.revision) and capacity.share_nodes(turn, candidate, serving)
        candidate.short_since = (candidate.short_since or turn.now) if short and not others_hold_gpus else None
        if not (candidate.short_since and turn.reached(candidate.short_since + SCHEDULER_LAG)):
            return 0
    needed = max(1, ceil(candidate.gpus / serving.gpus)) if serving.gpus else 1
    return min(needed, spec.rollout.max_unavailable, spec.replicas - (0 if _may_go_dark(turn, candidate) else 1))


def _may_borrow(turn: Turn, candidate: Revision) -> bool:
    spare = turn.spec.replicas - (0 if _may_go_dark(turn, candidate) else 1)
    return spare > 0 and turn.spec.rollout.max_unavailable > 0


def _may_go_dark(turn: Turn, candidate: Revision) -> bool:
    return not candidate.automatic or bool(turn.spec.upgrade and turn.spec.upgrade.allow_downtime)


def _trouble(turn: Turn, candidate: Revision) -> Trouble | None:
    trouble = workload_trouble(turn.fleet, candidate.revision)
    pods = [pod for replica in turn.fleet.live(candidate.revision) for pod in replica.pods]
    if trouble and trouble.reason in ("Crashing", "BadLuck"):
        return crashes.diagnose(turn, next(exits_of(pods)))
    if trouble or pods:
        return trouble
    if capacity.stable_comes_first(turn, candidate):
        return Trouble("StableComesFirst", "The serving revision lacks GPUs itself. Add GPUs, or lower replicas.")
    if not turn.spec.rollout.max_surge and turn.status.stable and not _may_borrow(turn, candidate):
        return Trouble("NoRoom", "No replica may be stopped, and maxSurge is 0. Set rollout.maxSurge to 1.")
    return None


def _unblock(turn: Turn, candidate: Revision) -> str:
    needs = f"It needs {candidate.gpus} {turn.spec.engine.accelerator}." if candidate.gpus else ""
    if not turn.status.stable or candidate.borrowed:
        return f"{needs} Add a node that has room for it."
    if not turn.spec.rollout.max_unavailable:
        return f"{needs} Add a node, or set rollout.maxUnavailable to 1 to borrow a serving replica's place."
    if not _may_borrow(turn, candidate):
        return f"{needs} Add a node, or set upgrade.allowDowntime to stop the only replica."
    return needs


def _keep_time(turn: Turn, candidate: Revision, trouble: Trouble | None) -> None:
    """A candidate may wait out bad luck for ever, but not while it loads, and not on borrowed GPUs."""
    rollout, replicas = turn.spec.rollout, turn.fleet.live(candidate.revision)
    too_slow = GivenUp("StartTimeout", f"It was not ready after rollout.startTimeout ({rollout.start_timeout}).")
    for replica in replicas:
        loading = _loading_since(replica)
        if loading and turn.reached(loading + rollout.start_timeout.delta):
            raise too_slow
    if candidate.borrowed_at:
        since = max([candidate.borrowed_at + rollout.drain_timeout.delta, *(replica.created for replica in replicas)])
        if trouble and trouble.reason != "Crashing" and turn.reached(since + BORROWED_PATIENCE):
            raise GivenUp(trouble.reason, f"It could not start on borrowed GPUs. {trouble.message}")
        if not candidate.start_seconds and turn.reached(since + rollout.start_timeout.delta):
            raise too_slow


def _loading_since(replica: Replica) -> datetime | None:
    leader = replica.pods[0]
    running = [status["state"]["running"] for status in statuses_of(leader) if "running" in status.get("state", {})]
    unready_since = condition_of(leader, "Ready").get("lastTransitionTime")
    times = [time_of(time) for time in (*(state.get("startedAt") for state in running), unready_since) if time]
    return max(times) if running and times else None


def _overdue(turn: Turn, candidate: Revision, state: State) -> State:
    """It is still retried, but those who wait on the conditions are told. An upgrade lets others have their turn."""
    if state.reason in ("Starting", "Fetching") and not candidate.automatic:
        return state
    if not turn.reached(candidate.since + turn.spec.rollout.start_timeout.delta):
        return state
    if candidate.automatic and not candidate.start_seconds:
        raise GivenUp(state.reason, f"It did not start within rollout.startTimeout. {state.message}")
    return State(state.phase, state.reason, state.message, "stalled")
