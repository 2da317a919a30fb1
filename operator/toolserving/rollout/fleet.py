"""A resource's children as they are, with pods gathered into replicas."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.workloads.devices import awaits_claim
from toolserving.workloads.meta import MANAGED_BY, is_owned_by, label_of, name_of

GROUP_INDEX = "leaderworkerset.sigs.k8s.io/group-index"
GROUP_SIZE = "leaderworkerset.sigs.k8s.io/size"


def time_of(text: str) -> datetime:
    return datetime.fromisoformat(text)


def created(body: Json) -> datetime:
    return time_of(body["metadata"]["creationTimestamp"])


def condition_of(body: Json, type_: str) -> Json:
    return next((item for item in body.get("status", {}).get("conditions") or [] if item["type"] == type_), {})


def statuses_of(pod: Json) -> list[Json]:
    status = pod.get("status", {})
    return [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]


def is_terminating(body: Json) -> bool:
    return "deletionTimestamp" in body["metadata"]


def is_ready(pod: Json) -> bool:
    return condition_of(pod, "Ready").get("status") == "True"


@dataclass(frozen=True)
class Replica:
    """One engine pod, or one LeaderWorkerSet group."""

    revision: str
    pods: Sequence[Json]
    """The pod that serves HTTP comes first."""

    @property
    def name(self) -> str:
        return name_of(self.pods[0])

    @property
    def created(self) -> datetime:
        return created(self.pods[0])

    @property
    def leaving(self) -> bool:
        return is_terminating(self.pods[0]) or label_of(self.pods[0], names.ROLE) != "engine"

    @property
    def ready(self) -> bool:
        size = int(self.pods[0]["metadata"].get("annotations", {}).get(GROUP_SIZE, 1))
        return not self.leaving and sum(is_ready(pod) and not is_terminating(pod) for pod in self.pods) >= size

    @property
    def is_loading(self) -> bool:
        return not self.ready and any("running" in status.get("state", {}) for status in statuses_of(self.pods[0]))

    @property
    def process(self) -> str:
        """Changes if any container restarts."""
        restarts = sum(status.get("restartCount", 0) for pod in self.pods for status in statuses_of(pod))
        return f"{self.pods[0]['metadata']['uid']}/{restarts}"


class Fleet:
    def __init__(
        self, children: Sequence[Json], uid: str | None, now: datetime, events_of: Callable[[Json], list[Json]]
    ) -> None:
        labelled = {(body["kind"], name_of(body)): body for body in children if body["kind"] != "Pod"}
        self.orphans = {key for key, body in labelled.items() if _is_orphan(body)}
        """The children that have lost their owner, as in a restore. They count as owned."""
        self.owned = {key: body for key, body in labelled.items() if key in self.orphans or is_owned_by(body, uid)}
        self.has_namesake = len(self.owned) < len(labelled)
        self.pods = sorted((body for body in children if body["kind"] == "Pod"), key=name_of)
        self.workloads = {label_of(body, names.REVISION): body for body in self.with_role("engine")}
        engines = (pod for pod in self.pods if label_of(pod, names.ROLE) in ("engine", "worker"))
        self.replicas = _gather(pod for pod in engines if not _is_gone(pod, now))
        staying = (pod for replica in self.replicas if not replica.leaving for pod in replica.pods)
        self.unclaimed = {name_of(pod): events_of(pod) for pod in staying if awaits_claim(pod)}
        """The Events of each pod that has no ResourceClaim yet. Nothing else tells why."""

    def with_role(self, role: names.Role) -> list[Json]:
        return [body for body in self.owned.values() if label_of(body, names.ROLE) == role]

    def has(self, kind: str, name: str | None) -> bool:
        return (kind, name) in self.owned

    def pods_of(self, job: Json) -> list[Json]:
        return [pod for pod in self.pods if is_owned_by(pod, job["metadata"]["uid"])]

    @property
    def revisions(self) -> set[str]:
        """Those with a pod, or with a workload that could yet make one."""
        return {*self.workloads, *(replica.revision for replica in self.replicas)}

    def strays(self, but: Collection[str]) -> list[Replica]:
        """Replicas that no workload accounts for, as when a pod has lost its revision label."""
        return [one for one in self.replicas if not one.leaving and one.revision not in (*self.workloads, *but)]

    def live(self, revision: str) -> list[Replica]:
        """Those that are not on their way out, ready or not."""
        return [replica for replica in self.replicas if replica.revision == revision and not replica.leaving]

    def live_pods(self, revision: str) -> list[Json]:
        return [pod for replica in self.live(revision) for pod in replica.pods]

    def size(self, revision: str) -> int:
        workload = self.workloads.get(revision)
        return int(workload["spec"]["replicas"]) if workload and not is_terminating(workload) else 0

    def ready(self, revision: str, size: int | None = None) -> int:
        """The ready replicas that remain once the workload has reached its size, or would at the given one."""
        size = self.size(revision) if size is None else size
        ready = [replica for replica in self.live(revision) if replica.ready]
        # A ReplicaSet removes unready pods first. A LeaderWorkerSet removes its last groups, ready or not.
        return min(size, sum(int(label_of(replica.pods[0], GROUP_INDEX) or 0) < size for replica in ready))

    def footprint(self, revision: str) -> int:
        """The replicas that hold GPUs, or are about to."""
        leaving = sum(replica.revision == revision and replica.leaving for replica in self.replicas)
        return max(self.size(revision), len(self.live(revision))) + leaving


def _is_orphan(body: Json) -> bool:
    metadata = body["metadata"]
    is_of_our_making = MANAGED_BY.items() <= metadata.get("labels", {}).items()
    return is_of_our_making and not metadata.get("ownerReferences") and not is_terminating(body)


def _is_gone(pod: Json, now: datetime) -> bool:
    """It has ended, or its grace period has run out on a node that no longer answers."""
    if pod.get("status", {}).get("phase") in ("Succeeded", "Failed"):
        return True
    return is_terminating(pod) and time_of(pod["metadata"]["deletionTimestamp"]) <= now and not is_ready(pod)


def _gather(pods: Iterable[Json]) -> list[Replica]:
    groups = defaultdict(list)
    for pod in sorted(pods, key=lambda pod: label_of(pod, names.ROLE)):
        groups[label_of(pod, names.REVISION), label_of(pod, GROUP_INDEX) or name_of(pod)].append(pod)
    return [Replica(revision, members) for (revision, _), members in groups.items()]
