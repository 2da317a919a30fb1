"""Shows a finished run in any of the report's forms."""

import importlib
from pathlib import Path

from toolserving.bench.report.model import Report
from toolserving.bench.report.summary import as_json, summary
from toolserving.bench.report.wording import failing
from toolserving.bench.run.records import read_report
from toolserving.cli._benchmark import bad_input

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


def render_report(source: bytes | Path, form: str) -> str:
    """`source` is a results file, or a gate's stored report. Raises BadInput when it is neither."""
    with bad_input():
        report = read_report(source)
    return render_as(report, form)


def render_as(report: Report, form: str) -> str:
    if form == "json":
        return as_json(summary(report) | {"failing_cases": failing(report)})
    rendered: str = importlib.import_module(f"toolserving.bench.report.{_RENDERERS[form]}").render(report)
    return rendered
