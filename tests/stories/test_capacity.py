"""Scarce GPUs and lost nodes, with the real scheduler."""

import pytest

from sandbox.objects import holds
from sandbox.story.serving import answered_by, simulating

pytestmark = pytest.mark.usefixtures("brief_gates")

ONE_GPU = {"gpus": 1}


def test_with_a_spare_gpu_set_no_replica_is_lost_and_no_request_fails(serve, gpu_nodes, witness):
    serving = serve(replicas=2, engine=ONE_GPU, podTemplate=gpu_nodes(1, 1, 1), rollout={"drainTimeout": "2s"})
    since = witness.mark()

    with serving.traffic() as traffic:
        serving.change_engine("second")
        serving.wait_until("Ready")

    assert (witness.fewest_serving(since), witness.most_engines()) == (2, 3)
    assert (answered_by(traffic), traffic.failures) == ({"first", "second"}, [])


def test_a_candidate_without_a_gpu_is_not_blamed_and_borrows_one_once_it_may(serve, gpu_nodes, witness):
    serving = serve(replicas=2, engine=ONE_GPU, podTemplate=gpu_nodes(1, 1))
    since = witness.mark()

    serving.change_engine("second")
    serving.wait_until("InsufficientResources")
    assert "It needs 1 nvidia.com/gpu" in serving.message and "rollout.maxUnavailable to 1" in serving.message

    serving.edit(rollout={"maxUnavailable": 1})
    serving.wait_until("Ready")

    assert serving.events[3:] == ["Started", "Passed", "Promoted"]
    assert witness.fewest_serving(since) == 1


def test_the_only_replica_is_restored_when_its_replacement_fails_and_the_downtime_is_stated(serve, gpu_nodes, witness):
    serving = serve(engine=ONE_GPU, podTemplate=gpu_nodes(1), rollout={"maxSurge": 0, "maxUnavailable": 1})
    first = serving.stable.revision

    serving.change_engine("lossy", "lose-calls")
    serving.wait_until("Rejected")
    downtime = serving.wait_for("the end of the downtime", lambda status: status.downtime.until and status.downtime)

    assert downtime.seconds > 0 and len(serving.pods(first)) == 1
    assert witness.most_engines() == 1
    assert "Downtime" in {item["reason"] for status in witness.statuses() for item in status.get("conditions", [])}


def test_weights_are_fetched_before_stable_is_stopped(serve, gpu_nodes, put, faults, sandbox, namespace):
    request = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    put("PersistentVolumeClaim", "weights", spec=request)
    serving = serve(
        model={"name": "org/small", "revision": "a" * 40, "cache": {"claimName": "weights"}},
        engine=ONE_GPU,
        podTemplate=gpu_nodes(1),
        rollout={"maxSurge": 0, "maxUnavailable": 1},
    )
    assert "ReadWriteMany" in serving.status.warnings[0]

    faults.set("second", "hub-error")
    serving.edit(model={"revision": "b" * 40}, engine=faults.engine("second"))
    serving.wait_until("FetchFailing")
    assert (serving.status.ready_replicas, len(serving.pods())) == (1, 1)

    faults.set("second")
    serving.wait_until("Ready")
    assert list(sandbox.claim_directory(namespace, "weights").rglob(f"{'b' * 40}/model.safetensors"))


def test_a_node_lost_in_mid_gate_is_no_rejection(serve, gpu_nodes, faults, sandbox):
    serving = serve(engine=ONE_GPU, podTemplate=gpu_nodes(1, 1, 1))
    faults.set("second", "hang")
    serving.edit(engine=faults.engine("second"))
    serving.wait_for_running_gate()

    sandbox.lose_node(serving.pods(serving.status.candidate.revision)[0]["spec"]["nodeName"])
    faults.set("second")

    serving.wait_until("Ready")
    assert serving.events[3:] == ["Started", "Inconclusive", "Passed", "Promoted"]


def test_a_shift_that_loses_its_spare_node_keeps_the_floor_and_goes_on_with_the_next(serve, gpu_nodes, sandbox):
    serving = serve(replicas=3, engine=ONE_GPU, podTemplate=gpu_nodes(1, 1, 1, 1))
    first = serving.stable.revision
    serving.edit(engine=simulating("second", "slow-start=2"))
    serving.wait_until("Shifting")

    staying = [pod for pod in serving.pods(first) if "deletionTimestamp" not in pod["metadata"]]
    sandbox.lose_node(staying[-1]["spec"]["nodeName"])
    serving.wait_for("all that fits", lambda status: status.ready_replicas == 3 and "Insufficient" in serving.message)

    gpu_nodes(1)
    serving.wait_until("Ready")
    assert sum(holds(pod, "Ready") for pod in serving.pods(serving.stable.revision)) == 3
    assert "RolledBack" not in serving.events


def test_a_drain_takes_one_replica_at_a_time_and_is_not_blocked_for_ever(serve, gpu_nodes):
    serving = serve(replicas=2, engine=ONE_GPU | simulating("first", "slow-start=2"), podTemplate=gpu_nodes(2))
    (node,) = {pod["spec"]["nodeName"] for pod in serving.pods()}
    gpu_nodes(2)

    with serving.traffic() as traffic:
        serving.kubectl("drain", node, "--pod-selector=toolserving.dev/role=engine", "--delete-emptydir-data")

    assert traffic.failures == []
    assert node not in {pod["spec"]["nodeName"] for pod in serving.pods()}
