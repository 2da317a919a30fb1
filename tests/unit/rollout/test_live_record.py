"""What pods count of real traffic reaches the status once, whatever restarts or is lost on the way."""

from datetime import timedelta

import pytest

from tests.unit.rollout.world import World
from toolserving.rollout.live.record import RECORD_KEY


@pytest.fixture
def world():
    return World(replicas=2).run()


def calls(world):
    return world.run(seconds=20).status.stable.live.calls


def test_calls_are_counted_once_through_restarts_and_losses(world):
    world.traffic(10, lambda pod: {"good": 9, "bad": 1})
    live = world.run(seconds=20).status.stable.live
    assert (live.calls, live.schema_accuracy, live.faults) == (40, 0.9, {"schema_violation": 4})

    assert calls(world.restart()) == calls(world.lose_status()) == 40
    first, second = world.selected()
    world.crash(first)
    world.delete(second)
    assert calls(world.restart()) == 40
    world.traffic(5, lambda pod: {"good": 5})
    assert calls(world) == 50
    backup = world.backup()
    assert calls(world.wipe(keep_pods=True).restore(backup).restart()) == 50


def test_with_no_traffic_nothing_is_written_and_later_traffic_is_stored_every_ten_minutes(world):
    world.traffic(5, lambda pod: {"good": 1}).run(hours=2)
    world.writes.clear()
    before = world.resource
    assert world.run(minutes=30).resource is before and not world.writes

    for _ in range(15):
        world.traffic(5, lambda pod: {"good": 1}).run(seconds=55)

    assert len(world.writes) == 2


def test_an_hour_after_a_rollout_the_pods_are_read_less_often_though_nothing_else_happens(world):
    def pauses():
        return {scrape.every for scrape in world.plan(world.objects)[1].scrapes.values()}

    world.change_engine("second").run(minutes=30)
    assert pauses() == {5} and world.wake_at

    world.now = world.wake_at
    assert pauses() == {60}


def test_the_figures_never_fall_though_the_operator_dies_after_its_first_write(world):
    world.judges.reply(world.selected()[0], good=7)
    seen = []
    for _ in range(6):
        world.now += timedelta(seconds=10)
        world.reconcile(dies_after=0)
        seen.append(world.status.stable.live.calls)

    assert seen == sorted(seen) and calls(world) == 7


def test_a_damaged_record_is_made_again_from_the_pods(world):
    assert calls(world.traffic(5, lambda pod: {"good": 3})) == 6
    (record,) = world.all("ConfigMap", "live")

    world.put(record | {"data": {RECORD_KEY: "{"}})

    assert calls(world) == 6


def test_the_record_stays_small_however_many_tools_there_are(world):
    for pod in world.selected():
        for tool in range(190):
            world.judges.reply(pod, good=1, bad=1, tool=f"tool-{tool}", callers="12345")

    assert calls(world.run(seconds=20)) == 3800
    assert len(world.all("ConfigMap", "live")[0]["data"][RECORD_KEY]) < 100_000
