"""Counts the crashes that are a revision's own fault, and reads what its engine last said."""

from toolserving.api.status import Crash
from toolserving.engine import failures
from toolserving.rollout.facts import Facts
from toolserving.rollout.observed import Log
from toolserving.rollout.reasons import Reason
from toolserving.rollout.states import Running
from toolserving.rollout.troubles import Exit, Trouble, exits_in, exits_of
from toolserving.rollout.wording import one_line
from toolserving.workloads.meta import name_of
from toolserving.workloads.pod import ENGINE

KEEPS_CRASHING = 3


def crashes_of(running: Running, facts: Facts) -> tuple[Crash, ...]:
    crashes = list(running.crashes)
    for replica in (one for one in facts.fleet.replicas if one.revision == running.name):
        for found in exits_of(replica.pods):
            if found.id in running.excused or any(crash.id == found.id for crash in crashes):
                continue
            trouble = diagnose(found, facts)
            if trouble.reason is not Reason.BadLuck:
                node = found.pod["spec"].get("nodeName", "")
                crashes.append(Crash(id=found.id, replica=replica.name, node=node, message=one_line(trouble.message)))
    # Each replica's latest are enough to decide by. A group may show more at once, and those must not be news again.
    shown = {found.id for found in exits_in(facts.fleet, running.name)}
    return tuple(
        crash
        for index, crash in enumerate(crashes)
        if crash.id in shown or sum(later.replica == crash.replica for later in crashes[index:]) <= KEEPS_CRASHING
    )


def diagnose(found: Exit, facts: Facts) -> Trouble:
    """A termination message holds only a log's last lines, and vLLM's root cause is often further up."""
    return found.trouble(None if found.state.get("reason") == "OOMKilled" else _log_of(found, facts))


def last_words(revision: str, facts: Facts) -> str:
    """The end of the log of a container that crashed, or else of an engine that is still loading."""
    if exits := exits_in(facts.fleet, revision):
        return failures.last_lines(_log_of(exits[-1], facts) or exits[-1].state.get("message", ""))
    loading = next((replica for replica in facts.fleet.live(revision) if replica.is_loading), None)
    return failures.last_lines((loading and facts.answers.log(Log(loading.name, ENGINE, False, loading.process))) or "")


def _log_of(found: Exit, facts: Facts) -> str | None:
    return facts.answers.log(Log(name_of(found.pod), found.container, found.restarted, found.id))
