"""What the linter says of one keyword."""

from dataclasses import dataclass
from typing import Any, Literal

Path = tuple[str, ...]
"""Keys from the root of a schema. A position in a list is its digits."""

Kind = Literal["ignored", "partial", "uncompilable", "invalid", "harmful", "narrowed", "advisory"]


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
    adaptation: str | None = None
    """The entry of `toolCalling.adapt` that deals with it."""

    @property
    def is_gap(self) -> bool:
        """A call can break this keyword at every strict level."""
        return self.kind in ("ignored", "partial")

    @property
    def is_note(self) -> bool:
        """No call is invalid for it. Some valid calls cannot be made, or the keyword is no rule at all."""
        return self.kind in ("narrowed", "advisory")

    @property
    def pointer(self) -> str:
        return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in self.path)
