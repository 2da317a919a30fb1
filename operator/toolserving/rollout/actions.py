"""What a plan decides."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.status import Entry
from toolserving.rollout.live.readings import Scrape
from toolserving.rollout.observed import Question
from toolserving.workloads.meta import label_of


@dataclass(frozen=True)
class Write:
    verb: Literal["create", "update", "delete"]
    body: Json

    @property
    def key(self) -> tuple[str, str]:
        return self.body["kind"], self.body["metadata"]["name"]


@dataclass(frozen=True)
class Plan:
    """Carried out in order, the status first and under the resource's version. It may be cut short at any point."""

    status: Json | None = None
    """None if a question about the cluster has to be answered first."""
    writes: list[Write] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    """All that was asked, answered or not."""
    entries: list[Entry] = field(default_factory=list)
    """What this plan adds to the history."""
    wake_at: datetime | None = None
    """When to plan again, if nothing changes first."""
    scrapes: dict[str, Scrape] = field(default_factory=dict)
    """The engines whose counters are to be read from now on, by their names."""

    @property
    def needs_fresh_reads(self) -> bool:
        """Whether it could do harm if it was made from a stale cache.

        Reporting cannot, nor can keeping the ledger or a live record, making a ConfigMap or a Job, or starting a
        first candidate: there is nothing yet to disturb.
        """
        serving = bool(self.status and self.status.get("stable"))
        return any(entry.event != "Started" for entry in self.entries) or any(
            write.verb != "create" or (serving and write.key[0] not in ("ConfigMap", "Job"))
            for write in self.writes
            if label_of(write.body, names.ROLE) not in names.KEPT_UP or write.verb == "delete"
        )
