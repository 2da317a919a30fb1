"""What the operator knows of one running engine, from reading its counters again and again."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from toolserving.pod.live.metrics import REQUESTS, TRIALS
from toolserving.rollout.live.counts import TOKENS, Counts, only, total

#: A pod's recent replies are its last 500 to 1,000, or as many as came between two readings.
WINDOW = 500
#: Longer than an engine takes over any prompt before it counts a token.
HUNG_AFTER = timedelta(minutes=5)


@dataclass(frozen=True)
class Scrape:
    """A plan's wish to have an engine's counters read."""

    url: str
    every: float
    """Seconds between readings. With many pods it takes longer."""
    urgent: bool
    """A rollout depends on it."""


@dataclass(frozen=True)
class Reading:
    counts: Counts = field(default_factory=Counts)
    """Since the engine started."""
    at: datetime | None = field(default=None, compare=False)
    """When they were read. None if they never were."""
    error: str | None = None
    """Why the latest attempt failed. The counts are then those of the last that did not."""
    silent: float = 0
    """For how many seconds requests have waited since the engine last worked on a token."""
    marks: tuple[Counts, Counts] = (Counts(), Counts())
    """The trials as they stood when the last two windows began."""

    @property
    def recent(self) -> Counts:
        """The trials alone."""
        return only(self.counts, TRIALS) - self.marks[0]

    def followed_by(self, counts: Counts, now: datetime) -> "Reading":
        marks, earlier = self.marks, only(self.counts, TRIALS)
        if self.at is None and _replies(counts) > 2 * WINDOW:
            marks = (only(counts, TRIALS),) * 2  # Nothing tells which of them are recent.
        elif _replies(earlier) - _replies(marks[1]) >= WINDOW and _replies(counts) > _replies(earlier):
            marks = marks[1], earlier
        silent, tokens = 0.0, only(counts, *TOKENS)
        if self.at and tokens and tokens == only(self.counts, *TOKENS):
            has_waited = not self.error and _waiting(self.counts) and _waiting(counts)
            silent = self.silent + ((now - self.at).total_seconds() if has_waited else 0)
        return Reading(counts, now, None, silent, marks)


def _replies(counts: Counts) -> int:
    return total(counts, TRIALS, check="integrity")


def _waiting(counts: Counts) -> bool:
    return 2 * total(counts, REQUESTS, stage="started") > total(counts, REQUESTS)
