"""How much must be read from the API server before a plan may be carried out.

The cache may lag, so a plan that could do harm is made again from live reads. A list costs the API server as much as
the whole namespace holds, and a read by name costs the same everywhere. So children are read by name, and listed only
when one that the cache has never heard of could matter.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.rollout.actions import Plan, Write
from toolserving.rollout.fleet import is_terminating
from toolserving.workloads.meta import is_owned_by, label_of, name_of

MOST_PODS_BY_NAME = 16


class Reads(IntEnum):
    NONE = 0
    KNOWN = 1
    """Each child in the cache, by name. Only the operator makes children, and what it writes lands in the cache."""
    PODS = 2
    """The same, and a list of pods, which others make."""
    ALL = 3
    """A list of each kind."""


def needed(resource: Json, children: Sequence[Json], decided: Plan, writes: Sequence[Write], doubted: bool) -> Reads:
    """`writes` are those of the plan that are due. `doubted` says that a write may have passed the cache by."""
    if decided.status == resource.get("status") and not writes:
        return Reads.NONE
    if _looks_restored(resource, children):
        return Reads.ALL
    if not (decided.needs_fresh_reads and (decided.entries or writes)):
        return Reads.NONE
    if doubted:
        return Reads.ALL
    return Reads.PODS if any(map(_counts_on_absence, writes)) or not _knows_every_pod(children) else Reads.KNOWN


def _looks_restored(resource: Json, children: Sequence[Json]) -> bool:
    """Someone else has made children, or has taken the status or a report away."""
    status, uid = resource.get("status", {}), resource["metadata"]["uid"]
    reports = {name_of(body) for body in children if body["kind"] == "ConfigMap"}
    return (
        bool(children and not status.get("conditions"))
        or any(body["kind"] != "Pod" and not is_owned_by(body, uid) for body in children)
        or not reports.issuperset(_reports_in(status))
    )


def _reports_in(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if isinstance(node.get("report"), str):
            yield node["report"]
        node = list(node.values())
    if isinstance(node, list):
        for item in node:
            yield from _reports_in(item)


def _counts_on_absence(write: Write) -> bool:
    """A change of size counts every pod, and so does a selector that names no revision. Terminating pods count too."""
    role, selector = label_of(write.body, names.ROLE), write.body.get("spec", {}).get("selector", {})
    return role == "engine" or (role == "traffic" and names.REVISION not in selector.get("matchLabels", selector))


def _knows_every_pod(children: Sequence[Json]) -> bool:
    """Whether each Deployment and Job has all its pods in the cache, so that any other pod is on its way out."""
    pods = [body for body in children if body["kind"] == "Pod"]
    engines = [
        label_of(pod, names.REVISION)
        for pod in pods
        if label_of(pod, names.ROLE) == "engine"
        and not is_terminating(pod)
        and pod.get("status", {}).get("phase") not in ("Succeeded", "Failed")
    ]

    def is_complete(body: Json) -> bool:
        if body["kind"] == "Deployment":
            return bool(engines.count(label_of(body, names.REVISION)) == body["spec"]["replicas"])
        if body["kind"] == "Job":
            return any(is_owned_by(pod, body["metadata"]["uid"]) for pod in pods)
        return label_of(body, names.ROLE) != "engine" or body["kind"] == "Pod"

    return len(pods) <= MOST_PODS_BY_NAME and all(map(is_complete, children))
