"""The checks' corners that tests/integration/test_doctor.py would need a cluster of its own for."""

from fractions import Fraction

import pytest

from sandbox.story.serving import merged
from tests.unit.rollout.test_render import SMALLEST
from toolserving.api import names
from toolserving.api.resource import parse
from toolserving.doctor import admission, install, nodes
from toolserving.doctor.amounts import asked, quantity
from toolserving.doctor.subject import Subject
from toolserving.rollout.observed import Site
from toolserving.rollout.render import render

GI = 2**30


def subject(**changes):
    metadata = {"name": "qwen", "namespace": "models"}
    document = {"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": metadata}
    resource = parse(document | {"spec": merged(SMALLEST, changes)})
    return Subject(resource, render(resource, {}, Site("gate")))


def node(gpus=2, **labels):
    status = {"allocatable": {"nvidia.com/gpu": gpus}, "conditions": [{"type": "Ready", "status": "True"}]}
    return {"metadata": {"name": "a", "labels": labels}, "spec": {}, "status": status}


def running(owner):
    metadata = {"namespace": "models", "labels": {names.NAME: owner}}
    containers = [{"resources": {"limits": {"nvidia.com/gpu": "1"}}}]
    return {"metadata": metadata, "spec": {"nodeName": "a", "containers": containers}}


@pytest.mark.parametrize(
    ("given", "amount"), [("250m", Fraction(1, 4)), ("1.5Gi", 3 * GI // 2), ("1e3", 1000), ("2E", 2 * 10**18), (8, 8)]
)
def test_quantities(given, amount):
    assert quantity(given) == amount


def test_a_sidecar_adds_to_a_pod_and_an_init_container_does_not():
    def cpus(count, **fields):
        return {"resources": {"requests": {"cpu": count}}} | fields

    pod = {"spec": {"containers": [cpus(2)], "initContainers": [cpus(1, restartPolicy="Always"), cpus(2)]}}

    assert asked(pod)["cpu"] == 3


def test_what_a_resource_already_holds_is_free_for_it():
    full = {"hard": {"requests.nvidia.com/gpu": "2"}}
    quota = {"metadata": {"name": "team"}, "spec": full, "status": {"used": full["hard"]}}
    own = [running("qwen")] * 2

    assert nodes.room(subject(), [node()], own).result == admission.quota(subject(), [quota], {}, own).result == "ok"
    assert nodes.room(subject(), [node()], [running("kimi")] * 2).result == "fail"
    assert nodes.room(subject(), [node()], None).result == "unknown"


@pytest.mark.parametrize(
    ("rule", "result"),
    [
        ({"key": "memory", "operator": "In", "values": ["80", "141"]}, "ok"),
        ({"key": "memory", "operator": "NotIn", "values": ["80"]}, "fail"),
        ({"key": "memory", "operator": "Gt", "values": ["80"]}, "fail"),
        ({"key": "memory", "operator": "Lt", "values": ["81"]}, "ok"),
        ({"key": "spot", "operator": "DoesNotExist"}, "ok"),
        ({"key": "spot", "operator": "Exists"}, "fail"),
    ],
)
def test_node_affinity(rule, result):
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [rule]}]}}
    asking = subject(podTemplate={"spec": {"affinity": {"nodeAffinity": required}}})

    assert nodes.room(asking, [node(memory="80")], []).result == result


def test_gpus_too_small_for_the_weights_and_an_old_image_on_blackwell():
    labels = {"cuda.driver.major": "580", "gpu.memory": "24576", "gpu.compute.major": "10"}
    there = [node(**{f"nvidia.com/{key}": value for key, value in labels.items()})]

    assert "may get 24Gi of GPU memory" in nodes.hardware(subject(), there, 30 * GI).message
    assert nodes.hardware(subject(engine={"gpus": 2}), there, 30 * GI).result == "ok"
    assert "FlashInfer" in nodes.hardware(subject(engine={"version": "0.25.0"}), there, None).message
    assert nodes.hardware(subject(), [node()], None).result == "unknown"


def test_an_ipv6_cluster_needs_its_own_wildcard_and_rdma_needs_locked_memory():
    api = {"spec": {"ipFamilies": ["IPv6"]}}

    assert install.network(subject(), api, []).result == "fail"
    assert install.network(subject(engine={"args": ["--host", "::"]}), api, []).result == "ok"
    assert "RDMA" in install.network(subject(engine={"nodes": 2}), None, []).message


def test_exactly_one_ready_operator_must_watch_the_namespace():
    def operator(*args, ready=1):
        spec = {"template": {"spec": {"containers": [{"args": ["operator", *args]}]}}}
        metadata = {"namespace": "system", "name": "toolserving"}
        return install.Operator({"metadata": metadata, "spec": spec, "status": {"readyReplicas": ready}})

    def judged(*operators):
        return install.operator(operators, "models")

    assert judged(operator("--namespace=other"), operator("--namespace", "models")).result == "ok"
    assert "No operator watches" in judged(operator("--namespace=other")).message
    assert "both watch" in judged(operator(), operator()).message
    assert "no ready pod" in judged(operator(ready=0)).message
