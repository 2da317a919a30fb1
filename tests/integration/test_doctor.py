"""`doctor` against a real API server, with its real admission, and a registry and a hub on loopback.

No controller runs, so the tests write the status of nodes, quotas and the operator themselves.
"""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from click.testing import CliRunner

from sandbox import bundle
from sandbox.cluster import Cluster
from sandbox.devices import DRIVER, claim_template, device_class, resource_slice
from sandbox.registry import Registry
from sandbox.story.serving import merged
from sandbox.tools import ROOT
from tests.examples import RESOURCES
from toolserving.api import names
from toolserving.cli import main
from toolserving.cli._connection import Connection

GI = 2**30
NUMBERS = itertools.count()


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        files = {"model-00001-of-00001.safetensors": 16 * GI, "original/consolidated.pth": 16 * GI, "README.md": 9}
        about = {"sha": "c" * 40, "gated": "gated" in self.path and "manual"}
        about["siblings"] = [{"rfilename": name, "size": size} for name, size in files.items()]
        locked = self.path.endswith("/auth-check") and self.headers["Authorization"] != "Bearer hunter2"
        self.send_response(401 if locked or "absent" in self.path else 200)
        self.end_headers()
        self.wfile.write(json.dumps(about).encode())

    def log_message(self, *_):
        pass


class Place:
    """A cluster that can run the resource of `doctor()`, as it stands."""

    def __init__(self, cluster, registry, hub):
        self.cluster, self.api = cluster, Connection(cluster.kubeconfig, None, 60)
        self.spec = {
            "model": {"name": "Qwen/Qwen3-8B", "cache": {"claimName": "weights"}},
            "engine": {"version": "0.31.0", "image": f"{registry.host}/vllm/vllm-openai"},
        }
        self.hub = hub

    def create(self, *objects):
        self.cluster.kubectl("create", "--validate=false", "--filename=-", input="".join(map(json.dumps, objects)))

    def object(self, kind, name, api="v1", **body):
        metadata = {"name": name, "namespace": self.namespace} | body.pop("metadata", {})
        return {"apiVersion": api, "kind": kind, "metadata": metadata} | body

    def claim(self, name, size="100Gi", mode="ReadWriteMany", kind="shared"):
        spec = {"accessModes": [mode], "storageClassName": kind, "resources": {"requests": {"storage": size}}}
        return self.object("PersistentVolumeClaim", name, spec=spec)

    def enter(self, **metadata):
        self.namespace = f"team-{next(NUMBERS)}"
        namespace = self.object("Namespace", self.namespace, metadata=metadata)
        self.create(namespace, self.object("ServiceAccount", "default"), self.claim("weights"))

    def quota(self, hard, used=None):
        self.create(self.object("ResourceQuota", "team", spec={"hard": hard}))
        status = {"hard": hard, "used": dict.fromkeys(hard, "0") | (used or {})}
        self.api.merge(f"/api/v1/namespaces/{self.namespace}/resourcequotas/team/status", {"status": status})

    def run(self, *args, input=None, kubeconfig=None):
        # Any address but loopback would go to a proxy that is not there.
        env = {"KUBECONFIG": str(kubeconfig or self.cluster.kubeconfig), "HF_ENDPOINT": self.hub}
        env |= {"https_proxy": "http://127.0.0.1:1", "no_proxy": "127.0.0.1"}
        return CliRunner().invoke(main, ["doctor", "-n", self.namespace, *args], input, env, catch_exceptions=False)

    def file(self, *others, **changes):
        resource = self.object(names.KIND, "qwen", names.API_VERSION, spec=merged(self.spec, changes))
        return yaml.safe_dump_all([resource, *others])

    def doctor(self, *others, kubeconfig=None, **changes):
        """Each check that is not `ok`, as its line reads."""
        result = self.run("-", "-o", "json", input=self.file(*others, **changes), kubeconfig=kubeconfig)
        answer = json.loads(result.stdout)
        rows = [row for row in answer["checks"] if row["result"] != "ok"]
        assert result.exit_code == (not answer["ok"]) == any(row["result"] == "fail" for row in rows)
        assert all(row["fix"] for row in rows if row["result"] != "unknown")
        assert "hunter2" not in result.output
        return {row["check"]: f"{row['result']}: {row['message']} {row['fix']}" for row in rows}


def node(name, gpus, pool, driver="580", taints=()):
    labels = {"pool": pool, "nvidia.com/cuda.driver-version.major": driver, "nvidia.com/gpu.memory": "81559"}
    room = {"cpu": "64", "memory": "512Gi", "ephemeral-storage": "200Gi", "nvidia.com/gpu": gpus}
    status = {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]}
    metadata = {"name": name, "labels": labels}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {"taints": taints}, "status": status}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    with (
        Cluster(tmp_path_factory.mktemp("doctor"), controllers=False, audit=True) as cluster,
        Registry() as registry,
        ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub,
    ):
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        registry.push("vllm/vllm-openai", "v0.31.0")
        place = Place(cluster, registry, f"http://127.0.0.1:{hub.server_port}")
        place.enter()
        place.before_install = place.run()

        cluster.install_operator()
        operator = f"/apis/apps/v1/namespaces/{bundle.NAMESPACE}/deployments/{bundle.NAME}/status"
        place.api.merge(operator, {"status": {"replicas": 2, "readyReplicas": 2}})
        reserved = [{"key": "reserved", "effect": "NoSchedule"}]
        nodes = [node("a", "8", "h100"), node("b", "8", "h100"), node("old", "8", "old", "550", reserved)]
        storage = "storage.k8s.io/v1"
        default = {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
        busy = {"name": "busy", "image": "busy", "resources": {"limits": {"nvidia.com/gpu": "6"}}}
        place.create(
            *nodes,
            place.object("StorageClass", "shared", storage, provisioner="shared.example"),
            place.object("StorageClass", "nfs", storage, provisioner="nfs.example"),
            place.object("StorageClass", "disk", storage, provisioner="ebs.csi.aws.com", metadata=default),
            place.object("CSIDriver", "nfs.example", storage, spec={}),
            place.object("Pod", "busy", spec={"nodeName": "a", "containers": [busy]}),
        )
        for each in nodes:  # A new node is tainted as not ready, until a controller sees that it is.
            place.api.merge(f"/api/v1/nodes/{each['metadata']['name']}", {"spec": each["spec"]})
        yield place
        hub.shutdown()


@pytest.fixture
def place(whole):
    whole.enter()
    return whole


def test_a_bare_cluster_is_told_what_to_install(whole):
    lines = whole.before_install.stdout.splitlines()

    assert whole.before_install.exit_code == 1
    assert [line.split()[:2] for line in lines if "toolserving manifests" in line] == [
        ["fail", "crd"],
        ["fail", "operator"],
    ]
    assert lines[-1] == "3 ok, 1 warn, 2 fail."


def test_without_a_file_it_counts_free_gpus(place):
    result = place.run()

    assert result.exit_code == 0
    assert "Free: 18 of 24 nvidia.com/gpu." in result.stdout


def test_a_resource_that_fits_passes_every_check_and_nothing_is_written(place):
    before = len(place.cluster.writes())

    assert place.doctor() == {}
    ours = [write for write in place.cluster.writes()[before:] if "apiserver" not in write["user"]["username"]]
    assert ours and all("dryRun=All" in write["requestURI"] for write in ours)


def test_the_defaults_pass_the_restricted_level_an_ordinary_quota_and_a_limit_range(whole):
    whole.enter(labels={"pod-security.kubernetes.io/enforce": "restricted"})
    whole.quota({"requests.cpu": "8", "limits.cpu": "8", "requests.memory": "64Gi", "limits.memory": "64Gi"})
    limit = {"type": "Container", "min": {"cpu": "250m", "memory": "256Mi"}, "max": {"cpu": "2", "memory": "16Gi"}}
    whole.create(whole.object("LimitRange", "usual", spec={"limits": [limit]}))

    assert whole.doctor() == {}


def test_a_pod_that_the_namespace_refuses_is_named_with_the_template_that_mends_it(place):
    limit = {"type": "Container", "min": {"cpu": "500m"}}
    place.create(place.object("LimitRange", "large", spec={"limits": [limit]}))
    patch = {"spec": {"containers": [{"name": "gate", "resources": {"requests": {"cpu": "500m"}}}]}}

    (line,) = place.doctor().values()
    assert "gate pod is refused" in line and "minimum cpu usage" in line and "gate.podTemplate" in line
    assert place.doctor(gate={"podTemplate": patch}) == {}
    assert "nodeSelecter" in place.doctor(podTemplate={"spec": {"nodeSelecter": {}}})["admission"]


def test_pod_security_and_openshift(whole):
    whole.enter(labels={"pod-security.kubernetes.io/enforce": "restricted"})
    root = {"spec": {"securityContext": {"runAsNonRoot": False, "runAsUser": 0}}}
    assert 'fail: The fetch pod violates PodSecurity "restricted' in whole.doctor(podTemplate=root)["pod-security"]

    whole.enter(annotations={"openshift.io/sa.scc.uid-range": "1000540000/10000"})
    example = yaml.safe_load((ROOT / "examples/more/openshift.yaml").read_text())
    assert "openshift.yaml" in whole.doctor()["pod-security"]
    assert whole.doctor(podTemplate=example["spec"]["podTemplate"]) == {}


def test_a_quota_must_hold_every_replica_and_should_hold_a_candidate(place):
    place.quota({"requests.nvidia.com/gpu": "4"}, used={"requests.nvidia.com/gpu": "2"})

    assert place.doctor(replicas=3)["quota"].startswith("fail: Quota team has 2 requests.nvidia.com/gpu left")
    assert place.doctor(replicas=2)["quota"].startswith("warn")
    assert place.doctor(replicas=2, rollout={"maxUnavailable": 1}) == {}


def test_devices_are_counted_from_slices_claims_and_the_quota_of_their_class(place):
    def found(count=2, request=None, replicas=1):
        template = claim_template(place.namespace, "gpus", count, **request or {})
        return place.doctor(template, replicas=replicas, engine={"gpus": 2, "resourceClaimTemplate": "gpus"})

    assert "does not exist" in place.doctor(engine={"resourceClaimTemplate": "typo"})["devices"]
    assert f"DeviceClass {DRIVER}, which does not exist" in found()["devices"]
    place.create(device_class())
    assert found()["gpus"].startswith(f"fail: No node has {DRIVER}. Set engine.accelerator to nvidia.com/gpu")

    spec = claim_template(place.namespace, "held", 1)["spec"]["spec"]
    place.create(resource_slice("b", 5), place.object("ResourceClaim", "held", "resource.k8s.io/v1", spec=spec))
    assert found() == {} and found(1)["devices"].startswith("warn: engine.gpus is 2, but")
    assert found(None, {"allocationMode": "All"})["gpus"].startswith("unknown: Only the scheduler")

    results = [{"request": "gpus", "driver": DRIVER, "pool": "b", "device": f"gpu-{n}"} for n in range(2)]
    claim = f"/apis/resource.k8s.io/v1/namespaces/{place.namespace}/resourceclaims/held/status"
    place.api.merge(claim, {"status": {"allocation": {"devices": {"results": results}}}})
    assert f"3 of 5 {DRIVER}" in place.run().stdout and "not for a candidate" in found()["gpus"]
    assert f"needs 2 {DRIVER}, and the most that a node has free is 3" in found(replicas=2)["gpus"]

    place.quota({f"{DRIVER}.deviceclass.resource.k8s.io/devices": "1"})
    assert found()["quota"].startswith(f"fail: Quota team has 1 {DRIVER}.deviceclass")
    place.cluster.kubectl("delete", "resourceslice", "b")


OLD = {"spec": {"nodeSelector": {"pool": "old"}}}


@pytest.mark.parametrize(
    ("changes", "check", "said"),
    [
        ({"engine": {"gpu": 1}}, "spec", "fail: spec.engine.gpu: unknown field"),
        ({"engine": {"gpus": 4}, "replicas": 3}, "gpus", "fail: There is room for 2 of 3 replicas"),
        ({"engine": {"gpus": 8}}, "gpus", "warn: There is room for the replicas and not for a candidate"),
        ({"engine": {"gpus": 16}}, "gpus", "needs 16 nvidia.com/gpu, and the most that a node has free is 8"),
        ({"engine": {"accelerator": "amd.com/gpu"}}, "gpus", "Set engine.accelerator to nvidia.com/gpu"),
        ({"podTemplate": OLD}, "gpus", "2 outside its nodeSelector; 1 with the taint reserved"),
        ({"podTemplate": merged(OLD, {"spec": {"tolerations": [{"operator": "Exists"}]}})}, "hardware", "fail: A node"),
        ({"engine": {"nodes": 2}}, "crd", "fail: The resource needs LeaderWorkerSet"),
        ({"engine": {"version": "0.35.0"}}, "image", "has no tag v0.35.0"),
        ({"engine": {"digest": f"sha256:{'0' * 64}"}}, "image", "has no digest"),
        ({"model": {"name": "Qwen/Qwen3-absent"}}, "model", "fail: 127.0.0.1"),
        ({"model": {"name": "Qwen/Qwen3-gated"}}, "model", "fail: Qwen/Qwen3-gated is gated. Accept its licence"),
        ({"model": {"adapters": [{"name": "a", "model": "x/gated"}]}}, "adapters", "fail: The adapter a: x/gated is"),
        ({"model": {"cache": {"claimName": "typo"}}}, "cache", "fail: PersistentVolumeClaim typo does not exist"),
        ({"model": {"cache": None}}, "cache", "warn: Each pod downloads 16Gi of weights to its node's disk"),
        ({"model": {"cache": None, "name": "/models/Qwen3-8B"}}, "cache", "warn: No volume is mounted at /models"),
        ({"apiKeySecretRef": {"name": "keys", "key": "a"}}, "secrets", "fail: Secret keys does not exist"),
        ({"gate": {"suites": [{"configMap": {"name": "ours"}}]}}, "references", "ConfigMap ours does not exist"),
    ],
)
def test_each_fault_of_a_resource_is_named_by_its_check(whole, changes, check, said):
    whole.namespace = "team-0"

    assert said in whole.doctor(**changes)[check]


@pytest.mark.parametrize(
    ("claim", "said"),
    [
        ({"size": "10Gi"}, "fail: new has 10Gi, and the weights are 16Gi"),
        ({"mode": "ReadWriteOnce"}, "warn: new is ReadWriteOnce"),
        ({"kind": "typo"}, "fail: new needs StorageClass typo"),
        ({"kind": None}, "fail: new is ReadWriteMany, which StorageClass disk cannot give"),
        ({"kind": "nfs"}, "warn: nfs.example ignores fsGroup"),
    ],
)
def test_a_cache_in_the_file_is_judged_before_it_exists(whole, claim, said):
    whole.namespace = "team-0"

    assert whole.doctor(whole.claim("new", **claim), model={"cache": {"claimName": "new"}})["cache"].startswith(said)


def test_a_gated_model_is_asked_for_with_the_resources_token(place):
    place.create(place.object("Secret", "hub", stringData={"token": "hunter2\n"}))
    model = {"name": "Qwen/Qwen3-gated", "tokenSecretRef": {"name": "hub", "key": "token"}}

    assert place.doctor(model=model) == {}
    assert "has no key typo" in place.doctor(model=merged(model, {"tokenSecretRef": {"key": "typo"}}))["secrets"]


def test_a_service_that_has_the_name_or_would_reach_candidates_is_named(place):
    place.create(place.object("Service", "old", spec={"selector": {"app": "qwen"}, "ports": [{"port": 80}]}))

    assert place.doctor(service={"name": "old"})["network"].startswith("fail: Service old exists")
    assert "reaches candidates" in place.doctor(podTemplate={"metadata": {"labels": {"app": "qwen"}}})["network"]


def test_a_user_with_few_rights_gets_every_check_that_they_may_make(place):
    rules = [{"apiGroups": [names.GROUP], "resources": [names.PLURAL], "verbs": ["create"]}]
    rules.append({"apiGroups": [""], "resources": ["persistentvolumeclaims"], "verbs": ["get"]})
    rbac = "rbac.authorization.k8s.io/v1"
    subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": place.namespace}]
    place.create(
        place.object("Role", "few", rbac, rules=rules),
        place.object("RoleBinding", "few", rbac, roleRef={"kind": "Role", "name": "few"}, subjects=subjects),
    )
    kubeconfig = place.cluster.kubeconfig_for(place.namespace, "default")

    found = place.doctor(kubeconfig=kubeconfig, apiKeySecretRef={"name": "keys", "key": "a"})

    assert all(line.startswith("unknown: You may not") for line in found.values())
    assert set(found) == {"operator", "pod-security", "admission", "quota", "gpus", "hardware", "secrets", "network"}
    assert found["gpus"].startswith("unknown: You may not list nodes in the cluster.")
    assert place.doctor(kubeconfig=kubeconfig, engine={"version": "0.35.0"})["image"].startswith("fail")


def test_a_missing_namespace_and_a_file_for_another_one(place):
    file = place.file()
    place.namespace = "absent"

    assert "kubectl create namespace absent" in place.run("-", input=place.file()).stdout
    assert place.run("-", input=file).exit_code == 2


@pytest.mark.parametrize("example", RESOURCES, ids=lambda path: path.stem)
def test_the_api_server_admits_every_example_and_its_pods(whole, example):
    whole.namespace = "team-0"
    documents = list(yaml.safe_load_all(example.read_text()))
    documents[0]["spec"]["engine"]["image"] = whole.spec["engine"]["image"]

    checks = json.loads(whole.run("-", "-o", "json", input=yaml.safe_dump_all(documents)).stdout)["checks"]

    assert [row["result"] for row in checks if row["check"] in ("spec", "admission")] == ["ok", "ok"]
