"""What a gate hands to the operator: a short verdict, and a compact report that is also the next baseline."""

import gzip
import hashlib
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from toolserving.bench.cases.files import Document
from toolserving.bench.errors import InputError
from toolserving.bench.judge.outcome import Outcome
from toolserving.bench.report.model import FORMAT, Report, Run
from toolserving.judge.faults import Fault
from toolserving.judge.reply import Usage
from toolserving.judge.text import cut, one_line
from toolserving.verdict import VerdictMessage

REPORT_SIZE = 512 * 1024
REPORT_SIZE_WITH_ADAPTERS = 960 * 1024
"""A ConfigMap holds 1 MiB."""
VERDICT_SIZE = 4096
"""Kubernetes keeps no more of a termination message."""


class _Head(msgspec.Struct):
    run: Run


def pack(report: Report) -> bytes:
    packed = (gzip.compress(msgspec.json.encode(smaller), 6, mtime=0) for smaller in _all_ever_smaller(report))
    limit = REPORT_SIZE_WITH_ADAPTERS if report.adapters else REPORT_SIZE
    return next(data for data in packed if len(data) <= limit)


def _all_ever_smaller(report: Report) -> Iterator[Report]:
    """The adapters' reports shrink in step with the model's, so that none crowds out another."""
    steps = {name: _ever_smaller(its) for name, its in report.adapters.items()}
    for smaller in _ever_smaller(report):
        report = replace(smaller, adapters={name: next(steps[name], its) for name, its in report.adapters.items()})
        yield report


def _ever_smaller(report: Report) -> Iterator[Report]:
    yield report
    for examples in (300, 30):
        whole = set([place for place, outcome in enumerate(report.outcomes) if outcome.faults][:examples])
        outcomes = [one if place in whole else _bare(one) for place, one in enumerate(report.outcomes)]
        yield replace(report, outcomes=outcomes)
    while outcomes:
        outcomes = outcomes[: len(outcomes) * 3 // 4]
        note = (
            f"Only {len(outcomes)} of {len(report.outcomes)} outcomes fit in this report, for the next gate to compare."
        )
        assessment = replace(report.run.assessment, warnings=[note, *report.run.assessment.warnings])
        yield replace(report, outcomes=outcomes, run=replace(report.run, assessment=assessment))


def _bare(outcome: Outcome) -> Outcome:
    """All that a comparison needs."""
    kinds = tuple(dict.fromkeys(Fault(fault.kind, "", minor=fault.minor) for fault in outcome.faults))
    usage = Usage(outcome.usage.prompt, outcome.usage.completion)
    name = outcome.name if kinds else ""
    bare = replace(outcome, name=name, faults=kinds, usage=usage, traits=(), question="")
    return replace(bare, duration_ms=None, ttft_ms=None, example=None)


def parse_stored(document: Document) -> Report:
    if (found := document.value["format"]) != FORMAT:
        raise InputError(
            f"{document.file}: a report of format {one_line(str(found), 20)}; upgrade toolserving to read it"
        )
    try:
        return msgspec.convert(document.value, Report)
    except msgspec.ValidationError as error:
        raise InputError(f"{document.file}: not a gate's report: {one_line(str(error))}") from None


def verdict_message(report: Report, packed: bytes) -> bytes:
    # Packing may have added a warning.
    report = replace(report, run=msgspec.json.decode(gzip.decompress(packed), type=_Head).run)
    messages = (msgspec.json.encode(_verdict(report, packed, length)) for length in (600, 300, 150, 75, 30, 10))
    return next(message for message in messages if len(message) <= VERDICT_SIZE)


def _verdict(report: Report, packed: bytes, length: int) -> VerdictMessage:
    assessment, figures = report.run.assessment, report.figures
    # The check that decided comes first.
    failures = sorted(assessment.lines("fail"), key=lambda line: not line.startswith(f"{assessment.decided_by}:"))
    return VerdictMessage(
        format=1,
        verdict=assessment.verdict,
        message=one_line(report.message, length),
        schema_accuracy=figures.valid_calls / figures.calls if figures.calls else None,
        calls=figures.calls,
        valid_calls=figures.valid_calls,
        failures=[cut(line, length) for line in failures] if assessment.verdict == "fail" else [],
        warnings=[cut(line, length) for line in (assessment.warnings + assessment.lines("warn"))[:10]],
        waivers=[cut(line, length) for line in assessment.waivers],
        scores={name: check.score for name, check in assessment.checks.items() if check.score is not None},
        suite_digest=report.run.suite_digest,
        report_sha256=hashlib.sha256(packed).hexdigest(),
    )
