"""What takes too long, or too much luck, to tell as a story on a real control plane."""

import pytest

from sandbox.story.serving import merged
from tests.unit.rollout.world import World, engine, is_ready, revision
from toolserving.api import names
from toolserving.rollout.observed import Commit, Digest, Failed


def promoted_twice(**spec):
    return World(**spec).run().change_engine("second").run()


def pods(world, label):
    return [pod for pod in world.all("Pod", "engine") if world.label(pod) == label]


def crash(world, pod_number=0, label="second", times=1):
    for _ in range(times):
        world.crash(pods(world, label)[pod_number])
        world.reconcile()


def options(job):
    container = job["spec"]["template"]["spec"]["containers"][0]
    return dict(arg.partition("=")[::2] for arg in container["args"] if arg.startswith("--"))


def mounted(job, name):
    volumes = job["spec"]["template"]["spec"]["volumes"]
    return next((volume["configMap"]["name"] for volume in volumes if volume["name"] == name), None)


class TestProbation:
    def test_the_only_replica_that_keeps_crashing_is_rolled_back(self):
        world = promoted_twice()

        crash(world, times=3)
        world.run(hours=1)

        assert (world.serving, world.status.phase, world.reason) == (["first"], "RolledBack", "Crashing")
        assert "no such layer" in world.message and len(world.jobs) == 2

    def test_crashes_on_one_node_of_several_are_blamed_on_the_node(self):
        world = promoted_twice(replicas=2)

        crash(world, times=6)
        assert "RolledBack" not in world.events

        crash(world, pod_number=1)
        assert world.events[-1] == "RolledBack"

    def test_it_ends(self):
        world = promoted_twice().run(hours=25)

        crash(world, times=6)

        assert "RolledBack" not in world.events

    def test_a_restored_revision_is_never_rolled_back_in_its_turn(self):
        world = promoted_twice().change_engine("third").run()
        crash(world, label="third", times=3)
        world.run()

        crash(world, times=6)

        assert world.run(days=2).events.count("RolledBack") == 1
        assert world.serving == ["second"]


class TestVerification:
    def test_it_runs_gently_at_each_interval_and_fills_no_history(self):
        world = World(verification={"interval": "24h"}).run(days=10, hours=1)

        assert [options(job)["--concurrency"] for job in world.jobs] == ["16"] + ["4"] * 10
        assert [entry.event for entry in world.status.history] == ["Started", "Passed", "Promoted", "Verified"]
        assert len(world.all("ConfigMap", "report")) == 2

    def test_one_failure_that_a_second_run_does_not_confirm_changes_nothing(self):
        world = promoted_twice(verification={"interval": "1h"})
        world.regressed = {"second"}
        world.run(lambda: "VerificationFailed" in world.events, hours=2)

        world.regressed = set()

        assert world.run().events[-1] == "Verified" and world.serving == ["second"]

    def test_a_confirmed_failure_rolls_back_once_and_then_only_alerts(self):
        world = promoted_twice(verification={"interval": "1h"})
        world.regressed = {"first", "second"}

        world.run(hours=12)

        assert (world.serving, world.events.count("RolledBack")) == (["first"], 1)
        assert world.conditions == {"Available", "Stalled"}

    def test_with_nothing_to_go_back_to_it_keeps_serving_and_says_so_until_it_passes(self):
        world = World(verification={"interval": "1h"}).run()
        world.regressed = {"first"}

        world.run(hours=2)
        assert (world.serving, world.reason) == (["first"], "VerificationFailed")
        assert world.conditions == {"Available", "Stalled"}

        world.regressed = set()
        assert world.run(hours=2).conditions == {"Ready", "Available", "Verified"}


class TestBaselines:
    def test_a_gate_compares_with_stable_and_with_the_first_pass_however_many_came_between(self):
        world = World().run()
        first = world.status.stable.gate.report

        for number in range(12):
            before = world.status.stable.gate.report
            world.change_engine(f"step-{number}").run()

        assert (mounted(world.jobs[-1], "baseline"), mounted(world.jobs[-1], "first-baseline")) == (before, first)
        assert ("ConfigMap", first) in world.objects

    def test_a_new_model_is_marked_so_and_has_a_first_pass_of_its_own(self):
        world = promoted_twice()

        world.edit(model={"name": "/other"}).run()

        assert "--model-changed" in options(world.jobs[-1]) and mounted(world.jobs[-1], "first-baseline") is None

    def test_a_new_suite_and_a_new_engine_at_once_measure_stable_first(self):
        world = World().run()

        world.edit(gate={"sampling": {"temperature": 0.5}}, engine=engine("second")).run()

        assert [entry.event for entry in world.entries[3:]] == ["Started", "Verified", "Passed", "Promoted"]
        assert mounted(world.jobs[2], "baseline") == f"{world.jobs[1]['metadata']['name']}-report"

    def test_failing_a_new_threshold_alerts_and_never_rolls_back(self):
        world = promoted_twice()
        world.regressed = {"second"}

        world.edit(gate={"minSchemaAccuracy": 1}).run(days=1)

        assert (world.serving, world.reason, len(world.jobs)) == (["second"], "VerificationFailed", 3)
        assert world.edit(gate={"minSchemaAccuracy": None}).run().status.phase == "Ready"


class TestPatience:
    def test_a_candidate_that_never_loads_frees_its_gpus_and_is_not_blamed(self):
        world = World().run().change_engine("slow").run(minutes=59)
        assert world.status.phase == "Starting"

        world.run(minutes=2)
        assert (world.reason, world.status.candidate.hold.outcome) == ("StartTimeout", "Inconclusive")
        assert pods(world, "slow") == []

        assert world.edit(rollout={"startTimeout": "3h"}).run().status.phase == "Starting"

    def test_a_candidate_without_gpus_waits_for_ever_and_tells_those_who_wait(self):
        world = World(gpus=1).run().change_engine("second").run(days=2)
        assert (world.reason, world.status.quarantine) == ("InsufficientResources", [])
        assert "Stalled" in world.conditions

        world.gpus = 2
        assert world.run().serving == ["second"]

    def test_three_inconclusive_runs_free_the_gpus(self):
        world = World().run().change_engine("second")

        for _ in range(3):
            world.run(lambda: world.status.run and world.status.run.uid)
            world.delete(world.all("Job")[0])
            world.reconcile()

        assert (world.run().reason, pods(world, "second")) == ("GateInconclusive", [])
        assert world.ask("retry").run().serving == ["second"]

    def test_a_failure_while_the_engine_restarted_is_no_verdict(self):
        world = World().run().change_engine("bad")
        world.run(lambda: any(map(is_ready, world.all("Pod", "gate"))))

        world.finish(world.all("Pod", "gate")[0])
        world.crash(pods(world, "bad")[0])
        world.reconcile()

        assert world.events[-1] == "Inconclusive"

    def test_the_previous_revision_is_kept_warm_for_its_time_and_yields_to_a_candidate(self):
        world = promoted_twice(replicas=2)
        assert len(pods(world.run(minutes=8), "first")) == 1
        assert pods(world.run(minutes=2), "first") == []

        world.change_engine("third").run().change_engine("slow").run()
        assert (pods(world, "second"), len(pods(world, "slow"))) == ([], 1)


class TestPins:
    def test_a_hub_that_is_down_is_shown_and_asked_again(self):
        world = World(model={"name": "org/model"})
        world.outside[Commit] = Failed("The hub gave 503.")
        assert (world.run(hours=2).reason, world.all("Pod")) == ("HubError", [])

        world.outside.clear()
        assert world.run().status.stable.model_revision == "c" * 40

    def test_a_moved_branch_changes_nothing_until_a_refresh_and_is_then_gated(self):
        world = World(model={"name": "org/model"}).run()
        world.outside[Commit] = "d" * 40
        assert world.run(days=1).status.stable.model_revision == "c" * 40

        world.ask("refresh").run()

        assert (world.status.stable.model_revision, world.events.count("Passed")) == ("d" * 40, 2)

    def test_an_image_that_is_in_no_registry_goes_by_its_tag_and_is_started_once(self):
        world = World()
        world.outside[Digest] = Failed("No answer.")

        assert world.run().events == ["Started", "Passed", "Promoted"]
        assert "only its tag pins it" in world.status.warnings[0]

    def test_a_refresh_that_gets_no_answer_keeps_the_pin(self):
        world = World().run()
        image = world.status.stable.image
        world.outside[Digest] = Failed("No answer.")

        world.ask("refresh").run()

        assert (world.status.stable.image, world.status.phase) == (image, "Ready")
        assert "its pin stays" in world.entries[-1].message


class TestGroups:
    def test_a_group_is_one_replica_in_the_gate_the_shift_and_the_rollback(self):
        world = World(gpus=6, replicas=2, engine={"nodes": 2}).run().change_engine("second").run()
        assert (world.serving, world.status.ready_replicas, len(world.all("Pod"))) == (["second"] * 2, 2, 6)

        assert world.ask("rollback").run().serving == ["first"] * 2

    def test_a_workers_crashes_count_against_the_group(self):
        world = World(engine={"nodes": 2}).run().change_engine("slow").run()

        for _ in range(3):
            world.crash(next(pod for pod in world.all("Pod", "worker") if world.label(pod) == "slow"))
            world.reconcile()

        assert (world.status.phase, world.reason) == ("Rejected", "Crashing")


def test_history_and_reports_are_bounded_but_a_forced_promotion_stays():
    world = World().run().change_engine("bad").run()
    world.ask("force-promote", world.status.candidate.revision, "an outage").run()

    for number in range(40):
        world.change_engine(f"{'bad' if number % 2 else 'good'}-{number}").run()

    assert len(world.status.history) == 31 and "an outage" in world.status.history[0].message
    assert len(world.all("ConfigMap", "report")) <= 11 and len(world.all("ConfigMap", "revision")) <= 7
    assert len(world.status.model_dump_json(exclude_none=True)) < 50_000


def test_a_scale_up_gets_the_stored_pod_even_after_the_operator_has_changed(monkeypatch):
    world = World().run()
    (verified,) = world.workloads()
    monkeypatch.setattr("toolserving.workloads.pod.PRE_STOP_SECONDS", 99)

    world.delete(verified)
    world.edit(replicas=2).run()

    assert [workload["spec"]["template"] for workload in world.workloads()] == [verified["spec"]["template"]]
    assert world.events.count("Started") == 1


@pytest.mark.parametrize(
    ("verb", "target", "words", "reply"),
    [
        ("promote", "", "", "Name the revision"),
        ("promote", "ffff", "", "not ffff"),
        ("force-promote", "ffff", "", "needs a revision and a reason"),
        ("abort", "ffff", "", "not ffff"),
        ("rollback", "", "", "no earlier revision"),
        ("retry", "", "", "nothing to retry"),
    ],
)
def test_a_request_that_does_not_fit_is_refused_and_changes_nothing(verb, target, words, reply):
    world = World().run().edit(rollout={"approval": "manual"}).change_engine("second").run()

    world.ask(verb, target, words).run()

    assert not world.status.requests[verb].accepted and reply in world.status.requests[verb].message
    assert (world.status.phase, world.serving) == ("AwaitingApproval", ["first"])


def test_a_request_that_came_from_git_with_a_new_resource_does_nothing_later():
    world = World().ask("rollback").run().change_engine("second").run()

    assert world.serving == ["second"]


def test_a_garbled_selector_is_put_right_before_a_candidate_is_made():
    world = World().run()
    world.put(merged(world.objects["Service", "m"], {"spec": {"selector": {names.REVISION: None}}}))

    world.change_engine("bad").reconcile()

    assert list(map(revision, world.workloads())) == [world.status.stable.revision]
    assert world.objects["Service", "m"]["spec"]["selector"][names.REVISION] == world.status.stable.revision


def test_a_rollback_in_mid_gate_does_not_widen_the_service_to_the_candidate():
    world = promoted_twice(replicas=2).change_engine("bad")
    world.run(lambda: world.status.run)
    selected = set()
    world.after_write = lambda *_: selected.update(map(world.label, world.selected()))

    world.ask("rollback").run()

    assert (selected, world.serving) == ({"first", "second"}, ["first", "first"])
