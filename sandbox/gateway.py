"""A real Traefik as the sandbox's Gateway API controller. The cluster must have that API's CRDs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sandbox.network import free_port
from sandbox.process import Process
from sandbox.story.stage import Stage
from sandbox.tools import tool

API = "gateway.networking.k8s.io/v1"


@contextmanager
def traefik(stage: Stage, namespace: str, name: str, log: Path) -> Iterator[str]:
    """Serves a Gateway of that name on loopback, and gives its URL."""
    port = free_port()
    options = [
        "--global.checkNewVersion=false",
        "--global.sendAnonymousUsage=false",
        f"--entryPoints.web.address=127.0.0.1:{port}",
        f"--providers.kubernetesGateway.namespaces={namespace}",
        # To each Service's own address, for an EndpointSlice may not hold a pod's, which is on loopback.
        "--providers.kubernetesGateway.nativeLBByDefault=true",
        "--providers.providersThrottleDuration=100ms",
        "--log.level=INFO",
    ]
    controller = {"controllerName": "traefik.io/gateway-controller"}
    gateway = {"gatewayClassName": "traefik", "listeners": [{"name": "web", "protocol": "HTTP", "port": port}]}
    stage.apply(
        {"apiVersion": API, "kind": "GatewayClass", "metadata": {"name": "traefik"}, "spec": controller},
        {"apiVersion": API, "kind": "Gateway", "metadata": {"name": name, "namespace": namespace}, "spec": gateway},
    )
    process = Process([str(tool("traefik")), *options], log, {"KUBECONFIG": str(stage.kubeconfig)}, log.parent)
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
