"""Is ToolServing installed, on a cluster that can have it?"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.doctor.diagnosis import Diagnosis, fail, ok, warn
from toolserving.doctor.subject import Subject
from toolserving.engine import guard
from toolserving.workloads import devices
from toolserving.workloads.meta import label_of

OLDEST_KUBERNETES = (1, 30)
_INSTALL = "Install it: toolserving manifests --image IMAGE | kubectl apply --server-side -f -"


@dataclass(frozen=True)
class Operator:
    deployment: Json

    @property
    def name(self) -> str:
        return "{namespace}/{name}".format(**self.deployment["metadata"])

    @property
    def container(self) -> Json:
        container: Json = self.deployment["spec"]["template"]["spec"]["containers"][0]
        return container

    def option(self, flag: str) -> list[str]:
        words = [part for word in self.container.get("args", []) for part in _split(word)]
        return [value for name, value in pairwise(words) if name == flag]

    def variable(self, name: str) -> str | None:
        return next((item.get("value") for item in self.container.get("env", []) if item["name"] == name), None)

    def watches(self, namespace: str) -> bool:
        watched = self.option("--namespace") + self.option("-n")
        return not watched or namespace in watched


def kubernetes(version: Json) -> Diagnosis:
    name = version["gitVersion"]
    if tuple(map(int, re.findall(r"\d+", name)[:2])) < OLDEST_KUBERNETES:
        return fail(f"Kubernetes {name} is too old.", "Upgrade to {}.{} or later.".format(*OLDEST_KUBERNETES))
    return ok(f"Kubernetes {name}.")


def crds(served: Collection[str], subject: Subject | None) -> Diagnosis:
    """`served` holds the cluster's API groups with their versions."""
    if names.API_VERSION not in served:
        return fail("The ToolServing CRD is not installed.", _INSTALL)
    needed = {body["kind"]: body["apiVersion"] for body in (subject.objects if subject else [])}
    if missing := [f"{kind} ({api})" for kind, api in needed.items() if api != "v1" and api not in served]:
        return fail(f"The resource needs {' and '.join(missing)}.", "Install the CRD and its controller.")
    if subject and subject.spec.engine.resource_claim_template and devices.API_VERSION not in served:
        return fail(devices.NEEDS_API, "Upgrade Kubernetes, or take the GPUs by a limit: remove that field.")
    return ok(f"{names.API_VERSION} is served.")


def operator(operators: Sequence[Operator], namespace: str) -> Diagnosis:
    if not operators:
        return fail("No operator runs in this cluster.", _INSTALL)
    watching = [found for found in operators if found.watches(namespace)]
    if not watching:
        return fail(f"No operator watches namespace {namespace}.", "Add it to watchNamespaces or --watch-namespace.")
    if len(watching) > 1:
        both = " and ".join(found.name for found in watching)
        return fail(f"{both} both watch namespace {namespace}.", "Give each operator namespaces of its own.")
    (found,) = watching
    if not (ready := found.deployment.get("status", {}).get("readyReplicas")):
        describe = "kubectl describe pods -n {namespace}".format(**found.deployment["metadata"])
        return fail(f"{found.name} has no ready pod.", f"See why: {describe}")
    return ok(f"{found.name} watches namespace {namespace}, with {ready} ready.")


def network(subject: Subject, api_service: Json | None, services: Sequence[Json]) -> Diagnosis:
    """The Service `kubernetes` tells the cluster's IP family, or if it cannot be read, the namespace's `services`."""
    resource, engine = subject.resource, subject.spec.engine
    families = {found["spec"].get("ipFamilies", ["IPv4"])[0] for found in ([api_service] if api_service else services)}
    if families == {"IPv6"} and not guard.sets(engine.version, engine.args, "--host"):
        return fail("This cluster uses IPv6, and vLLM listens on IPv4.", 'Add --host, "::" to engine.args.')
    for service in services:
        metadata, selector = service["metadata"], service["spec"].get("selector")
        adopted = metadata.get("annotations", {}).get(names.ADOPT) == resource.name
        if label_of(service, names.NAME) == resource.name or (adopted and metadata["name"] == resource.service_name):
            continue
        if metadata["name"] == resource.service_name:
            return fail(
                f"Service {metadata['name']} exists, and is not this resource's.",
                f"Set service.name, or hand it over with the annotation {names.ADOPT}={resource.name}.",
            )
        if selector and selector.items() <= subject.engine["metadata"]["labels"].items():
            return warn(
                f"Service {metadata['name']} selects the engine's pods, so it reaches candidates before their gate.",
                "Take the labels that it selects out of podTemplate, unless it only serves metrics.",
            )
    if engine.nodes > 1 and subject.user:
        return warn(
            f"User {subject.user} cannot lock memory beyond the container runtime's limit, which RDMA needs.",
            "Raise the runtime's memlock limit, or see docs/scaling.md. Without RDMA, ignore this.",
        )
    return ok(f"Service {resource.service_name} can be made, and no other selects the engine's pods.")


def _split(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]
