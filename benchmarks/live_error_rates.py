"""How soon real traffic shows a fall in accuracy, and how often it accuses an equal revision.

    python -m benchmarks.live_error_rates

Calls are drawn at random, and the operator's own functions judge their counts. Exits 1 when a target is missed.
"""

import math
import random
import statistics
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import product
from typing import NamedTuple

import click

from toolserving.api.gate import GateSpec
from toolserving.pod.live.metrics import TRIALS
from toolserving.rollout.live import findings
from toolserving.rollout.live.counts import Counts, added
from toolserving.rollout.live.record import Record

GATE, NOW = GateSpec(), datetime.now(UTC)
GOOD = 0.998
TARGETS = {0.92: 150, 0.97: 500}


class Traffic(NamedTuple):
    callers: int
    tools: int
    pods: int
    record: int
    """Calls that the predecessor has served."""
    repeats: int = 1
    """How often each failure comes, as when an agent retries in vain."""

    def __str__(self) -> str:
        shape = f"{self.callers} callers, {self.tools} tools, {self.pods} pods, a record of {self.record:,}"
        return shape + (f", each failure {self.repeats} times" if self.repeats > 1 else "")


SOLE, TEAM = Traffic(1, 5, 1, 10_000), Traffic(4, 10, 3, 10_000)


def serve(chance: random.Random, traffic: Traffic, accuracy: float) -> Iterator[tuple[int, list[Counts]]]:
    """After each failure: the calls so far, and each pod's counts. The nth tool is called 1/n as often as the first."""
    kinds = list(product(range(traffic.pods), map(str, range(traffic.tools)), map(str, range(traffic.callers))))
    weights = [1 / (int(tool) + 1) for _, tool, _ in kinds]
    pods, calls = [Counts() for _ in range(traffic.pods)], 0
    odds = (1 - accuracy) / accuracy / traffic.repeats
    while True:
        good = int(math.log(1 - chance.random()) / -math.log1p(odds))
        *valid, (pod, tool, caller) = chance.choices(kinds, weights, k=good + 1)
        for (other, *group), count in Counts(valid).items():
            pods[other][TRIALS.name, "schema", *group, "true"] += count
        pods[pod][TRIALS.name, "schema", tool, caller, "false"] += traffic.repeats
        calls += good + traffic.repeats
        yield calls, pods


def rolled_back_after(chance: random.Random, traffic: Traffic, before: float, after: float, most: int) -> float:
    """It looks after each of the first 20 failures, and then whenever the calls have grown by a fifth."""
    old = added(next(pods for calls, pods in serve(chance, traffic, before) if calls >= traffic.record))
    looked = 0
    for failures, (calls, pods) in enumerate(serve(chance, traffic, after)):
        if calls > most:
            break
        if failures < 20 or calls >= 1.2 * looked:
            looked, running = calls, {str(number): counts for number, counts in enumerate(pods)}
            apart = dict(findings.sick_engines(running, GATE, findings.SUSPICION))
            if findings.regression_of_all(Record(NOW, NOW, running), apart, old, GATE):
                return calls
    return math.inf


@click.command(help=__doc__)
@click.option("--rollouts", default=100, show_default=True, help="For each fall. Equal revisions get twice as many.")
def main(rollouts: int) -> None:
    chance, is_missed = random.Random(0), False
    for traffic, (after, target) in product([SOLE, SOLE._replace(record=300), TEAM], TARGETS.items()):
        times = [rolled_back_after(chance, traffic, GOOD, after, 5000) for _ in range(rollouts)]
        median, caught = statistics.median(times), sum(map(math.isfinite, times))
        is_missed |= median > target and traffic.record >= 10_000
        click.echo(f"{traffic}: {after:.0%} caught {caught} of {rollouts} times, median {median:.0f} (target {target})")
    short, retrying = SOLE._replace(record=300), SOLE._replace(repeats=3)
    equals = [(SOLE, GOOD), (SOLE, 0.99), (SOLE, 0.95), (short, 0.95), (TEAM, GOOD)]
    for traffic, accuracy in [*equals, (retrying, GOOD), (retrying, 0.99)]:
        times = [rolled_back_after(chance, traffic, accuracy, accuracy, 10_000) for _ in range(2 * rollouts)]
        wrong = sum(map(math.isfinite, times))
        is_missed |= wrong > 0.01 * len(times) and traffic.repeats == 1
        click.echo(f"{traffic}: equal at {accuracy:.1%}, rolled back {wrong} of {len(times)} times (target 1%)")
    sys.exit(is_missed)


if __name__ == "__main__":
    main()
