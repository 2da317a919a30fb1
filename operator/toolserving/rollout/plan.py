"""`plan(observed) → Plan`: every decision of the operator, in three parts.

    observe   the cluster → facts, and the events that follow from them
    step      a state and an event → the next state, by the table in `step/table.py`
    project   the state → the status and the children that it calls for

The state is written before the children, so whichever write is the last before a crash, the next plan carries on.
"""

from toolserving.api.resource import InvalidSpec, parse
from toolserving.rollout.actions import Plan
from toolserving.rollout.facts import Answers, Facts, Unanswered
from toolserving.rollout.observe import events, observe, with_intent
from toolserving.rollout.observed import Observed
from toolserving.rollout.project import project, unreadable
from toolserving.rollout.project.live import scrapes
from toolserving.rollout.states import Rollout
from toolserving.rollout.step import step
from toolserving.rollout.step.ledger import tidy
from toolserving.rollout.stored import read

MAX_STEPS = 500


def plan(observed: Observed) -> Plan:
    cached, answers = read(observed.resource.get("status", {})), Answers(observed.answers)
    try:
        resource = parse(observed.resource | {"status": cached})
    except InvalidSpec as error:
        return Plan(status=unreadable(cached, observed, error).as_json())
    try:
        state, facts = _settle(*observe(observed, resource, answers))
        (status, writes), wanted = project(state, facts), scrapes(state, facts)
    except Unanswered:
        return Plan(questions=list(answers.asked))
    return Plan(status.as_json(), writes, list(answers.asked), list(state.news), facts.clock.wake_at, wanted)


def _settle(state: Rollout, facts: Facts) -> tuple[Rollout, Facts]:
    """Takes the first event that the table has a row for, and looks again, until there is none."""
    for _ in range(MAX_STEPS):
        facts = with_intent(state, facts)
        moved = next(filter(None, (step(state, event, facts) for event in events(state, facts))), None)
        if moved is None:
            return tidy(state), facts
        state = moved
    raise RuntimeError(f"The rollout does not settle in {type(state.trial).__name__}, {type(state.serving).__name__}")
