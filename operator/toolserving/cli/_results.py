"""Shows a finished run in any of the report's forms."""

import importlib
from pathlib import Path

from toolserving.bench.report.model import Report
from toolserving.bench.report.summary import as_json, summary
from toolserving.bench.report.wording import failing
from toolserving.bench.run.records import read_report
from toolserving.cli import BadInput
from toolserving.cli._benchmark import bad_input
from toolserving.judge.text import printable

_RENDERERS = {"text": "plain", "markdown": "markdown", "junit": "junit", "html": "html"}
FORMS = (*_RENDERERS, "json")
_SUFFIXES = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".xml": "junit",
    ".html": "html",
    ".htm": "html",
    ".json": "json",
}


def form_of(file: Path) -> str:
    return _SUFFIXES.get(file.suffix.lower(), "text")


def render_report(source: bytes | Path, form: str, adapter: str | None = None) -> str:
    """`source` is a results file, or a gate's stored report. Raises BadInput when it is neither."""
    with bad_input():
        report = read_report(source)
    if adapter is not None and adapter not in report.adapters:
        tested = f"only {', '.join(report.adapters)}" if report.adapters else "none"
        raise BadInput(printable(f"This run did not test an adapter {adapter}. It tested {tested}."))
    return render_as(report if adapter is None else report.adapters[adapter], form)


def render_as(report: Report, form: str) -> str:
    if form == "json":
        return as_json(summary(report) | {"failing_cases": failing(report)})
    rendered: str = importlib.import_module(f"toolserving.bench.report.{_RENDERERS[form]}").render(report)
    return rendered
