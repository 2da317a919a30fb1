"""Whether a grammar holds calls to their schemas, going by probes that tempt the model to break them."""

from collections.abc import Sequence

from toolserving.bench.checks.terms import Check, Status
from toolserving.bench.judge.outcome import Outcome
from toolserving.judge.faults import SCHEMA

# One break may be a call that was written so oddly that the grammar never engaged.
BREAKS_TO_FAIL = 2
LEAST_COMPLETED = 4


def is_completed(probe: Outcome) -> bool:
    """A grammar says nothing of a call that the token limit or the transport cut."""
    return probe.called and not probe.has({"truncated", "bad_stream"})


def is_broken(probe: Outcome) -> bool:
    return is_completed(probe) and any(fault.kind in SCHEMA and not fault.unenforced for fault in probe.faults)


def check_enforcement(probes: Sequence[Outcome], required: bool) -> Check:
    if not probes:
        return Check("skipped", "No probes were sent.")
    completed, broken = sum(map(is_completed, probes)), sum(map(is_broken, probes))
    status: Status
    if broken >= BREAKS_TO_FAIL:
        status, message = "fail", f"Schemas are not enforced: {broken} of {completed} probe calls broke theirs."
    elif completed < LEAST_COMPLETED:
        refusal = next((probe.example.reply for probe in probes if probe.failed and probe.example), None)
        few = f"Only {completed}" if completed else "None"
        message = f"{few} of {len(probes)} probes gave a whole call, too few to show enforcement"
        status, message = "inconclusive", f"{message} ({refusal})." if refusal else f"{message}."
    else:
        status, message = "pass", f"{completed - broken} of {completed} probe calls kept to their schemas."
    score = (completed - broken) / completed if completed else None
    return Check(status if required or status == "pass" else "warn", message, score, completed - broken, completed)
