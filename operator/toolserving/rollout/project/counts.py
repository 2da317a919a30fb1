"""What is behind the Service, for people and autoscalers."""

from collections import Counter

from toolserving.api import names
from toolserving.api.status import Downtime, Status
from toolserving.judge.text import percent
from toolserving.rollout.facts import Facts
from toolserving.rollout.observe.routes import Route, selected
from toolserving.rollout.project import gateway
from toolserving.workloads import network


def counted(status: Status, facts: Facts, route: Route) -> Status:
    """The counts are of what the live Service selects, which a refused write may keep from being `route`."""
    resource, behind = facts.resource, selected(facts)
    ready = sum(replica.ready for replica in behind)
    revisions = ",".join(sorted({*route.revisions, *(one.revision for one in behind)} - {""})) or network.NO_REVISION
    return status.but(
        downtime=_downtime(status, facts, ready),
        accuracy=_accuracy(status),
        sharing=status.sharing and status.sharing.but(percent=share_of(facts, status.sharing.revision)),
        ready_replicas=ready,
        replicas=len(behind),
        selector=f"{names.NAME}={resource.name},{names.ROLE}=engine,{names.REVISION} in ({revisions})",
        url=network.url_of(resource, network.service(resource, route.label)),
    )


def share_of(facts: Facts, revision: str) -> int:
    """The percentage of the traffic that it really gets."""
    weights = gateway.live_weights(facts) or Counter(one.revision for one in selected(facts) if one.ready)
    return round(100 * weights.get(revision, 0) / (sum(weights.values()) or 1))


def _accuracy(status: Status) -> str | None:
    share = status.stable.gate.schema_accuracy if status.stable and status.stable.gate else None
    return None if share is None else percent(share)


def _downtime(before: Status, facts: Facts, ready: int) -> Downtime | None:
    downtime, is_dark = before.downtime, facts.spec.replicas and not ready
    if is_dark and before.ready_replicas:
        return Downtime(since=facts.now)
    if downtime and not downtime.until and not is_dark:
        return downtime.but(until=facts.now, seconds=int((facts.now - downtime.since).total_seconds()))
    return downtime
