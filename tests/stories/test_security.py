"""What a resource's pods may do, and where its secrets go."""

import json

import pytest

from toolserving.api import names

pytestmark = pytest.mark.usefixtures("brief_gates")


def test_every_pod_passes_the_restricted_level_and_none_has_a_token(apply, stage, namespace, witness, put):
    stage.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
    # The operator knows a user only in the official image.
    serving = apply(podTemplate={"spec": {"securityContext": {"runAsNonRoot": True}}}, networkPolicy={"enabled": True})

    serving.wait_until("Ready")

    pods = {pod["metadata"]["name"]: pod for moment in witness.moments() for pod in moment.of_kind("Pod")}
    assert {pod["metadata"]["labels"][names.ROLE] for pod in pods.values()} == {"engine", "gate"}
    assert "serviceAccountToken" not in json.dumps(pods)


def test_the_network_policy_covers_the_candidate_and_not_the_serving_revision(serve, stage, namespace):
    serving = serve(networkPolicy={"enabled": True})
    serving.change_engine("stuck", "hang")
    gate = serving.wait_for_running_gate()

    def selected(selector):
        terms = [f"{key}={value}" for key, value in selector["matchLabels"].items()]
        terms += [
            f"{it['key']} {it['operator'].lower()} ({','.join(it['values'])})" for it in selector["matchExpressions"]
        ]
        return {pod["metadata"]["name"] for pod in stage.find("Pod", namespace, ",".join(terms))}

    (policy,) = serving.children("NetworkPolicy")
    (candidate,) = serving.pods(serving.status.candidate.revision)
    assert selected(policy["spec"]["podSelector"]) == {candidate["metadata"]["name"]}
    assert gate["metadata"]["name"] in selected(policy["spec"]["ingress"][0]["from"][0]["podSelector"])


def test_rotating_the_api_key_rejects_nothing_and_the_key_is_never_shown(serve, put, sandbox):
    put("Secret", "keys", stringData={"a": "first-sesame", "b": "second-sesame"})
    serving = serve(apiKeySecretRef={"name": "keys", "key": "a"})

    # Changed in place, the Secret no longer matches the running pods.
    put("Secret", "keys", stringData={"a": "third-sesame", "b": "second-sesame"})
    serving.edit(verification={"interval": "1s"})
    serving.wait_for("a refused verification", lambda _: "Inconclusive" in serving.events)
    serving.edit(verification=None, apiKeySecretRef={"key": "b"})
    serving.wait_until("Ready")

    with serving.traffic("--api-key=second-sesame") as traffic:
        shown = serving.kubectl("get", "toolservings,events,configmaps,deployments", "--output=json")
    shown += serving.run("report", "--format=json").stdout
    shown += sandbox.kubectl("logs", "deployment/toolserving", "--namespace=toolserving-system")
    assert traffic.failures == [] and "-sesame" not in shown
    assert not {"Rejected", "RolledBack", "VerificationFailed"} & set(serving.events)
