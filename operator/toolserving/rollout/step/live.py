"""The moves that follow from real traffic, other than a rollback."""

from dataclasses import replace

from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.states import Rollout
from toolserving.rollout.step import ledger
from toolserving.rollout.wording import title


def name_sick_pod(state: Rollout, event: on.PodFellSick, facts: Facts) -> Rollout:
    stable, test = event.stable, event.test
    revision = stable.revision.but(replaced_at=list(event.replaced_at))
    state = state.having(replace(stable, revision=revision, sick=(test, *stable.sick)))
    message = f"Pod {test.pod} is sick, so it is replaced, and {title(revision)} stays. {test.message}"
    return ledger.tell(state, facts, "SickPod", revision, message)


def take_finding(state: Rollout, event: on.Found, facts: Facts) -> Rollout:
    revision = event.stable.revision.but(finding=event.finding)
    state = state.having(replace(event.stable, revision=revision))
    if not event.finding:
        return ledger.tell(state, facts, "LiveRecovery", revision, f"The serving {title(revision)} does well again.")
    message = f"The serving {title(revision)} is no longer verified. {event.finding.message}"
    return ledger.tell(state, facts, "LiveFailure", revision, message)
