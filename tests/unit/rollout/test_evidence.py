"""The tests on counts keep their promises, and the text of a pod's counters is not trusted."""

import math
from itertools import product

import pytest

from toolserving.pod.live.metrics import CALLS
from toolserving.rollout.live.counts import MOST_SERIES, parse
from toolserving.rollout.live.evidence import Group, Score, exceeds, is_worse

GROUP = Group("search", "1")


def chance_of_ever(accuses, rate, trials):
    """Exactly, with a look after every trial."""
    alive, accused = {0: 1.0}, 0
    for done in range(1, trials + 1):
        reach = {*alive, *(faults + 1 for faults in alive)}
        alive = {faults: alive.get(faults, 0) * (1 - rate) + alive.get(faults - 1, 0) * rate for faults in reach}
        for faults in sorted(alive, reverse=True):
            if not accuses(Score(done, faults)):
                break
            accused += alive.pop(faults)
    return accused


@pytest.mark.parametrize("rate", [0.01, 0.5])
def test_a_rate_at_its_limit_is_seldom_accused_however_often_one_looks(rate):
    assert 0.005 < chance_of_ever(lambda score: exceeds(score, rate, 0.05), rate, 300) <= 0.05


@pytest.mark.parametrize(("rate", "record"), list(product([0.05, 0.4], [2, 12])))
def test_an_equal_revision_is_seldom_accused_however_short_the_record(rate, record):
    def given(faults):
        old = {GROUP: Score(record, faults)}
        accused = chance_of_ever(lambda score: is_worse({GROUP: score}, old, 0.05), rate, 60)
        return accused * math.comb(record, faults) * rate**faults * (1 - rate) ** (record - faults)

    assert sum(map(given, range(record + 1))) <= 0.05


def test_a_busy_group_with_hardly_a_record_does_not_hide_a_broken_one():
    other = Group("other", "1")
    old = {GROUP: Score(500, 1), other: Score(1, 0)}

    assert is_worse({GROUP: Score(20, 10), other: Score(100_000, 0)}, old, 0.004)


def test_lines_that_no_judge_would_write_are_passed_over():
    lines = [f'{CALLS.name}{{tool="a",valid="true"}} {value}' for value in ("1e+06", "2.0", "-1", "NaN", "1e99", "1x")]
    lines += [f'{CALLS.name}{{tool="{tool}",valid="true"}} 1' for tool in ("\x1b[2J", "x" * 200, 'a\\"b')]
    lines += [f'{CALLS.name}{{tool="a"}} 1', f'{CALLS.name}{{later="x",tool="a",valid="true"}} 5', "other_total 1"]

    assert parse("\n".join(lines)) == {(CALLS.name, "a", "true"): 1_000_007}


def test_a_pod_cannot_fill_the_operators_memory_with_series():
    text = "\n".join(f'{CALLS.name}{{tool="t{number}",valid="true"}} 1' for number in range(MOST_SERIES + 5))

    assert len(parse(text)) == MOST_SERIES
