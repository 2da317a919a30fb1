"""The objects that a resource leads to, with no cluster to ask."""

from collections.abc import Mapping
from datetime import UTC, datetime

from toolserving.api.base import Json
from toolserving.api.resource import ToolServing
from toolserving.rollout.observed import Site
from toolserving.rollout.revision import Pins, settings_for, target_for
from toolserving.rollout.validation import validate
from toolserving.workloads import configs, jobs, network, pod, workload
from toolserving.workloads.meta import child_name

PLACEHOLDER = "(from the cluster)"


def render(resource: ToolServing, config_maps: Mapping[str, Json], site: Site) -> list[Json]:
    """Tags and branches stay unresolved, and a ConfigMap that is not given gets placeholders for its values."""
    spec, now = resource.spec, datetime.now(UTC)
    settings = settings_for(spec)
    validate(spec, settings, site, now)
    stand_ins: dict[str, Json] = {}
    for reference in configs.references(pod.engine_pod(spec, settings, spec.engine.image, None)):
        data = stand_ins.setdefault(reference.source["name"], {"data": {}})["data"]
        data |= dict.fromkeys(reference.keys or [], PLACEHOLDER)
    pins = Pins(spec.engine.digest, None if spec.model.is_path else spec.model.revision)
    target = target_for(resource, settings, pins, (stand_ins | dict(config_maps)).get, now)

    revision, name, engine_pod = target.revision, target.revision.revision, target.blueprint.pod
    setup = jobs.RunSetup(outside_baseline=spec.gate.baseline)
    found = [
        *target.configs.values(),
        jobs.downloads(spec, revision) and jobs.fetch_job(resource, revision, engine_pod),
        workload.workload(resource, name, target.blueprint, spec.replicas),
        network.preview(resource, name),
        jobs.gate_job(resource, child_name(resource, "gate"), revision, engine_pod, site.gate_image, setup),
        network.service(resource, name),
        spec.inference_pool and network.inference_pool(resource, name),
        spec.route and network.http_route(resource, {}),
        spec.network_policy.enabled and network.network_policy(resource, [name]),
        network.disruption_budget(resource, [name]),
    ]
    return [body for body in found if isinstance(body, dict)]
