"""The report for a terminal or a log."""

from collections.abc import Sequence

from toolserving.bench.report import wording
from toolserving.bench.report.model import Report
from toolserving.judge.text import counted, one_line, printable

_MOST_GROUPS = 5


def render(report: Report) -> str:
    assessment = report.run.assessment
    checks: list[tuple[str, str, str]] = []
    for name, check in assessment.checks.items():
        checks.append((name, check.status, check.message))
        if context := wording.context(check):
            checks.append(("", "", context))
    faults = []
    for group in report.faults[:_MOST_GROUPS]:
        faults.append((group.kind, counted(group.responses, "case"), wording.commonest(group)))
        if group.example:
            faults.append(("", "", f"{group.case}: {one_line(group.example.reply, 120) or '(nothing)'}"))
    sections = {
        "Checks": table(checks),
        **{title: lines.split("\n") for title, lines in wording.evidence(report)},
        "Commonest faults": table(faults),
        "Advice": wording.advice(report),
        "Warnings": assessment.warnings,
        "Figures": table(wording.facts(report)) if report.figures.cases else [],
    }
    lines = [f"{assessment.verdict.upper()}: {report.message}"]
    for title, body in sections.items():
        lines += ["", title, *(f"  {line}" for line in body)] if body else []
    return printable("\n".join(lines)) + "\n"


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]
