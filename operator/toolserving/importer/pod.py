"""What remains of the pod becomes `podTemplate`, less what the operator supplies itself."""

import re
from collections.abc import Collection

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.plain_secrets import BLANK
from toolserving.importer.source import CannotImport, Container
from toolserving.workloads.pod import ENGINE, PORT, containers_of, engine_of

# The API server adds these to a live object.
_DEFAULTS: Json = {
    "dnsPolicy": "ClusterFirst",
    "restartPolicy": "Always",
    "schedulerName": "default-scheduler",
    "securityContext": {},
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
}
_PROBES = ("startupProbe", "readinessProbe", "livenessProbe")
_OWNED = {"name", "image", "imagePullPolicy", "command", "args", "env", "ports", *_PROBES}
_BOOKKEEPING = re.compile(r"(kubectl\.kubernetes\.io|checksum|meta\.helm\.sh|argocd\.argoproj\.io|toolserving\.dev)/")
_IDENTITY = re.compile(r"[^/]*|(app\.kubernetes\.io|helm\.sh|toolserving\.dev)/.*")


def own_annotations(annotations: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in annotations.items() if not _BOOKKEEPING.match(key)}


def carry_pod(draft: Draft, selected: Collection[str]) -> None:
    """`selected` are the labels that find the old pods. On a new pod they would draw traffic before the gate."""
    pod, metadata = draft.pod, draft.deployment.spec.template.metadata
    _free_port(draft)
    sidecars = [container for container in pod.containers if container is not draft.engine]
    engine = _engine(draft)
    containers = [*([{"name": ENGINE} | engine] if engine else []), *(_sidecar(draft, other) for other in sidecars)]
    spec = _without_defaults(pod.as_given()) | {
        "containers": containers,
        "initContainers": [_sidecar(draft, container) for container in pod.init_containers],
    }
    if account := spec.pop("serviceAccount", None):
        spec.setdefault("serviceAccountName", account)
    if spec.get("serviceAccountName") and "automountServiceAccountToken" not in spec:
        draft.note(
            Kind.CHANGED,
            "Engine pods get no API token. If one is needed, set automountServiceAccountToken in podTemplate.",
        )
    if spec.get("hostNetwork"):
        draft.note(
            Kind.TODO, f"With hostNetwork, a candidate cannot share a node with another engine: each takes port {PORT}."
        )

    labels = {
        key: value for key, value in metadata.labels.items() if key not in selected and not _IDENTITY.fullmatch(key)
    }
    if dropped := sorted(metadata.labels.keys() - labels.keys()):
        draft.note(
            Kind.LOST,
            f"The pod labels {', '.join(dropped)}: a Service that selects them would reach pods before the gate. "
            f"Point monitors, network policies and affinity rules at {names.NAME}={draft.name}.",
        )
    kept = {"labels": labels, "annotations": own_annotations(metadata.annotations)}
    if template := _without_empties({"metadata": _without_empties(kept), "spec": _without_empties(spec)}):
        draft.put("podTemplate", template)
    if BLANK in str(template):
        draft.note(Kind.TODO, f"podTemplate has {BLANK} where the Deployment has a secret in plain text. Fill it in.")


def keep_privileges(draft: Draft, pod: Json) -> None:
    """`pod` is what the operator would make of the draft. It is more confined than most hand-written pods."""
    engine = engine_of(pod)
    security = pod["spec"]["securityContext"] | engine["securityContext"]
    chose_user = "runAsUser" in str(draft.get("podTemplate"))
    paths = [
        *(mount["mountPath"] for mount in engine["volumeMounts"]),
        draft.get("engine"),
        draft.get("model.name"),
        *(adapter["model"] for adapter in draft.get("model.adapters", [])),
    ]
    mounts_host = any("hostPath" in volume for volume in pod["spec"]["volumes"])
    needs_root = mounts_host or any("/root/" in f"{path}/" for path in paths)
    if security.get("runAsNonRoot") and (security.get("runAsUser") == 0 or (needs_root and not chose_user)):
        draft.put("podTemplate.spec.securityContext.runAsNonRoot", False)
        draft.put("podTemplate.spec.securityContext.runAsUser", 0)
        draft.note(Kind.TODO, "podTemplate keeps vLLM running as root, as its files need. Remove that if they do not.")
    elif "runAsUser" in security and not chose_user:
        who = "vLLM runs" if len(containers_of(pod)) == 1 else "vLLM and the pod's other containers run"
        draft.note(
            Kind.CHANGED, f"{who} as user {security['runAsUser']}, group 0, which must be able to use the volumes."
        )
    # The API server refuses these two together with the operator's `allowPrivilegeEscalation: false`.
    if security.get("privileged") or "SYS_ADMIN" in str(security["capabilities"].get("add")):
        draft.get("podTemplate.spec.containers")[0]["securityContext"]["allowPrivilegeEscalation"] = True


def _free_port(draft: Draft) -> None:
    """A proxy in front of vLLM, as llm-d's is, often has the port that vLLM will take."""
    for sidecar in draft.sidecars:
        if draft.port != PORT and any(port.container_port == PORT for port in sidecar.ports):
            draft.pod.containers = [one for one in draft.pod.containers if one is not sidecar]
            draft.pod.init_containers = [one for one in draft.pod.init_containers if one is not sidecar]
            draft.note(
                Kind.TODO,
                f"Sidecar {sidecar.name} is left out: it listens on port {PORT}, which vLLM takes in place of "
                f"{draft.port}. Clients then reach vLLM directly. If it guards vLLM, add it to podTemplate on another "
                "port, or set apiKeySecretRef.",
            )


def _engine(draft: Draft) -> Json:
    engine = draft.engine
    if on_host := [str(port.host_port) for port in engine.ports if port.host_port]:
        draft.note(Kind.LOST, f"The hostPort {', '.join(on_host)}: it would reach a pod that has not passed the gate.")
    if probes := [probe for probe in _PROBES if probe in engine.as_given()]:
        draft.note(
            Kind.CHANGED, f"The operator's probes replace {', '.join(probes)}. rollout.startTimeout bounds the load."
        )
    if engine.lifecycle.pop("preStop", None):
        draft.note(Kind.CHANGED, "The operator's preStop hook replaces yours. rollout.drainTimeout bounds the drain.")
    return _without_empties(
        {key: value for key, value in _without_defaults(engine.as_given()).items() if key not in _OWNED}
    )


def _sidecar(draft: Draft, container: Container) -> Json:
    if container.name == ENGINE:
        raise CannotImport("A sidecar is named `engine`, which is the name of vLLM's container. Rename it.")
    given = container.as_given()
    if draft.port != PORT and container in draft.sidecars:
        draft.note(
            Kind.TODO,
            f"vLLM moves from port {draft.port} to {PORT}. Check which ports {container.name} calls and listens on.",
        )
    return {key: value for key, value in given.items() if key == "restartPolicy" or key in _without_defaults(given)}


def _without_defaults(part: Json) -> Json:
    return {key: value for key, value in part.items() if key not in _DEFAULTS or value != _DEFAULTS[key]}


def _without_empties(part: Json) -> Json:
    return {key: value for key, value in part.items() if value not in ({}, [])}
