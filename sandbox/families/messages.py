"""What passes between the script and the process that runs vLLM."""

from dataclasses import dataclass
from pathlib import Path

from sandbox.families.table import Family


@dataclass(frozen=True)
class Start:
    family: Family
    sources: Path
    folder: Path
    """The server's working directory. The model's name is a path in it."""
    command: list[str]
    env: dict[str, str]


@dataclass(frozen=True)
class Asked:
    path: str
    body: bytes
    prompt_end: str


@dataclass(frozen=True)
class Written:
    draft: int | None
    """Which draft the grammar let through."""
    text: str
    """If it let none through: the text up to the token that it refused."""
