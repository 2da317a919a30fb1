"""Going back after a promotion, and the commands that steer a rollout."""

import json

import pytest

from sandbox.story.serving import answered_by, simulating


@pytest.mark.usefixtures("brief_gates")
def test_a_promotion_and_a_rollback_cut_no_stream_though_the_proxy_lags(serve, sandbox, witness, request):
    serving = serve(engine=simulating("first", "token-delay=0.004"), rollout={"drainTimeout": "3s"})
    first = serving.stable.revision
    (warm,) = serving.pods()
    sandbox.set_proxy_lag(1)
    request.addfinalizer(lambda: sandbox.set_proxy_lag(0))

    with serving.traffic("--concurrency=4", "--pause=0") as traffic:
        serving.change_engine("second", "token-delay=0.004")
        serving.wait_until("Ready")
        assert serving.run("rollback").returncode == 0
        serving.wait_for_pods(1)

    assert (answered_by(traffic), traffic.failures) == ({"first", "second"}, [])
    assert (serving.stable.revision, serving.status.phase, serving.status.runs) == (first, "RolledBack", 2)
    assert serving.pods()[0]["metadata"]["uid"] == warm["metadata"]["uid"]
    assert witness.most_engines() == 2


@pytest.mark.usefixtures("brief_gates")
def test_a_revision_that_keeps_crashing_in_probation_is_rolled_back(serve, faults):
    serving = serve(rollout={"keepPrevious": "0s"})
    first = serving.stable.revision
    serving.edit(engine=faults.engine("fragile"))
    serving.wait_until("Ready")

    faults.set("fragile", "oom")

    serving.wait_until("RolledBack")
    serving.wait_for("the restored replica", lambda status: status.ready_replicas and not status.outgoing)
    assert (serving.stable.revision, serving.status.runs) == (first, 2)
    assert "out of memory" in serving.message


@pytest.mark.usefixtures("brief_gates")
def test_a_revision_that_regresses_while_it_serves_is_rolled_back_after_a_second_run(serve, faults):
    serving = serve()
    serving.edit(engine=faults.engine("fickle"))
    serving.wait_until("Ready")

    faults.set("fickle", "leak-markup")
    serving.edit(verification={"interval": "5s"})

    serving.wait_until("RolledBack")
    assert serving.events[6:8] == ["VerificationFailed", "RolledBack"]


def test_a_stricter_gate_verifies_in_place_and_its_failure_only_alerts(serve):
    serving = serve(engine=simulating("first", "wrong-values=0.15"))
    (pod,) = serving.pods()

    serving.edit(gate={"minCorrectness": 0.99})
    serving.wait_until("VerificationFailed")

    assert serving.conditions == {"Available", "Stalled"}
    assert [each["metadata"]["uid"] for each in serving.pods()] == [pod["metadata"]["uid"]]


@pytest.mark.usefixtures("brief_gates")
def test_another_model_may_be_more_verbose_though_another_engine_may_not(serve):
    serving = serve()

    serving.change_engine("wordy", "verbose")
    serving.wait_until("Rejected")
    assert serving.status.candidate.gate.failures[0].startswith("cost")

    serving.edit(model={"name": "/models/thinker"})
    serving.wait_until("Ready")
    assert any(line.startswith("cost") for line in serving.stable.gate.warnings)


@pytest.mark.usefixtures("brief_gates")
def test_an_edited_chat_template_is_gated_and_the_serving_copy_does_not_change(serve, put):
    put("ConfigMap", "templates", data={"kimi.jinja": "one", "other": "x"})
    serving = serve(toolCalling={"chatTemplate": {"name": "templates", "key": "kimi.jinja"}})

    put("ConfigMap", "templates", data={"kimi.jinja": "two", "other": "x"})
    serving.wait_for("a second gate", lambda _: serving.events.count("Promoted") == 2)

    copies = [copy for copy in serving.children("ConfigMap", "config") if "data" in copy]
    assert sorted(copy["data"]["kimi.jinja"] for copy in copies) == ["one", "two"]
    assert all(copy["immutable"] for copy in copies)


@pytest.mark.usefixtures("brief_gates")
def test_a_user_approves_aborts_retries_and_forces(apply):
    serving = apply(rollout={"approval": "manual"})
    serving.wait_until("AwaitingApproval")
    assert serving.status.ready_replicas == 0

    assert serving.run("abort").returncode == 0
    serving.wait_for_pods(0)
    assert serving.run("retry").returncode == 0
    serving.wait_until("AwaitingApproval")
    assert serving.run("promote").returncode == 0
    assert serving.run("status", "--wait").returncode == 0

    serving.change_engine("lossy", "lose-calls")
    assert serving.run("status", "--wait").returncode == 1
    assert serving.run("promote").returncode == 1
    assert serving.run("promote", "--force", "--reason=the old one is down").returncode == 0
    serving.wait_until("Forced")

    assert serving.conditions == {"Ready", "Available"}
    assert "the old one is down" in serving.run("history").stdout
    assert json.loads(serving.run("status", "--output=json").stdout)["stable"]["forced"] == "the old one is down"
