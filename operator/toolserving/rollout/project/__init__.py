"""From a state to the status and the children that it calls for. Nothing here changes the state."""

from toolserving.api.resource import InvalidSpec
from toolserving.api.status import Status
from toolserving.rollout.actions import Write
from toolserving.rollout.facts import Facts
from toolserving.rollout.observe.routes import wanted_route
from toolserving.rollout.observed import Observed
from toolserving.rollout.project import capacity, children, conditions, counts, live, progress, warnings
from toolserving.rollout.reasons import Reason
from toolserving.rollout.states import Recovering, Rollout
from toolserving.rollout.stored import dump


def project(state: Rollout, facts: Facts) -> tuple[Status, list[Write]]:
    route = wanted_route(state, facts)
    is_recovering = isinstance(state.serving, Recovering)
    writes = [] if is_recovering else children.writes(state, facts, route, capacity.sizes(state, facts, route))
    status = counts.counted(live.shown(dump(state, facts.resource.status), facts), facts, route)
    ready, summary = status.ready_replicas, progress.progress_of(state, facts, writes)
    since = progress.waiting_since(state, facts, summary, ready)
    summary = progress.in_the_background(state, facts, progress.limited(state, facts, summary, since), ready)
    truths = conditions.truths(state, facts, summary, ready)
    status = status.but(phase=summary.phase, waiting_since=since, warnings=warnings.warnings_of(state, facts))
    return conditions.stated(status, truths, facts.resource.metadata.generation, facts.now), writes


def unreadable(status: Status, observed: Observed, error: InvalidSpec) -> Status:
    """The API server admitted what the models refuse, as an older CRD may. All is left as it is."""
    truths = {old.type: (old.status == "True", old.reason, old.message) for old in status.conditions}
    truths |= conditions.moods(Reason.InvalidSpec.says(str(error)))
    generation, now = observed.resource["metadata"]["generation"], observed.now.replace(microsecond=0)
    return conditions.stated(status.but(phase="Stalled"), truths, generation, now)
