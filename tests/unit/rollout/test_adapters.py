"""LoRA adapters through a rollout: their pins, their pod, their baselines and their real traffic."""

import json
from dataclasses import replace

import pytest

from tests.unit.rollout.judges import tally
from tests.unit.rollout.test_shadow import shadowing
from tests.unit.rollout.world import World, role
from toolserving.api import names
from toolserving.api.resource import parse
from toolserving.cli._summary import _adapter
from toolserving.cli.pin import _pins
from toolserving.rollout.forecast import forecast
from toolserving.rollout.observed import Commit, Failed
from toolserving.workloads.adapters import NAME, adapters_in

COMMIT = "c" * 40
SUPPORT, SALES = {"name": "support", "model": "acme/support"}, {"name": "sales", "model": "/loras/sales"}
BOTH = {"callers": "12"}


def having(*adapters, **model):
    return {"model": {"adapters": list(adapters)} | model}


def engine_pod(world):
    return world.all("Pod", "engine")[-1]


def last_gate(world):
    """Its arguments, with the name of each report's ConfigMap in place of its path."""
    pod = [job for job in world.jobs if role(job) == "gate"][-1]["spec"]["template"]["spec"]
    text = "\n".join(pod["containers"][0]["args"])
    for volume in (volume for volume in pod["volumes"] if "configMap" in volume):
        text = text.replace(f"/gate/{volume['name']}/{names.REPORT_KEY}", volume["configMap"]["name"])
    return set(text.splitlines())


def foretold(world, **spec):
    edited = parse(world.resource | {"spec": world.resource["spec"] | spec})
    return forecast(edited, world.status, lambda name: None, world.now)


class TestPins:
    def test_an_adapter_stays_at_its_commit_until_a_refresh(self):
        world = World(**having(SUPPORT, SALES)).run()
        world.outside[Commit] = "d" * 40
        assert [one.model_revision for one in world.run(days=1).status.stable.adapters] == [None, COMMIT]
        assert adapters_in(engine_pod(world)) == world.status.stable.adapters

        world.ask("refresh").run()

        assert world.status.stable.change == "adapter support cccccccc → dddddddd"
        assert {"--adapter=sales", "--adapter=support", "--adapter-changed=support"} == {
            word for word in last_gate(world) if word.startswith("--adapter") or word == "--model-changed"
        }

    def test_neither_their_order_nor_their_pins_in_the_spec_restart_anything(self):
        world = World(**having(SUPPORT, SALES)).run()
        model = (
            world.resource["spec"]["model"] | _pins(world.status.stable, parse(world.resource).spec.as_json())["model"]
        )
        assert model["adapters"] == [SALES, SUPPORT | {"revision": COMMIT}]

        assert foretold(world, model=model).effect == "nothing"
        assert world.edit(model=model).run().events.count("Started") == 1

    def test_the_most_adapters_keep_their_pins_while_others_are_tried(self):
        def many(owner):
            return having(*({"name": f"a{number}", "model": f"{owner}/a{number}"} for number in range(16)))

        world = World(**many("one")).run().edit(**many("other")).run()

        assert len(world.status.pins) == 33

    def test_one_that_the_hub_does_not_give_is_named(self):
        world = World(**having(SALES, SUPPORT))
        world.outside[Commit] = Failed("No such model.")

        assert world.run().reason == "HubError" and "the adapter support. No such model." in world.message

    def test_offline_no_hub_is_asked_and_nothing_is_fetched_ahead(self):
        offline = {"env": [{"name": "LABEL", "value": "first"}, {"name": "HF_HUB_OFFLINE", "value": "1"}]}
        world = World(**having(SUPPORT, cache={"claimName": "weights"}), engine=offline)
        world.outside[Commit] = Failed("No hub.")

        assert world.run().status.stable.adapters[0].model_revision == "main"
        assert [role(job) for job in world.jobs] == ["gate"]


class TestThePod:
    def test_they_are_prepared_after_the_users_own_steps_with_the_engines_token_and_no_gpu(self):
        resources = {"limits": {"memory": "64Gi"}}
        template = {"initContainers": [{"name": "copy", "image": "s3"}]}
        template["containers"] = [{"name": "engine", "resources": resources}]
        model = having(SUPPORT, SALES, tokenSecretRef={"name": "hub", "key": "token"})
        world = World(**model, podTemplate={"spec": template}, engine={"args": ["--max_lora_rank=64"]}).run()

        (own, ours), (engine,) = (engine_pod(world)["spec"][kind] for kind in ("initContainers", "containers"))
        assert (own["name"], ours["resources"], ours["image"]) == ("copy", resources, engine["image"])
        assert ours["env"] == engine["env"] and "HF_TOKEN" in json.dumps(ours["env"])
        assert "--max-lora-rank=64" in ours["command"]
        assert f"sales=/loras/sales support=/{NAME}/acme/support@{COMMIT} --max-loras 2" in " ".join(engine["command"])

    def test_a_cache_gets_those_on_the_hub_before_a_gpu_is_taken(self):
        world = World(**having(SUPPORT, SALES, cache={"claimName": "weights"})).run()

        fetch = world.jobs[0]["spec"]["template"]
        assert (role(world.jobs[0]), [one.name for one in adapters_in(fetch)]) == ("fetch", ["support"])
        assert fetch["spec"]["containers"][0]["command"] == ["python3", "-c", "pass"], "the model is a path"

    def test_a_users_own_flags_work_as_before_and_are_not_mixed_with_adapters(self):
        own = ["--enable-lora", "--lora-modules", "old=/loras/old"]
        world = World(engine={"args": own}).run()
        assert engine_pod(world)["spec"]["containers"][0]["command"][3:6] == own
        assert "initContainers" not in engine_pod(world)["spec"] and world.status.stable.adapters is None

        assert world.edit(**having(SUPPORT)).run().reason == "InvalidSpec" and "--lora-modules" in world.message


class TestBaselines:
    def test_each_keeps_its_own_first_pass_when_others_come_and_change(self):
        world = World(**having(SUPPORT)).run()
        first = world.status.stable.gate.report
        second = world.edit(**having(SUPPORT, SALES)).run().status.stable.gate.report
        assert world.status.stable.change == "adapter sales added, --max-loras 1 → 2"
        assert f"--baseline={first}" in last_gate(world) and "--model-changed" not in last_gate(world)
        for number in range(5):
            world.edit(**having(SUPPORT | {"revision": str(number) * 40}, SALES)).run()

        backup = world.backup()
        world.wipe().restore(backup).restart().run(minutes=5).change_engine("second").run(minutes=2)

        assert {f"--first-baseline={first}", f"--adapter-first-baseline=sales={second}"} < last_gate(world)
        assert world.serving == ["second"]

    @pytest.mark.parametrize(("failure", "is_baseline"), [("adapter sales: No.", True), ("schema: No.", False)])
    def test_a_run_that_only_an_adapter_failed_is_still_the_others_baseline(self, failure, is_baseline):
        world = World(**having(SUPPORT, SALES)).run()
        world.failure, world.regressed = failure, {"first"}
        failed = world.edit(gate={"sampling": {"temperature": 1}}).run().status.stable.verification

        world.change_engine("second").run()

        assert failed.verdict == "fail" and (f"--baseline={failed.report}" in last_gate(world)) is is_baseline


def traffic(world, **of_adapters):
    """The model itself is busy and well."""

    def each(pod):
        for adapter, replies in of_adapters.items():
            world.judges.reply(pod, adapter=adapter, **replies)
        return {"good": 400} | BOTH

    return world.traffic(10, each).run(seconds=20)


class TestRealTraffic:
    def test_a_quiet_adapter_that_regresses_is_named_and_rolled_back(self):
        well = {"good": 30} | BOTH
        world = traffic(World(**having(SUPPORT, SALES)).run(), support=well, sales=well)
        assert {name: its.calls for name, its in world.status.stable.live.adapters.items()} == {
            "sales": 120,
            "support": 120,
        }

        traffic(world.change_engine("second").run(minutes=2), support={"good": 2, "bad": 4} | BOTH, sales=well).run()

        assert (world.reason, world.serving) == ("LiveRegression", ["first"])
        assert "Adapter support: For the same tools and callers, the live schema accuracy fell" in world.message
        live = world.status.candidate.live
        assert live.schema_accuracy > 0.99, "the whole would hide it"
        assert (live.adapters["sales"].faults, list(live.adapters["support"].faults)) == ({}, ["schema_violation"])
        candidate = world.status.candidate
        assert [_adapter(one, candidate).endswith(" faults") for one in candidate.adapters] == [False, True]

    def test_a_new_adapter_is_not_compared_with_the_model_and_is_named_when_it_misses_a_floor(self):
        world = traffic(World().run()).edit(**having(SUPPORT)).run(minutes=2)

        traffic(world, support={"good": 2, "bad": 4} | BOTH)

        finding = world.status.stable.finding
        assert (world.status.phase, finding.reason) == ("Ready", "BelowFloor")
        assert finding.message.startswith("Adapter support: Of late")

    def test_removing_one_that_users_call_is_warned_of_before_and_during_the_rollout(self):
        world = World(**having(SUPPORT, SALES)).run().edit(rollout={"approval": "manual"})
        traffic(world, support={"good": 5})
        warning = "The new revision has no adapter support, which has served 10 live calls."

        told = foretold(world, model={"name": "/m"}).message
        assert warning in told and "sales" not in told
        assert any(warning in one for one in world.edit(**having(SALES)).run().status.warnings)

    def test_a_shadow_names_the_adapter_that_did_worse(self):
        world = shadowing(World(replicas=2, **having(SUPPORT)).run())
        (pod,) = (pod for pod in world.all("Pod", "engine") if world.label(pod) == "second")
        for _ in range(20):
            world.judges.counters(pod).count_pair("call", "1", replace(tally("a", "leaked_markup"), adapter="support"))

        assert "The adapter support answered 20 of those 20." in world.run(seconds=20).message
