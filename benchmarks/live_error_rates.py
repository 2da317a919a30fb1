"""How soon real traffic shows a fall in accuracy, and how often it accuses an equal revision.

    python -m benchmarks.live_error_rates

Calls are drawn at random, and the operator's own functions judge their counts. Exits 1 when a target is missed.
"""

import math
import random
import statistics
import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import product
from typing import NamedTuple

import click

from toolserving.api.gate import GateSpec
from toolserving.pod.live.metrics import TRIALS
from toolserving.rollout.live import findings
from toolserving.rollout.live.counts import Counts, added
from toolserving.rollout.live.readings import WINDOW, Reading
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
    late: int = 0
    """Good calls that the new revision serves before it falls."""

    def __str__(self) -> str:
        shape = f"{self.callers} callers, {self.tools} tools, {self.pods} pods, a record of {self.record:,}"
        shape += f", after {self.late:,} good calls" if self.late else ""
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
    """It looks after each of the first 20 failures, and then whenever the calls have grown by a fifth or a window."""
    old = added(next(pods for calls, pods in serve(chance, traffic, before) if calls >= traffic.record))
    earlier, readings = [Counts() for _ in range(traffic.pods)], [Reading(at=NOW)] * traffic.pods
    for calls, earlier in serve(chance, traffic, before) if traffic.late else ():
        readings = read(readings, earlier)
        if calls >= traffic.late:
            break
    looked = 0
    for failures, (calls, pods) in enumerate(serve(chance, traffic, after)):
        if calls > most:
            break
        if failures < 20 or calls >= min(1.2 * looked, looked + WINDOW):
            looked, readings = calls, read(readings, map(added, zip(earlier, pods, strict=True)))
            record = Record(NOW, NOW, {str(number): reading.counts for number, reading in enumerate(readings)})
            recent = {str(number): reading.recent for number, reading in enumerate(readings)}
            apart = dict(findings.sick_engines(recent, GATE, findings.SUSPICION))
            found = findings.regression_of_all(record, apart, old, GATE)
            if found or findings.late_regression(record, recent, apart, old, GATE):
                return calls
    return math.inf


def read(readings: list[Reading], pods: Iterable[Counts]) -> list[Reading]:
    """Each call is a reply that is intact, and those are what a pod's windows are measured in."""
    return [
        reading.followed_by(counts + Counts({(TRIALS.name, "integrity", "", "", "true"): counts.total()}), NOW)
        for reading, counts in zip(readings, pods, strict=True)
    ]


@click.command(help=__doc__)
@click.option("--rollouts", default=100, show_default=True, help="For each fall. Equal revisions get more.")
def main(rollouts: int) -> None:
    chance, is_missed = random.Random(0), False
    short, retrying = SOLE._replace(record=300), SOLE._replace(repeats=3)
    for traffic, (after, target) in product([SOLE, short, TEAM, SOLE._replace(late=20_000)], TARGETS.items()):
        times = [rolled_back_after(chance, traffic, GOOD, after, 5000) for _ in range(rollouts)]
        median, caught = statistics.median(times), sum(map(math.isfinite, times))
        is_missed |= median > target and traffic in (SOLE, TEAM)
        click.echo(f"{traffic}: {after:.0%} caught {caught} of {rollouts} times, median {median:.0f} (target {target})")
    equals = [(SOLE, GOOD), (SOLE, 0.99), (SOLE, 0.95), (short, 0.95), (TEAM, GOOD)]
    for traffic, accuracy in [*equals, (retrying, GOOD), (retrying, 0.99), (SOLE._replace(repeats=10), 0.99)]:
        # These come nearest to the target, so it takes more rollouts to tell on which side of it they are.
        count = rollouts * (10 if traffic == retrying else 2)
        wrong = sum(math.isfinite(rolled_back_after(chance, traffic, accuracy, accuracy, 10_000)) for _ in range(count))
        is_missed |= wrong > 0.01 * count and traffic.repeats <= retrying.repeats
        click.echo(f"{traffic}: equal at {accuracy:.1%}, rolled back {wrong} of {count} times (target 1%)")
    sys.exit(is_missed)


if __name__ == "__main__":
    main()
