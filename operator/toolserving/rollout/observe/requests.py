"""What users ask for by annotation. A value is `TARGET[@TOKEN] [WORDS]`, and is handled once."""

from collections.abc import Callable, Iterator

from toolserving.api import names
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.reasons import Progress
from toolserving.rollout.standing import last_verified
from toolserving.rollout.states import Candidate, Rollout, Stable
from toolserving.rollout.stored import as_candidate
from toolserving.rollout.wording import one_line, title


class Refusal(Exception):
    pass


Readers = dict[names.Verb, Callable[[Rollout, Facts, on.Asked], on.Asked]]


def events(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    return _unanswered(state, facts, READERS)


def promotions(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    """One may come in the same edit as its revision, so it waits while that is on its way to being the candidate."""
    goal = facts.intent.goal
    if isinstance(goal, Progress):
        is_coming = goal.mood == "working"
    else:
        is_coming = not (state.candidate or state.held) and goal.revision.revision not in state.in_service[:1]
    return _unanswered(state, facts, {} if is_coming else PROMOTIONS)


def _unanswered(state: Rollout, facts: Facts, readers: Readers) -> Iterator[on.Event]:
    for verb, read in readers.items():
        value = facts.resource.metadata.annotations.get(names.request_annotation(verb))
        handled = state.requests.get(verb)
        if value is None or (handled and handled.value == value):
            continue
        try:
            yield read(state, facts, on.Asked(verb, value))
        except Refusal as refusal:
            yield on.Unfit(verb, value, str(refusal))


def _retry(state: Rollout, facts: Facts, asked: on.Asked) -> on.Asked:
    target, stable = _target(asked), state.stable
    shown = state.held.revision if state.held else None
    lifted = tuple(
        revision
        for revision in state.quarantine
        if (revision.revision.startswith(target) if target else revision.revision == shown or revision.automatic)
    )
    versions = tuple(
        tried.version
        for tried in (state.upgrade.tried if state.upgrade else [])
        if not target or any(tried.version == revision.version for revision in lifted)
    )
    doubted = stable if stable and stable.name.startswith(target) and _is_in_doubt(stable) else None
    if not (lifted or versions or doubted):
        raise Refusal(f"No revision {target} is held." if target else "Nothing is held, so there is nothing to retry.")
    return on.Retry(asked.verb, asked.value, lifted, versions, doubted)


def _is_in_doubt(stable: Stable) -> bool:
    verification = stable.revision.verification
    return bool(stable.revision.forced or stable.misses or (verification and verification.verdict == "fail"))


def _abort(state: Rollout, facts: Facts, asked: on.Asked) -> on.Asked:
    if_none = "There is no candidate to abort. To undo a promotion, use rollback."
    return on.Abort(asked.verb, asked.value, _named(state.candidate, asked, if_none))


def _rollback(state: Rollout, facts: Facts, asked: on.Asked) -> on.Asked:
    if (target := _target(asked)) in ("", "previous"):
        matches = [revision for revision in [last_verified(state, facts)] if revision]
    else:
        matches = [revision for revision in state.previous if revision.revision.startswith(target)]
    if len(matches) != 1 or not state.stable:
        choices = ", ".join(title(one) for one in state.previous if facts.can_start(one.revision))
        lost = " whose record, ConfigMaps and claim template are still there" if state.previous else ""
        raise Refusal(f"Name one of: {choices}." if choices else f"There is no earlier revision{lost} to go back to.")
    if template := facts.lost_claim_template(matches[0].revision):
        raise Refusal(f"ResourceClaimTemplate {template} is gone, so {title(matches[0])} cannot be started.")
    if not facts.can_start(matches[0].revision):
        raise Refusal(f"The record of {title(matches[0])} or one of its ConfigMaps is gone, so it cannot be started.")
    return on.Rollback(asked.verb, asked.value, state.stable, matches[0])


def _promote(state: Rollout, facts: Facts, asked: on.Asked) -> on.Asked:
    if not _target(asked):
        raise Refusal("Name the revision to promote, so that no other can be approved by mistake.")
    candidate = _to_promote(state, asked)
    if state.held and (hold := state.held.hold):
        raise Refusal(f"The candidate is held ({hold.outcome}). Use retry, or promote --force --reason.")
    return on.Approve(asked.verb, asked.value, candidate)


def _force_promote(state: Rollout, facts: Facts, asked: on.Asked) -> on.Asked:
    why = one_line(asked.value.partition(" ")[2], 300)
    if not _target(asked) or not why:
        raise Refusal("A forced promotion needs a revision and a reason: REVISION@TOKEN the reason in words.")
    candidate = _to_promote(state, asked)
    if state.outgoing or candidate.revision.pinning:
        raise Refusal("Traffic is still shifting, or the image is not pinned yet. Ask again when that is done.")
    return on.Force(asked.verb, asked.value, candidate, why)


def _refresh(state: Rollout, facts: Facts, asked: on.Asked) -> on.Asked:
    # An image with no digest was loaded onto the nodes, and no registry has it.
    if not any(pin.value for pin in state.pins):
        raise Refusal("No tag or branch has been resolved, so there is nothing to refresh.")
    return on.Refresh(asked.verb, asked.value)


def _verify(state: Rollout, facts: Facts, asked: on.Asked) -> on.Asked:
    if not (state.stable and facts.spec.replicas):
        raise Refusal("Nothing is serving, so there is nothing to verify.")
    if not state.stable.name.startswith(_target(asked)):
        raise Refusal(f"The serving revision is {state.stable.name}, not {_target(asked)}.")
    return on.Verify(asked.verb, asked.value, state.stable)


def _to_promote(state: Rollout, asked: on.Asked) -> Candidate:
    candidate = as_candidate(state.held) if state.held else state.candidate
    return _named(candidate, asked, "There is no candidate to promote.")


def _named(candidate: Candidate | None, asked: on.Asked, if_none: str) -> Candidate:
    if candidate is None:
        raise Refusal(if_none)
    if not candidate.name.startswith(_target(asked)):
        raise Refusal(f"The candidate is {candidate.name}, not {_target(asked)}.")
    return candidate


def _target(asked: on.Asked) -> str:
    return asked.value.partition(" ")[0].partition("@")[0]


READERS: Readers = {"retry": _retry, "abort": _abort, "rollback": _rollback, "refresh": _refresh, "verify": _verify}
PROMOTIONS: Readers = {"promote": _promote, "force-promote": _force_promote}
