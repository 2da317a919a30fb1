"""The report for a pull request or a CI job's summary."""

import re
from collections.abc import Sequence

from toolserving.bench.report import wording
from toolserving.bench.report.model import Report
from toolserving.judge.text import printable

_MOST_CASES = 50
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])")
# A zero-width space here keeps a model's words from notifying a user or becoming a link.
_AUTOLINK = re.compile(r"(?<=@)(?=\w)|(?<=:)(?=//)|(?<=\bwww)(?=\.)")


def render(report: Report) -> str:
    assessment = report.run.assessment
    checks = [(name, check.status, check.message, wording.context(check)) for name, check in assessment.checks.items()]
    faults = [(group.kind, str(group.responses), wording.commonest(group)) for group in report.faults]
    sections = {
        "Checks": table([("check", "status", "finding", ""), *checks]) if checks else [],
        **{title: _fenced(lines) for title, lines in wording.evidence(report)},
        "Commonest faults": table([("kind", "cases", "commonest"), *faults]) if faults else [],
        "Advice": [f"- {escape(line)}" for line in wording.advice(report)],
        "Warnings": [f"- {escape(line)}" for line in assessment.warnings],
        "Figures": table([("", ""), *wording.facts(report)]) if report.figures.cases else [],
        "Failing cases": _cases(report),
    }
    lines = [f"# {escape(wording.title(report))}", "", escape(report.message)]
    for title, body in sections.items():
        lines += ["", f"## {title}", "", *body] if body else []
    return "\n".join(lines).rstrip() + "\n"


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    head, *body = ("| " + " | ".join(map(escape, row)) + " |" for row in rows)
    return [head, "|" + " --- |" * len(rows[0]), *body]


def escape(text: str) -> str:
    return _AUTOLINK.sub("&#8203;", _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split()))))


def _fenced(text: str) -> list[str]:
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return [f"{fence}text", printable(text), fence]


def _cases(report: Report) -> list[str]:
    failing = wording.failing(report)
    lines = []
    for case in failing[:_MOST_CASES]:
        lines += [f"### {escape(case.name)}", "", *(f"- {escape(line)}" for line in wording.fault_lines(case)), ""]
        if case.example:
            lines += [*_fenced(wording.exchange(case.example)), ""]
    if len(failing) > _MOST_CASES:
        lines.append(f"The HTML report holds {len(failing) - _MOST_CASES} more.")
    return lines
