"""Every reason that the `Ready` condition can give, with the phase that goes with it."""

# ruff: noqa: PIE796

from dataclasses import dataclass
from enum import Enum
from typing import Literal, Self

from toolserving.api.status import Phase

Mood = Literal["ready", "working", "stalled"]
"""Which of the conditions `Ready`, `Reconciling` and `Stalled` is true."""


@dataclass(frozen=True)
class Progress:
    """How the spec is getting on, in the words of the status."""

    phase: Phase
    reason: str
    message: str
    mood: Mood


class Reason(Enum):
    # On the way
    Recovering = "Pending", "working"
    Resolving = "Pending", "working"
    Fetching = "Fetching", "working"
    Starting = "Starting", "working"
    MeasuringBaseline = "Gating", "working"
    Gating = "Gating", "working"
    AwaitingApproval = "AwaitingApproval", "working"
    Shadowing = "Shadowing", "working"
    Canary = "Canary", "working"
    AwaitingShift = "Shifting", "working"
    Shifting = "Shifting", "working"
    Scaling = "Scaling", "working"
    Verifying = "Verifying", "working"

    # There
    Serving = "Ready", "ready"
    ScaledToZero = "Ready", "ready"
    Forced = "Ready", "ready"
    Upgrading = "Ready", "ready"

    # Held up, for as long as the cause lasts
    HubError = "Pending", "working"
    MissingConfigMap = "Pending", "working"
    MissingClaimTemplate = "Pending", "working"
    FetchFailing = "Fetching", "working"
    InsufficientResources = "Starting", "working"
    Unschedulable = "Starting", "working"
    ImagePullFailed = "Starting", "working"
    ContainerConfigError = "Starting", "working"
    PodRefused = "Starting", "working"
    Evicted = "Starting", "working"
    ContainerCreating = "Starting", "working"
    MountFailed = "Starting", "working"
    StableComesFirst = "Starting", "working"
    NoRoom = "Starting", "working"
    BadLuck = "Starting", "working"
    OutOfMemory = "Starting", "working"
    Crashing = "Starting", "working"
    GateBlocked = "Gating", "working"

    # Stopped, until someone acts
    InvalidSpec = "Stalled", "stalled"
    MissingCRD = "Stalled", "stalled"
    NameConflict = "Stalled", "stalled"
    WriteRefused = "Stalled", "stalled"
    StartTimeout = "Stalled", "stalled"
    GateInconclusive = "Stalled", "stalled"
    VerificationFailed = "Stalled", "stalled"
    Unresponsive = "Stalled", "stalled"
    LiveRegression = "Stalled", "stalled"
    Aborted = "Stalled", "stalled"
    GateFailed = "Rejected", "stalled"
    ShadowFailed = "Rejected", "stalled"
    CanaryFailed = "Rejected", "stalled"
    RolledBackByUser = "RolledBack", "stalled"
    ShiftStuck = "RolledBack", "stalled"

    def __new__(cls, *_: str) -> Self:
        """Numbers the members, or those with the same phase and mood would be one."""
        member = object.__new__(cls)
        member._value_ = len(cls.__members__)
        return member

    def __init__(self, phase: Phase, mood: Mood) -> None:
        self.phase, self.mood = phase, mood

    def says(self, message: str, cause: "Reason | None" = None) -> Progress:
        """A cause that holds this step up gives its name, and the phase stays the step's."""
        return Progress(self.phase, (cause or self).name, message, self.mood)
