"""`status`: what the operator reports, and a cache of what it remembers."""

from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, Field, SkipValidation

from toolserving.api.base import Json, Model
from toolserving.verdict import Verdict as Verdict

Outcome = Literal["Rejected", "Inconclusive", "Aborted", "RolledBack"]
Purpose = Literal["gate", "reverify", "periodic"]
Event = Literal[
    "Started", "Superseded", "Passed", "Rejected", "Inconclusive", "Aborted", "Promoted", "Forced", "RolledBack",
    "Verified", "VerificationFailed", "Requested", "Recovered",
    "ShadowStarted", "ShadowEnded", "CanaryStep", "CanaryEnded", "LiveFailure", "LiveRecovery", "SickPod",
]  # fmt: skip
TURNING_POINTS = ("Started", "Promoted", "Forced", "Rejected", "RolledBack")
"""The events whose entries say what their revision changed."""
Phase = Literal[
    "Pending", "Fetching", "Starting", "Gating", "AwaitingApproval", "Shifting", "Verifying", "Scaling", "Ready",
    "Rejected", "RolledBack", "Stalled", "Shadowing", "Canary",
]  # fmt: skip
ExposureOutcome = Literal["passed", "failed", "inconclusive", "skipped"]


def _closed(schema: Json) -> None:
    del schema["additionalProperties"]


class StatusModel(Model):
    """A later release may have written the status. Its fields are kept, and so are its words where one is a choice."""

    model_config = ConfigDict(extra="allow", json_schema_extra=_closed)


class Condition(StatusModel):
    type: str
    """`Ready`, `Available`, `Reconciling`, `Stalled` or `Verified`."""
    status: Literal["True", "False"]
    """Whether the condition holds."""
    reason: str
    """Why, in one word."""
    message: str
    """Why, for people."""
    last_transition_time: datetime
    """When `status` last changed."""
    observed_generation: int
    """The generation that the condition describes."""


class GateRecord(StatusModel):
    verdict: Verdict
    """The run's verdict."""
    message: str
    """The verdict, for people."""
    schema_accuracy: float | None = None
    """Of the responses that hold a call, the share whose calls were all valid."""
    calls: int = 0
    """How many responses hold a call."""
    failures: list[str] = []
    """One line for each failed check."""
    warnings: list[str] = []
    """What was noticed and did not fail the run."""
    waivers: list[str] | None = None
    """One line for each floor that was missed, and excused because the baseline misses it too."""
    unanswered: bool | None = None
    """The gate ran, and the engine gave it no call at all."""
    scores: dict[str, float] = {}
    """Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's schema accuracy."""
    at: datetime
    """When the run ended."""
    seconds: int = 0
    """How long it took."""
    key: str
    """A hash of the gate that the verdict counts for: suites, sampling and thresholds."""
    suite_key: str
    """A hash of the suites and sampling alone. Runs that share it can be compared."""
    suite_digest: str | None = None
    """The digest of the cases that ran."""
    report: str | None = None
    """The ConfigMap that holds the run's report."""


class Settings(StatusModel):
    preset: str | None = None
    """The preset that the model's name matched."""
    parser: str
    """The tool-call parser."""
    reasoning_parser: str | None = None
    """The reasoning parser."""
    tokenizer_mode: str | None = None
    """The preset's tokenizer mode."""
    strict_level: str
    """The strict level."""
    adapt: list[str] | None = None
    """The rewrites of each request's tools that are on."""
    sampling: Json = {}
    """The preset's sampling settings for the gate."""
    chat_template: str | None = None
    """The preset's chat template, as a path in the engine's image."""
    skip_traits: list[str] | None = None
    """The traits of cases that the family cannot do by design, which the gate skips."""
    known_defects: list[str] | None = None
    """The names of vLLM's known defects that clients of this revision can meet."""


class Crash(StatusModel):
    id: str
    """Tells this crash from others."""
    replica: str
    """The replica that crashed."""
    node: str
    """Its node."""
    message: str
    """The pod's own reason."""


class PodTest(StatusModel):
    pod: str
    """The pod that was tested alone, or judged on its own traffic."""
    verdict: Verdict
    """That run's verdict."""
    sick: bool
    """It failed, or did not answer."""
    message: str
    """The verdict, for people."""
    serves: bool | None = None
    """It still answers users, so it counts towards the least number of ready replicas."""


class PodTests(StatusModel):
    cause: GateRecord
    """The run on all replicas together, which did not pass."""
    pods: list[PodTest] = []
    """The replicas that have been tested alone since."""
    passed: GateRecord | None = None
    """The first of those runs that passed."""


class Loading(StatusModel):
    process: str
    """The pod, and how often it has restarted."""
    since: datetime
    """When the operator first saw it running."""


class LiveFigures(StatusModel):
    calls: int = 0
    """How many replies to users held a call."""
    schema_accuracy: float | None = None
    """The share of them whose calls were all valid."""
    faults: dict[str, int] = {}
    """How many faults of each kind there were, in replies with or without a call."""


class Live(LiveFigures):
    since: datetime
    """When the counting began."""
    adapters: dict[str, LiveFigures] | None = None
    """The part of these figures that belongs to each LoRA adapter that has been called, by its name."""


class Exposure(StatusModel):
    since: datetime
    """When it began."""
    counted_from: int | None = None
    """The copies or calls that its pods had answered before. A canary's step has none until its replicas are ready."""
    outcome: SkipValidation[ExposureOutcome] | None = None
    """How it ended. Unset while it goes on."""
    message: str | None = None
    """The outcome, for people."""


class CanaryExposure(Exposure):
    since: datetime
    """When the latest step began."""
    percent: int
    """The share that this step asks for. `status.sharing` has the real one."""


class Share(StatusModel):
    revision: str
    """The canary."""
    percent: int | None = None
    """Its real share: its weight on the route, or else its part of the ready replicas behind the Service."""


class LiveFinding(StatusModel):
    reason: SkipValidation[Literal["LiveRegression", "BelowFloor", "SickPods"]]
    """What is wrong, in one word."""
    message: str
    """What is wrong, for people, with the figures as they stood then."""
    since: datetime
    """When it was found."""


class Hold(StatusModel):
    outcome: SkipValidation[Outcome]
    """How the revision's turn ended."""
    reason: str
    """Why, in one word."""
    message: str
    """Why, for people."""
    key: str | None = None
    """A hash of the settings whose change lifts the hold. Unset, only a retry lifts it."""
    report: str | None = None
    """The ConfigMap that holds the engine's last log lines, if it crashed or never became ready."""


class Adapter(StatusModel):
    name: str
    """The name under which it is served."""
    model: str
    """Its name on the hub, or its path."""
    model_revision: str | None = None
    """Its commit."""


class Revision(StatusModel):
    revision: str
    """A hash of what was asked of the engine pod, with its pins and its ConfigMaps' content."""
    version: str
    """The vLLM version."""
    image: str
    """The image, with its digest."""
    model: str
    """The model."""
    model_revision: str | None = None
    """The model's commit."""
    served_name: str
    """The name under which the gate calls the model."""
    adapters: list[Adapter] | None = None
    """The LoRA adapters that it serves beside the model."""
    gpus: int = 0
    """Accelerators in each replica."""
    settings: Settings
    """What the spec and the preset chose."""
    since: datetime
    """When it became the candidate, or the stable revision."""
    change: str | None = None
    """How it differs from the revision that was serving when it became the candidate."""
    gate: GateRecord | None = None
    """The verdict that counts, and the next gate's baseline."""
    verification: GateRecord | None = None
    """The latest run after that one that passed or failed."""
    inconclusive: GateRecord | None = None
    """The latest run, if it was inconclusive."""
    live: Live | None = None
    """What the judge in its pods has counted of real traffic. Unset if they have no judge."""
    finding: LiveFinding | None = None
    """What real traffic has shown to be wrong with it."""
    replaced_at: list[datetime] | None = None
    """When real traffic last showed pods of it to be sick."""
    recheck: bool | None = None
    """A user asked for another verification."""
    failed_verifications: int | None = None
    """Periodic runs that failed in a row."""
    attempts: int | None = None
    """Runs that were inconclusive in a row."""
    crashes: list[Crash] | None = None
    """Recent crashes that bad luck does not explain."""
    excused: list[str] | None = None
    """Crashes from before it became the candidate, or the stable revision. They do not count."""
    pod_tests: PodTests | None = None
    """Its replicas are being tested one by one."""
    sick: list[PodTest] | None = None
    """The pods that are to be replaced."""
    loading: Loading | None = None
    """Its engine runs, and is not ready yet."""
    shadow: Exposure | None = None
    """Its trial on copies of real requests."""
    canary: CanaryExposure | None = None
    """Its trial on a share of the users."""
    hold: Hold | None = None
    """Why it is not tried again."""
    pinning: bool | None = None
    """The registry could not be asked, so a pod must report the image's digest before the gate."""
    fetched: bool | None = None
    """Its image was pulled, and its weights are in the cache."""
    borrowed: int | None = None
    """How many stable replicas were stopped to make room for it."""
    borrowed_at: datetime | None = None
    """When they were."""
    short_since: datetime | None = None
    """Since when it has lacked GPUs that only the stable revision can give up."""
    start_seconds: int | None = None
    """How long its first replica took to become ready."""
    approved: bool | None = None
    """A user approved its promotion."""
    forced: str | None = None
    """The reason that a user gave for promoting it past the gate."""
    restored: bool | None = None
    """It serves because of a rollback, so it is never rolled back automatically."""
    automatic: bool | None = None
    """An automatic upgrade made it."""
    upgraded_from: str | None = None
    """The image in the spec, which this revision's newer one stands in for."""


class Run(StatusModel):
    job: str
    """The gate Job."""
    uid: str | None = None
    """The Job's UID, once it has been seen."""
    revision: str
    """The revision under test."""
    purpose: SkipValidation[Purpose]
    """A candidate's gate, the stable revision under a changed gate, or its periodic check."""
    key: str
    """A hash of the gate."""
    since: datetime
    """When the run began."""
    ended_at: datetime | None = None
    """When the operator first saw that the gate had ended, while its report is not stored yet."""
    pod: str | None = None
    """The one pod under test, if the run does not go through a Service."""
    replicas: list[str]
    """The processes under test. If one goes, the run is inconclusive."""


class Entry(StatusModel):
    at: datetime
    """When it happened."""
    event: SkipValidation[Event]
    """What happened, in one word."""
    message: str
    """What happened, for people."""
    revision: str | None = None
    """The revision concerned."""
    version: str | None = None
    """Its vLLM version."""
    automatic: bool | None = None
    """An automatic upgrade made that revision."""
    verdict: Verdict | None = None
    """The verdict of the run that ended with this event."""
    schema_accuracy: float | None = None
    """The schema accuracy of the run concerned."""
    report: str | None = None
    """The ConfigMap that holds that run's report, or a crashed engine's last log lines, while it is kept."""
    change: str | None = None
    """How that revision differs from the one that was serving before it."""
    check: str | None = None
    """The first check that the run failed, with its figures."""


class Pin(StatusModel):
    name: str
    """An image with its tag, or a model with its branch."""
    value: str
    """Its digest or commit. Empty for an image that was loaded onto the node and has no digest."""
    stale: bool | None = None
    """A user asked for it to be resolved again."""


class FirstPass(StatusModel):
    key: str
    """A hash of the model and the suites."""
    report: str
    """The ConfigMap that holds the report."""
    adapter: str | None = None
    """The LoRA adapter whose first pass this is. Unset for the model's own."""


class Request(StatusModel):
    value: str
    """The annotation's value. A request is handled once for each value."""
    accepted: bool
    """Whether it was carried out."""
    message: str
    """What was done, or why not."""


class Downtime(StatusModel):
    since: datetime
    """When the last serving replica went."""
    until: datetime | None = None
    """When one was ready again."""
    seconds: int | None = None
    """How long that took."""


class Warm(StatusModel):
    revision: str
    """The previous revision."""
    until: datetime
    """When its pods are retired."""


class Tried(StatusModel):
    version: str
    """The release."""
    reason: str
    """Why it is not serving."""
    retry_at: datetime | None = None
    """When it gets another turn, if it only met bad luck."""


class UpgradeStatus(StatusModel):
    available: list[str] = []
    """Newer releases in range, newest first."""
    next: str | None = None
    """The release to be tried next."""
    tried: list[Tried] = []
    """Releases that are passed over."""
    message: str = ""
    """What happens next, or what is in the way."""


class Status(StatusModel):
    observed_generation: int = -1
    """The generation of the spec that this status describes."""
    phase: SkipValidation[Phase] | None = None
    """The state of the rollout, in one word."""
    conditions: list[Condition] = Field(
        default=[], json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]}
    )
    """`Ready`: the current spec is verified and serving. `Available`: some verified revision is serving."""
    warnings: list[str] = []
    """What deserves attention and stops nothing."""
    url: str | None = None
    """The base URL for clients in the cluster."""
    replicas: int = 0
    """Replicas behind the Service."""
    ready_replicas: int = 0
    """Those of them that are ready."""
    accuracy: str | None = None
    """The stable revision's schema accuracy as a percentage, for `kubectl get`."""
    live_accuracy: str | None = None
    """The same on real traffic."""
    selector: str | None = None
    """Selects the pods behind the Service, for autoscalers."""
    stable: Revision | None = None
    """The revision that has the traffic, or is taking it over."""
    candidate: Revision | None = None
    """The revision that is on trial, or that the spec asks for in vain."""
    previous: list[Revision] = []
    """Revisions that served before, newest first. A rollback can restore any of them."""
    quarantine: list[Revision] = []
    """Revisions that are not tried again, newest first."""
    outgoing: list[str] = []
    """Revisions that share the traffic until the stable one has taken over."""
    sharing: Share | None = None
    """The canary that has some of the traffic. If it is among `outgoing`, that traffic is being taken back."""
    warm: Warm | None = None
    """The revision that is kept running without traffic."""
    waiting_since: datetime | None = None
    """Since when the rollout has been on its way without getting further."""
    veto: str | None = None
    """A hash of the engine that the spec asked for when a user rolled back. It is held once it has been resolved."""
    recovering_since: datetime | None = None
    """Since when the operator has waited for a ledger to come back, and has changed nothing."""
    downtime: Downtime | None = None
    """The latest time without a ready replica."""
    run: Run | None = None
    """The benchmark run in progress."""
    runs: int = 0
    """How many runs have begun."""
    gate_key: str | None = None
    """A hash of the current gate."""
    builtin_suite: str | None = None
    """The version of the built-in suite that `default` means here."""
    first_passes: list[FirstPass] = []
    """The first passing run for each recent model and suite, so that accuracy cannot sink by small steps."""
    pins: list[Pin] = []
    """What tags and branches were resolved to."""
    upgrade: UpgradeStatus | None = None
    """Automatic upgrades."""
    requests: dict[str, Request] = {}
    """The latest request of each kind."""
    history: list[Entry] = []
    """Recent events, oldest first. Forced promotions are kept for good."""

    def condition(self, type_: str) -> Condition | None:
        return next((condition for condition in self.conditions if condition.type == type_), None)
