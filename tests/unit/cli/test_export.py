"""`export` on namespaces in memory. tests/stories/test_leaving.py applies what it prints to a real one."""

import json
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from sandbox.devices import claim_template
from tests.unit.rollout.api import copy_of, selects
from tests.unit.rollout.world import World, engine
from tests.unit.stored.test_formats import cluster
from toolserving.api import names
from toolserving.cli import main
from toolserving.cli._cluster import Cluster
from toolserving.cli._failures import NotFound
from toolserving.controller import kinds
from toolserving.importer import Choices, convert
from toolserving.workloads import configs, devices
from toolserving.workloads.adapters import adapters_in
from toolserving.workloads.meta import API_VERSIONS, name_of

OURS = {"model-server": "m"}


class Reader:
    """A connection that can only read."""

    default_namespace = "default"

    def __init__(self, objects):
        self._objects = {kinds.path(kind, "default", name): body for (kind, name), body in objects.items()}

    def get(self, path):
        if path == "/apis":
            return {"groups": [{"versions": [{"groupVersion": api} for api in API_VERSIONS.values()]}]}
        if path not in self._objects:
            raise NotFound(path)
        return copy_of(self._objects[path])

    def items(self, path, labelSelector):
        found = (self.get(where) for where in self._objects if where.startswith(f"{path}/"))
        return [body for body in found if selects(labelSelector, body)]


@pytest.fixture
def export(monkeypatch):
    def export(objects, *args):
        monkeypatch.setattr(Cluster, "connection", Reader(objects))
        name = next(name for kind, name in objects if kind == names.KIND)
        result = CliRunner().invoke(main, ["export", name, *args], catch_exceptions=False)
        result.objects = list(yaml.safe_load_all(result.stdout))
        result.specs = {body["kind"]: body.get("spec") for body in result.objects}
        return result

    return export


def test_a_revision_of_the_first_release_is_exported_whole_and_not_the_edit_that_was_rejected(export):
    objects = cluster(Path(__file__).parents[1] / "stored/format-1")
    stable = objects[names.KIND, "kimi"]["status"]["stable"]["revision"]
    verified = json.loads(objects["ConfigMap", f"kimi-{stable}"]["data"]["workload.json"])["spec"]["template"]

    result = export(objects)

    pod = result.specs["Deployment"]["template"]
    assert pod == verified | {"metadata": verified["metadata"] | {"labels": {"model-server": "kimi"}}}
    assert list(result.specs) == ["ConfigMap", "Deployment", "Service", "PodDisruptionBudget"] and not result.stderr
    assert [one.source["name"] for one in configs.references(pod)] == [name_of(result.objects[0])]
    assert all(body["metadata"].keys() == {"name", "namespace", "labels"} for body in result.objects)
    assert "clusterIP" not in result.specs["Service"]
    assert json.loads(export(objects, "-o", "json").stdout)["items"] == result.objects


def test_adapters_come_with_their_pins_and_the_code_that_fetches_them(export):
    world = World(model={"adapters": [{"name": "support", "model": "acme/support"}]}).run()

    result = export(world.objects)

    pod = result.specs["Deployment"]["template"]
    assert adapters_in(pod) == world.status.stable.adapters and pod["spec"]["initContainers"] and not result.stderr
    assert {one.source["name"] for one in configs.references(pod)} == {name_of(result.objects[0])}


OWN_CODE = {"name": "PYTHONPATH", "value": "/ours"}
ADAPTERS = [{"name": "sales", "model": "acme/sales"}, {"name": "support", "model": "/adapters/support"}]


@pytest.mark.parametrize(
    "spec",
    [
        {"model": {"name": "Qwen/Qwen3-8B", "adapters": ADAPTERS, "cache": {"claimName": "weights"}}},
        {"model": {"adapters": ADAPTERS}, "engine": {"args": ["--max-loras", "1"], "resourceClaimTemplate": "gpus"}},
        {
            "engine": {"nodes": 2, "closeConnections": False, "env": [*engine("first")["env"], OWN_CODE]},
            "toolCalling": {"adapt": ["freeText"]},
            "live": {"enabled": False},
            "podTemplate": {"spec": {"hostIPC": True}},
        },
    ],
)
def test_import_gives_back_a_resource_with_the_same_pods(export, spec):
    def served(spec):
        world = World(**spec)
        world.installed.add(devices.TEMPLATE)
        world.put(claim_template("default", "gpus", 1))
        result = export(world.run().objects)
        workload = result.specs.get("Deployment") or result.specs["LeaderWorkerSet"]
        return result.objects, workload

    objects, before = served(spec)

    imported = convert(objects, Choices())[0].resource["spec"]

    assert imported.get("podTemplate") == spec.get("podTemplate")
    assert imported["toolCalling"].get("adapt") == spec.get("toolCalling", {}).get("adapt")
    assert served(imported)[1] == before


def test_only_leaders_get_traffic_and_the_budget_counts_workers_too(export):
    world = World(engine={"nodes": 2}, inferencePool={"endpointPicker": {"name": "picker"}}).run()

    specs = export(world.objects).specs

    leaders = OURS | {"leaderworkerset.sigs.k8s.io/worker-index": "0"}
    assert specs["Service"]["selector"] == specs["InferencePool"]["selector"]["matchLabels"] == leaders
    assert specs["PodDisruptionBudget"]["selector"] == {"matchLabels": OURS}
    assert specs["LeaderWorkerSet"]["leaderWorkerTemplate"]["workerTemplate"]["metadata"]["labels"] == OURS


@pytest.mark.parametrize(("nodes", "kind"), [(1, "Deployment"), (2, "LeaderWorkerSet")])
def test_a_team_with_no_spare_gpus_can_still_update_its_workload(export, nodes, kind):
    scarce = {"maxSurge": 0, "maxUnavailable": 1}

    spec = export(World(engine={"nodes": nodes}, rollout=scarce).run().objects).specs[kind]

    assert scarce in (spec.get("strategy") or spec["rolloutStrategy"]).values()


def test_rules_that_spread_the_pods_still_select_them(export):
    engines = {"key": names.ROLE, "operator": "In", "values": ["engine"]}
    named = {"key": names.NAME, "operator": "In", "values": ["m"]}
    selectors = [
        {"matchLabels": {names.NAME: "m", names.ROLE: "engine", "team": "a"}, "matchExpressions": [engines]},
        {"matchExpressions": [named, engines]},
        {"matchLabels": {names.NAME: "another"}},
    ]
    spread = [{"topologyKey": str(index), "labelSelector": one} for index, one in enumerate(selectors)]
    world = World(podTemplate={"spec": {"topologySpreadConstraints": spread}}).run()

    pod = export(world.objects).specs["Deployment"]["template"]

    assert [one["labelSelector"] for one in pod["spec"]["topologySpreadConstraints"]] == [
        {"matchLabels": OURS | {"team": "a"}},
        {"matchExpressions": [named | {"key": "model-server"}]},
        selectors[2],
    ]


def test_in_mid_canary_it_warns_and_the_route_leads_to_the_service_alone(export):
    world = World(replicas=2, route={"parentRefs": [{"name": "public"}]}, rollout={"canary": {}}).run()
    world.change_engine("second").run(until=lambda: len(world.weights) == 2)

    result = export(world.objects)

    assert "a rollout is under way" in result.stderr and world.label(result.specs["Deployment"]["template"]) == "first"
    assert result.specs["HTTPRoute"]["rules"][0]["backendRefs"] == [{"name": "m", "port": 8000}]


def test_it_lists_what_stays_yours_and_warns_of_a_secret_in_the_spec(export):
    engine = {"name": "engine", "env": [{"name": "WANDB_API_KEY", "value": "hunter2"}]}
    world = World(
        model={"cache": {"claimName": "weights"}},
        apiKeySecretRef={"name": "keys", "key": "a"},
        podTemplate={"spec": {"serviceAccountName": "models", "containers": [engine]}},
    ).run()

    result = export(world.objects)

    for need in "Secret keys", "PersistentVolumeClaim weights", "ServiceAccount models":
        assert f"# It needs {need}," in result.stdout
    assert "WANDB_API_KEY in plain text" in result.stderr and "hunter2" not in result.stderr


def test_it_prints_nothing_that_could_not_run(export):
    world = World()
    assert "no stable revision" in export(world.objects).stderr

    world.run().delete(world.all("ConfigMap", "config")[0])
    result = export(world.objects)
    assert (result.exit_code, result.stdout) == (1, "") and "was deleted" in result.stderr
