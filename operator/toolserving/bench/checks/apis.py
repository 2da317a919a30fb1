"""The checks that are named after an API. Each API is judged apart, so that none hides the faults of another."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from toolserving.bench.checks.baseline import Baseline, pair
from toolserving.bench.checks.terms import Check, Status, Terms
from toolserving.bench.checks.verdict import assess
from toolserving.bench.judge.outcome import Outcome
from toolserving.judge.apis import APIS, Api
from toolserving.judge.text import counted

_LEAST_NEW = 3
_RANK: tuple[Status, ...] = ("fail", "inconclusive", "warn")


def terms_on(api: Api, terms: Terms) -> Terms:
    def part(baseline: Baseline | None) -> Baseline | None:
        if baseline and (outcomes := [outcome for outcome in baseline.outcomes if outcome.api == api]):
            return dataclasses.replace(baseline, outcomes=outcomes)
        return None

    return dataclasses.replace(terms, baseline=part(terms.baseline), first_baseline=part(terms.first_baseline))


def check_missing(api: Api, terms: Terms) -> Check:
    lack = f"The server has no /v1{APIS[api].path}"
    if api in terms.apis:
        return Check("fail", f"{lack}, which must pass.")
    if terms_on(api, terms).baseline:
        return Check("fail", f"{lack}, and the baseline had.")
    return Check("skipped", f"{lack}, so its cases were skipped.")


def check_api(api: Api, outcomes: Sequence[Outcome], enforcement: Mapping[str, Check], terms: Terms) -> Check:
    """`enforcement` is by way of offering tools. The run's other checks have judged the first API but for these."""
    cases = [outcome for outcome in outcomes if not outcome.probe]
    required, ours = api in terms.apis, terms_on(api, terms)
    findings = [
        *([] if api == terms.apis[0] else _judged(cases, ours, required)),
        *_unenforced(enforcement, terms, required),
        *_minor_faults(cases, ours.baseline),
    ]
    if not (cases or findings):
        return Check("skipped", f"On /v1{APIS[api].path}, no case was judged.")
    right = sum(case.is_right for case in cases)
    message = f"On /v1{APIS[api].path}, {right} of {counted(len(cases), 'case')} went right."
    status: Status = next((status for status in _RANK if any(finding.status == status for finding in findings)), "pass")
    said = [finding.message for finding in findings if finding.status == status]
    score, waived = right / len(cases) if cases else None, any(finding.waived for finding in findings)
    # A failure is quoted as a rejection's cause, so it comes before the count.
    told = [*said, message] if status == "fail" else [message, *said]
    return Check(status, " ".join(told), score, right, len(cases), waived=waived)


def _judged(cases: Sequence[Outcome], terms: Terms, required: bool) -> Iterator[Check]:
    # The other APIs share one check's chance of a false rejection.
    limits = replace(terms.thresholds, min_calls=0, significance=terms.thresholds.significance / 4)
    found = assess(cases, dataclasses.replace(terms, thresholds=limits))
    if found.verdict == "pass":
        if required:
            yield from (check for check in found.checks.values() if check.waived)
        return
    if required:
        yield Check(found.verdict, found.reason + _commonest(cases))
        return
    no_floors = replace(
        limits,
        min_schema_accuracy=0,
        max_integrity_fault_rate=1,
        min_trigger_rate=0,
        min_trigger_f1=None,
        min_correctness=0,
        min_trait_rate=0,
    )
    compared = assess(cases, dataclasses.replace(terms, thresholds=no_floors))
    if terms.baselines and compared.verdict != "pass":
        yield Check(compared.verdict, compared.reason.replace(", floor 0%", "") + _commonest(cases))
    else:
        yield Check("warn", f"{found.reason}{_commonest(cases)} This API need not pass, so only a regression blocks.")


def _commonest(cases: Sequence[Outcome]) -> str:
    at_issue = [case for case in cases if case.confirmed] or [case for case in cases if not case.optional]
    details = Counter(fault.detail for case in at_issue for fault in case.faults if not fault.minor)
    return "".join(f" For example: {detail.rstrip('.')}." for detail, _ in details.most_common(1))


def _unenforced(enforcement: Mapping[str, Check], terms: Terms, required: bool) -> Iterator[Check]:
    for way, check in enforcement.items():
        if check.status == "pass":
            continue
        message = check.message if way in APIS else f"With tools in a namespace: {check.message}"
        was_enforced = terms.baseline.enforced.get(way) if terms.baseline else None
        if was_enforced is False:
            yield Check("warn", f"{message} The baseline shares this.")
        elif was_enforced and terms.enforcement_required:
            yield Check(check.status, f"{message} The baseline enforced them.")
        else:
            yield Check(check.status if required else "warn", message)


def _minor_faults(cases: Sequence[Outcome], baseline: Baseline | None) -> Iterator[Check]:
    pairs = list(pair(cases, baseline.outcomes)) if baseline else []
    # The first release's reports cannot say whether they had a minor fault.
    pairs = [(ours, theirs) for ours, theirs in pairs if theirs.thought_aloud is not None]
    found = Counter(fault for case in cases for fault in case.faults if fault.minor)
    for fault, times in found.items():
        message = f"In {counted(times, 'case')}, {fault.detail}"
        shared = any(other.kind == fault.kind for _, theirs in pairs for other in theirs.faults)
        new = sum(fault in ours.faults and theirs.called and theirs.is_right for ours, theirs in pairs)
        if not shared and new >= _LEAST_NEW:
            yield Check("fail", f"{message}; the baseline had no such fault.")
        else:
            yield Check("warn", f"{message}{'; the baseline shares this' if shared else ''}.")
