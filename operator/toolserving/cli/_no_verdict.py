"""The report of a revision that ended with no verdict: why, and its engine's last log lines."""

import html
import json
import textwrap
from xml.etree import ElementTree

from toolserving.api.status import Entry
from toolserving.judge.text import printable
from toolserving.rollout.wording import split_advice


def render(ending: Entry, log: str, form: str) -> str:
    verdict = "inconclusive" if ending.event == "Inconclusive" else "fail"
    cause, advice = split_advice(ending.message)
    message = printable(cause if "toolserving report" in advice else ending.message)
    lines = [printable(line) for line in log.splitlines()]
    if form == "json":
        return json.dumps({"verdict": verdict, "revision": ending.revision, "message": message, "log": lines}, indent=2)
    shown = "\n".join(["The engine's last log lines:", *lines]) if lines else "No log of its engine was kept."
    if form == "junit":
        suite = ElementTree.Element("testsuite", name="toolserving", tests="1", failures="1")
        case = ElementTree.SubElement(suite, "testcase", classname="engine", name="runs")
        ElementTree.SubElement(case, "failure", message=message).text = shown
        return ElementTree.tostring(suite, encoding="unicode")
    text = f"{verdict.upper()}  {message}\n\n{shown}"
    if form == "html":
        return f'<!doctype html>\n<meta charset="utf-8">\n<title>{verdict}</title>\n<pre>{html.escape(text)}</pre>'
    return textwrap.indent(text, "    ") if form == "markdown" else text
