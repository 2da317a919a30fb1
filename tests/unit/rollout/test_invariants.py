"""Hypothesis takes the plan through edits, verdicts, pod failures, stale reads and crashes between writes.

It is seeded and brief. For a longer search: INVARIANT_EXAMPLES=2000 pytest --timeout=0 THIS_FILE
"""

import os
from datetime import datetime, timedelta

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from sandbox.story.serving import merged
from tests.unit.rollout.api import is_leaving
from tests.unit.rollout.process import WATCHED
from tests.unit.rollout.world import GROUP, World, is_ready, revision, role
from toolserving.api import names

ROLLOUTS = [{"maxSurge": surge, "maxUnavailable": less} for surge, less in ((1, 0), (0, 1), (1, 1), (2, 0), (0, 2))]
HUB_ERROR = "OSError: We couldn't connect to 'https://huggingface.co' to load the files"
picks = st.integers(0, 11)
labels = st.sampled_from(["third", "bad", "first", "second", "crashy", "slow"])


def pick(items, number):
    return [items[number % len(items)]] if items else []


def replicas_of(objects):
    """Each replica's revision and pods, and each workload's size."""
    replicas = {}
    for pod in (body for body in objects.values() if body["kind"] == "Pod" and role(body) in ("engine", "worker")):
        place = pod["metadata"]["labels"].get(f"{GROUP}/group-index", pod["metadata"]["name"])
        replicas.setdefault((revision(pod), place), []).append(pod)
    workloads = (body for body in objects.values() if body["kind"] != "Pod" and role(body) == "engine")
    return replicas, {revision(workload): workload["spec"]["replicas"] for workload in workloads}


def serving_in(objects):
    """Ready replicas behind the Service, once the workloads have shrunk to their sizes."""
    replicas, sizes = replicas_of(objects)
    selector = objects.get(("Service", "m"), {"spec": {"selector": {names.REVISION: ""}}})["spec"]["selector"]

    def ready(name, size):
        return sum(
            found == name
            and all(is_ready(pod) and not is_leaving(pod) for pod in pods)
            and (not place.isdecimal() or (int(place) < size and len(pods) == 2))
            for (found, place), pods in replicas.items()
        )

    return sum(
        min(size, ready(name, size)) for name, size in sizes.items() if selector.get(names.REVISION, name) == name
    )


def footprint_in(objects, now):
    """Replicas that exist, once the workloads have grown to their sizes. A pod long overdue is on a lost node."""

    def is_lost(body):
        return is_leaving(body) and datetime.fromisoformat(body["metadata"]["deletionTimestamp"]) <= now

    replicas, sizes = replicas_of({key: body for key, body in objects.items() if not is_lost(body) or is_ready(body)})
    # A Deployment replaces a pod that is still leaving. A group keeps its place until it has gone.
    live = [
        name
        for (name, place), pods in replicas.items()
        if (int(place) < sizes.get(name, 0) if place.isdecimal() else not is_leaving(pods[0]))
    ]
    return len(replicas) + sum(max(0, size - live.count(name)) for name, size in sizes.items())


class Rollouts(RuleBasedStateMachine):
    @initialize(
        replicas=st.integers(1, 3),
        rollout=st.sampled_from(ROLLOUTS),
        spare=st.sampled_from([0, 1, 5]),
        nodes=st.sampled_from([1, 1, 1, 2]),
        promotions=st.sampled_from([2, 1, 0]),
        label=labels,
        steps=picks,
    )
    def begin(self, replicas, rollout, spare, nodes, promotions, label, steps):
        """Most that can go wrong needs a past and a candidate, which chance alone would seldom reach."""
        pool = {"endpointPicker": {"name": "picker"}}
        self.world = world = World((replicas + spare) * nodes, replicas=replicas, rollout=rollout, inferencePool=pool)
        world.edit(engine={"nodes": nodes})
        world.after_write = self.keeps_capacity
        self.forced, self.labels, self.excuses = set(), {}, set()
        self.rejected, self.seen = set(), 0
        for earlier in ["first", "second"][:promotions]:
            world.change_engine(earlier).run(minutes=2)
        self.change_engine(label, steps)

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

    @rule(calls=st.sampled_from([50, 100]))
    def change_gate(self, calls):
        self.world.edit(gate={"minCalls": calls})
        self.rejected.clear()

    @rule(verb=st.sampled_from(["retry", "abort", "rollback", "promote", "force-promote"]), steps=picks)
    def request(self, verb, steps):
        candidate = self.world.status.candidate
        target = candidate.revision if candidate and "promote" in verb else ""
        self.world.ask(verb, target, "for a reason")
        self.forced |= {target} if verb == "force-promote" else set()
        self.excuses.add(verb)
        self.all_goes_on(steps)

    @rule(dies_after=st.none() | st.integers(0, 4))
    def reconcile(self, dies_after):
        self.world.reconcile(dies_after)

    @rule(kinds=st.sets(st.sampled_from(sorted(WATCHED))))
    def watches_fall_silent(self, kinds):
        self.world.deaf = kinds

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

    @rule(number=picks, kind=st.sampled_from(["Job", "Service", "Deployment", "PodDisruptionBudget", None]))
    def someone_deletes_a_child_or_scales_one_down(self, number, kind):
        for body in pick(self.world.all(kind) if kind else self.world.workloads(), number):
            self.world.delete(body) if kind else self.world.put(merged(body, {"spec": {"replicas": 0}}))

    @invariant()
    def holds(self):
        world = self.world
        self.labels |= {revision(pod): world.label(pod) for pod in world.all("Pod", "engine")}
        assert {revision(pod) for pod in world.selected()} <= world.passed | self.forced, "unverified, yet selected"
        for entry in world.entries[self.seen :]:
            if entry.event == "Rejected":
                assert self.labels[entry.revision] in ("bad", "crashy"), "bad luck was taken for a fault"
                self.rejected.add(entry.revision)
            elif entry.event == "Requested":
                self.rejected.clear()
            elif entry.event == "Started":
                assert entry.revision not in self.rejected, "a rejected revision was tried again"
            elif entry.event == "RolledBack" and "rollback" not in self.excuses:
                assert self.labels[entry.revision] == "crashy" or "stuck" in entry.message
        self.seen = len(world.entries)

    def keeps_capacity(self, write, before):
        after, now, spec = self.world.objects, self.world.now, self.world.resource["spec"]
        floor, ceiling = (
            spec["replicas"] - spec["rollout"]["maxUnavailable"],
            spec["replicas"] + spec["rollout"]["maxSurge"],
        )
        assert serving_in(after) >= min(floor, serving_in(before)), f"{write.verb} {write.key} broke the floor"
        assert footprint_in(after, now) <= max(ceiling, footprint_in(before, now)), (
            f"{write.verb} {write.key} broke the ceiling"
        )
        self.holds()

    def teardown(self):
        """Once the faults stop, a good spec is served, and then costs no writes."""
        if not hasattr(self, "world"):
            return
        world = self.world
        world.gpus, world.deaf = 100, set()
        world.reconcile()
        replicas = world.resource["spec"]["replicas"] or 1
        world.edit(replicas=replicas, rollout={"approval": "automatic"}).change_engine("last").run(minutes=25)
        self.holds()
        assert (world.status.phase, world.serving) == ("Ready", ["last"] * replicas)
        for wait in (timedelta(0), timedelta(hours=1), timedelta(days=30)):
            world.now += wait
            assert not world.step(), "a settled resource was written to"
        assert len(world.workloads()) == 1 and world.all("Job") == []


EXAMPLES = os.environ.get("INVARIANT_EXAMPLES")
TestRollouts = Rollouts.TestCase
TestRollouts.settings = settings(
    max_examples=int(EXAMPLES or 150),
    derandomize=not EXAMPLES,
    phases=list(Phase) if EXAMPLES else [Phase.generate],  # Shrinking takes minutes.
    stateful_step_count=20,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
