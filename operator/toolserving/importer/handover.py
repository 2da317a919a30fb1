"""The Service that clients use today, and the steps that hand it over."""

import re

from toolserving.api import names
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.pod import own_annotations
from toolserving.importer.source import Autoscaler, Deployment, Service, ServicePort


def selects(service: Service, draft: Draft) -> bool:
    selector = service.spec.selector
    return bool(selector) and selector.items() <= draft.deployment.spec.template.metadata.labels.items()


def carry_service(draft: Draft, services: list[Service], autoscalers: list[Autoscaler]) -> None:
    """Of the Services that select the Deployment's pods, one that leads straight to vLLM is taken over."""
    old = draft.deployment.metadata.name
    ours = sorted(
        (service for service in services if selects(service, draft)), key=lambda found: found.metadata.name != old
    )
    usable = [(service, port) for service in ours if (port := _port_to_vllm(draft, service))]
    if usable:
        _adopt(draft, *usable[0])
    elif any(service.metadata.name == draft.name for service in services):
        draft.put("service.name", f"{draft.name[:56].rstrip('-')}-engine")
    elif not ours:
        draft.note(
            Kind.TODO,
            "No Service of these pods was found. To take one over, and to compare the first gate with it, "
            "import again with the Service in the same input.",
        )
    draft.note(
        Kind.STEP, "Apply this beside the Deployment. The new pods need GPUs of their own until the old ones go."
    )
    for service in ours:
        if not usable or service is not usable[0][0]:
            why = "only one is taken over" if _port_to_vllm(draft, service) else "it is headless, or leads to a sidecar"
            draft.note(Kind.LOST, f"Service {service.metadata.name}: {why}. It has no pods once the Deployment goes.")
    draft.note(
        Kind.STEP, f"Wait for the gate and the switch: {draft.kubectl(f'toolserving status {draft.name} --wait')}"
    )
    if not usable:
        draft.note(Kind.STEP, f"Move clients to Service {draft.get('service.name', draft.name)}, port 8000.")
    for scaler in autoscalers:
        if scaler.spec.scale_target_ref.name == old:
            target = f"apiVersion: {names.API_VERSION}, kind: {names.KIND}, name: {draft.name}"
            draft.note(Kind.STEP, f"Set the scaleTargetRef of {scaler.kind} {scaler.metadata.name} to {{{target}}}.")
    draft.note(
        Kind.STEP, f"Once the old pods have finished their requests: {draft.kubectl(f'delete deployment {old}')}"
    )


def note_routers(draft: Draft, others: list[Deployment]) -> None:
    """A router such as production-stack's finds pods by a label selector on its command line, and by no Service."""
    labels = {f"{key}={value}" for key, value in draft.deployment.spec.template.metadata.labels.items()}
    for other in others:
        words = (word for one in other.spec.template.spec.containers for word in (*one.command, *one.args))
        for selector in words:
            if set(re.sub(r"^--[\w-]+=", "", selector).split(",")) <= labels:
                draft.note(
                    Kind.TODO,
                    f"Deployment {other.metadata.name} finds these pods by their labels ({selector}), and will not "
                    f"find the new ones. Point it at Service {draft.get('service.name', draft.name)}, for by label it "
                    "would also reach pods that have not passed the gate.",
                )


def _port_to_vllm(draft: Draft, service: Service) -> ServicePort | None:
    """Clients of a headless Service dial the pod's own port, and to skip a sidecar might skip its authentication."""
    if service.spec.as_given().get("clusterIP") == "None" or service.spec.type == "ExternalName":
        return None
    targets = {str(draft.port), *(port.name for port in draft.engine.ports if port.container_port == draft.port)}
    return next((port for port in service.spec.ports if (port.target_port or str(port.port)) in targets), None)


def _adopt(draft: Draft, service: Service, port: ServicePort) -> None:
    name, namespace = service.metadata.name, draft.deployment.metadata.namespace
    draft.put("service", {"name": name, "port": port.port, "type": service.spec.type})
    if annotations := own_annotations(service.metadata.annotations):
        draft.put("service.annotations", annotations)
    # A server that has tool calling off refuses every case, which would leave each run without a verdict.
    if draft.calls_tools:
        draft.put("gate.baseline.url", f"http://{f'{name}.{namespace}.svc' if namespace else name}:{port.port}/v1")
        if key := draft.get("apiKeySecretRef"):
            draft.put("gate.baseline.apiKeySecretRef", key)
        draft.note(
            Kind.CHANGED, f"The first gate also runs its suites once against Service {name}, to compare the two."
        )
    if others := [str(other.port) for other in service.spec.ports if other is not port]:
        draft.note(Kind.LOST, f"Port {', '.join(others)} of Service {name}: the operator keeps only vLLM's.")
    draft.note(Kind.STEP, f"If Helm or a GitOps tool manages Service {name}, make it let go without deleting it.")
    annotate = draft.kubectl(f"annotate service {name} {names.ADOPT}={draft.name}")
    draft.note(Kind.STEP, f"Let the operator take the Service, once a revision is verified and ready: {annotate}")
