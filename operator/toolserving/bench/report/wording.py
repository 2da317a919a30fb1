"""The phrases that every form of the report shares."""

from toolserving.bench.checks.terms import Check
from toolserving.bench.judge.outcome import Example, Outcome
from toolserving.bench.report.figures import Percentiles
from toolserving.bench.report.findings import FaultGroup
from toolserving.bench.report.model import ALREADY_FAILED, CONTEXT, EPISODE_ENDED, NO_SUCH_API, Report
from toolserving.judge.text import counted, percent

_CAUSES = {
    NO_SUCH_API: "on an API that the server lacks",
    ALREADY_FAILED: "on other APIs, as the run had failed",
    CONTEXT: "too long for the server's context",
    EPISODE_ENDED: "after a wrong step of an episode",
}
_GRAVITY = ("fail", "inconclusive", "warn", "pass", "skipped")
_LEAKS = (
    "The model made calls, and the server returned them as text. "
    "Check that the tool-call parser and the chat template are the right ones for this model."
)


def title(report: Report) -> str:
    verdict = report.run.assessment.verdict.capitalize()
    return f"{verdict}: tool calls of {report.run.model}" if report.run.model else verdict


def span(interval: tuple[float, float]) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}"


def duration(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"


def worst_first(report: Report) -> list[tuple[str, Check]]:
    return sorted(report.run.assessment.checks.items(), key=lambda named: _GRAVITY.index(named[1].status))


def context(check: Check) -> str:
    """What to read a check's figure against."""
    parts = [f"95% interval {span(check.interval)}"] if check.interval else []
    if check.baseline_score is not None:
        parts.append(f"baseline {percent(check.baseline_score)}")
    return "; ".join(parts)


def facts(report: Report) -> list[tuple[str, str]]:
    run, figures = report.run, report.figures
    cases = f"{figures.cases}, of which {figures.calls} gave a call"
    if figures.optional:
        cases = f"{figures.cases}: {figures.optional} optional, and {figures.calls} of the others gave a call"
    rows = [("Cases", cases + (f"; {counted(figures.failed, 'request')} failed" if figures.failed else ""))]
    if run.skipped:
        causes = (f"{count} {_CAUSES.get(cause, f'with the trait {cause}')}" for cause, count in run.skipped.items())
        rows.append(("Skipped", ", ".join(causes)))
    for task in figures.clean_tasks:
        rows.append((f"A {task.calls}-call task runs clean", f"{percent(task.chance)} ({span(task.interval)})"))
    if (f1 := run.assessment.trigger_f1) is not None:
        rows.append(("Trigger F1", percent(f1)))
    for name, times in (("Time to first token", figures.ttft_ms), ("Latency", figures.latency_ms)):
        if times:
            rows.append((name, _percentiles(times)))
    if figures.completion_tokens:
        share = figures.cached_token_share
        cached = "cache not reported" if share is None else f"{percent(share)} cached"
        rows.append(
            ("Tokens", f"{figures.prompt_tokens:,} prompt ({cached}), {figures.completion_tokens:,} completion")
        )
    if spent := run.spent:
        tokens = f"{spent.uncached_tokens:,} uncached prompt tokens, {spent.completion_tokens:,} completion tokens"
        rows.append(("Spent in all", f"{counted(spent.requests, 'request')}, {tokens}"))
    if repairs := figures.repairs:
        cost = f"{counted(repairs.turns, 'more turn')} and {repairs.tokens:,} more tokens"
        rows.append(("Repair", f"{repairs.made_valid} of {repairs.tried} made valid, in {cost}"))
    return rows


def evidence(report: Report) -> list[tuple[str, str]]:
    """What some checks show beyond their message, each under a title."""
    checks = report.run.assessment.checks.items()
    return [(f"What the {name} check found", check.detail) for name, check in checks if check.detail]


def commonest(group: FaultGroup) -> str:
    return f"{group.commonest.detail} ({counted(group.times, 'time')})"


def advice(report: Report) -> list[str]:
    excuses = [
        f"No strict level could have prevented {group.unpreventable} of "
        f"{counted(group.responses, 'schema violation')}: {group.unenforced.rstrip('.')}."
        for group in report.faults
        if group.unenforced
    ]
    leaks = [_LEAKS] if _mostly_leaks(report) else []
    return [*leaks, *excuses, *map(str, report.renames)]


def failing(report: Report) -> list[Outcome]:
    """Those that a baseline got right come first, and optional ones last."""
    cases = [outcome for outcome in report.outcomes if outcome.faults or not outcome.answered]
    return sorted(cases, key=lambda case: (not case.confirmed, case.optional))


def fault_lines(case: Outcome) -> list[str]:
    lines = []
    for fault in case.faults:
        excuse = f" (no strict level could have prevented it: {fault.unenforced})" if fault.unenforced else ""
        lines.append(f"{fault.kind}: {fault.detail}{excuse}".removesuffix(": "))
    if case.confirmed is not None:
        again = "went wrong each time that" if case.confirmed else "went right when"
        lines.append(f"the baseline got it right, and it {again} it was sent again")
    elif case.optional:
        lines.append("an optional case, which counts only against a baseline")
    return lines if case.answered else ["no answer"]


def exchange(example: Example) -> str:
    return f"Last message: {example.prompt}\nReply: {example.reply or '(nothing)'}"


def _mostly_leaks(report: Report) -> bool:
    """A few leaks are a model's slips, which no setting mends."""
    return any(group.kind == "leaked_markup" and group.responses > report.figures.calls for group in report.faults)


def _percentiles(times: Percentiles) -> str:
    return f"p50 {duration(times.p50)}, p90 {duration(times.p90)}, p99 {duration(times.p99)}"
