"""An API server in memory, and a client for it that has the methods of the operator's own."""

import itertools
import re
from datetime import UTC, datetime, timedelta

import msgspec

from sandbox.story.serving import merged
from toolserving.controller.client import ApiError
from toolserving.rollout.actions import Write

START = datetime(2030, 1, 7, 12, tzinfo=UTC)  # a Monday


class Killed(BaseException):
    """The operator's process has died."""


def key_of(body):
    return body["kind"], body["metadata"]["name"]


def is_leaving(body):
    return "deletionTimestamp" in body["metadata"]


def stamp(time):
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"


def copy_of(body):
    return msgspec.json.decode(msgspec.json.encode(body))


class Api:
    """One namespace. Objects are replaced and never changed, so a copy of `objects` is a snapshot."""

    def __init__(self):
        self.now, self.objects, self.numbers = START, {}, itertools.count(1)
        self.installed = {"LeaderWorkerSet", "InferencePool", "HTTPRoute"}
        self._policies = []

    def refuse(self, kind, why="exceeded quota", when=lambda body: True, status=403):
        """From now on, as a quota or a webhook would. Pods are refused to the controllers that make them."""

        def policy(body):
            if when(body):
                raise ApiError(status, why)
            return body

        self._policies.append((kind, policy))

    def mutate(self, kind, change):
        """From now on, what is stored is `change(body)`."""
        self._policies.append((kind, change))

    def admit_all(self):
        self._policies.clear()

    def admit(self, body):
        for kind, policy in self._policies:
            body = policy(body) if kind == body["kind"] else body
        return body

    def put(self, body):
        """Past admission and every precondition."""
        key, number = key_of(body), next(self.numbers)
        old = self.objects.get(key)
        born = {"uid": f"{number:08}", "creationTimestamp": stamp(self.now), "generation": 1, "namespace": "default"}
        kept = {field: old["metadata"][field] for field in born} if old else born
        kept["generation"] += bool(old and _generated_from(old) != _generated_from(body))
        metadata = body["metadata"] | kept
        if not old or body | {"metadata": metadata | {"resourceVersion": old["metadata"]["resourceVersion"]}} != old:
            self.objects[key] = body | {"metadata": metadata | {"resourceVersion": str(number)}}
        return self.objects[key]

    def delete(self, body):
        if body["kind"] != "Pod" or "nodeName" not in body["spec"]:
            del self.objects[key_of(body)]
        elif not is_leaving(body):
            leaving = {"deletionTimestamp": stamp(self.now + timedelta(seconds=30)), "deletionGracePeriodSeconds": 30}
            self.put(merged(body, {"metadata": leaving}))


def _generated_from(body):
    return body.get("spec"), body["kind"] == "Deployment" and body["metadata"].get("annotations")


class Client:
    """`wrote(write, before)` hears of each write that is stored, and `read_log` gives a container's log."""

    def __init__(self, api, wrote, read_log):
        self._api, self._wrote, self._read_log = api, wrote, read_log
        self.lists, self.dry_runs, self.events = [], [], []
        self.dies_after = None
        """How many more writes the process lives for."""
        self.loses_replies = 0
        """For this many writes, which are stored all the same."""

    def now(self):
        return self._api.now

    async def get(self, kind, namespace, name, metadata_only=False):
        found = self._api.objects.get((kind, name))
        return found and copy_of({"metadata": found["metadata"]} if metadata_only else found)

    async def pages(self, source, namespace, selector):
        if source.optional and source.kind not in self._api.installed:
            raise ApiError(404, "the server could not find the requested resource")
        self.lists.append(source.kind)
        found = [body for (kind, _), body in self._api.objects.items() if kind == source.kind]
        items = [body for body in found if selects(selector, body)]
        yield {"metadata": {"resourceVersion": str(next(self._api.numbers))}, "items": items}

    async def has_kind(self, kind):
        return kind in self._api.installed

    async def log(self, namespace, pod, container, previous):
        return self._read_log(pod, container)

    async def events_about(self, namespace, uid):
        return [event for event in self.events if event["involvedObject"]["uid"] == uid]

    async def dry_run(self, body):
        self.dry_runs.append(body)
        self._admitted("create", body)

    async def create(self, body):
        if body["kind"] == "Event":
            return self.events.append(body)
        return self._store(Write("create", body), self._admitted("create", body))

    async def update(self, body, subresource=""):
        admitted = self._admitted("update", body)
        if subresource:
            admitted = self._api.objects[key_of(body)] | {"status": copy_of(body["status"])}
        return self._store(Write("update", body), admitted)

    async def delete(self, body):
        if self._live(body)["metadata"]["uid"] != body["metadata"]["uid"]:
            raise ApiError(409, "Precondition failed", "Conflict")
        self._store(Write("delete", body), None)

    def _live(self, body):
        if key_of(body) not in self._api.objects:
            raise ApiError(404, "not found", "NotFound")
        return self._api.objects[key_of(body)]

    def _admitted(self, verb, body):
        sent = {field: value for field, value in copy_of(body).items() if field != "status"}
        if verb == "create":
            admitted = self._api.admit(sent)
            if key_of(body) in self._api.objects:
                raise ApiError(409, "already exists", "AlreadyExists")
            return admitted
        live = self._live(body)
        if live["metadata"]["resourceVersion"] != body["metadata"]["resourceVersion"]:
            raise ApiError(409, "the object has been modified", "Conflict")
        if live.get("immutable") and any(live.get(part) != sent.get(part) for part in ("data", "binaryData")):
            raise ApiError(422, "field is immutable when `immutable` is set", "Invalid")
        return self._api.admit(sent) | ({"status": live["status"]} if "status" in live else {})

    def _store(self, write, admitted):
        before = dict(self._api.objects)
        stored = self._api.put(admitted) if admitted else self._api.delete(before[write.key])
        self._wrote(write, before)
        if self.dies_after is not None:
            self.dies_after -= 1
            if self.dies_after < 0:
                raise Killed
        if self.loses_replies:
            self.loses_replies -= 1
            raise ApiError(0, "No answer from the API server: TimeoutError")
        return stored


def selects(selector, body):
    labels = body["metadata"].get("labels", {})
    for label, operator, values in re.findall(r"([\w./]+)(?:(=| in | notin )(\(.*?\)|[^,]+))?", selector):
        is_among = labels.get(label) in values.strip("()").split(",")
        if not (is_among != (operator == " notin ") if operator else label in labels):
            return False
    return True
