"""What went wrong most often, and what to do about it."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import msgspec

from toolserving.bench.checks.verdict import Assessment
from toolserving.bench.judge.outcome import Example, Outcome
from toolserving.judge import faults
from toolserving.judge.faults import Fault, Rename
from toolserving.judge.text import counted

_KINDS_OF_CHECK = {
    "schema": faults.SCHEMA | {"bad_finish_reason"},
    "integrity": faults.INTEGRITY,
    "trigger": faults.TRIGGER | {"leaked_markup"},
    "correctness": faults.CORRECTNESS | faults.TRIGGER | faults.SCHEMA,
}
_TIMES_TO_BE_A_HABIT = 2
_MOST_RENAMES = 10


class FaultGroup(msgspec.Struct, frozen=True):
    kind: str
    responses: int
    commonest: Fault
    times: int
    case: str
    example: Example | None
    unpreventable: int
    """Responses whose faults of this kind no strict level could have prevented."""
    unenforced: str | None
    """The commonest reason for that."""


class RenameAdvice(msgspec.Struct, frozen=True):
    rename: Rename
    times: int

    def __str__(self) -> str:
        declared, used, times = self.rename.declared, self.rename.used, counted(self.times, "time")
        if self.rename.tool is None:
            return f'The model called "{used}" for "{declared}" {times}. Consider renaming the tool to "{used}".'
        return (
            f'The model gave {self.rename.tool} "{used}" for "{declared}" {times}. '
            f'Consider renaming the argument to "{used}".'
        )


def fault_groups(cases: Sequence[Outcome]) -> list[FaultGroup]:
    by_kind = defaultdict(list)
    for case in cases:
        for kind in dict.fromkeys(fault.kind for fault in case.faults):
            by_kind[kind].append(case)
    return sorted(
        (_group(kind, faulty) for kind, faulty in by_kind.items()),
        key=lambda group: (group.commonest.minor, -group.responses),
    )


def _group(kind: str, cases: Sequence[Outcome]) -> FaultGroup:
    each = [[fault for fault in case.faults if fault.kind == kind] for case in cases]
    commonest, times = Counter(fault for found in each for fault in found).most_common(1)[0]
    shown = next(case for case in cases if commonest in case.faults)
    reasons = Counter(found[0].unenforced for found in each if all(fault.unenforced for fault in found))
    reason = reasons.most_common(1)[0][0] if reasons else None
    return FaultGroup(kind, len(cases), commonest, times, shown.name, shown.example, reasons.total(), reason)


def rename_advice(cases: Sequence[Outcome]) -> list[RenameAdvice]:
    own = (case for case in cases if not case.builtin)
    seen = Counter(rename for case in own for rename in dict.fromkeys(f.rename for f in case.faults) if rename)
    return [RenameAdvice(*entry) for entry in seen.most_common(_MOST_RENAMES) if entry[1] >= _TIMES_TO_BE_A_HABIT]


def headline(assessment: Assessment, cases: Sequence[Outcome]) -> str:
    """The reason for the verdict and, after a failure, the commonest fault behind it."""
    failed = (name for name, check in assessment.checks.items() if check.status == "fail" and name in _KINDS_OF_CHECK)
    # The first release's results do not say which check decided.
    name = (assessment.decided_by or next(failed, None)) if assessment.verdict == "fail" else None
    if name == "traits":
        trait = assessment.checks[name].trait
        found = [
            fault for case in cases if trait in case.traits and case.confirmed is not False for fault in case.faults
        ]
    else:
        kinds = _KINDS_OF_CHECK.get(name or "", ())
        found = [fault for case in _at_issue(cases) for fault in case.faults if fault.kind in kinds]
    if not found:
        return assessment.reason
    fault, times = Counter(found).most_common(1)[0]
    excuse = ", and no strict level could have prevented it" if fault.unenforced else ""
    if 2 * times > len(found):
        return f"{assessment.reason} Most faults: {fault.detail.rstrip('.')} ({counted(times, 'time')}){excuse}."
    kind, times = Counter(fault.kind for fault in found).most_common(1)[0]
    fault = Counter(fault for fault in found if fault.kind == kind).most_common(1)[0][0]
    lead = "Most faults are" if 2 * times > len(found) else "The commonest fault is"
    return f"{assessment.reason} {lead} {kind} ({times} of {len(found)}), such as: {fault.detail.rstrip('.')}."


def _at_issue(cases: Sequence[Outcome]) -> list[Outcome]:
    """An optional case is at issue only if a baseline got it right."""
    return [case for case in cases if not case.optional or case.confirmed]
