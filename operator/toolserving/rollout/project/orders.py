"""The orders that make serving pods send copies to the candidate, as annotations of the pods."""

from collections.abc import Iterator

import msgspec

from toolserving.pod.wiring import Order
from toolserving.rollout.actions import Write
from toolserving.rollout.facts import Facts
from toolserving.rollout.states import Rollout, Shadowing
from toolserving.workloads import network
from toolserving.workloads.meta import digest
from toolserving.workloads.middleware import SHADOW_ORDER


def writes(state: Rollout, facts: Facts) -> Iterator[Write]:
    """The candidate's comes first, so that it knows the token when the first copy arrives."""
    orders = _orders(state, facts)
    for replica in sorted(facts.fleet.replicas, key=lambda replica: replica.revision in state.in_service):
        pod, order = replica.pods[0], orders.get(replica.revision)
        present = pod["metadata"].get("annotations", {})
        wanted = {key: value for key, value in present.items() if key != SHADOW_ORDER}
        wanted |= {SHADOW_ORDER: msgspec.json.encode(order).decode()} if order else {}
        if wanted != present and not (order and replica.leaving):
            yield Write("update", pod | {"metadata": pod["metadata"] | {"annotations": wanted}})


def _orders(state: Rollout, facts: Facts) -> dict[str, Order]:
    resource, stable, candidate, asked = facts.resource, state.stable, state.candidate, facts.spec.rollout.shadow
    record = candidate.revision.shadow if candidate and isinstance(state.trial, Shadowing) else None
    if not (stable and candidate and asked and record) or record.outcome:
        return {}
    # A client of the model cannot know the resource's UID.
    token = digest(resource.metadata.uid, candidate.name, record.since.isoformat())
    url = network.url_of(resource, network.preview(resource, candidate.name)).removesuffix("/v1")
    until = (record.since + asked.timeout.delta).timestamp()
    # The candidate's one replica gets as many requests as a serving one does.
    return {candidate.name: Order(token), stable.name: Order(token, url, until, 1 / max(1, facts.spec.replicas))}
