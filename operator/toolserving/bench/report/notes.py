"""What the gate's caller knows of why it may fail, such as a known defect of the server."""

from collections.abc import Iterable

from msgspec.structs import replace

from toolserving.bench.report.model import Report


def with_notes(report: Report, notes: Iterable[str]) -> Report:
    """A note is `NAME,...=TEXT`. It applies if a check of such a name failed, or a case with such a trait."""
    assessment = report.run.assessment
    if assessment.verdict != "fail":
        return report
    wrong = {name for name, check in assessment.checks.items() if check.status == "fail"}
    wrong |= {trait for case in report.outcomes if not (case.probe or case.is_right) for trait in case.traits}
    parts = (note.partition("=") for note in notes)
    applying = [text for names, _, text in parts if wrong.intersection(names.split(","))]
    noted = replace(assessment, warnings=[*applying, *assessment.warnings])
    return replace(report, run=replace(report.run, assessment=noted))
