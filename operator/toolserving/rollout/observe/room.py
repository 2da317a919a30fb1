"""How many replicas each revision should have, once there is room for all."""

from toolserving.rollout.facts import Facts
from toolserving.rollout.observe import shares
from toolserving.rollout.observe.routes import shuts_out
from toolserving.rollout.states import Candidate, Rollout, Running
from toolserving.rollout.troubles import lacks_room
from toolserving.workloads import devices, jobs


def wanted_sizes(state: Rollout, facts: Facts) -> dict[str, int]:
    """In order of precedence."""
    fleet = facts.fleet
    if split := shares.split(state, facts):
        return dict(zip(state.in_service, split, strict=True))
    wanted = {state.stable.name: _stable_size(state, facts)} if state.stable else {}
    if candidate := state.candidate:
        wanted[candidate.name] = int(_may_run(state, facts, candidate) and sum(wanted.values()) < facts.ceiling)
    spare = 0 if any(lacks_room(fleet, revision) for revision in wanted) else facts.ceiling - sum(wanted.values())
    spare = min(spare, facts.spec.rollout.max_surge)
    for revision in [*state.outgoing, *([state.warm.revision] if state.warm else [])]:
        if revision not in wanted:
            wanted[revision] = min(fleet.size(revision), spare)
            spare -= wanted[revision]
    return wanted


def share_nodes(facts: Facts, one: Running, other: Running) -> bool:
    """Whether a replica of the one would make room for the other."""
    first, second = facts.blueprint(one.name), facts.blueprint(other.name)
    if not (first and second and first.placement == second.placement):
        return False
    ours, theirs = facts.claim_template(one.name), facts.claim_template(other.name)
    if ours and theirs:
        return devices.compete(ours, theirs)
    # A node offers its GPUs either by limit or by claim.
    return bool(devices.template_of(first.pod)) == bool(devices.template_of(second.pod))


def stable_comes_first(state: Rollout, facts: Facts, candidate: Candidate) -> bool:
    """The candidate holds, or would take, a place that the stable revision is waiting for.

    A candidate that is smaller or runs elsewhere goes on, for it may be the cure.
    """
    stable = state.stable
    if not stable or facts.fleet.size(stable.name) > _stable_size(state, facts):
        return False
    rivals = candidate.revision.gpus >= stable.revision.gpus and share_nodes(facts, candidate, stable)
    return rivals and lacks_room(facts.fleet, stable.name)


def _may_run(state: Rollout, facts: Facts, candidate: Candidate) -> bool:
    has_weights = candidate.fetched or not jobs.downloads(facts.spec, candidate.revision)
    # A running candidate is not stopped for a garbled selector, which the same plan puts right.
    hidden = facts.fleet.size(candidate.name) or shuts_out(state, facts, candidate.name)
    return bool(has_weights and hidden) and not (
        stable_comes_first(state, facts, candidate) or _awaits_loan(state, facts, candidate)
    )


def _awaits_loan(state: Rollout, facts: Facts, candidate: Candidate) -> bool:
    """What a quota refuses, a pod or its claim, is tried again only after minutes. A new one is tried at once."""
    stable, fleet = state.stable, facts.fleet
    is_lending = stable and candidate.loan and fleet.footprint(stable.name) > _stable_size(state, facts)
    return bool(is_lending) and all(any(map(devices.awaits_claim, one.pods)) for one in fleet.live(candidate.name))


def _stable_size(state: Rollout, facts: Facts) -> int:
    loan = state.candidate.loan if state.candidate else None
    return max(facts.floor + _needs_stand_in(state, facts), facts.spec.replicas - (loan.replicas if loan else 0))


def _needs_stand_in(state: Rollout, facts: Facts) -> bool:
    """A sick pod that still serves may go only from above the floor. A rollout has first call on the extra place."""
    sick = state.stable.sick if state.stable and not (state.candidate or state.outgoing) else ()
    return bool(sick and sick[0].serves and facts.floor < facts.ceiling)
