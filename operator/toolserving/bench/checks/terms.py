"""What a run is held to, and what a check says of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import msgspec

from toolserving.bench.checks.baseline import Baseline
from toolserving.judge.apis import Api

Status = Literal["pass", "fail", "warn", "inconclusive", "skipped"]


class Thresholds(msgspec.Struct, frozen=True):
    min_schema_accuracy: float = 0.99
    min_calls: int = 100
    max_integrity_fault_rate: float = 0.01
    min_trigger_rate: float = 0.7
    min_trigger_f1: float | None = None
    min_correctness: float | None = None
    max_cost_ratio: float = 1.5
    significance: float = 0.002
    min_trait_rate: float | None = None
    max_slowdown: float = 1.25


@dataclass(frozen=True)
class Terms:
    thresholds: Thresholds = field(default_factory=Thresholds)
    baseline: Baseline | None = None
    first_baseline: Baseline | None = None
    """The first record that passed, so that accuracy cannot sink by steps too small to see."""
    model_changed: bool = False
    """Likeness to the baseline's choices and token counts is then only reported."""
    enforcement_required: bool = True
    apis: tuple[Api, ...] = ("chat",)
    """Those that must pass. The first gets the full set of checks, and each other one a check of its own name."""
    has_reasoning_parser: bool = False

    @cached_property
    def reasoning_apart(self) -> bool:
        """Thoughts in a reply's content are a fault: a parser should take them out, or the baseline had none."""
        before = self.baseline.outcomes if self.baseline and not self.model_changed else ()
        return self.has_reasoning_parser or {outcome.thought_aloud for outcome in before} - {None} == {False}

    @property
    def baselines(self) -> Sequence[Baseline]:
        return [baseline for baseline in (self.baseline, self.first_baseline) if baseline]


class Check(msgspec.Struct, frozen=True, omit_defaults=True):
    status: Status
    message: str
    score: float | None = None
    """From 0 to 1, and higher is better."""
    count: int | None = None
    total: int | None = None
    interval: tuple[float, float] | None = None
    floor: float | None = None
    baseline_score: float | None = None
    p_value: float | None = None
    """The least among its comparisons with baselines."""
    waived: bool = False
    """It misses its floor, and is excused because the baseline does too."""
    trait: str | None = None
    """The trait that its message names first."""
    detail: str | None = None
    """Lines of evidence, such as the difference between two prompts."""
