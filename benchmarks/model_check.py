"""Takes fixes out of the operator, one at a time, to see whether the model check notices.

    python -m benchmarks.model_check [FAULT...]

Each fault is an edit to a copy of the source. Prints a table, and exits 1 if a fault goes unnoticed.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import click

from sandbox.tools import ROOT

CHECK = "tests/unit/rollout/test_invariants.py"


class Fault(NamedTuple):
    effect: str
    file: str
    fix: str
    without: str


FAULTS = {
    "status": Fault("A lost status is not read back from the ledger", "rollout/recall.py", "if not ahead:", "if True:"),
    "orphans": Fault("Restored children are not adopted", "rollout/fleet.py", "if _is_orphan(body)}", "if False}"),
    "dry-run": Fault(
        "A replica is stopped for a candidate that cannot be made",
        "rollout/observe/starting.py",
        "loan = 0 if _refusal(state, facts, candidate) else _loan(",
        "loan = _loan(",
    ),
    "selector": Fault(
        "The selector shares a write with a refused Service type",
        "rollout/drift.py",
        "else _rerouted(wanted, live)",
        "else None",
    ),
    "counts": Fault(
        "Status counts the planned selector's pods",
        "rollout/project/counts.py",
        "sum(replica.ready for replica in behind)",
        "sum(map(facts.fleet.ready, route.revisions))",
    ),
    "record": Fault(
        "A rollback goes to a revision whose record is gone",
        "rollout/facts.py",
        "return bool(blueprint and all(self.copies(blueprint).values()) and not self.lost_claim_template(revision))",
        "return True",
    ),
    "baseline": Fault(
        "A failed run becomes the baseline",
        "rollout/standing.py",
        "for record in records if is_stored(",
        "for record in [state.stable and state.stable.revision.verification, *records] if is_stored(",
    ),
    "hang": Fault(
        "Engines that hang stay `Verified`",
        "rollout/standing.py",
        "is_unknown = attempts(stable, facts) >= MAX_ATTEMPTS and",
        "is_unknown = False and",
    ),
    "replaced": Fault(
        "A Deployment that was replaced is trusted",
        "rollout/drift.py",
        "workload.is_stamped_in_place(live) or",
        "True or",
    ),
    "limit": Fault(
        "A wait has no limit", "rollout/project/progress.py", "if since is None or has_its_own or", "if True or"
    ),
    "clock": Fault(
        "A node's clock times the start",
        "rollout/observe/starting.py",
        "Loading(process=replica.process, since=facts.now)",
        "Loading(process=replica.process, since=statuses_of(replica.pods[0])[0]['state']['running']['startedAt'])",
    ),
    "undone": Fault(
        "A write that admission undoes is repeated at once",
        "controller/setbacks.py",
        "if before and after and",
        "if False and",
    ),
    "stale": Fault(
        "Plans are carried out from a stale cache", "controller/reconciler.py", "if reads <= done:", "if True:"
    ),
}


def take_out(fault: Fault, file: Path) -> None:
    if file.read_text().count(fault.fix) != 1:
        raise click.ClickException(f"{fault.file} has changed. Bring this up to date in FAULTS: {fault.fix}")
    file.write_text(file.read_text().replace(fault.fix, fault.without))


def search(fault: Fault | None, examples: int) -> tuple[int, str] | None:
    """In which example the check first fails, and what it says."""
    with tempfile.TemporaryDirectory() as directory:
        package = shutil.copytree(ROOT / "operator/toolserving", Path(directory) / "toolserving")
        if fault:
            take_out(fault, package / fault.file)
        command = [sys.executable, "-m", "pytest", "--timeout=0", "--tb=short", "--hypothesis-show-statistics", CHECK]
        env = os.environ | {"PYTHONPATH": directory, "INVARIANT_EXAMPLES": str(examples), "INVARIANT_SEEDED": "1"}
        done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    if not done.returncode:
        return None
    broken, passed = re.search(r"AssertionError: (\d+: .*)", done.stdout), re.search(r"(\d+) passing", done.stdout)
    if not (broken and passed):
        raise click.ClickException(f"The check failed, but on no invariant:\n{done.stdout[-3000:]}")
    return int(passed[1]) + 1, broken[1]


@click.command(help=__doc__)
@click.argument("chosen", metavar="[FAULT]...", type=click.Choice(list(FAULTS)), nargs=-1)
@click.option("--examples", default=100, show_default=True, help="How many to try on each fault, at most.")
def main(chosen: tuple[str, ...], examples: int) -> None:
    if found := search(None, examples):
        raise click.ClickException(f"The check fails with every fix in place, in example {found[0]}: {found[1]}")
    click.echo("| Without its fix | Found in example | Invariant, and how it broke |\n| --- | --- | --- |")
    missed = False
    for name in chosen or FAULTS:
        found = search(FAULTS[name], examples)
        example, broken = found or (f"none of {examples}", "")
        click.echo(f"| {FAULTS[name].effect} | {example} | {broken[:100]} |")
        missed |= not found
    sys.exit(missed)


if __name__ == "__main__":
    main()
