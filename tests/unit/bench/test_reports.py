import gzip
import json
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.unit.bench.shapes import call, completion, misnaming, number
from toolserving.cli import BadInput
from toolserving.cli._results import FORMS, render_report

HOSTILE = "</pre><script>x</script> ![a](//b) | \x1b[2J\x00 ]]>\n```\n<img src=x>"
RESULTS = Path("results.jsonl")


def tags(page):
    found = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.add(tag)
    parser.feed(page)
    return found


def test_a_models_words_stay_text_in_every_form(bench, server):
    server.answer = lambda *_: completion(call(HOSTILE, HOSTILE), content=HOSTILE)
    bench()
    shown = {form: render_report(RESULTS, form) for form in FORMS}

    assert all("script" in text and "\x1b" not in text and "\x00" not in text for text in shown.values())
    assert not tags(shown["html"]) & {"script", "img", "link", "a"}
    assert not tags(MarkdownIt().enable("table").render(shown["markdown"])) & {"script", "img", "a"}
    assert HOSTILE[:24] in ElementTree.fromstring(shown["junit"]).find(".//*[@name='verdict']/failure").text
    assert shown["html"].count("<details") == len(json.loads(shown["json"])["failing_cases"]) == 40


def test_a_report_of_leaked_calls_leads_with_the_advice_and_the_faults(bench, server):
    server.answer = lambda *_: completion(content='<tool_call>\n{"name": "get_weather", "arguments": {}}\n</tool_call>')
    bench()
    page = render_report(RESULTS, "html")

    assert re.findall("<h2>(.*)</h2>", page)[:3] == ["Advice", "Faults", "Checks"]
    assert "Check that the tool-call parser" in page
    assert re.findall('class="status">(\\w+)', page)[0] == "fail"


def test_a_report_repeats_the_verdict_that_the_run_gave(bench, server):
    server.answer = misnaming(every=10)
    result = bench("--min-schema-accuracy", 0.9)
    assert result.stdout.startswith("PASS")
    assert render_report(RESULTS, "text") == result.stdout
    assert ElementTree.fromstring(render_report(RESULTS, "junit")).get("failures") == "0"


def test_a_file_that_was_cut_down_is_judged_again(bench):
    bench()
    RESULTS.write_text("".join(RESULTS.read_text().splitlines(keepends=True)[:5]))
    assert render_report(RESULTS, "text").startswith("INCONCLUSIVE: Only 5 of 5 cases gave a call")


def test_the_figures_hold_the_cached_share_and_the_chance_of_a_clean_task(bench, server):
    def cached(body, request):
        reply = misnaming(every=40)(body, request)
        reply["usage"]["prompt_tokens_details"] = {"cached_tokens": 25}
        return reply

    server.answer = cached
    summary = json.loads(bench("--json").stdout)
    assert summary["cached_token_share"] == 0.25
    assert [task["chance"] for task in summary["clean_tasks"]] == pytest.approx([0.975**50, 0.975**300])


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "holds no results"), (gzip.compress(b'{"format": 2}', mtime=0), "upgrade"), (b"hi", "not a result")],
)
def test_what_is_not_a_report_is_bad_input(data, cause):
    with pytest.raises(BadInput, match=cause):
        render_report(data, "text")


def test_compare_counts_repairs_and_marks_what_chance_cannot_explain(bench, server, toolserving):
    server.answer = lambda body, _: completion(call() if number(body) % 2 or body["messages"][1:] else call("nope"))
    bench("--output", "plain.jsonl")
    bench("--output", "again.jsonl")
    bench("--output", "repaired.jsonl", "--repair", 1)
    files = "plain.jsonl", "again.jsonl", "repaired.jsonl"

    measures = json.loads(toolserving("compare", *files, "--format", "json").stdout)["measures"]

    def row(name):
        return [(cell["value"], cell["beyond_chance"]) for cell in measures[name]]

    assert row("valid_calls") == row("right_calls") == [(0.5, False), (0.5, False), (1, True)]
    assert [value for value, _ in row("tokens_per_right_call")] == [220, 220, 165]
    assert row("turns_per_case") == [(1, False), (1, False), (1.5, True)]
    assert "Valid calls: repaired 100% against 50% (p < 0.0001)." in toolserving("compare", *files).stdout


def test_runs_of_different_suites_cannot_be_compared(bench, toolserving):
    bench("--output", "a.jsonl")
    Path("other.jsonl").write_text(Path("suite.jsonl").read_text().replace("Find", "Seek"))
    bench("--output", "b.jsonl", suite="other.jsonl")
    result = toolserving("compare", "a.jsonl", "b.jsonl")
    assert result.exit_code == 2
    assert "no case in common" in result.stderr
