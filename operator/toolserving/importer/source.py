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
            raise CannotImport(f"The {cls.__name__}'s {field} is not valid: {problem['msg']}.") from None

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


class Port(Part):
    container_port: int
    name: str | None = None


class Resources(Part):
    limits: dict[str, str] = {}
    requests: dict[str, str] = {}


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


class Item(Part):
    key: str
    path: str


class ConfigMapSource(Part):
    name: str
    items: list[Item] = []


class Claim(Part):
    claim_name: str


class Volume(Part):
    name: str
    config_map: ConfigMapSource | None = None
    persistent_volume_claim: Claim | None = None


class PodSpec(Part):
    containers: list[Container]
    init_containers: list[Container] = []
    volumes: list[Volume] = []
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


class Deployment(Part):
    metadata: Metadata
    spec: DeploymentSpec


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


class AutoscalerSpec(Part):
    scale_target_ref: Reference


class Autoscaler(Part):
    """A HorizontalPodAutoscaler, or KEDA's ScaledObject."""

    kind: str
    metadata: Metadata
    spec: AutoscalerSpec
