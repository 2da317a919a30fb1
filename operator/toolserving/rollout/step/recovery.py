"""The moves of a resource that has neither its status nor its ledger."""

from dataclasses import replace

from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.standing import is_on_record
from toolserving.rollout.states import Empty, Idle, Recovering, Rollout, Settled, Shifting
from toolserving.rollout.step import ledger, serving
from toolserving.rollout.wording import title


def wait(state: Rollout, event: on.TracesFound, facts: Facts) -> Rollout:
    return replace(state, serving=Recovering(facts.now))


def start_afresh(state: Rollout, event: on.NothingFound, facts: Facts) -> Rollout:
    message = "No ledger was found and nothing serves, so the spec is rolled out as new."
    return ledger.tell(replace(state, serving=Empty()), facts, "Recovered", None, message)


def keep_serving(state: Rollout, event: on.FoundServing, facts: Facts) -> Rollout:
    state = serving.make_stable(replace(state, trial=Idle()), facts, event.revision)
    assert state.stable
    # Nothing says that it is new, so it is not on probation.
    stable = replace(state.stable, restored=True)
    state = replace(state, serving=Shifting(stable, event.others) if event.others else Settled(stable))
    doubt = "" if is_on_record(event.revision) else " There is no record that it passed, so it is verified in place."
    message = f"The Service selects {title(event.revision)}, which keeps serving.{doubt}"
    return ledger.tell(state, facts, "Recovered", event.revision, message)
