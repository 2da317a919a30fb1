"""The checks, and the verdict that follows from them."""

import statistics
from collections.abc import Iterable, Sequence

import msgspec

from toolserving.bench.checks import comparisons
from toolserving.bench.checks.baseline import Pair, pair
from toolserving.bench.checks.comparisons import Comparison
from toolserving.bench.checks.enforcement import check_enforcement
from toolserving.bench.checks.measures import Measure, measures, tally
from toolserving.bench.checks.prompt import check_prompt
from toolserving.bench.checks.statistics import binomial_tail, interval
from toolserving.bench.checks.terms import Check, Status, Terms
from toolserving.bench.checks.traits import check_traits, is_lost
from toolserving.bench.judge.outcome import Outcome, Prompting
from toolserving.judge.text import counted, percent
from toolserving.verdict import Verdict

Paired = dict[str, list[Pair]]
"""By the baseline's title, with the main baseline first."""

_FLOOR_SIGNIFICANCE = 0.01
_MOST_UNANSWERED = 0.01
_MOST_OVERRUNS = 0.05


class Assessment(msgspec.Struct, frozen=True):
    verdict: Verdict
    reason: str
    checks: dict[str, Check] = {}
    warnings: list[str] = []
    """Those that belong to no check."""
    trigger_f1: float | None = None
    decided_by: str | None = None
    """The failed check whose message is the reason."""

    @property
    def waivers(self) -> list[str]:
        return [f"{name}: {check.message}" for name, check in self.checks.items() if check.waived]

    def lines(self, status: Status) -> list[str]:
        return [f"{name}: {check.message}" for name, check in self.checks.items() if check.status == status]


def assess(
    outcomes: Sequence[Outcome], terms: Terms, stopped_by: str | None = None, prompting: Prompting | None = None
) -> Assessment:
    """`stopped_by` names the check that ended the run early."""
    cases = [outcome for outcome in outcomes if not outcome.probe]
    # Another model need not do what is optional.
    compared = [case for case in cases if not (case.optional and terms.model_changed)]
    paired = {baseline.title: list(pair(compared, baseline.outcomes)) for baseline in terms.baselines}
    main = paired[terms.baseline.title] if terms.baseline else []
    f1 = comparisons.trigger_f1(main)

    checks = {"enforcement": check_enforcement([one for one in outcomes if one.probe], terms.enforcement_required)}
    for measure in measures(terms):
        check = _against_floor(measure, cases, main, terms, stopped_by)
        tests = [comparisons.worse(measure.paired_grade, pairs, title) for title, pairs in paired.items()]
        if measure.name == "trigger":
            check = _with_f1(check, f1, terms, whole=stopped_by is None)
            tests += [comparisons.call_rate(pairs, title) for title, pairs in paired.items()]
        checks[measure.name] = _against_baselines(check, tests, terms)
    checks["cost"] = _cost(paired, terms)
    checks["traits"] = check_traits(cases, terms)
    checks["prompt"] = check_prompt(prompting, main, terms)

    warnings = []
    if terms.thresholds.min_trigger_f1 is not None and f1 is None:
        warnings.append("The floor on F1 was not applied, for want of a baseline with calls.")
    if (overran := sum(case.overran for case in cases)) > _MOST_OVERRUNS * len(cases):
        warnings.append(
            f"{overran} of {counted(len(cases), 'case')} ran out of tokens outside a call, which the floors on intact "
            "replies, wanted calls and right answers excuse. Raise the token limit, or see whether the model loops."
        )
    if stopped_by:
        checks = _unfinished(checks)
    if failed := _deciding(checks, cases, terms):
        return Assessment("fail", checks[failed].message, checks, warnings, f1, failed)
    return Assessment(*_short_of_failing(checks, cases, terms), checks, warnings, f1)


def with_checks(assessment: Assessment, more: dict[str, Check]) -> Assessment:
    """These decide the verdict only where the assessment's own checks have left it open."""
    assessment = msgspec.structs.replace(assessment, checks=assessment.checks | more)
    for name, check in more.items():
        if check.status == "fail" and assessment.verdict != "fail":
            assessment = msgspec.structs.replace(assessment, verdict="fail", reason=check.message, decided_by=name)
        elif check.status == "inconclusive" and assessment.verdict == "pass":
            assessment = msgspec.structs.replace(assessment, verdict="inconclusive", reason=check.message)
        elif check.waived and assessment.verdict == "pass":
            assessment = msgspec.structs.replace(assessment, reason=f"{assessment.reason} {check.message}")
    return assessment


def without_verdict(assessment: Assessment, reason: str) -> Assessment:
    """Of a run that was halted."""
    checks = _unfinished(assessment.checks)
    return msgspec.structs.replace(assessment, verdict="inconclusive", reason=reason, checks=checks, decided_by=None)


def with_too_long(assessment: Assessment, cases: int, right_in_baseline: int) -> Assessment:
    """Of a run that skipped so many cases, as they did not fit the server's context."""
    note = f"The server's context is too short for {counted(cases, 'case')} with the token limit of a reply"
    if assessment.verdict == "inconclusive":
        reason = f"{assessment.reason} {note}; lower that limit (--max-tokens, or gate.sampling.maxTokens)."
        return msgspec.structs.replace(assessment, reason=reason)
    shrunk = [f"{note}, and the baseline had room for more of them."] if right_in_baseline else []
    return msgspec.structs.replace(assessment, warnings=[*assessment.warnings, *shrunk])


def _unfinished(checks: dict[str, Check]) -> dict[str, Check]:
    """Part of a run can fail a check, and cannot pass one. Probes come first, so enforcement was judged whole."""
    return {
        name: msgspec.structs.replace(
            check, status="skipped", message=_and(check.message, "the run ended too soon to say")
        )
        if check.status == "pass" and name not in ("enforcement", "prompt")
        else check
        for name, check in checks.items()
    }


def _deciding(checks: dict[str, Check], cases: Sequence[Outcome], terms: Terms) -> str | None:
    """Of the checks that failed, the one that tells a reader most."""
    wrong = sum(is_lost(case, terms) if terms.baselines else not (case.is_right or case.optional) for case in cases)
    # A trait comes first if it accounts for most of what went wrong. Enforcement comes last, as a drop says more.
    order = {"prompt": -2, "traits": -1 if 2 * (checks["traits"].count or 0) > wrong else 1, "enforcement": 2}
    failed = [name for name, check in checks.items() if check.status == "fail"]
    return min(failed, key=lambda name: order.get(name, 0), default=None)


def _short_of_failing(checks: dict[str, Check], cases: Sequence[Outcome], terms: Terms) -> tuple[Verdict, str]:
    lost = [case for case in cases if not case.answered]
    if len(lost) > _MOST_UNANSWERED * len(cases):
        cause = f": {lost[0].example.reply}" if lost[0].example else ""
        return "inconclusive", f"{len(lost)} of {counted(len(cases), 'request')} got no answer{cause.rstrip('.')}."
    calls, least = checks["schema"].total or 0, terms.thresholds.min_calls
    if calls < least:
        overran = sum(case.overran for case in cases)
        cause = f"; {overran} ran out of tokens" if overran else ""
        required = sum(not case.optional for case in cases)
        fix = " Add cases, or lower gate.minCalls (--min-calls)." if required < least else ""
        aside = " that are not optional" if required < len(cases) else ""
        found = f"Only {calls} of {counted(required, 'case')}{aside} gave a call"
        return "inconclusive", f"{found}, and {least} must{cause}.{fix}"
    if checks["enforcement"].status == "inconclusive":
        return "inconclusive", checks["enforcement"].message
    waived = [check.message for name, check in checks.items() if check.waived and name != "schema"]
    return "pass", " ".join([checks["schema"].message, *waived])


def _against_floor(
    measure: Measure, cases: Sequence[Outcome], pairs: Sequence[Pair], terms: Terms, stopped_by: str | None
) -> Check:
    floor = measure.floor if tally(measure.floor_grade, cases)[1] else None
    grade = measure.grade if floor is None else measure.floor_grade
    good, total = tally(grade, cases)
    if not total:
        return Check("skipped", f"{measure.title}: no case measures this.")
    status: Status = "pass"
    waived = False
    message = f"{measure.title} {percent(good / total)} ({good} of {counted(total, measure.noun)})"
    message += ", no floor set." if floor is None else f", floor {percent(floor)}."
    if floor is not None and good / total < floor:
        beyond_chance = binomial_tail(total - good, total, 1 - floor) <= _FLOOR_SIGNIFICANCE
        if waived := measure.is_waived(terms):
            status, message = "warn", _and(message, "the baseline misses that floor too, so the comparison decides")
        # A run that was stopped has seen too few cases for the other checks' shares to stand alone.
        elif beyond_chance or stopped_by == measure.name or not (measure.allows_chance or stopped_by):
            status = "fail"
        else:
            status, message = "warn", message.removesuffix(".") + " (within chance)."
    good_then, total_then = tally(grade, (theirs for _, theirs in pairs))
    then = good_then / total_then if total_then else None
    return Check(status, message, good / total, good, total, interval(good, total), floor, then, waived=waived)


def _with_f1(check: Check, f1: float | None, terms: Terms, *, whole: bool) -> Check:
    if f1 is None:
        return check
    if check.status == "skipped":
        check = Check("pass", f"Trigger F1 {percent(f1)} against the baseline.", f1)
    floor = terms.thresholds.min_trigger_f1
    if floor is None or f1 >= floor or not whole:
        return check
    return _found(check, f"F1 {percent(f1)} is under its floor of {percent(floor)}", binding=not terms.model_changed)


def _cost(paired: Paired, terms: Terms) -> Check:
    limit = terms.thresholds.max_cost_ratio
    for title, pairs in paired.items():
        if ratios := comparisons.token_ratios(pairs):
            ratio = statistics.median(ratios)
            message = f"The median case takes {ratio:.2f} times the tokens of {title}, limit {limit:g}."
            tests = [comparisons.costlier(pairs, limit, title) for title, pairs in paired.items()]
            return _against_baselines(Check("pass", message, min(1.0, 1 / ratio)), tests, terms)
    return Check("skipped", "No token counts to compare." if paired else "No baseline to compare tokens with.")


def _against_baselines(check: Check, tests: Iterable[Comparison | None], terms: Terms) -> Check:
    made = [test for test in tests if test]
    if not made:
        return check
    if check.status == "skipped":
        check = Check("pass", "Judged against the baseline alone.")
    # A check's tests share its significance, so a second baseline adds no false rejections.
    findings = [test for test in made if test.p_value <= terms.thresholds.significance / len(made)]
    binding = [test for test in findings if not (test.is_likeness and terms.model_changed)]
    if findings:
        check = _found(check, (binding or findings)[0].finding, binding=bool(binding))
    least = min(test.p_value for test in made)
    return msgspec.structs.replace(check, p_value=least)


def _found(check: Check, finding: str, *, binding: bool) -> Check:
    status: Status = "fail" if binding or check.status == "fail" else "warn"
    message = _and(check.message, finding if binding else f"{finding}, allowed as the model changed")
    return msgspec.structs.replace(check, status=status, message=message)


def _and(sentence: str, clause: str) -> str:
    return f"{sentence.removesuffix('.')}; {clause}."
