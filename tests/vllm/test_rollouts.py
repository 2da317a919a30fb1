"""Whole rollouts on real vLLM releases."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from sandbox.cluster import Cluster
from sandbox.registry import Registry
from sandbox.simulator.traffic import Load, calling
from sandbox.story import small_model
from sandbox.story.serving import Serving, merged
from sandbox.story.stage import Stage
from sandbox.vllm import environment
from toolserving.bench.suites import builtin

pytestmark = pytest.mark.timeout(3600)

REPOSITORY = "vllm/vllm-openai"
OLD = datetime.now(UTC) - timedelta(days=30)
HELD = ("enforcement", "schema", "integrity", "trigger", "correctness")


@pytest.fixture
def registry():
    with Registry() as registry:
        yield registry


@pytest.fixture
def release(registry):
    def release(version):
        environment.download_model(version)
        registry.push(REPOSITORY, f"v{version}", created=OLD)

    return release


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as cluster:
        cluster.install_operator(replicas=1)
        yield cluster


@pytest.fixture
def stage(cluster):
    return Stage(cluster.kubeconfig, "", patience=3000)


@pytest.fixture
def apply(registry, stage):
    def apply(**spec):
        *config_maps, resource = small_model.objects(f"{registry.host}/{REPOSITORY}", "default")
        stage.apply(*config_maps, merged(resource, {"spec": spec}))
        return Serving(stage, "default", small_model.NAME)

    return apply


def test_granite_passes_the_whole_built_in_suite_with_only_the_floors_lowered(release, registry, stage):
    release(environment.VERSION)
    resource = small_model.resource(f"{registry.host}/{REPOSITORY}", "default")
    stage.apply(merged(resource, {"spec": {"gate": {"suites": [{"builtin": "default@1"}]}}}))
    serving = Serving(stage, "default", small_model.NAME)

    serving.wait_until("Ready", "Rejected")

    report = serving.run("report").stdout
    print(report)
    assert serving.status.phase == "Ready"
    summary = json.loads(serving.run("report", "--format=json").stdout)
    assert (summary["success_count"], summary["failure_count"]) == (len(builtin("default@1")), 0)
    assert {name: summary["checks"][name]["status"] for name in HELD} == dict.fromkeys(HELD, "pass")
    with calling(Load(serving.address, concurrency=1)) as traffic:
        pass
    assert (traffic.fingerprints, traffic.failures) == ({serving.stable.revision}, [])


def test_a_release_without_strict_levels_is_rejected_at_auto_and_passes_once_its_tools_are_marked(apply, release):
    release("0.28.0")
    engine = {"version": "0.28.0", "args": [small_model.LONGEST_REPLY]}
    serving = apply(engine=engine, model={"revision": "main"}, toolCalling={"strictLevel": "auto"})
    serving.wait_until("Rejected", "Ready")

    assert serving.status.candidate.gate.schema_accuracy < 0.5
    assert len(serving.status.candidate.model_revision) == 40, "the hub resolved the branch to a commit"

    serving.edit(toolCalling={"strictLevel": "parameter"})
    serving.wait_until("Rejected", "Ready")

    assert (serving.status.phase, serving.stable.version) == ("Ready", "0.28.0"), serving.message


def test_an_automatic_upgrade_and_its_rollback_cut_no_stream(apply, release, cluster):
    release("0.31.0")
    busy = {"maxSlowdown": 100}  # the candidate shares its cores with the stable revision's traffic
    serving = apply(upgrade={"range": ">=0.31,<1", "interval": "5s"}, rollout={"keepPrevious": "0s"}, gate=busy)
    serving.wait_until("Ready")
    first = serving.stable.revision
    cluster.set_proxy_lag(1)

    with calling(Load(serving.address, concurrency=2, pause=0, timeout=300)) as traffic:
        release("0.35.0")
        serving.wait_for("the upgrade", lambda status: status.stable.version == "0.35.0")
        second = serving.stable.revision
        serving.wait_for_pods(0, first)

        serving.ask("rollback")
        serving.wait_for_pods(0, second)

    assert (traffic.fingerprints, traffic.failures) == ({first, second}, [])
    assert (serving.stable.version, serving.status.phase, serving.status.runs) == ("0.31.0", "Ready", 2)
