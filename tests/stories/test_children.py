"""The objects that a resource owns, and those that it does not."""

import json

import pytest

from sandbox.story.serving import Serving, simulating

pytestmark = pytest.mark.usefixtures("brief_gates")


def test_children_that_are_edited_or_deleted_are_put_right(serve):
    serving = serve()
    (deployment,) = serving.children("Deployment")
    (service,) = serving.children("Service", "traffic")

    serving.kubectl("set", "env", f"deployment/{deployment['metadata']['name']}", "VLLM_ENFORCE_STRICT_TOOL_CALLING=0")
    serving.kubectl("patch", "service/kimi", "--patch", json.dumps({"spec": {"selector": {"app": "other"}}}))
    serving.kubectl("delete", "poddisruptionbudgets", "--all")

    def is_mended(_):
        return (
            serving.children("Deployment")[0]["spec"] == deployment["spec"]
            and serving.children("Service", "traffic")[0]["spec"] == service["spec"]
            and serving.children("PodDisruptionBudget")
        )

    serving.wait_for("the children to be mended", is_mended)
    serving.kubectl("delete", "deployments,services", "--all")
    serving.wait_for("new children", lambda _: serving.children("Deployment") and serving.children("Service"))
    serving.wait_until("Ready")
    assert serving.events == ["Started", "Passed", "Promoted"]


def test_a_restart_by_kubectl_is_let_through_and_needs_no_gate(serve):
    serving = serve()
    (old,) = serving.pods()

    serving.kubectl("rollout", "restart", "deployment", "--selector=toolserving.dev/name=kimi")

    serving.wait_for("the old pod to go", lambda _: old["metadata"]["uid"] not in str(serving.pods()))
    (new,) = serving.pods()
    assert "kubectl.kubernetes.io/restartedAt" in new["metadata"]["annotations"] and serving.status.runs == 1


def test_a_service_of_the_same_name_is_left_alone_and_reported(apply, put, stage, namespace):
    put("Service", "kimi", spec={"selector": {"app": "theirs"}, "ports": [{"port": 80}]})
    theirs = stage.get("Service", namespace, "kimi")

    serving = apply()
    serving.wait_until("NameConflict")
    assert stage.get("Service", namespace, "kimi") == theirs
    assert serving.message.endswith(f"kubectl annotate service kimi toolserving.dev/adopt=kimi -n {namespace}")

    serving.edit(service={"name": "ours", "type": "NodePort", "annotations": {"team": "agents"}})
    serving.wait_until("Ready")
    ours = stage.get("Service", namespace, "ours")
    assert (ours["spec"]["type"], ours["metadata"]["annotations"]["team"]) == ("NodePort", "agents")


def test_long_names_that_differ_only_at_the_end_both_serve_and_a_bad_neighbour_delays_neither(apply, stage, namespace):
    theirs = {"selector": {"matchLabels": {"app": "theirs"}}, "maxUnavailable": 1}
    metadata = {"name": "clash-serving", "namespace": namespace}
    stage.apply({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": theirs})
    clash, one, other = apply("clash"), apply("k" * 62 + "1"), apply("k" * 62 + "2")

    one.wait_until("Ready")
    other.wait_until("Ready")

    clash.wait_until("NameConflict")
    assert stage.get("PodDisruptionBudget", namespace, "clash-serving")["spec"] == theirs


def test_children_inherit_no_label_that_argo_cd_tracks(serve):
    tracking = {"labels": {"app.kubernetes.io/instance": "app"}, "annotations": {"argocd.argoproj.io/tracking-id": "x"}}
    serving = serve(metadata=tracking)

    everything = serving.kubectl("get", "deployments,pods,services,configmaps,poddisruptionbudgets", "--output=json")

    assert "app.kubernetes.io/instance" not in everything and "argocd" not in everything


def test_scaling_in_mid_rollout_adds_stable_replicas_and_the_selector_leaves_the_candidate_out(serve, stage, namespace):
    serving = serve()
    first = serving.stable.revision
    serving.change_engine("stuck", "hang")
    serving.wait_for_running_gate()

    serving.kubectl("scale", "toolserving/kimi", "--replicas=2")
    serving.wait_for("two replicas", lambda status: status.ready_replicas == 2)

    scale = json.loads(serving.kubectl("get", "toolserving/kimi", "--subresource=scale", "--output=json"))["status"]
    selected = stage.find("Pod", namespace, scale["selector"])
    assert (scale["replicas"], selected) == (2, serving.pods(first))

    # With no metrics to read, the real controller still holds its target to minReplicas.
    serving.kubectl("autoscale", "toolserving/kimi", "--min=3", "--max=4")
    serving.wait_for("three replicas", lambda status: status.ready_replicas == 3)
    assert (len(serving.pods(first)), serving.events.count("Started")) == (3, 2)


def test_a_hand_written_deployment_moves_in_and_hands_its_service_over_with_no_failed_request(
    apply, stage, namespace, put
):
    command = ["vllm", "serve", "/models/small", "--host=0.0.0.0", "--enable-auto-tool-choice"]
    container = {
        "name": "vllm",
        "image": f"{stage.simulator}:v0.31.0",
        "command": [*command, "--tool-call-parser=hermes", "--tool-strict-level=parameter"],
        "readinessProbe": {"httpGet": {"path": "/health", "port": 8000}},
    } | simulating("hand-written")
    labels = {"app": "old"}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [container], "terminationGracePeriodSeconds": 1}}
    spec = {"selector": {"matchLabels": labels}, "template": pod}
    metadata = {"name": "old", "namespace": namespace}
    stage.apply({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec})
    put("Service", "old", spec={"selector": labels, "ports": [{"port": 8000}]})
    stage.kubectl("rollout", "status", "deployment/old", f"--namespace={namespace}")
    serving = Serving(stage, namespace, "old")
    address = stage.get("Service", namespace, "old")["spec"]["clusterIP"]

    with serving.traffic(url=f"http://old.{namespace}.svc:8000") as traffic:
        imported = stage.toolserving("import", "deployment/old", f"--namespace={namespace}", "--version=0.31.0")
        stage.kubectl("apply", "--filename=-", input=imported.stdout.replace("gpus: 1", "gpus: 0"))
        serving.wait_until("NameConflict")
        serving.kubectl("annotate", "service/old", "toolserving.dev/adopt=old")
        serving.wait_until("Ready")

    assert traffic.failures == [] and len(traffic.fingerprints) == 2
    assert serving.children("Service", "traffic")[0]["spec"]["clusterIP"] == address
    assert "cost" in serving.stable.gate.scores, "the first gate compared with the old server"
