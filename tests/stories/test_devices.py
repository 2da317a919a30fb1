"""GPUs by Dynamic Resource Allocation, with the real scheduler, claim controller and quotas, and no driver."""

import pytest

from sandbox.devices import DRIVER, claim_template

pytestmark = pytest.mark.usefixtures("brief_gates")

ONE_DEVICE = {"gpus": 1, "resourceClaimTemplate": "one"}


def test_a_claim_waits_for_its_template_its_class_and_a_free_device_and_then_borrows_one(
    apply, device_nodes, stage, namespace, witness
):
    serving = apply(replicas=2, engine=ONE_DEVICE, podTemplate=device_nodes(1, 1))
    serving.wait_until("MissingClaimTemplate")
    assert "ResourceClaimTemplate one does not exist" in serving.message and not serving.children("Deployment")

    stage.apply(claim_template(namespace, "one", 1, selectors=[{"cel": {"expression": "device.attributes.a.b == 1"}}]))
    serving.wait_until("Unschedulable")
    assert "no such key: b" in serving.message

    serving.kubectl("delete", "resourceclaimtemplate", "one")
    serving.wait_until("MissingClaimTemplate")
    stage.apply(claim_template(namespace, "typo", 2, deviceClassName="absent"), claim_template(namespace, "one", 1))
    serving.wait_until("Ready")
    since = witness.mark()

    serving.edit(engine={"resourceClaimTemplate": "typo"})
    serving.wait_until("Unschedulable")
    assert serving.message.endswith("device class absent does not exist.")
    assert "engine.gpus is 1, but ResourceClaimTemplate typo gives each pod 2 absent." in serving.status.warnings

    serving.edit(engine=ONE_DEVICE | {"args": ["--seed=1"]})
    serving.wait_until("InsufficientResources")
    assert "2 cannot allocate all claims. It needs 1 device by ResourceClaimTemplate one." in serving.message

    serving.edit(rollout={"maxUnavailable": 1})
    serving.wait_until("Ready")
    assert serving.events[-3:] == ["Started", "Passed", "Promoted"] and witness.fewest_serving(since) == 1


def test_a_full_quota_on_the_device_class_is_named_and_borrowed_from(serve, device_nodes, stage, namespace, put):
    limited = f"{DRIVER}.deviceclass.resource.k8s.io/devices"
    put("ResourceQuota", "gpus", spec={"hard": {limited: 1}})
    stage.apply(claim_template(namespace, "one", 1))
    serving = serve(engine=ONE_DEVICE, podTemplate=device_nodes(2))

    serving.change_engine("second")
    serving.wait_until("PodRefused")
    assert f"exceeded quota: gpus, requested: {limited}=1" in serving.message and "Raise the quota" in serving.message
    (refused,) = serving.pods(serving.status.candidate.revision)

    serving.edit(rollout={"maxUnavailable": 1})
    serving.wait_until("Ready")
    (pod,) = serving.pods()
    assert pod["metadata"]["uid"] != refused["metadata"]["uid"], "it sat out the claim controller's back-off"
