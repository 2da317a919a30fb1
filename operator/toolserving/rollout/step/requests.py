"""The moves that users ask for. Each leaves its reply in the status."""

from dataclasses import replace

from toolserving.api.status import Request, Revision
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.reasons import Reason
from toolserving.rollout.standing import engine_key, without
from toolserving.rollout.states import Rollout, Stable, Starting
from toolserving.rollout.step import ledger, serving, trial
from toolserving.rollout.wording import one_line, title


def refuse(state: Rollout, event: on.Unfit, facts: Facts) -> Rollout:
    return _reply(state, event, event.why)


def retry(state: Rollout, event: on.Retry, facts: Facts) -> Rollout:
    versions = {revision.version for revision in event.revisions}
    again = [*map(title, event.revisions), *(f"vLLM {one}" for one in event.versions if one not in versions)]
    quarantine = tuple(revision for revision in state.quarantine if revision not in event.revisions)
    state = replace(ledger.try_again(state, event.versions), quarantine=quarantine)
    if stable := event.stable:
        state = _recheck(state, stable)
        again.append(f"the verification of {title(stable.revision)}")
    return _granted(state, event, facts, None, f"Retrying {', '.join(again)}.")


def verify(state: Rollout, event: on.Verify, facts: Facts) -> Rollout:
    stable = event.stable
    is_under_test = state.run and state.run.revision == stable.name
    state = _recheck(replace(state, run=None) if is_under_test else state, replace(stable, pod_tests=None))
    return _granted(state, event, facts, stable.revision, f"Verifying the serving {title(stable.revision)}.")


def abort(state: Rollout, event: on.Abort, facts: Facts) -> Rollout:
    message = f"Aborted {title(event.candidate.revision)} at a user's request."
    state = trial.end(state, facts, event.candidate, ledger.Ending("Aborted", Reason.Aborted, message))
    return _reply(state, event, message)


def roll_back(state: Rollout, event: on.Rollback, facts: Facts) -> Rollout:
    wanted = on.Regressed(event.stable, event.to, Reason.RolledBackByUser, "A user asked for it.")
    state = replace(serving.roll_back(state, wanted, facts), veto=engine_key(facts))
    return _reply(state, event, f"Rolling back to {title(event.to)}.")


def approve(state: Rollout, event: on.Approve, facts: Facts) -> Rollout:
    """It also ends the shadow or the canary that is under way."""
    revision, asked = event.candidate.revision, facts.spec.rollout
    ended = {"outcome": "skipped", "message": "A user promoted it before the end."}
    if revision.canary:
        revision, then = revision.but(canary=revision.canary.but(**ended)), "Its canary ends, and it is promoted."
    elif revision.shadow and not revision.shadow.outcome:
        revision = revision.but(shadow=revision.shadow.but(**ended))
        then = f"Its shadow ends, and {'its canary begins' if asked.canary else 'it is promoted'}."
    else:
        ahead = {"gate": True, "shadow": asked.shadow and not revision.shadow, "canary": asked.canary}
        then = f"It is promoted once it has passed its {' and its '.join(filter(ahead.get, ahead))}."
    message = f"Approved {title(revision)}. {then}"
    state = state.having(replace(event.candidate, revision=revision, approved=True))
    return _granted(state, event, facts, revision, message)


def force(state: Rollout, event: on.Force, facts: Facts) -> Rollout:
    revision = event.candidate.revision.but(forced=event.why)
    message = f"Promoting {title(revision)} past the gate, once it is ready."
    return _granted(state.having(replace(event.candidate, revision=revision)), event, facts, revision, message)


def force_held(state: Rollout, event: on.Force, facts: Facts) -> Rollout:
    revision, excused = ledger.entering(state, facts, event.candidate.revision)
    candidate = replace(event.candidate, revision=revision, excused=excused)
    state = replace(state, trial=Starting(candidate), quarantine=without(state.quarantine, candidate.name))
    return force(state, replace(event, candidate=candidate), facts)


def refresh(state: Rollout, event: on.Refresh, facts: Facts) -> Rollout:
    pins = tuple(pin.but(stale=True) if pin.value else pin for pin in state.pins)
    message = "Resolving the image's tag and the model's branch again. Any change will be gated."
    return _granted(replace(state, pins=pins), event, facts, None, message)


def _recheck(state: Rollout, stable: Stable) -> Rollout:
    return state.having(replace(stable, revision=stable.revision.but(recheck=True), misses=None))


def _granted(state: Rollout, event: on.Asked, facts: Facts, revision: Revision | None, message: str) -> Rollout:
    return _reply(ledger.tell(state, facts, "Requested", revision, message), event, message)


def _reply(state: Rollout, event: on.Asked, message: str) -> Rollout:
    reply = Request(value=event.value, accepted=not isinstance(event, on.Unfit), message=one_line(message))
    return replace(state, requests={**state.requests, event.verb: reply})
