"""Why a pod is not running, in its own words. No time from a node's clock is compared with any other."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.engine import failures
from toolserving.rollout.fleet import Fleet, condition_of, created, is_ready, is_terminating, statuses_of
from toolserving.rollout.reasons import Reason
from toolserving.rollout.wording import sentence
from toolserving.workloads.meta import label_of, name_of
from toolserving.workloads.pod import ENGINE

PULL_ERRORS = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "RegistryUnavailable")
CONFIG_ERRORS = ("CreateContainerConfigError", "CreateContainerError")
MOUNT_ERRORS = ("FailedMount", "FailedAttachVolume", "FailedMapVolume")
FULL_QUOTA = "exceeded quota"
#: How the scheduler says that a node has too little free: of what a pod requests, and of the devices that it claims.
FULL_NODE = ("Insufficient", "cannot allocate all claims")
# The scheduler's notes on taking claims and places from other pods only repeat the cause.
_AFTERTHOUGHTS = re.compile(r" (no new claims to deallocate,|still not schedulable,|preemption:).*", re.DOTALL)


@dataclass(frozen=True)
class Trouble:
    reason: Reason
    message: str

    @property
    def lacks_room(self) -> bool:
        """Whether stopping another replica could end it."""
        is_quota_full = self.reason is Reason.PodRefused and FULL_QUOTA in self.message
        return is_quota_full or self.reason is Reason.InsufficientResources


@dataclass(frozen=True)
class Exit:
    """A container's latest unplanned end."""

    pod: Json
    container: str
    state: Json
    restarted: bool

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
        is_luck = node_restarted or failures.is_bad_luck(log)
        return Trouble(Reason.BadLuck if is_luck else Reason.Crashing, sentence(message))


def exits_of(pods: Sequence[Json]) -> Iterator[Exit]:
    for pod in pods:
        for status in statuses_of(pod):
            # In a pod that is being deleted, only an end that a restart followed came unasked.
            current = None if is_terminating(pod) else status.get("state", {}).get("terminated")
            state = current or status.get("lastState", {}).get("terminated")
            if state and state.get("finishedAt") and (state.get("exitCode") or status["name"] == ENGINE):
                yield Exit(pod, status["name"], state, restarted=not current)


def exits_in(fleet: Fleet, revision: str) -> list[Exit]:
    return [found for replica in fleet.replicas if replica.revision == revision for found in exits_of(replica.pods)]


def obstacle_of(pods: Sequence[Json]) -> Trouble | None:
    """What keeps the pods from starting at all. It is never the revision's fault."""
    for pod in pods:
        scheduled = condition_of(pod, "PodScheduled")
        if scheduled.get("reason") in ("Unschedulable", "SchedulingGated", "SchedulerError"):
            cause = _AFTERTHOUGHTS.sub("", scheduled.get("message", ""))
            is_full = any(words in cause for words in FULL_NODE)
            reason = Reason.InsufficientResources if is_full else Reason.Unschedulable
            return Trouble(reason, sentence(f"Pod {name_of(pod)} cannot be scheduled: {cause}"))
        for status in statuses_of(pod):
            waiting = status.get("state", {}).get("waiting", {})
            if waiting.get("reason") in PULL_ERRORS + CONFIG_ERRORS:
                reason = Reason.ImagePullFailed if waiting["reason"] in PULL_ERRORS else Reason.ContainerConfigError
                cause = waiting.get("message", waiting["reason"])
                return Trouble(reason, sentence(f"Pod {name_of(pod)} cannot start: {cause}"))
    return None


def creation_trouble(pod: Json, events: Sequence[Json]) -> Trouble | None:
    """Why a pod has no container yet. Volumes are mounted before any image is pulled, so a pull outdates a warning."""
    if any(event.get("reason") in ("Pulling", "Pulled") for event in events):
        return Trouble(Reason.ContainerCreating, f"Pod {name_of(pod)} has its volumes, and is pulling an image.")
    last = max((event for event in events if event.get("type") == "Warning"), key=created, default=None)
    if last is None or last.get("reason") == "FailedScheduling":
        return None
    reason = Reason.MountFailed if last.get("reason") in MOUNT_ERRORS else Reason.ContainerCreating
    return Trouble(reason, sentence(f"Pod {name_of(pod)} cannot start: {last.get('message')}"))


def trouble_of(pods: Sequence[Json]) -> Trouble | None:
    """An eviction counts until a later pod is ready."""
    ended = [pod for pod in pods if pod.get("status", {}).get("phase") == "Failed" and pod["status"].get("reason")]
    unready = [pod for pod in pods if not is_ready(pod) and pod not in ended]
    if found := obstacle_of(unready) or next((found.trouble() for found in exits_of(unready)), None):
        return found
    last = max(ended, key=created, default=None)
    if last is None or any(is_ready(pod) and created(pod) >= created(last) for pod in pods):
        return None
    cause = last["status"].get("message") or last["status"]["reason"]
    return Trouble(Reason.Evicted, sentence(f"Pod {name_of(last)} was put off its node: {cause}"))


def workload_trouble(fleet: Fleet, revision: str) -> Trouble | None:
    failed = [
        pod
        for pod in fleet.pods
        if (label_of(pod, names.REVISION), pod.get("status", {}).get("phase")) == (revision, "Failed")
        and label_of(pod, names.ROLE) in ("engine", "worker")
        and pod["status"].get("reason")
    ]
    return _refusal(fleet, revision) or trouble_of([*fleet.live_pods(revision), *failed])


def lacks_room(fleet: Fleet, revision: str) -> bool:
    obstacles = (_refusal(fleet, revision), *(obstacle_of(replica.pods) for replica in fleet.live(revision)))
    return any(obstacle and obstacle.lacks_room for obstacle in obstacles)


def _refusal(fleet: Fleet, revision: str) -> Trouble | None:
    failure = condition_of(fleet.workloads.get(revision, {}), "ReplicaFailure")
    if failure.get("status") == "True":
        return Trouble(Reason.PodRefused, sentence(f"The cluster refuses the pod: {failure.get('message')}"))
    for pod in map(name_of, fleet.live_pods(revision)):
        refusals = [one for one in fleet.unclaimed.get(pod, []) if one.get("reason") == "FailedResourceClaimCreation"]
        if last := max(refusals, key=lambda event: event.get("lastTimestamp") or "", default=None):
            # Each attempt names another claim, and the status is not to change with each.
            cause = last.get("message", "").rpartition("is forbidden: ")[2]
            return Trouble(Reason.PodRefused, sentence(f"The cluster makes no ResourceClaim for pod {pod}: {cause}"))
    return None
