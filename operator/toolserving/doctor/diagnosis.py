"""What one check found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    result: Literal["ok", "warn", "fail", "unknown"]
    """`fail`: it will not run. `warn`: it may not, or not well. `unknown`: the check could not be made."""
    message: str
    fix: str | None = None


def ok(message: str) -> Diagnosis:
    return Diagnosis("ok", message)


def warn(message: str, fix: str) -> Diagnosis:
    return Diagnosis("warn", message, fix)


def fail(message: str, fix: str) -> Diagnosis:
    return Diagnosis("fail", message, fix)


def unknown(message: str) -> Diagnosis:
    return Diagnosis("unknown", message)
