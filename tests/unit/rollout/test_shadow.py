"""A candidate is compared with the serving revision on copies of real requests, which no user waits for."""

import json
import random

import pytest

from tests.unit.rollout.judges import tally
from tests.unit.rollout.world import World
from toolserving.pod.live.exchange import Tally
from toolserving.pod.live.metrics import PAIRS
from toolserving.rollout.live.counts import Counts
from toolserving.rollout.live.pairs import differences, lean_worse
from toolserving.rollout.observe.shadow import SIGNIFICANCE
from toolserving.rollout.observed import Site
from toolserving.workloads.middleware import SHADOW_ORDER
from toolserving.workloads.network import OPERATOR_LABELS

RESULTS = {"call": tally("search"), "fault": tally("search", "schema_violation"), "text": Tally("m", "none", True)}


def shadowing(world=None, **rollout):
    world = world or World(replicas=2).run()
    world.edit(rollout={"shadow": {"requests": 100}} | rollout).change_engine("second")
    return world.run(lambda: world.status.phase == "Shadowing").run(seconds=10)


def copy(world, count, serving="call", candidate="call", callers="1"):
    (pod,) = (pod for pod in world.all("Pod", "engine") if world.label(pod) == "second")
    for caller in callers * count:
        world.judges.counters(pod).count_pair(serving, caller, RESULTS[candidate])
    return world


def orders(world):
    given = [(world.label(pod), pod["metadata"].get("annotations", {})) for pod in world.all("Pod", "engine")]
    return [(label, json.loads(found[SHADOW_ORDER])) for label, found in given if SHADOW_ORDER in found]


def test_copies_go_to_the_candidate_alone_until_it_has_passed():
    world = shadowing()
    (_, serving), (_, sibling), (label, own) = orders(world)
    assert serving == sibling and (label, own["url"], own["token"]) == ("second", None, serving["token"])
    assert (serving["url"], serving["share"]) == (
        f"http://m-{world.status.candidate.revision}-preview.default.svc:8000",
        0.5,
    )
    assert serving["token"] not in json.dumps(world.resource)

    copy(copy(copy(world, 50), 3, "fault", "call"), 4, "call", "fault").run(seconds=20)
    assert "57 of 100 requests" in world.message and world.serving == ["first"] * 2
    copy(world, 43).run()

    assert (world.serving, world.status.stable.shadow.outcome, orders(world)) == (["second"] * 2, "passed", [])


@pytest.mark.parametrize(("result", "words"), [("fault", "schema_violation in search (15)"), ("text", "made no call")])
def test_a_candidate_that_does_worse_is_rejected_before_any_user_meets_it(result, words):
    world = copy(copy(shadowing(), 20), 15, candidate=result).run(seconds=20)

    assert (world.reason, world.serving, orders(world)) == ("ShadowFailed", ["first"] * 2, [])
    assert words in world.message
    assert (
        "past the gate" in world.ask("force-promote", world.status.candidate.revision, "why").run().entries[-1].message
    )


def test_what_fails_on_both_revisions_rejects_nothing():
    assert copy(shadowing(), 100, "fault", "fault").run().serving == ["second"] * 2


@pytest.mark.parametrize(("failing", "serving"), [("1/9 2/9", "second"), ("1/5 2/5", "first")])
def test_a_peer_that_poses_as_the_gateways_callers_cannot_force_a_rejection(failing, serving):
    world = World(replicas=2).run().traffic(5, lambda pod: {"good": 1, "callers": ["1/5", "2/5"]})

    copy(shadowing(world), 50, candidate="fault", callers=failing.split()).run()

    assert world.serving == [serving] * 2


def test_one_caller_cannot_force_a_rejection_where_others_call_too():
    world = World(replicas=2).run().traffic(5, lambda pod: {"good": 1, "callers": "12"})
    copy(shadowing(world), 100, candidate="fault", callers="3").run()
    assert world.serving == ["second"] * 2 and "one caller of several" in world.status.warnings[-1]

    assert copy(shadowing(), 15, candidate="fault", callers="12").run().reason == "ShadowFailed"


def test_an_equal_revision_is_rejected_in_few_shadows_however_often_it_is_looked_at():
    chance, rejected = random.Random(0), 0
    for _ in range(200):
        counts = Counts()
        for _ in range(60):
            counts[(PAIRS.name, *chance.sample(["call", "fault"], 2), "1")] += 1
            if lean_worse(differences(counts, "fault", ["call"]), SIGNIFICANCE):
                rejected += 1
                break
    assert rejected <= 2


def test_too_few_requests_are_no_verdict_and_the_status_says_so():
    world = copy(shadowing(startTimeout="5m"), 7).run(minutes=29)
    assert world.conditions >= {"Reconciling"} and world.status.phase == "Shadowing"

    assert world.run(minutes=3).serving == ["second"] * 2
    assert "Too few requests came in 30m of shadow. 7 of 100" in world.status.warnings[-1]


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"live": {"enabled": False}}, "too old to copy"),
        ({"rollout": {"maxSurge": 0, "maxUnavailable": 1}}, "no replica"),
    ],
)
def test_where_nothing_can_send_copies_the_rollout_goes_on_and_says_why(spec, words):
    world = World(**spec).run().edit(live=None, rollout={"shadow": {}}).change_engine("second").run(minutes=2)

    assert world.serving == ["second"] and words in world.status.warnings[-1]


def test_a_shadow_outlives_the_status_the_operator_and_the_candidates_pod():
    world = copy(shadowing(), 60).run(seconds=20)
    before = orders(world)
    world.delete(world.all("Pod", "engine")[-1])

    world.lose_status().restart().run()

    assert orders(world) == before and "60 of 100" in world.message and world.events.count("ShadowStarted") == 1


@pytest.mark.parametrize(("verb", "serving"), [("promote", "second"), ("abort", "first")])
def test_a_user_ends_a_shadow(verb, serving):
    world = shadowing(approval="manual")
    world.ask(verb, world.status.candidate.revision).run()

    assert (world.serving, orders(world)) == ([serving] * 2, [])


def test_approval_comes_after_the_shadow():
    world = copy(shadowing(approval="manual"), 100).run()

    assert (world.status.phase, orders(world)) == ("AwaitingApproval", [])


def test_the_network_policy_admits_serving_pods_and_the_operator():
    world = World(networkPolicy={"enabled": True})
    world.site = Site("gate", namespace="operators")
    (policy,) = shadowing(world.run()).all("NetworkPolicy")

    (own,), (operator,) = (rule["from"] for rule in policy["spec"]["ingress"])
    assert "engine" in own["podSelector"]["matchExpressions"][0]["values"]
    assert operator == {
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "operators"}},
        "podSelector": {"matchLabels": OPERATOR_LABELS},
    }


def test_a_shadow_needs_the_judge():
    assert "needs live.enabled" in World(live={"enabled": False}, rollout={"shadow": {}}).run().message
