"""What a run sends, and how."""

from dataclasses import dataclass

from toolserving.bench.checks.timings import Conditions
from toolserving.bench.wire.request import Sampling
from toolserving.bench.wire.server import Server


@dataclass(frozen=True)
class Plan:
    server: Server
    sampling: Sampling
    concurrency: int = 5
    probes: bool = False
    early_stop: bool = False
    repair: int = 0
    stall_timeout: float | None = None
    prompt_probes: bool = False
    skip_traits: frozenset[str] = frozenset()
    timing: Conditions | None = None
    """With these, the server is timed once the suite is done."""
