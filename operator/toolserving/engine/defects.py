"""Faults of vLLM that we know of, from the table in `defects.toml`."""

import tomllib
from collections.abc import Collection, Iterable
from functools import cache
from importlib.resources import files

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from toolserving.api.spec import Adaptation


class Defect(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    versions: str
    parsers: frozenset[str]
    strikes: tuple[str, ...]
    symptom: str
    way_round: str
    report: str | None = None
    presets: frozenset[str] | None = None
    """Given if it takes a habit that only these families have."""
    adaptation: Adaptation | None = None
    """The adaptation that keeps it from clients."""

    def affects(self, version: str, parser: str, preset: str | None = None) -> bool:
        # A release candidate, or a fork, has what its release has.
        in_range = Version(version).base_version in SpecifierSet(self.versions)
        return in_range and parser in self.parsers and (self.presets is None or preset in self.presets)


@cache
def table() -> dict[str, Defect]:
    text = files(__package__).joinpath("defects.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), dict[str, Defect])


def met(version: str, parser: str, preset: str | None, adapt: Collection[str]) -> list[str]:
    """The names of those that clients will meet, as no adaptation that is on works round them."""
    affecting = ((name, defect) for name, defect in table().items() if defect.affects(version, parser, preset))
    return [name for name, defect in affecting if defect.adaptation not in adapt]


def described(names: Iterable[str] | None) -> list[str]:
    """A name that another release of ours stored, and that this one does not know, is given bare."""
    return [_described(name, table().get(name)) for name in names or ()]


def _described(name: str, defect: Defect | None) -> str:
    title = f"vLLM has the known defect {name}"
    if defect is None:
        return f"{title}."
    return f"{title}: {defect.symptom} {defect.way_round}" + (f" See {defect.report}" if defect.report else "")
