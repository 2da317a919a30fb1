"""What the linter says of one keyword."""

from dataclasses import dataclass
from typing import Any, Literal

Path = tuple[str, ...]
"""Keys from the root of a schema. A position in a list is its digits."""

Kind = Literal["ignored", "partial", "uncompilable", "invalid", "narrowed"]


@dataclass(frozen=True, slots=True)
class Proof:
    """A call that the real grammar accepts and the schema refuses."""

    arguments: dict[str, Any]
    text: str
    """The call in the model's own markup."""
    error: str


@dataclass(frozen=True, slots=True)
class Finding:
    path: Path
    kind: Kind
    problem: str
    rewrite: str
    proof: Proof | None = None

    @property
    def is_gap(self) -> bool:
        """A call can break this keyword at every strict level."""
        return self.kind in ("ignored", "partial")

    @property
    def is_note(self) -> bool:
        """Every call is valid here, though some valid calls cannot be made."""
        return self.kind == "narrowed"

    @property
    def pointer(self) -> str:
        return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in self.path)
