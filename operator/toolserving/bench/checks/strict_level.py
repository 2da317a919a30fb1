"""The strict level that a server's answers to probes show."""

from collections.abc import Mapping, Sequence
from typing import Literal

import msgspec

from toolserving.bench.checks.enforcement import LEAST_COMPLETED, check_enforcement, is_completed
from toolserving.bench.judge.outcome import Outcome

Level = Literal["auto", "function", "parameter"]
LEVELS: tuple[Level, ...] = ("auto", "function", "parameter")


class Tally(msgspec.Struct, frozen=True):
    sent: int
    completed: int
    broken: int
    example: str | None


class Finding(msgspec.Struct, frozen=True):
    level: Level | None
    """None when too few probes gave a whole call."""
    message: str
    arguments: Tally
    names: Tally
    apis: dict[str, "Finding"] = {}
    """What was found on each API, and with the Responses API's namespaced tools."""
    skipped: list[str] = []
    """The APIs that the server lacks."""


def find_level(arguments: Sequence[Outcome], names: Sequence[Outcome]) -> Finding:
    """`arguments` were tempted to break a schema, and `names` to call a tool that does not exist."""
    by_arguments = _tally(arguments, {"schema_violation", "invalid_json", "unknown_tool"})
    by_names = _tally(names, {"unknown_tool"})
    enforcement = check_enforcement(arguments, required=True)
    level: Level | None
    if any(is_completed(probe) and probe.has({"unknown_tool"}) for probe in (*arguments, *names)):
        level, message = "auto", "Calls are not constrained: the model called a tool that does not exist."
    elif enforcement.status == "pass":
        level, message = "parameter", "Calls kept to their schemas, though the model was told to break them."
    elif enforcement.status == "inconclusive":
        level, message = None, enforcement.message
    elif by_names.completed >= LEAST_COMPLETED:
        level, message = "function", "Calls kept to the tools' names, but their arguments are not constrained."
    else:
        level, message = "auto", "Arguments are not constrained, and too few calls came to show that names are."
    return Finding(level, message, by_arguments, by_names)


def weakest(findings: Mapping[str, Finding], required: Sequence[str], skipped: list[str]) -> Finding:
    """A server's level is the least that any agent can count on. It is unknown if that of a `required` API is."""
    ranks = {name: LEVELS.index(finding.level) for name, finding in findings.items() if finding.level}
    unknown = [name for name in required if name not in ranks]
    is_open = unknown and min(ranks.values(), default=len(LEVELS)) >= LEVELS.index("parameter")
    name = unknown[0] if is_open else min(ranks, key=ranks.__getitem__)
    found = findings[name]
    is_general = all(finding.level == found.level for finding in findings.values())
    message = found.message if is_general else f"On {name}: {found.message}"
    return msgspec.structs.replace(found, message=message, apis=dict(findings), skipped=skipped)


def _tally(probes: Sequence[Outcome], kinds: set[str]) -> Tally:
    completed = [probe for probe in probes if is_completed(probe)]
    broken = [probe for probe in completed if probe.has(kinds)]
    example = next((fault.detail for probe in broken for fault in probe.faults if fault.kind in kinds), None)
    return Tally(len(probes), len(completed), len(broken), example)
