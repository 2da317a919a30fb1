"""Finds the workloads that run vLLM among a chart's objects, and reads each as the Deployment that it is like."""

from toolserving.api.base import Json
from toolserving.importer.command_line import likelihood, surely_runs_vllm
from toolserving.importer.source import CannotImport, Container, Deployment, LeaderWorkerSet, StatefulSet, Volume

KINDS = ("Deployment", "StatefulSet", "LeaderWorkerSet")
_IMPORTED = "Only Deployments, StatefulSets and LeaderWorkerSets are imported."
_LWS = "leaderworkerset.sigs.k8s.io"


def choose(documents: list[Json], only: str | None) -> tuple[list[Deployment], list[str]]:
    """Those to import, and a sentence about each other object that might run vLLM."""
    documents = [document for document in documents if not _is_made_by_another(document)]
    found = [read(document) for document in documents if document.get("kind") in KINDS]
    if only:
        if not (named := [one for one in found if one.metadata.name == only]):
            raise CannotImport(f"No workload is named {only}. The input has: {_titles(found)}.")
        return named, []
    skipped = [
        f"{document.get('kind')} {metadata_of(document).get('name')} may run vLLM too. {_IMPORTED}"
        for document in documents
        if _is_another_workload(document)
    ]
    if not found and not skipped:
        kinds = sorted({str(document.get("kind", "an object with no kind")) for document in documents})
        raise CannotImport(f"The input has no Deployment. It has: {', '.join(kinds) or 'nothing'}. {_IMPORTED}")
    likely = [one for one in found if any(map(likelihood, _containers(one)))]
    sure = [one for one in likely if any(map(surely_runs_vllm, _containers(one)))]
    chosen = sure or likely or (found if len(found) == 1 and not skipped else [])
    if not chosen:
        reasons = " ".join(skipped).replace(" too.", ".") or "Name the right one with --only."
        raise CannotImport(f"None of the Deployments seems to run vLLM. {reasons}")
    skipped += [
        f"{one.title} has a vLLM image, and its command is not `vllm serve`. It is left as it is."
        for one in likely
        if one not in chosen
    ]
    return chosen, skipped


def read(document: Json) -> Deployment:
    if document["kind"] == "LeaderWorkerSet":
        return _of_group(LeaderWorkerSet.read(document))
    if document["kind"] == "StatefulSet":
        return _of_set(StatefulSet.read(document))
    return Deployment.read(document)


def _of_set(given: StatefulSet) -> Deployment:
    """An ephemeral volume, too, gives each pod a claim of its own."""
    spec = given.spec
    spec.template.spec.volumes += [
        Volume.read({"name": claim.metadata.name, "ephemeral": {"volumeClaimTemplate": {"spec": claim.spec}}})
        for claim in spec.volume_claim_templates
    ]
    return Deployment(kind="StatefulSet", metadata=given.metadata, spec=spec)


def _of_group(given: LeaderWorkerSet) -> Deployment:
    """The leader is the pod that serves. It has the labels that its controller would add."""
    group = given.spec.leader_worker_template
    template = group.leader_template or group.worker_template
    labels = {f"{_LWS}/name": given.metadata.name, f"{_LWS}/worker-index": "0"}
    template.metadata.labels |= labels
    steps = {"maxSurge": "0", "maxUnavailable": "1"} | given.spec.rollout_strategy.rolling_update_configuration
    spec = {
        "replicas": given.spec.replicas,
        "selector": {"matchLabels": labels},
        "strategy": {"rollingUpdate": steps},
        "template": template,
        "nodes": group.size,
    }
    return Deployment.read({"kind": "LeaderWorkerSet", "metadata": given.metadata, "spec": spec})


def _containers(workload: Deployment) -> list[Container]:
    return workload.spec.template.spec.containers


def _titles(workloads: list[Deployment]) -> str:
    return ", ".join(one.title for one in workloads) or "none"


def metadata_of(document: Json) -> Json:
    """Of a document that nothing has checked yet."""
    metadata = document.get("metadata")
    return metadata if isinstance(metadata, dict) else {}


def _is_made_by_another(document: Json) -> bool:
    """As the pods and ReplicaSets of `kubectl get all` are. A Deployment counts even so: KServe makes those."""
    return document.get("kind") != "Deployment" and bool(metadata_of(document).get("ownerReferences"))


def _is_another_workload(document: Json) -> bool:
    text = str(document.get("spec"))
    is_other = document.get("kind") not in (*KINDS, "Job", "CronJob", "CustomResourceDefinition")
    return is_other and "'containers'" in text and "vllm" in text
