"""The ten invariants of docs/rollouts.md, as checks on a `World`. Each failure begins with its invariant's number.

They judge by the cluster's objects and by what the test did, and share no logic with the operator.
"""

from datetime import datetime

from tests.unit.rollout.api import is_leaving
from tests.unit.rollout.world import GROUP, is_ready, revision, role
from toolserving.api import names

FAULTY = ("bad", "crashy", "flawed")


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


def memory_of(world):
    """What a recovery must bring back."""
    status = world.status
    return {
        "stable": status.stable and status.stable.revision,
        "previous": [earlier.revision for earlier in status.previous],
        "baseline": status.stable and status.stable.gate and status.stable.gate.report,
        "first passes": [first.report for first in status.first_passes],
        "holds": sorted(held.revision for held in status.quarantine),
    }


def template_of(workload):
    return {field: value for field, value in workload["spec"].items() if field != "replicas"}


def is_tampered(workload):
    return "--tampered" in str(workload["spec"])


class Invariants:
    def __init__(self, world):
        self.world, world.after_write, world.after_status = world, self.after_write, self.after_status
        self.forced, self.rejected = set(), set()
        self.rollback_asked, self.admission_refuses = False, False
        self.sick_pods, self.hung = {}, set()
        """Each pod that was ever sick, with its label; and the labels that ever hung."""
        self._labels, self._seen = {}, 0
        self._was_misled = False
        """Whether admission has changed a size that the rest of the present plan counts on."""

    def after_status(self, before):
        assert self.world.resource["spec"] == before[names.KIND, "m"]["spec"], "5: the spec was written"
        self._was_misled = False
        self.at_any_time()

    def after_write(self, write, before):
        what = f"{write.verb} {' '.join(write.key)}"
        if (write.verb, write.key[0]) == ("update", "Pod"):
            assert write.body["spec"] == before[write.key]["spec"], f"6: {what} changes more than its order"
            for candidate in self.world.gets_copies_of(write.body):
                assert revision(candidate) in self.world.passed, f"1: {what} sends copies to an unverified pod"
            return
        if write.key[0] == "Pod":
            # A sick pod is no capacity, so it may go whatever the floor.
            is_sick = write.key[1] in self.sick_pods or self.world.label(write.body) in (*FAULTY, *self.hung)
            assert is_sick, f"3: {what}, which had only bad luck"
            return
        # The operator answers for what it sent, and not for what admission made of it.
        after = self.world.objects | ({} if write.verb == "delete" else {write.key: write.body})
        if not self._was_misled:
            self._keeps_capacity(what, before, after)
        self._was_misled |= role(write.body) == "engine" and replicas_of(after) != replicas_of(self.world.objects)
        self._keeps_what_serves(what, write, before, after)
        if write.verb == "update" and role(write.body) == "engine":
            old, new = before[write.key], self.world.objects[write.key]
            assert is_tampered(old) or template_of(old) == template_of(new), f"6: {what} restarts its engines"
        if write.verb == "create" and role(write.body) == "gate":
            failed = [entry.report for entry in self.world.entries if entry.verdict == "fail" and entry.report]
            assert not any(report in str(write.body) for report in failed), f"3: {what} has a failed run as baseline"
        self.at_any_time()

    def at_any_time(self):
        world = self.world
        assert set(map(revision, world.selected())) <= world.passed | self.forced, "1: an unverified pod is selected"
        self._labels |= {revision(pod): world.label(pod) for pod in world.all("Pod", "engine")}
        assert len(set(self._labels.values())) == len(self._labels), "6: one engine was given two revisions"
        for entry in world.entries[self._seen :]:
            self._judge(entry, self._labels.get(entry.revision))
        self._seen = len(world.entries)

    def at_rest(self):
        """The operator has seen everything, and has nothing to write."""
        world, status = self.world, self.world.status
        if ("Service", "m") in world.objects:
            ready = serving_in(world.objects)
            assert status.ready_replicas == ready, f"10: status counts {status.ready_replicas} ready, of {ready}"
            if status.stable and not self.admission_refuses and world.resource["spec"]["replicas"]:
                idle = [pod for pod in world.all("Pod", "engine") if is_ready(pod) and not is_leaving(pod)]
                idle = [pod for pod in idle if revision(pod) == status.stable.revision]
                assert ready or not idle, "9: the stable revision is ready, and the Service selects nothing"
        if not self.admission_refuses:
            copying = [pod for pod in world.all("Pod") if world.gets_copies_of(pod)]
            assert not copying or status.candidate.shadow.outcome is None, "10: copies go on after the shadow"
            assert all(("Service", name) in world.objects for name in world.weights), "9: the route leads nowhere"
        if status.phase == "Ready":
            behind = set(map(revision, world.selected()))
            assert behind <= {status.stable.revision}, "10: Ready, while the Service selects another revision"
            assert not any(map(is_tampered, world.workloads())), "1: Ready, with pods that are not the verified ones"

    def after_hours(self):
        """Hours have passed, and no fault has come or gone."""
        world, status = self.world, self.world.status
        if status.phase != "AwaitingApproval" and world.reason != "AwaitingApproval":
            assert world.conditions & {"Ready", "Stalled"}, f"10: a wait has no limit: {world.reason}: {world.message}"
        if world.reason in ("Starting", "Fetching", "Gating", "Shifting", "Scaling") and "slow" not in self._running():
            assert "Admission control" in "".join(status.warnings), f"10: a wait has no cause: {world.message}"
        if "verification" in world.resource["spec"] and world.serving and set(world.serving) <= world.hung:
            assert "Verified" not in world.conditions, "10: Verified, while every engine hangs"

    def _running(self):
        return set(map(self.world.label, self.world.all("Pod", "engine")))

    def _judge(self, entry, label):
        hold = next((held.hold for held in self.world.status.quarantine if held.revision == entry.revision), None)
        if entry.event == "Rejected":
            assert label in (*FAULTY, *self.sick_pods.values()), f"3: bad luck was taken for a fault: {entry.message}"
            self.rejected.add(entry.revision)
        elif entry.event == "Inconclusive" and hold and hold.reason == "StartTimeout":
            waited = (entry.at - self._started(entry.revision)).total_seconds()
            assert waited >= 3600, f"3: timed out after {waited:.0f} s of the hour"
        elif entry.event == "Passed":
            assert entry.revision in self.world.passed, "3: a pass with no verdict"
        elif entry.event == "Requested":
            self.rejected.clear()
        elif entry.event == "Started":
            assert entry.revision not in self.rejected, "7: a rejected revision was tried again"
        elif entry.event == "RolledBack" and not self.rollback_asked:
            deserved = label in (*FAULTY, *self.sick_pods.values(), *self.hung) or "stuck" in entry.message
            assert deserved, f"3: bad luck was taken for a regression: {entry.message}"

    def _started(self, name):
        return min(entry.at for entry in self.world.entries if entry.revision == name)

    def _keeps_capacity(self, what, before, after):
        now, spec = self.world.now, self.world.resource["spec"]
        floor = spec["replicas"] - spec["rollout"]["maxUnavailable"]
        ceiling = spec["replicas"] + spec["rollout"]["maxSurge"]
        assert serving_in(after) >= min(floor, serving_in(before)), f"2: {what} broke the floor"
        assert footprint_in(after, now) <= max(ceiling, footprint_in(before, now)), f"2: {what} broke the ceiling"

    def _keeps_what_serves(self, what, write, before, after):
        """Where the floor is 0, as it is with one replica and no spare, the floor protects nothing."""
        world, stable = self.world, self.world.status.stable
        if write.verb == "delete" and role(write.body) == "revision":
            pods = [pod for pod in world.selected() if is_ready(pod) and not is_leaving(pod)]
            assert revision(write.body) not in map(revision, pods), f"9: {what}, the record of what serves"
        if serving_in(after) >= min(world.resource["spec"]["replicas"], serving_in(before)):
            return
        assert stable, f"9: {what} stopped what serves, with no stable revision in status"
        if role(write.body) == "engine" and revision(write.body) == stable.revision:
            wanted = world.resource["spec"]["engine"]["env"][0]["value"]
            assert wanted != "typo", f"9: {what} stopped a replica for a candidate that cannot be made"
        elif role(write.body) == "engine":
            sources = [
                body for body in after.values() if role(body) in ("revision", "engine") and body["kind"] != "Pod"
            ]
            can_be_made = (
                stable.revision in map(revision, sources)
                or self._labels.get(stable.revision) == (world.resource["spec"]["engine"]["env"][0]["value"])
            )
            assert can_be_made, f"9: {what} stopped a replica for a revision that has no record"
