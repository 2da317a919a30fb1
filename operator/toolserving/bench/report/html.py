"""The report as one page that loads nothing and runs no script."""

from collections import Counter
from collections.abc import Sequence
from importlib import resources
from typing import NamedTuple

import jinja2

from toolserving.bench.checks.statistics import percentile
from toolserving.bench.report import wording
from toolserving.bench.report.model import Report
from toolserving.judge.text import percent, printable

_BINS = 24


class Histogram(NamedTuple):
    title: str
    counts: list[int]
    step: float
    """In milliseconds. The last bin also holds all that is slower."""


def render(report: Report) -> str:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # What a macro returns is a subclass, and has been through here already.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"percent": percent, "duration": wording.duration}
    template = environment.from_string(resources.files(__package__).joinpath("page.html").read_text("utf-8"))
    completed = [case for case in report.outcomes if not case.failed and not case.probe]
    times = {
        "Time to first token": [case.ttft_ms for case in completed if case.ttft_ms is not None],
        "Latency": [case.duration_ms for case in completed if case.duration_ms is not None],
    }
    histograms = [_histogram(title, values) for title, values in times.items() if values]
    return template.render(report=report, wording=wording, histograms=histograms) + "\n"


def _histogram(title: str, times: Sequence[int]) -> Histogram:
    step = max(1.0, percentile(sorted(times), 0.99) / _BINS)
    counts = Counter(min(int(time / step), _BINS - 1) for time in times)
    return Histogram(title, [counts[at] for at in range(_BINS)], step)
