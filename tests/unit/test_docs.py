import re

import pytest

from sandbox.tools import ROOT
from toolserving.rollout.observe.crashes import KEEPS_CRASHING
from toolserving.rollout.reasons import Reason
from toolserving.rollout.step.diagram import diagram

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_readmes_rejection_is_the_tutorials_which_a_test_runs():
    (rejection,) = re.findall(r"^Rejected revision .*?(?=```)", PAGES[0].read_text(), re.MULTILINE | re.DOTALL)

    assert rejection in (ROOT / "docs/tutorial.md").read_text()


def test_troubleshooting_has_every_reason_that_ready_can_give():
    page = (ROOT / "docs/troubleshooting.md").read_text()

    assert [reason.name for reason in Reason if f"`{reason.name}`" not in page] == []


def test_the_diagram_of_states_is_the_tables():
    advice = "paste in the output of: python -m toolserving.rollout.step.diagram"
    assert f"```mermaid\n{diagram()}\n```" in (ROOT / "docs/rollouts.md").read_text(), advice


def test_the_docs_give_the_number_of_crashes_that_reject_a_candidate():
    (row,) = (
        line
        for line in (ROOT / "docs/rollouts.md").read_text().splitlines()
        if "| It crashes" in line and "Rejected" in line
    )

    assert KEEPS_CRASHING == 3 and "three times" in row and "out of memory counts as one" in row.lower()
