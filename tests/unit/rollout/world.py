"""A cluster in memory, with a clock that tests move: for what takes hours, and for more orders of events than a real
control plane could be taken through. An engine behaves as its label begins: `bad` fails the gate, `crashy` crashes.
"""

import base64
import hashlib
import itertools
import json
from datetime import UTC, datetime, timedelta

from sandbox.story.serving import merged
from toolserving.api import names
from toolserving.api.status import Status
from toolserving.registry.choice import Release, versions_in
from toolserving.rollout.observed import Commit, Digest, Installed, Log, Lookup, Observed, Releases, Site
from toolserving.rollout.plan import plan

START = datetime(2030, 1, 7, 12, tzinfo=UTC)  # a Monday
REPORT = b"a report"
WORKLOADS = ("Deployment", "LeaderWorkerSet")
GROUP = "leaderworkerset.sigs.k8s.io"


def engine(label):
    return {"env": [{"name": "LABEL", "value": label}]}


def role(body):
    return body["metadata"].get("labels", {}).get(names.ROLE)


def revision(body):
    return body["metadata"]["labels"][names.REVISION]


def is_leaving(body):
    return "deletionTimestamp" in body["metadata"]


def is_ready(pod):
    return any(item["type"] == "Ready" and item["status"] == "True" for item in pod["status"].get("conditions", []))


class Conflict(Exception):
    pass


class World:
    """Objects are replaced and never changed, so a copy of `objects` is a snapshot."""

    def __init__(self, gpus=100, **spec):
        self.now, self.gpus, self.objects = START, gpus, {}
        self.site, self.may_upgrade, self.installed = Site("gate"), True, {"LeaderWorkerSet", "InferencePool"}
        self.releases = {}
        """Each version's date."""
        self.bad_versions, self.regressed, self.outside = set(), set(), {}
        self.passed, self.entries, self.writes, self.jobs = set(), [], [], []
        self.wake_at, self.after_write = None, lambda write, before: None
        self._numbers = itertools.count(1)
        base = {"model": {"name": "/m"}, "engine": {"version": "0.31.0"} | engine("first")}
        base |= {"toolCalling": {"parser": "hermes"}}
        self.put({"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": {"name": "m"}, "spec": base})
        self.edit(**spec)

    # The user

    @property
    def resource(self):
        return self.objects[names.KIND, "m"]

    @property
    def status(self):
        return Status.model_validate(self.resource.get("status", {}))

    @property
    def reason(self):
        return self.status.condition("Ready").reason

    @property
    def message(self):
        return self.status.condition("Ready").message

    @property
    def conditions(self):
        return {condition.type for condition in self.status.conditions if condition.status == "True"}

    @property
    def events(self):
        return [entry.event for entry in self.entries]

    @property
    def serving(self):
        """The labels of the ready pods behind the Service."""
        return sorted(self.label(pod) for pod in self.selected() if is_ready(pod) and not is_leaving(pod))

    def edit(self, **changes):
        self.put(self.resource | {"spec": merged(self.resource["spec"], changes)})
        return self

    def change_engine(self, label):
        return self.edit(engine=engine(label))

    def ask(self, verb, target="", words=""):
        value = f"{target}@{next(self._numbers)} {words}".strip()
        self.put(merged(self.resource, {"metadata": {"annotations": {names.request_annotation(verb): value}}}))
        return self

    def publish(self, *versions, age=timedelta(days=30)):
        self.releases |= dict.fromkeys(versions, self.now - age)
        return self

    # The API server

    def put(self, body):
        key, number = (body["kind"], body["metadata"]["name"]), next(self._numbers)
        old = self.objects.get(key)
        born = {"uid": f"{number:08}", "creationTimestamp": self._time(), "generation": 1, "namespace": "default"}
        kept = {field: old["metadata"][field] for field in born} if old else born
        kept["generation"] += bool(old and old.get("spec") != body.get("spec"))
        new = body | {"metadata": body["metadata"] | kept | {"resourceVersion": str(number)}}
        if not old or merged(new, {"metadata": {"resourceVersion": old["metadata"]["resourceVersion"]}}) != old:
            self.objects[key] = new

    def delete(self, body):
        key = body["kind"], body["metadata"]["name"]
        if body["kind"] != "Pod" or "nodeName" not in body["spec"]:
            del self.objects[key]
        elif not is_leaving(body):
            self.put(
                merged(body, {"metadata": {"deletionTimestamp": self._time(30), "deletionGracePeriodSeconds": 30}})
            )

    def all(self, kind, of_role=None):
        return [body for (found, _), body in self.objects.items() if found == kind and of_role in (None, role(body))]

    def workloads(self):
        return [body for kind in WORKLOADS for body in self.all(kind)]

    def selected(self):
        selectors = [service["spec"]["selector"] for service in self.all("Service", "traffic")]
        selectors += [pool["spec"]["selector"]["matchLabels"] for pool in self.all("InferencePool")]
        pods = self.all("Pod")
        return [pod for pod in pods if any(each.items() <= pod["metadata"]["labels"].items() for each in selectors)]

    def label(self, pod):
        return next(item["value"] for item in pod["spec"]["containers"][0]["env"] if item["name"] == "LABEL")

    # The operator

    def reconcile(self, cache=None, dies_after=None):
        """As the controller does, from a cache that may be stale. Returns whether anything was written."""
        resource, decided = self.plan(self.objects if cache is None else cache)
        if cache is not None and decided.needs_fresh_reads:
            resource, decided = self.plan(self.objects)
        self.wake_at = decided.wake_at
        if (decided.status == resource.get("status") and not decided.writes) or resource is not self.resource:
            return False
        self.put(resource | {"status": decided.status})
        self.entries += decided.entries
        for write in decided.writes[:dies_after]:
            before = dict(self.objects)
            try:
                self._write(write)
            except Conflict:
                break
            self.writes.append(write)
            self.after_write(write, before)
        return True

    def plan(self, objects):
        children = [body for body in objects.values() if names.NAME in body["metadata"].get("labels", {})]
        resource, answers = next(body for body in objects.values() if body["kind"] == names.KIND), {}
        while True:
            decided = plan(Observed(resource, children, self.now, self.site, answers, {}, self.may_upgrade))
            if all(question in answers for question in decided.questions):
                return resource, decided
            answers |= {question: self._answer(question) for question in decided.questions}

    def _answer(self, question):
        match question:
            case Lookup(kind, name):
                return self.objects.get((kind, name))
            case Installed(kind):
                return kind in self.installed
            case Log(_, "gate"):
                return f"toolserving-report: {base64.b64encode(REPORT).decode()}\n"
            case Log():
                return ""
            case _ if type(question) in self.outside:
                return self.outside[type(question)]
            case Digest(_, tag):
                return f"sha256:{hashlib.sha256(tag.encode()).hexdigest()}"
            case Commit():
                return "c" * 40
            case Releases(_, range_, tag, version):
                tags = [f"v{release}" for release in self.releases]
                found = versions_in(tags, range_, like_tag=tag, like_version=version)
                return [Release(version, tag, self.releases[version]) for version, tag in reversed(found.items())]

    def _write(self, write):
        live, given = self.objects.get(write.key), write.body["metadata"]
        if (write.verb == "create") != (live is None):
            raise Conflict
        if write.verb == "update" and live["metadata"]["resourceVersion"] != given["resourceVersion"]:
            raise Conflict
        if write.verb == "delete":
            self.delete(live)
        else:
            self.put(write.body)
            self.jobs += [write.body] * (write.key[0] == "Job")

    # Kubernetes' controllers and scheduler

    def run_controllers(self):
        for workload in self.workloads():
            self._scale(workload)
        for job in self.all("Job"):
            if not job.get("status"):
                self._make_pod(job, job["spec"]["template"])
                self.put(job | {"status": {"active": 1}})
            elif any(pod["status"].get("phase") == "Succeeded" for pod in self._pods_of(job)):
                self.put(job | {"status": {"succeeded": 1}})
        uids = {body["metadata"]["uid"] for body in self.objects.values()}
        for pod in self.all("Pod"):
            if pod["metadata"]["ownerReferences"][0]["uid"] not in uids:
                self.delete(pod)
            elif "nodeName" not in pod["spec"]:
                self._schedule(pod)

    def _scale(self, workload):
        size, group = workload["spec"]["replicas"], workload["spec"].get("leaderWorkerTemplate")
        pods = self._pods_of(workload)
        if group:
            # As StatefulSets do: a place is filled again only once its pod is gone.
            places = {(pod["metadata"]["labels"][f"{GROUP}/group-index"], role(pod)): pod for pod in pods}
            for index, (part, template) in itertools.product(range(size), (("engine", "leader"), ("worker",) * 2)):
                if not places.pop((str(index), part), None):
                    marks = {"labels": {f"{GROUP}/group-index": str(index)}, "annotations": {f"{GROUP}/size": "2"}}
                    self._make_pod(workload, merged(group[f"{template}Template"], {"metadata": marks}))
            surplus = list(places.values())
        else:
            live = sorted((pod for pod in pods if not is_leaving(pod)), key=lambda pod: not is_ready(pod))
            for _ in range(size - len(live)):
                self._make_pod(workload, workload["spec"]["template"])
            surplus = live[size:]
        for pod in surplus:
            self.delete(pod)
        self.put(workload | {"status": {"observedGeneration": workload["metadata"]["generation"], "replicas": size}})

    def _pods_of(self, owner):
        uid = owner["metadata"]["uid"]
        return [pod for pod in self.all("Pod") if pod["metadata"]["ownerReferences"][0]["uid"] == uid]

    def _make_pod(self, owner, template):
        name, owners = f"{owner['metadata']['name']}-{next(self._numbers)}", [{"uid": owner["metadata"]["uid"]}]
        metadata = template["metadata"] | {"name": name, "ownerReferences": owners}
        self.put({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"], "status": {}})

    def _schedule(self, pod):
        def gpus(pod):
            return pod["spec"]["containers"][0].get("resources", {}).get("limits", {}).get("nvidia.com/gpu", 0)

        if gpus(pod) + sum(gpus(other) for other in self.all("Pod") if "nodeName" in other["spec"]) <= self.gpus:
            self.put(pod | {"spec": pod["spec"] | {"nodeName": f"node-{pod['metadata']['uid']}"}, "status": {}})
        else:
            refusal = {"type": "PodScheduled", "reason": "Unschedulable", "message": "1 Insufficient nvidia.com/gpu."}
            self.put(pod | {"status": {"conditions": [refusal]}})

    # The kubelet

    def advance(self, pod):
        """What the pod does next, if nothing gets in its way."""
        state = next(iter(pod["status"].get("containerStatuses", [])), {}).get("state", {})
        if is_leaving(pod):
            del self.objects["Pod", pod["metadata"]["name"]]
        elif "nodeName" not in pod["spec"] or pod["status"].get("phase") == "Succeeded":
            pass
        elif "running" not in state:
            self._set(pod, {"running": {"startedAt": self._time()}}, ready=role(pod) == "gate")
        elif role(pod) in ("gate", "fetch"):
            self.finish(pod)
        elif self.label(pod).startswith("crashy"):
            self.crash(pod)
        elif not self.label(pod).startswith("slow") and not is_ready(pod):
            self._set(pod, state, ready=True)

    def crash(self, pod, last_words="ValueError: no such layer"):
        self.now += timedelta(seconds=1)
        ended = {"exitCode": 1, "reason": "Error", "finishedAt": self._time(), "message": last_words}
        restarts = sum(status["restartCount"] for status in pod["status"].get("containerStatuses", [])) + 1
        waiting = {"waiting": {"reason": "CrashLoopBackOff"}}
        self._set(pod, waiting, ready=False, lastState={"terminated": ended}, restartCount=restarts)

    def finish(self, pod, verdict=None):
        tested = [each for each in self.all("Pod", "engine") if revision(each) == revision(pod)]
        version = dict(arg.split("=", 1) for arg in pod["spec"]["containers"][0].get("args", []) if "=" in arg)
        bad = version.get("--expect-version") in self.bad_versions or any(
            self.label(each).startswith("bad") or self.label(each) in self.regressed for each in tested
        )
        verdict = verdict or ("inconclusive" if not tested else "fail" if bad else "pass")
        if verdict == "pass" and role(pod) == "gate":
            self.passed.add(revision(pod))
        message = {"format": 1, "verdict": verdict, "message": f"A {verdict}.", "calls": 400}
        message["reportSha256"] = hashlib.sha256(REPORT).hexdigest()
        ended = {"exitCode": 0, "finishedAt": self._time(), "message": json.dumps(message)}
        self._set(pod, {"terminated": ended}, ready=False, phase="Succeeded")

    def _set(self, pod, state, ready, phase="Running", **more):
        old = next(iter(pod["status"].get("containerStatuses", [])), {"restartCount": 0})
        container = old | {"name": pod["spec"]["containers"][0]["name"], "state": state} | more
        container["imageID"] = "sha256:loaded"
        condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": self._time()}
        self.put(pod | {"status": {"phase": phase, "conditions": [condition], "containerStatuses": [container]}})

    # Time

    def step(self):
        """Everyone has one turn. Returns whether anything changed."""
        before = dict(self.objects)
        self.reconcile()
        self.run_controllers()
        for pod in self.all("Pod"):
            self.advance(pod)
        return before != self.objects

    def run(self, until=None, **span):
        """For a minute or the given span, or until the condition holds."""
        end = self.now + (timedelta(**span) or timedelta(minutes=1))
        while not (until and until()):
            if self.now >= end:
                assert not until, f"it never happened. {self.status.phase}: {self.message}"
                break
            self.now = self.now + timedelta(seconds=1) if self.step() else min(self.wake_at or end, end)
        return self

    def _time(self, ahead=0):
        return f"{self.now + timedelta(seconds=ahead):%Y-%m-%dT%H:%M:%SZ}"
