"""`spec.gate`: what a revision must prove before it gets traffic."""

from typing import Annotated, Literal

from pydantic import Field

from toolserving.api.base import Duration, Json, Rule, SpecModel, exactly_one_of
from toolserving.api.references import KeyRef, NameRef, PathOnClaim, Url

Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[int, Field(ge=1, le=1_000_000_000)]
TraitName = Literal[
    "streamed", "not_streamed", "text_answer", "choice_required", "choice_named", "choice_none", "after_result",
    "needs_result", "null_content", "over_8k", "over_16k", "over_32k", "empty_tools", "no_tools", "many_tools",
    "strict_tool", "bare_tool", "response_format", "one_call_only", "stop_strings", "thinking_option", "image",
    "content_parts", "developer_role", "late_system", "repeated_user", "user_after_result", "earlier_answer",
    "empty_calls", "text_beside_call", "thoughts", "broken_call", "several_rounds", "many_rounds", "error_result",
    "empty_result", "parallel_calls", "text_and_call", "markup_in_answer", "odd_tool_name", "no_arguments",
    "ref_schema", "union_schema", "edge_whitespace", "null_like_string", "typed_like_string", "escapes", "line_breaks",
    "markup", "non_ascii", "large_argument", "empty_value", "boolean", "odd_number", "list", "object",
]  # fmt: skip


class Suite(SpecModel):
    builtin: Annotated[str, Field(pattern=r"^default(@[12])?$")] | None = None
    """The built-in suite. `default` stays on the version that the resource first met; `default@2` names one."""
    config_map: NameRef | None = None
    """A ConfigMap whose every key is a suite file. An edit to it counts as a change of the gate."""
    volume: PathOnClaim | None = None
    """Suite files on a volume. The operator cannot see edits to them."""
    url: Url | None = None
    """A suite file for the gate to download."""
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")] | None = None
    """The checksum of the file at `url`."""

    rules = (
        exactly_one_of("builtin", "config_map", "volume", "url"),
        Rule(
            "url and sha256 go together",
            "has(self.url) == has(self.sha256)",
            lambda suite: (suite.url is None) == (suite.sha256 is None),
        ),
    )


class Sampling(SpecModel):
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    """Replaces each case's temperature. Default: the model's preset, else the case's own."""
    max_tokens: Amount | None = None
    """Replaces each case's token limit. Default: the model's preset, else the case's own."""
    extra_body: Json | None = None
    """Added to each request's body. Default: the model's preset."""


class Baseline(SpecModel):
    url: Url | None = None
    """The base URL of a running server, such as `http://vllm.default.svc:8000/v1`. It takes one run of the suites."""
    model: Annotated[str, Field(min_length=1, max_length=256)] | None = None
    """The model's name at `url`. Default: the first served name."""
    api_key_secret_ref: KeyRef | None = None
    """The key for `url`."""
    config_map: KeyRef | None = None
    """A results file from `toolserving bench` or K2VV."""
    volume: PathOnClaim | None = None
    """A results file too large for a ConfigMap."""

    rules = (exactly_one_of("url", "config_map", "volume"),)


class GateSpec(SpecModel):
    suites: Annotated[list[Suite], Field(min_length=1, max_length=16)] = Field(
        default=[Suite.model_validate({"builtin": "default"})]
    )
    """The cases to run."""
    apis: Annotated[list[Literal["chat", "responses", "messages"]], Field(min_length=1, max_length=3)] = ["chat"]
    """The APIs that must pass the whole suite. The others get a sample of it, and may not regress."""
    sampling: Sampling = Sampling()
    """Sampling settings for every request."""
    baseline: Baseline | None = None
    """What the first gate compares with. Later gates compare with the stable revision."""
    min_schema_accuracy: Share = 0.99
    """The least share of responses with a call whose calls must all be valid."""
    min_calls: Amount = 100
    """With fewer responses that hold a call, the run is inconclusive."""
    max_integrity_fault_rate: Share = 0.01
    """The greatest share of responses that may be leaked, cut short, malformed or failed."""
    min_trigger_rate: Share = 0.7
    """The least share of wanted calls that must be made."""
    min_trigger_f1: Share | None = None
    """The least agreement (F1) with the baseline on when to call. Unset, it is only reported."""
    min_correctness: Share | None = None
    """The least share of labelled cases with the right tool and arguments. Unset: 0.6 on the built-in suite only."""
    min_trait_rate: Share | None = None
    """The least share right within each basic trait, such as `after_result`. Unset: 0.5 on the built-in suite only."""
    skip_traits: Annotated[list[TraitName], Field(max_length=64)] = []
    """Cases with one of these traits are skipped and counted, beside those that the model's preset cannot do."""
    max_cost_ratio: Annotated[float, Field(ge=1)] = 1.5
    """The most completion tokens that the median case may take, as a multiple of the baseline's."""
    max_slowdown: Annotated[float, Field(ge=1)] | None = None
    """How many times slower than the baseline the server may be. Unset: 1.25, or 2.5 for an engine with no GPU."""
    significance: Annotated[float, Field(gt=0, le=0.5)] = 0.002
    """The chance, for each check, of calling an equal server worse than its baseline."""
    concurrency: Annotated[int, Field(ge=1, le=1024)] = 16
    """Requests in flight. Runs against the serving revision use a quarter of this."""
    stall_timeout: Duration = Duration("10m")
    """A run that makes no progress for this long is inconclusive."""
    pod_template: Json = {}
    """Merged over the gate's pod, as `kubectl patch` would merge it. The gate's container is named `gate`."""
