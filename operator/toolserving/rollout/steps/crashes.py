"""Counts the crashes that are a revision's own fault."""

from toolserving.api.status import Crash, Revision
from toolserving.rollout.observed import Log
from toolserving.rollout.troubles import Exit, Trouble, exits_of
from toolserving.rollout.turn import Turn, one_line
from toolserving.workloads.meta import name_of

KEEPS_CRASHING = 3


def record(turn: Turn, revision: Revision) -> list[Crash]:
    crashes = list(revision.crashes or [])
    for replica in turn.fleet.replicas:
        for found in exits_of(replica.pods) if replica.revision == revision.revision else ():
            if found.at < revision.since or any(crash.id == found.id for crash in crashes):
                continue
            trouble = diagnose(turn, found)
            if trouble.reason != "BadLuck":
                node = found.pod["spec"].get("nodeName", "")
                crashes.append(Crash(id=found.id, replica=replica.name, node=node, message=one_line(trouble.message)))
    # Each replica's latest are enough to decide by.
    revision.crashes = [
        crash
        for index, crash in enumerate(crashes)
        if sum(later.replica == crash.replica for later in crashes[index:]) <= KEEPS_CRASHING
    ] or None
    return revision.crashes or []


def diagnose(turn: Turn, found: Exit) -> Trouble:
    """A termination message holds only a log's last lines, and vLLM's root cause is often further up."""
    if found.state.get("reason") == "OOMKilled":
        return found.trouble()
    log = turn.require(Log(name_of(found.pod), found.container, found.restarted, found.id))
    return found.trouble(log if isinstance(log, str) else None)
