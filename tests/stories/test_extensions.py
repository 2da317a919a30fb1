"""LeaderWorkerSet and InferencePool, with no controller for either.

By default their CRDs are stand-ins with no schema. STORIES_CRDS names a folder with the real ones.
"""

import pytest

from sandbox.devices import claim_template
from sandbox.story.extensions import install
from sandbox.story.serving import merged
from toolserving.api import names

pytestmark = pytest.mark.usefixtures("brief_gates")

LWS = "leaderworkerset.sigs.k8s.io"


def make_group(serving, lws):
    """The pods that LeaderWorkerSet's controller would make for the first replica."""
    name, group = lws["metadata"]["name"], lws["spec"]["leaderWorkerTemplate"]
    for index, template in enumerate([group["leaderTemplate"], group["workerTemplate"]]):
        marks = {"labels": {f"{LWS}/group-index": "0"}, "annotations": {f"{LWS}/size": str(group["size"])}}
        pod = merged(template, {"metadata": {"name": f"{name}-0-{index}", "namespace": serving.namespace} | marks})
        given = {"LWS_WORKER_INDEX": str(index), "LWS_LEADER_ADDRESS": f"{name}-0"}
        pod["spec"]["containers"][0]["env"] += [{"name": key, "value": value} for key, value in given.items()]
        serving.stage.apply({"apiVersion": "v1", "kind": "Pod"} | pod)


def test_a_model_on_two_nodes_asks_for_leader_worker_set_and_is_then_one_replica(apply, stage, gpu_nodes):
    serving = apply(engine={"gpus": 2, "nodes": 2, "pipelineParallel": 2}, podTemplate=gpu_nodes(2, 2))
    serving.wait_until("MissingCRD")
    assert "Install it" in serving.message

    install(stage, "LeaderWorkerSet")
    serving.wait_until("Starting")
    make_group(serving, *serving.wait_for("its workload", lambda _: serving.children("LeaderWorkerSet")))

    serving.wait_until("Ready")
    assert (serving.status.replicas, serving.stable.gpus, len(serving.children("Pod", "worker"))) == (1, 4, 1)
    assert serving.children("LeaderWorkerSet")[0]["metadata"]["generation"] == 1


def test_each_pod_of_a_group_claims_devices_of_its_own(apply, stage, namespace, device_nodes):
    install(stage, "LeaderWorkerSet")
    stage.apply(claim_template(namespace, "two", 2))
    serving = apply(engine={"gpus": 2, "nodes": 2, "resourceClaimTemplate": "two"}, podTemplate=device_nodes(2, 1))
    make_group(serving, *serving.wait_for("its workload", lambda _: serving.children("LeaderWorkerSet")))

    serving.wait_until("InsufficientResources")
    assert "It needs 4 devices by ResourceClaimTemplate two" in serving.message


def test_an_inference_pool_selects_what_the_service_does(apply, stage, sandbox):
    serving = apply(inferencePool={"endpointPicker": {"name": "picker"}})
    serving.wait_until("MissingCRD")
    install(stage, "InferencePool")
    serving.wait_until("Ready")

    for label, fault, ending in (("lossy", "lose-calls", "Rejected"), ("second", "", "Ready")):
        serving.change_engine(label, fault)
        serving.wait_until(ending)
        (pool,) = serving.children("InferencePool")
        assert pool["spec"]["selector"]["matchLabels"][names.REVISION] == serving.stable.revision
