"""The parts of a user's objects that an import reads. Other fields pass through in `model_extra`."""

from typing import Self

from pydantic import ConfigDict, ValidationError

from toolserving.api.base import Json, Model, without_nulls
from toolserving.api.references import ObjectName


class CannotImport(ValueError):
    """The message says what is missing, and how to supply it."""


class Part(Model):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    @classmethod
    def read(cls, document: Json) -> Self:
        try:
            return cls.model_validate(without_nulls(document))
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"]))
            raise CannotImport(
                f"The {document.get('kind', cls.__name__)}'s {field} is not valid: {problem['msg']}."
            ) from None

    def as_given(self) -> Json:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


class PodMetadata(Part):
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


class Metadata(PodMetadata):
    # Held to Kubernetes' own rule, because names go into the commands that the notes suggest.
    name: ObjectName
    namespace: ObjectName | None = None


class Reference(Part):
    name: str
    key: str | None = None


class ValueFrom(Part):
    secret_key_ref: Reference | None = None
    config_map_key_ref: Reference | None = None


class Variable(Part):
    name: str
    value: str | None = None
    value_from: ValueFrom | None = None


class EnvFrom(Part):
    prefix: str = ""
    secret_ref: Reference | None = None
    config_map_ref: Reference | None = None


class Mount(Part):
    name: str
    mount_path: str
    sub_path: str = ""
    read_only: bool = False


class Port(Part):
    container_port: int
    name: str | None = None
    host_port: int | None = None


class Resources(Part):
    limits: dict[str, str] = {}
    requests: dict[str, str] = {}
    claims: list[Reference] = []


class Container(Part):
    name: ObjectName
    image: str
    command: list[str] = []
    args: list[str] = []
    env: list[Variable] = []
    env_from: list[EnvFrom] = []
    ports: list[Port] = []
    resources: Resources = Resources()
    volume_mounts: list[Mount] = []
    lifecycle: Json = {}
    restart_policy: str | None = None


class Item(Part):
    key: str
    path: str


class ConfigMapSource(Part):
    name: str
    items: list[Item] = []


class Claim(Part):
    claim_name: str
    read_only: bool = False


class Volume(Part):
    name: str
    config_map: ConfigMapSource | None = None
    persistent_volume_claim: Claim | None = None


class PodClaim(Part):
    name: str
    resource_claim_name: str | None = None
    resource_claim_template_name: str | None = None


class PodSpec(Part):
    containers: list[Container]
    init_containers: list[Container] = []
    volumes: list[Volume] = []
    resource_claims: list[PodClaim] = []
    termination_grace_period_seconds: int | None = None


class Template(Part):
    metadata: PodMetadata = PodMetadata()
    spec: PodSpec


class Selector(Part):
    match_labels: dict[str, str] = {}


class Strategy(Part):
    type: str = "RollingUpdate"
    rolling_update: dict[str, str] = {}


class DeploymentSpec(Part):
    replicas: int = 1
    selector: Selector = Selector()
    strategy: Strategy = Strategy()
    template: Template
    nodes: int = 1
    """The size of a LeaderWorkerSet's groups."""


class Deployment(Part):
    """A Deployment, or a workload of another `kind` that was read as one."""

    kind: str = "Deployment"
    metadata: Metadata
    spec: DeploymentSpec

    @property
    def title(self) -> str:
        return f"{self.kind} {self.metadata.name}"


class VolumeClaim(Part):
    metadata: Metadata
    spec: Json = {}


class StatefulSetSpec(DeploymentSpec):
    volume_claim_templates: list[VolumeClaim] = []


class StatefulSet(Part):
    metadata: Metadata
    spec: StatefulSetSpec


class Group(Part):
    size: int = 1
    leader_template: Template | None = None
    worker_template: Template


class GroupStrategy(Part):
    rolling_update_configuration: dict[str, str] = {}


class LeaderWorkerSetSpec(Part):
    replicas: int = 1
    leader_worker_template: Group
    rollout_strategy: GroupStrategy = GroupStrategy()


class LeaderWorkerSet(Part):
    metadata: Metadata
    spec: LeaderWorkerSetSpec


class ServicePort(Part):
    port: int
    target_port: str | None = None
    node_port: int | None = None


class ServiceSpec(Part):
    type: str = "ClusterIP"
    selector: dict[str, str] = {}
    ports: list[ServicePort] = []


class Service(Part):
    metadata: Metadata
    spec: ServiceSpec = ServiceSpec()


class ConfigMap(Part):
    metadata: Metadata
    data: dict[str, str] = {}


class Secret(Part):
    """Only the keys are used."""

    metadata: Metadata
    data: Json = {}
    string_data: Json = {}


class Devices(Part):
    device_class_name: str = ""
    allocation_mode: str = "ExactCount"
    count: int = 1


class DeviceRequest(Devices):
    """Before `resource.k8s.io/v1beta2`, what `exactly` holds stood in the request itself."""

    exactly: Devices | None = None


class DeviceRequests(Part):
    requests: list[DeviceRequest] = []


class DeviceClaim(Part):
    devices: DeviceRequests = DeviceRequests()


class ClaimTemplateSpec(Part):
    spec: DeviceClaim


class ClaimTemplate(Part):
    metadata: Metadata
    spec: ClaimTemplateSpec


class AdapterSource(Part):
    type: str
    adapter_name: str
    adapter_path: str | None = None
    repository: str | None = None
    credentials_secret_ref: Reference | None = None


class LoraAdapterSpec(Part):
    base_model: str
    adapter_source: AdapterSource


class LoraAdapter(Part):
    metadata: Metadata
    spec: LoraAdapterSpec


class SelectingSpec(Part):
    selector: Json = {}
    pod_selector: Json = {}

    @property
    def labels(self) -> dict[str, str]:
        """An InferencePool before `v1` has no `matchLabels` around them."""
        selector = self.selector or self.pod_selector
        labels = selector.get("matchLabels", selector)
        return (
            {key: value for key, value in labels.items() if isinstance(value, str)} if isinstance(labels, dict) else {}
        )


class Selecting(Part):
    """An object that selects pods: an InferencePool, a NetworkPolicy or a monitor."""

    metadata: Metadata
    spec: SelectingSpec = SelectingSpec()


class AutoscalerSpec(Part):
    scale_target_ref: Reference


class Autoscaler(Part):
    """A HorizontalPodAutoscaler, or KEDA's ScaledObject."""

    kind: str
    metadata: Metadata
    spec: AutoscalerSpec
