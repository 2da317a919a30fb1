"""Counts the crashes that are a revision's own fault."""

from toolserving.api.status import Crash
from toolserving.rollout.facts import Facts
from toolserving.rollout.observed import Log
from toolserving.rollout.reasons import Reason
from toolserving.rollout.states import Running
from toolserving.rollout.troubles import Exit, Trouble, exits_of
from toolserving.rollout.wording import one_line
from toolserving.workloads.meta import name_of

KEEPS_CRASHING = 3


def crashes_of(running: Running, facts: Facts) -> tuple[Crash, ...]:
    crashes = list(running.crashes)
    for replica in facts.fleet.replicas:
        for found in exits_of(replica.pods) if replica.revision == running.name else ():
            if found.at < running.revision.since or any(crash.id == found.id for crash in crashes):
                continue
            trouble = diagnose(found, facts)
            if trouble.reason is not Reason.BadLuck:
                node = found.pod["spec"].get("nodeName", "")
                crashes.append(Crash(id=found.id, replica=replica.name, node=node, message=one_line(trouble.message)))
    # Each replica's latest are enough to decide by. A group may show more at once, and those must not be news again.
    shown = {found.id for replica in facts.fleet.replicas for found in exits_of(replica.pods)}
    return tuple(
        crash
        for index, crash in enumerate(crashes)
        if crash.id in shown or sum(later.replica == crash.replica for later in crashes[index:]) <= KEEPS_CRASHING
    )


def diagnose(found: Exit, facts: Facts) -> Trouble:
    """A termination message holds only a log's last lines, and vLLM's root cause is often further up."""
    if found.state.get("reason") == "OOMKilled":
        return found.trouble()
    return found.trouble(facts.answers.log(Log(name_of(found.pod), found.container, found.restarted, found.id)))
