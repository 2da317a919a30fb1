"""What the reconciler does when the cluster refuses, undoes or does not acknowledge a write."""

import pytest

from sandbox.story.serving import merged
from tests.unit.rollout.world import World, role


def two_at_least(body):
    return merged(body, {"spec": {"replicas": max(2, body["spec"]["replicas"])}})


@pytest.mark.parametrize("status", [403, 404, 409, 429, 500, 0])
def test_a_write_that_keeps_failing_takes_no_other_with_it_and_its_cause_is_shown(status):
    world = World().run()
    world.delete(world.objects["Service", "m"])
    world.api.refuse("Service", "the range is full", lambda body: role(body) == "traffic", status)

    world.edit(replicas=2).run()

    assert len(world.all("Pod")) == 2
    assert world.reason == "WriteRefused" and "the range is full" in world.message

    world.api.admit_all()
    assert world.run().serving == ["first", "first"]


def test_one_server_error_stalls_nothing():
    world, stalled, errors = World(), [], iter([True])
    world.api.refuse("Deployment", "etcdserver: leader changed", lambda body: next(errors, False), 500)
    world.after_status = lambda before: stalled.append("Stalled" in world.conditions)

    assert world.run().serving == ["first"] and not any(stalled)


def test_a_refused_write_waits_and_another_to_the_same_object_does_not():
    world, tries = World().run(), []
    world.api.refuse("Deployment", when=lambda body: tries.append(body["spec"]["replicas"]) or tries[-1] > 2)

    world.edit(replicas=3)
    for _ in range(5):
        world.reconcile()
    world.edit(replicas=2).reconcile()

    assert tries == [3, 2]


def test_a_write_that_admission_undoes_is_tried_ever_less_often():
    world = World().run()
    world.api.mutate("Deployment", two_at_least)
    world.put(two_at_least(*world.workloads()))
    before = len(world.writes)

    world.run(hours=1)

    # Once for the outside edit. Then twice at once, after 8, 16, 32, 64, 128 and 256 s, and every 5 minutes.
    assert len(world.writes) - before == 1 + 2 + 6 + 10

    world.api.admit_all()
    assert world.run(minutes=6).serving == ["first"] and world.status.warnings == []


def test_what_admission_adds_to_a_write_is_no_setback():
    world = World()
    world.api.mutate("Deployment", lambda body: merged(body, {"spec": {"minReadySeconds": 5}}))

    world.run().edit(replicas=2).run()

    assert (world.status.phase, world.status.warnings) == ("Ready", [])
    assert not world.step()


def test_a_child_whose_labels_admission_takes_off_is_not_written_in_a_loop():
    world = World()
    world.api.mutate("PodDisruptionBudget", lambda body: merged(body, {"metadata": {"labels": None}}))

    world.run(minutes=2)

    assert world.serving == ["first"] and "takes its label" in world.message
    assert sum(write.key[0] == "PodDisruptionBudget" for write in world.writes) <= 2 + 120 / 8


@pytest.mark.parametrize("lost", range(0, 12, 2))
def test_a_write_whose_reply_is_lost_is_not_made_twice(lost):
    world = World().run().change_engine("second")
    world.deaf = {"Deployment", "Job", "Service", "ConfigMap"}
    writes = iter(range(1000))

    def lose_one(*_):
        world.client.loses_replies = int(next(writes) == lost)

    world.after_write = world.after_status = lose_one
    world.run(lambda: world.serving == ["second"], minutes=5)

    assert len(world.jobs) == 2
