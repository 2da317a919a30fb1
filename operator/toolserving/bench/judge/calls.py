"""Adds to a call's fault what the model seems to have meant, and whether a grammar could have prevented it."""

from typing import Any

import msgspec

from toolserving.bench.cases.case import Case
from toolserving.bench.cases.schemas import violations
from toolserving.bench.judge import renames
from toolserving.judge import calls
from toolserving.judge.calls import Examined
from toolserving.judge.faults import Fault
from toolserving.judge.grammar.gaps import unenforced
from toolserving.judge.reply import Call
from toolserving.judge.text import one_line


def examine(call: Call, case: Case) -> tuple[Any, Fault | None]:
    """The decoded arguments, or None, and the call's fault."""
    examined = explained(calls.examine(call, case.tools, violations), case.tools, case)
    return examined.arguments, examined.fault


def explained(call: Examined, tools: dict[str, Any], case: Case) -> Examined:
    if call.violations:
        return call._replace(fault=_violation(call, tools[call.name]))
    if call.fault and call.fault.kind == "unknown_tool":
        return call._replace(fault=msgspec.structs.replace(call.fault, rename=renames.for_tool(call.name, case)))
    return call


def _violation(call: Examined, schema: dict[str, Any]) -> Fault:
    # The call is excused only if the grammar could have prevented none of its violations.
    preventable = [one for one in call.violations if not unenforced(schema, one.schema_path)]
    shown = calls.most_telling(preventable or call.violations)
    name = one_line(call.name, 64)
    return Fault(
        "schema_violation",
        calls.describe(name, shown),
        None if preventable else unenforced(schema, shown.schema_path),
        None if shown.key is None else renames.for_argument(name, schema, shown.schema_path, shown.value),
    )
