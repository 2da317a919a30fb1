"""The reconciler is safe from a stale cache, and lists a namespace only when it must."""

import json
import time
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import pytest
from aiohttp import web

from tests.unit.rollout.api import key_of
from tests.unit.rollout.process import WATCHED
from tests.unit.rollout.world import World, is_ready
from toolserving.controller.client import Client


def about_to_pass(**spec):
    world = World(**spec).run().change_engine("second")
    world.run(lambda: any(map(is_ready, world.all("Pod", "gate"))))
    world.now += timedelta(minutes=1)
    world.reconcile()
    world.finish(*world.all("Pod", "gate"))
    world.client.lists.clear()
    return world


def switch(world):
    before = world.objects["Service", "m"]
    for _ in range(5):
        world.reconcile()
        if world.objects["Service", "m"] is not before:
            return True
    return False


def test_a_first_rollout_lists_nothing():
    world = World()
    world.now += timedelta(minutes=1)
    world.process.catch_up()  # A new leader trusts its cache after the next list of everything.
    world.client.lists.clear()

    assert world.run(lambda: world.serving).client.lists == []


def test_moving_the_selector_to_a_revision_lists_nothing():
    world = about_to_pass()

    assert switch(world) and world.serving == ["second"]
    assert world.client.lists == []


def test_widening_the_selector_lists_pods_alone():
    world = about_to_pass(replicas=2)

    assert switch(world) and set(world.serving) == {"first", "second"}
    assert set(world.client.lists) == {"Pod"}


@pytest.mark.parametrize("accident", [World.crash, lambda world, pod: world.objects.pop(key_of(pod))])
def test_traffic_does_not_move_to_a_pod_that_failed_unseen(accident):
    world = about_to_pass()
    world.process.catch_up()
    world.deaf = set(WATCHED)

    accident(world, next(pod for pod in world.all("Pod", "engine") if world.label(pod) == "second"))

    assert not switch(world) and world.serving == ["first"]


def test_a_pod_that_came_and_began_to_go_unseen_still_counts_against_the_surge():
    world = World().run()
    world.deaf = {"Pod"}
    world.change_engine("slow")
    for _ in range(2):
        world.reconcile()
        world.run_controllers()
    assert len(world.all("Pod")) == 2

    world.change_engine("second")
    for _ in range(6):
        world.reconcile()
        world.run_controllers()

    assert sorted(map(world.label, world.all("Pod"))) == ["first", "slow"]


@pytest.mark.parametrize("hours", [-1, 0, 1])
async def test_the_api_servers_clock_decides(hours, tmp_path):
    async def answer(request):
        return web.json_response({}, headers={"Date": formatdate(time.time() + hours * 3600, usegmt=True)})

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    config = {
        "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it"}}],
        "clusters": [{"name": "it", "cluster": {"server": f"http://127.0.0.1:{runner.addresses[0][1]}"}}],
    }
    (tmp_path / "kubeconfig").write_text(json.dumps(config))

    async with Client(tmp_path / "kubeconfig", None) as client:
        began = datetime.now(UTC)
        await client.get("Pod", "default", "any")
        ahead = client.now() - datetime.now(UTC)
    await runner.cleanup()

    assert abs(ahead - timedelta(hours=hours)) <= timedelta(seconds=1) + (datetime.now(UTC) - began)
