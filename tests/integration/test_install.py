"""Installing, upgrading and removing, on a real control plane with no nodes: the operator's pods are never run."""

import functools
import json
import re
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from manifests.generate import CHART
from sandbox.cluster import Cluster, SandboxError
from sandbox.tools import ROOT, tool
from tests.unit.install.states import STATES
from tests.waiting import eventually
from toolserving.api import names
from toolserving.api.crd import crd
from toolserving.cli import main

OPERATOR = "system:serviceaccount:toolserving-system:toolserving"
KIND = "toolservings.toolserving.dev"
CRD = f"crd/{KIND}"


def bundle(*options):
    return CliRunner().invoke(main, ["manifests", *options], catch_exceptions=False).stdout


def resource(name):
    spec = {"model": {"name": "Qwen/Qwen3-8B"}, "engine": {"version": "0.31.0"}}
    return json.dumps({"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": {"name": name}, "spec": spec})


def helm(cluster, *args, check=True):
    command = [tool("helm"), f"--kubeconfig={cluster.kubeconfig}", *args]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not (check and done.returncode), done.stderr
    return done.stderr


def allowed(cluster, user, namespace, *requests):
    """Those of the requests, each such as `get pods/log` or `list jobs.batch`, that the API server allows."""
    reviews = []
    for request in requests:
        verb, kind, group, part = re.fullmatch(r"(\w+) (\w+)\.?([^/]*)/?(\w*)", request).groups()
        asked = {"namespace": namespace, "verb": verb, "resource": kind, "group": group, "subresource": part}
        spec = {"user": user, "resourceAttributes": asked}
        reviews.append(
            json.dumps({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": spec})
        )
    answers = cluster.kubectl("create", "--filename=-", "--output=jsonpath={.status.allowed} ", input="".join(reviews))
    return [request for request, answer in zip(requests, answers.split(), strict=True) if answer == "true"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("install"), nodes={}) as cluster:
        cluster.kubectl("apply", "--filename=-", input=bundle())
        cluster.wait_for_crd()
        yield cluster


@pytest.fixture
def empty(tmp_path):
    with Cluster(tmp_path / "cluster", controllers=False) as cluster:
        yield cluster


def test_the_operators_pods_pass_the_restricted_level(installed):
    installed.kubectl(
        "wait",
        "deployment/toolserving",
        "-n",
        "toolserving-system",
        "--for=jsonpath={.status.replicas}=2",
        "--timeout=120s",
    )

    with pytest.raises(SandboxError, match='violates PodSecurity "restricted'):
        installed.kubectl("run", "careless", "--image=a", "--namespace=toolserving-system")


def test_the_operator_cannot_write_a_spec_list_secrets_or_enter_a_pod(installed):
    needed = ["watch toolservings.toolserving.dev", "update toolservings.toolserving.dev/status", "get secrets"]
    needed += ["create deployments.apps", "delete jobs.batch", "get pods/log", "create pods", "delete pods"]
    needed += ["update pods"]  # for the annotation that orders shadow copies
    refused = ["update toolservings.toolserving.dev", "patch toolservings.toolserving.dev", "list secrets"]
    refused += ["watch secrets", "create pods/exec", "create leases.coordination.k8s.io"]

    assert allowed(installed, OPERATOR, "default", *needed, *refused) == needed


def test_viewers_read_and_editors_write_but_nobody_writes_a_verdict(installed):
    for role, verb in ("view", "list"), ("edit", "deletecollection"), ("admin", "deletecollection"):
        installed.kubectl("create", "rolebinding", role, f"--clusterrole={role}", f"--user={role}")
        eventually(functools.partial(allowed, installed, role, "default", f"{verb} {KIND}"))
    requests = [f"list {KIND}", f"create {KIND}", f"patch {KIND}", f"patch {KIND}/scale", f"patch {KIND}/status"]

    assert allowed(installed, "view", "default", *requests) == requests[:1]
    assert allowed(installed, "edit", "default", *requests) == requests[:4]
    assert allowed(installed, "admin", "default", *requests) == requests[:4]


def test_kstatus_and_kubectl_wait_read_each_state_rightly(installed, tmp_path):
    """Flux and Helm both judge health with the kstatus library, so Helm's wait stands in for Flux."""
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: states, version: 1.0.0}")
    (tmp_path / "templates/all.yaml").write_text("\n---\n".join(map(resource, STATES)))
    helm(installed, "install", "states", tmp_path)
    for name, status in STATES.items():
        installed.kubectl(
            "patch", "tsv", name, "--subresource=status", "--type=merge", "-p", json.dumps({"status": status})
        )

    # What Helm has not yet seen when its time is up is Unknown, as may happen on a busy machine.
    for seconds in 2, 10, 60:
        complaints = helm(installed, "upgrade", "states", tmp_path, "--wait", f"--timeout={seconds}s", check=False)
        unready = dict(re.findall(r"ToolServing/default/([-\w]+) not ready. status: (\w+)", complaints))
        if unready and "Unknown" not in unready.values():
            break
    with pytest.raises(SandboxError) as waited:
        installed.kubectl("wait", "tsv", "--all", "--for=condition=Ready", "--timeout=0")

    assert unready == {
        "unseen": "InProgress",
        "first-gate": "InProgress",
        "first-rejected": "Failed",
        "just-edited": "InProgress",
        "just-mended": "InProgress",
        "gating": "InProgress",
        "awaiting-approval": "InProgress",
        "rejected": "Failed",
    }
    assert set(re.findall(r"toolservings/([-\w]+)", str(waited.value))) == unready.keys()


def test_the_wait_for_the_crd_lasts_until_it_can_be_used(empty):
    rival = crd()
    rival["metadata"]["name"] = f"rivals.{names.GROUP}"
    rival["spec"]["names"] = {"kind": names.KIND, "plural": "rivals", "singular": "rival"}
    empty.kubectl("create", "--filename=-", input=json.dumps(rival))
    eventually(lambda: "rivals" in empty.kubectl("get", "crd", "--output=jsonpath={..acceptedNames.plural}"))
    empty.kubectl("create", "--filename=-", input=json.dumps(crd()))
    with pytest.raises(SandboxError, match="Waited 1 s for the CRD"):
        empty.wait_for_crd(timeout=1)

    empty.kubectl("delete", "--wait=false", "crd", rival["metadata"]["name"])
    empty.wait_for_crd()

    assert "created" in empty.kubectl("create", "--filename=-", input=resource("kimi"))


def test_with_listed_namespaces_it_has_rights_in_no_other_and_removal_keeps_the_models(empty):
    empty.kubectl("create", "namespace", "models")
    empty.kubectl("apply", "--server-side", "--kustomize", str(ROOT / "manifests/namespaced"))
    empty.wait_for_crd()
    empty.kubectl("apply", "--namespace=models", "--filename=-", input=resource("kimi"))
    requests = ["list toolservings.toolserving.dev", "get secrets", "create leases.coordination.k8s.io"]

    assert allowed(empty, OPERATOR, "models", *requests) == requests[:2]
    assert allowed(empty, OPERATOR, "toolserving-system", *requests) == requests[2:]
    assert allowed(empty, OPERATOR, "default", *requests) == []

    empty.kubectl("delete", "--wait=false", "--filename=-", input=bundle("--no-crd", "--watch-namespace=models"))

    eventually(lambda: allowed(empty, OPERATOR, "models", *requests) == [])
    assert "kimi" in empty.kubectl("get", "toolservings", "--namespace=models")


def test_helm_upgrades_the_crd_and_keeps_it_and_the_models_through_an_uninstall(empty, tmp_path):
    def helm_install(chart):
        helm(empty, "upgrade", "--install", "toolserving", chart, "--namespace=elsewhere", "--create-namespace")

    older = shutil.copytree(CHART, tmp_path / "older")
    (older / "files/crd.yaml").write_text((CHART / "files/crd.yaml").read_text().replace("keepPrevious", "keepOld"))
    helm_install(older)
    empty.wait_for_crd()
    empty.kubectl("apply", "--filename=-", input=resource("kimi"))
    assert "keepPrevious" not in empty.kubectl("get", CRD, "--output=jsonpath={.spec}")

    helm_install(CHART)
    assert "keepPrevious" in empty.kubectl("get", CRD, "--output=jsonpath={.spec}")

    helm(empty, "uninstall", "toolserving", "--namespace=elsewhere")
    assert empty.kubectl("get", "deployments,serviceaccounts", "--namespace=elsewhere", "--output=name") == ""
    assert "kimi" in empty.kubectl("get", "toolservings")

    helm_install(CHART)
    assert "kimi" in empty.kubectl("get", "toolservings")
