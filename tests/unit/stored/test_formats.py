"""What a release has stored opens, whole, in every later one. A folder here is never edited; a new format adds one."""

import base64
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.unit.rollout.world import World, role
from toolserving.api import names
from toolserving.api.resource import parse
from toolserving.bench.cases.suite import read_cases
from toolserving.bench.report.summary import as_json, summary
from toolserving.bench.run.records import read_report
from toolserving.cli import main

pytestmark = pytest.mark.parametrize(
    "folder", sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name
)


def cluster(folder):
    """A namespace after two promotions and a rejection."""
    objects = map(json.loads, (folder / "cluster.jsonl").read_text().splitlines())
    return {(body["kind"], body["metadata"]["name"]): body for body in objects}


def is_within(old, new):
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    return len(old) == len(new) and all(map(is_within, old, new)) if isinstance(old, list) else old == new


def test_the_resource_and_its_status_lose_nothing(folder):
    stored = cluster(folder)[names.KIND, "kimi"]
    resource = parse(stored)

    assert is_within(stored["spec"], resource.spec.as_json()) and is_within(stored["status"], resource.status.as_json())


def test_this_operator_adds_a_ledger_changes_no_child_and_tries_no_rejected_revision_again(folder):
    world = World()
    world.objects = cluster(folder)

    _, decided = world.plan(world.objects)

    assert [(write.verb, role(write.body)) for write in decided.writes] == [("create", "ledger")]
    assert (decided.entries, decided.status["phase"]) == ([], "Rejected")


def test_stored_reports_open_and_their_cases_pair_with_the_suites(folder):
    packed = [body["binaryData"][names.REPORT_KEY] for body in cluster(folder).values() if "binaryData" in body]
    reports = [read_report(base64.b64decode(data)) for data in packed]

    assert sorted(report.run.assessment.verdict for report in reports) == ["fail", "pass", "pass"]
    keys = {case.key for case in read_cases(folder / "suite.jsonl")}
    assert all({one.key for one in report.outcomes if not one.probe} == keys for report in reports)


def test_a_results_file_gives_its_summary_again_and_can_be_compared(folder):
    results = folder / "results.jsonl"

    again = json.loads(as_json(summary(read_report(results))))

    assert is_within(json.loads((folder / "summary.json").read_text()), again)
    assert CliRunner().invoke(main, ["compare", str(results), str(results)]).exit_code == 0
