"""Why a pod is not running, in its own words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from toolserving.api.base import Json
from toolserving.engine import failures
from toolserving.rollout.fleet import Fleet, condition_of, is_ready, is_terminating, statuses_of, time_of
from toolserving.rollout.reasons import Reason
from toolserving.workloads.meta import name_of
from toolserving.workloads.pod import ENGINE

PULL_ERRORS = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "RegistryUnavailable")
CONFIG_ERRORS = ("CreateContainerConfigError", "CreateContainerError")


@dataclass(frozen=True)
class Trouble:
    reason: Reason
    message: str

    @property
    def lacks_room(self) -> bool:
        return self.reason is Reason.InsufficientResources


@dataclass(frozen=True)
class Exit:
    """A container's latest unplanned end."""

    pod: Json
    container: str
    state: Json
    restarted: bool

    @property
    def at(self) -> datetime:
        return time_of(self.state["finishedAt"])

    @property
    def id(self) -> str:
        return f"{self.pod['metadata']['uid'][:8]}/{self.container}@{self.state['finishedAt']}"

    def trouble(self, log: str | None = None) -> Trouble:
        """`Crashing` and `OutOfMemory` are the revision's fault. `BadLuck` is not."""
        who = "vLLM" if self.container == ENGINE else f"Container {self.container}"
        log = log or self.state.get("message", "")
        if self.state.get("reason") == "OOMKilled":
            return Trouble(Reason.OutOfMemory, f"{who} ran out of memory (OOMKilled).")
        message = f"{who} exited with code {self.state.get('exitCode')}: {failures.last_error(log) or 'no output'}"
        node_restarted = self.state.get("reason") in ("Unknown", "ContainerStatusUnknown")
        return Trouble(Reason.BadLuck if node_restarted or failures.is_bad_luck(log) else Reason.Crashing, message)


def exits_of(pods: Sequence[Json]) -> Iterator[Exit]:
    for pod in pods:
        for status in statuses_of(pod):
            current = status.get("state", {}).get("terminated")
            state = current or status.get("lastState", {}).get("terminated")
            if state and state.get("finishedAt") and (state.get("exitCode") or status["name"] == ENGINE):
                found = Exit(pod, status["name"], state, restarted=not current)
                if not _was_asked_to_stop(pod, found.at):
                    yield found


def obstacle_of(pods: Sequence[Json]) -> Trouble | None:
    """What keeps the pods from starting at all. It is never the revision's fault."""
    for pod in pods:
        scheduled = condition_of(pod, "PodScheduled")
        if scheduled.get("reason") == "Unschedulable":
            # The scheduler's notes on preemption only repeat the cause.
            cause = scheduled.get("message", "").partition(" preemption:")[0]
            reason = Reason.InsufficientResources if "Insufficient" in cause else Reason.Unschedulable
            return Trouble(reason, f"Pod {name_of(pod)} cannot be scheduled: {cause}")
        for status in statuses_of(pod):
            waiting = status.get("state", {}).get("waiting", {})
            if waiting.get("reason") in PULL_ERRORS + CONFIG_ERRORS:
                reason = Reason.ImagePullFailed if waiting["reason"] in PULL_ERRORS else Reason.ContainerConfigError
                return Trouble(reason, f"Pod {name_of(pod)} cannot start: {waiting.get('message', waiting['reason'])}")
    return None


def trouble_of(pods: Sequence[Json]) -> Trouble | None:
    unready = [pod for pod in pods if not is_ready(pod)]
    return obstacle_of(unready) or next((found.trouble() for found in exits_of(unready)), None)


def workload_trouble(fleet: Fleet, revision: str) -> Trouble | None:
    failure = condition_of(fleet.workloads.get(revision, {}), "ReplicaFailure")
    if failure.get("status") == "True":
        return Trouble(Reason.PodRefused, f"The cluster refuses the pod: {failure.get('message')}")
    return trouble_of([pod for replica in fleet.live(revision) for pod in replica.pods])


def lacks_room(fleet: Fleet, revision: str) -> bool:
    obstacles = (obstacle_of(replica.pods) for replica in fleet.live(revision))
    return any(obstacle and obstacle.lacks_room for obstacle in obstacles)


def _was_asked_to_stop(pod: Json, at: datetime) -> bool:
    if not is_terminating(pod):
        return False
    grace = timedelta(seconds=pod["metadata"].get("deletionGracePeriodSeconds", 0))
    return at >= time_of(pod["metadata"]["deletionTimestamp"]) - grace
