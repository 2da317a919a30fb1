"""A cluster in memory under the operator's real reconciler, with a clock that tests move: for what takes hours, and for
more orders of events than a real control plane could be taken through.

An engine behaves as its label begins: `bad` fails the gate, `crashy` crashes, and `slow` never gets ready.
"""

import base64
import hashlib
import itertools
import json
from datetime import timedelta
from ipaddress import ip_address

from sandbox.objects import holds
from sandbox.story.serving import merged, restorable
from tests.unit.rollout.api import Api, Client, Killed, is_leaving, key_of, stamp
from tests.unit.rollout.judges import Judges
from tests.unit.rollout.process import Process, wait
from toolserving.api import names
from toolserving.api.status import Status
from toolserving.controller.client import ApiError
from toolserving.controller.reconciler import _Memory
from toolserving.registry.choice import Release, versions_in
from toolserving.rollout.observed import Commit, Digest, Releases, Site
from toolserving.workloads.middleware import SHADOW_ORDER

REPORT = b"a report"
WORKLOADS = ("Deployment", "LeaderWorkerSet")
GROUP = "leaderworkerset.sigs.k8s.io"


def engine(label):
    return {"env": [{"name": "LABEL", "value": label}]}


def role(body):
    return body["metadata"].get("labels", {}).get(names.ROLE)


def revision(body):
    return body["metadata"]["labels"][names.REVISION]


def address(pod):
    return str(ip_address("127.1.0.0") + int(pod["metadata"]["uid"]))


def owners_of(body):
    return [owner["uid"] for owner in body["metadata"].get("ownerReferences", [])]


def is_ready(pod):
    return holds(pod, "Ready")


class World:
    def __init__(self, gpus=100, **spec):
        self.api, self.gpus = Api(), gpus
        self.put, self.delete, self._numbers = self.api.put, self.api.delete, self.api.numbers
        self.client = Client(self.api, self._wrote, self.log)
        self.site, self.may_upgrade = Site("gate"), True
        self.releases = {}
        """Each version's date."""
        self.bad_versions, self.regressed, self.outside = set(), set(), {}
        self.hung = set()
        """The labels of engines that stay ready and answer nothing."""
        self.sick = set()
        """The names of pods that fail the gate, whatever their revision."""
        self.waivers, self.failure = [], "schema: A fail."
        self.judges = Judges()
        """What the engines have counted of real traffic."""
        self.deaf = set()
        """The kinds whose watches deliver nothing, so that the operator's cache of them goes stale."""
        self.node_skew = timedelta()
        """How far ahead the kubelets' clocks are."""
        self.passed, self.entries, self.writes, self.jobs = set(), [], [], []
        self.wake_at, self.after_write = None, lambda write, before: None
        self.after_status = lambda before: None
        base = {"model": {"name": "/m"}, "engine": {"version": "0.31.0"} | engine("first")}
        base |= {"toolCalling": {"parser": "hermes"}}
        self.put({"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": {"name": "m"}, "spec": base})
        self.edit(**spec).restart()

    objects = property(lambda self: self.api.objects, lambda self, objects: setattr(self.api, "objects", objects))
    now = property(lambda self: self.api.now, lambda self, now: setattr(self.api, "now", now))
    installed = property(lambda self: self.api.installed, lambda self, kinds: setattr(self.api, "installed", kinds))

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

    def traffic(self, seconds, each):
        """For so long, every 5 s, each ready pod behind the Service answers: `judges.reply(pod, **each(pod))`."""
        for _ in range(seconds // 5):
            for pod in self.selected():
                if is_ready(pod) and not is_leaving(pod):
                    self.judges.reply(pod, **each(pod))
            self.run(seconds=5)
        return self

    # Accidents and backups

    def lose_status(self):
        self.put({field: value for field, value in self.resource.items() if field != "status"})
        return self

    def backup(self):
        """Every object but pods, as a backup tool brings it back: with no UID, owner or status."""
        return [restorable(body) for body in self.objects.values() if body["kind"] != "Pod"]

    def wipe(self, keep_pods=False):
        """Empties the namespace. Pods that are kept run on with no owner, until a workload adopts them."""
        for body in list(self.objects.values()):
            if keep_pods and body["kind"] == "Pod" and role(body) in ("engine", "worker"):
                self.put(_orphaned(body))
            else:
                del self.objects[key_of(body)]
        return self

    def restore(self, objects):
        """Those that exist are left as they are. To restore in steps, pass a backup in parts."""
        for body in objects:
            if key_of(body) not in self.objects:
                self.put(body)
        return self

    def recreate(self):
        """`kubectl delete --cascade=orphan`, and `kubectl apply` again."""
        resource = self.objects.pop((names.KIND, "m"))
        for body in list(self.objects.values()):
            if resource["metadata"]["uid"] in owners_of(body):
                self.put(_orphaned(body))
        return self.restore([restorable(resource)])

    # What is in the namespace

    def all(self, kind, of_role=None):
        return [body for (found, _), body in self.objects.items() if found == kind and of_role in (None, role(body))]

    def workloads(self):
        return [body for kind in WORKLOADS for body in self.all(kind)]

    @property
    def weights(self):
        """Each Service that the HTTPRoute leads to, with its weight."""
        rules = [rule for route in self.all("HTTPRoute") for rule in route["spec"]["rules"]]
        return {backend["name"]: backend["weight"] for rule in rules for backend in rule["backendRefs"]}

    def selected(self):
        selectors = [service["spec"]["selector"] for service in self.all("Service", "traffic")]
        selectors += [pool["spec"]["selector"]["matchLabels"] for pool in self.all("InferencePool")]
        previews = (self.objects.get(("Service", name)) for name, weight in self.weights.items() if weight)
        selectors += [service["spec"]["selector"] for service in previews if service]
        pods = self.all("Pod")
        return [pod for pod in pods if any(each.items() <= pod["metadata"]["labels"].items() for each in selectors)]

    def gets_copies_of(self, pod):
        """The ready pods that its order for copies leads to."""
        url = json.loads(pod["metadata"].get("annotations", {}).get(SHADOW_ORDER, "{}")).get("url") or ""
        services = [one for one in self.all("Service") if f"//{one['metadata']['name']}." in url]
        return [
            other
            for other in filter(is_ready, self.all("Pod"))
            if any(one["spec"]["selector"].items() <= other["metadata"]["labels"].items() for one in services)
        ]

    def label(self, pod):
        return next(item["value"] for item in pod["spec"]["containers"][0]["env"] if item["name"] == "LABEL")

    # The operator

    def restart(self):
        """A new process takes over, with nothing in its memory."""
        self.client.dies_after = None
        self.process = Process(self.api, self.client, outside=self)
        self.process.reconciler.take_over()
        return self

    def reconcile(self, dies_after=None):
        """Returns whether anything was written. The process may die after the status and so many other writes."""
        before, reconciler = dict(self.objects), self.process.reconciler
        reconciler.site, reconciler.max_upgrades = self.site, int(self.may_upgrade)
        self.process.catch_up(self.deaf)
        self.process.scrape()
        self.client.dies_after = dies_after
        try:
            self.wake_at = self.process.reconcile()
        except Killed:
            self.restart().wake_at = self.now
        return before != self.objects

    def plan(self, objects):
        """What a new process would decide about these objects. Nothing is written."""
        self.objects = objects
        reconciler = self.restart().process.reconciler
        reconciler.site = self.site
        observed, decided = wait(reconciler._plan(self.process.key, _Memory(), {}))
        return observed.resource, decided

    def log(self, pod, container):
        return f"toolserving-report: {base64.b64encode(REPORT).decode()}\n" if container == "gate" else ""

    async def answer(self, key, question):
        """For registries and hubs."""
        match question:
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

    async def fetch(self, url):
        """For a pod's `/metrics`."""
        return self.judges.text(next((pod for pod in self.all("Pod") if f"//{address(pod)}:" in url), None))

    def _wrote(self, write, before):
        if write.key[0] == names.KIND:
            self.entries += self.process.reconciler.decided.entries
            self.after_status(before)
        else:
            self.writes.append(write)
            self.jobs += [write.body] * (write.verb == "create" and write.key[0] == "Job")
            self.after_write(write, before)

    # Kubernetes' controllers and scheduler

    def run_controllers(self):
        for workload in self.workloads():
            self._scale(workload)
        for job in self.all("Job"):
            if not job.get("status"):
                if not self._make_pod(job, job["spec"]["template"]):
                    self.put(job | {"status": {"active": 1}})
            elif any(pod["status"].get("phase") == "Succeeded" for pod in self._pods_of(job)):
                self.put(job | {"status": {"succeeded": 1}})
        uids = {body["metadata"]["uid"] for body in self.objects.values()}
        for body in list(self.objects.values()):
            if owners_of(body) and uids.isdisjoint(owners_of(body)):
                self.delete(body)
            elif body["kind"] == "Pod" and "nodeName" not in body["spec"]:
                self._schedule(body)

    def _scale(self, workload):
        size, group = workload["spec"]["replicas"], workload["spec"].get("leaderWorkerTemplate")
        for pod in self.all("Pod"):
            if not owners_of(pod) and pod["metadata"]["labels"].get(names.REVISION) == revision(workload):
                self.put(merged(pod, {"metadata": {"ownerReferences": [{"uid": workload["metadata"]["uid"]}]}}))
        pods, refusal = self._pods_of(workload), None
        if group:
            # As StatefulSets do: a place is filled again only once its pod is gone.
            places = {(pod["metadata"]["labels"][f"{GROUP}/group-index"], role(pod)): pod for pod in pods}
            for index, (part, template) in itertools.product(range(size), (("engine", "leader"), ("worker",) * 2)):
                if not places.pop((str(index), part), None):
                    marks = {"labels": {f"{GROUP}/group-index": str(index)}, "annotations": {f"{GROUP}/size": "2"}}
                    refusal = self._make_pod(workload, merged(group[f"{template}Template"], {"metadata": marks}))
            surplus = list(places.values())
        else:
            live = sorted((pod for pod in pods if not is_leaving(pod)), key=lambda pod: not is_ready(pod))
            for _ in range(size - len(live)):
                refusal = self._make_pod(workload, workload["spec"]["template"])
            surplus = live[size:]
        for pod in surplus:
            self.delete(pod)
        status = {"observedGeneration": workload["metadata"]["generation"], "replicas": size}
        if refusal:
            status["conditions"] = [{"type": "ReplicaFailure", "status": "True", "message": refusal}]
        self.put(workload | {"status": status})

    def _pods_of(self, owner):
        return [pod for pod in self.all("Pod") if owner["metadata"]["uid"] in owners_of(pod)]

    def _make_pod(self, owner, template):
        """Returns why the pod was refused, if it was."""
        name, owners = f"{owner['metadata']['name']}-{next(self._numbers)}", [{"uid": owner["metadata"]["uid"]}]
        metadata = template["metadata"] | {"name": name, "ownerReferences": owners}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"], "status": {}}
        try:
            self.put(self.api.admit(pod))
        except ApiError as error:
            return str(error)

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
        tested = [each for each in tested if f"//{address(each)}:" in version.get("--base-url", "")] or tested
        is_sick = any(each["metadata"]["name"] in self.sick and is_ready(each) for each in tested)
        bad = (
            is_sick
            or version.get("--expect-version") in self.bad_versions
            or any(self.label(each).startswith("bad") or self.label(each) in self.regressed for each in tested)
        )
        silent = role(pod) == "gate" and all(self.label(each) in self.hung for each in tested)
        verdict = verdict or ("inconclusive" if silent or not tested else "fail" if bad else "pass")
        if verdict == "pass" and role(pod) == "gate":
            self.passed.add(revision(pod))
        message = {"format": 1, "verdict": verdict, "message": f"A {verdict}.", "calls": 0 if silent else 400}
        message |= {
            "schemaAccuracy": 0.995,
            "failures": [self.failure] * (verdict == "fail"),
            "waivers": self.waivers,
        }
        message["reportSha256"] = hashlib.sha256(REPORT).hexdigest()
        ended = {"exitCode": 0, "finishedAt": self._time(), "message": json.dumps(message)}
        self._set(pod, {"terminated": ended}, ready=False, phase="Succeeded")

    def _set(self, pod, state, ready, phase="Running", **more):
        old = next(iter(pod["status"].get("containerStatuses", [])), {"restartCount": 0})
        container = old | {"name": pod["spec"]["containers"][0]["name"], "state": state} | more
        container["imageID"] = "sha256:loaded"
        condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": self._time()}
        status = {"phase": phase, "conditions": [condition], "containerStatuses": [container], "podIP": address(pod)}
        self.put(pod | {"status": status})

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
            changed, soon = self.step(), self.now + timedelta(seconds=1)
            times = (self.wake_at, self.process.resync_at, self._next_scrape(), end)
            self.now = soon if changed else max(soon, min(filter(None, times)))
        return self

    def _next_scrape(self):
        """Time skips the readings that would find nothing new."""
        readings = self.process.scraper.readings(self.process.key)
        return self.now + timedelta(seconds=5) if self.judges.have_news(readings) else None

    def _time(self):
        """By a kubelet's clock."""
        return stamp(self.now + self.node_skew)


def _orphaned(body):
    return merged(body, {"metadata": {"ownerReferences": None}})
