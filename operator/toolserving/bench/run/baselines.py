"""Turns records of earlier runs into baselines for a suite."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from toolserving.bench.cases.suite import Suite
from toolserving.bench.checks.baseline import Baseline, fit
from toolserving.bench.judge.outcome import Outcome
from toolserving.bench.report.model import Report
from toolserving.bench.run.records import read_report
from toolserving.bench.wire.request import Sampling


def load_baseline(
    record: Path | Report | Sequence[Outcome], suite: Suite, sampling: Sampling, title: str = "the baseline"
) -> tuple[Baseline | None, list[str]]:
    """With warnings about the cases that cannot be compared."""
    if isinstance(record, Path):
        record = read_report(record, {case.key: case.expect for case in suite})
    planned = [
        Outcome(case.key, sampling.request(case, "").sampling, case.label_key, probe=case.expect.probe)
        for case in suite
    ]
    if not isinstance(record, Report):
        return fit(title, record, planned)
    baseline, warnings = fit(title, record.outcomes, planned, sum(record.run.skipped.values()))
    return baseline and dataclasses.replace(baseline, prompting=record.run.prompting), warnings
