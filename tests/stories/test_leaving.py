"""docs/leaving.md, by its own commands. They uninstall the operator, so this has a cluster of its own."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sandbox import bundle
from sandbox.cluster import Cluster
from sandbox.devices import claim_template
from sandbox.objects import holds
from sandbox.story.extensions import install
from sandbox.story.stage import Stage
from sandbox.tools import ROOT, tool
from toolserving.api import names

pytestmark = pytest.mark.usefixtures("brief_gates")


@pytest.fixture(scope="module")
def sandbox(registry, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("sandbox"), nodes={"common": 0}) as cluster:
        for kind in "HTTPRoute", "InferencePool":
            install(Stage(cluster.kubeconfig, ""), kind)
        cluster.install_operator(replicas=1)
        yield cluster


@pytest.fixture
def namespace():
    """kubectl's current one."""
    return "default"


def follow_the_guide(stage, folder):
    commands = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/leaving.md").read_text(), re.DOTALL))
    path = os.pathsep.join([str(Path(sys.executable).parent), str(tool("kubectl").parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "KUBECONFIG": str(stage.kubeconfig), "KUBECACHEDIR": str(folder / "cache")}
    subprocess.run([shutil.which("bash"), "-exc", commands], env=env, cwd=folder, check=True, timeout=300)


def test_the_guide_leaves_with_no_spare_gpu_no_restart_and_no_failed_request(
    serve, stage, sandbox, namespace, device_nodes, put, tmp_path
):
    put("ConfigMap", "template", data={"chat.jinja": "{{ messages }}"})
    put("Secret", "keys", stringData={"key": "open-sesame"})
    stage.apply(claim_template(namespace, "one", 1))
    serving = serve(
        "qwen",
        engine={"gpus": 1, "resourceClaimTemplate": "one"},
        podTemplate=device_nodes(1),
        toolCalling={"chatTemplate": {"name": "template", "key": "chat.jinja"}},
        apiKeySecretRef={"name": "keys", "key": "key"},
        service={"type": "NodePort"},
        route={"parentRefs": [{"name": "public"}]},
        inferencePool={"endpointPicker": {"name": "picker"}},
        networkPolicy={"enabled": True},
    )
    (before,), service = serving.pods(), stage.get("Service", namespace, "qwen")
    sandbox.set_proxy_lag(0.5)

    def pods():
        return stage.find("Pod", namespace, "model-server=qwen")

    with serving.traffic("--api-key=open-sesame") as traffic:
        follow_the_guide(stage, tmp_path)
        stage.wait_for("the pending pod to go", lambda: len(pods()) == 1)

    (pod,), kept = pods(), stage.get("Service", namespace, "qwen")
    assert traffic.failures == [] and (pod["metadata"]["uid"], pod["spec"]) == (
        before["metadata"]["uid"],
        before["spec"],
    )
    assert pod["status"]["containerStatuses"] == before["status"]["containerStatuses"]
    assert kept["spec"] == service["spec"] | {"selector": {"model-server": "qwen"}}
    assert stage.get("InferencePool", namespace, "qwen")["spec"]["selector"] == {
        "matchLabels": {"model-server": "qwen"}
    }
    assert stage.get("HTTPRoute", namespace, "qwen") and "sesame" not in (tmp_path / "qwen-plain.yaml").read_text()
    kinds = "all,configmaps,poddisruptionbudgets,networkpolicies,httproutes,inferencepools"
    stage.wait_for("the gate's pod to go", lambda: not serving.kubectl("get", kinds, f"--selector={names.NAME}"))
    assert names.GROUP not in stage.kubectl("get", "crds") and not stage.find("Pod", bundle.NAMESPACE)

    sandbox.set_proxy_lag(0)  # Or the next client could start before the Service leads to the next pod.
    serving.kubectl("delete", "pod", pod["metadata"]["name"])
    stage.wait_for("a pod of the Deployment's making", lambda: any(holds(new, "Ready") for new in pods()))
    with serving.traffic("--api-key=open-sesame", url=f"http://qwen.{namespace}.svc:8000/v1") as traffic:
        pass
    assert traffic.failures == []
