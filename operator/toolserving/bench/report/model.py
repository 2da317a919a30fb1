"""Everything that a report shows. Stored reports hold these for good: add fields, and rename none."""

from collections.abc import Sequence

import msgspec

from toolserving.bench.checks.terms import Thresholds
from toolserving.bench.checks.timings import Timings
from toolserving.bench.checks.verdict import Assessment
from toolserving.bench.judge.outcome import Outcome, Prompting
from toolserving.bench.report.figures import Figures, figures_of
from toolserving.bench.report.findings import FaultGroup, RenameAdvice, fault_groups, headline, rename_advice
from toolserving.bench.wire.spent import Spent
from toolserving.judge.apis import Api

FORMAT = 1
CONTEXT = "context"
EPISODE_ENDED = "episode_ended"
NO_SUCH_API = "no_such_api"
ALREADY_FAILED = "already_failed"


class Run(msgspec.Struct, frozen=True):
    """What a run's outcomes do not say about it."""

    model: str
    assessment: Assessment
    base_url: str = ""
    suite_digest: str = ""
    thresholds: Thresholds = Thresholds()
    results: int = 0
    is_whole: bool = True
    started_at: str | None = None
    finished_at: str | None = None
    duration_ms: int | None = None
    skipped: dict[str, int] = {}
    """How many cases were not judged, by cause: one of the four above, or a trait that was to be skipped."""
    spent: Spent | None = None
    prompting: Prompting | None = None
    apis: tuple[Api, ...] = ()
    """Those that had to pass. The figures are of these alone."""
    enforced: dict[str, bool] = {}
    timings: Timings | None = None


class Report(msgspec.Struct, frozen=True):
    format: int
    message: str
    run: Run
    figures: Figures
    faults: list[FaultGroup]
    renames: list[RenameAdvice]
    outcomes: list[Outcome]
    adapters: dict[str, "Report"] = {}
    """Of a gate: the report of each LoRA adapter that it tested after the model."""


def build_report(run: Run, outcomes: Sequence[Outcome]) -> Report:
    cases = [outcome for outcome in outcomes if not outcome.probe]
    required = [case for case in cases if not run.apis or case.api in run.apis]
    message = headline(run.assessment, [case for case in cases if not run.apis or case.api == run.apis[0]])
    return Report(FORMAT, message, run, figures_of(required), fault_groups(cases), rename_advice(cases), list(outcomes))
