"""A revision gets traffic only after its gate."""

import json

import pytest

from sandbox.story.serving import answered_by, simulating


@pytest.mark.usefixtures("brief_gates")
def test_a_first_revision_is_gated_and_then_serves(apply):
    serving = apply(replicas=2)
    serving.kubectl("wait", "--for=condition=Ready", "toolserving/kimi", f"--timeout={serving.stage.patience}s")

    with serving.traffic() as traffic:
        row = serving.kubectl("get", "toolservings").splitlines()

    assert [line.split()[:5] for line in row] == [
        ["NAME", "PHASE", "VERSION", "ACCURACY", "READY"],
        ["kimi", "Ready", "0.31.0", "100%", "2"],
    ]
    assert serving.conditions == {"Ready", "Available", "Verified"}
    assert serving.events == ["Started", "Passed", "Promoted"]
    assert "Promoted" in serving.kubectl("get", "events", "--field-selector=involvedObject.kind=ToolServing")
    assert traffic.failures == []


def test_a_change_that_stops_enforcing_schemas_is_rejected_and_never_answers(serve):
    serving = serve()
    first = serving.stable.revision

    with serving.traffic() as traffic:
        serving.change_engine("lax", "no-enforcement=0.09")
        serving.wait_until("Rejected")
        serving.wait_for_pods(1)

    assert serving.stable.revision == first
    assert serving.conditions == {"Available", "Stalled", "Verified"}
    assert "keeps serving" in serving.message
    assert (answered_by(traffic), traffic.failures) == ({"first"}, [])
    assert serving.children("Job") == []
    assert "schema_violation" in serving.run("report").stdout

    serving.edit(replicas=2)
    serving.wait_for("the scale-up", lambda status: status.ready_replicas == 2)
    assert serving.events.count("Started") == 2, "scaling is no reason to try again"
    assert len(serving.pods(first)) == 2

    serving.change_engine("first")
    serving.wait_until("Ready")
    assert serving.events.count("Started") == 2


def test_a_change_that_only_the_baseline_shows_to_be_worse_is_rejected(serve):
    serving = serve()

    serving.change_engine("careless", "wrong-values=0.15")
    serving.wait_until("Rejected")

    assert serving.status.candidate.gate.schema_accuracy == 1
    assert [line.partition(":")[0] for line in serving.status.candidate.gate.failures] == ["correctness"]


@pytest.mark.usefixtures("brief_gates")
def test_a_first_revision_that_fails_leaves_the_service_empty_and_says_why(apply, witness):
    serving = apply(engine=simulating("lossy", "lose-calls"))
    serving.wait_until("Rejected")

    assert serving.conditions == {"Stalled"}
    assert "nothing is serving" in serving.message
    assert len(serving.children("Service", "traffic")) == 1
    assert not any(moment.selected() for moment in witness.moments())


@pytest.mark.usefixtures("brief_gates")
def test_an_edit_in_mid_gate_supersedes_the_candidate(apply):
    serving = apply(engine=simulating("slow", "hang"))
    serving.wait_for_running_gate()

    serving.change_engine("quick")
    serving.wait_until("Ready")

    assert serving.events == ["Started", "Superseded", "Started", "Passed", "Promoted"]
    assert serving.status.quarantine == []
    serving.wait_for_pods(1)


@pytest.mark.usefixtures("brief_gates")
def test_deleting_the_resource_removes_all_that_it_made(serve):
    serving = serve(networkPolicy={"enabled": True})
    kinds = ("Deployment", "Pod", "Service", "ConfigMap", "PodDisruptionBudget", "NetworkPolicy")
    assert all(serving.children(kind) for kind in kinds)

    serving.kubectl("delete", "toolserving", "kimi")

    serving.stage.wait_for("the children to go", lambda: not any(serving.children(kind) for kind in kinds))


def test_a_suite_comes_from_a_config_map_and_a_volume(apply, put, sandbox, namespace):
    def cases(word):
        tool = {"type": "function", "function": {"name": "ping", "parameters": {"type": "object"}}}
        lines = ({"messages": [{"role": "user", "content": f"{word} {n}"}], "tools": [tool]} for n in range(5))
        return "\n".join(map(json.dumps, lines))

    put("ConfigMap", "cases", data={"ours.jsonl": cases("Ping")})
    (sandbox.claim_directory(namespace, "suites") / "big.jsonl").write_text(cases("Ping again"))
    request = {"accessModes": ["ReadOnlyMany"], "resources": {"requests": {"storage": "1Gi"}}}
    put("PersistentVolumeClaim", "suites", spec=request)
    suites = [{"configMap": {"name": "cases"}}, {"volume": {"claimName": "suites", "path": "big.jsonl"}}]

    serving = apply(gate={"suites": suites, "minCalls": 10})

    serving.wait_until("Ready")
    assert serving.stable.gate.calls == 10
