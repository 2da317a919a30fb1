"""An agent that nobody here wrote a suite for, on real vLLM, through the operator."""

import pytest

from sandbox.cluster import Cluster
from sandbox.registry import Registry
from sandbox.story import agent, blind_spot, small_model
from sandbox.story.serving import Serving
from sandbox.story.stage import Stage
from sandbox.vllm import environment

pytestmark = pytest.mark.timeout(3600)


@pytest.fixture(scope="module")
def serving(tmp_path_factory):
    environment.download_model()
    with Registry() as registry, Cluster(tmp_path_factory.mktemp("sandbox")) as cluster:
        registry.push("vllm/vllm-openai", f"v{environment.VERSION}")
        cluster.install_operator(replicas=1)
        stage = Stage(cluster.kubeconfig, "", patience=900)
        stage.apply(*blind_spot.objects(f"{registry.host}/vllm/vllm-openai", "default"))
        serving = Serving(stage, "default", small_model.NAME)
        serving.wait_until("Ready", "Rejected", "Stalled")
        assert serving.status.phase == "Ready", serving.message
        yield serving


def failed(tasks):
    return [task for task in tasks if not task.ticket]


def test_the_agent_works_on_each_api_and_the_live_counts_are_what_it_saw(serving):
    tasks = agent.work(serving.address, environment.MODEL, times=2)

    assert failed(tasks) == [] and all(task.answer for task in tasks)
    calls = sum(task.calls for task in tasks)
    counted = serving.wait_for_live_calls(calls)
    assert (counted["calls"], counted["schemaAccuracy"]) == (calls, 1)
    assert counted["faults"] == counted["excused"] == counted["skipped"] == {}


def test_a_revision_that_breaks_its_tool_is_rejected_in_shadow_and_else_rolled_back(serving):
    first = serving.stable.revision
    serving.edit(engine=blind_spot.change(), rollout={"shadow": {}})
    serving.wait_until("Shadowing", "Rejected", "Stalled")
    assert serving.status.phase == "Shadowing", serving.message

    with agent.working(serving.address, environment.MODEL) as tasks:
        serving.wait_until("ShadowFailed")

    print(serving.message)
    assert tasks and failed(tasks) == []

    serving.edit(rollout={"shadow": None})
    serving.ask("retry")
    serving.wait_until("Ready", "Rejected", "Stalled")
    assert serving.stable.revision != first, serving.message

    with agent.working(serving.address, environment.MODEL) as tasks:
        serving.wait_until("RolledBack")

    print(serving.message, serving.run("top").stdout, sep="\n")
    assert failed(tasks) and (serving.stable.revision, serving.status.candidate.hold.reason) == (
        first,
        "LiveRegression",
    )
    serving.wait_for_pods(1)
    assert failed(agent.work(serving.address, environment.MODEL)) == []
