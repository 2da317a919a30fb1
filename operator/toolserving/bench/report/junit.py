"""The report as JUnit XML. Only checks fail, since a run that passes may hold wrong answers."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from toolserving.bench.report import wording
from toolserving.bench.report.model import Report
from toolserving.judge.text import printable

_TAGS = {"fail": "failure", "inconclusive": "error", "skipped": "skipped"}


def render(report: Report) -> str:
    run = report.run
    root = Element("testsuites", name="toolserving")
    suite = SubElement(root, "testsuite", name=printable(run.model), time=f"{(run.duration_ms or 0) / 1000:.3f}")
    for name, check in run.assessment.checks.items():
        _case(suite, name, check.status, check.message, check.detail or wording.context(check))
    evidence = [
        "\n".join([case.name, *wording.fault_lines(case), wording.exchange(case.example) if case.example else ""])
        for case in wording.failing(report)
    ]
    facts = "\n".join(f"{name}: {value}" for name, value in wording.facts(report))
    details = "\n\n".join([*run.assessment.warnings, *wording.advice(report), facts, *evidence])
    _case(suite, "verdict", run.assessment.verdict, report.message, details)

    for element in (root, suite):
        element.set("tests", str(len(suite)))
        for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _case(suite: Element, name: str, status: str, message: str, details: str) -> None:
    case = SubElement(suite, "testcase", classname="toolserving", name=printable(name))
    if status in _TAGS:
        SubElement(case, _TAGS[status], message=printable(message)).text = printable(details)
    else:
        SubElement(case, "system-out").text = printable(f"{message}\n{details}".strip())
