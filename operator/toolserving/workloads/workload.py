"""A revision's Deployment or LeaderWorkerSet, and the immutable record that it can be made again from."""

import json
from dataclasses import dataclass

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.resource import ToolServing
from toolserving.workloads.meta import child, child_name, labelled, labels, selector
from toolserving.workloads.pod import engine_of

KINDS = ("Deployment", "LeaderWorkerSet")
RECORD_KEY = "workload.json"
GENERATION = f"{names.GROUP}/generation"
UID = f"{names.GROUP}/uid"


@dataclass(frozen=True)
class Blueprint:
    """A workload, less its size."""

    kind: str
    spec: Json

    @property
    def pod(self) -> Json:
        """The pod that serves HTTP."""
        group = self.spec.get("leaderWorkerTemplate")
        template: Json = group["leaderTemplate"] if group else self.spec["template"]
        return template

    @property
    def placement(self) -> list[object]:
        return [self.pod["spec"].get(field) for field in ("nodeSelector", "affinity", "tolerations")]


def blueprint(resource: ToolServing, revision: str, pod: Json, worker: Json | None) -> Blueprint:
    engine = labelled(pod, labels(resource, "engine", revision))
    # A revision's template never changes. These matter only if someone restarts or edits it: no replica is lost.
    rolling = {"maxSurge": 1, "maxUnavailable": 0}
    if worker is None:
        deployment = {
            "selector": {"matchLabels": selector(resource, "engine", revision)},
            "strategy": {"type": "RollingUpdate", "rollingUpdate": rolling},
            "revisionHistoryLimit": 1,
            "progressDeadlineSeconds": 86400,
            "template": engine,
        }
        return Blueprint("Deployment", deployment)
    group = {
        "size": resource.spec.engine.nodes,
        "restartPolicy": "RecreateGroupOnPodRestart",
        "leaderTemplate": engine,
        "workerTemplate": labelled(worker, labels(resource, "worker", revision)),
    }
    strategy = {"type": "RollingUpdate", "rollingUpdateConfiguration": rolling}
    return Blueprint("LeaderWorkerSet", {"leaderWorkerTemplate": group, "rolloutStrategy": strategy})


def workload(resource: ToolServing, revision: str, plan: Blueprint, replicas: int) -> Json:
    body = child(resource, plan.kind, child_name(resource, revision), "engine", revision)
    return body | {"spec": {"replicas": replicas} | plan.spec}


def record(resource: ToolServing, revision: str, plan: Blueprint) -> Json:
    stored = json.dumps({"format": 1, "kind": plan.kind, "spec": plan.spec}, separators=(",", ":"))
    body = child(resource, "ConfigMap", child_name(resource, revision), "revision", revision)
    return body | {"immutable": True, "data": {RECORD_KEY: stored}}


def from_record(config_map: Json) -> Blueprint | None:
    """None if it is damaged."""
    try:
        stored = json.loads(config_map["data"][RECORD_KEY])
        found = Blueprint(stored["kind"], stored["spec"])
        is_whole = found.kind in KINDS and found.pod["metadata"]["labels"] and engine_of(found.pod)["image"]
    except (AttributeError, LookupError, TypeError, ValueError):
        return None
    return found if is_whole else None


def from_workload(live: Json) -> Blueprint:
    return Blueprint(live["kind"], {key: value for key, value in live["spec"].items() if key != "replicas"})


def stamped(body: Json, generation: int) -> Json:
    """Notes the generation that our write will make.

    Any later one is someone else's edit. Comparing templates would not do: the API server rewrites them. An update also
    notes the UID, which tells the object from one that replaces it.
    """
    annotations = body["metadata"].get("annotations", {}) | {GENERATION: str(generation)}
    if uid := body["metadata"].get("uid"):
        annotations[UID] = uid
    return body | {"metadata": body["metadata"] | {"annotations": annotations}}


def is_stamped_in_place(live: Json) -> bool:
    return bool(live["metadata"].get("annotations", {}).get(UID) == live["metadata"]["uid"])


def is_untouched(live: Json) -> bool:
    expected = live["metadata"].get("annotations", {}).get(GENERATION, "")
    return bool(expected.isdecimal() and live["metadata"]["generation"] <= int(expected))
