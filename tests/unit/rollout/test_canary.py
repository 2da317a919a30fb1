"""A candidate that has passed its gate takes a growing share of the traffic, by replicas or by a route's weights."""

import pytest

from sandbox.story.serving import merged
from tests.unit.rollout.world import World

ROUTE = {"parentRefs": [{"name": "public"}], "hostnames": ["kimi.example"]}


def canary(world=None, steps=(10, 50), **spec):
    world = world or World(**{"replicas": 4} | spec).run()
    world.edit(rollout={"canary": {"steps": list(steps), "calls": 40}}).change_engine("second")
    return world.run(lambda: world.status.phase == "Canary", minutes=2).run(seconds=30)


def serve(world, calls, bad=0, bad_before=0):
    """Each pod that has traffic serves so many calls. `bad` of the canary's are invalid, and `bad_before` of others."""
    faults = {"first": bad_before, "second": bad}
    world.traffic(5, lambda pod: {"good": calls - faults[world.label(pod)], "bad": faults[world.label(pod)]})
    return world.run(seconds=40)


def shares(world):
    return world.serving.count("first"), world.serving.count("second"), world.status.sharing.percent


def test_without_a_route_shares_go_by_replicas_and_the_status_gives_the_real_one():
    world = canary(gpus=5, networkPolicy={"enabled": True})
    assert shares(world) == shares(serve(world, 39)) == (4, 1, 20)
    assert "has 20% of the traffic" in world.message and "39 of 40 calls at its step of 10%" in world.message
    (policy,) = world.all("NetworkPolicy")
    assert world.status.candidate.revision in policy["spec"]["podSelector"]["matchExpressions"][1]["values"]

    assert shares(serve(world, 1)) == (2, 2, 50)
    serve(world, 20).run()

    assert (world.serving, world.status.sharing, world.status.stable.canary.outcome) == (["second"] * 4, None, "passed")


def test_a_route_gives_exact_shares_even_of_one_replica_and_the_service_stays_with_stable():
    world = canary(replicas=1, route=ROUTE)
    stable, candidate = (f"m-{one.revision}-preview" for one in (world.status.stable, world.status.candidate))
    assert (world.weights, world.status.sharing.percent, world.status.replicas) == ({stable: 90, candidate: 10}, 10, 1)

    assert serve(world, 40).weights == {stable: 50, candidate: 50}
    assert (serve(world, 40).weights, world.serving) == ({"m": 1}, ["second"])


def test_a_weight_is_no_more_than_the_ready_replicas_can_carry():
    world = canary(steps=[75], route=ROUTE, rollout={"maxSurge": 0, "maxUnavailable": 1})
    assert shares(world) == (1, 3, 75)

    world.api.refuse("Pod")
    world.delete(world.all("Pod", "engine")[-1])

    assert shares(world.run()) == (1, 2, 50)


@pytest.mark.parametrize("spec", [{}, {"route": ROUTE}])
def test_a_canary_that_does_worse_is_withdrawn_above_the_floor(spec):
    world, counts = canary(steps=[50], gpus=5, **spec), []
    world.after_write = lambda write, before: counts.append(len(world.serving))

    serve(world, 100, bad=30).run()

    assert (world.reason, world.serving, world.status.sharing) == ("CanaryFailed", ["first"] * 4, None)
    assert min(counts) == 4 and len(world.workloads()) == 1 and world.weights in ({}, {"m": 1})


def test_a_canary_that_hangs_is_not_taken_for_one_that_nobody_called():
    world = canary()
    world.traffic(10, lambda pod: {"good": 1} if world.label(pod) == "first" else {"hung": 1}).run(minutes=7)

    assert (world.reason, world.serving) == ("CanaryFailed", ["first"] * 4) and "no token" in world.message


def test_it_is_compared_with_stable_over_the_same_time_even_after_a_restart():
    world = serve(World(replicas=4).run(), 500)
    serve(canary(world, steps=[10]).restart(), 200, bad=60, bad_before=60)

    assert "CanaryEnded" in world.events and "Rejected" not in world.events


@pytest.mark.parametrize("step", [0, 1])
@pytest.mark.parametrize(("verb", "serving"), [("promote", "second"), ("abort", "first")])
def test_promote_and_abort_work_at_every_step(step, verb, serving):
    world = serve(canary(route=ROUTE), 40 * step)

    world.ask(verb, world.status.candidate.revision).run()

    assert (world.serving, world.weights) == ([serving] * 4, {"m": 1})


def test_a_canary_outlives_the_status_and_a_restore():
    world = serve(serve(canary(), 40), 5)
    world.after_write = lambda write, before: pytest.fail("it was moved") if shares(world)[:2] != (2, 2) else None
    assert "10 of 40 calls at its step of 50%" in world.lose_status().restart().run().message

    world.after_write, backup = lambda write, before: None, world.backup()
    world.wipe(keep_pods=True).restore(backup).restart().run()

    assert shares(world) == (2, 2, 50) and "10 of 40 calls" in world.message


def test_an_edit_takes_the_traffic_back_before_the_next_candidate_starts():
    world = canary(steps=[50])
    world.after_write = lambda write, before: "bad" in map(world.label, world.selected()) and pytest.fail("selected")

    world.change_engine("bad").run(minutes=2)

    assert (world.reason, world.serving) == ("GateFailed", ["first"] * 4)


def test_with_no_calls_each_step_ends_at_its_timeout_and_the_status_says_so():
    world = canary().run(minutes=90)
    assert (world.status.phase, shares(world)) == ("Canary", (2, 2, 50))

    assert world.run(minutes=35).serving == ["second"] * 4 and "Too few calls" in world.status.warnings[-1]


def test_one_replica_with_no_spare_has_no_canary():
    world = World(gpus=1, rollout={"maxUnavailable": 1, "canary": {}}).run().change_engine("second").run(minutes=3)

    assert world.serving == ["second"] and "no replica serves beside" in world.status.warnings[-1]


def test_the_route_is_mended_keeps_a_users_timeout_and_reports_its_gateway():
    world = World(route=ROUTE)
    world.installed = set()
    assert world.restart().run().reason == "MissingCRD"
    world.installed = {"HTTPRoute"}
    (route,) = world.run().all("HTTPRoute")
    assert "No gateway has taken up" in world.status.warnings[-1]

    refused = {"type": "Accepted", "status": "False", "reason": "NotAllowedByListeners"}
    rule = route["spec"]["rules"][0] | {"timeouts": {"request": "0s"}}
    status = {"parents": [{"parentRef": {"name": "public"}, "conditions": [refused]}]}
    world.put(merged(route, {"spec": {"rules": [rule | {"matches": []}]}, "status": status}))
    (route,) = world.edit(route={"hostnames": None}).run().all("HTTPRoute")

    assert route["spec"]["rules"] == [rule] and "hostnames" not in route["spec"]
    assert "NotAllowedByListeners" in world.status.warnings[-1]
    assert world.edit(route=None).run().all("HTTPRoute") == []
