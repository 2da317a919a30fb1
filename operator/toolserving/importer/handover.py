"""The Service that clients use today, and the steps that hand it over."""

from toolserving.api import names
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.pod import own_annotations
from toolserving.importer.references import references
from toolserving.importer.source import Autoscaler, Service, ServicePort


def selects(service: Service, draft: Draft) -> bool:
    return draft.has_labels(service.spec.selector)


def carry_service(draft: Draft, services: list[Service]) -> None:
    """Of the Services that select the Deployment's pods, one that leads straight to vLLM is taken over."""
    old, kind = draft.deployment.metadata.name, draft.deployment.kind
    draft.note(Kind.STEP, f"Apply this beside the {kind}. The new pods need GPUs of their own until the old ones go.")
    ours = sorted(
        (service for service in services if selects(service, draft)), key=lambda found: found.metadata.name != old
    )
    usable = [(service, port) for service in ours if (port := _port_to_vllm(draft, service))]
    # A LeaderWorkerSet's controller makes a Service of its name.
    taken = {service.metadata.name for service in services} | ({old} if kind == "LeaderWorkerSet" else set())
    if usable:
        _adopt(draft, *usable[0])
    elif draft.name in taken:
        draft.put("service.name", f"{draft.name[:56].rstrip('-')}-engine")
    if not ours:
        draft.note(
            Kind.TODO,
            "No Service of these pods was found. To take one over, and to compare the first gate with it, "
            "import again with the Service in the same input. If an InferencePool leads to them, set inferencePool.",
        )
    for service in ours:
        if not usable or service is not usable[0][0]:
            why = "only one is taken over" if _port_to_vllm(draft, service) else "it is headless, or leads to a sidecar"
            draft.note(Kind.LOST, f"Service {service.metadata.name}: {why}. It has no pods once the {kind} goes.")
    draft.note(
        Kind.STEP, f"Wait for the gate and the switch: {draft.kubectl(f'toolserving status {draft.name} --wait')}"
    )
    if not usable:
        draft.note(Kind.STEP, f"Move clients to Service {draft.get('service.name', draft.name)}, port 8000.")


def note_last_steps(draft: Draft) -> None:
    old, kind = draft.deployment.metadata.name, draft.deployment.kind
    for scaler in map(Autoscaler.read, draft.beside("HorizontalPodAutoscaler", "ScaledObject")):
        if scaler.spec.scale_target_ref.name == old:
            target = f"apiVersion: {names.API_VERSION}, kind: {names.KIND}, name: {draft.name}"
            draft.note(Kind.STEP, f"Set the scaleTargetRef of {scaler.kind} {scaler.metadata.name} to {{{target}}}.")
    delete = draft.kubectl(f"delete {kind.lower()} {old}")
    draft.note(Kind.STEP, f"Once the old pods have finished their requests: {delete}")
    new = {("Secret", draft.secret_name)} if draft.secret_keys else set()
    if used := ", ".join(" ".join(found) for found in sorted(references(draft.spec) - new)):
        draft.note(Kind.STEP, f"If you then uninstall a chart, keep what the new pods use: {used}.")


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
