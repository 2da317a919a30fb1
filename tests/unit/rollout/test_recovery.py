"""The status is a cache: it can be lost, and a namespace can be restored without it."""

import random

import pytest

from sandbox.story.serving import merged
from tests.unit.rollout.world import World, owners_of, revision, role
from toolserving.api import names


@pytest.fixture
def world():
    """Two promotions, and a rejected edit that is still in the spec."""
    world = World(replicas=2, rollout={"keepPrevious": "0s"}).run().change_engine("second").run()
    return world.change_engine("bad").run()


def memory(world):
    status = world.status
    return status.stable, status.previous, status.quarantine, status.first_passes, status.pins, len(world.jobs)


def uids(world, kind):
    return {body["metadata"]["uid"] for body in world.all(kind)}


def lose_ledger(world):
    for ledger in world.all("ConfigMap", "ledger"):
        world.delete(ledger)
    return world


def keep_serving(world, *labels):
    def check(*_):
        assert world.serving == list(labels)

    world.after_write = check
    return world


@pytest.mark.parametrize("accident", [World.lose_status, World.recreate])
def test_all_is_recovered_and_nothing_is_stopped_or_gated(world, accident):
    before, pods = memory(world), uids(world, "Pod")

    accident(keep_serving(world, "second", "second")).run(minutes=5)

    assert (memory(world), uids(world, "Pod"), world.status.phase) == (before, pods, "Rejected")
    assert world.events.count("Recovered") == len(world.all("ConfigMap", "ledger")) == 1
    assert all(owners_of(body) for body in world.objects.values() if body["kind"] != names.KIND)
    world.after_write = lambda *_: None
    assert world.ask("rollback").run().serving == ["first", "first"]


@pytest.mark.parametrize("seed", range(4))
def test_a_backup_may_come_back_in_any_order(world, seed):
    before, pods, backup = memory(world), uids(world, "Pod"), world.backup()
    resource = backup.pop(0)
    random.Random(seed).shuffle(backup)

    world.wipe(keep_pods=True)
    for body in [*backup[: 3 * seed], resource, *backup[3 * seed :]]:
        world.restore([body]).step()
    world.run(minutes=5)

    assert (memory(world), uids(world, "Pod"), world.serving) == (before, pods, ["second", "second"])
    assert len(world.all("ConfigMap", "report")) == 3


@pytest.fixture
def warm():
    return World(replicas=2, rollout={"keepPrevious": "1h"}).run().change_engine("second").run()


@pytest.mark.parametrize("seed", range(12))
def test_a_warm_revision_stays_warm_through_a_restore_in_any_order(warm, seed):
    before, backup = (warm.status.warm, uids(warm, "Pod")), warm.backup()
    random.Random(seed).shuffle(backup)

    warm.wipe(keep_pods=True)
    for body in backup:
        warm.restore([body]).step()
    warm.run(minutes=5)

    assert before[0] and (warm.status.warm, uids(warm, "Pod")) == before


def test_a_warm_revision_that_the_backup_lacks_is_given_up(warm):
    spare = warm.status.warm.revision
    backup = [body for body in warm.backup() if body["kind"] != "Deployment" or revision(body) != spare]

    warm.wipe().restore(backup).run(minutes=5)

    assert (warm.status.warm, warm.serving) == (None, ["second", "second"])


def test_a_resource_that_came_back_alone_takes_its_ledger_when_that_comes(world):
    before, backup = memory(world), world.backup()
    world.wipe().restore(backup[:1]).run(lambda: world.status.candidate)

    world.restore(backup).run(minutes=5)

    assert (memory(world), world.serving) == (before, ["second", "second"])


def test_a_gate_in_progress_goes_on():
    world = World().run().change_engine("second")
    world.run(lambda: world.status.run)

    world.lose_status().run()

    assert (world.serving, len(world.jobs)) == (["second"], 2)


def test_a_request_that_was_met_is_not_met_again(world):
    world.change_engine("third").run().ask("rollback").run()

    assert world.lose_status().run().serving == ["second", "second"]


def test_an_older_status_gives_way_to_the_ledger():
    world = World().run()
    old = world.resource["status"]
    keep_serving(world.change_engine("second").run(), "second")

    world.put(world.resource | {"status": old})

    assert (world.run().status.phase, len(world.jobs)) == ("Ready", 2)


def test_an_older_ledger_gives_way_to_the_service():
    world = World().run()
    world.api.refuse("ConfigMap", when=lambda body: role(body) == "ledger")
    world.change_engine("second").run()
    assert world.status.phase == "Ready" and "The ledger cannot be written" in world.status.warnings[0]
    world.api.admit_all()

    keep_serving(world, "second").lose_status().run()

    assert (world.status.phase, len(world.status.previous)) == ("Ready", 1)


def test_with_no_ledger_what_serves_is_kept_but_not_taken_for_verified(world):
    stable, pods, stored = world.status.stable, uids(world, "Pod"), uids(lose_ledger(world), "ConfigMap")
    keep_serving(world, "second", "second").lose_status().run(seconds=100)
    assert (world.reason, world.status.ready_replicas, uids(world, "ConfigMap")) == ("Recovering", 2, stored)

    world.run(lambda: world.status.stable)
    assert world.status.condition("Verified").reason == "NoRecord"

    found = world.run(minutes=5).status.stable
    assert (found.revision, found.image, found.served_name) == (stable.revision, stable.image, stable.served_name)
    assert (world.conditions, uids(world, "Pod")) == ({"Available", "Verified", "Stalled"}, pods)


def test_what_another_resource_owns_is_never_adopted(world):
    world.put({"kind": "Application", "metadata": {"name": "other"}})
    owner = {"uid": world.objects["Application", "other"]["metadata"]["uid"], "controller": True}
    world.recreate()
    (budget,) = world.all("PodDisruptionBudget")
    theirs = world.put(merged(budget, {"metadata": {"ownerReferences": [owner]}}))

    assert (world.run().reason, world.all("PodDisruptionBudget")) == ("NameConflict", [theirs])


def test_the_words_and_fields_of_a_later_release_are_read_and_kept(world):
    entry = world.resource["status"]["history"][-1] | {"event": "Shadowed", "copies": 3}
    later = {"phase": "Dreaming", "history": [entry], "stable": {"costs": {"calls": 7}}, "route": "public"}
    world.put(merged(world.resource, {"status": later}))

    status = world.run().resource["status"]

    assert (status["phase"], status["history"]) == ("Rejected", [entry])
    assert (status["stable"]["costs"], status["route"]) == ({"calls": 7}, "public")


def test_a_status_that_cannot_be_read_counts_as_lost(world):
    before = memory(world)
    world.put(merged(world.resource, {"status": {"stable": {"since": "yesterday"}}}))

    world.reconcile()

    assert memory(world.run()) == before


@pytest.mark.parametrize("damage", ["{", "[]", '{"kind": "Deployment", "spec": {}}'])
def test_a_damaged_record_or_ledger_is_made_again(world, damage):
    stable = world.status.stable.revision
    (record,) = (body for body in world.all("ConfigMap", "revision") if revision(body) == stable)
    for body in (record, *world.all("ConfigMap", "ledger")):
        world.put(body | {"data": dict.fromkeys(body["data"], damage)})

    keep_serving(world, "second", "second").run().lose_status().run()

    assert world.objects["ConfigMap", record["metadata"]["name"]]["data"] == record["data"]
    assert (world.status.stable.revision, world.status.warnings) == (stable, [])
