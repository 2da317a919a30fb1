"""Hypothesis takes the real reconciler through edits, requests and faults, and holds it to every invariant.

It is seeded and brief. For a longer search, with new seeds and shrunk examples: make model-check
"""

import os
import random
import sys
from datetime import timedelta

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from sandbox.story.serving import merged
from tests.unit.rollout.api import copy_of
from tests.unit.rollout.invariants import Invariants, memory_of
from tests.unit.rollout.judges import tally
from tests.unit.rollout.process import WATCHED
from tests.unit.rollout.world import WORKLOADS, World, is_ready, role
from toolserving.api import names
from toolserving.pod.live.metrics import REQUESTS

ROLLOUTS = [{"maxSurge": surge, "maxUnavailable": less} for surge, less in ((0, 1), (1, 0), (1, 1), (2, 0), (0, 2))]
TRIALS = [
    {"shadow": {"requests": 20, "timeout": "10m"}, "canary": {"steps": [10, 60], "calls": 20, "timeout": "20m"}},
    {"shadow": None, "canary": {"steps": [60], "calls": 20, "timeout": "20m"}},
    {"shadow": None, "canary": None},
]
ROUTES = [None, {"parentRefs": [{"name": "public"}]}]
HUB_ERROR = "OSError: We couldn't connect to 'https://huggingface.co' to load the files"
REFUSABLE = ["Deployment", "Service", "Job", "Pod", "ConfigMap", "PodDisruptionBudget", "InferencePool", "HTTPRoute"]
picks = st.integers(0, 11)
labels = st.sampled_from(["third", "bad", "typo", "first", "second", "crashy", "slow", "flawed"])


def pick(items, number):
    return [items[number % len(items)]] if items else []


class Rollouts(RuleBasedStateMachine):
    @initialize(
        replicas=st.integers(1, 3),
        rollout=st.sampled_from(ROLLOUTS),
        spare=st.sampled_from([0, 1, 5]),
        nodes=st.sampled_from([1, 1, 1, 2]),
        verified=st.booleans(),
        skew=st.sampled_from([0, -2, 2]),
        trials=st.sampled_from([TRIALS[-1], *TRIALS]),
        route=st.sampled_from(ROUTES),
        promotions=st.sampled_from([2, 1, 0]),
        label=labels,
        steps=picks,
    )
    def begin(self, replicas, rollout, spare, nodes, verified, skew, trials, route, promotions, label, steps):
        """Most that can go wrong needs a past and a candidate, which chance alone would seldom reach."""
        pool = {"endpointPicker": {"name": "picker"}}
        self.world = world = World((replicas + spare) * nodes, replicas=replicas, rollout=rollout, inferencePool=pool)
        world.edit(engine={"nodes": nodes}, verification={"interval": "1h"} if verified else None)
        world.node_skew = timedelta(hours=skew)
        self.checks, self.has_lost_records, self.waiting = Invariants(world), False, []
        self.admission_is_as_usual()
        for earlier in ["first", "second"][:promotions]:
            world.change_engine(earlier).run(minutes=2)
            self.clients_call(steps=4)
        world.edit(rollout=trials, route=route)
        self.change_engine(label, steps + 8 * bool(trials["canary"]))

    @invariant()
    def holds(self):
        self.checks.at_any_time()

    # The user

    @rule(label=labels, steps=picks)
    def change_engine(self, label, steps):
        self.world.change_engine(label)
        self.all_goes_on(steps)

    @rule(replicas=st.integers(0, 3))
    def scale(self, replicas):
        self.world.edit(replicas=replicas)

    @rule(rollout=st.sampled_from([*ROLLOUTS, {"approval": "manual"}, {"approval": "automatic"}]))
    def change_rollout(self, rollout):
        self.world.edit(rollout=rollout)

    @rule(trials=st.sampled_from(TRIALS), route=st.sampled_from(ROUTES))
    def change_trials(self, trials, route):
        self.world.edit(rollout=trials, route=route)

    @rule(steps=picks)
    def clients_call(self, steps):
        """A `flawed` engine passes its gate, and fails them. Each pod that has an order for it sends a copy."""
        world = self.world
        for pod in filter(is_ready, world.selected()):
            is_flawed = world.label(pod) == "flawed" or pod["metadata"]["name"] in world.sick
            world.judges.reply(pod, good=30 * (not is_flawed), bad=30 * is_flawed)
            for candidate in world.gets_copies_of(pod):
                result = tally("search", "schema_violation" if world.label(candidate) == "flawed" else None)
                for _ in range(20):
                    world.judges.counters(candidate).count_pair("fault" if is_flawed else "call", "1", result)
        self.all_goes_on(steps)

    @rule(steps=picks)
    def a_new_tool_fails_on_every_revision(self, steps):
        for pod in filter(is_ready, self.world.selected()):
            self.world.judges.reply(pod, bad=30, tool="new")
        self.all_goes_on(steps)

    @rule(gate=st.sampled_from([{"sampling": {"temperature": 0.5}}, {"minCalls": 50}, {"minCalls": 100}]))
    def change_gate(self, gate):
        self.world.edit(gate=gate)
        self.checks.rejected.clear()

    @rule(type_=st.sampled_from(["LoadBalancer", "ClusterIP"]), label=labels, steps=picks)
    def change_service_and_engine(self, type_, label, steps):
        self.world.edit(service={"type": type_})
        self.change_engine(label, steps)

    @rule(label=st.sampled_from(["typo", "third", "bad", "crashy"]), steps=picks)
    def change_engine_with_no_surge(self, label, steps):
        self.change_rollout(ROLLOUTS[0])
        self.change_engine(label, steps + 4)

    @rule(verb=st.sampled_from(["retry", "abort", "rollback", "promote", "force-promote"]), steps=picks)
    def request(self, verb, steps):
        candidate = self.world.status.candidate
        target = candidate.revision if candidate and "promote" in verb else ""
        self.world.ask(verb, target, "for a reason")
        self.checks.forced |= {target} if verb == "force-promote" else set()
        self.checks.rollback_asked |= verb == "rollback"
        self.all_goes_on(steps)

    # Everyone's turns, in any order

    @rule(dies_after=st.none() | st.integers(0, 4), loses_reply=st.booleans())
    def reconcile(self, dies_after, loses_reply):
        self.world.client.loses_replies = 2 * loses_reply
        self.world.reconcile(dies_after)

    @rule()
    def controllers_run(self):
        self.world.run_controllers()

    @rule(number=picks)
    def a_pod_goes_on(self, number):
        for pod in pick(self.world.all("Pod"), number):
            self.world.advance(pod)

    @rule(steps=picks)
    def all_goes_on(self, steps):
        for _ in range(steps):
            self.world.step()
            self.world.now += timedelta(seconds=2)
            self.holds()

    @rule(seconds=st.sampled_from([1, 20, 400, 4000]))
    def time_passes(self, seconds):
        self.world.now += timedelta(seconds=seconds)

    # Faults

    @rule(kinds=st.sampled_from([{"Pod"}, set(WATCHED), set(WATCHED) - {names.KIND}, set(WORKLOADS), set()]))
    def watches_fall_silent(self, kinds):
        self.world.deaf = kinds

    @rule(number=picks, luck=st.sampled_from(["evicted", "hub", "inconclusive"]))
    def bad_luck(self, number, luck):
        world = self.world
        newest_first = [pod for pod in world.all("Pod")[::-1] if pod["status"].get("phase") == "Running"]
        for pod in pick(newest_first, number // 3):
            if luck == "evicted":
                world.delete(pod)
            elif role(pod) in ("gate", "fetch"):
                world.finish(pod, "inconclusive")
            else:
                world.crash(pod, HUB_ERROR)

    @rule()
    def the_serving_engines_hang(self):
        self.world.hung |= set(self.world.serving)
        self.checks.hung |= self.world.hung

    @rule(number=picks, gate_changes=st.booleans())
    def a_serving_pod_falls_sick(self, number, gate_changes):
        for pod in pick(self.world.selected(), number):
            self.world.sick.add(pod["metadata"]["name"])
            self.checks.sick_pods[pod["metadata"]["name"]] = self.world.label(pod)
        if gate_changes:
            self.change_gate({"sampling": {"temperature": 0.7}})

    @rule(number=picks)
    def a_serving_pod_leaves_a_request_waiting(self, number):
        world = self.world
        for pod in pick(list(filter(is_ready, world.selected())), number):
            world.judges.reply(pod, hung=1)
            self.waiting.append(world.judges.counters(pod))
            self.checks.sick_pods[pod["metadata"]["name"]] = world.label(pod)
        self.all_goes_on(steps=4)

    @rule(number=picks)
    def someone_replaces_a_deployment(self, number):
        for body in pick(self.world.all("Deployment"), number):
            forged = copy_of(body)
            forged["spec"]["template"]["spec"]["containers"][0]["command"].append("--tampered")
            self.world.delete(body)
            self.world.put(forged | {"status": {}})

    @rule(
        number=picks, kind=st.sampled_from(["Job", "Service", "Deployment", "PodDisruptionBudget", "HTTPRoute", None])
    )
    def someone_deletes_a_child_or_scales_one_down(self, number, kind):
        for body in pick(self.world.all(kind) if kind else self.world.workloads(), number):
            self.world.delete(body) if kind else self.world.put(merged(body, {"spec": {"replicas": 0}}))

    @rule(kind=st.sampled_from(REFUSABLE), status=st.sampled_from([403, 500]), steps=picks)
    def admission_refuses(self, kind, status, steps):
        self.world.api.refuse(kind, status=status)
        self.checks.admission_refuses = True
        self.all_goes_on(steps)

    @rule(kind=st.sampled_from(["Service", "Deployment", "Job"]), label=st.sampled_from(["fourth", "fifth"]))
    def admission_refuses_in_mid_rollout(self, kind, label):
        self.world.deaf = set()
        self.change_engine(label, steps=2)
        self.admission_refuses(kind, 403, steps=0)
        self.comes_to_rest(timedelta(seconds=20), times=2)

    @rule(replicas=st.integers(1, 3))
    def admission_sets_a_least_size(self, replicas):
        self.world.api.mutate(
            "Deployment", lambda body: merged(body, {"spec": {"replicas": max(replicas, body["spec"]["replicas"])}})
        )

    @rule()
    def admission_is_as_usual(self):
        """It has a quota of no load balancers, and refuses a workload with a misspelt field."""
        api, self.checks.admission_refuses = self.world.api, False
        api.admit_all()
        api.refuse("Service", when=lambda body: body["spec"]["type"] == "LoadBalancer")
        for kind in WORKLOADS:
            api.refuse(kind, "unknown field", when=lambda body: "'typo'" in str(body["spec"]), status=400)

    @rule(of_role=st.sampled_from(["revision", "report", "ledger"]), number=picks, needed=st.booleans())
    def a_record_is_lost(self, of_role, number, needed):
        for body in pick(self.world.all("ConfigMap", of_role), number // 3):
            self.world.delete(body)
            self.has_lost_records = True
        if needed:
            self.request("rollback", steps=4)

    @rule(loss=st.sampled_from(["its pod, unseen", "its record"]), rollout=st.sampled_from(ROLLOUTS))
    def a_rollback_is_asked_for_after_its_target_has_lost(self, loss, rollout):
        world = self.world
        self.faults_stop()
        self.change_engine("sixth", steps=0)
        self.comes_to_rest(timedelta(seconds=20), times=2)
        if loss == "its record":
            self.change_rollout(rollout)
            self.comes_to_rest(timedelta(hours=1), times=2)
            lost, self.has_lost_records = world.all("ConfigMap", "revision"), True
        else:
            world.deaf = set(WATCHED) - {names.KIND}
            lost = [pod for pod in world.all("Pod", "engine") if pod not in world.selected()]
        for body in lost:
            world.delete(body)
        self.request("rollback", steps=0)
        for _ in range(3):  # Before the controllers can make up for it.
            world.reconcile()
        self.all_goes_on(steps=4)

    @rule(steps=picks)
    def status_is_lost(self, steps):
        self.forgives_what_is_not_stored()
        self.world.lose_status()
        self.all_goes_on(steps)

    @rule(
        how=st.sampled_from(["status", "orphan", "in place", "elsewhere"]),
        order=st.integers(0, 999),
        settled=st.booleans(),
    )
    def a_disaster_and_its_recovery(self, how, order, settled):
        world = self.world
        if settled:
            self.faults_stop()
            self.comes_to_rest(timedelta(minutes=1), times=2)
        is_whole = settled and world.status.phase in ("Ready", "Rejected", "RolledBack") and not self.has_lost_records
        is_whole = is_whole and not (world.status.outgoing or "verification" in world.resource["spec"])
        remembered, serving, jobs, pods = memory_of(world), world.serving, len(world.jobs), self.serving_pods()
        self.forgives_what_is_not_stored()
        if how in ("status", "orphan"):
            world.lose_status() if how == "status" else world.recreate()
        else:
            self.restores(random.Random(order), keep_pods=how == "in place")
        if is_whole:
            self.comes_to_rest(timedelta(minutes=1), times=4)
            assert memory_of(world) == remembered, "9: the recovery forgot something"
            assert world.serving == serving, "9: what served before does not serve after the recovery"
            assert how == "elsewhere" or self.serving_pods() == pods, "9: the recovery restarted an engine"
            assert not [job for job in world.jobs[jobs:] if role(job) == "gate"], "9: the recovery ran a gate"

    def restores(self, order, keep_pods):
        """The operator and the controllers look on, as the objects come back one by one."""
        world, backup = self.world, self.world.backup()
        rejected, self.checks.rejected = self.checks.rejected, set()  # It cannot know of those at first.
        order.shuffle(backup)
        world.wipe(keep_pods)
        for body in backup:
            world.restore([body])
            if order.random() < 0.5:
                world.reconcile()
                world.run_controllers()
        world.now += timedelta(minutes=1)
        world.reconcile()
        self.checks.rejected = rejected

    def forgives_what_is_not_stored(self):
        """A hold outlives the status once the operator has had the chance to store it, and unless that is lost too."""
        if self.has_lost_records or self.checks.admission_refuses or self.world.deaf or self.world.reconcile():
            self.checks.rejected.clear()

    def serving_pods(self):
        return {pod["metadata"]["uid"] for pod in self.world.selected()}

    # The end

    def faults_stop(self):
        world = self.world
        while self.waiting:
            self.waiting.pop().add(REQUESTS, "abandoned")
        world.deaf, world.hung, world.sick, world.client.loses_replies = set(), set(), set(), 0
        self.admission_is_as_usual()

    def comes_to_rest(self, pause, times):
        """Lets everything go on until nothing does, after each pause."""
        world = self.world
        for _ in range(times):
            world.now += pause
            for steps in range(60):
                if not world.step() and not (world.wake_at and world.wake_at <= world.now):
                    self.checks.at_rest()
                    break
                self.holds()
                if steps > 14 and "crashy" in map(world.label, world.all("Pod", "engine")):
                    break  # An engine that a user has forced through may crash for ever.
            else:
                raise AssertionError("8: the operator never stops writing")

    def teardown(self):
        """While the faults last, every wait ends or is explained. Once they stop, a good spec is served for free."""
        if not hasattr(self, "world") or sys.exception():
            return
        world = self.world
        world.deaf = set()
        self.comes_to_rest(timedelta(minutes=35), times=8)
        self.checks.after_hours()

        self.faults_stop()
        world.gpus, replicas = 100, world.resource["spec"]["replicas"] or 1
        world.edit(replicas=replicas, rollout={"approval": "automatic"}, verification=None, service=None)
        world.change_engine("last")
        world.edit(rollout=TRIALS[-1])
        self.comes_to_rest(timedelta(minutes=11), times=4)
        assert (world.status.phase, world.serving) == ("Ready", ["last"] * replicas), f"10: it sticks: {world.message}"
        for wait in (timedelta(0), timedelta(hours=1), timedelta(days=30)):
            world.now += wait
            assert not world.step(), "8: a settled resource was written to"
        assert not world.restart().step(), "4: a new process disagrees with the last"
        assert len(world.workloads()) == 1 and world.all("Job") == [], "10: something is left behind"


EXAMPLES = os.environ.get("INVARIANT_EXAMPLES")
SEEDED = not EXAMPLES or "INVARIANT_SEEDED" in os.environ
TestRollouts = Rollouts.TestCase
TestRollouts.settings = settings(
    max_examples=int(EXAMPLES or 30),
    derandomize=SEEDED,
    phases=[Phase.generate] if SEEDED else list(Phase),  # Shrinking takes minutes.
    report_multiple_bugs=False,
    stateful_step_count=20,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
