"""What a cluster can do to a rollout: refusals, sick pods, lost objects and wrong clocks."""

import copy
from datetime import timedelta

import pytest

from sandbox.story.serving import merged
from tests.unit.rollout.test_plan import mounted, options, pods, promoted_twice
from tests.unit.rollout.world import World, engine, is_leaving, is_ready, revision, role
from toolserving.api import names
from toolserving.rollout.drift import write_for
from toolserving.rollout.gate import baseline_of
from toolserving.rollout.observed import Digest
from toolserving.rollout.wording import split_advice

SCARCE = {"maxSurge": 0, "maxUnavailable": 1}
CACHED = {"name": "org/model", "cache": {"claimName": "weights"}}


def name(body):
    return body["metadata"]["name"]


def lose(world, role_, revision_=None):
    for body in world.all("ConfigMap", role_):
        if revision_ in (None, body["metadata"]["labels"].get(names.REVISION)):
            world.delete(body)
    return world


def freeze(world, change, when):
    """From now on the kubelet does `change` to such pods, in place of running them."""
    advance = world.advance
    world.advance = lambda pod: world.put(change(pod)) if when(pod) and not is_leaving(pod) else advance(pod)


def with_status(**status):
    return lambda pod: pod | {"status": status}


class TestServingIsNotLost:
    @pytest.mark.parametrize(
        ("kind", "of_role"),
        [("Deployment", "engine"), ("Pod", "engine"), ("Service", "preview"), ("Job", "gate"), ("Pod", "gate")],
    )
    def test_no_replica_is_stopped_for_a_candidate_that_a_dry_run_refuses(self, kind, of_role):
        world = World(gpus=1, rollout=SCARCE).run()
        first = world.status.stable.revision
        world.api.refuse(kind, "unknown field", when=lambda body: role(body) == of_role and revision(body) != first)

        world.change_engine("second").run()

        assert (world.serving, world.status.downtime, world.reason) == (["first"], None, "WriteRefused")
        assert "unknown field" in world.message and "Stalled" in world.conditions
        world.api.admit_all()
        assert world.run().serving == ["second"]

    def test_the_selector_moves_though_the_rest_of_the_service_is_refused(self):
        world = World(gpus=1, rollout=SCARCE).run()
        world.api.refuse("Service", "no load balancers", when=lambda body: body["spec"]["type"] == "LoadBalancer")

        phases = set()
        world.after_status = lambda _: phases.add(world.status.phase)

        world.edit(service={"type": "LoadBalancer"}, engine=engine("second")).run()
        assert (world.serving, world.reason) == (["second"], "WriteRefused") and "Ready" not in phases

        assert world.ask("rollback").run().serving == ["first"]

    def test_the_status_counts_what_the_live_service_selects(self):
        world = World(gpus=1, rollout=SCARCE).run()
        world.api.refuse("Service", when=lambda body: role(body) == "traffic")

        world.change_engine("second").run()

        assert (world.serving, world.status.ready_replicas) == ([], 0) and "Available" not in world.conditions

    def test_an_edited_workload_that_cannot_be_put_right_still_gives_up_its_gpus(self):
        world = World().run().edit(rollout={"approval": "manual"}).change_engine("second").run()
        edited = merged(world.workloads()[-1], {"spec": {"minReadySeconds": 5}})
        world.put(edited)
        world.api.refuse("Deployment", when=lambda body: "minReadySeconds" not in body["spec"])

        assert pods(world.ask("abort").run(), "second") == []

    @pytest.mark.parametrize("by_name", [False, True])
    def test_a_rollback_to_a_revision_whose_record_is_gone_is_refused(self, by_name):
        world = promoted_twice(gpus=1, rollout=SCARCE)
        (first,) = world.status.previous

        lose(world, "revision", first.revision).ask("rollback", first.revision * by_name).run()

        assert "record" in world.status.requests["rollback"].message and not world.status.requests["rollback"].accepted
        assert (world.serving, world.status.phase) == (["second"], "Ready")

    def test_a_record_is_made_again_from_a_workload_that_is_still_there(self):
        world = promoted_twice()

        assert lose(world, "revision").ask("rollback").run().serving == ["first"]


class TestNothingBadServesAsVerified:
    def test_a_baseline_that_is_gone_is_reported_and_measured_again(self):
        world = lose(World().run(), "report").run(minutes=2)
        assert "The baseline is missing" in world.status.warnings[0] and len(world.jobs) == 1

        world.change_engine("second").run()

        assert mounted(world.jobs[2], "baseline") == f"{name(world.jobs[1])}-report"
        assert (world.serving, world.status.warnings) == (["second"], [])

    def test_a_first_pass_that_is_gone_is_replaced_with_a_warning(self):
        world = promoted_twice()
        world.delete(world.objects["ConfigMap", world.status.first_passes[0].report])
        assert "first pass's report" in world.run(minutes=2).status.warnings[0]

        third = world.change_engine("third").run().status.stable.gate.report
        world.change_engine("fourth").run().change_engine("fifth").run()

        assert mounted(world.jobs[-1], "first-baseline") == third
        assert sum("takes its place" in entry.message for entry in world.entries) == 1

    def test_a_failed_run_is_never_a_baseline_and_the_promotion_says_so(self):
        world = World().run()
        world.regressed = {"first"}

        world.edit(gate={"sampling": {"temperature": 0.5}}, engine=engine("second")).run()

        assert mounted(world.jobs[-1], "baseline") is None
        assert "It was not compared with" in world.entries[-1].message

    def test_a_sick_pod_does_not_lower_the_bar(self):
        world = World(replicas=2).run()
        sick, well = pods(world, "first")
        world.sick = {name(sick)}

        world.edit(gate={"sampling": {"temperature": 0.5}}, engine=engine("bad")).run(minutes=2)

        (alone,) = (job for job in world.jobs if well["status"]["podIP"] in options(job)["--base-url"])
        assert (mounted(world.jobs[-1], "baseline"), world.status.phase) == (f"{name(alone)}-report", "Rejected")

    def test_a_waiver_shows_in_the_status_and_in_the_promotion(self):
        world = World()
        world.waivers = ["integrity: 90% are intact, floor 99%."]

        world.run()

        assert world.waivers[0] in world.status.warnings[0] and world.waivers[0] in world.entries[-1].message

    def test_the_pod_that_fails_a_verification_is_named_and_replaced_and_its_revision_stays(self):
        world = promoted_twice(replicas=3, verification={"interval": "1h"})
        before = set(map(name, pods(world, "second")))
        world.sick = {min(before)}

        world.run(minutes=65)

        assert before - set(map(name, pods(world, "second"))) == world.sick
        assert min(before) in world.entries[-2].message and "RolledBack" not in world.events
        assert (world.serving, world.conditions) == (["second"] * 3, {"Ready", "Available", "Verified"})

    def test_sick_pods_are_replaced_one_at_a_time(self):
        world = World(replicas=3).run()
        world.sick = set(map(name, pods(world, "first")[:2]))

        def are_gone():
            assert len(world.serving) >= 2
            return world.sick.isdisjoint(map(name, pods(world, "first")))

        world.ask("verify").run(are_gone, minutes=2)

    def test_a_revision_whose_every_pod_fails_is_rolled_back(self):
        world = promoted_twice(replicas=5)
        world.regressed, failing = {"second"}, pods(world, "second")

        world.ask("verify").run(minutes=2)

        assert (world.serving, world.reason, len(world.jobs)) == (["first"] * 5, "VerificationFailed", 2 + 1 + 3)
        assert sum(name(pod) in world.message for pod in failing) == 3

    @pytest.mark.parametrize("replicas", [1, 2])
    def test_engines_that_are_ready_and_mute_are_not_available_or_verified(self, replicas):
        world = World(replicas=replicas, verification={"interval": "1h"}).run()
        world.hung = {"first"}

        assert (world.run(minutes=65).reason, world.conditions) == ("Unresponsive", {"Stalled"})

        world.hung = set()
        assert world.run(hours=1).conditions == {"Ready", "Available", "Verified"}

    def test_mute_engines_that_cannot_be_scaled_to_zero_are_not_verified(self):
        world = World(verification={"interval": "1h"}).run()
        world.hung = {"first"}
        world.api.refuse("Deployment")

        world.edit(replicas=0).run(minutes=65)

        assert world.serving == ["first"] and "Verified" not in world.conditions

    def test_a_verification_that_cannot_run_blames_no_engine(self):
        world = World(verification={"interval": "1h"}, gate={"stallTimeout": "10s"}).run()
        world.api.refuse("Pod", when=lambda pod: role(pod) == "gate")

        assert (world.run(minutes=65).reason, world.conditions) == ("GateInconclusive", {"Available", "Stalled"})

    @pytest.mark.parametrize("change", [{"image": "other"}, {"args": ["--no-enable-auto-tool-choice"]}])
    def test_a_workload_that_was_replaced_is_put_right(self, change):
        world = World().run().edit(replicas=2).run()
        (verified,) = world.workloads()
        (container,) = verified["spec"]["template"]["spec"]["containers"]

        world.delete(verified)
        world.put(merged(verified, {"spec": {"template": {"spec": {"containers": [container | change]}}}}))

        assert [workload["spec"] for workload in world.restart().run().workloads()] == [verified["spec"]]

    def test_a_rollback_holds_an_edit_whose_digest_is_still_awaited(self):
        world = promoted_twice()
        world.outside[Digest] = None
        world.edit(engine={"tag": "v0.31.0-new"}).ask("rollback").run()

        world.outside.clear()

        assert (world.run().serving, world.reason) == (["first"], "Aborted")

    def test_but_not_a_later_edit(self):
        world = promoted_twice()
        world.outside[Digest] = None
        world.edit(engine={"tag": "v0.31.0-new"}).ask("rollback").run()

        assert world.edit(engine=engine("third") | {"tag": None}).run().serving == ["third"]


class TestEveryWaitHasACauseAndALimit:
    def test_a_gate_whose_pod_is_refused_says_why_at_once(self):
        world = World()
        world.api.refuse("Pod", "must specify limits.cpu", when=lambda pod: role(pod) == "gate")

        assert world.run(seconds=20).reason == "GateBlocked" and "must specify limits.cpu" in world.message

    def test_so_does_one_that_a_queue_suspends(self):
        world = World()
        world.api.refuse("Pod", when=lambda pod: role(pod) == "gate")
        world.api.mutate("Job", lambda job: merged(job, {"spec": {"suspend": True}}))

        assert world.run(seconds=20).reason == "GateBlocked" and "suspended" in world.message

    def test_a_blocked_gate_holds_a_gpu_for_one_stall_timeout(self):
        world = World(gate={"stallTimeout": "30s"})
        world.api.refuse("Pod", "must specify limits.cpu", when=lambda pod: role(pod) == "gate")

        assert (world.run(seconds=50).reason, len(world.jobs), world.all("Pod")) == ("GateInconclusive", 1, [])
        assert "must specify limits.cpu" in world.message

    def test_a_fetch_that_a_limit_range_refuses_can_ask_for_less(self):
        world = World(model=CACHED)
        world.api.refuse("Pod", "maximum memory usage per Container is 8Gi", when=lambda pod: "16Gi" in str(pod))
        assert world.run(seconds=20).reason == "FetchFailing"
        asked = world.status.candidate.revision

        assert "not limit" in world.edit(rollout={"fetchResources": {"limit": {}}}).run(seconds=5).message
        world.edit(rollout={"fetchResources": {"limit": None, "limits": {"memory": "8Gi"}}}).run()

        assert (world.serving, world.status.stable.revision) == (["first"], asked)

    def test_no_node_is_asked_for_while_a_borrowed_replica_stops(self):
        world, said = World(2, replicas=2, rollout={"maxUnavailable": 1}).run(), []

        world.change_engine("second").run(until=lambda: said.append(world.message) or world.reason == "Gating")

        assert "It borrows a serving replica" in str(said) and "Add a node" not in str(said)

    def test_a_candidate_borrows_when_the_gpu_quota_is_full(self):
        world = World(replicas=2, rollout={"maxSurge": 1, "maxUnavailable": 1}).run()
        world.api.refuse("Pod", when=lambda pod: role(pod) == "engine" and len(world.all("Pod", "engine")) >= 2)

        assert world.change_engine("second").run(minutes=3).serving == ["second", "second"]

    @pytest.mark.parametrize(("replicas", "gpus"), [(2, 4), (3, 6)])
    def test_an_edit_that_mends_a_stuck_shift_goes_ahead(self, replicas, gpus):
        world = World(gpus, replicas=replicas).run().edit(engine=engine("big") | {"gpus": 2}).run(minutes=10)
        assert (world.status.phase, world.reason) == ("Shifting", "InsufficientResources")

        world.edit(engine=engine("small") | {"gpus": 1}).run(minutes=10)

        assert (world.serving, world.status.phase) == (["small"] * replicas, "Ready")

    def test_a_fetch_whose_pod_is_refused(self):
        world = World(model=CACHED, rollout={"startTimeout": "2m"})
        world.api.refuse("Pod", "violates PodSecurity")

        assert world.run().reason == "FetchFailing" and "violates PodSecurity" in world.message
        assert world.run(minutes=2).conditions == {"Stalled"}

    def test_a_fetch_is_over_when_its_container_is_though_a_sidecar_runs_on(self):
        world = World(model=CACHED)
        done = {"name": "fetch", "state": {"terminated": {"exitCode": 0}}}
        sidecar = {"name": "proxy", "state": {"running": {}}}
        freeze(world, with_status(phase="Running", containerStatuses=[done, sidecar]), lambda pod: role(pod) == "fetch")

        assert world.run().serving == ["first"]

    def test_pods_that_are_evicted(self):
        world = World()
        evicted = with_status(phase="Failed", reason="Evicted", message="The node was low on ephemeral-storage")
        freeze(world, evicted, lambda pod: True)

        assert world.run().reason == "Evicted" and "low on ephemeral-storage." in world.message
        assert world.run(hours=1).conditions == {"Stalled"}

    @pytest.mark.parametrize(
        ("events", "reason", "words"),
        [
            (["FailedScheduling"], "ContainerCreating", "kubectl describe pod m-"),
            (["FailedMount"], "MountFailed", "no such share"),
            (["FailedMount", "Pulling"], "ContainerCreating", "is pulling"),
        ],
    )
    def test_a_volume_that_never_mounts_is_told_from_a_slow_pull(self, events, reason, words):
        world = World(rollout={"startTimeout": "5m"})
        waiting = {"name": "engine", "state": {"waiting": {"reason": "ContainerCreating"}}}
        freeze(world, with_status(phase="Pending", containerStatuses=[waiting]), lambda pod: True)

        (pod,) = world.run().all("Pod")
        about = {"metadata": pod["metadata"], "involvedObject": pod["metadata"], "message": "no such share"}
        world.client.events += [about | {"reason": it, "type": "Warning" * it.startswith("Failed")} for it in events]

        assert world.run(minutes=2).reason == reason and words in world.message
        assert world.run(minutes=3).conditions == {"Stalled"}

    def test_a_first_candidate_that_has_no_replicas_and_no_surge_to_run_in(self):
        assert World(replicas=0, rollout=SCARCE).run().reason == "NoRoom"

    def test_replicas_that_do_not_fit(self):
        world = World(gpus=1).run().edit(replicas=2).run(minutes=59)
        assert "Reconciling" in world.conditions

        assert "Stalled" in world.run(minutes=2).conditions and world.reason == "InsufficientResources"

    def test_checks_of_the_serving_revision_do_not_restart_a_candidates_wait(self):
        world = World(gpus=1, verification={"interval": "2m"}, rollout={"startTimeout": "3m"}).run()

        assert "Stalled" in world.change_engine("second").run(minutes=4).conditions

    def test_a_pod_that_has_lost_its_revision_label_is_named(self):
        world = World().run()
        (pod,) = world.all("Pod")
        world.put(merged(pod, {"metadata": {"labels": {names.REVISION: None}, "ownerReferences": None}}))

        world.run().change_engine("second").run()

        assert world.reason == "NoRoom" and name(pod) in world.message and name(pod) in world.status.warnings[0]

    def test_a_policy_that_changes_replicas_gets_few_writes_and_a_warning(self):
        world = World(replicas=2)
        world.api.mutate("Deployment", lambda body: merged(body, {"spec": {"replicas": 1}}))

        world.run(minutes=5)

        assert sum(write.key[0] == "Deployment" for write in world.writes) < 15
        assert "Deployment" in world.status.warnings[0]

    @pytest.mark.parametrize("hours", [-1, 1])
    def test_a_nodes_clock_decides_nothing(self, hours):
        world = World()
        world.node_skew = timedelta(hours=hours)

        assert world.run().change_engine("slow").run(minutes=59).reason == "Starting"
        assert world.run(minutes=2).reason == "StartTimeout"
        assert world.change_engine("crashy").run().status.phase == "Rejected"

    def test_crashes_from_before_a_promotion_do_not_count_in_probation(self):
        world = World().run().edit(rollout={"approval": "manual"}).change_engine("second").run()
        world.node_skew = timedelta(hours=1)
        world.crash(pods(world, "second")[0])

        world.run().edit(rollout={"approval": "automatic"}).run()

        assert (world.serving, world.status.stable.crashes) == (["second"], None)

    def test_an_approval_may_come_in_the_same_edit_as_its_revision(self):
        wanted = World().change_engine("second").run().status.stable.revision
        world = World().run()
        world.outside[Digest] = None

        world.edit(rollout={"approval": "manual"}, engine=engine("second")).ask("promote", wanted).run()

        assert world.serving == ["second"]


def test_the_first_releases_calls_still_work():
    world = World().run()
    stable, (service,) = world.status.stable, world.all("Service", "traffic")

    assert (baseline_of(stable, stable.gate.suite_key), baseline_of(stable, "other")) == (stable.gate, None)
    assert (write_for(service, None).verb, write_for(service, service)) == ("create", None)


class TestTheStatusSaysWhy:
    def test_it_names_the_change_and_the_check_and_keeps_the_rejected_pod_to_compare(self):
        world = World().run().edit(engine=engine("bad") | {"args": ["--max-model-len=8192"]}).run()

        assert "--max-model-len" in world.status.candidate.change == world.entries[-1].change
        assert (world.entries[-1].check, world.status.accuracy) == ("schema: A fail.", "99.5%")
        assert world.status.candidate.revision in map(revision, world.all("ConfigMap", "revision"))

    @pytest.mark.parametrize("label", ["crashy", "slow"])
    def test_the_last_log_lines_outlive_the_pod(self, label):
        world = World(rollout={"startTimeout": "30s"}).change_engine(label)
        world.client._read_log = lambda pod, container: "Loading weights\nValueError: no such layer\n"

        log = world.run(minutes=2).objects["ConfigMap", world.status.candidate.hold.report]

        assert (world.all("Pod"), log["data"][names.LOG_KEY]) == ([], "Loading weights\nValueError: no such layer\n")
        assert world.entries[-1].report == name(log)

    def test_a_held_revision_is_tried_again_with_the_pod_that_this_operator_renders(self, monkeypatch):
        world = World().run().change_engine("second")
        world.run(lambda: any(map(is_ready, pods(world, "second")))).ask("abort").run()
        monkeypatch.setattr("toolserving.workloads.pod.PRE_STOP_SECONDS", 99)

        (pod,) = pods(world.ask("retry").run(), "second")

        assert pod["spec"]["containers"][0]["lifecycle"]["preStop"]["sleep"]["seconds"] == 99

    def test_the_command_that_ends_a_message_can_be_split_off(self):
        cause, advice = split_advice(World().change_engine("bad").run().message)

        assert cause.endswith("A fail.") and advice.startswith("See: kubectl toolserving report m")
        assert split_advice(cause) == (cause, "")

    def test_a_gate_that_exits_with_a_failure_is_never_said_to_be_blocked(self):
        world, reasons = World().change_engine("bad"), set()
        finish = world.finish

        def fail(pod):
            finish(pod)
            ended = copy.deepcopy(world.objects["Pod", name(pod)])
            ended["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"] = 1
            world.put(merged(ended, {"status": {"phase": "Failed"}}))

        world.finish, world.after_status = fail, lambda _: reasons.add(world.reason)

        assert world.run().reason == "GateFailed" and "GateBlocked" not in reasons

    def test_the_schedulers_words_end_before_ours_begin(self):
        world = World(gpus=0)
        cause = {"type": "PodScheduled", "reason": "Unschedulable"}
        cause["message"] = (
            "0/1 nodes are available: 1 Insufficient nvidia.com/gpu. no new claims to deallocate, preemption: 0/1"
        )
        world._schedule = lambda pod: world.put(pod | {"status": {"conditions": [cause]}})

        assert "1 Insufficient nvidia.com/gpu. It needs 1" in world.run().message

    def test_a_first_candidate_that_has_passed_is_not_said_not_to_have(self):
        world = World(rollout={"approval": "manual"}).run()

        assert "No revision has been promoted" in world.status.condition("Available").message

    def test_a_service_that_is_still_the_users_is_no_outage(self):
        world = World()
        world.put({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "m"}, "spec": {"selector": {"a": "b"}}})

        assert world.run().status.condition("Available").reason == "AwaitingHandOver"

    def test_verify_runs_the_gate_on_the_serving_revision_once(self):
        assert "Nothing is serving" in World().ask("verify").run().status.requests["verify"].message

        world = World().run().ask("verify").run(hours=1)

        assert world.events[-2:] == ["Requested", "Verified"] and len(world.jobs) == 2
