"""One report for a model and its LoRA adapters, in which each adapter is a check."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from toolserving.bench.checks.terms import Check
from toolserving.bench.checks.verdict import with_checks
from toolserving.bench.report import plain
from toolserving.bench.report.model import Report
from toolserving.bench.wire.spent import Spent
from toolserving.verdict import ADAPTER_CHECK


def with_adapters(report: Report, names: Sequence[str], tested: Mapping[str, Report]) -> Report:
    """`tested` lacks the adapters that the gate never came to."""
    if not names:
        return report
    checks = {ADAPTER_CHECK + name: _check(name, tested.get(name)) for name in names}
    assessment = with_checks(report.run.assessment, checks)
    warnings = [
        f"Adapter {name}: {warning}"
        for name, its in tested.items()
        for warning in _warnings(its)
        if warning not in _warnings(report)
    ]
    assessment = replace(assessment, warnings=assessment.warnings + warnings)
    message = assessment.reason if tested else report.message
    if assessment.verdict == "pass":
        message += f" The adapter{'s' * (len(names) > 1)} {', '.join(names)} passed too."
    spent = sum((one.run.spent or Spent() for one in (report, *tested.values())), Spent())
    run = replace(report.run, assessment=assessment, spent=spent)
    return replace(report, message=message, run=run, adapters=dict(tested))


def _warnings(report: Report) -> list[str]:
    return report.run.assessment.warnings + report.run.assessment.lines("warn")


def _check(name: str, report: Report | None) -> Check:
    if report is None:
        return Check("skipped", "Not tested, as the gate had ended.")
    assessment, figures = report.run.assessment, report.figures
    outcome = {"pass": "passed", "fail": "failed", "inconclusive": "got no verdict"}[assessment.verdict]
    return Check(
        assessment.verdict,
        f"The adapter {name} {outcome}. {report.message}",
        score=round(figures.valid_calls / figures.calls, 4) if figures.calls else None,
        waived=bool(assessment.waivers),
        detail=None if assessment.verdict == "pass" else plain.render(report).rstrip(),
    )
