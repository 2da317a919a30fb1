"""The moves that take a candidate from its first pod, through its gate, to its end."""

from dataclasses import replace

from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.reasons import Reason
from toolserving.rollout.standing import MAX_ATTEMPTS, attempts, held, without
from toolserving.rollout.states import (
    AwaitingApproval,
    Candidate,
    Fetching,
    Gating,
    Held,
    Idle,
    Loan,
    Misses,
    Rollout,
    Starting,
)
from toolserving.rollout.step import ledger
from toolserving.rollout.step.ledger import Ending
from toolserving.rollout.stored import flat
from toolserving.rollout.wording import kubectl, sentence, title


def begin(state: Rollout, event: on.NewRevision, facts: Facts) -> Rollout:
    revision, excused = ledger.entering(state, facts, event.revision)
    state = replace(
        state,
        trial=Starting(Candidate(revision, excused=excused)),
        quarantine=without(state.quarantine, revision.revision),
    )
    return ledger.tell(state, facts, "Started", revision, f"Starting {title(revision)} as a candidate.")


def show_hold(state: Rollout, event: on.HeldBefore, facts: Facts) -> Rollout:
    return replace(state, trial=Held(event.revision))


def drop(state: Rollout, event: on.Superseded, facts: Facts) -> Rollout:
    if candidate := state.candidate:
        message = f"Stopped {title(candidate.revision)}: {event.why}."
        state = ledger.tell(state, facts, "Superseded", candidate.revision, message)
    return replace(state, trial=Idle())


def veto(state: Rollout, event: on.Vetoed, facts: Facts) -> Rollout:
    """Or the very next step would undo the rollback that the user has just asked for."""
    state, revision = replace(state, veto=None), event.revision
    if not revision or revision.revision in state.in_service[:1] or held(state, facts, revision.revision):
        return state
    message = f"Held {title(revision)} back, as a user rolled back."
    return ledger.hold(state, facts, revision, Ending("Aborted", Reason.Aborted, message))


def fetch(state: Rollout, event: on.NeedsFetch, facts: Facts) -> Rollout:
    return replace(state, trial=Fetching(event.candidate))


def start(state: Rollout, event: on.FetchOver, facts: Facts) -> Rollout:
    return replace(state, trial=Starting(replace(event.candidate, fetched=event.succeeded)))


def start_again(state: Rollout, event: on.WentDown, facts: Facts) -> Rollout:
    return replace(state, trial=Starting(event.candidate))


def borrow(state: Rollout, event: on.NeedsLoan, facts: Facts) -> Rollout:
    return state.having(replace(event.candidate, room=Loan(event.replicas, facts.now)))


def admit(state: Rollout, event: on.CameUp, facts: Facts) -> Rollout:
    candidate, revision = event.candidate, event.candidate.revision
    if revision.start_seconds is None:
        revision = revision.but(start_seconds=event.seconds)
    return replace(state, trial=Gating(replace(candidate, revision=revision, room=candidate.loan, loading=None)))


def await_approval(state: Rollout, event: on.NeedsApproval, facts: Facts) -> Rollout:
    return replace(state, trial=AwaitingApproval(event.candidate))


def gate_again(state: Rollout, event: on.NeedsGate, facts: Facts) -> Rollout:
    return replace(state, trial=Gating(event.candidate))


def take_verdict(state: Rollout, event: on.GateEnded, facts: Facts) -> Rollout:
    record = event.record
    misses = Misses(attempts(event.candidate, facts) + 1, record) if record.verdict == "inconclusive" else None
    revision = event.candidate.revision.but(gate=record)
    candidate = replace(event.candidate, revision=revision, misses=misses)
    state = replace(state.having(candidate), run=None)
    if record.verdict == "pass":
        state, warning = ledger.remember_pass(state, facts, revision, record)
        message = f"The gate passed {title(revision)}. {record.message} {warning}"
        return ledger.tell(state, facts, "Passed", revision, message, record)
    if misses and ((misses.count < MAX_ATTEMPTS and not event.was_blocked) or revision.forced):
        return ledger.tell(state, facts, "Inconclusive", revision, f"The gate will run again. {record.message}", record)
    if misses:
        why = f"{misses.count} runs in a row were inconclusive. " * (misses.count > 1) + record.message
        return fail(state, facts, candidate, Ending("Inconclusive", Reason.GateInconclusive, why, record))
    if revision.forced:
        return state
    return fail(state, facts, candidate, Ending("Rejected", Reason.GateFailed, record.message, record))


def reject(state: Rollout, event: on.KeepsCrashing, facts: Facts) -> Rollout:
    return fail(state, facts, event.candidate, Ending("Rejected", Reason.Crashing, event.why, has_log=event.has_log))


def give_up(state: Rollout, event: on.TimedOut, facts: Facts) -> Rollout:
    return fail(state, facts, event.candidate, Ending("Inconclusive", event.reason, event.why, has_log=event.has_log))


def end(state: Rollout, facts: Facts, candidate: Candidate, ending: Ending) -> Rollout:
    """An automatic upgrade is not what the spec asks for, so its hold stalls nothing."""
    ended = flat(Candidate(candidate.revision.but(forced=None), misses=candidate.misses, fetched=candidate.fetched))
    state = ledger.hold(state, facts, ended, ending)
    return replace(state, trial=Idle() if ended.automatic else Held(state.quarantine[0]))


def fail(state: Rollout, facts: Facts, candidate: Candidate, ending: Ending) -> Rollout:
    """Adds to the cause what serves meanwhile, and what to do next."""
    resource, why, meanwhile = facts.resource, sentence(ending.message), "nothing is serving"
    if state.stable:
        meanwhile = f"{title(state.stable.revision)} {'is being restored' if candidate.loan else 'keeps serving'}"
    if ending.outcome == "Rejected":
        has_report = ending.has_log or (ending.record and ending.record.report)
        # An automatic upgrade goes on to the next release at once, whose report would then be the latest.
        which = f" --revision {candidate.revision.revision}" if candidate.revision.automatic else ""
        advice = f" See: {kubectl(resource, f'toolserving report {resource.name}{which}')}" if has_report else ""
        message = f"Rejected {title(candidate.revision)}; {meanwhile}. {why}{advice}"
    else:
        retry = kubectl(resource, f"toolserving retry {resource.name}")
        message = f"Gave up on {title(candidate.revision)}; {meanwhile}. {why} To try again: {retry}"
    return end(state, facts, candidate, replace(ending, message=message))
