"""What a ResourceClaimTemplate changes in a rollout. tests/stories/test_devices.py has the real scheduler."""

import pytest

from sandbox.devices import claim_template
from sandbox.story.serving import merged
from tests.unit.rollout.world import World, role
from toolserving.workloads import devices

L4 = [{"cel": {"expression": "device.attributes['gpu'].productName == 'L4'"}}]
FULL = {"type": "PodScheduled", "reason": "Unschedulable", "message": "1 cannot allocate all claims."}


def serving(**spec):
    world = World(**spec).edit(engine={"resourceClaimTemplate": "first"})
    world.installed.add(devices.TEMPLATE)
    world.put(claim_template("default", "first", 1))
    return world.run()


def switch(world, name, gpus=1, **request):
    world.put(claim_template("default", name, gpus, **request))
    return world.edit(engine={"resourceClaimTemplate": name, "gpus": gpus})


def hardware(world):
    args = [job for job in world.jobs if role(job) == "gate"][-1]["spec"]["template"]["spec"]["containers"][0]["args"]
    return next(arg for arg in args if arg.startswith("--hardware"))


def test_a_cluster_without_the_api_is_told_so():
    world = World(engine={"resourceClaimTemplate": "first"}).run()

    assert (world.reason, world.workloads()) == ("MissingCRD", []) and "1.34" in world.message


@pytest.mark.parametrize(
    ("change", "borrows"),
    [
        (lambda world: switch(world, "larger", 2), True),
        (lambda world: switch(world, "smaller", selectors=L4), False),
        (lambda world: switch(world, "other", deviceClassName="other"), False),
        (lambda world: world.edit(engine={"resourceClaimTemplate": None}), False),
    ],
)
def test_a_replica_is_stopped_only_for_a_candidate_that_could_use_its_devices(change, borrows):
    world = serving(replicas=2, rollout={"maxUnavailable": 1})
    world._schedule = lambda pod: (
        world.put(pod | {"status": {"conditions": [FULL]}}) if role(pod) == "engine" else World._schedule(world, pod)
    )

    change(world).run(minutes=2)

    assert (world.reason, len(world.serving)) == ("InsufficientResources", 2 - borrows)


def test_a_revision_whose_template_is_gone_is_neither_stopped_for_a_candidate_nor_rolled_back_to():
    world = serving(rollout={"maxSurge": 0, "maxUnavailable": 1})
    first, template = world.status.stable.revision, world.objects.pop((devices.TEMPLATE, "first"))

    switch(world, "second").run(minutes=10)
    assert (world.reason, world.serving, world.status.downtime) == ("MissingClaimTemplate", ["first"], None)
    assert any("ResourceClaimTemplate first" in warning for warning in world.status.warnings)

    world.put(template)
    world.run(minutes=10).delete(template)
    world.ask("rollback", first).run()
    assert world.status.stable.revision != first and "first is gone" in world.status.requests["rollback"].message


def test_the_hardware_is_what_the_template_asks_for_whatever_its_name():
    world = serving()
    first = hardware(world)

    assert hardware(switch(world, "renamed").run(minutes=5)) == first and len(world.jobs) == 2
    assert hardware(switch(world, "renamed", selectors=L4).change_engine("second").run(minutes=5)) != first


def test_only_a_number_of_devices_that_is_known_and_wrong_is_warned_of():
    def warnings(*requests):
        world.put(
            merged(claim_template("default", "first", 1), {"spec": {"spec": {"devices": {"requests": requests}}}})
        )
        return world.run(minutes=10).status.warnings

    world, gpu, cards = serving(), {"deviceClassName": "gpu"}, {"deviceClassName": "nic", "count": 4}

    assert not warnings({"exactly": gpu}, {"exactly": cards})
    assert not warnings({"exactly": cards | {"allocationMode": "All"}})
    assert not warnings({"firstAvailable": [cards, gpu | {"count": 2}]})
    assert "gives each pod 2 gpu" in warnings({"exactly": gpu}, {"exactly": gpu})[0]


@pytest.mark.parametrize(
    ("pod", "said"),
    [
        ({"resourceClaims": [{"name": "accelerators", "resourceClaimName": "x"}]}, "takes the name accelerators"),
        ({"containers": [{"name": "engine", "resources": {"claims": "x"}}]}, "resources.claims a list"),
        ({"containers": [{"name": "engine", "resources": 1}]}, "should be a mapping"),
    ],
)
def test_a_pod_template_that_clashes_with_the_claim_is_refused(pod, said):
    assert said in serving(podTemplate={"spec": pod}).message


def test_other_claims_stay_beside_it_and_no_job_takes_a_device():
    engine = {"name": "engine", "resources": {"claims": [{"name": "nic"}]}}
    nic = {"name": "nic", "resourceClaimTemplateName": "nic"}
    world = serving(
        podTemplate={"spec": {"resourceClaims": [nic], "containers": [engine]}},
        rollout={"maxSurge": 0, "maxUnavailable": 1},
    )
    world.change_engine("second").run(minutes=5)

    (pod,) = world.all("Pod", "engine")
    assert pod["spec"]["containers"][0]["resources"] == {"claims": [{"name": "accelerators"}, {"name": "nic"}]}
    assert {role(job) for job in world.jobs} == {"gate", "fetch"} and "resourceClaim" not in str(world.jobs)
