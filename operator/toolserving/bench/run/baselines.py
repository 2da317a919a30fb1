"""Turns records of earlier runs into baselines for a suite."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from toolserving.bench.cases.suite import Suite
from toolserving.bench.checks.baseline import Baseline, fit
from toolserving.bench.judge.outcome import Outcome
from toolserving.bench.report.model import NO_SUCH_API, Report
from toolserving.bench.run.records import read_report
from toolserving.bench.wire.request import Sampling


def load_baseline(
    record: Path | Report | Sequence[Outcome], suite: Suite, sampling: Sampling, title: str = "the baseline"
) -> tuple[Baseline | None, list[str]]:
    """With warnings about the cases that cannot be compared."""
    if isinstance(record, Path):
        record = read_report(record, {case.key: case.expect for case in suite})
    planned = [
        Outcome(case.key, sampling.request(case, "").sampling, case.label_key, probe=case.expect.probe, api=case.api)
        for case in suite
    ]
    if not isinstance(record, Report):
        return fit(title, record, planned)
    run = record.run
    skipped = sum(count for cause, count in run.skipped.items() if cause != NO_SUCH_API)
    baseline, warnings = fit(title, record.outcomes, planned, skipped)
    if baseline:
        baseline = dataclasses.replace(baseline, prompting=run.prompting, timings=run.timings, enforced=run.enforced)
    return baseline, warnings
