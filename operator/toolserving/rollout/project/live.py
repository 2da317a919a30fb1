"""Which pods are read and how often, and when what they have counted is stored and shown."""

from collections.abc import Iterator
from datetime import timedelta

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.status import Live, Revision, Status
from toolserving.judge.text import percent
from toolserving.rollout.adapters import losses, names_of
from toolserving.rollout.facts import Facts
from toolserving.rollout.fleet import is_ready, is_terminating
from toolserving.rollout.live.adapters import adapter_figures
from toolserving.rollout.live.readings import Scrape
from toolserving.rollout.live.record import Record, config_map, pod_of
from toolserving.rollout.states import Rollout
from toolserving.rollout.wording import title
from toolserving.workloads.meta import label_of
from toolserving.workloads.network import pod_url
from toolserving.workloads.pod import PORT

FIRST_HOUR = timedelta(hours=1)
#: Seconds between readings: while a rollout depends on them, in a first revision's first hour, and from then on.
URGENT, EARLY, CALM = 5, 10, 60
#: Between two writes of a record.
EARLY_REFRESH, CALM_REFRESH = timedelta(seconds=10), timedelta(minutes=10)


def scrapes(state: Rollout, facts: Facts) -> dict[str, Scrape]:
    """A pod that has been read is read until it is gone, for it finishes its requests while it stops."""
    is_early = _is_early(state, facts)
    urgent = bool(state.stable and is_early and (state.candidate or state.outgoing or state.previous))
    every = URGENT if urgent else EARLY if is_early else CALM
    counted = {revision.revision for revision in _counted(state)}
    return {
        name: Scrape(f"{pod_url(pod).removesuffix('/v1')}/metrics", every, urgent)
        for name, pod in facts.live.engines.items()
        if label_of(pod, names.REVISION) in counted and pod.get("status", {}).get("podIP")
        if is_ready(pod) or is_terminating(pod) or name in facts.observed.readings
    }


def records(state: Rollout, facts: Facts) -> list[Json]:
    """There is none before a revision's first call."""
    found = {revision.revision: _published(state, facts, revision) for revision in _counted(state)}
    return [config_map(facts.resource, name, record) for name, record in found.items() if record]


def shown(status: Status, facts: Facts) -> Status:
    """Only what has been stored, or an operator that died between the two writes would take its figures back."""

    def with_counts(revision: Revision | None) -> Revision | None:
        if not revision or not (facts.is_judged(revision.revision) or facts.live.stored(revision.revision)):
            return revision
        record = facts.live.stored(revision.revision) or Record(revision.since, facts.now)
        return revision.but(live=_summary(record, revision))

    stable = with_counts(status.stable)
    share = stable.live.schema_accuracy if stable and stable.live else None
    accuracy = None if share is None else percent(share)
    return status.but(stable=stable, candidate=with_counts(status.candidate), live_accuracy=accuracy)


def warnings(state: Rollout, facts: Facts) -> Iterator[str]:
    if not (stable := state.stable):
        return
    name = title(stable.revision)
    if facts.spec.live.enabled and facts.blueprint(stable.name) and not facts.is_judged(stable.name):
        yield f"Real traffic is not judged, as an earlier operator made {name}. Its next revision will have the judge."
    if (candidate := state.candidate) and (record := facts.live.stored(stable.name)):
        yield from losses(stable.revision.but(live=_summary(record, stable.revision)), candidate.revision)
    readings = facts.live.readings(stable.name)
    ready = {replica.name for replica in facts.fleet.live(stable.name) if replica.ready}
    if unread := [(pod_of(one), read.error) for one, read in readings.items() if read.error and pod_of(one) in ready]:
        yield (
            f"Real traffic is not watched, as the operator cannot read the counters of pod {unread[0][0]}: "
            f"{unread[0][1]}. Network policies must let the operator's pod reach port {PORT}."
        )


def _summary(record: Record, revision: Revision) -> Live:
    return record.summary.but(adapters=adapter_figures(record.counts, names_of(revision)) or None)


def _counted(state: Rollout) -> list[Revision]:
    """With the last that was held, so that a user can see what went wrong."""
    running = [one.revision for one in state.running]
    found = [*running, *state.previous, *state.quarantine[:1], *([state.held] if state.held else [])]
    return list({revision.revision: revision for revision in reversed(found)}.values())


def _published(state: Rollout, facts: Facts, revision: Revision) -> Record | None:
    """What the ConfigMap is to hold. Decisions do not wait for it."""
    stored, current = facts.live.stored(revision.revision), facts.live.record(revision).trimmed()
    if state.stable and revision.revision == state.canary and current.rival is None:
        return facts.live.beside(revision, state.stable.revision).trimmed()
    if not (stored and current != stored):
        return stored or (current if current.counts else None)
    refresh = EARLY_REFRESH if _is_early(state, facts) else CALM_REFRESH
    # The last reading of an engine that has ended is at hand only now.
    is_due = (
        (current.ended, current.sick) != (stored.ended, stored.sick)
        or state.news
        or facts.clock.reached(stored.at + refresh)
    )
    return current if is_due else stored


def _is_early(state: Rollout, facts: Facts) -> bool:
    stable = state.stable
    if not stable or state.candidate or state.outgoing:
        return True
    return not facts.clock.reached(stable.revision.since + FIRST_HOUR)
