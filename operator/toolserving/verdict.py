"""What a gate's pod leaves for the operator: its verdict in the termination message, and its report in the log."""

import base64
import hashlib
from typing import Literal

import msgspec

Verdict = Literal["pass", "fail", "inconclusive"]

REPORT_PREFIX = "toolserving-report: "
#: Each LoRA adapter has a check, whose name is this and the adapter's.
ADAPTER_CHECK = "adapter "


class VerdictMessage(msgspec.Struct, frozen=True, rename="camel"):
    """One end may be a release ahead of the other, so every key that is added needs a default."""

    format: Literal[1]
    verdict: Verdict
    message: str
    schema_accuracy: float | None = None
    calls: int = 0
    valid_calls: int = 0
    failures: list[str] = []
    warnings: list[str] = []
    waivers: list[str] = []
    """One line for each floor that was missed, and excused because the baseline misses it too."""
    scores: dict[str, float] = {}
    suite_digest: str | None = None
    report_sha256: str | None = None


def report_line(packed: bytes) -> str:
    return REPORT_PREFIX + base64.b64encode(packed).decode()


def report_in(log: str, sha256: str) -> str | None:
    """The report, still in base64, if the log holds it whole."""
    encoded = log.rpartition(REPORT_PREFIX)[2].partition("\n")[0].strip()
    try:
        whole = hashlib.sha256(base64.b64decode(encoded, validate=True)).hexdigest() == sha256
    except ValueError:
        return None
    return encoded if whole else None
