"""A revision is blamed for its own faults, and never for bad luck."""

import pytest

from sandbox.story.serving import simulating

pytestmark = pytest.mark.usefixtures("brief_gates")


@pytest.mark.parametrize(
    ("fault", "own_words"), [("crash-on-start", "told to crash on start"), ("oom", "ran out of memory")]
)
def test_a_candidate_that_keeps_crashing_is_rejected_in_its_own_words(apply, request, fault, own_words):
    if fault == "oom":
        request.getfixturevalue("sandbox")  # Only its node takes the simulator's exit for the kernel's doing.
    serving = apply(engine=simulating("broken", fault))

    serving.wait_until("Rejected")

    assert own_words in serving.message
    serving.wait_for_pods(0)


def test_a_hub_outage_is_shown_and_waited_out(apply, faults):
    faults.set("first", "hub-error")
    serving = apply(engine=faults.engine("first"))

    def restarts():
        return sum(
            item["restartCount"] for pod in serving.pods() for item in pod["status"].get("containerStatuses", [])
        )

    serving.wait_for("more crashes than would reject it", lambda _: restarts() > 3)
    serving.wait_for("the hub's error", lambda _: "couldn't connect" in serving.message)

    faults.set("first")
    serving.wait_until("Ready")
    assert serving.events == ["Started", "Passed", "Promoted"]


def test_a_missing_secret_is_shown_and_waited_out(apply, put):
    serving = apply(apiKeySecretRef={"name": "kimi", "key": "key"})
    serving.wait_until("ContainerConfigError")
    assert "kimi" in serving.message

    put("Secret", "kimi", stringData={"key": "sesame"})

    serving.wait_until("Ready")


def test_an_image_that_cannot_be_pulled_is_shown_and_waited_out(apply, registry):
    serving = apply(engine={"tag": "v0.31.0-late"})
    serving.wait_until("ImagePullFailed")

    digest = registry.push("simulator", "v0.31.0-late")

    serving.wait_until("Ready")
    assert serving.stable.image.endswith(digest) and serving.status.quarantine == []


def test_a_gate_that_loses_its_job_or_its_engine_runs_again(apply, faults):
    faults.set("first", "hang")
    serving = apply(engine=faults.engine("first"))

    def lose(kind, role, cause):
        gate = serving.wait_for_running_gate()["metadata"]["uid"]
        serving.kubectl("delete", kind, f"--selector=toolserving.dev/role={role}", "--wait=false")
        serving.wait_for("no verdict", lambda status: any(cause in entry.message for entry in status.history))
        serving.wait_for("the gate to go", lambda _: gate not in str(serving.children("Pod", "gate")))

    lose("jobs", "gate", "Job was deleted")
    lose("pods", "engine", "engine pod restarted, was removed")
    faults.set("first")

    serving.wait_until("Ready")
    assert serving.events == ["Started", "Inconclusive", "Inconclusive", "Passed", "Promoted"]


def test_a_misconfigured_gate_is_no_pass_and_no_rejection_and_frees_the_gpus(apply, put, usual_gate):
    put("ConfigMap", "cases", data={"cases.jsonl": "{not json"})
    serving = apply(gate={"suites": [{"configMap": {"name": "cases"}}]})

    serving.wait_until("GateInconclusive")
    assert "cases.jsonl:1" in serving.message and serving.conditions == {"Stalled"}
    serving.wait_for_pods(0)

    serving.edit(gate=usual_gate)
    serving.wait_until("Ready")


def test_an_image_that_is_not_the_pinned_version_is_rejected(apply):
    serving = apply(engine=simulating("impostor", "version=0.28.0"))

    serving.wait_until("Rejected")

    assert "reports version 0.28.0, and 0.31.0 was pinned" in serving.message


def test_a_spec_that_cannot_keep_its_promise_takes_no_gpu_and_leaves_stable_alone(serve):
    serving = serve()
    (pod,) = serving.pods()

    serving.edit(engine={"version": "0.20.0"})
    serving.wait_until("InvalidSpec")

    assert "strictLevel" in serving.message and "0.31" in serving.message
    assert serving.conditions == {"Available", "Stalled", "Verified"}
    assert [each["metadata"]["uid"] for each in serving.pods()] == [pod["metadata"]["uid"]]


def test_a_misspelt_field_of_the_pod_template_is_reported(apply):
    serving = apply(podTemplate={"spec": {"nodeSelektor": {"pool": "a"}}})

    serving.wait_until("WriteRefused")

    assert "nodeSelektor" in serving.message
