"""`spec`: what the user asks for."""

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator

from toolserving.api.base import Duration, Json, Rule, SpecModel
from toolserving.api.gate import GateSpec
from toolserving.api.references import ClaimRef, DnsLabel, KeyRef, ObjectName, Port

StrictLevel = Literal["parameter", "function", "auto"]
Adaptation = Literal["inlineRefs", "markStrict", "flattenNamespaces", "freeText", "requiredFirst", "emptyArguments"]
# Neither a leading dash nor `$(…)`: on the engine's command line these names stay text.
ModelName = Annotated[str, Field(pattern=r"^[A-Za-z0-9/_][-A-Za-z0-9._/:@+=]*$", max_length=256)]
HubRevision = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][-A-Za-z0-9._/]*$", max_length=256)]
ParserName = Annotated[str, Field(pattern=r"^[a-z0-9][-a-z0-9_.]*$", max_length=64)]
Count = Annotated[int, Field(ge=0, le=10_000)]
Factor = Annotated[int, Field(ge=1, le=1024)]

EXACT_VERSION = r"^[0-9]+[.][0-9]+[.][0-9]+([.][0-9]+|rc[0-9]+|[.]post[0-9]+)?$"
HOSTNAME = r"^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
REPOSITORY = r"^([A-Za-z0-9][-A-Za-z0-9.]*(:[0-9]+)?/)?[a-z0-9][-a-z0-9._/]*$"


class AdapterSpec(SpecModel):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_][-A-Za-z0-9._/:@+]*$", max_length=63)]
    """The name that clients use as `model` to get this adapter."""
    model: ModelName
    """The adapter's name on the model hub, or an absolute path on a volume that `podTemplate` mounts."""
    revision: HubRevision = "main"
    """A branch or tag, resolved once to a commit. Given a full commit, no hub is asked."""

    @property
    def is_path(self) -> bool:
        return self.model.startswith("/")


class ModelSpec(SpecModel):
    name: ModelName
    """A name on the model hub, or an absolute path on a volume that `podTemplate` mounts."""
    revision: HubRevision = "main"
    """A branch or tag, resolved once to a commit. Given a full commit, no hub is asked."""
    served_names: Annotated[list[ModelName], Field(max_length=16)] = []
    """The names that clients use as `model`. Default: `name`."""
    trust_remote_code: bool = False
    """Lets vLLM run the Python code in the model's repository, at the pinned commit."""
    token_secret_ref: KeyRef | None = None
    """The hub token, for gated and private models."""
    cache: ClaimRef | None = None
    """A volume for the weights. A Job fills it before any GPU is taken."""
    adapters: Annotated[list[AdapterSpec], Field(max_length=16)] = []
    """LoRA adapters that are served beside the model. Each must pass the gate under its own name."""

    rules = (
        Rule(
            "each adapter needs a name of its own",
            "!has(self.adapters) || self.adapters.all(a, self.adapters.exists_one(b, b.name == a.name))",
            lambda model: len({adapter.name for adapter in model.adapters}) == len(model.adapters),
        ),
        Rule(
            "an adapter cannot have the model's name, or one of its servedNames",
            "!has(self.adapters) || self.adapters.all(a, a.name != self.name"
            " && !(has(self.servedNames) && a.name in self.servedNames))",
            lambda model: all(adapter.name not in (model.name, *model.served_names) for adapter in model.adapters),
        ),
    )

    @property
    def is_path(self) -> bool:
        return self.name.startswith("/")

    @property
    def names_for_clients(self) -> list[str]:
        return self.served_names or [self.name]


class EnvVar(SpecModel):
    name: Annotated[str, Field(min_length=1, max_length=253)]
    """The variable's name."""
    value: str | None = None
    """Its value."""
    value_from: Json | None = None
    """Its source, as in a container."""


class EngineSpec(SpecModel):
    version: Annotated[str, Field(max_length=32)]
    """The exact vLLM version, such as `0.31.0`."""
    image: Annotated[str, Field(max_length=255)] = "vllm/vllm-openai"
    """The image's repository, with no tag."""
    tag: Annotated[str, Field(pattern=r"^[A-Za-z0-9_][-A-Za-z0-9_.]{0,127}$")] | None = None
    """The tag of a fork or a variant. Default: `v<version>`. It is resolved once to a digest."""
    digest: Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")] | None = None
    """Pins the image by hand; no registry is asked."""
    gpus: Annotated[int, Field(ge=0, le=1024)] = 1
    """Accelerators for each pod; 0 runs on CPUs. Those that no other parallelism takes go to tensor parallelism."""
    accelerator: Annotated[str, Field(pattern=r"^[a-z0-9][-a-z0-9.]*/[-A-Za-z0-9_.]+$", max_length=253)] = (
        "nvidia.com/gpu"
    )
    """The accelerators' resource name, such as `amd.com/gpu`. The pods tolerate the taint of that name."""
    resource_claim_template: ObjectName | None = None
    """A ResourceClaimTemplate that gives each pod its accelerators, by Dynamic Resource Allocation, in place of a limit
    on `accelerator`. `gpus` must be the number that it gives."""
    nodes: Factor = 1
    """Pods in each replica, for a model larger than a node. Above 1 it needs LeaderWorkerSet."""
    pipeline_parallel: Factor = 1
    """Pipeline stages in each replica."""
    data_parallel: Factor = 1
    """Data-parallel ranks in each replica."""
    args: Annotated[list[str], Field(max_length=256)] = []
    """More arguments for `vllm serve`. Those that the operator owns are refused."""
    env: Annotated[list[EnvVar], Field(max_length=256)] = []
    """More environment for vLLM. Variables that the operator owns are refused. The operator adds its middleware to
    PYTHONPATH: if your image sets that variable, repeat its value here."""
    close_connections: bool = True
    """Closes each connection after its reply, so that no client stays with a pod that is losing its traffic."""

    rules = (
        Rule(
            "version must be exact, such as 0.31.0: no v, no latest and no range (for a range, use upgrade.range)",
            f"self.version.matches('{EXACT_VERSION}')",
            lambda engine: re.fullmatch(EXACT_VERSION, engine.version),
        ),
        Rule(
            "image must be a repository such as vllm/vllm-openai; its tag and digest go in tag and digest",
            f"self.image.matches('{REPOSITORY}')",
            lambda engine: re.fullmatch(REPOSITORY, engine.image),
        ),
        Rule(
            "gpus times nodes must be a multiple of pipelineParallel times dataParallel",
            "(self.gpus * self.nodes) % (self.pipelineParallel * self.dataParallel) == 0",
            lambda engine: engine.gpus * engine.nodes % (engine.pipeline_parallel * engine.data_parallel) == 0,
        ),
        Rule(
            "nodes above 1 needs gpus above 0",
            "self.nodes == 1 || self.gpus > 0",
            lambda engine: engine.nodes == 1 or engine.gpus > 0,
        ),
        Rule(
            "resourceClaimTemplate needs gpus above 0: the number of accelerators that it gives each pod",
            "!has(self.resourceClaimTemplate) || self.gpus > 0",
            lambda engine: engine.resource_claim_template is None or engine.gpus > 0,
        ),
    )

    @property
    def image_tag(self) -> str:
        return self.tag or f"v{self.version}"

    @property
    def tagged_image(self) -> str:
        return f"{self.image}:{self.image_tag}"

    @property
    def reference(self) -> str:
        """The image as the spec names it."""
        return self.tagged_image + (f"@{self.digest}" if self.digest else "")

    def variable(self, name: str) -> str | None:
        """The value that `env` gives it in plain text."""
        return next((variable.value for variable in self.env if variable.name == name), None)


class ToolCallingSpec(SpecModel):
    parser: ParserName | None = None
    """vLLM's tool-call parser. Default: the model's preset."""
    reasoning_parser: ParserName | None = None
    """vLLM's reasoning parser, or `none`. Default: the model's preset."""
    strict_level: StrictLevel | None = None
    """What the grammar forces: `parameter`, the arguments' schema; `function`, only the call's form; `auto`, what
    the client asks for. Default: `parameter`, or the preset's level where the family has no grammar."""
    chat_template: KeyRef | None = None
    """A chat template in a ConfigMap. An edit to it is gated like any change."""
    adapt: Annotated[list[Adaptation], Field(max_length=16)] | None = None
    """Rewrites of each request's tools that work around defects of vLLM. A list replaces the default, and `[]` turns
    all off. Default: those that the parser and the version need."""


class ShadowSpec(SpecModel):
    requests: Annotated[int, Field(ge=1, le=1_000_000)] = 300
    """How many copies the two revisions are compared on."""
    timeout: Duration = Duration("30m")
    """How long to wait for them. The rollout then goes on, with a warning."""


class CanarySpec(SpecModel):
    steps: Annotated[list[Annotated[int, Field(ge=1, le=99)]], Field(min_length=1, max_length=16)] = [10, 50]
    """The candidate's shares of the traffic, as percentages. They are taken from the smallest to the largest."""
    calls: Annotated[int, Field(ge=1, le=1_000_000)] = 300
    """How many replies with a tool call the candidate must serve at each step."""
    timeout: Duration = Duration("1h")
    """How long one step may take. The rollout then goes on, with a warning."""


class RolloutSpec(SpecModel):
    max_surge: Count = 1
    """How many replicas may exist above `replicas`, warm and terminating ones included."""
    max_unavailable: Count = 0
    """How many of `replicas` a rollout may stop, to borrow their GPUs."""
    keep_previous: Duration = Duration("10m")
    """How long the previous revision stays warm, within `maxSurge`, for a rollback that takes seconds."""
    start_timeout: Duration = Duration("60m")
    """How long a candidate may take to load."""
    drain_timeout: Duration = Duration("5m")
    """How long a stopping pod may take to finish its requests. It is part of the pod, so a change is a new revision."""
    probation: Duration = Duration("24h")
    """For this long after a promotion, a revision is rolled back if it keeps crashing or does worse on real traffic."""
    approval: Literal["automatic", "manual"] = "automatic"
    """With `manual`, a candidate that passed waits for `kubectl toolserving promote`."""
    fetch_resources: Json = {}
    """`requests` and `limits` for the Job that fetches the image and the weights, merged over its own."""
    shadow: ShadowSpec | None = None
    """After its gate, the candidate answers copies of real requests, and is rejected if it does worse on them."""
    canary: CanarySpec | None = None
    """Before its promotion, the candidate serves a growing share of the users, and is rejected if it does worse."""

    rules = (
        Rule(
            "maxSurge and maxUnavailable cannot both be 0: a candidate would have nowhere to run",
            "self.maxSurge > 0 || self.maxUnavailable > 0",
            lambda rollout: rollout.max_surge or rollout.max_unavailable,
        ),
    )


class ServiceSpec(SpecModel):
    name: DnsLabel | None = None
    """The Service's name. Default: the resource's."""
    port: Port = 8000
    """The Service's port."""
    type: Literal["ClusterIP", "NodePort", "LoadBalancer"] = "ClusterIP"
    """The Service's type."""
    annotations: dict[str, str] = {}
    """Annotations for the Service."""

    @field_validator("annotations", mode="before")
    @classmethod
    def _without_unset(cls, given: object) -> object:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class EndpointPicker(SpecModel):
    name: DnsLabel
    """The endpoint picker's Service."""
    port: Port = 9002
    """Its port."""
    failure_mode: Literal["FailOpen", "FailClose"] = "FailOpen"
    """Whether the gateway picks a pod itself, or refuses the request, while the picker is down."""


class InferencePoolSpec(SpecModel):
    endpoint_picker: EndpointPicker
    """The endpoint picker that you run for this pool."""


class ParentRef(SpecModel):
    name: ObjectName
    """The Gateway's name."""
    namespace: Annotated[str, Field(pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", max_length=63)] | None = None
    """Its namespace. Default: the resource's."""
    section_name: ObjectName | None = None
    """One of its listeners, by name. Default: all."""
    port: Port | None = None
    """Its listeners on this port. Default: all."""
    group: Annotated[str, Field(max_length=253)] | None = None
    """The API group of a parent that is not a Gateway."""
    kind: Annotated[str, Field(min_length=1, max_length=63)] | None = None
    """The kind of a parent that is not a Gateway."""


class RouteSpec(SpecModel):
    parent_refs: Annotated[list[ParentRef], Field(min_length=1, max_length=32)]
    """The Gateways that serve the route."""
    hostnames: Annotated[list[Annotated[str, Field(pattern=HOSTNAME, max_length=253)]], Field(max_length=16)] = []
    """The host names that it answers to. Default: those of the Gateway's listeners."""


class NetworkPolicySpec(SpecModel):
    enabled: bool = False
    """Lets nothing but the resource's own pods and the operator reach a candidate."""


class LiveSpec(SpecModel):
    enabled: bool = True
    """Each pod judges the replies that it serves. It is part of the pod, so a change is a new revision. A revision that
    was made before this field existed has no judge."""
    on_regression: Literal["rollback", "alert"] = "rollback"
    """What happens when a revision in probation does worse on real traffic than the one before it. With `alert`, it
    keeps serving and is no longer `Verified`."""


class VerificationSpec(SpecModel):
    interval: Duration | None = None
    """How often the gate runs again on the serving revision. Two failures in a row roll it back. Unset: never."""


class Window(SpecModel):
    schedule: Annotated[str, Field(pattern=r"^\S+( +\S+){4}$", max_length=128)]
    """When the window opens, in cron's five fields."""
    duration: Duration
    """How long it stays open."""
    time_zone: Annotated[str, Field(max_length=64)] = "UTC"
    """The schedule's time zone, such as `Europe/Berlin`."""


class UpgradeSpec(SpecModel):
    range: Annotated[str, Field(min_length=1, max_length=128)]
    """The versions to consider, such as `>=0.31,<1`."""
    mode: Literal["automatic", "notify"] = "automatic"
    """With `notify`, new releases are only reported."""
    interval: Duration = Duration("6h")
    """How often the registry is asked."""
    min_age: Duration = Duration("72h")
    """How old a release must be."""
    window: Window | None = None
    """When upgrades may run. Unset: at any time."""
    allow_downtime: bool = False
    """Lets an upgrade stop the only replica when there is no spare GPU set."""


class Spec(SpecModel):
    replicas: Count = 1
    """How many replicas serve."""
    model: ModelSpec
    """The model to serve."""
    engine: EngineSpec
    """The vLLM release, and its hardware."""
    tool_calling: ToolCallingSpec = ToolCallingSpec()
    """How vLLM parses and constrains tool calls."""
    gate: GateSpec = GateSpec()
    """What a revision must prove before it gets traffic. A change here restarts nothing."""
    rollout: RolloutSpec = RolloutSpec()
    """How one revision replaces another."""
    service: ServiceSpec = ServiceSpec()
    """The Service that clients use."""
    inference_pool: InferencePoolSpec | None = None
    """Also keeps a Gateway API InferencePool, named as the resource, that selects the same pods as the Service."""
    route: RouteSpec | None = None
    """Also keeps a Gateway API HTTPRoute for `/v1`, named as the resource. It gives a canary its exact share."""
    network_policy: NetworkPolicySpec = NetworkPolicySpec()
    """A NetworkPolicy for candidates."""
    live: LiveSpec = LiveSpec()
    """Judging the tool calls that users get."""
    verification: VerificationSpec = VerificationSpec()
    """Repeated checks of the serving revision."""
    upgrade: UpgradeSpec | None = None
    """Finds new vLLM releases, and rolls them out through the gate."""
    api_key_secret_ref: KeyRef | None = None
    """The key that vLLM demands of clients."""
    pod_template: Json = {}
    """Merged over the engine pod, as `kubectl patch` would merge it. vLLM's container is named `engine`."""
