"""What `diff -f` foretells is what the operator then does."""

import pytest

from tests.unit.rollout.world import World, engine
from toolserving.api.resource import parse
from toolserving.rollout.forecast import forecast


def settled():
    return World(model={"name": "org/model"}).run()


def rejected():
    return settled().change_engine("bad").run()


def replaced():
    return settled().change_engine("second").run()


def upgraded():
    return settled().edit(upgrade={"range": "<1"}).publish("0.32.0").run(minutes=5)


@pytest.mark.parametrize(
    ("past", "edit", "effect"),
    [
        (settled, {}, "nothing"),
        (settled, {"replicas": 2, "service": {"port": 80}, "rollout": {"startTimeout": "12h"}}, "nothing"),
        (settled, {"gate": {"concurrency": 4, "podTemplate": {"metadata": {"labels": {"a": "b"}}}}}, "nothing"),
        (settled, {"model": {"revision": "c" * 40}}, "nothing"),
        (settled, {"gate": {"minCalls": 7}}, "verify"),
        (settled, {"engine": {"version": "0.32.0"}}, "restart"),
        (settled, {"rollout": {"drainTimeout": "1m"}}, "restart"),
        (rejected, {}, "nothing"),
        (rejected, {"engine": engine("first")}, "nothing"),
        (rejected, {"gate": {"concurrency": 4}}, "restart"),
        (replaced, {"engine": engine("first")}, "restart"),
        (upgraded, {"replicas": 2}, "nothing"),
        (upgraded, {"upgrade": None}, "restart"),
    ],
)
def test_the_forecast_comes_true(past, edit, effect):
    world = past()
    status, seen = world.status, len(world.entries)

    told = forecast(parse(world.edit(**edit).resource), status, {}.get, world.now)
    events = set(world.run().events[seen:])

    happened = "restart" if events & {"Started", "Promoted"} else "verify" if "Verified" in events else "nothing"
    assert told.effect == happened == effect
